"""What the interface for skills offers beyond what the two rosters use, and what it refuses."""

import ast
import json
import pickle
import random
import sys
from pathlib import Path

import pytest

from duwang_env import InputError, kingdom_war_v0, load_game
from duwang_env.kingdom_war_v0 import (
    CardKind,
    CommandEffect,
    Content,
    Conversion,
    Game,
    IllegalMoveError,
    Member,
    Options,
    Position,
    Seat,
    Skill,
    effects,
    env,
    faction_of,
    queues,
    replay,
    skill,
)
from helpers import ROOT
from scenes import Scene, hero, with_hero
from war_games import check, finished, known, random_game

STANDARD, CLASSIC = Content.standard(), Content.classic()
ROSTERS = [ROOT / "duwang_env" / "kingdom_war" / name for name in ("standard", "classic")]


def seen(game, viewer, field):
    part = game.observe(viewer)["observation"][env(content=game.content).observation_slices[field]]
    return part[part > 0].tolist()


@pytest.mark.parametrize("path", [p for each in ROSTERS for p in each.glob("*.py")], ids=str)
def test_the_rosters_use_only_what_the_manual_offers(path):
    manual = (ROOT / "docs" / "kingdom-war-content.md").read_text(encoding="utf-8")
    of_a_seat = {*dir(Seat), *dir(Position("wei shu wu")[0])}
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert {each.name for each in node.names} <= sys.stdlib_module_names
        elif isinstance(node, ast.ImportFrom) and node.module == "duwang_env.kingdom_war_v0":
            assert {each.name for each in node.names} <= set(kingdom_war_v0.__all__)
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("duwang"):
            # A roster may use the other's helpers, which this test holds to the manual too.
            assert node.module.split(".")[2] in {each.name for each in ROSTERS}
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "do":
            assert node.attr in effects.__all__
        elif isinstance(node, ast.Attribute) and node.attr in of_a_seat - {"__name__"}:
            assert any(f"`{node.attr}{end}" in manual for end in "`(["), node.attr


# Targets


def _redirect(me, event):
    event.target = me.others()[-1]


def _replace(me, event):
    event.use.targets = me.others()[1:]


def _cancel(me, event):
    event.cancelled = True


@pytest.mark.parametrize("moment", ["targeting", "slash", "aim"])
@pytest.mark.parametrize(("effect", "hps"), [(_replace, [4, 4, 3, 3]), (_cancel, [4, 4, 4, 4])])
def test_a_change_of_targets_is_heeded_and_told(moment, effect, hps):
    scene = hero(moment, effect, once_a_game=True).hands("slash").play("slash 1")
    assert scene.hps == hps and len(scene.noted("retarget")) == 1


@pytest.mark.parametrize("moment", ["named", "targeted"])
def test_a_target_can_pass_a_slash_on(moment):
    assert hero(moment, _redirect, "shu hero wu qun").hands("slash").play("slash 1").hps[1:] == [
        4,
        4,
        3,
    ]


def test_what_a_skill_does_to_a_slash_is_for_one_target():
    def sure(me, event):
        event.use.dodgeable, event.use.targets = False, [*event.use.targets, me.others()[1]]

    scene = hero("aim", sure, once_a_game=True).hands("slash", "dodge", "dodge").play("slash 1")
    assert (scene.hps[1], scene.asked) == (3, (2, "dodge"))


# Phases, modifiers and moments that no shipped skill has


def test_an_extra_play_phase_has_its_own_slash():
    def again(me, event):
        effects.extra_phase(me, "play")

    scene = (
        hero("end", again).hands("slash slash").top("dodge dodge").turn("slash 1 pass slash 1 pass")
    )
    assert scene.hps[1] == 2 and scene.table.owner.index == 1


