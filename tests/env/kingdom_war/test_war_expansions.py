"""Seven official generals that test the skill interface, and asking an agent about a position."""

import random
from itertools import islice

import pytest

import duwang_agents
from duwang_app.games.kingdom_war.glossary import Glossary
from duwang_app.games.kingdom_war.narrator import WarNarrator
from duwang_env import InputError, load_game
from duwang_env.core.plugin import plugin_of
from duwang_env.kingdom_war_v0 import Game, Position, Skill, effects, replay
from scenes import hero, with_hero
from war_expansions import SEVEN, content
from war_games import check, check_secrets, known


def at(seats):
    return Position(seats, content)


def with_fields(seats, cards):
    position = at(seats).hands(cards)
    effects.put_aside(position[0], "fields", position[0].hand[:])
    return position


@pytest.mark.parametrize(
    ("pair", "hp", "yin_yang"),
    [
        ("deng_ai+cao_cao", 3, True),
        ("deng_ai+guo_jia", 3, False),
        ("cao_cao+deng_ai", 4, False),
        ("jiang_wei+liu_bei", 4, False),
        ("liu_bei+jiang_wei", 3, True),
    ],
)
def test_hp_depends_on_the_post(pair, hp, yin_yang):
    position = at(f"?{pair} wu qun").phase("start", "both")
    assert (position[0].max_hp, "yin_yang" in position[0].markers) == (hp, yin_yang)


def test_a_skill_may_be_hp_alone_and_a_plain_general_loses_it():
    sturdy = with_hero(Skill("sturdy", "setup", only_as="deputy", hp=2))
    assert Position("wei+hero shu wu", sturdy).hps[0] == 5
    assert Position("hero shu wu", sturdy).hps[0] == 4
    assert Position("wei+hero shu wu", sturdy.with_plain("hero")).hps[0] == 4


@pytest.mark.parametrize(("judged", "moves", "distance"), [("S5", "yes yes", 1), ("HK", "yes", 2)])
def test_deng_ai_tills_a_field_when_he_loses_a_card_out_of_turn(judged, moves, distance):
    position = at("shu deng_ai wu qun").hands("slash", "dodge").top(judged)
    assert position.play(f"slash 1 dodge {moves}")[1].distance(position[3]) == distance


def test_deng_ai_as_main_snatches_with_a_field_which_then_gives_no_reach():
    position = with_fields("deng_ai shu wu qun shu wu", "S5 S7").hands("", *["dodge"] * 5)
    assert position.play("jixi S5").seats_offered == [1, 2, 4, 5]
    assert position.do("2").hand(0) == ["dodge"] and len(position[0].pile("fields")) == 1
    assert not with_fields("wei+deng_ai shu wu", "S5").hands("", "dodge").play().offers("jixi")


def test_deng_ai_as_deputy_gives_a_hurt_ally_a_field():
    position = with_fields("wei+deng_ai wei shu wu", "S5_slash")
    assert position.run(effects.damage(None, position[2])).asked == "done"
    assert position.run(effects.damage(None, position[1]), "yes").hand(1) == ["slash"]


@pytest.mark.parametrize(("answer", "hp"), [("slash", 3), ("pass", 4)])
def test_jiang_wei_provokes_a_slash_or_strips_a_card(answer, hp):
    position = at("jiang_wei wei wu qun").hands("", "slash").play("tiaoxin")
    assert position.seats_offered == [1, 3]
    assert (position.do(f"1 {answer}").hps[0], position.sizes[1]) == (hp, 0)


@pytest.mark.parametrize(("main", "seen"), [("shu", 3), ("zhuge_liang", 5)])
def test_jiang_wei_as_deputy_gazes_at_the_stars_or_helps_his_main_to(main, seen):
    position = at(f"{main}+jiang_wei wei wu").phase("start", "yes pass")
    assert [each.amount for each in position.noted("peek")] == [seen]
    assert position.asked == "done"


@pytest.mark.parametrize(
    ("seats", "able"), [("shu jiang_wei wei wu", 1), ("shu wei jiang_wei wu", 0)]
)
def test_jiang_wei_as_main_nullifies_in_the_turns_of_his_queue(seats, able):
    position = at(seats).hands("windfall", "S5", "S7").play("windfall")
    assert position.offers("tianfu") == able


@pytest.mark.parametrize(("moves", "drew"), [("pass yes", 2), ("slash 1", 0)])
def test_jiang_wan_and_fei_yi_draw_after_a_peaceful_turn(moves, drew):
    position = at("jiang_wan_fei_yi wei wu").hands("slash").play(moves.removesuffix(" yes"))
    before = position.sizes[0]
    assert position.phase("discard", "yes" if drew else "").sizes[0] - before == drew


def test_jiang_wan_and_fei_yi_refill_an_allys_empty_hand():
    position = at("wei shu jiang_wan_fei_yi wu").hands("slash", "dodge").play("slash 1 dodge")
    assert position.asked == (2, "skill") and position.do("yes").sizes == [0, 1, 0, 0]


