"""A game's network as a MaskablePPO policy, and what a checkpoint keeps of it."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
import torch
from gymnasium import Space, spaces
from llvmlite.binding import get_host_cpu_features
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_agents.network import Backend, Sizes
from duwang_agents.players import players_of
from duwang_agents.sampling import SamplingAgent, pick
from duwang_env import InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.ppo.learner import Learner, Prediction, Weights
from duwang_training.ppo.optimizer import MuonAndAdam
from duwang_training.ppo.settings import Settings
from duwang_training.ppo.vec_envs import TrainingVecEnv
from duwang_training.ppo.whitening import DriftingWhitening, Whitening

TORCH = Backend(nn.functional.linear, torch.relu_, torch.cat)
UNPROVEN = "unproven."  # in a checkpoint, begins the name of a weight that is not yet its agent's
Masks = Tensor | np.ndarray | None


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


def arrays(layers: nn.Module) -> dict[str, np.ndarray]:
    return {name: each.cpu().numpy().copy() for name, each in layers.state_dict().items()}


def masked_log_softmax(logits: Tensor, masks: Masks) -> Tensor:
    if masks is not None:
        legal = torch.as_tensor(masks, device=logits.device).view_as(logits).float()
        logits = logits + (legal - 1) * 1e8
    return logits.log_softmax(1)


def explored(odds: Tensor, masks: Masks, share: float) -> Tensor:
    """The probabilities if that share of the moves is drawn evenly from the legal ones."""
    legal = torch.as_tensor(masks, device=odds.device).view_as(odds).float()
    return odds.lerp(legal / legal.sum(1, keepdim=True), share)


def _values(outputs: Prediction) -> Tensor:
    """What a rollout keeps: every seat's if the critic gives them, and otherwise the mover's."""
    return outputs.values if outputs.seat_values is None else outputs.seat_values


class LogitPolicy(MaskableActorCriticPolicy):
    """A subclass makes `layers` and `optimizer`, and gives `outputs`, `_logits` and `agent`."""

    layers: nn.Module
    critic: nn.Module
    dtype = torch.float32  # that the layers work in; the parameters are always float32
    averages = False
    exploration = 0.0
    is_whitened = False  # then each update must begin with `whiten`
    _average: Tensors | None = None
    _grown: Callable[[Tensors, Tensors], Tensors] | None = None

    def __init__(self, observation_space: Space, action_space: Space, seed: int) -> None:
        super().__init__(observation_space, action_space, lambda _: 0)
        self._random = np.random.default_rng(derive(seed, "moves"))
        self._magnet: list[nn.Module] = []  # in a list, so that torch does not train or store it

    def _build(self, lr_schedule: object) -> None:
        """SB3's own layers are not wanted."""

    def outputs(self, inputs: Tensor, frozen: bool = False) -> Prediction:
        """In float32. With `frozen`, by the weights that `freeze` last took."""
        raise NotImplementedError

    def _logits(self, layers: nn.Module, inputs: Tensor) -> Tensor:
        """By a copy of `layers`."""
        raise NotImplementedError

    def magnet_logits(self, inputs: Tensor) -> Tensor:
        """The magnet is a copy of the layers that trails them. It begins where the run does."""
        if not self._magnet:
            self._magnet.append(copy.deepcopy(self.layers).eval())
        return self._logits(self._magnet[0], inputs).float()

    @torch.no_grad()
    def move_magnet(self, share: float) -> None:
        latest = self.layers.state_dict()
        for name, each in self._magnet[0].state_dict().items():
            each.copy_(each.lerp(latest[name], share) if each.is_floating_point() else latest[name])

    def agent(self, game: GameSpec, greedy: bool = False, averaged: bool = False) -> SamplingAgent:
        raise NotImplementedError

    def whiten(self, inputs: Tensor) -> None:
        """Show the optimiser what its whitened layers read in these positions."""

    def freeze(self) -> None:
        """Copy the weights for a rollout, so that it can go on during an update."""

    def export(self, game: GameSpec, path: Path) -> None:
        """Write the agent, if it needs a file beside the checkpoint."""

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Masks = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """One step of a rollout: the moves, the values, and the moves' log-probabilities,
        which leave out the exploration."""
        outputs = self.outputs(obs, frozen=True)
        log_probs = masked_log_softmax(outputs.logits, action_masks)
        policy = log_probs.detach().softmax(1)
        if self.exploration:
            policy = explored(policy, action_masks, self.exploration)
        odds = policy.cpu().numpy()
        if not np.isfinite(odds.sum()):
            raise DivergedError
        picked = odds.argmax(1) if deterministic else pick(odds, self._random.random(len(obs)))
        moves = torch.as_tensor(picked, device=obs.device)
        return moves, _values(outputs), log_probs.gather(1, moves[:, None])[:, 0]

    def predict_values(self, obs: Tensor) -> Tensor:  # type: ignore[override]
        return _values(self.outputs(obs, frozen=True))

    def get_distribution(  # type: ignore[override]
        self, obs: Tensor, action_masks: Masks = None
    ) -> MaskableDistribution:
        log_probs = masked_log_softmax(self.outputs(obs).logits, action_masks)
        return self.action_dist.proba_distribution(log_probs)

    def weights(self) -> Tensors:
        """Those of the agent that training has made."""
        return self._average or arrays(self.layers)

    def add_to_average(self, share: float) -> None:
        old, new = self.weights(), arrays(self.layers)
        self._average = {name: old[name] + share * (new[name] - old[name]) for name in new}

    def learner_state(self) -> Tensors:
        """What resuming needs beside `weights`, with the optimiser's memory as "name:slot"."""
        kept = ("critic.", "layers.") if self.averages else "critic."
        state = {name: each for name, each in self.state_dict().items() if name.startswith(kept)}
        for name, parameter in self.named_parameters():
            memory = self.optimizer.state.get(parameter, {})
            state |= {f"{name}:{slot}": each for slot, each in memory.items()}
        return {name: each.cpu().numpy() for name, each in state.items()}

    def restore(self, checkpoint: Checkpoint) -> None:
        learner = dict(checkpoint.learner)
        latest = {
            name: learner.pop(UNPROVEN + name, old) for name, old in checkpoint.weights.items()
        }
        stored: Tensors = {f"layers.{name}": each for name, each in latest.items()} | learner
        if self._grown:
            stored = self._grown(stored, arrays(self))
        parameters = self.state_dict(keep_vars=True)
        for key, array in stored.items():
            name, _, slot = key.partition(":")
            if name not in parameters or array.shape not in (parameters[name].shape, ()):
                raise InputError(f"the checkpoint's {key} does not fit the run's settings")
            tensor = torch.tensor(array, device=self.device)
            if slot:
                self.optimizer.state[parameters[name]][slot] = tensor
            else:
                parameters[name].data.copy_(tensor)
        # A run that has kept an average goes on keeping it.
        self.averages |= any(
            key.startswith("layers.") and ":" not in key for key in checkpoint.learner
        )
        if self.averages:
            self._average = latest


