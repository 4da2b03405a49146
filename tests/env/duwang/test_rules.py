"""Each rule of docs/rules.md, played out as a short hand.

`position` deals exactly the hands it is given. A player with nothing to play is not asked (D25),
so a defender with no strike takes the opening hit without a move in the script.
"""

from collections import Counter

import numpy as np
import pytest

from duwang_env.duwang_v0 import Game, IllegalMoveError, InputError, Rules
from examples.plain_duwang import DECK
from hands import ATTACKER, DEFENDER, asked, cards, position, table


def in_stance(attacker, defender, **options):
    """The defender (`player_0` here) has paid SJ for the stance, and `player_1` is to move."""
    game = position(f"SJ {defender}", attacker, **options)
    game.play("stance SJ")
    return game


def assert_same_to(player, one, other):
    assert one.view(player) == other.view(player)
    assert one.view("spectator") == other.view("spectator")
    for key, array in one.observe(player).items():
        np.testing.assert_array_equal(array, other.observe(player)[key])


# Starting and ending


def test_the_deal_is_five_cards_and_then_six():  # D1
    game = Game(seed=0, draws=DECK[:11])
    assert [set(hand) for hand in table(game).hands] == [set(DECK[:5]), set(DECK[5:11])]
    assert (table(game).hp, table(game).pile) == ((20, 20), 41)
    assert asked(game) == (0, "main")


def test_turns_alternate():  # D1
    game = position("S3 S4", "H3 H4", stance_costs_card=False)
    for turn, owner in [(1, 0), (2, 1), (3, 0), (4, 1)]:
        assert (table(game).turn, table(game).turn_owner, game.player) == (turn, owner, owner)
        game.play("stance")


def test_start_hp_and_the_opening_hands_can_change():  # D1: start_hp, first_hand, second_hand
    view = table(Game(Rules(start_hp=7, first_hand=6, second_hand=2), seed=0))
    assert (view.hp, view.hand_sizes, view.pile) == ((7, 7), (6, 2), 44)


def test_a_knockout_ends_the_game_in_mid_chain():  # D2
    game = position("S7 H7", hp=(20, 1))
    game.play("S7")
    assert (game.outcome.winner, game.outcome.reason) == (ATTACKER, "knockout")
    assert (asked(game), game.legal) == ((None, None), ())


def test_hp_stops_at_zero_but_the_loser_draws_for_the_whole_hit():  # D2, D18
    game = position("S7 SJ", hp=(5, 1))
    game.play("S7 SJ")
    assert (table(game).hp, table(game).hand_sizes) == ((5, 0), (0, 3))


def test_every_card_of_the_pile_is_as_likely_to_be_drawn():  # D3
    pile = ["SA", "H5", "D10", "CK"]
    start = {"turn_owner": 0, "hp": [20, 20], "hands": [[], []]}
    start["discards"] = [card for card in DECK if card not in pile]
    rules = Rules(refill_to=1)
    drawn = Counter(table(Game(rules, seed=n, position=start)).hands[0][0] for n in range(1000))
    assert set(drawn) == set(pile)
    assert all(190 < count < 310 for count in drawn.values())  # 250, give or take 4.4 sigma


def test_the_discards_become_the_pile_only_when_a_draw_needs_them():  # D3
    game = position("S7 H7 D7", pile="CK")
    game.play("S7")
    assert (table(game).pile, table(game).discard_size) == (0, 49)
    game.play("H7")
    assert (table(game).pile, table(game).discard_size) == (49, 0)


def test_a_strike_can_be_drawn_by_the_player_it_hits():  # D3, ruling
    game = position("S7 H7", pile="", draws="S7")
    game.play("S7")
    assert table(game).hands[DEFENDER] == ("S7",)


def test_a_mulligan_can_draw_its_own_discard():  # D3, ruling
    game = position("SK", "H3", pile="", draws="SK")
    game.play("mulligan SK")
    assert table(game).hands[ATTACKER] == ("SK",)


def test_the_largest_hands_never_leave_a_draw_without_a_card():  # D3: hand_limit
    game = position("S7 H7", hand_limit=26, refill_to=26, strike_damage=99, start_hp=99)
    game.play("S7")
    assert table(game).hand_sizes == (25, 26)
    assert table(game).pile + table(game).discard_size == 1


@pytest.mark.parametrize(("hp", "rage", "damage"), [(6, False, 1), (5, True, 2), (1, True, 2)])
def test_rage_starts_at_five_hp(hp, rage, damage):  # D4
    game = position("S7", hp=(hp, 20))
    assert table(game).rage == (rage, False)
    game.play("S7")
    assert table(game).hp == (hp, 20 - damage)


