"""A resumed run finds its own game, loses nothing, and gives no stale figure."""

import json
import shutil
from unittest import mock

import numpy as np
import pytest

import toy_games
import toy_networks
from duwang_agents import checkpoints, load
from duwang_agents.checkpoints import FILE_NAME
from duwang_env import InputError
from duwang_training import exploit, train
from duwang_training.ppo.monitor import TrainingMonitor
from helpers import FIXTURES, duwang

KUHN, NIM = "openspiel:kuhn_poker", "openspiel:nim"
TINY = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8}
TINY |= {"evaluations": 1, "evaluation_deals": 4}
SHORT = {"steps": 32, "settings": TINY}


def stored(path):
    return json.loads(path.read_text())


def test_a_kingdom_war_run_goes_on_with_its_own_game_content_and_options(tmp_path):
    (content := tmp_path / "more.toml").write_text('[deck]\npeach = "H2 H3"\n')
    game = "--game=kingdom-war", "--seats=3", "--set=max_turns=2", f"--content={content}"
    settings = [f"--setting={name}={value}" for name, value in TINY.items()]
    command = "train", "--json", "--out", tmp_path / "run"
    first = json.loads(duwang(*command, "--steps=32", *game, *settings)[1])
    content.unlink()
    resumed = json.loads(duwang(*command, "--steps=64", "--resume")[1])
    assert resumed["steps"] == 64 and first["content"]
    assert (resumed["content"], resumed["rules"]) == (first["content"], first["rules"])


def test_a_start_an_opponent_and_a_target_bring_their_game_and_a_mismatch_is_reported(tmp_path):
    rules = {"is_misere": False}
    agent = train(tmp_path / "agent", game=NIM, rules=rules, **SHORT).agent
    for name, run in {
        "start": lambda out, **given: train(out, start=agent, **given),
        "opponent": lambda out, **given: train(out, opponent=["random", agent], **given),
        "target": lambda out, **given: exploit(agent, out, games=4, **given),
    }.items():
        own = run(tmp_path / name, **SHORT)
        assert (own.game.name, own.rules, own.mismatches) == (NIM, rules, ())
        other = run(tmp_path / f"{name}-other", rules={}, **SHORT)
        (mismatch,) = other.to_dict()["mismatches"]
        assert "is_misere" in mismatch and mismatch in str(other)
        assert run(tmp_path / f"{name}-other", resume=True).mismatches == (mismatch,)


def test_a_released_run_is_reported_by_reward_and_a_teams_is_measured_again(tmp_path):
    def resumed(name, **options):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        shutil.copy(FIXTURES / f"run-1-{name}.safetensors", folder / FILE_NAME)
        return train(folder, resume=True, **options)

    poker, team = resumed("leduc"), resumed("hanabi")
    assert poker.curve[-1].score.value == pytest.approx((13 - 0.39) / 26)
    assert "Mean reward against random: -0.390" in str(poker)
    assert [point.win_rate for point in team.curve] == [None] and len(team.earlier_curve) == 2
    assert resumed("hanabi", steps=1024).steps == 1024


@pytest.mark.parametrize(
    ("name", "muon", "value_weight", "frozen_seats", "options"),
    [
        ("checkpoint-1", True, 0.5, 0, {}),  # from before value_weight was a setting
        ("checkpoint-1-varied", True, 2, 0, {}),
        ("kingdom-war/checkpoint-1", False, 0.5, 1, {}),
        ("run-1-leduc", False, 0.5, 0, {}),
        ("run-1-own-network", False, 0.5, 0, {"network": toy_networks.Small}),
    ],
)
def test_a_released_run_goes_on_with_its_settings_and_its_optimisers_memory(
    tmp_path, name, muon, value_weight, frozen_seats, options
):
    old = checkpoints.read(shutil.copy(FIXTURES / f"{name}.safetensors", tmp_path / FILE_NAME))
    now = train(tmp_path, steps=old.training["steps"] + 1, resume=True, **options).settings
    assert (now.muon, now.value_weight, now.frozen_seats) == (muon, value_weight, frozen_seats)
    assert old.training["settings"].items() <= vars(now).items()
    new = checkpoints.read(tmp_path)
    counts = [key for key in old.learner if key.endswith(":step")]
    assert counts and all(new.learner[key] > old.learner[key] for key in counts)
    assert new.learner.keys() == old.learner.keys()


def test_a_released_agent_with_a_users_network_plays_by_its_weights():
    weights = checkpoints.read(FIXTURES / "run-1-own-network.safetensors").weights
    agent, seen = load(FIXTURES / "run-1-own-network.zip", game=KUHN), np.eye(11)
    odds = np.exp(seen @ weights["head.weight"].T + weights["head.bias"])[:, 1:]
    expected = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(agent.probabilities(seen, np.ones((11, 2))), expected, atol=1e-6)


def test_a_start_that_was_made_without_the_seat_gains_it_and_plays_as_it_did(tmp_path):
    start = FIXTURES / "run-1-hanabi.safetensors"
    still = TINY | {"learning_rate": 1e-12, "matrix_learning_rate": 0}
    run = train(tmp_path, start=start, steps=1, settings=still)
    old, new = (checkpoints.read(each).weights["policy_0.weight"] for each in (start, tmp_path))
    assert new.shape[1] == old.shape[1] + 2
    seen = np.eye(new.shape[1]), np.ones((new.shape[1], 3))
    assert np.allclose(load(run.agent).probabilities(*seen), load(start).probabilities(*seen))


