"""Our networks as MaskablePPO policies."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from duwang_agents.checkpoints import Tensors
from duwang_agents.network import Architecture, Backend, Sizes
from duwang_agents.players import players_of
from duwang_agents.sampling import pick
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec

TORCH = Backend(nn.functional.linear, torch.relu_, torch.cat)
_ILLEGAL = -1e8

Weights = dict[str, dict[str, torch.Tensor]]  # by part of the network, and then by name


class DivergedError(ArithmeticError):
    """The network's numbers are no longer finite."""


def fastest_dtype(device: torch.device | str) -> torch.dtype:
    """bfloat16 on a processor that has it, where it multiplies matrices four times as fast."""
    native = torch.device(device).type == "cpu" and get_host_cpu_features().get("avx512bf16")
    return torch.bfloat16 if native else torch.float32


@contextlib.contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's global generators, and give the caller's streams back afterwards."""
    with torch.random.fork_rng([] if device.type == "cpu" else None):
        # `torch.manual_seed` would also reseed the devices that are not in use.
        (torch.default_generator if device.type == "cpu" else torch).manual_seed(seed % 2**63)
        yield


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
    """A subclass builds `layers` and gives logits and values. Sampling has its own stream.

    The parameters are float32, and the layers work in `dtype`. Games are played by the copy of
    the weights that `freeze` last took, so that they can go on during an update.
    """

    layers: Any

    def __init__(
        self, *args: Any, settings: Any, seed: int, dtype: torch.dtype, **kwargs: Any
    ) -> None:
        self._settings, self._seed, self.dtype = settings, seed, dtype
        self._random = np.random.default_rng(derive(seed, "moves"))
        super().__init__(*args, **kwargs)

    def weights(self) -> dict[str, np.ndarray]:
        return arrays(self.layers)

    def agent(self, game: GameSpec, weights: Tensors, rest: str) -> Any:
        """The player with these weights. `rest` is the ending of its name."""
        return players_of(game).make(weights, rest)

    def export(self, game: GameSpec, path: Path) -> None:
        """Write the agent, if it needs a file beside the checkpoint."""

    def fitted(self, stored: Tensors) -> Tensors:
        """A checkpoint's tensors in this network's shapes, where it can do that."""
        return stored

    @torch.no_grad()
    def freeze(self) -> None:
        self._frozen = self._cast(copy=True)

    def _cast(self, copy: bool = False) -> Weights:
        return {
            part: {name: each.to(self.dtype, copy=copy) for name, each in module.named_parameters()}
            for part, module in self.named_children()
        }

    def _logits_and_values(self, weights: Any, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        raise NotImplementedError

    def log_probabilities(
        self, inputs: Any, masks: Any, weights: Weights | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The log-probability of each move, and the critic's value."""
        logits, values = self._logits_and_values(weights or self._cast(), inputs.to(self.dtype))
        logits = logits.float()
        if masks is not None:
            legal = torch.as_tensor(masks, device=logits.device).view_as(logits).sign().float()
            logits = logits + (1 - legal) * _ILLEGAL
        return logits.log_softmax(1), values.float()[:, None]

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        log_probabilities, values = self.log_probabilities(obs, action_masks, self._frozen)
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
        outputs = values[:, 0], log_probabilities.gather(1, actions[:, None])[:, 0], entropy
        if action_masks is not None and entropy.requires_grad:
            weights = action_masks.amax(1)  # which the buffer put there
            for each in outputs:
                each.register_hook(lambda gradient: gradient * weights)
        return outputs

    def get_distribution(
        self, obs: Any, action_masks: np.ndarray | None = None
    ) -> MaskableDistribution:
        return self.action_dist.proba_distribution(self.log_probabilities(obs, action_masks)[0])

    def predict_values(self, obs: Any) -> torch.Tensor:
        return self.log_probabilities(obs, None, self._frozen)[1]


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

    def _logits_and_values(self, weights: Any, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return self._architecture.forward(weights["layers"], inputs, TORCH)