def test_modifiers_of_hand_limit_range_and_points():
    assert (
        hero("hand_limit", lambda me, n: n + 2).hp(1).hands("dodge " * 3).phase("discard").sizes[0]
        == 3
    )
    assert len(hero("range", lambda me, n: n + 1)[0].in_range()) == 3
    scene = hero("points", lambda me, n: n + 9).hands("H2", "H9")
    won = []

    def fight():
        won.append((yield from effects.point_fight(scene[0], scene[1])))

    assert scene.run(fight()).sizes[:2] == [0, 0] and won == [True]


@pytest.mark.parametrize(
    ("moment", "cause", "told"),
    [
        ("gained", lambda me: effects.draw(me, 2), (2, 0)),
        ("lost", lambda me: effects.hand_over(me, me.others()[0], me.cards), (2, 0)),
        ("lost_hp", lambda me: effects.lose_hp(me, 2), (0, 2)),
        ("flipped", effects.flip, (0, 0)),
        ("judged", effects.judge, (1, 0)),
    ],
)
def test_a_change_makes_one_moment_for_its_seat_and_for_watchers(moment, cause, told):
    for whose, seat, times in (("mine", 0, 1), ("mine", 1, 0), ("others", 0, 0), ("anyone", 2, 1)):
        heard = []
        scene = hero(moment, lambda me, e, h=heard: h.append((len(e.cards), e.amount)), whose=whose)
        scene.hands(*[""] * seat, "dodge").wearing(seat, "axe")
        scene.run(cause(scene[seat]))
        assert heard == [told] * times


def test_a_reveal_is_a_moment():
    scene = hero("revealed", lambda me, event: effects.draw(me, 1), "?hero shu wu")
    assert scene.phase("start", "main").sizes[0] == 1


def test_a_reveal_by_using_a_skill_is_heard_in_the_same_turn():
    greet = Skill("greet", "revealed", lambda me, event: effects.draw(me, 1), passive=True)
    scene = hero("turn_ends", lambda me, _: None, "?hero shu wu", passive=False, also=(greet,))
    kinds = [event.kind for event in scene.turn("pass pass yes").game.events(0)]
    assert kinds[kinds.index("reveal") :].index("draw") < kinds[kinds.index("reveal") :].index(
        "turn"
    )


def test_disabling_a_skill_disables_all_its_effects():
    scene = hero("play", print, also=(Skill("far", "range", lambda me, n: 3),))
    assert scene[0].range() == 3
    scene.hands("", "S9").run(effects.command(scene[1], scene[0]), "S9")
    assert scene[0].range() == 1


# Piles and the top of the pile


def test_a_secret_pile_shows_only_its_size_and_can_be_converted():
    store = Skill("store", "as", converts=(Conversion("duel", pile="stash"),))
    scene = hero(
        "end",
        lambda me, e: effects.put_aside(me, "stash", me.hand),
        secret_piles=("stash",),
        also=(store,),
    )
    game = scene.hands("H2_dodge").phase("end").game
    assert game.view(0).seats[0].piles == (("stash", ("H2_dodge",)),)
    assert game.view(1).seats[0].piles == (("stash", ("?",)),) and game.events(1)[-1].cards == (
        "?",
    )
    assert seen(game, 0, "placed_with") and not seen(game, 1, "placed_with")
    assert seen(game, 1, "seat_marks") == [1]
    assert scene.play("mine 1").hps[1] == 3 and not scene[0].pile("stash")


def test_a_seat_knows_where_it_put_a_card_and_who_then_drew_it():
    scene = (
        hero("end", lambda me, event: effects.put_on_top(me, me.hand))
        .hands("H2_dodge")
        .phase("end")
    )
    assert scene.game.view(0).peeked == ((0, "H2_dodge"),) and not scene.game.view(2).peeked
    assert (seen(scene.game, 0, "held_by"), seen(scene.game, 2, "held_by")) == ([9 / 8], [])
    effects.draw(scene[1], 1)
    assert scene.game.view(0).seats[1].hand == ("H2_dodge",) and not scene.game.view(0).peeked


