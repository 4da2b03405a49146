"""A scenario for each rule of the redesign (K25 to K49), and its examples E1 to E8."""

import pytest

from duwang_env import InputError
from duwang_env.kingdom_war_v0 import (
    Member,
    cavalry,
    effects,
    faction_of,
    lone_soldier,
    queues,
    sieges,
)
from scenes import Scene

FOUR, FENCE = "wei shu wu qun", "meng_da+xiahou_ba"


def ring(text):
    """A is a Wei/Shu fence-sitter and ? has no faction; + is mounted, ~ exiled and ! dead."""
    names = {"A": "shu/wei:9", "?": None}
    return [
        Member(
            names.get(name := each.strip("+~!"), name), "!" not in each, "~" in each, "+" in each
        )
        for each in text.split()
    ]


def besieged(text):
    return [siege.besieged for siege in sieges(ring(text))]


@pytest.mark.parametrize(("once", "held"), [(False, ["pair"]), (True, [])])
def test_k25_a_seat_holds_one_marker_of_a_kind(once, held):
    scene = Scene(FOUR, markers_once=once)
    effects.gain_marker(scene[0], "pair")
    effects.gain_marker(scene[0], "pair")
    assert scene.play("pair_draw")[0].markers == []
    effects.gain_marker(scene[0], "pair")
    assert scene[0].markers == held


def test_k26_formations_need_three_alive_and_a_faction():
    assert (queues(ring("wei+ wei+ shu!")), cavalry(ring("wei+ wei+ shu!"))) == ([], [])
    assert (queues(ring("wei ? wei ? ?")), besieged("wei ? wei wei")) == ([], [])


def test_k27_a_queue_runs_round_the_ring_and_over_the_dead():
    assert queues(ring("wei shu shu wei wu! wei")) == [(1, 2), (3, 5, 0)]


def test_k28_a_siege_needs_four_alive():
    assert sieges(ring("wei shu wei ?")) == [(1, (0, 2))]
    assert besieged("wei shu wei wu!") == []


@pytest.mark.parametrize(
    ("text", "lone"),
    [("wei wei shu", 2), ("wei shu wu", None), ("wei ? ?", None), ("wei shu", None)],
)
def test_k29_there_is_at_most_one_lone_soldier(text, lone):
    assert lone_soldier(ring(text)) == lone


def test_k30_every_member_of_cavalry_is_mounted():
    assert cavalry(ring("wei+ wei+ wei shu+ shu+ wu+")) == [3, 4]


def commanded(card, hand="", moves="obey", target="shu", **options):
    """Seat 0 turns up `card` for seat 1, at 3 HP."""
    scene = Scene(f"jia_xu {target} wu wei", **options).hands("", hand).hp(3, 3).top(card)
    return scene.play(f"jia_xu 1 {moves}")


def test_k31_ace_to_three_is_tribute_and_diamonds_draw():
    scene = commanded("D3", "HJ_dodge HK_dodge")
    assert (scene.sizes[:2], scene.hps[1]) == ([2, 2], 2)


@pytest.mark.parametrize(("card", "face_down"), [("H4", True), ("S5", False)])
def test_k31_four_and_five_flip_and_fill_the_hand(card, face_down):
    scene = commanded(card, "dodge")
    assert (scene.sizes[1], scene[1].face_down) == (5, face_down)


def test_k31_six_to_eight_bar_hand_cards_and_their_conversion():
    scene = commanded("D7", "dodge slash", target="zhao_yun").hands("slash")
    assert scene.play("slash 1").hps[1] == 2


def test_k31_clubs_discard_two_or_nothing():
    assert [commanded("C8", hand).sizes[1] for hand in ("dodge dodge", "dodge")] == [0, 1]


def test_k31_the_issuer_may_discard_a_hand_card_instead():
    scene = Scene("jia_xu shu wu").hands("S7_slash").play("jia_xu 1 slash obey")
    assert (scene.sizes[0], scene[1].silenced, scene[1].face_down) == (0, True, True)


