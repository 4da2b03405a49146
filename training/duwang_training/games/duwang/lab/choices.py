"""Counting the choices that players make and the shape of their games."""

from typing import Any

import numpy as np

from duwang_env.duwang.engine.cards import (
    COMBOS,
    FINISHERS,
    HEAVIES,
    PASS,
    STRIKES,
    has,
    rank,
    suit,
)
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.log import CARD, KIND, PLAYER, Consequence, Log
from duwang_env.duwang.engine.state import NOBODY, OVER, Decision, RulesRecord, SeatRules, State
from duwang_env.duwang.rules import Rules, by_seat
from duwang_training.lab.counts import Counts, average, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure, Figures, figures_in

Array = np.ndarray
Record = Any  # one game's structured record

# The rules make no difference between A and 2, or between J and Q.
KINDS = ("A/2", "3", "4", "5", "6", "7", "8", "9", "10", "J/Q", "K")
KIND_OF = np.array([0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 10]).repeat(4)
STAGES = ("early", "middle", "late")
HP_BANDS = ("top_quarter", "third_quarter", "second_quarter", "bottom_quarter")
_STRIKE_KINDS, _NO_DEFENCE = range(1, 8), 0
_SPENT = ("A/2", "J/Q")
_CELLS = len(KINDS) * len(STAGES)
_BIG_TURNS = {"a_quarter": 0.25, "half": 0.5, "all": 1.0}
_PARTS = tuple(_BIG_TURNS.values())
_SHOWN = {
    **dict.fromkeys(("lead_changes", "won_by_attack", "last_attack"), ()),
    **dict.fromkeys(("could_drink", "drank"), (len(HP_BANDS),)),
    **dict.fromkeys(("opened", "defended", "stopped"), (len(KINDS),)),
    **dict.fromkeys(("drawn", "drawn_and_won"), (_CELLS,)),
}
FIELDS = (
    [(name, np.int32, shape) for name, shape in _SHOWN.items()]
    + [(name, np.int32, (len(_SPENT), len(HP_BANDS))) for name in ("potion", "damage")]
    + [("kills", np.int32, len(_PARTS)), ("draws", np.int32, (2, _CELLS))]
    + [("leader", np.int32), ("hp_before_attack", np.int32, 2)]
)


