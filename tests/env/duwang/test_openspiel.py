import numpy as np
import pyspiel
import pytest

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
