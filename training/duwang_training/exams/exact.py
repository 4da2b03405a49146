"""Exact values of moves, in a game that is small enough to solve.

A move's value is what the mover can expect if it plays perfectly afterwards, and its opponent
plays the equilibrium throughout. That also settles how likely each hidden card is, but only where
the equilibrium can lead, so the positions come from its own games. Where nothing is hidden, every
position has a value, and the games have random moves in them too.
"""

import dataclasses

import numpy as np
from scipy import sparse

from duwang_agents.players import players_of
from duwang_agents.strategy import Strategy, agent_for
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.exams.drawing import CANDIDATES, by_stake, candidates
from duwang_training.exams.positions import Position
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.solver import cfr
from duwang_training.solver.policies import keys_of, strategy_of
from duwang_training.solver.solve import DEFAULT_ITERATIONS, DEFAULT_TARGET, converge
from duwang_training.solver.tree import Tree, build

_GAMES_A_POSITION = 4  # small games have few decisions
_RANDOM_MOVES = 0.2  # their share, where nothing is hidden
_TREMBLE = 1e-8  # gives every position some chance, and is lost in rounding


class _Watched(Strategy):
    """It notes the key of each information set that its agent looks up."""

    latest: np.ndarray

    def probabilities(self, keys: np.ndarray, masks: np.ndarray) -> np.ndarray:
        self.latest = keys
        return super().probabilities(keys, masks)


def _rewards_and_chances(
    tree: Tree, seat: int, other_policy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each sequence, the mover's reward times the second: the chance that the deal and the
    opponent allow it."""
    other = tree.seats[1 - seat]
    plan = cfr.plan_of(other, other_policy)
    perfect = cfr.best_response(tree, seat, plan)[1]
    chances = cfr.action_values(
        dataclasses.replace(tree, payoffs=tree.chances), seat, perfect, plan
    )
    return cfr.action_values(tree, seat, perfect, plan), np.abs(chances)


def _solved(tree: Tree) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The policies that values assume, and those that play the games."""
    if not tree.game.perfect_information:
        solver = cfr.Solver(tree)
        converge(solver, DEFAULT_TARGET * max(tree.stakes, default=1), DEFAULT_ITERATIONS)
        return solver.average(), solver.average()
    assumed, played = [], []
    for own, perfect in zip(tree.seats, cfr.backward_induction(tree), strict=True):
        assumed.append(cfr.normalised(own, perfect + _TREMBLE))
        played.append(
            (1 - _RANDOM_MOVES) * perfect + _RANDOM_MOVES * cfr.normalised(own, 0 * perfect)
        )
    return assumed, played


class _Values:
    """Each move's expected reward, by the key that a strategy has for its information set."""

    def __init__(self, tree: Tree, policies: list[np.ndarray], by_memory: bool) -> None:
        parts = []
        for seat, own in enumerate(tree.seats):
            rewards, chances = _rewards_and_chances(tree, seat, policies[1 - seat])
            (sets, actions), keys = own.sequences(), keys_of(own, tree.game, by_memory)[0]
            parts.append((keys[sets], actions, rewards[1:], chances[1:]))
        keys, actions, *both = map(np.concatenate, zip(*parts, strict=True))
        self._keys, rows = np.unique(keys, return_inverse=True)
        shape = len(self._keys), len(tree.game.action_names)
        # Information sets that look alike to an agent are added together.
        self._rewards, self._chances = (
            sparse.csr_array((each, (rows, actions)), shape) for each in both
        )

    def at(self, keys: np.ndarray) -> np.ndarray:
        """By key and action. It is NaN for an action that is not legal."""
        rows = np.searchsorted(self._keys, keys)
        with np.errstate(invalid="ignore"):
            return self._rewards[rows].toarray() / self._chances[rows].toarray()


def _positions(game: GameSpec, seed: int, count: int) -> list[Position]:
    tree, by_memory = build(game, with_chances=True), players_of(game).strategy_agent() is None
    assumed, played = _solved(tree)
    strategy = _Watched(*strategy_of(tree, played, by_memory))
    player, games = AgentDriver(agent_for(strategy, game), game), _GAMES_A_POSITION * count
    player.reset(derive(seed, "equilibrium"))
    batch, keys = game.batch(games, history=True), list[np.ndarray]()  # by move and game

    def choose(rows: np.ndarray) -> np.ndarray:
        actions = player.act(batch, rows, game.seats * rows + batch.movers(rows))
        keys.append(np.zeros(games, np.uint64))
        keys[-1][rows] = strategy.latest
        return actions

    random, (low, high) = np.random.default_rng(derive(seed, "positions")), game.reward_range
    found = candidates(batch, game, games, seed, choose, CANDIDATES * count, random)
    wanted = np.array([keys[len(each.moves)][each.deal] for each in found])
    values = ((_Values(tree, assumed, by_memory).at(wanted) - low) / (high - low or 1)).round(6)
    valued = [
        dataclasses.replace(position, values=legal.tolist(), best=float(legal.max()))
        for position, row in zip(found, values, strict=True)
        if len(legal := row[~np.isnan(row)])  # none if it rests on what no observation shows
    ]
    return by_stake(valued, np.array([np.ptp(each.values) for each in valued]), count, random)


def exact_positions(game: GameSpec, seed: int, count: int, jobs: Pool) -> list[Position]:
    inputs = {"game": game, "seed": seed, "count": count}
    job = Job(_positions, inputs, effort=1, pure=game.portable, cached=bool(game.fingerprint()))
    return [Position(**each) for each in jobs.results([job])[job]]
