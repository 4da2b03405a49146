"""Kingdom War's master. No test pins a close decision, so that it may be trained further."""

import pickle

import pytest

from duwang_agents import load
from duwang_agents.kingdom_war.master import MasterAgent
from duwang_env import load_game
from duwang_env.kingdom_war_v0 import CardKind, Content, Game, Seat, Skill, effects
from duwang_training import match
from helpers import as_batch
from scenes import Scene


def played_out(game, agent=None):
    agent = agent or load("master", game="kingdom-war", content=game.content)
    while not game.outcome:
        game.play(agent.act(*as_batch(game))[0])
    return game


def master_plays(scene):
    agent = load("master", game="kingdom-war", content=scene.game.content)
    while scene.asked != "done":
        scene.game.play(agent.act(*as_batch(scene.game))[0])
    return scene


@pytest.mark.parametrize("roster", ["standard", "classic"])
def test_it_beats_random_without_a_fault(roster):
    game = load_game("kingdom-war", rules={"seats": 3}, content=roster)
    result = match("master", "random", games=9, game=game, workers=1)
    assert result.ratio.value >= 2 and "forfeited" not in str(result)


def edited(name):
    """Every general has one new skill. There is a new kingdom, and a new kind of card."""

    def zap(me, event):
        yield from effects.damage(me, (yield from effects.choose_seat(me, me.others())))

    def stone(use, target):
        return effects.damage(use.user, target)

    rows = Content.standard().to_dict()["generals"]
    generals = {general: row | {"skills": [name]} for general, row in rows.items()}
    generals |= {f"jin_{n}": {"factions": ["jin"], "hp": 5, "skills": [name]} for n in range(12)}
    return Content.standard().extended(
        {"kingdoms": {"jin": {}}, "generals": generals, "deck": {"stone": "S2 S3 S4 H5 H6 D7"}},
        skills=[Skill(name, "play", zap, when=lambda me, _: me.others(), intent=-1)],
        kinds=[CardKind("stone", "trick", stone, Seat.others, intent=-1)],
    )


@pytest.mark.parametrize("seats", [3, 8])
def test_it_uses_new_content_by_its_properties_and_not_its_names(seats):
    options = {"seats": seats, "max_turns": 10}
    games = [played_out(Game(options, seed=1, content=edited(name))) for name in ("zap", "bolt")]
    one, other = (game.record()["moves"] for game in games)
    assert [move.replace("zap", "bolt") for move in one] == other
    assert "skill_zap" in one and any(move.endswith("stone") for move in one)


def test_a_pickled_master_keeps_its_weights():
    agent = MasterAgent(load_game("kingdom-war"), {"hide": 1, "reveals": -1})
    game = played_out(Game({"max_turns": 8}, seed=0), pickle.loads(pickle.dumps(agent)))
    assert not any(event.kind == "reveal" for event in game.events("referee"))


def test_it_drafts_for_the_kingdom_that_others_will_pick():
    rows = Content.standard().to_dict()["generals"]
    alike = {
        name: {"factions": ["shu" if at % 3 else "wei"], "hp": 4, "skills": []}
        for at, name in enumerate(rows)
    }
    content = Content.standard().extended({"generals": alike})
    agent, choices = load("master", game="kingdom-war", content=content), 0
    for game in (Game(seed=seed, content=content) for seed in range(8)):
        if len({alike[name]["factions"][0] for name in game.legal}) == 2:
            game.play(agent.act(*as_batch(game))[0])
            choices += 1
            assert alike[game.record()["moves"][0]]["factions"] == ["shu"]
    assert choices > 2


def test_it_slashes_the_enemy_that_its_slash_can_hurt():
    scene = Scene("wei shu wei shu").hp(4, 1, 4, 3).wearing(1, "vine").hands("S5_slash")
    assert master_plays(scene.play()).hps == [4, 1, 4, 2]


def test_it_does_not_slash_an_ally():
    assert master_plays(Scene("wei wei shu shu wu wei").hands("S5_slash").play()).hand(0)


def test_it_frees_an_ally_from_a_delayed_trick():
    scene = Scene("wei wei shu wu").facing(1, "indulgence").hands("dismantle", "dodge")
    assert not master_plays(scene.play())[1].judge_zone and scene.hand(1) == ["dodge"]


@pytest.mark.parametrize(("seats", "saved"), [("wei shu shu wei", True), ("wei shu wu wei", False)])
def test_it_spends_a_peach_only_on_its_own_side(seats, saved):
    scene = Scene(seats).hp(4, 1).hands("S5_slash", "", "H4_peach")
    assert master_plays(scene.play())[1].alive == saved
