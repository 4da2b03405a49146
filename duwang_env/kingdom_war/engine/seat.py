"""A seat: its state, and what follows from it and from its skills."""

import contextlib
import dataclasses
import functools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from duwang_env.core.errors import InputError, one_of, unknown
from duwang_env.kingdom_war import formations
from duwang_env.kingdom_war.definitions import (
    SLOTS,
    Card,
    CardKind,
    General,
    Moment,
    Skill,
    Use,
    always,
)
from duwang_env.kingdom_war.factions import counts_with
from duwang_env.kingdom_war.options import SUITS

if TYPE_CHECKING:
    from duwang_env.kingdom_war.engine.table import Event, Table

T = TypeVar("T")
OUT_OF_REACH = 99
MARKERS = ("vanguard", "yin_yang", "pair", "careerist")
NO_MOMENT = Moment()


class SkillError(InputError):
    """It holds the skill, which has returned by now and so is in no frame of the traceback."""

    def __init__(self, skill: Skill, message: str) -> None:
        super().__init__(message)
        self.skill = skill


@dataclass(slots=True, eq=False)
class Post:
    """The place of a main or a deputy. With no general it holds a soldier."""

    name: str
    general: General | None
    female: bool
    revealed: bool = False


class Marks(dict[str, int]):
    """Those of a seat that are above 0. Any other that a skill keeps reads as 0."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = known

    def __missing__(self, name: str) -> int:
        if name not in self._known:
            raise unknown("mark", name, sorted(self._known))
        return 0

    def __contains__(self, name: Any) -> bool:
        return self[name] > 0

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] or default


class Equipment(dict[str, Card]):
    """A seat's cards by slot. Asking after a slot that does not exist is an error."""

    def __missing__(self, slot: str) -> Card:
        raise KeyError(slot) if slot in SLOTS else unknown("slot", slot, SLOTS)

    def __contains__(self, slot: Any) -> bool:
        return self.get(slot) is not None

    def get(self, slot: str, default: Any = None) -> Any:
        if slot not in SLOTS:
            raise unknown("slot", slot, SLOTS)
        return dict.get(self, slot, default)


class Ability(NamedTuple):
    skill: Skill
    post: Post | None  # None for equipment, and for a granted skill
    armour: bool
    part: Skill  # the skill itself, or one of its `also`


class Delayed(NamedTuple):
    kind: CardKind
    cards: Sequence[Card]


@functools.lru_cache(maxsize=256)
def _abilities_of(equipment: CardKind) -> tuple[Ability, ...]:
    armour = equipment.category == "armour"
    return tuple(Ability(s, None, armour, part) for s in equipment.skills for part in s._parts)


@functools.cache
def ring_distances(size: int, place: int) -> tuple[int, ...]:
    """From one place in the ring to each, before any skill (K10). The last is to place -1, which
    is that of every seat that is not present."""
    steps = (abs(place - other) for other in range(size))
    return *(min(each, size - each) if place >= 0 else OUT_OF_REACH for each in steps), OUT_OF_REACH


