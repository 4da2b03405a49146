"""Duwang's exam."""

from pathlib import Path

import numpy as np

from duwang_agents.duwang.levels import BEGINNER_SHARES
from duwang_agents.duwang.search import DuwangRollouts
from duwang_agents.search.guide import Guide
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.notation import DECISIONS
from duwang_env.duwang.spec import DuwangSpec
from duwang_training.exams.extensions import Syllabus

# A rare decision joins the kind that it is most like.
_KIND_OF = {
    "trim": "discard",
    "mulligan": "discard",
    "potion": "main",
    "stance_cost": "main",
    "clash_reply": "defend",
    "clash": "chain",
    "counter": "chain",
    "after_combo": "chain",
}


def _kinds(observations: np.ndarray) -> list[str]:
    decisions = (DECISIONS[at] for at in observations[:, SLICES["decision"]].argmax(axis=1))
    return [_KIND_OF.get(each, each) for each in decisions]


def _rollouts(game: DuwangSpec, guide: Guide, horizon: int | None) -> DuwangRollouts:
    rollouts = DuwangRollouts.by(guide, game)
    rollouts.rules, rollouts.TURNS = game.rules, horizon or game.rules.max_turns + 1
    return rollouts


SYLLABUS = Syllabus(
    examiner="master",
    rollouts=_rollouts,
    horizon=10,  # benchmarks/exam.py compares it with playing to the end
    sources=("novice", "heuristic", "adept", "champion", "master"),
    peers=("novice", "adept", "champion", *BEGINNER_SHARES),
    kinds=_kinds,
    locales=Path(__file__).with_name("locales"),
    standard=Path(__file__).with_name("standard.json"),
)
