"""A range of rules: what a network is trained across, and so what it can be trusted to play."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import numpy as np

from duwang_agents.duwang.restrictions import MAIN_MECHANICS, RESTRICTIONS
from duwang_env import InputError
from duwang_env.core.errors import shown, unknown
from duwang_env.core.files import check_format
from duwang_env.core.texts import Phrase
from duwang_env.core.validation import between, check_fields, parse_fields
from duwang_env.duwang.engine.state import CHARACTER_FIELDS
from duwang_env.duwang.rules import Rules, Value, by_seat, checked_value

FORMAT = "duwang-range/1"
_ATTEMPTS = 200  # at drawing rules whose fields do not conflict
_DRAWN = ("first", "second")  # the names of drawn characters
_GAPS = {
    "outside.switch": "{rule} is {value}, and it met {low}",
    "outside.fixed": "{rule} is {value}, and it met {low}",
    "outside.range": "{rule} is {value}, and it met {low} to {high}",
    "outside.deck": "it met no deck like this one of {cards} cards",
    "outside.many": "{count} rules differ, and it met at most {most}",
    "outside.characters": "the characters differ in {rules}, and it met none that do",
    "outside.mechanics": "it never played without {mechanics}",
}


class Variant(NamedTuple):
    rules: Rules
    without: str | None = None  # the mechanic that one seat may not use


@dataclass(frozen=True, kw_only=True)
class RuleRange:
    """The contents of a range file. docs/training.md explains each field."""

    rules: Any = None  # the values that each field may take
    most_cards_removed: Annotated[int, between(0, 50)] = 0
    most_changes: Annotated[int, between(0, 99)] = 0  # 0 draws every field
    unchanged_share: Annotated[float, between(0, 1)] = 0.0
    restricted_share: Annotated[float, between(0, 1)] = 0.0
    mechanics: Any = None  # those that may be restricted; by default, all
    characters: Any = None  # the values that each field of a seat's character may take
    character_share: Annotated[float, between(0, 1)] = 0.5
    matchups: Any = None  # names from the roster, of which each seat gets one

    def __post_init__(self) -> None:
        check_fields(self)
        for table in ("rules", "characters"):
            object.__setattr__(self, table, _table(table, getattr(self, table)))
        for name in self.characters.keys() - CHARACTER_FIELDS:
            raise InputError(f"a character cannot change {name}, so it belongs under [rules]")
        if not self.characters and self.character_share != RuleRange.character_share:
            raise InputError("character_share needs some fields under [characters]")
        for listing in ("mechanics", "matchups"):
            object.__setattr__(self, listing, _names(listing, getattr(self, listing)))
        for name in set(self.mechanics or ()) - set(RESTRICTIONS):
            raise unknown("mechanic", name, RESTRICTIONS)
        drawn = self.rules or self.characters or self.matchups
        if not (drawn or self.most_cards_removed or self.restricted_share):
            raise InputError("the range varies nothing: list some fields under [rules]")

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "RuleRange":
        fields = dict(data)
        check_format(fields.pop("format", FORMAT), FORMAT)
        for name in fields.keys() & Rules().to_dict().keys():
            raise InputError(f"{name} belongs under [rules]")
        return parse_fields(cls, fields, "range field")

    def to_dict(self) -> dict[str, Any]:
        unused = [] if self.characters else ["characters", "character_share"]
        unused += [] if self.matchups else ["matchups"]
        return {"format": FORMAT} | {n: each for n, each in vars(self).items() if n not in unused}

    def draw(self, base: Rules, random: np.random.Generator) -> Variant:
        rules = base if random.random() < self.unchanged_share else self.changed(base, random)
        if self.matchups:
            rules = replace(rules, characters=[_one_of(self.matchups, random) for _ in _DRAWN])
        if self.characters and random.random() < self.character_share:
            rules = self.with_characters(rules, random)
        if random.random() >= self.restricted_share:
            return Variant(rules)
        if self.mechanics:
            return Variant(rules, _one_of(self.mechanics, random))
        every = [name for name, each in RESTRICTIONS.items() if each.applies_under(rules)]
        # Every report measures the main mechanics, so they get half of these games.
        return Variant(rules, _one_of(MAIN_MECHANICS if random.random() < 0.5 else every, random))

    def changed(self, base: Rules, random: np.random.Generator) -> Rules:
        values = dict(self.rules)
        if self.most_cards_removed:
            values.setdefault("deck", [base.deck])
        for _ in range(_ATTEMPTS):
            changes = self._some_changes(values, random)
            if "deck" in changes:
                changes["deck"] = _thinned(changes["deck"].split(), self.most_cards_removed, random)
            try:
                return Rules(**vars(base) | changes)
            except InputError as error:
                conflict = error
        raise InputError(f"the range's values do not fit together: {conflict}")

    def with_characters(self, base: Rules, random: np.random.Generator) -> Rules:
        """Each seat's is drawn apart from the other's."""
        for _ in range(_ATTEMPTS):
            roster = {name: self._some_changes(self.characters, random) for name in _DRAWN}
            try:
                return replace(base, roster=roster, characters=_DRAWN)
            except InputError as error:
                conflict = error
        raise InputError(f"the range's characters do not fit its rules: {conflict}")

    def _some_changes(
        self, values: Mapping[str, list[Value]], random: np.random.Generator
    ) -> dict[str, Any]:
        names = list(values)
        count = random.integers(self.most_changes) + 1 if self.most_changes else len(names)
        chosen = [names[index] for index in random.permutation(len(names))[:count]]
        return {name: _one_of(values[name], random) for name in chosen}


@dataclass(frozen=True)
class TrainedOn:
    """The rules that a network has met."""

    base: Rules
    values: Mapping[str, list[Any]]
    most_cards_removed: int = 0
    most_changes: int = 0
    mechanics: Collection[str] = ()  # those that a seat had to do without
    characters: Mapping[str, list[Any]] = field(default_factory=dict)  # values drawn for one seat
    roster: Collection[Rules] = ()  # a seat's rules, for each character that met all the others

    @classmethod
    def of(cls, training: Mapping[str, Any]) -> "TrainedOn":
        """From what a checkpoint stores of its run."""
        base = Rules.from_dict(training.get("rules", {}))
        if not training.get("vary"):
            return cls(base, {})
        met = RuleRange.from_dict(training["vary"])
        mechanics = (met.mechanics or list(RESTRICTIONS)) if met.restricted_share else ()
        characters = met.characters if met.character_share else {}
        roster = [replace(base, characters=[name, name]).for_seat(0) for name in met.matchups or ()]
        limits = met.most_cards_removed, met.most_changes
        return cls(base, met.rules, *limits, mechanics, characters, roster)

    def gaps(self, rules: Rules, without: Collection[str] = ()) -> Iterator[Phrase]:
        """The ways in which rules and restrictions are new. A number between two others is not."""
        if not all(each in self.roster for each in by_seat(rules)):
            yield from self._rule_gaps(rules)
        if unmet := [name for name in without if name not in self.mechanics]:
            yield Phrase("outside.mechanics", {"mechanics": " or ".join(unmet)})

    def _rule_gaps(self, rules: Rules) -> Iterator[Phrase]:
        usual = _differing(*by_seat(self.base))
        unequal = _differing(*by_seat(rules))
        if new := [name for name in unequal if name not in (*usual, *self.characters)]:
            yield Phrase("outside.characters", {"rules": ", ".join(new)})
        first, second = (list(self._seat_gaps(rules, seat)) for seat in (0, 1))
        yield from first + [each for each in second if each not in first]

    def _seat_gaps(self, rules: Rules, seat: int) -> Iterator[Phrase]:
        base, own = self.base.for_seat(seat), rules.for_seat(seat)
        # A range's [rules] do not reach what the run's own character sets.
        fixed = self.base.roster[self.base.characters[seat]] if self.base.characters else {}
        changed = _differing(base, own)
        for name in changed:
            value, drawn = getattr(own, name), () if name in fixed else self.values.get(name, ())
            values = [getattr(base, name), *drawn, *self.characters.get(name, ())]
            if name == "deck":
                cards, most = set(value.split()), self.most_cards_removed
                decks = (set(each.split()) for each in values)
                if not any(cards <= deck and len(deck - cards) <= most for deck in decks):
                    yield Phrase("outside.deck", {"cards": len(cards)})
            elif not min(values) <= value <= max(values):
                low, high = min(values), max(values)
                kind = "switch" if isinstance(value, bool) else "range" if low < high else "fixed"
                facts = {"rule": name, "value": value, "low": low, "high": high}
                yield Phrase(f"outside.{kind}", facts)
        most = self.most_changes
        if rules.characters:
            most += min(self.most_changes, len(self.characters))
        if 0 < most < len(changed):
            yield Phrase("outside.many", {"count": len(changed), "most": most})

    def outside(self, rules: Rules, without: Collection[str] = ()) -> list[str]:
        """The `gaps` in English, with switches as a rules file has them."""
        return [_GAPS[each.key].format(**each.values).lower() for each in self.gaps(rules, without)]


def _differing(one: Rules, other: Rules) -> list[str]:
    return [name for name, value in vars(one).items() if value != getattr(other, name)]


def _one_of(values: Any, random: np.random.Generator) -> Any:
    return values[random.integers(len(values))]


def _thinned(cards: list[str], most: int, random: np.random.Generator) -> list[str]:
    """A deck less some single cards, whole ranks or a whole suit, as designers thin one."""
    if not most:
        return cards
    part = _one_of((slice(None), slice(1, None), slice(1, None), slice(1)), random)
    wanted, kept = random.integers(most) + 1, cards
    for group in random.permutation(sorted({card[part] for card in cards})).tolist():
        fewer = [card for card in kept if card[part] != group]
        if len(cards) - len(kept) >= wanted or len(cards) - len(fewer) > most:
            break
        kept = fewer
    return kept


def _names(listing: str, given: object) -> list[str] | None:
    if given is None:
        return None
    if not (isinstance(given, list | tuple) and given):
        raise InputError(f"{listing} must be a list of names, not {shown(given)}")
    return list(map(str, given))


def _table(table: str, given: object) -> dict[str, list[Value]]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError(f"[{table}] must be a table, not {shown(given)}")
    return {name: _values(table, name, each) for name, each in given.items()}


def _values(table: str, name: str, given: Any) -> list[Value]:
    try:
        if name in ("roster", "characters"):
            raise InputError("to draw characters, list their fields' values under [characters]")
        if isinstance(given, Mapping) and name != "deck":
            for end in given.keys() - {"min", "max"}:
                raise unknown("field", end, ("min", "max"))
            least, most = (checked_value(name, given.get(end)) for end in ("min", "max"))
            given = [type(least)(number) for number in range(least, most + 1)]
        if not isinstance(given, list | tuple | range) or not given:
            raise InputError("give a list of values, or { min = .., max = .. } with min first")
        return [checked_value(name, value) for value in given]
    except InputError as error:
        raise InputError(f"{table}.{name}: {error}") from None
