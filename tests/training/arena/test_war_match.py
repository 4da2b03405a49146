"""Matches of Kingdom War."""

from duwang_env import load_game
from duwang_training import compare, match
from helpers import FIXTURES

SHORT = load_game("kingdom-war", rules={"seats": 3, "max_turns": 12})


def test_a_match_does_not_depend_on_its_workers(tmp_path, monkeypatch):
    results = []
    for workers in (1, 2):
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / str(workers)))
        results.append(match("random", "random", games=48, game=SHORT, workers=workers))
    assert results[0] == results[1]


def test_a_match_in_the_games_own_format_compares_with_a_new_one(tmp_path):
    new = match("heuristic", "random", games=6, game=SHORT, workers=1)
    (file := tmp_path / "match.json").write_text(new.to_json())
    stored, fresh = compare(FIXTURES / "kingdom-war" / "match-1.json", file).sources
    assert stored.rules == fresh.rules == {"seats": 3, "max_turns": 12}
    assert "win_rate" in stored.figures.keys() & fresh.figures.keys()


def test_an_agent_that_moves_illegally_forfeits():
    class Stubborn:
        def act(self, observations, action_masks):
            return action_masks.argmin(axis=1)

    result = match(Stubborn(), "random", games=6, game=SHORT)
    assert result.mean_reward.value == -1 and result.conduct[0].forfeits == 6
    assert "Stubborn forfeited 6 games, first because it played" in str(result)
