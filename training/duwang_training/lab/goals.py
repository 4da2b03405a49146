"""A designer's goals, and the rules that may change to meet them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from duwang_env import InputError
from duwang_env.core.errors import shown, unknown
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_training.lab.figures import SHARE, Unit
from duwang_training.lab.game import Lab, Value
from duwang_training.lab.matchups import (
    Matchups,
    MatchupsLike,
    check_fields,
    figure_of,
    read_matchups,
    with_matchups,
)
from duwang_training.stats.intervals import Estimate

FORMAT = "duwang-goals/1"
_SECTIONS = ("format", "goals", "search", "matchups")
_OF_EVERY_PAIR = ("matchups", "matchup_seats")
MOST_VALUES = 10_000  # of one field


@dataclass(frozen=True)
class Goal:
    min: float | None
    max: float | None

    def _bounds(self) -> tuple[float, float]:
        return (
            -math.inf if self.min is None else self.min,
            math.inf if self.max is None else self.max,
        )

    def shortfall(self, estimate: Estimate | None) -> float:
        """How far the interval sticks out, in widths of the goal or fifths of its one bound."""
        if estimate is None:
            return 10.0
        least, most = self._bounds()
        bound = least if self.max is None else most
        scale = most - least if math.isfinite(most - least) else max(abs(bound) / 5, 0.01)
        return (max(least - estimate.low, 0) + max(estimate.high - most, 0)) / scale

    def chance(self, value: float, error: float, room: float) -> float:
        """That the truth, measured as `value` with this standard error, is `room` inside."""
        least, most = self._bounds()
        truth = NormalDist(value, max(error, 1e-12))
        return max(truth.cdf(most - room) - truth.cdf(least + room), 0)

    def overlaps(self, estimate: Estimate) -> bool:
        least, most = self._bounds()
        return estimate.low <= most and least <= estimate.high


@dataclass(frozen=True)
class Goals:
    by_metric: dict[str, Goal]
    search: dict[str, list[Value]]  # the values that each field may take
    present: dict[str, Value | None]  # and the one that it has
    matchups: Matchups | None = None

    def variants(self) -> int:
        """Each field takes one of its values, or stays as it is."""
        return math.prod(1 + len(values) for values in self.search.values())

    def shortfall(self, metrics: Mapping[str, Estimate | None]) -> float:
        return sum(goal.shortfall(metrics.get(name)) for name, goal in self.by_metric.items())


def _ends(what: str, given: object) -> tuple[object, object]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            f"{what} must give min, max or both, as in {{ min = 1 }}, not {shown(given)}"
        )
    for name in given.keys() - {"min", "max"}:
        raise unknown(f"{what} field", name, ("min", "max"))
    return given.get("min"), given.get("max")


def _bound(what: str, given: object, unit: Unit) -> float | None:
    if given is None:
        return None
    text = str(given).strip()
    percent = text.endswith(("%", "\uff05")) and unit.name != "number"
    try:
        number = float(text[:-1]) / 100 if percent else float(text)
    except ValueError:
        number = math.nan
    least, most = unit.least, unit.most
    if not (least <= number <= most and math.isfinite(number)):
        span = (
            "of at least 0"
            if unit.name == "number"
            else f'from {least:g} to {most:g}, or one like "30%"'
        )
        span = f" {span}" if math.isfinite(least) else ""
        raise InputError(f"{what} must be a number{span}, not {shown(given)}")
    return number


def _goal(name: str, given: object, unit: Unit) -> Goal:
    ends = zip(("min", "max"), _ends(f"goals.{name}", given), strict=True)
    goal = Goal(*(_bound(f"goals.{name}.{end}", each, unit) for end, each in ends))
    if goal.min is None and goal.max is None:
        raise InputError(f"goals.{name} must give min, max or both")
    if goal.min is not None and goal.max is not None and goal.min >= goal.max:
        raise InputError(f"goals.{name}: min must be less than max, to leave room for an interval")
    return goal


def _by_metric(table: Mapping[str, Any], lab: Lab, matchups: Matchups | None) -> dict[str, Goal]:
    """A metric may go by its figure's name. Each of `_OF_EVERY_PAIR` stands for those of its
    figures that have no goal of their own."""
    metrics, goals = lab.metrics(), dict[str, Goal]()
    names = {each.figure: name for name, each in metrics.items()} | {n: n for n in metrics}
    for name, given in table.items():
        if name in names:
            goals[names[name]] = _goal(name, given, metrics[names[name]].unit)
        elif name.startswith("matchup") and not matchups:
            raise InputError(f"the goal {name} needs matchups, as in --matchups heroes=a,b,c")
        elif name not in _OF_EVERY_PAIR:
            raise unknown("goal", name, [*metrics, *_OF_EVERY_PAIR] if matchups else metrics)
    if matchups and "matchup_seats" in table:
        if not (figures := matchups.seat_figures(lab.game.seats)):
            raise InputError("the goal matchup_seats is for games of two seats")
        goal = _goal("matchup_seats", table["matchup_seats"], SHARE)
        goals = dict.fromkeys(figures, goal) | goals
    if matchups and "matchups" in table:
        goal, seats = _goal("matchups", table["matchups"], SHARE), lab.game.seats
        pairs = matchups.pairs(seats)
        if seats == 2 and not math.isclose((goal.min or 0) + (goal.max or 1), 1):
            pairs += [(other, own) for own, other in pairs]
        goals = {figure_of(*each): goal for each in pairs} | goals
    return goals


def _values(lab: Lab, name: str, given: Any) -> list[Value]:
    try:
        if isinstance(given, Mapping):
            least, most = (lab.checked_value(name, end) for end in _ends("it", given))
            if not (isinstance(least, int) and isinstance(most, int)):
                raise InputError("give a list of values; min and max are for whole numbers")
            given = [least, most] if isinstance(least, bool) else range(least, most + 1)
        elif not isinstance(given, list | tuple | range):
            raise InputError(
                f"give a list of values, or for whole numbers a min and a max, not {shown(given)}"
            )
        if not given:
            raise InputError("it has no values")
        if given[MOST_VALUES:]:
            raise InputError(f"it may have at most {MOST_VALUES:,} values")
        return sorted({lab.checked_value(name, value) for value in given})
    except TypeError:
        raise InputError(f"search.{name}: its values must be all numbers or all text") from None
    except InputError as error:
        raise InputError(f"search.{name}: {error}") from None


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML reads a name with dots, unless it is quoted, as tables within tables."""
    flat: dict[str, Any] = {}
    for name, entry in table.items():
        parts = list(entry.values()) if isinstance(entry, Mapping) else []
        if parts and all(isinstance(each, Mapping | list) for each in parts):
            flat |= {f"{name}.{rest}": each for rest, each in _dotted(entry).items()}
        else:
            flat[name] = entry
    return flat