def test_a_look_past_the_end_of_the_pile_shuffles_the_discards_under_it():
    scene = Scene("wei shu wu").top("H2_dodge")
    table = scene.table
    table.pile, table.discards = table.pile[-1:], table.pile[:-1]
    cards = effects.peek(scene[0], 3)
    assert (cards[0].name, len(cards), table.reshuffles) == ("H2_dodge", 3, 1)


def test_a_lasting_mark_outlives_the_turn():
    def note(me, event):
        effects.mark(me, "brief", 2)
        effects.mark(me, "kept", 3, lasting=True)

    scene = hero("end", note, marks=("brief", "kept")).phase("end")
    assert seen(scene.game, 1, "seat_marks") == [2, 3]
    assert scene.turn().game.view(1).seats[0].marks == (("kept", 3),)


def test_a_classic_game_can_be_copied_and_resampled_within_a_skill():
    checked = set()
    for seed in range(8):
        for game in random_game(seed, Options(seats=4, max_turns=12), CLASSIC):
            if (
                game.skill
                and (game.skill, game.decision) not in checked
                and game.decision != "skill"
            ):
                checked.add((game.skill, game.decision))
                seat = (game.player + len(checked) % 2) % 4
                check(world := game.resample(seat, 0))
                assert known(world, seat) == known(game, seat) == known(game.copy(), seat)
    assert len(checked) > 20


# Rules that a skill of one's own must keep


def test_k42_no_skill_or_kind_of_card_makes_a_peach_in_last_stand():
    tonic = CardKind(
        "tonic", "basic", lambda use, me: effects.heal(me), lambda me: [me], counts_as="peach"
    )
    skills = (
        Skill("virtual", "play", lambda me, event: effects.use_virtual(me, "peach")),
        Skill("virtual_tonic", "play", lambda me, event: effects.use_virtual(me, "tonic")),
        Skill("brew", "as", converts=(Conversion("tonic"),)),
    )
    content = with_hero(*skills, kinds=[tonic]).extended({"deck": {"tonic": "H5"}})
    for last_stand, hp in ((False, 4), (True, 1)):
        scene = Scene("hero shu wu", content).hp(1).hands("tonic dodge")
        scene.table.last_stand = last_stand
        assert scene.play("virtual virtual_tonic tonic").hps[0] == hp
        assert scene[0].drunk == last_stand != scene.offers("brew")
    scene = Scene("shu hero wu", content).hands("", "tonic")
    scene.table.last_stand = True
    assert not scene.run(effects.lose_hp(scene[0], 4))[0].alive


ON_ANOTHER_SEAT = {
    "marker": lambda me, other: effects.gain_marker(other, "pair"),
    "command": effects.command,
    "virtual": lambda me, other: effects.use_virtual(me, "duel", [other]),
    "choose": lambda me, other: effects.choose_seat(me, [other]),
    "agrees": lambda me, other: effects.agrees(other, "join"),
    "answer": lambda me, other: effects.ask_to_play(other, "dodge"),
    "look": lambda me, other: effects.look(me, other, at=["hand"]),
    "fight": effects.point_fight,
    "swap": effects.swap_hands,
    "invite": effects.invite,
    "skip": lambda me, other: effects.skip(other, "play"),
    "turn": lambda me, other: effects.extra_turn(other),
    "hide": lambda me, other: effects.hide_general(other, other.main),
    "mark": lambda me, other: effects.mark(other, "sign"),
    "top": lambda me, other: effects.put_on_top(other, other.hand),
    "max_hp": lambda me, other: effects.change_max_hp(other, 1),
}


@pytest.mark.parametrize("effect", ON_ANOTHER_SEAT.values(), ids=ON_ANOTHER_SEAT)
def test_k39_no_effect_reaches_an_exiled_seat(effect):
    for exiled in (False, True):
        scene = hero("end", lambda me, _: effect(me, me.living()[1]), marks=("sign",))
        scene.hands("peach", "dodge")
        if exiled:
            effects.exile(scene[1])
        before = len(scene.game.events(0))
        done = scene.phase("end").asked == "done" and not scene[1].skips
        assert (done and len(scene.game.events("referee", before)) == 1) == exiled


