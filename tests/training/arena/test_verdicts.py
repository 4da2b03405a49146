"""Verdicts in games that are not simply won or lost, or that have no chance."""

import dataclasses
import itertools
import random

import numpy as np
import pyspiel
import pytest
from gymnasium import spaces

import toy_games
from duwang_env import InputError, load_game
from duwang_training import match, solve, tournament
from duwang_training.arena.deals import opening_length, play_openings
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.scoring import played_score, score
from duwang_training.arena.tournament_report import tournament_report
from duwang_training.stats.sprt import anytime_interval
from helpers import FirstLegal

CONNECT_FOUR = "openspiel:connect_four"


class Fixed:
    def __init__(self, action):
        self.action = action

    def act(self, observations, action_masks):
        return np.full(len(action_masks), self.action)


class Zero(Fixed):
    def __init__(self):
        super().__init__(0)


class One(Fixed):
    def __init__(self):
        super().__init__(1)


def paying(payoffs, players=2, reward_range=None):
    """A game of one move a seat, 0 or 1. `payoffs` takes the moves and a random number."""

    class Payoffs(toy_games.Heap):
        def __init__(self):
            super().__init__(players, mask=None)
            self.metadata = {"name": "payoffs"}
            if reward_range:
                self.metadata["reward_range"] = reward_range

        def observation_space(self, agent):
            return spaces.Discrete(1)

        def observe(self, agent):
            return 0

        def reset(self, seed=None, options=None):
            self.agents, self.agent_selection = list(self.possible_agents), "ann"
            self.rewards = dict.fromkeys(self.agents, 0)
            self._cumulative_rewards = dict.fromkeys(self.agents, 0)
            self.terminations = dict.fromkeys(self.agents, False)
            self.truncations = dict.fromkeys(self.agents, False)
            self.infos = {agent: {} for agent in self.agents}
            self.moves, self.luck = [], random.Random(seed).random()

        def step(self, action):
            if action is None:
                return self._was_dead_step(action)
            self.moves.append(int(action))
            self.agent_selection = self.agents[len(self.moves) % players]
            if len(self.moves) == players:
                self.rewards = dict(zip(self.agents, payoffs(self.moves, self.luck), strict=True))
                self.terminations = dict.fromkeys(self.agents, True)
                self._accumulate_rewards()

    return Payoffs


def gamble(moves, luck):
    """A seat that names 1 takes 1 from each other seat, but in a fifth of deals pays it 9."""
    gain = 1 if luck > 0.2 else -9
    return [gain * (len(moves) * move - sum(moves)) for move in moves]


@pytest.mark.parametrize("players", [2, 3])
def test_many_small_wins_do_not_outrank_a_few_large_ones(players, tmp_path):
    options = {"game": paying(gamble, players), "trust": True}
    tested = match(One(), Zero(), sprt=True, **options)
    assert tested.win_rate.value > 0.7 and tested.sprt.verdict == "worse"
    assert "edge in reward" in str(tested) and "Zero is better" in str(tested)
    rated = tournament(One(), Zero(), games=800 if players == 2 else 2400, out=tmp_path, **options)
    assert [each.agent for each in rated.standings] == ["Zero", "random", "One"]
    assert rated.score("Zero", "One").low > 0.5 > rated.win_rate("Zero", "One").high


@pytest.mark.slow
def test_leducs_equilibrium_is_above_a_player_who_takes_more_from_random(tmp_path):
    class Raises:
        def act(self, observations, action_masks):
            return 1 + action_masks[:, 2].astype(int)

    leduc, solved = {"game": "openspiel:leduc_poker"}, tmp_path / "solved.safetensors"
    solve(out=solved, **leduc)
    options = {"games": 6000, "out": tmp_path / "run", "workers": 1}
    rated = tournament(solved, Raises(), **options, **leduc)
    assert [each.agent for each in rated.standings] == [str(solved), "Raises", "random"]
    assert rated.score("Raises", "random").low > rated.score(str(solved), "random").high