def test_k32_nine_and_ten_disable_only_a_revealed_skill():
    assert commanded("H9", target="guo_jia").game.view(0).seats[1].disabled == ("guo_jia",)
    assert commanded("H9", target="?guo_jia").noted("disable") == []
    scene = commanded("H9", target="guo_jia").hands("slash").play("slash 1")
    assert scene.asked == "done"


def test_k32_jack_to_king_force_a_slash_on_a_nearest_seat():
    scene = commanded("HJ", "slash")
    assert scene.game.legal == ("seat_0", "seat_2")
    assert scene.do("2").hps == [3, 4, 3, 4]


def test_k33_a_refusal_replaces_both_effects():
    scene = commanded("SA", "dodge dodge", "refuse")
    assert (scene.sizes[:2], scene.hps[1], scene[1].face_down) == ([2, 2], 3, False)


def test_k34_the_tables_can_be_changed():
    scene = commanded("SA", command_table={"A": "silence", "S": "heal"})
    assert (scene[1].silenced, scene.hps[1], scene[1].face_down) == (True, 4, False)


def test_k35_the_eggs_need_the_option_and_the_draw_pile():
    assert commanded("lightning", command_eggs=True).hps[1] == 1
    assert commanded("lightning").hps[1] == 2
    scene = Scene("jia_xu shu wu", command_eggs=True).hands("lightning")
    assert scene.play("jia_xu 1 lightning obey").hps[1] == 3


@pytest.mark.parametrize("answer", ["obey", "refuse"])
def test_k35_the_jade_seal_changes_the_deputy_either_way(answer):
    assert commanded("jade_seal", moves=answer, command_eggs=True).asked == (1, "new_deputy")


def test_k36_three_gifts_a_turn_and_equipment_is_worn():
    scene = Scene(FOUR).hands("vine H2_dodge D6_dodge D2_peach").play("vine gift 1 H2 2 D6 2")
    assert (scene.worn(1), scene.sizes, scene.asked) == (["vine"], [1, 0, 2, 0], "done")
    assert scene.game.view(3).seats[2].hand == ("H2_dodge", "D6_dodge")


@pytest.mark.parametrize(("taker", "drawn"), [(1, 0), (2, 1), (3, 0)])
def test_k36_a_gift_between_big_and_small_draws_a_card(taker, drawn):
    assert Scene("wei wei shu ?wu").hands("H2_dodge").play(f"dodge {taker}").sizes[0] == drawn


def test_k37_a_new_deputy_is_one_of_three_that_share_the_kingdom():
    scene = Scene("?meng_da+guan_yu wu qun")
    scene.run(effects.change_deputy(scene[0]))
    assert [("shu" in general.factions) for general in scene[0].offer] == [True] * 3
    pool, chosen = len(scene.table.pool), scene.game.legal[1]
    assert scene.do(chosen).game.view(1).seats[0].generals == ("meng_da", chosen)
    assert "guan_yu" in map(str, scene.table.pool)
    assert (scene[0].faction, len(scene.table.pool)) == ("shu", pool)


def test_k37_with_nobody_eligible_the_deputy_stays():
    scene = Scene("shu+guan_yu wu qun")
    scene.table.pool = [each for each in scene.table.pool if "shu" not in each.factions]
    assert scene.run(effects.change_deputy(scene[0]))[0].deputy.general.name == "guan_yu"


def test_k38_a_swap_needs_real_deputies_and_comes_once_a_turn():
    scene = Scene("shu shu shu ?shu wei wu qun wei")
    effects.remove_general(scene[2], scene[2].deputy)
    assert effects.swap_partners(scene[0]) == [scene[1]]
    effects.swap_deputies(scene[0], scene[1])
    assert effects.swap_partners(scene[0]) == []


