"""Kingdom War's main figures, and any general's worth, across a grid of options and content."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_agents import Agent
from duwang_env.core.errors import InputError, unknown
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.games.kingdom_war.balance import checked_games, counted, main_figures
from duwang_training.games.kingdom_war.control import mismatches_of
from duwang_training.games.kingdom_war.results import WarResult
from duwang_training.games.kingdom_war.worth import Study, games_for, named_generals, planned
from duwang_training.lab.figures import NUMBER, POINTS, SHARE, Figure, Metric, written
from duwang_training.lab.leftovers import Files, Setting, files_line, grid_points, report_run
from duwang_training.reports import render
from duwang_training.reports.findings import FEWEST_GAMES, Finding, bullets, too_few_games, words
from duwang_training.reports.tables import csv_table, text_table
from duwang_training.stats.intervals import Estimate

_GAMES = {"quick": 1000, "full": 10_000}
_UNITS = {each.name: each for each in (NUMBER, POINTS, SHARE)}
_PRINTED = ("turns", "no_winner", "win_rate", "seat.0.win_rate")


@dataclass(frozen=True)
class Point:
    setting: Setting
    metrics: dict[str, Estimate | None]


@dataclass(frozen=True, kw_only=True)
class SweepResult(WarResult):
    """The result of `sweep` for Kingdom War.

    Attributes:
        grid: The values of each field that was varied.
        points: For each combination, its `setting`, and its `metrics` by name.
        metrics: Each one's `label` and `unit`.
        games: Those at each point, apart from any general's paired deals.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "kingdom-war-sweep/1"

    agent: str
    games: int
    grid: dict[str, list[Any]]
    points: list[Point]
    metrics: dict[str, dict[str, str]]
    report: Path

    def __str__(self) -> str:
        names = [name for name in self.metrics if name in _PRINTED or name.endswith(".worth")]
        rows = [
            [*map(_written, point.setting.values()), *(self._cell(point, name) for name in names)]
            for point in self.points
        ]
        table = text_table([*self.grid, *(self.metrics[name]["label"] for name in names)], rows)
        return "\n".join([*bullets(self._caveats()), table, files_line(self.report)])

    def _caveats(self) -> list[Finding]:
        if not any(name.endswith(".worth") for name in self.metrics):
            return too_few_games(self.games)
        deals = planned("quick", self.games, named=True, roster=False).deals
        return too_few_games(deals, games_for(FEWEST_GAMES, roster=False))

    def _cell(self, point: Point, name: str) -> str:
        if not (estimate := point.metrics[name]) and name.endswith(".worth"):
            return "not tested"
        return written(estimate, _UNITS[self.metrics[name]["unit"]])


def _label(name: str) -> str:
    return words(name).replace(".", " ").capitalize()


def _written(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _with_hp(content: Content, field: str, hp: Any) -> Content:
    rows, name = content.to_dict()["generals"], field.removeprefix("hp.")
    if name not in rows:
        raise unknown("general", name, rows)
    hp = int(hp) if isinstance(hp, str) and hp.isdecimal() and len(hp) < 10 else hp
    return content.extended({"generals": {name: rows[name] | {"hp": hp}}})


def _games_at(grid: Mapping[str, Any], game: KingdomWarSpec) -> list[tuple[Setting, Any]]:
    """Each point's setting, as checked, with its game."""
    loaded: dict[Any, KingdomWarSpec] = {}  # loading a module runs it

    def game_at(setting: Setting) -> tuple[Setting, KingdomWarSpec]:
        source, base, checked = setting.get("content"), game, dict[str, Any]()
        if "content" in setting:
            if not isinstance(source, str | Path):
                raise InputError(f"content must be a name or a path, not {source!r}")
            base = loaded[source] = loaded.get(source) or game.with_content(source)
            checked["content"] = str(source)
        for field in (each for each in setting if str(each).startswith("hp.")):
            base = base.with_content(_with_hp(base.content, field, setting[field]))
            checked[field] = int(setting[field])
        if "command_table" in setting:
            raise InputError("vary one entry of command_table at a time, as in command_table.K")
        changes = {name: value for name, value in setting.items() if name not in checked}
        base = base.with_rules(game.changes() | changes)
        checked |= {name: getattr(base.rules, name, value) for name, value in changes.items()}
        return {name: checked[name] for name in setting}, base

    points = grid_points(grid, game_at)
    return list({repr(setting): (setting, each) for setting, each in points}.values())


def report(
    game: KingdomWarSpec,
    grid: Mapping[str, Any],
    out: PathLike | None,
    *,
    preset: str,
    games: int | None,
    seed: int,
    place: dict[str, Any],
    agent: Agent | PathLike = "heuristic",
    general: str | Sequence[str] | None = None,
) -> SweepResult:
    """`duwang_training.sweep` for this game."""
    plan = planned(preset, checked_games(preset, games), named=True, roster=False)
    games, variants = games or _GAMES[preset], _games_at(grid, game)
    named: list[str] = []
    for _, each in variants if general is not None else ():
        if not (named := named_generals(each.content, general)):
            raise InputError("a sweep takes generals by name; rank the whole roster with balance")
    players = [GuardedAgent(agent, each) for _, each in variants]
    first, setups = players[0], [(setting, each.setup()) for setting, each in variants]
    request = setups, first.name, first.fingerprint(), named, plan, games, seed
    with report_run(out, "sweep", request, **place) as run:
        measured: list[dict[str, Figure]] = []
        for (_, spec), player in zip(variants, players, strict=True):
            left = (len(players) - len(measured)) * (games + 2 * plan.deals * len(named))
            run.jobs.expect(left * spec.seconds_a_game * player.slowdown)
            # Seeded by the game and not by its place, so that a wider grid reuses what it can.
            own_seed = derive(seed, hashlib.sha256(repr(spec.setup()).encode()).hexdigest()[:16])
            figures = main_figures(counted(player, own_seed, games, "random", run.jobs), spec)
            if named:
                worths = Study(player, named, plan, own_seed).run(run.jobs).figures()
                figures |= {name: worths[name] for name in map("general.{}.worth".format, named)}
            measured.append(figures)
        units = {name: each.unit for figures in measured for name, each in figures.items()}
        metrics = {n: Metric(n, units[n]) for n in units}
        points = [
            Point(setting, {n: figures[n].estimate if n in figures else None for n in metrics})
            for (setting, _), figures in zip(variants, measured, strict=True)
        ]
        result = SweepResult(
            game=game,
            seed=seed,
            mismatches=mismatches_of(players),
            agent=first.name,
            games=games,
            grid={name: list(dict.fromkeys(p.setting[name] for p in points)) for name in grid},
            points=points,
            metrics={
                name: {"label": _label(name), "unit": m.unit.name} for name, m in metrics.items()
            },
            report=run.report,
        )
        run.write(result, _files(result, metrics))
    return result


def _files(result: SweepResult, metrics: dict[str, Metric]) -> Files:
    from duwang_training.lab.pages import sweep_charts
    from duwang_training.reports import charts

    plots = sweep_charts(result, metrics, _written, _label)
    rows = [
        (point.setting | {"metric": name, "unit": metrics[name].unit.name}, figure)
        for point in result.points
        for name, figure in point.metrics.items()
    ]
    caveats = result._caveats()
    page = render("war_sweep.html", __package__, result=result, plots=plots, caveats=caveats)
    return {"report.html": page, "report.csv": csv_table(rows), **charts.files(plots)}
