"""The solver beside its peers. `workloads.py` runs these."""

import importlib.util
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

_LEDUC = "leduc_poker"


def _iterations_a_second(iterate: Callable[[], Any]) -> float:
    iterate()
    done, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 1:
        iterate()
        done += 1
    return done / elapsed


def leduc_iterations() -> float:
    """Here as for the peers, an iteration updates both seats and their average policies."""
    from duwang_env import load_game
    from duwang_training.solver.cfr import Solver
    from duwang_training.solver.tree import build

    return _iterations_a_second(Solver(build(load_game(f"openspiel:{_LEDUC}"))).iterate)


def open_spiel_iterations() -> float:
    import pyspiel

    solver = pyspiel.CFRPlusSolver(pyspiel.load_game(_LEDUC))
    return _iterations_a_second(solver.evaluate_and_update_policy)


def lite_efg_iterations() -> float | None:
    if not importlib.util.find_spec("LiteEFG"):
        return None
    import pyspiel

    lite = importlib.import_module("LiteEFG")
    graph = importlib.import_module("LiteEFG.baselines.CFRplus").graph()
    env = lite.OpenSpielEnv(pyspiel.load_game(_LEDUC), traverse_type="Enumerate")
    env.set_graph(graph)

    def iterate() -> None:
        graph.update_graph(env)
        env.update_strategy(graph.current_strategy())

    return _iterations_a_second(iterate)


def miniature() -> tuple[float, float, float]:
    """The seconds and peak megabytes to build and solve it, and the exploitability reached."""
    from duwang_env.duwang_v0 import Rules
    from duwang_training import solve

    rules = Rules.load(Path(__file__).parents[1] / "examples" / "miniature.toml")
    solve(rules=rules.changes() | {"max_turns": 1})  # to compile
    result = solve(rules=rules, target=0.001)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    return result.seconds, peak, result.exploitability
