"""Train Tianshou's DQN in every seat of each game.

pip install tianshou
python examples/tianshou_dqn.py --steps 10000
"""

import argparse
from collections.abc import Callable
from typing import Any

from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

from duwang_env import duwang_v0, kingdom_war_v0


def learner(env: PettingZooEnv) -> DQN:
    shape = env.observation_space["observation"].shape
    network = Net(state_shape=shape, action_shape=env.action_space.n, hidden_sizes=[64])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.2)
    return DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3))


def train(make: Callable[[], Any], steps: int) -> None:
    env = PettingZooEnv(make())
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[learner(env) for _ in env.agents], env=env)
    games = DummyVectorEnv([lambda: PettingZooEnv(make())] * 2)
    collector = Collector(algorithm, games, VectorReplayBuffer(20_000, 2), exploration_noise=True)
    algorithm.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            max_epochs=1,
            epoch_num_steps=steps,
            collection_step_num_env_steps=100,
            update_step_num_gradient_steps_per_sample=0.05,
            multi_agent_return_reduction=lambda returns: returns[:, 0],
            show_progress=False,
            verbose=False,
        )
    )
    print(f"{env.env}: {collector.collect_episode} games finished")


def main(steps: int) -> None:
    # Tianshou stores infos as arrays of numbers, so the outcome's text must stay out of them.
    train(lambda: duwang_v0.env(rules={"start_hp": 5}, outcome_info=False), steps)
    train(lambda: kingdom_war_v0.env(seats=3, max_turns=10, outcome_info=False), steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10000)
    main(parser.parse_args().steps)
