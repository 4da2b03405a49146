"""What the target's play says of its hidden cards.

A game's `resample` ignores how the other seats have played. A network learns to tell the real game
from resampled ones, and its odds then estimate how likely the target was to play as it did in
each. That needs only samples of the target. Hidden cards serve only as the labels in training.
"""

import numpy as np

from duwang_agents.network import NetworkAgent
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.responders.budget import Budget
from duwang_training.responders.practice import Practice

_REMEMBERED = 4  # of the responder's latest observations
_DECOYS = 3  # resampled games beside each real one
_WIDTH, _MINIBATCH, _LEARNING_RATE = 128, 256, 2e-3
_MOVES_AN_EXAMPLE = 15  # its cost


def blank_histories(game: GameSpec, games: int) -> np.ndarray:
    size = int(np.prod(game.observation_space.shape))
    return np.zeros((games, _REMEMBERED * size), np.float32)


def extended(histories: np.ndarray, observations: np.ndarray) -> np.ndarray:
    """With each game's new observation first, and its oldest dropped."""
    latest = np.arcsinh(observations.reshape(len(histories), -1))
    return np.hstack([latest, histories[:, : -latest.shape[1]]])


def others_see(game: GameSpec, batch: GameBatch, rows: np.ndarray) -> np.ndarray:
    """The observations of the seats that are not to move, side by side."""
    movers = batch.movers(rows)
    seen = [batch.look(rows, (movers + after) % game.seats) for after in range(1, game.seats)]
    return np.arcsinh(np.hstack([each.reshape(len(rows), -1) for each in seen]))


class Beliefs:
    """A history gives a coefficient for each number that the other seats see."""

    def __init__(self, game: GameSpec, weights: list[np.ndarray]) -> None:
        self._game, self._weights = game, weights

    def log_odds(self, histories: np.ndarray, worlds: GameBatch, each: int) -> np.ndarray:
        """By game and world. `worlds` has a run of `each` rows for each history."""
        first, first_bias, second, second_bias = self._weights
        coefficients = np.maximum(histories @ first.T + first_bias, 0) @ second.T + second_bias
        seen = others_see(self._game, worlds, np.arange(len(histories) * each))
        return (seen.reshape(len(histories), each, -1) @ coefficients[..., None])[..., 0]


def learn_beliefs(practice: Practice, network: NetworkAgent, budget: Budget, seed: int) -> Beliefs:
    import torch

    from duwang_training.ppo.policy import seeded_torch

    game, random = practice.game, np.random.default_rng(seed)
    inputs = blank_histories(game, 1).size
    with seeded_torch(seed, torch.device("cpu")):
        first = torch.nn.Linear(inputs, _WIDTH)
        second = torch.nn.Linear(_WIDTH, inputs // _REMEMBERED * (game.seats - 1))
    model = torch.nn.Sequential(first, torch.nn.ReLU(), second)
    for each in second.parameters():  # so that all worlds are alike until it learns otherwise
        torch.nn.init.zeros_(each)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    while (spent := budget.spent(practice.turns_taken * _MOVES_AN_EXAMPLE)) < 1:
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - spent)
        histories, seen = map(torch.from_numpy, _examples(practice, network, random))
        for rows in torch.from_numpy(random.permutation(len(seen))).split(_MINIBATCH):
            log_odds = (seen[rows] * model(histories[rows])[:, None]).sum(2)
            loss = -log_odds.log_softmax(1)[:, 0].sum() / _MINIBATCH
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return Beliefs(game, [each.detach().numpy() for each in model.parameters()])


def _examples(
    practice: Practice, network: NetworkAgent, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each decision in a batch of games, its history, and what the other seats see: first in
    the real game, and then in the decoys."""
    game, batch = practice.game, practice.batch
    latest, histories, seen = blank_histories(game, len(practice.rows)), [], []
    for rows in practice.turns():
        observations, masks = batch.observe(rows)
        histories.append(extended(latest[rows], observations))
        latest[rows] = histories[-1]
        worlds = batch.resample(rows.repeat(_DECOYS), int(random.integers(2**62)))
        decoys = others_see(game, worlds, np.arange(len(rows) * _DECOYS))
        real = others_see(game, batch, rows)[:, None]
        seen.append(np.hstack([real, decoys.reshape(len(rows), _DECOYS, -1)]))
        batch.play(rows, network.act(observations, masks))
    both = np.concatenate(seen)
    # What resampling never varies cannot rank its games, but may still give the real one away.
    both[..., (both[:, 1] == both[:, 2]).all(axis=0)] = 0
    return np.concatenate(histories), both
