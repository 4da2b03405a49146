"""A scenario for each rule of the base game (K1 to K20)."""

from itertools import combinations

import pytest

from duwang_env.kingdom_war.factions import can_pair
from duwang_env.kingdom_war_v0 import (
    CardKind,
    Content,
    Game,
    Member,
    Options,
    big_factions,
    effects,
)
from scenes import CONTENT, Scene

FOUR = "wei shu wu qun"


def drafted(**options):
    game = Game(Options(**options), seed=3)
    while game.view("spectator").phase == "draft":
        game.play(game.legal[0])
    return game


@pytest.mark.parametrize("size", [5, 6])
def test_k1_each_seat_drafts_a_pair_and_the_rest_are_the_pool(size):
    assert len(Game(Options(draft_size=size), seed=3).view(0).offer) == size
    game = drafted(seats=8, draft_size=size)
    assert game.view(0).pool == 32
    assert all(can_pair(*(g.factions for g in seat.drafted)) for seat in game._table.seats)


def test_k1_any_five_generals_hold_a_pair():
    kinds = {general.factions for general in Content.standard().generals}
    for five in combinations([*kinds, ("careerist",)], 5):
        assert any(can_pair(a, b) or can_pair(b, a) for a, b in combinations(five, 2))


def test_k2_hp_is_half_the_sum_and_everyone_draws_four():
    assert Scene("guan_yu+zhang_fei guo_jia+cao_cao lu_xun+lu_su").hps == [4, 3, 3]
    view = drafted().view("spectator")
    assert (view.turn_owner, {seat.hand_size for seat in view.seats}) == (0, {4})


def test_k3_a_hidden_general_gives_no_passive_skill_until_it_is_revealed_in_play():
    scene = Scene("?zhang_fei wei wu").hands("slash slash").play("slash 1")
    assert (scene.game.legal, scene[0].faction, scene[0].female) == (("pass", "main"), None, None)
    assert scene.do("main slash 1").hps[1] == 2


def test_k3_using_a_skill_reveals_its_general():
    scene = Scene("?wu+da_qiao wei shu").hands("D7_dodge").play("da_qiao 1")
    assert (scene.game.view(1).seats[0].generals, scene[0].female) == (("?", "da_qiao"), True)
    assert scene.phase("start", "main")[0].female is False


def test_k3_conditions_are_tested_before_the_reveal():
    assert Scene("?shu+jiang_wei shu wei wu").phase("end").asked == "done"


def test_k4_a_seat_with_no_faction_has_no_other_ally():
    scene = Scene("?wei wei ?wei wu")
    assert scene[0].allies() == [scene[0]]
    assert scene.phase("start", "deputy")[0].allies() == [scene[0], scene[1]]


def test_k5_a_kingdom_admits_half_the_seats_its_dead_included():
    scene = Scene("?wei wei wei shu wu").hands("slash").hp(4, 1).play("slash 1")
    scene.phase("start", "main")
    assert (scene[0].faction, scene[0].markers) == ("careerist:0", ["careerist"])


@pytest.mark.parametrize(
    ("ring", "big"),
    [("wei shu wu", ""), ("wei wei shu", "wei"), ("wei wei shu shu wu", "wei shu")],
)
def test_k6_the_largest_factions_are_big(ring, big):
    dead = [Member("wu", alive=False)] * 3
    assert big_factions([*map(Member, ring.split()), *dead]) == set(big.split())


def test_k7_a_turn_draws_two_allows_one_slash_and_discards_down_to_hp():
    scene = Scene(FOUR).hands("slash slash dodge").hp(2).top("HJ_dodge HK_dodge").turn("slash 1")
    assert not scene.offers("slash")
    assert scene.do("pass dodge dodge").sizes[:2] == [2, 2]
    assert scene.table.owner.index == 1


def test_k7_delayed_tricks_resolve_newest_first():
    scene = Scene(FOUR).facing(0, "indulgence shortage").phase("judge")
    assert [event.name for event in scene.noted("resolve")] == ["shortage", "indulgence"]


def test_k7_the_play_phase_ends_after_200_actions():
    kind = CardKind("echo", "basic", recast=True)
    content = CONTENT.extended({"deck": {"echo": "S2 " * 300}}, kinds=[kind])
    scene = Scene(FOUR, content).hands("echo").top("echo " * 250).play("echo " * 199)
    assert scene.asked == (0, "play")
    assert scene.do("echo").asked == "done"


def test_k8_whoever_takes_a_card_picks_a_visible_one_or_the_hand():
    scene = Scene(FOUR).hands("snatch", "dodge peach").wearing(1, "axe").play("snatch")
    assert scene.game.legal == ("hand", "D5_axe")


def test_k9_an_empty_pile_is_made_from_the_discards_or_the_game_is_drawn():
    scene = Scene(FOUR)
    scene.table.pile, scene.table.discards = [], scene.table.pile[:3]
    assert (scene.phase("draw").sizes[0], scene.table.reshuffles) == (2, 1)
    assert scene.phase("draw").game.outcome == ("no_cards", None, (0, 0, 0, 0))


def test_k10_distance_skips_the_dead():
    scene = Scene("wei shu wu qun wei").hands("slash").hp(4, 1)
    assert scene[0].distance(scene[2]) == 2
    assert scene.play("slash 1")[0].distance(scene[2]) == 1


def test_k11_dying_comes_before_the_source_s_and_then_the_target_s_effects():
    scene = Scene("zhang_ren guo_jia wu").hands("slash", "peach").hp(4, 1)
    scene.play("slash 1 peach yes yes")
    steps = [e.name for e in scene.game.events(0) if e.kind in ("damage", "use", "skill")]
    assert steps == ["slash", "normal", "peach", "zhang_ren", "guo_jia"]


