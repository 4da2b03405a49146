"""Reading any stored result for `compare`: its figures, and every reason to doubt them."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from duwang_env import InputError
from duwang_env.core.files import convert
from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.tournament_report import forfeit_findings
from duwang_training.lab.cautions import caution, of_plan
from duwang_training.lab.figures import stalls
from duwang_training.lab.plan import FEWEST_GAMES, Adapt, Plan
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate

Data = Mapping[str, Any]
Place = tuple[str, ...]

_DEEPEST = 8  # no result nests its figures further
# Those of a control, of earlier training, or of a search, which luck flatters; and repeats.
_NOT_ITS_OWN = ("control", "paths", "finalists", "trials", "runs", "findings", "groups")
_UNNAMED = ("figures", "play", "metrics", "verdicts", "found", "standings", "pairings", "points")
_EXACT = ("value", "exploitability", "chance")  # figures that owe nothing to luck
# Release 0.1.0 stored a finding only as text, so its cautions are told by their words.
_RELEASED_CAUTION = re.compile(
    "too few|too little|too many|do not rely|with care|still moving|still improving|turn limit|"
    "not tested|never used|no retraining|(barely|not) retrained",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Matchups:
    rule: str
    values: list[bool | str | int | float]


@dataclass(frozen=True)
class _Plan:
    """What every release's has."""

    seeds: int
    steps: int
    games: int
    instant: bool = False  # in release 0.1.0
    adapt: str = ""
    matchups: _Matchups | None = None


def _item_name(item: object, number: int) -> str:
    """What an item of a list is called, so that it meets its like in another result."""
    if isinstance(item, Mapping):
        if isinstance(setting := item.get("setting"), Mapping):
            return ", ".join(f"{name}={value}" for name, value in setting.items())
        if isinstance(agents := item.get("agents"), list):
            return " against ".join(map(str, agents))
        return str(item.get("agent", number))
    return str(number)


def _tables(data: object, place: Place = ()) -> Iterator[tuple[Place, Data]]:
    """Every mapping within a result, with the names that lead to it."""
    if len(place) > _DEEPEST:
        return
    if isinstance(data, list):
        for number, item in enumerate(data):
            yield from _tables(item, (*place, _item_name(item, number)))
    elif isinstance(data, Mapping):
        yield place, data
        for key, each in data.items():
            if key == "curve" and isinstance(each, list):  # its last point is the agent's strength
                yield from _tables(each[-1] if each else None, place)
            elif key not in _NOT_ITS_OWN:
                yield from _tables(each, (*place, key))


def _name(place: Place) -> str:
    return ".".join(part for part in place if part not in _UNNAMED)


def _as_now(data: Data, place: Place, figure: Estimate) -> tuple[str, Estimate]:
    """A figure under the name that a new report gives it, where release 0.1.0 had another."""
    match place:
        case ("barred", mechanic, "win_rate"):
            cost = Estimate(0.5 - figure.value, 0.5 - figure.high, 0.5 - figure.low)
            return f"cost.{mechanic}.{'after' if data.get('adapted') else 'before'}", cost
        case ("barred", mechanic, "truncation_rate"):
            return f"truncated.{mechanic}.{'after' if data.get('adapted') else 'before'}", figure
        case ("strength", opponent, "win_rate"):
            return f"strength.{opponent}", figure
        case ("self_play", "first_player_win_rate" | "truncation_rate" as name):
            return name, figure
        case ("play", *parts):
            return ".".join(parts).replace(" ", "_"), figure
        case ("figures", name) if str(data.get("format")).startswith("kingdom-war-"):
            # Its cards' worths came from opening hands, and must not meet those over a blank.
            return re.sub(r"^(card\..+)\.worth$", r"\1.opening_hand_edge", name), figure
        case ("concepts", *parts):
            return ".".join(["concept", *parts]), figure
    return _name(place), figure


def figures_of(data: Data) -> dict[str, Estimate]:
    found = dict(
        _as_now(data, place, convert(table, Estimate, _name(place)))
        for place, table in _tables(data)
        if table.keys() == {"value", "low", "high"}
    )
    for name in () if data.get("exact") is False else _EXACT:  # a learned responder's is a bound
        if data.get(name) is not None:
            value = convert(data[name], float, name)
            found[name] = Estimate(value, value, value)
    if "value" in found:  # a solver's is only known to lie between two bounds
        first, second = convert(data.get("best_responses"), tuple[float, float], "best_responses")
        value = found["value"].value
        found["value"] = Estimate(value, min(-second, value), max(first, value))
    for name, each in found.items():
        if not all(map(math.isfinite, vars(each).values())):
            raise InputError(f"{name} must hold finite numbers")
    return found


