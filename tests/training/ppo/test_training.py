import dataclasses
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import safetensors.numpy
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from duwang_agents import checkpoints, load
from duwang_agents.duwang.network.critic import SECRETS
from duwang_agents.duwang.network.features import features
from duwang_agents.duwang.network.moves import MOVE_OF, ways_to_move
from duwang_env import InputError, duwang_v0
from duwang_env.duwang_v0 import ACTION_NAMES, OBSERVATION_SLICES, Rules
from duwang_training import Settings, match, train
from helpers import FIXTURES, random_actions
from training_games import restored_policy

TINY = Settings(games=16, minibatch=256, width=8, suit_width=4, evaluations=2, evaluation_deals=2)


@pytest.fixture(scope="module")
def decisions():
    games, random = duwang_v0.batch(300, seed=0), np.random.default_rng(0)
    step = games.reset()
    for _ in range(90):
        step = games.step(random_actions(step.action_mask, random))
    return step.observation, step.action_mask


def test_a_short_run_beats_random(small_study):
    assert match(small_study.training.checkpoint, "random", games=400).win_rate.low > 0.75


def test_a_run_logs_its_losses_and_evaluations_for_tensorboard(small_study):
    log = EventAccumulator(str(small_study.report.with_name("tensorboard"))).Reload()
    logged = [event.step for event in log.Scalars("eval/win_rate")]
    assert logged == [point.steps for point in small_study.training.curve]
    assert len(log.Scalars("train/value_loss")) > 10


def test_numpy_and_torch_give_the_same_probabilities(small_study, decisions):
    run, (observations, masks) = small_study.training, decisions
    policy = restored_policy(run)
    inputs = torch.from_numpy(features(observations, Rules()))
    secrets = torch.rand(len(inputs), SECRETS)  # they must make no difference to the policy
    both = torch.cat([inputs, secrets], 1)
    with torch.no_grad():
        expected = policy.get_distribution(both, ways_to_move(masks) > 0).distribution.probs
    agent = load(run.checkpoint)
    probabilities = agent.probabilities(observations, masks)
    np.testing.assert_allclose(probabilities @ np.eye(35)[MOVE_OF], expected, atol=1e-5)
    assert not probabilities[masks == 0].any()


def test_a_checkpoints_value_predicts_results_from_the_observation_alone(small_study):
    agent, games = load(small_study.training.checkpoint, seed=0), duwang_v0.batch(600, seed=0)
    step, results = games.reset(), np.zeros(600)
    for turn in range(1500):
        if turn == 60:
            values, players = agent.value(step.observation), step.player
        step = games.step(agent.act(step.observation, step.action_mask))
        if turn >= 60:
            results = np.where(results == 0, step.rewards[np.arange(600), players], results)
        if results.all():
            break
    assert np.mean((results - values) ** 2) < 0.95  # always saying 0 scores 1


def test_the_network_respects_the_games_symmetries(small_study, decisions):
    swaps = str.maketrans("SHDCA2JQ", "HDCS2AQJ")
    cards = np.array([ACTION_NAMES.index(name.translate(swaps)) for name in ACTION_NAMES[:52]])
    observations, masks = decisions
    columns = np.arange(observations.shape[1])
    for part in OBSERVATION_SLICES.values():
        if (width := part.stop - part.start) in (52, 28):
            columns[part] = part.start + (cards if width == 52 else cards[8:36] - 8)
    actions = np.append(cards, [52, 53, 54])
    agent = load(small_study.training.checkpoint)
    np.testing.assert_allclose(
        agent.probabilities(observations[:, columns], masks[:, actions]),
        agent.probabilities(observations, masks)[:, actions],
        atol=1e-5,
    )


def test_a_checkpoint_plays_without_torch():
    program = (
        "import sys; sys.modules['torch'] = None; from duwang_app.cli import main; main()",
        *("match", str(FIXTURES / "checkpoint-1.safetensors"), "random", "--games", "4"),
    )
    done = subprocess.run([sys.executable, "-c", *program], capture_output=True, text=True)
    assert done.returncode == 0 and "win rate" in done.stdout, done.stderr


def test_the_stored_checkpoint_format_still_plays_the_same(decisions):
    stored = FIXTURES / "checkpoint-1.safetensors"
    assert load(stored).value(decisions[0][:3]) == pytest.approx(
        [-0.0075, 0.0179, 0.0707], abs=1e-4
    )


