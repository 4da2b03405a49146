"""A Stable-Baselines3 model as a player. This is the one agent that needs torch."""

import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file

from duwang_env import InputError
from duwang_env.core.spec import GameSpec


class SB3Model:
    """It samples the policy within the mask; from a DQN it takes the best legal action."""

    def __init__(self, path: Path, game: GameSpec) -> None:
        action_count = len(game.action_names)
        expected = {"observation": game.observation_space.shape, "action_mask": (action_count,)}
        if not zipfile.is_zipfile(path):
            raise InputError(f"{path} is {'not a zip file' if path.exists() else 'not there'}")
        print(f"duwang: loading {path.name!r} runs any code that it holds", file=sys.stderr)
        try:
            self._policy = _policy(path)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{path} is not a model that SB3 can open ({cause})") from error
        seen, actions = self._policy.observation_space, self._policy.action_space
        self._keys = list(getattr(seen, "spaces", ()))
        shapes = {key: seen[key].shape for key in self._keys} or {"observation": seen.shape}
        if not shapes.items() <= expected.items() or getattr(actions, "n", None) != action_count:
            raise InputError(f"{path} is for another game: it has {shapes} and {actions}")
        known = any(
            hasattr(self._policy, name) for name in ("get_distribution", "q_net", "quantile_net")
        )
        if not known or hasattr(self._policy, "lstm_actor"):
            kind = type(self._policy).__name__
            raise InputError(f"{path} holds a {kind}; wrap it in an agent of your own")

    @torch.no_grad()
    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        arrays = {"observation": observations, "action_mask": masks.astype(np.int8)}
        inputs = {key: arrays[key] for key in self._keys} or observations
        inputs, illegal = self._policy.obs_to_tensor(inputs)[0], torch.from_numpy(~masks)
        if hasattr(self._policy, "get_distribution"):
            logits = self._policy.get_distribution(inputs).distribution.logits
            return logits.masked_fill(illegal, -torch.inf).softmax(1).numpy()
        if hasattr(self._policy, "q_net"):
            values = self._policy.q_net(inputs)
        else:
            values = self._policy.quantile_net(inputs).mean(1)
        best = values.masked_fill(illegal, -torch.inf).argmax(1)
        return np.eye(masks.shape[1], dtype=np.float32)[best.numpy()]


def _policy(path: Path) -> Any:
    """The policy alone: an algorithm's `load` would also reseed the global generators."""
    data, parameters, _ = load_from_zip_file(path, device="cpu")
    if data is None:
        raise ValueError("it holds no model data")
    spaces = data["observation_space"], data["action_space"]
    with torch.random.fork_rng(devices=[]):
        policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
    policy.load_state_dict(parameters["policy"])
    policy.set_training_mode(False)
    return policy
