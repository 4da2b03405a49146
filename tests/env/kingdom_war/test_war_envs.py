"""Kingdom War's interfaces."""

import copy
import pickle
import random
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, render_test, seed_test

from duwang_agents import load
from duwang_env import IllegalMoveError, InputError, kingdom_war_v0
from duwang_env.kingdom_war.spec import KingdomWarSeatEnv
from duwang_env.kingdom_war_v0 import Content, Game, Options
from war_games import finished


def play_on(env, steps=10**6, seed=0):
    """Random moves. It gives each agent's last reward, if the game ends."""
    chooser, rewards = random.Random(seed), {}
    for agent in env.agent_iter(steps):
        seen, rewards[agent], terminated, truncated, _ = env.last()
        over = terminated or truncated
        env.step(None if over else chooser.choice(seen["action_mask"].nonzero()[0]))
    return rewards


def started(steps=0, **options):
    env = kingdom_war_v0.env(**options)
    env.reset(seed=3)
    play_on(env, steps)
    return env


@pytest.mark.parametrize("seats", range(3, 9))
def test_pettingzoos_own_tests_pass(seats):
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always")
        api_test(kingdom_war_v0.env(seats=seats, max_turns=25), num_cycles=300)
        seed_test(lambda: kingdom_war_v0.env(seats=seats, max_turns=25), num_cycles=100)
    assert [str(each.message) for each in raised] == []


def test_a_seed_deals_the_same_game_in_every_interface():
    one_seat = gymnasium.make("KingdomWar-v0", seat=0)
    assert one_seat.reset(seed=3)[1]["seat"] == 0
    assert started().record() == one_seat.unwrapped.record() == Game(seed=3).record()


def test_reset_refuses_an_option_that_it_cannot_change():
    with pytest.raises(InputError, match="seats is set when the environment is made"):
        kingdom_war_v0.env().reset(options={"seats": 3})


def test_the_end_says_who_won_but_not_who_was_asked_last():
    for seats in (3, 4, 5):
        env = started(seats=seats)
        while not env.game.outcome:
            play_on(env, 1)
        ending = {"faction": env.game.outcome.faction, "reason": "victory"}
        assert (env.agent_selection, env.last()[4]) == ("player_0", ending)


def test_it_renders_and_is_registered():
    render_test(lambda **modes: kingdom_war_v0.env(seats=3, **modes))
    env = pettingzoo.make("aec", "duwang/kingdom_war-v0", render_mode="ansi", viewer=1, seats=3)
    env.reset(seed=0)
    play_on(env, 8)
    hands = [seat.hand for seat in env.unwrapped.game.view("referee").seats]
    assert [all(card in env.render() for card in hand) for hand in hands] == [False, True, False]


def test_the_dead_share_their_factions_win():
    dead_winners = 0
    for seed in range(8):
        env = kingdom_war_v0.env(seats=6)
        env.reset(seed=seed)
        rewards, faction = play_on(env), env.game.outcome.faction
        seats = env.game.view("referee").seats
        expected = [1 if seat.faction == faction else -1 for seat in seats]
        assert [rewards[name] for name in env.possible_agents] == expected
        dead_winners += any(seat.faction == faction and not seat.alive for seat in seats)
    assert dead_winners


@pytest.mark.parametrize("make", [kingdom_war_v0.env, KingdomWarSeatEnv])
def test_reset_refuses_an_option_that_it_does_not_know(make):
    with pytest.raises(kingdom_war_v0.InputError, match="positon"):
        make().reset(options={"positon": 1})


def test_for_one_seat_the_turn_limit_ends_the_game_as_a_draw():
    env = KingdomWarSeatEnv(seats=3, max_turns=1)
    info, step = env.reset(seed=0)[1], None
    while not env.game.outcome:
        _, *step, info = env.step(info["action_mask"].argmax())
    assert (env.game.outcome.reason, step) == ("turn_limit", [0, True, True])


