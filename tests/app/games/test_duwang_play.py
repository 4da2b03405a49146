"""What a person is shown and asked, apart from any server or browser."""

import contextlib
import dataclasses
import io
import json
import string
import sys
from unittest import mock

import pytest
from hypothesis import given

from duwang_agents import checkpoints
from duwang_agents.loading import checkpoint_of
from duwang_app.games.duwang.coach import Choice, Coach
from duwang_app.games.duwang.frames import FrameBuilder
from duwang_app.games.duwang.human_game import AgentMenu, HumanGame
from duwang_app.games.duwang.prompts import prompt_for
from duwang_app.locales import LANGUAGES, load_messages
from duwang_env import InputError
from duwang_env.duwang_v0 import ACTION_NAMES, DECISIONS, Game, Rules, replay
from hands import position
from helpers import FIXTURES, ROOT, duwang, random_play, rule_sets, seeds

ENGLISH = load_messages("duwang", "en")


def placeholders(tree, path=()):
    if isinstance(tree, str):
        return {path: {name for _, name, _, _ in string.Formatter().parse(tree) if name}}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {k: v for key, each in branches for k, v in placeholders(each, (*path, key)).items()}


def test_both_languages_say_the_same_things():
    assert placeholders(ENGLISH) == placeholders(load_messages("duwang", "zh"))
    assert set(ENGLISH["prompt"]) == set(DECISIONS) and set(ENGLISH["rule"]) == set(vars(Rules()))


@given(rule_sets, seeds)
def test_the_frames_agree_with_the_engine_and_every_step_has_words(rules, seed):
    viewer, messages = (0, 1, "referee")[seed % 3], load_messages("duwang", LANGUAGES[seed % 2])
    builder = FrameBuilder(rules, None, viewer)
    for game in random_play(rules, seed):
        frame, view = builder.update(game.events(viewer))[-1], game.view(viewer)
        hands = [
            hand or ("?",) * size for hand, size in zip(view.hands, view.hand_sizes, strict=True)
        ]
        assert (frame.hp, frame.rage, list(frame.hands)) == (view.hp, view.rage, hands)
        assert (frame.pile, frame.discards) == (view.pile, view.discard_size)
        assert frame.stance == view.stance or view.over or game.decision == "stance_cost"
        if game.player is not None:
            prompt = prompt_for(game, game.player, messages)
            assert tuple(option.move for option in prompt.options) == game.legal
    assert all(frame.line.text(messages, "AB") for frame in builder.frames)


def test_a_chosen_pass_and_a_forced_one_look_the_same():
    def seen(defender, *passes):
        game = position("S5 SJ H5", defender)
        for move in ("S5", "SJ", *passes):
            game.play(move)
        return HumanGame(game, "AB").frames(0), prompt_for(game, 0, ENGLISH)

    assert seen("S10", "pass") == seen("SA")


@pytest.mark.parametrize(
    ("hands", "moves", "options", "move", "does"),
    [
        (("S5", "H7"), "S5", {}, "H7", "Stops ♥3–6 or any 7"),
        (("S5 SJ", ""), "S5", {"hp": (5, 20)}, "SJ", "Hit for 3"),
        (("S5 H4", ""), "S5", {"strike_damage": 4}, "H4", "Step down: 4 damage"),
        (("SA SJ", ""), "", {"hp": (19, 20)}, "SA", "Potion: +1 HP"),
        (("S5 H5 D5 SA", ""), "S5 H5 D5", {}, "SA", "Combo: then any strike or K"),
        (("S5 SA H10", "S10"), "S5 SA S10", {}, "pass", "Lose the combo. Your attack ends."),
        (("S5", "HK"), "S5", {"king_blocks": True}, "HK", "Blocks any strike"),
        (("S5 SK", ""), "S5", {"king_as_heavy": True}, "SK", "Hit for 2"),
        (
            ("S5 H5 D5 SA SK", ""),
            "S5 H5 D5 SA",
            {"finisher_per_hit": 2},
            "SK",
            "Finisher: 9 damage",
        ),
    ],
)
def test_a_prompt_says_what_a_move_would_do_now(hands, moves, options, move, does):
    game = position(*hands, **options)
    for each in moves.split():
        game.play(each)
    assert {o.move: o.does for o in prompt_for(game, game.player, ENGLISH).options}[move] == does


def test_the_review_marks_a_missed_kill():
    game = position("S5 SJ", "", hp=(1, 3), refill_to=5)
    game.play("S5")
    seen = game.observe(0).values()
    choices = [Choice(*seen, ACTION_NAMES.index(move), 1, 0) for move in ("SJ", "pass")]
    (mistake,) = Coach("champion").review(game.rules, choices).mistakes
    assert (mistake.choice, mistake.played, mistake.better) == (1, "pass", "SJ")


