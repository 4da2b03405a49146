"""The arena on games whose answers are known, and at tables of several seats."""

import json

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import expected_game_score

import toy_games
from duwang_env import InputError, kingdom_war_v0
from duwang_env.core.errors import notice
from duwang_training import match, tournament
from helpers import FirstLegal, duwang

KUHN, TICTACTOE = "openspiel:kuhn_poker", "pettingzoo.classic.tictactoe_v3:env"
WAR = {"game": "kingdom-war", "rules": {"seats": 3}}


class Equilibrium:
    """OpenSpiel's own optimal policy for Kuhn poker."""

    def __init__(self):
        best = pyspiel.kuhn_poker.get_optimal_policy(0.2)
        states = policy.TabularPolicy(pyspiel.load_game("kuhn_poker")).states
        self._bets = {
            tuple(each.information_state_tensor()): best.action_probabilities(each)[1]
            for each in states
        }

    def reset(self, rules, seed):
        self._random = np.random.default_rng(seed)

    def act(self, observations, action_masks):
        bets = [self._bets[tuple(each)] for each in observations.tolist()]
        return (self._random.random(len(bets)) < bets).astype(int)


def test_equilibrium_play_in_kuhn_poker_costs_the_first_seat_an_eighteenth():
    result = match(Equilibrium(), Equilibrium(), game=KUHN, games=20_000, trust=True)
    reward = result.first_player_mean_reward
    assert reward.low < -1 / 18 < reward.high < 0


@pytest.mark.parametrize("name", ["leduc_poker", "kuhn_poker(players=3)"])
def test_random_play_earns_each_seat_what_openspiel_works_out(name):
    game = pyspiel.load_game(name)
    seats = game.num_players()
    uniform = [policy.UniformRandomPolicy(game)] * seats
    exact = expected_game_score.policy_value(game.new_initial_state(), uniform)
    result = match("random", "random", game=game, games=4000 * seats, workers=1)
    for found, truth in zip(result.mean_reward_by_seat, exact, strict=True):
        assert abs(found.value - truth) < 0.8 * (found.high - found.low)  # three sigma


def test_random_tic_tac_toe_goes_as_it_is_known_to():
    """Of random games the first player wins 737 in 1,260, and 160 are drawn."""
    result = match("random", "random", game=TICTACTOE, games=1500)
    assert result.first_player_win_rate.low < (737 + 80) / 1260 < result.first_player_win_rate.high
    assert result.truncation_rate.value == 0


class Greedy:
    def act(self, observations, action_masks):
        return action_masks[:, 1].astype(int)


def test_a_tournament_of_a_users_game_is_anchored_on_random_and_gives_the_rewards(tmp_path):
    options = {"game": "toy_games:Heap", "rules": {"prize": 0}, "games": 300, "out": tmp_path}
    result = tournament(FirstLegal(), Greedy(), **options)
    assert [each.agent for each in result.standings] == ["Greedy", "random", "FirstLegal"]
    assert result.standings[1].fixed and "Greedy against random: 4." in str(result)
    assert json.loads(result.report.with_suffix(".json").read_text())["rules"] == {"prize": 0}
    assert tournament(FirstLegal(), Greedy(), resume=True, **options).pairings == result.pairings


def test_a_table_rating_is_even_for_equals_and_its_records_replay(tmp_path):
    result = tournament(
        "heuristic", "heuristic", "random", out=tmp_path, games=24, records=True, workers=1, **WAR
    )
    equals, stronger, _ = result.pairings
    assert equals.win_rate.value == 0.5 and stronger.win_rate.value > 0.7
    among_weak, among_strong = (each.value for each in stronger.win_rates_alone)
    assert stronger.win_rate.value == pytest.approx(0.5 + (among_weak - among_strong) / 2)
    wins = [
        kingdom_war_v0.replay(path).game.outcome.rewards[seated.index("0")] > 0
        for seated in (["0", "2", "2"], ["2", "0", "2"], ["2", "2", "0"])
        for path in (tmp_path / "records" / "-".join(seated)).iterdir()
    ]
    assert np.mean(wins) == pytest.approx(among_weak) and len(wins) == 12
    assert "The first alone" in result.report.read_text()


def test_a_table_tournament_gives_both_sides_rewards(tmp_path):
    rules = {"players": 3, "prize": 0}
    result = tournament(Greedy(), game=toy_games.Heap, rules=rules, games=900, out=tmp_path)
    greedy, other = result.pairings[0].mean_rewards_alone
    assert greedy.low > other.high and f"random among Greedy: {other.number(3)}" in str(result)
    assert "&lt;span" not in result.report.read_text("utf-8")


def test_at_a_table_the_sequential_test_is_on_the_lead():
    heap = {"game": toy_games.Heap, "rules": {"players": 3, "prize": 0}, "sprt": True}
    clear = match(Greedy(), "random", **heap)
    assert clear.sprt.verdict == "better" and clear.lead.low >= 0 and clear.games < 1000
    level = match(Greedy(), Greedy(), margin=0.2, trust=True, **heap)
    assert level.sprt.verdict == "even" and -0.2 < level.lead.low < 0 < level.lead.high < 0.2


def test_in_kingdom_war_a_slow_move_forfeits_that_seat_alone():
    short = {"seats": 3, "max_turns": 2}
    result = match(
        "faulty:sleeps", "random", game="kingdom-war", rules=short, games=6, move_timeout=0.2
    )
    assert result.conduct[0].forfeits == 6 and "more than 0.2 s" in result.conduct[0].first_cause
    assert result.mean_reward.value == -1 and result.conduct[1].moves > 50


def test_the_commands_take_any_game_and_its_rules(tmp_path):
    (rules := tmp_path / "heap.toml").write_text("stones = 4")
    table = (
        "--game",
        "toy_games:Heap",
        "--rules",
        rules,
        "--set",
        "players=3",
        "--set",
        "mask=info",
    )
    code, out, err = duwang("match", "random", "random", *table, "--games", 9, "--json")
    result = json.loads(out)
    assert (code, result["format"], result["environment"]) == (
        0,
        "duwang-table-match/1",
        "pettingzoo:heap",
    ), err
    assert result["rules"] == {"stones": 4, "players": 3, "mask": "info"}


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        (lambda out: match("random", "random", game=KUHN, cut_luck=True), "works for duwang, but"),
        (lambda out: match("champion", "random", game=KUHN), "unknown openspiel:kuhn_poker agent"),
        (lambda out: tournament("random", out=out, ladder=True, **WAR), "the ladder works for"),
        (
            lambda out: tournament(Greedy(), out=out, game=toy_games.Unseeded, records=True),
            "has no records",
        ),
        (lambda out: match(Greedy(), "random", game=toy_games.Broken), "the game Broken raised"),
    ],
)
def test_a_tool_says_what_a_game_lacks(work, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        work(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_workers_that_cannot_be_used_are_not_dropped_in_silence(capsys):
    notice.cache_clear()
    match(Greedy(), "random", game=KUHN, games=4, workers=2)
    assert "played in this process" in capsys.readouterr().err
