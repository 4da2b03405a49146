"""The records that compiled code works on: a game's state and its rules."""

from enum import IntEnum
from typing import Any

import numpy as np

# Numba has no static type for a structured record.
State = Any
RulesRecord = Any
SeatRules = Any


class Decision(IntEnum):
    TRIM = 0
    MAIN = 1
    POTION = 2
    STANCE_COST = 3
    MULLIGAN = 4
    DEFEND = 5
    CLASH = 6
    CLASH_REPLY = 7
    COUNTER = 8
    HEAVY = 9
    BREAK = 10
    CHAIN = 11
    AFTER_COMBO = 12


OVER = len(Decision)
NOBODY = -1

# The kinds of link that an attack has used, as bits of `links`.
SAME_RANK, STEP_UP, STEP_DOWN = 1, 2, 4

STATE = np.dtype(
    [
        ("stream", np.uint64),
        ("legal", np.int64),
        ("pile", np.int64),
        ("face_up", np.int64),  # the discards that both players know
        ("hand", np.int64, 2),
        ("buried", np.int64, 2),  # each player's face-down discards
        # Cards that the opponent has placed with this player, by a shown hand or a reshuffle.
        # Of them, at least so many are still held, are buried, or are one or the other.
        ("traced", np.int64, 2),
        ("traced_held", np.int8, 2),
        ("traced_buried", np.int8, 2),
        ("traced_either", np.int8, 2),
        ("hp", np.int8, 2),
        ("turns_played", np.int16),
        ("decision", np.int8),  # a Decision, or OVER
        ("mover", np.int8),
        ("winner", np.int8),
        ("owner", np.int8),
        ("attacker", np.int8),
        ("stance", np.int8),  # who is in it
        ("drank", np.int8),  # potions, in this turn
        ("mulliganed", np.int8),
        ("face_down", np.int8),  # the strike that the waiting player has laid
        ("strike", np.int8),  # the attack's latest revealed strike
        ("hits", np.int8),
        ("combos", np.int8),  # unbroken, in this attack
        ("links", np.int8),
        ("heavy_pending", np.bool_),
        ("combo_pending", np.bool_),
        ("breaks", np.int8),
    ],
    align=True,
)

CHARACTER_FIELDS = (
    "start_hp",
    "refill_to",
    "strike_damage",
    "rage_damage",
    "rage_threshold",
    "heavy_bonus",
    "finisher_damage",
    "finisher_min_hits",
    "finisher_per_hit",
    "potion_heal",
    "king_as_heavy",
    "king_blocks",
)

# All the rules as one seat has them. In Python, a `Rules` from `for_seat` serves as one.
SEAT_RULES = np.dtype(
    [
        (name, np.int64)
        for name in (
            "start_hp",
            "first_hand",
            "second_hand",
            "refill_to",
            "trim_to",
            "hand_limit",
            "max_turns",
            "strike_damage",
            "rage_damage",
            "rage_threshold",
            "heavy_bonus",
            "finisher_damage",
            "finisher_min_hits",
            "potion_heal",
            "potions_per_turn",
            "attack_after_potion",
            "stance_costs_card",
            "mulligan_needs_no_strike",
            "mixed_chains",
            "combos_count_as_hits",
            "deck",  # as a set of cards
            "finisher_per_hit",
            "king_as_heavy",
            "king_blocks",
            "fatigue_from",
        )
    ],
    align=True,
)

# A field that a character may change is only in `seats`, so no code can read it for nobody (D31).
SHARED_FIELDS = tuple(name for name in SEAT_RULES.names or () if name not in CHARACTER_FIELDS)
RULES = np.dtype(
    [*((name, np.int64) for name in SHARED_FIELDS), ("seats", SEAT_RULES, 2)], align=True
)
