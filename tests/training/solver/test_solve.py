import dataclasses
import json

import numpy as np
import pyspiel
import pytest
from open_spiel.python import policy
from open_spiel.python.algorithms import exploitability
from pytest import approx

from duwang_agents import load
from duwang_env import InputError, duwang_v0
from duwang_env.core.openspiel_batch import Tensors
from duwang_env.core.openspiel_nodes import OpenSpielNodes
from duwang_training import exploit, match, solve, tournament
from duwang_training.solver.cfr import Solver
from helpers import FIXTURES, duwang
from small_games import KUHN, LEDUC, TINY, TINY_FLAGS

STRATEGY = FIXTURES / "strategy-1.safetensors"  # of TINY


@pytest.mark.parametrize(
    ("game", "value", "sets"), [(KUHN, -1 / 18, 12), (LEDUC, -0.085606424, 936)]
)
def test_poker_has_its_known_value_and_openspiel_agrees_on_the_strategy(
    game, value, sets, tmp_path
):
    result = solve(tmp_path / "solved", game=game)
    assert (result.value, result.information_sets) == (approx(value, abs=1e-4), sets)
    theirs = pyspiel.load_game(game.removeprefix("openspiel:"))
    table = policy.TabularPolicy(theirs)
    table.action_probability_array[:] = load(result.strategy, game=game).probabilities(
        [state.information_state_tensor() for state in table.states], table.legal_actions_mask
    )
    assert exploitability.exploitability(theirs, table) == approx(result.exploitability, abs=1e-6)
    assert result.exploitability <= 1e-4


def test_a_saved_strategy_earns_the_value_in_real_games_here_and_on_workers(tmp_path):
    solved = solve(tmp_path / "tiny.safetensors", rules=TINY)
    here = match(load(solved.strategy), load(solved.strategy), rules=TINY, games=4000)
    assert here.first_player_mean_reward.value == approx(solved.value, abs=0.05)
    one, two = (match(solved.strategy, "random", rules=TINY, games=600, workers=n) for n in (1, 2))
    assert one.win_rate == two.win_rate and one.win_rate.low > 0.5
    assert not any(each.forfeits for result in (here, one, two) for each in result.conduct)


def test_the_first_format_of_strategy_still_plays(tmp_path):
    assert exploit(STRATEGY, exact=True, rules=TINY).exploitability < 1e-4
    ranking = tournament(STRATEGY, "random", out=tmp_path, rules=TINY, games=20, workers=1)
    assert STRATEGY.name in str(ranking)


def test_a_strategy_refuses_what_it_was_not_solved_for(tmp_path):
    with pytest.raises(InputError, match=r"solved under other rules .start_hp is 2, and it met 3"):
        match(STRATEGY, "random", rules=dataclasses.replace(TINY, start_hp=2))
    with pytest.raises(InputError, match="was solved for duwang"):
        load(STRATEGY, game=KUHN)
    with pytest.raises(InputError, match="greedy needs a checkpoint"):
        load(f"{STRATEGY}+greedy")
    step = duwang_v0.batch(1, seed=0).reset()
    with pytest.raises(InputError, match="not part of that"):
        load(STRATEGY).act(step.observation, np.ones((1, 55)), np.zeros(1, int), [[]])
    (damaged := tmp_path / "damaged").write_bytes(STRATEGY.read_bytes()[:-4] + b"oops")
    with pytest.raises(InputError, match="damaged"):
        load(damaged)


@pytest.mark.parametrize(
    "name",
    [
        "mnk(m=3,n=2,k=2)",
        "nim(pile_sizes=1;2;4)",
        pytest.param("tic_tac_toe", marks=pytest.mark.slow),
    ],
)
def test_with_nothing_hidden_the_strategy_is_perfect_from_every_position(name, tmp_path):
    result = solve(tmp_path / "solved", game=f"openspiel:{name}")
    game, agent, values = result.game, load(result.strategy, game=result.game), {}

    def minimax(state):
        if state.is_terminal():
            return state.returns()[0]
        if (key := (str(state), mover := state.current_player())) not in values:
            after = {move: minimax(state.child(move)) for move in state.legal_actions()}
            values[key] = (min if mover else max)(after.values())
            seen = game.tensors.observations([state], [mover])
            odds = agent.probabilities(seen, np.array([state.legal_actions_mask()]))[0]
            assert {after[move] for move in np.flatnonzero(odds)} == {values[key]}
        return values[key]

    assert result.value == minimax(game.game.new_initial_state()) and result.exploitability == 0


