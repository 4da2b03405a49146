"""Duwang's suit-symmetric network and its critic as a MaskablePPO policy."""

from typing import Any

import torch
from stable_baselines3.common.type_aliases import Schedule
from torch import nn

from duwang_agents.duwang.network.critic import SECRETS, critic_sizes, critic_value
from duwang_agents.duwang.network.features import FEATURES
from duwang_agents.duwang.network.layers import forward, layer_sizes
from duwang_env.core.seeds import derive
from duwang_training.games.duwang.optimizer import MuonAndAdam
from duwang_training.ppo.policy import TORCH, LogitPolicy, linear_layers

# Small output layers start the policy near uniform and the value near 0.
_OUTPUT_GAINS = {"strike_logits": 0.01, "other_logits": 0.01, "value": 0.1, "correction": 0.1}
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


def _is_hidden(name: str, layer: nn.Module) -> bool:
    return isinstance(layer, nn.Linear) and name not in _OUTPUT_GAINS


def _evaluate(layers: Any, critic: Any, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
    outputs = forward(dict(layers.named_parameters()), inputs[:, :FEATURES], TORCH)
    hidden = inputs[:, FEATURES : FEATURES + SECRETS]
    values = critic_value(dict(critic.named_parameters()), outputs, hidden, TORCH)
    if values.requires_grad and len(values):  # the player's own value learns the critic's
        error = (outputs.value - values.detach()).square().mean()
        values = _AlsoMinimise.apply(values, _OWN_VALUE_WEIGHT * error)
    return outputs.logits, values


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
    """A second network moves for the restricted seat, since the two should learn different play."""

    def _build_networks(self) -> None:
        super()._build_networks()
        self.restricted_layers, self.restricted_critic = self._new_network()

    def _logits_and_values(self, inputs: Any) -> tuple[torch.Tensor, torch.Tensor]:
        order = inputs[:, -1].argsort(stable=True)
        restricted_rows = int(inputs[:, -1].sum())
        free, restricted = inputs[order].split([len(inputs) - restricted_rows, restricted_rows])
        both = zip(
            _evaluate(self.layers, self.critic, free),
            _evaluate(self.restricted_layers, self.restricted_critic, restricted),
            strict=True,
        )
        logits, values = (torch.cat(parts)[order.argsort()] for parts in both)
        return logits, values
