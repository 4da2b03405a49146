"""Drawing afresh what one seat cannot see, at a point where no effect is pending."""

import copy
import dataclasses
import functools
import random
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from duwang_env.kingdom_war.definitions import Card, General, printed_hp
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import Event, Table
from duwang_env.kingdom_war.factions import CAREERIST, can_pair
from duwang_env.kingdom_war.views import HIDDEN, View, events_for, view_of

NAMES_A_GENERAL = ("reveal", "view_main", "view_deputy", "change_deputy", "remove_general")
# After such an event, a card is in the hand of its target, or of its seat.
_WITH_TARGET, _WITH_SEAT = ("give", "gift", "view_hand"), ("steal", "harvest")
# These are public, or are set one by one. Cards and generals anywhere else are exchanged.
_NOT_EXCHANGED = {
    *("log", "sightings", "reshuffled", "pile", "pool", "discards", "seats", "in_order", "moments"),
    *("commands", "hand", "equipment", "drafted", "posts", "abilities", "passed_over", "pairs"),
    *("table", "owner", "options", "content", "deeds", "_random", "__dict__", "__weakref__"),
    *("admitted", "phases_left", "watched", "paused_at", "on_pause", "judge_zone", "viewed"),
    *("markers", "markers_earned", "marks", "spent", "used", "_uses", "left_out"),
}
_SCALARS, _CONTAINERS = {int, bool, str, type(None)}, {list, tuple, dict, set}
_NOT_USERS = ("duwang_env", "builtins", "numpy", "random")  # packages whose objects hold no secret
_TRIES = 20


def names_in(view: View) -> set[str]:
    """Every name in a view, but for the cards that were only last known to be in a hand."""
    seats = [
        seat if index == view.viewer or not seat.hand else dataclasses.replace(seat, hand=())
        for index, seat in enumerate(view.seats)
    ]
    shown = dataclasses.replace(view, seats=tuple(seats), deeds=None)  # type: ignore[arg-type]
    return set(re.findall(r"'(\w+)'", repr(shown)))


class Redraw(NamedTuple):
    """The secrets of another game, to put in place at one pause. It is plain data, in which cards
    and generals go by index, so that it can be pickled, and applied again by a copy."""

    pause: int
    seed: int
    pile: list[int]
    hands: dict[int, list[int]]
    other_cards: list[int]  # for any hidden places that skills have made
    fixed_cards: frozenset[int]
    drafted: dict[int, tuple[int, int]]
    passed_over: dict[int, tuple[str, ...]]
    pool: list[int]
    other_generals: list[int]
    fixed_generals: frozenset[int]
    sightings: dict[int, dict[int, int]]
    log: list[Any]
    shuffles: list[dict[str, int]]  # for each of the next few, the places of what was then seen

    def apply(self, table: Table) -> None:
        cards, generals = table.content.cards, table.content.generals
        exchanged: dict[Any, Any] = {}

        def refill(zone: list[Any], new: list[Any], fixed: frozenset[int]) -> None:
            old, moving = ([x for x in each if x.index not in fixed] for each in (zone, new))
            exchanged.update(zip(old, moving, strict=True))
            zone[:] = new

        refill(table.pile, [cards[at] for at in self.pile], self.fixed_cards)
        refill(table.pool, [generals[at] for at in self.pool], self.fixed_generals)
        for index, hand in self.hands.items():
            refill(table.seats[index].hand, [cards[at] for at in hand], self.fixed_cards)
        for index, pair in self.drafted.items():
            seat, drafted = table.seats[index], tuple(generals[at] for at in pair)
            for post, old, new in zip(seat.posts, seat.drafted, drafted, strict=True):
                if old.index not in self.fixed_generals:
                    exchanged[old], post.general, post.female = new, new, new.female
            seat.drafted = drafted
            seat.refresh()
        for index, names in self.passed_over.items():
            table.seats[index].passed_over = names
        spares = {
            Card: (self.fixed_cards, (cards[at] for at in self.other_cards)),
            General: (self.fixed_generals, (generals[at] for at in self.other_generals)),
        }

        def exchange(thing: Any) -> Any:
            fixed, spare = spares[type(thing)]
            if thing.index not in fixed and thing not in exchanged:
                exchanged[thing] = next(spare, thing)
            return exchanged.get(thing, thing)

        met = {id(owner) for owner in (table, *table.seats)}
        for owner in (table, *table.seats):
            kind: type = type(owner)
            slots, read = _exchanged_slots(kind)
            held = [*zip(slots, read(owner), strict=True), *vars(owner).items()]
            _exchange_among(owner, held, exchange, met)
        table.sightings = {cards[at]: dict(known) for at, known in self.sightings.items()}
        table.log[:], table._random = self.log, random.Random(self.seed)
        if self.shuffles or "shuffled" in vars(table):
            table.shuffled = _Shuffler(table, list(self.shuffles))  # type: ignore[method-assign]