@pytest.mark.parametrize(
    ("seats", "spoil"),
    [
        ("wei shu wu qun", None),
        ("wei ?wei wu qun", None),
        ("wei wei wu qun", lambda one, other: effects.remove_general(other, other.deputy)),
        ("wei wei wu qun", lambda one, other: effects.exile(one)),
        ("wei wei wu qun", lambda one, other: effects.exile(other)),
        ("wei wei wu qun", effects.swap_deputies),
    ],
)
def test_k38_a_swap_that_the_rules_exclude_is_refused(seats, spoil):
    scene = Scene(seats)
    if spoil:
        spoil(scene[0], scene[1])
    deputies = scene[0].deputy.general, scene[1].deputy.general
    with pytest.raises(InputError, match="cannot swap deputies"):
        effects.swap_deputies(scene[0], scene[1])
    assert (scene[0].deputy.general, scene[1].deputy.general) == deputies


def careerists(keeping):
    rows = list(STANDARD.to_dict()["generals"].items())[keeping:]
    return STANDARD.extended({"generals": {n: r | {"factions": ["careerist"]} for n, r in rows}})


@pytest.mark.parametrize("keeping", [8, 20, 40])
def test_a_roster_with_many_careerists_deals(keeping):
    content = careerists(keeping)
    for seed in range(10):
        game = Game({"seats": 8}, seed=seed, content=content)
        while game.decision.startswith("draft"):
            game.play(game.legal[0])
        check(game)


def test_a_roster_with_too_few_deputies_says_what_a_draft_needs():
    with pytest.raises(InputError, match="8 seats need as many other generals, but there are 7"):
        Game({"seats": 8}, content=careerists(7))


# Kingdoms and command effects


def with_jin():
    rows = list(STANDARD.to_dict()["generals"].items())[::4]
    moved = {name: row | {"factions": ["jin"]} for name, row in rows}
    return STANDARD.extended({"kingdoms": {"jin": {"chinese": "晋"}}, "generals": moved})


def test_an_added_kingdom_has_allies_a_head_count_and_columns():
    scene = Scene("jin jin jin wei", with_jin())
    assert [scene[seat].faction for seat in range(3)] == ["jin", "jin", "careerist:2"]
    assert scene[0].queue() == [scene[0], scene[1]]
    assert (seen(scene.game, 3, "seat_kingdom"), seen(scene.game, 3, "kingdom_places")) == (
        [1, 1],
        [0.5],
    )
    kingdoms = scene.game.content.kingdoms
    assert faction_of(["jin", "wei"], ["jin"], 0, [], 4, kingdoms=kingdoms) == "jin"
    assert queues([Member(name, kingdoms=kingdoms) for name in ("jin", "jin", "wu")]) == [(0, 1)]


def test_games_with_five_kingdoms_deal_end_and_replay():
    content, options = with_jin(), Options(seats=8, draft_size=5)
    games = [finished(seed, options, content) for seed in range(6)]
    assert "jin" in {game.outcome.faction for game in games}
    assert replay(json.loads(json.dumps(games[0].record()))).game.outcome == games[0].outcome


def kneel(issuer, target):
    effects.toggle_chain(target)


def test_a_command_effect_of_ones_own_takes_its_cards():
    content = STANDARD.extended(commands=[CommandEffect("kneel", kneel, "9 10")])
    scene = Scene("cao_cao shu wu", content).hands("D9").play("cao_cao 1 D9")
    assert (
        scene.game.view(1).command == ("kneel", "draw") and len(seen(scene.game, 1, "command")) == 2
    )
    assert scene.do("obey")[1].chained and scene.sizes[1] == 2
    game = finished(0, content=content)
    assert pickle.loads(pickle.dumps(game)).outcome == game.outcome
    with pytest.raises(InputError, match="own code for command_kneel"):
        replay(game.record())
    with pytest.raises(InputError, match=r"command_table\.9.*kneel"):
        Game({"command_table": {"9": "attack"}}, content=content)


