"""A view as a vector and a mask. Seats are counted from the viewer's, which is 0."""

import functools
import struct
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import SLOTS
from duwang_env.kingdom_war.engine.asking import QUESTIONS, WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.engine.table import MARKERS, PHASES
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS, kind_of, sits_on
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS, Options
from duwang_env.kingdom_war.views import HIDDEN, SOLDIER, STATES, Names, SeatView, View

Places = dict[str, int]
MOST = 10.0  # every number is clipped to this
SEAT_NAMES = tuple(f"seat_+{step}" for step in range(MOST_SEATS))
TABLE_NUMBERS = {
    "seats": 8,
    "turn": 100,
    "turns_left": 300,
    "pile": 100,
    "pool": 40,
    "reshuffles": 4,
    "last_stand": 1,
    "last_stand_due": 1,
    "count": 2,
    **dict.fromkeys(KINGDOMS, 4),
}
SEAT_NUMBERS = {
    "alive": 1,
    "hp": 4,
    "max_hp": 4,
    "hand_size": 5,
    "ally": 1,
    "other_faction": 1,
    "big": 1,
    "main_revealed": 1,
    "deputy_revealed": 1,
    "distance": 4,
    "in_my_range": 1,
    "range": 4,
    "slashes": 2,
    "gifts": 3,
    "is_me": 1,
    "owns_turn": 1,
    "is_source": 1,
    "is_target": 1,
}
_SKIPS = ("draw", "play")
SEAT_FLAGS = (
    *KINGDOMS,
    "careerist_faction",
    "fence_sitter",
    *STATES,
    *(f"{marker}_marker" for marker in MARKERS),
    *(f"earned_{marker}" for marker in MARKERS),
    *(f"skips_{phase}" for phase in _SKIPS),
    *(f"founded_by_{index}" for index in range(MOST_SEATS)),
)
_DIVISORS: dict[str, int | list[int]] = {
    "hand_kinds": 2,
    **dict.fromkeys(("held_by", "placed_with", "spent_by", "disabled_for"), MOST_SEATS),
    **dict.fromkeys(("harm", "help"), 5),
    "table": list(TABLE_NUMBERS.values()),
    "seat_numbers": list(SEAT_NUMBERS.values()) * MOST_SEATS,
}
_FLOAT = struct.calcsize("f")
_TABLE, _SEAT = (struct.Struct(f"{len(numbers)}f") for numbers in (TABLE_NUMBERS, SEAT_NUMBERS))


class Field(NamedTuple):
    name: str
    labels: tuple[str, ...]
    meaning: str
    by_seat: bool = False

    @property
    def width(self) -> int:
        return len(self.labels) * (MOST_SEATS if self.by_seat else 1)


def _fields(content: Content, actions: tuple[str, ...]) -> tuple[Field, ...]:
    cards, generals = (tuple(map(str, each)) for each in (content.cards, content.generals))
    skills, kinds = tuple(map(str, content.skills)), tuple(content.kinds)
    lasting = (name for name, each in content.kinds.items() if each.category in (*SLOTS, "delayed"))
    options = ("draft_size", "markers_once", "command_eggs", *COMMANDS)
    return (
        Field("hand", cards, "my hand"),
        Field("hand_kinds", kinds, "how many of each kind I hold, over 2"),
        Field("discards", cards, "the discards"),
        Field("in_play", cards, "cards being resolved or on offer"),
        Field("held_by", cards, "1 + the seat in whose hand I last knew each card, over 8"),
        Field("placed_with", cards, "1 + the seat whose equipment or judge zone has it, over 8"),
        Field("offer", generals, "the generals on offer to me"),
        Field("phase", PHASES, "the phase"),
        Field("question", QUESTIONS, "what I am asked; all zeros when I am not"),
        Field("about", (*kinds, *skills), "the card or skill that the question concerns"),
        Field("chosen", actions, "my earlier picks in a choice of several steps"),
        Field("command", tuple(EFFECTS), "the effects of the command being resolved"),
        Field("table", tuple(TABLE_NUMBERS), "counts, and the places taken in each kingdom"),
        Field(
            "options", options, "the options; a command's effect is its place in `command`, over 10"
        ),
        Field("spent_by", skills, "1 + a seat that has spent each skill, over 8"),
        Field("disabled_for", skills, "1 + a seat for which it is disabled, over 8"),
        Field("harm", SEAT_NAMES, "harmful cards and skills aimed at each seat, over 5", True),
        Field("help", SEAT_NAMES, "helpful ones", True),
        Field("seat_numbers", tuple(SEAT_NUMBERS), "HP, hand size, distance and the like", True),
        Field("seat_flags", SEAT_FLAGS, "faction, states and markers", True),
        Field("seat_cards", tuple(lasting), "the kinds in its equipment and judge zone", True),
        Field("seat_main", (*generals, SOLDIER), "its main, if I know it", True),
        Field("seat_deputy", (*generals, SOLDIER), "its deputy, if I know it", True),
    )


