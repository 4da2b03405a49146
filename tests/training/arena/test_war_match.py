"""Matches of Kingdom War."""

from duwang_env.kingdom_war_v0 import Options
from duwang_training.kingdom_war import match

SHORT = Options(seats=3, max_turns=12)


def test_a_match_does_not_depend_on_its_workers(tmp_path, monkeypatch):
    results = []
    for workers in (1, 2):
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / str(workers)))
        results.append(match("random", "random", games=48, options=SHORT, workers=workers))
    assert results[0] == results[1]


def test_an_agent_that_moves_illegally_forfeits():
    class Stubborn:
        def act(self, observations, action_masks):
            return action_masks.argmin(axis=1)

    result = match(Stubborn(), "random", games=6, options=SHORT)
    assert result.mean_reward.value == -1 and result.conduct[0].forfeits == 6
    assert "Stubborn forfeited 6 games, first because it played" in str(result)
