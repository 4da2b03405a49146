import pickle
import sys

import pytest

from duwang_env import InputError, TurnBasedGame, load_game
from duwang_training import exploit, export, match, solve, tournament, train
from duwang_training.jobs.workers import _pickled
from examples.pearl_divers import PearlDivers
from examples.smugglers import Smugglers

SMUGGLERS = "examples.smugglers:Smugglers"


class Kuhn(TurnBasedGame):
    moves = ("pass", "bet")
    names = ("J", "Q", "K")

    def start(self):
        first = self.chance(self.names)
        self.cards = [first, self.chance([card for card in self.names if card != first])]
        self.bets = []

    def legal(self):
        return self.moves

    def play(self, move):
        self.bets.append(move == "bet")
        if self.bets[-2:] == [True, False]:
            self.win(1 - self.mover, 1)
        elif self.bets[-2:] in ([True, True], [False, False]):
            self.win(int(self.cards[0] == "J" or self.cards[1] == "K"), 1 + self.bets[-1])
        self.mover = 1 - self.mover

    def win(self, seat, pot):
        self.finish([-pot, pot] if seat else [pot, -pot])

    def view(self, seat):
        return {"card": self.cards[seat], "facing a bet": any(self.bets)}


class Forgetful(TurnBasedGame):
    """Seat 0 is shown a coin that is heads 3 times in 4, and must name it a move later."""

    moves = ("heads", "tails")

    def start(self):
        self.coin, self.turn = self.chance(["heads", "edge", "tails"], [3, 0, 1]), 0

    def legal(self):
        return self.moves if self.turn else ["heads"]

    def play(self, move):
        if self.turn:
            prize = (2 if move == "heads" else 1) if move == self.coin else 0
            self.finish([prize, -prize])
        self.turn += 1

    def view(self, seat):
        return {"heads": self.coin == "heads" and not self.turn}


def test_kuhn_poker_has_its_known_value(tmp_path):
    solved = solve(tmp_path / "kuhn.safetensors", game=Kuhn)
    assert solved.value == pytest.approx(-1 / 18, abs=2e-4)
    assert solved.information_sets == 12
    assert exploit(solved.strategy, game=Kuhn, exact=True).exploitability < 2e-4
    assert exploit("random", game=Kuhn, exact=True).exploitability == pytest.approx(11 / 24)


def test_the_solver_follows_weights_and_lets_a_seat_remember_its_views():
    assert solve(game=Forgetful).value == pytest.approx(3 / 4 * 2 + 1 / 4, abs=1e-3)


def test_a_game_that_cannot_be_solved_says_why():
    class Generous(Kuhn):
        def win(self, seat, pot):
            self.finish([pot, pot])

    class Endless(Kuhn):
        def start(self):
            super().start()
            while self.chance([True, False]):
                pass

    with pytest.raises(InputError, match="not zero-sum"):
        solve(game=Generous)
    with pytest.raises(InputError, match="may last over 500 moves and draws"):
        solve(game=Endless)
    with pytest.raises(InputError, match=r"too large to solve.* target, head_start, seats"):
        solve(game=PearlDivers, max_nodes=100)


def test_a_tournament_keeps_records_that_replay(tmp_path):
    strategy = solve(tmp_path / "best.safetensors", game=SMUGGLERS, rules={"cards": 1}).strategy
    tournament(strategy, "random", game=SMUGGLERS, games=4, records=True, out=tmp_path / "out")
    games = [Smugglers.replay(path) for path in tmp_path.glob("out/records/*/*.json")]
    assert [len(game.shipped) for game in games] == [2] * 4


@pytest.mark.slow
def test_a_trained_agent_plays_and_exports_but_never_imports_its_game(tmp_path):
    run = train(tmp_path / "run", game=SMUGGLERS, steps=30_000, settings={"evaluations": 1})
    export(run.checkpoint, tmp_path / "agent.onnx", game=SMUGGLERS)
    assert match(tmp_path / "agent.onnx", "random", game=SMUGGLERS, games=2000).win_rate.low > 0.5
    with pytest.raises(InputError, match="--game"):
        match(run.checkpoint, "random")


def test_a_game_is_shipped_with_its_code_to_a_machine_without_its_files(tmp_path, monkeypatch):
    (tmp_path / "far_prizes.py").write_text("def prize():\n    return 3\n")
    (tmp_path / "far_game.py").write_text(
        "import far_prizes\nfrom duwang_env import TurnBasedGame\n"
        "class Far(TurnBasedGame):\n"
        "    moves, seats = ('go',), 1\n"
        "    def start(self): pass\n"
        "    def legal(self): return self.moves\n"
        "    def view(self, seat): return {}\n"
        "    def play(self, move): self.finish([far_prizes.prize()])\n"
    )
    with monkeypatch.context() as here:
        here.syspath_prepend(tmp_path)
        job = _pickled(print, (load_game("far_game:Far"),))
    del sys.modules["far_game"], sys.modules["far_prizes"]
    with pytest.raises(ImportError):
        import far_game  # noqa: F401
    _, (game,) = pickle.loads(job)
    assert match("random", "random", game=game, games=4).mean_reward.value == 3
