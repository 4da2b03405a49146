"""A game's observations (K52 to K54), made by rewriting only what has changed since the last."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np

from duwang_env.kingdom_war.definitions import Card
from duwang_env.kingdom_war.encoding import Layout, Row
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.seat import Delayed, Post, Seat, ring_distances
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS, kind_of, sits_on
from duwang_env.kingdom_war.fields import (
    DEED_DIVISOR,
    GENDERS,
    MOST,
    SEAT_NUMBERS,
    SKIPS,
    TABLE_NUMBERS,
)
from duwang_env.kingdom_war.options import MOST_SEATS
from duwang_env.kingdom_war.views import SOLDIER, STATES, Names, peeked_by, resolving_of, states_of


class _Scaled(dict[float, float]):
    """Each number as the observation holds it. Looking it up costs less than working it out."""

    def __init__(self, divisor: int, most: float = float("inf")) -> None:
        self._divisor, self._most = divisor, most

    def __missing__(self, number: float) -> float:
        scaled = min(min(number, self._most) / self._divisor, MOST)
        return self.setdefault(number, scaled) if abs(number) < 1000 else scaled


_SEAT = {name: _Scaled(divisor) for name, divisor in SEAT_NUMBERS.items()}
_TABLE = {name: _Scaled(divisor) for name, divisor in TABLE_NUMBERS.items()}
_HAND_SIZE, _RANGE, _SLASHES = _SEAT["hand_size"], _SEAT["range"], _SEAT["slashes"]
_PILE = _TABLE["pile"]
_DISTANCE = _Scaled(SEAT_NUMBERS["distance"], MOST_SEATS)
_DEED_DIVISOR, _MOST = (np.array(each, np.float32) for each in (DEED_DIVISOR, MOST))
_REVEALED = {"main": "main_revealed", "deputy": "deputy_revealed"}
_FIRST_STEPS = ("play", "how")  # questions whose answer may lead straight to another
_NO_POST = Post("", None, False)  # during the draft


@dataclass(slots=True)
class _Kept:
    """What was last written of a seat, and in which cells."""

    row: Row
    hp: int = 0
    equipment: dict[str, Card] = field(default_factory=dict)
    judge_zone: list[Delayed] = field(default_factory=list)
    facts: Sequence[Any] = ()
    cells: Sequence[int] = ()
    card_cells: list[int] = field(default_factory=list)
    placed: list[int] = field(default_factory=list)  # its cards' cells of `placed_with`


class Observer:
    """It keeps one vector of what everyone sees, with the seats in the table's order. An
    observation is that vector, turned to begin at the viewer, with the viewer's own knowledge.

    A skill may change anything without notice, so changes are found by comparing with the values
    that were last written. What a skill does to a distance or a range is never kept.

    Numbers go in one by one through a memoryview, which costs far less than NumPy.
    """

    def __init__(self, layout: Layout, table: Table) -> None:
        self._layout, self._table = layout, table
        self._public = layout.blank(table.options).copy()
        self._cells: Any = self._public.data
        self._viewpoints = [layout.viewpoint(seat.index, len(table.seats)) for seat in table.seats]
        self._kept = [(seat, _Kept(layout.rows[seat.index])) for seat in table.seats]
        self._big: set[str] | None = None
        self._big_by_skill = False
        self._table_facts: Any = None
        self._command_cells: list[int] = []
        self._turn = -1
        self._discards: list[Any] = []
        self._deeds, self._deed_cells = b"", self._public[layout.deeds].reshape(table.deeds.shape)
        self._last_question: Any = None
        self._last_moment: Any = None
        self._last_position = self._public

    def observe(self, viewer: int, question: Question | None) -> tuple[np.ndarray, np.ndarray]:
        """The observation, and the mask, which is all zeros for a seat that is not asked."""
        layout, table = self._layout, self._table
        me, mask = table.seats[viewer], layout.no_moves.copy()
        if not question or question.seat is not me:
            return self._position(me)[0], mask
        _, kind, options, about, source, target, number, chosen = question
        _, actions, rows, _ = self._viewpoints[viewer]
        # Between the steps of one choice, such as a card and then its target, no effect runs.
        moment, before = (me, len(table.log), table.pauses), self._last_question
        same_choice = chosen and moment == self._last_moment
        if same_choice and before.kind not in _FIRST_STEPS:
            same_choice = (before.kind, before.number - 1) == (kind, number)
        self._last_question, self._last_moment = question, None
        if same_choice:
            vector = self._last_position.copy()
            cells: Any = vector.data
            cells[rows[viewer].slashes] = _SLASHES[me.slashes]
        else:
            vector, cells = self._position(me)
        if number > 1 or kind in _FIRST_STEPS:  # so another step may follow
            self._last_moment = moment
            if not same_choice:
                self._last_position = vector.copy()
        legal, action_of = mask.data, layout.action_of
        for option in options:
            legal[action_of.get(option) or actions[str(option)]] = 1
        for option in chosen:
            cells[layout.first_chosen + (action_of.get(option) or actions[str(option)])] = 1.0
        cells[layout.at["question"][kind]] = 1.0
        if about and (cell := layout.about.get(about) or layout.at["about"].get(str(about), 0)):
            cells[cell] = 1.0
        if source:
            cells[rows[source.index].is_source] = 1.0
        if target:
            cells[rows[target.index].is_target] = 1.0
        if number:
            cells[layout.at["table"]["count"]] = _TABLE["count"][number]
        return vector, mask

    def _position(self, me: Seat) -> tuple[np.ndarray, Any]:
        """The observation, less the question, and its memoryview."""
        self._update_seats()
        self._update_table()
        table = self._table
        order, _, rows, marks = self._viewpoints[me.index]
        vector = self._public.take(order, None, None, "wrap")  # the fastest mode
        cells: Any = vector.data
        my_range = me.range() if me.alive else 0
        steps = ring_distances(table.ring_size, me.place)
        my_skill, any_skill = "distance_to" in me.abilities, "others_range" in table.moments
        for seat, kept in self._kept:
            row = rows[index := seat.index]
            if seat.hand:
                cells[row.hand_size] = _HAND_SIZE[len(seat.hand)]
            if (any_skill or "range" in seat.abilities) and seat.alive:
                cells[row.range] = _RANGE[my_range if seat is me else seat.range()]
            if seat is not me:
                by_skill = my_skill or "distance_from" in seat.abilities
                distance = me.distance(seat) if by_skill else steps[seat.place]
                cells[row.distance] = _DISTANCE[distance]
                if distance <= my_range:
                    cells[row.in_my_range] = 1.0
            if seat.slashes:
                cells[row.slashes] = _SLASHES[seat.slashes]
            for cell in kept.placed:
                cells[cell] = marks[index]
            if seat.marks or seat._piles:
                self._write_kept(cells, seat, row, marks[index], seat is me)
            if seat.disabled:
                for skill in seat.disabled:
                    cell = self._layout.at["disabled_for"][str(skill)]
                    cells[cell] = min(cells[cell] or MOST, marks[index])
        self._write_own(cells, me, rows, marks)
        if table.resolving or table.shielded:
            self._write_parts(cells, rows)
        return vector, cells

    def _write_kept(self, cells: Any, seat: Seat, row: Row, mark: float, mine: bool) -> None:
        """A seat's marks and piles."""
        for name, amount in seat.marks.items():
            cells[row.marks[name]] = min(amount, MOST)
        for name, pile in seat._piles.items():
            cells[row.marks[name]] = min(len(pile), MOST)
            for card in pile if mine or name not in self._table.content._secret_piles else ():
                cells[self._layout.at["placed_with"][card.name]] = mark

    def _write_own(self, cells: Any, me: Seat, rows: Any, marks: Any) -> None:
        """What the viewer alone knows, and the few public things that change at every move."""
        layout, table, viewer = self._layout, self._table, me.index
        in_hand = layout.in_hand[table.last_stand]
        for card in me.hand:
            cell, kind_cell = in_hand[card]
            cells[cell] = 1.0
            cells[kind_cell] += 0.5
        if len(me.hand) > 2 * MOST:
            for cell in layout.at["hand_kinds"].values():
                cells[cell] = min(cells[cell], MOST)
        for card, holders in table.sightings.items():
            if viewer in holders and holders[viewer] != viewer:
                cells[layout.at["held_by"][card.name]] = marks[holders[viewer]]
        for depth, card in peeked_by(me) if table.peeked else ():
            cells[layout.at["held_by"][card.name]] = min((9 + depth) / MOST_SEATS, MOST)
        for card in table.in_play:
            cells[layout.at["in_play"][card.name]] = 1.0
        cells[rows[table.owner.index].owns_turn] = 1.0
        cells[layout.at["phase"][table.phase]] = 1.0
        cells[layout.at["table"]["pile"]] = _PILE[len(table.pile)]
        for general in me.offer:
            cells[layout.at["offer"][general.name]] = 1.0
        passed_over = layout.at["passed_over"]
        for name in me.passed_over:
            cells[passed_over[name]] = 1.0
        for seat in table.seats if me.viewed else (me,):
            for post in seat.posts:
                if not post.revealed and post.general and (seat is me or post in me.viewed):
                    cells[rows[seat.index].generals[post.name][post.general.name]] = 1.0

    def _write_parts(self, cells: Any, rows: Any) -> None:
        """Each seat's part in the card that is being resolved."""
        table = self._table
        for seat in table.shielded:
            cells[rows[seat.index].flags["shielded"]] = 1.0
        if table.resolving:
            targets, named, bonus = resolving_of(table.resolving[-1])
            for index in targets:
                cells[rows[index].flags["aimed_at"]] = 1.0
            if named is not None:
                cells[rows[named].flags["named"]] = 1.0
            if bonus > 0:
                cells[self._layout.at["table"]["damage_bonus"]] = _TABLE["damage_bonus"][bonus]

    def _update_seats(self) -> None:
        """Each list of facts must hold all that the method which it guards reads."""
        table = self._table
        for s, kept in self._kept:
            if s.hp != kept.hp:
                kept.hp = s.hp
                self._cells[kept.row.numbers["hp"]] = _SEAT["hp"][max(s.hp, 0)]
            if s.equipment != kept.equipment or s.judge_zone != kept.judge_zone:
                kept.equipment, kept.judge_zone = s.equipment.copy(), s.judge_zone.copy()
                self._write_cards(s, kept)
            main, deputy = s.posts or (_NO_POST, _NO_POST)
            # fmt: off
            facts: list[Any] = [
                s.markers, s.markers_earned, s.skips, s.spent, s.used,
                s.alive, s.faction, s.exiled, s.max_hp, s.gifts, s.pair_settled, s.chained,
                s.face_down, s.drunk, s.had_wine, s.silenced, s.swapped, s.careerist,
                main.general, main.revealed, main.female,
                deputy.general, deputy.revealed, deputy.female,
            ]
            # fmt: on
            if facts != kept.facts:
                if facts[5:8] != kept.facts[5:8]:
                    self._big = None
                    self._write_range(s, kept)
                facts[:5] = map(list.copy, facts[:5])
                kept.facts = facts
                self._write_seat(s, kept)
        if self._big is None or self._big_by_skill or "only_big" in table.moments:
            self._big_by_skill = "only_big" in table.moments
            if (big := table.big()) != self._big:
                self._big = big
                self._write_sides(big)

    def _write_cards(self, seat: Seat, kept: _Kept) -> None:
        cells, kinds, placed_with = self._cells, kept.row.cards, self._layout.at["placed_with"]
        for cell in kept.card_cells:
            cells[cell] = 0.0
        kept.card_cells, kept.placed = [], []
        for card in seat.equipment.values():
            kept.card_cells.append(cell := kinds[card.kind.name])
            kept.placed.append(placed_with[card.name])
            cells[cell] = 1.0
        for age, (kind, cards) in enumerate(seat.judge_zone, 1):
            kept.card_cells.append(cell := kinds[kind.name])
            kept.placed += [placed_with[card.name] for card in cards]
            cells[cell] = min(age, MOST)
        self._write_range(seat, kept)

    def _write_range(self, seat: Seat, kept: _Kept) -> None:
        self._cells[kept.row.range] = _RANGE[seat._weapon_range() if seat.alive else 0]

    def _write_seat(self, seat: Seat, kept: _Kept) -> None:
        cells, row, numbers = self._cells, kept.row, kept.row.numbers
        for cell in kept.cells:
            cells[cell] = 0.0
        cells[numbers["alive"]] = seat.alive
        cells[numbers["max_hp"]] = _SEAT["max_hp"][seat.max_hp]
        cells[numbers["gifts"]] = _SEAT["gifts"][seat.gifts]
        standing = _standing(
            seat.faction,
            seat.female,
            states_of(seat),
            tuple(seat.markers),
            tuple(seat.markers_earned),
            seat.pair_settled,
            tuple(seat.skips),
        )
        kept.cells = ones = list(map(row.flags.__getitem__, standing))
        for post in seat.posts:
            if post.revealed:
                ones.append(numbers[_REVEALED[post.name]])
            if post.revealed or not post.general:
                name = post.general.name if post.general else SOLDIER
                ones.append(row.generals[post.name][name])
        for skill in seat.spent + seat.used:
            ones.append(row.spent[skill.name])
        for cell in ones:
            cells[cell] = 1.0

    def _write_sides(self, big: set[str]) -> None:
        cells, seats = self._cells, self._table.seats
        for seat, kept in self._kept:
            cells[kept.row.numbers["big"]] = seat.alive and seat.faction in big
            for viewer, cell in zip(seats, kept.row.sides, strict=False):
                cells[cell] = allied = viewer.is_ally(seat)
                cells[cell + 1] = not allied and seat.faction is not None

    def _update_table(self) -> None:
        table, cells, layout = self._table, self._cells, self._layout
        if table.discards != self._discards:
            kept, at = len(self._discards), layout.at["discards"]
            if table.discards[:kept] != self._discards:
                kept, self._public[layout.slices["discards"]] = 0, 0
            for card in table.discards[kept:]:
                cells[at[card.name]] = 1.0
            self._discards = table.discards.copy()
        if (deeds := table.deeds.tobytes()) != self._deeds:
            self._deeds = deeds
            np.minimum(table.deeds / _DEED_DIVISOR, _MOST, out=self._deed_cells)
        # fmt: off
        facts = (len(table.pool), table.reshuffles, table.last_stand, table.last_stand_due,
                 table.command, *table.admitted)
        # fmt: on
        if facts != self._table_facts:
            self._table_facts = facts
            self._write_table()
        if table.turn != self._turn:
            self._turn, at = table.turn, layout.at["table"]
            cells[at["turn"]] = _TABLE["turn"][table.turn]
            cells[at["turns_left"]] = _TABLE["turns_left"][table.options.max_turns - table.turn]

    def _write_table(self) -> None:
        table, cells, layout = self._table, self._cells, self._layout
        for cell in self._command_cells:
            cells[cell] = 0.0
        self._command_cells = [layout.at["command"][name] for name in table.command]
        for cell in self._command_cells:
            cells[cell] = 1.0
        numbers = {
            "seats": len(table.seats),
            "pool": len(table.pool),
            "reshuffles": table.reshuffles,
            "last_stand": table.last_stand,
            "last_stand_due": table.last_stand_due,
        }
        for kingdom in KINGDOMS:
            numbers[kingdom] = table.admitted.count(kingdom)
        at = layout.at["table"]
        for name, number in numbers.items():
            cells[at[name]] = _TABLE[name][number]
        for kingdom, cell in layout.at.get("kingdom_places", {}).items():
            cells[cell] = _TABLE[KINGDOMS[0]][table.admitted.count(kingdom)]


@functools.lru_cache(maxsize=4096)
def _standing(
    faction: str | None,
    female: bool | None,
    states: tuple[bool, ...],
    markers: Names,
    earned: Names,
    settled: bool,
    skips: Names,
) -> Names:
    """The flags that describe a seat itself."""
    names = [*compress(STATES, states), *(f"skips_{phase}" for phase in skips if phase in SKIPS)]
    if settled:
        names.append("pair_settled")
    if female is not None:
        names.append(GENDERS[female])
    names += [f"{each}_marker" for each in markers]
    names += [f"earned_{each}" for each in earned]
    if faction:
        kind, (_, _, founder) = kind_of(faction), faction.partition(":")
        names += ["careerist_faction" if kind == CAREERIST else kind, *sits_on(faction)]
        names += [f"founded_by_{founder}"] if founder else []
    return tuple(names)
