"""Who wins Kingdom War when one agent plays every seat, and how often each concept comes up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents import Agent
from duwang_env import InputError
from duwang_env.core.errors import one_of, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.block_jobs import Block, block_job
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import Schedule, blocks
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.games.kingdom_war import control as controls
from duwang_training.games.kingdom_war.cards import card_figures, card_kinds
from duwang_training.games.kingdom_war.event_counts import (
    CONCEPTS,
    OTHER_FACTIONS,
    PLAYER_KINDS,
    after_own_draft,
    after_random_draft,
)
from duwang_training.games.kingdom_war.results import WarResult
from duwang_training.games.kingdom_war.trials import check_clean
from duwang_training.games.kingdom_war.worth_report import WorthResult, worth_report
from duwang_training.jobs.pool import Pool
from duwang_training.lab.event_counts import EventCounts, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure
from duwang_training.lab.leftovers import Files, files_line, report_run
from duwang_training.reports import render
from duwang_training.reports.findings import RARE, Finding, bullets, listed, too_few_games, words
from duwang_training.reports.tables import csv_table
from duwang_training.stats.intervals import Estimate, rate
from duwang_training.stats.seed_estimates import SeedEstimate

PRESETS = {"quick": 3000, "full": 30_000}
MOST_GAMES = 10_000_000
IMPLIED_CONTROL = False  # other options, such as the seats, are seldom meant as a variant
_DRAFTS = {"random": after_random_draft, "agent": after_own_draft}
_GAMES_A_JOB = 60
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
    """The result of `balance` for Kingdom War.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`. If there are too
            few games to go by, the first says so.
        win_rate: How often any one seat wins.
        groups: By "faction", "kind", "seat" and "general", each one's `seats` and `win_rate`.
        turns: The length of a game. `decisions` gives it in moves.
        no_winner: The share of games that nobody wins.
        concepts: For each part of the rules, the `games_with` it and its count `per_game`.
        comparisons: How many groups the findings are corrected for.
        figures: The win rates and lengths again, and those of each kind of card, by dotted names.
        control: If one was asked for, its `options`, `content` and `figures`, and the
            `differences`.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "kingdom-war-balance/1"

    agent: str
    draft: str
    games: int
    findings: list[Finding]
    comparisons: int
    win_rate: Estimate
    groups: dict[str, dict[str, Group]]
    turns: Estimate
    decisions: Estimate
    no_winner: Estimate
    concepts: dict[str, Concept]
    report: Path
    figures: dict[str, Estimate | None] = field(default_factory=dict)
    control: controls.Control | None = None

    def __str__(self) -> str:
        return "\n".join([*bullets(self.findings), "", files_line(self.report)])


class _WinRates:
    def __init__(self, counts: EventCounts, game: KingdomWarSpec) -> None:
        factions = (*game.content.kingdoms, *OTHER_FACTIONS)
        members: list[Iterable[object]] = [factions, PLAYER_KINDS, range(game.seats)]
        members.append(game.content.generals)
        self._counts, self.overall = counts, rate(counts["wins.all.all"], counts["seats.all.all"])
        self.groups = {
            by: {str(name): self._group(f"{by}.{name}") for name in names}
            for by, names in zip(_TITLES, members, strict=True)
        }
        self.comparisons = sum(map(len, self.groups.values()))

    def _group(self, name: str) -> Group:
        seats = self._counts[f"seats.{name}"]
        return Group(int(seats.sum()), share(self._counts[f"wins.{name}"], seats))

    def standouts(self, by: str) -> Finding:
        """The average's own error is small beside a group's, but is allowed for."""
        above, below, unjudged = list[str](), list[str](), 0
        for name, group in self.groups[by].items():
            if not group.win_rate or np.count_nonzero(self._counts[f"seats.{by}.{name}"]) < _FEWEST:
                unjudged += 1
                continue
            gap = SeedEstimate.over([group.win_rate]) - SeedEstimate.over([self.overall])
            clear = gap.interval(self.comparisons)
            if not clear.low <= 0 <= clear.high:
                text = f"{words(name)} ({group.win_rate.value:.0%})"
                (above if gap.value > 0 else below).append(text)
        sides = {"Above it": above, "Below it": below}
        parts = [f"{side}: {listed(names)}." for side, names in sides.items() if names]
        total, title = len(self.groups[by]), _TITLES[by]
        claim = f"{'Some' if parts else 'No'} {title} differ clearly"
        claim += f" from the average win rate of {self.overall.value:.0%}."
        if not parts and (unjudged > total / 2 or too_few_games(len(self._counts["games"]))):
            claim = f"There is too little data to compare the {title}."
        if unjudged:
            parts.append(f"Left out, with under {_FEWEST} games: {unjudged} of {total}.")
        return Finding(claim, " ".join(parts))


def _concept(counts: EventCounts, name: str) -> Concept:
    return Concept(rate(counts[name] > 0), counts.per_game(name) if counts[name].any() else None)


def _findings(
    rates: _WinRates, concepts: dict[str, Concept], turns: Estimate, no_winner: Estimate
) -> list[Finding]:
    ending = f"{no_winner.percent()} end with no winner"
    ending += ", which lowers every win rate." if no_winner.value > TRUNCATION_LIMIT else "."
    findings = [
        *map(rates.standouts, _TITLES),
        Finding(f"A game lasts {turns.number()} turns.", ending),
    ]
    rare = [
        f"{words(name)} ({each.games_with.value:.1%})"
        for name, each in concepts.items()
        if each.games_with.high < RARE
    ]
    if rare:
        findings.append(
            Finding(f"Some concepts come up in under {RARE:.0%} of games:", f"{listed(rare)}.")
        )
    return findings


def counted(player: GuardedAgent, seed: int, games: int, draft: str, runner: Pool) -> EventCounts:
    schedule = Schedule(player.game, seed, ((0,) * player.game.seats,))
    jobs = [
        block_job(schedule, [player], deals, counter=_DRAFTS[draft])
        for deals in blocks(games, _GAMES_A_JOB)
    ]
    counts = {}
    for job, result in runner.run(jobs):
        block = Block.of(result)
        check_clean(player.name, block.faults[0])
        counts[job] = block.counts
    return EventCounts(each for job in jobs for each in counts[job])


def main_figures(counts: EventCounts, game: KingdomWarSpec) -> dict[str, Figure]:
    """The few that sum a game up, for a sweep or a control."""
    rates = _WinRates(counts, game)
    figures = {name: Figure(NUMBER, counts.per_game(name)) for name in ("turns", "decisions")}
    figures["no_winner"] = Figure(SHARE, rate(1 - counts["victory"]))
    figures["win_rate"] = Figure(SHARE, rates.overall)
    for by, name in [("seat", "0"), *(("faction", each) for each in rates.groups["faction"])]:
        figures[f"{by}.{name}.win_rate"] = Figure(SHARE, rates.groups[by][name].win_rate)
    return figures


def _figures(counts: EventCounts, game: KingdomWarSpec) -> dict[str, Figure]:
    groups = {
        f"{by}.{name}.win_rate": Figure(SHARE, group.win_rate)
        for by, groups in _WinRates(counts, game).groups.items()
        for name, group in groups.items()
    }
    return main_figures(counts, game) | groups | card_figures(counts, game.content)


def checked_games(preset: str, games: int | None) -> int | None:
    one_of("preset", preset, list(PRESETS))
    return None if games is None else whole_number("games", games, 2, MOST_GAMES)


def report(
    game: KingdomWarSpec,
    out: PathLike | None,
    *,
    preset: str,
    games: int | None,
    seed: int,
    place: dict[str, Any],
    agent: Agent | PathLike = "heuristic",
    draft: str = "random",
    general: str | Sequence[str] | None = None,
    control: Any = None,
    control_content: Any = None,
) -> BalanceResult | WorthResult:
    """`duwang_training.balance` for this game."""
    game.content._check_enough(game.rules)
    games = checked_games(preset, games)
    one_of("draft", draft, list(_DRAFTS))
    players = controls.players(game, agent, control, control_content)
    if general is not None:
        if draft != "random":
            raise InputError("draft does not go with general: a worth needs a random draft")
        return worth_report(players, general, out, preset, games, seed, place)
    player, games = players[0], games or PRESETS[preset]
    request = game.setup(), player.name, player.fingerprint(), draft, games, seed
    request += tuple(each.game.setup() for each in players[1:])  # type: ignore[assignment]
    with report_run(out, "balance", request, **place) as run:
        run.jobs.expect(games * sum(p.game.seconds_a_game * p.slowdown for p in players))
        counts = counted(player, seed, games, draft, run.jobs)
        rates, figures = _WinRates(counts, game), _figures(counts, game)
        possible = (name for name in CONCEPTS if name != "command_egg" or game.rules.command_eggs)
        concepts = {name: _concept(counts, f"concept.{name}") for name in possible}
        turns, no_winner = counts.per_game("turns"), rate(1 - counts["victory"])
        compared, changes = None, list[Finding]()
        for other in players[1:]:
            spec: Any = other.game
            theirs = _figures(counted(other, derive(seed, "control"), games, draft, run.jobs), spec)
            compared, changes = controls.compare(figures, theirs, spec, main_figures(counts, game))
        result = BalanceResult(
            game=game,
            seed=seed,
            mismatches=controls.mismatches_of(players),
            agent=player.name,
            draft=draft,
            games=games,
            findings=too_few_games(games) + changes + _findings(rates, concepts, turns, no_winner),
            comparisons=rates.comparisons,
            win_rate=rates.overall,
            groups=rates.groups,
            turns=turns,
            decisions=counts.per_game("decisions"),
            no_winner=no_winner,
            concepts=concepts,
            report=run.report,
            figures={name: each.estimate for name, each in figures.items()},
            control=compared,
        )
        run.write(result, _files(result, figures))
    return result


def _files(result: BalanceResult, all_figures: dict[str, Figure]) -> Files:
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
    kinds = card_kinds(result.game.content)  # type: ignore[attr-defined]
    for name in ("worth", "uses", "discarded"):
        tables[f"card.{name}"] = {kind: result.figures[f"card.{kind}.{name}"] for kind in kinds}
    if result.control:
        tables |= {"control": result.control.figures, "change": dict(result.control.differences)}
    rows = [
        ({"figure": table, "of": name}, figure)
        for table, figures in tables.items()
        for name, figure in figures.items()
    ]
    values = {"result": result, "plots": plots, "series": series, "titles": _TITLES}
    page = render("kingdom_war.html", __package__, kinds=kinds, units=all_figures, **values)
    return {"report.html": page, "report.csv": csv_table(rows), **charts.files(plots)}
