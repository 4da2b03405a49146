"""A user's torch module as a policy.

Saved agents name `ModulePolicy` by this module's path, so neither may be renamed.
"""

import copy
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from gymnasium import Space
from stable_baselines3.common.save_util import save_to_zip_file

from duwang_agents.network import Architecture
from duwang_agents.sampling import PolicyAgent
from duwang_env import InputError
from duwang_env.core.files import write_atomically
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import describe
from duwang_training.ppo.learner import Encoding, Prediction
from duwang_training.ppo.policy import LogitPolicy, masked_log_softmax, seeded_torch

NetworkLike = torch.nn.Module | Callable[[int, int], torch.nn.Module]


class Flattened(Architecture):
    """Only its features, which are the game's own observations."""

    def features(self, observations: np.ndarray) -> np.ndarray:
        return observations.reshape(len(observations), -1)


def made(network: NetworkLike, encoding: Encoding, seed: int) -> torch.nn.Module:
    """A module of the run's own, which has been seen to give logits and values."""
    try:
        with seeded_torch(seed, torch.device("cpu")):
            if isinstance(network, torch.nn.Module):
                module = copy.deepcopy(network)
            else:
                module = network(encoding.inputs, encoding.moves)
            logits, values = module.cpu().eval()(torch.zeros(3, encoding.inputs))
            shapes = tuple(logits.shape), tuple(values.shape)
    except Exception as error:
        raise InputError(
            f"network must be a torch module that gives logits and values for {encoding.inputs} "
            f"inputs, or a function of (inputs, actions) that makes one; it {describe(error)}"
        ) from error
    if shapes not in [((3, encoding.moves), each) for each in ((3,), (3, 1))]:
        wanted = f"(3, {encoding.moves}) and (3,)"
        raise InputError(f"for 3 observations, network gave shapes {shapes}, not {wanted}")
    return module


class ModulePolicy(LogitPolicy):
    def __init__(
        self, inputs: Space, actions: Space, *_: object, module: torch.nn.Module, seed: int = 0
    ) -> None:
        super().__init__(inputs, actions, seed)
        self.layers, self.optimizer = module, torch.optim.Adam(module.parameters(), eps=1e-5)

    def outputs(self, inputs: torch.Tensor, frozen: bool = False) -> Prediction:
        logits, values = self.layers(inputs.float().flatten(1))
        return Prediction(logits.float(), values.float().flatten())

    def _logits(self, layers: torch.nn.Module, inputs: torch.Tensor) -> torch.Tensor:
        return layers(inputs.float().flatten(1))[0]

    def agent(self, game: GameSpec, greedy: bool = False, averaged: bool = False) -> PolicyAgent:
        """These weights are never averaged, and `predict` takes the likeliest move itself."""
        module = copy.deepcopy(self.layers).cpu().eval()

        @torch.no_grad()
        def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
            logits = module(torch.tensor(observations).flatten(1))[0].float()
            return masked_log_softmax(logits, masks).softmax(1).numpy()

        return PolicyAgent(game, probabilities)

    def export(self, game: GameSpec, path: Path) -> None:
        """As a Stable-Baselines3 model, since a checkpoint may hold no code."""
        data = {
            "policy_class": ModulePolicy,
            "policy_kwargs": {"module": copy.deepcopy(self.layers).cpu()},
            "observation_space": game.observation_space,
            "action_space": self.action_space,
            "duwang": {"environment": game.layout} | game.setup(),
        }
        save_to_zip_file(file := io.BytesIO(), data, {"policy": self.state_dict()})
        write_atomically(path, file.getvalue())
