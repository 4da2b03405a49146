"""A network's inputs, in one row: each suit's strikes in turn, and then all that has no suit.

A network is *told* the rules, unless an older release trained it. Such a one has the card
features alone. A told one from before characters lacks the last inputs, which give the opponent's.
"""

import functools
from collections.abc import Mapping

import numpy as np

from duwang_agents.duwang.network import card_features, rule_features
from duwang_agents.duwang.network.card_features import describe_cards
from duwang_agents.duwang.network.moves import SUITS
from duwang_agents.duwang.network.rule_features import (
    OPPONENT_INPUTS,
    RULE_INPUTS,
    describe_stakes,
    rule_inputs,
)
from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_env.duwang.engine.jit import compiled, kernel
from duwang_env.duwang.engine.layout import VIEW, View
from duwang_env.duwang.engine.observation import decode
from duwang_env.duwang.engine.state import RulesRecord
from duwang_env.duwang.rules import Rules, packed

CARDS_PER_SUIT, CARDS_SHARED = card_features.PER_SUIT, card_features.SHARED
PER_SUIT = CARDS_PER_SUIT + rule_features.PER_SUIT
_STAKES = SUITS * PER_SUIT + CARDS_SHARED
_RULES = _STAKES + rule_features.SHARED
# Then come the restriction that the mover is under, and the one that the opponent is under.
OWN_RESTRICTION = _RULES + RULE_INPUTS
OTHER_RESTRICTION = OWN_RESTRICTION + len(RESTRICTIONS)
OPPONENT = OTHER_RESTRICTION + len(RESTRICTIONS)
FEATURES = OPPONENT + OPPONENT_INPUTS
SHARED = FEATURES - SUITS * PER_SUIT


def is_told(weights: Mapping[str, np.ndarray]) -> bool:
    return np.shape(weights.get("suit.weight", ()))[1:] != (CARDS_PER_SUIT,)


def shared_inputs(weights: Mapping[str, np.ndarray]) -> int:
    """How many of the inputs that have no suit these weights should take."""
    if not is_told(weights):
        return CARDS_SHARED
    is_narrow = np.shape(weights.get("context.weight", ()))[1:] == (SHARED - OPPONENT_INPUTS,)
    return SHARED - OPPONENT_INPUTS if is_narrow else SHARED


@compiled
def describe(view: View, rules: RulesRecord, inputs: np.ndarray, out: np.ndarray) -> None:
    """A told network's inputs, with no restriction. `inputs` are the rules' `rule_inputs`. A row
    that ends before them gets the position alone."""
    describe_cards(view, rules.deck, PER_SUIT, out)
    describe_stakes(view, rules, PER_SUIT, out, _STAKES)
    if len(out) > _RULES:
        seat = view.seat & 1
        for index in range(RULE_INPUTS):
            out[_RULES + index] = inputs[seat, index]
        for index in range(OPPONENT_INPUTS):
            out[OPPONENT + index] = inputs[seat, RULE_INPUTS + index]


@kernel
def _describe_all(
    seen: np.ndarray, rules: np.ndarray, inputs: np.ndarray, scratch: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(out)):
        decode(seen, row, scratch[0])
        if out.shape[1] >= _RULES:
            describe(scratch[0], rules[0], inputs[0], out[row])
        else:
            describe_cards(scratch[0], rules[0].deck, CARDS_PER_SUIT, out[row])


@functools.lru_cache(maxsize=256)
def _inputs(rules: Rules) -> np.ndarray:
    return rule_inputs(packed(rules))


def features(
    observations: np.ndarray, rules: Rules, told: bool = True, *, fixed_rules: bool = False
) -> np.ndarray:
    """From checked observations. With `fixed_rules`, they are for weights from `under_rules`."""
    width = _RULES if fixed_rules else FEATURES
    if not told:
        width = SUITS * CARDS_PER_SUIT + CARDS_SHARED
    out = np.zeros((len(observations), width), np.float32)
    _describe_all(observations, packed(rules), _inputs(rules), np.empty(1, VIEW), out)
    return out


def under_rules(weights: Mapping[str, np.ndarray], rules: Rules) -> dict[str, np.ndarray]:
    """The weights of a network that plays under these rules alone, and so takes fewer inputs.

    The rules never change in a game, so the first seat's are added to the first layer's bias, and
    how the second seat's differ to the weights of the input that gives the seat.
    """
    if not is_told(weights):
        return dict(weights)
    weight, first = weights["context.weight"], _RULES - SUITS * PER_SUIT
    own, theirs = np.split(_inputs(rules)[0, :, None], [RULE_INPUTS], axis=2)
    told = (weight[:, first : first + RULE_INPUTS] * own).sum(axis=2)
    if shared_inputs(weights) == SHARED:
        told += (weight[:, -OPPONENT_INPUTS:] * theirs).sum(axis=2)
    narrower, bias = weight[:, :first].copy(), weights["context.bias"] + told[0]
    narrower[:, card_features.SEAT] += told[1] - told[0]
    return {**weights, "context.weight": narrower, "context.bias": bias}


def under_restrictions(
    weights: Mapping[str, np.ndarray], own: str | None, other: str | None
) -> dict[str, np.ndarray]:
    """The weights of a network that has been told which mechanic each side must do without.

    Those inputs never change in a game, so they are added to the first layer's bias.
    """
    bias = weights["context.bias"]
    for first, name in ((OWN_RESTRICTION, own), (OTHER_RESTRICTION, other)):
        if name and is_told(weights):
            column = first - SUITS * PER_SUIT + list(RESTRICTIONS).index(name)
            bias = bias + weights["context.weight"][:, column]
    return {**weights, "context.bias": bias}