def test_a_victim_in_rage_takes_no_more_damage():  # D4
    game = position("S7", hp=(20, 5))
    game.play("S7")
    assert table(game).hp == (20, 4)


def test_healing_above_five_ends_rage():  # D4
    game = position("SA SJ S7", hp=(4, 20))
    game.play("SA SJ S7")
    assert (table(game).hp, table(game).rage) == ((6, 19), (False, False))


@pytest.mark.parametrize(
    ("fields", "hp", "damage"),
    [
        ({"rage_damage": 4}, 5, 4),
        ({"rage_damage": 0}, 5, 0),
        ({"rage_threshold": 12}, 12, 2),
        ({"rage_threshold": 12}, 13, 1),
        ({"rage_threshold": 0}, 1, 1),
        ({"strike_damage": 3}, 20, 3),
        ({"strike_damage": 3}, 5, 2),
    ],
)
def test_the_damage_of_a_strike_can_change(fields, hp, damage):
    # D4, D17: strike_damage, rage_damage, rage_threshold
    game = position("S7 H7", hp=(hp, 20), **fields)
    game.play("S7")
    assert table(game).hp[DEFENDER] == 20 - damage
    assert table(game).hand_sizes[DEFENDER] == damage


def test_the_game_is_truncated_as_the_last_turn_ends():  # D5, ruling: max_turns
    game = position("S3", "H3", max_turns=2)
    game.play("S3 pass")
    assert game.outcome is None
    game.play("H3")
    assert (game.outcome.winner, game.outcome.reason) == (None, "turn_limit")


def test_no_refill_follows_the_last_turn():  # D5
    game = position("S3 S4 S5 S6 SJ", "H3", max_turns=1, refill_to=5)
    game.play("stance SJ")
    assert (game.player, table(game).hand_sizes) == (None, (4, 1))


def test_a_knockout_on_the_last_turn_is_a_win():  # D5
    game = position("S3", hp=(20, 1), max_turns=1)
    game.play("S3")
    assert (game.outcome.winner, game.outcome.reason) == (ATTACKER, "knockout")


# The turn


@pytest.mark.parametrize(("held", "kept"), [(0, 5), (4, 5), (5, 5), (6, 6)])
def test_only_the_owner_refills_and_only_to_five(held, kept):  # D6
    game = position(" ".join(DECK[8 : 8 + held]), "H9", refill_to=5, trim_to=6)
    assert (table(game).hand_sizes, game.decision) == ((kept, 1), "main")


def test_the_owner_chooses_what_to_trim_down_to_six():  # D6
    hand = "S3 S4 S5 S6 S7 SA S10 SK"
    game = position(hand, trim_to=6)
    assert (game.decision, set(game.legal)) == ("trim", cards(hand))
    game.play("SK")
    assert game.decision == "trim"
    game.play("S3")
    assert game.decision == "main"
    assert set(table(game).hands[ATTACKER]) == cards("S4 S5 S6 S7 SA S10")


def test_the_refill_and_trim_sizes_can_change():  # D6: refill_to, trim_to
    assert table(position("S3", refill_to=8)).hand_sizes == (8, 0)
    game = position("S3 S4 S5", trim_to=2)
    game.play("S3")
    assert (game.decision, set(game.legal)) == ("main", cards("S4 S5"))


@pytest.mark.parametrize(
    ("hand", "legal"),
    [
        ("S7 S10 SK", "S7"),
        ("S7 SJ", "S7 stance"),
        ("S7 SA SJ", "S7 SA stance"),
        ("SA", "stance mulligan"),
        ("S10 SK", "mulligan"),
    ],
)
def test_a_turn_offers_some_action_and_never_a_pass(hand, legal):  # D7, ruling
    assert set(position(hand, hp=(10, 20)).legal) == cards(legal)


def test_a_potion_rules_out_the_stance_and_the_mulligan():  # D7
    game = position("SA SJ HA HJ", hp=(10, 20))
    game.play("SA SJ")
    assert set(game.legal) == cards("HA pass")


def test_a_potion_is_any_combo_and_any_heavy_face_up():  # D8, rulings
    game = position("S2 HJ DQ S7", hp=(10, 20))
    game.play("S2")
    assert (game.decision, set(game.legal)) == ("potion", cards("HJ DQ"))
    game.play("DQ")
    assert table(game).hp == (12, 20)
    assert set(game.view(DEFENDER).discards) == cards("S2 DQ")