def _linear_layers(sizes: Sizes, gains: Mapping[str, float], random: torch.Generator) -> nn.Module:
    layers = nn.ModuleDict()
    for name, (outputs, inputs) in sizes.items():
        layer = layers[name] = nn.utils.skip_init(nn.Linear, inputs, outputs)
        nn.init.orthogonal_(layer.weight, gains.get(name, 1), generator=random)
        nn.init.zeros_(layer.bias)
    return layers


class NetworkPolicy(LogitPolicy):
    """The layers of the game's `Architecture`, and those of its learner's critic or a central one.

    A central critic adds to the mover's own value a correction for what the other seats see.
    """

    def __init__(
        self,
        games: TrainingVecEnv,
        learner: Learner,
        settings: Settings,
        seed: int,
        device: torch.device,
    ) -> None:
        super().__init__(games.observation_space, games.action_space, seed)
        self._forward, self._grown = learner.forward, learner.grown
        self.dtype = fastest_dtype(device) if settings.bfloat16 else torch.float32
        sizes, critic = learner.architecture.sizes(vars(settings)), learner.critic_sizes(settings)
        self._own_inputs, self._central = games.own_inputs, settings.central_critic
        if self._central:
            width, inputs = settings.width, spaces.flatdim(games.observation_space)
            critic |= {"central_0": (width, inputs), "central_1": (width, width)}
            critic |= {"central": (1, width)}
        gains = dict(learner.architecture.output_gains) | dict.fromkeys(list(critic)[-1:], 0.1)
        random = torch.Generator().manual_seed(derive(seed, "weights"))
        self.layers = _linear_layers(sizes, gains, random).to(device)
        self.critic = _linear_layers(critic, gains, random).to(device)
        named = [*self.layers.named_children(), *self.critic.named_children()]
        hidden = {name: each for name, each in named if name not in gains and settings.muon}
        inputs_of = {name: size[1] for name, size in (sizes | critic).items()}
        self._whitenings: dict[str, Whitening]
        if learner.whitens_all:  # but for a central critic, which the learner does not run
            names = hidden.keys() - {"central_0", "central_1"}
            self._whitenings = {name: DriftingWhitening(inputs_of[name]) for name in names}
        else:
            first = learner.whitened_layers(settings)
            self._whitenings = {name: Whitening(inputs_of[name]) for name in first}
        whitened: dict[Tensor, tuple[Tensor, Whitening]] = {
            hidden[name].get_parameter("weight"): (hidden[name].get_parameter("bias"), each)
            for name, each in self._whitenings.items()
        }
        parameters = list(self.parameters())
        matrices = [each.get_parameter("weight") for each in hidden.values()]
        self.optimizer = MuonAndAdam(parameters, matrices, settings, self.dtype, whitened)
        self.is_whitened = bool(whitened)

    @torch.no_grad()
    def whiten(self, inputs: Tensor) -> None:
        layers, critic = map(self._cast, (self.layers, self.critic))
        weights = {**layers, **critic}
        watching = {weights[f"{name}.weight"]: each for name, each in self._whitenings.items()}

        def linear(read: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
            if weight in watching:
                watching[weight].add(read)
            return nn.functional.linear(read, weight, bias)

        own = inputs[:, : self._own_inputs].to(self.dtype)
        self._forward(layers, critic, own, TORCH._replace(linear=linear))

    def outputs(self, inputs: Tensor, frozen: bool = False) -> Prediction:
        layers, critic = self._frozen if frozen else map(self._cast, (self.layers, self.critic))
        inputs = inputs.to(self.dtype)
        own_inputs = inputs[:, : self._own_inputs]
        logits, values, own, seat_values = self._forward(layers, critic, own_inputs, TORCH)
        if self._central:
            layer, own = TORCH.layers(critic), values if own is None else own
            hidden = layer("central_1", layer("central_0", inputs).relu_()).relu_()
            values = values + layer("central", hidden)[:, 0]
        return Prediction(logits.float(), values.float(), own, seat_values)

    def _logits(self, layers: nn.Module, inputs: Tensor) -> Tensor:
        own = inputs[:, : self._own_inputs].to(self.dtype)
        return self._forward(self._cast(layers), self._frozen[1], own, TORCH).logits

    def agent(self, game: GameSpec, greedy: bool = False, averaged: bool = False) -> SamplingAgent:
        weights = self.weights() if averaged else arrays(self.layers)
        return players_of(game).trainee(weights, greedy)

    @torch.no_grad()
    def freeze(self) -> None:
        self._frozen = [self._cast(part, copy=True) for part in (self.layers, self.critic)]

    def _cast(self, part: nn.Module, copy: bool = False) -> Weights:
        return {name: each.to(self.dtype, copy=copy) for name, each in part.named_parameters()}