def test_a_stored_run_across_a_range_still_reads_the_rules_and_resumes(tmp_path, decisions):
    stored, seen = FIXTURES / "checkpoint-1-varied.safetensors", decisions[0][:3]
    agent = load(stored)
    assert agent.value(seen) == pytest.approx([0.0055, 0.0081, 0.0320], abs=1e-4)
    agent.reset(Rules(potion_heal=4, king_blocks=True), 0)
    assert agent.value(seen) == pytest.approx([0.0011, 0.0073, 0.0285], abs=1e-4)
    (tmp_path / checkpoints.FILE_NAME).write_bytes(stored.read_bytes())
    resumed = checkpoints.read(train(tmp_path, steps=2048, resume=True).checkpoint)
    assert resumed.training["vary"] == checkpoints.read(stored).training["vary"]
    assert resumed.training["steps"] == 2048


def test_a_seed_repeats_a_run_of_so_many_steps(tmp_path):
    first, again, other = (
        checkpoints.read(train(tmp_path / name, steps=2000, seed=seed, settings=TINY).checkpoint)
        for name, seed in [("a", 1), ("b", 1), ("c", 2)]
    )
    np.testing.assert_equal(first.weights, again.weights)
    assert not np.array_equal(first.weights["trunk.weight"], other.weights["trunk.weight"])


def test_resuming_restores_the_weights_and_the_optimiser(small_study):
    run = small_study.training
    stored = checkpoints.read(run.checkpoint)
    policy = restored_policy(run)
    assert any(":" in name for name in stored.learner)
    np.testing.assert_equal(policy.learner_state(), stored.learner)
    np.testing.assert_equal(policy.weights(), stored.weights)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_run_goes_on_from_its_last_checkpoint(tmp_path, stop):
    settings = dataclasses.replace(TINY, checkpoint_seconds=0)
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"from duwang_training import *; train({str(tmp_path)!r}, minutes=9, settings={settings})"
    )
    process = subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL)
    try:
        path, deadline = tmp_path / checkpoints.FILE_NAME, time.monotonic() + 180
        while not (path.exists() and checkpoints.read(path).training["steps"] > 1000):
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        process.send_signal(stop)
        process.wait(60)
    finally:
        process.kill()
    saved = checkpoints.read(path).training
    resumed = train(tmp_path, steps=saved["steps"] + 512, resume=True)
    assert resumed.steps == saved["steps"] + 512 and resumed.seconds > saved["seconds"]
    assert resumed.curve[0].steps == 0 and resumed.settings == settings


def test_a_run_is_never_overwritten_or_changed_unasked(tmp_path):
    path = train(tmp_path, steps=1, settings=TINY).checkpoint
    before = path.read_bytes()
    for options, cause in [
        ({}, "not empty"),
        ({"resume": True, "seed": 5}, "keeps its seed"),
        ({"resume": True, "rules": Rules(potion_heal=1)}, "keeps its rules"),
    ]:
        with pytest.raises(InputError, match=cause):
            train(tmp_path, steps=9999, **options)
    assert train(tmp_path, resume=True).steps == 512
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"minutes": 1, "steps": 1}, "not both"),
        ({"minutes": 0}, "minutes"),
        ({"minutes": float("nan")}, "minutes"),
        ({"steps": 0}, "steps"),
        ({"device": "cuda:99"}, "device 'cuda:99'"),
        ({"device": "toaster"}, "device 'toaster'"),
        ({"resume": True}, "no checkpoint"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        train(tmp_path / "run", **options)
    assert not list(tmp_path.iterdir())


def test_settings_are_checked():
    for options, cause in [({"minibatch": 1000}, "multiple"), ({"gae_lambda": 2}, "from 0 to 1")]:
        with pytest.raises(InputError, match=cause):
            Settings(**options)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "checksum"),
        (lambda data: data.replace(b'start_hp\\": 20', b'start_hp\\": 30'), "checksum"),
        (lambda data: data.replace(b"checkpoint/1", b"checkpoint/9"), "newer release"),
        (lambda data: safetensors.numpy.save({"x": np.zeros(1)}), "not a Duwang checkpoint"),
    ],
)
def test_a_damaged_checkpoint_names_its_fault(tmp_path, damage, cause):
    path = tmp_path / "agent.safetensors"
    path.write_bytes(damage((FIXTURES / "checkpoint-1.safetensors").read_bytes()))
    with pytest.raises(InputError, match=f"agent.safetensors.*{cause}"):
        load(path)


@pytest.mark.parametrize("bias", [np.zeros(2, np.float32), np.full(1, np.nan, np.float32)])
def test_a_checkpoint_with_wrong_weights_names_the_layer(tmp_path, bias):
    weights = checkpoints.read(FIXTURES / "checkpoint-1.safetensors").weights
    checkpoints.save(
        checkpoints.Checkpoint("duwang_v0", {**weights, "value.bias": bias}, {}), tmp_path / "bad"
    )
    with pytest.raises(InputError, match=r"value\.bias"):
        load(tmp_path / "bad")
