"""Exploration, the magnet, the central critic, the convolution, and which games get them."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from stable_baselines3.common.logger import Logger

from duwang_agents import checkpoints, load
from duwang_agents.backends import NUMPY
from duwang_agents.network import Architecture
from duwang_env import TurnBasedGame, load_game
from duwang_training import export, train
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.in_process import train_network
from duwang_training.ppo.learner import learner_of

KUHN, CONNECT_FOUR = "openspiel:kuhn_poker", "openspiel:connect_four"
SMALL = {"games": 8, "minibatch": 128}
TINY = {"games": 8, "rollout_steps": 8, "minibatch": 32, "width": 8}
TINY |= {"evaluations": 1, "evaluation_deals": 2}


class Split(TurnBasedGame):
    """The rewards add up to 1, so one seat's value is not minus the other's."""

    moves = ("take", "give")

    def start(self):
        self.mover = 0

    def legal(self):
        return list(self.moves)

    def play(self, move):
        if self.mover:
            self.finish([0, 1] if move == "take" else [1, 0])
        self.mover = 1

    def view(self, seat):
        return {"seat": seat}


def model_of(game=KUHN, **changes):
    """Its learning rate is 0, and it bets nine times in ten."""
    learner = learner_of(load_game(game))
    settings = replace(learner.settings, width=8, **changes)
    model = PPO(learner, settings, 0, lambda: 1, learner.encoding(settings.games, 0, None))
    model.set_logger(Logger(None, []))
    model.policy.layers["logits"].weight.data[:] = 0
    model.policy.layers["logits"].bias.data[:] = torch.tensor([0.1, 0.9]).log()
    return model


def test_exploring_games_teach_the_worth_of_true_play():
    model = model_of(exploration=0.6, gae_lambda=1, games=512, minibatch=8192)
    rollout = model.learn(1).rollout_buffer
    assert rollout.actions.mean() == pytest.approx(0.4 * 0.9 + 0.6 * 0.5, abs=0.02)
    # The cards cancel out, which leaves the two ways to fold. Rewards are divided by 2.
    exact = (0.9 * 0.1 - 0.1 * 0.9 * 0.1) / 2
    first = rollout.episode_starts[:-3] != 0
    assert rollout.returns[:-3][first].mean() == pytest.approx(exact, abs=0.05)
    # The second seat meets a bet as often as it would in true play, once weighted.
    reach, bets = rollout.reach[1:-2][first], rollout.actions[:-3, :, 0][first]
    assert np.average(bets, weights=reach) == pytest.approx(0.9, abs=0.01)
    # The first seat's own exploring says nothing of the other's card, and so is not weighted.
    third = first & (rollout.episode_starts[2:-1] == 0)
    np.testing.assert_allclose(rollout.reach[2:-1][third], 0.9 / 0.66, rtol=1e-5)


@pytest.mark.parametrize(
    ("quick", "steps", "share"), [(100, 50, 1), (100, 400, 0.25), (100, 10**6, 0.1), (0, 400, 1)]
)
def test_the_learning_rate_falls_further_after_the_quick_steps(quick, steps, share):
    model = model_of(quick_steps=quick, learning_rate=0.01, **SMALL)
    model.num_timesteps = steps
    assert model.lr_schedule(0.5) == pytest.approx(0.005 * share)


def test_the_magnet_pulls_by_the_gradient_of_the_divergence():
    model = model_of(exploration=0, entropy_end=0, magnet_weight=0.3, magnet_rate=0, **SMALL)
    model.max_grad_norm = np.inf
    model.learn(1)
    model.rollout_buffer.advantages[:] = 0
    model.rollout_buffer.returns = model.rollout_buffer.values
    bias = model.policy.layers["logits"].bias
    bias.data[:] = 0
    model.train()
    logits = torch.zeros(2, requires_grad=True)
    magnet = torch.distributions.Categorical(torch.tensor([0.1, 0.9]))
    torch.distributions.kl_divergence(
        torch.distributions.Categorical(logits=logits), magnet
    ).backward()
    torch.testing.assert_close(bias.grad, 0.3 * logits.grad)


def test_exploring_lifts_only_a_move_that_is_far_below_an_even_share():
    def push(logit):
        model = model_of(entropy_end=0, magnet_weight=0, **SMALL).learn(1)
        model.rollout_buffer.advantages[:] = 0
        model.rollout_buffer.returns = model.rollout_buffer.values
        bias = model.policy.layers["logits"].bias
        bias.data[:] = torch.tensor([logit, 0])
        model.train()
        return -bias.grad[0]

    assert push(-5.5) == 0 < push(-6)


def test_only_the_central_critic_sees_the_other_seats_card():
    model = model_of(**SMALL)
    model.policy.layers["logits"].weight.data[:] = torch.arange(16.0).view(2, 8)
    inputs = torch.tensor(np.asarray(model.env.reset()))
    own, other = inputs.chunk(2, dim=1)
    assert (own[:, 2:5].argmax(1) != other[:, 2:5].argmax(1)).all() and other[:, 2:5].any(1).all()
    true, false = model.policy.outputs(inputs), model.policy.outputs(own.repeat(1, 2))
    assert torch.equal(true.logits, false.logits) and torch.equal(true.own_values, false.own_values)
    assert (true.values != false.values).all()


@pytest.mark.parametrize(
    ("game", "hidden", "explores"),
    [
        (KUHN, True, True),
        ("openspiel:tic_tac_toe", False, True),
        ("openspiel:kuhn_poker(players=3)", True, False),
    ],
)
def test_the_settings_follow_the_kind_of_game(game, hidden, explores):
    settings = learner_of(load_game(game)).settings
    assert settings.central_critic == (settings.magnet_weight > 0) == hidden
    assert (settings.exploration > 0) == explores


def test_credit_passes_through_the_other_seat_only_if_rewards_add_up_to_zero():
    assert model_of().rollout_buffer._zero_sum
    assert not model_of(central_critic=False).rollout_buffer._zero_sum
    assert not model_of(Split).rollout_buffer._zero_sum


def test_a_start_whose_critic_does_not_fit_gets_a_new_one():
    learner = learner_of(load_game(KUHN))
    small = replace(learner.settings, **TINY)
    start = train_network(learner, 1, 0, settings=small)
    shape = start["critic"]["central_0.weight"].shape
    start["critic"] = {"central_0.weight": np.zeros((8, 3), np.float32)}
    assert train_network(learner, 1, 0, start, small)["critic"]["central_0.weight"].shape == shape


def test_a_run_stored_without_the_newer_settings_resumes_without_them(tmp_path):
    off = {"magnet_weight": 0, "exploration": 0, "central_critic": False}
    file = train(tmp_path, game=KUHN, steps=1, settings=TINY | off | {"muon": False}).checkpoint
    stored = checkpoints.read(file)
    for name in [*off, "magnet_rate", "filters", "quick_steps"]:
        del stored.training["settings"][name]
    checkpoints.save(stored, file)
    resumed = train(tmp_path, steps=128, resume=True)
    assert resumed.steps == 128 and vars(resumed.settings).items() >= off.items()


@pytest.mark.parametrize(
    ("name", "planes_first"),
    [(CONNECT_FOUR, True), ("pettingzoo.classic.connect_four_v3:env", False)],
)
def test_a_boards_first_layer_is_torchs_convolution(name, planes_first):
    game, random = load_game(name).without_seat(), np.random.default_rng(0)
    network = Architecture(game)
    seen = random.random((2, *game.observation_space.shape), np.float32)
    weight = random.random((3, network.windows.shape[1]), np.float32)
    ours = NUMPY.linear(seen.reshape(2, -1)[:, network.windows], weight, np.zeros(3, np.float32))
    planes = torch.tensor(seen if planes_first else np.moveaxis(seen, 3, 1))
    theirs = torch.conv2d(planes, torch.tensor(weight).view(3, -1, 4, 4))
    np.testing.assert_allclose(ours, theirs.flatten(2).mT, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("filters", [0, 4])
def test_a_board_game_trains_on_and_exports_with_or_without_filters(tmp_path, filters):
    settings = TINY | {"filters": filters}
    first = train(tmp_path / "first", game=CONNECT_FOUR, steps=1, settings=settings)
    second = train(tmp_path / "second", start=first.checkpoint, steps=1, settings=TINY)
    assert second.settings.filters == filters
    assert ("cells.weight" in checkpoints.read(second.checkpoint).weights) == bool(filters)
    export(second.checkpoint, tmp_path / "agent.onnx")
    batch, rows = second.game.batch(3), np.arange(3)
    batch.deal(rows, 0)
    batch.play(rows, rows)
    ours, theirs = (
        load(each, game=CONNECT_FOUR).probabilities(*batch.observe(rows))
        for each in (second.checkpoint, tmp_path / "agent.onnx")
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
