"""Files that the first release stored on games whose observations have since gained the seat."""

import shutil

import numpy as np
import pytest
from pytest import approx

from duwang_agents import checkpoints, load
from duwang_env import load_game
from duwang_training import exploit, match, train
from helpers import FIXTURES
from toy_games import Heap

FOLDER = FIXTURES / "other-games"
PIG, HEAP = FOLDER / "pig-checkpoint-1.safetensors", FOLDER / "heap-checkpoint-1.safetensors"
# Each has one observation, and the odds of its first move as that release gave them.
CHECKPOINTS = [
    (PIG, "openspiel:pig(winscore=5)", np.eye(6)[[0, 0, 0]], 0.5158308),
    (HEAP, Heap, np.eye(10)[9], 0.4781503),
]


@pytest.mark.parametrize(("file", "game", "seen", "odds"), CHECKPOINTS)
def test_a_checkpoint_plays_as_it_did(file, game, seen, odds):
    agent, spec = load(file, game=game), load_game(game)
    with_seat = spec.finished(np.array([seen, seen], np.float32), np.arange(2))
    assert with_seat.shape[1] == len(seen) + 2
    for observations in (np.array([seen, seen]), with_seat):
        assert agent.probabilities(observations, np.ones((2, 2)))[:, 0] == approx(odds)
    played = match(file, "random", game=game, games=8, workers=1)
    assert not any(each.forfeits for each in played.conduct)


@pytest.mark.parametrize(("file", "game"), [each[:2] for each in CHECKPOINTS])
def test_a_run_goes_on_and_starts_another(file, game, tmp_path):
    (tmp_path / "old").mkdir()
    shutil.copy(file, tmp_path / "old" / checkpoints.FILE_NAME)
    resumed = train(tmp_path / "old", game=game, resume=True, steps=2304, threads=1)
    small = {"games": 32, "rollout_steps": 16, "evaluations": 1, "evaluation_deals": 4}
    started = train(tmp_path / "new", game=game, start=file, steps=1, threads=1, settings=small)
    assert resumed.steps == 2304
    played = match(resumed.agent, started.agent, game=game, games=8, workers=1)
    assert not any(each.forfeits for each in played.conduct)


def test_a_strategy_is_still_perfect():
    strategy, game = FOLDER / "hex-strategy-1.safetensors", "openspiel:hex(board_size=2)"
    assert load_game(game).seat_added
    assert exploit(strategy, exact=True).best_responses == (1, -1)
    played = match(strategy, "random", game=game, games=8, workers=1)
    assert not any(each.forfeits for each in played.conduct)
