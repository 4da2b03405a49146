"""The instant preset, the games behind a report, and comparing results."""

import hashlib
import json
import math
import subprocess
import sys
from statistics import NormalDist

import pytest

from duwang_agents.loading import file_of
from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import Game, Rules, replay
from duwang_training import balance, compare, sweep, tune
from duwang_training.games.duwang.lab import INSTANT_ERRORS
from duwang_training.lab import instant
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import SHARE, Figure
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.plan import planned
from duwang_training.lab.players import starting_point
from duwang_training.stats.intervals import Estimate
from helpers import FIXTURES, MINIATURE, duwang

SMALL = {"preset": "instant", "games": 200, "workers": 1}
SHORT = {"start_hp": 8, "max_turns": 20}
KINGS = SHORT | {"finisher_min_hits": 1, "finisher_damage": 10}


@pytest.fixture(scope="module")
def kings(tmp_path_factory):
    return balance(tmp_path_factory.mktemp("kings"), rules=KINGS, control=SHORT, **SMALL)


def test_a_planted_change_is_found_without_retraining(kings):
    claims = [each.claim for each in kings.findings]
    assert "This is an estimate, with no retraining." in claims
    assert any(each.startswith("Games with finishers: up from") for each in claims)
    assert not any("outside" in each or "seeds" in each for each in claims)
    costs = {name for name in kings.figures if name.startswith("cost.")}
    assert costs == {f"cost.{name}.after" for name in ("links", "finishers", "potions")}
    assert kings.agents == [] and "Games with finishers" in kings.report.read_text()


def test_intervals_never_shrink_below_the_methods_error():
    lab, name = lab_of(load_game()), "first_player_win_rate"
    plan, exact = planned(lab, "instant"), Reading({name: Figure(SHARE, Estimate(0.5, 0.5, 0.5))})
    arm = Arm(lab.game, starting_point(lab, plan), plan, 0)
    found = instant.with_error(Measured.of(arm, [exact] * 50)).figures[name]
    reach = math.sin(2 * lab.instant_errors[name]) / 2
    assert reach > 0.005 and (found.low, found.high) == pytest.approx((0.5 - reach, 0.5 + reach))


def test_the_error_was_measured_with_the_shipped_master():
    stored = json.loads(INSTANT_ERRORS.read_text())
    digest = hashlib.sha256(file_of("master").read_bytes()).hexdigest()
    assert stored["start"] == digest[:12] and stored["variants"] >= 12


