"""All the jobs for one set of rules, and their figures over the training seeds."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from duwang_agents.players import players_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab import matches
from duwang_training.lab.figures import Unit
from duwang_training.lab.game_lab import GameLab, Network, lab_of
from duwang_training.lab.plan import Plan
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate


@dataclass(frozen=True)
class Summary:
    """An experiment's figures, each as a mean over its seeds."""

    lab: GameLab
    estimates: dict[str, SeedEstimate | None]  # None where the thing measured never arose
    units: dict[str, Unit]
    counts: dict[str, int]

    def figure(self, name: str) -> Estimate | None:
        estimate = self.estimates[name]
        return estimate.interval() if estimate else None

    def figures(self) -> dict[str, Estimate | None]:
        return {name: self.figure(name) for name in self.estimates}

    def metrics(self) -> dict[str, Estimate | None]:
        """Those that were measured."""
        metrics = self.lab.metrics.items()
        return {
            name: self.figure(each.figure) for name, each in metrics if each.figure in self.units
        }

    def strength(self) -> Estimate | None:
        return self.figure(f"strength.{players_of(self.lab.game).baseline}")

    def by_deals_alone(self) -> Self:
        """For choosing among variants: two seeds say too little about the spread between seeds."""
        narrow = {
            n: each and dataclasses.replace(each, error=0) for n, each in self.estimates.items()
        }
        return dataclasses.replace(self, estimates=narrow)


class Experiment:
    """Call the methods that add work, run `jobs`, and hand their results to `summary`.

    A job gives a `Figure` or a plain count under each name.
    """

    def __init__(self, game: GameSpec, start: Network, plan: Plan, seed: int) -> None:
        self.game, self.plan, self._start, self._seed = game, plan, start, seed
        self._lab = lab = lab_of(game)
        self.jobs: list[Job] = []
        effort = plan.steps / lab.steps_a_second
        self._agents = [
            self._job(lab.retrain, effort, (number, "retrain"), start=start, steps=plan.steps)
            for number in range(plan.seeds)
        ]

    def _job(
        self, work: Callable[..., Any], effort: float, purpose: tuple[int | str, ...], **inputs: Any
    ) -> Job:
        return Job(work, inputs | {"game": self.game, "seed": derive(self._seed, *purpose)}, effort)

    def measure(self, purpose: str, work: Callable[..., Any], size: float, **inputs: Any) -> Self:
        """Run `work(network, game, seed, **inputs)` on each seed's agent.

        Its seed comes from `purpose`. `size` is the number of deals that would take as long.
        """
        effort = size / self._lab.deals_a_second
        for number, agent in enumerate(self._agents):
            self.jobs.append(self._job(work, effort, (number, purpose), network=agent, **inputs))
        return self

    def play(self) -> Self:
        deals = self.plan.deals
        return self.measure("self_play", self._lab.self_play, 1.3 * deals, deals=deals)

    def rate_agents(self) -> Self:
        deals = self.plan.side_deals
        return self.measure("strength", matches.strength, 2 * deals, start=self._start, deals=deals)

    def restrict(self, mechanic: str) -> Self:
        """Its cost at once, and if the plan says so after both sides have trained on."""
        plan, lab, retrain = self.plan, self._lab, mechanic in self.plan.retrained
        deals = plan.deals if retrain or mechanic in lab.main_mechanics else plan.side_deals
        for number, agent in enumerate(self._agents):
            players = {"before": agent}
            if retrain:
                players["after"] = self._job(
                    lab.retrain_restricted,
                    1.1 * plan.restricted_steps / lab.steps_a_second,
                    (number, mechanic),
                    start=agent,
                    steps=plan.restricted_steps,
                    mechanic=mechanic,
                )
            for when, sides in players.items():
                inputs = {"sides": sides, "deals": deals, "mechanic": mechanic, "when": when}
                effort, purpose = deals / lab.deals_a_second, (number, mechanic, when)
                self.jobs.append(self._job(matches.cost, effort, purpose, **inputs))
        return self

    def everything(self) -> Self:
        self.play().rate_agents()
        for mechanic, restriction in self._lab.restrictions.items():
            if restriction.applies_under(self.game.rules) or mechanic in self.plan.retrained:
                self.restrict(mechanic)
        self._lab.add_measurements(self)
        return self

    def effort(self) -> float:
        return sum(job.effort for job in (*self._agents, *self.jobs))

    def summary(self, results: Mapping[Job, Any]) -> Summary:
        by_seed: dict[str, list[Estimate]] = defaultdict(list)
        units, counts = dict[str, Unit](), Counter[str]()
        for name, found in (each for job in self.jobs for each in results[job].items()):
            if isinstance(found, int):
                counts[name] += found
            else:
                unit, estimate = found
                units[name] = Unit(*unit)
                by_seed[name] += [Estimate(**estimate)] if estimate else []
        estimates = {
            name: SeedEstimate.over(seeds, units[name].least, units[name].most) if seeds else None
            for name, seeds in by_seed.items()
        }
        return Summary(self._lab, estimates, units, dict(counts))
