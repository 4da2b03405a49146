"""A view as a vector and a mask. Seats are counted from the viewer's, which is 0."""

import functools
import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS, kind_of, sits_on
from duwang_env.kingdom_war.fields import (
    DIVISORS,
    GENDERS,
    MOST,
    SEAT_NAMES,
    SEAT_NUMBERS,
    SKIPS,
    TABLE_NUMBERS,
    fields_of,
)
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS, Options
from duwang_env.kingdom_war.views import HIDDEN, Names, SeatView, View

Places = dict[str, int]
_FLOAT = struct.calcsize("f")
_TABLE, _SEAT = (struct.Struct(f"{len(numbers)}f") for numbers in (TABLE_NUMBERS, SEAT_NUMBERS))


class _Row(NamedTuple):
    """One seat's places in the vector."""

    numbers: int  # where they begin
    flags: Places
    cards: Places
    mains: Places
    deputies: Places


class Layout:
    """The actions and the observation for one content. They are the same at every table size."""

    def __init__(self, content: Content) -> None:
        named = (*content.cards, *content.generals, *content.skills)
        self.actions = (*WORDS, *SEAT_NAMES, *map(str, named))
        self.fields = {field.name: field for field in fields_of(content, self.actions)}
        ends = list(accumulate(field.width for field in self.fields.values()))
        self.slices = {
            name: slice(end - field.width, end)
            for (name, field), end in zip(self.fields.items(), ends, strict=True)
        }
        self.size, self._content = ends[-1], content
        self._at = {
            name: {label: self.slices[name].start + at for at, label in enumerate(field.labels)}
            for name, field in self.fields.items()
        }
        self._kind_of = {card.name: card.kind.name for card in content.cards}
        self._turned: dict[tuple[int, int], tuple[dict[str, int], np.ndarray]] = {}
        self._blank = functools.lru_cache(16)(self._new_blank)
        self._rows = [self._row(step) for step in range(MOST_SEATS)]
        self._deeds = slice(self.slices["harm"].start, self.slices["help"].stop)
        self._scales, self._most = (np.full(self.size, each, np.float32) for each in (1, MOST))
        for name, divisor in DIVISORS.items():
            self._scales[self.slices[name]] = divisor

    def __reduce__(self) -> tuple[object, ...]:
        return layout_of, (self._content,)

    def _row(self, step: int) -> _Row:
        flags, cards, mains, deputies = (
            {label: at + step * len(self._at[name]) for label, at in self._at[name].items()}
            for name in ("seat_flags", "seat_cards", "seat_main", "seat_deputy")
        )
        first = self.slices["seat_numbers"].start + step * len(SEAT_NUMBERS)
        return _Row(first, flags, cards, mains, deputies)

    def _from_seat(self, viewer: int, seats: int) -> tuple[dict[str, int], np.ndarray]:
        """Each move's action for this viewer, and where to read `deeds` in their order."""
        if (viewer, seats) not in self._turned:
            order = [(viewer + step) % seats for step in range(seats)]
            order += range(seats, MOST_SEATS)
            names = {SEAT_NAMES[step]: f"seat_{seat}" for step, seat in enumerate(order)}
            ids = {names.get(name, name): action for action, name in enumerate(self.actions)}
            cells = np.arange(2 * MOST_SEATS**2).reshape(2, MOST_SEATS, MOST_SEATS)
            self._turned[viewer, seats] = ids, cells[:, order][:, :, order].ravel()
        return self._turned[viewer, seats]

    def move(self, action: int, viewer: int, seats: int) -> str:
        """The name that `Game` has for an action, in which seats are not relative."""
        step = action - len(WORDS)
        return f"seat_{(viewer + step) % seats}" if 0 <= step < seats else self.actions[action]

    def _new_blank(self, options: Options) -> np.ndarray:
        commands = (COMMANDS | dict(options.command_table)).values()
        blank = np.zeros(self.size, np.float32)
        blank[self.slices["options"]] = [
            options.draft_size - 5,
            options.markers_once,
            options.command_eggs,
            *(list(EFFECTS).index(effect) / 10 for effect in commands),
        ]
        return blank

    def encode(self, view: View) -> tuple[np.ndarray, np.ndarray]:
        """The observation, and the mask, which is all zeros for a seat that is not asked."""
        me, count, at, asked = int(view.viewer), len(view.seats), self._at, view.asked
        ids, deeds = self._from_seat(me, count)
        vector, mask = self._blank(view.options).copy(), np.zeros(len(self.actions), np.int8)
        # Whole numbers go in one by one, which costs far less through a memoryview than NumPy.
        cells, legal = vector.data, mask.data
        cells[at["phase"][view.phase]] = 1
        for name in ("discards", "in_play", "offer", "passed_over", "command"):
            places = at[name]
            for label in getattr(view, name):
                cells[places[label]] = 1
        _TABLE.pack_into(
            cells,
            _FLOAT * self.slices["table"].start,
            *(count, view.turn, view.options.max_turns - view.turn, view.pile, view.pool),
            *(view.reshuffles, view.last_stand, view.last_stand_due, asked.number if asked else 0),
            max(view.resolving.bonus, 0) if view.resolving else 0,
            *map(view.admitted.count, KINGDOMS),
        )
        vector[self._deeds] = view.deeds.take(deeds)
        self._write_hand(cells, view.seats[me].hand, view.last_stand)
        self._write_seats(cells, view, me)
        if view.resolving or view.shielded:
            self._write_parts(cells, view, me)
        if asked:
            for name in asked.options:
                legal[ids[name]] = 1
            for name in asked.chosen:
                cells[self.slices["chosen"].start + ids[name]] = 1
            cells[at["question"][asked.kind]] = 1
            if asked.about in at["about"]:
                cells[at["about"][asked.about]] = 1
        vector /= self._scales
        return np.minimum(vector, self._most, out=vector), mask

    def _write_hand(self, cells: memoryview, hand: Sequence[str], last_stand: bool) -> None:
        for card in hand:
            kind = self._kind_of[card]
            cells[self._at["hand"][card]] = 1
            cells[self._at["hand_kinds"]["wine" if kind == "peach" and last_stand else kind]] += 1

    def _write_seats(self, cells: memoryview, view: View, me: int) -> None:
        count, owner, at = len(view.seats), view.turn_owner, self._at
        my_faction, my_range = view.seats[me].faction, view.seats[me].range
        source, target = (view.asked.source, view.asked.target) if view.asked else (None, None)
        for index, seat in enumerate(view.seats):
            step, faction, distance = (index - me) % count, seat.faction, seat.distance
            first, flags, cards, mains, deputies = self._rows[step]
            allied = not step or (faction is not None and faction == my_faction)
            main, deputy = seat.generals or (HIDDEN, HIDDEN)
            main_revealed, deputy_revealed = seat.revealed or (False, False)
            _SEAT.pack_into(
                cells,
                _FLOAT * first,
                seat.alive,
                seat.hp if seat.hp > 0 else 0,
                seat.max_hp,
                seat.hand_size,
                allied,
                not allied and faction is not None,
                seat.big,
                main_revealed,
                deputy_revealed,
                distance if distance < MOST_SEATS else MOST_SEATS,
                0 < distance <= my_range,
                seat.range,
                seat.slashes,
                seat.gifts,
                not step,
                index == owner,
                index == source,
                index == target,
            )
            standing = _standing(
                faction,
                seat.female,
                seat.states,
                seat.markers,
                seat.markers_earned,
                seat.pair_settled,
                seat.skips,
                me,
                count,
            )
            for flag in standing:
                cells[flags[flag]] = 1
            if main != HIDDEN:
                cells[mains[main]] = 1
            if deputy != HIDDEN:
                cells[deputies[deputy]] = 1
            for card in seat.equipment:
                cells[cards[self._kind_of[card]]], cells[at["placed_with"][card]] = 1, step + 1
            for card in seat.hand if step else ():
                cells[at["held_by"][card]] = step + 1
            if seat.judge_zone or seat.spent or seat.disabled:
                self._write_rarities(cells, seat, step)

    def _write_rarities(self, cells: memoryview, seat: SeatView, step: int) -> None:
        at = self._at
        for order, (kind, waiting) in enumerate(seat.judge_zone, 1):
            cells[self._rows[step].cards[kind]] = order
            for card in waiting:
                cells[at["placed_with"][card]] = step + 1
        for skill in seat.spent:
            cells[at["seat_spent"][skill] + step * len(at["seat_spent"])] = 1
        for skill in seat.disabled:
            place = at["disabled_for"][f"skill_{skill}"]
            cells[place] = min(cells[place] or MOST_SEATS, step + 1)

    def _write_parts(self, cells: memoryview, view: View, me: int) -> None:
        """Each seat's part in the card that is being resolved."""
        targets, named, _ = view.resolving or ((), None, 0)
        parts = {"aimed_at": targets, "named": () if named is None else (named,)}
        for flag, seats in (*parts.items(), ("shielded", view.shielded)):
            for index in seats:
                cells[self._rows[(index - me) % len(view.seats)].flags[flag]] = 1


@functools.lru_cache(maxsize=4096)
def _standing(
    faction: str | None,
    female: bool | None,
    states: Names,
    markers: Names,
    earned: Names,
    settled: bool,
    skips: Names,
    me: int,
    count: int,
) -> Names:
    """The flags that describe a seat itself."""
    names = [*states, *(f"skips_{phase}" for phase in skips if phase in SKIPS)]
    names += ["pair_settled"] * settled + ([] if female is None else [GENDERS[female]])
    names += [f"{each}_marker" for each in markers]
    names += [f"earned_{each}" for each in earned]
    if faction:
        kind, (_, _, founder) = kind_of(faction), faction.partition(":")
        names += ["careerist_faction" if kind == CAREERIST else kind, *sits_on(faction)]
        names += [f"founded_by_{(int(founder) - me) % count}"] if founder else []
    return tuple(names)


@functools.lru_cache(maxsize=16)
def layout_of(content: Content) -> Layout:
    return Layout(content)