def test_what_retrains_nobody_needs_no_torch(tmp_path):
    program = f"""
import sys
sys.modules.update(torch=None, matplotlib=None, optuna=None)
from duwang_training import balance, sweep
out, small = sys.argv[1], dict(games=8, workers=1)
sweep(dict(start_hp=[5]), out + "/a", preset="instant", **small)
balance(out + "/b", game="kingdom-war", rules=dict(seats=3, max_turns=2), **small)
print(balance(out + "/c", rules={KINGS}, control={SHORT}, preset="instant", **small))
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert "This is an estimate" in done.stdout, done.stderr


def tuning(search):
    return {"goals": {"turns": {"max": 99}}, "search": search}


@pytest.mark.parametrize(
    ("tool", "given", "cause"),
    [
        (balance, {"rules": MINIATURE}, "start_hp is 3, and it met 5 to 30"),
        (balance, {"control": {"start_hp": 31}}, "start_hp is 31"),
        (balance, {"start": "novice"}, "never played without links"),
        (sweep, {"grid": {"start_hp": [8, 2]}}, "start_hp is 2"),
        (sweep, {"grid": {"start_hp": [20]}, "start": "novice"}, "never played without links"),
        (tune, {"goals": tuning({"start_hp": [2, 8]})}, "start_hp is 2"),
        (tune, {"goals": tuning({"start_hp": [8]}), "rules": {"potion_heal": 9}}, "heal is 9"),
    ],
)
def test_outside_the_range_it_is_refused_before_any_work(tool, given, cause, tmp_path):
    with pytest.raises(InputError, match=f"{cause}.*--preset quick"):
        tool(out=tmp_path / "out", **given, **SMALL)
    assert not (tmp_path / "out").exists()


def test_tuning_leaves_out_changes_that_are_outside_the_range_only_together(tmp_path):
    seven = KINGS | {"heavy_bonus": 2, "potion_heal": 1, "rage_damage": 3}  # master met eight
    goals = tuning({"strike_damage": [2], "king_blocks": [True]})
    result = tune(goals, tmp_path, rules=seven, trials=8, **SMALL | {"games": 4})
    assert sorted(len(each.changes) for each in result.trials) == [0, 1, 1]


def test_stalling_is_flagged_wherever_a_cost_appears(tmp_path):
    stalled, few = {"start_hp": 30, "max_turns": 20, "potion_heal": 4}, SMALL | {"games": 16}
    brisk = {"start_hp": 5, "potions_per_turn": 0}
    report = balance(tmp_path / "balance", rules=stalled, control=brisk, **few)
    assert "Too many games stall to tell the worth of links." in str(report)
    rows = [row for row in report.report.read_text().split("<tr>") if '"row">Cost of' in row]
    assert [row.count(">stalling<") for row in rows] == [1, 1, 1]  # and not the control's
    rows = [row for row in str(compare(tmp_path / "balance")).splitlines() if "Cost of" in row]
    assert len(rows) == 3 and all("[stalling]" in row for row in rows)

    swept = sweep({"potion_heal": [4]}, tmp_path / "sweep", rules=stalled, **few)
    goals = {"goals": {"cost_of_links": {"max": "45%"}}, "search": {"heavy_bonus": [0]}}
    tuned = tune(goals, tmp_path / "tune", rules=stalled, trials=1, **few | {"games": 4})
    assert (
        swept.points[0].stalling and tuned.stalling and "turn limit" in tuned.rules_file.read_text()
    )
    for result in swept, tuned:
        assert "turn limit" in str(result) and ">stalling<" in result.report.read_text()
        assert "turn limit" in str(compare(result.report.parent))


def test_each_example_game_replays_and_is_what_its_title_says(kings):
    assert {"typical", "finisher", "comeback", "one_turn_kill"} <= kings.example_games.keys()
    for kind, file in kings.example_games.items():
        played, hp = replay(file), [8, 8]
        found, lost, deficits = {"finisher": 0}, 0, [0, 0]
        for event, player, _, amount in played.game.events("referee"):
            if event == "turn":
                found["turns"], lost = amount, 0
            elif event == "finisher":
                found["finisher"] += min(amount, hp[1 - player])
            elif event == "hp":
                lost, hp[player] = lost + max(hp[player] - amount, 0), amount
                deficits = [max(deficits[p], (hp[1 - p] - hp[p]) * (hp[p] > 0)) for p in (0, 1)]
        winner = played.game.outcome.winner
        assert (winner is None) == (kind == "stall") or kind in ("typical", "finisher")
        found |= {"one_turn_kill": lost, "comeback": deficits[winner or 0]}
        assert str(found.get(kind, found["turns"])) in played.title.split()
        assert f"duwang replay games/{kind}.json --web" in kings.report.read_text()


def test_a_sweep_gives_both_costs(tmp_path):
    low, high = sweep({"start_hp": [5, 15]}, tmp_path, rules=SHORT, **SMALL | {"games": 40}).points
    assert low.metrics["turns"].high < high.metrics["turns"].low
    assert high.metrics["adapted_cost_of_links"] and high.metrics["cost_of_links"]


def test_tuning_screens_without_retraining_and_takes_adapted_costs(tmp_path, monkeypatch):
    monkeypatch.setattr(lab_of(load_game()).__class__, "retrain", None)
    goals = {"turns": {"max": 12}, "adapted_cost_of_links": {"min": "-40%"}}
    request = {"goals": goals, "search": {"start_hp": [5, 30]}}
    rules = {"start_hp": 25, "max_turns": 20}
    result = tune(request, tmp_path, rules=rules, trials=3, **SMALL | {"games": 16})
    assert result.changes == {"start_hp": 5} and result.met
    assert "estimate" in result.rules_file.read_text()


def test_a_difference_has_the_interval_of_two_independent_figures(kings, tmp_path):
    usual = balance(tmp_path, rules=SHORT, control=KINGS, **SMALL)
    result, name = compare(usual.report.parent, kings.report.with_suffix(".json")), "turns"
    ours, theirs, change = kings.figures[name], usual.figures[name], result.differences[0][name]
    assert change.value == pytest.approx(ours.value - theirs.value)
    reach = math.hypot(ours.high - ours.value, theirs.value - theirs.low)
    corrected = NormalDist().inv_cdf(1 - 0.025 / len(result.headline)) / NormalDist().inv_cdf(0.975)
    assert change.high - change.value == pytest.approx(reach * corrected)
    row = next(line for line in str(result).splitlines() if line.startswith(" Games with fin"))
    assert row.endswith("[clear]") and "finisher_damage=10" in str(result)
    code, printed, _ = duwang("compare", str(tmp_path), str(kings.report.parent), "--json")
    assert code == 0 and json.loads(printed)["differences"] == result.to_dict()["differences"]


def test_a_released_report_is_compared_with_a_new_one(kings):
    result = compare(FIXTURES / "balance-1.json", kings.report.parent)
    assert "#1: The agents were not retrained." in str(result)
    assert result.sources[0].rules == {"start_hp": 8} and "turns" in result.headline


def test_records_give_the_figures_of_their_games(tmp_path, capsys):
    (tmp_path / "games").mkdir()
    games = [Game(SHORT, seed=seed) for seed in range(30)]
    for number, game in enumerate(games):
        while not game.outcome:
            game.play(game.legal[0])
        (tmp_path / f"games/{number}.json").write_text(json.dumps(game.record()))
    (tmp_path / "games/unfinished.JSON").write_text(json.dumps(Game(SHORT, seed=1).record()))
    (source,) = compare(tmp_path / "games").sources
    assert source.kind == "30 recorded games" and "unfinished.JSON" in capsys.readouterr().err
    scores = [{0: 1, 1: 0, None: 0.5}[each.outcome.winner] for each in games]
    potions = sum(event.kind == "heal" for each in games for event in each.events("referee"))
    assert source.figures["first_player_win_rate"].value == pytest.approx(sum(scores) / 30)
    assert source.figures["potions_per_game"].value == pytest.approx(potions / 30)

    (tmp_path / "games/other.json").write_text(json.dumps(Game(Rules(), seed=1).record()))
    with pytest.raises(InputError, match="have different rules"):
        compare(tmp_path / "games")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"format": "duwang-record/1"}, "not a stored result"),
        ({"format": "duwang-balance/9", "environment": "duwang_v0"}, "a newer release"),
        ({"format": "duwang-sweep/1", "environment": "duwang_v0"}, "has no figures"),
        ({"format": "x/1", "environment": "kingdom_war_v0"}, "is of kingdom_war_v0"),
        (
            {"format": "x/1", "environment": "duwang_v0", "a": {"value": 0, "low": 0, "high": 0}},
            "shares no figure",
        ),
        (
            {"format": "x/1", "environment": "duwang_v0", "a": {"value": "x", "low": 0, "high": 0}},
            "other.json: .*a",
        ),
    ],
)
def test_what_cannot_be_compared_is_refused(kings, tmp_path, content, cause):
    (tmp_path / "other.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match=cause):
        compare(kings.report.parent, tmp_path / "other.json")
