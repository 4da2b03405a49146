"""Characters (D31) in the agents, in training and in the lab."""

import io
import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from duwang_agents import checkpoints, load
from duwang_agents.duwang.network import features as inputs
from duwang_agents.duwang.network.architecture import network_agent
from duwang_agents.duwang.network.rule_features import OPPONENT_INPUTS
from duwang_agents.duwang.rule_range import RuleRange, TrainedOn
from duwang_agents.loading import checkpoint_of
from duwang_agents.positions import random_positions
from duwang_env import InputError, load_game
from duwang_env.duwang.engine.state import CHARACTER_FIELDS
from duwang_env.duwang_v0 import OBSERVATION_SLICES, Rules
from duwang_training import balance, exam, explain, exploit, export, match, solve, train, tune
from duwang_training.games.duwang.lab.tally import PlayTally
from duwang_training.lab.game import lab_of
from helpers import FIGHTERS, FIXTURES, ROOT, duwang, play_block
from small_games import TINY

MASTER = checkpoint_of("master")
# As 0.1.0's networks are, which were not told the opponent's rules.
NARROW = MASTER.weights | {"context.weight": MASTER.weights["context.weight"][:, :-OPPONENT_INPUTS]}
RANGE = {"characters": {"start_hp": {"min": 10, "max": 24}, "king_blocks": [True, False]}}
SMALL = {"games": 16, "rollout_steps": 8, "minibatch": 64}


def pair(first, second, **rules):
    return Rules(**rules, roster={"a": first, "b": second}, characters=["a", "b"])


@pytest.fixture(scope="module")
def decisions():
    seen, masks = random_positions(load_game(rules=FIGHTERS), 12, 60)
    return seen, masks, seen[:, OBSERVATION_SLICES["seat"].start].astype(int)


def test_a_roster_that_nobody_plays_is_pointed_out(capsys, tmp_path):
    unchosen = replace(pair({"start_hp": 2}, {"start_hp": 3}), characters=[], start_hp=2)
    match("random", "random", rules=replace(unchosen, characters=["a", "b"]), games=4)
    assert "roster" not in capsys.readouterr().err
    match("random", "random", rules=unchosen, games=4)
    assert "--set characters=a,b" in capsys.readouterr().err
    alone = replace(unchosen, roster={"c": {}})
    train(tmp_path, rules=alone, steps=1, settings=SMALL | {"evaluation_deals": 2})
    assert "--set characters=c,plain --set roster.plain={}" in capsys.readouterr().err


