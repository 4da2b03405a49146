"""One update, against sb3-contrib's own and torch's own."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger

from duwang_agents import checkpoints
from duwang_env import InputError, load_game
from duwang_training import Settings, train
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.buffer import advantages
from duwang_training.ppo.learner import Learner, learner_of
from duwang_training.ppo.optimizer import MuonAndAdam

LEDUC = "openspiel:leduc_poker"
TINY = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8, "evaluation_deals": 2}
TINY |= {"evaluations": 1}
IN_SB3 = {
    "policy_0": "mlp_extractor.policy_net.0",
    "policy_1": "mlp_extractor.policy_net.2",
    "value_0": "mlp_extractor.value_net.0",
    "value_1": "mlp_extractor.value_net.2",
    "logits": "action_net",
    "value": "value_net",
}


def model_of(game=LEDUC, progress=0, **changes):
    learner = learner_of(load_game(game))
    settings = replace(Learner.settings, games=16, rollout_steps=8, width=16, **changes)
    model = PPO(learner, settings, 0, lambda: progress, learner.encoding(16, 0, None))
    model.set_logger(Logger(None, []))
    return model


def test_an_update_moves_the_weights_as_sb3_contribs_does():
    ours = model_of(progress=0.25, minibatch=128, epochs=6, learning_rate=0.02)
    theirs = MaskablePPO(
        "MlpPolicy",
        ours.env,
        learning_rate=0.015,
        n_steps=8,
        batch_size=128,
        n_epochs=6,
        clip_range=0.1,
        ent_coef=0.25,
        vf_coef=0.5,
        policy_kwargs={"net_arch": [16, 16], "activation_fn": torch.nn.ReLU},
    )
    theirs.set_logger(Logger(None, []))
    pairs = [
        (ours.policy.layers.get_submodule(own), theirs.policy.get_submodule(other))
        for own, other in IN_SB3.items()
    ]
    for own, other in pairs:
        other.load_state_dict(own.state_dict())
    ours.learn(1)
    played, buffer = ours.rollout_buffer, theirs.rollout_buffer
    for name in ("actions", "values", "log_probs", "advantages", "returns", "action_masks"):
        getattr(buffer, name)[:] = getattr(played, name)
    buffer.observations[:], buffer.full = played._inputs.numpy(), True
    theirs.train()
    for own, other in pairs:
        torch.testing.assert_close(own.state_dict(), other.state_dict(), atol=1e-4, rtol=0)
    logged = ours.logger.name_to_value
    assert logged["train/clip_fraction"] > 0.1 and not played.action_masks.all()
    for name in logged.keys() - {"train/loss", "train/approx_kl"}:  # theirs are of the last epoch
        assert logged[name] == pytest.approx(theirs.logger.name_to_value[name], abs=1e-4), name


def test_the_kept_decisions_give_the_whole_rollouts_gradient_on_average():
    model = model_of(progress=1, minibatch=128, epochs=1, entropy_end=0)  # its rate is then 0
    model.max_grad_norm = np.inf
    model.learn(1)
    # Many small gains and a few large losses: the largest alone would have the wrong sign.
    rollout = model.rollout_buffer
    rollout.advantages[:] = np.where(np.arange(8)[:, None] < 1, -1, 0.2)
    rollout.returns = rollout.values + rollout.advantages

    def gradient():
        model.train()
        return model.policy.layers["value"].bias.grad.item()

    whole = gradient()
    model.settings = replace(model.settings, minibatch=32, kept_share=0.25)
    assert whole == pytest.approx(-rollout.advantages.mean(), rel=1e-3)
    assert np.mean([gradient() for _ in range(200)]) == pytest.approx(whole, rel=0.15)


def test_for_one_seat_the_advantages_are_those_of_stable_baselines3():
    random, games = np.random.default_rng(0), model_of(minibatch=128).env
    values, rewards, shaping = random.normal(size=(3, 21, 4)).astype(np.float32)
    ended = random.random((20, 4)) < 0.2
    buffer = RolloutBuffer(20, games.observation_space, games.action_space, "cpu", 0.8, 1, 4)
    buffer.values[:], buffer.rewards[:] = values[:20], (rewards + shaping)[:20]
    buffer.episode_starts[1:] = ended[:-1]
    buffer.compute_returns_and_advantage(torch.tensor(values[20]), ended[-1])
    gains = rewards[:20, :, None], shaping[:20, :, None]
    ours = advantages(
        np.zeros((21, 4), int), values, *gains, ended, np.ones((20, 4)), 0.8, zero_sum=False
    )
    np.testing.assert_allclose(ours, buffer.advantages, atol=1e-5)


def test_muon_steps_as_torchs_own_does():
    random = torch.Generator().manual_seed(0)
    ours, bias = (torch.randn(s, generator=random, requires_grad=True) for s in [(12, 20), (3,)])
    start, theirs = ours.detach().clone(), copy.deepcopy(ours)
    options = {"momentum": 0.9, "ns_steps": 4, "adjust_lr_fn": "match_rms_adamw"}
    optimizers = [
        MuonAndAdam([ours, bias], [ours], Settings(matrix_learning_rate=0.1), torch.float32, {}),
        torch.optim.Muon([theirs], lr=0.1, weight_decay=0.07, **options),
    ]
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(12, 20, generator=random)
        for each in optimizers:
            each.step()
    assert (ours - theirs).norm() < 0.05 * (ours - start).norm()  # theirs works in bfloat16


@pytest.mark.parametrize(
    ("game", "rules"),
    [("duwang", {"start_hp": 4}), ("kingdom-war", {"seats": 3, "max_turns": 3}), (LEDUC, None)],
)
def test_muon_overlap_and_frozen_copies_each_serve_any_game(tmp_path, game, rules):
    plain = {"muon": False, "overlap": False, "bfloat16": True, "frozen_seats": 0}

    def weights(name, **changes):
        settings, threads = TINY | plain | changes, 2 if name == "overlap" else 1
        train(tmp_path / name, game=game, rules=rules, steps=96, threads=threads, settings=settings)
        return checkpoints.read(tmp_path / name).weights["value.weight"]

    usual = weights("plain")
    for name, value in {"muon": True, "overlap": True, "frozen_seats": 1}.items():
        assert not np.array_equal(weights(name, **{name: value}), usual), name
        stored = checkpoints.read(tmp_path / name).learner
        assert any(key.endswith(":momentum") for key in stored) == (name == "muon")


@pytest.mark.parametrize(
    ("game", "settings", "cause"),
    [
        (LEDUC, {"suit_width": 8}, "no use for suit_width"),
        ("kingdom-war", {"depth": 2}, "no use for depth"),
        (LEDUC, {"matrix_learning_rate": 0.1, "muon": False}, "needs the setting muon"),
        ("kingdom-war", {"games": 2**17}, "games must be .* 65,?536"),
        ("duwang", "fast", "must be a Settings object"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(tmp_path, game, settings, cause):
    with pytest.raises(InputError, match=cause):
        train(tmp_path, game=game, settings=settings)
