"""How an arm's players come to know its rules."""

import dataclasses
from typing import Any

from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab import convergence, instant, matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.convergence import GAIN, ConvergenceCurve
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Measured
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import all_steps
from duwang_training.lab.work import Work


def adapt(arm: Arm) -> Work[None]:
    """A player that is given, or was trained from nothing, is ready as it is."""
    if arm.plan.adapt == "retrained":
        yield from _retrain(arm)
    elif arm.plan.adapt == "told" and not arm.plan.fixed_games:
        arm.fit_length(Measured.of(arm, (yield instant.pilot(arm))))
    if arm.components:
        yield from arm.components.adapt()


def training_effort(arm: Arm, steps: int) -> float:
    """Rough seconds for one seed."""
    return all_steps(steps, len(arm.plan.retrained)) * arm.plan.slowness / arm.lab.steps_a_second


def _retrain(arm: Arm) -> Work[None]:
    """In rounds that each double the training, until the figures settle or the budget is spent."""
    steps = 0
    for goal in arm.plan.rounds():
        if not arm.plan.rough:
            found = Measured.of(arm, (yield _round_matches(arm, steps)))
            arm.rounds.append((steps, found))
            arm.fit_length(found)
            if _has_settled(arm):
                break
        trained = yield _round_training(arm, steps, goal)
        arm.earlier = arm.players if steps else []
        arm.players, steps = trained, goal
    arm.plan = dataclasses.replace(arm.plan, steps=steps)


def _round_matches(arm: Arm, steps: int) -> list[Job]:
    """The main matches, but smaller. The first are smallest, since a game's length is unknown."""
    part, purpose = 2 if steps else 4, f"after {steps}"
    deals = max(arm.deals // part, 2)
    jobs = matches.self_play(arm, max(arm.plan.games // part, 4), purpose)
    for mechanic in arm.plan.retrained:
        jobs += matches.cost(arm, mechanic, "after", deals, purpose)
    return jobs + matches.gain(arm, deals, purpose)


def _round_training(arm: Arm, steps: int, goal: int) -> list[Job]:
    mechanics = {name: arm.lab.moves_of(name) for name in arm.plan.retrained}
    inputs = {"steps": goal - steps, "mechanics": mechanics}
    inputs |= {"unfamiliar": bool(arm.outside), "first": not steps}
    effort = training_effort(arm, goal - steps)
    return [
        dataclasses.replace(
            arm.job(_train, (number, "retrain", goal), 0, network=network, **inputs), effort=effort
        )
        for number, network in enumerate(arm.players)
    ]


def _train(game: GameSpec, **training: Any) -> Network:
    return lab_of(game).retrain(Retraining(**training))


def _has_settled(arm: Arm) -> bool:
    """No headline figure differs from either of the two rounds before."""
    *earlier, (_, now) = arm.rounds
    if len(earlier) < 2 or arm.outside or convergence.still_gains(now.estimates.get(GAIN)):
        return False
    names = [arm.lab.metrics()[name].figure for name in arm.lab.headline]
    names += [f"cost.{name}.after" for name in arm.plan.retrained]
    return not any(
        convergence.drift(then.estimates[name], now.estimates[name], now.units[name])
        for _, then in earlier[-2:]
        for name in names
    )


def with_drift(final: Measured, arm: Arm) -> Measured:
    """Each main figure's path through the rounds. One that still moves gets a wider interval.

    Each round doubles the training. If a figure's error halves with each doubling, what is left of
    it equals the last change.
    """
    earlier = {steps: each for steps, each in arm.rounds if steps < arm.plan.steps}
    if not earlier:
        return final
    rounds, estimates, paths = list(earlier.values()), dict(final.estimates), {}
    for name in (each for each in final.main_figures() if each in rounds[0].units):
        last = estimates[name]
        drift = convergence.drift(rounds[-1].estimates[name], last, final.units[name])
        last = estimates[name] = last and convergence.widened(last, drift)
        values = [*(each.figures[name] for each in rounds), last.interval() if last else None]
        paths[name] = ConvergenceCurve([*earlier, arm.plan.steps], values, bool(drift), drift)
    return dataclasses.replace(final, estimates=estimates, paths=paths)