@pytest.mark.parametrize(
    "tool",
    [
        lambda rules: exam("random", rules=rules, workers=1),
        lambda rules: exploit("random", rules=rules, exact=True),
        lambda rules: explain("heuristic", "guide", rules=rules, games=20, max_rules=12),
        lambda rules: solve(rules=rules, iterations=1),
        lambda rules: export("novice", "novice.onnx", rules=rules),
        lambda rules: balance(rules=rules, control=rules, games=4, workers=1),
    ],
    ids=["exam", "exploit", "explain", "solve", "export", "balance"],
)
def test_the_other_tools_point_it_out_too(tool, request, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = request.node.callspec.id  # a notice is given only once
    tool(replace(TINY, roster={name: {"start_hp": 1}}))
    assert f"--set characters={name},plain" in capsys.readouterr().err


def test_the_terminal_points_it_out_too(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    _, _, errors = duwang("play", "random", "--terminal", "--set", "roster.idle={}")
    assert "--set characters=idle,plain" in errors


def test_the_heuristic_plays_each_seat_by_that_seats_rules(decisions):
    def moves(rules):
        return load("heuristic", game=load_game(rules=rules)).act(*decisions[:2])

    first, second = (moves(FIGHTERS.for_seat(seat)) for seat in (0, 1))
    assert (first != second).any()
    np.testing.assert_equal(moves(FIGHTERS), np.where(decisions[2], second, first))


def test_a_network_is_told_its_own_rules_and_how_the_opponents_differ(decisions):
    seen, _, seats = decisions
    told, own = inputs.features(seen, FIGHTERS), slice(inputs._RULES, inputs.OPPONENT)
    for seat, hp_ratio in enumerate((15 / 10, 10 / 15)):
        alone = inputs.features(seen, FIGHTERS.for_seat(seat))
        np.testing.assert_equal(told[seats == seat, own], alone[seats == seat, own])
        assert not alone[:, inputs.OPPONENT :].any() and told[:, inputs.OPPONENT :].all()
        column = inputs.OPPONENT + CHARACTER_FIELDS.index("start_hp")
        np.testing.assert_allclose(told[seats == seat, column], np.log2(hp_ratio), atol=1e-6)


def test_a_wide_network_plays_with_the_rules_in_its_bias_as_with_them_as_inputs(decisions):
    weight = NARROW["context.weight"]
    more = np.random.default_rng(0).normal(0, 0.3, (len(weight), OPPONENT_INPUTS))
    wide = MASTER.weights | {"context.weight": np.hstack([weight, more], dtype=np.float32)}
    agent, seen = network_agent(wide, FIGHTERS).exact(), decisions[:2]
    odds = agent.probabilities(*seen)
    np.testing.assert_allclose(odds, agent.evaluate(*seen)[0], atol=1e-4)
    assert np.abs(odds - network_agent(NARROW, FIGHTERS).evaluate(*seen)[0]).max() > 0.1


def test_a_narrow_network_grows_into_the_wide_input_with_its_play_unchanged(decisions, tmp_path):
    still = SMALL | {"learning_rate": 1e-12, "matrix_learning_rate": 0}
    checkpoints.save(replace(MASTER, weights=NARROW), start := tmp_path / "narrow.safetensors")
    train(tmp_path / "run", steps=1, start=start, vary=RANGE, settings=still)
    grown = checkpoints.read(tmp_path / "run")
    assert grown.weights["context.weight"].shape[1] == inputs.SHARED
    old, new = (network_agent(each, FIGHTERS) for each in (NARROW, grown.weights))
    for ours, theirs in zip(*(each.evaluate(*decisions[:2]) for each in (new, old)), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert not TrainedOn.of(grown.training).outside(pair({"start_hp": 12}, {"king_blocks": True}))


def test_a_range_draws_each_seats_character_apart_and_knows_what_it_met():
    vary = RANGE | {"rules": {"potion_heal": [1, 4]}, "character_share": 0.75, "most_changes": 2}
    rules, random = RuleRange.from_dict(vary), np.random.default_rng(0)
    drawn = [rules.draw(Rules(), random).rules for _ in range(600)]
    hp = np.array(
        [[each.for_seat(seat).start_hp for seat in (0, 1)] for each in drawn if each.roster]
    )
    assert 400 < len(hp) < 500 and abs(np.corrcoef(hp.T)[0, 1]) < 0.15
    assert set(hp[:, 0]) == set(hp[:, 1]) == set(range(10, 25))
    met = TrainedOn.of({"vary": rules.to_dict()})
    assert not any(map(met.outside, drawn))
    assert met.outside(pair({}, {"start_hp": 25})) == ["start_hp is 25, and it met 10 to 24"]
    assert "differ in potion_heal" in met.outside(pair({"potion_heal": 4}, {}))[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"characters": {"trim_to": [6]}}, "cannot change trim_to"),
        ({"characters": {"start_hp": [0]}}, "characters.start_hp: .* from 1 to 99"),
        ({"rules": {"roster": [{}]}}, r"under \[characters\]"),
        ({"rules": {"start_hp": [5]}, "character_share": 1}, "needs some fields"),
    ],
)
def test_a_bad_range_of_characters_names_its_fault(data, cause):
    with pytest.raises(InputError, match=cause):
        RuleRange.from_dict(data)


def test_unequal_characters_are_new_to_a_range_without_any_and_a_swap_to_a_specialist():
    met = TrainedOn.of({"vary": {"rules": {"start_hp": [10, 30]}}})
    unequal = pair({"start_hp": 16}, {})
    assert not met.outside(pair({"start_hp": 16}, {"start_hp": 16}))
    assert not met.outside(Rules(roster=unequal.roster))
    assert met.outside(unequal) == ["the characters differ in start_hp, and it met none that do"]
    specialist = TrainedOn.of({"rules": unequal.changes()})
    assert not specialist.outside(unequal) and specialist.outside(pair({}, {"start_hp": 16}))
    with pytest.raises(InputError, match="start_hp is 99"):
        balance(rules=pair({"start_hp": 99}, {}), preset="instant")


