"""Options, content and records: good ones, stored ones and bad ones."""

import hashlib
import json
import pickle

import pytest

from duwang_env import InputError
from duwang_env.kingdom_war_v0 import (
    CardKind,
    Content,
    Conversion,
    Game,
    Options,
    Skill,
    effects,
    env,
    replay,
)
from helpers import FIXTURES
from scenes import CONTENT, Scene
from war_games import check, finished, random_game

STORED = FIXTURES / "kingdom-war"
STANDARD = Content.standard()


@pytest.mark.parametrize("seed", range(6))
def test_a_record_replays_exactly(seed):
    game = finished(seed)
    again = replay(json.loads(json.dumps(game.record()))).game
    assert again.events("referee") == game.events("referee") and again.outcome == game.outcome


def test_stored_files_of_each_version_open():
    options = Options.load(STORED / "options-1.toml")
    assert options == Options(seats=4, command_eggs=True, command_table={"K": "tribute"})
    content = STANDARD.extended(STORED / "content-1.toml")
    assert content.generals[-1].name == "lady_gan" and len(content.cards) == 110
    game = replay(STORED / "record-1.json").game
    assert game.options == options and game.content.to_dict() == content.to_dict()
    assert game.outcome.reason == "victory"


def test_version_0_deals_and_observes_as_it_was_released():
    """Stored records and checkpoints rest on this. If it must change, add a kingdom_war_v1."""
    stored = STORED / "record-1-standard.json"
    record, digest = replay(stored).game.record(), hashlib.sha256()
    game = Game(Options.from_dict(record["options"]), seed=int(record["seed"]))
    for move in record["moves"]:
        for array in game.observe(game.player).values():
            digest.update(array.tobytes())
        game.play(move)
    assert record == json.loads(stored.read_text(encoding="utf-8"))
    assert digest.hexdigest()[:16] == "54217f381a7f4f84"


def test_a_record_keeps_its_title():
    replayed = replay(finished().record() | {"title": "A long night"})
    assert replayed.title == replayed.to_dict()["title"] == "A long night"


def test_names_read_alike_in_any_case_and_between_any_commas():
    def content(wine, cards, skill):
        return STANDARD.extended(general(skills=[skill]) | {"deck": {wine: cards}}).to_dict()

    assert content("Wine", "♠9\uff0c♣9\u3001d9", "Diao_Chan") == content(
        "wine", "S9 C9 D9", "diao_chan"
    )
    assert Options(command_table={"k": "Tribute"}) == Options(command_table={"K": "tribute"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(encoding, tmp_path):
    readers = {
        "options-1.toml": Options.load,
        "content-1.toml": lambda path: STANDARD.extended(path).to_dict(),
        "record-1.json": lambda path: replay(path).game.record(),
    }
    for name, read in readers.items():
        text = (STORED / name).read_text(encoding="utf-8").replace("\n", "\r\n")
        (tmp_path / name).write_bytes(text.encode(encoding))
        assert read(tmp_path / name) == read(STORED / name)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"seats": 9}, "seats"),
        ({"seats": 3.5}, "seats"),
        ({"draft_size": 4}, "draft_size"),
        ({"max_turns": 0}, "max_turns"),
        ({"markers_once": "maybe"}, "markers_once"),
        ({"seets": 4}, "seets"),
        ({"command_table": ["A"]}, "command_table"),
        ({"command_table": {"Z": "heal"}}, "'Z'"),
        ({"command_table": {"A": "heal"}}, "command_table.A"),
    ],
)
def test_bad_options_are_named(fields, cause):
    for make in (Options.from_dict, lambda given: env(**given)):
        with pytest.raises(InputError, match=cause):
            make(fields)