def test_the_turn_limit_truncates_with_no_reward():
    env = started(seats=4, max_turns=2)
    while not env.game.outcome:
        play_on(env, 1)
    assert all(env.truncations.values()) and not any(env.terminations.values())
    assert set(play_on(env).values()) == {0}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_in_mid_game_goes_on_alike_and_apart(clone):
    env = started(60, seats=5)
    twin, before = clone(env), env.record()
    rewards = play_on(twin)
    assert env.record() == before and twin.game.outcome
    assert play_on(env) == rewards and env.record() == twin.record()
    env.reset()
    twin.reset()
    assert env.record() == twin.record()


@pytest.mark.parametrize("action", [-1, 250, 1.0, True, None, "pass", [0], np.array([1, 2])])
def test_a_malformed_action_changes_nothing(action):
    env = started(30)
    before = env.record(), env.agent_selection
    with pytest.raises(InputError, match="action"):
        env.step(action)
    assert (env.record(), env.agent_selection) == before


def test_an_illegal_action_changes_nothing_unless_it_is_to_forfeit():
    env = started(30)
    before, illegal = env.record(), env.last()[0]["action_mask"].argmin()
    with pytest.raises(IllegalMoveError, match="is not legal for seat_"):
        env.step(illegal)
    assert env.record() == before
    strict = started(30, illegal="forfeit")
    offender = strict.agent_selection
    strict.step(illegal)
    assert {name for name, reward in play_on(strict).items() if reward} == {offender}


def test_a_game_takes_moves_by_name_and_none_after_its_end():
    game = Game(Options(seats=3), seed=1)
    game.play(game.legal[0].upper())
    assert len(game.record()["moves"]) == 1
    with pytest.raises(IllegalMoveError, match="the game is over"):
        finished().play("pass")


def test_the_one_seat_env_passes_check_env():
    env = gymnasium.make("KingdomWar-v0", seats=3, max_turns=20, illegal="forfeit")
    check_env(env.unwrapped)


def test_the_one_seat_env_pays_its_own_seat():
    env = gymnasium.make("KingdomWar-v0", seats=4, seat=2)
    for seed in range(4):
        _, info = env.reset(seed=seed)
        rewards, over = [], False
        while not over:
            assert env.unwrapped.game.player == 2
            _, reward, *ends, info = env.step(info["action_mask"].nonzero()[0][-1])
            rewards, over = [*rewards, reward], any(ends)
        assert rewards[-1] == sum(rewards) == env.unwrapped.game.outcome.rewards[2]


def test_an_agent_with_memory_gets_each_seats_own_events_once():
    heard = {}

    class Listener:
        def act(self, observations, action_masks, game_ids, events):
            heard.setdefault(game_ids[0], []).extend(events[0])
            game = env.unwrapped.game
            assert heard[game_ids[0]] == game.events(game.player)
            return np.array([action_masks[0].nonzero()[0][-1]])

    env = gymnasium.make("KingdomWar-v0", seats=4, seat="random", opponent=Listener(), max_turns=9)
    _, info = env.reset(seed=0)
    while not env.unwrapped.game.outcome:
        *_, info = env.step(info["action_mask"].argmax())
    assert len(heard) == 3 and all(heard.values())


def test_an_agent_for_other_content_of_the_same_size_is_refused():
    lady = {"factions": ["shu"], "hp": 3, "skills": ["zuo_ci"]}
    content = Content.standard().extended({"generals": {"zuo_ci": False, "lady": lady}})
    with pytest.raises(InputError, match="the same game and content"):
        gymnasium.make(
            "KingdomWar-v0", content=content, opponent=load("heuristic", game="kingdom-war")
        )


def test_stock_maskable_ppo_trains_and_its_model_can_play(tmp_path):
    from sb3_contrib import MaskablePPO

    from duwang_training import match

    env = gymnasium.make("duwang_env:KingdomWar-v0", seats=3)
    model = MaskablePPO("MlpPolicy", env, n_steps=128, n_epochs=1, seed=0, device="cpu")
    model.learn(256).save(tmp_path / "mine")
    game = {"game": "kingdom-war", "rules": Options(seats=3, max_turns=10)}
    assert match(tmp_path / "mine.zip", "random", games=6, **game).games == 6


def test_a_relative_seat_cannot_be_mistaken_for_an_absolute_one():
    names = set(kingdom_war_v0.env().action_names)
    assert "seat_+1" in names and "seat_1" not in names
