"""What examples/plain_duwang.py adds to the engine's game: more seats, and jokers."""

import copy
import random

import pytest

from duwang_env import check_game
from examples.plain_duwang import DECK, JOKERS, STRIKES, Duwang
from hands import QUIET_FIRST, cards
from plain_table import PlainTable

TABLES = [(seats, jokers) for seats in (2, 3, 4) for jokers in (0, 2)]


def position(*hands, hp=None, **rules):
    """The first seat's turn. Hands are played as written, and kings are drawn first."""
    held = [hand.split() for hand in hands]
    start = {"turn_owner": 0, "hp": hp or [20] * len(hands), "hands": held, "discards": []}
    draws = [card for card in QUIET_FIRST if card not in cards(" ".join(hands))]
    return PlainTable(start, draws=draws, seats=len(hands), refill_to=1, trim_to=10, **rules)


def asked(game):
    return game.mover, game.decision


def test_every_seat_but_the_first_is_dealt_the_second_hand():
    assert [len(hand) for hand in PlainTable(seats=4).hands] == [5, 6, 6, 6]


def test_turns_go_round_the_table_and_all_count_toward_the_limit():
    game, owners = position("S3", "H3", "D3", stance_costs_card=False, max_turns=4), []
    while game.rewards is None:
        owners.append(game.owner)
        game.make("stance")
    assert (owners, game.rewards) == ([0, 1, 2, 0], [0, 0, 0])


def test_the_attacker_picks_a_target_and_nobody_else_defends_or_breaks():
    game = position("S4 SJ", "S9 S10", "H3 H10", "D9 D10")
    game.make("S4")
    assert (asked(game), game.legal()) == ((0, "target"), ["target+1", "target+2", "target+3"])
    game.make("target+2")
    assert asked(game) == (2, "defend")
    game.make("pass SJ")
    assert asked(game) == (2, "break")
    game.make("pass")
    assert (game.hp, asked(game)) == ([20, 20, 18, 20], (1, "main"))


def test_a_target_is_counted_from_the_attacker():
    game = position("S3", "H3", "D3", stance_costs_card=False)
    game.make("stance H3 target+2")
    assert asked(game) == (0, "defend")


def test_a_counterattack_goes_at_the_attacker_and_the_turn_passes_from_the_owner():
    game = position("S4", "S9", "H4 H5 H7")
    game.make("S4 target+2 H4 H5 H7")
    assert (game.hp, asked(game)) == ([19, 20, 20], (1, "main"))


def test_a_stance_outlasts_a_turn_that_leaves_its_holder_alone():
    game = position("SA H9", "S3", "D4")
    game.make("stance SA  S3 target+1 pass  D4 target+1 H9")
    assert (game.hp, game.events["block"]) == ([20, 20, 19], 1)


def test_a_stance_is_good_for_one_defence():
    game = position("SA H8 H9", "S3", "D4")
    game.make("stance SA  S3 target+2 H8  D4 target+1 H9")
    assert (game.hp, game.events["block"]) == ([19, 20, 20], 1)


def test_a_stance_lapses_at_its_holders_next_turn():
    game = position("S3", "H3", "D3", stance_costs_card=False)
    game.make("stance stance stance")
    assert game.in_stance == [False, True, True]


def test_a_knockout_ends_the_turn_and_the_loser_leaves_the_game():
    game = position("S4 H4", "SA", "D7", hp=[20, 1, 20])
    game.make("S4 target+1")
    assert (game.rewards, asked(game)) == (None, (2, "main"))
    assert (game.hands[1], set(game.view(2)["discards"])) == ([], cards("S4 SA SK"))
    game.make("D7")
    assert asked(game) == (0, "defend")


def test_a_seat_that_is_out_is_no_target():
    game = position("S4", "", "H3", "D3", hp=[20, 0, 20, 20])
    game.make("S4")
    assert game.legal() == ["target+2", "target+3"]


