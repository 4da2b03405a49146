"""The help, the form of rules and the review, in both languages."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from duwang_app.games.duwang.coach import Choice, CostlyMove, explain
from duwang_app.games.duwang.help import help_topics
from duwang_app.games.duwang.prompts import prompt_for
from duwang_app.games.duwang.rule_form import MOST_TURNS, check_form, form_layout
from duwang_env import InputError
from duwang_env.core.texts import LANGUAGES
from duwang_env.duwang_v0 import ACTION_NAMES, Rules
from hands import position
from helpers import FIGHTERS, rule_sets
from presenting import DUWANG, section

ENGLISH, CHINESE = map(DUWANG.words, LANGUAGES)
DEFAULTS = vars(Rules())
HEAVY_HANDED = {"brawler": {"heavy_bonus": 4}, "medic": {}}


def help_text(rules, words=ENGLISH):
    return " ".join(text for topic in help_topics(rules, words) for text in topic.paragraphs)


def without(*ranks):
    return [card for card in ACTION_NAMES[:52] if card[1:] not in ranks]


@pytest.mark.parametrize("words", [ENGLISH, CHINESE], ids=LANGUAGES)
def test_changing_any_one_rule_changes_the_help(words):
    for name, usual in Rules().to_dict().items():
        if name == "deck":
            other = without("3")
        else:
            other = not usual if isinstance(usual, bool) else abs(usual - 1)
        assert help_text(Rules(**{name: other}), words) != help_text(Rules(), words), name


@pytest.mark.parametrize(
    ("changes", "gone"),
    [
        ({"attack_after_potion": False}, "still attack"),
        ({"rage_threshold": 0}, "in rage"),
        ({"potions_per_turn": 0}, "heals"),
        ({"potion_heal": 0}, "never past"),
        ({"stance_costs_card": False}, "costs an A"),
        ({"mulligan_needs_no_strike": False}, "needs a hand with no strike"),
        ({"mixed_chains": False}, "can come between"),
        ({"deck": without("K")}, "then a K"),
        ({"deck": without("10")}, "A 10 cancels"),
        ({"deck": without("J", "Q")}, "heals"),
    ],
)
def test_the_help_drops_what_is_no_longer_true(changes, gone):
    assert gone in help_text(Rules()) and gone not in help_text(Rules(**changes))


@given(rule_sets)
def test_any_rules_have_help_and_pass_the_form_as_typed(rules):
    assert "{" not in help_text(rules) + help_text(rules, CHINESE)
    typed = {name: v if isinstance(v, bool) else str(v) for name, v in vars(rules).items()}
    typed |= {name: json.dumps(getattr(rules, name)) for name in ("roster", "characters")}
    assert check_form(typed, ENGLISH) == {"errors": {}, "changes": rules.changes()}


def test_the_form_has_every_rule_once_and_every_opponent_is_described():
    names = [name for group in form_layout()["groups"].values() for name in group]
    assert sorted(names) == sorted(DEFAULTS) == sorted(section(DUWANG.texts("en"), "rule_help"))
    assert set(DUWANG.opponents) == section(DUWANG.texts("en"), "agent")


def accepted(typed):
    try:
        return Rules.from_dict(typed).max_turns <= MOST_TURNS
    except InputError:
        return False


@given(st.sampled_from(["", "1.5", "-1", "0", "1", "3", "27", "100", "501", "S3 S3", "S3", None]))
def test_the_form_refuses_what_the_rules_do_and_says_so_in_the_players_words(value):
    for typed in [{name: value} for name in DEFAULTS] + [{"start_hp": value, "fatigue_from": 1}]:
        errors = check_form(typed, CHINESE)["errors"]
        assert accepted(typed) == (not errors)
        for name, text in errors.items():
            assert (
                name in typed and CHINESE(f"rule.{name}") in text and not re.search("[a-z]", text)
            )


@pytest.mark.parametrize(
    ("words", "lines"),
    [
        (
            ENGLISH,
            [
                "Turn 4. Your ♠5 was about to land. You had 9 HP to their 2, and held ♠J.",
                "You chose Pass (Hit for 1), which left your chance to win at 60%.",
                "Better was ♠J (Hit for 2), for 61%.",
            ],
        ),
        (CHINESE, ["你的 ♠5 即将命中", "造成 1 点伤害", "61%"]),
    ],
    ids=LANGUAGES,
)
def test_a_costly_move_is_told_with_its_situation(words, lines):
    game = position("S5 SJ", "", hp=(9, 2))
    game.play("S5")
    choices = [Choice(*game.observe(0).values(), ACTION_NAMES.index("pass"), 4, 0)]
    told = explain(CostlyMove(0, 4, "pass", "SJ", 0.01, 0.6), choices, game.rules, words)
    assert all(part in line for part, line in zip(lines, told, strict=True))


def test_the_help_has_the_readers_own_numbers_and_names_both_characters():
    def text(seat):
        topics = help_topics(FIGHTERS, ENGLISH, seat)
        return " ".join(each for topic in topics for each in topic.paragraphs)

    brawler, medic = text(0), text(1)
    assert "You play brawler. Starting HP: 9;" in brawler and "opponent plays medic" in brawler
    assert "from 14 HP down" in brawler and "heals 2, but never past 9 HP" in brawler
    assert "from 9 HP down" in medic and "heals 3, but never past 14 HP" in medic
    assert "A K blocks any strike" in medic and "A K blocks any strike" not in brawler


def test_a_prompt_gives_the_attackers_heavy_to_either_player():
    game = position("S5 SJ", "S10", hp=(9, 14), **FIGHTERS.changes() | {"roster": HEAVY_HANDED})
    game.play("S5")
    assert prompt_for(game, 0, ENGLISH).options[0].does == "Hit for 5"
    game.play("SJ")
    assert "would add 4 damage" in prompt_for(game, 1, ENGLISH).text


@pytest.mark.parametrize(
    ("roster", "said"),
    [
        ("imp = { start_hp = 0 }", "Character “imp”: “Starting HP” must be a whole number"),
        ("imp = { refill_to = 9 }", "Character “imp”: “Draw up to” (9) cannot be more than"),
        ("imp = { deck = 9 }", "Character “imp”: it cannot change deck"),
        ("imp = 3", "Character “imp”: its changes must be in braces"),
        ("imp {", "one character a line"),
    ],
)
def test_the_form_names_the_character_at_fault(roster, said):
    assert said in check_form({"roster": roster}, ENGLISH)["errors"]["roster"]
    assert check_form({"roster": roster}, CHINESE)["errors"]["roster"]