def test_k39_nothing_touches_an_exiled_seat():
    scene = Scene("wei guo_jia wu qun").hands("H4_fire_slash volley H2_dodge", "nullify").hp(4, 2)
    scene[1].chained = scene[2].chained = True
    effects.exile(scene[1])
    assert scene.play("dodge").seats_offered == [2, 3]
    scene.do("3 fire_slash 2 volley pass")
    effects.heal(scene[1])
    effects.draw(scene[1], 2)
    effects.discard(scene[1], scene[1].hand)
    scene.run(effects.lose_hp(scene[1]))
    assert (scene.hps, scene.hand(1), scene[1].chained) == ([4, 2, 2, 3], ["nullify"], True)


def test_k39_exile_ends_with_the_turn():
    scene = Scene("zuo_ci shu wu").top("HJ_dodge HK_dodge").turn("yes 1")
    assert (scene.table.owner.index, scene[1].exiled, scene.sizes[1]) == (1, False, 2)


def test_k40_an_exiled_seat_counts_only_in_head_counts():
    assert lone_soldier(ring("wei wei~ shu")) == 2
    assert cavalry(ring("wei+ wei+ wei~ shu")) == [0, 1]
    scene = Scene("wei shu wu").hands("slash").hp(4, 1).wearing(2, "jade_seal")
    effects.exile(scene[2])
    assert (scene.table.big(), scene.play("slash").game.outcome) == (set(), None)


def reshuffled(scene):
    scene.table.pile, scene.table.discards = [], scene.table.discards + scene.table.pile
    effects.draw(scene[0], 1)
    return scene


def test_k41_last_stand_begins_with_the_turn_after_the_reshuffle():
    scene = reshuffled(reshuffled(reshuffled(Scene("wei shu wu"))))
    assert not scene.table.last_stand
    assert scene.turn().table.last_stand


def test_k42_in_last_stand_only_the_pair_marker_is_a_peach():
    scene = Scene("wei shu hua_tuo wu").hands("peach slash", "", "H6_peach").hp(2, 2)
    scene.table.last_stand = True
    effects.gain_marker(scene[3], "pair")
    assert scene.play("peach slash 1").asked == (3, "rescue")
    assert scene.do("pair_peach").hps[:2] == [2, 1]


@pytest.mark.parametrize(
    ("main", "deputy", "faction"),
    [
        ("wei shu", "shu", "shu"),
        ("wei shu", "wei wu", "wei"),
        ("careerist", "wu", "careerist:2"),
        ("wei shu", "shu wei", "shu/wei:2"),
    ],
)
def test_k43_k45_a_faction_is_what_the_generals_share(main, deputy, faction):
    assert faction_of(main.split(), deputy.split(), 2, [], 6) == faction


def test_k44_two_soldiers_keep_the_faction():
    scene = Scene("meng_da+shu wei wu")
    for post in scene[0].posts:
        effects.remove_general(scene[0], post)
    seen = scene.game.view(1).seats[0]
    assert (seen.generals, seen.faction) == (("soldier", "soldier"), "shu")


def test_k46_a_fence_sitter_kills_for_a_reward_and_wins_alone():
    scene = Scene(f"{FENCE} wei shu").hands("volley").hp(4, 1, 1).play("volley")
    assert (scene.sizes[0], scene.game.outcome.rewards) == (1, (1, -1, -1))


def test_k47_a_fence_sitter_is_covered_but_is_nobody_s_chosen_ally():
    scene = Scene(f"wei {FENCE} shu wu").wearing(0, "six_swords")
    assert (scene[1].range(), scene[0].allies(), scene[1].all_allies()) == (
        2,
        [scene[0]],
        [scene[1]],
    )
    assert (besieged("wei A wei wu"), besieged("wei wu A qun")) == ([3], [1, 3])
    assert (lone_soldier(ring("wei wei A wu")), lone_soldier(ring("wu wu A"))) == (3, 2)


def test_k48_a_careerist_general_is_revealed_first_and_its_marker_is_any_other():
    scene = Scene("?zhong_hui+huang_gai wei shu").phase("start")
    assert scene.game.legal == ("pass", "main", "both")
    scene.play("huang_gai")
    assert [event.name for event in scene.noted("reveal")] == ["zhong_hui", "huang_gai"]
    assert all(map(scene.offers, ["vanguard", "yin_yang", "pair_draw", "pair_peach"]))
    assert scene.do("pair_peach")[0].markers == []


