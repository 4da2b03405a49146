"""Who beats whom, among the values of a rule that takes one for each seat, such as characters.

A seating gives each seat its value. In a mirror, two seats have the same one.
"""

import contextlib
import dataclasses
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from duwang_env import InputError
from duwang_env.core.errors import shown
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import typed_value
from duwang_training.lab.figures import Metric
from duwang_training.lab.rule_fields import Value

if TYPE_CHECKING:
    from duwang_training.lab.game import Lab

MOST_SEATINGS = 256

MatchupsLike = Mapping[str, Iterable[object]]  # one rule, with its values
Seating = tuple[Value, ...]  # the rule's value for each seat


@dataclass(frozen=True)
class Matchups:
    rule: str
    values: tuple[Value, ...]
    mirrors: bool = False  # whether the game has two seats, and lets both have the same value

    def pairs(self, seats: int) -> list[tuple[Value, Value]]:
        """Those that tell all. With two seats, B against A is the rest of A against B."""
        pick = itertools.combinations if seats == 2 else itertools.permutations
        return [(own, other) for own, other in pick(self.values, 2)]

    def seatings(self, seats: int) -> list[Seating]:
        every = (each for pair in self.pairs(seats) for each in seatings_of(*pair, seats))
        return [*dict.fromkeys(every), *self.mirror_seatings()]

    def mirror_seatings(self) -> list[tuple[Value, Value]]:
        return [(each, each) for each in self.values] if self.mirrors else []

    def has_costs(self, seating: Seating) -> bool:
        """A cost in a mirror belongs to one value. In any other seating it mixes two."""
        return not self.mirrors or seating[0] == seating[1]

    def figures(self) -> list[str]:
        return [figure_of(*pair) for pair in itertools.permutations(self.values, 2)]

    def seat_figures(self, seats: int) -> dict[str, tuple[Value, Value]]:
        """Each is the first player's win rate within its pair, whichever of the two that is."""
        pairs = self.pairs(seats) + self.mirror_seatings() if seats == 2 else []
        return {f"{figure_of(*pair)}.seats": pair for pair in pairs}


def seatings_of(own: Value, other: Value, seats: int) -> list[Seating]:
    """`own` takes each seat in turn, and `other` the rest."""
    return [tuple(own if at == seat else other for at in range(seats)) for seat in range(seats)]


def unlike_sides(game: GameSpec) -> dict[str, object] | None:
    """The rule, if any, that gives two seats different names, such as their characters'."""
    for rule, value in game.all_rules().items():
        match value:
            case [str() as own, str() as other] if own != other:
                return {"rule": rule, "own": own, "other": other}
    return None


def figure_of(own: Value, other: Value) -> str:
    return f"matchup.{own}.{other}"


def seated(lab: "Lab", matchups: Matchups, seating: Seating) -> GameSpec:
    try:
        game = lab.seated(matchups.rule, seating)
    except InputError as error:
        raise InputError(f"matchups, with {matchups.rule} = {list(seating)}: {error}") from None
    if game.seats != len(seating):
        raise InputError(f"matchups: {matchups.rule} must not change the number of seats")
    return game


def games_in(lab: "Lab", matchups: Matchups | None) -> list[GameSpec]:
    """Those that get played: each seating's, or with no matchups the lab's own."""
    if not matchups:
        return [lab.game]
    return [seated(lab, matchups, each) for each in matchups.seatings(lab.game.seats)]


def read_matchups(given: MatchupsLike, lab: "Lab") -> Matchups:
    game = lab.game
    if not isinstance(given, Mapping) or len(given) != 1:
        raise InputError(f"matchups takes one rule, as in heroes=a,b,c, not {shown(given)}")
    ((rule, listed),) = given.items()
    if isinstance(listed, str | Mapping) or not isinstance(listed, Iterable):
        raise InputError(f"matchups: {rule} must be a list of values, not {shown(listed)}")
    texts = itertools.islice(listed, MOST_SEATINGS)
    values = [typed_value(each) if isinstance(each, str) else each for each in texts]
    if not all(isinstance(each, str | int | float) for each in values):
        raise InputError(f"matchups: the values of {rule} must be words or numbers")
    if len(values) < 2 or len(set(values)) < len(values):
        raise InputError(f"matchups: give {rule} two or more values, each once")
    if game.cooperative:
        raise InputError(f"matchups needs rivals, and {game.name} has none")
    present = lab.value_of(rule)
    if present is not None and not (isinstance(present, tuple) and len(present) in (0, game.seats)):
        raise InputError(
            f"matchups needs a rule that lists one value for each seat, but {rule} is "
            f"{shown(present)}"
        )
    matchups = Matchups(rule, tuple(cast(list[Value], values)))
    if (count := len(matchups.pairs(game.seats)) * game.seats) > MOST_SEATINGS:
        raise InputError(f"matchups may have {MOST_SEATINGS} seatings, and these have {count:,}")
    games_in(lab, matchups)
    if game.seats == 2:
        with contextlib.suppress(InputError):  # the game may want its seats to differ
            games_in(lab, mirrored := dataclasses.replace(matchups, mirrors=True))
            return mirrored
    return matchups


def check_fields(matchups: Matchups | None, fields: Iterable[str]) -> None:
    """A sweep or a search must leave the matchups' rule to them."""
    for field in fields:
        if matchups and f"{field}.".startswith(f"{matchups.rule}."):
            raise InputError(f"{field} cannot vary, since the matchups set {matchups.rule}")


class _MatchupLab:
    """A game's lab, with the matchups among its metrics."""

    def __init__(self, lab: "Lab", matchups: Matchups) -> None:
        self._lab, self._matchups = lab, matchups

    def __getattr__(self, name: str) -> Any:
        return getattr(self._lab, name)

    def metrics(self) -> dict[str, Metric]:
        names = *self._matchups.figures(), *self._matchups.seat_figures(self._lab.game.seats)
        return {name: Metric(name) for name in names} | self._lab.metrics()

    @property
    def headline(self) -> Sequence[str]:
        pairs = self._matchups.pairs(self._lab.game.seats)
        return [*(figure_of(*each) for each in pairs), *self._lab.headline[:1]]


def with_matchups(lab: "Lab", matchups: Matchups | None) -> "Lab":
    return cast("Lab", _MatchupLab(lab, matchups)) if matchups else lab
