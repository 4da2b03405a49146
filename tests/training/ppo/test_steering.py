"""What a user may choose of a run: its start, opponents, rules, seeds, network and callbacks."""

import dataclasses
import json
from unittest import mock

import numpy as np
import pytest
import torch
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback

import toy_games
from duwang_agents import checkpoints, load
from duwang_env import InputError, duwang_v0
from duwang_training import Settings, match, train
from helpers import FirstLegal, duwang, random_actions

TINY = {"games": 16, "minibatch": 256, "evaluations": 1, "evaluation_deals": 2}
SMALL = TINY | {"width": 8, "suit_width": 4}
RANGE = {"rules": {"start_hp": {"min": 2, "max": 4}}}


class Mine(torch.nn.Module):
    def __init__(self, inputs, actions):
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.Linear(inputs, 32), torch.nn.BatchNorm1d(32), torch.nn.Linear(32, actions + 1)
        )

    def forward(self, observations):
        outputs = self.body(observations)
        return outputs[:, 1:], outputs[:, 0]


class Counting(FirstLegal):
    asked = 0

    def act(self, observations, action_masks):
        self.asked += len(observations)
        return super().act(observations, action_masks)


def test_a_start_can_grow_and_still_play_as_it_did(tmp_path):
    still = {"learning_rate": 1e-12, "matrix_learning_rate": 0}
    larger = {"width": 160, "suit_width": 56, "depth": 3}
    result = train(tmp_path, steps=1, start="champion", settings=TINY | still | larger)
    games, random = duwang_v0.batch(200, seed=0), np.random.default_rng(0)
    step = games.reset()
    for _ in range(60):
        step = games.step(random_actions(step.action_mask, random))
    old, new = load("champion").exact(), load(result.agent).exact()  # each rounds in its own way
    assert checkpoints.read(tmp_path).weights["block_2.weight"].shape == (160, 160)
    np.testing.assert_allclose(new.value(step.observation), old.value(step.observation), atol=0.02)
    seen = step.observation, step.action_mask
    np.testing.assert_allclose(new.probabilities(*seen), old.probabilities(*seen), atol=0.05)


def test_every_member_of_a_pool_is_played(tmp_path):
    pool = [Counting(), Counting()]
    result = train(tmp_path, steps=2048, opponent=["random", *pool], settings=SMALL)
    assert min(each.asked for each in pool) > 200 and result.evaluated_against == "random"