def test_fatigue_knocks_out_one_seat_and_the_others_play_on():
    game = position("S4", "H4", "D4", hp=[1, 5, 5], fatigue_from=1)
    assert (game.hp, asked(game), game.rewards) == ([0, 4, 5], (1, "main"), None)


def test_the_last_one_standing_wins():
    game = position("S4", "SA", "D7", hp=[1, 1, 20])
    game.make("S4 target+1  D7")
    assert game.rewards == [-1, -1, 1]


def test_jokers_are_shuffled_into_the_deck():
    game = PlainTable(jokers=2, draws=[*JOKERS, *DECK])
    assert (game.hands[0][:2], len(game.pile)) == (list(JOKERS), 54 - 11)


def test_a_joker_is_spent_only_for_a_card_that_is_not_held():
    game = position("S4 big_joker", "SA", jokers=1)
    game.make("S4 pass")
    assert game.hands[0] == ["big_joker"]
    game.make("H5")
    assert (game.hands[0], game.discards, game.hp) == ([], ["S4", "big_joker"], [20, 18])


def test_a_joker_stands_only_for_cards_of_the_deck():
    deck = "S3 S4 SA SJ SK HK"
    start = {"turn_owner": 0, "hp": [20, 20], "hands": [["big_joker"], []], "discards": []}
    sizes = dict.fromkeys(["first_hand", "second_hand", "refill_to", "trim_to", "hand_limit"], 1)
    assert set(PlainTable(start, jokers=1, deck=deck, **sizes).legal()) == cards("S3 S4 stance")


@pytest.mark.parametrize(("named", "hp"), [("S4", 20), ("H4", 19), ("S8", 19)])
def test_a_joker_has_the_rank_and_suit_that_it_was_given_in_secret(named, hp):
    game = position("big_joker", "S7", jokers=1)
    game.make(named)
    with_a_real_card = position("D3", "S7", jokers=1)
    with_a_real_card.make("D3")
    assert game.view(1) == with_a_real_card.view(1)
    game.make("S7")
    assert game.hp == [20, hp]


def test_a_joker_is_a_heavy_a_break_a_combo_or_a_finisher():
    game = position("S4 big_joker", "small_joker", jokers=2)
    game.make("S4 pass SJ S10")
    assert (game.hp, game.discards) == ([20, 19], ["S4", *JOKERS])
    game = position("S4 big_joker small_joker", "SA", jokers=2, finisher_min_hits=1)
    game.make("S4 pass HA HK")
    assert game.hp == [20, 16]


def test_one_joker_is_only_half_of_a_potion():
    assert "HA" not in position("big_joker", "", hp=[9, 20], jokers=2).legal()
    for hand in ["big_joker small_joker", "big_joker HA", "big_joker HJ"]:
        game = position(hand, "SK", hp=[9, 20], jokers=2)
        game.make("HA HJ")
        assert (game.hp[0], game.hands[0]) == (11, [])


def test_a_joker_rules_out_a_mulligan():
    assert "mulligan" in position("SK", "", jokers=1).legal()
    assert "mulligan" not in position("SK big_joker", "", jokers=1).legal()


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"seats": 5}, "seats must be"),
        ({"jokers": 3}, "jokers must be"),
        ({"max_turns": 0}, "max_turns must be"),
        ({"refill_to": 7}, "refill_to must be"),
        ({"second_hand": 11}, "within hand_limit"),
        ({"deck": "S3 S3"}, "each once"),
        ({"deck": "S3 X9"}, "such as S3"),
        ({"seats": 4, "hand_limit": 14}, "hand_limit cards a seat"),
        ({"start_hp": 1, "fatigue_from": 1}, "cannot both be 1"),
        ({"potion_heal": -1}, "potion_heal cannot be negative"),
    ],
)
def test_bad_rules_are_refused(rules, cause):
    with pytest.raises(ValueError, match=cause):
        Duwang(**rules)