def general(**fields):
    return {"generals": {"newcomer": {"factions": ["wei"], "hp": 4, "skills": []} | fields}}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (general(hp=0), "newcomer.*hp"),
        (general(factions=["jin"]), "newcomer.*jin"),
        (general(factions=["wei", "careerist"]), "newcomer: a careerist has no kingdom"),
        (general(skills=["flying"]), "newcomer.*flying"),
        (general(companions=["nobody"]), "newcomer.*nobody"),
        (general(skills=[""]), "skill of newcomer, ''"),
        (general(companions=[""]), "companion of newcomer, ''"),
        (general(skills=None), "newcomer needs skills"),
        ({"deck": {"wine": "S9", "Wine": "C9"}}, "deck gives wine twice"),
        (general(colour="red"), "newcomer.*colour"),
        ({"generals": {"Cao Pi": {}}}, "cao pi"),
        ({"generals": {"pass": {}}}, "'pass'"),
        ({"generals": {"nobody": False}}, "nobody"),
        ({"generals": []}, "generals must be a table"),
        ({"deck": {"slash": "S4 X9"}}, "deck.slash: 'X9'"),
        ({"deck": {"slash": 4}}, "deck.slash"),
        ({"deck": {"bomb": "S4"}}, "bomb"),
        ({"decks": {}}, "decks"),
        ({"format": "kingdom-war-content/9"}, "content/9"),
    ],
)
def test_bad_content_is_named(data, cause):
    with pytest.raises(InputError, match=cause):
        STANDARD.extended(data)


def test_too_little_content_for_the_table_is_refused():
    with pytest.raises(InputError, match="8 seats need 48 generals, but there are 47"):
        env(seats=8, content=STANDARD.extended({"generals": {"cao_cao": False}}))
    bare = STANDARD.extended({"deck": dict.fromkeys(STANDARD.kinds.keys() - {"wine"}, False)})
    with pytest.raises(InputError, match="the deck has 3"):
        Game(content=bare)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda r: r | {"moves": [*r["moves"][:9], "nonsense"]}, "move 10: nonsense"),
        (lambda r: r | {"moves": [*r["moves"], "pass"]}, "the game is over"),
        (lambda r: r | {"moves": r["moves"][:-1]}, "checksum"),
        (lambda r: r | {"moves": [7]}, "moves"),
        (lambda r: r | {"seed": "soon"}, "seed"),
        (lambda r: r | {"options": {"seats": 2}}, "seats"),
        (lambda r: r | {"content": {"deck": {}}}, "generals and deck"),
        (lambda r: r | {"format": "duwang-record/1"}, "format.*--game duwang"),
        (lambda r: r | {"environment": "kingdom_war_v9"}, "kingdom_war_v9"),
    ],
)
def test_a_damaged_record_is_named(damage, cause):
    with pytest.raises(InputError, match=cause):
        replay(damage(finished().record()))


def tithe(me, event):
    target = yield from effects.choose_seat(me, me.others(), TITHE)
    yield from effects.steal(me, target)


def ambush(use, target):
    return effects.damage(use.user, target, 2)


def others(user):
    return user.others()


TITHE, AMBUSH = Skill("tithe", "end", tithe), CardKind("ambush", "trick", ambush, others)
MINE = {"deck": {"ambush": "S2 H3 C4 D5"}} | general(skills=["tithe"])


def test_a_general_and_a_card_of_ones_own_work_like_the_rest():
    content = CONTENT.extended(MINE, skills=[TITHE], kinds=[AMBUSH])
    scene = Scene("newcomer shu wu", content).hands("ambush", "dodge").play("ambush 1")
    assert scene.hps == [4, 2, 4]
    assert scene.phase("end", "yes 1").hand(0) == ["dodge"]


def test_games_with_ones_own_code_replay_and_pickle():
    content = STANDARD.extended(MINE, skills=[TITHE], kinds=[AMBUSH])
    for game in random_game(0, Options(seats=8), content):
        check(game)
    assert any(event.name == "ambush" for event in game.events("referee"))
    assert (
        replay(game.record(), content=content).game.outcome
        == pickle.loads(pickle.dumps(game)).outcome
    )
    with pytest.raises(InputError, match="ambush"):
        replay(game.record())


