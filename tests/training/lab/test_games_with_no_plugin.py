"""The lab on a user's own game, against answers that are worked out by listing the rolls."""

import functools
import json
import tomllib

import numpy as np
import pytest

from duwang_env import InputError, TurnBasedGame, load_game
from duwang_env.core.toml_text import as_toml
from duwang_training import balance, compare, match, sweep, tune
from duwang_training.arena.schedule import Schedule, match_lineups
from duwang_training.lab import matches, rule_fields, survey, told
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import NUMBER, Figure
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Reading
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import planned, with_mechanics
from duwang_training.lab.players import starting_point
from duwang_training.lab.rule_search import AT_ONCE
from duwang_training.stats.intervals import Estimate
from helpers import duwang
from showdown import SIDES, Showdown, first_win_rate, roll_cost
from timed_game import Timed

GAME = "showdown:Showdown"
SMALL = {"game": Showdown, "games": 400, "workers": 1}
HEROES = {"heroes": list(SIDES)}
exactly = functools.partial(pytest.approx, abs=1e-3)


def keys(result):
    return {each.key: each.values for each in result.findings}


def matchup(own, other, sides=SIDES):
    pair = sides[own], sides[other]
    return (first_win_rate(*pair) + 1 - first_win_rate(*pair[::-1])) / 2


def test_a_small_game_gets_exact_figures_its_counters_and_its_unused_moves(tmp_path):
    result = balance(tmp_path, **SMALL)
    figures, found = result.figures, keys(result)
    assert figures["first_player_win_rate"].value == exactly(first_win_rate())
    assert figures["cost.roll.after"].value == exactly(roll_cost())
    assert figures["cost.sulk.after"].value == exactly(0)
    assert figures["decisions"].value == 2 and figures["rolled.per_game"].value > 1
    assert (
        "sulk" in found["moves.shunned"]["moves"] and "roll" not in found["moves.shunned"]["moves"]
    )
    assert found["moves.never_legal"]["moves"] == ["fly"]
    assert found["skill.by_wins"]["rate"].low > 0.55
    assert result.moves["roll"].offered == 2 * result.plan.games


@pytest.mark.parametrize("given", [["luck=roll,2"], {"luck": [1, "sulk"]}])
def test_a_mechanic_can_be_made_of_moves_by_name_or_number(given, tmp_path):
    figures = balance(tmp_path, mechanics=given, **SMALL).figures
    assert figures["cost.luck.after"].value == exactly(roll_cost())
    assert "cost.roll.after" not in figures


def test_matchups_are_exact_and_shown_as_a_table(tmp_path):
    words = "--matchups", "heroes=imp,elf,orc", "--games", 40, "--lang", "zh", "--out", tmp_path
    code, printed, error = duwang("balance", "--game", GAME, "--workers", 1, *words)
    assert code == 0, error
    stored = json.loads((tmp_path / "report.json").read_bytes())
    for own, other in [("imp", "orc"), ("orc", "imp"), ("elf", "imp")]:
        assert stored["figures"][f"matchup.{own}.{other}"]["value"] == exactly(matchup(own, other))
    assert stored["figures"]["matchup.orc.elf.first"]["value"] == exactly(first_win_rate(8, 6))
    assert stored["figures"]["matchup.orc.orc.seats"]["value"] == exactly(first_win_rate(8, 8))
    either = (first_win_rate(8, 6) + first_win_rate(6, 8)) / 2
    assert stored["figures"]["matchup.elf.orc.seats"]["value"] == exactly(either)
    assert len(stored["agents"]) == 9 and "seating-2-0" in " ".join(stored["agents"])
    assert "matchups.uneven" in [each["key"] for each in stored["findings"]]
    shown = f"{matchup('orc', 'imp'):.1%}"
    assert shown in printed and shown in (tmp_path / "report.html").read_text("utf-8")


def test_each_heros_cost_is_that_in_its_mirror(tmp_path):
    result = balance(tmp_path, matchups={"heroes": ["imp", "orc"]}, mechanics=["roll"], **SMALL)
    for hero in ("imp", "orc"):
        expected = roll_cost(first=SIDES[hero], second=SIDES[hero])
        assert result.figures[f"cost.roll.{hero}.after"].value == exactly(expected)
    assert "What each loses without each mechanic" in result.report.read_text("utf-8")


