"""`master`, with no retraining, against agents that were each trained for one variant.

The variants are drawn from its range, by a seed that comes from its own file, so they cannot have
been known before its training ended. Each specialist takes 5 to 10 minutes on one core. The
script can be stopped and run again.
"""

import argparse
import dataclasses
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from duwang_agents.duwang.rule_range import RuleRange
from duwang_agents.loading import checkpoint_of, file_of
from duwang_env.duwang_v0 import Rules
from duwang_training import MatchResult, match

VARIANTS, STEPS, GAMES = 6, 45_000_000, 6000


def drawn(seed: int, count: int = VARIANTS) -> list[Rules]:
    met = RuleRange.from_dict(checkpoint_of("master").training["vary"])
    random, changing = np.random.default_rng(seed), dataclasses.replace(met, unchanged_share=0)
    variants: dict[Rules, None] = {}
    while len(variants) < count:
        if (rules := changing.draw(Rules(), random).rules).changes():
            variants[rules] = None
    return list(variants)


def specialist(rules: Rules, folder: Path) -> Path:
    (file := folder.with_suffix(".json")).write_text(json.dumps(rules.changes()))
    options = ["--rules", file, "--steps", STEPS, "--threads", 1, "--setting", "evaluations=1"]
    options += ["--out", folder, "--resume"] if folder.exists() else ["--out", folder]
    command = [sys.executable, "-m", "duwang_app", "train", *map(str, options)]
    subprocess.run(command, cwd=folder.parent, check=True, stdout=sys.stderr)
    return folder


def described(rules: Rules) -> str:
    def listed(changes: Mapping[str, object]) -> list[str]:
        return [f"`{name} = {json.dumps(value)}`" for name, value in changes.items()]

    apart = ("deck", "roster", "characters")
    shared = listed({name: each for name, each in rules.changes().items() if name not in apart})
    if removed := [card for card in Rules().deck.split() if card not in rules.deck.split()]:
        shared.append(f"no `{' '.join(removed)}`")
    own = [f"{name} character: {', '.join(listed(rules.roster[name]))}" for name in rules.roster]
    return "; ".join(filter(None, [", ".join(shared), *own]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/specialists"), metavar="FOLDER")
    digest = hashlib.sha256(file_of("master").read_bytes()).hexdigest()[:12]
    (work := parser.parse_args().work.resolve() / digest).mkdir(parents=True, exist_ok=True)
    variants = drawn(int(digest, 16))
    folders = [work / f"variant-{number}" for number in range(VARIANTS)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        trained = list(pool.map(specialist, variants, folders))
    print("| variant | `master` wins | `champion` wins | truncated |\n|---|---|---|---|")
    for rules, opponent in zip(variants, trained, strict=True):
        ours, theirs = (
            match(a, opponent, rules=rules, games=GAMES) for a in ("master", "champion")
        )
        assert isinstance(ours, MatchResult)
        cells = described(rules), ours.win_rate.percent(), f"{theirs.win_rate.value:.1%}"
        print(f"| {' | '.join(cells)} | {ours.truncation_rate.value:.0%} |", flush=True)


if __name__ == "__main__":
    main()
