"""The figures of a table of matchups, from those of its seatings."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Callable, Mapping
from typing import get_args

from duwang_training.jobs.job import Job
from duwang_training.lab import cautions
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import SHARE, Figure, Unit
from duwang_training.lab.matches import with_every_counter
from duwang_training.lab.matchups import Matchups, Seating, figure_of, seatings_of, with_matchups
from duwang_training.lab.measured import Measured, Reading, Standing
from duwang_training.lab.work import Work, together
from duwang_training.stats.seed_estimates import SeedEstimate

Question = Callable[[Arm], list[Job]]  # each job gives a `Reading`
Estimates = dict[str, SeedEstimate | None]

_COUNTED = (".per_game", ".games_with")
_OF_A_RESTRICTION = ("cost.", "reward_cost.", "truncated.")


def readings(arm: Arm, question: Question) -> Work[list[Reading]]:
    """The results of an arm's matches.

    A player that serves every seating carries its faults into all of them. So each seed's seatings
    are pooled first, and the spread of the seeds is then that of the pooled figures.
    """
    if not arm.seated:
        return with_every_counter((yield question(arm)))
    seeds = range(len(arm.players))
    return (yield from together(_of_one_seed(arm, number, question) for number in seeds))


def _of_one_seed(arm: Arm, number: int, question: Question) -> Work[Reading]:
    assert arm.plan.matchups
    arms = {seating: arm.at(seating, number) for seating in arm.seated}
    results = yield from together(readings(each, question) for each in arms.values())
    found = dict(zip(arms, map(Measured.of, arms.values(), results), strict=True))
    estimates, units = _figures(arm.plan.matchups, found)
    figures = {
        n: Figure(units[n], each.interval() if each else None) for n, each in estimates.items()
    }
    return Reading(figures, _counts(found))


def pooled(arm: Arm, matchups: Matchups, found: Mapping[Seating, Measured]) -> Measured:
    """Of seatings that each had players of their own."""
    estimates, units = _figures(matchups, found)
    # The report gives the cautions and the method of the arm that has most to doubt.
    worst = max(found.values(), key=_doubt)
    return dataclasses.replace(
        worst,
        lab=with_matchups(arm.lab, matchups),
        plan=dataclasses.replace(worst.plan, matchups=matchups, retrained=arm.plan.retrained),
        estimates=estimates,
        units=units,
        counts=_counts(found),
        networks=[],
        seatings=found,
        paths={},
    )


def _doubt(arm: Measured) -> tuple[int, int]:
    standing = get_args(Standing).index(arm.standing) if arm.standing else 0
    return standing, len(cautions.every_caution(arm))


def _counts(found: Mapping[Seating, Measured]) -> dict[str, int]:
    return dict(sum((Counter(each.counts) for each in found.values()), Counter[str]()))


def _figures(
    matchups: Matchups, found: Mapping[Seating, Measured]
) -> tuple[Estimates, dict[str, Unit]]:
    """The matchups, each value's own costs, and every other figure's mean over the seatings."""
    arms = list(found.values())
    units = {name: unit for each in arms for name, unit in each.units.items()}
    estimates = {name: _mean(name, arms) for name in units}
    for own, other in itertools.permutations(matchups.values, 2):
        seatings = seatings_of(own, other, arms[0].lab.game.seats)
        rates = [_win_rate(found[seating], seat) for seat, seating in enumerate(seatings)]
        estimates[figure_of(own, other)] = SeedEstimate.mean(rates)
        estimates[f"{figure_of(own, other)}.first"] = rates[0]
        if len(seatings) == 2:
            firsts = [_win_rate(found[seating], 0) for seating in seatings]
            estimates[f"{figure_of(own, other)}.seats"] = SeedEstimate.mean(firsts)
    for own, _ in matchups.mirror_seatings():
        mirror = found[own, own]
        for suffix in ("first", "seats"):
            estimates[f"{figure_of(own, own)}.{suffix}"] = _win_rate(mirror, 0)
        for name in (each for each in mirror.units if each.startswith(_OF_A_RESTRICTION)):
            stem, _, when = name.rpartition(".")
            estimates[f"{stem}.{own}.{when}"] = mirror.estimates[name]
            units[f"{stem}.{own}.{when}"] = units[name]
    return estimates, dict.fromkeys(estimates, SHARE) | units


def _mean(name: str, arms: list[Measured]) -> SeedEstimate | None:
    found = [estimate for each in arms if (estimate := each.estimates.get(name))]
    if not found:
        return None
    mean = SeedEstimate.mean(found)
    if name.endswith(_COUNTED):  # where it has no figure, it never came up
        return dataclasses.replace(mean.times(len(found) / len(arms)), most=mean.most)
    return mean


def _win_rate(arm: Measured, seat: int) -> SeedEstimate:
    two = arm.lab.game.seats == 2
    rate = arm.estimates["first_player_win_rate" if two else f"seat.{seat}.win_rate"]
    assert rate
    return shifted(rate.times(-1), 1) if two and seat else rate


def shifted(estimate: SeedEstimate, by: float) -> SeedEstimate:
    ends = {"least": estimate.least + by, "most": estimate.most + by}
    return dataclasses.replace(estimate, value=estimate.value + by, **ends)
