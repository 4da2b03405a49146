"""Play each game at random through SuperSuit's wrappers.

pip install supersuit
python examples/supersuit_wrappers.py --steps 1000
"""

import argparse
from typing import Any

import numpy as np
import supersuit

from duwang_env import duwang_v0, kingdom_war_v0


def play(game: Any, steps: int) -> None:
    # Most wrappers want a Box, so take the vector out of the dict, and ask the game for masks.
    env = supersuit.observation_lambda_v0(
        game, lambda seen, _: seen["observation"], lambda space: space["observation"]
    )
    env = supersuit.normalize_obs_v0(env)
    env = supersuit.agent_indicator_v0(env)
    env = supersuit.frame_stack_v1(env, 2)
    env = supersuit.clip_reward_v0(env, -0.5, 0.5)
    random, games = np.random.default_rng(0), 0
    while steps > 0:
        env.reset(seed=games)
        for agent in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            assert seen.shape == env.observation_space(agent).shape
            legal = np.flatnonzero(game.observe(agent)["action_mask"])
            env.step(None if terminated or truncated else random.choice(legal))
            steps -= 1
        games += 1
    print(f"{game}: {games} games finished")


def main(steps: int) -> None:
    play(duwang_v0.env(), steps)
    play(kingdom_war_v0.env(seats=3, max_turns=10), steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    main(parser.parse_args().steps)
