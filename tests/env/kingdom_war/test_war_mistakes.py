"""An author's mistake is an error that names it, and never a skill that does nothing."""

import re

import pytest

from duwang_env import InputError
from duwang_env.kingdom_war.engine.table import EVENTS
from duwang_env.kingdom_war_v0 import CardKind, Content, Conversion, Position, Skill, effects
from helpers import ROOT, duwang
from scenes import Scene, hero, with_hero


def asks(me, event=None):
    yield from effects.agrees(me, "skill")


def yields_a_helper(me, event):
    yield asks(me)


def yields_nothing(me, event):
    yield


@pytest.mark.parametrize(
    ("effect", "cause"),
    [
        (lambda me, _: me.pile("stahs"), "pile 'stahs'; the nearest known one is 'stash'"),
        (lambda me, _: me.marks["tird"], "mark 'tird'; the nearest known one is 'tired'"),
        (lambda me, _: me.marks.get("tird", 0), "mark 'tird'"),
        (lambda me, _: "tird" in me.marks, "mark 'tird'"),
        (lambda me, _: me.can_gain("vangard"), "marker must be one of"),
        (lambda me, _: me.within(1, "snach"), "kind of card 'snach'"),
        (lambda me, _: me.kind("slash") == "slash", "compare kind.name"),
        (lambda me, _: effects.look(me, me.others()[0], at=["hands"]), "what to look at"),
        (lambda me, _: effects.ask_to_play(me, "fire_slash"), "no card counts as fire_slash"),
        (lambda me, _: effects.ask_to_use(me, "fire_slash", []), "no card counts as fire_slash"),
        (yields_a_helper, "needs `yield from`"),
        (yields_nothing, "needs `yield from`"),
    ],
)
def test_a_mistake_in_an_effect(effect, cause):
    with pytest.raises(InputError, match=f"skill mine .*{cause}"):
        hero("end", effect, piles=("stash",), marks=("tired",)).phase("end")


def test_a_skill_may_read_what_a_skill_outside_the_roster_keeps():
    me = Position("wei shu wu")[0]
    assert (me.marks["rende"], me.pile("scars")) == (0, ())


@pytest.mark.parametrize(
    ("moment", "field", "value"),
    [
        ("used", "cancelled", True),
        ("play_starts", "cancelled", True),
        ("dealing", "target", None),
        ("dealt", "amount", 2),
        ("play_starts", "phase", "end"),
        ("lost", "cards", []),
        ("dealing", "use.bonus", 1),
        ("hit", "use.pierces", True),
        ("before_dealing", "amount", 1.5),
    ],
)
def test_a_change_that_the_moment_does_not_heed(moment, field, value):
    def change(me, event):
        setattr(event.use if field.startswith("use.") else event, field.split(".")[-1], value)

    with pytest.raises(InputError, match=f"skill mine .*event.{field} (at {moment}|must be)"):
        hero(moment, change).hands("slash").play("slash 1")


def test_the_skill_that_made_the_change_is_named_and_not_the_one_that_set_it_off():
    strike = Skill(
        "strike", "end", lambda me, _: (yield from effects.damage(None, me)), passive=True
    )
    undo = Skill("undo", "hurt", lambda me, e: setattr(e, "cancelled", True), passive=True)
    with pytest.raises(InputError, match=r"^skill undo"):
        Scene("hero shu wu", with_hero(strike, undo)).phase("end")


DUEL = (Conversion("duel"),)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Skill("x", "range", print, once_a_game=True), "no per_turn or once_a_game"),
        (lambda: Skill("x", "end", print, converts=DUEL), "converts needs"),
        (lambda: Skill("x", "as", print, converts=DUEL), "converts needs"),
        (lambda: Conversion("duel", asks), "fits is only called"),
        (lambda: CardKind("x", "armour", on_leaving=asks), "on_leaving is only called"),
        (lambda: CardKind("x", "armour", print, print), "effect does nothing"),
        (lambda: CardKind("x", "armour", reach=2), "reach does nothing"),
        (lambda: CardKind("x", "trick", travels=True), "travels does nothing"),
        (lambda: CardKind("x", "trick", prepare=print), "prepare does nothing"),
        (lambda: CardKind("x", "delayed", print, print, prepare=print), "prepare does nothing"),
        (lambda: CardKind("x", "basic", skills=(Skill("y", "end", print),)), "skills does nothing"),
        (
            lambda: CardKind("x", "weapon", skills=(Skill("y", "end", print, only_as="main"),)),
            "only_as of y",
        ),
        (lambda: Position("wei shu wu").noted("damaged"), "nearest known one is 'damage'"),
        (lambda: Position("wei shu wu").offers("slsh"), "nearest known one is 'slash'"),
        (lambda: Position("wei shu wu").hands("", "", "", "slash"), "a seat must be"),
        (lambda: Position("wei shu wu").hp(1, 1, 1, 1), "a seat must be"),
        (lambda: Position("wei shu wu").run(asks), "not a function"),
    ],
)
def test_a_mistake_in_a_definition_or_a_position(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_the_kinds_of_event_are_those_of_the_manual():
    manual = (ROOT / "docs" / "kingdom-war.md").read_text(encoding="utf-8")
    table = manual.partition("| about | `kind` |")[2].partition("\n\n")[0]
    assert set(re.findall(r"`(\w+)`", table)) - {"targets"} == set(EVENTS)


def test_a_call_without_yield_from_is_found_in_a_file_of_helpers(tmp_path):
    (tmp_path / "blows.py").write_text("def hit(me):\n    yield\ndef twice(me):\n    hit(me)\n")
    (tmp_path / "mine.py").write_text(
        "import blows\nfrom duwang_env.kingdom_war_v0 import Content, Skill\n"
        "rage = Skill('rage', 'end', lambda me, event: blows.twice(me))\n"
        "content = Content.standard().extended(skills=[rage])\n"
    )
    with pytest.raises(InputError, match=r"blows\.py, line 4: hit is called without"):
        Content.load(tmp_path / "mine.py")


def asks_for_ever(me, event):
    while True:
        yield from effects.agrees(me, "skill")


def chooses_from_one(me, event):
    while True:
        yield from effects.choose_seat(me, [me])


def heals_past_the_most(me, event):
    while me.hp < 9:
        effects.heal(me)


def repeats_its_phase(me, event):
    effects.extra_phase(me, "end")


@pytest.mark.parametrize(
    "effect", [asks_for_ever, chooses_from_one, heals_past_the_most, repeats_its_phase]
)
def test_an_effect_that_never_ends_is_cut_off(effect):
    with pytest.raises(InputError, match=r"skill mine \(test_war_mistakes.py.*never ends"):
        scene = hero("end", effect).turn()
        for _ in range(3000):
            scene.do("pass")


def test_a_match_with_such_an_effect_stops_and_blames_no_agent(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from duwang_env.kingdom_war_v0 import Content, effects, skill\n"
        "@skill('start')\ndef nag(me, event):\n"
        "    while True:\n        yield from effects.agrees(me, 'skill')\n"
        "rows = Content.standard().to_dict()['generals']\n"
        "rows = {name: row | {'skills': ['nag']} for name, row in rows.items()}\n"
        "content = Content.standard().extended({'generals': rows}, skills=[nag])\n"
    )
    game = "--game", "kingdom-war", "--seats", 3, "--content", tmp_path / "mine.py"
    code, _, err = duwang("match", "random", "random", *game, "--games", 6, "--workers", 1)
    assert code == 2 and "skill nag (mine.py, line 5): a loop never ends" in err
