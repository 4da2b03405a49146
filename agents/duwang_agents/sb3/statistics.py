"""Finding the `VecNormalize` statistics that a Stable-Baselines3 model was trained under."""

import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecNormalize

from duwang_agents.sb3.inputs import is_channels_first_of, parts_of
from duwang_env import InputError

_SHARED_NAMES = ("vecnormalize.pkl", "vec_normalize.pkl")


def statistics_file(model: Path) -> Path | None:
    """The file beside a model, by the names that SB3 and its zoo give one."""
    names = (
        f"{model.stem}_vecnormalize.pkl",
        re.sub(r"(\d+_steps)?$", r"vecnormalize_\1.pkl", model.stem, count=1),  # a checkpoint's
        f"{model.stem}/vecnormalize.pkl",
        *_SHARED_NAMES,
    )
    return next((path for name in names if (path := model.parent / name).is_file()), None)


def was_normalized(model: Mapping[str, Any]) -> bool | None:
    """From a model's attributes: whether it saw normalized observations, or None if unknown.

    SB3 stores no such flag. An on-policy model keeps an original observation only under
    `VecNormalize`, but an off-policy one always does. So the last that it saw must tell.
    """
    seen, original = model.get("_last_obs"), model.get("_last_original_obs")
    if original is None:
        return False
    signs: list[bool | None] = [None]
    if seen is not None:
        seen, original = parts_of(seen), parts_of(original)
        by_key = parts_of(model["observation_space"]).items()
        signs = [_is_normalized(seen[key], original[key], space) for key, space in by_key]
    if any(signs) or None not in signs:
        return any(signs)
    return None if "buffer_size" in model else True


def _is_normalized(seen: np.ndarray, original: np.ndarray, space: spaces.Space[Any]) -> bool | None:
    if not isinstance(space, spaces.Box) or (seen == seen.round()).all():
        return False
    if (seen < space.low).any() or (seen > space.high).any():
        return True
    if seen.shape == original.shape and ((seen == original) & (seen != 0)).any():
        return False  # normalizing leaves no number as it was
    return True if (original == original.round()).all() else None


def normalizer_of(path: Path, model: Mapping[str, Any]) -> VecNormalize | None:
    """For the model that was saved at `path`."""
    needed, file = was_normalized(model), statistics_file(path)
    own_name = f"{path.stem}_vecnormalize.pkl"
    if needed and not file:
        raise InputError(
            f"{path} was trained under VecNormalize, but the statistics are missing; "
            f"save them beside it as {own_name}"
        )
    if needed is False or not file:
        return None
    if needed is None and file.parent == path.parent and file.name in _SHARED_NAMES:
        raise InputError(
            f"{file} may be {path.name}'s or another model's; rename it {own_name}, or move it"
        )
    try:
        found = pickle.loads(file.read_bytes())
    except Exception as error:
        raise InputError(f"{file} is not a file that VecNormalize saved ({error})") from error
    if not (isinstance(found, VecNormalize) and _fit(found, model["observation_space"])):
        raise InputError(f"{file} does not hold VecNormalize statistics that fit {path.name}")
    return found


def _fit(statistics: VecNormalize, space: spaces.Space[Any]) -> bool:
    theirs, ours = parts_of(statistics.observation_space), parts_of(space)
    return theirs.keys() == ours.keys() and all(
        ours[key] == theirs[key] or is_channels_first_of(ours[key], theirs[key]) for key in ours
    )
