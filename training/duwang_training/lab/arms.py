"""One arm of an experiment: the game under one set of rules, with the players that adapt to it."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from duwang_agents.checkpoints import Checkpoint
from duwang_agents.origins import mismatches
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.block_jobs import can_reuse, can_travel
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.scoring import games_per_deal
from duwang_training.jobs.job import Job
from duwang_training.lab.game import lab_of
from duwang_training.lab.matchups import Matchups, Seating, seated
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.plan import RESTRICTED_SHARE, Plan, refuse
from duwang_training.lab.players import Network, Player, StartingPoint

if TYPE_CHECKING:
    from duwang_training.lab.worth import Components

Purpose = tuple[int | str, ...]  # each has a random stream of its own
# Of a seed's games, for a game that ships no network: the decisions in one of each main match.
_DECISIONS_A_ROUND = 250
# A table of matchups gets the budget of so many arms, but each seating at least this share of one.
_MATCHUP_BUDGETS, _LEAST_SHARE = 3, 0.25
_MOST_OVERRUN = 4  # times the decisions that a match was expected to take
_SECONDS_A_DECISION = 15e-6  # in a match of a small game


def out_of_range(start: StartingPoint, reasons: Sequence[str]) -> InputError:
    """An agent that is only told the rules may be wrong by any amount on those it never met."""
    return InputError(
        f"the instant preset does not retrain, and this is outside the range of {start.name.agent}"
        f": {'; '.join(reasons)}. Use --preset quick, which retrains"
    )


def _check_fit(start: StartingPoint, checkpoint: Checkpoint, game: GameSpec) -> None:
    """Other rules may give a game other moves, or another view."""
    sizes = players_of(game).architecture.sizes_of(checkpoint.weights)
    if any(checkpoint.weights[f"{name}.weight"].shape != size for name, size in sizes.items()):
        raise InputError(
            f"{start.name.agent} cannot play with the rules {game.changes()}, under which the "
            "observation or the moves differ; leave out start, to train from nothing"
        )


class Arm:
    """Making one checks the request. Adapting then changes its `players` and its `plan`."""

    def __init__(
        self, game: GameSpec, start: StartingPoint, plan: Plan, seed: int, general: object = None
    ) -> None:
        self.game, self.lab, self.start = game, lab_of(game), start
        self._usual_decisions = self.lab.usual_decisions
        self._seconds_a_game = game.seconds_a_game
        self.seatings: dict[Seating, Arm] = {}
        if plan.matchups:
            refuse("matchups", general=general)
            self.seatings = self._seatings(plan.matchups, start, plan, seed)
        if plan.mechanics is not None:
            self.lab.choose_mechanics(plan.mechanics)
        if self.lab.start is None and plan.adapt == "retrained":
            plan = self._fitted(plan)
        self.plan, self.seed, self._budget = plan, seed, plan
        self._slowness = 1.0  # how many times longer than usual a game takes
        self._travels, self._cached = game.portable, bool(game.fingerprint())
        self.outside: list[str] = []  # the ways in which the rules are new to the start
        player: Player = start.player
        self.mismatches = mismatches([start.name.agent if start.checkpoint else player], game)
        if start.checkpoint:
            _check_fit(start, start.checkpoint, game)
            self.outside = players_of(game).outside(start.checkpoint, plan.retrained)
            if self.outside and plan.instant:
                raise out_of_range(start, self.outside)
            if plan.instant:
                weights = dict(start.checkpoint.weights)
                player = Network(weights=weights, critic={})
        elif not isinstance(start.player, dict):
            with GuardedAgent(start.player, game) as agent:
                self._travels, self._cached = can_travel([agent]), can_reuse([agent])
                self._slowness = agent.slowdown
                player = agent.packed if agent.packed and self._travels else player
        self.players: list[Player] = [player for _ in range(plan.seeds)]
        self.earlier: list[Player] = []  # the same, after half of their retraining
        self.rounds: list[tuple[int, Measured]] = []  # the steps of retraining, and the figures
        self.exact: Reading | None = None  # if it was solved
        self.components: Components | None = None
        if general is not None:
            self.components = self.lab.components(self, "general", general)
        if self._usual_decisions != self.lab.usual_decisions:
            self._fit_games(self.lab.survey.decisions)

    def _seatings(
        self, matchups: Matchups, start: StartingPoint, plan: Plan, seed: int
    ) -> dict[Seating, "Arm"]:
        seatings = matchups.seatings(self.game.seats)
        plan = dataclasses.replace(plan, matchups=None)
        if self.lab.start is None:
            share = min(max(_MATCHUP_BUDGETS / len(seatings), _LEAST_SHARE), 1)
            steps = plan.steps if plan.fixed_steps else int(share * plan.steps)
            games = plan.games if plan.fixed_games else math.ceil(share * plan.games)
            plan = dataclasses.replace(plan, steps=steps, games=games)
        return {
            each: Arm(seated(self.lab, matchups, each), start, plan, derive(seed, repr(each)))
            for each in seatings
        }

    def _fitted(self, plan: Plan) -> Plan:
        """The mechanics share one budget, which is smaller the slower the game is."""
        retrained = tuple(each for each in plan.retrained if each in self.lab.mechanics)
        slowness = self.lab.survey.slowness
        self._usual_decisions = _DECISIONS_A_ROUND / (2 + len(retrained)) / slowness
        self._seconds_a_game = self._usual_decisions * slowness * _SECONDS_A_DECISION
        plan = dataclasses.replace(plan, retrained=retrained)
        if plan.fixed_steps:
            return plan
        steps = int(plan.steps / (1 + RESTRICTED_SHARE * len(retrained)) / slowness)
        return dataclasses.replace(plan, steps=max(round(steps, -3), 1000), slowness=slowness)

    @property
    def deals(self) -> int:
        """In a main match."""
        return max(self.plan.games // games_per_deal(self.game), 2)

    @property
    def side_deals(self) -> int:
        """In a match behind no finding."""
        return max(self.deals // 4, 2)

    def fit_length(self, found: Measured) -> None:
        """Play fewer games if they are long, and more if short, unless their number was given."""
        if length := found.estimates["decisions"]:
            self._fit_games(length.value)

    def _fit_games(self, decisions: float) -> None:
        if self._usual_decisions:
            self._slowness = max(decisions, 1) / self._usual_decisions
            self.plan = dataclasses.replace(self.plan, games=self._budget.games_for(self._slowness))

    @property
    def longest_mean(self) -> float | None:
        """The decisions for each of its games at which a match ends early, if it may.

        Trained players may stall a game that random ones finish quickly.
        """
        if self.lab.start or self.plan.fixed_games or not self._usual_decisions:
            return None
        return _MOST_OVERRUN * self._slowness * self._usual_decisions

    def job(
        self, work: Callable[..., object], purpose: Purpose, size: float, **inputs: object
    ) -> Job:
        """`work(game, seed, **inputs)`, which takes about as long as `size` games."""
        inputs |= {"game": self.game, "seed": derive(self.seed, *purpose)}
        effort = size * self._seconds_a_game * self._slowness
        return Job(work, inputs, effort, self._travels, cached=self._cached and self.lab.cached)

    def for_each_player(
        self, work: Callable[..., Reading], purpose: Purpose, size: float, **inputs: object
    ) -> list[Job]:
        """A `job` for each seed, which also gets that seed's `player`."""
        return [
            self.job(work, (number, *purpose), size, player=player, **inputs)
            for number, player in enumerate(self.players)
        ]
