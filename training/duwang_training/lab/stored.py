"""Reading any stored result for `compare`: its figures, and every reason to doubt them."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from duwang_env import InputError
from duwang_env.core.files import convert
from duwang_training.arena.guarded import FaultCounts
from duwang_training.lab.figures import stalls
from duwang_training.lab.findings import caveats
from duwang_training.lab.plan import Plan
from duwang_training.reports.findings import STALLING, UNADAPTED, Finding, listed, too_few_games
from duwang_training.stats.intervals import Estimate

Data = Mapping[str, Any]
Path = tuple[str, ...]

UNRELIABLE = "Do not rely on this: the rules are outside the agent's range:"
_DEEPEST = 8  # no result nests its figures further
# Those of a control, of earlier training, or of a search, which luck flatters.
_NOT_ITS_OWN = ("control", "paths", "finalists", "trials", "runs")
_UNNAMED = ("figures", "play", "metrics", "verdicts", "found", "standings", "pairings", "points")
_EXACT = ("value", "exploitability", "chance")  # figures that owe nothing to luck
# A stored finding is only text, so a caution is told by its words.
_CAUTION = re.compile(
    "too few|too little|too many|do not rely|with care|still moving|still improving|turn limit|"
    "not tested|never used|no retraining|(barely|not) retrained",
    re.IGNORECASE,
)


def _label(item: Any, number: int) -> str:
    """What an item of a list is called, so that it meets its like in another result."""
    if isinstance(item, Mapping):
        if isinstance(setting := item.get("setting"), Mapping):
            return ", ".join(f"{name}={value}" for name, value in setting.items())
        if isinstance(agents := item.get("agents"), list):
            return " against ".join(map(str, agents))
        return str(item.get("agent", number))
    return str(number)


def _tables(data: Any, path: Path = ()) -> Iterator[tuple[Path, Data]]:
    """Every mapping within a result, with the names that lead to it."""
    if len(path) > _DEEPEST:
        return
    if isinstance(data, list):
        for number, item in enumerate(data):
            yield from _tables(item, (*path, _label(item, number)))
    elif isinstance(data, Mapping):
        yield path, data
        for key, each in data.items():
            if key == "curve" and isinstance(each, list):  # its last point is the agent's strength
                yield from _tables(each[-1] if each else None, path)
            elif key not in _NOT_ITS_OWN:
                yield from _tables(each, (*path, key))


def _name(path: Path) -> str:
    return ".".join(part for part in path if part not in _UNNAMED)


def figures_of(data: Data) -> dict[str, Estimate]:
    found = {
        _name(path): convert(table, Estimate, _name(path))
        for path, table in _tables(data)
        if table.keys() == {"value", "low", "high"}
    }
    for name in _EXACT:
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


def _findings(data: Data, plan: Plan | None) -> list[Finding]:
    found = _field(data, "findings", list[Finding], [])
    implied = caveats(plan) if plan else too_few_games(_field(data, "games", int, math.inf))
    stated = [each for each in found if _CAUTION.search(each.claim)]
    return stated + [each for each in implied if each.claim not in {f.claim for f in stated}]


def _forfeits(table: Data) -> list[str]:
    """A match has a `conduct` for each of its `agents`, and other results one for their `agent`."""
    conduct = _field(table, "conduct", list[FaultCounts] | FaultCounts, [])
    if isinstance(conduct, FaultCounts):
        return conduct.complaint(str(table.get("agent")))
    pairs = zip(_field(table, "agents", list[str], []), conduct, strict=False)
    return [line for name, each in pairs for line in each.complaint(name)]


def _parts(data: Data, plan: Plan | None) -> Iterator[str]:
    """The cautions of the result itself, and of each match, agent or point in it."""
    for path, table in _tables(data):
        place = f"{_name(path)}: " if path else ""
        if "conduct" in table:
            yield from _forfeits(table)
        if plan and plan.instant and (outside := _field(table, "outside", list[str], [])):
            yield f"{place}{UNRELIABLE} {'; '.join(outside)}."
        if plan and (moving := _field(table, "moving", list[str], [])):
            yield f"{place}Still moving when the retraining ended: {listed(moving)}."
        own = figures_of({"metrics": table.get("metrics")}) if "setting" in table else {}
        if path and (table.get("stalling") is True or stalls(own)):
            yield place + STALLING


def cautions_of(data: Data) -> list[str]:
    plan = None
    if stored := _field(data, "plan", dict[str, Any], None):
        first_format = {"preset": "", "adapt": "told" if stored.get("instant") else "retrained"}
        plan = convert(first_format | stored, Plan, "plan")
    findings = _findings(data, plan)
    cautions = _field(data, "mismatches", list[str], [])
    cautions += [f"{each.claim} {each.evidence}".rstrip() for each in findings]
    stalling = data.get("stalling") is True or stalls(figures_of(data))
    if stalling and STALLING not in (each.claim for each in findings):
        cautions.append(STALLING)
    if data.get("sprt") and "edge" not in data:  # a match of release 0.1.0
        cautions.append("It stopped early, and only the tested figure's interval allows for that.")
    if data.get("adapted") is False:
        cautions.append(UNADAPTED)
    if data.get("met") is False:
        cautions.append("The search missed a goal.")
    if _field(data, "exploitability", float, 0) > _field(data, "target", float, math.inf):
        cautions.append("The solver stopped short of its target.")
    return list(dict.fromkeys([*cautions, *_parts(data, plan)]))
