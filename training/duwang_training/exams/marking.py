"""Putting positions to an agent, and what its moves give up."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from duwang_agents.sampling import SamplingAgent
from duwang_agents.strategy import RememberingAgent
from duwang_env.core.seeds import derive
from duwang_env.core.spec import FORFEIT, GameBatch, GameSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import Advance, blocks
from duwang_training.exams.extensions import Syllabus
from duwang_training.exams.positions import PositionSet, reached
from duwang_training.stats.intervals import Estimate, mean

_ASKED_AT_ONCE = 250
_MOST_MENUS = 8  # different lists of legal moves, for each to be a kind of decision
_STAGES = ("early", "middle", "late")


@dataclass(frozen=True)
class Answers:
    odds: np.ndarray  # by position and action; all 0 where the agent gave no legal move
    losses: np.ndarray  # by position


class Marker:
    """A set's positions as games, and the loss of each action in them."""

    def __init__(self, game: GameSpec, paper: PositionSet, syllabus: Syllabus) -> None:
        self.game, self.paper, positions = game, paper, paper.positions
        self.batch = reached(game, paper.seed, positions, history=True)
        self.rows = np.arange(len(positions))
        self._seen, self._masks = self.batch.observe(self.rows)
        self.values = np.full(self._masks.shape, np.nan)
        self.values[self._masks != 0] = np.concatenate([each.values for each in positions])
        self.losses = np.array([each.best for each in positions])[:, None] - self.values
        weights = np.array([each.weight for each in positions])
        self.weights, self.deals = weights / weights.mean(), np.array([p.deal for p in positions])
        # An interval allows for a blunder of this size that the set did not bring out.
        stakes = self.weights * np.array([np.ptp(each.values) for each in positions])
        self._usual_stake = float(stakes @ stakes / (stakes.sum() or 1))
        self.kinds = np.array(syllabus.kinds(self._seen) if syllabus.kinds else self._plain_kinds())

    def _plain_kinds(self) -> list[str]:
        """The legal moves if there are few lists of them, or else how late in the game it is."""
        menus = [" / ".join(self.batch.move_names(row).values()) for row in self.rows.tolist()]
        if 1 < len(set(menus)) <= _MOST_MENUS:
            return menus
        made = [len(each.moves) for each in self.paper.positions]
        return [_STAGES[at] for at in np.searchsorted(np.quantile(made, [1 / 3, 2 / 3]), made)]

    def ask(self, agent: GuardedAgent, advance: Advance = lambda positions: None) -> Answers:
        """Our own agents state their odds, which takes the luck out of their marks. An agent that
        gives no legal move is marked as for the worst."""
        agent.reset(derive(self.paper.seed, "exam"))
        if (
            agent.traits.trusted
            and isinstance(agent.agent, SamplingAgent)
            and not agent.move_timeout
        ):
            odds = agent.agent.probabilities(self._seen.copy(), self._masks.copy())
        else:
            odds = self._moves(agent, advance)[:, None] == np.arange(self._masks.shape[1])
        expected = np.nansum(odds * self.losses, axis=1)
        return Answers(odds, np.where(odds.any(axis=1), expected, np.nanmax(self.losses, axis=1)))

    def _moves(self, agent: GuardedAgent, advance: Advance) -> np.ndarray:
        """Each position is a new game to the agent, and its events are all since the deal."""
        movers = self.batch.movers(self.rows)

        def remind(batch: GameBatch, rows: np.ndarray, actions: np.ndarray) -> None:
            own = batch.movers(rows) == movers[rows]
            earlier = batch.observe(rows[own])[0], rows[own].tolist(), actions[own].tolist()
            for seen, row, action in zip(*earlier, strict=True):
                agent.agent.replay(seen[None], row, action)

        before_move = remind if isinstance(agent.agent, RememberingAgent) else None
        known = self.game, self.paper.seed, self.paper.positions
        batch = reached(*known, history=True, before_move=before_move)
        actions = np.full(len(self.rows), FORFEIT)
        for part in blocks(len(self.rows), _ASKED_AT_ONCE):
            actions[part] = agent.act(batch, self.rows[part], self.rows[part])
            advance(len(part))
        return actions

    def loss(self, losses: np.ndarray, kind: str | None = None) -> Estimate:
        """Only noise in the playouts can put it below 0."""
        found = self._mean(losses, (self.kinds == kind) | (kind is None))
        found = dataclasses.replace(found, high=min(found.high, max(found.value, 1.0)))
        return found if found.value < 0 else dataclasses.replace(found, low=max(found.low, 0.0))

    def gap(self, losses: np.ndarray, others: np.ndarray) -> Estimate:
        return self._mean(losses - others, self.rows)

    def _mean(self, losses: np.ndarray, among: np.ndarray) -> Estimate:
        games, weights = np.unique(self.deals[among], return_inverse=True)[1], self.weights[among]
        totals = np.bincount(games, weights * losses[among])
        return self.over_games(totals, np.bincount(games, weights))

    def over_games(self, totals: np.ndarray, weights: np.ndarray) -> Estimate:
        """Positions of one game count as one sample. Each has its own playouts, so their noise is
        part of the spread between games."""
        return mean(totals, weights, step=self._usual_stake)
