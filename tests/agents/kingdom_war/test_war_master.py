"""Kingdom War's master. No test pins a close decision, so that it may be trained further."""

import pickle
import shutil

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_agents.kingdom_war.network import records
from duwang_agents.kingdom_war.network.catalogue import catalogue_of
from duwang_agents.kingdom_war.network.features import features
from duwang_env import InputError, load_game
from duwang_env.kingdom_war_v0 import CardKind, Content, Game, Options, Seat, Skill, effects
from duwang_training import match
from helpers import FIXTURES, as_batch
from scenes import Scene
from war_games import random_game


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
    stones = [f"{suit}{rank}" for suit in "SHDC" for rank in range(2, 8)]  # so that one is drawn
    return Content.standard().extended(
        {"kingdoms": {"jin": {}}, "generals": generals, "deck": {"stone": stones}},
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


def test_a_pickled_master_plays_the_same():
    agent = load("master", game="kingdom-war")
    games = (Game({"max_turns": 4}, seed=0) for _ in range(2))
    one, other = map(played_out, games, (agent, pickle.loads(pickle.dumps(agent))))
    assert one.record() == other.record()


def test_only_names_that_it_never_met_are_new():
    assert not load("master", game="kingdom-war", content="classic").new_names
    agent = load("master", game="kingdom-war", content=edited("cao_cao"))
    assert agent.new_names == {"cao_cao", "stone"}


def test_a_stored_linear_player_opens_from_its_runs_folder(tmp_path):
    shutil.copy(FIXTURES / "kingdom-war" / "master-weights-1.toml", tmp_path / "weights.toml")
    shutil.copy(FIXTURES / "kingdom-war" / "master-run-1.safetensors", tmp_path / "run.safetensors")
    with pytest.raises(InputError, match="is not a network"):
        load(f"{tmp_path}+greedy", game="kingdom-war")
    agent = load(tmp_path, game="kingdom-war")
    game = played_out(Game({"max_turns": 8}, seed=0), agent)
    assert not any(event.kind == "reveal" for event in game.events("referee"))


@pytest.mark.parametrize("content", [Content.classic(), edited("zap")], ids=["classic", "edited"])
def test_the_compiled_reading_of_sides_is_that_of_the_plain_one(content):
    tables, compared = catalogue_of(content).tables, 0
    for game in random_game(1, Options(seats=7, max_turns=30), content):
        if game.decision == "target":
            seen, masks = as_batch(game)
            view, found = Situation(content, seen[0]), features(tables, seen, masks != 0)
            moves = np.frombuffer(found.moves, records.MOVE)
            for action, move in zip(found.links[:, records.ACTION_OF], moves, strict=True):
                if (seat := tables.actions[action]["seat"]) >= 0:
                    it = move["seat"].view(records.SEAT)[0]
                    assert (it["trust"], it["stake"]) == pytest.approx(
                        (view.trust[seat], view.stake(seat)), abs=0.02
                    )
                    compared += 1
    assert compared > 50


def test_it_answers_any_finite_observation_with_a_legal_move():
    agent, random = load("master", game="kingdom-war"), np.random.default_rng(0)
    shape = 200, *agent.game.observation_space.shape
    seen = random.normal(size=shape) * 10.0 ** random.integers(-1, 30, (200, 1))
    seen *= random.random(shape) < random.random((200, 1))
    masks = random.random((200, len(agent.game.action_names))) < 0.1
    with np.errstate(all="ignore"):
        assert masks[np.arange(200), agent.act(seen, masks)].all()


def test_the_critic_gives_each_faction_a_chance_that_grows_with_its_hp():
    games = [Scene("wei shu wei wu").hp(3, hp, 3, 3).play().game for hp in (1, 2, 3, 4)]
    chances = load("master", game="kingdom-war").win_chances(games)
    assert np.allclose(chances[:, 0], chances[:, 2]) and np.allclose(chances[:, 1:].sum(1), 1)
    assert (np.diff(chances[:, 1]) > 0).all()
    assert (chances[:, 0] > chances[:, 1]).all()  # two allies, against one


def test_the_critic_takes_a_soldier_for_a_plain_general():
    names = "cao_cao", "guo_jia", "liu_bei", "guan_yu", "sun_quan", "zhou_yu"
    content = Content.standard().with_plain(names, hp=4)
    tables = "wei shu wu", "{}+{} {}+{} {}+{}".format(*names)
    games = [Scene(each, content).hp(2, 4, 3).play().game for each in tables]
    agent = load("master", game=load_game("kingdom-war", content=content))
    assert np.allclose(*agent.win_chances(games), atol=1e-5)


def test_the_critic_foretells_winners_better_than_their_share_does():
    game = load_game("kingdom-war", rules={"seats": 4})
    agent, errors, blind = load("master", game=game), [], []
    for played in (Game({"seats": 4}, seed=seed) for seed in range(16)):
        guesses = []
        while not played.outcome:
            guesses += [agent.win_chances([played])[0]] if played.decision == "discard" else []
            played.play(agent.act(*as_batch(played))[0])
        (won,) = agent.win_chances([played])
        assert np.array_equal(won, np.array(played.outcome.rewards) > 0)
        errors += [np.square(each - won).mean() for each in guesses]
        blind += [won.var()] * len(guesses)
    assert np.mean(errors) < 0.8 * np.mean(blind)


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