@dataclasses.dataclass
class _Shuffler:
    """It stands in for `Table.shuffled`, and puts what the viewer saw next where it really was."""

    table: Table
    shuffles: list[dict[str, int]]

    def __call__(self, items: Iterable[Any]) -> list[Any]:
        places = self.shuffles.pop(0) if self.shuffles else {}
        mixed = Table.shuffled(self.table, items)
        fixed = {places[str(each)]: each for each in mixed if str(each) in places}
        fixed = {at: each for at, each in fixed.items() if at < len(mixed)}
        rest = iter([each for each in mixed if each not in fixed.values()])
        return [fixed[at] if at in fixed else next(rest) for at in range(len(mixed))]


@functools.cache
def _exchanged_slots(owner: Any) -> tuple[list[str], Callable[[Any], tuple[Any, ...]]]:
    """Those of a table or a seat, and what reads them all at once."""
    names = [each for each in owner.__slots__ if each not in _NOT_EXCHANGED]
    return names, attrgetter(*names)


def _exchange_among(
    owner: Any, held: list[tuple[str, Any]], exchange: Callable[[Any], Any], met: set[int]
) -> None:
    for name, value in held:
        if type(value) in _SCALARS or (type(value) in _CONTAINERS and not value):
            continue
        if (new := _exchanged(value, exchange, met)) is not value:
            object.__setattr__(owner, name, new)


def _exchanged(value: Any, exchange: Callable[[Any], Any], met: set[int]) -> Any:
    """`value`, with its cards and generals exchanged. Whatever is mutable is changed in place."""
    if type(value) in (Card, General):
        return exchange(value)
    if type(value) in _SCALARS or (type(value) in _CONTAINERS and not value):
        return value
    if isinstance(value, tuple | frozenset):
        items = [_exchanged(each, exchange, met) for each in value]
        if all(new is old for new, old in zip(items, value, strict=True)):
            return value
        return value._make(items) if hasattr(value, "_make") else type(value)(items)
    if id(value) in met or isinstance(value, int | str):
        return value
    met.add(id(value))
    if isinstance(value, list):
        value[:] = [_exchanged(each, exchange, met) for each in value]
    elif isinstance(value, set):
        items = [_exchanged(each, exchange, met) for each in value]
        value.clear()
        value.update(items)
    elif isinstance(value, dict):
        pairs = [_exchanged(pair, exchange, met) for pair in value.items()]
        value.clear()
        dict.update(value, pairs)
    elif not callable(value) and type(value).__module__.partition(".")[0] not in _NOT_USERS:
        state: Any = object.__getstate__(value)
        for part in state if isinstance(state, tuple) else [state]:
            _exchange_among(value, list((part or {}).items()), exchange, met)
    return value


