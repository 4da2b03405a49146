import copy
import pickle
import random
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import ismcts, mcts

from duwang_agents import load
from duwang_env import InputError, duwang_v0
from duwang_env.duwang_v0 import ACTION_NAMES, Rules
from duwang_training import match
from hands import position
from helpers import MINIATURE, as_batch, finished_game


@pytest.mark.parametrize(
    "rules",
    [
        Rules(start_hp=6),
        Rules(max_turns=2, first_hand=0, second_hand=0),
        MINIATURE,
        Rules(start_hp=6, finisher_per_hit=1, king_as_heavy=True, king_blocks=True, fatigue_from=1),
    ],
)
def test_it_passes_openspiels_random_simulation_test(rules):
    pyspiel.random_sim_test(duwang_v0.openspiel(rules), num_sims=2, serialize=True, verbose=False)


def test_a_deck_is_a_game_parameter_that_survives_the_games_name():
    loaded = pyspiel.load_game(str(duwang_v0.openspiel(MINIATURE)))
    outcomes = loaded.new_initial_state().chance_outcomes()
    assert outcomes == [(ACTION_NAMES.index(card), 1 / 6) for card in MINIATURE.deck.split()]
    assert loaded.rules == MINIATURE


@pytest.mark.parametrize("rules", [Rules(), Rules(deck=ACTION_NAMES[:52:2], fatigue_from=9)])
def test_a_game_goes_the_same_way_and_every_draw_is_from_the_true_pile(rules):
    game, state = finished_game(rules, seed=1), duwang_v0.openspiel(rules).new_initial_state()
    pile, discards = set(rules.deck.split()), set()
    moves, reshuffles = iter(game.record()["moves"]), 0
    for kind, _, card, _ in game.events("referee"):
        if kind == "reshuffle":
            pile, discards, reshuffles = discards, set(), reshuffles + 1
        elif kind == "draw":
            while not state.is_chance_node():
                state.apply_action(ACTION_NAMES.index(next(moves)))
            assert {ACTION_NAMES[each] for each, _ in state.chance_outcomes()} == pile
            state.apply_action(ACTION_NAMES.index(card))
            pile.remove(card)
        elif kind in duwang_v0.DECISIONS and card in ACTION_NAMES[:52]:
            discards.add(card)
    for move in moves:
        state.apply_action(ACTION_NAMES.index(move))
    assert reshuffles and state.returns()[game.outcome.winner] == 1
    np.testing.assert_array_equal(state.observation_tensor(0), game.observe(0)["observation"])


def test_an_information_state_shows_only_its_players_cards():
    def dealt(cards):
        state = duwang_v0.openspiel().new_initial_state()
        for card in cards:
            state.apply_action(card)
        return [state.information_state_string(player) for player in (0, 1)]

    one, other = dealt(range(8, 19)), dealt([*range(8, 13), *range(30, 36)])
    assert one[0] == other[0] and one[1] != other[1]
    with pytest.raises(InputError, match="not in the draw pile"):
        dealt([8, 8])


def test_openspiels_ismcts_bot_finds_a_kill_and_enters_the_arena():
    game = position("S4 H4 D9", "", hp=(1, 4))
    game.play("S4")
    agent = load("ismcts@30")
    agent.reset(game.rules, 0)
    assert ACTION_NAMES[agent.act(*as_batch(game))[0]] == "H4"
    result = match("ismcts@8", "random", games=4, rules=Rules(start_hp=3))
    assert result.conduct[0].moves > 0 and result.conduct[0].forfeits == 0


def decisions(rules, games):
    game, chooser = duwang_v0.openspiel(rules), random.Random(0)
    for _ in range(games):
        state = game.new_initial_state()
        while not state.is_terminal():
            if not state.is_chance_node():
                yield state
            state = state.child(chooser.choice(state.legal_actions()))


def test_in_a_small_game_tensors_tell_apart_just_what_the_strings_do():
    assert duwang_v0.openspiel(MINIATURE).perfect_recall
    states = list(decisions(MINIATURE, 100))
    pairs = {(s.information_state_string(), tuple(s.information_state_tensor())) for s in states}
    assert len(pairs) == len(dict(pairs)) == len({tensor for _, tensor in pairs}) < len(states)
    assert len({tuple(state.observation_tensor()) for state in states}) < len(pairs)


def test_in_the_full_game_the_information_state_tensor_is_the_observation():
    state = next(decisions(Rules(), 1))
    assert not state.get_game().perfect_recall
    assert state.information_state_tensor() == state.observation_tensor() != []


@pytest.mark.parametrize("rules", [Rules(start_hp=5), MINIATURE])
def test_a_resampled_state_looks_the_same_and_hides_other_cards(rules):
    sampler, changed = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0), 0
    for state in decisions(rules, 3):
        player = state.current_player()
        other = state.resample_from_infostate(player, sampler)
        assert other.information_state_string(player) == state.information_state_string(player)
        assert other.information_state_tensor(player) == state.information_state_tensor(player)
        assert other.legal_actions() == state.legal_actions()
        changed += other.observation_tensor(1 - player) != state.observation_tensor(1 - player)
    assert changed


def test_the_stock_ismcts_bot_needs_no_resampler():
    state, luck = next(decisions(Rules(start_hp=2), 1)), np.random.RandomState(0)
    rollouts = mcts.RandomRolloutEvaluator(random_state=luck)
    bot = ismcts.ISMCTSBot(state.get_game(), rollouts, 1.4, 10, random_state=luck)
    assert bot.step(state) in state.legal_actions()


def test_a_game_and_a_state_go_to_another_process():
    *_, state = decisions(Rules(start_hp=3), 1)
    assert copy.deepcopy(state.get_game()).rules == Rules(start_hp=3)
    code = (
        "import pickle, sys; state = pickle.load(sys.stdin.buffer)\n"
        "print(state.get_game().rules.start_hp, state.history(), state.legal_actions())"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(state))
    assert printed.decode().strip() == f"3 {state.history()} {state.legal_actions()}"
