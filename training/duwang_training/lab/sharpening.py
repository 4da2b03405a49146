"""Taking out the looseness that training puts into a policy."""

import numpy as np

from duwang_agents.players import players_of
from duwang_env.core.spec import GameSpec
from duwang_training.lab.networks import Network

MEASURING, GREEDY = 2.0, 100.0  # the powers to which a policy's probabilities are raised


def sharpened(network: Network, game: GameSpec, power: float = MEASURING) -> Network:
    """Its logits are multiplied, so it is still a plain network that any tool can play."""
    layers = players_of(game).architecture.output_gains.keys() - {"value"}
    weights = {
        name: each * np.float32(power) if name.rpartition(".")[0] in layers else each
        for name, each in network["weights"].items()
    }
    return network | {"weights": weights}
