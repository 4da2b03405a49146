"""Measuring a learner for a point of its learning curve."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.rewards import own_seat, scaled_rewards
from duwang_training.arena.schedule import Lineups, Schedule, each_seat
from duwang_training.arena.scoring import mean_reward, seat_scores
from duwang_training.ppo.curve import CurvePoint
from duwang_training.ppo.run_state import RunState
from duwang_training.solver.exploit import exploitability
from duwang_training.solver.tree import Tree
from duwang_training.stats.intervals import rate

if TYPE_CHECKING:
    from duwang_training.ppo.policy import LogitPolicy


@dataclass(frozen=True)
class Evaluator:
    """The learner takes each seat in turn and `other` has the rest, or with no `other` the learner
    has them all. Given the game's `tree`, it is also measured exactly."""

    game: GameSpec
    state: RunState
    other: GuardedAgent | None
    tree: Tree | None

    def point(self, policy: "LogitPolicy") -> CurvePoint:
        game, state, seats = self.game, self.state, self.game.seats
        agent = policy.agent(game, policy.weights(), greedy=bool(state.opponent))
        # At a table, where games are slow, `evaluation_deals` counts games and none is mirrored.
        deals, seed = state.settings.evaluation_deals, derive(state.seed, "evaluation", state.steps)
        mirrored = seats == 2 and self.other is not None
        lineups: Lineups = each_seat(seats) if self.other else ((0,) * seats,) * seats
        played = Schedule(game, seed, lineups, mirrored=mirrored, trusted=True).play(
            [agent, self.other or agent], deals if seats == 2 else max(deals // seats, 2)
        )
        wins, rewards, scores = (
            own_seat(each).mean(axis=1)
            for each in (seat_scores(game, played), played.returns, scaled_rewards(game, played))
        )
        return CurvePoint(
            steps=state.steps,
            seconds=state.seconds,
            win_rate=None if game.cooperative else rate(wins, repeats=played.counts),
            mean_reward=mean_reward(game, played, rewards),
            exploitability=exploitability(self.tree, agent) if self.tree else None,
            score=rate(scores, repeats=played.counts),
        )