def test_an_agent_that_fails_forfeits_and_the_cause_is_shown():
    menu = AgentMenu(["faulty:raises"])
    games = (HumanGame.deal(menu, ["faulty:raises", "random"], Rules(), seed) for seed in range(50))
    human_game = next(game for game in games if "forfeits" in game.ending(ENGLISH))
    assert human_game.winner() == 1 and "forfeits: it raised" in human_game.ending(ENGLISH)


def test_a_record_that_starts_from_a_position_has_frames_for_every_view():
    human_game = HumanGame.of_record(replay(FIXTURES / "example-turns-11-13.json"))
    for viewer in (0, 1, "referee"):
        assert human_game.frames(viewer)[-1].hp == human_game.game.view(viewer).hp
    assert set(human_game.frames(0)[0].hands[1]) == {"?"}


def at_terminal(typed, *arguments):
    with mock.patch.object(sys, "stdin", io.StringIO(typed)), contextlib.suppress(EOFError):
        return duwang("play", "--terminal", "--seed", 3, *arguments)


@pytest.mark.parametrize(("language", "word"), [("en", "Your chance to win"), ("zh", "拳脚")])
def test_a_whole_game_in_the_terminal_is_saved_and_replays(language, word, tmp_path):
    options = "--lang", language, "--set", "start_hp=6", "--out", tmp_path / "game.json"
    code, out, _ = at_terminal("h\nc\n99\n\n" + "1\n" * 300, *options)
    assert (
        code == 0 and word in out and load_messages("duwang", language)["terminal"]["again"] in out
    )
    assert replay(tmp_path / "game.json").game.outcome.reason == "knockout"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_terminal_tells_of_the_house_rules_in_force_and_no_others(language):
    options = "--rules", ROOT / "examples" / "miniature.toml", "--set", "fatigue_from=1"
    code, out, _ = at_terminal("h\n" + "1\n" * 40, "--lang", language, "--seat", 0, *options)
    messages, shown = load_messages("duwang", language), "".join(out.split())
    told = [
        messages["house_rule"]["deck"].format(deck="♠A ♠3 ♥3 ♠4 ♠J ♠K"),
        messages["house_rule"]["fatigue_from"].format(fatigue_from=1),
        messages["line"]["fatigue"].format(who=messages["page"]["you"], amount=1),
    ]
    assert code == 0 and all("".join(text.split()) in shown for text in told)
    assert "".join(messages["house_rule"]["king_blocks"].split()) not in shown


@pytest.mark.parametrize(
    ("typed", "opponent"), [("s\n3", "level3"), ("ADEPT", "adept"), ("", "novice"), ("q", None)]
)
def test_a_person_at_the_terminal_is_offered_the_levels(typed, opponent, tmp_path):
    keyboard, saved = io.StringIO(f"{typed}\nq\n"), tmp_path / "game.json"
    keyboard.isatty = lambda: True
    with mock.patch.object(sys, "stdin", keyboard):
        code, out, _ = duwang("play", "--terminal", "--lang", "zh", "--seat", 0, "--out", saved)
    assert code == 0 and load_messages("duwang", "zh")["agent"]["level10"] in out
    assert (replay(saved).players[1] if saved.exists() else None) == opponent


def test_the_terminal_takes_card_names_and_keeps_an_abandoned_game(tmp_path):
    dealt = HumanGame.deal(AgentMenu(), [None, "novice"], Rules(), 3).game
    card = dealt.legal[0]
    _, out, _ = at_terminal(
        f" {card[1:]}{card[0].lower()}\nq\n", "--seat", 0, "--out", tmp_path / "g"
    )
    assert json.loads((tmp_path / "g").read_text())["moves"][0] == card
    assert "[?]" in out


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("play --terminal --port 1", "--port does not go with --terminal"),
        ("play --terminal novice adept", "one opponent"),
        ("play --terminal --seat 2", "seat must be"),
        ("play --lang fr", "lang must be"),
        ("play champoin", "'champion'"),
        ("play --coach random", "not a network"),
        ("play --out game.json", "--out does not go"),
        ("play --seats 4", "add --game kingdom-war"),
        ("play --port 99999", "port must be"),
        ("play --set max_turns=9999", "max_turns must be at most"),
        ("replay absent.json --web", "absent.json"),
    ],
)
def test_bad_requests_name_their_cause(command, cause):
    code, _, error = duwang(*command.split())
    assert code == 2 and cause in error


