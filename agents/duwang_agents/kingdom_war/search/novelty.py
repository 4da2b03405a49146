"""Which of a content's cards and skills a network has not been trained on."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from duwang_env.kingdom_war.content import BLANK, Content
from duwang_env.kingdom_war.definitions import Card, CardKind, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.table import Table

# At any other question a card or a skill is only picked, and does nothing.
USING = ("play", "dodge", "slash", "nullify", "rescue")
_COMMANDING = ("command", "obey")


class Novelty:
    """Code that does not ship is new under any name, since it may have been edited.

    Attributes:
        things: The new skills and kinds of card.
        actions: Whether each action uses one of them.
    """

    def __init__(self, content: Content, untrained: Collection[str] = ()) -> None:
        ours, layout = Content.standard(), layout_of(content)
        shipped = (*ours.kinds.values(), *ours._skill_book.values())
        known = {BLANK, *(each for each in shipped if each.name not in untrained)}
        known |= {skill for each in known if isinstance(each, CardKind) for skill in each.skills}
        held: list[CardKind | Skill] = [*{card.kind for card in content.cards}, *content.skills]
        self.things = frozenset(held) - known
        self.actions = np.array([self.is_new(each) for each in layout.options])
        self._commands = _COMMANDING if content._commands else ()
        cells = layout.at["question"]
        self._using = [cells[each] for each in USING]
        self._asking = [layout.about[each] for each in self.things]
        self._asking += [cells[each] for each in self._commands]
        parts = (part for each in content.skills if each in known for part in each._parts)
        self._kept = {name for e in parts for name in (*e.marks, *e.piles, *e.secret_piles)}

    def __bool__(self) -> bool:
        return bool(self._asking)

    def is_new(self, option: object) -> bool:
        return (option.kind if isinstance(option, Card) else option) in self.things

    def involved(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """For each row, whether something new asks the question or could answer it."""
        offered = masks[:, self.actions].any(axis=1) & seen[:, self._using].any(axis=1)
        return np.logical_or(offered, seen[:, self._asking].any(axis=1))

    def asks(self, question: Question) -> bool:
        return question.about in self.things or question.kind in self._commands

    def lasting(self, table: Table) -> Counter[tuple[object, ...]]:
        """What outlasts the turn, and means nothing to the critic. Each begins with its seat."""
        found: list[tuple[object, ...]] = [(index,) for index in table.extra_turns]
        for seat in table.seats:
            kept = [*seat.marks.items(), *((n, len(cards)) for n, cards in seat._piles.items())]
            found += [
                (seat.index, *e) for e in kept if e[0] not in (*self._kept, *seat._turn_marks)
            ]
            found += [(seat.index, kind.name) for kind in seat._placed_kinds if kind in self.things]
        return Counter(found)


def passing(table: Table) -> object:
    """The turn, and what lasts only until it ends."""
    return table.turn, *(
        (
            *(seat.drunk, seat.exiled, seat.silenced, len(seat.disabled)),
            *(each for each in seat.skips if each in (table.phase, *table.phases_left)),
            *((name, seat.marks[name]) for name in seat._turn_marks),
            *table.extra_phases,
        )
        for seat in table.seats
    )