def test_a_resumed_run_keeps_its_opponents_range_and_start(tmp_path):
    train(tmp_path / "pool", steps=1, opponent=["heuristic", "random"], settings=SMALL)
    assert train(tmp_path / "pool", steps=600, resume=True).steps == 1024
    train(tmp_path / "range", steps=1, vary=RANGE, settings=SMALL)
    assert train(tmp_path / "range", steps=600, vary=RANGE, resume=True).steps == 1024
    for folder, options, cause in [
        ("pool", {"opponent": "random"}, "keeps its opponents"),
        ("pool", {"start": "adept"}, "started from nothing"),
        ("range", {"vary": {"rules": {"start_hp": [9]}}}, "keeps its range"),
        ("range", {"network": Mine}, "keeps its network"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(tmp_path / folder, steps=9999, resume=True, **options)


def test_several_seeds_are_the_runs_that_each_would_be_and_resume_together(tmp_path):
    both = train(tmp_path / "both", steps=512, seed=4, seeds=2, settings=SMALL)
    alone = train(tmp_path / "alone", steps=512, seed=5, settings=SMALL)
    np.testing.assert_equal(*(checkpoints.read(r.agent).weights for r in (both.runs[1], alone)))
    assert json.loads((tmp_path / "both/seeds.json").read_text()) == both.to_dict()
    more = train(tmp_path / "both", seed=4, seeds=3, resume=True)
    assert [(run.seed, run.steps, run.settings) for run in more.runs] == [
        (seed, 512, alone.settings) for seed in (4, 5, 6)
    ]


def test_a_users_network_learns_resumes_and_plays_from_its_zip(tmp_path):
    settings = Settings(games=128, minibatch=512, kept_share=1, evaluations=1, evaluation_deals=2)
    options = {"network": Mine, "rules": {"start_hp": 3}, "threads": 1}
    train(tmp_path, steps=30_000, opponent="random", settings=settings, **options)
    result = train(tmp_path, steps=60_000, resume=True, **options)
    assert match(result.agent, "random", games=600, rules={"start_hp": 3}).win_rate.low > 0.55
    with pytest.raises(InputError, match=r"play the agent\.zip"):
        load(tmp_path)


def test_callbacks_can_save_and_stop(tmp_path):
    class Stop(BaseCallback):
        def _on_step(self):
            return self.num_timesteps < 1500

    saving = CheckpointCallback(64, str(tmp_path / "saved"))
    result = train(tmp_path / "run", minutes=9, settings=SMALL, callbacks=[saving, Stop()])
    assert result.steps == result.curve[-1].steps == 1504
    assert load(tmp_path / "saved/rl_model_1024_steps.safetensors")


def test_a_seed_repeats_a_network_with_dropout_and_leaves_torchs_stream_alone(tmp_path):
    def network(inputs, actions):
        module = Mine(inputs, actions)
        module.body[1] = torch.nn.Dropout(0.5)
        return module

    def weights(name):
        torch.rand(1)
        before = torch.get_rng_state()
        train(tmp_path / name, steps=1, network=network, settings=TINY)
        assert torch.equal(torch.get_rng_state(), before)
        return checkpoints.read(tmp_path / name).weights

    np.testing.assert_equal(weights("a"), weights("b"))


@pytest.mark.parametrize(
    "options", [{"game": toy_games.Lopsided}, {"rules": {"start_hp": 5}}], ids=["other", "duwang"]
)
def test_a_callback_predicts_from_observations_the_moves_of_the_policy(tmp_path, options):
    agreed = []

    class Compare(BaseCallback):
        def _on_rollout_start(self):
            for weight in self.model.policy.layers.parameters():  # a new network barely prefers
                weight.data.normal_(0, 0.5)

        def _on_step(self):
            games, predict = self.training_env, self.model.predict
            seen, masks = games._batch.observe(np.arange(games.num_envs))
            given = {"action_masks": games.action_masks(), "deterministic": True}
            wanted = games._encoding.decode(predict(self.locals["new_obs"], **given)[0])
            actions = predict(seen, action_masks=masks, deterministic=True)[0]
            agreed.extend(actions == wanted)
            one = {"observation": seen[0], "action_mask": masks[0]}
            assert predict(one, deterministic=True)[0] == actions[0]
            assert masks[0, predict(one)[0]]
            return True

    train(tmp_path, steps=1, settings=TINY | {"bfloat16": False}, callbacks=Compare(), **options)
    assert len(agreed) >= 512 and all(agreed)


@pytest.mark.parametrize(
    ("game", "policy", "threads", "wanted"),
    [
        (toy_games.Heap, "PASSIVE", None, 1),
        (toy_games.Heap, "PASSIVE", 3, 3),
        ("duwang", "PASSIVE", None, 4),
        ("duwang", "", None, 1),
    ],
)
def test_torch_gets_more_threads_by_default_only_where_they_help_and_do_not_spin(
    tmp_path, monkeypatch, game, policy, threads, wanted
):
    monkeypatch.setenv("OMP_WAIT_POLICY", policy)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 8)
    with mock.patch.object(torch, "set_num_threads") as setting:
        train(tmp_path, game=game, steps=1, settings=TINY, threads=threads)
    assert setting.call_args_list == [mock.call(wanted), mock.call(8)]


def test_two_threads_repeat_a_run_too(tmp_path):
    first, again = (
        checkpoints.read(train(tmp_path / name, steps=3000, settings=SMALL, threads=2).agent)
        for name in "ab"
    )
    np.testing.assert_equal(dataclasses.astuple(first)[1::2], dataclasses.astuple(again)[1::2])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"start": "heuristic"}, "not a network"),
        ({"start": "adept", "settings": {"width": 8}}, "cannot have width = 8"),
        ({"opponent": "nobody"}, "agent 'nobody'"),
        ({"opponent": []}, "1 to 64"),
        ({"seeds": 1}, "seeds must be"),
        ({"vary": RANGE, "opponent": "random"}, "vary needs self-play"),
        ({"vary": RANGE, "game": "openspiel:kuhn_poker"}, "not told the rules"),
        ({"vary": {"rules": {"refill_to": [9]}}}, "do not fit together"),
        ({"network": lambda inputs, actions: torch.nn.Linear(3, 3)}, "network must be"),
        ({"network": lambda inputs, actions: Mine(inputs, 7)}, r"not \(3, 55\)"),
        ({"network": Mine, "start": "adept"}, "does not go with"),
        ({"callbacks": print}, "BaseCallback"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "run", steps=1, **options)
    assert not list(tmp_path.iterdir())


def test_the_command_takes_a_start_and_a_range_file(tmp_path):
    (file := tmp_path / "range.toml").write_text("[rules]\npotion_heal = [1, 3]\n")
    settings = [f"--setting={name}={value}" for name, value in TINY.items()]
    flags = "--start", "novice", "--vary", str(file), "--out", str(tmp_path / "run")
    assert duwang("train", "--steps", "1", *flags, *settings)[0] == 0
    stored = checkpoints.read(tmp_path / "run").training
    assert (stored["started_from"], stored["vary"]["rules"]) == ("novice", {"potion_heal": [1, 3]})
