"""The names of cards and actions."""

import unicodedata
from collections.abc import Iterable, Mapping
from itertools import compress
from numbers import Integral

import numpy as np

from duwang_env.core.errors import InputError, RulesError
from duwang_env.duwang.engine.cards import ACTIONS, CARDS
from duwang_env.duwang.engine.state import Decision

SUITS = "SHDC"
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
ACTION_NAMES = (*(suit + rank for rank in RANKS for suit in SUITS), "pass", "stance", "mulligan")
DECISIONS = tuple(decision.name.lower() for decision in Decision)

_IDS = {name.upper(): action for action, name in enumerate(ACTION_NAMES)}
_IDS |= {name[1:] + name[0]: card for card, name in enumerate(ACTION_NAMES[:CARDS])}
# Phones add a variation selector to a suit symbol.
_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", SUITS * 2, "\ufe0e\ufe0f")
_COMMAS = str.maketrans(",\uff0c\u3001", "   ")  # the Chinese ones too


def action_id(action: object) -> int:
    """The id of an action given by id or by name, however the name is written."""
    if isinstance(action, str):
        spelled = unicodedata.normalize("NFKC", action).translate(_SYMBOLS).strip().upper()
        if spelled in _IDS:
            return _IDS[spelled]
        raise InputError(
            f"{action!r} is not a card (such as S4, H10 or DA), nor pass, stance or mulligan"
        )
    if isinstance(action, np.ndarray) and action.shape == ():
        action = action[()]
    if isinstance(action, Integral) and not isinstance(action, bool) and 0 <= int(action) < ACTIONS:
        return int(action)
    raise InputError(f"an action must be a whole number from 0 to {ACTIONS - 1}, not {action!r}")


def card_ids(what: str, cards: object) -> list[int]:
    """Read a list of card names, or one string of them."""
    if isinstance(cards, str):
        cards = cards.translate(_COMMAS).split()
    if isinstance(cards, Mapping | bytes) or not isinstance(cards, Iterable):
        raise InputError(f"{what} must be a list of card names, not {cards!r}")
    ids = []
    for number, name in enumerate(cards, 1):
        try:
            ids.append(action_id(name))
        except InputError:
            ids.append(ACTIONS)
        if ids[-1] >= CARDS:
            message = f"{what}: item {number}, {name!r}, is not a card such as S4 or H10"
            raise RulesError(message, "not_a_card", (what,), word=str(name))
    return ids


def card_set(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


def names(actions: int) -> tuple[str, ...]:
    """The names in a set of cards or actions, in order of id."""
    digits = bin(int(actions))[:1:-1].encode().replace(b"0", b"\0")  # the lowest first
    return tuple(compress(ACTION_NAMES, digits))
