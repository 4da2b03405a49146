"""The shapes of cards, skills and generals."""

import functools
import inspect
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar

from duwang_env.core.errors import InputError, one_of, unknown, whole_number
from duwang_env.core.texts import folded
from duwang_env.kingdom_war.options import COMMANDS

if TYPE_CHECKING:
    from duwang_env.kingdom_war.engine.seat import Seat

T = TypeVar("T")
Flow = Generator[Any, Any, T]  # it yields questions, and is sent their answers
Effect = Flow[Any] | None  # an effect that asks nobody anything may be a plain function

Words = Sequence[str] | Mapping[str, str]  # names, or each with its Chinese one

SOLDIER = "soldier"
GRANTED = "granted_"  # before a skill's name, the mark of a seat that was granted it
SLOTS = ("weapon", "armour", "plus_mount", "minus_mount", "treasure")
LASTING = ("delayed", *SLOTS)  # those that stay on the table
CATEGORIES = ("basic", "trick", *LASTING)
ELEMENTS = ("normal", "fire", "thunder")
TRIGGERS = (
    *("start", "draw", "play_starts", "play", "end", "before_phase", "phase_ends", "turn_ends"),
    *("used", "targeting", "named", "resolved", "slash", "aim", "targeted", "need_dodge", "dodged"),
    *("dealing", "before_dealing", "before_hurt", "hit", "dealt", "hurt", "lost_hp", "healed"),
    *("before_dying", "dying", "rescue", "dies", "death", "judging", "judged"),
    *("gained", "lost", "lost_equipment", "emptied", "discarded", "revealed", "flipped"),
)
MODIFIERS = (
    *("slash_limit", "slash_damage", "damage_taken", "immune", "answers", "survives"),
    *("distance_to", "distance_from", "range", "others_range", "reach"),
    *("hand_limit", "suit", "points", "only_big", "forbids", "forbids_card", "forbids_reveal"),
)
WHOSE = ("mine", "others", "anyone")
_UNWATCHABLE = ("as", "setup", "death", "others_range", "only_big", "forbids", "forbids_reveal")
_ONLY_FOR = {  # fields of a kind of card, with the categories for which the rules read them
    "effect": ("basic", "trick", "delayed"),
    "prepare": ("basic", "trick"),
    "strikes": ("delayed",),
    "travels": ("delayed",),
    "reach": ("weapon",),
    "skills": SLOTS,
    "on_leaving": SLOTS,
    "also_fills": SLOTS,
}
_DECLARED = ("choices", "marks", "piles", "secret_piles")
NAME_RULE = "a name begins with a letter of any script, and is up to 40 small letters, digits and _"


def is_name(text: str) -> bool:
    reserved = re.match(r"_|seat_\d|skill_", text)
    return len(text) <= 40 and text.isidentifier() and text == folded(text) and not reserved


class _Definition:
    """Definitions are compared by identity, so a copy of a game must not copy them."""

    name: str
    _chinese_words: tuple[tuple[str, str], ...] = ()  # for its choices, marks and piles

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return self.name


def _check_all(what: str, given: object, shape: type) -> None:
    if not (isinstance(given, tuple | list) and all(isinstance(each, shape) for each in given)):
        raise InputError(f"{what} must be a tuple of {shape.__name__} objects, not {given!r}")


def _check_words(what: str, given: object) -> None:
    _check_all(what, given, str)
    for word in given:  # type: ignore[attr-defined]
        if not is_name(word):
            raise InputError(f"{what}: {NAME_RULE}: {word!r}")


def _declare(what: str, owner: "Skill | CardKind", fields: Sequence[str]) -> None:
    """Check the names in `fields`, and keep them apart from any Chinese that they came with."""
    chinese: dict[str, str] = {}
    for name in fields:
        if isinstance(words := getattr(owner, name), Mapping):
            _check_all(f"{what}: the Chinese names of {name}", list(words.values()), str)
            chinese |= words
            words = tuple(words)
        _check_words(f"{what}: {name}", words)
        object.__setattr__(owner, name, tuple(words))
    object.__setattr__(owner, "_chinese_words", tuple(chinese.items()))


def _check_plain(what: str, function: object) -> None:
    """The rules only call it, so the body of a generator would never run."""
    if not callable(function):
        raise InputError(f"{what} must be a function, not {function!r}")
    if inspect.isgeneratorfunction(function):
        raise InputError(f"{what} is only called, and cannot use `yield`")


