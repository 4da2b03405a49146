"""A guide's agent does what its rules say, and its words mean what the page says."""

import json
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings

from duwang_agents import load
from duwang_agents.duwang.vocabulary import VOCABULARY
from duwang_agents.guides import files
from duwang_agents.loading import packed_agent
from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import ACTION_NAMES, Rules
from examples.plain_duwang import RANK
from hands import position
from helpers import FIXTURES, duwang, random_play, rule_sets, seeds

SAMPLE = FIXTURES / "guide-1.toml"
TEXT = SAMPLE.read_text(encoding="utf-8")


def arrays(game):
    return [each[None] for each in game.observe(game.player).values()]


def odds(game, guide=SAMPLE):
    agent = load(guide)
    agent.reset(game.rules, 0)
    found = agent.probabilities(*arrays(game))[0]
    return {name: round(float(p), 3) for name, p in zip(ACTION_NAMES, found, strict=True) if p}


def described(game):
    seen = VOCABULARY.describe(game.rules, *arrays(game))
    facts = dict(zip(VOCABULARY.facts, seen.facts[0].tolist(), strict=True))
    named = zip(VOCABULARY.choices, seen.choices[0], strict=True)
    return facts, {choice: ACTION_NAMES[action] for choice, action in named if action >= 0}


@pytest.mark.parametrize(
    ("hand", "hp", "expected"),
    [
        ("S3 H4 D7 C9 SA HJ", (6, 10), {"SA": 1}),
        ("S3 H4 D7 C9 SA HJ", (7, 10), {"C9": 0.3, "D7": 0.7}),
        ("S3 H4 D7 C9 SA HJ", (6, 4), {"C9": 0.3, "D7": 0.7}),  # 3, 4, combo, 9 and a heavy kill
        ("S3 H4 SA", (6, 10), {"H4": 0.3, "S3": 0.7}),  # no potion, and no lone strike
        ("SK S10 SA", (6, 10), {"mulligan": 1}),
    ],
)
def test_the_first_rule_that_can_be_carried_out_is_followed(hand, hp, expected):
    assert odds(position(hand, "CK", hp=hp, start_hp=10)) == expected


def test_the_choices_of_a_hand():
    facts, choices = described(position("S3 H4 S5 H9 D9 C7 SJ SQ DK", "CK"))
    assert (facts["chain"], facts["run"], facts["spare"], facts["lone"]) == (5, 3, 3, 1)
    assert (facts["unpaired_heavies"], facts["unseen_kings"], facts["top_strike"]) == (2, 3, 9)
    assert choices["best_chain"] == "S5" and choices["highest_strike"] == "H9"
    assert (choices["lowest_spare"], choices["highest_spare"]) == ("C7", "H9")
    assert choices["lowest_lone"] == choices["highest_lone"] == "C7"


def most_damage(game):
    """By trying every way on in the engine, against a victim who never stops anything."""
    if game.view("referee").turn > 1:
        return 99 - game.view("referee").hp[1]
    moves = [move for move in game.legal if move in RANK or game.decision != "main"]
    best = 0
    for move in moves if game.player == 0 else ["pass"]:
        (after := game.copy()).play(move)
        best = max(best, most_damage(after))
    return best


@pytest.mark.parametrize("hand", ["S3 H4 D4 SA SK HJ", "S9 H8 SA S3 DQ", "S5 S6 H2 D2 C9 CK"])
def test_the_best_chain_is_the_best_that_the_engine_allows(hand):
    game, steps = position(hand, "DK", start_hp=99, draws="S10"), 0
    while game.view("referee").turn == 1:
        if game.player == 1:
            game.play("pass")
            continue
        facts, choices = described(game)
        assert 99 - facts["opp_hp"] + facts["chain"] == most_damage(game)
        game.play(choices.get("heavy" if game.decision == "heavy" else "best_chain", "pass"))
        steps += 1
    assert steps >= 3


