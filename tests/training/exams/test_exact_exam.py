"""Exams in small games, against answers that are worked out by hand."""

import json

import numpy as np
import pytest

from duwang_training import exam, solve
from search_games import Heap, Spy
from small_games import KUHN, TINY

SMUGGLERS = "examples.smugglers:Smugglers"


def stored(folder):
    return json.loads((folder / "positions.json").read_text())["positions"]


class ZeroSumHeap(Heap):
    reward_range = (-1, 1)

    def finish(self, rewards):
        super().finish([2 * each - 1 for each in rewards])


class LeavesAMultipleOfThree:
    def act(self, observations, action_masks):
        return (observations[:, 0] % 3 == 2).astype(int)


def test_where_nothing_is_hidden_every_position_has_its_true_values(tmp_path):
    result = exam(LeavesAMultipleOfThree(), game=ZeroSumHeap, positions=60, out=tmp_path)
    assert result.exact and result.loss.value == 0 and not result.mistakes
    heaps = [10 - sum(each["moves"]) - len(each["moves"]) for each in stored(tmp_path)]
    assert len(set(heaps)) > 6
    for heap, each in zip(heaps, stored(tmp_path), strict=True):
        assert each["values"] == [heap % 3 == 1, heap % 3 == 2]


def test_a_perfect_examiners_playouts_give_the_exact_values(tmp_path):
    examiner = f"{__name__}:LeavesAMultipleOfThree"
    result = exam("random", game=Heap, positions=30, examiner=examiner, playouts=2, out=tmp_path)
    assert not result.exact and result.method.examiner == examiner
    for each in stored(tmp_path):
        heap = 10 - sum(each["moves"]) - len(each["moves"])
        assert each["values"] == [heap % 3 == 1, heap % 3 == 2]
        assert each["best"] == bool(heap % 3)


def test_kuhn_pokers_blunders_cost_what_they_should():
    """To fold a king gives up 3 chips, to call with a jack 1, and the range is 4."""
    result = exam("random", game=KUHN, positions=200)
    losses = {each.situation[-1]: (each.played, each.loss) for each in result.mistakes}
    assert losses["2b"] == ("Pass", pytest.approx(0.75))
    assert losses["0b"] == ("Bet", pytest.approx(0.25))
    assert len(losses) == len(result.mistakes) == 5


@pytest.mark.parametrize(
    "game",
    [{"rules": TINY}, {"game": KUHN}, pytest.param({"game": SMUGGLERS}, marks=pytest.mark.slow)],
    ids=["by events", "by observation", "by memory"],
)
def test_a_solved_strategy_gives_up_nothing(game, tmp_path):
    result = exam(solve(tmp_path / "solved.safetensors", **game).strategy, positions=200, **game)
    assert 0 <= result.loss.value < 0.001 and result.peers["random"].loss.low > 0.005
    assert not result.conduct.forfeits


@pytest.mark.parametrize("how", [{}, {"examiner": "random", "playouts": 60}])
def test_a_hidden_card_is_in_neither_the_question_nor_the_answer(how, tmp_path):
    result = exam(Spy(), game="search_games:GuessTheCard", positions=20, out=tmp_path, **how)
    values = np.array([each["values"] for each in stored(tmp_path)])
    assert values.max() < 0.7 and values.mean() == pytest.approx(1 / values.shape[1], abs=1e-4)
    assert result.loss.value == pytest.approx(0, abs=0.04)


def test_at_a_table_a_move_is_worth_its_own_seats_reward(tmp_path):
    how = {"examiner": "search_games:first_legal", "playouts": 2, "positions": 500}
    exam("random", game="search_games:Relay", out=tmp_path, **how)
    values = {tuple(each["moves"]): each["values"] for each in stored(tmp_path)}
    assert values == {(): [0.8, 1, 1], (1,): [0.5, 1], (2,): [1, 0.5]}
