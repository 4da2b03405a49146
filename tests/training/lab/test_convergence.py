"""Retraining in rounds: when it stops, and what it says of figures that still move."""

import pytest

from duwang_agents import checkpoints
from duwang_env import load_game
from duwang_env.duwang_v0 import Rules
from duwang_training import Estimate, balance, match, solve, sweep
from duwang_training.games.duwang.lab import DuwangLab
from duwang_training.lab import convergence, plan
from duwang_training.lab.figures import NUMBER, SHARE
from duwang_training.stats.seed_estimates import SeedEstimate
from helpers import ROOT, shipped


def measured(value, reach=0.002):
    return SeedEstimate.over([Estimate(value, value - reach, value + reach)] * 4)


@pytest.mark.parametrize(
    ("before", "after", "unit", "drift"),
    [
        (measured(0.30), measured(0.25), SHARE, -0.05),
        (measured(0.30), measured(0.305), SHARE, 0),  # sure, but too small to matter
        (measured(0.30, 0.2), measured(0.25, 0.2), SHARE, 0),  # may be luck
        (measured(40), measured(41), NUMBER, 0),
        (measured(40), measured(44), NUMBER, 4),
        (None, measured(0.5), SHARE, 0),
    ],
)
def test_only_a_clear_and_sizeable_change_is_drift(before, after, unit, drift):
    assert convergence.drift(before, after, unit) == pytest.approx(drift)


def test_drift_widens_an_interval_on_its_own_side_and_carries_into_differences():
    still, falling = measured(0.25), convergence.widened(measured(0.25), -0.05)
    assert falling.interval().low == pytest.approx(still.interval().low - 0.05)
    assert falling.interval().high == still.interval().high
    assert (still - falling).interval().high == pytest.approx(
        (still - still).interval().high + 0.05
    )


def test_longer_games_are_fewer_unless_their_number_was_given():
    usual, given = (
        plan.planned(DuwangLab(load_game()), "quick", games=games) for games in (None, 1600)
    )
    assert [usual.games_for(each) for each in (0.01, 1, 5)] == [19_200, 2400, 600]
    assert given.games_for(5) == 1600


def unchanged(lab, request):
    return request.network


def weak_in_round_two(lab, request):
    """Of three rounds, the last is the longest."""
    return shipped("adept" if request.first or request.steps > 250_000 else "novice")


def report(folder, monkeypatch, work, tool=balance, **options):
    monkeypatch.setattr(DuwangLab, "retrain", work)
    monkeypatch.setattr(DuwangLab, "cached", False)
    return tool(out=folder, seeds=4, steps=1_000_000, workers=1, **options)


def test_a_sweep_marks_a_figure_that_still_moves(tmp_path, monkeypatch):
    options = {"grid": {"start_hp": [8]}, "start": "novice", "games": 200}
    result = report(tmp_path, monkeypatch, weak_in_round_two, sweep, **options)
    assert result.points[0].steps == 1_000_000 and "damage_healed" in result.points[0].moving
    assert "[still moving]" in str(result) and result.agents[0].exists()


def test_retraining_stops_early_once_nothing_moves(tmp_path, monkeypatch):
    options = {"grid": {"start_hp": [20]}, "start": "novice", "games": 8}
    (point,) = report(tmp_path, monkeypatch, unchanged, sweep, **options).points
    assert point.steps == 500_000 and not point.moving


@pytest.mark.slow
def test_a_figure_that_still_moves_is_marked_and_its_agents_can_be_played(tmp_path, monkeypatch):
    options = {"start": "novice", "games": 160, "mechanics": []}
    result = report(tmp_path, monkeypatch, weak_in_round_two, **options)
    path = result.paths["turns"]
    assert path.steps == [0, 250_000, 500_000, 1_000_000] and path.moving
    last, figure = path.values[-1], result.figures["turns"]
    assert last == figure and figure.high - figure.low > abs(path.drift) > 0
    claims = [each.claim for each in result.findings]
    assert {"Some figures are still moving.", "The agents were still improving."} <= set(claims)
    assert "still moving" in result.report.read_text()
    assert len(result.agents) == 4 and checkpoints.read(result.agents[0]).critic()
    assert match(result.agents[0], "random", games=100).win_rate.low > 0.7


@pytest.mark.slow
def test_the_quick_preset_finds_a_small_games_exact_first_player_rate(tmp_path):
    """benchmarks/lab_accuracy.py also checks the costs, on all three small games."""
    rules = Rules.load(ROOT / "examples/miniature-small.toml")
    (point,) = sweep({"max_turns": [3]}, tmp_path, rules=rules, exact=False, workers=1).points
    found, exact = point.metrics["first_player_win_rate"], (1 + solve(rules=rules).value) / 2
    # Each kind of processor trains other agents, and a 95% interval would fail on one in twenty.
    assert abs(found.value - exact) < min(1.5 * (found.high - found.low) / 2, 0.02)
