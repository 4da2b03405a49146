"""The options for the rules that the redesign leaves open."""

import pickle

import pytest

from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.kingdom_war.engine.zones import reshuffle
from duwang_env.kingdom_war_v0 import Content, Options, effects, replay
from duwang_training import sweep, tune
from duwang_training.games.kingdom_war.lab.tally import TableTally
from helpers import ROOT
from scenes import Scene
from war_games import check, finished, known, random_game

FENCE = "meng_da+xiahou_ba"


@pytest.mark.parametrize("limit", [0, 1, 4])
def test_the_heuristic_gives_all_the_gifts_that_the_limit_allows(limit):
    scene = Scene("wei wei shu wu", gift_limit=limit).hp(1)
    scene[0].max_hp = 1
    scene.hands("H2_dodge D6_dodge S9_wine C6_thunder_slash S6_thunder_slash H6_peach")
    scene[0].slashes = 1
    agent = AgentDriver("heuristic", load_game("kingdom-war", rules=scene.game.options))
    scene.play()
    while scene.asked != "done":
        scene.game.play(agent.choose(scene.game, 0))
    assert len(scene.noted("gift")) == limit and not scene.noted("use")


@pytest.mark.parametrize("draw", [0, 2])
def test_what_a_gift_across_the_line_draws(draw):
    scene = Scene("wei wei shu wu", gift_draw=draw).hands("H2_dodge D6_dodge")
    assert scene.play("H2_dodge 1").sizes == [1, 1, 0, 0]
    assert scene.do("D6_dodge 2").sizes == [draw, 1, 1, 0]


@pytest.mark.parametrize(("each", "needed"), [(1, 5), (2, 3), (5, 1), (0, None)])
def test_what_a_reshuffle_counts_for(each, needed):
    table, due = Scene("wei shu wu qun wei", last_stand_per_reshuffle=each).table, []
    for _ in range(9):
        reshuffle(table)
        due.append(table.last_stand_due)
    assert (due.index(True) + 1 if any(due) else None) == needed


def test_last_stand_from_a_given_turn():
    events = finished(1, Options(max_turns=6, last_stand_turn=4)).events("referee")
    (at,) = (at for at, each in enumerate(events) if each.kind == "last_stand")
    assert (events[at - 1].kind, events[at - 1].amount) == ("turn", 4)


@pytest.mark.parametrize(("most", "begins"), [(2, False), (3, True)])
def test_last_stand_among_few_survivors(most, begins):
    scene = Scene("wei shu wu qun", last_stand_alive=most)
    assert not scene.run(effects.lose_hp(scene[1], 4)).table.last_stand
    assert scene.hp(1).turn().table.last_stand == begins


def defecting(seats, **options):
    return Scene(seats, **{"fence_sitter_defects": True} | options).phase("start")


def test_a_fence_sitter_is_asked_about_the_larger_kingdom_first_and_takes_a_place():
    assert defecting(f"{FENCE} wei shu shu wu qun", fence_sitter_defects=False).asked == "done"
    scene = defecting(f"{FENCE} wei shu shu wu qun")
    assert scene.game.view(0).asked.source == 2
    assert scene.do("pass").game.view(0).asked.source == 1
    assert scene.do("yes")[0].is_ally(scene[1]) and scene.table.admitted.count("wei") == 2
    assert scene.phase("start").asked == "done"


@pytest.mark.parametrize("seats", [f"{FENCE} wei wei wu", f"{FENCE} wu qun ?wei"])
def test_it_needs_a_free_place_and_a_known_member(seats):
    assert defecting(seats).asked == "done"


def test_a_defection_that_leaves_one_faction_wins():
    scene = Scene(f"{FENCE} wei wu qun", fence_sitter_defects=True)
    for seat in (2, 3):
        scene.run(effects.lose_hp(scene[seat], 4))
    assert scene.phase("start", "yes").game.outcome.rewards == (1, 1, -1, -1)


