"""Steps that are taken as if the inputs were centred and uncorrelated."""

import copy

import pytest
import torch

from duwang_agents import checkpoints
from duwang_env import load_game
from duwang_training import train
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.optimizer import MuonAndAdam
from duwang_training.ppo.settings import Settings
from duwang_training.ppo.whitening import DriftingWhitening, Whitening
from small_games import KUHN

DICE_DUEL = "examples.dice_duel:DiceDuel"


def test_a_layer_learns_from_raw_inputs_what_another_does_from_whitened_ones():
    random = torch.Generator().manual_seed(0)
    mixing = torch.tensor([[3.0, 2, 0], [0, 2, 1], [0, 0, 2]])
    inputs = 5 + torch.randn(256, 3, generator=random) @ mixing
    targets = torch.randn(256, 4, generator=random)
    raw = torch.nn.Linear(3, 4)
    for each in raw.parameters():
        torch.nn.init.zeros_(each)
    plain = copy.deepcopy(raw)

    def optimizer_of(layer, whitened):
        return MuonAndAdam([*layer.parameters()], [layer.weight], Settings(), torch.float, whitened)

    whitening = Whitening(3)
    ours, usual = optimizer_of(raw, {raw.weight: (raw.bias, whitening)}), optimizer_of(plain, {})
    whitening.add(inputs)
    white = (inputs - whitening.mean) @ whitening.matrix
    torch.testing.assert_close(white.T @ white / 256, torch.eye(3), atol=0.02, rtol=0)
    for layer, optimizer, given in ((raw, ours, inputs), (plain, usual, white)):
        for _ in range(10):
            layer.zero_grad()
            (layer(given) - targets).square().mean().backward()
            optimizer.step()
    assert plain(white).std() > 0.02
    torch.testing.assert_close(raw(inputs), plain(white), atol=1e-4, rtol=0)


def test_a_hidden_layers_map_follows_its_latest_inputs_and_keeps_their_variance():
    random, whitening = torch.Generator().manual_seed(0), DriftingWhitening(3)
    whitening.add(torch.full((8, 3), 2.0))  # as dead units give
    torch.testing.assert_close(whitening.matrix, torch.eye(3))
    for _ in range(99):
        inputs = torch.randn(4, 256, 3, generator=random) * torch.tensor([0.3, 0.2, 0.2])
        whitening.add(inputs)
    variances = ((inputs - whitening.mean) @ whitening.matrix).flatten(0, 1).var(0)
    assert variances.tolist() == pytest.approx([0.17 / 3] * 3, rel=0.15)


@pytest.mark.parametrize(
    ("game", "whitened"),
    [
        ("openspiel:pig", True),
        (DICE_DUEL, True),
        ("openspiel:connect_four", False),
        (KUHN, False),
    ],
)
def test_only_a_perceptron_that_reads_amounts_or_an_open_game_is_whitened(game, whitened):
    learner = learner_of(load_game(game))
    assert bool(learner.whitened_layers(learner.settings)) is whitened


def test_a_whitened_run_resumes_with_its_optimisers_memory(tmp_path):
    settings = {"games": 8, "minibatch": 64, "evaluations": 1, "evaluation_deals": 2}
    first = checkpoints.read(
        train(tmp_path, game=DICE_DUEL, steps=256, settings=settings).checkpoint
    )
    second = checkpoints.read(train(tmp_path, game=DICE_DUEL, steps=512, resume=True).checkpoint)
    assert first.learner.keys() == second.learner.keys()
    before, after = (each.learner["layers.policy_0.weight"] for each in (first, second))
    assert 0 < abs(after - before).max() < 0.5
