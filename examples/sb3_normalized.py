"""Train MaskablePPO under `make_vec_env` and `VecNormalize`, save it, and play a match with it.

pip install ".[train]"
python examples/sb3_normalized.py --steps 10000
"""

import argparse
from typing import Any

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import duwang_training


def train(game: str, env_id: str, steps: int, **settings: Any) -> None:
    games = VecNormalize(make_vec_env(env_id, 2, seed=0, env_kwargs=settings))
    model = MaskablePPO("MlpPolicy", games, n_steps=128, device="cpu").learn(steps // 2)
    games.env_method("set_wrapper_attr", "opponent", model)  # from here on, it plays itself
    model.learn(steps // 2, reset_num_timesteps=False)

    model.save(f"{game}.zip")
    games.save(f"{game}_vecnormalize.pkl")  # an agent finds its statistics by this name
    rules = settings.get("rules") or settings["options"]
    result = duwang_training.match(f"{game}.zip", "random", game=game, rules=rules, games=12)
    print(f"{game}: {result.games} games finished")


def main(steps: int) -> None:
    train("duwang", "duwang_env:Duwang-v0", steps, opponent="heuristic", rules={"start_hp": 5})
    train("kingdom-war", "duwang_env:KingdomWar-v0", steps, options={"seats": 3, "max_turns": 10})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=10000)
    main(parser.parse_args().steps)
