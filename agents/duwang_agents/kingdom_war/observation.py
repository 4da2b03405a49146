"""An observation read back into names, with a guess at who is on which side."""

import functools
from typing import Any

import numpy as np

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war.fields import SEAT_FLAGS, SEAT_NUMBERS, TABLE_NUMBERS
from duwang_env.kingdom_war.options import MOST_SEATS

_SCALES = np.array(list(SEAT_NUMBERS.values()))
_STRANGER = -0.4  # most seats are not allies
_PER_DEED = 0.15


@functools.lru_cache(maxsize=16)
def things(content: Content) -> dict[str, Any]:
    """Every card, general, skill and kind of card, by the name that a view gives it."""
    named = (*content.kinds.values(), *content.cards, *content.generals, *content.skills)
    return {str(each): each for each in named}


class Reading:
    """Seats are relative, so the reader is seat 0."""

    def __init__(self, content: Content, observation: np.ndarray) -> None:
        self._layout, self._things, self._seen = layout_of(content), things(content), observation
        counts = self._part("table") * list(TABLE_NUMBERS.values())
        self.table = dict(zip(TABLE_NUMBERS, counts.round().tolist(), strict=True))
        numbers = (self._part("seat_numbers").reshape(MOST_SEATS, -1) * _SCALES).round().T.tolist()
        self.of: dict[str, list[float]] = dict(zip(SEAT_NUMBERS, numbers, strict=True))
        self.living = [seat for seat in range(MOST_SEATS) if self.of["alive"][seat]]

    def _part(self, name: str) -> np.ndarray:
        return self._seen[self._layout.slices[name]]

    def names(self, field: str, seat: int | None = None) -> list[str]:
        part = self._part(field)
        if seat is not None:
            part = part.reshape(MOST_SEATS, -1)[seat]
        labels = self._layout.fields[field].labels
        return [labels[at] for at in np.flatnonzero(part).tolist()]

    def _found(self, field: str, seat: int | None = None) -> list[Any]:
        return [self._things[name] for name in self.names(field, seat) if name in self._things]

    @functools.cached_property
    def hand(self) -> list[Card]:
        return self._found("hand")

    @functools.cached_property
    def offer(self) -> list[General]:
        return self._found("offer")

    @functools.cached_property
    def chosen(self) -> list[Any]:
        return self._found("chosen")

    @functools.cached_property
    def about(self) -> CardKind | Skill | None:
        return next(iter(self._found("about")), None)

    def on_table(self, seat: int) -> list[CardKind]:
        return self._found("seat_cards", seat)

    def generals(self, seat: int) -> list[General]:
        return self._found("seat_main", seat) + self._found("seat_deputy", seat)

    def flag(self, seat: int, name: str) -> bool:
        return bool(self._part("seat_flags")[seat * len(SEAT_FLAGS) + SEAT_FLAGS.index(name)])

    def marked(self, number: str) -> int | None:
        return self.of[number].index(1) if 1 in self.of[number] else None

    def _kingdoms(self, seat: int) -> set[str]:
        """Those that the seat is in, or for all that I know may yet announce."""
        if self.of["main_revealed"][seat] or self.of["deputy_revealed"][seat]:
            announced = {each for each in KINGDOMS if self.flag(seat, each)}
            return announced if len(announced) == 1 else set()
        possible = {each for each in KINGDOMS if self.table[each] < self.table["seats"] // 2}
        return possible.intersection(*(each.factions for each in self.generals(seat)))

    @functools.cached_property
    def liking(self) -> list[float]:
        """From 1 for a sure ally to -1 for a sure enemy."""
        mine, liking = self._kingdoms(0), np.zeros(MOST_SEATS)
        strangers = []
        for seat in self.living:
            if self.of["ally"][seat]:
                liking[seat] = 1
            elif len(mine) != 1 or not mine & self._kingdoms(seat):
                liking[seat] = -1
            elif self.of["other_faction"][seat]:  # of the kingdom that I have yet to announce
                liking[seat] = 1
            else:
                strangers.append(seat)
        # A stranger who helps my allies or harms my enemies is likelier to be one of us.
        deeds = 5 * (self._part("help") - self._part("harm")).reshape(MOST_SEATS, MOST_SEATS)
        signs = deeds @ liking
        for seat in strangers:
            prior = 0.5 if self.generals(seat) else _STRANGER
            liking[seat] = np.clip(prior + _PER_DEED * signs[seat], -0.9, 0.6)
        return liking.tolist()

    @functools.cached_property
    def friends(self) -> list[int]:
        near = (seat for seat in self.living[1:] if not self.flag(seat, "exiled"))
        return [seat for seat in near if self.liking[seat] > 0.5]

    def orders(self, card: Card) -> list[str]:
        """The effects of a command given with this card, under the game's table."""
        labels, effects = (self._layout.fields[name].labels for name in ("options", "command"))
        places = (self._part("options")[labels.index(key)] for key in (card.rank, card.suit))
        return [effects[round(10 * place)] for place in places]

    @functools.cached_property
    def enemies(self) -> list[int]:
        """With none that is clear, the least liked of those who are not sure allies."""
        present = [seat for seat in self.living if not self.flag(seat, "exiled")]
        clear = [seat for seat in present if self.liking[seat] < 0]
        return clear or [seat for seat in present if self.liking[seat] < 1]
