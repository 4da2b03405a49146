"""How far trained players' figures may lie from those of perfect play.

Seeds that share a weakness agree with each other, so their spread leaves that error out. It is
judged from what beats them, on a scale that benchmarks/lab_accuracy.py calibrates.
"""

import dataclasses
import math

from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab import instant, matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.convergence import GAIN, beyond_luck, with_drift
from duwang_training.lab.figures import NUMBER, SHARE, Unit
from duwang_training.lab.measured import Measured, Standing
from duwang_training.lab.positions import are_mostly_new, positions
from duwang_training.lab.responses import RESPONSE, figures_of, responses
from duwang_training.lab.sharpening import LIKELIEST_ONLY, mixes, sharpened

# In win rate. LEAST is the allowance for players that nothing here beats, and ONE_RUN stands in
# for the spread of seeds where there is only one.
LEAST, ONE_RUN = 0.005, 0.02
TOO_WEAK = 0.05  # the lead over them, beyond which nothing is said of perfect play
LIKELIEST = "strength.likeliest_moves"  # against a copy that always makes them
_OF_THE_PLAYERS = ("strength.", "skill.", GAIN, RESPONSE)  # figures that are not of the game
_OF_A_SEAT = ("first_player", "seat.")


def _is_trained(arm: Arm) -> bool:
    return arm.plan.adapt in ("retrained", "from_nothing") and not arm.plan.rough


def checks(arm: Arm) -> list[Job]:
    """The jobs that `with_error` needs, beside those of the question."""
    if not _is_trained(arm):
        return []
    counted = positions(arm)
    jobs = [counted, *responses(arm, counted)]
    if any(map(mixes, arm.players)):
        rivals = [sharpened(each, LIKELIEST_ONLY) for each in arm.players]
        deals = arm.side_deals if arm.plan.seeds > 1 else arm.deals
        jobs += matches.against(arm, LIKELIEST, rivals, deals)
    return jobs


def lead_over(found: Measured, mechanic: str | None = None) -> float:
    """The most that anything was seen to gain on the players, or that they had lately gained: in
    the free game, or on either side of a mechanic's match."""
    responded = {RESPONSE, *figures_of(mechanic)}
    edges = [found.estimates.get(name) for name in (f"{GAIN}.edge", *responded)]
    for name in (LIKELIEST, f"strength.{found.baseline}"):
        if edge := found.estimates.get(f"{name}.edge"):
            edges.append(edge.times(-1))
    return max([0.0, *(beyond_luck(each) for each in edges if each)])


def _leads_in(name: str, standing: Standing) -> int:
    """A lead is a mean over the seats, as a cost is, and all of it may be owed to one seat. In a
    large game each seat makes many like choices, and so they share it."""
    of_one_seat = name.startswith(_OF_A_SEAT) and standing != "large"
    return 2 if of_one_seat or standing == "weak" else 1


def _in_unit(name: str, unit: Unit, value: float, reach: float, game: GameSpec) -> float:
    """An allowance in win rate, as one for a figure of another kind."""
    if unit == SHARE and not name.startswith(_OF_A_SEAT):  # poor play may win every game
        return 2 * reach * math.sqrt(value * (1 - value) + reach**2)
    if unit == NUMBER:
        return 2 * reach * abs(value)
    if "reward" in name:
        return reach * (game.reward_range[1] - game.reward_range[0])
    return reach if math.isfinite(unit.most) else 0.0


def _standing(found: Measured, lead: float, counts: dict[str, int]) -> Standing:
    if lead > TOO_WEAK * found.stake:
        return "weak"
    if are_mostly_new(counts):
        return "large"
    return "strong" if found.lab.game.is_duel and GAIN in found.estimates else "unproven"


def with_error(found: Measured, arm: Arm) -> Measured:
    """With the error of its method in every interval."""
    if arm.plan.adapt == "given":
        return found
    if arm.exact:
        return dataclasses.replace(found, standing="solved")
    counts, free_lead = dict(found.counts), lead_over(found)
    leads = {
        f"{stem}.{mechanic}.after": lead_over(found, mechanic)
        for mechanic in arm.plan.retrained
        for stem in ("cost", "reward_cost")
    }
    lead = max([free_lead, *leads.values()])
    standing: Standing = "unproven"
    if arm.plan.instant:
        found = instant.with_error(found)
    else:
        sampled = {name: counts.pop(name) for name in ("positions", "new positions")}
        found, standing = with_drift(found, arm), _standing(found, lead, sampled)
    least = ONE_RUN if arm.plan.adapt == "from_nothing" else LEAST
    estimates = dict(found.estimates)
    for name, each in found.estimates.items():
        if each and not name.startswith(_OF_THE_PLAYERS):
            weakness = _leads_in(name, standing) * leads.get(name, free_lead)
            reach = math.hypot(least * found.stake, weakness)
            allowance = _in_unit(name, found.units[name], each.value, reach, arm.game)
            estimates[name] = dataclasses.replace(each, allowance=allowance)
    found = dataclasses.replace(
        found, estimates=estimates, counts=counts, standing=standing, lead=lead
    )
    paths = {
        name: dataclasses.replace(path, values=[*path.values[:-1], found.figures[name]])
        for name, path in found.paths.items()
    }
    return dataclasses.replace(found, paths=paths)
