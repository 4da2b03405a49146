"""Finding a change of rules that meets a designer's goals, and confirming it afresh."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence

from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.registry import GameLike
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.lab import matches, rule_search
from duwang_training.lab.arms import Arm, new_to, out_of_range
from duwang_training.lab.exact import is_small
from duwang_training.lab.experiment import effort, experiment, seed_for
from duwang_training.lab.folder import ReportRun, report_run
from duwang_training.lab.game import Lab, Setting, lab_of
from duwang_training.lab.goals import Goals, read_goals
from duwang_training.lab.matchups import MatchupsLike, games_in, with_matchups
from duwang_training.lab.measured import Measured
from duwang_training.lab.mechanics import MechanicsLike
from duwang_training.lab.plan import Plan, planned, with_mechanics
from duwang_training.lab.players import StartingPoint, starting_point
from duwang_training.lab.rule_search import RuleTrial
from duwang_training.lab.tune_report import TuneResult, tune_report
from duwang_training.solver.size import estimate, root_of

MOST_TRIALS = 10_000
# For the quick preset and the full one, by how the players of a trial adapt.
_TRIALS = {"told": (300, 800), "retrained": (64, 160), "given": (32, 96), "learned": (24, 64)}
_MATCHUP_TRIALS = 100, 300  # of instant estimates, each of which plays many seatings
_NODES_A_TRIAL, _MOST_EXTRA_TRIALS = 300_000, 8  # so many take as long to solve as one to learn
_SCREENING_GAMES = 800
_GAMES_IF_EXACT = 16  # of a trial whose goals are all solved; they show only whether it stalls
_FIRST = "first_player_win_rate"
_FINALISTS = 4
_CONFIRMING_GAMES = 12  # times a plan's: it takes this many to fit 49 to 51%


def tune(
    goals: Mapping[str, object] | PathLike,
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: object = None,
    preset: str = "quick",
    mechanics: MechanicsLike | None = None,
    matchups: MatchupsLike | None = None,
    exact: bool = True,
    trials: int | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    agent: Agent | PathLike | None = None,
    seed: int = 0,
    lang: str = "en",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> TuneResult:
    """Search for the smallest change of rules that meets a set of goals.

    The winner is measured again with new players and deals, and a goal is met only if its whole
    interval fits there. If the search is stopped, the same call finishes it. `out`, `game`,
    `rules`, `mechanics`, `matchups`, `exact`, `seeds`, `steps`, `start`, `agent`, `seed`, `lang`,
    `workers`, `ray` and `progress` are as for `balance`.

    Args:
        goals: A goals file, or its content: "goals" gives metrics a "min", a "max" or both, and
            "search", if present, gives the values that each field may take, up to 10,000. The goal
            "matchups" holds for each pair of `matchups`, which the file may give too, and
            "matchup_seats" for the first player within each pair and each mirror.
        preset: "quick"; "full" for more seeds, steps and games; or for Duwang "instant", which
            does not confirm by retraining, and refuses a search beyond the start's range.
        trials: The variants to try, up to 10,000; by default 300, or 800 if full. If the search
            leaves the start's range, its variants need retraining, and those are 64 and 160.
            Where nobody is retrained, they are 32 and 96, and where players learn from nothing,
            24 and 64. A game that is solved gets up to 8 times those. Instant estimates of
            matchups get 100 and 300.
        games: As for `balance`. Each stage plays a multiple of them.

    Returns:
        A `TuneResult`.

    Example:
        >>> goals = {"goals": {"turns": {"max": 5}}, "search": {"start_hp": [1]}}
        >>> tune(goals, rules={"start_hp": 9}, trials=4, seeds=2, steps=0, games=8).changes
        {'start_hp': 1}
    """
    spec, seed = game_for([start, agent], game, rules), whole_number("seed", seed, 0)
    lab = lab_of(spec)
    plan = planned(lab, preset, seeds, steps, games, exact=exact, agent=agent)
    if mechanics is not None:
        plan = with_mechanics(plan, lab, mechanics)
    wanted = read_goals(goals, lab, matchups)
    plan = dataclasses.replace(plan, matchups=wanted.matchups)
    lab.rules_files()  # rules that no file can hold are refused before the work
    begun = starting_point(lab, plan, start, agent)
    stages = _Stages(with_matchups(lab, plan.matchups), wanted, begun, plan, seed)
    quick, full = stages.usual_trials()
    if trials is None:
        trials = full if preset == "full" else quick
    trials = whole_number("trials", trials, 1, MOST_TRIALS)

    request = spec.setup(), wanted, trials, begun.name
    with report_run(out, "tune", request, plan, seed, lang, workers, ray, progress) as run:
        return _search(stages, wanted, trials, run)


def _search(stages: "_Stages", goals: Goals, trials: int, run: ReportRun) -> TuneResult:
    """Screen many variants cheaply, run off the leaders, and confirm the winner."""
    arms = {"screen": min(trials, goals.variants()), "run-off": _FINALISTS, "confirm": 1}
    run.jobs.expect(stages.effort(arms))
    screen = functools.partial(stages.trials, "screen", run.jobs)
    screened = rule_search.search(goals, screen, stages.allows, trials, derive(run.seed, "search"))
    leaders = [each.changes for each in screened[: _FINALISTS - 1]]
    if (nearest := min(screened, key=RuleTrial.nearness).changes) not in leaders:
        leaders.append(nearest)
    finalists = rule_search.ranked(stages.trials("run-off", run.jobs, leaders))
    run.jobs.expect(0)

    confirmations: list[tuple[Setting, Measured]] = []
    for trial in rule_search.worth_confirming(finalists):
        (found,) = stages.measure("confirm", [trial.changes], run.jobs)
        confirmations.append((trial.changes, found))
        if not goals.shortfall(found.metrics()):
            break
    changes, confirmed = min(confirmations, key=lambda each: goals.shortfall(each[1].metrics()))
    report = tune_report(run, confirmed, goals, changes, len(confirmations), finalists, screened)
    return run.write(*report)


class _Stages:
    """The arms and matches of each stage of a search."""

    def __init__(self, lab: Lab, goals: Goals, start: StartingPoint, plan: Plan, seed: int) -> None:
        self._lab, self._goals, self._start, self._seed = lab, goals, start, seed
        figures = {lab.metrics()[name].figure for name in goals.by_metric}
        # A seating gives its share of a matchup as the first seat's win rate.
        self._needed = {_FIRST if each.startswith("matchup.") else each for each in figures}
        self._costs = [
            (mechanic, when)
            for mechanic in lab.main_mechanics
            for when in ("before", "after")
            if f"cost.{mechanic}.{when}" in figures
        ]
        adapted = tuple(mechanic for mechanic, when in self._costs if when == "after")
        self._plan = dataclasses.replace(plan, retrained=adapted)
        self._plans = _plans(self._plan, lab)

    def _outside(self, changes: Setting) -> list[str]:
        if not self._start.checkpoint:
            return []
        return new_to(self._start.checkpoint, self._lab.changed(changes), self._plan)

    def usual_trials(self) -> tuple[int, int]:
        """For the quick preset and the full one. The smaller a solved game is, the more."""
        game, plan, screening = self._lab.game, self._plan, self._usual_screening()
        quick, full = _TRIALS[screening]
        if screening == "told" and plan.matchups:
            return _MATCHUP_TRIALS
        if screening == "learned" and plan.exact and is_small(game):
            solves = len(plan.matchups.seatings(game.seats)) if plan.matchups else 1
            nodes = solves * estimate(root_of(game), _NODES_A_TRIAL, deepest=0)[0]
            factor = min(max(int(_NODES_A_TRIAL // (nodes + 1)), 1), _MOST_EXTRA_TRIALS)
            return factor * quick, factor * full
        return quick, full

    def _usual_screening(self) -> str:
        """How the players of most trials adapt. An instant search must stay within the range."""
        if self._lab.start is None and self._plan.adapt == "retrained":
            return "learned"
        if not self._lab.instant_errors:
            return self._plan.adapt
        singles = [{name: value} for name, values in self._goals.search.items() for value in values]
        for changes in [{}, *singles]:
            reasons = []
            with contextlib.suppress(InputError):  # it may fit only beside another change
                reasons = self._outside(changes)
            if reasons and self._plan.instant:
                raise out_of_range(self._start, reasons)
            if reasons:
                return "retrained"
        return "told"

    def allows(self, changes: Setting) -> bool:
        """Changes that are each possible, and in range, may not be so together."""
        try:
            games_in(lab_of(self._lab.changed(changes)), self._plan.matchups)
        except InputError:
            return False
        return not (self._plan.instant and self._outside(changes))

    def _arm(self, stage: str, changes: Setting) -> Arm:
        game, plan = self._lab.changed(changes), self._plans[stage]
        if stage == "screen" and self._lab.instant_errors and not self._outside(changes):
            games = plan.games if plan.fixed_games else _SCREENING_GAMES
            plan = dataclasses.replace(plan, adapt="told", steps=0, games=games)
        if plan.matchups and plan.instant:
            # With the same deals for all variants, only the seatings that change are played again.
            games = plan.games if plan.fixed_games else plan.games // 2
            plan = dataclasses.replace(plan, games=games, fixed_games=True)
            return Arm(game, self._start, plan, derive(self._seed, stage))
        return Arm(game, self._start, plan, seed_for(game, self._seed, stage))

    def _matches(self, arm: Arm) -> list[Job]:
        known = arm.plan.rough and arm.exact and self._needed <= arm.exact.figures.keys()
        jobs = matches.self_play(arm, _GAMES_IF_EXACT if known else 0)
        for mechanic, when in self._costs:
            jobs += matches.cost(arm, mechanic, when)
        return jobs if arm.plan.rough else jobs + matches.strength(arm)

    def measure(self, stage: str, variants: Sequence[Setting], pool: Pool) -> list[Measured]:
        return experiment([self._arm(stage, each) for each in variants], self._matches, pool)

    def trials(self, stage: str, pool: Pool, variants: Sequence[Setting]) -> list[RuleTrial]:
        sizes = {name: each.seeds * each.games for name, each in self._plans.items()}
        narrowing = math.sqrt(sizes["run-off"] / sizes["confirm"])
        if stage == "screen":
            narrowing = rule_search.SCREEN_NARROWING
        return [
            rule_search.judged(changes, self._goals, found.figures | found.metrics(), narrowing)
            for changes, found in zip(variants, self.measure(stage, variants, pool), strict=True)
        ]

    def effort(self, arms: Mapping[str, int]) -> float:
        """Of so many arms at each stage."""
        return sum(n * effort([self._arm(stage, {})], self._matches) for stage, n in arms.items())


def _plans(plan: Plan, lab: Lab) -> dict[str, Plan]:
    games, rough = plan.games, dataclasses.replace(plan, rough=True)
    if plan.adapt == "given":  # whose games are all the work, and may be slow
        fewest = min(games, 100)
        sizes = max(games // 10, fewest), max(games // 3, fewest), 2 * games
    elif lab.start is None:  # whose games are slow, and whose training is most of the work
        sizes = max(games // 2, 2), games, 4 * games
    else:
        sizes = 2 * games, 4 * games, _CONFIRMING_GAMES * games
    steps = plan.steps // 2 if lab.start is None else plan.steps
    return {
        "screen": dataclasses.replace(rough, seeds=1, steps=plan.steps // 4, games=sizes[0]),
        "run-off": dataclasses.replace(
            rough, seeds=min(plan.seeds, 2), steps=steps, games=sizes[1]
        ),
        "confirm": dataclasses.replace(plan, games=sizes[2]),
    }