def test_several_potions_may_come_before_an_attack():  # D8
    game = position("SA SJ H2 HQ S7", hp=(10, 20))
    game.play("SA SJ H2 HQ S7")
    assert table(game).hp == (14, 19)


@pytest.mark.parametrize("limit", [0, 1, 2])
def test_potions_can_be_limited_in_each_turn(limit):  # D8: potions_per_turn
    game = position("SA SJ HA HJ DA DJ S7", hp=(10, 20), potions_per_turn=limit)
    for potion in ["SA SJ", "HA HJ"][:limit]:
        game.play(potion)
    assert "DA" not in game.legal and "S7" in game.legal
    assert "DA" not in game.resample(ATTACKER, seed=0).legal


def test_a_potion_can_take_the_place_of_the_attack():  # D8: attack_after_potion
    game = position("SA SJ HA HJ S7", "H3", hp=(10, 20), attack_after_potion=False)
    game.play("SA SJ")
    assert set(game.legal) == cards("HA pass")
    game.play("HA HJ")
    assert asked(game) == (DEFENDER, "main")


def test_the_attack_after_a_potion_is_optional():  # D8
    game = position("SA SJ S7", "H3", hp=(10, 20))
    game.play("SA SJ pass")
    assert (asked(game), table(game).hp) == ((DEFENDER, "main"), (12, 20))


@pytest.mark.parametrize("top", [20, 9])
def test_healing_tops_out_at_the_starting_hp(top):  # D8, rulings: start_hp
    game = position("SA SJ HA HJ S7", hp=(top - 1, top), start_hp=top)
    game.play("SA SJ")
    assert table(game).hp == (top, top)
    assert set(game.legal) == cards("S7 pass")


def test_a_potion_needs_a_heavy_in_hand():  # D8
    assert "SA" not in position("SA H2 S7", hp=(10, 20)).legal


@pytest.mark.parametrize("heal", [0, 7])
def test_a_potion_can_heal_more_or_less(heal):  # D8: potion_heal
    game = position("SA SJ S7", hp=(10, 20), potion_heal=heal)
    game.play("SA SJ")
    assert table(game).hp == (10 + heal, 20)


def test_the_stance_costs_a_shown_combo_or_heavy_and_ends_the_turn():  # D9, ruling
    game = position("SA HQ S7 S10 SK", "H3")
    game.play("stance")
    assert (game.decision, set(game.legal)) == ("stance_cost", cards("SA HQ"))
    game.play("HQ")
    assert (asked(game), table(game).stance) == ((DEFENDER, "main"), ATTACKER)
    assert game.view(DEFENDER).discards == ("HQ",)


def test_the_stance_can_be_free():  # D9: stance_costs_card
    game = position("S7", "H3", stance_costs_card=False)
    game.play("stance")
    assert (asked(game), table(game).stance) == ((DEFENDER, "main"), ATTACKER)
    assert table(game).hand_sizes == (1, 1)


@pytest.mark.parametrize(
    ("hand", "moves", "stance"),
    [("SK", "mulligan SK", None), ("HA HJ H3", "HA HJ pass", None), ("HJ", "stance HJ", 1)],
)
def test_the_stance_lapses_if_no_attack_comes(hand, moves, stance):  # D9, ruling
    game = in_stance(hand, "S9", hp=(20, 10))
    game.play(moves)
    assert (asked(game), table(game).stance) == ((0, "main"), stance)


def test_the_stance_is_good_for_one_defence():  # D9
    game = in_stance(attacker="H5 H6 H9 H3", defender="S5 S6 S8")
    game.play("H5 S5")  # countered from the stance
    game.play("S6 H6 H9 pass")  # countered back, by a clash that is conceded
    game.play("H3 S8")  # higher, but off suit
    assert table(game).hp == (19, 20)


def test_a_mulligan_swaps_the_chosen_cards_and_ends_the_turn():  # D10
    game = position("SK S10 SA", "H3", draws="D4 D5")
    game.play("mulligan SK S10")
    assert table(game).hands[ATTACKER] == ("SA",)
    game.play("pass")
    assert set(table(game).hands[ATTACKER]) == cards("SA D4 D5")
    assert asked(game) == (DEFENDER, "main")


def test_a_mulligan_discards_at_least_one_card():  # D10, ruling
    game = position("SK S10")
    game.play("mulligan")
    assert (game.decision, set(game.legal)) == ("mulligan", cards("SK S10"))
    game.play("SK")
    assert set(game.legal) == cards("S10 pass")


