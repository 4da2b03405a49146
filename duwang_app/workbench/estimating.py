"""The instant preset, with rough figures on the way to its own. It runs in a `Worker`."""

import contextlib
import dataclasses
import functools

from threadpoolctl import threadpool_limits

from duwang_app.workbench.comparison import comparison, matchup_table
from duwang_app.workbench.worker import Channel
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.pool import Pool, pool
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.balance import everything, report_arms
from duwang_training.lab.changes import changes_from, differences
from duwang_training.lab.experiment import experiment
from duwang_training.lab.game import lab_of
from duwang_training.lab.matchup_report import matchup_findings
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import StartingPoint, starting_point
from duwang_training.lab.preview import RunningEstimate

MOST_VARIANTS = 64  # whose figures are held in memory

_lasting = contextlib.ExitStack()


@functools.cache
def _jobs() -> Pool:
    """It works in this process, and lasts as long."""
    return _lasting.enter_context(pool("estimate", 1, None, progress=False))


@functools.cache
def _warm_start(game: GameSpec, plan: Plan) -> StartingPoint:
    """Load the agent and the compiled code, which must not be broken off halfway."""
    threadpool_limits(1)
    start = starting_point(lab_of(game), plan)
    least = dataclasses.replace(plan, games=4, retrained=plan.retrained[:1])
    for job in everything(Arm(game, start, least, 0)):
        job.work(**job.inputs)
    return start


@functools.lru_cache(MOST_VARIANTS)
def _matches_for(game: GameSpec, plan: Plan) -> RunningEstimate:
    return RunningEstimate(game, _warm_start(game.with_rules({}), plan), plan)


def _state(ours: RunningEstimate, control: RunningEstimate) -> dict[str, object]:
    studied, sides = ours.measured, {ours, control}
    changes = {} if ours is control else differences(changes_from(control.measured, studied))
    done, left = sum(each.played for each in sides), sum(len(each.waiting) for each in sides)
    return comparison(studied.lab, studied.figures, control.measured.figures, changes) | {
        "games": ours.games,
        "control_games": control.games,
        "rough": ours.played < 2,
        "progress": done / (done + left) if all(each.played for each in sides) else 0,
        "examples": {kind: each.record for kind, each in studied.examples.items()},
    }


def estimate(channel: Channel, game: GameSpec, plan: Plan) -> None:
    """Send the figures so far after each match. Finished matches outlast a cancellation."""
    ours, control = _matches_for(game, plan), _matches_for(game.with_rules({}), plan)
    channel.send(_state(ours, control))
    while unfinished := [each for each in (ours, control) if each.waiting]:
        behind = min(unfinished, key=lambda each: each.played)
        with channel.interruptible():
            (result,) = _jobs().results(behind.waiting[:1]).values()
        behind.add(result)
        channel.send(_state(ours, control))


def estimate_matchups(channel: Channel, game: GameSpec, plan: Plan) -> None:
    """Send the table of who beats whom, once every pair has played."""
    assert plan.matchups
    start = _warm_start(game.with_rules({}), dataclasses.replace(plan, matchups=None))
    arms = report_arms(game, None, start, plan, seed=0)
    with channel.interruptible():
        (found,) = experiment(arms, matches.self_play, _jobs())
    games = found.plan.games * len(arms[0].seated)
    channel.send(
        matchup_table(plan.matchups, found.figures, matchup_findings(found, plan.matchups))
        | {"games": games, "progress": 1, "examples": {}}
    )
