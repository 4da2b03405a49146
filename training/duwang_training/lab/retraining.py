"""The jobs that adapt a trained network to new rules, or to a bar."""

import dataclasses
from typing import Any, TypedDict

from duwang_agents.loading import checkpoint_of
from duwang_agents.network.checkpoints import Tensors
from duwang_agents.network.layers import dimensions
from duwang_env.duwang.rules import Rules
from duwang_env.files import PathLike
from duwang_training.selfplay.settings import Settings
from duwang_training.studies.bars import BARS

# Gentler than a run from nothing, which would wreck more than a short run could rebuild.
SETTINGS = Settings(
    games=512,
    minibatch=2048,
    learning_rate=1e-3,
    matrix_learning_rate=2e-3,
    entropy_start=0.03,
    entropy_end=0.005,
)
_LOGITS = ("strike_logits.", "other_logits.")


class Network(TypedDict):
    weights: Tensors
    critic: Tensors


def network_of(name: PathLike) -> Network:
    checkpoint = checkpoint_of(name)
    return Network(weights=dict(checkpoint.weights), critic=dict(checkpoint.critic()))


def _loosened(network: Network, keep: float) -> Network:
    """With its logits shrunk, it tries again the moves that it had all but given up."""
    weights = {
        name: array * keep if name.startswith(_LOGITS) else array
        for name, array in network["weights"].items()
    }
    return Network(weights=weights, critic=network["critic"])


def retrain(start: Network, rules: Rules, seed: int, steps: int, keep: float = 1) -> Network:
    return _trained(_loosened(start, keep), rules, seed, steps, None)[0] if steps else start


def retrain_barred(start: Network, rules: Rules, seed: int, steps: int, bar: str) -> list[Network]:
    """The free side and the barred side, after they have learned against each other."""
    return _trained(start, rules, seed, steps, bar) if steps else [start, start]


def _trained(start: Network, rules: Rules, seed: int, steps: int, bar: str | None) -> list[Network]:
    import torch
    from stable_baselines3.common.logger import Logger

    from duwang_training.selfplay.policy import arrays
    from duwang_training.selfplay.ppo import SelfPlayPPO

    settings = dataclasses.replace(SETTINGS, **dimensions(start["weights"]))
    threads_before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        # The schedules are read after each rollout, and the last one should still teach.
        rollout = settings.games * settings.rollout_steps
        model: SelfPlayPPO = SelfPlayPPO(
            rules,
            settings,
            seed,
            "cpu",
            lambda: max(model.num_timesteps - rollout, 0) / steps,
            bar=BARS[bar] if bar else None,
        )
        policy: Any = model.policy
        roles = [(policy.layers, policy.critic)]
        if bar:
            roles.append((policy.barred_layers, policy.barred_critic))
        for layers, critic in roles:
            for part, tensors in ((layers, start["weights"]), (critic, start["critic"])):
                state = {name: torch.tensor(array) for name, array in tensors.items()}
                part.load_state_dict(state, strict=bool(state))
        model.set_logger(Logger(None, []))
        model.learn(steps)
    finally:
        torch.set_num_threads(threads_before)
    return [Network(weights=arrays(layers), critic=arrays(critic)) for layers, critic in roles]