def test_resuming_runs_no_code_that_the_checkpoint_names(tmp_path):
    train(tmp_path, game=KUHN, opponent="helpers:FirstLegal", **SHORT)
    with pytest.raises(InputError, match="give the opponents again: helpers:FirstLegal"):
        train(tmp_path, resume=True)


def test_exploit_keeps_every_result_and_the_longest_training_has_the_name(tmp_path):
    exploit("random", tmp_path, game=KUHN, games=40, **SHORT)
    first = (path := tmp_path / "exploit.json").read_bytes()
    assert exploit("random", tmp_path, games=4, resume=True).games == 4
    assert path.read_bytes() == first and stored(tmp_path / "exploit-2.json")["games"] == 4
    exploit("random", tmp_path, games=4, steps=64, resume=True)
    assert stored(path)["training"]["steps"] == 64
    assert (tmp_path / "exploit-3.json").read_bytes() == first


def test_fewer_seeds_leave_the_result_of_more(tmp_path):
    train(tmp_path, game=KUHN, seed=7, seeds=3, **SHORT)
    files = {each: each.read_bytes() for each in tmp_path.rglob("*") if each.is_file()}
    assert [run.seed for run in train(tmp_path, seeds=2, resume=True).runs] == [7, 8]
    train(tmp_path, seeds=3, resume=True)
    assert all(each.read_bytes() == content for each, content in files.items())
    assert sorted(each.name for each in tmp_path.glob("*.json")) == ["seeds-2.json", "seeds.json"]
    with pytest.raises(InputError, match="several runs"):
        train(tmp_path, resume=True)


def stopping(call):
    """Ctrl-C in place of the given write of a checkpoint, counted from 0."""
    effects = [mock.DEFAULT] * call + [KeyboardInterrupt]
    return mock.patch.object(checkpoints, "save", wraps=checkpoints.save, side_effect=effects)


@pytest.mark.parametrize("call", range(8))  # each seed is saved four times
def test_seeds_stopped_at_any_checkpoint_finish_when_resumed(tmp_path, call):
    options = {"game": KUHN, "seeds": 2} | SHORT
    with stopping(call), pytest.raises(KeyboardInterrupt):
        train(tmp_path, **options)
    runs = train(tmp_path, resume=True, **options).runs
    assert [[point.steps for point in run.curve] for run in runs] == [[0, 32], [0, 32]]


@pytest.mark.parametrize("seeds", [None, 2])
def test_a_run_stopped_before_any_checkpoint_gets_advice_that_works(tmp_path, seeds):
    with stopping(0), pytest.raises(KeyboardInterrupt):
        train(tmp_path, game=KUHN, seeds=seeds, **SHORT)
    with pytest.raises(InputError, match="repeat it without --resume"):
        train(tmp_path, seeds=seeds, resume=True)
    assert train(tmp_path, game=KUHN, seeds=seeds, **SHORT).game.name == KUHN


def test_seeds_are_resumed_by_the_folder_that_holds_them_all(tmp_path, capsys):
    train(tmp_path, game=KUHN, seeds=2, progress=True, **SHORT)
    advice = capsys.readouterr().err
    assert f"--out {tmp_path} --resume" in advice and "seed-0 --resume" not in advice


def test_a_new_budget_reaches_every_seed_after_a_stop(tmp_path):
    train(tmp_path, game=KUHN, seeds=2, **SHORT)
    with stopping(1), pytest.raises(KeyboardInterrupt):
        train(tmp_path, seeds=2, steps=64, resume=True)
    assert [run.steps for run in train(tmp_path, seeds=2, resume=True).runs] == [64, 64]


class Taker:
    def __init__(self, greedy):
        self.greedy = greedy

    def act(self, observations, action_masks):
        return action_masks[:, 1].astype(np.int64) * self.greedy


class Edited(toy_games.Heap):
    prize = 0

    def __init__(self):
        super().__init__(prize=self.prize)


@pytest.mark.parametrize("edit", ["opponent", "game"])
def test_figures_that_rest_on_a_users_code_are_measured_again(tmp_path, monkeypatch, edit):
    options = {"game": KUHN, "opponent": Taker(False)} if edit == "opponent" else {"game": Edited}
    first = train(tmp_path, **options, **SHORT | {"settings": TINY | {"evaluation_deals": 50}})
    before = first.checkpoint.read_bytes()
    assert train(tmp_path, resume=True, **options).curve == first.curve
    if edit == "opponent":
        options["opponent"] = Taker(True)
    else:
        monkeypatch.setattr(Edited, "prize", 100)
    again = train(tmp_path, resume=True, **options)
    (point,) = again.curve
    assert point.mean_reward.value != first.curve[-1].mean_reward.value
    assert again.earlier_curve == first.curve and first.checkpoint.read_bytes() == before
    longer = train(tmp_path, steps=64, resume=True, **options)
    assert [each.steps for each in longer.curve] == [32, 64] and longer.earlier_curve == first.curve


def test_a_finished_run_with_no_code_of_a_users_is_not_measured_again(tmp_path):
    first = train(tmp_path, game=KUHN, opponent="random", **SHORT)
    with mock.patch.object(TrainingMonitor, "point", side_effect=AssertionError):
        assert train(tmp_path, resume=True).curve == first.curve