class Knowledge:
    """What `viewer` knows at a pause. `fix` adds what it has seen since, and then `draw` makes a
    `Redraw`. Nothing that `draw` reads tells where any other card or general really is."""

    def __init__(self, table: Table, viewer: int) -> None:
        self._table, self._viewer, self._pause = table, viewer, table.pauses
        self._events, me = events_for(table, viewer), table.seats[viewer]
        entries = zip(self._events, table.log, strict=True)
        self._log = [old if new is old[0] else (new, old[1]) for new, old in entries]
        self._in_view = names_in(view_of(table, None, viewer)) | table.left_out
        self._pile, self._pool, self._admitted = table.pile[:], table.pool[:], table.admitted[:]
        self._hands = {seat.index: seat.hand[:] for seat in table.seats if seat is not me}
        self._seats = [copy.copy(seat) for seat in table.seats]
        self._open = [
            [seat is me or post.revealed or post in me.viewed for post in seat.posts]
            for seat in table.seats
        ]
        self._sightings = {card: dict(known) for card, known in table.sightings.items()}
        self._my_hand, self._reshuffled = me.hand[:], frozenset(table.reshuffled)

    def fix(self, seen: set[str], shuffles: list[dict[str, int]]) -> None:
        """Cards and generals that have been `seen` since the pause stay where they were."""
        self._shuffles = shuffles
        self._fix_cards(self._in_view | seen)
        self._fix_generals(seen)

    def _fix_cards(self, fixed: set[str]) -> None:
        cards, viewer = self._table.content.cards, self._viewer
        self._fixed_cards = frozenset(card.index for card in cards if card.name in fixed)
        last_seen: dict[str, int] = {}
        self._transfers: list[tuple[int, int, int, int]] = []  # when, giver, taker, how many
        self._gained: Counter[int | None] = Counter()  # unseen, since the last reshuffle
        reshuffled_at = -1
        for at, (kind, seat, targets, _, named, _) in enumerate(self._events):
            for name in named:
                last_seen[name] = at
            if kind == "reshuffle":
                reshuffled_at, self._gained = at, Counter()
            elif HIDDEN in named and kind in ("give", "steal") and seat is not None:
                giver, taker = (seat, targets[0]) if kind == "give" else (targets[0], seat)
                self._transfers.append((at, giver, taker, len(named)))
                self._gained[taker] += len(named)
            elif HIDDEN in named and kind == "draw":
                self._gained[seat] += len(named)
            elif kind == "view_hand" and seat == viewer:  # so no card seen earlier is there
                self._transfers.append((at, targets[0], targets[0], 0))
        self._traced: list[tuple[Card, int, int, bool]] = []  # since when, with whom, and if still
        self._unknown: list[Card] = []
        sightings = {}
        for card in cards:
            at, known = last_seen.get(card.name, -1), self._sightings.get(card, {})
            holder = known.get(viewer)
            if holder is not None:
                public = at >= 0 and self._log[at][1] is None
                seats = range(len(self._seats)) if public else [viewer]
                sightings[card.index] = dict.fromkeys(seats, holder)
            elif at > reshuffled_at:
                holder = _holder_after(self._events[at])
            if card in self._my_hand:
                mine = {other: seat for other, seat in known.items() if seat == viewer}
                sightings[card.index] = sightings.get(card.index, {}) | mine
            if card.index in self._fixed_cards:
                continue
            if holder is None:
                self._unknown.append(card)
            else:
                self._traced.append((card, at, holder, viewer in known))
        self._known_sightings = {at: known for at, known in sightings.items() if known}

    def _fix_generals(self, seen: set[str]) -> None:
        me, generals = self._seats[self._viewer], self._table.content.generals
        named = {*seen, *me.passed_over, *map(str, me.offer)}
        named.update(e.name for e in self._events if e.kind in NAMES_A_GENERAL and e.name)
        for seat, open_ in zip(self._seats, self._open, strict=True):
            named.update(g.name for g, known in zip(seat.drafted, open_, strict=True) if known)
        drafting = not me.drafted  # and then a shuffle is yet to come
        self._fixed_generals = frozenset(g.index for g in generals if drafting or g.name in named)
        self._free = [each for each in generals if each.index not in self._fixed_generals]
        self._announced = {}  # by seat: its faction, and the places that were taken before
        factions = [event for event in self._events if event.kind == "faction"]
        for at, event in enumerate(factions):
            self._announced[event.seat] = event.name, [str(each.name) for each in factions[:at]]
        self._first_revealed = {
            e.seat: e.name for e in reversed(self._events) if e.kind == "reveal"
        }

    def draw(self, chance: random.Random) -> Redraw | None:
        """None if the generals that were drawn first leave none that fit another seat."""
        free = chance.sample(self._free, len(self._free))
        pairs = {}
        for seat in chance.sample(self._seats, len(self._seats)):
            if all(self._open[seat.index]):  # it may have a position's soldier, which has no index
                continue
            if any(each.index not in self._fixed_generals for each in seat.drafted):
                if not (pair := next(self._pairs(seat, free), None)):
                    return None
                pairs[seat.index], free = pair, [each for each in free if each not in pair]
                chance.shuffle(free)
        if pairs and self._would_have_ended(pairs):
            return None
        pool = sorted(each.index for each in self._pool if each.index in self._fixed_generals)
        room = len(self._pool) - len(pool)
        pool += [each.index for each in free[:room]]
        chance.shuffle(pool)
        left = self._table.options.draft_size - 2
        passed_over = {
            index: tuple(sorted(map(str, free[at * left :][:left])))
            for at, index in enumerate(self._hands)
        }
        pile, hands, other_cards = self._deal(chance)
        return Redraw(
            self._pause,
            chance.getrandbits(64),
            pile,
            hands,
            other_cards,
            self._fixed_cards,
            {index: (main.index, deputy.index) for index, (main, deputy) in pairs.items()},
            passed_over,
            pool,
            [each.index for each in free[room:]],
            self._fixed_generals,
            self._known_sightings,
            self._log,
            self._shuffles,
        )

    def _pairs(self, seat: Seat, free: list[General]) -> Iterator[tuple[General, General]]:
        """Those that give the seat's public HP, and any faction that it has announced."""
        mains, deputies = ([g] if g.index in self._fixed_generals else free for g in seat.drafted)
        hp = printed_hp(*seat.drafted) // 2
        faction, admitted = self._announced.get(seat.index, (None, []))
        for main in mains:
            first = self._first_revealed.get(seat.index, main.name)
            if CAREERIST in main.factions and first != main.name:  # K48
                continue
            for deputy in deputies:
                if (
                    printed_hp(main, deputy) // 2 == hp
                    and main is not deputy
                    and can_pair(main.factions, deputy.factions)
                    and (not faction or _announces(seat, (main, deputy), admitted[:]) == faction)
                ):
                    yield main, deputy

    def _would_have_ended(self, pairs: dict[int, tuple[General, General]]) -> bool:
        """K16: after a death, the living are not all of one faction."""
        living, admitted = [seat for seat in self._seats if seat.alive], self._admitted[:]
        if len(living) == len(self._seats) or all(seat.faction for seat in living):
            return False
        factions = {
            seat.faction or _announces(seat, pairs.get(seat.index, seat.drafted), admitted)
            for seat in living
        }
        return len(factions) == 1

    def _deal(self, chance: random.Random) -> tuple[list[int], dict[int, list[int]], list[int]]:
        """The pile, the other seats' hands, and the cards that are left."""
        fixed = self._fixed_cards
        dealt: dict[int, list[Card]] = {index: [] for index in self._hands}
        room = {i: sum(card.index not in fixed for card in hand) for i, hand in self._hands.items()}
        unknown, moved = self._unknown[:], Counter[int]()
        for card, since, first, there in chance.sample(self._traced, len(self._traced)):
            for _ in range(_TRIES):
                holder, path = self._follow(since, first, there, moved, chance)
                if room.get(holder):
                    moved.update(path)
                    room[holder] -= 1
                    dealt[holder].append(card)
                    break
            else:
                unknown.append(card)
        chance.shuffle(unknown)
        # After a reshuffle, the cards that were not in it come first, and so go to hands. The
        # first places are those that a seat cannot have filled since.
        unknown.sort(key=self._reshuffled.__contains__)
        earlier = {i: max(count - self._gained[i], 0) for i, count in room.items()}
        later = [i for i, count in room.items() for _ in range(count - earlier[i])]
        in_pile = sum(card.index not in fixed for card in self._pile)
        later += [-1] * (len(unknown) - in_pile - sum(room.values()))
        sure = [i for i, count in earlier.items() for _ in range(count)]
        others: list[Card] = []
        places = chance.sample(sure, len(sure)) + chance.sample(later, len(later))
        for index, card in zip(places, unknown, strict=False):
            dealt.get(index, others).append(card)
        rest = unknown[len(places) :][::-1]
        pile = [card if card.index in fixed else rest.pop(0) for card in self._pile]
        hands = {
            index: [card.index for card in hand if card.index in fixed]
            + [card.index for card in chance.sample(dealt[index], len(dealt[index]))]
            for index, hand in self._hands.items()
        }
        return [card.index for card in pile], hands, [card.index for card in others]

    def _follow(
        self, since: int, first: int, there: bool, moved: Counter[int], chance: random.Random
    ) -> tuple[int, list[int]]:
        """Where a card that was seen with seat `first` may be now, and by which unseen transfers.
        Unless it may still be `there`, that hand has since been empty. It is -1 on failure."""
        holder, path = first, list[int]()
        for at, giver, taker, count in self._transfers:
            # Two hands that are swapped make two transfers in a row, and no card is in both.
            if at <= since or giver != holder or (count > 1 and at - 1 in path):
                continue
            if not count:
                return -1, path
            others = len(self._hands.get(giver, ())) if there or path else 0
            if chance.random() * (count + others) < count - moved[at]:
                holder = taker
                path.append(at)
        return holder if there or path else -1, path


def _holder_after(event: Event) -> int | None:
    if event.kind in _WITH_TARGET:
        return event.targets[0]
    return event.seat if event.kind in (*_WITH_SEAT, "show") else None


def _announces(seat: Seat, pair: tuple[General, ...], admitted: list[str]) -> str:
    """`seat` is a copy, which is lent the pair for a moment."""
    before, seat.faction, seat.drafted = (seat.faction, seat.drafted), None, pair
    faction = would_announce(seat, admitted)
    seat.faction, seat.drafted = before
    return faction
