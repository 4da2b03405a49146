"""Counting what happens in games, deal by deal."""

from typing import NamedTuple

import numpy as np

from duwang_env.duwang.engine.cards import (
    BREAKS,
    CAN_MULLIGAN,
    CAN_STANCE,
    COMBOS,
    FINISHERS,
    HEAVIES,
    STRIKES,
)
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.engine.log import AMOUNT, KIND, PLAYER, Result
from duwang_env.duwang.engine.state import NOBODY, Decision
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules
from duwang_training.lab.event_counts import EventCounts


class Mechanic(NamedTuple):
    decision: Decision
    actions: int
    chance: str


MECHANICS = {
    "strike": Mechanic(Decision.MAIN, STRIKES, "a turn begun with a strike in hand"),
    "link": Mechanic(Decision.CHAIN, STRIKES, "a strike in hand that links to the last one"),
    "heavy": Mechanic(Decision.HEAVY, HEAVIES, "a strike that lands with a heavy in hand"),
    "combo": Mechanic(Decision.CHAIN, COMBOS, "a point in a chain where a combo is legal"),
    "break": Mechanic(Decision.BREAK, BREAKS, "a heavy, combo or break faced with a 10 in hand"),
    "finisher": Mechanic(Decision.AFTER_COMBO, FINISHERS, "a combo after which one is legal"),
    "potion": Mechanic(Decision.MAIN, COMBOS, "a turn begun able to drink; used: at least one"),
    "block": Mechanic(Decision.DEFEND, STRIKES, "an attack faced with a strike; used: a defence"),
    "clash": Mechanic(Decision.CLASH, STRIKES, "an equal-rank defence with a strike left"),
    "stance": Mechanic(Decision.MAIN, CAN_STANCE, "a turn in which the stance is legal"),
    "mulligan": Mechanic(Decision.MAIN, CAN_MULLIGAN, "a turn in which a mulligan is legal"),
}
# Each is counted only under the house rule of the same name.
KING_MECHANICS = {
    "king_as_heavy": Mechanic(Decision.HEAVY, FINISHERS, "a strike that lands with a K in hand"),
    "king_blocks": Mechanic(Decision.DEFEND, FINISHERS, "an attack faced with a K in hand"),
}
RAGE_CHANCE = "a spell in rage; used: a strike lands during it"
CHANCES = {name: each.chance for name, each in (MECHANICS | KING_MECHANICS).items()}
CHANCES["rage"] = RAGE_CHANCE
LONGEST_CHAIN = 7  # longer ones are counted with it
DEFICITS = (5, 10, 15)


def mechanics_of(rules: Rules) -> dict[str, Mechanic]:
    """The author's mechanics, and the uses of the king that these rules add."""
    return MECHANICS | {name: each for name, each in KING_MECHANICS.items() if getattr(rules, name)}


