"""Optional dependencies."""

import os
import sys
from importlib.util import find_spec

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "optuna"),
    "ray": ("ray",),
    "web": ("starlette", "uvicorn"),
    "openspiel": ("pyspiel",),
}


class MissingExtraError(ImportError):
    """A feature needs packages that are not installed."""


def require(extra: str) -> None:
    for module in _MODULES[extra]:
        if find_spec(module) is None:
            raise MissingExtraError(
                f'{module} is missing; in a clone of the project, run: pip install ".[{extra}]"'
            )
    if extra == "train" and "torch" not in sys.modules:
        # torch reads this as it loads. By default its idle threads spin, and starve other runs.
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
