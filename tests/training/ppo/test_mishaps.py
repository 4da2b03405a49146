"""Training that diverges, runs out of disk or memory, or stops just short of its result."""

import shutil
from unittest import mock

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import toy_games
from duwang_agents import checkpoints
from duwang_env import InputError, load_game
from duwang_training import exploit, train
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.event_log import EventLog
from duwang_training.ppo.monitor import TrainingMonitor
from helpers import FirstLegal, full_disk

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
    update = PPO.train

    def diverge(model):
        update(model)
        if model.num_timesteps > 32:
            next(model.policy.parameters()).data.fill_(torch.nan)

    monkeypatch.setattr(PPO, "train", diverge)
    with pytest.raises(InputError, match=r"diverged.*step 32 is kept"):
        train(tmp_path, steps=999, **game)
    kept = checkpoints.read(tmp_path)
    assert kept.training["steps"] == 32
    assert all(np.isfinite(each).all() for each in kept.weights.values())


class Failing(FirstLegal):
    """It fails from its `start`th call onwards, or only in that one."""

    def __init__(self, how, start=1, once=False):
        self.how, self.start, self.once, self.calls = how, start, once, 0

    def act(self, observations, action_masks):
        self.calls += 1
        if self.calls < self.start or (self.once and self.calls > self.start):
            return super().act(observations, action_masks)
        if self.how == "raises":
            raise KeyError("misspelt")
        return np.full(len(observations), 99)


FAULTS = pytest.mark.parametrize(("how", "cause"), [("raises", "misspelt"), ("illegal", "99")])
HEAP = {"game": toy_games.Heap, "steps": 320, "settings": TINY}


@FAULTS
@pytest.mark.parametrize("start", [1, 30])
def test_training_stops_at_any_opponents_first_fault(tmp_path, how, cause, start):
    with pytest.raises(InputError, match=f"stopped, because Failing .*{cause}"):
        train(tmp_path, opponent=["random", Failing(how, start, once=True)], **HEAP)
    mended = ["random", Failing(how, start=10**6)]
    assert train(tmp_path, opponent=mended, resume=True, **HEAP).steps == 320


@FAULTS
def test_exploit_stops_at_an_agent_that_never_plays_and_counts_other_faults(tmp_path, how, cause):
    with pytest.raises(InputError, match=f"failed at every move.*{cause}"):
        exploit(Failing(how), tmp_path / "broken", **HEAP | {"steps": 10**6})
    result = exploit(Failing(how, 30, once=True), tmp_path / "once", games=4, **HEAP)
    assert result.conduct.forfeits == 0 < result.conduct_in_training.forfeits
    assert cause in str(result)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("good_deals", [0, 4, 60])
def test_an_observation_that_is_no_number_names_the_game(tmp_path, value, good_deals):
    class Spoilt(toy_games.Lopsided):
        deals = -np.inf

        def reset(self, seed=None, options=None):
            Spoilt.deals += 1
            super().reset(seed)

        def observe(self, agent):
            return super().observe(agent) * (value if Spoilt.deals > good_deals else 1)

    spec = load_game(Spoilt)
    assert not spec.cooperative  # asking plays some games, which must not count
    Spoilt.deals = 0
    with pytest.raises(InputError, match=r"game Spoilt .*observation"):
        train(tmp_path, game=spec, steps=9999, settings=TINY)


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
    monkeypatch.setattr(PPO, "train", lambda _: torch.empty(2**58))
    with pytest.raises(InputError, match=r"not enough memory.*minibatch"):
        train(tmp_path, steps=32, settings=TINY)


def test_tensorboard_reads_the_log(tmp_path):
    EventLog(tmp_path).write({"loss": 0.5, "time": 9}, {"loss": ("",), "time": ("tensorboard",)}, 7)
    log = EventAccumulator(str(tmp_path)).Reload()
    assert log.Tags()["scalars"] == ["loss"]
    assert [(each.step, each.value) for each in log.Scalars("loss")] == [(7, 0.5)]
