"""The table and its history in readable form, as one viewer may know them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from duwang_env.duwang.engine.cards import NO_CARD
from duwang_env.duwang.engine.log import Consequence
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.engine.view import is_private
from duwang_env.duwang.notation import ACTION_NAMES, DECISIONS, names

Viewer = int | Literal["spectator", "referee"]
VIEWERS = (0, 1, "spectator", "referee")
HIDDEN = "?"
T = TypeVar("T")

KINDS = (*DECISIONS, *(kind.name.lower() for kind in Consequence))  # of events, by number


class Event(NamedTuple):
    """A move (its kind is the decision's name) or something that followed from one.

    Attributes:
        kind: One of the kinds in docs/rules.md.
        player: Whom it concerns, if anyone.
        card: The card or move, if any; "?" if the viewer cannot see it.
        amount: Its damage, HP or turn, where the kind has one.

    Example:
        >>> from duwang_env.duwang_v0 import Game
        >>> Game(seed=1).events("spectator")[0]
        Event(kind='draw', player=0, card='?', amount=0)
    """

    kind: str
    player: int | None
    card: str | None
    amount: int


@dataclass(frozen=True, kw_only=True)
class View:
    """The table as one viewer knows it, from `Game.view`.

    Pairs are indexed by player. A hand that the viewer cannot see is None. `decision` and `legal`
    are filled in only if the viewer may know them.

    Example:
        >>> from duwang_env.duwang_v0 import Game
        >>> view = Game(seed=1).view(0)
        >>> view.hand_sizes, view.hands[1]
        ((5, 6), None)
    """

    viewer: Viewer
    turn: int
    turn_owner: int
    attacker: int
    hp: tuple[int, int]
    rage: tuple[bool, bool]
    stance: int | None
    hands: tuple[tuple[str, ...] | None, tuple[str, ...] | None]
    hand_sizes: tuple[int, int]
    face_down: tuple[str | None, str | None]
    traced: tuple[tuple[str, ...], tuple[str, ...]]
    pile: int
    discards: tuple[str, ...]
    discard_size: int
    strike: str | None
    hits: int
    pending: str | None
    breaks: int
    decision: str | None
    legal: tuple[str, ...]
    winner: int | None
    over: bool


def _sees(viewer: Viewer, player: int) -> bool:
    return viewer in (player, "referee")


def _pair(values: Iterable[T]) -> tuple[T, T]:
    first, second = values
    return first, second


def readable_view(
    viewer: Viewer, seats: Sequence[np.void], legal: Iterable[str], winner: int | None, over: bool
) -> View:
    """Join the engine's two views, keeping a player's private fields only if the viewer may."""
    seen = [player for player in (0, 1) if _sees(viewer, player)]
    table = seats[0]
    asked = [player for player in seen if seats[player]["decision"]]
    hand_sizes = _pair(int(seat["my_hand_size"]) for seat in seats)
    laid = [names(seat["my_face_down"]) for seat in seats]
    buried = sum(int(seat["opp_buried_size"]) for seat in seats)
    pending = [kind for kind in ("heavy", "combo") if table[f"{kind}_pending"]]
    truncated = over and winner is None
    return View(
        viewer=viewer,
        turn=int(table["turns_played"]) + (not truncated),
        turn_owner=int(not table["my_turn"]),
        attacker=int(not table["my_attack"]),
        hp=_pair(int(seat["my_hp"]) for seat in seats),
        rage=_pair(bool(seat["my_rage"]) for seat in seats),
        stance=next((player for player in (0, 1) if seats[player]["my_stance"]), None),
        hands=_pair(names(seats[p]["hand"]) if p in seen else None for p in (0, 1)),
        hand_sizes=hand_sizes,
        face_down=_pair((laid[p][0] if p in seen else HIDDEN) if laid[p] else None for p in (0, 1)),
        # A reshuffle traces cards by elimination, which takes knowing one's own hand.
        traced=_pair(
            names(seats[p]["my_traced"] if p in seen else seats[1 - p]["opp_traced"] if seen else 0)
            for p in (0, 1)
        ),
        pile=int(table["pile_size"]),
        discards=names(table["discards"] | sum(seats[player]["my_buried"] for player in seen)),
        discard_size=int(table["discards"]).bit_count() + buried,
        strike=next(iter(names(table["strike"])), None),
        hits=int(table["hits"]),
        pending=next(iter(pending), None),
        breaks=int(table["breaks"]),
        decision=KINDS[int(seats[asked[0]]["decision"]).bit_length() - 1] if asked else None,
        legal=tuple(legal) if asked else (),
        winner=winner,
        over=over,
    )


def readable_events(viewer: Viewer, events: np.ndarray) -> list[Event]:
    def card_name(kind: int, player: int, card: int) -> str | None:
        if card == NO_CARD:
            return None
        return (
            HIDDEN if is_private(kind, card) and not _sees(viewer, player) else ACTION_NAMES[card]
        )

    return [
        Event(KINDS[kind], None if who == NOBODY else who, card_name(kind, who, card), amount)
        for kind, who, card, amount in events.tolist()
    ]
