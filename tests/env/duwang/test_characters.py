"""D31: each seat plays by its own character's rules."""

import copy
import hashlib
import json
import pickle

import numpy as np
import pyspiel
import pytest

from duwang_env import InputError, check_game, duwang_v0, load_game
from duwang_env.duwang.frames import frames_of
from duwang_env.duwang_v0 import Game, Rules, replay
from hands import position
from helpers import FIGHTERS, FIXTURES, finished_game, random_actions


def duel(attacker, defender, first=None, second=None, hp=(20, 20), **more):
    roster = {"a": first or {}, "b": second or {}}
    return position(attacker, defender, hp=hp, roster=roster, characters=["a", "b"], **more)


def test_default_games_are_what_they_were_before_characters():
    games, random, digest = duwang_v0.batch(64, seed=0), np.random.default_rng(0), hashlib.sha256()
    step = games.reset()
    for _ in range(400):
        step = games.step(random_actions(step.action_mask, random))
        digest.update(step.observation.tobytes() + step.action_mask.tobytes())
    assert digest.hexdigest()[:16] == "f649f5f7134b31cb"


def test_each_seat_starts_on_its_own_hp_and_refills_to_its_own_hand():
    view = Game(FIGHTERS, seed=0).view("spectator")
    assert view.hp == (9, 14) and view.hand_sizes == (6, 6)
    swapped = Game(FIGHTERS.changes() | {"characters": ["medic", "brawler"]}, seed=0)
    assert swapped.view(0).hp == (14, 9) and swapped.view(0).hand_sizes == (5, 6)


def test_a_counterattack_deals_the_counterattackers_damage():
    game = duel("S5", "H5 H9 C3 CJ", {"strike_damage": 7}, {"strike_damage": 2, "heavy_bonus": 3})
    game.play("S5 H5 H9 C3 CJ")
    assert game.view(0).hp == (15, 20)


def test_a_king_blocks_only_for_the_character_whose_rule_it_is():
    for first, second, blocks in (
        ({"king_blocks": True}, {}, False),
        ({}, {"king_blocks": True}, True),
    ):
        game = duel("S5", "H3 SK", first, second)
        game.play("S5")
        assert ("SK" in game.legal) == blocks


def test_a_potion_heals_by_the_drinkers_rules_and_no_further_than_their_own_hp():
    game = duel("SA SJ HA HJ DA DJ S3", "", {"start_hp": 8, "potion_heal": 3}, hp=(4, 20))
    game.play("SA SJ")
    assert game.view(0).hp == (7, 20)
    game.play("HA HJ")
    assert game.view(0).hp == (8, 20) and "DA" not in game.legal


def test_a_character_stays_with_its_seat_whoever_owns_a_positions_first_turn():
    start = {"turn_owner": 1, "hands": [[], []]}
    game = Game(FIGHTERS, seed=0, position=start)
    assert game.view(1).hp == (9, 14) and game.view(1).hand_sizes == (0, 5)
    with pytest.raises(InputError, match="player_0's hp must be a whole number from 1 to 9"):
        Game(FIGHTERS, position=start | {"hp": [14, 14]})


def test_a_record_keeps_the_characters_and_its_frames_follow_their_rules():
    game = finished_game(FIGHTERS)
    again = replay(json.loads(json.dumps(game.record())))
    assert again.game.rules == FIGHTERS and again.game.outcome == game.outcome
    assert "player_1 played as medic." in again.narration()
    frames = frames_of(game, "referee")
    assert frames[0].hp == (9, 14)
    assert all(each.rage == (0 < each.hp[0] <= 5, 0 < each.hp[1] <= 8) for each in frames)


def test_the_stored_samples_open():
    rules = Rules.load(FIXTURES / "rules-1-characters.toml")
    first, second = rules.for_seat(0), rules.for_seat(1)
    assert first.changes() == {"start_hp": 16, "heavy_bonus": 2}
    assert second.changes() == {"start_hp": 18, "potion_heal": 3}


def test_rules_without_characters_are_stored_with_no_trace_of_them():
    stored = [load_game().setup(), replay(Game(seed=0).record()).to_dict()]
    assert not any(word in json.dumps(stored) for word in ("roster", "characters"))


