"""Kingdom War's heuristic and network agents."""

import pickle

import gymnasium
import numpy as np
import pytest

from duwang_agents import load
from duwang_env import InputError, load_game
from duwang_env.kingdom_war_v0 import Content, Game, Options
from duwang_training import match
from helpers import FIXTURES, as_batch
from scenes import Scene
from war_games import random_game

STORED = FIXTURES / "kingdom-war"
SHORT = Options(seats=3, max_turns=12)


@pytest.mark.parametrize("seats", [3, 6])
def test_the_heuristic_wins_twice_as_often_as_random(seats):
    game = load_game("kingdom-war", rules={"seats": seats})
    result = match("heuristic", "random", games=8 * seats, game=game, workers=1)
    assert result.ratio.value >= 2 and result.lead.low > 0


def heuristic_plays(scene):
    agent = load("heuristic", game="kingdom-war", content=scene.game.content)
    while scene.asked != "done":
        scene.game.play(agent.act(*as_batch(scene.game))[0])
    return scene


@pytest.mark.parametrize(("hp", "given"), [(1, ["dodge"]), (2, [])])
def test_the_heuristic_gives_an_ally_only_what_it_would_discard(hp, given):
    scene = heuristic_plays(Scene("wei shu wei wu").hp(hp).hands("H2_dodge D3_dodge").play())
    assert scene.hand(2) == given and scene.sizes[1::2] == [0, 0]


@pytest.mark.parametrize(("table", "drawn"), [({}, 2), ({"D": "flip"}, 0)])
def test_the_heuristic_commands_an_ally_only_to_its_good(table, drawn):
    scene = Scene("sun_quan shu wu wei", command_table=table).hands("D9_dodge")
    assert heuristic_plays(scene.play()).sizes[2] == drawn and not scene[2].face_down


def test_a_checkpoint_fits_only_its_own_game_and_content():
    stored = STORED / "checkpoint-1.safetensors"
    game = Game(seed=0)
    odds = load(stored, game="kingdom-war").probabilities(*as_batch(game))[0]
    assert np.array_equal(odds > 0, game.observe(game.player)["action_mask"])
    other = Content.standard().extended(STORED / "content-1.toml")
    hints = {"--game kingdom-war": {"game": "duwang"}, "--content": {"content": other}}
    for hint, wrong in hints.items():
        with pytest.raises(InputError, match=f"kingdom_war_v0.*{hint}"):
            load(stored, **wrong)
    with pytest.raises(InputError, match="kingdom-war agent"):
        load("champion", game="kingdom-war")


def test_a_pickled_heuristic_plays_the_same():
    agent = load("heuristic", game="kingdom-war")
    twin = pickle.loads(pickle.dumps(agent))
    for game in random_game(0, SHORT):
        if not game.outcome:
            assert twin.act(*as_batch(game)) == agent.act(*as_batch(game))


def test_the_heuristic_beats_random_on_the_classic_roster_without_a_fault():
    game = load_game("kingdom-war", rules={"seats": 3}, content="classic")
    result = match("heuristic", "random", games=15, game=game, workers=1)
    assert result.ratio.value >= 2 and "forfeited" not in str(result)


def classic(seats):
    return Scene(seats, Content.classic())


def test_the_heuristic_changes_a_judgement_only_to_its_good():
    def struck_by_lightning(seats):
        scene = classic(seats).facing(0, "lightning").hands("", "S9_wine H2_dodge").top("S5")
        return heuristic_plays(scene.phase("judge")).hps[0] == 1

    assert struck_by_lightning("shu sima_yi wu qun") and not struck_by_lightning(
        "wei sima_yi wu qun"
    )


def test_the_heuristic_fights_for_points_with_its_highest_card():
    scene = heuristic_plays(classic("taishi_ci wei shu").hands("S5 SK H2_dodge", "H9").play())
    assert scene[0].marks["tianyi_won"] and scene.hps == [4, 3, 3]


def test_the_heuristic_arranges_the_pile_against_its_delayed_trick():
    scene = classic("zhuge_liang wei wu").facing(0, "indulgence").top("S5 C2 H2_dodge")
    assert not heuristic_plays(heuristic_plays(scene.phase("start")).phase("judge"))[0].skips


def test_the_heuristic_wastes_no_slash_on_an_empty_city():
    scene = heuristic_plays(classic("wei zhuge_liang wu wei").hp(4, 1).hands("slash").play())
    assert scene.hand(0) == ["slash"]


def test_the_heuristic_knows_its_side_in_an_added_kingdom():
    du_yu = {"factions": ["jin"], "hp": 4, "skills": []}
    content = Content.standard().extended({"kingdoms": {"jin": {}}, "generals": {"du_yu": du_yu}})
    scene = Scene("?du_yu jin wei wei", content).hands("slash").hp(4, 1)
    assert heuristic_plays(scene.play()).hps == [4, 1, 4, 3]


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_an_environment_goes_the_same_way_when_the_heuristic_plays_games_one_by_one(mode):
    class Batched:
        act = load("heuristic", game="kingdom-war").act

    def last_observations(opponent):
        given = {"game": "kingdom-war", "rules": {"max_turns": 5}, "opponent": opponent}
        env = gymnasium.make_vec("duwang_env:OneSeat-v0", 3, mode, **given)
        seen, info = env.reset(seed=0)
        for _ in range(12):
            seen, *_, info = env.step(info["action_mask"].argmax(axis=1))
        return seen

    assert np.array_equal(last_observations("heuristic"), last_observations(Batched()))
