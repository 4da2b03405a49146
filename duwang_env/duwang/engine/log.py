"""What happened in one step, for records, narration and statistics; and draws fixed in advance."""

from enum import IntEnum
from typing import Any

import numpy as np

from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.state import Decision

Log = Any


class Consequence(IntEnum):
    """The kinds of event that follow from moves. A move's own kind is its `Decision`."""

    TURN = len(Decision)
    DRAW = 14
    RESHUFFLE = 15
    SHOW = 16
    REVEAL = 17
    BLOCK = 18
    COUNTERATTACK = 19
    BROKEN = 20
    HEAVY_LANDS = 21
    HIT = 22
    RAGE_HIT = 23
    FINISHER = 24
    HEAL = 25
    HP = 26
    FATIGUE = 27


# One step draws at most 52 cards and reports about a dozen other things.
MAX_EVENTS, MAX_SCRIPT = 96, 64
KIND, PLAYER, CARD, AMOUNT = range(4)

LOG = np.dtype(
    [
        ("on", np.bool_),
        ("size", np.int16),
        ("events", np.int16, (MAX_EVENTS, 4)),
        ("script", np.int8, MAX_SCRIPT),
        ("script_size", np.int16),
        ("script_used", np.int16),
        ("script_failed", np.bool_),  # the next scripted card was not in the pile
    ],
    align=True,
)


@compiled
def note(log: Log, kind: int, player: int, card: int, amount: int) -> None:
    if log.on and log.size < MAX_EVENTS:
        log.events[log.size, KIND] = kind
        log.events[log.size, PLAYER] = player
        log.events[log.size, CARD] = card
        log.events[log.size, AMOUNT] = amount
        log.size += 1
