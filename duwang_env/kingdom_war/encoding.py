"""Where each thing is in the observation, and which action is which move.

Seats are counted from the viewer's, which is 0.
"""

import functools
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.engine.asking import LIKE, WORDS
from duwang_env.kingdom_war.fields import SEAT_NAMES, fields_of
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS, Options

Cells = dict[str, int]  # places in the vector, by label


@dataclass(slots=True)
class Row:
    """One seat's cells."""

    numbers: Cells
    flags: Cells
    cards: Cells
    spent: Cells
    marks: Cells
    generals: dict[str, Cells]  # by "main" and "deputy"
    sides: list[int]  # for each viewer, the first of its two cells at the public vector's end
    # Those of `numbers` that an observation may write afresh.
    hand_size: int
    distance: int
    in_my_range: int
    range: int
    slashes: int
    owns_turn: int
    is_source: int
    is_target: int


class Viewpoint(NamedTuple):
    """How the table looks from one seat. `rows` and `marks` are in the table's order of seats."""

    order: np.ndarray  # the cell of the public vector that each cell of the observation is from
    actions: Cells  # by the name that `Game` has for a move
    rows: list[Row]
    marks: list[float]  # what stands for each seat in a field such as `held_by`


class Layout:
    """The actions and the observation for one content. They are the same at every table size.

    The public vector is an observation with the seats in the table's order. After it come a 1,
    and two cells for each viewer and seat: whether that is an ally, and of another faction.
    """

    def __init__(self, content: Content) -> None:
        named = (*content.cards, *content.generals, *content.skills, *content._choices)
        self.options: tuple[Any, ...] = (*WORDS, *SEAT_NAMES, *named)  # as questions hold them
        self.actions, self.moves = tuple(map(str, self.options)), len(self.options)
        self.no_moves = np.zeros(self.moves, np.int8)
        self.action_of = {option: action for action, option in enumerate(self.options)}
        self.fields = {field.name: field for field in fields_of(content, self.actions)}
        ends = list(accumulate(field.width for field in self.fields.values()))
        self.slices = {
            name: slice(end - field.width, end)
            for (name, field), end in zip(self.fields.items(), ends, strict=True)
        }
        self.size, self._content = ends[-1], content
        self.at = at = {
            name: {label: self.slices[name].start + at for at, label in enumerate(field.labels)}
            for name, field in self.fields.items()
        }
        at["question"] |= {kind: at["question"][like] for kind, like in LIKE.items()}
        self.rows = [self._row(step) for step in range(MOST_SEATS)]
        self.first_chosen = self.slices["chosen"].start
        self.deeds = slice(self.slices["harm"].start, self.slices["help"].stop)
        subjects: list[Any] = [*content.kinds.values(), *content.skills]
        self.about = {each: at["about"][str(each)] for each in subjects}
        self.in_hand = [  # a card's cell and its kind's, before Last Stand and in it (K42)
            {
                card: (at["hand"][card.name], at["hand_kinds"]["wine" if wine else card.kind.name])
                for card in content.cards
                for wine in [last_stand and card.kind.counts_as == "peach"]
            }
            for last_stand in (False, True)
        ]
        self.viewpoint = functools.cache(self._viewpoint)
        self.blank = functools.lru_cache(16)(self._blank)

    def __reduce__(self) -> tuple[object, ...]:
        return layout_of, (self._content,)

    def _row(self, step: int) -> Row:
        numbers, flags, kingdom, cards, spent, marks, mains, deputies = (
            {label: at + step * len(cells) for label, at in cells.items()}
            for part in ("numbers", "flags", "kingdom", "cards", "spent", "marks", "main", "deputy")
            for cells in [self.at.get(f"seat_{part}", {})]
        )
        afresh = {name: numbers.pop(name) for name in Row.__annotations__ if name in numbers}
        sides = [self.size + 1 + 2 * (step * MOST_SEATS + viewer) for viewer in range(MOST_SEATS)]
        generals = {"main": mains, "deputy": deputies}
        return Row(numbers, flags | kingdom, cards, spent, marks, generals, sides, **afresh)

    def _viewpoint(self, viewer: int, seats: int) -> Viewpoint:
        ring = [*((viewer + step) % seats for step in range(seats)), *range(seats, MOST_SEATS)]
        order = np.arange(self.size)
        for name, field in self.fields.items():
            if field.by_seat:
                rows = order[self.slices[name]].reshape(MOST_SEATS, -1)[ring]
                for prefix in ("seat_+", "founded_by_"):  # columns that are seats too
                    if f"{prefix}0" in field.labels:
                        first = field.labels.index(f"{prefix}0")
                        rows[:, first : first + MOST_SEATS] = rows[:, first + np.array(ring)]
                order[self.slices[name]] = rows.ravel()
        order[self.rows[0].numbers["is_me"]] = self.size
        for row, seat in zip(self.rows, ring, strict=True):
            order[row.numbers["ally"]] = self.rows[seat].sides[viewer]
            order[row.numbers["other_faction"]] = self.rows[seat].sides[viewer] + 1
        names = {SEAT_NAMES[step]: f"seat_{seat}" for step, seat in enumerate(ring)}
        steps = [ring.index(seat) for seat in range(seats)]
        return Viewpoint(
            order,
            {names.get(name, name): action for action, name in enumerate(self.actions)},
            [self.rows[step] for step in steps],
            [(step + 1) / MOST_SEATS for step in steps],
        )

    def move(self, action: int, viewer: int, seats: int) -> str:
        """The name that `Game` has for an action, in which seats are not relative."""
        step = action - len(WORDS)
        return f"seat_{(viewer + step) % seats}" if 0 <= step < seats else self.actions[action]

    def _blank(self, options: Options) -> np.ndarray:
        """The public vector, with only what never changes."""
        commands = (COMMANDS | dict(options.command_table) | self._content._command_table).values()
        blank = np.zeros(self.size + 1 + 2 * MOST_SEATS**2, np.float32)
        blank[self.size] = 1
        blank[self.slices["options"]] = [
            options.draft_size - 5,
            options.markers_once,
            options.command_eggs,
            *(self.fields["command"].labels.index(effect) / 10 for effect in commands),
        ]
        return blank


@functools.lru_cache(maxsize=16)
def layout_of(content: Content) -> Layout:
    return Layout(content)
