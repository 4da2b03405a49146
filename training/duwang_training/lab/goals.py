"""A designer's goals, and the rules that may change to meet them."""

import dataclasses
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

from duwang_env import InputError
from duwang_env.core.errors import unknown
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.duwang.rules import Rules, Value, checked_value
from duwang_training.lab.metrics import METRICS
from duwang_training.stats.intervals import Estimate

FORMAT = "duwang-goals/1"
_SECTIONS = ("format", "goals", "search")
_SIZES = ("first_hand", "second_hand", "refill_to", "trim_to", "hand_limit", "deck")
_DEFAULT_SEARCH = {
    "start_hp": range(10, 25),
    "second_hand": range(4, 8),
    "strike_damage": range(1, 3),
    "heavy_bonus": range(1, 4),
    "finisher_damage": range(2, 7),
    "finisher_min_hits": range(1, 5),
    "potion_heal": range(1, 4),
    "potions_per_turn": (1, 2),
    "attack_after_potion": (False, True),
    "combos_count_as_hits": (False, True),
}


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

    def text(self, metric: str) -> str:
        scale, sign = {"share": (100, "%"), "points": (100, " points"), "number": (1, "")}[
            METRICS[metric].unit
        ]
        least, most = (None if end is None else f"{scale * end:g}" for end in (self.min, self.max))
        if least and most:
            return f"{least} to {most}{sign}"
        return f"at least {least}{sign}" if least else f"at most {most}{sign}"


@dataclass(frozen=True)
class Brief:
    goals: dict[str, Goal]
    search: dict[str, list[Value]]  # the values that each field may take


def _ends(what: str, given: Any) -> tuple[Any, Any]:
    if not isinstance(given, Mapping) or not given:
        raise InputError(f"{what} must give min, max or both, as in {{ min = 1 }}, not {given!r}")
    for name in given.keys() - {"min", "max"}:
        raise unknown(f"{what} field", name, ("min", "max"))
    return given.get("min"), given.get("max")


def _bound(what: str, given: Any, unit: str) -> float | None:
    if given is None:
        return None
    text = str(given).strip()
    percent = text.endswith(("%", "\uff05")) and unit != "number"
    try:
        number = float(text[:-1]) / 100 if percent else float(text)
    except ValueError:
        number = math.nan
    least, most = {"share": (0, 1), "points": (-0.5, 0.5), "number": (0, math.inf)}[unit]
    if not (least <= number <= most and math.isfinite(number)):
        span = "of at least 0" if unit == "number" else f'from {least} to {most}, or one like "30%"'
        raise InputError(f"{what} must be a number {span}, not {given!r}")
    return number


def _goal(name: str, given: Any) -> Goal:
    if name not in METRICS:
        raise unknown("goal", name, METRICS)
    ends = zip(("min", "max"), _ends(f"goals.{name}", given), strict=True)
    goal = Goal(*(_bound(f"goals.{name}.{end}", each, METRICS[name].unit) for end, each in ends))
    if goal.min is None and goal.max is None:
        raise InputError(f"goals.{name} must give min, max or both")
    if goal.min is not None and goal.max is not None and goal.min >= goal.max:
        raise InputError(f"goals.{name}: min must be less than max, to leave room for an interval")
    return goal


def _values(name: str, given: Any) -> list[Value]:
    try:
        if name == "deck" and not isinstance(given, list | tuple):
            raise InputError(
                f'give a list of decks, as in ["S3 S4 ...", "H3 H4 ..."], not {given!r}'
            )
        if isinstance(given, Mapping):
            least, most = (checked_value(name, end) for end in _ends("it", given))
            given = [least, most] if isinstance(least, bool) else range(least, most + 1)
        elif not isinstance(given, list | tuple | range):
            raise InputError(f"give a list of values, or {{ min = .., max = .. }}, not {given!r}")
        if not given:
            raise InputError("it has no values")
        return sorted({checked_value(name, value) for value in given})
    except InputError as error:
        raise InputError(f"search.{name}: {error}") from None


def _check_possible(
    name: str, values: list[Value], allowed: Mapping[str, Any], base: Rules
) -> None:
    """The hands and the deck bound one another, so a field must fit some choice of the rest."""
    choices = {each: sorted({getattr(base, each), *allowed.get(each, ())}) for each in _SIZES}
    # Opening hands and the refill only ever need to be small, and the deck large.
    for each in ("first_hand", "second_hand", "refill_to"):
        choices[each] = choices[each][:1]
    choices["deck"] = [max(choices["deck"], key=lambda deck: len(deck.split()))]
    choices[name], cause = values, None
    for sizes in itertools.product(*choices.values()):
        try:
            Rules.from_dict(base.changes() | dict(zip(choices, sizes, strict=True)))
            return
        except InputError as error:
            cause = cause or error
    if cause:
        raise InputError(f"search.{name}: none of its values fits the other rules: {cause}")


def _brief(data: Mapping[str, Any], base: Rules) -> Brief:
    for name in data.keys() - _SECTIONS:
        if name in METRICS:
            raise InputError(f"{name} belongs under [goals]")
        raise unknown("section", name, _SECTIONS)
    check_format(data.get("format", FORMAT), FORMAT)
    goals, search = data.get("goals"), data.get("search", _DEFAULT_SEARCH)
    for name, section in {"goals": goals, "search": search}.items():
        if not isinstance(section, Mapping) or not section:
            raise InputError(f"[{name}] must be a table with at least one entry")
    current = dataclasses.asdict(base)
    allowed = {name: _values(name, given) for name, given in search.items()}
    others = {name: [v for v in values if v != current[name]] for name, values in allowed.items()}
    if not any(others.values()):
        raise InputError("[search] allows no value but those that the rules already have")
    for name in _SIZES if "search" in data else ():
        _check_possible(name, others.get(name, []), allowed, base)
    return Brief(
        {name: _goal(name, given) for name, given in data["goals"].items()},
        {name: values for name, values in others.items() if values},
    )


def read_brief(goals: Mapping[str, Any] | PathLike, base: Rules) -> Brief:
    """`search` holds only changes: a field can always stay as it is in `base`."""
    if isinstance(goals, Mapping):
        return _brief(goals, base)
    data = read_mapping(goals)
    try:
        return _brief(data, base)
    except InputError as error:
        raise InputError(f"{goals}: {error}") from None