def test_k11_losing_hp_is_not_damage():
    scene = Scene("guo_jia shu wu")
    assert (scene.run(effects.lose_hp(scene[0])).hps[0], scene.asked) == (2, "done")


def chained(*seats):
    scene = Scene("wei shu wu qun wei")
    for seat in seats:
        scene[seat].chained = True
    return scene


def test_k12_elemental_damage_spreads_through_chains():
    scene = chained(1, 2, 3, 4).hands("H4_fire_slash").wearing(1, "vine").wearing(3, "silver_lion")
    assert scene.play("fire_slash 1").hps == [4, 2, 2, 3, 2]
    assert not any(seat.chained for seat in scene.table.seats)


def test_k12_comes_after_the_first_seats_skills():
    scene = Scene("wei lu_xun shu qun").hands("H4_fire_slash")
    scene[1].chained = scene[2].chained = True
    assert scene.play("fire_slash 1").asked == (1, "skill") and scene[1].chained
    assert scene.do("yes").hps[2] == 3  # it spreads, though he has exiled himself
    assert (scene[1].chained, scene[2].chained) == (True, False)


def test_k12_normal_damage_does_not():
    scene = chained(1, 2).hands("slash").play("slash 1")
    assert (scene.hps[2], scene[1].chained) == (4, True)


def test_k13_anyone_may_give_peaches_but_wine_saves_only_its_holder():
    scene = Scene(FOUR).hands("C9_wine slash", "D9_wine", "S9_wine peach").hp(4, 1)
    scene.play("wine slash 1 wine")
    assert scene.game.legal == ("pass", "H4_peach")
    assert (scene.do("peach").hps[1], scene[1].alive) == (1, True)


def test_k14_the_dead_are_revealed_and_lose_their_cards():
    scene = Scene("wei ?guan_yu+zhang_fei wu").hands("slash", "duel").wearing(1, "axe").hp(4, 1)
    dead = scene.facing(1, "indulgence").play("slash 1").game.view(2).seats[1]
    assert (dead.generals, dead.faction) == (("guan_yu", "zhang_fei"), "shu")
    assert (dead.hand_size, dead.equipment, dead.judge_zone, dead.markers) == (0, (), (), ())


def test_k14_a_turn_ends_with_its_owner():
    scene = Scene("huang_gai+su_fei wei shu").hp(1).turn("huang_gai")
    assert (scene.table.owner.index, scene.sizes[0]) == (1, 0)


@pytest.mark.parametrize(
    ("seats", "hand"),
    [
        ("wei shu shu shu wu qun", 4),
        ("wei shu ?shu wu", 2),
        ("wei wei shu wu", 0),
        ("zhong_hui shu wu qun", 4),
        ("?wei shu wu qun", 1),
    ],
)
def test_k15_a_kill_is_rewarded_or_punished(seats, hand):
    assert Scene(seats).hands("slash HJ_dodge").hp(4, 1).play("slash 1").sizes[0] == hand


def test_k16_the_last_faction_wins_with_its_dead_and_its_hidden():
    scene = Scene("wei shu ?wei wei wu qun").hands("volley").hp(4, 1, 4, 1, 1, 1).play("volley")
    assert scene.game.outcome == ("victory", "wei", (1, -1, 1, 1, -1, -1))


def test_k16_play_goes_on_while_a_hidden_seat_would_be_a_careerist():
    scene = Scene("wei shu ?wei").hands("slash").hp(4, 1).play("slash 1")
    assert (scene.game.outcome, scene[2].faction) == (None, None)


def test_k17_a_face_down_seat_skips_a_turn_that_still_counts():
    scene = Scene(FOUR, max_turns=2)
    effects.flip(scene[0])
    assert scene.turn().game.outcome == ("turn_limit", None, (0, 0, 0, 0))
    assert (scene[0].face_down, scene.sizes[0]) == (False, 0)


def test_k18_markers_are_earned_by_revealing():
    scene = Scene("?guan_yu+zhang_fei ?wei ?wu")
    assert scene.phase("start", "main")[0].markers == ["vanguard"]
    assert scene.phase("start", "deputy")[0].markers == ["vanguard", "yin_yang", "pair"]
    assert Scene("?shu wei wu").phase("start", "both")[0].markers == []


def marked(marker, seats="wei ?guan_yu wu"):
    scene = Scene(seats)
    effects.gain_marker(scene[0], marker)
    return scene


def test_k18_vanguard():
    scene = marked("vanguard").hands("dodge").play("vanguard main")
    assert (scene.sizes[0], scene.game.view(0).seats[1].generals[0]) == (4, "guan_yu")


def test_k18_yin_yang():
    assert marked("yin_yang").play("yin_yang").sizes[0] == 1
    scene = marked("yin_yang").hands("dodge dodge dodge").hp(1).phase("discard", "yes")
    assert (scene.sizes[0], scene[0].markers) == (3, [])


def test_k18_pair():
    assert marked("pair").play("pair_draw").sizes[0] == 2
    assert marked("pair").hp(1).play("pair_peach").hps[0] == 2
    assert marked("pair").hands("slash").hp(4, 4, 1).play("slash 2 pair_peach").hps[2] == 1


def test_k20_a_removed_general_leaves_a_soldier_and_forfeits_markers():
    scene = Scene("?lu_bu+diao_chan wei wu")
    effects.remove_general(scene[0], scene[0].deputy)
    assert (scene[0].faction, scene[0].female) == ("qun", True)
    assert "diao_chan" in map(str, scene.table.pool)
    assert scene.phase("end").asked == "done"
    assert scene.phase("start", "main")[0].markers == []