def random_games(seats, jokers, count):
    """Yield each of some games at each of its decisions, and at its end."""
    for seed in range(count):
        rules = {"start_hp": 8, "hand_limit": 13 if seed % 2 else 10}
        game, rng = PlainTable(seed=seed, seats=seats, jokers=jokers, **rules), random.Random(seed)
        while game.rewards is None:
            yield game
            game.play(rng.choice(game.legal()))
        yield game


def all_cards(game):
    laid = [game.face_down.card] if game.face_down else []
    places = game.pile, game.discards, laid, *game.hands, *game.buried
    return sorted(card for place in places for card in place)


@pytest.mark.parametrize(("seats", "jokers"), TABLES)
def test_random_games_keep_every_card_and_end_with_one_winner(seats, jokers):
    deck, ended = sorted(DECK + JOKERS[:jokers]), 0
    for game in random_games(seats, jokers, 20):
        assert all_cards(game) == deck
        assert max(map(len, game.hands)) <= game.hand_limit
        if game.rewards is None:
            assert game.hp[game.mover] > 0 and set(game.legal()) <= set(game.moves)
        else:
            assert game.hp[game.rewards.index(1)] == sum(game.hp) and game.rewards.count(1) == 1
            ended += 1
    assert ended == 20


def twin_of(game):
    twin = copy.copy(game)
    twin.hands, twin.buried = copy.deepcopy((game.hands, game.buried))
    twin.pile, twin.rng = list(game.pile), random.Random(0)
    return twin


def scrambled(game, seat, rng):
    """The game with every card that `seat` cannot see (D24) put in another such card's place."""
    twin, others = twin_of(game), [other for other in range(game.seats) if other != seat]
    laid = [game.face_down.card] if game.face_down and game.face_down.seat != seat else []
    places = [twin.pile, laid, *(twin.hands[o] for o in others), *(twin.buried[o] for o in others)]
    hidden = [card for place in places for card in place]
    rng.shuffle(hidden)
    for place in places:
        place[:] = [hidden.pop() for _ in place]
    if laid:
        twin.face_down = game.face_down._replace(card=laid[0], strike=rng.choice(sorted(STRIKES)))
    return twin


@pytest.mark.parametrize(("seats", "jokers"), TABLES)
def test_no_seat_is_shown_a_hidden_card(seats, jokers):
    rng = random.Random(0)
    for game in random_games(seats, jokers, 4):
        seat = rng.randrange(seats)
        assert scrambled(game, seat, rng).view(seat) == game.view(seat)


@pytest.mark.parametrize(("seats", "jokers"), TABLES)
def test_a_resampled_game_fits_the_view_and_owes_nothing_to_hidden_cards(seats, jokers):
    rng, differs = random.Random(0), False
    for game in random_games(seats, jokers, 3):
        if game.rewards is not None:
            continue
        seat = game.mover
        world, other_world = twin_of(game), scrambled(game, seat, rng)
        world.resample(seat)
        other_world.resample(seat)
        for name in ["hands", "buried", "pile", "face_down"]:
            assert getattr(world, name) == getattr(other_world, name)
        assert (world.view(seat), world.legal()) == (game.view(seat), game.legal())
        assert all_cards(world) == all_cards(game)
        assert not world.face_down or world.face_down.card in {*STRIKES, *JOKERS}
        differs |= world.hands != game.hands
    assert differs


def test_resampling_remembers_a_hand_shown_for_a_mulligan():
    game, kept = position("SA HA S10", "S3"), set()
    game.make("mulligan SA pass")
    for seed in range(20):
        world = twin_of(game)
        world.draws, world.rng = None, random.Random(seed)
        world.resample(1)
        assert {*world.hands[0], *world.buried[0]} > cards("SA HA S10")
        kept.add(frozenset(world.hands[0]) & cards("SA HA S10"))
    assert sorted(map(len, kept)) == [2, 2, 2]


@pytest.mark.parametrize(("seats", "jokers"), TABLES)
def test_it_passes_check_game(seats, jokers):
    check_game(Duwang, rules={"seats": seats, "jokers": jokers}, deals=2)
