"""What a seat knows reaches its observation (K52, K53)."""

import numpy as np

from duwang_env.kingdom_war.engine.generals import remove_general, swap_deputies
from duwang_env.kingdom_war.fields import SEAT_FLAGS
from duwang_env.kingdom_war_v0 import Game, Options
from scenes import Scene

FOUR = "wei shu wu qun"


def seen(game, viewer, field):
    """The field's entries that are not 0: by label, or for each seat by (step, label)."""
    layout = game._layout
    part, labels = game.observe(viewer)["observation"][layout.slices[field]], layout.fields[field]
    cells = {divmod(at, len(labels.labels)): part[at] for at in np.flatnonzero(part).tolist()}
    return {
        (step, labels.labels[at]) if labels.by_seat else labels.labels[at]: value
        for (step, at), value in cells.items()
    }


def flagged(scene, viewer, flag):
    assert flag in SEAT_FLAGS
    steps = (step for step, name in seen(scene.game, viewer, "seat_flags") if name == flag)
    return sorted((viewer + step) % len(scene.table.seats) for step in steps)


def test_a_target_sees_that_wine_is_behind_a_slash():
    def bonus(moves):
        scene = Scene(FOUR).hands("slash slash C9_wine", "dodge dodge").wearing(0, "crossbow")
        assert scene.play(moves).asked == (1, "dodge")
        return seen(scene.game, 1, "table").get("damage_bonus", 0)

    assert bonus("slash 1 dodge wine slash 1") == 1 and bonus("wine slash 1 dodge slash 1") == 0


def test_a_seat_sees_which_targets_are_still_to_come():
    scene = Scene(FOUR).hands("iron_chain", "", "", "nullify").play("iron_chain use 1 3")
    assert flagged(scene, 3, "aimed_at") == [1, 3]
    assert flagged(scene.do("pass"), 3, "aimed_at") == [3]
    assert flagged(scene.do("pass"), 3, "aimed_at") == []


def test_the_victim_of_a_borrowed_blade_sees_that_it_is():
    scene = Scene(FOUR).hands("borrowed_blade", "", "nullify").wearing(1, "axe")
    assert flagged(scene.play("borrowed_blade 2"), 2, "named") == [2]


def test_a_seat_sees_how_far_a_nullify_reaches():
    def shielded(extend):
        scene = Scene("wei shu wu shu").hands("volley", "faction_nullify", "nullify")
        return flagged(scene.play(f"volley faction_nullify {extend}"), 2, "shielded")

    assert (shielded("pass"), shielded("yes")) == ([1], [1, 3])


def test_a_soldier_shows_its_gender_and_a_hidden_seat_none():
    scene = Scene("shu ?cao_cao+zhen_ji ?wu qun")
    remove_general(scene[1], scene[1].deputy)
    assert (flagged(scene, 0, "female"), flagged(scene, 0, "male")) == ([1], [0, 3])


def test_a_seat_that_picks_a_target_sees_the_card_that_it_picked():
    scene = Scene(FOUR).hands("S5_slash H10_slash").play("H10")
    assert scene.asked == (0, "target") and set(seen(scene.game, 0, "chosen")) == {"H10_slash"}


def test_the_second_card_of_a_suit_is_picked_in_sight_of_the_first():
    scene = Scene("yuan_shao shu wu").hands("S5_slash S7_slash S8_slash").play("yuan_shao S7")
    assert set(seen(scene.game, 0, "chosen")) == {"S7_slash"}


def test_a_seat_remembers_the_generals_that_it_left():
    game = Game(Options(seats=3), seed=0)
    offer = game.view(0).offer
    while not game.view(0).turn:
        game.play(game.legal[0])
    assert set(seen(game, 0, "passed_over")) == set(offer) - set(game.view(0).seats[0].generals)
    assert not set(seen(game, 1, "passed_over")) & set(offer)


def test_two_seats_can_be_seen_to_have_spent_one_skill():
    scene = Scene("zhong_hui sima_zhao wu")
    for seat in (scene[0], scene[1]):
        seat.spent.append(seat.abilities["death"][0].skill)
    assert set(seen(scene.game, 0, "seat_spent")) == {(0, "recruit"), (1, "recruit")}


def test_a_hand_that_was_seen_empty_no_longer_holds_what_it_did():
    scene = Scene(FOUR).hands("snatch H2_dodge", "D3_dodge")
    scene.table.sightings[scene[1].hand[0]] = {2: 1}
    assert scene.game.view(2).seats[1].hand == ("D3_dodge",)
    assert scene.play("snatch H2 1").game.view(2).seats[1].hand == ("H2_dodge",)


def test_delayed_tricks_show_their_order():
    scene = Scene(FOUR).facing(0, "shortage indulgence")
    assert seen(scene.game, 0, "seat_cards") == {(0, "shortage"): 1, (0, "indulgence"): 2}


def test_a_seat_sees_when_revealing_can_earn_no_more_markers():
    scene = Scene("?wei ?wei ?wu")
    assert flagged(scene, 2, "pair_settled") == []
    swap_deputies(scene[0], scene[1])
    assert flagged(scene, 2, "pair_settled") == [0, 1]