def test_a_mulligan_shows_the_hand_but_not_which_cards_go():  # D10, D24
    one, other = position("SK S10", "H3"), position("SK S10", "H3")
    one.play("mulligan SK pass")
    other.play("mulligan S10 pass")
    assert set(one.view(DEFENDER).traced[ATTACKER]) == cards("SK S10")
    assert_same_to(DEFENDER, one, other)


def test_any_hand_can_be_allowed_to_mulligan_unshown():  # D10: mulligan_needs_no_strike
    assert "mulligan" not in position("S7 SK").legal
    for hand in ["S7 SK", "SA SK"]:
        game = position(hand, "H3", mulligan_needs_no_strike=False)
        game.play("mulligan SK pass")
        assert game.view(DEFENDER).traced == ((), ())


# Attack and defence


def test_the_defender_answers_with_any_strike_or_declines():  # D11
    game = position("S7", "H3 S9 SA SJ S10 SK")
    game.play("S7")
    assert (asked(game), set(game.legal)) == ((DEFENDER, "defend"), cards("H3 S9 pass"))


@pytest.mark.parametrize("guard", ["S9", "H3"])
def test_both_strikes_are_shown_and_spent_whatever_the_result(guard):  # D11
    game = position("S7 C3", "S9 H3")
    game.play(f"S7 {guard}")
    assert set(game.view("spectator").discards) == {"S7", guard}
    assert guard not in table(game).hands[DEFENDER]


def test_only_the_opening_strike_can_be_defended():  # D12
    game = position("S7 H7", "S9 H9")
    game.play("S7 pass H7")
    assert (table(game).hp, asked(game)) == ((20, 18), (DEFENDER, "main"))


def test_a_higher_strike_of_the_same_suit_blocks_and_ends_the_turn():  # D13
    game = position("S7 H7 SJ", "S8 H3")
    game.play("S7 S8")
    assert (table(game).hp, asked(game)) == ((20, 20), (DEFENDER, "main"))


@pytest.mark.parametrize("guard", ["H8", "S6", "H6"])
def test_a_lower_or_off_suit_strike_does_not_block(guard):  # D12, D13
    game = position("S7", guard)
    game.play(f"S7 {guard}")
    assert table(game).hp == (20, 19)


@pytest.mark.parametrize(("guard", "hp"), [("H8", 20), ("S8", 20), ("S6", 19), ("pass", 19)])
def test_in_the_stance_any_higher_strike_blocks(guard, hp):  # D13
    game = in_stance(attacker="S7", defender="H8 S8 S6")
    game.play(f"S7 {guard}")
    assert (table(game).hp, asked(game), table(game).stance) == ((hp, 20), (0, "main"), None)


def test_an_equal_rank_may_settle_for_a_block():  # D14
    game = position("S7 D7", "H7 H3 SJ")
    game.play("S7 H7")
    assert (asked(game), set(game.legal)) == ((DEFENDER, "clash"), cards("H3 pass"))
    game.play("pass")
    assert (table(game).hp, asked(game)) == ((20, 20), (DEFENDER, "main"))


def test_in_the_stance_an_equal_rank_counters_without_a_clash():  # D14
    game = in_stance(attacker="S7 S9", defender="H7 H3")
    game.play("S7 H7")
    assert asked(game) == (0, "counter")


@pytest.mark.parametrize("reply", ["D4", "pass"])
def test_the_defender_wins_a_clash_by_a_higher_rank_or_a_concession(reply):  # D15
    game = position("S7 D4 SJ", "H7 H5 H3")
    game.play("S7 H7 H5")
    assert (asked(game), set(game.legal)) == ((ATTACKER, "clash_reply"), cards("D4 pass"))
    game.play(reply)
    assert (asked(game), table(game).hp) == ((DEFENDER, "counter"), (20, 20))
    assert set(game.view("spectator").discards) == {"S7", "H7", "H5", reply} - {"pass"}


@pytest.mark.parametrize("reply", ["D5", "D6"])
def test_a_tied_or_lost_clash_lets_the_opening_strike_land(reply):  # D15
    game = position(f"S7 {reply} C8 C5", "H7 H5")
    game.play(f"S7 H7 H5 {reply}")
    assert table(game).hp == (20, 19)
    assert set(game.legal) == cards("C8 pass")  # the chain goes on from S7, not from the reply


def test_a_counterattack_chains_and_the_turn_still_passes_as_usual():  # D16
    game = position("S7", "H7 H9 D3 C3 D8")
    game.play("S7 H7 H9 D3 C3")
    assert table(game).hp == (18, 20)
    assert (asked(game), table(game).turn) == ((DEFENDER, "main"), 2)


