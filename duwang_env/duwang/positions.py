"""A start position in place of the deal."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec

from duwang_env.core.errors import InputError, whole_number
from duwang_env.core.files import convert
from duwang_env.duwang.notation import ACTION_NAMES, card_ids
from duwang_env.duwang.rules import Rules


class _WrittenPosition(msgspec.Struct, forbid_unknown_fields=True):
    hands: tuple[Any, Any]
    turn_owner: int = 0
    hp: tuple[int, int] | None = None
    discards: Any = ()


class Position:
    def __init__(self, data: Mapping[str, Any], rules: Rules) -> None:
        written = convert(data, _WrittenPosition, "position")
        self.turn_owner = whole_number("position: turn_owner", written.turn_owner, 0, 1)
        self.hp = [
            whole_number(f"position: player_{player}'s hp", hp, 1, rules.start_hp)
            for player, hp in enumerate(written.hp or (rules.start_hp,) * 2)
        ]
        self.hands = [
            card_ids(f"position: player_{player}'s hand", hand)
            for player, hand in enumerate(written.hands)
        ]
        self.discards = card_ids("position: discards", written.discards)
        for card, times in Counter(self.hands[0] + self.hands[1] + self.discards).items():
            if times > 1:
                raise InputError(f"position: {ACTION_NAMES[card]} is listed more than once")
            if ACTION_NAMES[card] not in rules.deck.split():
                raise InputError(f"position: {ACTION_NAMES[card]} is not in the rules' deck")
        if rules.fatigue_from == self.hp[self.turn_owner] == 1:
            raise InputError(
                f"position: player_{self.turn_owner} has 1 HP and fatigue_from is 1, "
                "so the game would be over before its first move"
            )
        for player, hand in enumerate(self.hands):
            if len(hand) > rules.hand_limit:
                raise InputError(
                    f"position: player_{player} holds {len(hand)} cards, "
                    f"more than hand_limit ({rules.hand_limit})"
                )

    def to_dict(self) -> dict[str, Any]:
        return {
            "turn_owner": self.turn_owner,
            "hp": list(self.hp),
            "hands": [[ACTION_NAMES[card] for card in hand] for hand in self.hands],
            "discards": [ACTION_NAMES[card] for card in self.discards],
        }
