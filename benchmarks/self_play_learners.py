"""The learners of the exploitability benchmark. Each trains on one core and gives an agent.

All see the same observation. One that finds its file in `path` does not train again.
"""

from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents.sampling import PolicyAgent
from duwang_env import load_game
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang_v0 import Rules
from duwang_training import sb3_env, train

_ONE_EVALUATION = {"evaluations": 1}  # along the way; it changes nothing that is learned


def our_ppo(rules: Rules, steps: int, seed: int, path: Path) -> Path:
    if not path.with_suffix(".done").exists():
        options: dict[str, Any] = {"settings": _ONE_EVALUATION, "resume": path.exists()}
        train(path, steps=steps, seed=seed, rules=rules, threads=1, **options)
    return path


class _Latest:
    """An opponent that samples the model as it stands."""

    model: Any = None

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=action_masks != 0)[0]


def maskable_ppo(rules: Rules, steps: int, seed: int, path: Path) -> Path:
    """sb3-contrib's MaskablePPO with its default settings, in four games against itself."""
    import torch
    from sb3_contrib import MaskablePPO

    if not (file := path.with_suffix(".zip")).exists():
        torch.set_num_threads(1)
        opponent = _Latest()
        env = sb3_env(4, opponent=opponent, rules=rules, seed=seed)
        opponent.model = MaskablePPO("MlpPolicy", env, seed=seed, device="cpu")
        opponent.model.learn(steps).save(file)
    return file


def open_spiel_nfsp(rules: Rules, steps: int, seed: int, path: Path) -> Any:
    """Its average policy, which is the one that converges. Each seat has its own network."""
    import torch

    torch.set_num_threads(1)
    if not (file := path.with_suffix(".pt")).exists():
        import pyspiel

        import nfsp
        from duwang_env.duwang.openspiel import NAME

        game = pyspiel.load_game(NAME, rules.changes())
        room = {"reservoir_buffer_capacity": steps, "replay_buffer_capacity": min(steps, 200_000)}
        agents = nfsp.train(game, seed, lambda done: done < steps, observations=True, **room)
        torch.save([agent._avg_network for agent in agents], file)
    networks = torch.load(file, weights_only=False)

    def policy(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        seen = torch.tensor(observations)
        first, second = (network(seen).detach() for network in networks)
        logits = torch.where(seen[:, SLICES["seat"]] == 0, first, second)
        return logits.masked_fill(~torch.tensor(masks), -torch.inf).softmax(1).numpy()

    return PolicyAgent(load_game(rules=rules), policy)
