"""Train one policy for every seat of each game by REINFORCE, with TorchRL.

pip install torchrl
python examples/torchrl_reinforce.py --steps 10000
"""

import argparse
from typing import Any

import torch
from tensordict import TensorDict
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MaskedCategorical

from duwang_env import duwang_v0, kingdom_war_v0


def train(game: Any, steps: int) -> None:
    # Each seat is a group of its own. TorchRL cannot store the outcome's text as a tensor.
    env = PettingZooWrapper(game, use_mask=True, categorical_actions=True, seed=0)
    inputs = game.observation_space("player_0")["observation"].shape[0]
    network = torch.nn.Linear(inputs, game.action_space("player_0").n)
    optimizer = torch.optim.Adam(network.parameters(), 1e-3)

    def odds(seat: TensorDict) -> MaskedCategorical:
        legal = seat["action_mask"] | ~seat["mask"].unsqueeze(-1)  # a waiting seat's is ignored
        return MaskedCategorical(network(seat["observation", "observation"]), mask=legal)

    def policy(step: TensorDict) -> TensorDict:
        for name in game.possible_agents:
            step[name, "action"] = odds(step[name]).sample()
        return step

    games = 0
    while steps > 0:
        episode = env.rollout(10_000, policy)
        optimizer.zero_grad()
        for name in game.possible_agents:
            seat, reward = episode[name], episode["next", name, "reward"][-1].item()
            (-reward * odds(seat).log_prob(seat["action"])[seat["mask"]].sum()).backward()
        optimizer.step()
        steps, games = steps - len(episode), games + 1
    print(f"{game}: {games} games finished")


def main(steps: int) -> None:
    train(duwang_v0.env(rules={"start_hp": 5}, outcome_info=False), steps)
    train(kingdom_war_v0.env(seats=3, max_turns=10, outcome_info=False), steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10000)
    main(parser.parse_args().steps)