def test_a_game_with_a_defection_replays_resamples_and_is_counted():
    split = {"factions": ["wei", "shu"], "hp": 3, "skills": ["guo_jia"]}
    content = Content.standard().extended({"generals": {f"split_{n}": split for n in range(20)}})
    options = Options(fence_sitter_defects=True, gift_limit=1, gift_draw=2, last_stand_alive=4)
    games = (game for seed in range(20) for game in random_game(seed, options, content))
    game = next(g for g in games if any(e.kind == "defect" for e, _ in g._table.log[-9:]))
    for seat in range(6):
        check(world := game.resample(seat, seed=seat))
        assert known(world, seat) == known(game, seat)
    game = finished(game.seed, options, content)
    for again in (replay(game.record()).game, pickle.loads(pickle.dumps(game))):
        assert (again.options, again.outcome) == (options, game.outcome)
    counts = TableTally(1).close(game)
    defections = sum(each.kind == "defect" for each in game.events("referee"))
    assert counts["kind.defector.seats"] == counts["concept.defector"] == defections > 0
    began = [e for e in game.events("referee") if e.kind == "faction" and "/" in e.name]
    assert counts["kind.fence_sitter.seats"] == len(began) >= defections


def test_the_only_member_of_a_kingdom_is_counted_among_members_and_by_itself():
    scene = Scene(f"wei wei shu ?wu {FENCE}", max_turns=1).turn()
    counts = TableTally(1).close(scene.game)
    kinds = "kingdom_member", "lone_member", "fence_sitter"
    assert [counts[f"kind.{each}.seats"] for each in kinds] == [4, 2, 1]


def test_the_example_decks_and_rosters_of_the_open_questions():
    deck = Content.load(ROOT / "examples" / "double-deck.toml").to_dict()["deck"]
    for kind, faces in Content.standard().to_dict()["deck"].items():
        assert sorted(deck[kind]) == sorted(2 * faces)
    roster = Content.load(ROOT / "examples" / "kingdom_war" / "fence-sitters.csv").generals
    assert (len(roster), sum(len(each.factions) == 2 for each in roster)) == (48, 14)


def test_the_counters_of_gifts_and_markers():
    scene = Scene("wei wei shu ?wu", gift_limit=4, max_turns=2).wearing(2, "silver_lion")
    for seat in scene:  # a position's factions were announced before its first event
        if seat.faction:
            scene.table.note("faction", seat, name=seat.faction)
    effects.gain_marker(scene[0], "yin_yang")
    scene.hands("H2_dodge D6_dodge vine").hp(4, 4, 3).top("HJ HK D2_dodge D3_dodge")
    scene.turn("H2_dodge 1 yin_yang vine gift 2 D6_dodge 3")
    effects.gain_marker(scene[0], "yin_yang")
    counts = TableTally(1).close(scene.game)
    names = "gift gift_to_ally gift_to_rival gift_draw second_gift third_gift marker_regained"
    assert [counts[f"concept.{name}"] for name in names.split()] == [3, 1, 1, 1, 1, 1, 1]


def test_a_sweep_and_a_search_take_them(tmp_path):
    run = {"game": "kingdom-war", "rules": {"seats": 3, "max_turns": 4}, "workers": 1}
    points = sweep({"last_stand_turn": [0, 3]}, tmp_path / "sweep", games=2, **run).points
    assert [each.metrics["concept.last_stand_turn.per_game"].value for each in points] == [0, 2]
    (goals := tmp_path / "goals.toml").write_text(
        '[goals]\nconcept.last_stand.games_with = { min = "50%" }\n'
        "[search]\nlast_stand_alive = [3]\nfence_sitter_defects = [true]\n"
    )
    result = tune(goals, tmp_path / "tune", games=8, **run)
    assert result.met and Options.load(result.rules_file).last_stand_alive == 3
    assert result.changes == {"last_stand_alive": 3}
