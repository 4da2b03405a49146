"""Advice on a position that one player has written down."""

import json

import numpy as np
import pytest

from duwang_app.games.duwang.coach import NetworkCoach
from duwang_env import InputError
from duwang_env.duwang.seat_position import observe_position
from duwang_env.duwang_v0 import ACTION_NAMES, DECISIONS, OBSERVATION_SLICES, Game, Rules
from duwang_training import advise
from helpers import FIGHTERS, FIXTURES, MINIATURE, duwang, full_width, random_play

TRACES = [each for name, each in OBSERVATION_SLICES.items() if "traced" in name]


def written_down(game):
    """What the player to move would write, from the events that they saw."""
    seat, view = game.player, game.view(game.player)
    attack, mulliganed, potions, reshuffled, buried = [], [], 0, 0, ([], [])
    for kind, player, card, _ in game.events(seat):
        if kind in ("turn", "counterattack"):
            attack, mulliganed, reshuffled = [], [], 0
            potions *= kind != "turn"
        elif kind == "reshuffle":
            reshuffled, buried = len(attack), ([], [])
        elif card == "pass":
            continue
        elif kind in ("heavy", "break", "chain", "after_combo") or (
            kind == "reveal" and not attack
        ):
            attack.append(card)
        elif kind in ("trim", "mulligan"):
            buried[player].append(card)
            mulliganed += [card] * (kind == "mulligan")
        potions += kind == "heal"
    listed = {*attack[reshuffled:], *buried[seat]}
    return {
        "hand": view.hands[seat],
        "opponent_cards": view.hand_sizes[1 - seat],
        "hp": view.hp[seat],
        "opponent_hp": view.hp[1 - seat],
        "decision": view.decision,
        "attack": attack,
        "reshuffled": reshuffled,
        "discards": [card for card in view.discards if card not in listed],
        "face_down_discards": [card for card in buried[seat] if card not in mulliganed],
        "opponent_face_down_discards": view.discard_size - len(view.discards),
        "mulliganed": mulliganed,
        "stance": view.stance is not None,
        "potions": potions,
        "my_turn": view.turn_owner == seat,
        "turn": view.turn,
    }


def counterattack_with_breaks():
    """Random play seldom gets here."""
    game = Game(position={"hands": ["S5 H9 SJ S10 D3", "H5 D7 C8 HA H10 C3"]}, seed=0)
    for move in ["S5", "H5", "D7", "D3", "C8", "pass", "HA", "S10", "H10"]:
        game.play(move)
        yield game


def test_every_position_of_real_games_gives_the_engines_own_observation():
    small_deck = [card for card in ACTION_NAMES[:52] if card[1:] in ("A", "4", "5", "10", "J", "K")]
    variants = [
        Rules(max_turns=24, mulligan_needs_no_strike=False, stance_costs_card=False),
        Rules(max_turns=24, deck=small_deck, king_as_heavy=True, mulligan_needs_no_strike=False),
        Rules(max_turns=10, mixed_chains=False, first_hand=10, attack_after_potion=False),
    ]
    decisions, mid_attack_reshuffles, untraced = set(), 0, 0
    played = (random_play(variants[seed % 3], seed) for seed in range(9))
    for steps in (counterattack_with_breaks(), *played):
        for game in steps:
            if game.player is None:
                break
            position, real = written_down(game), game.observe(game.player)
            seen = observe_position(position, game.rules)
            # A position does not say what a player has deduced from a reshuffle or a shown hand.
            if deduced := any(real["observation"][each].any() for each in TRACES):
                for each in TRACES:
                    seen["observation"][each] = real["observation"][each]
            assert all(np.array_equal(seen[name], real[name]) for name in real), position
            decisions.add(game.decision)
            mid_attack_reshuffles += position["reshuffled"] > 0
            untraced += not deduced
    assert decisions == set(DECISIONS) and mid_attack_reshuffles and untraced > 100


@pytest.mark.parametrize("theirs", ["SA HA DA CA S2", "H9 D9 C9 S10 H10"])
def test_the_advice_is_the_tables_whatever_the_opponent_really_holds(theirs):
    start = {"hp": [9, 7], "hands": ["S5 H6 D6 SJ CK", theirs]}
    game = Game(position=start, draws="S3")
    game.play("S5 pass pass" if "H9" in theirs else "S5 pass")
    position = {"hand": "H6 D6 SJ CK", "opponent_cards": 6, "hp": 9, "opponent_hp": 6}
    advice = advise(position | {"decision": "chain", "attack": "S5"})
    at_table = NetworkCoach().advise(game.rules, **game.observe(0))
    assert (advice.chance, advice.probabilities) == (at_table.chance, at_table.probabilities)
    assert advice.probabilities[advice.move] == max(advice.probabilities.values())


def test_a_shown_hand_is_known_to_both_players():
    start = {"hands": ["SA HA S10 SJ SK", "S3 S4 S5 S6 S7"]}
    game = Game(position=start, draws="H3")
    game.play("mulligan SK")
    mine = observe_position(written_down(game), game.rules)
    assert np.array_equal(mine["observation"], game.observe(0)["observation"])
    known = observe_position({"hand": "S3 S4 S5 S6 S7", "opponent_cards": 5} | HOLDS, game.rules)
    assert {"SA", "HA"} <= set(Game.from_observation(known["observation"]).view(1).hands[1])


HOLDS = {"opponent_holds": "SA HA"}
USUAL = {"hand": "S3 H4 DJ CA C10", "opponent_cards": 5, "hp": 9, "opponent_hp": 9}
ALL_BUT_THE_HAND = [card for card in ACTION_NAMES[:52] if card not in USUAL["hand"].split()]


