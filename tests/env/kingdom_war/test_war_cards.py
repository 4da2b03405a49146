"""A scenario for each basic card and trick (K21, K22, K24)."""

from collections import Counter

import pytest

from duwang_env.kingdom_war_v0 import Content
from scenes import Scene

FOUR = "wei shu wu qun"


def test_the_deck():  # K21, K23
    cards = Content.standard().cards
    assert Counter(card.suit for card in cards) == {"S": 27, "H": 27, "D": 27, "C": 28}
    categories = Counter(card.kind.category for card in cards)
    assert (categories["basic"], categories["trick"] + categories["delayed"]) == (54, 34)
    gifts = """D4_fire_slash S6_thunder_slash C6_thunder_slash H2_dodge D6_dodge D2_peach S9_wine
        H2_fire_attack C3_scout C2_vine C5_plus_mount H5_minus_mount"""
    assert {card.name for card in cards if card.gift} == set(gifts.split())


@pytest.mark.parametrize(
    ("card", "element"),
    [("slash", "normal"), ("H4_fire_slash", "fire"), ("C7_thunder_slash", "thunder")],
)
def test_a_slash_hits_a_seat_in_range(card, element):
    scene = Scene(FOUR).hands(card).play(card)
    assert scene.seats_offered == [1, 3]
    assert scene.do("1").hps == [4, 3, 4, 4]
    assert scene.noted("damage")[0].name == element


def test_a_dodge_cancels_a_slash():
    scene = Scene(FOUR).hands("slash", "dodge").play("slash 1 dodge")
    assert (scene.hps, scene.sizes) == ([4] * 4, [0] * 4)


def test_a_peach_heals_only_the_wounded():
    assert Scene(FOUR).hands("peach").play().asked == "done"
    assert Scene(FOUR).hands("peach").hp(2).play("peach").hps[0] == 3


def test_wine_adds_one_to_the_next_slash_once_a_turn():
    scene = Scene(FOUR).wearing(0, "crossbow").hands("C9_wine D9_wine slash slash").play("wine")
    assert not scene.offers("wine")
    assert scene.do("slash 1 slash 3").hps == [4, 2, 4, 3]


def test_dismantle_reaches_any_zone_at_any_distance():
    scene = Scene(FOUR).hands("dismantle", "", "dodge").facing(2, "indulgence").play("dismantle")
    assert scene.game.legal == ("hand", "H6_indulgence")
    assert scene.do("indulgence")[2].judge_zone == []


def test_snatch_takes_from_a_seat_at_distance_one():
    scene = Scene(FOUR).hands("snatch", "dodge", "slash", "peach").play("snatch")
    assert scene.seats_offered == [1, 3]
    assert scene.do("3").hand(0) == ["peach"]


def test_the_first_not_to_slash_loses_a_duel():
    def hps(moves):
        return Scene(FOUR).hands("duel slash", "", "slash").play(f"duel 2 {moves}").hps

    assert hps("pass") == hps("slash slash") == [4, 4, 3, 4]
    assert hps("slash pass") == [3, 4, 4, 4]


def test_borrowed_blade_gets_a_slash_or_the_weapon():
    def scene():
        return Scene(FOUR).hands("borrowed_blade", "slash").wearing(1, "crossbow")

    assert scene().play("borrowed_blade").seats_offered == [0, 2]
    assert scene().play("borrowed_blade 2 slash").hps == [4, 4, 3, 4]
    assert scene().play("borrowed_blade 2 pass").hand(0) == ["crossbow"]


def test_windfall_draws_two():
    assert Scene(FOUR).hands("windfall").play("windfall").sizes[0] == 2


@pytest.mark.parametrize(("trick", "answer"), [("barbarians", "slash"), ("volley", "dodge")])
def test_an_area_trick_hurts_those_who_do_not_answer(trick, answer):
    assert Scene(FOUR).hands(trick, "", answer).play(f"{trick} {answer}").hps == [4, 3, 4, 3]


def test_peach_garden_heals_everyone():
    assert Scene(FOUR).hands("peach_garden").hp(1, 4, 3, 2).play("peach_garden").hps == [2, 4, 4, 3]


def test_harvest_is_picked_in_order():
    scene = Scene(FOUR).hands("harvest").top("dodge peach axe duel").play("harvest axe duel peach")
    assert [scene.hand(seat) for seat in range(4)] == [["axe"], ["duel"], ["peach"], ["dodge"]]


