import dataclasses
import json

import pytest

from duwang_env import InputError
from duwang_training import Estimate
from duwang_training.reports.words import Finding, Phrase, Words

TEXTS = {
    "findings.cost.claim": "{mechanics:name} cost {cost:points}.",
    "findings.cost.evidence": "{agent} played {games:,}, {when}.",
    "when": "moving {gap:+share}",
    "names.links": "连击",
}
COST = Finding(
    "cost",
    {
        "mechanics": ["links", "king_blocks", "potions"],
        "cost": Estimate(0.35, 0.3, 0.4),
        "agent": "{games}",
        "games": 12_000,
        "when": Phrase("when", {"gap": Estimate(-0.0001, -0.0002, 0.01)}),
    },
)


def test_a_finding_is_worded_from_its_values_and_a_users_text_stays_text():
    (worded,) = Words("en", TEXTS).findings([COST])
    assert worded.claim == "连击, king blocks and potions cost 35.0 points (30.0 to 40.0)."
    assert worded.evidence == "{games} played 12,000, moving +0.0 points (-0.0 to +1.0)."


def test_a_stored_finding_can_be_worded_in_the_other_language():
    stored = Finding(**json.loads(json.dumps(dataclasses.asdict(COST))))
    chinese = Words("zh", TEXTS)
    again, first = chinese.findings([stored, COST])
    assert (again.claim, again.evidence) == (first.claim, first.evidence)
    assert "35.0 个百分点" in again.claim


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="lang must be one of 'en', 'zh'"):
        Words("fr")