def test_xu_sheng_lets_an_ally_draw_and_discard_before_it_must_dodge():
    position = at("wei wu xu_sheng shu").hands("slash", "peach").top("dodge")
    assert position.play("slash 1 yes peach dodge").hps[1] == 4


def test_li_dian_keeps_exactly_two_of_four_on_top():
    position = at("li_dian shu wu").top("slash dodge peach wine").phase("draw", "yes")
    assert not position.offers("pass") and not position.do("wine").offers("pass")
    assert position.do("dodge").hand(0) == ["dodge", "wine"]
    depths = [depth for depth, _ in position.game.view(0).peeked]
    assert depths == [position.game.view(0).pile - 2, position.game.view(0).pile - 1]


def test_li_dian_makes_peace_for_each_point_dealt_or_taken():
    position = at("li_dian shu wu")
    assert position.run(effects.damage(position[0], position[1], 2), "yes yes").sizes == [2, 2, 0]
    assert position.run(effects.damage(position[2], position[0]), "yes").sizes == [3, 2, 1]


@pytest.mark.parametrize(("hand", "hp"), [("S5_slash C2_slash", 3), ("S5_slash H2_dodge", 2)])
def test_xun_you_uses_his_hand_as_a_trick_whose_colour_counts(hand, hp):
    position = at("xun_you jia_xu wu").hands(hand).hp(3, 3).play("qice duel 1")
    assert position.hps[1] == hp  # Jia Xu's Weimu cancels a black trick
    assert position.sizes[0] == 0 and position.asked == (0, "change_deputy")


def test_xun_yous_trick_is_made_of_cards_and_needs_one_for_each_target():
    position = at("xun_you cao_cao wu qun").hands("slash dodge").play("qice")
    assert position.offers("duel") and not position.offers("barbarians")
    assert position.do("duel 1 yes").hand(1) == ["dodge", "slash"]  # Cao Cao takes what hurt him
    assert at("xun_you wu qun").hands("slash dodge").play("qice").offers("barbarians")


@pytest.mark.parametrize(("hand", "moves"), [("slash", "1"), ("slash dodge", "1 2")])
def test_xun_you_chains_no_more_seats_than_he_had_cards(hand, moves):
    position = at("xun_you wu qun").hands(hand).play(f"qice iron_chain {moves}")
    assert position.asked == (0, "change_deputy")
    assert [each.index for each in position[0].everyone() if each.chained] == [1, 2][
        : len(hand.split())
    ]


def test_hand_cards_that_may_not_be_used_make_no_trick():
    position = at("xun_you wu qun").hands("slash")
    position[0].silenced = True
    assert position.run(effects.use_as(position[0], "windfall", position[0].hand)).sizes[0] == 1


@pytest.mark.parametrize(("drawn", "left"), [("S7_slash", 0), ("H2_dodge", 1)])
def test_xun_you_punishes_with_a_hand_of_one_colour(drawn, left):
    position = at("xun_you shu wu").hands("S5_slash", "peach").top(drawn)
    assert position.run(effects.damage(position[1], position[0]), "yes").sizes[:2] == [2, left]


def test_fa_zheng_repays_a_blow_and_a_peach():
    position = at("shu wei fa_zheng wu").hands("", "dodge", "", "peach").top("wine").hp(4, 4, 1)
    position.run(effects.damage(position[1], position[2]), "peach")
    assert position.hand(3) == ["wine"] and position.do("pass").hps == [4, 3, 1, 4]
    assert position.hp(4, 4, 3).run(effects.damage(position[1], position[2]), "dodge").hand(2)


def test_fa_zheng_lets_an_ally_buy_a_skill_for_the_turn():
    position = at("shu wei fa_zheng guan_yu wu qun").hands("dodge dodge dodge dodge slash slash")
    position.top("S5_plus_mount C5_plus_mount").turn("xuanhuo dodge dodge")
    assert not position.offers("wusheng")  # Guan Yu has it
    position.do("paoxiao slash 1 slash 1")
    assert (position.hps[1], position.sizes[2]) == (2, 1) and not position.offers("xuanhuo")
    assert position[0].has_skill("paoxiao")
    assert not position.do("pass")[0].has_skill("paoxiao")


@pytest.mark.parametrize(
    "seats", ["shu ?fa_zheng wei wu", "wei fa_zheng shu wu", "fa_zheng shu wu qun"]
)
def test_a_hidden_fa_zheng_gives_no_action_nor_does_he_to_an_enemy_or_himself(seats):
    assert not at(seats).hands("slash slash").play().offers("xuanhuo")


def test_an_action_that_is_given_is_renewed_in_an_extra_play_phase():
    position = (
        at("shu fa_zheng wei wu").hands("dodge dodge dodge dodge").turn("xuanhuo dodge dodge")
    )
    effects.extra_phase(position.do("tieqi")[0], "play")
    assert position.do("pass").offers("xuanhuo")