@settings(max_examples=8)
@given(rule_sets, seeds)
def test_the_words_hold_under_any_rules(rules, seed):
    for game, _ in zip(random_play(rules, seed), range(40), strict=False):
        if game.player is None:
            break
        facts, choices = described(game)
        assert min(facts.values()) >= 0 and set(choices.values()) <= set(game.legal)
        hand = game.view(game.player).hands[game.player]
        strikes = [card for card in hand if 3 <= RANK[card] <= 9]
        lone = [
            card
            for card in strikes
            if not any(abs(RANK[card] - RANK[c]) <= 1 and c[0] != card[0] for c in strikes)
        ]
        assert (facts["strikes"], facts["lone"]) == (len(strikes), len(lone))
        legal = [card for card in strikes if card in game.legal]
        assert choices.get("highest_strike") == max(legal, key=RANK.get, default=None)


def test_a_guide_is_written_as_it_was_read():
    written = files.text_of(load(SAMPLE).guide, load_game())
    assert tomllib.loads(written) == tomllib.loads(TEXT)


def test_it_may_be_typed_and_saved_in_other_ways(tmp_path):
    typed = TEXT.replace("my_hp >= 3 and my_hp <= 6", "my_hp\uff1e2  AND my_hp ≤ 6")
    (tmp_path / "a.txt").write_text(typed, encoding="utf-16", newline="\r\n")
    (tmp_path / "b.json").write_text(json.dumps(tomllib.loads(TEXT)), encoding="utf-8")
    (tmp_path / "guide.toml").write_text(TEXT, encoding="utf-8-sig")
    agents = [load(tmp_path / name) for name in ("a.txt", "b.json", ".")]
    agents.append(packed_agent(tmp_path, load_game()).open(load_game()))
    assert [each.guide for each in agents] == [load(SAMPLE).guide] * 4


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("guide/1", "guide/2", "a newer release"),
        ("duwang_v0", "chess", "a guide to 'chess'"),
        ("defence", "defense", "the nearest known one is 'defence'"),
        ("kings = 0", "king = 0", "rule 1 of defence: unknown fact 'king'"),
        ("kings = 0", "kings", "kings is a number"),
        ("kings = 0", "kings < 0", "is never true"),
        ("kings = 0", "kings = 0 or kills", "is not a condition"),
        ("kings = 0", "kills and " * 50 + "kills", "at most 400 characters"),
        ("not kills", "kills = 0", "kills is true or false"),
        ('"mulligan"', '"king"', "rule 3 of turn: unknown choice 'king'"),
        ("percent = 30", "percent = 130", "percent must be a whole number from 1 to 100"),
        ("percent = 30", "chance = 30", "unknown guide field 'chance'"),
        ("start_hp = 10", "start_hp = 0", "start_hp"),
        ('{ do = "attack" },', '{ do = "attack" },' * 200, "at most 200 rules"),
        ('"attack"', '"attack', "not valid TOML"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_guide_is_refused_with_the_cause(old, new, cause, tmp_path):
    (path := tmp_path / "mine.toml").write_text(TEXT.replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=cause) as error:
        load(path)
    assert str(path) in str(error.value)


def test_it_is_no_network_and_plays_no_other_game():
    code, _, error = duwang("match", f"{SAMPLE}+greedy", "random")
    assert code == 2 and "is a guide, and greedy needs a checkpoint" in error
    with pytest.raises(InputError, match="works for duwang, but not for kingdom-war"):
        load(SAMPLE, game="kingdom-war")


def test_its_mixed_moves_come_in_their_shares():
    observations, masks = (each.repeat(4000, axis=0) for each in arrays(position("S3 C9", "SK")))
    agent = load(SAMPLE)
    agent.reset(Rules(start_hp=10), 0)
    actions = agent.act(observations, masks, np.arange(4000))
    assert (actions == ACTION_NAMES.index("C9")).mean() == pytest.approx(0.3, abs=0.03)
