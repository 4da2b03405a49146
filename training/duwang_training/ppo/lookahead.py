"""Search as a teacher: a decision's likely moves are each tried in the true game, with one luck.

The differences between their results hold far less luck than the advantage of the one move that
was made. The hidden cards are the real ones, so the mean over many decisions has true beliefs.
"""

import numpy as np
import torch
from torch import Tensor

from duwang_agents.sampling import pick
from duwang_training.ppo.learner import Encoding, Positions
from duwang_training.ppo.policy import LogitPolicy, masked_log_softmax

_SOFTENING = 3.0  # the temperature of the odds by which moves are tried and weighted
_TRIES, _LEAST_CHANCE = 6.0, 0.01  # a move is tried with so many times its odds, and this more
_ROWS = 128  # batches are a multiple of it, since torch prepares anew for each size that it meets


def try_moves(
    policy: LogitPolicy,
    encoding: Encoding,
    positions: Positions,
    log_probs: Tensor,
    masks: Tensor,
    turns: int,
    random: np.random.Generator,
) -> tuple[Tensor, Tensor]:
    """By position and move: a weight, which is 0 for a move that was not tried, and the value."""

    def play(inputs: np.ndarray, legal: np.ndarray, luck: np.ndarray) -> tuple[np.ndarray, ...]:
        count, padded = len(inputs), torch.from_numpy(inputs).to(policy.device, policy.dtype)
        padded = torch.nn.functional.pad(padded, (0, 0, 0, -count % _ROWS))
        logits, values = policy.outputs(padded)[:2]
        odds = masked_log_softmax(logits[:count], legal).softmax(1)
        return pick(odds.cpu().numpy(), luck), values[:count].cpu().numpy()

    odds = (log_probs / _SOFTENING).softmax(1).cpu().numpy()
    chances = np.minimum(_TRIES * odds + _LEAST_CHANCE, 1)
    tried = masks.cpu().numpy() & (random.random(odds.shape, np.float32) < chances)
    tried &= tried.sum(1, keepdims=True) > 1
    values, weights = np.zeros_like(odds), tried * odds / chances
    rows, moves = np.nonzero(tried)
    values[tried] = encoding.move_values(positions, rows, moves, turns, play, random)
    weights /= weights.sum(1, keepdims=True) + 1e-12
    return log_probs.new_tensor(weights), log_probs.new_tensor(values)
