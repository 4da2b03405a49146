"""What a job measures, and an arm's figures over all its seeds."""

import dataclasses
import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Self

import msgspec

from duwang_training.lab.convergence import ConvergenceCurve
from duwang_training.lab.counts import Example
from duwang_training.lab.exact_player import Solution
from duwang_training.lab.figures import POINTS, Figure, Metric, Unit
from duwang_training.lab.game import Lab
from duwang_training.lab.matchups import Seating
from duwang_training.lab.plan import FEWEST_STEPS, Plan, all_steps
from duwang_training.lab.players import UNTRAINED, Network, Start
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

if TYPE_CHECKING:
    from duwang_training.lab.arms import Arm

# What is known of the players: that they are perfect; that nothing here beats them, in a game that
# they can learn whole; the same, but that this shows less, or that the game is too large for it to
# show anything; or that they are far from perfect.
Standing = Literal["solved", "strong", "unproven", "large", "weak"]


@dataclass(frozen=True)
class Reading:
    """One seed's result of one match."""

    figures: dict[str, Figure]
    counts: dict[str, int] = field(default_factory=dict)
    examples: dict[str, Example] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Measured:
    """An arm's figures, each a mean over its seeds."""

    lab: Lab
    plan: Plan  # with the steps and games that were used
    start: Start
    estimates: dict[str, SeedEstimate | None]  # None where the thing measured never arose
    units: dict[str, Unit]
    counts: dict[str, int]
    examples: dict[str, Example]
    outside: Sequence[str]  # the ways in which the rules were new to a start that then adapted
    mismatches: Sequence[str]  # a sentence if the start was made for other rules
    networks: Sequence[Network | Solution]  # each seed's, if they were retrained or solved
    # In a table of matchups, if each seating had players of its own.
    seatings: Mapping[Seating, "Measured"] = field(default_factory=dict)
    paths: dict[str, ConvergenceCurve] = field(default_factory=dict)
    standing: Standing | None = None  # None if the players were given
    lead: float = 0.0  # the most that anything was seen to gain on them
    named: Sequence[str] = ()  # the components that were asked for, as in "general.cao_cao"
    generals: Mapping[str, object] = field(default_factory=dict)  # the components' `reports`

    @classmethod
    def of(cls, arm: "Arm", readings: Iterable[object]) -> Self:
        """Each is a `Reading`, or the plain data that a job makes of one."""
        by_seed: dict[str, list[Estimate]] = defaultdict(list)
        units, counts, examples = dict[str, Unit](), Counter[str](), dict[str, Example]()
        for given in (*readings, *([arm.exact] if arm.exact else [])):
            reading = given if isinstance(given, Reading) else msgspec.convert(given, Reading)
            counts.update(reading.counts)
            for kind, example in reading.examples.items():
                if kind not in examples or example.size > examples[kind].size:
                    examples[kind] = example
            for name, (unit, estimate) in reading.figures.items():
                units[name] = unit
                if estimate:
                    by_seed[name].append(estimate)
        parts, retrained = arm.components, arm.plan.adapt == "retrained" and arm.plan.steps
        estimates = {
            name: SeedEstimate.over(by_seed[name], least, most) if name in by_seed else None
            for name, (_, least, most) in units.items()
        }
        for name, (unit, bounds) in arm.exact.figures.items() if arm.exact else ():
            estimates[name] = SeedEstimate.within(bounds, unit.least, unit.most) if bounds else None
        return cls(
            lab=arm.lab,
            plan=arm.plan,
            start=arm.start.name,
            estimates=estimates,
            units=units,
            counts=dict(counts),
            examples=examples,
            outside=arm.outside,
            mismatches=arm.mismatches,
            networks=[each for each in arm.players if retrained and isinstance(each, dict)],
            named=[f"{parts.kind}.{name}" for name in parts.names] if parts else (),
        )

    @property
    def unadapted(self) -> bool:
        """Whether the players hardly trained on rules that were new to them. Their figures then
        say nothing of those who know the game."""
        steps = all_steps(self.plan.steps, len(self.plan.retrained))
        barely = self.plan.adapt == "retrained" and steps < FEWEST_STEPS
        return barely and (bool(self.outside) or self.start.agent == UNTRAINED)

    @property
    def stake(self) -> float:
        """The usual size of a result, as a share of the largest. In poker it is small."""
        reward = self.estimates.get("first_player_mean_reward")
        if not (reward and self.lab.by_reward and reward.below):
            return 1.0
        low, high = self.lab.game.reward_range
        spread = (reward.below + reward.above) / 4 * math.sqrt(self.plan.seeds * self.plan.games)
        return min(2 * spread / (high - low), 1.0)

    @functools.cached_property
    def figures(self) -> dict[str, Estimate | None]:
        return {name: each.interval() if each else None for name, each in self.estimates.items()}

    def known_metrics(self) -> dict[str, Metric]:
        """Those that were measured, and the worth of each component that was named."""
        worths = {f"{name}.worth": Metric(f"{name}.worth", POINTS) for name in self.named}
        metrics = self.lab.metrics() | worths
        return {name: each for name, each in metrics.items() if each.figure in self.units}

    def metrics(self) -> dict[str, Estimate | None]:
        return {name: self.figures[each.figure] for name, each in self.known_metrics().items()}

    def headline(self) -> list[str]:
        """The figures that a reader wants first: the worths asked for, and the game's own."""
        known, worths = self.known_metrics(), [f"{name}.worth" for name in self.named]
        return [known[name].figure for name in (*worths, *self.lab.headline) if name in known]

    def main_figures(self) -> list[str]:
        """Those that answer the question: the metrics, the adapted costs and the worths."""
        replaced = [f"cost.{name}.before" for name in self.plan.retrained]
        names = [each.figure for each in self.lab.metrics().values() if each.figure not in replaced]
        names += [f"cost.{name}.after" for name in self.plan.retrained]
        worths = [name for name in self.units if name.split(".")[2:] == ["worth"]]
        names += [f"{name}.worth" for name in self.named] or worths
        return [name for name in dict.fromkeys(names) if name in self.units]

    def moving(self) -> list[str]:
        """The metrics that had not settled when the retraining ended."""
        paths = {name: self.paths.get(each.figure) for name, each in self.lab.metrics().items()}
        return [name for name, path in paths.items() if path and path.moving]

    @property
    def baseline(self) -> str:
        """The plan's, unless it was too slow to play."""
        return self.plan.baseline if f"strength.{self.plan.baseline}" in self.units else "random"

    def strength(self) -> Estimate | None:
        """The players' win rate against the game's baseline agent, if that was measured."""
        return self.figures.get(f"strength.{self.baseline}")

    def by_deals_alone(self) -> Self:
        """For when there are too few seeds to show their spread, or no training to vary."""
        narrow = {
            name: each and dataclasses.replace(each, error=0)
            for name, each in self.estimates.items()
        }
        return dataclasses.replace(self, estimates=narrow)
