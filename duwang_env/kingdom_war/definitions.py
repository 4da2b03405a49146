"""The shapes of cards, skills and generals."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

from duwang_env.core.errors import InputError, one_of, whole_number

if TYPE_CHECKING:
    from duwang_env.kingdom_war.engine.table import Seat

T = TypeVar("T")
Flow = Generator[Any, Any, T]  # it yields questions, and is sent their answers
Effect = Flow[Any] | None  # an effect that asks nobody anything may be a plain function

SLOTS = ("weapon", "armour", "plus_mount", "minus_mount", "treasure")
LASTING = ("delayed", *SLOTS)  # those that stay on the table
CATEGORIES = ("basic", "trick", *LASTING)
ELEMENTS = ("normal", "fire", "thunder")
TRIGGERS = (
    *("start", "draw", "play_starts", "play", "end"),
    *("slash", "aim", "targeted", "need_dodge", "dodged", "dealing", "hit", "hurt", "death"),
)
MODIFIERS = (
    *("slash_limit", "slash_damage", "damage_taken", "immune"),
    *("distance_to", "distance_from", "others_range", "only_big"),
)


class _Shared:
    """Definitions are compared by identity, so a copy of a game must not copy them."""

    name: str

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return self.name


def _check_all(what: str, given: object, shape: type) -> None:
    if not (isinstance(given, tuple | list) and all(isinstance(each, shape) for each in given)):
        raise InputError(f"{what} must be a tuple of {shape.__name__} objects, not {given!r}")


def _always(*_: object) -> bool:
    return True


@dataclass(frozen=True)
class Conversion:
    """A way for cards to stand in for another kind.

    `count` hand cards that pass `fits` may be used or played as the kind of card named.

    Example:
        >>> Conversion("slash", count=2).count  # any two cards as a Slash
        2
    """

    kind: str
    fits: Callable[["Card"], bool] = _always
    count: int = 1
    same_suit: bool = False

    def __post_init__(self) -> None:
        whole_number(f"a conversion to {self.kind}: count", self.count, 1)
        if not callable(self.fits):
            raise InputError(f"a conversion to {self.kind}: fits must be a function of a card")


@dataclass(frozen=True, eq=False, repr=False)
class Skill(_Shared):
    """An ability of a general or of equipment.

    At a trigger, `effect(me, event)` runs. For a modifier, `effect(me, value)` gives the new
    value. Either applies only if `when(me, event)`, which must read nothing hidden from `me`.

    Example:
        >>> Skill("flurry", "as", converts=(Conversion("slash", count=2),)).name
        'flurry'
    """

    name: str
    moment: str
    effect: Callable[["Seat", Any], Any] | None = None
    _: KW_ONLY
    when: Callable[["Seat", "Moment"], object] = _always
    passive: bool = False
    once_a_game: bool = False
    only_as: str | None = None
    converts: tuple[Conversion, ...] = ()
    intent: int = 0  # for agents: 1 if it helps the seat that it names, and -1 if it harms it
    text: str = ""

    def __post_init__(self) -> None:
        what = f"skill {self.name}"
        one_of(f"{what}: moment", self.moment, (*TRIGGERS, *MODIFIERS, "as"))
        one_of(f"{what}: only_as", self.only_as, (None, "main", "deputy"))
        _check_all(f"{what}: converts", self.converts, Conversion)
        if not (self.converts if self.moment == "as" else callable(self.effect)):
            raise InputError(f"{what} needs {'converts' if self.moment == 'as' else 'an effect'}")
        if self.moment in MODIFIERS:
            object.__setattr__(self, "passive", True)

    @property
    def _limited(self) -> bool:
        """Whether using it spends it, for the game or for the Play phase."""
        return self.once_a_game or self.moment == "play"

    def __str__(self) -> str:
        return f"skill_{self.name}"


@dataclass(frozen=True, eq=False, repr=False)
class CardKind(_Shared):
    """What the cards of one name do.

    `effect(use, target)` runs for each target, of those that `targets(user)` allows.
    The user picks up to `picks` of them, or with 0 it is aimed at all. Equipment has neither.
    docs/kingdom-war-content.md describes every field.

    Example:
        >>> CardKind("pike", "weapon", reach=3).reach
        3
    """

    name: str
    category: str
    effect: Callable[["Use", "Seat"], Effect] | None = None
    targets: Callable[["Seat"], Sequence["Seat"]] | None = None
    _: KW_ONLY
    picks: int = 1
    intent: int = 0
    counts_as: str = ""  # the kind whose place it can take; by default, its own
    element: str = "normal"
    recast: bool = False
    prepare: Callable[["Use"], Effect] | None = None  # once the targets are named
    strikes: Callable[["Card"], bool] = _always  # a delayed trick's judgement
    travels: bool = False  # a delayed trick that moves on when it misses
    reach: int = 1  # a weapon's range
    skills: tuple[Skill, ...] = ()
    on_leaving: Callable[["Seat"], None] | None = None
    chinese: str = ""
    text: str = ""

    def __post_init__(self) -> None:
        one_of(f"card {self.name}: category", self.category, CATEGORIES)
        whole_number(f"card {self.name}: picks", self.picks, 0)
        whole_number(f"card {self.name}: reach", self.reach, 1)
        one_of(f"card {self.name}: element", self.element, ELEMENTS)
        _check_all(f"card {self.name}: skills", self.skills, Skill)
        if (self.effect is None) != (self.targets is None):
            raise InputError(f"card {self.name} needs both an effect and targets, or neither")
        object.__setattr__(self, "counts_as", self.counts_as or self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Card(_Shared):
    name: str
    index: int
    kind: CardKind
    suit: str
    rank: str
    gift: bool

    @property
    def red(self) -> bool:
        return self.suit in "HD"

    @property
    def black(self) -> bool:
        return self.suit in "SC"


@dataclass(frozen=True, eq=False, repr=False)
class General(_Shared):
    name: str
    index: int
    factions: tuple[str, ...]
    hp: int
    female: bool
    companions: frozenset[str]
    skills: tuple[Skill, ...]
    chinese: str


@dataclass(slots=True)
class Use:
    """A card being used or played. With no `cards` it is virtual."""

    kind: CardKind
    user: "Seat"
    cards: Sequence[Card] = ()
    targets: Sequence["Seat"] = ()
    second: "Seat | None" = None  # a seat that it names, but is not aimed at
    bonus: int = 0
    dodgeable: bool = True
    pierces: bool = False  # it ignores armour
    spared: list["Seat"] = field(default_factory=list)
    place: int = 0  # of the target being resolved

    @property
    def black(self) -> bool:
        """K24."""
        return bool(self.cards) and all(card.black for card in self.cards)


@dataclass(slots=True)
class Moment:
    """What a skill is told. It may change `amount`, `cancelled` and `use`."""

    source: "Seat | None" = None
    target: "Seat | None" = None
    amount: int = 0
    element: str = "normal"
    use: Use | None = None
    cancelled: bool = False
    was_lone: bool = False  # at a death: the skill's seat was the lone soldier just before
