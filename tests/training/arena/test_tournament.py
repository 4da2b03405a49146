import json
import shutil

import numpy as np
import pytest

import toy_games
from duwang_env import InputError
from duwang_env.duwang_v0 import Rules, replay
from duwang_training import match, tournament
from duwang_training.arena.schedule import Schedule
from duwang_training.games.duwang import ladder
from duwang_training.jobs.cache import Cache
from helpers import FIXTURES, FirstLegal, duwang

SHORT = Rules(start_hp=4)


def test_a_round_robin_is_anchored_and_agrees_with_its_matches(tmp_path):
    result = tournament("random", FirstLegal(), out=tmp_path, games=600, seed=3)
    assert [each.agent for each in result.standings] == ["heuristic", "FirstLegal", "random"]
    assert (result.standings[0].rating.value, result.standings[0].fixed) == (1000, True)
    alone = match("random", "heuristic", games=600, seed=3).win_rate
    assert result.win_rate("random", "heuristic") == alone
    assert result.win_rate("heuristic", "random").low == pytest.approx(1 - alone.high)
    assert json.loads((tmp_path / "tournament.json").read_text()) == result.to_dict()
    assert result.standings[1].rating.number(0) in result.report.read_text()


def test_kept_records_replay_to_the_tournaments_results(tmp_path):
    result = tournament("faulty:raises", out=tmp_path, games=40, rules=SHORT, records=True)
    wins = forfeits = 0
    for path in tmp_path.glob("records/*/*.json"):
        replayed, seat = replay(path), path.parent.name.split("-").index("0")
        forfeits += "forfeit" in replayed.title
        assert (replayed.game.outcome is None) == ("forfeit" in replayed.title)
        wins += replayed.game.outcome == (seat, "knockout")
    (faulty,) = (each for each in result.standings if each.number == 0)
    assert (
        wins / 40 == result.pairings[0].win_rate.value and forfeits == faulty.conduct.forfeits > 0
    )


def test_an_interrupted_tournament_resumes_without_playing_anything_twice(tmp_path, monkeypatch):
    options = {"games": 1200, "workers": 1}  # three blocks a pair
    play, played = Schedule.play_block, []

    def counted(schedule, *arguments):
        if len(played) == limit:
            raise KeyboardInterrupt
        played.append(schedule)
        return play(schedule, *arguments)

    monkeypatch.setattr(Schedule, "play_block", counted)
    monkeypatch.setattr(Cache, "recall", lambda *_: None)
    limit = 2
    with pytest.raises(KeyboardInterrupt):
        tournament("random", out=tmp_path / "cut", rules=SHORT, **options)
    limit = 3
    resumed = tournament("random", out=tmp_path / "cut", resume=True, **options)
    limit = 6
    whole = tournament("random", out=tmp_path / "whole", rules=SHORT, **options)
    assert resumed.pairings == whole.pairings and resumed.rules == SHORT
    assert [each.rating for each in resumed.standings] == [each.rating for each in whole.standings]


class Picks:
    def __init__(self, place):
        self.place = place

    def act(self, observations, action_masks):
        return np.array([np.flatnonzero(mask)[self.place] for mask in action_masks])


def test_a_resumed_tournament_plays_a_changed_agent_again_and_keeps_the_old_result(tmp_path):
    options = {"game": "openspiel:kuhn_poker", "games": 200, "workers": 1}
    before = tournament(Picks(0), out=tmp_path / "run", **options)
    after = tournament(Picks(-1), out=tmp_path / "run", resume=True, **options)
    assert before.pairings != after.pairings
    assert after.pairings == tournament(Picks(-1), out=tmp_path / "new", **options).pairings
    assert json.loads((tmp_path / "run/tournament-2.json").read_text()) == before.to_dict()
    tournament(Picks(-1), out=tmp_path / "run", resume=True, **options)
    assert len(list(tmp_path.glob("run/tournament*.json"))) == 2


def test_a_resumed_tournament_plays_a_changed_game_again(tmp_path, monkeypatch):
    options = {"game": "toy_games:Heap", "games": 40, "out": tmp_path}
    before = tournament("random", "random", **options).pairings[0].mean_reward
    monkeypatch.setattr(toy_games.Heap.__init__, "__defaults__", (2, 30, 5, "observation", 0))
    after = tournament("random", "random", resume=True, **options).pairings[0].mean_reward
    assert after.value > 2 * before.value
    with pytest.raises(InputError, match="began with game = Heap"):  # it has the same environment
        tournament("random", "random", resume=True, **options | {"game": "toy_games:Unseeded"})


def test_a_changed_or_damaged_tournament_is_not_resumed(tmp_path, small_study):
    agent, out = tmp_path / "agent.safetensors", tmp_path / "run"
    shutil.copy(FIXTURES / "checkpoint-1.safetensors", agent)
    tournament(agent, out=out, games=4)
    with pytest.raises(InputError, match="not empty"):
        tournament(agent, out=out, games=4)
    with pytest.raises(InputError, match="began with games = 4, not 6"):
        tournament(agent, out=out, games=6, resume=True)
    (out / "blocks/0-1-0.json").write_text("{")
    with pytest.raises(InputError, match=r"0-1-0\.json is damaged"):
        tournament(agent, out=out, games=4, resume=True)
    shutil.copy(small_study.training.checkpoint, agent)
    with pytest.raises(InputError, match=r"agent files differ: \S*[a-z]"):
        tournament(agent, out=out, games=4, resume=True)


def test_names_stay_text_and_twins_are_told_apart(tmp_path):
    odd = tmp_path / "<b>[red]&.safetensors"
    shutil.copy(FIXTURES / "checkpoint-1.safetensors", odd)
    code, out, _ = duwang("tournament", odd, odd, "--games", 4, "--out", tmp_path / "run")
    page = (tmp_path / "run/tournament.html").read_text()
    assert code == 0 and f"{odd} #0" in out and f"{odd} #1" in out
    assert "&lt;b&gt;[red]&amp;" in page and "<b>" not in page


@pytest.mark.slow
def test_the_ladder_gives_a_rung_about_its_own_rating(tmp_path):
    result = tournament("heuristic", ladder=True, out=tmp_path)
    assert result.findings[0].claim.startswith("heuristic is rated ")
    (measured,) = (each for each in result.standings if not each.fixed)
    assert (result.ladder, len(result.pairings)) == (ladder.LADDER.name, len(ladder.RUNGS))
    assert measured.rating.value == pytest.approx(1000, abs=15)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tournament heuristic", "besides heuristic"),
        ("tournament random --ladder --seed 10", "ladder fixes"),
        ("tournament random --ladder --games 11", "games must be even"),
        ("tournament random --move-timeout 0", "move_timeout"),
        ("tournament random --out run --resume", "plan.json"),
        ("exploit random --start heuristic", "heuristic is not a network"),
        ("match search@lots random", "budget of search"),
        ("match heuristic+greedy random", "heuristic is not a network"),
        ("match random random --margin 0.1", "margin needs sprt"),
    ],
)
def test_bad_requests_write_nothing(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, _, error = duwang(*command.split())
    assert code == 2 and cause in error and not list(tmp_path.iterdir())