def test_a_game_that_wants_its_heroes_to_differ_has_no_mirrors():
    class Unique(Showdown):
        def __init__(self, heroes=("imp", "elf")):
            if heroes[0] == heroes[1]:
                raise ValueError("one of each")
            super().__init__(heroes)

    plan = planned(lab_of(load_game(Unique)), "quick", matchups={"heroes": ["imp", "orc"]})
    assert plan.matchups.seatings(2) == [("imp", "orc"), ("orc", "imp")]


def test_with_three_seats_a_hero_sits_alone_among_the_other(tmp_path):
    rules = {"heroes": ["imp"] * 3, "sides": {"imp": 1, "orc": 1000}, "sure": 0}

    class Rolling:
        def act(self, observations, action_masks):
            return np.ones(len(observations), int)

    options = {"rules": rules, "matchups": {"heroes": ["imp", "orc"]}, "agent": Rolling()}
    figures = balance(tmp_path, **options, **SMALL).figures
    assert figures["matchup.orc.imp"].value > 0.99 and figures["matchup.imp.orc"].value < 0.01


def test_tuning_a_nested_field_evens_the_matchups_and_writes_rules_that_load(tmp_path):
    goals = {
        "goals": {"matchups": {"min": "45%", "max": "55%"}},
        "matchups": {"heroes": ["imp", "orc"]},
        "search": {"sides": {"imp": [2, 8]}},
    }
    result = tune(goals, tmp_path / "tuned", **SMALL | {"games": 8})
    assert result.met and result.changes == {"sides.imp": 8}
    rules = load_game(Showdown).read_rules(result.rules_file)
    assert load_game(Showdown, rules=rules).all_rules()["sides"] == SIDES | {"imp": 8}


def test_of_two_changes_from_zero_that_meet_a_goal_the_smaller_wins(tmp_path):
    goals = {"goals": {"first_player_win_rate": {"min": "99%"}}, "search": {"bonus": [-1, 4, 9]}}
    assert first_win_rate(bonus=4) == 1
    result = tune(goals, tmp_path, **SMALL | {"games": 8})
    assert result.changes == {"bonus": 4}
    sizes = {each.changes.get("bonus"): each.size for each in result.trials}
    assert sizes[4] < sizes[9]


def test_a_solved_search_stops_at_the_smallest_change_that_meets_its_goal(tmp_path):
    goals = {"goals": {"first_player_win_rate": {"min": "99%"}}, "search": {"bonus": range(1, 21)}}
    least = next(bonus for bonus in range(21) if first_win_rate(bonus=bonus) >= 0.99)
    result = tune(goals, tmp_path, **SMALL | {"games": 8})
    assert result.met and result.changes == {"bonus": least} and "solved" in keys(result)
    assert least < len(result.trials) <= least + AT_ONCE


def test_a_path_into_a_rule_that_defaults_to_none_says_what_to_do():
    class Lazy(Showdown):
        def __init__(self, sides=None):
            super().__init__(sides=sides or SIDES)

    with pytest.raises(InputError, match="no part imp; make the whole dict or list its default"):
        rule_fields.with_fields(load_game(Lazy), {"sides.imp": 5})


def test_a_comparison_says_which_result_is_a_mean_over_matchups(tmp_path):
    options = SMALL | {"games": 8, "mechanics": ["roll"]}
    balance(tmp_path / "a", **options)
    balance(tmp_path / "b", matchups={"heroes": ["imp", "orc"]}, **options)
    compared = compare(tmp_path / "a", tmp_path / "b")
    plain, pooled = compared.sources
    assert plain.kind.endswith(", solved") and pooled.kind.endswith("matchups heroes=imp,orc")
    rate = f"{first_win_rate():.1%}"
    assert rate in str(compared) and f"({rate} to {rate})" not in str(compared)


@pytest.mark.parametrize(("pays", "stalling"), [("own", False), ("sum", False), ("nothing", True)])
def test_a_game_that_is_scored_at_its_turn_limit_does_not_stall(pays, stalling, tmp_path):
    options = {"agent": "random", "mechanics": ["top=3"], "games": 20, "workers": 1}
    result = balance(tmp_path, game=Timed, rules={"pays": pays}, **options)
    assert result.figures["truncation_rate"].value == 1
    assert ("stalling" in keys(result)) is stalling
    assert bool(compare(tmp_path).sources[0].stalling) is stalling