def test_a_win_over_a_higher_rating_is_reported(tmp_path):
    game = paying(lambda moves, luck: [moves[0] - moves[1], moves[1] - moves[0]])
    rated = tournament(One(), Zero(), game=game, games=100, out=tmp_path, trust=True)
    assert "beats" not in str(rated)
    upturned = dataclasses.replace(rated, standings=rated.standings[::-1], game=rated.game)
    assert "One beats Zero" in tournament_report(upturned).text()


def test_a_reward_beyond_the_range_is_not_clipped():
    result = match(One(), Zero(), game=paying(gamble, reward_range=(-1, 1)), games=400, trust=True)
    assert result.reward_range == (-9, 9) and result.edge.high < 0
    assert result.edge.value == pytest.approx(result.mean_reward.value / 18)


def test_a_wide_range_does_not_make_a_real_edge_even():
    """The edge of 0.4 a game is half a percent of the range."""

    def payoffs(moves, luck):
        gain = (moves[0] - moves[1]) * (1 if luck > 0.3 else -1)
        return gain, -gain

    game = paying(payoffs, reward_range=(-40, 40))
    test = match(One(), Zero(), game=game, sprt=True, margin=0.05, trust=True).sprt
    assert test.verdict == "better" and test.reward_margin == pytest.approx(0.1)


@pytest.mark.parametrize("players", [2, 3])
def test_spite_is_not_strength(players, tmp_path):
    """To name 1 costs a seat 1, and each other seat 3."""
    game = paying(lambda moves, luck: [2 * move - 3 * sum(moves) for move in moves], players)
    result = match(One(), Zero(), game=game, games=20 * players, trust=True)
    low, high = result.reward_range
    assert result.win_rate.value == 1 and result.edge.value == pytest.approx(-1 / (high - low))
    rated = tournament(One(), Zero(), game=game, games=120, out=tmp_path, trust=True)
    assert [each.agent for each in rated.standings] == ["Zero", "random", "One"]


@pytest.mark.parametrize("players", [2, 3])
def test_a_cooperative_game_goes_by_each_agents_own_team(players, tmp_path):
    """Partners who agree get 4 on 0 and 10 on 1. Any others get nothing."""
    game = paying(lambda moves, luck: [{0: 4, players: 10}.get(sum(moves), 0)] * players, players)
    result = match(One(), Zero(), game=game, sprt=True)
    assert (result.mean_reward.value, result.baseline_mean_reward.value) == pytest.approx((10, 4))
    assert result.sprt.verdict == "better" and "copies of itself" in str(result)
    assert result.to_dict()["win_rate"]["value"] == 1
    rated = tournament(Zero(), One(), Fixed(5), game=game, games=100, out=tmp_path, trust=True)
    assert [each.agent for each in rated.standings] == ["One", "Zero", "random", "Fixed"]
    assert "a team of One: 10.000" in str(rated) and "team" in rated.report.read_text()


def test_kingdom_war_rates_a_draw_as_no_win():
    """The first agent always draws, where the second would win one game in three."""
    returns = np.zeros((9, 4, 3))
    returns[:, 3] = [1, -1, -1]
    outcomes = Outcomes(returns, np.zeros((9, 4), bool), np.ones(9, int))
    figures = score(load_game("kingdom-war", rules={"seats": 3}), outcomes)
    assert figures.edge == figures.lead and figures.edge.value == pytest.approx(-1 / 3)


