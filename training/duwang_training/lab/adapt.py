"""How an arm's players come to know its rules."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import msgspec

from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab import convergence, exact, instant, matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.convergence import GAIN
from duwang_training.lab.exact_player import Solution
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import all_steps
from duwang_training.lab.players import Player
from duwang_training.lab.pooling import readings
from duwang_training.lab.sharpening import LIKELIEST_ONLY, MEASURING, is_open_with_chance, sharpened
from duwang_training.lab.work import Work


def adapt(arm: Arm) -> Work[None]:
    """A player that is given is ready as it is."""
    if arm.plan.adapt == "retrained" and arm.plan.exact and exact.is_small(arm.game):
        yield from _solve(arm)
    if arm.plan.adapt == "retrained":
        yield from _retrain(arm)
    elif arm.plan.adapt == "from_nothing":
        arm.players = _at_their_best(arm, arm.players)
    elif arm.plan.adapt == "told" and not arm.plan.fixed_games:
        arm.fit_length(Measured.of(arm, (yield from readings(arm, instant.pilot))))


def training_effort(arm: Arm) -> float:
    """Rough seconds for the whole budget of all the seeds."""
    return arm.plan.seeds * _effort(
        arm, arm.plan.steps if arm.start.checkpoint else sum(_rounds(arm))
    )


def _effort(arm: Arm, steps: int) -> float:
    """Rough seconds for one seed."""
    return all_steps(steps, len(arm.plan.retrained)) * arm.plan.slowness / arm.lab.steps_a_second


def _solve(arm: Arm) -> Work[None]:
    job = arm.job(exact.solved, ("solve",), 0, mechanics=_mechanics(arm))
    (found,) = yield [dataclasses.replace(job, effort=training_effort(arm))]
    if found is None:
        return
    arm.players, arm.exact = [Solution(**found[0])], msgspec.convert(found[1], Reading)
    games = arm.plan.seeds * arm.plan.games
    arm.plan = dataclasses.replace(arm.plan, adapt="solved", seeds=1, steps=0, games=games)


def _retrain(arm: Arm) -> Work[None]:
    """In rounds that each double the training, until the figures settle or the budget is spent."""
    steps, networks, afresh = 0, arm.players, not arm.start.checkpoint
    for goal in _rounds(arm):
        if not arm.plan.rough and (steps or not afresh):
            question = functools.partial(_round_matches, steps=steps)
            found = Measured.of(arm, (yield from readings(arm, question)))
            arm.rounds.append((steps, found))
            arm.fit_length(found)
            if _has_settled(arm):
                break
        trained = yield _round_training(arm, networks, 0 if afresh else steps, goal)
        networks = networks if afresh else trained
        arm.earlier = arm.players if steps else []
        arm.players, steps = _at_their_best(arm, trained), goal
    arm.plan = dataclasses.replace(arm.plan, steps=steps)


def _rounds(arm: Arm) -> list[int]:
    """Learning from nothing goes best in one stretch, so each of its rounds starts afresh. The
    shorter one is there to show how much a doubling still changes."""
    steps = arm.plan.steps
    if arm.start.checkpoint or arm.plan.rough or steps < 2:
        return arm.plan.rounds()
    return [steps // 2, steps]


def _at_their_best(arm: Arm, networks: Sequence[Any]) -> list[Player]:
    """A shipped network that stays within its range was never loosened to explore."""
    if arm.plan.adapt == "retrained" and arm.lab.start and not arm.outside:
        return list(networks)
    cutoff = LIKELIEST_ONLY if is_open_with_chance(arm.game) else MEASURING
    return [sharpened(each, cutoff) for each in networks]


def _mechanics(arm: Arm) -> dict[str, list[int] | None]:
    return {name: arm.lab.moves_of(name) for name in arm.plan.retrained}


def _round_matches(arm: Arm, steps: int) -> list[Job]:
    """The main matches, but smaller. The first are smallest, since a game's length is unknown."""
    part, purpose = 2 if steps else 4, f"after {steps}"
    deals = max(arm.deals // part, 2)
    jobs = matches.self_play(arm, max(arm.plan.games // part, 4), purpose)
    for mechanic in arm.plan.retrained:
        jobs += matches.cost(arm, mechanic, "after", deals, purpose)
    return jobs + matches.gain(arm, deals, purpose)


def _round_training(arm: Arm, networks: Sequence[Player], steps: int, goal: int) -> list[Job]:
    inputs = {"steps": goal - steps, "mechanics": _mechanics(arm)}
    inputs |= {"unfamiliar": bool(arm.outside), "first": not steps}
    inputs |= {"seatings": list(arm.seated.values())}
    effort = _effort(arm, goal - steps)
    return [
        dataclasses.replace(
            arm.job(_train, (number, "retrain", goal), 0, network=network, **inputs), effort=effort
        )
        for number, network in enumerate(networks)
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
        convergence.drift(then.estimates[name], now.estimates[name], now.units[name], len(names))
        for _, then in earlier[-2:]
        for name in names
    )
