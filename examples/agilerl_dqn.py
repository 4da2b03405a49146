"""Train AgileRL's DQN on one seat of each game. It finds the masks in the infos.

pip install agilerl peft  # AgileRL 2.58 imports peft without asking for it
python examples/agilerl_dqn.py --steps 10000
"""

import argparse
import os

# AgileRL imports Weights & Biases and Hugging Face's hub, which report to their makers.
os.environ.setdefault("WANDB_MODE", "disabled")
os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import gymnasium
from agilerl.algorithms import DQN
from agilerl.components.replay_buffer import ReplayBuffer
from agilerl.training.train_off_policy import train_off_policy
from gymnasium.vector import VectorEnv


def train(name: str, games: VectorEnv, steps: int) -> None:
    games = gymnasium.wrappers.vector.RecordEpisodeStatistics(games)
    agent = DQN(games.single_observation_space, games.single_action_space, learn_step=16)
    memory = ReplayBuffer(20_000)
    train_off_policy(
        games, name, "DQN", [agent], memory, max_steps=steps, evo_steps=steps, verbose=False
    )
    print(f"{name}: {games.episode_count} games finished")


def main(steps: int) -> None:
    duwang = gymnasium.make_vec(
        "duwang_env:Duwang-v0", 4, rules={"start_hp": 5}, autoreset_mode="NextStep"
    )
    train("duwang_v0", duwang, steps)
    war = gymnasium.make_vec("duwang_env:KingdomWar-v0", 2, seats=3, max_turns=10)
    train("kingdom_war_v0", war, steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10000)
    main(parser.parse_args().steps)