def always(*_: object) -> bool:
    return True


@dataclass(frozen=True)
class Conversion:
    """A way for cards to stand in for another kind.

    `count` hand cards that pass `fits` may be used or played as the kind of card named. With
    `equipment`, equipped cards will do too, and with `pile` they come from that pile alone. With
    `recast` they may be recast in place of being used.

    Example:
        >>> Conversion("slash", count=2).count  # any two cards as a Slash
        2
    """

    kind: str
    fits: Callable[["Card"], bool] = always
    count: int = 1
    same_suit: bool = False
    _: KW_ONLY
    equipment: bool = False
    pile: str | None = None
    recast: bool = False

    def __post_init__(self) -> None:
        whole_number(f"a conversion to {self.kind}: count", self.count, 1)
        _check_plain(f"a conversion to {self.kind}: fits", self.fits)


@dataclass(frozen=True, eq=False, repr=False)
class Skill(_Definition):
    """An ability of a general or of equipment.

    At a trigger, `effect(me, event)` runs. For a modifier, `effect(me, value)` gives the new
    value. Either applies only if `when(me, event)`, which must read nothing hidden from `me`.
    docs/kingdom-war-content.md describes every field.

    Example:
        >>> Skill("flurry", "as", converts=(Conversion("slash", count=2),)).name
        'flurry'
    """

    name: str
    moment: str
    effect: Callable[["Seat", Any], Any] | None = None
    _: KW_ONLY
    when: Callable[["Seat", "Moment"], object] = always
    passive: bool = False
    once_a_game: bool = False
    only_as: str | None = None
    converts: tuple[Conversion, ...] = ()
    intent: int = 0  # for agents: 1 if it helps the seat that it names, and -1 if it harms it
    text: str = ""
    chinese: str = ""
    whose: str = "mine"  # the seats at whose moments it acts
    per_turn: int | None = None  # the most uses; 0 for any number, and by default 1 for an action
    also: tuple["Skill", ...] = ()  # further effects, which go by this skill's name
    choices: Words = ()
    marks: Words = ()
    piles: Words = ()
    secret_piles: Words = ()
    grants: tuple[str, ...] = ()  # the skills that it may give a seat in play
    hp: int = 0  # added to its general's printed HP, in a post where the general has it

    def __post_init__(self) -> None:
        what = f"skill {self.name}"
        if self.moment not in (moments := (*TRIGGERS, *MODIFIERS, "as", "setup")):
            raise InputError(f"{what}: {unknown('moment', self.moment, moments)}")
        one_of(f"{what}: only_as", self.only_as, (None, "main", "deputy"))
        one_of(f"{what}: whose", self.whose, WHOSE[:1] if self.moment in _UNWATCHABLE else WHOSE)
        _check_all(f"{what}: converts", self.converts, Conversion)
        _check_all(f"{what}: also", self.also, Skill)
        _declare(what, self, _DECLARED)
        _check_words(f"{what}: grants", self.grants)
        whole_number(f"{what}: hp", self.hp, -20, 20)
        if self.moment == "setup":
            if self.effect or not self.hp or self.when is not always:
                raise InputError(f'{what}: the moment "setup" takes hp, and no effect or when')
        elif not (self.converts if self.moment == "as" else callable(self.effect)):
            raise InputError(f"{what} needs {'converts' if self.moment == 'as' else 'an effect'}")
        if self.converts and (self.effect or self.moment != "as"):
            raise InputError(f'{what}: converts needs the moment "as" and no effect; see also=')
        _check_plain(f"{what}: when", self.when)
        if any(each._limited or each.also or each.only_as or each.hp for each in self.also):
            raise InputError(
                f"{what}: an action, a limit, only_as, hp or also cannot be within also"
            )
        per_turn = int(self.moment == "play") if self.per_turn is None else self.per_turn
        object.__setattr__(self, "per_turn", whole_number(f"{what}: per_turn", per_turn, 0))
        if self.moment in MODIFIERS:
            self._check_modifier(what)
            object.__setattr__(self, "passive", True)

    def _check_modifier(self, what: str) -> None:
        """The rules consult a modifier whenever they like, so it cannot act or be used up."""
        _check_plain(f"{what}: a modifier", self.effect)
        if self.per_turn or self.once_a_game:
            raise InputError(
                f"{what}: a modifier has no per_turn or once_a_game; limit a trigger that sets a "
                "mark, and have the modifier's `when` read the mark"
            )

    @property
    def _limited(self) -> bool:
        """Whether it is an action, or using it can spend it."""
        return bool(self.once_a_game or self.per_turn or self.moment == "play")

    @property
    def _parts(self) -> tuple["Skill", ...]:
        return self, *self.also

    def properties(self) -> dict[str, Any]:
        """What the skill is like, over all its effects, as plain data.

        Returns:
            The `moments` of its triggers, its `modifiers`, and the kinds that it `converts` cards
            into; whether it is `active` (an action in the Play phase), has an `optional` trigger,
            has a `passive` effect, or `watches` other seats; and its `once_a_game`, `per_turn`,
            `only_as` and `intent`.

        Example:
            >>> Skill("rally", "play", print).properties()["per_turn"]
            1
        """
        parts = self._parts
        triggers = [each for each in parts if each.moment in TRIGGERS]
        kinds = (conversion.kind for each in parts for conversion in each.converts)
        return {
            "moments": list(dict.fromkeys(each.moment for each in triggers)),
            "modifiers": list(dict.fromkeys(p.moment for p in parts if p.moment in MODIFIERS)),
            "converts": list(dict.fromkeys(kinds)),
            "active": self.moment == "play",
            "optional": any(not each.passive and each.moment != "play" for each in triggers),
            "passive": any(each.passive for each in parts),
            "watches": any(each.whose != "mine" for each in parts),
            **{name: getattr(self, name) for name in ("once_a_game", "per_turn", "only_as")},
            "intent": self.intent,
        }

    def __str__(self) -> str:
        return f"skill_{self.name}"


