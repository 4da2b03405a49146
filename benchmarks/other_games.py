"""Workloads on other people's games, whose answers are known. `workloads.py` runs them.

`python benchmarks/other_games.py [RUN]` runs Connect Four alone, with a network trained already.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

LEDUC, CONNECT_FOUR = "leduc_poker", "connect_four"
CLASSICS = {
    "tic-tac-toe": "pettingzoo.classic.tictactoe_v3:env",
    "Connect Four": "pettingzoo.classic.connect_four_v3:env",
}


def _exploitability(probabilities: Callable[[Any], Any]) -> float:
    """By OpenSpiel's own function, of a policy given as a function of a state."""
    import pyspiel
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    table = policy.TabularPolicy(game := pyspiel.load_game(LEDUC))
    table.action_probability_array[:] = [probabilities(state) for state in table.states]
    return exploitability.exploitability(game, table)


def leduc_ppo(seconds: int, seed: int) -> tuple[float, float]:
    """Our default settings. It gives the exploitability, and the CPU seconds that were spent."""
    import duwang_agents
    from duwang_training import TrainResult, train

    game = f"openspiel:{LEDUC}"
    with tempfile.TemporaryDirectory() as folder:
        run = train(folder, game=game, minutes=seconds / 60, seed=seed, threads=1)
        assert isinstance(run, TrainResult)
        agent = duwang_agents.load(run.checkpoint, game=game)

    def odds(state: Any) -> Any:
        return agent.probabilities(
            [state.information_state_tensor()], [state.legal_actions_mask()]
        )[0]

    return _exploitability(odds), run.cpu_seconds


def leduc_nfsp(seconds: int, seed: int) -> float:
    import pyspiel

    import nfsp

    end = time.process_time() + seconds
    agents = nfsp.train(pyspiel.load_game(LEDUC), seed, lambda _: time.process_time() < end)

    def odds(state: Any) -> Any:
        seen = state.information_state_tensor(), state.legal_actions()
        return nfsp.probabilities(agents[state.current_player()], *seen)

    return _exploitability(odds)


def classic_against_random(number: int, seconds: int) -> list[float]:
    """The win rate with its interval, in which a draw is a half, of the likeliest moves."""
    from duwang_training import TrainResult, match, train

    game = list(CLASSICS.values())[number]
    with tempfile.TemporaryDirectory() as folder:
        run = train(folder, game=game, minutes=seconds / 60, threads=1)
        assert isinstance(run, TrainResult)
        result = match(f"{run.checkpoint}+greedy", "random", game=game, seed=1000)
    return list(vars(result.win_rate).values())


class Played(NamedTuple):
    score: str
    our_seconds: float  # a move, of CPU time
    their_seconds: float

    def __str__(self) -> str:
        ours, theirs = 1e3 * self.our_seconds, 1e3 * self.their_seconds
        return f"{self.score}, at {ours:.2f} ms a move to its {theirs:.2f} ms"


def against_mcts(agent: str, playouts: int, deals: int, at_once: int) -> Played:
    """Connect Four from the empty board, in each seat in turn. The peer is OpenSpiel's C++ bot,
    at the settings of its `examples/mcts.py`, and its own states keep the score."""
    import numpy as np
    import pyspiel
    from threadpoolctl import threadpool_limits

    from duwang_env import load_game
    from duwang_env.core.driver import AgentDriver
    from duwang_training.arena.answers import warm_up
    from duwang_training.stats.intervals import rate

    spec, game = load_game(f"openspiel:{CONNECT_FOUR}"), pyspiel.load_game(CONNECT_FOUR)
    rollouts = pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0)
    bot = pyspiel.MCTSBot(game, rollouts, 2, playouts, 1000, solve=True, seed=0, verbose=False)
    warm_up(driver := AgentDriver(agent, spec))
    scores, seconds, moves = [], [0.0, 0.0], [0, 0]
    with threadpool_limits(1):
        for seat in [0, 1] * (deals // at_once):
            batch, rows = spec.batch(at_once), np.arange(at_once)
            batch.deal(rows, 0)
            states = [game.new_initial_state() for _ in rows]
            while len(rows):
                side, start = int(states[rows[0]].current_player() != seat), time.process_time()
                if side:
                    actions = np.array([bot.step(states[row]) for row in rows])
                else:
                    actions = driver.act(batch, rows, rows)
                seconds[side] += time.process_time() - start
                moves[side] += len(rows)
                batch.play(rows, actions)
                for row, action in zip(rows, actions, strict=True):
                    states[row].apply_action(action)
                rows = rows[[not states[row].is_terminal() for row in rows]]
            scores += [(1 + state.returns()[seat]) / 2 for state in states]
    return Played(rate(np.array(scores)).percent(), seconds[0] / moves[0], seconds[1] / moves[1])


def _budget_in_its_time(run: str, at_once: int) -> int:
    """The largest that a short trial shows to be quicker than the peer, with a tenth to spare."""
    for budget in (512, 384, 320, 256, 192, 160, 128, 96, 64):
        trial = against_mcts(f"{run}+search@{budget}", 1000, max(at_once, 8), at_once)
        if trial.our_seconds < 0.9 * trial.their_seconds:
            break
    return budget


def connect_four(run: str | None = None) -> list[tuple[str, str]]:
    """Rows of the table, for a default training run. A draw counts as half a win."""
    from duwang_training import train

    with tempfile.TemporaryDirectory() as folder:
        if run is None:
            train(run := folder, game=f"openspiel:{CONNECT_FOUR}")
        matches = [("a default run's network", run, 100, 500, 100)]
        for at_once, how in ((25, "25 games at once"), (1, "one game at a time")):
            search = f"+search@{_budget_in_its_time(run, at_once)}"
            matches.append(
                (f"that network with `{search}`, {how},", run + search, 1000, 200, at_once)
            )
        matches.append(("`search@1000`", "search@1000", 1000, 100, 100))
        return [
            (
                f"Connect Four: {what} against OpenSpiel's MCTS at {playouts:,} playouts",
                str(against_mcts(agent, playouts, deals, at_once)),
            )
            for what, agent, playouts, deals, at_once in matches
        ]


if __name__ == "__main__":
    for row in connect_four(*sys.argv[1:2]):
        print(*row, sep=": ")
