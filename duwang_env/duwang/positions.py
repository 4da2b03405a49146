"""A start position in place of the deal."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, TypedDict

import msgspec

from duwang_env.core.errors import InputError, naming, whole_number
from duwang_env.core.files import convert
from duwang_env.duwang.notation import ACTION_NAMES, card_ids
from duwang_env.duwang.rules import Rules, by_seat


class _WrittenPosition(msgspec.Struct, forbid_unknown_fields=True):
    hands: tuple[Any, Any]
    turn_owner: int = 0
    hp: tuple[int, int] | None = None
    discards: Any = ()


class StartPosition(TypedDict):
    """As a record holds it."""

    turn_owner: int
    hp: list[int]
    hands: list[list[str]]
    discards: list[str]


def check_places(places: Mapping[str, Collection[int]], rules: Rules) -> None:
    """Each card must be one of the deck's, and in one place."""
    deck = rules.deck.split()
    for card, times in Counter(card for cards in places.values() for card in cards).items():
        where = " and ".join(place for place, cards in places.items() if card in cards)
        if times > 1:
            raise InputError(f"{ACTION_NAMES[card]} is listed more than once, in {where}")
        if ACTION_NAMES[card] not in deck:
            raise InputError(f"{where} has {ACTION_NAMES[card]}, which is not in the rules' deck")


def checked_position(data: Mapping[str, Any], rules: Rules) -> StartPosition:
    written = convert(data, _WrittenPosition, "position")
    with naming("position"):
        owner = whole_number("turn_owner", written.turn_owner, 0, 1)
        full = [each.start_hp for each in by_seat(rules)]
        hp = [
            whole_number(f"player_{player}'s hp", each, 1, full[player])
            for player, each in enumerate(written.hp or full)
        ]
        given = {f"player_{player}'s hand": hand for player, hand in enumerate(written.hands)}
        given["discards"] = written.discards
        places = {place: card_ids(place, cards) for place, cards in given.items()}
        check_places(places, rules)
        *hands, discards = ([ACTION_NAMES[card] for card in cards] for cards in places.values())
        if rules.fatigue_from == hp[owner] == 1:
            raise InputError(
                f"player_{owner} has 1 HP and fatigue_from is 1, "
                "so the game would be over before its first move"
            )
        for player, hand in enumerate(hands):
            if len(hand) > rules.hand_limit:
                raise InputError(
                    f"player_{player} holds {len(hand)} cards, "
                    f"more than hand_limit ({rules.hand_limit})"
                )
    return StartPosition(turn_owner=owner, hp=hp, hands=hands, discards=discards)