def test_a_counterattack_can_be_blocked():  # D16
    game = position("S7 D8", "H7 H9 D3 C3")
    game.play("S7 H7 H9 pass D3 D8")
    assert (table(game).hp, asked(game)) == ((20, 20), (DEFENDER, "main"))


def test_counterattacks_nest():  # D16
    game = position("S7 S3 S9 S4", "H7 H9 H3 H4 H8 H5")
    game.play("S7 H7 H9 pass")
    game.play("H3 S3 S9 pass")
    game.play("S4 H4 H8")
    assert (asked(game), table(game).turn) == ((DEFENDER, "counter"), 1)
    game.play("H5")
    assert (table(game).hp, table(game).turn_owner) == ((19, 20), DEFENDER)


def test_a_counterattack_can_win_the_game_in_rage():  # D2, D4, D16
    game = position("S7", "H7 H9 D3", hp=(2, 5))
    game.play("S7 H7 H9 D3")
    assert (game.outcome.winner, game.outcome.reason) == (DEFENDER, "knockout")


def test_no_refill_or_potion_comes_before_a_counterattack():  # D16, ruling
    game = position("S7 SK HK DK CK", "H7 H9 D3 SA SJ", hp=(20, 10), refill_to=5)
    game.play("S7 H7 H9")
    assert (set(game.legal), table(game).hand_sizes) == (cards("D3 pass"), (4, 3))


def test_declining_a_counterattack_ends_the_turn():  # D16, ruling
    game = position("S7", "H7 H9 D3")
    game.play("S7 H7 H9 pass")
    assert (table(game).hp, asked(game)) == ((20, 20), (DEFENDER, "main"))


# Chains


@pytest.mark.parametrize(
    ("hp", "move", "damage"), [(20, "pass", 1), (20, "SJ", 2), (5, "pass", 2), (5, "HQ", 3)]
)
def test_a_heavy_comes_before_the_damage_and_adds_one(hp, move, damage):  # D17
    game = position("S7 SJ HQ", hp=(hp, 20))
    game.play("S7")
    assert (game.decision, set(game.legal)) == ("heavy", cards("SJ HQ pass"))
    assert table(game).hp[DEFENDER] == 20
    game.play(move)
    assert table(game).hp[DEFENDER] == 20 - damage


def test_each_strike_of_a_chain_takes_its_own_heavy():  # D17, D19
    game = position("S7 H7 D7 SJ HQ")
    game.play("S7 SJ H7 HQ D7")
    assert table(game).hp == (20, 15)


@pytest.mark.parametrize("answer", ["pass", "S10"])
def test_a_strike_takes_one_heavy_even_if_it_is_broken(answer):  # D17, ruling
    game = position("S7 H7 SJ HQ", "S10")
    game.play(f"S7 SJ {answer}")
    assert set(game.legal) == cards("H7 pass")


@pytest.mark.parametrize("bonus", [0, 4])
def test_a_heavy_can_add_more_or_less(bonus):  # D17: heavy_bonus
    game = position("S7 SJ", heavy_bonus=bonus)
    game.play("S7 SJ")
    assert table(game).hp == (20, 19 - bonus)


def test_the_victim_draws_a_card_for_each_point_of_each_hit():  # D18
    game = position("S7 SJ H7 D7", draws="C3 C4 C5")
    game.play("S7 SJ")
    assert set(table(game).hands[DEFENDER]) == cards("C3 C4")
    game.play("H7")
    assert set(table(game).hands[DEFENDER]) == cards("C3 C4 C5")


def test_the_victim_stops_drawing_at_ten_cards():  # D18
    game = position("S7 SJ H7 D7", "SA HA DA CA S2 H2 D2 C2 SK")
    game.play("S7 SJ H7")
    assert (table(game).hp, table(game).hand_sizes) == ((20, 17), (1, 10))


def test_the_hand_limit_can_change():  # D18: hand_limit
    game = position("S7 H7", strike_damage=9, hand_limit=7)
    game.play("S7")
    assert (table(game).hp, table(game).hand_sizes) == ((20, 11), (1, 7))


def test_a_break_just_drawn_can_be_used_at_once():  # D18
    game = position("S7 SA H3", draws="S10")
    game.play("S7 SA")
    assert (asked(game), set(game.legal)) == ((DEFENDER, "break"), cards("S10 pass"))


