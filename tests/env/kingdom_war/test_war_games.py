"""What must hold in any game, and that nothing hidden gets out (K52 to K54)."""

import random

import numpy as np
import pytest

from duwang_env.kingdom_war.engine.harm import damage
from duwang_env.kingdom_war_v0 import Content, Options
from scenes import Scene
from war_games import check_secrets, everything, known, random_game, scramble, survey

SIZES = range(3, 9)
# Random play needs more games than these tests have to be sure of them. Scenarios cover each.
RAREST = {"order.lightning", "order.jade_seal", "skill.ma_chao", "skill.cao_chun"}


def test_random_games_keep_every_card_end_and_set_everything_off():
    fired = survey(range(300), check_every=3)
    assert fired["games"] == 300 and fired["victory"] > 250
    assert everything() - fired.keys() <= RAREST


def test_random_games_of_the_classic_roster_keep_every_card_and_secret():
    fired = survey(range(40), check_every=3, roster="classic", secrets=2)
    assert fired["victory"] == 40 and fired["secrets_kept"] > 35
    assert len(everything("classic") - fired.keys()) < 10  # scenarios cover each


def short_games(seats):
    """Two of the standard roster, and one of the classic."""
    for seed, roster in enumerate(("standard", "standard", "classic")):
        yield random_game(seed, Options(seats=seats, max_turns=30), Content.load(roster))


@pytest.mark.parametrize("seats", SIZES)
def test_a_seat_gets_nothing_from_what_it_cannot_see(seats):  # K54
    chooser, checked = random.Random(seats), 0
    for each in short_games(seats):
        for step, game in enumerate(each):
            if step % 9 == 0:
                checked += check_secrets(game, chooser)
    assert checked > 10


@pytest.mark.parametrize("seats", SIZES)
def test_a_seat_is_offered_nothing_for_what_it_cannot_see(seats):  # K54
    """If a move shows a seat the same in two worlds, its next question is the same in both."""
    chooser, checked = random.Random(seats), 0
    for each in short_games(seats):
        for step, game in enumerate(each):
            if step % 4 or game.outcome or game._question.kind != "play":
                continue
            viewer, move, worlds = game.player, chooser.choice(game.legal), []
            for scrambled in (False, True):
                worlds.append(world := game.copy())
                if scrambled:
                    scramble(world, viewer, chooser)
                world.play(move)
                while world.player not in (None, viewer) and "pass" in world.legal:
                    world.play("pass")
            one, other = worlds
            if one.player == other.player == viewer and one.events(viewer) == other.events(viewer):
                assert one.legal == other.legal
                checked += 1
    assert checked > 3


def trick(hand):
    return Scene("wei shu wu").hands("windfall", hand).top("S7 S8").play("windfall")


def rescue(hand):
    scene = Scene("wei shu wu qun").hands("", hand).hp(4, 4, 1)
    return scene.run(damage(scene[3], scene[2]))


def hidden_skill(general):
    scene = Scene(f"wei ?{general} wu")
    return scene.run(damage(scene[0], scene[1]))


@pytest.mark.parametrize(
    ("build", "able", "unable"),
    [
        (trick, "nullify", "dodge"),
        (rescue, "peach", "dodge"),
        (hidden_skill, "meng_da", "xiahou_ba"),
    ],
)
def test_nobody_learns_that_another_seat_was_asked_and_passed(build, able, unable):  # K54
    asked, unasked = build(able), build(unable)
    assert asked.game.player == 1 and unasked.game.player != 1
    waiting = asked.game.observe(0)
    assert not waiting["action_mask"].any() and asked.game.view(0).asked is None
    asked.do("pass").game._question = unasked.game._question = None  # the scenes are over
    assert known(asked.game, 0) == known(unasked.game, 0)


def test_the_table_looks_the_same_from_every_seat_that_is_placed_alike():
    first = Scene("guo_jia shu wu").hands("H2_dodge").hp(2, 4, 3).game
    second = Scene("wu guo_jia shu").hands("", "H2_dodge").hp(3, 2, 4)
    second.table.owner = second[1]
    first._question = second.game._question = None
    assert np.array_equal(first.observe(0)["observation"], second.game.observe(1)["observation"])
    assert not np.array_equal(first.observe(0)["observation"], first.observe(1)["observation"])
