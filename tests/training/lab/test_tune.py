import dataclasses
import json
import random

import numpy as np
import pytest

from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import Rules
from duwang_training import Estimate, sweep, tune
from duwang_training.lab.game import lab_of
from duwang_training.lab.goals import Goal, Goals, read_goals
from duwang_training.lab.rule_search import judged, ranked, search
from helpers import FIXTURES, ROOT, duwang

SMALL = {"start": "novice", "workers": 1, "seeds": 2, "steps": 0, "games": 20}
LAB = lab_of(load_game())
IN_RANGE = SMALL | {"start": "master", "seeds": 3, "games": 8}
LONG = Rules(start_hp=14)


def test_a_sweep_measures_every_point(tmp_path):
    command = "sweep start_hp=2,6 attack_after_potion=true,false --seeds 2 --steps 0 --games 40"
    code, out, _ = duwang(*command.split(), "--workers", 1, "--out", tmp_path, "--json")
    points = json.loads(out)["points"]
    assert code == 0 and [each["setting"]["start_hp"] for each in points] == [2, 2, 6, 6]
    turns = [each["metrics"]["turns"]["value"] for each in points]
    assert max(turns[:2]) < min(turns[2:])
    assert "attack_after_potion = false" in (tmp_path / "plots/turns.svg").read_text()


def test_the_stored_grid_format_is_read(tmp_path):
    result = sweep(FIXTURES / "grid-1.toml", tmp_path, **SMALL)
    assert result.grid == {"start_hp": [1, 2]}


def test_the_search_finds_the_smallest_change_among_many_that_work():
    wanted = read_goals({"goals": {"turns": {"min": 20, "max": 26}}}, LAB)

    def trial(changes):
        rules = Rules(**changes)
        turns = rules.start_hp * (1 + rules.potion_heal / 2)
        return judged(changes, wanted, {"turns": Estimate(turns, turns, turns)})

    for seed in range(3):
        trials = search(wanted, lambda some: list(map(trial, some)), lambda _: True, 64, seed)
        assert trials[0].changes == {"start_hp": 13} and len(trials) <= 64


def test_the_search_moves_many_fields_together_to_meet_many_goals():
    luck, fields = np.random.default_rng(0), [f"field {n}" for n in range(12)]
    slopes, answer = luck.normal(0, 0.02, (12, 6)), luck.integers(-2, 3, 12)
    goals = {f"rate {n}": Goal(0.46, 0.54) for n in range(6)}
    wanted = Goals(goals, dict.fromkeys(fields, (-3, -2, -1, 1, 2, 3)), dict.fromkeys(fields, 0))

    def leads(changes):
        return ([changes.get(name, 0) for name in fields] - answer) @ slopes

    def trial(changes):
        seen = zip(goals, luck.normal(0.5 + leads(changes), 0.01), strict=True)
        return judged(changes, wanted, {n: Estimate(v, v - 0.02, v + 0.02) for n, v in seen})

    trials = search(wanted, lambda some: list(map(trial, some)), lambda _: True, 40, 0)
    assert abs(leads({})).max() > 0.1 and abs(leads(trials[0].changes)).max() < 0.04


@pytest.mark.parametrize(("unchanged", "least", "most"), [(0.5, 160, 200), (0.515, 0, 20)])
def test_the_run_off_keeps_the_smallest_change_only_if_it_is_fair(unchanged, least, most):
    goals = {"goals": {"first_player_win_rate": {"min": 0.49, "max": 0.51}}}
    wanted, luck = read_goals(goals, LAB), random.Random(0)

    def trial(changes, truth):
        seen = luck.gauss(truth, 0.0044)  # as in the quick preset's 12,800 games
        found = {"first_player_win_rate": Estimate(seen, seen - 0.0087, seen + 0.0087)}
        return judged(changes, wanted, found, 0.365)

    truths = [({}, unchanged), *(({"start_hp": hp}, 0.5) for hp in (10, 11, 12))]
    winners = [ranked(trial(*each) for each in truths)[0] for _ in range(200)]
    assert least <= sum(not each.changes for each in winners) <= most


def test_a_search_may_need_two_hand_sizes_to_change_together():
    goals = {"goals": {"turns": {"max": 9}}, "search": {"trim_to": [2], "refill_to": [2]}}
    assert read_goals(goals, LAB).search == goals["search"]


