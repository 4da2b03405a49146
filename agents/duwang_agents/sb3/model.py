"""A Stable-Baselines3 model as a player."""

import os
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file

from duwang_agents.sb3.inputs import ModelInputs
from duwang_agents.sb3.statistics import normalizer_of, was_normalized
from duwang_env import InputError
from duwang_env.core.spec import GameSpec


class SB3Model:
    """It samples the policy within the mask; from a DQN it takes the best legal action.

    `model` is a .zip file or a live model, whose later training then shows in its play.
    """

    def __init__(self, model: Any, game: GameSpec) -> None:
        if isinstance(model, str | os.PathLike):
            path, (self._policy, attributes) = model, _open(Path(model))
            self._normalizer = normalizer_of(Path(model), attributes)
        else:
            path, self._policy = f"this {type(model).__name__}", model.policy
            self._normalizer = model.get_vec_normalize_env()
            if self._normalizer is None and was_normalized(vars(model)):
                raise InputError(
                    f"{path} was trained under VecNormalize, but the statistics are missing; "
                    "load it with env=VecNormalize.load(...)"
                )
        try:
            if getattr(self._policy.action_space, "n", None) != len(game.action_names):
                raise InputError(f"its actions are {self._policy.action_space}")
            self._inputs = ModelInputs(self._policy.observation_space, game)
        except InputError as error:
            raise InputError(f"{path} is for another game than {game.name}: {error}") from None
        self.game = self._inputs.game
        known = any(
            hasattr(self._policy, name) for name in ("get_distribution", "q_net", "quantile_net")
        )
        if not known or hasattr(self._policy, "lstm_actor"):
            kind = type(self._policy).__name__
            raise InputError(f"{path} holds a {kind}; wrap it in an agent of your own")

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it keeps nothing between moves, and torch cannot copy a policy in training

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        inputs = self._inputs(observations, masks)
        if self._normalizer is not None:
            inputs = self._normalizer.normalize_obs(inputs)
        training = self._policy.training
        self._policy.set_training_mode(False)
        try:
            return self._probabilities(self._policy.obs_to_tensor(inputs)[0], masks)
        finally:
            self._policy.set_training_mode(training)

    @torch.no_grad()
    def _probabilities(self, inputs: Any, masks: np.ndarray) -> np.ndarray:
        illegal = torch.from_numpy(~masks)
        if hasattr(self._policy, "get_distribution"):
            logits = self._policy.get_distribution(inputs).distribution.logits.cpu()
            return logits.masked_fill(illegal, -torch.inf).softmax(1).numpy()
        if hasattr(self._policy, "q_net"):
            values = self._policy.q_net(inputs)
        else:
            values = self._policy.quantile_net(inputs).mean(1)
        best = values.cpu().masked_fill(illegal, -torch.inf).argmax(1)
        return np.eye(masks.shape[1], dtype=np.float32)[best.numpy()]


def _open(path: Path) -> tuple[Any, dict[str, Any]]:
    """A file's policy, and its model's attributes."""
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is {'not a zip file' if path.exists() else 'not there'}")
    try:
        # The policy alone: an algorithm's `load` would also reseed the global generators.
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        if data is None:
            raise ValueError("it holds no model data")
        spaces = data["observation_space"], data["action_space"]
        with torch.random.fork_rng(devices=[]):
            policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
        policy.load_state_dict(parameters["policy"])
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is not a model that SB3 can open ({cause})") from error
    return policy, data
