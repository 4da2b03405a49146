"""Training on Kingdom War."""

import shutil

import numpy as np

from duwang_agents import load
from duwang_env.kingdom_war_v0 import Options
from duwang_training.kingdom_war import Settings, match, train
from helpers import FIXTURES

STORED = FIXTURES / "kingdom-war"
SMALL = Settings(
    games=8, rollout_steps=16, minibatch=64, width=8, evaluations=1, evaluation_deals=4
)
SHORT = Options(seats=3, max_turns=12)


def test_training_repeats_from_a_seed_resumes_and_plays(tmp_path):
    def weights(result):
        return load(result.checkpoint, game="kingdom-war").weights["first.weight"]

    run = {"steps": 256, "seed": 1, "options": SHORT, "settings": SMALL}
    first, second = (train(tmp_path / name, **run) for name in "ab")
    assert np.array_equal(before := weights(first), weights(second))
    resumed = train(tmp_path / "a", steps=512, resume=True)
    assert resumed.steps == 512 and not np.array_equal(weights(resumed), before)
    assert match(tmp_path / "a", "random", games=6, options=SHORT, workers=1).games == 6


def test_the_stored_checkpoint_resumes(tmp_path):
    shutil.copy(STORED / "checkpoint-1.safetensors", tmp_path / "checkpoint.safetensors")
    result = train(tmp_path, steps=128, resume=True)
    assert (result.steps, result.options) == (128, SHORT)