class Layout:
    """The actions and the observation for one content. They are the same at every table size."""

    def __init__(self, content: Content) -> None:
        named = (*content.cards, *content.generals, *content.skills)
        self.actions = (*WORDS, *SEAT_NAMES, *map(str, named))
        self.fields = {field.name: field for field in _fields(content, self.actions)}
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
        for name, divisor in _DIVISORS.items():
            self._scales[self.slices[name]] = divisor

    def __reduce__(self) -> tuple[object, ...]:
        return layout_of, (self._content,)

    def _row(self, step: int) -> tuple[int, Places, Places, Places, Places]:
        """Where one seat's numbers begin, and the places of its flags, cards and two generals."""
        flags, cards, mains, deputies = (
            {label: at + step * len(self._at[name]) for label, at in self._at[name].items()}
            for name in ("seat_flags", "seat_cards", "seat_main", "seat_deputy")
        )
        first = self.slices["seat_numbers"].start + step * len(SEAT_NUMBERS)
        return first, flags, cards, mains, deputies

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
        for name in ("discards", "in_play", "offer", "command"):
            places = at[name]
            for label in getattr(view, name):
                cells[places[label]] = 1
        _TABLE.pack_into(
            cells,
            _FLOAT * self.slices["table"].start,
            *(count, view.turn, view.options.max_turns - view.turn, view.pile, view.pool),
            *(view.reshuffles, view.last_stand, view.last_stand_due, asked.number if asked else 0),
            *map(view.admitted.count, KINGDOMS),
        )
        vector[self._deeds] = view.deeds.take(deeds)
        self._write_hand(cells, view.seats[me].hand, view.last_stand)
        self._write_seats(cells, view, me)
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
        count, owner, at = len(view.seats), view.owner, self._at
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
            standing = _standing(faction, seat.markers, seat.markers_earned, seat.skips, me, count)
            for flag in standing + seat.states:
                cells[flags[flag]] = 1
            if main != HIDDEN:
                cells[mains[main]] = 1
            if deputy != HIDDEN:
                cells[deputies[deputy]] = 1
            for card in seat.equipment:
                cells[cards[self._kind_of[card]]], cells[at["placed_with"][card]] = 1, step + 1
            for kind, waiting in seat.judge_zone:
                cells[cards[kind]] = 1
                for card in waiting:
                    cells[at["placed_with"][card]] = step + 1
            for card in seat.hand if step else ():
                cells[at["held_by"][card]] = step + 1
            if seat.spent or seat.disabled:
                self._write_skills(cells, seat, step)

    def _write_skills(self, cells: memoryview, seat: SeatView, step: int) -> None:
        for field, skills in (("spent_by", seat.spent), ("disabled_for", seat.disabled)):
            for skill in skills:
                place = self._at[field][f"skill_{skill}"]
                cells[place] = max(cells[place], step + 1)


@functools.lru_cache(maxsize=4096)
def _standing(
    faction: str | None, markers: Names, earned: Names, skips: Names, me: int, count: int
) -> Names:
    """A seat's flags, but for its states."""
    names = [f"skips_{phase}" for phase in skips if phase in _SKIPS]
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