def test_sweeps_and_reports_of_a_users_game_can_be_compared(tmp_path):
    options = SMALL | {"games": 40, "mechanics": ["roll"]}
    swept = sweep({"bonus": [0, 2]}, tmp_path / "swept", **options)
    assert "solved" in keys(swept)
    for point in swept.points:
        assert point.metrics["adapted_cost_of_roll"].value == exactly(roll_cost(**point.setting))
    assert "bonus=2: Cost of losing roll" in str(compare(tmp_path / "swept"))
    balance(tmp_path / "a", **options), balance(tmp_path / "b", rules={"sure": 5}, **options)
    compared = compare(tmp_path / "a", tmp_path / "b")
    assert "cost.roll.after" in compared.headline
    assert compared.differences[0]["cost.roll.after"].value == exactly(
        roll_cost(sure=5) - roll_cost()
    )


def test_a_sweep_solves_the_cost_of_a_move_that_only_its_points_have(tmp_path):
    class Unlockable(Showdown):
        def __init__(self, dice=False):
            super().__init__()
            self.moves = ("take", "roll") if dice else ("take",)

        def legal(self):
            return self.moves

    options = SMALL | {"game": Unlockable, "games": 8}
    without, unlocked = sweep({"dice": [False, True]}, tmp_path, **options).points
    assert unlocked.metrics["adapted_cost_of_roll"].value == exactly(roll_cost())
    assert "adapted_cost_of_roll" not in without.metrics


def test_where_rewards_are_points_a_cost_is_given_in_points_too(tmp_path):
    """With no roll, a random player's mean falls from (3 + 3.5 - 9) / 3 to (3 - 9) / 2."""
    options = {"agent": "random", "mechanics": ["roll"], "control": None, "games": 4000}
    game = functools.partial(Showdown, pays="together")
    result = balance(tmp_path, game=game, workers=1, **options)
    cost = result.figures["reward_cost.roll.before"]
    assert cost.low < 2 * (3 - 2.5 / 3) < cost.high < cost.low + 2
    assert result.figures["first_player_win_rate"] is None and "shared_reward" in keys(result)


def test_a_game_of_one_seat_is_measured_by_its_reward(tmp_path):
    rules = {"heroes": ["elf"], "pays": "together"}
    result = balance(tmp_path, rules=rules, agent="random", **SMALL)
    reward, cost = (
        result.figures[n] for n in ("first_player_mean_reward", "reward_cost.sulk.before")
    )
    assert reward.low < -2.5 / 3 < reward.high and cost.low < -2.5 / 3 - 3.25 < cost.high < 0
    assert result.control is None


def test_a_pause_at_the_start_does_not_make_a_game_slow():
    assert survey._usual([2.0] * 16 + [1e-5] * 240) == pytest.approx(1e-5)


def test_a_game_of_hundreds_of_moves_gets_only_its_groups_unasked():
    class Wide(Showdown):
        moves = (*Showdown.moves, *(f"bid {n}" for n in range(300)))

    class Grouped(Wide):
        mechanics = {"bidding": Wide.moves[4:]}  # noqa: RUF012

    assert not lab_of(load_game(Wide)).mechanics
    assert list(lab_of(load_game(Grouped)).mechanics) == ["bidding"]


def test_a_slow_game_gets_a_smaller_budget_unless_one_is_given(monkeypatch):
    def plan(**sizes):
        lab = lab_of(load_game(Showdown))
        asked = with_mechanics(planned(lab, "quick", **sizes), lab, None)
        return Arm(lab.game, starting_point(lab, asked), asked, 0).plan

    usual = plan()
    monkeypatch.setattr(survey, "_slowness", lambda game, seconds: 16)
    assert plan().steps == pytest.approx(usual.steps / 16, abs=1000) and plan().slowness == 16
    assert plan().games < usual.games and plan(steps=5000).steps == 5000


def test_a_counter_that_one_seed_never_saw_counts_as_zero_for_it():
    seen = {"decisions": Figure(NUMBER, None), "rare.per_game": Figure(NUMBER, Estimate(1, 1, 1))}
    given = [Reading(seen), Reading({"decisions": seen["decisions"]}), Reading({})]
    _, unseen, other = matches.with_every_counter(given)
    assert unseen.figures["rare.per_game"].estimate.value == 0 and not other.figures


def test_a_field_may_be_a_list_or_a_path_into_a_rule(tmp_path):
    grid = 'heroes=["imp","elf"],["orc","elf"]'
    words = "--set", "sides.orc=1000", "--agent", "random", "--games", 200, "--workers", 1, "--json"
    code, printed, error = duwang("sweep", grid, "--game", GAME, *words, "--out", tmp_path)
    assert code == 0, error
    stored = json.loads(printed)
    assert stored["rules"]["sides"] == SIDES | {"orc": 1000}
    assert stored["grid"] == {"heroes": [["imp", "elf"], ["orc", "elf"]]}


