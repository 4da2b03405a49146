from dataclasses import replace

import numpy as np
import torch

from duwang_env import load_game
from duwang_training.ppo.in_process import train_network
from duwang_training.ppo.learner import learner_of


def same(one, other):
    return all(
        np.array_equal(one["weights"][name], each) for name, each in other["weights"].items()
    )


def test_a_seed_repeats_a_network_and_training_goes_on_from_its_start():
    learner, threads = learner_of(load_game("openspiel:kuhn_poker")), torch.get_num_threads()
    small = replace(learner.settings, games=16, rollout_steps=8, minibatch=64)
    first = train_network(learner, 128, 0, settings=replace(small, width=8))
    assert same(first, train_network(learner, 128, 0, settings=replace(small, width=8)))

    second = train_network(
        learner, 128, 1, first, replace(small, learning_rate=1e-4, matrix_learning_rate=1e-4)
    )
    assert not same(first, second)
    for name, each in first["weights"].items():
        np.testing.assert_allclose(second["weights"][name], each, atol=0.02)
    assert torch.get_num_threads() == threads
