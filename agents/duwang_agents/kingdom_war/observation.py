"""An observation decoded into cards, generals and numbers, with a guess at who is an ally."""

import functools
from bisect import bisect_left
from itertools import compress
from typing import Any

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war.fields import SEAT_NUMBERS, TABLE_NUMBERS
from duwang_env.kingdom_war.options import MOST_SEATS, Options

_Spans = dict[tuple[str, int | None], tuple[int, int]]
_SCALES = np.array(list(SEAT_NUMBERS.values()), float)
_TABLE_SCALES = np.array(list(TABLE_NUMBERS.values()), float)
_UNKNOWN_SEAT_PRIOR = -0.4  # most seats are not allies
_PER_HELP = 0.15  # how far one help or harm moves the guess


@functools.lru_cache(maxsize=16)
def objects_by_name(content: Content) -> dict[str, Any]:
    """Every card, general, skill and kind of card, by the name that a view gives it."""
    named = (*content.kinds.values(), *content.cards, *content.generals, *content.skills)
    return {str(each): each for each in named}


@functools.lru_cache(maxsize=16)
def _cells(content: Content) -> tuple[_Spans, list[str], dict[int, Any]]:
    """Where each field and each seat's row of it lie, and each cell's label and any object."""
    layout, objects = layout_of(content), objects_by_name(content)
    spans: _Spans = {}
    labels: list[str] = []
    for name, field in layout.fields.items():
        spans[name, None] = len(labels), len(labels) + field.width
        for seat in range(MOST_SEATS if field.by_seat else 1):
            spans[name, seat] = len(labels), len(labels) + len(field.labels)
            labels += field.labels
    return spans, labels, {at: objects[each] for at, each in enumerate(labels) if each in objects}


