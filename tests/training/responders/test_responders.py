"""Which way `exploit` goes, and what each responder finds."""

import json
import shutil

import numpy as np
import pytest
from pytest import approx

from duwang_agents import load
from duwang_agents.network import NetworkAgent
from duwang_agents.players import players_of
from duwang_env import InputError, load_game
from duwang_env.core.driver import AgentDriver
from duwang_training import compare, exploit, solve
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import Schedule
from duwang_training.arena.scoring import played_score
from duwang_training.responders.beliefs import learn_beliefs
from duwang_training.responders.budget import Budget
from duwang_training.responders.exploit import usual_start
from duwang_training.responders.practice import Practice
from duwang_training.responders.search import SearchResponder
from duwang_training.responders.table import TableResponder
from duwang_training.solver import cfr
from duwang_training.solver.policies import policies_of
from duwang_training.solver.tree import build
from helpers import FIXTURES, FirstLegal, duwang
from small_games import KUHN, TINY

SMALL = {"games": 16, "minibatch": 256, "width": 8, "evaluations": 1, "evaluation_deals": 2}
SHARED = {"format", "agent", "exact", "exploitability", "lower_bound", "responder", "gain"}


class Honest:
    """In Kuhn poker it bets and calls with the king, with the queen at times, and never bluffs."""

    BETS = np.array([0, 0.3, 1])

    def reset(self, rules, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observations, action_masks):
        return (self.random.random(len(observations)) < self.bets(observations)).astype(int)

    def bets(self, observations):
        return observations[:, 2:5] @ self.BETS


class StatedHonest(Honest):
    def probabilities(self, observations, action_masks):
        return np.stack([1 - self.bets(observations), self.bets(observations)], axis=1)


class OnlyKings(Honest):
    BETS = np.array([0, 0, 1])


def plans(tree, agent):
    return list(map(cfr.plan_of, tree.seats, policies_of(tree, AgentDriver(agent, tree.game), 0)))


def blank_network(game):
    """It rates every move alike, and every position at 0."""
    architecture, weights = players_of(game).architecture, {}
    for name, size in architecture.sizes({"width": 2, "depth": 0}).items():
        weights[f"{name}.weight"] = np.zeros(size, np.float32)
        weights[f"{name}.bias"] = np.zeros(size[0], np.float32)
    return NetworkAgent(architecture, weights)


def test_a_small_game_is_exact_unless_told_otherwise_and_both_results_have_one_shape(tmp_path):
    command = "exploit", "random", "--game", KUHN, "--steps", 1, "--games", 4, "--json", "--out"
    exact = json.loads(duwang(*command, tmp_path / "a")[1])
    learned = json.loads(duwang(*command, tmp_path / "b", "--no-exact")[1])
    assert exact.keys() & learned.keys() >= SHARED and exact["format"] == learned["format"]
    assert exact["exact"] and exact["exploitability"] == approx(11 / 24)
    assert exact["gain"]["low"] == exact["gain"]["high"] == approx(4 * exact["lower_bound"])
    assert not learned["exact"] and learned["exploitability"] == max(learned["gain"]["low"], 0)


