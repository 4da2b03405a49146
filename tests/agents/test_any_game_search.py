"""Search in games that are not ours."""

import functools

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.minimax import alpha_beta_search

import search_games
from duwang_agents import Traits, load
from duwang_env import InputError, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.core.one_seat import OneSeatEnv
from duwang_env.core.spec import NO_MOVER
from duwang_env.kingdom_war_v0 import Options
from duwang_training import match
from search_games import CallTheDie, Doors, Gamble, GuessTheCard, Heap, Relay

TIC_TAC_TOE, KUHN = "openspiel:tic_tac_toe", "openspiel:kuhn_poker"


def dealt(game, size):
    batch, rows = game.batch(size), np.arange(size)
    batch.deal(rows, 0)
    return batch, rows


def first_moves(agent, game, size=20):
    driver = AgentDriver(agent, spec := load_game(game))
    driver.reset(0)
    batch, rows = dealt(spec, size)
    return [spec.action_names[action] for action in driver.act(batch, rows, rows)]


@pytest.mark.parametrize("game", [GuessTheCard, CallTheDie])
@pytest.mark.parametrize("name", ["search@16", "search_games:Valued+search@16"])
def test_search_guesses_a_hidden_card_or_the_next_die_no_better_than_chance(game, name):
    driver = AgentDriver(name, spec := load_game(game))
    driver.reset(0)
    batch, rows = dealt(spec, 150)
    batch.play(rows, driver.act(batch, rows, rows))
    assert 0.13 < (batch.returns(rows)[:, 0] > 0).mean() < 0.37  # a quarter, to 3.4 sigma


def test_search_does_not_count_on_knowing_later_what_is_hidden_now():
    """With the prize's place known a door would pay 1. It pays -0.5, and leaving pays 0."""
    assert set(first_moves("search@200", Doors)) == {"leave"}


def test_search_does_count_on_seeing_the_die_before_it_must_answer():
    """Random playouts make the roll look bad, and so does a tree that merges the die's faces."""
    assert set(first_moves("search@400", Gamble, 6)) == {"roll"}


def test_each_of_three_seats_is_taken_to_play_for_itself():
    """The last seat does best by helping us. Were it random or hostile, we should keep."""
    assert set(first_moves("search@200", Relay, 6)) == {"last"}


@functools.cache
def exact_value(history):
    state = (game := pyspiel.load_game("tic_tac_toe")).new_initial_state()
    for action in history:
        state.apply_action(action)
    return alpha_beta_search(game, state, maximizing_player_id=0)[0]


def test_search_keeps_the_exact_value_of_tic_tac_toe():
    game, random = load_game(TIC_TAC_TOE), np.random.default_rng(0)
    (batch, rows), driver = dealt(game, 12), AgentDriver("search@1000", game)
    driver.reset(0)
    lines = [() for _ in rows]
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        masks = batch.observe(rows)[1]
        actions = (random.random(masks.shape) * masks).argmax(axis=1)
        if len(lines[rows[0]]) >= 2:
            for row, choice in zip(rows, driver.act(batch, rows, rows).tolist(), strict=True):
                assert exact_value((*lines[row], choice)) == exact_value(lines[row])
        batch.play(rows, actions)
        for row, action in zip(rows, actions.tolist(), strict=True):
            lines[row] += (action,)


@pytest.mark.parametrize("guide", ["Even", "Valued", "first_legal"])
def test_where_cards_are_hidden_search_overrules_its_guides_blunder(guide):
    assert set(first_moves(f"search_games:{guide}+search@600", Doors, 2)) == {"leave"}


@pytest.mark.parametrize("guide", ["Even", "first_legal"])
def test_search_makes_your_own_agent_stronger(guide):
    name = f"search_games:{guide}"
    result = match(f"{name}+search@64", name, game=TIC_TAC_TOE, games=30, opening_moves=2)
    assert result.win_rate.low > 0.5 and not result.conduct[0].forfeits


def test_a_value_is_the_movers_and_adds_to_a_constant_sum():
    """The heap is too large to search to its end, so only the value can tell."""
    game = functools.partial(Heap, heap=101)
    assert set(first_moves("search_games:KnowsTheHeap+search@16", game, 3)) == {"two"}


@pytest.mark.parametrize("game", [TIC_TAC_TOE, KUHN])
def test_search_keeps_to_a_narrowed_mask_in_any_game(game):
    class Narrowed:
        def __init__(self, batch):
            self.resample, self._observe = batch.resample, batch.observe

        def observe(self, rows):
            seen, masks = self._observe(rows)
            masks[:, ::2] = 0
            return seen, masks

    batch, rows = dealt(spec := load_game(game), 8)
    assert (AgentDriver("search@20", spec).act(Narrowed(batch), rows, rows) % 2 == 1).all()


def test_an_agent_that_is_named_is_given_nothing_to_resample():
    assert AgentDriver("search_games:Spy", load_game(GuessTheCard)).traits == Traits()
    assert set(first_moves("search_games:Spy", GuessTheCard)) == {"a"}


def test_what_a_search_is_given_holds_none_of_the_real_games():
    driver = AgentDriver(search_games.Spy(), game := load_game(GuessTheCard))
    batch, rows = dealt(game, 150)
    batch.play(rows, driver.act(batch, rows, rows))
    assert 0.13 < (batch.returns(rows)[:, 0] > 0).mean() < 0.37


def test_a_search_is_trusted_only_as_far_as_its_guide_is():
    game = load_game(KUHN)
    assert AgentDriver("search", game).traits.trusted
    assert not AgentDriver("search_games:Even+search", game).traits.trusted


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("search@7", "budget of search"),
        ("search+search", "leave out search"),
        ("nobody+search", "nobody"),
        ("search_games:Listener+search", "needs more than observations"),
    ],
)
def test_a_bad_name_for_a_search_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        load(name, game=KUHN)


def test_a_game_that_cannot_be_resampled_has_no_search():
    with pytest.raises(InputError, match="has no search, since it cannot redraw"):
        load("search", game="examples.dice_duel:DiceDuel")


def test_observations_alone_are_refused_outside_duwang():
    batch, rows = dealt(game := load_game(KUHN), 1)
    with pytest.raises(InputError, match="needs the game itself"):
        load("search", game=game).act(*batch.observe(rows))


@pytest.mark.parametrize(
    ("game", "rules", "name"),
    [
        (TIC_TAC_TOE, None, "search@8"),
        ("kingdom-war", Options(seats=3, max_turns=1), "search@8"),
        ("duwang", {"max_turns": 2}, "search_games:first_legal+search@8"),
    ],
)
def test_search_is_the_opponent_of_a_one_seat_environment(game, rules, name):
    env, over = OneSeatEnv(load_game(game, rules=rules), name), False
    _, info = env.reset(seed=0)
    while not over:
        _, reward, over, _, info = env.step(info["action_mask"].argmax())
    assert -1 <= reward <= 1


@pytest.mark.slow
@pytest.mark.parametrize("game", [TIC_TAC_TOE, GuessTheCard])
def test_search_plays_in_a_process_of_its_own(game):
    result = match("search@16", "random", game=game, games=4, move_timeout=60)
    assert result.conduct[0].moves and not result.conduct[0].forfeits