def test_the_seed_that_is_shown_repeats_a_random_seat():
    menu = AgentMenu()
    for _ in range(12):
        first = HumanGame.against(menu, "heuristic", None, Rules(), None)
        again = HumanGame.against(menu, "heuristic", None, Rules(), first.seed)
        assert again.record() == first.record()


def test_ctrl_c_while_the_opponent_thinks_keeps_the_game(tmp_path):
    with mock.patch.object(HumanGame, "play", side_effect=KeyboardInterrupt):
        at_terminal("1\n", "--out", tmp_path / "game.json")
    assert replay(tmp_path / "game.json").game.outcome is None


def test_a_record_tells_of_a_resignation():
    human_game = HumanGame.against(AgentMenu(), "heuristic", 0, Rules(), 0)
    human_game.resign()
    replayed = replay(human_game.record())
    assert replayed.players == ("Human", "heuristic") and "player_" not in replayed.narration()
    assert replayed.narration().endswith("Human resigns, so heuristic wins: 20 HP to 20.")
    assert HumanGame.of_record(replayed).record() == human_game.record()


def test_a_potion_that_costs_the_attack_says_so():
    start = {"hp": [9, 9], "hands": [["SA", "SJ", "S3", "S4", "S5"], []]}
    game = Game(Rules(attack_after_potion=False), position=start)
    options = {each.move: each.does for each in prompt_for(game, 0, ENGLISH).options}
    assert options["SA"].endswith("no attack")


@pytest.mark.parametrize(
    ("hand", "moves", "changes", "words"),
    [
        ("S5 SJ", "S5", {"potions_per_turn": 0}, "potion"),
        ("S5 SJ", "S5", {"potion_heal": 0}, "potion"),
        ("S5 SJ", "S5", {"deck": ACTION_NAMES[8:52]}, "potion"),
        ("S5 SA H9", "S5 SA", {"deck": ACTION_NAMES[:48]}, "finisher"),
        ("S5 H5 D5 SA H9", "S5 H5 D5", {"deck": ACTION_NAMES[:48]}, "or K"),
    ],
)
def test_a_prompt_speaks_of_nothing_that_the_rules_leave_out(hand, moves, changes, words):
    def said(**rules):
        game = position(hand, "", **rules)
        game.play(moves)
        return str(prompt_for(game, 0, ENGLISH))

    assert words in said() and words not in said(**changes)


def test_a_checkpoint_brings_its_rules_and_whoever_they_are_new_to_is_named(tmp_path):
    novice = checkpoint_of("novice")
    mine = dataclasses.replace(novice, training={"rules": {"start_hp": 50}})
    (file := tmp_path / "mine.safetensors").write_bytes(checkpoints.encoded(mine))

    def shown(*options):
        with mock.patch("sys.stdin", io.StringIO("c\nq\n")):
            out = duwang("play", file, "--terminal", "--seat", 0, "--lang", "en", *options)[1]
        return " ".join(out.split())

    own, other = shown(), shown("--set", "start_hp=9")
    assert "50/50" in own and own.count("are new to") == own.count("new to the coach, master") == 1
    assert "9/9" in other and "may play them badly" in other and "new to the coach" not in other


def test_a_record_with_names_is_told_by_them_and_they_stay_text():
    record = json.loads((FIXTURES / "record-2.json").read_text(encoding="utf-8"))
    data = replay(record).to_dict()
    assert data["players"] == ("Human", "heuristic") and data["stopped"]["reason"] == "resigned"
    odd = replay(record | {"players": ["a\nb", "{who}"]})
    assert "a\\nb resigns, so {who} wins" in odd.narration()
    assert HumanGame.of_record(odd).closing_lines(ENGLISH) == ["a\nb gave up.", "{who} won."]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": "duwang-record/1"}, "players needs the format 'duwang-record/2'"),
        ({"players": ["one"]}, "players"),
        ({"players": ["", "two"]}, "players"),
        ({"stopped": {"player": 2, "reason": "resigned"}}, "stopped.player"),
        ({"stopped": {"player": 0, "reason": "bored"}}, "stopped.reason"),
        ({"titel": "x"}, "nearest known one is 'title'"),
    ],
)
def test_bad_names_and_stops_in_a_record_are_named(changes, cause):
    record = json.loads((FIXTURES / "record-2.json").read_text(encoding="utf-8"))
    with pytest.raises(InputError, match=cause):
        replay(record | changes)


def test_a_finished_game_cannot_also_be_resigned():
    record = HumanGame.deal(AgentMenu(), ["random", "random"], Rules(start_hp=2), 0).record()
    assert replay(record).players == ("random (1)", "random (2)")
    with pytest.raises(InputError, match="its moves finish the game"):
        replay(record | {"stopped": {"player": 0, "reason": "resigned"}})