def test_master_has_met_the_like_of_every_pair_of_fighters():
    rules, met = Rules.load(ROOT / "examples/fighters.toml"), TrainedOn.of(MASTER.training)
    pairs = list(itertools.product(rules.roster, repeat=2))
    assert len(pairs) == 16 and not any(met.outside(replace(rules, characters=p)) for p in pairs)


def test_in_a_match_each_agent_plays_both_characters():
    rules = pair({"start_hp": 1}, {"start_hp": 99})
    result = match("heuristic", "search@8", rules=rules, games=8)
    assert result.win_rate.value == 0.5 and not result.mismatches


@pytest.mark.slow
def test_the_solver_values_characters_as_it_does_in_the_plain_reading():
    rules = pair({"heavy_bonus": 0, "start_hp": 2}, {"strike_damage": 2}, **TINY.changes())
    ours = solve(rules=rules).value
    plain = solve(game="examples.plain_duwang:Duwang", rules=rules.changes()).value
    assert ours == pytest.approx(plain, abs=0.003)
    assert ours < solve(rules=TINY).value - 0.1


def test_the_lab_counts_damage_by_each_seats_rules():
    game = load_game(
        rules=pair({"strike_damage": 4, "heavy_bonus": 0}, {"heavy_bonus": 0, "start_hp": 9})
    )
    watcher = PlayTally(16)
    play_block([load("heuristic", game=game)] * 2, game.rules, 0, range(8), watcher)
    counts = watcher.counts
    assert counts["lost to strikes"].sum() > 0
    assert not counts["lost to heavies"].any() and not counts["fatigue"].any()


def test_starting_with_less_hp_makes_no_win_a_comeback():
    harmless = dict.fromkeys(("strike_damage", "rage_damage", "heavy_bonus", "finisher_damage"), 0)
    game = load_game(rules=pair({"start_hp": 2, "strike_damage": 9}, harmless))
    watcher = PlayTally(8)
    play_block([load("heuristic", game=game)] * 2, game.rules, 0, range(4), watcher)
    assert watcher.counts["decided"].all()
    assert not watcher.counts["comeback"].any() and not watcher.counts["lead changes"].any()


def test_a_search_may_vary_a_field_of_a_character():
    lab = lab_of(load_game(rules=FIGHTERS))
    assert (
        lab.value_of("roster.medic.heavy_bonus") == 1
        and lab.value_of("roster.medic.start_hp") == 14
    )
    value = lab.checked_value("roster.medic.heavy_bonus", "3")
    assert lab.changed({"roster.medic.heavy_bonus": value}).rules.for_seat(1).heavy_bonus == 3
    with pytest.raises(InputError, match="the nearest known one is 'medic'"):
        lab.checked_value("roster.medik.start_hp", 3)


def test_the_command_gives_a_table_of_matchups(tmp_path):
    code, _, errors = duwang(
        *("balance", "--rules", FIXTURES / "rules-1-characters.toml", "--out", tmp_path),
        *("--set", "roster.brawler.start_hp=2", "--matchups", "characters=brawler,medic"),
        *("--seeds", 2, "--steps", 0, "--games", 16, "--workers", 1),
    )
    assert code == 0, errors
    report = json.loads((tmp_path / "report.json").read_bytes())
    assert report["figures"]["matchup.medic.brawler"]["value"] > 0.8
    assert report["rules"]["roster"]["brawler"] == {"start_hp": 2, "heavy_bonus": 2}


def test_a_name_in_a_table_of_matchups_may_have_a_space(tmp_path):
    code, _, errors = duwang(
        *("balance", "--set", "start_hp=5", "--set", 'roster={ "iron monk" = {}, imp = {} }'),
        *("--matchups", "characters=iron monk, imp", "--games", 8, "--out", tmp_path),
    )
    assert code == 0, errors
    assert "matchup.iron monk.imp" in json.loads((tmp_path / "report.json").read_bytes())["figures"]