class DecodedView:
    """Seats count from the observer, who is seat 0.

    `table[name]` is one of TABLE_NUMBERS, and `seats[name][seat]` one of SEAT_NUMBERS.
    """

    def __init__(
        self, content: Content, observation: np.ndarray, gift_limit: int = Options.gift_limit
    ) -> None:
        self.gift_limit = gift_limit  # the observation lacks it
        self._layout, self._observation, self.content = layout_of(content), observation, content
        self._spans, self._labels, self._named = _cells(content)
        # Few cells are set, and searching a list of those costs far less than a NumPy call.
        self._set: list[int] = (observation != 0).nonzero()[0].tolist()
        counts = np.rint(self._field("table") * _TABLE_SCALES).tolist()
        self.table = dict(zip(TABLE_NUMBERS, counts, strict=True))
        numbers = np.rint(self._field("seat_numbers").reshape(MOST_SEATS, -1) * _SCALES).T.tolist()
        self.seats: dict[str, list[float]] = dict(zip(SEAT_NUMBERS, numbers, strict=True))
        self.living = list(compress(range(MOST_SEATS), self.seats["alive"]))

    def _field(self, name: str) -> np.ndarray:
        return self._observation[self._layout.slices[name]]

    def _set_in(self, field: str, seat: int | None) -> list[int]:
        start, stop = self._spans[field, seat]
        return self._set[bisect_left(self._set, start) : bisect_left(self._set, stop)]

    def names(self, field: str, seat: int | None = None) -> list[str]:
        return [self._labels[at] for at in self._set_in(field, seat)]

    def _objects(self, field: str, seat: int | None = None) -> list[Any]:
        return [self._named[at] for at in self._set_in(field, seat) if at in self._named]

    @functools.cached_property
    def hand(self) -> list[Card]:
        return self._objects("hand")

    @functools.cached_property
    def offer(self) -> list[General]:
        return self._objects("offer")

    @functools.cached_property
    def chosen(self) -> list[Any]:
        return self._objects("chosen")

    @functools.cached_property
    def about(self) -> CardKind | Skill | None:
        return next(iter(self._objects("about")), None)

    @property
    def phase(self) -> str:
        return self.names("phase")[0]

    def on_table(self, seat: int) -> list[CardKind]:
        return self._objects("seat_cards", seat)

    def skills(self, seat: int, place: str) -> list[Skill]:
        """Those of its "main" or "deputy", if the observer knows that general."""
        return [skill for each in self._objects(f"seat_{place}", seat) for skill in each.skills]

    def mark(self, name: str) -> bool:
        """Whether the observer bears this mark."""
        return "seat_marks" in self._layout.fields and name in self.names("seat_marks", 0)

    def trust_in(self, role: str) -> float:
        """That of the question's "is_source" or "is_target", or 0 if it has none."""
        seat = self.seat_marked(role)
        return 0 if seat is None else self.trust[seat]

    def generals(self, seat: int) -> list[General]:
        return self._objects("seat_main", seat) + self._objects("seat_deputy", seat)

    def flag(self, seat: int, name: str) -> bool:
        return bool(self._observation[self._layout.rows[seat].flags[name]])

    def seat_marked(self, number: str) -> int | None:
        """The seat that is the question's "is_source" or "is_target", if any."""
        return self.seats[number].index(1) if 1 in self.seats[number] else None

    @functools.cached_property
    def places_left(self) -> dict[str, float]:
        """In each kingdom (K5)."""
        taken = [self.table[each] for each in KINGDOMS]
        if len(self.content.kingdoms) > len(KINGDOMS):
            taken += (TABLE_NUMBERS["wei"] * self._field("kingdom_places")).tolist()
        places = zip(self.content.kingdoms, taken, strict=True)
        return {each: self.table["seats"] // 2 - count for each, count in places}

    def kingdoms(self, seat: int) -> set[str]:
        """The seat's kingdom or, while it is hidden, every kingdom that it could be in."""
        added = self.content.kingdoms[len(KINGDOMS) :]
        if self.seats["main_revealed"][seat] or self.seats["deputy_revealed"][seat]:
            announced = set(KINGDOMS).intersection(self.names("seat_flags", seat))
            announced.update(self.names("seat_kingdom", seat) if added else ())
            return announced if len(announced) == 1 else set()
        possible = {each for each, left in self.places_left.items() if left > 0}
        return possible.intersection(*(each.factions for each in self.generals(seat)))

    @functools.cached_property
    def trust(self) -> list[float]:
        """For each seat, from 1 for a sure ally to -1 for a sure enemy."""
        mine, trust = self.kingdoms(0), [0.0] * MOST_SEATS
        unknown = []
        for seat in self.living:
            if self.seats["ally"][seat]:
                trust[seat] = 1
            elif len(mine) != 1 or not mine & self.kingdoms(seat):
                trust[seat] = -1
            elif self.seats["other_faction"][seat]:  # of the kingdom that I have yet to announce
                trust[seat] = 1
            else:
                unknown.append(seat)
        # A stranger who helps my allies or harms my enemies is likelier to be one of us.
        evidence = (self.net_help @ np.array(trust)).tolist() if unknown else []
        for seat in unknown:
            prior = 0.5 if self.generals(seat) else _UNKNOWN_SEAT_PRIOR
            trust[seat] = min(max(prior + _PER_HELP * evidence[seat], -0.9), 0.6)
        return trust

    @functools.cached_property
    def net_help(self) -> np.ndarray:
        """How often each seat has helped each other one, less how often it has harmed it."""
        return 5 * (self._field("help") - self._field("harm")).reshape(MOST_SEATS, MOST_SEATS)

    @functools.cached_property
    def friends(self) -> list[int]:
        near = (seat for seat in self.living[1:] if not self.flag(seat, "exiled"))
        return [seat for seat in near if self.trust[seat] > 0.5]

    def orders(self, card: Card) -> list[str]:
        """The effects of a command given with this card, under the game's table."""
        labels, effects = (self._layout.fields[name].labels for name in ("options", "command"))
        places = (self._field("options")[labels.index(key)] for key in (card.rank, card.suit))
        return [effects[round(10 * place)] for place in places]

    @functools.cached_property
    def enemies(self) -> list[int]:
        """The likely enemies or, if there are none, all who are not sure allies."""
        present = [seat for seat in self.living if not self.flag(seat, "exiled")]
        clear = [seat for seat in present if self.trust[seat] < 0]
        return clear or [seat for seat in present if self.trust[seat] < 1]
