"""A large network played by torch in bfloat16, where that is several times as fast as NumPy."""

import numpy as np
import torch

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network.architecture import SuitArchitecture
from duwang_agents.duwang.network.features import features
from duwang_agents.duwang.network.layers import forward
from duwang_agents.network import NetworkAgent
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.spec import DuwangSpec
from duwang_training.ppo.policy import TORCH, fastest_dtype

_ROWS = 64  # at under half of this, torch's cost for each call outweighs its speed


class _FastArchitecture(SuitArchitecture):
    """For one network, which is told the rules."""

    def __init__(self, game: GameSpec) -> None:
        super().__init__(game)
        self._dtype, self._tensors = fastest_dtype("cpu"), dict[str, torch.Tensor]()

    def outputs(self, weights: Tensors, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows, dtype = len(seen), self._dtype
        if rows < _ROWS // 2 or dtype == torch.float32:
            return super().outputs(weights, seen)
        if not self._tensors:
            self._tensors = {n: torch.tensor(each, dtype=dtype) for n, each in weights.items()}
        # torch compiles its products anew for each number of rows, so there must be few of those.
        padded = np.pad(seen, ((0, -rows % _ROWS), (0, 0)))
        inputs = torch.from_numpy(features(padded, self.game.rules)).to(dtype)
        logits, value, *_ = forward(self._tensors, inputs, TORCH)
        return logits[:rows].float().numpy(), value[:rows].float().numpy()


def fast_agent(weights: Tensors, rules: Rules) -> NetworkAgent:
    return NetworkAgent(_FastArchitecture(DuwangSpec(rules)), weights)
