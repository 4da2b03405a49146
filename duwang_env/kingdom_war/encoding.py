"""A view as a vector and a mask. Seats are counted from the viewer's, which is 0."""

import functools
from collections.abc import Sequence
from itertools import accumulate
from operator import truediv
from typing import Any, NamedTuple

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import SLOTS
from duwang_env.kingdom_war.engine.asking import QUESTIONS, WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.engine.table import MARKERS, PHASES
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS, kind_of, sits_on
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS, Options
from duwang_env.kingdom_war.views import HIDDEN, SOLDIER, STATES, SeatView, View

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
        # Most seats look the same from one decision to the next.
        self._seat = functools.lru_cache(4096)(self._new_seat)

    def __reduce__(self) -> tuple[object, ...]:
        return layout_of, (self._content,)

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
        ids, cells = self._from_seat(me, count)
        vector, mask = self._blank(view.options).copy(), np.zeros(len(self.actions), np.int8)
        mine, roles = view.seats[me], {"owns_turn": view.owner}
        ones = [at["phase"][view.phase], *map(at["discards"].__getitem__, view.discards)]
        for name in ("in_play", "offer", "command"):
            ones += map(at[name].__getitem__, getattr(view, name))
        if asked:
            roles |= {"is_source": asked.source, "is_target": asked.target}  # type: ignore[dict-item]
            mask[[ids[name] for name in asked.options]] = 1
            ones += [self.slices["chosen"].start + ids[name] for name in asked.chosen]
            ones.append(at["question"][asked.kind])
            ones += [at["about"][asked.about]] if asked.about in at["about"] else []
        for role, index in roles.items():
            if index is not None:
                ones.append(at["seat_numbers"][role] + (index - me) % count * len(SEAT_NUMBERS))
        for step in range(count):
            seat = view.seats[(me + step) % count]
            allied = not step or (seat.faction is not None and seat.faction == mine.faction)
            near = 0 < seat.distance <= mine.range
            places, values = self._seat(seat, step, me, count, allied, near, view.last_stand)
            vector[places] = values
        counts = (
            *(count, view.turn, view.options.max_turns - view.turn, view.pile, view.pool),
            *(view.reshuffles, view.last_stand, view.last_stand_due, asked.number if asked else 0),
            *map(view.admitted.count, KINGDOMS),
        )
        vector[self.slices["table"]] = list(map(truediv, counts, TABLE_NUMBERS.values()))
        vector[self.slices["harm"].start : self.slices["help"].stop] = view.deeds.take(cells) / 5
        vector[ones] = 1
        return np.minimum(vector, MOST, out=vector), mask

    def _new_seat(
        self, seat: SeatView, step: int, me: int, count: int, allied: bool, near: bool, wine: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The places in the vector that describe one seat, and their values."""
        numbers = (
            *(seat.alive, max(seat.hp, 0), seat.max_hp, seat.hand_size),
            *(
                allied,
                not allied and seat.faction is not None,
                seat.big,
                *(seat.revealed or (0, 0)),
            ),
            *(min(seat.distance, MOST_SEATS), near, seat.range, seat.slashes, seat.gifts, not step),
        )
        first = self.slices["seat_numbers"].start + step * len(SEAT_NUMBERS)
        cells = dict(enumerate(map(truediv, numbers, SEAT_NUMBERS.values()), first))
        own: dict[str, Sequence[Any]] = {
            "seat_flags": _flags(seat, me, count),
            "seat_cards": [*map(self._kind_of.get, seat.equipment), *dict(seat.judge_zone)],
            "seat_main": seat.generals[:1],
            "seat_deputy": seat.generals[1:],
        }
        for name, labels in own.items():
            at, shift = self._at[name], step * len(self._at[name])
            for label in labels:
                if label != HIDDEN:
                    cells[at[label] + shift] = 1
        held: dict[str, Sequence[str]] = {
            "placed_with": seat.equipment + sum(dict(seat.judge_zone).values(), ()),
            "held_by": seat.hand if step else (),
            "spent_by": [f"skill_{skill}" for skill in seat.spent],
            "disabled_for": [f"skill_{skill}" for skill in seat.disabled],
        }
        for name, labels in held.items():
            for label in labels:
                cells[self._at[name][label]] = (step + 1) / MOST_SEATS
        for card in () if step else seat.hand:
            kind = self._kind_of[card]
            place = self._at["hand_kinds"]["wine" if kind == "peach" and wine else kind]
            cells[self._at["hand"][card]], cells[place] = 1, cells.get(place, 0) + 0.5
        return np.fromiter(cells, np.intp), np.fromiter(cells.values(), np.float32)


def _flags(seat: SeatView, me: int, count: int) -> list[str]:
    names = [*seat.states, *(f"skips_{phase}" for phase in seat.skips if phase in _SKIPS)]
    names += [f"{each}_marker" for each in seat.markers]
    names += [f"earned_{each}" for each in seat.markers_earned]
    if seat.faction:
        kind, (_, _, founder) = kind_of(seat.faction), seat.faction.partition(":")
        names += ["careerist_faction" if kind == CAREERIST else kind, *sits_on(seat.faction)]
        names += [f"founded_by_{(int(founder) - me) % count}"] if founder else []
    return names


@functools.lru_cache(maxsize=16)
def layout_of(content: Content) -> Layout:
    return Layout(content)
