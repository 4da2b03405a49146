"""The table after each thing that happens, drawn from one viewer's events and nothing else.

Events do not show whether a pass was chosen or forced, so neither do the frames.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from duwang_app.locales import card_text
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.views import HIDDEN, Viewer
from duwang_env.duwang_v0 import Event, Rules

_ROLES = {"A": "combo", "2": "combo", "10": "break", "J": "heavy", "Q": "heavy", "K": "finisher"}
_FACE_UP = {
    "defend": "defence",
    "clash_reply": "clash",
    "potion": "potion",
    "stance_cost": "stance",
    "heavy": "heavy",
    "break": "break",
}


def role_of(card: str) -> str:
    return _ROLES.get(card[1:], "strike")


@dataclass(frozen=True)
class Played:
    player: int
    card: str
    role: str
    face_down: bool = False
    mark: str | None = None
    damage: int | None = None


@dataclass(frozen=True)
class Line:
    key: str
    player: int | None = None
    cards: tuple[str, ...] = ()
    amount: int = 0

    def text(self, words: Mapping[str, Any], names: Sequence[str]) -> str:
        key = f"{self.key}_hidden" if HIDDEN in self.cards else self.key
        who = "" if self.player is None else names[self.player]
        cards = " ".join(map(card_text, self.cards))
        return words["line"][key].format(who=who, cards=cards, amount=self.amount)


@dataclass(frozen=True)
class Frame:
    line: Line
    turn: int
    owner: int | None
    hp: tuple[int, ...]
    rage: tuple[bool, ...]
    stance: int | None
    hands: tuple[tuple[str, ...], ...]
    pile: int
    discards: int
    played: tuple[Played, ...]
    played_last_turn: bool  # they stay until the next card, so that there is time to read them


class Storyboard:
    def __init__(self, rules: Rules, position: Mapping[str, Any] | None, viewer: Viewer) -> None:
        start = position or {"hp": [rules.start_hp] * 2, "hands": [[], []], "discards": []}
        self._rules, self._hp = rules, list(start["hp"])
        self._hands = [
            list(hand) if viewer in (player, "referee") else [HIDDEN] * len(hand)
            for player, hand in enumerate(start["hands"])
        ]
        self._deck_size = len(rules.deck.split())
        self._pile = self._deck_size - sum(map(len, self._hands)) - len(start["discards"])
        self._turn, self._old, self._held_back = 0, False, Line("start")
        self._owner: int | None = None
        self._stance: int | None = None
        self._played: list[Played] = []
        self._events_told = 0
        self.frames: list[Frame] = []
        self._show(Line("start"))

    def catch_up(self, events: Sequence[Event]) -> list[Frame]:
        """Take all the game's events so far, and give all its frames."""
        news, self._events_told = events[self._events_told :], len(events)
        for (kind, player), run in groupby(news, lambda event: event[:2]):
            if player is None:
                self._pile = self._outside_hands()
                self._show(Line("reshuffle"))
            elif kind in ("draw", "show"):
                self._list(kind, player, tuple(str(event.card) for event in run))
            else:
                for event in run:
                    if line := self._follow(kind, player, event.card or "", event.amount):
                        self._show(line)
        return self.frames

    def _outside_hands(self) -> int:
        laid = sum(each.face_down for each in self._played)
        return self._deck_size - sum(map(len, self._hands)) - laid

    def _show(self, line: Line) -> None:
        self.frames.append(
            Frame(
                line,
                self._turn,
                self._owner,
                tuple(self._hp),
                tuple(in_rage(self._rules, hp) for hp in self._hp),
                self._stance,
                tuple(map(_in_order, self._hands)),
                self._pile,
                self._outside_hands() - self._pile,
                tuple(self._played),
                self._old,
            )
        )

    def _list(self, kind: str, player: int, cards: tuple[str, ...]) -> None:
        if kind == "draw":
            self._hands[player].extend(cards)
            self._pile -= len(cards)
        self._show(Line(kind, player, cards, len(cards)))

    def _take(self, player: int, card: str) -> None:
        hand = self._hands[player]
        hand.remove(card if card in hand else HIDDEN)

    def _lay(self, line: str, player: int, card: str, role: str, face_down: bool = False) -> Line:
        self._take(player, card)
        self._played.append(Played(player, card, role, face_down))
        return Line(line, player, (card,))

    def _change_last(self, roles: Iterable[str], **changes: Any) -> Played:
        at = max(index for index, each in enumerate(self._played) if each.role in roles)
        self._played[at] = replace(self._played[at], **changes)
        return self._played[at]

    def _follow(self, kind: str, player: int, card: str, amount: int) -> Line | None:
        if kind == "turn":
            self._turn, self._owner, self._old = amount, player, True
            self._stance = None if self._stance == player else self._stance
            return Line("turn", player, amount=amount)
        if self._old and kind == "main":
            self._played, self._old = [], False
        if kind == "heavy" and self._played[-1].role in ("defence", "clash"):
            self._change_last(["defence"], mark="failed")
        if card == "pass":
            shown = kind in ("defend", "clash_reply", "counter")
            return Line(f"{kind}_pass", player) if shown else None
        if card in ("stance", "mulligan"):
            self._stance = player if card == "stance" else self._stance
            return Line(card, player)
        return self._move(kind, player, card) or self._result(kind, player, card, amount)

    def _move(self, kind: str, player: int, card: str) -> Line | None:
        if kind in ("trim", "mulligan"):
            self._take(player, card)
            return Line("discard", player, (card,))
        if kind in _FACE_UP:
            return self._lay(kind, player, card, _FACE_UP[kind])
        if kind == "clash":
            return self._lay(kind, player, card, "clash", face_down=True)
        role = role_of(card) if card else ""
        if kind == "main" and role == "combo":
            return self._lay("potion_begun", player, card, "potion")
        if kind in ("main", "counter"):
            return self._lay("attack", player, card, "attack", face_down=True)
        if kind in ("chain", "after_combo"):
            role = "link" if role == "strike" else role
            line = self._lay(role, player, card, role)
            return None if role == "finisher" else line
        return None

    def _result(self, kind: str, player: int, card: str, amount: int) -> Line | None:
        if kind == "reveal":
            at = [each.face_down for each in self._played].index(True)
            self._played[at] = replace(self._played[at], card=card, face_down=False)
            self._stance = None
            return Line(kind, player, (card,))
        if kind in ("block", "counterattack"):
            self._change_last(["attack"], mark="blocked" if kind == "block" else "countered")
            return Line(kind, player)
        if kind == "broken":
            return Line(kind, player, (self._change_last(["heavy", "combo"], mark=kind).card,))
        if kind in ("hit", "rage_hit", "finisher"):
            self._change_last(["attack", "link", "finisher"], damage=amount)
        if kind in ("hit", "rage_hit", "finisher", "heal", "fatigue"):
            self._held_back = Line(kind, player, (card,) if card else (), amount)
        if kind == "hp":
            self._hp[player] = amount
            return self._held_back
        return None


def _in_order(hand: list[str]) -> tuple[str, ...]:
    return tuple(hand if HIDDEN in hand else sorted(hand, key=action_id))
