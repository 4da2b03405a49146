"""What must hold at every decision of every game."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from duwang_env import InputError, duwang_v0
from duwang_env.duwang.engine.layout import HIGH
from duwang_env.duwang.notation import names
from duwang_env.duwang.rendering import pictures
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from hands import position
from helpers import field, finished_game, random_play, rule_sets, seeds


def every_card(game):
    state = game._state[0]
    zones = [state["pile"], state["face_up"], *state["hand"], *state["buried"]]
    laid = [ACTION_NAMES[state["face_down"]]] if state["face_down"] >= 0 else []
    return sorted([card for zone in zones for card in names(zone)] + laid)


@given(rule_sets, seeds)
def test_cards_are_conserved_and_the_mover_always_has_a_real_choice(rules, seed):
    for game in random_play(rules, seed):
        assert every_card(game) == sorted(rules.deck.split())
        assert (game.outcome is None) == bool(set(game.legal) - {"pass"})


@given(rule_sets, seeds)
def test_observations_stay_in_their_space_and_only_the_mover_has_a_mask(rules, seed):
    for game in random_play(rules, seed):
        for player in (0, 1):
            observation, mask = game.observe(player).values()
            assert ((observation >= 0) & (observation <= HIGH)).all()
            legal = tuple(ACTION_NAMES[action] for action in np.flatnonzero(mask))
            assert legal == (game.legal if player == game.player else ())


def shuffled_unseen(game, player, random):
    """Re-deal what the player cannot see, with no help from the resampler under test."""
    twin = game.copy()
    state, other = twin._state[0], 1 - player
    zones = [int(state["hand"][other]), int(state["buried"][other]), int(state["pile"])]
    laid = [int(state["face_down"])] if state["face_down"] >= 0 and game.player == player else []
    cards = [card for card in range(52) if sum(zones) >> card & 1] + laid
    random.shuffle(cards)
    if laid:
        state["face_down"] = next(card for card in cards if 8 <= card < 36)
        cards.remove(state["face_down"])
    dealt = [sum(1 << cards.pop() for _ in range(zone.bit_count())) for zone in zones]
    state["hand"][other], state["buried"][other], state["pile"] = dealt
    return twin


@given(rule_sets, seeds)
def test_redealing_what_a_player_cannot_see_changes_nothing_they_get(rules, seed):
    random = np.random.default_rng(seed)
    for step, game in enumerate(random_play(rules, seed)):
        if step % 3 or game.outcome:
            continue
        player = int(random.integers(2))
        twin = shuffled_unseen(game, player, random)
        np.testing.assert_equal(twin.observe(player), game.observe(player))
        assert twin.view(player) == game.view(player)
        assert twin.view("spectator") == game.view("spectator")
        assert pictures.svg(twin.view(player)) == pictures.svg(game.view(player))
        assert twin.resample(player, 1).view("referee") == game.resample(player, 1).view("referee")


@given(rule_sets, seeds)
def test_a_resampled_world_is_whole_looks_the_same_and_plays_on(rules, seed):
    for step, game in enumerate(random_play(rules, seed)):
        for player in (0, 1) if game.outcome is None else ():
            world = game.resample(player, seed=step)
            assert every_card(world) == sorted(rules.deck.split())
            np.testing.assert_equal(world.observe(player), game.observe(player))
            assert (world.player, world.decision) == (game.player, game.decision)
            world.play(ACTION_NAMES.index(world.legal[0]))


@given(rule_sets, seeds)
def test_what_is_traced_is_true_of_the_real_game_and_of_resampled_ones(rules, seed):
    for game in random_play(rules, seed):
        for each in [game] if game.outcome else [game, game.resample(game.player, seed)]:
            state = each._state[0]
            for player in (0, 1):
                laid = state["face_down"] >= 0 and state["mover"] != player
                hand = int(state["hand"][player]) | (1 << int(state["face_down"]) if laid else 0)
                held = (int(state["traced"][player]) & hand).bit_count()
                buried = int(state["traced"][player] & state["buried"][player]).bit_count()
                claims = [state[f"traced_{kind}"][player] for kind in ("held", "buried", "either")]
                assert held >= claims[0] and buried >= claims[1] and held + buried >= sum(claims)


@given(rule_sets, seeds)
def test_a_record_replays_to_the_same_game(rules, seed):
    game = finished_game(rules, seed)
    replayed = duwang_v0.replay(game.record()).game
    assert replayed.events("referee") == game.events("referee")
    assert replayed.view("referee") == game.view("referee")


def test_events_hide_exactly_the_draws_and_the_face_down_cards():
    hidden, shown = Counter(), Counter()
    for seed in range(60):
        game = finished_game(seed=seed)
        for true, seen in zip(game.events("referee"), game.events(0), strict=True):
            if seen.card == "?":
                assert true.player == 1
                hidden[true.kind] += 1
            else:
                assert seen == true
                shown[true.kind] += true.player == 1 and true.card in ACTION_NAMES[8:36]
    assert set(hidden) == {"draw", "trim", "mulligan", "main", "clash", "counter"}
    assert not any(shown[kind] for kind in hidden)


def test_a_pass_looks_the_same_whether_or_not_there_was_a_break_to_play():  # D25
    could, could_not = (position("S5 SJ S7", f"{card} CK", draws="DK HK") for card in ("S10", "SA"))
    could.play("S5 SJ")
    assert not field(could.observe(0)["observation"], "decision").any()
    could.play("pass")
    could_not.play("S5 SJ")
    np.testing.assert_equal(could.observe(0), could_not.observe(0))
    assert could.events(0) == could_not.events(0)


def test_a_waiting_players_resample_does_not_learn_that_the_opponent_has_a_break():
    game = position("S5 SJ S7", "S10 CK")
    game.play("S5 SJ")
    assert any(game.resample(0, seed).legal == ("pass",) for seed in range(10))


def test_resampling_keeps_what_a_mulligan_showed():
    game = position("SK HK DK S10 SA", "S5 H6")
    game.play("mulligan SK HK pass")
    hands = [set(game.resample(1, seed).view("referee").hands[0]) for seed in range(60)]
    shown = {"SK", "HK", "DK", "S10", "SA"}
    assert {len(hand & shown) for hand in hands} == {3}
    assert len({frozenset(hand & shown) for hand in hands}) == 10


def test_resampling_deals_every_unseen_card_equally_often():
    observation = Game(seed=1).observe(0)["observation"]
    dealt = np.zeros(52)
    for seed in range(2000):
        dealt += field(
            Game.from_observation(observation, seed=seed).observe(1)["observation"], "hand"
        )
    unseen = dealt[field(observation, "hand") == 0]
    assert unseen.sum() == 2000 * 6
    assert np.square(unseen - unseen.mean()).sum() / unseen.mean() < 80  # chi-square, 46 degrees


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("pile_size", 0.1, "no game"),
        ("hand", 1, "no game"),
        ("my_hp", 50, "outside"),
        ("my_hp", np.nan, "finite"),
        ("decision", 0, "player to move"),
        ("decision", np.eye(13)[5], "no game"),  # a defence against nothing
        ("decision", np.eye(13)[9], "no game"),  # a heavy on no strike
        ("opp_hp", 0, "no game"),
    ],
)
def test_an_impossible_observation_is_refused(name, value, cause):
    observation = Game(seed=1).observe(0)["observation"]
    field(observation, name)[:] = value
    with pytest.raises(InputError, match=cause):
        Game.from_observation(observation, Rules())