def test_after_stopping_early_no_interval_is_a_fixed_runs():
    options = {"game": paying(gamble, 3), "trust": True}
    stopped = match(One(), Zero(), sprt=True, **options)
    wins = round(stopped.by_seat[0].value * stopped.games / 3)
    counts = np.array([wins, stopped.games // 3 - wins])
    assert vars(stopped.by_seat[0]) == pytest.approx(vars(anytime_interval(np.r_[1, 0], counts)))
    fixed = played_score(stopped.game, [One(), Zero()], 0, stopped.games // 3)
    for name in ("win_rate", "baseline", "lead", "mean_reward", "no_winner"):
        early, plain = getattr(stopped, name), getattr(fixed, name)
        assert early.value == pytest.approx(plain.value)
        assert early.high - early.low > plain.high - plain.low
    assert stopped.ratio is None and stopped.edge.high <= 0  # as the verdict has it


class Central:
    def act(self, observations, action_masks):
        actions = np.arange(action_masks.shape[1])
        return (action_masks * (9 - abs(actions - actions.mean()))).argmax(axis=1)


class Corners:
    """For tic-tac-toe: the centre, and then the corners."""

    def act(self, observations, action_masks):
        return (action_masks * np.r_[8, 3, 7, 2, 9, 1, 6, 4, 5]).argmax(axis=1)


def test_fixed_players_are_measured_over_all_openings():
    """The exact figure comes from OpenSpiel alone."""
    game, rewards = pyspiel.load_game("tic_tac_toe"), []
    for opening, seat in itertools.product(itertools.permutations(range(9), 2), (0, 1)):
        state = game.new_initial_state()
        for move in opening:
            state.apply_action(move)
        while not state.is_terminal():
            agent = Corners() if state.current_player() == seat else FirstLegal()
            state.apply_action(agent.act(None, np.array([state.legal_actions_mask()]))[0])
        rewards.append(state.returns()[seat])
    options = {"game": "openspiel:tic_tac_toe", "games": 600, "trust": True}
    result = match(Corners(), FirstLegal(), opening_moves=2, **options)
    assert result.mean_reward.low < np.mean(rewards) < result.mean_reward.high
    from_the_start = match(Corners(), FirstLegal(), opening_moves=0, **options).mean_reward
    assert not from_the_start.low < np.mean(rewards) < from_the_start.high


def test_openings_are_mirrored_and_named(tmp_path):
    options = {"game": CONNECT_FOUR, "games": 60, "trust": True}
    result = match(Central(), Central(), **options)
    assert result.win_rate.value == 0.5 and 0.1 < result.first_player_win_rate.value < 0.9
    rated = tournament(Central(), Central(), out=tmp_path, **options)
    assert rated.pairings[0].first_player_win_rate == result.first_player_win_rate
    for text in (str(result), str(rated), rated.report.read_text()):
        assert "an opening of 4 random moves" in text


@pytest.mark.parametrize(
    ("game", "moves"),
    [("tic_tac_toe", 1), ("hex", 2), ("matrix_rps", 0), ("kuhn_poker", 0), ("backgammon", 0)],
)
def test_an_opening_is_a_small_part_of_a_game_without_chance(game, moves):
    assert opening_length(load_game(f"openspiel:{game}")) == moves


def test_an_opening_never_ends_the_game():
    """Six random moves end about one game of tic-tac-toe in five."""
    batch, rows = load_game("openspiel:tic_tac_toe").batch(60), np.arange(60)
    batch.deal(rows, 0, rows // 2)
    play_openings(batch, 0, rows // 2, 6)
    seen, masks = batch.observe(rows)
    assert (masks.sum(axis=1) == 3).all() and (seen[::2] == seen[1::2]).all()
    for game, cause in [("tic_tac_toe", "nearly always end"), ("kuhn_poker", "without chance")]:
        with pytest.raises(InputError, match=cause):
            match("random", "random", game=f"openspiel:{game}", games=4, opening_moves=9)


def test_a_game_that_ignores_its_seed_is_named(tmp_path):
    class OwnSeed(toy_games.Heap):
        def __init__(self):
            super().__init__()
            self.seeds = np.random.default_rng(7)

        def reset(self, seed=None, options=None):
            super().reset(self.seeds.integers(1000))

    options = {"game": toy_games.Unseeded, "games": 4}
    rated = tournament(FirstLegal(), out=tmp_path, **options)
    for result in (match("random", "random", **options), rated):
        assert "ignores its seed" in str(result) and not result.to_dict()["mirrored"]
    with pytest.raises(InputError, match="each new copy of it deals the same game"):
        match("random", "random", game=OwnSeed, games=4)
