"""Our networks as MaskablePPO policies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from duwang_agents.network import Architecture, Backend, Sizes
from duwang_agents.sampling import pick
from duwang_env.core.seeds import derive

TORCH = Backend(nn.functional.linear, torch.relu_, torch.cat)
_ILLEGAL = -1e8


class DivergedError(ArithmeticError):
    """The network's numbers are no longer finite."""


def linear_layers(sizes: Sizes, gains: Mapping[str, float], generator: torch.Generator) -> Any:
    layers = nn.ModuleDict()
    for name, (outputs, inputs) in sizes.items():
        layer: Any = nn.utils.skip_init(nn.Linear, inputs, outputs)
        nn.init.orthogonal_(layer.weight, gains.get(name, 1), generator=generator)
        nn.init.zeros_(layer.bias)
        layers[name] = layer
    return layers


def arrays(layers: nn.Module) -> dict[str, np.ndarray]:
    return {name: each.cpu().numpy().copy() for name, each in layers.state_dict().items()}


class LogitPolicy(MaskableActorCriticPolicy):
    """A subclass builds `layers` and gives logits and values. Sampling has its own stream."""

    layers: Any

    def __init__(self, *args: Any, settings: Any, seed: int, **kwargs: Any) -> None:
        self._settings, self._seed = settings, seed
        self._random = np.random.default_rng(derive(seed, "moves"))
        super().__init__(*args, **kwargs)

    def weights(self) -> dict[str, np.ndarray]:
        return arrays(self.layers)

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        raise NotImplementedError

    def log_probabilities(self, inputs: Any, masks: Any) -> tuple[torch.Tensor, torch.Tensor]:
        """The log-probability of each move, and the critic's value."""
        logits, values = self._logits_and_values(inputs)
        if masks is not None:
            legal = torch.as_tensor(masks, device=logits.device).to(logits.dtype)
            logits = logits + (1 - legal) * _ILLEGAL
        return logits.log_softmax(1), values[:, None]

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        log_probabilities, values = self.log_probabilities(obs, action_masks)
        if deterministic:
            moves = log_probabilities.argmax(1)
        else:
            probabilities = log_probabilities.detach().softmax(1).cpu().numpy()
            if not np.isfinite(probabilities.sum()):
                raise DivergedError
            picked = pick(probabilities, self._random.random(len(obs)))
            moves = torch.as_tensor(picked, device=obs.device)
        return moves, values, log_probabilities.gather(1, moves[:, None])[:, 0]

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        log_probabilities, values = self.log_probabilities(obs, action_masks)
        # softmax, since exp is ten times slower where it underflows.
        entropy = -(log_probabilities.softmax(1) * log_probabilities).sum(1)
        return values, log_probabilities.gather(1, actions[:, None])[:, 0], entropy

    def get_distribution(
        self, obs: Any, action_masks: np.ndarray | None = None
    ) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.log_probabilities(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.log_probabilities(obs, None)[1]


class NetworkPolicy(LogitPolicy):
    """Any game's `Architecture`, trained by Adam."""

    def __init__(self, *args: Any, architecture: Architecture, **kwargs: Any) -> None:
        self._architecture = architecture
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        generator = torch.Generator().manual_seed(derive(self._seed, "weights"))
        sizes = self._architecture.sizes(vars(self._settings))
        self.layers = linear_layers(sizes, self._architecture.output_gains, generator)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return self._architecture.forward(dict(self.layers.named_parameters()), inputs, TORCH)