@pytest.mark.parametrize("bad", [{"minutes": -1}, {"games": 3}, {"max_nodes": 0}, {"seed": -1}])
def test_bad_input_is_refused_though_an_exact_figure_would_not_use_it(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        exploit("random", game=KUHN, **bad)


def test_an_agent_that_can_only_be_sampled_gets_a_close_bound_and_no_exact_figure(tmp_path, capsys):
    truth = exploit(StatedHonest(), game=KUHN).exploitability
    found = exploit(Honest(), tmp_path, game=KUHN, steps=16_000, games=20_000)
    assert not found.exact and "plays at random" in capsys.readouterr().err
    assert 0.7 * truth < found.exploitability < truth < found.gain.high
    assert [each.responder for each in found.trials] == ["network", "table"]


def test_an_agent_that_the_tree_cannot_tell_its_events_is_not_measured_by_it(tmp_path):
    class Listening:
        def act(self, observations, action_masks, events):
            return np.array([len(each) % 2 for each in events])

    assert not exploit(Listening(), tmp_path, game=KUHN, steps=1, games=4).exact


def test_an_equilibrium_shows_nothing_and_no_scored_deal_has_picked(tmp_path, monkeypatch):
    seeds, play_block = [], Schedule.play_block
    monkeypatch.setattr(
        Schedule, "play_block", lambda *given: seeds.append(given[0].seed) or play_block(*given)
    )
    agent = solve(tmp_path / "solved", game=KUHN).strategy
    found = exploit(agent, tmp_path / "a", steps=4096, games=200, settings=SMALL)
    assert found.exploitability == 0 and "found no weakness" in str(found)
    assert len(found.trials) == 2 and seeds.count(seeds[-1]) == 1 < seeds.count(seeds[-2])
    again = exploit(agent, tmp_path / "b", steps=4096, games=200, settings=SMALL)
    assert (again.gain, again.trials) == (found.gain, found.trials)


def test_the_table_comes_close_to_the_solvers_best_response():
    class First(FirstLegal):
        def reset(self, rules, seed):
            pass

    game, table = load_game(rules=TINY), TableResponder(First())
    table.learn(Practice(AgentDriver("adept", game), 512, 0), Budget(400_000, False), 0)
    tree = build(game)
    ours, theirs = plans(tree, table), plans(tree, "adept")
    earned = sum(ours[seat] @ cfr.rewards(tree, seat, theirs[1 - seat]) for seat in (0, 1))
    assert earned == approx(sum(cfr.measure(tree, theirs)[1]), rel=0.03)


@pytest.mark.slow
def test_search_plays_against_the_target_and_reads_its_hand_from_its_bets():
    game = load_game(KUHN)
    target, network = GuardedAgent(OnlyKings(), game), blank_network(game)
    network.reset(game.rules, 0)
    beliefs = learn_beliefs(Practice(target, 64, 0), network, Budget(800_000, False), 0)
    tree = build(game)
    best = sum(cfr.measure(tree, plans(tree, OnlyKings()))[1]) / 2
    blind, reading = (
        played_score(game, [SearchResponder(network, target, each), target], 0, 150).mean_reward
        for each in (None, beliefs)
    )
    assert reading.low < best < reading.high and reading.value > blind.value + 0.02


def test_search_makes_the_same_moves_whatever_the_hidden_cards_are():
    game, rows = load_game(), np.arange(6)
    target, network = GuardedAgent("heuristic", game), load("novice", seed=0)
    beliefs = learn_beliefs(Practice(target, 2, 0), network, Budget(1, False), 0)
    (real := game.batch(len(rows))).deal(rows, 0)
    twin, others = real.resample(rows, 1), np.ones(len(rows), np.int64)
    assert (real.look(rows, others) != twin.look(rows, others)).any(axis=1).all()
    driver, moves = AgentDriver(SearchResponder(network, target, beliefs), game), []
    for batch in (real, twin):
        driver.reset(0)
        moves.append(driver.act(batch, rows, rows).tolist())
    assert moves[0] == moves[1] != network.probabilities(*real.observe(rows)).argmax(1).tolist()


class Chatty(FirstLegal):
    def act(self, observations, action_masks, events):
        return super().act(observations, action_masks)


@pytest.mark.parametrize(
    ("agent", "game", "rules"), [(FirstLegal, KUHN, {"players": 3}), (Chatty, "duwang", TINY)]
)
def test_search_is_tried_at_a_table_and_against_a_memory(agent, game, rules, tmp_path, monkeypatch):
    monkeypatch.setattr("duwang_training.responders.learned.survey", lambda *_: ("search", 1e-5))
    found = exploit(agent(), tmp_path, game=game, rules=rules, steps=1, games=12, settings=SMALL)
    assert [each.responder for each in found.trials] == ["network", "search"]
    assert found.responder == max(found.trials, key=lambda each: each.gain.value).responder
    assert found.trials[1].gain.value > 0 == found.conduct.forfeits


def test_the_network_starts_as_the_target_unless_master_does_better():
    def start(agent, rules):
        return usual_start(GuardedAgent(agent, load_game(rules=rules)))

    assert start("adept+greedy", TINY) == "adept" and start("random", TINY) is None
    assert start("random", None) == start("novice", None) == "master"


def test_an_unfinished_run_of_the_release_resumes(tmp_path):
    shutil.copy(FIXTURES / "run-1-exploit.safetensors", tmp_path / "checkpoint.safetensors")
    result = exploit(FirstLegal(), tmp_path, resume=True, games=4)
    assert result.training.steps == 512 and result.training.curve[0].steps == 192


@pytest.mark.parametrize(
    ("name", "figure"),
    [("exploit-1", "win_rate"), ("table-exploit-1", "lead"), ("exact-exploit-1", "exploitability")],
)
def test_the_releases_results_open(name, figure):
    stored = json.loads((file := FIXTURES / "results" / f"{name}.json").read_text())[figure]
    found = compare(file).sources[0].figures[figure]
    assert stored in (found.value, vars(found))
