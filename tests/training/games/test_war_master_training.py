"""How Kingdom War's master is trained."""

import shutil

import numpy as np
import pytest

from duwang_agents.kingdom_war.master.scorer import read_weights
from duwang_env import InputError
from duwang_training.games.kingdom_war.master import critic, self_play, training
from helpers import FIXTURES


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(training, "ROUND", 2)
    monkeypatch.setattr(training, "_BATCH", 1)
    monkeypatch.setattr(self_play, "_MOST_TURNS", 5)


def test_a_resumed_run_ends_as_one_that_never_stopped(short, tmp_path):
    halfway = training.train(tmp_path / "stopped", 2).read_text()
    resumed, whole = (training.train(tmp_path / name, 4) for name in ("stopped", "whole"))
    assert halfway != resumed.read_text() == whole.read_text()
    assert read_weights(whole).keys() > read_weights(training.PRIOR).keys()
    with pytest.raises(InputError, match="keeps its seed"):
        training.train(tmp_path / "whole", 6, seed=1)


def test_the_stored_run_resumes(short, tmp_path):
    shutil.copy(FIXTURES / "kingdom-war" / "master-run-1.safetensors", tmp_path / training.STATE)
    assert "games = 2" in training.train(tmp_path, 2).read_text()


def test_evidence_overrules_the_prior_and_leaves_the_rest():
    chance, run, size = np.random.default_rng(0), training.MasterRun(0), len(critic.FIRST_GUESS)
    contrasts = chance.normal(size=(4000, 2))
    gains = contrasts @ [-0.5, 0.25] + chance.normal(size=4000)
    samples = [
        self_play.Sample({"equip": one, "unheard of": other}, gain)
        for (one, other), gain in zip(contrasts, gains, strict=True)
    ]
    run.add([self_play.Experience(samples, np.zeros(size), np.zeros((size, size)), 0)])
    expected = read_weights(training.PRIOR) | {"equip": -0.5, "unheard of": 0.25}
    assert run.weights() == pytest.approx(expected, abs=0.05)


def test_the_critic_learns_what_decided_made_up_games():
    chance, truth = np.random.default_rng(0), critic.FIRST_GUESS.copy()
    truth[8] = 2  # armour
    features = chance.integers(0, 3, (30_000, 3, len(truth) - 1)).astype(float)
    features[..., 0] = 1
    positions = [(each, [0, 1, 2]) for each in features]
    wins = chance.multinomial(1, critic.judge(positions, truth).chance)
    verdict = critic.judge(positions, critic.FIRST_GUESS)
    gradient, information = critic.evidence(verdict, list(range(len(wins))), wins)
    step = np.linalg.solve(information + critic.FIRST_PRECISION, gradient)
    assert step.argmax() == 8 and step[8] > 0.5


def test_a_return_is_cut_short_only_between_turns():
    explorer = self_play.Explorer({}, 0, 0)
    explorer._turns = [1, 1, 2]
    returns = explorer._returns(np.array([[0.2], [0.9], [0.5]]), np.ones(1), 1 / np.log(2))
    assert returns[:, 0] == pytest.approx([0.75, 0.75, 1])
