"""Who wins Kingdom War when one agent plays every seat, and how often each concept comes up."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from duwang_agents import Agent
from duwang_env.core.driver import AgentDriver
from duwang_env.core.errors import one_of, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.validation import MAX_GAMES
from duwang_env.kingdom_war.content import Content, checked_setup
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.block_jobs import can_travel
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import blocks
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.games.duwang.figures import share
from duwang_training.games.duwang.findings import RARE, Finding, listed
from duwang_training.games.kingdom_war.event_counts import (
    CONCEPTS,
    FACTIONS,
    PLAYER_KINDS,
    count_games,
)
from duwang_training.games.kingdom_war.results import WarResult
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from duwang_training.reports import render
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.tables import write_csv
from duwang_training.stats.intervals import Estimate, mean, rate
from duwang_training.stats.seed_estimates import SeedEstimate

PRESETS = {"quick": 3000, "full": 30_000}
_DRAFTS = ("random", "agent")
_FEWEST = 30  # games, below which a group gets no finding
_TITLES = {"faction": "factions", "kind": "kinds of player", "seat": "seats", "general": "generals"}


@dataclass(frozen=True)
class Group:
    seats: int
    win_rate: Estimate | None


@dataclass(frozen=True)
class Concept:
    games_with: Estimate
    per_game: Estimate | None  # None if it never came up


@dataclass(frozen=True, kw_only=True)
class BalanceResult(WarResult):
    FORMAT = "kingdom-war-balance/1"

    agent: str
    draft: str
    games: int
    findings: list[Finding]
    comparisons: int
    win_rate: Estimate  # of any seat
    groups: dict[str, dict[str, Group]]  # by faction, kind, seat and general
    turns: Estimate
    decisions: Estimate
    no_winner: Estimate
    concepts: dict[str, Concept]
    report: Path

    def __str__(self) -> str:
        lines = [f"- {finding.claim} {finding.evidence}" for finding in self.findings]
        return "\n".join([*lines, "", f"Report: {self.report} (and .json, .csv)"])


class _Counts:
    def __init__(self, games: list[dict[str, int]], members: dict[str, Iterable[object]]) -> None:
        self.of = functools.cache(lambda name: np.array([game.get(name, 0) for game in games]))
        self.overall = rate(self.of("wins.all.all"), self.of("seats.all.all"))
        self.groups = {
            by: {str(name): self._group(f"{by}.{name}") for name in names}
            for by, names in members.items()
        }
        self.comparisons = sum(map(len, self.groups.values()))

    def _group(self, name: str) -> Group:
        seats = self.of(f"seats.{name}")
        return Group(int(seats.sum()), share(self.of(f"wins.{name}"), seats))

    def concept(self, name: str) -> Concept:
        counts = self.of(f"concept.{name}")
        found = SeedEstimate.over([mean(counts)], least=0).interval() if counts.any() else None
        return Concept(rate(counts > 0), found)

    def standouts(self, by: str) -> Finding:
        """The average's own error is small beside a group's, but is allowed for."""
        above, below = list[str](), list[str]()
        for name, group in self.groups[by].items():
            if group.win_rate and np.count_nonzero(self.of(f"seats.{by}.{name}")) >= _FEWEST:
                gap = SeedEstimate.over([group.win_rate]) - SeedEstimate.over([self.overall])
                clear = gap.interval(self.comparisons)
                if not clear.low <= 0 <= clear.high:
                    text = f"{name.replace('_', ' ')} ({group.win_rate.value:.0%})"
                    (above if gap.value > 0 else below).append(text)
        sides = {"Above it": above, "Below it": below}
        parts = [f"{side}: {listed(names)}." for side, names in sides.items() if names]
        claim = "Some {} differ clearly" if parts else "No {} differ clearly"
        claim += f" from the average win rate of {self.overall.value:.0%}."
        return Finding(claim.format(_TITLES[by]), " ".join(parts))


def _findings(
    counts: _Counts, concepts: dict[str, Concept], turns: Estimate, no_winner: Estimate
) -> list[Finding]:
    ending = f"{no_winner.percent()} end with no winner"
    ending += ", which lowers every win rate." if no_winner.value > TRUNCATION_LIMIT else "."
    findings = [
        *map(counts.standouts, _TITLES),
        Finding(f"A game lasts {turns.number()} turns.", ending),
    ]
    rare = [
        f"{name.replace('_', ' ')} ({each.games_with.value:.1%})"
        for name, each in concepts.items()
        if each.games_with.high < RARE
    ]
    if rare:
        findings.append(
            Finding(f"Some concepts come up in under {RARE:.0%} of games:", f"{listed(rare)}.")
        )
    return findings


def balance(
    out: PathLike | None = None,
    *,
    agent: Agent | PathLike = "heuristic",
    draft: str = "random",
    preset: str = "quick",
    games: int | None = None,
    seed: int = 0,
    options: Options | None = None,
    content: Content | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> BalanceResult:
    """Play 3,000 games (30,000 if `preset` is full) and write the report to the folder `out`.

    Generals are drafted at random, so that a win rate is the general's own, or by the "agent".
    """
    options, content = checked_setup(options, content)
    one_of("preset", preset, list(PRESETS))
    one_of("draft", draft, list(_DRAFTS))
    games = PRESETS[preset] if games is None else whole_number("games", games, 2, MAX_GAMES)
    seed, game = whole_number("seed", seed, 0), KingdomWarSpec(options, content)
    player, folder = GuardedAgent(agent, game), run_folder(out, "balance")
    require("train")
    travels = can_travel([player])
    inputs = {"game": game, "seed": seed, "random_draft": draft == "random"}
    inputs["agent"] = player.packed if travels else AgentDriver(player.agent, game, player.name)
    jobs = [
        Job(
            count_games,
            inputs | {"deals": [some.start, some.stop]},
            len(some) * game.seconds_a_game,
            travels,
        )
        for some in blocks(games, 60)
    ]
    with claimed(folder), pool("playing", workers, ray, progress=progress) as runner:
        results = runner.results(jobs)
    members = (FACTIONS, PLAYER_KINDS, range(options.seats), content.generals)
    counts = _Counts(
        [each for job in jobs for each in results[job]], dict(zip(_TITLES, members, strict=True))
    )
    possible = (name for name in CONCEPTS if name != "command_egg" or options.command_eggs)
    concepts = {name: counts.concept(name) for name in possible}
    turns, no_winner = mean(counts.of("turns")), rate(1 - counts.of("victory"))
    result = BalanceResult(
        game=game,
        seed=seed,
        agent=player.name,
        draft=draft,
        games=games,
        findings=_findings(counts, concepts, turns, no_winner),
        comparisons=counts.comparisons,
        win_rate=counts.overall,
        groups=counts.groups,
        turns=turns,
        decisions=mean(counts.of("decisions")),
        no_winner=no_winner,
        concepts=concepts,
        report=folder / "report.html",
    )
    _write(result)
    return result


def _write(result: BalanceResult) -> None:
    from duwang_training.reports import charts

    series: dict[str, dict[str, Estimate | None]] = {
        by: {name: group.win_rate for name, group in groups.items()}
        for by, groups in result.groups.items()
    }
    by_rate = sorted(series["general"].items(), key=lambda pair: -pair[1].value if pair[1] else 0)
    series["general"] = dict(by_rate)
    plots = {
        by: charts.bars(rates, f"Win rate by {by}", even=result.win_rate.value)
        for by, rates in series.items()
    }
    tables = {f"win_rate.{by}": rates for by, rates in series.items()}
    tables["games_with"] = {name: each.games_with for name, each in result.concepts.items()}
    tables["per_game"] = {name: each.per_game for name, each in result.concepts.items()}
    tables["game"] = {name: getattr(result, name) for name in ("turns", "decisions", "no_winner")}
    plots["concepts"] = charts.bars(tables["games_with"], "Share of games in which it comes up")
    rows = [
        ({"figure": table, "of": name}, figure)
        for table, figures in tables.items()
        for name, figure in figures.items()
    ]
    write_atomically(result.report.with_suffix(".json"), result.to_json())
    write_csv(result.report.with_suffix(".csv"), rows)
    charts.save(plots, result.report.with_name("plots"))
    page = render("kingdom_war.html", result=result, plots=plots, series=series, titles=_TITLES)
    write_atomically(result.report, page)
