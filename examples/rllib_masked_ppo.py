"""Train RLlib's PPO against random play, with action masks. It needs the `ray` extra.

python examples/rllib_masked_ppo.py --iterations 30
"""

import argparse
import os
import site
import tempfile
from pathlib import Path
from typing import Any

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_AUTH_MODE"] = "token"  # or anyone who can reach Ray's ports could run code

import gymnasium
import numpy as np
import ray
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModuleSpec

import duwang_agents

ACTIONS = 55


class MaskInObservation(gymnasium.ObservationWrapper):
    """RLlib passes on only the observation, so the mask rides at its end."""

    def __init__(self, config: object = None) -> None:
        opponent = duwang_agents.load("random")
        super().__init__(gymnasium.make("duwang_env:Duwang-v0", opponent=opponent))
        high = np.append(self.env.observation_space.high, np.ones(ACTIONS, np.float32))  # type: ignore[attr-defined]
        self.observation_space = gymnasium.spaces.Box(np.zeros_like(high), high)

    def observation(self, observation: np.ndarray) -> np.ndarray:
        return np.append(observation, self.get_wrapper_attr("action_masks")())


class MaskedModule(DefaultPPOTorchRLModule):
    def _forward(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        return masked(super()._forward(batch, **options), batch)

    def _forward_train(self, batch: dict[str, Any], **options: Any) -> dict[str, Any]:
        return masked(super()._forward_train(batch, **options), batch)


def masked(outputs: dict[str, Any], batch: dict[str, Any]) -> dict[str, Any]:
    illegal = batch[Columns.OBS][:, -ACTIONS:] == 0
    logits = outputs[Columns.ACTION_DIST_INPUTS].masked_fill(illegal, -1e8)
    return outputs | {Columns.ACTION_DIST_INPUTS: logits}


def start_ray(home: Path) -> None:
    """Even with reporting off, Ray calls the cloud providers' metadata addresses, unless a file
    in the home folder names its provider. So its processes get a home of their own."""
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}", encoding="utf-8")
    os.environ.update(PYTHONUSERBASE=site.getuserbase(), HOME=str(home), USERPROFILE=str(home))
    ray.init(address="local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1")


def train(iterations: int) -> None:
    algorithm = (
        PPOConfig()
        # RLlib's own check takes a random action, and so does not get past the mask.
        .environment(MaskInObservation, disable_env_checking=True)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=16)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
        .training(gamma=1, lambda_=0.9, lr=5e-4, minibatch_size=500, num_epochs=3)
        .build_algo()
    )
    for iteration in range(1, iterations + 1):
        games = algorithm.train()["env_runners"]
        print(f"iteration {iteration}: mean reward {games['episode_return_mean']:+.2f}")
    algorithm.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--iterations", type=int, default=30)
    iterations = parser.parse_args().iterations
    with tempfile.TemporaryDirectory() as home:
        start_ray(Path(home))
        train(iterations)
        ray.shutdown()