def test_a_mechanic_may_have_a_move_that_the_control_lacks(tmp_path):
    class Growing(Showdown):
        def __init__(self, extra=False):
            super().__init__()
            self.moves = (*Showdown.moves, "soar") if extra else Showdown.moves

    options = {"rules": {"extra": True}, "mechanics": ["air=soar"], "agent": "random"}
    result = balance(tmp_path, **SMALL | options | {"game": Growing, "games": 8})
    assert "cost.air.before" in result.figures.keys() - result.control.figures.keys()


def test_any_plain_rules_can_be_written_as_toml():
    rules = {"名 字": {"a.b": [1, {"c": 'say "é"\n😀'}], "none": {}}, "on": True, "rate": 0.5}
    assert tomllib.loads(as_toml(rules)) == rules


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("balance --mechanic rol", "'roll'"),
        ("balance --mechanic luck=rol", "'roll'"),
        ("balance --mechanic luck=4", "moves go from 0 to 3"),
        ("balance --mechanic luck=", "NAME=MOVE,MOVE"),
        ("balance --mechanic a=1 --mechanic a=2", "twice"),
        ("balance --matchups heroes", "FIELD=VALUE"),
        ("balance --matchups heroes=imp", "two or more"),
        ("balance --matchups heroes=imp,ent", "no such hero"),
        ("balance --matchups heros=imp,orc", "'heroes'"),
        ("balance --matchups sure=1,2", "one value for each seat"),
        ("sweep heroes.0=imp,orc --matchups heroes=imp,orc", "cannot vary"),
        ("sweep sides.ent=1,2", "'ent'"),
        ("sweep sure.x=1,2", "no part x"),
        ("tune goals.toml", "needs matchups"),
        ("tune typo.toml", "search.shure"),
    ],
)
def test_bad_requests_are_refused_before_any_work(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "goals.toml").write_text("goals.matchups.min = 0.4\nsearch.sure = [1]")
    (tmp_path / "typo.toml").write_text("goals.decisions.max = 1\nsearch.shure = [1]")
    code, _, error = duwang(*words.split(), "--game", GAME, "--out", "out")
    assert code == 2 and cause in error and not (tmp_path / "out").exists()


class Promise(TurnBasedGame):
    """The first seat settles for a draw, or dares. After a dare it wins if it may strike."""

    moves = ("settle", "dare", "strike", "yield")

    def start(self):
        self.dared = False

    def legal(self):
        return ["strike", "yield"] if self.dared else ["settle", "dare"]

    def play(self, move):
        self.dared = move == "dare"
        if not self.dared:
            self.finish({"settle": [0, 0], "strike": [1, -1], "yield": [-1, 1]}[move])

    def view(self, seat):
        return {"dared": self.dared}


def test_one_network_learns_to_play_otherwise_when_it_is_told_of_a_restriction():
    lab, new = lab_of(load_game(Promise)), Network(weights={}, critic={})
    network = lab.retrain(Retraining(new, 0, 25_000, {"strike": [2]}))
    network = lab.retrain(Retraining(network, 1, 2_000, {"strike": [2]}))  # which forgets nothing
    batch, row = lab.game.batch(1), np.arange(1)
    batch.deal(row, 0)
    free, kept = (
        lab.agent(network, own).probabilities(*batch.observe(row)) for own in (None, "strike")
    )
    assert free[0, 1] > 0.7 and kept[0, 1] < 0.3


def test_a_match_ends_early_if_its_games_run_far_longer_than_expected():
    game = load_game(Showdown)
    schedule, sides = Schedule(game, 0, match_lineups(game)), ["random", "random"]
    assert matches.played(schedule, sides, 200, longest_mean=2.5).deals == 200
    assert matches.played(schedule, sides, 200, longest_mean=0.2).deals < 50


def test_a_plugins_own_layers_are_not_retrained():
    assert told.can_be_told(load_game(Promise)) and not told.can_be_told(load_game())


@pytest.mark.slow
def test_learned_figures_are_near_the_exact_ones_and_the_agents_can_be_played(tmp_path):
    sizes = {"seeds": 2, "steps": 100_000, "games": 4000, "workers": 2}
    result = balance(tmp_path, game=GAME, exact=False, mechanics=["roll"], **sizes)
    assert result.plan.adapt == "retrained"
    assert result.figures["first_player_win_rate"].value == pytest.approx(
        first_win_rate(), abs=0.03
    )
    assert result.figures["cost.roll.after"].value == pytest.approx(roll_cost(), abs=0.03)
    assert match(result.agents[0], "random", game=GAME, games=400).win_rate.low > 0.55
