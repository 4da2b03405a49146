"""One arm of an experiment: the game under one set of rules, with the players that adapt to it."""

import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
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
from duwang_training.lab.exact import is_small
from duwang_training.lab.game import lab_of
from duwang_training.lab.matchups import Matchups, Seating, games_in, seated, with_matchups
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.plan import RESTRICTED_SHARE, Plan, refuse
from duwang_training.lab.players import Network, Player, StartingPoint

if TYPE_CHECKING:
    from duwang_training.lab.worth import Components

Purpose = tuple[int | str, ...]  # each has a random stream of its own
# Of a seed's games, for a game that ships no network: the decisions in one of each main match.
_DECISIONS_A_ROUND = 250
# A table of matchups gets the budget of so many arms, but each seating at least this share of one.
_MATCHUP_BUDGETS, _INSTANT_BUDGETS, _LEAST_SHARE = 4, 8, 0.25
_SHARED_STEPS = 2  # times an arm's, for a network that learns every seating
_MOST_OVERRUN = 4  # times the decisions that a match was expected to take
_SECONDS_A_DECISION = 15e-6  # in a match of a small game


def out_of_range(start: StartingPoint, reasons: Sequence[str]) -> InputError:
    """An agent that is only told the rules may be wrong by any amount on those it never met."""
    return InputError(
        f"the instant preset does not retrain, and this is outside the range of {start.name.agent}"
        f": {'; '.join(reasons)}. Use --preset quick, which retrains"
    )


def new_to(checkpoint: Checkpoint, game: GameSpec, plan: Plan) -> list[str]:
    """The ways in which what the plan would have it play is new to a network."""
    games = games_in(lab_of(game), plan.matchups)
    reasons = (
        why for each in games for why in players_of(each).outside(checkpoint, plan.retrained)
    )
    return list(dict.fromkeys(reasons))


def _for_a_seating(plan: Plan, seatings: int, shared: bool) -> Plan:
    """The sizes that were not given, cut to its share. `shared` players train for all at once."""
    budgets = _INSTANT_BUDGETS if plan.instant else _MATCHUP_BUDGETS
    share = min(max(budgets / seatings, _LEAST_SHARE), 1)
    steps = int(plan.steps * (_SHARED_STEPS if shared else share))
    return dataclasses.replace(
        plan,
        steps=plan.steps if plan.fixed_steps else steps,
        games=plan.games if plan.fixed_games else math.ceil(share * plan.games),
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
        self,
        game: GameSpec,
        start: StartingPoint,
        plan: Plan,
        seed: int,
        general: object = None,
        card: object = None,
    ) -> None:
        self.game, self.lab, self.start = game, lab_of(game), start
        self._usual_decisions = self.lab.usual_decisions
        self._seconds_a_game = game.seconds_a_game
        if plan.mechanics is not None:
            self.lab.choose_mechanics(plan.mechanics)
        # A table of matchups has either arms with players of their own, or games for its players.
        self.seatings: dict[Seating, Arm] = {}
        self.seated: dict[Seating, GameSpec] = {}
        self.has_costs = True
        if matchups := plan.matchups:
            refuse("matchups", general=general, card=card)
            games = {n: seated(self.lab, matchups, n) for n in matchups.seatings(game.seats)}
            if self.lab.start and not (plan.adapt == "retrained" and plan.exact and is_small(game)):
                self.seated, plan = games, _for_a_seating(plan, len(games), shared=True)
                self.lab = with_matchups(self.lab, matchups)
            else:
                self.seatings = _seatings(matchups, games, start, plan, seed)
        if self.lab.start is None and plan.adapt == "retrained":
            plan = self._fitted(plan)
        self.plan, self.seed, self._budget = plan, seed, plan
        self._slowness = 1.0  # how many times longer than usual a game takes
        self._travels, self._cached = game.portable, bool(game.fingerprint())
        self.outside: list[str] = []  # the ways in which the rules are new to the start
        player: Player = start.player
        agents = [start.name.agent if start.checkpoint else player]
        notes = (n for each in self.seated.values() or [game] for n in mismatches(agents, each))
        self.mismatches = list(dict.fromkeys(notes))
        if start.checkpoint:
            _check_fit(start, start.checkpoint, game)
            self.outside = new_to(start.checkpoint, game, plan)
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
            refuse("general; measure one and then the other", card=card)
            self.components = self.lab.components(self, "general", general)
        elif card is not None:
            self.components = self.lab.components(self, "card", card)
        if self._usual_decisions != self.lab.usual_decisions:
            self._fit_games(self.lab.survey.decisions)

    def at(self, seating: Seating, number: int) -> "Arm":
        """One seed's player in one of the games that are `seated`."""
        assert self.plan.matchups
        arm = copy.copy(self)
        arm.game, arm.lab, arm.seated = self.seated[seating], lab_of(self.seated[seating]), {}
        arm.plan = dataclasses.replace(self.plan, matchups=None)
        arm.seed = derive(self.seed, number, repr(seating))
        arm.players, arm.earlier = [self.players[number]], self.earlier[number : number + 1]
        arm.has_costs = self.plan.matchups.has_costs(seating)
        return arm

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


def _seatings(
    matchups: Matchups,
    games: Mapping[Seating, GameSpec],
    start: StartingPoint,
    plan: Plan,
    seed: int,
) -> dict[Seating, Arm]:
    plan, arms = dataclasses.replace(_for_a_seating(plan, len(games), False), matchups=None), {}
    for seating, game in games.items():
        own = plan if matchups.has_costs(seating) else dataclasses.replace(plan, retrained=())
        arms[seating] = Arm(game, start, own, derive(seed, repr(seating)))
        arms[seating].has_costs = matchups.has_costs(seating)
    return arms
