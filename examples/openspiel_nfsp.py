"""Train OpenSpiel's NFSP on a small Duwang, from information states with perfect recall.

pip install ".[train,openspiel]" dm-tree
python examples/openspiel_nfsp.py --steps 10000
"""

import argparse
from pathlib import Path

from open_spiel.python import rl_environment
from open_spiel.python.pytorch import nfsp

from duwang_env import duwang_v0


def main(steps: int) -> None:
    rules = duwang_v0.Rules.load(Path(__file__).with_name("miniature.toml"))
    env = rl_environment.Environment(duwang_v0.openspiel(rules))
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    agents = [
        nfsp.NFSP(
            seat,
            *sizes,
            hidden_layers_sizes=[64],
            reservoir_buffer_capacity=20_000,
            replay_buffer_capacity=20_000,
            anticipatory_param=0.5,
            batch_size=16,
            min_buffer_size_to_learn=32,
        )
        for seat in (0, 1)
    ]
    games = 0
    while steps > 0:
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
            steps -= 1
        for agent in agents:
            agent.step(step)
        games += 1
    print(f"duwang_v0: {games} games finished; losses {agents[0].loss}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10000)
    main(parser.parse_args().steps)
