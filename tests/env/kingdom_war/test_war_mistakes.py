"""An author's mistake is an error that names it, and never a skill that does nothing."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from duwang_env import InputError
from duwang_env.kingdom_war import watchdog
from duwang_env.kingdom_war.comparisons import comparisons, is_scannable
from duwang_env.kingdom_war.engine.table import EVENTS
from duwang_env.kingdom_war.faults import functions_of
from duwang_env.kingdom_war.spelling import refuse_misspellings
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
        (
            lambda me, _: me.equipment.get("wepon"),
            "slot 'wepon'; the nearest known one is 'weapon'",
        ),
        (lambda me, _: me.equipment["armor"], "slot 'armor'"),
        (lambda me, _: any(s in me.equipment for s in ["weapon", "horse"]), "slot 'horse'"),
        (lambda me, _: me.has_skill("paoxaio"), "skill 'paoxaio'"),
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


WRONG_SUITS = "S", "club"


def has_suit(card, *suits):
    return card.suit in suits


def by_a_local(me, event):
    suit = me.read(me.hand[0]).suit
    return me.hp and suit == "spade"


def by_a_loop(me, event):
    for phase in ("draw", "paly"):
        if event.phase == phase:
            return


def by_a_match(me, event):
    match event.element:
        case "fire":
            return 1
        case "thundr":
            return 2


def by_a_choice(me, event):
    choice = yield from effects.choose(me, ["yes", "pass"], target=me)
    return choice == "yse"


def of_suit(suit):
    return lambda me, event: event.cards[0].suit == suit


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda me, e: e.cards[0].suit == "spade", "suit 'spade'; the known ones are S, H, D, C"),
        (lambda me, e: "h" != me.read(e.cards[0]).suit, "suit 'h'"),  # noqa: SIM300
        (lambda me, e: [c for c in me.hand if c.suit in WRONG_SUITS], "suit 'club'"),
        (lambda me, e: me.hand[0].suit not in "HB", "suit 'HB'"),
        (lambda me, e: has_suit(me.hand[0], "S", "heart"), "suit 'heart'"),
        (lambda me, e: me.hand[0].rank == 7, "rank 7"),
        (lambda me, e: me.hand[0].rank in {"1", "K"}, "rank '1'"),
        (lambda me, e: e.use.kind.name == "slsh", "'slsh'; the nearest known one is 'slash'"),
        (lambda me, e: e.use.kind.counts_as in ("slash", "dual"), "kind of card 'dual'"),
        (lambda me, e: e.use.kind.category == "equipment", "category 'equipment'"),
        (lambda me, e: any(card.name == "slash" for card in me.hand), "read kind.name"),
        (lambda me, e: me.faction == "careerist", "faction 'careerist'"),
        (lambda me, e: me.main.name == "cao_cao", "see general.name"),
        (lambda me, e: me.main.general.name == "caocao", "general 'caocao'"),
        (lambda me, e: "wie" in me.main.general.factions, "faction 'wie'"),
        (lambda me, e: "vangard" in me.markers, "marker 'vangard'"),
        (lambda me, e: any(each.kind == "damge" for each in me.events()), "kind 'damge'"),
        (by_a_local, "suit 'spade'"),
        (by_a_loop, "phase 'paly'"),
        (by_a_match, "element 'thundr'"),
        (by_a_choice, "choice 'yse'"),
        (of_suit("diamond"), "suit 'diamond'"),
        (eval("lambda me, event: me.phase == 'Play'"), "phase 'Play'"),  # it has no source
    ],
)
def test_a_comparison_that_can_never_hold_is_refused_before_play(function, cause):
    with pytest.raises(InputError, match=rf"skill mine \(.*, line \d+\): unknown .*{cause}"):
        hero("end", function)


def test_a_misspelt_suit_in_a_conversion_a_card_or_a_modifier():
    spades = Conversion("duel", lambda card: card.suit == "spade")
    with pytest.raises(InputError, match=r"skill mine .*suit 'spade'"):
        hero("as", None, converts=(spades,))
    omen = CardKind("omen", "delayed", strikes=lambda card: card.suit == "spade")
    with pytest.raises(InputError, match=r"card omen .*suit 'spade'"):
        Position("wei shu wu", Content.standard().extended(kinds=[omen]))
    with pytest.raises(InputError, match=r"skill mine .*suit 'spade'"):
        hero("suit", lambda me, suit: "H" if suit == "spade" else suit)
    with pytest.raises(InputError, match="suit from a modifier, 'heart'"):
        (me := hero("suit", lambda me, suit: "heart").hands("slash")[0]).read(me.hand[0])


def sound(me, event):
    best, names = "none", {"S": "spade"}
    for card in me.hand:
        suit = names.get(card.suit)
        if suit == "spade" and card.rank in "10 J Q K" and card.suit != best:
            best = card.suit
    return "slash" in me.kind("fire_slash").name and me.faction in (None, "careerist:0", "wei")


def test_sound_comparisons_pass_as_do_all_those_of_our_own_content():
    assert hero("end", sound).hands("slash").phase("end").asked == "done"
    for content in (Content.standard(), Content.classic()):
        owners = (*content.skills, *content.kinds.values())
        parts = [(each.name, each, f) for each in owners for f in functions_of(each)]
        assert sum(len(comparisons(f)) for *_, f in parts if is_scannable(f)) > 10
        refuse_misspellings(content, parts)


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


def spins(me, *_):
    while me.hp:
        me.others()


@pytest.mark.parametrize(
    "begin",
    [
        lambda: hero("end", spins).phase("end"),
        lambda: hero("end", print, when=spins).phase("end"),
        lambda: hero("range", spins).game.observe(0),
    ],
)
def test_a_loop_that_calls_no_effect_is_cut_off_in_any_thread(begin, monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_SECONDS", 0.1)
    cut_off = r"skill mine \(test_war_mistakes.py, line \d+\): a loop never ends"
    with ThreadPoolExecutor(1) as pool, pytest.raises(InputError, match=cut_off):
        pool.submit(begin).result()


def test_many_short_calls_are_not_taken_for_a_loop(monkeypatch):
    monkeypatch.setattr(watchdog, "MOST_SECONDS", 0.1)
    me = hero("range", lambda me, reach: reach + (sum(range(200_000)) > 0))[0]
    assert {me.range() for _ in range(150)} == {2}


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