def test_a_strategy_that_no_agent_could_follow_is_not_saved_but_gives_its_value(
    tmp_path, monkeypatch
):
    seen = Tensors.observations
    monkeypatch.setattr(Tensors, "observations", lambda *given: np.zeros_like(seen(*given)))
    with pytest.raises(InputError, match=r"is -0\.055\d, but its strategy cannot be saved"):
        solve(tmp_path / "solved", game=KUHN)
    assert not list(tmp_path.iterdir())


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_strategy(tmp_path, monkeypatch):
    out, iterate = tmp_path / "solved.safetensors", Solver.iterate
    monkeypatch.setattr(
        Solver, "iterate", lambda solver: (out.write_bytes(b"mine"), iterate(solver))
    )
    result = solve(out, game=KUHN)
    assert out.read_bytes() == b"mine" and f"Strategy: {result.strategy}" in str(result)
    assert exploit(result.strategy, exact=True, game=KUHN).exploitability <= 1e-4


@pytest.mark.parametrize(
    "game", [{"game": KUHN}, {"game": "openspiel:matrix_brps"}, {"rules": TINY}]
)
def test_a_solved_strategy_gets_no_advice(game, tmp_path):
    result = exploit(solve(tmp_path / "solved", **game).strategy, exact=True, **game)
    assert result.mistakes == [] and "gain" not in str(result)


def test_a_restricted_seat_pays_for_the_mechanic():
    whole = solve(rules=TINY)
    first, second = (solve(rules=TINY, without="links", seat=seat) for seat in (0, 1))
    assert first.value < whole.value - 0.01 and second.value > whole.value - 2e-4
    assert first.without.cost == approx(whole.value - first.value)
    assert second.without.cost == approx(second.value - whole.value)
    assert solve(rules=TINY, without="potions", seat=0).without.cost == 0  # the deck has none


def test_a_game_whose_players_forget_is_refused(monkeypatch):
    def by_card_alone(nodes, rows):
        return np.array([int(nodes.describe(row)[0]) for row in rows], np.uint64)

    monkeypatch.setattr(OpenSpielNodes, "keys", by_card_alone)
    with pytest.raises(InputError, match="forget their moves"):
        solve(game=KUHN)


def test_the_command_gives_json_and_never_overwrites(tmp_path):
    command = "solve", *TINY_FLAGS, "--out", tmp_path / "solved"
    result = json.loads(duwang(*command, "--json")[1])
    assert result["format"] == "duwang-solution/1" and result["rules"]["start_hp"] == 3
    assert result["exploitability"] <= 1e-4 and result["information_sets"] > 100
    assert -result["best_responses"][1] <= result["value"] <= result["best_responses"][0]
    code, _, errors = duwang(*command)
    assert code == 2 and "already exists" in errors
    assert "short of the target" in duwang("solve", *TINY_FLAGS, "--iterations", 2)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nodes, and the limit (max_nodes) is 100,000,000. Fewer cards in deck"),
        (["--set", "max_turns=1"], "too large"),
        ([*TINY_FLAGS, "--max-nodes", 50], "too large"),
        (["--game", "openspiel:connect_four"], "too large"),
        (["--game", "kingdom-war"], "seats, not two"),
        (["--game", "openspiel:kuhn_poker(players=3)"], "3 seats, not two"),
        (["--game", "openspiel:tiny_hanabi"], "not zero-sum"),
        (["--game", "pettingzoo.classic.tictactoe_v3:env"], "has no tree"),
        (["--out", "t.onnx"], "would be opened as a network, by its ending .onnx"),
        (["--out", "t.ZIP"], "would be opened as a network"),
        (["--game", "openspiel:dark_hex(num_rows=2,num_cols=1)"], "allows no action"),
        (["--without", "links"], "go together"),
        (["--without", "link", "--seat", 0], "nearest known one is 'links'"),
        (["--without", "links", "--seat", 2], "seat must be"),
        (["--game", KUHN, "--without", "links", "--seat", 0], "works for duwang"),
        (["--target", "nan"], "target must be"),
    ],
)
def test_what_cannot_be_solved_is_refused(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, errors = duwang("solve", *arguments)
    assert (code, out) == (2, "") and message in errors.splitlines()[-1]
    assert not list(tmp_path.iterdir())