def test_tuning_confirms_its_winner_and_writes_it_as_rules(tmp_path):
    goals = {"goals": {"turns": {"max": 9}}, "search": {"start_hp": [5, 18], "potion_heal": [1]}}
    result = tune(goals, tmp_path, rules=LONG, trials=8, **IN_RANGE)
    assert result.met and result.changes == {"start_hp": 5}
    assert Rules.load(result.rules_file) == Rules(start_hp=5)
    assert result.verdicts["turns"].found != result.finalists[0].metrics["turns"]


def test_no_goal_is_met_by_players_who_never_learned_the_rules(tmp_path):
    goals = {"goals": {"turns": {"max": 5}}, "search": {"start_hp": [1]}}
    result = tune(goals, tmp_path, rules={"start_hp": 9}, trials=4, **SMALL)
    assert result.changes == {"start_hp": 1} and result.verdicts["turns"].found.high < 5
    assert not result.met and not result.verdicts["turns"].met


def test_a_winner_that_fails_its_confirmation_gives_way_to_the_next(tmp_path, monkeypatch):
    def flattering(finalists):
        lucky = (dataclasses.replace(each, chance=1) for each in finalists)
        return sorted(lucky, key=lambda each: each.size)

    monkeypatch.setattr("duwang_training.lab.rule_search.ranked", flattering)
    goals = {"goals": {"turns": {"max": 9}}, "search": {"start_hp": [5]}}
    result = tune(goals, tmp_path, rules=LONG, trials=4, **IN_RANGE)
    assert not result.finalists[0].changes and result.confirmations == 2
    assert result.met and result.changes == {"start_hp": 5}


def test_goals_that_cannot_be_met_get_the_nearest_result_marked_as_a_miss(tmp_path):
    goals = {"goals": {"turns": {"min": 150}}, "search": {"start_hp": [1, 4]}}
    result = tune(goals, tmp_path, rules=Rules(start_hp=2), trials=4, **SMALL)
    assert not result.met and result.changes == {"start_hp": 4}
    for text in (str(result), result.rules_file.read_text(), result.report.read_text()):
        assert "MISS" in text


def test_a_goal_is_met_only_by_a_whole_interval():
    goal = Goal(0.49, 0.51)
    assert goal.shortfall(Estimate(0.5, 0.49, 0.51)) == 0
    assert goal.shortfall(Estimate(0.5, 0.485, 0.505)) > 0 and goal.shortfall(None) > 0


@pytest.mark.parametrize(
    ("path", "goal"),
    [
        (ROOT / "examples/goals.toml", Goal(0.47, 0.53)),
        (FIXTURES / "goals-1.toml", Goal(0.49, 0.51)),
    ],
)
def test_the_stored_goals_format_is_read(path, goal):
    assert read_goals(path, LAB).by_metric["first_player_win_rate"] == goal


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[goals]\nturn = { min = 1 }", "'turns'"),
        ("turns = { min = 1 }", "belongs under"),
        ("[goals]\nturns = 12", "goals.turns must give min"),
        ("[goals]\nturns = { least = 1 }", "goals.turns field"),
        ("[goals]\nturns = { min = 9, max = 3 }", "min must be less"),
        ("[goals]\nturns = { min = nan }", "goals.turns.min"),
        ("[goals]\nturns = { min = true }", "goals.turns.min"),
        ("[goals]\ncomebacks = { min = 30 }", "goals.comebacks.min must be a number from 0 to 1"),
        ("[goals]", r"\[goals\] must be"),
        ("[goals]\nturns = { min = 1 }\n[search]\nstart_hp = [0]", "search.start_hp"),
        ("[goals]\nturns = { min = 1 }\n[search]\nstart_hp = { min = 5 }", "search.start_hp"),
        ("[goals]\nturns = { min = 1 }\n[search]\nstart = [3]", "'start_hp'"),
        ("[goals]\nturns = { min = 1 }\n[search]\nstart_hp = [20]", "allows no value"),
        ("[goals]\nturns = { min = 1 }\n[search]\ntrim_to = [1, 2]", "search.trim_to: none"),
        ('format = "duwang-goals/9"', "newer release"),
    ],
)
def test_a_bad_goals_file_is_refused_with_the_field_and_cause(text, cause, tmp_path):
    (tmp_path / "goals.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        tune(tmp_path / "goals.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()
