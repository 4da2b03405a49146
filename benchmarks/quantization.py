"""What playing in 8-bit integers costs a network: `python quantization.py [AGENT] [GAMES]`.

It compares the agent with itself in floats, move by move and then in a match.
"""

import sys

import numpy as np

from duwang_agents import load
from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.duwang.network.value_estimator import ValueEstimator
from duwang_agents.loading import checkpoint_of
from duwang_env.core.spec import NO_MOVER
from duwang_training import match

GAMES, SEED = 500, 2026  # of the comparison move by move
DEALS = 4  # of the hidden cards, on which the critic values each move


def by_move(name: str) -> None:
    agent, stored = load(name, seed=SEED), checkpoint_of(name)
    exact, game = agent.exact(), agent.architecture.game
    critic = ValueEstimator(stored.weights, stored.critic())
    batch, rows = game.batch(GAMES), np.arange(GAMES)
    batch.deal(rows, SEED)
    moves, divergence, loss = np.zeros((3, GAMES))
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        seen, masks = batch.observe(rows)
        meant, played = (each.probabilities(seen, masks).astype(float) for each in (exact, agent))
        chances = critic.chances_by_move(game.rules, seen, masks, DEALS, int(moves.sum()))
        moves[rows] += 1
        divergence[rows] += np.sum(meant * np.log((meant + 1e-30) / (played + 1e-30)), axis=1)
        loss[rows] += np.nansum((meant - played) * chances[:, MOVE_OF], axis=1)
        batch.play(rows, agent.act(seen, masks))
    mean = divergence.sum() / moves.sum()
    print(f"{moves.sum():,.0f} positions from {GAMES} games")
    print("mean KL divergence:", with_interval(mean + (divergence - mean * moves) / moves.mean()))
    print("points that a seat gives up in a game, by the critic:", with_interval(100 * loss / 2))


def with_interval(by_game: np.ndarray) -> str:
    mean, reach = by_game.mean(), 1.96 * by_game.std(ddof=1) / np.sqrt(len(by_game))
    return f"{mean:.3g} ({mean - reach:.3g} to {mean + reach:.3g})"


def main(name: str = "master", games: str = "100000") -> None:
    by_move(name)
    result = match(load(name), load(name).exact(), games=int(games), seed=SEED)
    print(f"in {result.games:,} games against its floats, it wins", result.win_rate.percent())


if __name__ == "__main__":
    main(*sys.argv[1:])