def test_a_chain_goes_on_by_rank_by_an_off_suit_step_or_by_a_combo():  # D19
    game = position("S7 H7 H8 D6 S8 S6 H9 H5 C2 SK")
    game.play("S7")
    assert (game.decision, set(game.legal)) == ("chain", cards("H7 H8 D6 C2 pass"))


def test_a_step_looks_only_at_the_suit_just_before_it():  # D19
    game = position("S4 H5 S6 H6")
    game.play("S4 H5")
    assert set(game.legal) == cards("S6 pass")


@pytest.mark.parametrize(("opener", "others"), [("S9", "H3 H10"), ("S3", "H9")])
def test_ranks_do_not_wrap_or_run_past_the_strikes(opener, others):  # D19
    game = position(f"{opener} {others} SA")
    game.play(opener)
    assert set(game.legal) == cards("SA pass")


def test_stopping_a_chain_ends_the_turn():  # D19
    game = position("S7 H7")
    game.play("S7 pass")
    assert (table(game).hp, asked(game)) == ((20, 19), (DEFENDER, "main"))


def test_a_descending_run_cannot_use_a_combo():  # D20, ruling
    game = position("S7 H6 D6 C6 DA")
    game.play("S7 H6")
    assert set(game.legal) == cards("D6 C6 pass")
    game.play("D6")
    assert set(game.legal) == cards("C6 pass")


def test_an_ascending_run_can_use_a_combo():  # D20
    game = position("S7 H8 DA")
    game.play("S7 H8")
    assert set(game.legal) == cards("DA pass")


def test_no_step_follows_a_combo_for_the_rest_of_the_attack():  # D20, D21, ruling
    game = position("S7 SA H4 D4 C4 S5 S3 H2")
    game.play("S7 SA H4")
    assert set(game.legal) == cards("D4 C4 H2 pass")
    game.play("D4")
    assert set(game.legal) == cards("C4 H2 pass")


@pytest.mark.parametrize(("opener", "onward"), [("S5", "C7"), ("S7", "C5")])
def test_steps_keep_their_direction_across_same_rank_links(opener, onward):  # D20, rulings
    game = position(f"{opener} H6 D6 C5 C7")
    game.play(f"{opener} H6")
    assert set(game.legal) == {"D6", onward, "pass"}
    game.play("D6")
    assert set(game.legal) == {onward, "pass"}


def test_a_same_rank_link_leaves_both_directions_open():  # D20, ruling
    game = position("S6 H6 C5 C7")
    game.play("S6 H6")
    assert set(game.legal) == cards("C5 C7 pass")


def test_the_next_attack_starts_afresh():  # D20, D22
    game = position("S7 H6 D5", "C3 D4 SA SK", draws="HK DK CK")
    game.play("S7 pass H6 D5")
    game.play("C3 D4 SA")  # steps up and uses a combo, but has only two hits of its own
    assert (table(game).hp, asked(game)) == ((18, 17), (ATTACKER, "main"))


@pytest.mark.parametrize(
    ("opener", "legal"), [("S6", "D6 SA pass"), ("S5", "C7 SA pass"), ("S7", "C5 pass")]
)
def test_a_chain_can_be_held_to_one_kind_of_link(opener, legal):  # D20: mixed_chains
    game = position(f"{opener} H6 D6 C5 C7 SA", mixed_chains=False)
    game.play(f"{opener} H6")
    assert set(game.legal) == cards(legal)


def test_a_combo_frees_an_unmixed_run_to_link_by_rank():  # D20: mixed_chains
    game = position("S5 H6 SA D3 C3 C4", mixed_chains=False)
    game.play("S5 H6 SA D3")
    assert set(game.legal) == cards("C3 pass")


def test_any_strike_but_no_combo_or_heavy_follows_a_combo():  # D21
    game = position("S7 SA S3 S8 H7 H2 SJ")
    game.play("S7 pass SA")
    assert (game.decision, set(game.legal)) == ("after_combo", cards("S3 S8 H7 pass"))
    game.play("pass")
    assert (table(game).hp, asked(game)) == ((20, 19), (DEFENDER, "main"))


def test_the_strike_after_a_combo_is_never_a_step():  # D21
    game = position("S7 SA H6 H2")
    game.play("S7 SA H6")
    assert "H2" in game.legal


def test_a_combo_with_nothing_behind_it_can_bait_a_break():  # D21, ruling
    game = position("S7 SA", "S10")
    game.play("S7 SA S10")
    assert set(table(game).discards) == cards("S7 SA S10")


