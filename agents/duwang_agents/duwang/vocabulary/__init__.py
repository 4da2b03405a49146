"""Duwang in the terms of a guide. Each fact and choice is one that a player at a table can see."""

from pathlib import Path

import numpy as np

from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.duwang.vocabulary.situations import (
    CHOICES,
    COUNTS,
    DECISIONS,
    FLAGS,
    describe,
    kinds_of,
)
from duwang_agents.guides.vocabulary import OUTSIDE, Kind, Vocabulary
from duwang_env.duwang.engine.cards import STRIKE_CARDS

_IS_STRIKE = MOVE_OF < STRIKE_CARDS

_ALWAYS = (
    "my_hp opp_hp my_rage opp_rage hand opp_hand strikes combos heavies breaks kings potions "
    "unpaired_combos unpaired_heavies kings_and_breaks chain run hp_after_chain kills "
    "opp_hand_after_run unseen_breaks unseen_kings"
)
_STRIKES = "lowest_strike highest_strike lowest_spare highest_spare lowest_lone highest_lone"


def _kind(facts: str, choices: str, options: np.ndarray = MOVE_OF, is_guess: bool = False) -> Kind:
    return Kind(options, tuple(f"{_ALWAYS} {facts}".split()), tuple(choices.split()), is_guess)


_KINDS = {
    "discard": _kind("spare lone for_stance", f"king break combo heavy {_STRIKES}"),
    "turn": _kind(
        "top_strike opp_stance drank counterattack",
        "attack drink stance mulligan pass",
        np.where(_IS_STRIKE, 0, MOVE_OF),
    ),
    "opening": _kind(
        "top_strike spare lone opp_stance counterattack",
        f"best_chain best_run {_STRIKES}",
        np.where(_IS_STRIKE, MOVE_OF, OUTSIDE),
        is_guess=True,
    ),
    "mulligan": _kind("mulliganed", "pass king break combo heavy lowest_strike lowest_lone"),
    "defence": _kind(
        "top_strike spare lone my_stance counterattack", f"pass king {_STRIKES}", is_guess=True
    ),
    "clash": _kind("top_strike spare attacking", f"pass {_STRIKES}", is_guess=True),
    "heavy": _kind("hits", "pass heavy king"),
    "break": _kind("hits attacking on_combo", "pass break"),
    "link": _kind(
        "hits after_combo",
        "pass best_chain best_run same_rank lowest_strike highest_strike combo king",
    ),
}

_RUN, _SPARE = ("run", "best_run", "opp_hand_after_run"), ("spare", "lowest_spare", "highest_spare")
_TERMS = {
    # Runs and spare strikes are defined by the best chain.
    "chain": ("chain", "best_chain", "hp_after_chain", "kills", *_RUN, *_SPARE),
    "run": _RUN,
    "spare": _SPARE,
    "lone": ("lone", "lowest_lone", "highest_lone"),
    "unpaired": ("unpaired_combos", "unpaired_heavies"),
    "unseen": ("unseen_breaks", "unseen_kings"),
}

VOCABULARY = Vocabulary(
    kinds={name: _KINDS[name] for name in DECISIONS},
    facts=(*COUNTS, *FLAGS),
    flags=frozenset(FLAGS),
    choices=tuple(CHOICES),
    kinds_of=kinds_of,
    describe=describe,
    terms=_TERMS,
    texts=Path(__file__).parent,
)
