"""An experiment: in each arm the players adapt, and then play the matches that a question asks for.

Every command of the lab is a choice of arms and a question.
"""

import dataclasses
import hashlib
from collections.abc import Iterable, Sequence

from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.pool import Pool
from duwang_training.lab import allowance
from duwang_training.lab.adapt import adapt, training_effort
from duwang_training.lab.arms import Arm
from duwang_training.lab.exact_player import Solution
from duwang_training.lab.measured import Measured
from duwang_training.lab.pooling import Question, pooled, readings
from duwang_training.lab.work import Work, finish, together


def experiment(
    arms: Sequence[Arm], question: Question, pool: Pool, *, follow_up: bool = False
) -> list[Measured]:
    """With `follow_up`, the game's lab may look further into what the first arm shows."""
    works = (_measure(arm, question, follow_up and arm is arms[0]) for arm in arms)
    return finish(together(works), pool)


def _measure(arm: Arm, question: Question, follow_up: bool = False) -> Work[Measured]:
    if arm.plan.matchups and arm.seatings:
        each_found = yield from together(_measure(each, question) for each in arm.seatings.values())
        return pooled(arm, arm.plan.matchups, dict(zip(arm.seatings, each_found, strict=True)))
    yield from adapt(arm)
    results = yield from readings(arm, lambda each: question(each) + allowance.checks(each))
    if arm.components:
        results += yield from arm.components.measure()
    found = Measured.of(arm, results)
    if follow_up and (more := (yield from arm.lab.follow_up(arm, found))):
        found = Measured.of(arm, results + more)
    if solutions := [each for each in arm.players if isinstance(each, Solution)]:
        found = dataclasses.replace(found, networks=solutions)
    if arm.components:
        found = dataclasses.replace(found, generals=arm.components.reports(found))
    return found.by_deals_alone() if arm.plan.rough else allowance.with_error(found, arm)


def effort(arms: Iterable[Arm], question: Question) -> float:
    """Rough seconds on one core, for the time left. It includes the whole budget of retraining."""
    total = 0.0
    for arm in (each for whole in arms for each in whole.seatings.values() or [whole]):
        jobs = next(readings(arm, question), [])
        if arm.components:
            jobs += next(arm.components.measure(), [])
        total += sum(each.effort for job in jobs for each in (job, *job.needs()))
        if arm.plan.adapt == "retrained":
            total += training_effort(arm)
    return total


def seed_for(game: GameSpec, seed: int, purpose: str = "") -> int:
    """By the rules and not by their place in a list, so that a longer list reuses what it can."""
    return derive(seed, purpose, hashlib.sha256(repr(game.setup()).encode()).hexdigest()[:16])