@pytest.mark.parametrize(
    ("changes", "rules", "cause"),
    [
        ({"hand": "S3 H4 DJ CA X1"}, {}, "hand: item 5, 'X1', is not a card"),
        ({"discards": "H4"}, {}, "H4 is listed more than once, in hand and discards"),
        ({}, MINIATURE.changes() | {"start_hp": 9}, "opponent_cards must be .* from 0 to"),
        ({"opponent_cards": 1}, MINIATURE.changes() | {"start_hp": 9}, "H4, which is not in"),
        ({"hp": 0}, {}, "hp must be a whole number from 1 to 20"),
        ({"turn": 201}, {}, "turn must be"),
        ({"hnad": "S3"}, {}, "nearest known one is 'hand'"),
        ({"format": "duwang-position/2"}, {}, "newer release"),
        ({"decision": "defence"}, {}, "nearest known one is 'defend'"),
        ({"hand": "S3 H4"}, {}, "drawing up to 5"),
        ({"potions": 1}, {}, "come to 7, .* down to 6"),
        ({"decision": "trim"}, {}, "more than trim_to"),
        ({"discards": ALL_BUT_THE_HAND[3:]}, {}, "2 more than the deck holds"),
        ({"decision": "defend", "discards": ALL_BUT_THE_HAND[7:33]}, {}, "every strike is listed"),
        ({"opponent_cards": 1, "opponent_holds": "SK HK"}, {}, "more cards than opponent_cards"),
        ({"decision": "chain"}, {}, "no cards given in attack"),
        ({"attack": "S5"}, {}, "can be clash, clash_reply, heavy, chain; not main"),
        ({"attack": "SK"}, {}, "SK cannot come first"),
        ({"attack": "S5 S6"}, {}, "S6 cannot follow S5: it is not a link"),
        ({"attack": "S6 H5 SA"}, {}, "SA cannot follow H5"),
        ({"attack": "S5 H5 D6"}, {"mixed_chains": False}, "D6 cannot follow H5"),
        ({"attack": "S5 S10"}, {}, "only a heavy or a combo"),
        ({"attack": "S5 SJ S10 SQ"}, {}, "one heavy at most"),
        ({"attack": "S5 SA S10 S9"}, {}, "a broken combo ends"),
        ({"attack": "S5 SA S10", "decision": "after_combo"}, {}, "can be break; not"),
        ({"attack": "S5", "decision": "clash"}, {}, "list that card in discards"),
        ({"attack": "S5 H5", "decision": "chain", "opponent_hp": 19}, {}, "dealt at least 2"),
        ({"attack": "S5 SA", "decision": "break", "hp": 20}, {}, "so hp cannot be 20"),
        ({"attack": "S5", "decision": "heavy", "stance": True}, {}, "the stance is over"),
        ({"my_turn": False}, {}, "only in your own turn"),
        ({"decision": "defend", "potions": 1}, {"attack_after_potion": False}, "no attack after"),
        ({"decision": "potion", "hp": 20}, {}, "full HP"),
        ({"decision": "potion", "hand": "S3 S4 S5 S6"}, {}, "needs a heavy"),
        ({"decision": "stance_cost"}, {"stance_costs_card": False}, "costs no card"),
        ({"decision": "mulligan"}, {}, "a hand with no strike"),
    ],
)
def test_an_impossible_position_is_refused_with_the_reason(changes, rules, cause):
    with pytest.raises(InputError, match=cause):
        advise(USUAL | changes, rules=rules)


def test_the_command_reads_a_file_and_its_options_override_it():
    file = FIXTURES / "position-1.toml"
    code, out, _ = duwang("advise", file, "--json")
    assert code == 0 and json.loads(out) == advise(file).to_dict()
    assert set(json.loads(out)["probabilities"]) == {"H7", "C6", "DA", "pass"}
    code, out, _ = duwang("advise", file, "--hand", f"♥7\uff0c{full_width('5c')}", "--hp", 20)
    assert code == 0 and {line.split()[0] for line in out.splitlines()[1:]} == {"H7", "pass"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--hand S3", "--opponent-cards"),
        ("--hand S3 --opponent-cards 3 --decision defend --coach random", "not a network"),
        ("--hand S3 --opponent-cards 3 --game kingdom-war", "advise works for duwang"),
        ("absent.toml", "absent.toml"),
    ],
)
def test_a_bad_command_names_its_cause(options, cause):
    code, _, error = duwang("advise", *options.split())
    assert code == 2 and cause in error


def test_a_position_says_which_character_its_writer_plays():
    written = {"hand": "S9 H3 DK", "opponent_cards": 4, "decision": "defend"}
    assert "DK" in advise(written | {"character": "medic"}, rules=FIGHTERS).probabilities
    assert "DK" not in advise(written | {"character": "brawler"}, rules=FIGHTERS).probabilities
    with pytest.raises(InputError, match="say which character you play"):
        advise(written, rules=FIGHTERS)
    with pytest.raises(InputError, match="brawler moves first, so turn 3 is yours"):
        advise(written | {"character": "brawler", "turn": 3}, rules=FIGHTERS)
    with pytest.raises(InputError, match="choose two"):
        advise(written | {"character": "medic"}, rules={"roster": FIGHTERS.roster})


def test_a_position_with_characters_gives_the_games_own_observation():
    for seed in range(3):
        for game in random_play(FIGHTERS, seed):
            if game.player is not None:
                ours, real = (
                    observe_position(written_down(game), FIGHTERS),
                    game.observe(game.player),
                )
                np.testing.assert_equal(ours["action_mask"], real["action_mask"])
                numbers = slice(
                    OBSERVATION_SLICES["my_hp"].start, OBSERVATION_SLICES["breaks"].stop
                )
                np.testing.assert_equal(ours["observation"][numbers], real["observation"][numbers])