@compiled
def _band(hp: Any, rules: SeatRules, count: int) -> Any:
    return np.minimum((rules.start_hp - hp) * count // rules.start_hp, count - 1)


def stages(states: Array, rules: Rules) -> Array:
    """By the third of their starting HP in which the lower of the two players stands."""
    sides = zip(states["hp"].T.astype(np.int64), by_seat(rules), strict=True)
    return np.maximum(*(_band(hp, own, len(STAGES)) for hp, own in sides))


@compiled
def _note_spending(counts: Record, rules: RulesRecord, before: State, action: int) -> None:
    own, decision = rules.seats[before.mover], before.decision
    band = _band(before.hp[before.mover], own, len(HP_BANDS))
    combo, heavy = has(COMBOS, action), has(HEAVIES, action)
    counts.potion[0, band] += combo and decision == Decision.MAIN
    counts.damage[0, band] += combo and decision == Decision.CHAIN
    counts.potion[1, band] += heavy and decision == Decision.POTION
    counts.damage[1, band] += heavy and decision == Decision.HEAVY
    if decision == Decision.MAIN and not before.drank and before.legal & COMBOS:
        counts.could_drink[band] += 1
        counts.drank[band] += combo


@compiled
def _note_opening(counts: Record, before: State, action: int) -> None:
    if before.decision == Decision.DEFEND and action == PASS:
        counts.defended[_NO_DEFENCE] += 1
    elif before.decision == Decision.DEFEND:
        opener, in_stance = before.face_down, before.stance == before.mover
        beaten = rank(action) > rank(opener) and (in_stance or suit(action) == suit(opener))
        counts.defended[KIND_OF[action]] += 1
        stopped = beaten or rank(action) == rank(opener) or has(FINISHERS, action)
        counts.stopped[KIND_OF[action]] += stopped
    elif has(STRIKES, action):
        opening = before.decision == Decision.MAIN
        counts.opened[KIND_OF[action]] += opening or before.decision == Decision.COUNTER


@compiled
def note_draws(counts: Record, rules: RulesRecord, game: State, log: Log) -> None:
    stage = _band(game.hp[0], rules.seats[0], len(STAGES))
    stage = max(stage, _band(game.hp[1], rules.seats[1], len(STAGES)))
    for index in range(log.size):
        if log.events[index, KIND] == Consequence.DRAW:
            cell = stage * len(KINDS) + KIND_OF[log.events[index, CARD]]
            counts.draws[log.events[index, PLAYER], cell] += 1


@compiled
def _note_win(counts: Record, rules: RulesRecord, before: State, game: State) -> None:
    for cell in range(_CELLS):
        counts.drawn[cell] = counts.draws[0, cell] + counts.draws[1, cell]
        counts.drawn_and_won[cell] = counts.draws[game.winner, cell]
    # An attack wins within a turn. Only fatigue ends a game as the next turn begins.
    counts.won_by_attack = game.turns_played == before.turns_played
    counts.last_attack = counts.hp_before_attack[1 - game.winner] * counts.won_by_attack
    for index, part in enumerate(_PARTS):
        counts.kills[index] = counts.last_attack >= part * rules.seats[1 - game.winner].start_hp


@compiled
def hp_lead(rules: RulesRecord, game: State, player: int) -> int:
    """By the HP lost, so that a character who starts with less is not behind from the deal."""
    head_start = rules.seats[player].start_hp - rules.seats[1 - player].start_hp
    return game.hp[player] - game.hp[1 - player] - head_start


@compiled
def note_move(
    counts: Record, rules: RulesRecord, before: State, action: int, game: State, log: Log
) -> None:
    if action >= 0:
        _note_spending(counts, rules, before, action)
        _note_opening(counts, before, action)
    note_draws(counts, rules, before, log)
    lead = hp_lead(rules, game, 0)
    if lead:
        counts.lead_changes += lead * counts.leader < 0
        counts.leader = lead
    if game.winner != NOBODY:
        _note_win(counts, rules, before, game)
    elif game.decision != OVER and not game.hits:
        counts.hp_before_attack[0], counts.hp_before_attack[1] = game.hp[0], game.hp[1]


def columns(records: Array) -> dict[str, Array]:
    """The counts by name. Some have a column for each band of HP or kind of card."""
    named = {name.replace("_", " "): records[name] for name in _SHOWN}
    for at, name in enumerate(_SPENT):
        named |= {f"{name} {use}": records[use][:, at] for use in ("potion", "damage")}
    kills = zip(_BIG_TURNS, records["kills"].T, strict=True)
    return named | {f"killed from {name}": each for name, each in kills}


def choice_figures(counts: Counts, rules: Rules) -> dict[str, Figure]:
    def shares(tops: np.ndarray, bottoms: np.ndarray, labels: dict[str, int]) -> Figures:
        bottoms = np.broadcast_to(bottoms, tops.shape)
        return {label: share(tops[:, at], bottoms[:, at]) for label, at in labels.items()}

    decided = counts["decided"]
    bands = {band: index for index, band in enumerate(HP_BANDS)}
    strikes = {KINDS[kind]: kind for kind in _STRIKE_KINDS}
    king_blocks = any(own.king_blocks for own in by_seat(rules))
    guards = strikes | ({"K": KINDS.index("K")} if king_blocks else {})
    opened, defended, by_attack = counts["opened"], counts["defended"], counts["won by attack"]
    rates = {
        **({"wins_by_fatigue": share(decided - by_attack, decided)} if rules.fatigue_from else {}),
        "one_turn_kills": {
            f"from_{name}": share(counts[f"killed from {name}"], decided) for name in _BIG_TURNS
        },
        "choices": {
            "drinks_when_able": shares(counts["drank"], counts["could drink"], bands),
            "spent_on_potions": {
                name: shares(
                    counts[f"{name} potion"],
                    counts[f"{name} potion"] + counts[f"{name} damage"],
                    bands,
                )
                for name in _SPENT
            },
            "opens_with": shares(opened, opened.sum(axis=1, keepdims=True), strikes),
            "defends_with": shares(
                defended, defended.sum(axis=1, keepdims=True), guards | {"nothing": _NO_DEFENCE}
            ),
            "defence_meets_the_strike": shares(counts["stopped"], defended, guards),
        },
        "win_rate_when_drawn": {
            stage: shares(
                counts["drawn and won"],
                counts["drawn"],
                {kind: row * len(KINDS) + column for column, kind in enumerate(KINDS)},
            )
            for row, stage in enumerate(STAGES)
        },
    }
    numbers = {
        "lead_changes": counts.per_game("lead changes"),
        "hp_taken_by_the_last_attack": average(counts["last attack"], by_attack),
    }
    return figures_in(NUMBER, numbers) | figures_in(SHARE, rates)