def test_a_record_says_that_it_needs_code_which_replaced_a_standard_skill():
    content = STANDARD.extended(skills=[Skill("diao_chan", "end", lambda me, event: None)])
    record = finished(0, content=content).record()
    assert replay(record, content=content).game.outcome
    with pytest.raises(InputError, match="own code for skill_diao_chan"):
        replay(record)


def test_a_card_that_raises_leaves_the_game_as_it_was():
    faulty = CardKind("windfall", "trick", lambda use, target: 1 / 0, others)
    content = STANDARD.extended({"deck": {"windfall": "H7 " * 40}}, kinds=[faulty])
    with pytest.raises(ZeroDivisionError):
        for game in random_game(0, Options(seats=3), content):
            before = game.record()
    assert game.record() == before and game.legal


def test_the_order_of_keys_changes_no_game():
    extra = {name: {"factions": ["wu"], "hp": 3, "skills": []} for name in ("zed", "abe")}
    game = finished(0, content=STANDARD.extended({"generals": extra}))
    assert (
        replay(json.loads(json.dumps(game.record(), sort_keys=True))).game.outcome == game.outcome
    )


@pytest.mark.parametrize(
    ("effect", "cause"),
    [
        (lambda me, event: [effects.lose_hp(me)], r"effects\.lose_hp without `yield from`"),
        (lambda me, event: effects.damage(me, me, 1, "ice"), "damage's element"),
        (lambda me, event: effects.discard(me, [effects.judge(me)]), "seat_0 does not have"),
        (lambda me, event: effects.damage(me, me, -1), "damage's amount"),
        (lambda me, event: effects.choose_seat(me, [], TITHE), "tithe has no seat to choose"),
    ],
)
def test_a_slip_in_a_skill_is_named(effect, cause):
    content = CONTENT.extended(general(skills=["tithe"]), skills=[Skill("tithe", "end", effect)])
    scene = Scene("newcomer shu wu", content).phase("end")
    with pytest.raises(InputError, match=cause):
        scene.do("yes")


@pytest.mark.parametrize(
    ("effect", "sizes"),
    [
        (lambda me, event: effects.discard(me, me.hand), [0, 0, 0]),
        (lambda me, event: effects.hand_over(me, me.others()[0], me.hand), [0, 3, 0]),
    ],
)
def test_a_skill_can_move_a_whole_hand(effect, sizes):
    content = CONTENT.extended(general(skills=["tithe"]), skills=[Skill("tithe", "end", effect)])
    scene = Scene("newcomer shu wu", content).hands("slash dodge peach")
    assert scene.phase("end", "yes").sizes == sizes


def test_a_plain_effect_may_return_anything():
    skill = Skill("tithe", "end", lambda me, event: effects.judge(me))
    content = CONTENT.extended(general(skills=["tithe"]), skills=skill)
    assert Scene("newcomer shu wu", content).phase("end", "yes").noted("judge")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: STANDARD.extended({"generals": {"fan": {}}}), "a kind of card has that name"),
        (lambda: STANDARD.extended({"generals": {"soldier": {}}}), "'soldier'"),
        (lambda: STANDARD.extended(kinds=[CardKind("x", "basic", counts_as="slahs")]), "'slash'"),
        (lambda: CardKind("x", "weapon", reach="3"), "card x: reach"),
        (lambda: CardKind("x", "basic", element="ice"), "card x: element"),
        (lambda: CardKind("x", "armour", skills=TITHE), "card x: skills must be a tuple"),
        (lambda: Conversion("slash", bool, count=0), "conversion to slash: count"),
        (lambda: Conversion("slash", "red"), "conversion to slash: fits"),
        (lambda: Skill("x", "as", converts="slash"), "skill x: converts must be a tuple"),
    ],
)
def test_a_bad_definition_is_refused_at_once(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
