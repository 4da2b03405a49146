"""Whom a learning curve is drawn against, and how many games that gets."""

import functools
import shutil
from unittest import mock

import pytest

from duwang_agents.checkpoints import FILE_NAME
from duwang_agents.players import players_of
from duwang_agents.search.flat import RolloutSearch
from duwang_env import InputError, load_game
from duwang_training import train
from duwang_training.arena.schedule import Schedule
from helpers import FIXTURES
from search_games import Heap, Needle

KUHN = "openspiel:kuhn_poker"
TINY = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8, "evaluations": 1}
FEW = TINY | {"evaluation_deals": 4}


@pytest.mark.parametrize(
    ("game", "baseline", "anchor"),
    [
        (KUHN, "search@100", "random"),
        (functools.partial(Heap, heap=120), "search@10", "random"),
        (Needle, "random", "random"),
        ("examples.dice_duel:DiceDuel", "random", "random"),
        ("duwang", "heuristic", "heuristic"),
    ],
)
def test_the_baseline_is_the_largest_search_that_the_game_can_afford(game, baseline, anchor):
    players = players_of(load_game(game))
    assert (players.baseline, players.anchor) == (baseline, anchor)


def test_a_run_keeps_its_baseline_and_a_released_one_keeps_random(tmp_path):
    new, old = tmp_path / "new", tmp_path / "old"
    assert train(new, game=KUHN, steps=32, settings=FEW).evaluated_against == "search@100"
    with mock.patch("duwang_agents.players._BASELINE_BUDGETS", (9,)):
        assert train(new, resume=True, steps=64).evaluated_against == "search@100"
    old.mkdir()
    shutil.copy(FIXTURES / "run-1-leduc.safetensors", old / FILE_NAME)
    assert train(old, resume=True).evaluated_against == "random"


def test_a_dear_baseline_gets_fewer_evaluations_and_deals(tmp_path):
    def deals(seconds_a_game):
        cost = mock.patch("duwang_agents.players.Players.seconds_a_game", lambda *_: seconds_a_game)
        with (
            cost,
            mock.patch.object(Schedule, "play", autospec=True, side_effect=Schedule.play) as play,
        ):
            settings = TINY | {"evaluations": 4, "evaluation_deals": 20}
            train(tmp_path / str(seconds_a_game), game=KUHN, steps=128, settings=settings)
        return [call.args[2] for call in play.call_args_list]

    assert deals(0.001) == [20] * 5
    assert deals(0.035) == [10, 10, 14]  # the last has a second, and each stage a quarter of one


def test_a_run_outlives_a_search_that_fails(tmp_path, capsys):
    choose, calls = RolloutSearch._choose, iter(range(1000))

    def failing(*arguments):
        if next(calls) > 2:
            raise InputError("it is too slow to resample")
        return choose(*arguments)

    with mock.patch.object(RolloutSearch, "_choose", failing):
        run = train(tmp_path, game=KUHN, steps=64, settings=FEW)
    assert run.evaluated_against == "random" and run.curve[-1].steps == 64
    assert "too slow to resample" in capsys.readouterr().err
    assert train(tmp_path, resume=True).evaluated_against == "random"
