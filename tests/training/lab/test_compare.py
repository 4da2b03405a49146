"""Comparing each kind of stored result. Release 0.1.0 made those in fixtures/results."""

import json

import pytest

from duwang_training import compare, match
from helpers import FIXTURES

RESULTS = FIXTURES / "results"


def test_two_matches_give_their_win_rates_and_mismatches(tmp_path):
    played = [
        match(agent, "random", games=40, rules={"start_hp": 4}, workers=1)
        for agent in ("heuristic", "random")
    ]
    (tmp_path / "a.json").write_text(played[0].to_json())
    stored = played[1].to_dict() | {"mismatches": ["mine was made for other rules"]}
    (tmp_path / "b.json").write_text(json.dumps(stored))
    result = compare(tmp_path / "a.json", tmp_path / "b.json")
    row = next(line for line in str(result).splitlines() if line.strip().startswith("Win rate  "))
    assert all(each.win_rate.percent() in row for each in played)
    assert "heuristic against random" in str(result)
    assert "#2: mine was made for other rules" in str(result)


@pytest.mark.parametrize(
    ("name", "figure", "place"),
    [
        ("match-1", "win_rate", ["win_rate"]),
        ("tournament-1", "random.rating", ["standings", 2, "rating"]),
        ("tournament-1", "random against novice.win_rate", ["pairings", 0, "win_rate"]),
        ("explanation-1", "costs.turn", ["costs", "turn"]),
        ("training-1", "win_rate", ["curve", -1, "win_rate"]),
        ("study-1", "first_player_win_rate", ["self_play", "first_player_win_rate"]),
        ("kingdom-war-balance-1", "turns", ["turns"]),
        ("kingdom-war-balance-1", "concept.gift.games_with", ["concepts", "gift", "games_with"]),
        ("kingdom-war-worth-1", "general.cao_cao.worth", ["figures", "general.cao_cao.worth"]),
        (
            "kingdom-war-sweep-1",
            "max_turns=30.seat.0.win_rate",
            ["points", 0, "metrics", "seat.0.win_rate"],
        ),
        ("sweep-1-instant", "start_hp=5.turns", ["points", 1, "metrics", "turns"]),
        (
            "tune-1-instant",
            "mechanics.finisher.games_with_use",
            ["verdicts", "games_with_finisher", "found"],
        ),
    ],
)
def test_each_kind_of_result_shows_its_main_figures(name, figure, place):
    result, stored = compare(file := RESULTS / f"{name}.json"), json.loads(file.read_text())
    for key in place:
        stored = stored[key]
    assert figure in result.headline and vars(result.sources[0].figures[figure]) == stored


def test_a_solution_is_compared_by_its_bounds():
    value = compare(RESULTS / "solution-1.json").sources[0].figures["value"]
    assert value.low < -1 / 18 < value.high < value.low + 0.001  # Kuhn poker


@pytest.mark.parametrize(
    ("name", "caution"),
    [
        ("balance-1-instant", "outside the agent's range: start_hp is 3"),
        ("balance-1-instant", "This is an estimate"),
        ("balance-1-instant", "reach the turn limit"),
        ("sweep-1-instant", "start_hp=2: Do not rely"),
        ("tune-1-instant", "Do not rely"),
        ("match-1", "Bad forfeited 8 of its games"),
        ("study-1", "take them with care"),
    ],
)
def test_the_cautions_of_a_released_result_are_kept(name, caution):
    result = compare(RESULTS / f"{name}.json")
    assert caution in str(result) and caution in result.to_json()


def test_no_difference_is_claimed_from_an_estimate_outside_its_range(tmp_path):
    stored = json.loads((RESULTS / "balance-1-instant.json").read_text())
    stored["figures"]["turns"] = {"value": 90, "low": 89, "high": 91}
    (tmp_path / "long.json").write_text(json.dumps(stored))
    result = compare(RESULTS / "balance-1-instant.json", tmp_path / "long.json")
    row = next(line for line in str(result).splitlines() if line.startswith(" Turns a game"))
    assert result.differences[0]["turns"].low > 0 and row.endswith("[unreliable]")
    assert [each.key for each in result.findings[0]] == ["change.unreliable"]


def test_a_released_study_meets_a_new_one_under_its_names(small_study):
    stored = json.loads((RESULTS / "study-1.json").read_text())
    old = compare(RESULTS / "study-1.json", small_study.report.parent).sources[0].figures
    barred = stored["barred"]["links"]["win_rate"]
    assert old["cost.links.after"].low == pytest.approx(0.5 - barred["high"])
    assert vars(old["strength.random"]) == stored["strength"]["random"]["win_rate"]
    assert "comebacks.5_or_more_HP_behind.share_of_wins" in old


def test_a_stored_caution_is_worded_in_the_language_asked_for(small_study):
    assert "one training run" in str(compare(small_study.report.parent))
    chinese = str(compare(small_study.report.parent, lang="zh"))
    assert "一次训练" in chinese and "先手胜率" in chinese and "training" not in chinese


@pytest.mark.parametrize(
    "finding",
    [
        {"key": "of_a_later_release"},
        {"key": "few_games", "values": {"games": "many"}},
        {
            "key": "stalling",
            "values": {"which": {"key": "amount", "values": {"figure": 1, "form": "9"}}},
        },
    ],
)
def test_a_caution_that_cannot_be_worded_stays_as_it_was_stored(finding, small_study, tmp_path):
    stored = small_study.to_dict() | {"findings": [finding | {"role": "caution", "claim": "Mind."}]}
    (tmp_path / "report.json").write_text(json.dumps(stored))
    assert compare(tmp_path).sources[0].cautions == ["Mind."]