@pytest.mark.parametrize(("second", "is_mixed"), [("b", True), ("a", False)])
def test_a_characters_lead_is_not_taken_for_its_seats(second, is_mixed, tmp_path):
    rules = replace(pair({}, {"start_hp": 5}, start_hp=10), characters=["a", second])
    result = balance(tmp_path, rules=rules, preset="instant", games=40, workers=1)
    (found,) = (each for each in result.findings if each.key.startswith("seats."))
    assert (found.key == "seats.mixed") == is_mixed
    assert ("--matchups characters=a,b" in found.evidence) == is_mixed


def test_a_roster_with_nobody_chosen_gives_its_matchups_and_not_the_game_without_it(tmp_path):
    rules = Rules(start_hp=5, roster={"a": {}, "b": {}})
    assert "matchup.a.b" in balance(tmp_path, rules=rules, games=8, workers=1).figures
    assert not lab_of(load_game(rules=replace(rules, characters=["a", "b"]))).usual_matchups()


def test_the_plain_reading_opens_our_fighters_file():
    options = "--game", "examples.plain_duwang:Duwang", "--set", 'characters=["dancer","medic"]'
    options += "--rules", ROOT / "examples/fighters.toml", "--games", 4, "--workers", 1, "--json"
    code, output, errors = duwang("match", "random", "random", *options)
    assert code == 0, errors
    assert json.loads(output)["rules"]["roster"]["dancer"]["strike_damage"] == 2


@pytest.mark.slow
def test_one_network_a_seed_learns_every_seating_and_is_saved(tmp_path):
    rules = Rules(start_hp=3, roster={"imp": {"start_hp": 2}, "ogre": {"strike_damage": 6}})
    sizes = {"seeds": 2, "steps": 1, "games": 8, "workers": 1, "mechanics": ["links"]}
    result = balance(tmp_path, rules=rules, matchups={"characters": ["imp", "ogre"]}, **sizes)
    assert result.plan.preset == "quick" and len(result.agents) == 2
    assert {"cost.links.imp.after", "matchup.ogre.ogre.seats"} <= result.figures.keys()
    met = TrainedOn.of(checkpoints.read(result.agents[0]).training)
    assert not met.outside(replace(rules, characters=["ogre", "imp"]))
    assert met.outside(pair({"start_hp": 2}, {"strike_damage": 7}, start_hp=3))


def test_seatings_that_share_a_player_share_its_errors(tmp_path):
    """The mean of four seatings has half the luck of one, but all of the method's error."""
    rules = Rules(start_hp=5, roster={"a": {}, "b": {}})
    result = balance(tmp_path, rules=rules, matchups={"characters": ["a", "b"]}, games=200)
    turns, error = result.figures["turns"], lab_of(load_game()).instant_errors["turns"]
    assert result.plan.preset == "instant" and turns.high / turns.value > 1 + 0.9 * error


def test_a_range_seats_every_pair_of_its_matchups():
    rules, random = RuleRange(matchups=["brawler", "medic"]), np.random.default_rng(0)
    drawn = {rules.draw(FIGHTERS, random).rules.characters for _ in range(40)}
    assert drawn == set(itertools.product(FIGHTERS.roster, repeat=2))
    with pytest.raises(InputError, match="the nearest known one is 'medic'"):
        train(steps=1, rules=FIGHTERS, vary={"matchups": ["medik"]})


@pytest.mark.slow
def test_tuning_evens_two_characters_and_their_seats(tmp_path):
    goals = {
        "matchups": {"characters": ["imp", "ogre"]},
        "goals": {name: {"min": 0.4, "max": 0.6} for name in ("matchups", "matchup_seats")},
        "search": {"roster.imp.start_hp": [11, 20]},
    }
    rules = {"roster": {"imp": {"start_hp": 10}, "ogre": {}}, "potion_heal": 0}
    result = tune(goals, tmp_path, rules=rules, games=60, steps=0, seeds=4, workers=1)
    assert result.met and result.changes == {"roster.imp.start_hp": 20}
    assert {"matchup.imp.imp.seats", "matchup.imp.ogre.seats"} < result.verdicts.keys()
