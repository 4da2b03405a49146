"""D26 to D30, each as a hand of the game."""

import json

import pytest

from duwang_env import InputError
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules, replay
from hands import ATTACKER, DEFENDER, asked, cards, position, table
from helpers import MINIATURE, field, finished_game, random_play

SMALL = {"refill_to": 3, "trim_to": 3, "hand_limit": 3, "first_hand": 2, "second_hand": 2}


@pytest.mark.parametrize(
    "deck",
    [
        "S3 S4 H3 SA SJ SK",
        "sk, sj, sa, h3, s4, s3",
        "♠3\uff0c♠4\u3001♥3\n♠A\t♠J ♠K,",
        ["S3", "S4", "H3", "SA", "SJ", "SK"],
        ("3S", "4S", "3H", "AS", "JS", "KS"),
    ],
)
def test_a_deck_is_the_same_however_it_is_written(deck):  # D26
    for rules in (Rules(deck=deck, **SMALL), Rules.from_dict({"deck": deck} | SMALL)):
        assert rules.deck == "SA S3 H3 S4 SJ SK"


def test_all_the_cards_in_any_order_are_no_change():  # D26
    assert Rules(deck=ACTION_NAMES[51::-1]).changes() == {}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"deck": "S3 S4 H3 SA SJ"}, r"twice hand_limit \(3\) cards, not 5"),
        ({"deck": ""}, "not 0"),
        ({"deck": "S3 S4 H3 SA SJ s3"}, "S3 is listed more than once"),
        ({"deck": "S3 S4 H3 SA SJ S1"}, "deck: item 6, 'S1', is not a card"),
        ({"deck": "S3 S4 H3 SA SJ pass"}, "not a card"),
        ({"deck": 52}, "deck must be a list"),
        ({"deck": None}, "deck must be a list"),
        ({"deck": dict.fromkeys(ACTION_NAMES[:6], 2)}, "deck must be a list"),
        ({"finisher_per_hit": -1}, "finisher_per_hit"),
        ({"fatigue_from": 100}, "fatigue_from"),
        ({"king_blocks": 2}, "king_blocks"),
        ({"fatigue_from": 1, "start_hp": 1}, "over before its first move"),
    ],
)
def test_bad_house_rules_are_refused_by_name(fields, cause):
    for make in (lambda given: Rules(**given), Rules.from_dict):
        with pytest.raises(InputError, match=cause):
            make(SMALL | fields)


def test_a_mapping_stands_for_rules():
    assert Game({"start_hp": 5}).rules == Rules(start_hp=5)


def test_only_the_decks_cards_appear_and_the_table_adds_up():  # D26
    drawn = set()
    for seed in range(20):
        for game in random_play(MINIATURE, seed):
            view = game.view("spectator")
            laid = 2 - view.face_down.count(None)
            assert view.pile + view.discard_size + sum(view.hand_sizes) + laid == 6
        drawn.update(game.record()["draws"])
    assert drawn == cards(MINIATURE.deck)


def test_a_card_outside_the_deck_is_refused_wherever_it_is_named():  # D26
    with pytest.raises(InputError, match="has H4, which is not in the rules' deck"):
        Game(MINIATURE, position={"hands": ["S3", "H4"]})
    with pytest.raises(InputError, match="H4, which is not in the draw pile"):
        Game(MINIATURE, draws="H4")
    observation = Game(MINIATURE, draws="S3 S4 SA SJ H3").observe(0)["observation"]
    field(observation, "discards")[ACTION_NAMES.index("H4")] = 1
    with pytest.raises(InputError, match="no game"):
        Game.from_observation(observation, MINIATURE)


@pytest.mark.parametrize("combos_count", [False, True])
def test_a_finisher_grows_with_strikes_alone(combos_count):  # D27
    game = position("S5 SJ H5 D5 SA CK", "", finisher_per_hit=2, combos_count_as_hits=combos_count)
    game.play("S5 SJ H5 D5 SA")
    before = table(game).hp[DEFENDER]
    game.play("CK")
    assert before - table(game).hp[DEFENDER] == 3 + 2 * 3


def test_a_king_is_a_heavy_that_can_be_broken():  # D28
    game = position("S5 H5 SK HK", "S10", king_as_heavy=True, draws="DK CK")
    game.play("S5 SK pass")
    assert table(game).hp[DEFENDER] == 18
    game.play("H5 HK S10")
    assert table(game).hp[DEFENDER] == 17


def test_a_king_makes_no_potion_and_pays_for_no_stance():  # D28
    assert position("S5 SK", "", king_as_heavy=True).legal == ("S5",)
    assert position("SA SK", "", hp=(5, 5), king_as_heavy=True).legal == ("stance", "mulligan")
    for begun in ("SA", "stance"):
        game = position("SA SJ SK", "", hp=(5, 5), king_as_heavy=True)
        game.play(begun)
        assert "SJ" in game.legal and "SK" not in game.legal


def test_a_king_blocks_a_strike_of_any_suit_and_is_spent():  # D29
    game = position("S9 H9", "HK D3", king_blocks=True)
    game.play("S9 HK")
    assert asked(game) == (DEFENDER, "main")
    assert table(game).hp == (20, 20) and table(game).discards == ("S9", "HK")


def test_a_king_blocks_a_counterattack_but_has_no_part_in_a_clash():  # D29
    game = position("S5 S3 SK", "H5 H9 H7 HK", king_blocks=True)
    game.play("S5 H5")
    assert "HK" not in game.legal
    game.play("H9")
    assert "SK" not in game.legal
    game.play("S3 H7")
    assert asked(game) == (ATTACKER, "defend")
    game.play("SK")
    assert table(game).hp == (20, 20)


def test_fatigue_costs_the_owner_one_hp_a_turn_and_draws_nothing():  # D30
    game = position("S5 S6", "H5 H6", fatigue_from=2, stance_costs_card=False)
    assert table(game).hp == (20, 20)
    game.play("stance")
    assert table(game).hp == (20, 19)
    game.play("stance")
    assert table(game).hp == (19, 19) and table(game).hand_sizes == (2, 2)


def test_fatigue_knocks_out_before_the_refill_but_not_after_the_turn_limit():  # D30
    fields = {"hp": (20, 1), "fatigue_from": 2, "stance_costs_card": False}
    game, cut_short = position("S5", "", **fields), position("S5", "", max_turns=1, **fields)
    game.play("stance")
    cut_short.play("stance")
    assert game.outcome == (ATTACKER, "knockout") and cut_short.outcome == (None, "turn_limit")
    assert table(game).hand_sizes[DEFENDER] == 0 and game.legal == ()
    assert "player_1 lost 1 HP to fatigue" in replay(game.record()).narration()


def test_fatigue_can_start_on_the_first_turn_unless_that_ends_the_game():  # D30
    assert table(Game(Rules(fatigue_from=1))).hp == (19, 20)
    with pytest.raises(InputError, match="over before its first move"):
        position("S5", "H5", hp=(1, 20), fatigue_from=1)


def test_a_record_carries_its_house_rules_through_json():
    rules = Rules.from_dict(MINIATURE.changes() | {"king_blocks": True, "fatigue_from": 3})
    game = finished_game(rules, seed=3)
    replayed = replay(json.loads(json.dumps(game.record()))).game
    assert replayed.rules == rules and table(replayed) == table(game)