def test_rules_with_characters_are_frozen_and_hash_alike():
    twins = [pickle.loads(pickle.dumps(FIGHTERS)), copy.deepcopy(FIGHTERS)]
    twins.append(Rules.from_dict(json.loads(json.dumps(FIGHTERS.changes()))))
    assert {FIGHTERS, *twins} == {FIGHTERS}
    with pytest.raises(TypeError):
        FIGHTERS.roster["medic"]["start_hp"] = 1


def test_the_game_keeps_the_contract_of_the_tools():
    check_game("duwang", rules=FIGHTERS, deals=4)


def test_typed_text_and_dotted_fields_give_the_same_rules():
    wanted = Rules(
        roster={"a": {"start_hp": 7, "king_blocks": True}, "b": {}}, characters=["b", "a"]
    )
    for typed in (
        {"roster": "a = { start_hp = 7, king_blocks = true }\nb = {}", "characters": "b, a"},
        {"roster.a.start_hp": "7", "roster.a.king_blocks": "true", "roster.b": "{}"},
        {"roster": {"a": {"start_hp": 9, "king_blocks": True}, "b": {}}, "roster.a.start_hp": 7},
    ):
        assert Rules.from_dict({"characters": '["b", "a"]'} | typed) == wanted


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"roster": {"imp": {"start_hp": 0}}}, "character 'imp': start_hp must be .* from 1 to 99"),
        ({"roster": {"imp": {"trim_to": 7}}}, "character 'imp': it cannot change 'trim_to'"),
        ({"roster": {"imp": {"refill_to": 7}}}, r"'imp': refill_to \(7\) must not exceed trim_to"),
        ({"roster": {"imp": {"start_hp": 1}}, "fatigue_from": 1}, "'imp': with start_hp = 1"),
        ({"roster": {"imp": {"king_blocks": 3}}}, "'imp': king_blocks must be true or false"),
        ({"roster": {"imp": 3}}, "'imp': it must be a table"),
        ({"roster": ["imp"]}, "roster must be a table"),
        ({"roster": {"a.b": {}}}, "no dot or comma.*'a.b'"),
        ({"roster": {"a\x1b": {}}}, "printable"),
        ({"roster": {str(n): {} for n in range(65)}}, "may have 64"),
        ({"roster": {"imp": {}}, "characters": ["imp"]}, "two names"),
        ({"roster": {"imp": {}}, "characters": ["imp", "impp"]}, "'impp'; the nearest .* 'imp'"),
        ({"roster": {"imp": {}}, "roster.impp.start_hp": 3}, "'impp'; the nearest .* 'imp'"),
        ({"roster": {"imp": {"start_hpp": 7}}}, "character 'imp': .* nearest .* 'start_hp'"),
        ({"characters": ["a", "b"]}, "unknown character 'a'.*no roster.*--rules fighters"),
    ],
)
def test_a_bad_roster_names_the_character_and_the_field(fields, said):
    with pytest.raises(InputError, match=said):
        Rules.from_dict(fields)


@pytest.mark.parametrize("rules", [Rules(), FIGHTERS])
def test_openspiel_keeps_the_characters_in_a_games_name_and_its_pickle(rules):
    game = duwang_v0.openspiel(rules)
    assert pyspiel.load_game(str(game)).rules == pickle.loads(pickle.dumps(game)).rules == rules
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.chance_outcomes()[0][0])
    assert state.duwang.view(0).hp == Game(rules).view(0).hp


def test_an_openspiel_game_from_plain_json_loads_again_by_its_name():
    duwang_v0.openspiel()
    given = {name: json.dumps(FIGHTERS.to_dict()[name]) for name in ("roster", "characters")}
    game = pyspiel.load_game("python_duwang", given)
    assert pyspiel.load_game(str(game)).rules.roster == FIGHTERS.roster


def test_a_seats_rules_are_found_by_the_field_of_its_observation():
    seen = duwang_v0.batch(1, rules=FIGHTERS, seed=0).reset().observation[0]
    field = seen[duwang_v0.OBSERVATION_SLICES["seat"]]
    assert FIGHTERS.for_seat(field) == FIGHTERS.for_seat(field[0]) == FIGHTERS.for_seat(0)
    assert FIGHTERS.for_seat(1 - field) == FIGHTERS.for_seat(1)
    with pytest.raises(InputError, match="seat must be"):
        FIGHTERS.for_seat(field + 0.5)