def test_what_harvest_leaves_is_discarded():
    scene = Scene(FOUR).hands("harvest", "nullify").top("dodge peach axe duel")
    scene.play("harvest pass dodge nullify peach duel")
    assert "D5_axe" in scene.game.view("spectator").discards


def test_fire_attack_needs_the_shown_suit():
    scene = Scene(FOUR).hands("H3_fire_attack S5_slash HJ_dodge", "HK_dodge").play("fire_attack 1")
    assert scene.game.legal == ("pass", "HJ_dodge")
    assert scene.do("dodge").noted("damage")[0].name == "fire"


def test_iron_chain_toggles_one_or_two_seats_or_is_recast():
    scene = Scene(FOUR).hands("iron_chain iron_chain iron_chain").top("HJ_dodge")
    scene.play("iron_chain use 0 2 iron_chain use 2 pass iron_chain recast")
    assert [seat.chained for seat in scene.table.seats] == [True, False, False, False]
    assert scene.hand(0) == ["dodge"]


def test_scout_shows_a_hand_or_a_general_to_its_user_alone():  # K53
    def views(choice):
        scene = Scene("wei ?guan_yu wu").hands("C4_scout", "HJ_dodge").play(f"scout use {choice}")
        return [scene.game.view(viewer).seats[1] for viewer in (0, 2)]

    assert [each.hand for each in views("hand")] == [("HJ_dodge",), ()]
    assert [each.generals for each in views("main")] == [("guan_yu", "?"), ("?", "?")]


def test_rest_has_allies_draw_and_discard():
    scene = Scene("wei shu wei qun").hands("rest", "", "dodge").top("slash slash peach duel")
    assert scene.play("rest dodge peach").sizes == [0, 0, 1, 0]
    assert scene.hand(2) == ["duel"]


def test_distant_friend_needs_two_different_factions():
    assert Scene("?wei shu wu").hands("distant_friend").play().asked == "done"
    scene = Scene("wei wei ?wu qun").hands("distant_friend").play("distant_friend")
    assert scene.sizes == [3, 0, 0, 1]


def test_a_nullify_spares_one_target_and_can_be_nullified():  # K22
    def hps(moves):
        return Scene(FOUR).hands("volley", "nullify", "faction_nullify").play(f"volley {moves}").hps

    assert hps("nullify pass pass pass") == [4, 4, 3, 3]
    assert hps("nullify faction_nullify") == [4, 3, 3, 3]


def test_faction_nullify_can_cover_the_allies_still_to_come():
    def hps(extend):
        scene = Scene("wei shu wu shu").hands("volley", "faction_nullify")
        return scene.play(f"volley faction_nullify {extend}").hps

    assert (hps("yes"), hps("pass")) == ([4, 4, 3, 4], [4, 4, 3, 3])


@pytest.mark.parametrize(
    ("trick", "saving", "phase"), [("indulgence", "H2", "play"), ("shortage", "C2", "draw")]
)
def test_a_delayed_trick_skips_a_phase_unless_the_judgement_saves(trick, saving, phase):
    assert Scene(FOUR).facing(0, trick).top("S5").turn().noted("skip")[0].name == phase
    saved = Scene(FOUR).facing(0, trick).top(saving).turn()
    assert (saved.noted("skip"), saved[0].judge_zone) == ([], [])


def test_a_judge_zone_holds_no_two_of_a_name():  # K8
    scene = Scene(FOUR).hands("indulgence shortage").facing(1, "indulgence").play("indulgence")
    assert scene.seats_offered == [2, 3]
    assert scene.do("2 shortage").seats_offered == [1, 3]


@pytest.mark.parametrize(("judged", "hp"), [("S2", 1), ("S9", 1), ("S10", 4), ("C5", 4)])
def test_lightning_strikes_on_a_low_spade_or_moves_on(judged, hp):
    scene = Scene(FOUR).hands("lightning").top(judged).play("lightning").phase("judge")
    assert (scene.hps[0], len(scene[1].judge_zone)) == (hp, int(hp == 4))


def test_a_nullified_lightning_moves_on_unjudged():  # K22
    scene = Scene(FOUR).hands("nullify").facing(0, "lightning").phase("judge", "nullify")
    assert (scene.noted("judge"), len(scene[1].judge_zone)) == ([], 1)


def test_a_converted_card_keeps_only_a_shared_colour():  # K24
    def hp(hand):
        scene = Scene(FOUR).wearing(0, "spear").wearing(1, "shield").hands(hand)
        return scene.play("spear 1").hps[1]

    assert (hp("S5_slash C3_slash"), hp("S5_slash H10_slash")) == (4, 3)
