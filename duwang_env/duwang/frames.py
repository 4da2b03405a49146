"""Frames: snapshots of the table after each event, built only from one viewer's events.

Events do not show whether a pass was chosen or forced, so neither do the frames.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rules import Rules, by_seat
from duwang_env.duwang.views import HIDDEN, Event, Viewer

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
class PlayedCard:
    player: int
    card: str
    role: str
    face_down: bool = False
    mark: str | None = None
    damage: int | None = None


class LogLine(NamedTuple):
    """What happened, in a form that can be put into any language."""

    key: str
    player: int | None = None
    cards: tuple[str, ...] = ()
    amount: int = 0


@dataclass(frozen=True)
class Frame:
    line: LogLine
    turn: int
    owner: int | None
    hp: tuple[int, ...]
    rage: tuple[bool, ...]
    stance: int | None
    hands: tuple[tuple[str, ...], ...]
    pile: int
    discards: int
    played: tuple[PlayedCard, ...]
    played_last_turn: bool  # they stay until the next card, so that there is time to read them


class _FrameBuilder:
    def __init__(self, rules: Rules, position: Mapping[str, Any] | None, viewer: Viewer) -> None:
        self._seats = by_seat(rules)
        full = [each.start_hp for each in self._seats]
        start = position or {"hp": full, "hands": [[], []], "discards": []}
        self._hp = list(start["hp"])
        self._hands = [
            list(hand) if viewer in (player, "referee") else [HIDDEN] * len(hand)
            for player, hand in enumerate(start["hands"])
        ]
        self._deck_size = len(rules.deck.split())
        self._pile = self._deck_size - sum(map(len, self._hands)) - len(start["discards"])
        self._turn, self._played_last_turn, self._line_awaiting_hp = 0, False, LogLine("start")
        self._owner: int | None = None
        self._stance: int | None = None
        self._played: list[PlayedCard] = []
        self.events_read = 0
        self.frames: list[Frame] = []
        self._add_frame(LogLine("start"))

    def read(self, new_events: Sequence[Event]) -> None:
        self.events_read += len(new_events)
        for (kind, player), run in groupby(new_events, lambda event: event[:2]):
            if player is None:
                self._pile = self._outside_hands()
                self._add_frame(LogLine("reshuffle"))
            elif kind in ("draw", "show"):
                self._draw_or_show(kind, player, tuple(str(event.card) for event in run))
            else:
                for event in run:
                    if line := self._apply(kind, player, event.card or "", event.amount):
                        self._add_frame(line)

    def _outside_hands(self) -> int:
        laid = sum(each.face_down for each in self._played)
        return self._deck_size - sum(map(len, self._hands)) - laid

    def _add_frame(self, line: LogLine) -> None:
        self.frames.append(
            Frame(
                line,
                self._turn,
                self._owner,
                tuple(self._hp),
                tuple(map(in_rage, self._seats, self._hp)),
                self._stance,
                tuple(map(_in_order, self._hands)),
                self._pile,
                self._outside_hands() - self._pile,
                tuple(self._played),
                self._played_last_turn,
            )
        )

    def _draw_or_show(self, kind: str, player: int, cards: tuple[str, ...]) -> None:
        if kind == "draw":
            self._hands[player].extend(cards)
            self._pile -= len(cards)
        self._add_frame(LogLine(kind, player, cards, len(cards)))

    def _remove_from_hand(self, player: int, card: str) -> None:
        hand = self._hands[player]
        hand.remove(card if card in hand else HIDDEN)

    def _play_card(
        self, line: str, player: int, card: str, role: str, face_down: bool = False
    ) -> LogLine:
        self._remove_from_hand(player, card)
        self._played.append(PlayedCard(player, card, role, face_down))
        return LogLine(line, player, (card,))

    def _change_last(self, roles: Iterable[str], **changes: Any) -> PlayedCard:
        at = max(index for index, each in enumerate(self._played) if each.role in roles)
        self._played[at] = replace(self._played[at], **changes)
        return self._played[at]

    def _apply(self, kind: str, player: int, card: str, amount: int) -> LogLine | None:
        if kind == "turn":
            self._turn, self._owner, self._played_last_turn = amount, player, True
            self._stance = None if self._stance == player else self._stance
            return LogLine("turn", player, amount=amount)
        if self._played_last_turn and kind == "main":
            self._played, self._played_last_turn = [], False
        if kind == "heavy" and self._played[-1].role in ("defence", "clash"):
            self._change_last(["defence"], mark="failed")
        if card == "pass":
            shown = kind in ("defend", "clash_reply", "counter")
            return LogLine(f"{kind}_pass", player) if shown else None
        if card in ("stance", "mulligan"):
            self._stance = player if card == "stance" else self._stance
            return LogLine(card, player)
        return self._apply_move(kind, player, card) or self._apply_result(
            kind, player, card, amount
        )

    def _apply_move(self, kind: str, player: int, card: str) -> LogLine | None:
        if kind in ("trim", "mulligan"):
            self._remove_from_hand(player, card)
            return LogLine("discard", player, (card,))
        if kind in _FACE_UP:
            return self._play_card(kind, player, card, _FACE_UP[kind])
        if kind == "clash":
            return self._play_card(kind, player, card, "clash", face_down=True)
        role = role_of(card) if card else ""
        if kind == "main" and role == "combo":
            return self._play_card("potion_begun", player, card, "potion")
        if kind in ("main", "counter"):
            return self._play_card("attack", player, card, "attack", face_down=True)
        if kind in ("chain", "after_combo"):
            role = "link" if role == "strike" else role
            line = self._play_card(role, player, card, role)
            return None if role == "finisher" else line
        return None

    def _apply_result(self, kind: str, player: int, card: str, amount: int) -> LogLine | None:
        if kind == "reveal":
            at = [each.face_down for each in self._played].index(True)
            self._played[at] = replace(self._played[at], card=card, face_down=False)
            self._stance = None
            return LogLine(kind, player, (card,))
        if kind in ("block", "counterattack"):
            self._change_last(["attack"], mark="blocked" if kind == "block" else "countered")
            return LogLine(kind, player)
        if kind == "broken":
            return LogLine(kind, player, (self._change_last(["heavy", "combo"], mark=kind).card,))
        if kind in ("hit", "rage_hit", "finisher"):
            self._change_last(["attack", "link", "finisher"], damage=amount)
        if kind in ("hit", "rage_hit", "finisher", "heal", "fatigue"):
            self._line_awaiting_hp = LogLine(kind, player, (card,) if card else (), amount)
        if kind == "hp":
            self._hp[player] = amount
            return self._line_awaiting_hp
        return None


def _in_order(hand: list[str]) -> tuple[str, ...]:
    return tuple(hand if HIDDEN in hand else sorted(hand, key=action_id))


def frames_from(rules: Rules, events: Sequence[Event], viewer: Viewer) -> Sequence[Frame]:
    """`events` are all that the viewer has seen since the deal."""
    builder = _FrameBuilder(rules, None, viewer)
    builder.read(events)
    return builder.frames


_builders: WeakKeyDictionary[Game, dict[Viewer, _FrameBuilder]] = WeakKeyDictionary()


def frames_of(game: Game, viewer: Viewer) -> Sequence[Frame]:
    """All its frames so far. As the game goes on, only the new ones are built."""
    builders = _builders.setdefault(game, {})
    if viewer not in builders:
        builders[viewer] = _FrameBuilder(game.rules, game.record().get("position"), viewer)
    builder = builders[viewer]
    builder.read(game.events(viewer, builder.events_read))
    return builder.frames