def test_a_lasting_grant_stays_until_it_is_revoked():
    def teach(me, event):
        effects.grant_skill(me, "mashu", lasting=True)
        effects.grant_skill(me, "mashu")

    position = hero("end", teach, grants=("mashu",)).hands("", "slash").turn("pass")
    assert position.asked == (1, "play") and position[0].distance(position[2]) == 1
    effects.revoke_skill(position[0], "mashu")
    assert position[0].distance(position[2]) == 2
    with pytest.raises(InputError, match="no skill grants 'qicai'"):
        effects.grant_skill(position[0], "qicai")
    with pytest.raises(InputError, match="nearest known one is 'mashu'"):
        hero("end", teach, grants=("mashuu",))


def test_a_mount_that_is_both_fills_both_slots():
    position = (
        at("wei shu wu qun").wearing(0, "plus_mount minus_mount").hands("chariot DK_minus_mount")
    )
    assert position.play("chariot").worn(0) == ["chariot"]
    me, far = position[0], position[2]
    assert (me.distance(far), far.distance(me)) == (1, 3) and not me.has_room(me.hand[0])
    assert position.do("minus_mount").worn(0) == ["minus_mount"]


def test_choices_marks_and_piles_have_chinese_names():
    mine = Skill("mine", "end", print, choices={"yield_up": "让步"})
    words = plugin_of(load_game("kingdom-war")).presenter().words
    chinese, english = (WarNarrator(content, words(language)) for language in ("zh", "en"))
    names = "fields", "changed", "duel", "paoxiao"
    assert list(map(chinese.name, names)) == ["田", "已变更", "决斗", "咆哮"]
    assert english.name("fields") == "Fields" and "咆哮" in chinese.name("granted_paoxiao")
    assert WarNarrator(with_hero(mine), words("zh")).name("yield_up") == "让步"


def test_help_explains_a_granted_skill_and_hp_by_post():
    words = plugin_of(load_game("kingdom-war")).presenter().words("en")
    glossary, position = Glossary(content, WarNarrator(content, words)), at("shu wei wu")
    effects.grant_skill(position[1], "paoxiao")
    (topic,) = glossary.topics(position.game.view(0))
    assert words("text.paoxiao") in str(topic) and "printed HP -1" in glossary.explain("deng_ai")


SEATED = {
    0: ("deng_ai", "li_dian"),
    1: ("fa_zheng", "jiang_wei"),
    2: ("xun_you", "cao_cao"),
    3: ("jiang_wan_fei_yi", "liu_bei"),
    4: ("xu_sheng", "ding_feng"),
}


def random_moves(seed):
    game, chance = (
        Game({"seats": 5}, seed=seed, content=content, generals=SEATED),
        random.Random(seed),
    )
    while not game.outcome:
        yield game
        game.play(chance.choice(game.legal))


def test_games_with_them_copy_resample_and_replay_and_leak_nothing():
    assert set(SEVEN) <= {name for pair in SEATED.values() for name in pair}
    chance, granted = random.Random(0), 0
    for seed in range(3):
        for step, game in enumerate(islice(random_moves(seed), 300)):
            has_grant = any(name.startswith("granted_") for name in game._table.owner.marks)
            if step % 25 and not has_grant:
                continue
            granted += has_grant
            check_secrets(game, chance)
            check(world := game.resample(seat := chance.randrange(5), step))
            assert known(world, seat) == known(game, seat)
            assert [s.max_hp for s in world._table.seats] == [
                sum(g.hp_as[p.name] for g, p in zip(s.drafted, s.posts, strict=True)) // 2
                for s in world._table.seats
            ]
        assert replay(game.record(), content=content).game.legal == game.legal
    assert granted


@pytest.mark.parametrize("name", ["heuristic", "master"])
def test_our_agents_play_them(name):
    agent = duwang_agents.load(name, game="kingdom-war", content=content, seed=0)
    position = at("xun_you shu wu").hands("slash").play("qice")
    assert position.offers(position.move_of(agent))
    position = at("shu fa_zheng wu qun").hands("slash slash slash").play("xuanhuo slash slash")
    assert position.offers(position.move_of(agent))


@pytest.mark.parametrize(
    "agent", ["heuristic", "master", duwang_agents.load("heuristic", game="kingdom-war")]
)
def test_an_agent_says_what_it_would_do_in_a_position(agent):
    position = Position("wei wei shu wu").hands("peach").hp(4, 1)
    assert position.run(effects.lose_hp(position[1])).move_of(agent) == "H4_peach"
    position = Position("wei wei wu shu").hands("slash").play("slash")
    assert position.move_of(agent) == "seat_3" and position.do("seat_3").hps[3] == 3
    with pytest.raises(InputError, match="nobody is asked"):
        position.move_of(agent)
    with pytest.raises(InputError, match="cannot see its own kingdom"):
        Position("?wei shu wu").phase("start").move_of(agent)


def test_a_position_has_the_spaces_of_its_content_however_small():
    few = content.extended({"generals": {each.name: False for each in content.generals[1:]}})
    seen = Position("wei shu wu", few).game.observe(0)["observation"]
    assert seen in load_game("kingdom-war", content=few).observation_space