def test_a_finisher_deals_three_after_three_strikes_and_a_combo():  # D18, D22
    game = position("S7 H7 D7 SA SK")
    game.play("S7 H7 D7")
    assert "SK" not in game.legal
    game.play("SA SK")
    assert (table(game).hp, table(game).hand_sizes) == ((20, 14), (0, 6))


def test_only_strikes_count_toward_a_finisher():  # D22, ruling
    game = position("S7 SJ SA H3 HA D9 DA SK")
    game.play("S7 SJ SA H3 HA")
    assert "SK" not in game.legal
    game.play("D9 DA")
    assert "SK" in game.legal


def test_the_strikes_of_a_clash_do_not_count_toward_a_finisher():  # D15, D22
    game = position("S7 S9 D7 SA C3 SK", "H7 H5")
    game.play("S7 H7 H5 S9 D7 SA")
    assert set(game.legal) == cards("C3 pass")


def test_a_finisher_is_not_raised_or_broken_and_ends_the_attack():  # D22, rulings
    game = position("S7 H7 D7 SA SK SJ HA HK C7", "S10", hp=(5, 20))
    game.play("S7 pass H7 pass D7 pass SA pass")
    assert table(game).hp == (5, 14)
    game.play("SK")
    assert (table(game).hp, asked(game)) == ((5, 11), (DEFENDER, "main"))


def test_a_finisher_can_come_sooner_and_hit_harder():  # D22: finisher_min_hits, finisher_damage
    game = position("S7 SA SK", finisher_min_hits=1, finisher_damage=8)
    game.play("S7 SA SK")
    assert table(game).hp == (20, 11)


def test_a_finisher_can_need_more_hits():  # D22: finisher_min_hits
    game = position("S7 H7 D7 SA SK C3", finisher_min_hits=4)
    game.play("S7 H7 D7 SA")
    assert set(game.legal) == cards("C3 pass")


@pytest.mark.parametrize(
    ("moves", "needed", "allowed"),
    [("S7 SA", 3, False), ("S7 H7 SA", 3, True), ("S7 SA H7 HA", 4, True)],
)
def test_combos_can_count_toward_a_finisher(moves, needed, allowed):  # D22: combos_count_as_hits
    game = position("S7 H7 C3 SA HA SK", combos_count_as_hits=True, finisher_min_hits=needed)
    game.play(moves)
    assert ("SK" in game.legal) == allowed


@pytest.mark.parametrize(
    ("breaks", "damage"),
    [
        ("pass", 2),
        ("S10 pass", 1),
        ("S10 D10 pass", 2),
        ("S10 D10 H10 pass", 1),
        ("S10 D10 H10 C10", 2),
    ],
)
def test_an_odd_number_of_breaks_cancels_a_heavy_but_not_the_chain(breaks, damage):  # D23, ruling
    game = position("S7 SJ H7 D10 C10", "S10 H10")
    game.play(f"S7 SJ {breaks}")
    assert (table(game).hp, asked(game)) == ((20, 20 - damage), (ATTACKER, "chain"))


def test_a_broken_combo_ends_the_turn():  # D23
    game = position("S7 SA HA H7", "S10")
    game.play("S7 SA S10")
    assert (table(game).hp, asked(game)) == ((20, 19), (DEFENDER, "main"))


def test_a_combo_stands_if_the_break_is_broken():  # D23
    game = position("S7 SA H3 D10", "S10")
    game.play("S7 SA S10")
    assert (asked(game), set(game.legal)) == ((ATTACKER, "break"), cards("D10 pass"))
    game.play("D10")
    assert asked(game) == (ATTACKER, "after_combo")


def test_a_plain_strike_a_potion_and_the_stance_cannot_be_broken():  # D23
    game = position("SA SJ S7 H7", "S10", hp=(10, 20))
    game.play("SA SJ S7 H7")
    assert (table(game).hp, asked(game)) == ((12, 18), (DEFENDER, "main"))
    assert asked(in_stance(attacker="S10", defender="")) == (1, "main")


# Information


def test_a_hand_and_its_draws_are_private_but_its_size_is_not():  # D24
    one = position("S7 H7", "SK", draws="C3")
    other = position("S7 H7", "HQ", draws="D9")
    for game in [one, other]:
        game.play("S7")
    assert one.view(ATTACKER).hands == (("H7",), None)
    assert one.view("spectator").hands == (None, None)
    assert one.view(ATTACKER).hand_sizes == (1, 2)
    assert_same_to(ATTACKER, one, other)


def test_the_opening_strike_is_hidden_from_the_defender():  # D11, D24
    one, other = position("S7 H4", "S9"), position("S7 H4", "S9")
    one.play("S7")
    other.play("H4")
    assert one.view(ATTACKER).face_down == ("S7", None)
    assert one.view(DEFENDER).face_down == ("?", None)
    assert_same_to(DEFENDER, one, other)


