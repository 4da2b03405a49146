"""All the jobs for one set of rules, and their figures pooled over the training seeds."""

import dataclasses
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules
from duwang_training.games.duwang.restrictions import HEADLINE, RESTRICTIONS
from duwang_training.jobs.job import Job
from duwang_training.lab import matches, positions, retraining
from duwang_training.lab.plan import Plan
from duwang_training.lab.retraining import Network, network_of
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

_STEPS_A_SECOND, _DEALS_A_SECOND = 45_000, 250
_NUMBERS = re.compile(r"^(turns|decisions|strikes_per_chain|lead_changes|hp_\w+)$|per_game")

_SPANS = {"share": (0.0, 1.0), "points": (-1.0, 1.0), "number": (0.0, math.inf)}
_SPANS |= {"cost": (-0.5, 0.5), "rating_span": (-math.inf, math.inf)}

Unit = Literal["share", "points", "number"]


def unit_of(name: str) -> Unit:
    """Points are a difference between two win rates."""
    if name.startswith(("cost.", "card_worth.")):
        return "points"
    return "number" if name == "rating_span" or _NUMBERS.search(name) else "share"


@dataclass(frozen=True)
class Pooled:
    spreads: dict[str, SeedEstimate | None]  # None where the thing measured never arose
    counts: dict[str, int]

    def figure(self, name: str, comparisons: int = 1) -> Estimate | None:
        spread = self.spreads[name]
        return spread.interval(comparisons) if spread else None

    def by_deals_alone(self) -> "Pooled":
        """For choosing among variants: two seeds say too little about the spread between seeds."""
        narrow = {
            n: each and dataclasses.replace(each, error=0) for n, each in self.spreads.items()
        }
        return Pooled(narrow, self.counts)


def _leaves(tree: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(tree, Mapping) and tree.keys() != {"value", "low", "high"}:
        for name, branch in tree.items():
            yield from _leaves(branch, (*path, name.replace(" ", "_")))
    elif not isinstance(tree, str):
        yield ".".join(path), tree


def _spread(name: str, seeds: list[Estimate]) -> SeedEstimate | None:
    span = _SPANS.get(name.split(".")[0]) or _SPANS[unit_of(name)]
    return SeedEstimate.over(seeds, *span) if seeds else None


class Arm:
    """Call the methods that add work, run `jobs`, and hand their results to `pooled`."""

    def __init__(self, rules: Rules, start: Network, plan: Plan, seed: int) -> None:
        self.rules, self._start, self._plan, self._seed = rules, start, plan, seed
        self.jobs: list[Job] = []
        self._agents = [
            self._job(
                retraining.retrain,
                plan.steps / _STEPS_A_SECOND,
                (number, "retrain"),
                start=start,
                steps=plan.steps,
            )
            for number in range(plan.seeds)
        ]

    def _job(
        self, work: Callable[..., Any], effort: float, purpose: tuple[int | str, ...], **inputs: Any
    ) -> Job:
        seed = derive(self._seed, *purpose)
        return Job(work, inputs | {"rules": self.rules, "seed": seed}, effort)

    def _for_each_seed(self, work: Callable[..., Any], size: float, **inputs: Any) -> None:
        """`size` is the number of deals that would take as long."""
        for number, agent in enumerate(self._agents):
            purpose, effort = (number, work.__name__), size / _DEALS_A_SECOND
            self.jobs.append(self._job(work, effort, purpose, network=agent, **inputs))

    def play(self) -> "Arm":
        self._for_each_seed(matches.self_play, 1.3 * self._plan.deals, deals=self._plan.deals)
        return self

    def rate_agents(self) -> "Arm":
        deals = self._plan.side_deals
        self._for_each_seed(matches.strength, 2 * deals, start=self._start, deals=deals)
        return self

    def bar(self, name: str, *, retrain: bool) -> "Arm":
        plan = self._plan
        deals = plan.deals if retrain or name in HEADLINE else plan.side_deals
        for number, agent in enumerate(self._agents):
            players = {"before": agent}
            if retrain:
                players["after"] = self._job(
                    retraining.retrain_barred,
                    1.1 * plan.barred_steps / _STEPS_A_SECOND,
                    (number, name),
                    start=agent,
                    steps=plan.barred_steps,
                    bar=name,
                )
            for when, sides in players.items():
                inputs = {"sides": sides, "deals": deals, "bar": name, "when": when}
                effort = deals / _DEALS_A_SECOND
                self.jobs.append(self._job(matches.cost, effort, (number, name, when), **inputs))
        return self

    def everything(self) -> "Arm":
        plan, rungs = self._plan, {name: network_of(name) for name in ("novice", "adept")}
        self.play().rate_agents()
        for name, restriction in RESTRICTIONS.items():
            if restriction.applies_under(self.rules) or name in plan.retrained:
                self.bar(name, retrain=name in plan.retrained)
        self._for_each_seed(matches.skill, 2 * plan.side_deals, deals=plan.side_deals, **rungs)
        self._for_each_seed(positions.card_worths, 1.5 * plan.deals, positions=3 * plan.deals)
        self._for_each_seed(positions.stakes, plan.deals / 3, positions=plan.deals)
        return self

    def effort(self) -> float:
        return sum(job.effort for job in (*self._agents, *self.jobs))

    def pooled(self, results: Mapping[Job, Any]) -> Pooled:
        by_seed: dict[str, list[Estimate]] = defaultdict(list)
        counts: Counter[str] = Counter()
        for job in self.jobs:
            for name, leaf in _leaves(results[job]):
                if name.startswith("counts."):
                    counts[name.removeprefix("counts.")] += leaf
                else:
                    by_seed[name] += [Estimate(**leaf)] if leaf else []
        return Pooled({name: _spread(name, each) for name, each in by_seed.items()}, dict(counts))
