"""Counting what happens in games: length, damage, mechanics and comebacks."""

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
    has,
)
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.engine.jit import compiled, kernel
from duwang_env.duwang.engine.log import AMOUNT, KIND, PLAYER, Consequence, Log
from duwang_env.duwang.engine.state import NOBODY, OVER, Decision, RulesRecord, State
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules, by_seat
from duwang_training.games.duwang.lab.choices import (
    FIELDS,
    Array,
    Record,
    columns,
    hp_lead,
    note_draws,
    note_move,
)
from duwang_training.lab.counts import Tally


class MechanicUse(NamedTuple):
    decision: Decision
    actions: int


MECHANICS = {
    "strike": MechanicUse(Decision.MAIN, STRIKES),
    "link": MechanicUse(Decision.CHAIN, STRIKES),
    "heavy": MechanicUse(Decision.HEAVY, HEAVIES),
    "combo": MechanicUse(Decision.CHAIN, COMBOS),
    "break": MechanicUse(Decision.BREAK, BREAKS),
    "finisher": MechanicUse(Decision.AFTER_COMBO, FINISHERS),
    "potion": MechanicUse(Decision.MAIN, COMBOS),
    "block": MechanicUse(Decision.DEFEND, STRIKES),
    "clash": MechanicUse(Decision.CLASH, STRIKES),
    "stance": MechanicUse(Decision.MAIN, CAN_STANCE),
    "mulligan": MechanicUse(Decision.MAIN, CAN_MULLIGAN),
}
# Each is counted only under the house rule of the same name.
KING_MECHANICS = {
    "king_as_heavy": MechanicUse(Decision.HEAVY, FINISHERS),
    "king_blocks": MechanicUse(Decision.DEFEND, FINISHERS),
}
_COUNTED = (*MECHANICS, *KING_MECHANICS, "rage")
LONGEST_CHAIN = 7  # longer ones are counted with it
DEFICITS = (5, 10, 15)


def mechanics_of(rules: Rules) -> dict[str, MechanicUse]:
    """The author's mechanics, and the uses of the king that these rules add."""
    added = [name for name in KING_MECHANICS if any(getattr(own, name) for own in by_seat(rules))]
    return MECHANICS | {name: KING_MECHANICS[name] for name in added}


_TABLE = np.array([*MECHANICS.values(), *KING_MECHANICS.values()])
_POTION, _RAGE = _COUNTED.index("potion"), _COUNTED.index("rage")
_SOURCES = ("strikes", "strikes in rage", "heavies", "finishers")
_BY_STRIKES, _IN_RAGE, _BY_HEAVIES, _BY_FINISHERS = range(len(_SOURCES))
_SETBACKS = (*(f"behind {gap}" for gap in DEFICITS), "in rage")
# For each field of counts that has columns, the names that they go by.
_COLUMNS = {
    "offered": [f"{name} offered" for name in _COUNTED],
    "used": [f"{name} used" for name in _COUNTED],
    "results": [kind.name.lower() for kind in Consequence],
    "lost": [f"lost to {name}" for name in _SOURCES],
    "chains": [f"chain of {length}" for length in range(1, LONGEST_CHAIN + 1)],
    "setbacks": list(_SETBACKS),
    "overcome": [f"{name} won" for name in _SETBACKS],
}
_TOTALS = ("decisions", "turns", "decided", "healed", "comeback")
_COUNTS = np.dtype(
    [(name, np.int32) for name in (*_TOTALS, "chain")]
    + [(field, np.int32, len(names)) for field, names in _COLUMNS.items()]
    + [(name, np.int32, 2) for name in ("worst_deficit", "raging", "was_raging", "rage_unused")]
    + FIELDS
)


@compiled
def _count_choice(counts: Record, before: State, action: int) -> None:
    # A potion brings the main decision round again, but a turn is one chance.
    again = before.decision == Decision.MAIN and before.drank > 0
    for index in range(len(_TABLE)):
        if before.decision == _TABLE[index, 0]:
            used = action >= 0 and has(_TABLE[index, 1], action)
            counts.offered[index] += before.legal & _TABLE[index, 1] != 0 and not again
            counts.used[index] += used and not (again and index == _POTION)


