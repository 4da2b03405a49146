"""A user's torch module as a policy.

Saved agents name `ModulePolicy` by this module's path, so neither may be renamed.
"""

import copy
import io
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.save_util import save_to_zip_file
from stable_baselines3.common.type_aliases import Schedule

from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.files import write_atomically
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import describe
from duwang_training.ppo.policy import LogitPolicy, seeded_torch
from duwang_training.ppo.vec_envs import Encoding


class RawEncoding(Encoding):
    """The game's own observations, flattened, and its own actions."""

    def __init__(self, game: GameSpec) -> None:
        self.inputs, self.moves = int(np.prod(game.observation_space.shape)), len(game.action_names)

    def encode(self, batch: Any, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = batch.observe(rows)
        return observations.reshape(len(rows), -1), masks != 0


def made(network: Any, encoding: Encoding, seed: int) -> torch.nn.Module:
    """A module of the run's own, which has been seen to give logits and values."""
    try:
        with seeded_torch(seed, torch.device("cpu")):
            is_module = isinstance(network, torch.nn.Module)
            module = (
                copy.deepcopy(network) if is_module else network(encoding.inputs, encoding.moves)
            )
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
    def __init__(self, *args: Any, module: torch.nn.Module, **kwargs: Any) -> None:
        saved: dict[str, Any] = {"settings": None, "seed": 0, "dtype": torch.float32}
        super().__init__(*args, **saved | kwargs)
        self.layers = module
        self.optimizer = torch.optim.Adam(module.parameters(), eps=1e-5)

    def _build(self, lr_schedule: Schedule) -> None:
        """A module can be attached only once torch's own `__init__` has run."""

    def _logits_and_values(self, weights: Any, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        logits, values = self.layers(inputs.flatten(1))
        return logits, values.flatten()

    def agent(self, game: GameSpec, weights: Any, rest: str) -> Any:
        @torch.no_grad()
        def probabilities(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
            inputs = torch.tensor(observations, device=self.device)
            return self.log_probabilities(inputs, masks)[0].softmax(1).cpu().numpy()

        return players_of(game).of_policy(probabilities)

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
