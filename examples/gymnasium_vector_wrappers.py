"""Play each game at random through Gymnasium's vector wrappers.

pip install torch array-api-compat
python examples/gymnasium_vector_wrappers.py --steps 1000
"""

import argparse
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium import wrappers
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector


def wrapped(games: Any) -> Any:
    """The others are for images, dict observations, continuous actions or JAX environments."""
    games = vector.RescaleObservation(games, np.float32(-1), np.float32(1))
    games = vector.ReshapeObservation(games, (1, *games.single_observation_space.shape))
    games = vector.FlattenObservation(games)
    games = vector.NormalizeObservation(games)  # it needs NEXT_STEP
    games = vector.TransformObservation(games, partial(np.clip, a_min=-10, a_max=10))
    games = vector.VectorizeTransformObservation(games, wrappers.FlattenObservation)
    games = vector.DtypeObservation(games, np.float32)
    games = vector.TransformAction(games, np.asarray)
    games = vector.VectorizeTransformAction(
        games, wrappers.TransformAction, func=int, action_space=None
    )
    games = vector.NormalizeReward(games)
    games = vector.TransformReward(games, lambda reward: 2 * reward)
    games = vector.VectorizeTransformReward(games, wrappers.TransformReward, func=float)
    games = vector.ClipReward(games, -1, 1)
    games = vector.RecordEpisodeStatistics(games)
    return vector.NumpyToTorch(vector.DictInfoToList(games))


def play(name: str, games: Any, steps: int) -> None:
    games = wrapped(games)
    _, infos = games.reset(seed=0)
    finished = 0
    for _ in range(steps // games.num_envs):
        masks = torch.stack([info["action_mask"] for info in infos])
        *_, infos = games.step(masks.float().multinomial(1)[:, 0])
        finished += sum("episode" in info for info in infos)
    print(f"{name}: {finished} games finished")


def main(steps: int) -> None:
    mode = AutoresetMode.NEXT_STEP
    play("duwang_v0", gymnasium.make_vec("duwang_env:Duwang-v0", 4, autoreset_mode=mode), steps)
    war = gymnasium.make_vec("duwang_env:KingdomWar-v0", 2, seats=3, max_turns=10)
    play("kingdom_war_v0", war, steps)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    main(parser.parse_args().steps)
