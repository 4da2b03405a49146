"""The instant preset, with rough figures on the way to its own. It runs in a `Worker`."""

import dataclasses
import functools
from typing import Any

from threadpoolctl import threadpool_limits

from duwang_app.workbench.comparison import comparison
from duwang_app.workbench.worker import Channel
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.cache import Cache
from duwang_training.jobs.job import Job, key, packed, unpacked
from duwang_training.lab.findings import Analysis
from duwang_training.lab.game_lab import lab_of
from duwang_training.lab.instant import InstantExperiment, estimated
from duwang_training.lab.plan import Plan
from duwang_training.lab.results import StartingPoint, starting_point
from duwang_training.lab.summary import Summary

MOST_VARIANTS = 64  # whose figures are held in memory
_PREVIEW_GAMES = 400

_cache = functools.cache(Cache)
_starts: dict[str, StartingPoint] = {}  # by game
_estimates: dict[tuple[str, Plan], "_Matches"] = {}  # the least recently used first


class _Matches:
    """Those that `balance` plays for one side of an instant report, and a preview.

    The pilot sizes the rest. It and then the preview stand in for the long match of self-play.
    """

    def __init__(self, game: GameSpec, plan: Plan) -> None:
        self._game, self._lab = game, lab_of(game)
        self._seed = derive(0, "variant" if game.changes() else "control")  # as in `balance`
        self._experiment = InstantExperiment(game, _starts[game.name], plan, self._seed)
        self.waiting, self.played = [self._experiment.pilot()], 0
        self._costs: list[Any] = []
        self._self_play: Any = None  # the latest match of it
        self.games = 0  # in that match
        self.summary = Summary(self._lab, {}, {}, {})

    def _after_pilot(self) -> list[Job]:
        plan, jobs = self._experiment.plan, self._experiment.everything().jobs
        if plan.games < 2 * _PREVIEW_GAMES:
            return list(jobs)
        small, seed = dataclasses.replace(plan, games=_PREVIEW_GAMES), derive(self._seed, "preview")
        preview = InstantExperiment(self._game, _starts[self._game.name], small, seed)
        return [*preview.play(examples=True).jobs, *jobs]

    def play_next(self, channel: Channel) -> None:
        job = self.waiting[0]
        if (data := _cache().recall(name := key(job.work, job.inputs))) is None:
            with channel.interruptible():
                result = job.work(**job.inputs)
            _cache().keep(name, data := packed(result))
        del self.waiting[0]
        self.played += 1
        if job.work is self._lab.self_play:
            self._self_play, self.games = unpacked(data), 2 * job.inputs["deals"]
        else:
            self._costs.append(unpacked(data))
        if self.played == 1:
            self._experiment.note_round([self._self_play])
            self.waiting = self._after_pilot()
        self.summary = estimated(self._lab, [*self._costs, self._self_play])


def _warm_up(game: GameSpec, plan: Plan) -> None:
    """Load the agent and the compiled code, which must not be broken off halfway."""
    threadpool_limits(1)
    start = starting_point(lab_of(game), None)
    least = dataclasses.replace(plan, games=4, retrained=plan.retrained[:1])
    for job in InstantExperiment(game, start, least, 0).everything().jobs:
        job.work(**job.inputs)
    _starts[game.name] = start


def _matches_for(game: GameSpec, plan: Plan) -> _Matches:
    name = str(game.fingerprint()), plan
    matches = _estimates.pop(name) if name in _estimates else _Matches(game, plan)
    _estimates[name] = matches
    if len(_estimates) > MOST_VARIANTS:
        del _estimates[next(iter(_estimates))]
    return matches


def _changes(ours: Summary, control: Summary, plan: Plan) -> dict[str, Any]:
    """The corrected differences, in the figures that both sides have so far."""
    shared = {name: each for name, each in ours.estimates.items() if name in control.estimates}
    if not shared:
        return {}
    retrained = tuple(name for name in plan.retrained if f"cost.{name}.after" in shared)
    studied = dataclasses.replace(ours, estimates=shared)
    return Analysis(studied, control, dataclasses.replace(plan, retrained=retrained)).changes


def _state(ours: _Matches, control: _Matches, plan: Plan) -> dict[str, Any]:
    studied, sides = ours.summary, {ours, control}
    changes = {} if ours is control else _changes(studied, control.summary, plan)
    done, left = sum(each.played for each in sides), sum(len(each.waiting) for each in sides)
    return comparison(studied.lab, studied.figures(), control.summary.figures(), changes) | {
        "games": ours.games,
        "control_games": control.games,
        "rough": ours.played < 2,
        "progress": done / (done + left) if all(each.played for each in sides) else 0,
        "examples": {kind: each["record"] for kind, each in studied.games.items()},
    }


def estimate(channel: Channel, game: GameSpec, plan: Plan) -> None:
    """Send the figures so far after each match. Finished matches outlast a cancellation."""
    usual = game.with_rules({})
    if game.name not in _starts:
        _warm_up(usual, plan)
    ours, control = _matches_for(game, plan), _matches_for(usual, plan)
    channel.send(_state(ours, control, plan))
    while unfinished := [each for each in (ours, control) if each.waiting]:
        min(unfinished, key=lambda each: each.played).play_next(channel)
        channel.send(_state(ours, control, plan))
