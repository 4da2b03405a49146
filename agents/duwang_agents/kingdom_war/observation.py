"""An observation decoded into cards, generals and numbers, with a guess at who is an ally."""

import functools
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war.fields import SEAT_NUMBERS, TABLE_NUMBERS
from duwang_env.kingdom_war.options import MOST_SEATS, Options

T = TypeVar("T")
_Spans = dict[tuple[str, int | None], tuple[slice, tuple[str, ...], list[Any]]]
_SCALES = np.array(list(SEAT_NUMBERS.values()) * MOST_SEATS, float)
_TABLE_SCALES = np.array(list(TABLE_NUMBERS.values()), float)
_UNKNOWN_SEAT_PRIOR = -0.4  # most seats are not allies
_PER_HELP = 0.15  # how far one help or harm moves the guess


@functools.lru_cache(maxsize=16)
def objects_by_name(content: Content) -> dict[str, Any]:
    """Every card, general, skill and kind of card, by the name that a view gives it."""
    named = (*content.kinds.values(), *content.cards, *content.generals, *content.skills)
    return {str(each): each for each in named}


@functools.lru_cache(maxsize=16)
def _spans(content: Content) -> _Spans:
    """For each field, or each seat's row of it: its cells, their labels, and their objects."""
    layout, objects = layout_of(content), objects_by_name(content)
    spans: _Spans = {}
    for name, field in layout.fields.items():
        size, named = len(field.labels), list(map(objects.get, field.labels))
        for seat in range(MOST_SEATS) if field.by_seat else (None,):
            start = layout.slices[name].start + size * (seat or 0)
            spans[name, seat] = slice(start, start + size), field.labels, named
    return spans


class _Cached(functools.cached_property[T]):
    """Before Python 3.12 the plain one takes a lock, which costs more than most of these do."""

    def __get__(self, view: Any, owner: type | None = None) -> Any:
        if view is None:
            return self
        value = view.__dict__[self.attrname] = self.func(view)
        return value


class DecodedView:
    """Seats count from the observer, who is seat 0.

    `table[name]` is one of TABLE_NUMBERS, and `seats[name][seat]` one of SEAT_NUMBERS.
    """

    def __init__(
        self, content: Content, observation: np.ndarray, gift_limit: int = Options.gift_limit
    ) -> None:
        self.gift_limit = gift_limit  # the observation lacks it
        self._layout, self._observation, self.content = layout_of(content), observation, content
        # Reading a few of these bytes costs far less than a NumPy call.
        self._spans, self._set = _spans(content), observation.astype(np.bool_).tobytes()

    def _field(self, name: str) -> np.ndarray:
        return self._observation[self._layout.slices[name]]

    @_Cached
    def table(self) -> dict[str, float]:
        counts = np.rint(self._field("table") * _TABLE_SCALES).tolist()
        return dict(zip(TABLE_NUMBERS, counts, strict=False))

    @_Cached
    def seats(self) -> dict[str, list[float]]:
        numbers = np.rint(self._field("seat_numbers") * _SCALES).reshape(MOST_SEATS, -1)
        return dict(zip(SEAT_NUMBERS, numbers.T.tolist(), strict=False))

    @_Cached
    def living(self) -> list[int]:
        return list(compress(range(MOST_SEATS), self.seats["alive"]))

    def names(self, field: str, seat: int | None = None) -> list[str]:
        cells, labels, _ = self._spans[field, seat]
        return list(compress(labels, self._set[cells]))

    def _objects(self, field: str, seat: int | None = None) -> list[Any]:
        cells, _, objects = self._spans[field, seat]
        found, at = [], cells.start - 1
        while (at := self._set.find(1, at + 1, cells.stop)) >= 0:
            if each := objects[at - cells.start]:
                found.append(each)
        return found

    @_Cached
    def hand(self) -> list[Card]:
        return self._objects("hand")

    @_Cached
    def unchosen(self) -> dict[str, int]:
        """The cards in hand that are not yet picked, counted by the kind that each counts as."""
        counts: dict[str, int] = {}
        for card in self.hand:
            name = card.kind.counts_as
            counts[name] = counts.get(name, 0) + (card not in self.chosen)
        return counts

    @_Cached
    def offer(self) -> list[General]:
        return self._objects("offer")

    @_Cached
    def chosen(self) -> list[Any]:
        return self._objects("chosen")

    @_Cached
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
        return self._set[self._layout.rows[seat].flags[name]] != 0

    def seat_marked(self, number: str) -> int | None:
        """The seat that is the question's "is_source" or "is_target", if any."""
        return self.seats[number].index(1) if 1 in self.seats[number] else None

    @_Cached
    def places_left(self) -> dict[str, float]:
        """In each kingdom (K5)."""
        taken = [self.table[each] for each in KINGDOMS]
        if len(self.content.kingdoms) > len(KINGDOMS):
            taken += (TABLE_NUMBERS["wei"] * self._field("kingdom_places")).tolist()
        places = zip(self.content.kingdoms, taken, strict=True)
        return {each: self.table["seats"] // 2 - count for each, count in places}

    def kingdoms(self, seat: int) -> set[str]:
        """The seat's kingdom or, while it is hidden, every kingdom that it could be in."""
        if self.seats["main_revealed"][seat] or self.seats["deputy_revealed"][seat]:
            flags = self._set[self._spans["seat_flags", seat][0]]  # the kingdoms' come first
            announced = set(compress(KINGDOMS, flags))
            if ("seat_kingdom", seat) in self._spans:
                announced.update(self.names("seat_kingdom", seat))
            return announced if len(announced) == 1 else set()
        possible = {each for each, left in self.places_left.items() if left > 0}
        return possible.intersection(*(each.factions for each in self.generals(seat)))

    @_Cached
    def trust(self) -> list[float]:
        """For each seat, from 1 for a sure ally to -1 for a sure enemy."""
        mine, trust = self.kingdoms(0), [0.0] * MOST_SEATS
        unknown, allies = [], self.seats["ally"]
        for seat in self.living:
            if allies[seat]:
                trust[seat] = 1
            elif len(mine) != 1 or mine.isdisjoint(self.kingdoms(seat)):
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

    @_Cached
    def net_help(self) -> np.ndarray:
        """How often each seat has helped each other one, less how often it has harmed it."""
        return 5 * (self._field("help") - self._field("harm")).reshape(MOST_SEATS, MOST_SEATS)

    @_Cached
    def friends(self) -> list[int]:
        near = (seat for seat in self.living[1:] if not self.flag(seat, "exiled"))
        return [seat for seat in near if self.trust[seat] > 0.5]

    def orders(self, card: Card) -> list[str]:
        """The effects of a command given with this card, under the game's table."""
        labels, effects = (self._layout.fields[name].labels for name in ("options", "command"))
        places = (self._field("options")[labels.index(key)] for key in (card.rank, card.suit))
        return [effects[round(10 * place)] for place in places]

    @_Cached
    def enemies(self) -> list[int]:
        """The likely enemies or, if there are none, all who are not sure allies."""
        present = [seat for seat in self.living if not self.flag(seat, "exiled")]
        clear = [seat for seat in present if self.trust[seat] < 0]
        return clear or [seat for seat in present if self.trust[seat] < 1]