def test_e1_a_fence_sitter():
    scene = Scene(f"wei {FENCE} wei wei shu wu").hands("rest").play("rest")
    assert scene.noted("use")[0].targets == (0, 1, 2, 3)
    assert scene[3].faction == "wei"
    assert queues(ring("wei A shu wu")) == [(0, 1), (1, 2)]
    assert cavalry(ring("wei+ A wei+ wu")) == [0, 2]
    for seats in (f"wu wei wei {FENCE}", f"{FENCE} wei wei wu"):
        assert Scene(seats).hands("slash").hp(4, 1).play("slash 1").sizes[0] == 2
    assert Scene(f"{FENCE} wu wei").hands("slash").hp(4, 1).play("slash 1").game.outcome is None


def invited():
    scene = Scene("wei shu shu zhong_hui wei").hands("slash").hp(4, 1)
    assert lone_soldier(scene.table.seats) == 3
    return scene.play("slash 1 yes")


def test_e2_k49_a_recruit_joins_and_wins_with_the_careerist():
    scene = invited()
    assert (lone_soldier(scene.table.seats), scene.asked) == (None, (2, "join"))
    assert (scene.do("yes")[2].faction, scene[2].markers) == ("careerist:3", [])
    assert scene.table.admitted.count("shu") == 2
    for seat in (0, 4):
        scene.run(effects.lose_hp(scene[seat], 4))
    assert scene.game.outcome.rewards == (-1, -1, 1, 1, -1)


def test_e3_a_refusal_spends_recruit():
    scene = invited().do("pass")
    assert (scene[2].faction, scene.game.view(0).seats[3].spent) == ("shu", ("recruit",))


def test_e4_lightning_passes_over_an_exiled_seat():
    scene = Scene("wei shu wu").facing(0, "lightning").top("H2")
    effects.exile(scene[1])
    assert [len(seat.judge_zone) for seat in scene.phase("judge").table.seats] == [0, 0, 1]


def test_e5_no_recruit_with_two_alive():
    scene = Scene("wei wei zhong_hui wu")
    for seat in (3, 1):
        scene.run(effects.lose_hp(scene[seat], 4))
        assert scene.asked == "done"


def test_e6_exile_makes_new_formations():
    assert (besieged("wei shu wei wu"), queues(ring("wei shu wei wu"))) == ([1, 3], [])
    assert (besieged("wei shu~ wei wu"), queues(ring("wei shu~ wei wu"))) == ([3], [(0, 2)])


def test_e7_a_clause_that_cannot_be_done_is_skipped():
    scene = commanded("H2", "peach")
    assert (scene.sizes[1], scene.hps[1], len(scene.noted("lose_hp"))) == (1, 3, 1)


def test_e8_last_stand_is_tested_only_at_a_reshuffle():
    scene = reshuffled(reshuffled(Scene("wei shu wu")))
    scene.run(effects.lose_hp(scene[1], 4))
    assert not scene.turn().table.last_stand
    assert reshuffled(scene).turn().table.last_stand


def test_k48_a_passive_deputy_can_be_revealed_behind_a_careerist_main():
    scene = Scene("?zhong_hui+zhang_fei wei wu").play("deputy")
    assert [event.name for event in scene.noted("reveal")] == ["zhong_hui", "zhang_fei"]


def test_k48_both_markers_can_raise_the_hand_limit():
    scene = Scene("wei shu wu").hands("dodge " * 8)
    scene[0].markers = ["yin_yang", "careerist"]
    assert scene.phase("discard", "yes yes").asked == "done" and scene.sizes[0] == 8


def test_the_pure_functions_refuse_a_misspelt_faction():
    with pytest.raises(InputError, match="careerist:2"):
        Member("careerist")
    with pytest.raises(InputError, match="a list of factions"):
        faction_of("wei", "wei", 0, [], 6)