def _goals(data: Mapping[str, Any], lab: Lab, asked: MatchupsLike | None) -> Goals:
    for name in data.keys() - _SECTIONS:
        if name in lab.metrics():
            raise InputError(f"{name} belongs under [goals]")
        raise unknown("section", name, _SECTIONS)
    check_format(data.get("format", FORMAT), FORMAT)
    asked = data.get("matchups") if asked is None else asked
    matchups = None if asked is None else read_matchups(asked, lab)
    goals, search = data.get("goals"), data.get("search", lab.default_search)
    if not search and "search" not in data:
        raise InputError("add a [search], with the fields that may change and their values")
    for name, section in {"goals": goals, "search": search}.items():
        if not isinstance(section, Mapping) or not section:
            raise InputError(f"[{name}] must be a table with at least one entry")
    allowed = {name: _values(lab, name, given) for name, given in _dotted(search).items()}
    check_fields(matchups, allowed)
    current = {name: lab.value_of(name) for name in allowed}
    others = {name: [v for v in values if v != current[name]] for name, values in allowed.items()}
    if not any(others.values()):
        raise InputError("[search] allows no value but those that the rules already have")
    if "search" in data:
        lab.check_search(allowed)
    return Goals(
        _by_metric(_dotted(data["goals"]), with_matchups(lab, matchups), matchups),
        {name: values for name, values in others.items() if values},
        current,
        matchups,
    )


def read_goals(
    goals: Mapping[str, Any] | PathLike, lab: Lab, matchups: MatchupsLike | None = None
) -> Goals:
    """`search` holds only changes: a field can always stay as it is."""
    if isinstance(goals, Mapping):
        return _goals(goals, lab, matchups)
    data = read_mapping(goals)
    try:
        return _goals(data, lab, matchups)
    except InputError as error:
        raise InputError(f"{goals}: {error}") from None