def test_a_clash_strike_is_hidden_from_the_attacker():  # D15, D24
    one, other = position("S7 S5", "H7 H3 H9"), position("S7 S5", "H7 H3 H9")
    one.play("S7 H7 H3")
    other.play("S7 H7 H9")
    assert one.view(ATTACKER).face_down == (None, "?")
    assert_same_to(ATTACKER, one, other)


def test_a_trimmed_card_is_known_only_to_its_owner():  # D6, D24
    one, other = position("S7 S8 SK", trim_to=2), position("S7 S8 SK", trim_to=2)
    one.play("SK")
    other.play("S8")
    assert one.view(ATTACKER).discards == ("SK",)
    assert (one.view(DEFENDER).discards, one.view(DEFENDER).discard_size) == ((), 1)
    assert_same_to(DEFENDER, one, other)


def test_a_reshuffle_gives_away_the_cards_that_were_never_seen():  # D3, D24
    game = position("S7 H7", "SK SJ", pile="", draws="C3")
    game.play("S7")
    assert set(game.view(ATTACKER).traced[DEFENDER]) == cards("SK SJ")
    assert game.view(DEFENDER).traced[ATTACKER] == ("H7",)


def test_a_player_is_asked_even_for_a_forced_move():  # D25
    game = position("SJ S7")
    game.play("stance")
    assert (asked(game), game.legal) == ((ATTACKER, "stance_cost"), ("SJ",))


def test_a_player_who_can_only_pass_is_not_asked():  # D25
    game = position("S7", "SK")
    game.play("S7")  # no defence, no heavy and no link
    assert (asked(game), game.record()["moves"]) == ((DEFENDER, "main"), ["S7"])


@pytest.mark.parametrize(
    ("option", "before", "after"), [("S9", "S7", "SA"), ("S10", "S7 SA", "H3")]
)
def test_a_chosen_pass_looks_like_a_forced_one(option, before, after):  # D25
    chosen, forced = position("S7 SA H3 D3", option), position("S7 SA H3 D3", "SQ")
    chosen.play(before)
    forced.play(before)
    assert chosen.player == DEFENDER
    chosen.play("pass")
    assert_same_to(ATTACKER, chosen, forced)
    chosen.play(after)
    forced.play(after)
    assert_same_to(ATTACKER, chosen, forced)


# Actions and the ranges of Rules


def test_action_ids_count_suits_within_ranks():
    game = position("SA H3 C9 SJ", "DK", hp=(10, 20), mulligan_needs_no_strike=False)
    assert np.flatnonzero(game.observe(ATTACKER)["action_mask"]).tolist() == [0, 9, 35, 53, 54]
    for action in [0, 40, 52]:
        game.play(action)
    assert game.record()["moves"] == ["SA", "SJ", "pass"]


@pytest.mark.parametrize("move", ["H7", "SK", "pass", "stance", "mulligan"])
def test_an_illegal_move_changes_nothing(move):  # D7
    game = position("S7 SK", "H7")
    before = table(game)
    with pytest.raises(IllegalMoveError):
        game.play(move)
    assert (table(game), game.legal) == (before, ("S7",))


@pytest.mark.parametrize(
    ("field", "lowest", "highest"),
    [
        ("start_hp", 1, 99),
        ("first_hand", 0, 10),
        ("second_hand", 0, 10),
        ("refill_to", 1, 6),
        ("trim_to", 5, 10),
        ("hand_limit", 6, 26),
        ("max_turns", 1, 10_000),
        ("strike_damage", 0, 99),
        ("rage_damage", 0, 99),
        ("rage_threshold", 0, 99),
        ("heavy_bonus", 0, 99),
        ("finisher_damage", 0, 99),
        ("finisher_min_hits", 0, 99),
        ("potion_heal", 0, 99),
    ],
)
def test_each_field_takes_its_range_and_no_more(field, lowest, highest):
    for value in [lowest, highest]:
        assert getattr(Rules(**{field: value}), field) == value
    for value in [lowest - 1, highest + 1]:
        with pytest.raises(InputError, match=field):
            Rules(**{field: value})


def test_the_default_turn_limit_is_200():  # D5: max_turns
    game = position("S3", "H3", stance_costs_card=False)
    game.play(" ".join(["stance"] * 199))
    assert game.outcome is None
    game.play("stance")
    assert game.outcome.reason == "turn_limit"
