"""The rule book's figures for the miniature, which a separate solver made."""

import os
import subprocess
import sys

import pytest
from pytest import approx

from duwang_agents import load
from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.duwang_v0 import Rules
from duwang_training import solve
from duwang_training.solver.cfr import Solver
from duwang_training.solver.exploit import best_responses
from duwang_training.solver.policies import policies_of
from duwang_training.solver.size import estimate
from duwang_training.solver.solve import allowed_by, converge
from duwang_training.solver.tree import build
from helpers import ROOT
from small_games import MINIATURE


@pytest.fixture(scope="module")
def tree():
    return build(load_game(rules=Rules.load(MINIATURE)))


def test_its_size(tree):
    assert (tree.nodes, tree.information_sets) == (5_275_927, 400_134)
    assert sum((seat.masks.sum(axis=1) > 1).sum() for seat in tree.seats) == 21_261
    assert estimate(tree.root) == (approx(tree.nodes, rel=0.3), True)


def test_best_responses_to_uniform_play(tree):
    uniform = policies_of(tree, AgentDriver(load("random"), tree.game), 0)
    assert best_responses(tree, uniform) == approx((0.729732, 0.659212), abs=5e-7)


def test_its_value(tree):
    assert converge(Solver(tree), 5e-5, 1000)[0] == approx(0.1947, abs=5e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mechanic", "values", "points"),
    [
        ("links", (-0.0577, 0.2661), 8.1),
        ("finishers", (0.0645, 0.2397), 4.4),
        ("potions", (0.1668, 0.2244), 1.4),
    ],
)
def test_the_cost_of_a_mechanic(tree, mechanic, values, points):
    solvers = (Solver(tree, allowed_by(tree, RESTRICTIONS[mechanic], seat)) for seat in (0, 1))
    first, second = (converge(solver, 1e-5, 2000)[0] for solver in solvers)
    assert (first, second) == approx(values, abs=1e-4)  # the book's last digit
    assert 100 * (second - first) / 4 == approx(points, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "larger"), [("small", False), ("large", True)])
def test_the_games_beside_it_are_solved(name, larger):
    result = solve(rules=Rules.load(MINIATURE.with_stem(f"miniature-{name}")), target=0.001)
    assert result.exploitability <= 0.001 and (result.nodes > 5_275_927) == larger


@pytest.mark.slow
def test_an_agent_can_enter_the_benchmark(tmp_path):
    script = ROOT / "benchmarks" / "exploitability.py"
    (tmp_path / "mine.py").write_text("import duwang_agents\nagent = duwang_agents.load('random')")
    command = [sys.executable, script, "mine:agent", "--minutes", "0", "--work", tmp_path]
    paths = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)
    assert done.returncode == 0, done.stderr
    rows = dict(line.split(" | ", 1) for line in done.stdout.splitlines() if line)
    assert rows[f"| {command[2]}"] == rows["| random"]  # measured now, and as published
    assert (tmp_path / "exploitability.svg").exists()
