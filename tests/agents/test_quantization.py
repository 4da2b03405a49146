"""A large network plays in 8-bit integers: as it would in floats, and alike in any batch."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

from duwang_agents import load, quantization
from duwang_agents.backends import NUMPY
from duwang_agents.duwang.network.architecture import network_agent
from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.positions import random_positions
from duwang_agents.softmax import rows_with_a_choice, softmax
from duwang_env.registry import load_game
from helpers import FIGHTERS

FAR = {"start_hp": 99, "strike_damage": 6}


def self_play(agent, games=12):
    batch, rows, found = agent.architecture.game.batch(games), np.arange(games), []
    batch.deal(rows, 7)
    while len(rows := rows[batch.movers(rows) >= 0]):
        found.append(batch.observe(rows))
        batch.play(rows, agent.act(*found[-1]))
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def mean_divergence(exact, played):
    return np.sum(exact * np.log((exact + 1e-30) / (played + 1e-30)), axis=1).mean()


@pytest.mark.parametrize("rules", [{}, FAR, FIGHTERS])
def test_master_is_rounded_but_plays_as_in_floats(rules):
    agent = load("master", seed=0, game=load_game(rules=rules))
    seen = self_play(agent)
    exact = agent.exact().probabilities(*seen)
    assert 1e-5 < mean_divergence(exact, agent.probabilities(*seen)) < 0.02
    # This pass is given the rules as inputs, where the other has them in its bias.
    odds, values = agent.evaluate(*seen)
    np.testing.assert_allclose(odds, exact, atol=1e-4)
    np.testing.assert_array_equal(values, agent.value(seen[0]))


def test_a_row_gets_the_same_probabilities_in_any_batch_and_from_any_copy():
    agent, (seen, masks) = load("master"), random_positions(load_game(), 16, 60)
    together = agent.probabilities(seen, masks)
    alone = [agent.probabilities(seen[[row]], masks[[row]])[0] for row in range(len(seen))]
    np.testing.assert_array_equal(alone, together)
    for twin in (copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        np.testing.assert_array_equal(twin.probabilities(seen[:5], masks[:5]), together[:5])


def test_other_rules_and_other_weights_get_a_network_of_their_own():
    game = load_game(rules=FAR)
    agent, seen = load("master"), random_positions(game, 4, 30)
    before = agent.probabilities(*seen)
    agent.reset(game.rules, 0)
    after = agent.probabilities(*seen)
    assert not np.array_equal(before, after)
    np.testing.assert_array_equal(after, load("master", game=game).probabilities(*seen))
    changed = agent.weights | {"other_logits.bias": agent.weights["other_logits.bias"] + 30}
    assert mean_divergence(after, network_agent(changed, game.rules).probabilities(*seen)) > 0.02


def test_a_network_that_rounding_would_change_plays_in_floats():
    weights = {name: each.copy() for name, each in load("master").weights.items()}
    # The same policy, but one unit is now so large that the rest of its layer rounds to 0.
    unit = weights["context.bias"].argmax()
    for name in ("context.weight", "context.bias"):
        weights[name][unit] *= 1024
    for name in ("context_to_suit.weight", "trunk.weight"):
        weights[name][:, unit] /= 1024
    seen = random_positions(load_game(), 4, 30)
    expected = load("master").exact().probabilities(*seen)
    np.testing.assert_allclose(network_agent(weights).probabilities(*seen), expected, atol=1e-5)


def test_a_sharpened_network_is_rounded_too():
    weights = load("master").weights
    agent = network_agent({n: each * 5 if "logits" in n else each for n, each in weights.items()})
    seen = random_positions(load_game(), 16, 60)
    moved = np.abs(agent.probabilities(*seen) - agent.exact().probabilities(*seen)).sum(1) / 2
    assert 0.001 < moved.mean() < 0.02


def test_negative_inputs_and_an_odd_number_of_them_are_rounded_closely():
    random = np.random.default_rng(0)
    first, second = (random.normal(0, 0.3, each).astype(np.float32) for each in [(20, 7), (5, 27)])

    def logits(inputs, on):
        hidden = on.relu(on.linear(inputs, first, np.ones(20, np.float32)))
        return on.linear(on.join([hidden, inputs], 1), second, np.zeros(5, np.float32))

    sample, fresh = random.uniform(-1, 2, (2, 200, 7)).astype(np.float32)
    run = quantization.quantized(logits, sample, np.ones((200, 5), bool))
    np.testing.assert_allclose(run(fresh), logits(fresh, NUMPY), atol=0.08)


def test_no_two_neighbouring_products_overflow_16_bits():
    weight = np.random.default_rng(0).uniform(-1, 1, (500, 64))
    whole, steps = quantization._rounded(weight)
    assert 32_000 < 255 * np.abs(whole.reshape(500, 32, 2).sum(2)).max() < 2**15
    np.testing.assert_allclose(whole * steps[:, None], weight, atol=0.008)


def test_actions_of_one_move_share_its_probability():
    one, twin = np.flatnonzero(MOVE_OF[0] == MOVE_OF)[:2]
    masks, logits = np.zeros((2, 55), bool), np.zeros((2, 35))
    masks[:, [one, twin]], masks[1, 54], logits[:, MOVE_OF[54]] = True, True, np.log(3)
    assert rows_with_a_choice(masks, MOVE_OF).tolist() == [1]
    for greedy, expected in ((False, [1 / 8, 1 / 8, 3 / 4]), (True, [0, 0, 1])):
        odds = softmax(logits, masks, MOVE_OF, greedy)[:, [one, twin, 54]]
        np.testing.assert_allclose(odds, [[0.5, 0.5, 0], expected], atol=1e-6)


@pytest.mark.slow
def test_only_a_large_network_loads_the_runtime_and_it_starts_no_thread():
    code = """
import sys, psutil, duwang_agents
from duwang_env import duwang_v0
step = duwang_v0.batch(600, seed=0).reset()
duwang_agents.load("champion").act(step.observation, step.action_mask)
assert not {"onnx", "onnxruntime"} & set(sys.modules)
threads = psutil.Process().num_threads()
duwang_agents.load("master").act(step.observation, step.action_mask)
assert "onnxruntime" in sys.modules and "torch" not in sys.modules
assert psutil.Process().num_threads() == threads
"""
    subprocess.run([sys.executable, "-c", code], check=True)