class Seat:
    """A player, as a skill is given it. Read it freely, and change it only through `effects`.

    docs/kingdom-war-content.md lists what a skill may read.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Position
        >>> Position("wei shu wu qun")[0].in_range()
        [seat_1, seat_3]
    """

    # With over 30 attributes, Python reads slots much faster. A skill can still add its own.
    __slots__ = (  # noqa: RUF023
        "table", "index", "place", "offer", "passed_over", "drafted", "posts", "faction",
        "careerist", "hp", "max_hp", "hand", "equipment", "judge_zone", "markers", "markers_earned",
        "pair_settled", "alive", "chained", "face_down", "exiled_through", "abilities", "spent",
        "viewed", "marks", "_turn_marks", "_piles", "exiled", "drunk", "had_wine", "silenced",
        "swapped", "slashes", "gifts", "disabled", "used", "_uses", "skips", "present",
        "__dict__", "__weakref__",
    )  # fmt: skip

    def __init__(self, table: "Table", index: int) -> None:
        self.table, self.index, self.place = table, index, index
        self.offer: list[General] = []
        self.passed_over: tuple[str, ...] = ()  # generals offered to it and left
        self.drafted: tuple[General, ...] = ()
        self.posts: tuple[Post, ...] = ()
        self.faction: str | None = None
        self.careerist = False
        self.hp = self.max_hp = 0
        self.hand: list[Card] = []
        self.equipment = Equipment()
        self.judge_zone: list[Delayed] = []
        self.markers: list[str] = []
        self.markers_earned: list[str] = []
        self.pair_settled = False  # Yin-Yang and Pair have been earned or forfeited
        self.alive, self.chained, self.face_down = True, False, False
        self.exiled_through = 0  # a turn's number
        self.abilities: dict[str, list[Ability]] = {}
        self.spent: list[Skill] = []  # for the game
        self.viewed: set[Post] = set()
        self.marks = Marks(table.content._known_marks)
        self._turn_marks: tuple[str, ...] = ()  # those of `marks` that go when the turn ends
        self._piles: dict[str, tuple[Card, ...]] = {}
        self.new_turn()

    def new_turn(self) -> None:
        """Clear whatever lasts for one turn, whoever's it was."""
        self.exiled = self.exiled_through > self.table.turn
        self.present = self.alive and not self.exiled  # so cards and skills can touch it (K39)
        self.drunk = self.had_wine = self.silenced = self.swapped = False
        self.slashes = self.gifts = 0
        self.disabled: list[Skill] = []
        self.used: list[Skill] = []  # as often as one turn allows
        self._uses: tuple[Skill, ...] = ()  # each use of a skill that has a limit for the turn
        self.skips: list[str] = []  # phases
        if self._turn_marks:
            for name in self._turn_marks:
                self.marks.pop(name, None)
            if not self.table.content._granted.keys().isdisjoint(self._turn_marks):
                self.refresh()
            self._turn_marks = ()

    def __repr__(self) -> str:
        return f"seat_{self.index}"

    @property
    def main(self) -> Post:
        return self.posts[0]

    @property
    def deputy(self) -> Post:
        return self.posts[1]

    @property
    def mounted(self) -> bool:
        return "plus_mount" in self.equipment or "minus_mount" in self.equipment

    @property
    def cards(self) -> list[Card]:
        """K8."""
        return [*self.hand, *self.equipment.values()]

    @property
    def _placed_kinds(self) -> list[CardKind]:
        """Of its equipment and its judge zone."""
        return [each.kind for each in self.equipment.values()] + [d.kind for d in self.judge_zone]

    @property
    def female(self) -> bool | None:
        """K3: None while it has no gender."""
        for post in self.posts:
            if post.revealed:
                return post.female
        return None

    @property
    def in_turn(self) -> bool:
        return self is self.table.owner

    @property
    def phase(self) -> str | None:
        """The phase of its own turn, or None in another seat's."""
        return self.table.phase if self.in_turn else None

    @property
    def hand_limit(self) -> int:
        return max(self.modified("hand_limit", max(self.hp, 0)), 0)

    def pile(self, name: str) -> tuple[Card, ...]:
        """The cards that it keeps aside under this name, the oldest first."""
        if name not in (known := self.table.content._known_piles):
            raise unknown("pile", name, sorted(known))
        return self._piles.get(name, ())

    def discards(self) -> Sequence[Card]:
        """The game's discards, the oldest first."""
        return tuple(self.table.discards)

    def kind(self, name: str) -> CardKind:
        """The game's kind of card with this name."""
        if name not in (kinds := self.table.content.kinds):
            raise unknown("kind of card", name, kinds)
        return kinds[name]

    def read(self, card: Card) -> Card:
        """The card, or if this seat's skills change its suit, a look-alike of that suit."""
        if "suit" not in self.abilities:
            return card
        suit = self.modified("suit", card.suit, Moment(cards=[card]))
        if suit not in SUITS:
            raise unknown("suit from a modifier,", suit, SUITS)
        return card if suit == card.suit else dataclasses.replace(card, suit=suit)

    def events(self) -> list["Event"]:
        """The public events of this turn so far."""
        found = []
        for event, seen_by in reversed(self.table.log):
            if event.kind == "turn":
                break
            if seen_by is None:
                found.append(event)
        return found[::-1]

    def can_gain(self, marker: str) -> bool:
        """K25, K39."""
        if marker not in MARKERS:
            one_of("marker", marker, MARKERS)
        held = self.markers_earned if self.table.options.markers_once else self.markers
        return self.present and marker not in held

    def living(self) -> list["Seat"]:
        """The seats that count as alive, exiled ones too (K40), from the turn's owner on."""
        return list(self.table.in_order)

    def everyone(self) -> list["Seat"]:
        """The seats that are alive and not exiled, from the turn's owner on."""
        return [each for each in self.table.in_order if not each.exiled]

    def others(self) -> list["Seat"]:
        return [each for each in self.table.in_order if each is not self and not each.exiled]

    def is_ally(self, other: "Seat") -> bool:
        """K4."""
        return other is self or (self.faction is not None and self.faction == other.faction)

    def allies(self) -> list["Seat"]:
        """Those that it may choose as an ally, itself among them."""
        return [each for each in self.table.in_order if self.is_ally(each) and not each.exiled]

    def all_allies(self) -> list["Seat"]:
        """Those that an effect on all allies covers, which takes in fence-sitters (K47)."""
        ring = self.table.in_order
        return [s for s in ring if not s.exiled and (s is self or counts_with(s, self.faction))]

    def queue(self) -> list["Seat"]:
        """The seats in a queue with it, itself among them (K27)."""
        mine = [each for each in formations.queues(self.table.seats) if self.index in each]
        return [seat for seat in self.table.in_order if any(seat.index in each for each in mine)]

    def besiegers(self) -> list["Seat"]:
        """The two seats that besiege it, if any do (K28)."""
        seats = self.table.seats
        found = (each.besiegers for each in formations.sieges(seats) if each.besieged == self.index)
        return [seats[index] for index in next(found, ())]

    def is_lone(self) -> bool:
        """K29."""
        return formations.lone_soldier(self.table.seats) == self.index

    def in_cavalry(self) -> bool:
        """K30."""
        return self.index in formations.cavalry(self.table.seats)

    def is_big(self) -> bool:
        """K6."""
        return self.alive and self.faction in self.table.big()

    def has_skill(self, name: str) -> bool:
        """Whether everyone can see that it has the skill: by a revealed general, a grant or
        equipment, and not disabled."""
        content = self.table.content
        if name not in (known := [*content._skill_book, *(each.name for each in content.skills)]):
            raise unknown("skill", name, known)
        return any(
            skill.name == name and (not post or post.revealed) and skill not in self.disabled
            for abilities in self.abilities.values()
            for skill, post, *_ in abilities
        )

    def refresh(self) -> None:
        """After a change of generals, grants or equipment. The order is that of K50."""
        found = [
            Ability(skill, post, False, part)
            for post in self.posts
            if post.general and not (self.marks and self.marks[f"lost_{post.name}"])
            for skill in post.general.skills
            if skill.only_as in (None, post.name)  # K19
            for part in skill._parts
        ]
        if self.marks and (grants := self.table.content._granted):
            granted = [grants[name] for name in self.marks if name in grants]
            found = [each for each in found if each.skill not in granted]
            found += [Ability(s, None, False, part) for s in granted for part in s._parts]
        for card in self.equipment.values():
            found += _abilities_of(card.kind)
        self.abilities = {}
        for ability in found:
            self.abilities.setdefault(ability.part.moment, []).append(ability)
        for name in self.table.content._watched_modifiers:  # so that no shortcut skips them
            self.abilities.setdefault(name, [])
        self.table.moments = set().union(*[each.abilities for each in self.table.seats])

    @contextlib.contextmanager
    def _without(self, cards: Sequence[Card]) -> Iterator[None]:
        """As if it had parted with any of `cards` that it has equipped or in a pile."""
        worn, abilities, moments = self.equipment, self.abilities, self.table.moments
        if any(card in cards for card in worn.values()):
            self.equipment = Equipment({s: card for s, card in worn.items() if card not in cards})
            self.refresh()
        piles = self._piles
        self._piles = {n: tuple(c for c in pile if c not in cards) for n, pile in piles.items()}
        try:
            yield
        finally:
            self._piles = piles
            self.equipment, self.abilities, self.table.moments = worn, abilities, moments

    def modified(self, name: str, value: T, event: Moment = NO_MOMENT, armour: bool = True) -> T:
        """`value` after this seat's modifiers, and then those of other seats that act on it."""
        if name not in self.abilities:
            return value
        event = Moment() if event is NO_MOMENT else event
        value = self._modify(self, name, value, event, armour)
        if name in self.table.watched and self.present:
            for other in self.others():
                value = other._modify(self, name, value, event, True)
        return value

    def _modify(self, subject: "Seat", name: str, value: T, event: Moment, armour: bool) -> T:
        not_heard = "others" if subject is self else "mine"
        for skill, post, is_armour, part in self.abilities.get(name, ()):
            if part.whose == not_heard:
                continue
            showing = (
                (post.revealed and skill not in self.disabled) if post else armour or not is_armour
            )
            before, event.seat = value, subject
            if showing and self.present and (part.when is always or part.when(self, event)):
                value = part.effect(self, value)  # type: ignore[misc]
                if value is None and not isinstance(before, bool):
                    raise SkillError(skill, "a modifier must return a value")
            if self.table.usage:
                self.table.usage.consulted(self, skill, value != before, further=part is not skill)
        return value

    def _barred(self, card: Card) -> bool:
        """Whether a skill keeps it from using or playing this hand card, or making one of it."""
        return self.modified("forbids_card", False, Moment(cards=[self.read(card)]))

    def distance(self, other: "Seat") -> int:
        """K10."""
        if self.place < 0 or other.place < 0 or other is self:
            return 0 if other is self else OUT_OF_REACH
        steps = ring_distances(self.table.ring_size, self.place)[other.place]
        if "distance_to" in self.abilities:
            steps = self.modified("distance_to", steps, self.table.pairs[self.index][other.index])
        if "distance_from" in other.abilities:
            pair = self.table.pairs[self.index][other.index]
            steps = other.modified("distance_from", steps, pair)
        return steps if steps > 1 else 1

    def _weapon_range(self) -> int:
        weapon = dict.get(self.equipment, "weapon")  # unchecked, since every observation asks
        return weapon.kind.reach if weapon and not self.exiled else 1

    def range(self) -> int:
        reach = self._weapon_range()
        if "range" in self.abilities:
            reach = self.modified("range", reach)
        if "others_range" in (table := self.table).moments and not self.exiled:
            for other in table.in_order:
                if "others_range" in other.abilities and other is not self:
                    pair = table.pairs[other.index][self.index]
                    reach = other.modified("others_range", reach, pair)
        return reach

    def in_range(self, without: Card | None = None) -> list["Seat"]:
        """The seats in its range, or those that would be once it had parted with a card."""
        if without:
            with self._without([without]):
                return self.in_range()
        return self._near(self.range())

    def within(self, distance: int, kind: str) -> list["Seat"]:
        """The other seats that a `kind` of card reaches, if it usually goes this `distance`."""
        if "reach" in self.abilities or kind not in self.table.content.kinds:  # `kind` refuses that
            distance = self.modified("reach", distance, Moment(use=Use(self.kind(kind), self)))
        return self._near(distance)

    def _near(self, distance: int) -> list["Seat"]:
        if self.place < 0 or distance < 1 or "distance_to" in self.abilities:
            return [each for each in self.others() if self.distance(each) <= distance]
        # The same, less a call for each seat whose distance is just the steps round the ring.
        steps = ring_distances(self.table.ring_size, self.place)
        return [
            each
            for each in self.others()
            if (self.distance(each) if "distance_from" in each.abilities else steps[each.place])
            <= distance
        ]

    def slash_targets(self) -> list["Seat"]:
        """Those that it could Slash in the Play phase, where there is a limit (K7)."""
        allowed = self.slashes < 1 or self.slashes < self.modified("slash_limit", 1)
        return self.within(self.range(), "slash") if allowed else []

    def targets(self, kind: str | CardKind, among: Sequence["Seat"] | None = None) -> list["Seat"]:
        """The seats on which it may use a `kind` of card. `among` takes the place of the kind's
        own choice of seats, and so of any limit on distance or on the number of Slashes."""
        if isinstance(kind, str):
            kind = self.kind(kind)
        if among is None:
            among = [self] if kind.category in SLOTS else kind.targets(self) if kind.targets else ()
        if not among:
            return []
        found = [each for each in among if each.present]
        if kind.category == "delayed":
            found = [each for each in found if each._has_room(kind)]
        if "forbids" in self.table.moments:
            return [each for each in found if not self.table.forbidden(Use(kind, self), each)]
        return found

    def _displaced_by(self, kind: CardKind) -> list[Card]:
        return [card for card in self.equipment.values() if card.kind._shares_slot(kind)]

    def _has_room(self, kind: CardKind) -> bool:
        if kind.category in SLOTS:
            return self.present and not self._displaced_by(kind)
        return self.present and all(each.kind is not kind for each in self.judge_zone)

    def has_room(self, card: Card) -> bool:
        """Whether its slot for this equipment is empty, or for a card in somebody's judge zone,
        whether its own lacks that kind."""
        waiting = (d.kind for s in self.table.seats for d in s.judge_zone if card in d.cards)
        kind = next(waiting, card.kind)
        return kind.category in ("delayed", *SLOTS) and self._has_room(kind)