# Errors


def helper(me):
    return me.hand[99]


@skill("end", passive=True)
def broken(me, event):
    yield from effects.lose_hp(me)
    helper(me)


def line_of(text):
    lines = Path(__file__).read_text(encoding="utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.strip() == text)


def test_an_error_names_its_skill_and_line_and_keeps_its_type():
    place = rf"skill broken \(test_war_authoring.py, line {line_of('return me.hand[99]')}\)"
    with pytest.raises(IndexError, match=place):
        Scene("hero shu wu", with_hero(broken)).phase("end")


def illegal(me, event):
    raise IllegalMoveError("no")


@pytest.mark.parametrize(
    ("moment", "effect", "details", "cause"),
    [
        ("end", print, {"when": lambda me, event: 1 / 0}, "by zero"),
        ("hand_limit", lambda me, value: None, {}, "must return a value"),
        ("range", lambda me, value: value / 0, {}, "by zero"),
        ("end", lambda me, event: effects.damage(me, me, "two"), {}, "damage's amount"),
        ("end", lambda me, event: effects.mark(me, "x"), {}, r"add marks=\('x',\)"),
        ("end", lambda me, event: effects.put_aside(me, "x", []), {}, r"add piles=\('x',\)"),
        ("end", lambda me, event: effects.choose(me, ["x"]), {}, "no skill has the choice 'x'"),
        ("end", lambda me, event: [effects.lose_hp(me)], {}, "without `yield from`"),
        ("end", lambda me, event: effects.remove_general(me, me.others()[0].main), {}, "post"),
        ("end", illegal, {}, "no"),
        ("end", lambda me, event: effects.draw(effects.choose_seat(me, [me]), 1), {}, "yield from"),
        ("range", lambda me, value: effects.lose_hp(me), {}, "without `yield from`"),
        ("before_dealing", lambda me, event: setattr(event, "element", "ice"), {}, "element"),
    ],
)
def test_an_error_is_the_skills_and_no_agent_forfeits_for_it(moment, effect, details, cause):
    rows = {
        name: row | {"skills": ["mine"]} for name, row in STANDARD.to_dict()["generals"].items()
    }
    mine = Skill("mine", moment, effect, passive=True, **details)
    content = STANDARD.extended({"generals": rows}, skills=[mine])
    batch = load_game("kingdom-war", rules={"seats": 3}, content=content).batch(1)
    (game := batch.objects[0]).reset(0)
    with pytest.raises(
        InputError, match=rf"skill mine \(test_war_authoring.py, line \d+\).*{cause}"
    ) as raised:
        while True:
            game.play(random.Random(len(game.game._moves)).choice(game.observe()[1].nonzero()[0]))
    assert not isinstance(raised.value, IllegalMoveError)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: STANDARD.extended(skills=[Skill("x", "end", print) for _ in "ab"]),
            "two .* named x",
        ),
        (lambda: STANDARD.extended(kinds=[CardKind("x", "basic") for _ in "ab"]), "two .* named x"),
        (lambda: Skill("x", "hurts", print), "nearest known one is 'hurt'"),
        (lambda: Skill("x", "forbids", print, whose="others"), "skill x: whose"),
        (lambda: Skill("x", "range", print, per_turn=1), "a modifier has no per_turn"),
        (lambda: Skill("x", "range", broken.effect), "cannot use `yield`"),
        (lambda: Skill("x", "end", print, when=broken.effect), "cannot use `yield`"),
        (lambda: Skill("x", "end", print, also=(Skill("y", "play", print),)), "within also"),
        (lambda: Skill("x", "end", print, marks="tired"), "skill x: marks must be a tuple"),
        (lambda: with_hero(Skill("x", "end", print, choices=("lu_bu",))), "choice lu_bu"),
        (
            lambda: with_hero(Skill("x", "as", converts=(Conversion("duel", pile="y"),))),
            "pile in x",
        ),
        (lambda: CommandEffect("x", print, "Z"), "a rank or suit"),
        (
            lambda: STANDARD.extended(commands=[CommandEffect(n, print, "A") for n in "xy"]),
            "both take A",
        ),
        (lambda: STANDARD.extended({"kingdoms": {"wei": {}}}), "kingdom wei"),
        (lambda: STANDARD.extended({"base": "modern"}), "base"),
        (lambda: Position("wei shu nobody"), "nobody"),
        (lambda: Position("cao_cao+liu_bei shu wu"), "cannot be main and deputy"),
        (lambda: Position("wei shu wu").hands("axe axe"), "no card axe"),
        (lambda: Position("wei shu wu").play("slash"), "slash is not legal"),
        (lambda: Game(generals={0: ("cao_cao", "liu_bei")}), "cannot be main and deputy"),
        (lambda: Game(generals={9: ("cao_cao", "xu_chu")}), "a seat in generals"),
        (lambda: Game(generals=dict.fromkeys((0, 1), ("cao_cao", "xu_chu"))), "cao_cao twice"),
    ],
)
def test_a_bad_definition_or_setup_is_named(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


# Measuring a general


def test_a_plain_general_leaves_the_deal_and_the_spaces_as_they_were():
    plain, given = CLASSIC.with_plain("cao_cao"), {2: ("cao_cao", "xu_chu")}
    games = [Game(seed=4, content=each, generals=given) for each in (CLASSIC, plain)]
    for game in games:
        while game.decision.startswith("draft"):
            assert game.player != 2 and not {"cao_cao", "xu_chu"} & set(game.legal)
            game.play(game.legal[0])
    assert games[0].view("referee").seats == games[1].view("referee").seats
    assert games[0].view(2).seats[2].generals == given[2]
    main, deputy = games[1]._table.seats[2].drafted
    assert not (main.skills or main.companions or deputy.companions)
    assert len({load_game("kingdom-war", content=each).layout for each in (CLASSIC, plain)}) == 1
    assert replay(games[1].record()).game.view("referee").seats == games[1].view("referee").seats


def test_skill_counts_agree_with_the_questions_and_the_events():
    given = {0: ("zhang_fei", "guan_yu"), 1: ("sun_quan", "zhou_yu"), 2: ("wei_yan", "ma_chao")}
    game, chance = Game({"seats": 3}, seed=3, content=CLASSIC, generals=given), random.Random(0)
    asked, turns = 0, set()
    while not game.outcome:
        game.observe(game.player)  # which must not count
        asked += game.decision == "skill" and game.skill.name == "yingzi"
        turns.update([game.view(0).turn] * ("skill_zhiheng" in game.legal))
        game.play(chance.choice(game.legal))
    counts, events = game.skill_counts(), game.events("referee")
    for (seat, name), (offered, used) in counts.items():
        announced = sum(e[:2] == ("skill", seat) and e.name == name for e in events)
        assert used <= offered and (used == announced or not announced)
    assert (counts[1, "yingzi"].offered, counts[1, "zhiheng"].offered) == (asked, len(turns))
    assert all(counts[key].used for key in ((0, "wusheng"), (0, "paoxiao"), (2, "mashu")))


def test_a_skills_properties_are_plain_data_and_a_question_has_its_skill():
    skills = {each.name: each for each in CLASSIC.skills}
    assert json.loads(json.dumps(skills["tianyi"].properties())) == {
        "moments": ["play", "targeting"],
        "modifiers": ["slash_limit", "reach", "forbids"],
        "converts": [],
        **dict.fromkeys(("active", "optional", "passive"), True),
        **dict.fromkeys(("watches", "once_a_game"), False),
        "per_turn": 1,
        "only_as": None,
        "intent": -1,
    }
    scene = Scene("cao_cao shu wu").hands("SA", "dodge dodge peach").play("cao_cao 1 SA obey")
    assert scene.game.view(1).asked.about is None
    assert scene.game.skill.name == scene.game.view(1).asked.skill == "cao_cao"