def skill(moment: str, **details: Any) -> Callable[[Callable[..., Any]], Skill]:
    """A decorator that makes a function the effect of a `Skill` of the same name.

    Args:
        moment: The trigger or modifier.
        **details: Any of the keywords of `Skill`.

    Returns:
        The decorator.

    Example:
        >>> @skill("draw", passive=True)
        ... def plenty(me, event):
        ...     event.amount += 1
        >>> plenty.name, plenty.moment
        ('plenty', 'draw')
    """
    return lambda effect: Skill(effect.__name__, moment, effect, **details)


@dataclass(frozen=True, eq=False, repr=False)
class CardKind(_Definition):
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
    strikes: Callable[["Card"], bool] = always  # a delayed trick's judgement
    travels: bool = False  # a delayed trick that moves on when it misses
    reach: int = 1  # a weapon's range
    skills: tuple[Skill, ...] = ()
    on_leaving: Callable[["Seat"], None] | None = None
    chinese: str = ""
    text: str = ""
    choices: Words = ()
    also_fills: tuple[str, ...] = ()  # further slots, which it keeps other equipment out of

    def __post_init__(self) -> None:
        one_of(f"card {self.name}: category", self.category, CATEGORIES)
        _declare(f"card {self.name}", self, ["choices"])
        _check_all(f"card {self.name}: also_fills", self.also_fills, str)
        for slot in self.also_fills:
            one_of(f"card {self.name}: also_fills", slot, SLOTS)
        whole_number(f"card {self.name}: picks", self.picks, 0)
        whole_number(f"card {self.name}: reach", self.reach, 1)
        one_of(f"card {self.name}: element", self.element, ELEMENTS)
        _check_all(f"card {self.name}: skills", self.skills, Skill)
        if (self.effect is None) != (self.targets is None):
            raise InputError(f"card {self.name} needs both an effect and targets, or neither")
        _check_plain(f"card {self.name}: strikes", self.strikes)
        if self.on_leaving:
            _check_plain(f"card {self.name}: on_leaving", self.on_leaving)
        self._check_heeded()
        object.__setattr__(self, "counts_as", self.counts_as or self.name)

    def _check_heeded(self) -> None:
        for name, categories in _ONLY_FOR.items():
            given = getattr(self, name)
            if given and given != getattr(CardKind, name) and self.category not in categories:
                raise InputError(
                    f"card {self.name}: {name} does nothing for the category {self.category}"
                )
        if self.prepare and not self.effect:
            raise InputError(f"card {self.name}: prepare does nothing without an effect")
        for held in (each for each in self.skills if each.only_as or each.hp):
            name = "only_as" if held.only_as else "hp"
            raise InputError(f"card {self.name}: {name} of {held.name} is for a general's skill")

    def _shares_slot(self, other: "CardKind") -> bool:
        """Whether the two cannot both be equipped."""
        mine = self.category, *self.also_fills
        return other.category in mine or any(slot in mine for slot in other.also_fills)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):  # it would be false even for this kind's own name
            raise InputError(f"a kind of card is not text; compare kind.name with {other!r}")
        return self is other

    __hash__ = object.__hash__