def _field(data: Data, name: str, kind: Any, absent: Any) -> Any:
    return absent if data.get(name) is None else convert(data[name], kind, name)


def is_instant(data: Data) -> bool:
    plan = _field(data, "plan", _Plan, None)
    return bool(plan and (plan.instant or plan.adapt == "told"))


def method_of(data: Data) -> list[str]:
    """What sets a result apart from another under the same rules."""
    if not (plan := _field(data, "plan", _Plan, None)):
        return []
    words = ["instant"] if is_instant(data) else ["solved"] if plan.adapt == "solved" else []
    if plan.matchups:  # then its other figures are means over these
        words.append(f"matchups {plan.matchups.rule}={','.join(map(str, plan.matchups.values))}")
    return words


def never_arose(data: Data) -> dict[str, None]:
    """A report's figures that are null."""
    figures = data.get("figures")
    return {n: None for n in figures if figures[n] is None} if isinstance(figures, Mapping) else {}


def is_unreliable(data: Data) -> bool:
    """Release 0.1.0 gave instant estimates outside the agent's range too."""
    stated = (each for each in _field(data, "findings", list[Finding], []) if not each.key)
    if any("outside the agent's range" in each.claim + each.evidence for each in stated):
        return True
    return is_instant(data) and any(table.get("outside") for _, table in _tables(data))


def _implied(data: Data) -> list[Finding]:
    """What the size of a result says, if it does not say so itself."""
    if not (old := _field(data, "plan", _Plan, None)):
        return of_plan(Plan(preset="", games=_field(data, "games", int, FEWEST_GAMES)))
    adapt: Adapt = "told" if old.instant else "retrained"
    return of_plan(Plan(preset="", adapt=adapt, seeds=old.seeds, steps=old.steps, games=old.games))


def _forfeits(table: Data) -> list[Finding]:
    """A match has a `conduct` for each of its `agents`, and other results one for their `agent`."""
    conduct = _field(table, "conduct", list[FaultCounts] | FaultCounts, [])
    if isinstance(conduct, FaultCounts):
        return forfeit_findings({str(table.get("agent")): conduct})
    agents = _field(table, "agents", list[str], [])
    return forfeit_findings(dict(zip(agents, conduct, strict=False)))


def _of_parts(data: Data) -> Iterator[Finding]:
    """Those that no finding states: of the result, and of each match, agent or point in it."""
    instant = is_instant(data)
    for place, table in _tables(data):
        at = f"{_name(place)}: " if place else ""
        if "conduct" in table:
            yield from _forfeits(table)
        if instant and (outside := _field(table, "outside", list[str], [])):
            yield caution("stored.outside", at=at, reasons="; ".join(outside))
        if "plan" in data and (moving := _field(table, "moving", list[str], [])):
            yield caution("stored.moving", at=at, metrics=moving)
        own = {"metrics": table.get("metrics")} if place else table
        if table.get("stalling", stalls(figures_of(own))) is True:
            yield caution("stored.stalling", at=at)


def cautions_of(data: Data) -> list[Finding]:
    found = [Finding(claim=each) for each in _field(data, "mismatches", list[str], [])]
    stated = _field(data, "findings", list[Finding], [])
    if "summary" in data and "plan" in data:  # a report that gives each finding's role
        found += [each for each in stated if each.role == "caution"]
    else:
        implied = _implied(data)
        known = [each.claim for each in Words().findings(implied)]
        stated = [each for each in stated if not each.key and _RELEASED_CAUTION.search(each.claim)]
        found += [*implied, *(each for each in stated if each.claim not in known), *_of_parts(data)]
    unsolved = _field(data, "exploitability", float, 0) > _field(data, "target", float, math.inf)
    faults = {
        "stored.stopped_early": data.get("sprt") and "edge" not in data,  # in release 0.1.0
        "stored.missed": data.get("met") is False,
        "stored.unsolved": unsolved,
        "unadapted": data.get("adapted") is False,
    }
    return found + [caution(key) for key, found_so in faults.items() if found_so]
