"""Restricted play: one seat is kept from a mechanic by a filter on its mask."""

from dataclasses import dataclass

import numpy as np

from duwang_env.core.arrays import Narrowed, narrowed
from duwang_env.duwang.engine.cards import (
    ACTIONS,
    BREAKS,
    CAN_MULLIGAN,
    CAN_STANCE,
    COMBOS,
    FINISHERS,
    FIRST_STRIKE,
    HEAVIES,
    STRIKES,
    of_rank,
    rank,
)
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.engine.state import Decision, State
from duwang_env.duwang.rules import Rules, by_seat

_ACTIONS = np.arange(ACTIONS)


@dataclass(frozen=True)
class Restriction:
    decision: Decision
    actions: int
    description: str
    step: int | None = None  # if given, only strikes this many ranks above the last are removed
    house_rule: str | None = None  # the switch of `Rules` without which it removes nothing

    def applies_under(self, rules: Rules) -> bool:
        switch = self.house_rule
        return switch is None or any(getattr(each, switch) for each in by_seat(rules))

    def removed(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        here = observations[:, SLICES["decision"].start + self.decision, None] != 0
        removed = (action_masks != 0) & here & (self.actions >> _ACTIONS & 1 == 1)
        if self.step is not None:
            last = observations[:, SLICES["strike"]].argmax(axis=1) + FIRST_STRIKE
            removed &= last[:, None] // 4 + self.step == _ACTIONS // 4
        return removed

    def narrow(self, observations: np.ndarray, action_masks: np.ndarray) -> Narrowed:
        return narrowed(action_masks, self.removed(observations, action_masks))


# Networks are told a restriction by its place here, so a new one changes their inputs.
RESTRICTIONS = {
    "links": Restriction(
        Decision.CHAIN,
        STRIKES,
        "No same-rank, up or down link after a strike. A strike may still follow a combo.",
    ),
    "same_rank_links": Restriction(
        Decision.CHAIN, STRIKES, "No link to a strike of the same rank.", step=0
    ),
    "ascending_runs": Restriction(Decision.CHAIN, STRIKES, "No link one rank up.", step=1),
    "descending_runs": Restriction(Decision.CHAIN, STRIKES, "No link one rank down.", step=-1),
    "heavies": Restriction(Decision.HEAVY, HEAVIES | FINISHERS, "No heavy on a strike."),
    "combos": Restriction(Decision.CHAIN, COMBOS, "No combo in a chain."),
    "finishers": Restriction(Decision.AFTER_COMBO, FINISHERS, "No finisher after a combo."),
    "potions": Restriction(Decision.MAIN, COMBOS, "No potion may be begun."),
    "breaks": Restriction(Decision.BREAK, BREAKS, "No break, on either side of an attack."),
    "defence": Restriction(
        Decision.DEFEND, STRIKES | FINISHERS, "No defence against an opening strike."
    ),
    "clashes": Restriction(
        Decision.CLASH, STRIKES, "No clash may be begun; one may still be answered."
    ),
    "stance": Restriction(Decision.MAIN, CAN_STANCE, "No counter stance."),
    "mulligan": Restriction(
        Decision.MAIN, CAN_MULLIGAN, "No mulligan, unless nothing else is legal."
    ),
    "king_as_heavy": Restriction(
        Decision.HEAVY,
        FINISHERS,
        "No K as a heavy, under the house rule of this name.",
        house_rule="king_as_heavy",
    ),
    "king_blocks": Restriction(
        Decision.DEFEND,
        FINISHERS,
        "No K as a defence, under the house rule of this name.",
        house_rule="king_blocks",
    ),
}
MAIN_MECHANICS = ("links", "finishers", "potions")

FREE = -1  # in place of a restriction's number
_TABLE = np.array(
    [(r.decision, r.actions, r.step is not None, r.step or 0) for r in RESTRICTIONS.values()]
)


@compiled
def allowed_actions(game: State, number: int) -> int:
    """The mover's legal actions under the restriction of this number, as `narrow` leaves them."""
    if number == FREE or game.decision != _TABLE[number, 0]:
        return game.legal
    removed = _TABLE[number, 1]
    if _TABLE[number, 2]:
        removed &= of_rank(rank(game.strike) + _TABLE[number, 3])
    return game.legal & ~removed or game.legal
