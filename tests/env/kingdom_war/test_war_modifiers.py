"""Modifiers that act on other seats or on single cards, and changes that a skill makes in vain."""

import random
import runpy

import pytest

from duwang_env import InputError
from duwang_env.kingdom_war.engine.usage import Usage
from duwang_env.kingdom_war.fields import SEAT_NUMBERS
from duwang_env.kingdom_war_v0 import Content, Conversion, Game, Skill, effects, env, replay
from scenes import Scene, hero, with_hero
from war_games import check, check_secrets, known, random_game


@pytest.mark.parametrize(
    ("whose", "limits"), [("mine", [3, 4, 4]), ("others", [4, 3, 3]), ("anyone", [3, 3, 3])]
)
def test_a_modifier_acts_on_the_seats_that_it_says(whose, limits):
    scene = hero("hand_limit", lambda me, value: value - 1, "hero shu wu", whose=whose)
    assert [scene[each].hand_limit for each in range(3)] == limits
    effects.exile(scene[0])
    assert [scene[each].hand_limit for each in range(3)] == [4, 4, 4]


def test_a_modifier_can_shield_an_ally_and_the_observation_shows_it():
    def shield(seats):
        allied = {"whose": "others", "when": lambda me, event: me.is_ally(event.seat)}
        return hero("distance_from", lambda me, value: value + 1, seats, **allied)

    scene, hidden = shield("hero wei wu qun"), shield("?hero wei wu qun")
    assert [scene[2].distance(scene[each]) for each in (0, 1, 3)] == [2, 2, 1]
    assert (scene[2].slash_targets(), hidden[2].slash_targets()) == (
        [scene[3]],
        [hidden[1], hidden[3]],
    )
    part = env(content=scene.game.content).observation_slices["seat_numbers"]
    rows = scene.game.observe(2)["observation"][part].reshape(8, -1)
    distances = rows[1:4, list(SEAT_NUMBERS).index("distance")] * SEAT_NUMBERS["distance"]
    assert distances.tolist() == [1, 2, 2]


def red_is_barred(whose):
    return Skill("bar", "forbids_card", lambda me, value: True, whose=whose, when=is_red)


def is_red(me, event):
    return event.cards[0].red


def test_a_barred_card_cannot_answer():
    scene = Scene("hero shu wu", with_hero(red_is_barred("others")))
    assert scene.hands("H10_slash", "dodge").play("slash 1").hps == [4, 3, 4]


def test_a_barred_card_cannot_be_used_or_converted():
    flurry = Skill("flurry", "as", converts=(Conversion("duel"),))
    scene = Scene("hero shu wu", with_hero(red_is_barred("mine"), flurry))
    scene.hands("H10_slash S5_slash S7_slash").play()
    assert scene.offers("S5") and not scene.offers("H10")
    assert scene.do("flurry").game.legal == ("S5_slash", "S7_slash")


@pytest.mark.parametrize(("change", "hp", "most"), [(-2, 2, 2), (-9, 1, 1), (2, 3, 6)])
def test_the_greatest_hp_can_change(change, hp, most):
    scene = hero("end", lambda me, event: effects.change_max_hp(me, change)).hp(3).phase("end")
    assert (scene[0].hp, scene[0].max_hp, scene.noted("max_hp")[0].amount) == (hp, most, most)


def test_cards_can_be_sent_to_the_bottom_with_no_choice():
    scene = hero("end", lambda me, event: effects.arrange(me, 2, most=0)).top("S5 H9 C9")
    assert scene.phase("end").asked == "done"
    assert [card.rank for card in (*scene.table.pile[:2], scene.table.pile[-1])] == ["5", "9", "9"]
    assert scene.table.pile[-1].suit == "C"


def test_games_with_such_skills_keep_their_secrets_and_replay():
    skills = [
        red_is_barred("others"),
        Skill("near", "distance_from", lambda me, value: value - 1, whose="anyone"),
        Skill("far", "range", lambda me, value: value + 1, whose="others"),
        Skill("fade", "end", lambda me, event: effects.change_max_hp(me, -1)),
        Skill("bury", "start", lambda me, event: effects.arrange(me, 3, most=1)),
    ]
    rows = Content.standard().to_dict()["generals"]
    for at, row in enumerate(rows.values()):
        row["skills"] = [skills[at % len(skills)].name]
    content = Content.standard().extended({"generals": rows}, skills=skills)
    chance = random.Random(0)
    for game in random_game(1, content=content):
        check(game)
        if not game.outcome and len(game._moves) % 20 == 0:
            check_secrets(game, chance)
            assert known(game.resample(seat := game.player, seed=0), seat) == known(game, seat)
    assert replay(game.record(), content=content).game.outcome == game.outcome


@pytest.mark.parametrize("first_applies", [False, True])
def test_a_further_modifier_counts_as_a_use_if_nothing_else_does(first_applies):
    heavy = Skill("heavy", "slash_damage", lambda me, value: value + 2)
    scene = hero("play_starts", print, when=lambda me, event: first_applies, also=(heavy,))
    scene.table.usage = Usage()
    assert scene.hands("slash").play("slash 1").hps[1] == 1
    assert scene.table.usage.counts()[0, "mine"] == (1, 1)


MODULE = """
from duwang_env.kingdom_war_v0 import Content, effects, skill

def hit(me):
    yield from effects.lose_hp(me)

@skill("end")
def mine(me, event):
    {}

content = Content.standard().extended(skills=[mine])
"""


def test_a_helper_called_without_yield_from_is_refused(tmp_path):
    def load(name, body):
        (tmp_path / name).write_text(MODULE.format(body), encoding="utf-8")
        return runpy.run_path(str(tmp_path / name))["content"]

    with pytest.raises(InputError, match=r"bad\.py, line 9: hit is called without `yield from`"):
        load("bad.py", "hit(me)")
    assert load("good.py", "yield from hit(me)") and load("local.py", "hit = print; hit(me)")


def test_a_record_that_no_longer_fits_its_own_code_says_so():
    game = Game(seed=1, content=with_hero(Skill("mine", "end", print)))
    with pytest.raises(InputError, match=r"move 1: .*its own code may have changed"):
        replay(game.record() | {"moves": ["yes"]}, content=game.content)
