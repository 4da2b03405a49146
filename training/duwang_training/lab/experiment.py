"""All the jobs for one set of rules: retraining its agents, and measuring with them."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

from duwang_agents.players import players_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.lab import convergence, matches
from duwang_training.lab.convergence import GAIN
from duwang_training.lab.game_lab import lab_of
from duwang_training.lab.plan import Plan
from duwang_training.lab.results import StartingPoint
from duwang_training.lab.summary import Summary
from duwang_training.stats.intervals import Estimate


class Experiment:
    """Pass it to `prepare`, call the methods that add work, run `jobs`, and hand their results to
    `summary`.

    `plan` is kept up to date with the steps and games that are really used.
    """

    def __init__(self, game: GameSpec, start: StartingPoint, plan: Plan, seed: int) -> None:
        self.game, self.plan, self._start, self._seed = game, plan, start.network, seed
        self._lab, self._budget = lab_of(game), plan
        self.outside = players_of(game).outside(start.checkpoint, plan.retrained)
        self.jobs: list[Job] = []
        self.agents = self._earlier = [start.network] * plan.seeds
        self._rounds: list[tuple[int, Summary]] = []  # the steps so far, and the figures then
        self._steps, self._slowness = 0, 1.0

    def _job(
        self, work: Callable[..., Any], effort: float, purpose: tuple[int | str, ...], **inputs: Any
    ) -> Job:
        return Job(work, inputs | {"game": self.game, "seed": derive(self._seed, *purpose)}, effort)

    def measure(self, purpose: str, work: Callable[..., Any], size: float, **inputs: Any) -> Self:
        """Run `work(network, game, seed, **inputs)` on each seed's agent.

        Its seed comes from `purpose`. `size` is the number of deals that would take as long.
        """
        effort = size * self._slowness / self._lab.deals_a_second
        for number, agent in enumerate(self.agents):
            self.jobs.append(self._job(work, effort, (number, purpose), network=agent, **inputs))
        return self

    def play(self, **options: Any) -> Self:
        deals = self.plan.deals
        return self.measure("self_play", self._lab.self_play, deals, deals=deals, **options)

    def rate_agents(self) -> Self:
        deals = self.plan.side_deals
        self.measure("strength", matches.strength, 2 * deals, start=self._start, deals=deals)
        return self._gain(self.plan.deals)

    def _gain(self, deals: int) -> Self:
        effort = deals * self._slowness / self._lab.deals_a_second
        for number, (agent, earlier) in enumerate(zip(self.agents, self._earlier, strict=True)):
            if len(self._rounds) > 1:
                inputs = {"network": agent, "earlier": earlier, "deals": deals}
                self.jobs.append(self._job(matches.gain, effort, (number, self._steps), **inputs))
        return self

    def restrict(self, mechanic: str, *whens: str) -> Self:
        """Its cost to agents who do not know of the restriction, and to those who retrained."""
        plan, retrained = self.plan, mechanic in self.plan.retrained
        deals = plan.deals if retrained or mechanic in self._lab.main_mechanics else plan.side_deals
        for when in whens or ("before", "after")[: 1 + retrained]:
            self._cost(mechanic, when, deals)
        return self

    def _cost(self, mechanic: str, when: str, deals: int, *purpose: int) -> None:
        effort = deals * self._slowness / self._lab.deals_a_second
        for number, agent in enumerate(self.agents):
            inputs = {"network": agent, "deals": deals, "mechanic": mechanic, "when": when}
            self.jobs.append(
                self._job(matches.cost, effort, (number, mechanic, when, *purpose), **inputs)
            )

    def everything(self) -> Self:
        self.play(examples=True).rate_agents()
        for mechanic, restriction in self._lab.restrictions.items():
            if restriction.applies_under(self.game.rules) or mechanic in self.plan.retrained:
                self.restrict(mechanic)
        self._lab.add_measurements(self)
        return self

    def effort(self) -> float:
        """Of the retraining's whole budget, and of the jobs added so far."""
        return self._training_effort(self._budget.steps) * self.plan.seeds + sum(
            job.effort for job in self.jobs
        )

    def _training_effort(self, steps: int) -> float:
        return self.plan.all_steps(steps) / self._lab.steps_a_second

    def _round_matches(self, share: int) -> list[Job]:
        """The main matches, at a share of their size, for the figures' paths."""
        deals = max(self.plan.deals // share, 2)
        self.measure(f"path {self._steps}", self._lab.self_play, deals, deals=deals)
        for mechanic in self.plan.retrained:
            self._cost(mechanic, "after", deals, self._steps)
        jobs, self.jobs = self._gain(deals).jobs, []
        return jobs

    def _round_training(self, steps: int) -> list[Job]:
        inputs = {"steps": steps - self._steps, "mechanics": self.plan.retrained}
        inputs |= {"unfamiliar": bool(self.outside), "first": not self._steps}
        effort = self._training_effort(steps - self._steps)
        return [
            self._job(self._lab.retrain, effort, (number, "retrain", steps), start=agent, **inputs)
            for number, agent in enumerate(self.agents)
        ]

    def note_round(self, results: list[Any]) -> None:
        figures = Summary.of(self._lab, results)
        self._rounds.append((self._steps, figures))
        if length := figures.estimates["decisions"]:
            self._slowness = length.value / self._lab.usual_decisions
            games = self._budget.for_length(self._slowness).games
            self.plan = dataclasses.replace(self.plan, games=games)

    def _has_settled(self) -> bool:
        """No headline figure differs from either of the two rounds before."""
        *earlier, (_, now) = self._rounds
        names = [self._lab.metrics[name].figure for name in self._lab.printed_metrics]
        names += [f"cost.{name}.after" for name in self.plan.retrained]
        moved = (
            convergence.drift(then.estimates[name], now.estimates[name], now.units[name])
            for _, then in earlier[-2:]
            for name in names
        )
        gains = convergence.still_gains(now.estimates.get(GAIN))
        return len(earlier) >= 2 and not (gains or self.outside or any(moved))

    def summary(self, results: Mapping[Job, Any]) -> Summary:
        """A figure that is still moving has its drift in its interval."""
        final = Summary.of(self._lab, (results[job] for job in self.jobs))
        earlier = [(steps, each) for steps, each in self._rounds if steps < self._steps]
        names = [each.figure for each in self._lab.metrics.values()]
        names += [f"cost.{name}.after" for name in self.plan.retrained]
        for name in dict.fromkeys(names):
            if earlier and name in final.units and name in earlier[0][1].units:
                steps, rounds = zip(*earlier, (self._steps, final), strict=True)
                estimates = [each.estimates[name] for each in rounds]
                path = final.paths[name] = convergence.path(steps, estimates, final.units[name])
                final.estimates[name] = estimates[-1] and convergence.widened(
                    estimates[-1], path.drift
                )
        return final

    def rough_metrics(self, results: Mapping[Job, Any]) -> dict[str, Estimate | None]:
        """For choosing among variants, with intervals that cover the deals alone.

        The figures that `stalls` needs come with them.
        """
        found = Summary.of(self._lab, (results[job] for job in self.jobs)).by_deals_alone()
        truncated = (name for name in found.estimates if name.startswith("truncated."))
        return found.metrics() | {name: found.figure(name) for name in truncated}


def retrain(experiments: Sequence[Experiment], pool: Pool) -> None:
    """Train each one's agents in rounds, until its figures settle or its budget is spent."""
    going = {each: each.plan.rounds() for each in experiments}
    while going:
        # The first matches are small, since they also find out how long a game is.
        played = {
            each: each._round_matches(2 if each._steps else 4)
            for each, rounds in going.items()
            if rounds and each.plan.tracked
        }
        results = pool.results(job for jobs in played.values() for job in jobs)
        for each, jobs in played.items():
            each.note_round([results[job] for job in jobs])
            if each._has_settled():
                going[each] = []
        going = {each: rounds for each, rounds in going.items() if rounds}
        training = {each: each._round_training(rounds[0]) for each, rounds in going.items()}
        results = pool.results(job for jobs in training.values() for job in jobs)
        for each, jobs in training.items():
            each._earlier, each.agents = each.agents, [results[job] for job in jobs]
            each._steps = going[each].pop(0)
            each.plan = dataclasses.replace(each.plan, steps=each._steps)
