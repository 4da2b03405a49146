"""Training that diverges, runs out of disk or memory, or stops just short of its result."""

import shutil
from unittest import mock

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from duwang_agents import checkpoints
from duwang_env import InputError
from duwang_training import exploit, train
from duwang_training.ppo.algorithm import BudgetedPPO
from duwang_training.ppo.event_log import EventLog
from duwang_training.ppo.monitor import TrainingMonitor
from helpers import full_disk

TINY = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8, "evaluation_deals": 2}
TINY |= {"evaluations": 1, "checkpoint_seconds": 0}
GAMES = {
    "duwang": {"start_hp": 4},
    "kingdom-war": {"seats": 3, "max_turns": 3},
    "openspiel:kuhn_poker": None,
}


@pytest.fixture(params=GAMES)
def game(request):
    return {"game": request.param, "rules": GAMES[request.param], "settings": TINY}


def test_divergence_keeps_the_last_good_checkpoint(game, tmp_path, monkeypatch):
    update = BudgetedPPO.train

    def diverge(model):
        update(model)
        if model.num_timesteps > 32:
            next(model.policy.parameters()).data.fill_(torch.nan)

    monkeypatch.setattr(BudgetedPPO, "train", diverge)
    with pytest.raises(InputError, match=r"diverged.*step 32 is kept"):
        train(tmp_path, steps=999, **game)
    kept = checkpoints.read(tmp_path)
    assert kept.training["steps"] == 32
    assert all(np.isfinite(each).all() for each in kept.weights.values())


def test_a_full_disk_keeps_the_checkpoint_and_a_spent_budget_is_announced(game, tmp_path, capsys):
    path = train(tmp_path, steps=32, **game).checkpoint
    before = path.read_bytes()
    with full_disk(1000), pytest.raises(InputError, match=r"cannot write.*checkpoint"):
        train(tmp_path, steps=64, resume=True, **game)
    assert train(tmp_path, resume=True, **game).steps == 32 and path.read_bytes() == before
    assert "give a larger total as --steps" in capsys.readouterr().err
    shutil.rmtree(tmp_path / "tensorboard")
    (tmp_path / "tensorboard").touch()
    assert train(tmp_path, steps=64, resume=True, **game).steps == 64
    assert "goes on without its log" in capsys.readouterr().err
    path.write_bytes(before[:-1])
    with pytest.raises(InputError, match="damaged"):
        train(tmp_path, resume=True, **game)


def test_a_log_that_fills_the_disk_is_given_up_with_one_notice(tmp_path, capsys):
    with full_disk(200):
        log = EventLog(tmp_path)
        for step in range(50):
            log.write({"loss": 1.0}, {"loss": ("",)}, step)
    assert capsys.readouterr().err.count("without its log") == 1


def test_exploit_stopped_after_its_last_update_still_gives_its_result(game, tmp_path):
    options = game | {"steps": 32, "games": 12}
    whole = exploit("random", tmp_path / "whole", **options)
    evaluate = TrainingMonitor._evaluate

    def stop_at_the_last(monitor):
        if monitor.model.num_timesteps:
            raise KeyboardInterrupt
        evaluate(monitor)

    for resume, stop in [
        (False, mock.patch.object(TrainingMonitor, "_evaluate", stop_at_the_last)),
        (True, mock.patch.object(type(whole), "to_json", side_effect=KeyboardInterrupt)),
    ]:
        with stop, pytest.raises(KeyboardInterrupt):
            exploit("random", tmp_path / "cut", resume=resume, **options)
    resumed = exploit("random", tmp_path / "cut", resume=True, **options)
    assert resumed.win_rate == whole.win_rate and (tmp_path / "cut/exploit.json").exists()
    assert [each.steps for each in resumed.training.curve] == [0, 32]


def test_torch_running_out_of_memory_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(BudgetedPPO, "train", lambda _: torch.empty(2**58))
    with pytest.raises(InputError, match=r"not enough memory.*minibatch"):
        train(tmp_path, steps=32, settings=TINY)


def test_tensorboard_reads_the_log(tmp_path):
    EventLog(tmp_path).write({"loss": 0.5, "time": 9}, {"loss": ("",), "time": ("tensorboard",)}, 7)
    log = EventAccumulator(str(tmp_path)).Reload()
    assert log.Tags()["scalars"] == ["loss"]
    assert [(each.step, each.value) for each in log.Scalars("loss")] == [(7, 0.5)]
