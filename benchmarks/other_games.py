"""Workloads on other people's games, whose answers are known. `workloads.py` runs them."""

import tempfile
import time
from collections.abc import Callable
from typing import Any

LEDUC = "leduc_poker"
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
