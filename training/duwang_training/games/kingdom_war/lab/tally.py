"""Counting who wins and what comes up, game by game."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from duwang_env.kingdom_war import formations
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.seat import MARKERS, Seat
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.factions import CAREERIST, Ring, kind_of
from duwang_env.kingdom_war.game import Game
from duwang_training.games.kingdom_war.lab.cards import card_counts
from duwang_training.games.kingdom_war.lab.offers import OfferTally
from duwang_training.games.kingdom_war.lab.trials import random_draft

_PLAYER_KINDS = (
    "kingdom_member",
    "lone_member",
    "careerist_general",
    "ordinary_careerist",
    "fence_sitter",
    "recruit",
    "defector",
)
_FORMATIONS: dict[str, Callable[[Ring], object]] = {
    "queue": formations.queues,
    "siege": formations.sieges,
    "lone_soldier": lambda ring: formations.lone_soldier(ring) is not None,
    "cavalry": formations.cavalry,
}
_BY_EVENT = {
    "command": "command",
    "refuse": "command_refused",
    "gift": "gift",
    "change_deputy": "deputy_change",
    "swap": "deputy_swap",
    "remove_general": "general_removed",
    "exile": "exile",
    "last_stand": "last_stand",
    "join": "recruit_accepted",
    "decline": "recruit_declined",
    "reshuffle": "reshuffle",
}
CONCEPTS = (
    *(f"{marker}_marker" for marker in MARKERS),
    "marker_spent",
    "marker_regained",
    *_FORMATIONS,
    *_BY_EVENT.values(),
    *("gift_to_ally", "gift_to_rival", "gift_draw", "second_gift", "third_gift"),
    "last_stand_turn",
    "command_egg",
    "defector",
    "dual_faction_general",
    "fence_sitter",
    "careerist_general",
    "ordinary_careerist",
)


def _concept(event: Event) -> str | None:
    if event.kind == "marker":
        return f"{event.name}_marker"
    if event.kind == "order" and event.name in ("lightning", "jade_seal"):
        return "command_egg"
    return "marker_spent" if event.kind == "spend" else _BY_EVENT.get(event.kind)


def _in_sequence(events: list[Event]) -> Iterator[str]:
    """The concepts that depend on what came before."""
    factions: dict[int | None, str | None] = {}
    earned, gifts, giver, last_stand = set(), 0, None, False
    for kind, seat, targets, name, *_ in events:
        if kind == "draw" and seat == giver:
            yield "gift_draw"
        if kind not in ("discard", "heal"):  # equipment that a gift pushes out comes in between
            giver = seat if kind == "gift" else None
        if kind in ("faction", "join"):
            factions[seat] = name or factions[targets[0]]
        elif kind == "marker":
            if (seat, name) in earned:
                yield "marker_regained"
            earned.add((seat, name))
        elif kind == "gift":
            if seat in factions and targets[0] in factions:
                yield "gift_to_ally" if factions[seat] == factions[targets[0]] else "gift_to_rival"
            if (gifts := gifts + 1) in (2, 3):
                yield "second_gift" if gifts == 2 else "third_gift"
        elif kind in ("turn", "last_stand"):
            gifts, last_stand = 0, last_stand or kind == "last_stand"
            if last_stand:
                yield "last_stand_turn"


def _player_kinds(seat: Seat, first_faction: str, joined: bool, alone: bool) -> list[str]:
    """Its kind, and any narrower one. A defector is still a fence-sitter, or their win rate would
    leave out those that had somewhere to go."""
    if seat.faction not in (None, first_faction):
        return ["recruit"] if joined else ["fence_sitter", "defector"]
    if CAREERIST in seat.drafted[0].factions:
        return ["careerist_general"]
    if kind_of(first_faction) == CAREERIST:
        return ["ordinary_careerist"]
    if kind_of(first_faction) == "fence_sitter":
        return ["fence_sitter"]
    return ["kingdom_member", "lone_member"] if alone else ["kingdom_member"]


def groups_of(content: Content) -> dict[str, list[str]]:
    """The ways of dividing the seats that have win rates, and the members of each."""
    return {
        "faction": [*content.kingdoms, CAREERIST, "fence_sitter"],
        "kind": list(_PLAYER_KINDS),
        "general": [each.name for each in content.generals],
    }


class TableTally(OfferTally):
    """Who wins and what comes up. Formations are counted once a turn, at its first decision."""

    def __init__(self, games: int, random_draft: bool = False) -> None:
        super().__init__(games)
        self._random_draft = random_draft
        self._unfinished: dict[Game, Counter[str]] = {}

    def begin(self, batch: Any) -> None:
        rows = np.arange(len(batch.objects))
        for row in rows if self._random_draft else ():
            for move in random_draft(batch.objects[row].game):
                batch.play(rows[[row]], np.array([batch.game.action_names.index(move)]))
        super().begin(batch)

    def moved(self, batch: Any, rows: np.ndarray, *_: object, **__: object) -> None:
        super().moved(batch, rows)
        for row in rows.tolist():
            self.watch(game := batch.objects[row].game)
            for name, count in self.close(game).items() if game.outcome else ():
                self.counts[name][row] = count

    def watch(self, game: Game) -> None:
        counts, table = self._unfinished.setdefault(game, Counter()), game._table
        if counts["turns"] != table.turn:
            counts["turns"] = table.turn
            counts.update(
                f"concept.{name}" for name, find in _FORMATIONS.items() if find(table.seats)
            )

    def close(self, game: Game) -> Counter[str]:
        assert game.outcome is not None
        counts, table = self._unfinished.pop(game, Counter()), game._table
        events, admitted = game.events("referee"), list(table.admitted)
        counts["turns"], counts["decisions"] = table.turn, len(game._moves)
        counts[game.outcome.reason] = 1
        counts.update(f"concept.{name}" for name in map(_concept, events) if name)
        counts.update(f"concept.{name}" for name in _in_sequence(events))
        announced = {event.seat: event.name for event in events[::-1] if event.kind == "faction"}
        joined = {event.seat for event in events if event.kind == "join"}
        first = [announced.get(s.index) or would_announce(s, admitted) for s in table.seats]
        for seat, faction, reward in zip(table.seats, first, game.outcome.rewards, strict=True):
            kinds = _player_kinds(seat, faction, seat.index in joined, first.count(faction) == 1)
            groups = f"faction.{kind_of(seat.faction or faction)}", *(f"kind.{k}" for k in kinds)
            for group in (*groups, *(f"general.{each.name}" for each in seat.drafted)):
                counts[f"{group}.seats"] += 1
                counts[f"{group}.wins"] += reward > 0
            counts.update(f"concept.{kind}" for kind in kinds)
            counts["concept.dual_faction_general"] += sum(len(g.factions) > 1 for g in seat.drafted)
        return counts + card_counts(game)
