"""The numbers and switches that make a variant."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np

from duwang_env.core.errors import InputError, RulesError, unknown, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.texts import card_text
from duwang_env.core.validation import GameConfig, between, check_fields, parse_field
from duwang_env.duwang.engine.cards import DECK
from duwang_env.duwang.engine.state import RULES, SEAT_RULES, SHARED_FIELDS
from duwang_env.duwang.notation import ACTION_NAMES, card_ids, card_set, names
from duwang_env.duwang.roster import (
    FIGHTERS_FILE,
    FrozenDict,
    Roster,
    character_error,
    read_characters,
    read_roster,
    undotted,
)

Value = int | bool | str  # of any one field

FORMAT = "duwang-rules/1"
FULL_DECK = " ".join(names(DECK))
_Number = Annotated[int, between(0, 99)]
_Dealt = Annotated[int, between(0, 26)]
_HandSize = Annotated[int, between(1, 26)]
_NO_ROSTER: Roster = FrozenDict()
_ORDERED = (
    ("refill_to", "trim_to"),
    ("trim_to", "hand_limit"),
    ("first_hand", "hand_limit"),
    ("second_hand", "hand_limit"),
)


@dataclass(frozen=True, kw_only=True)
class Rules(GameConfig):
    """The numbers and switches of one variant of Duwang. The defaults are the author's game.

    Rules cannot be changed once made, and equal rules hash alike. The last seven fields are house
    rules, which are not the author's. D1 to D31 are the numbered rules of docs/rules.md. A number
    with no stated range runs from 0 to 99.

    Attributes:
        start_hp: Starting and greatest HP, from 1 to 99 (D1, D8).
        first_hand: Cards dealt to `player_0`, at most `hand_limit` (D1).
        second_hand: Cards dealt to `player_1`, at most `hand_limit` (D1).
        refill_to: A smaller hand draws up to this as its turn begins; 1 to `trim_to` (D6).
        trim_to: A larger hand discards down to this; at most `hand_limit` (D6).
        hand_limit: The hand size at which damage stops drawing cards; at most 26 (D18).
        max_turns: Turns before the game is truncated, from 1 to 10,000 (D5).
        strike_damage: The damage of a strike (D17).
        rage_damage: The damage of a strike in rage (D4).
        rage_threshold: The highest HP that is in rage; 0 turns rage off (D4).
        heavy_bonus: The damage that a heavy adds (D17).
        finisher_damage: The damage of a finisher (D22).
        finisher_min_hits: Hits needed before a finisher (D22).
        potion_heal: The HP that a potion restores (D8).
        potions_per_turn: The most potions in one turn (D8).
        attack_after_potion: Whether an attack may follow a potion (D8).
        stance_costs_card: Whether the stance costs a combo or a heavy (D9).
        mulligan_needs_no_strike: If false, any hand may mulligan, unshown (D10).
        mixed_chains: If false, an attack keeps to one kind of link until a combo (D20).
        combos_count_as_hits: Whether unbroken combos count toward `finisher_min_hits` (D22).
        deck: The cards in play, at least twice `hand_limit` and none twice (D26). Give a list of
            names, or text with spaces or commas between them. It is kept as text, in the order
            of the cards' ids.
        finisher_per_hit: Extra damage of a finisher for each strike landed in its attack (D27).
        king_as_heavy: Whether a king may be added to a strike as a heavy (D28).
        king_blocks: Whether a king may defend, blocking any opening strike (D29).
        fatigue_from: From this turn on, counting from 1, a turn costs its owner 1 HP; 0 means
            never (D30).
        roster: Characters by name, each a mapping of its changes to any of `start_hp`,
            `refill_to`, `strike_damage`, `rage_damage`, `rage_threshold`, `heavy_bonus`,
            `finisher_damage`, `finisher_min_hits`, `finisher_per_hit`, `potion_heal`,
            `king_as_heavy` and `king_blocks` (D31).
        characters: Empty, or a name from `roster` for each seat, `player_0`'s first (D31).

    Raises:
        InputError: If a value is of the wrong type or out of range, or if fields conflict.

    Example:
        >>> Rules(potion_heal=3, king_blocks=True).changes()
        {'potion_heal': 3, 'king_blocks': True}
    """

    _FORMAT, _FIELD = FORMAT, "rules field"

    start_hp: Annotated[int, between(1, 99)] = 20
    first_hand: _Dealt = 5
    second_hand: _Dealt = 6
    refill_to: _HandSize = 5
    trim_to: _HandSize = 6
    hand_limit: _HandSize = 10
    max_turns: Annotated[int, between(1, 10_000)] = 200
    strike_damage: _Number = 1
    rage_damage: _Number = 2
    rage_threshold: _Number = 5
    heavy_bonus: _Number = 1
    finisher_damage: _Number = 3
    finisher_min_hits: _Number = 3
    potion_heal: _Number = 2
    potions_per_turn: _Number = 99
    attack_after_potion: bool = True
    stance_costs_card: bool = True
    mulligan_needs_no_strike: bool = True
    mixed_chains: bool = True
    combos_count_as_hits: bool = False
    deck: str = FULL_DECK
    finisher_per_hit: _Number = 0
    king_as_heavy: bool = False
    king_blocks: bool = False
    fatigue_from: _Number = 0
    roster: Roster = _NO_ROSTER
    characters: Sequence[str] = ()

    def __post_init__(self) -> None:
        check_fields(self)
        if self.deck is not FULL_DECK:
            object.__setattr__(self, "deck", _deck_text(self.deck))
        for lesser, greater in _ORDERED:
            value, most = getattr(self, lesser), getattr(self, greater)
            if value > most:
                message = f"{lesser} ({value}) must not exceed {greater} ({most})"
                raise RulesError(message, "order", (lesser, greater), value=value, other_value=most)
        if (cards := len(self.deck.split())) < 2 * (limit := self.hand_limit):
            message = f"deck must hold at least twice hand_limit ({limit}) cards, not {cards}"
            fields = "deck", "hand_limit"
            raise RulesError(message, "small_deck", fields, value=cards, other_value=limit)
        if self.start_hp == self.fatigue_from == 1:
            message = "with start_hp = 1 and fatigue_from = 1, a game is over before its first move"
            raise RulesError(message, "no_first_move", ("fatigue_from", "start_hp"))
        self._check_characters()

    def _check_characters(self) -> None:
        object.__setattr__(self, "roster", checked_value("roster", self.roster))
        object.__setattr__(self, "characters", read_characters(self.characters))
        for name in self.roster:
            try:
                self._as_character(name)
            except RulesError as error:
                raise character_error(name, error) from None
        for name in self.characters:
            if name not in self.roster:
                message = f"characters: {unknown('character', name, self.roster)}"
                if not self.roster:
                    message += (
                        ", since the rules have no roster. Add --rules FILE, or for ours --rules "
                        'fighters; in Python, start from Rules.load("fighters")'
                    )
                raise RulesError(message, "no_character", ("characters",), name=name)

    def _as_character(self, name: str | None) -> "Rules":
        changes: dict[str, Any] = {} if name is None else dict(self.roster[name])
        return dataclasses.replace(self, **changes, roster=_NO_ROSTER, characters=())

    def for_seat(self, seat: int | np.floating | np.ndarray) -> "Rules":
        """The rules as one seat has them: with its character's changes, and no roster.

        Args:
            seat: 0 or 1, or that field of an observation.

        Example:
            >>> roster = {"medic": {"potion_heal": 3}, "plain": {}}
            >>> rules = Rules(roster=roster, characters=["plain", "medic"])
            >>> rules.for_seat(0).potion_heal, rules.for_seat(1).potion_heal
            (2, 3)
        """
        if isinstance(seat, np.floating | np.ndarray) and seat.size == 1 and seat.item() in (0, 1):
            seat = int(seat.item())
        return by_seat(self)[whole_number("seat", seat, 0, 1)]

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read rules from a TOML or JSON file.

        Args:
            path: A file that gives some of the fields, such as `potion_heal = 3`. If there is no
                file named "fighters", that name gives the roster of our four.

        Returns:
            The checked rules. A bad file raises `InputError`.

        Example:
            >>> list(Rules.load("fighters").roster)
            ['dancer', 'assassin', 'medic', 'brawler']
        """
        is_ours = (
            path in (FIGHTERS_FILE.stem, Path(FIGHTERS_FILE.stem)) and not Path(path).is_file()
        )
        return super().load(FIGHTERS_FILE if is_ours else path)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Make rules from parsed or typed-in data, where 3 may be written as 3.0 or "3".

        Args:
            fields: Values by field name. The other fields keep their defaults. A name such as
                "roster.medic.potion_heal" sets one field of one character.

        Returns:
            The checked rules. An unknown field or a bad value raises `InputError`.

        Example:
            >>> Rules.from_dict({"potion_heal": "3"}).potion_heal
            3
        """
        return super().from_dict(undotted(fields) if isinstance(fields, Mapping) else fields)

    def to_dict(self) -> dict[str, Any]:
        """Every field as plain data, but `roster` and `characters` only if they are not empty.

        Example:
            >>> Rules().to_dict()["start_hp"]
            20
        """
        roster = {name: dict(changes) for name, changes in self.roster.items()}
        fields = vars(self) | {"roster": roster, "characters": list(self.characters)}
        return {name: value for name, value in fields.items() if value not in ({}, [])}

    def changes(self) -> dict[str, Any]:
        """The fields that differ from the defaults, in a form that `from_dict` takes.

        Example:
            >>> Rules(potion_heal=3).changes()
            {'potion_heal': 3}
        """
        usual = vars(_DEFAULT_RULES)
        return {name: value for name, value in self.to_dict().items() if value != usual[name]}


def _deck_text(deck: object) -> str:
    """One spelling for each set of cards, so that equal decks make equal rules."""
    copies = Counter(card_ids("deck", deck))
    for card, times in copies.items():
        if times > 1:
            message = f"deck: {ACTION_NAMES[card]} is listed more than once"
            raise RulesError(message, "twice", ("deck",), card=card_text(ACTION_NAMES[card]))
    return " ".join(ACTION_NAMES[card] for card in sorted(copies))


def checked_value(name: str, value: object) -> Any:
    """One field's value from parsed or typed-in data, apart from the other fields."""
    if name == "roster":
        return read_roster(value, checked_value)
    if name == "characters":
        return read_characters(value)
    return _deck_text(value) if name == "deck" else parse_field(Rules, name, value, Rules._FIELD)


_DEFAULT_RULES = Rules()
RulesLike = Rules | Mapping[str, Any] | None


def checked_rules(rules: object) -> Rules:
    """A caller's `rules` argument: `Rules`, a mapping of changes, or None for the defaults."""
    if rules is None:
        return _DEFAULT_RULES
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules)
    raise InputError(
        "rules must be a Rules object, such as Rules(potion_heal=3), or a mapping, "
        f"such as {{'potion_heal': 3}}, not {rules!r}"
    )


@functools.lru_cache(maxsize=256)
def by_seat(rules: Rules) -> tuple[Rules, Rules]:
    """Each seat's own rules (D31)."""
    if not rules.roster:
        return rules, rules
    first, second = map(rules._as_character, rules.characters or (None, None))
    return first, second


@functools.lru_cache(maxsize=256)
def packed(rules: Rules) -> np.ndarray:
    """The rules as the engine takes them."""
    deck = {"deck": card_set(card_ids("deck", rules.deck))}
    fields = [vars(each) | deck for each in by_seat(rules)]
    seats = [tuple(each[name] for name in SEAT_RULES.names or ()) for each in fields]
    return np.array([(*(fields[0][name] for name in SHARED_FIELDS), seats)], RULES)
