"""The suit-symmetric network as a MaskablePPO policy."""

from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from duwang_agents.duwang.network.critic import SECRETS, critic_sizes, critic_value
from duwang_agents.duwang.network.features import FEATURES
from duwang_agents.duwang.network.layers import Backend, forward, layer_sizes
from duwang_agents.sampling import pick
from duwang_env.core.seeds import derive
from duwang_training.ppo.optimizer import MuonAndAdam

TORCH = Backend(nn.functional.linear, torch.relu_, torch.cat)
# Small output layers start the policy near uniform and the value near 0.
_OUTPUT_GAINS = {"strike_logits": 0.01, "other_logits": 0.01, "value": 0.1, "correction": 0.1}
_ILLEGAL = -1e8
_OWN_VALUE_WEIGHT = 0.1


class _AlsoMinimise(torch.autograd.Function):
    """Passes `values` on, and makes any backward pass through them minimise `loss` too.
    It adds a term to MaskablePPO's loss without a copy of its training loop."""

    @staticmethod
    def forward(context: Any, values: torch.Tensor, loss: torch.Tensor) -> torch.Tensor:
        return values.clone()

    @staticmethod
    def backward(context: Any, *gradients: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return gradients[0], gradients[0].new_ones(())


def linear_layers(
    sizes: dict[str, tuple[int, int]], gains: dict[str, float], generator: torch.Generator
) -> Any:
    layers = nn.ModuleDict()
    for name, (outputs, inputs) in sizes.items():
        layer: Any = nn.utils.skip_init(nn.Linear, inputs, outputs)
        nn.init.orthogonal_(layer.weight, gains.get(name, 1), generator=generator)
        nn.init.zeros_(layer.bias)
        layers[name] = layer
    return layers


def _is_hidden(name: str, layer: nn.Module) -> bool:
    return isinstance(layer, nn.Linear) and name not in _OUTPUT_GAINS


def arrays(layers: nn.Module) -> dict[str, np.ndarray]:
    return {name: each.cpu().numpy().copy() for name, each in layers.state_dict().items()}


def _evaluate(layers: Any, critic: Any, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
    outputs = forward(dict(layers.named_parameters()), inputs[:, :FEATURES], TORCH)
    hidden = inputs[:, FEATURES : FEATURES + SECRETS]
    values = critic_value(dict(critic.named_parameters()), outputs, hidden, TORCH)
    if values.requires_grad and len(values):  # the player's own value learns the critic's
        error = (outputs.value - values.detach()).square().mean()
        values = _AlsoMinimise.apply(values, _OWN_VALUE_WEIGHT * error)
    return outputs.logits, values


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


class SuitPolicy(LogitPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        self._build_networks()
        named = [pair for group in self.children() for pair in group.named_children()]
        hidden = [layer.weight for name, layer in named if _is_hidden(name, layer)]
        boost = self._settings.matrix_learning_rate / self._settings.learning_rate
        self.optimizer = MuonAndAdam(list(self.parameters()), hidden, lr_schedule(1), boost)

    def _build_networks(self) -> None:
        self.layers, self.critic = self._new_network()

    def _new_network(self) -> tuple[Any, Any]:
        settings = self._settings
        generator = torch.Generator().manual_seed(derive(self._seed, "weights"))
        sizes = layer_sizes(settings.width, settings.suit_width, settings.depth)
        critic = critic_sizes(settings.width, settings.suit_width)
        layers = linear_layers(sizes, _OUTPUT_GAINS, generator)
        return layers, linear_layers(critic, _OUTPUT_GAINS, generator)

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return _evaluate(self.layers, self.critic, inputs)


class TwoRolePolicy(SuitPolicy):
    """A second network moves for the barred seat, since the two should learn different play."""

    def _build_networks(self) -> None:
        super()._build_networks()
        self.barred_layers, self.barred_critic = self._new_network()

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        order = inputs[:, -1].argsort(stable=True)
        barred_rows = int(inputs[:, -1].sum())
        free, barred = inputs[order].split([len(inputs) - barred_rows, barred_rows])
        both = zip(
            _evaluate(self.layers, self.critic, free),
            _evaluate(self.barred_layers, self.barred_critic, barred),
            strict=True,
        )
        logits, values = (torch.cat(parts)[order.argsort()] for parts in both)
        return logits, values
