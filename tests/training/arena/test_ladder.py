"""The ladder on a budget of games."""

import numpy as np
import pytest

from duwang_env import InputError
from duwang_training import tournament
from duwang_training.arena.schedule import Schedule
from duwang_training.games.duwang.ladder import RUNGS
from duwang_training.jobs.cache import Cache
from duwang_training.stats.ratings import rating_against
from helpers import FirstLegal
from simulations import on_a_budget


def test_each_agent_spends_its_budget_on_its_own_nearest_rungs(tmp_path):
    result = tournament("random", "adept", ladder=True, games=200, out=tmp_path, workers=1)
    for name in ("random", "adept"):
        games = {each.agents[1]: each.games for each in result.pairings if each.agents[0] == name}
        (rating,) = (each.rating for each in result.standings if each.agent == name)
        nearest = min(RUNGS, key=lambda rung: abs(RUNGS[rung] - rating.value))
        assert sum(games.values()) == result.games == 200 and games[f"rung {nearest}"] >= 80
        assert rating.value == pytest.approx(RUNGS[name], abs=80)
        assert rating.high - rating.low < 120
    assert result.to_dict()["on_budget"] and "200 games in all" in str(result)


def test_a_slow_agent_is_asked_about_a_whole_stage_at_once(tmp_path):
    sizes = []

    class Counting(FirstLegal):
        def act(self, observations, action_masks):
            sizes.append(len(action_masks))
            return super().act(observations, action_masks)

    result = tournament(Counting(), ladder=True, games=100, out=tmp_path, lang="zh")
    assert max(sizes) == 20 and "共对战 100 局" in str(result)


def test_a_climb_resumes_where_it_stopped_and_keeps_its_budget(tmp_path, monkeypatch):
    options = {"ladder": True, "games": 40, "workers": 1}
    whole = tournament("novice", out=tmp_path / "whole", **options)
    play, played = Schedule.play_block, []

    def counted(schedule, sides, deals, *rest):
        if len(played) == limit:
            raise KeyboardInterrupt
        played.append(deals)
        return play(schedule, sides, deals, *rest)

    monkeypatch.setattr(Schedule, "play_block", counted)
    monkeypatch.setattr(Cache, "recall", lambda *_: None)
    limit = 2
    with pytest.raises(KeyboardInterrupt):
        tournament("novice", out=tmp_path / "cut", **options)
    limit = None
    resumed = tournament("novice", out=tmp_path / "cut", resume=True, **options)
    assert [deal for each in played for deal in each] == list(range(20))
    assert (resumed.standings, resumed.pairings) == (whole.standings, whole.pairings)
    with pytest.raises(InputError, match="began with games = 40 in all, not 2000"):
        tournament("novice", out=tmp_path / "cut", resume=True, ladder=True)


@pytest.mark.parametrize("truth", [250, 900, 1170, 1350])
def test_two_hundred_games_rate_to_within_sixty(truth):
    random = np.random.default_rng(0)
    found = [on_a_budget(truth, 0, 0, random, 100)[0][0] for _ in range(10)]
    assert np.mean([each.high - each.low for each in found]) / 2 < 60


def test_a_rating_is_elos_and_a_clean_sweep_has_a_finite_one():
    three_in_four = rating_against(np.full(10_000, 1000.0), np.tile([1.0, 2.0], 5000))
    assert three_in_four.value == pytest.approx(1000 + 400 * np.log10(3), abs=0.1)
    sweep = rating_against(np.full(2, 1000.0), np.full(2, 2.0))
    assert sweep.low < 1000 < sweep.value < sweep.high < 5000