@compiled
def _count_events(counts: Record, rules: RulesRecord, before: State, log: Log) -> None:
    """A move lands at most one blow. A heavy gets the part that its strike alone would not take."""
    for index in range(log.size):
        kind, player = log.events[index, KIND], log.events[index, PLAYER]
        amount = log.events[index, AMOUNT]
        if kind >= Consequence.TURN:
            counts.results[kind - Consequence.TURN.value] += 1
        if kind == Consequence.HEAL:
            counts.healed += amount
        elif kind == Consequence.FINISHER:
            counts.lost[_BY_FINISHERS] += min(amount, before.hp[1 - player])
        elif Consequence.HIT <= kind <= Consequence.RAGE_HIT:
            raging, lost = kind == Consequence.RAGE_HIT, min(amount, before.hp[1 - player])
            attacker = rules.seats[player]
            own = min(lost, attacker.rage_damage if raging else attacker.strike_damage)
            counts.lost[_IN_RAGE if raging else _BY_STRIKES] += own
            counts.lost[_BY_HEAVIES] += lost - own
            counts.chain += 1
            if raging:
                counts.used[_RAGE] += counts.rage_unused[player]
                counts.rage_unused[player] = 0


@compiled
def _follow_hp(counts: Record, rules: RulesRecord, game: State) -> None:
    for player in range(2):
        raging = in_rage(rules.seats[player], game.hp[player])
        if raging and not counts.raging[player]:
            counts.offered[_RAGE] += 1
            counts.rage_unused[player] = counts.was_raging[player] = 1
        counts.raging[player] = raging
        if game.hp[player] > 0:  # the lethal hit is no setback that anyone could come back from
            deficit = hp_lead(rules, game, 1 - player)
            counts.worst_deficit[player] = max(counts.worst_deficit[player], deficit)


@compiled
def _close_game(counts: Record, game: State) -> None:
    counts.decided = game.winner != NOBODY
    counts.turns = game.turns_played + counts.decided  # a knockout cuts a turn short
    if not counts.decided:
        return
    counts.comeback = counts.worst_deficit[game.winner]
    for player in range(2):
        for index in range(len(DEFICITS) + 1):
            if index < len(DEFICITS):
                suffered = counts.worst_deficit[player] >= DEFICITS[index]
            else:
                suffered = counts.was_raging[player] > 0
            counts.setbacks[index] += suffered
            counts.overcome[index] += suffered and player == game.winner


@kernel
def _count_deals(all_counts: Array, rules: Array, games: Array, logs: Array) -> None:
    for row in range(len(games)):
        note_draws(all_counts[row], rules[0], games[row], logs[row])


@kernel
def _count_moves(
    all_counts: Array,
    rules: Array,
    games: Array,
    logs: Array,
    rows: Array,
    before: Array,
    actions: Array,
) -> None:
    for index, row in enumerate(rows):
        counts, game = all_counts[row], games[row]
        counts.decisions += 1
        _count_choice(counts, before[index], actions[index])
        _count_events(counts, rules[0], before[index], logs[row])
        _follow_hp(counts, rules[0], game)
        note_move(counts, rules[0], before[index], actions[index], game, logs[row])
        turn_ended = game.decision == OVER or game.turns_played != before[index].turns_played
        if turn_ended and counts.chain:
            counts.chains[min(counts.chain, LONGEST_CHAIN) - 1] += 1
            counts.chain = 0
        if game.decision == OVER:
            _close_game(counts, game)


class PlayTally(Tally):
    def begin(self, batch: DuwangBatch) -> None:
        hp, play = batch.states["hp"], np.zeros(len(batch.rows), _COUNTS)
        self._play = play
        self.counts.update({name.replace("_", " "): play[name] for name in _TOTALS})
        self.counts.update(columns(play))
        for field, names in _COLUMNS.items():
            self.counts.update(zip(names, play[field].T, strict=True))
        # Fatigue and rage can begin on the first turn, before any move.
        seats = by_seat(batch.rules)
        self.counts["fatigue"] += ([own.start_hp for own in seats] - hp).sum(axis=1)
        raging = np.array([[in_rage(own, each) for own in seats] for each in range(100)])[
            hp, [0, 1]
        ]
        play["raging"] = play["was_raging"] = play["rage_unused"] = raging
        self.counts["rage offered"] += raging.sum(axis=1)
        play["hp_before_attack"] = hp
        _count_deals(play, batch.packed, batch.states, batch.logs)

    def moved(self, batch: DuwangBatch, rows: Array, before: Array, actions: Array) -> None:
        rows = np.ascontiguousarray(rows)
        _count_moves(self._play, batch.packed, batch.states, batch.logs, rows, before, actions)
