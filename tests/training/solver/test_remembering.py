"""A saved strategy that must remember what its observation leaves out."""

import numpy as np
import pytest
from pytest import approx

from duwang_agents import checkpoints, load
from duwang_app.human_game import AgentMenu, HumanGame
from duwang_app.plain_presenter import presenter_of
from duwang_env import InputError, TurnBasedGame, load_game
from duwang_training import balance, exploit, match, solve
from duwang_training.lab import exact
from helpers import FIXTURES


class Bluff(TurnBasedGame):
    """The first seat glances at a card, and then bets or folds. Only a bluff with a third of its
    low cards earns the value, 1/3."""

    moves = ("wait", "peek", "bet", "fold", "call")
    names = ("high", "low")
    reward_range = (-2, 2)

    def __init__(self, in_view: bool = True, bet: int = 2):
        self.in_view, self.bet = in_view, bet

    def start(self):
        self.card, self.turn, self.mover = self.chance(self.names), 0, 0

    def legal(self):
        first = ["wait"] if self.in_view or self.card == "low" else ["wait", "peek"]
        return [first, ["bet", "fold"], ["call", "fold"]][self.turn]

    def play(self, move):
        if move == "peek":
            self.finish([-2, 2])
        elif move == "fold":
            self.finish([1, -1] if self.mover else [-1, 1])
        elif move == "call":
            won = self.bet if self.card == "high" else -self.bet
            self.finish([won, -won])
        else:
            self.turn += 1
            self.mover = self.turn // 2

    def view(self, seat):
        shown = self.in_view and seat == self.turn == 0
        return {"card": self.card if shown else None, "turn": self.turn}


class AlwaysBluffs:
    def act(self, observations, action_masks):
        return action_masks.argmax(axis=1)


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    return solve(tmp_path_factory.mktemp("solved") / "bluff.safetensors", game=Bluff).strategy


def test_it_earns_the_value_against_itself_and_is_not_beaten_by_bluffs(solved):
    assert checkpoints.header(solved)["format"] == "duwang-strategy/2"
    own = match(solved, solved, game=Bluff, games=2000, workers=1).first_player_mean_reward
    assert 0.15 < own.low < 1 / 3 < own.high
    assert match(solved, AlwaysBluffs(), game=Bluff, games=1000, workers=1).mean_reward.high > 0


def test_its_exploitability_is_exact_and_so_is_that_of_a_stored_one(solved):
    for file in (solved, FIXTURES / "strategy-2.safetensors"):
        assert exploit(file, game=Bluff, exact=True).exploitability == approx(0, abs=1e-4)


def test_a_second_game_under_the_same_id_starts_afresh_after_a_reset(solved):
    game, rows = load_game(Bluff), np.arange(600)
    agent, batch = load(solved, game=game), game.batch(len(rows))
    for seed in (0, 1):
        agent.reset(game.rules, seed)
        batch.deal(rows, seed)
        batch.play(rows, agent.act(*batch.observe(rows), rows))
        bets = agent.act(*batch.observe(rows), rows) == Bluff.moves.index("bet")
        assert bets.mean() == approx(2 / 3, abs=0.07)
    with pytest.raises(InputError, match="solved under other rules"):
        agent.reset({"bet": 1}, 0)


def test_a_resumed_game_at_the_table_goes_as_it_would_have(solved):
    game, players = load_game(Bluff), [str(solved), None]
    presenter, menu, seen = presenter_of(game), AgentMenu(game, players[:1]), set()
    for seed in range(20):
        whole, resumed = (HumanGame.deal(presenter, menu, players, seed) for _ in range(2))
        whole.let_agents_move()
        moves = whole.game.record()["moves"]
        resumed.play(moves[0])
        resumed.let_agents_move()
        assert resumed.game.record()["moves"] == moves and not resumed.stopped
        seen.add(moves[1])
    assert seen == {"bet", "fold"}


def test_it_cannot_guide_a_search_whose_games_it_has_not_played(solved):
    with pytest.raises(InputError, match="cannot guide a search"):
        load(f"{solved}+search", game=Bluff)


def test_what_only_earlier_legal_moves_told_a_seat_cannot_be_saved(tmp_path):
    with pytest.raises(InputError, match=r"is 0\.33\d\d, but its strategy cannot be saved"):
        solve(tmp_path / "solved", game=Bluff, rules={"in_view": False})
    assert not list(tmp_path.iterdir())


def test_a_solved_report_saves_its_player(tmp_path):
    result = balance(tmp_path, game=Bluff, games=50, workers=1)
    assert result.agents == [tmp_path / "agents/seed-0.safetensors"]
    assert exploit(result.agents[0], game=Bluff, exact=True).exploitability < 1e-3


def test_a_solved_player_that_falls_short_of_the_solution_is_marked():
    assert not exact.solved(load_game(Bluff, rules={"in_view": False}), 0, {})[0].perfect
