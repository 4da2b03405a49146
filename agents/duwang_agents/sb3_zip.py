"""A Stable-Baselines3 model as a player. This is the one agent that needs torch."""

import os
import pickle
import re
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.vec_env import VecNormalize

from duwang_env import InputError
from duwang_env.core.spec import GameSpec


class SB3Model:
    """It samples the policy within the mask; from a DQN it takes the best legal action.

    `model` is a .zip file or a live model, whose later training then shows in its play.
    """

    def __init__(self, model: Any, game: GameSpec) -> None:
        action_count = len(game.action_names)
        expected = {"observation": game.observation_space.shape, "action_mask": (action_count,)}
        if isinstance(model, str | os.PathLike):
            path, (self._policy, normalized) = model, _open(Path(model))
            self._normalizer = _normalizer(Path(model), self._policy) if normalized else None
            remedy = f"save them beside it as {Path(model).stem}_vecnormalize.pkl"
        else:
            path, self._policy = f"this {type(model).__name__}", model.policy
            self._normalizer = model.get_vec_normalize_env()
            normalized = getattr(model, "_last_original_obs", None) is not None
            remedy = "load it with env=VecNormalize.load(...)"
        if normalized and self._normalizer is None:
            warnings.warn(
                f"{path} was trained under VecNormalize, but the statistics are missing, so it "
                f"sees raw observations and may play badly; {remedy}",
                stacklevel=2,
            )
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

    def __deepcopy__(self, memo: object) -> Self:
        return self  # it keeps nothing between moves, and torch cannot copy a policy in training

    def probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        arrays = {"observation": observations, "action_mask": masks.astype(np.int8)}
        inputs = {key: arrays[key] for key in self._keys} or observations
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


def statistics_file(model: Path) -> Path | None:
    """The `VecNormalize` file beside a model, by the names that SB3 and its zoo give one."""
    names = (
        f"{model.stem}_vecnormalize.pkl",
        re.sub(r"(\d+_steps)?$", r"vecnormalize_\1.pkl", model.stem, count=1),  # a checkpoint's
        f"{model.stem}/vecnormalize.pkl",
        "vecnormalize.pkl",
        "vec_normalize.pkl",
    )
    return next((path for name in names if (path := model.parent / name).is_file()), None)


def _normalizer(model: Path, policy: Any) -> VecNormalize | None:
    if (path := statistics_file(model)) is None:
        return None
    print(f"duwang: loading {path.name!r} runs any code that it holds", file=sys.stderr)
    try:
        found = pickle.loads(path.read_bytes())
    except Exception as error:
        raise InputError(f"{path} is not a file that VecNormalize saved ({error})") from error
    if not isinstance(found, VecNormalize) or found.observation_space != policy.observation_space:
        raise InputError(f"{path} does not hold VecNormalize statistics that fit {model.name}")
    return found


def _open(path: Path) -> tuple[Any, bool]:
    """A file's policy, and whether it was trained under `VecNormalize`."""
    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is {'not a zip file' if path.exists() else 'not there'}")
    print(f"duwang: loading {path.name!r} runs any code that it holds", file=sys.stderr)
    try:
        return _policy(path)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{path} is not a model that SB3 can open ({cause})") from error


def _policy(path: Path) -> tuple[Any, bool]:
    """The policy alone: an algorithm's `load` would also reseed the global generators."""
    data, parameters, _ = load_from_zip_file(path, device="cpu")
    if data is None:
        raise ValueError("it holds no model data")
    spaces = data["observation_space"], data["action_space"]
    with torch.random.fork_rng(devices=[]):
        policy = data["policy_class"](*spaces, lambda _: 0.0, **data["policy_kwargs"])
    policy.load_state_dict(parameters["policy"])
    return policy, data.get("_last_original_obs") is not None  # only VecNormalize sets it
