import hashlib
from itertools import pairwise

import pytest

from duwang_agents.duwang.players import SHIPPED
from duwang_agents.loading import checkpoint_of, file_of
from duwang_training import match
from duwang_training.games.duwang import ladder
from helpers import ROOT


def test_the_weights_are_small():
    assert sum(file_of(name).stat().st_size for name in SHIPPED) < 5e6


@pytest.mark.parametrize(("weaker", "stronger"), list(pairwise(ladder.RUNGS)))
def test_the_rungs_are_clearly_apart(weaker, stronger):
    assert match(stronger, weaker, games=1000).win_rate.low > 0.55


@pytest.mark.parametrize("name", SHIPPED)
def test_each_model_card_describes_the_shipped_file(name):
    """The ladder's ratings belong to these very files."""
    cards = (ROOT / "docs/agents.md").read_text(encoding="utf-8")
    (card,) = (line for line in cards.splitlines() if line.startswith(f"| `{name}` | `duwang"))
    run = checkpoint_of(name).training
    digest = hashlib.sha256(file_of(name).read_bytes()).hexdigest()
    assert f"--seed {run['seed']} " in card
    assert f"| {run['steps']:,} | {run['cpu_seconds']:,.0f} s | `{digest[:12]}` |" in card