@dataclass(frozen=True, eq=False, repr=False)
class CommandEffect(_Definition):
    """What the target of a command must do (K31), in place of the usual effect of some cards.

    Attributes:
        effect: `effect(issuer, target)` does it.
        cards: The ranks or suits that now stand for it, as in "J Q K" or "S".
        cost: For agents: how much the target minds it, in cards. A benefit is below 0.
        text: What the terminal says of it.

    Example:
        >>> from duwang_env.kingdom_war_v0 import effects
        >>> CommandEffect("kneel", lambda issuer, target: effects.toggle_chain(target), "S").cards
        'S'
    """

    name: str
    effect: Callable[["Seat", "Seat"], Effect]
    cards: str
    _: KW_ONLY
    cost: float = 1
    text: str = ""

    def __post_init__(self) -> None:
        what = f"command effect {self.name}"
        if not (callable(self.effect) and isinstance(self.cards, str) and self.cards.split()):
            raise InputError(f'{what} needs a function, and ranks or suits as in "J Q K"')
        for each in self.cards.split():
            one_of(f"{what}: a rank or suit", each, list(COMMANDS))


@dataclass(frozen=True, eq=False, repr=False)
class Card(_Definition):
    """One card of the deck. `suit` is S, H, D or C, and `rank` is text, from A to K.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Content
        >>> card = Content.standard().cards[0]
        >>> card.name, card.kind.name, card.black
        ('S5_slash', 'slash', True)
    """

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
class General(_Definition):
    name: str
    index: int
    factions: tuple[str, ...]
    hp: int
    female: bool
    companions: frozenset[str]
    skills: tuple[Skill, ...]
    chinese: str

    @functools.cached_property
    def hp_as(self) -> Mapping[str, int]:
        """Its printed HP as the "main" and as the "deputy"."""
        return {
            post: max(self.hp + sum(s.hp for s in self.skills if s.only_as in (None, post)), 1)
            for post in ("main", "deputy")
        }


def plain_soldier(*kingdoms: str) -> General:
    """A general with 4 HP and no skill, which is in no roster."""
    return General(SOLDIER, -1, kingdoms, 4, False, frozenset(), (), "")


def printed_hp(main: General, deputy: General) -> int:
    """The sum, of which a seat has half (K2)."""
    return main.hp_as["main"] + deputy.hp_as["deputy"]


@dataclass(slots=True)
class Use:
    """A card being used or played. With no `cards` it is virtual.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Position
        >>> me = Position("wei shu wu")[0]
        >>> Use(me.kind("duel"), me).black
        False
    """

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
    played: bool = False  # as an answer, and not for its effect
    shown: Sequence[Card] = ()  # cards that it has turned up, as a Harvest does

    @property
    def black(self) -> bool:
        """K24."""
        return bool(self.cards) and all(self.user.read(card).black for card in self.cards)

    @property
    def red(self) -> bool:
        return bool(self.cards) and all(self.user.read(card).red for card in self.cards)

    @property
    def real(self) -> bool:
        """Whether it is one card as itself, neither virtual nor converted from another kind."""
        return len(self.cards) == 1 and self.cards[0].kind.counts_as == self.kind.counts_as


@dataclass(slots=True)
class Moment:
    """What a skill is told. docs/kingdom-war-content.md says what it may change at each moment."""

    source: "Seat | None" = None
    target: "Seat | None" = None
    amount: int = 0
    element: str = "normal"
    use: Use | None = None
    cancelled: bool = False
    was_lone: bool = False  # at a death: the skill's seat was the lone soldier just before
    seat: "Seat | None" = None  # whose moment it is
    cards: Sequence[Card] = ()
    cause: Use | Skill | None = None  # what brought a damage or a judgement about
    phase: str | None = None
    spread: bool = False  # damage that came along a chain, or was passed on by a skill
    distance: int = 0  # from a damage's source, before the target could die of it