class PlayCounts(EventCounts):
    """Length, damage, mechanics and comebacks, summed over each deal's two games."""

    games_a_deal = 2

    def begin(self, batch: DuwangBatch) -> None:
        games, self._mechanics = len(batch.rows), mechanics_of(batch.rules)
        self._new_block(games)
        self._rules = batch.rules
        # Fatigue can begin on the first turn, before any move.
        self._counts["fatigue"] += (batch.rules.start_hp - batch.states["hp"]).sum(axis=1)
        self._chain = np.zeros(games, np.int64)
        self._worst_deficit = np.zeros((games, 2), np.int64)
        self._rages_at = np.array([in_rage(batch.rules, hp) for hp in range(100)])
        self._was_raging = self._rages_at[batch.states["hp"]]
        self._rage_unused = self._was_raging.copy()
        self._counts["rage offered"] += self._was_raging.sum(axis=1)

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        after = batch.states[rows]
        events, event_rows = batch.latest_events(rows)
        self._counts["decisions"][rows] += 1
        self._count_choices(rows, before, actions)
        self._count_events(events, event_rows)
        self._count_damage(events, event_rows, before["hp"][np.searchsorted(rows, event_rows)])
        self._follow_rage(rows, self._rages_at[before["hp"]], self._rages_at[after["hp"]])
        # The lethal hit is no setback that anyone could have come back from.
        deficit = (after["hp"][:, ::-1] - after["hp"]) * (after["hp"] > 0)
        self._worst_deficit[rows] = np.maximum(self._worst_deficit[rows], deficit)
        over = batch.over[rows]
        self._close_chains(rows[over | (after["turns_played"] != before["turns_played"])])
        self._close_games(rows[over], after[over])

    def _count_choices(self, rows: np.ndarray, before: np.ndarray, actions: np.ndarray) -> None:
        # A potion brings the main decision round again, but a turn is one chance.
        again = (before["decision"] == Decision.MAIN) & (before["drank"] > 0)
        for name, mechanic in self._mechanics.items():
            here = before["decision"] == mechanic.decision
            offered = here & (before["legal"] & mechanic.actions != 0)
            used = here & (mechanic.actions >> actions & 1 == 1)
            self._counts[f"{name} offered"][rows] += offered & ~again
            self._counts[f"{name} used"][rows] += used & ~again if name == "potion" else used

    def _count_events(self, events: np.ndarray, rows: np.ndarray) -> None:
        kinds = events[:, KIND]
        for kind in Result:
            np.add.at(self._counts[kind.name.lower()], rows[kinds == kind], 1)
        healing = kinds == Result.HEAL
        self._counts["healed"][rows[healing]] += events[healing, AMOUNT]
        raging = kinds == Result.RAGE_HIT
        self._chain[rows[raging | (kinds == Result.HIT)]] += 1
        ragers = rows[raging], events[raging, PLAYER]
        self._counts["rage used"][ragers[0]] += self._rage_unused[ragers]
        self._rage_unused[ragers] = False

    def _count_damage(self, events: np.ndarray, rows: np.ndarray, hp: np.ndarray) -> None:
        """The HP that was lost, given each event's game's HP before the move.

        A move lands at most one blow. A heavy gets the part that its strike alone would not take.
        """
        for name, kind, most in (
            ("strikes", Result.HIT, self._rules.strike_damage),
            ("strikes in rage", Result.RAGE_HIT, self._rules.rage_damage),
            ("finishers", Result.FINISHER, None),
        ):
            blows = events[:, KIND] == kind
            lost = np.minimum(events[blows, AMOUNT], hp[blows, 1 - events[blows, PLAYER]])
            own = lost if most is None else np.minimum(lost, most)
            self._counts[f"lost to {name}"][rows[blows]] += own
            self._counts["lost to heavies"][rows[blows]] += lost - own

    def _follow_rage(self, rows: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
        entered = after & ~before
        self._counts["rage offered"][rows] += entered.sum(axis=1)
        self._rage_unused[rows] |= entered
        self._was_raging[rows] |= entered

    def _close_chains(self, rows: np.ndarray) -> None:
        lengths = np.minimum(self._chain[rows], LONGEST_CHAIN)
        for length in range(1, LONGEST_CHAIN + 1):
            self._counts[f"chain of {length}"][rows] += lengths == length
        self._chain[rows] = 0

    def _close_games(self, rows: np.ndarray, states: np.ndarray) -> None:
        counts, decided = self._counts, states["winner"] != NOBODY
        counts["turns"][rows] = states["turns_played"] + decided  # a knockout cuts a turn short
        for name in (*self._mechanics, "rage"):
            counts[f"{name} games"][rows] = counts[f"{name} used"][rows] > 0
        rows, winners = rows[decided], states["winner"][decided]
        counts["decided"][rows] = 1
        setbacks = {f"behind {gap}": self._worst_deficit[rows] >= gap for gap in DEFICITS}
        for name, suffered in (setbacks | {"in rage": self._was_raging[rows]}).items():
            counts[name][rows] = suffered.sum(axis=1)
            counts[f"{name} won"][rows] = suffered[np.arange(len(rows)), winners]
