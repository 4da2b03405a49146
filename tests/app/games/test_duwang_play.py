"""What a person is shown and asked, apart from any server or browser."""

import contextlib
import dataclasses
import io
import json
import sys
from unittest import mock

import pytest
from hypothesis import given

from duwang_agents import checkpoints
from duwang_agents.loading import checkpoint_of
from duwang_app.games.duwang.coach import Choice, NetworkCoach, choices_in
from duwang_app.games.duwang.presenter import DuwangPresenter, narrator_of
from duwang_app.games.duwang.prompts import prompt_for
from duwang_app.human_game import AgentMenu, HumanGame
from duwang_app.web.site import TableOptions
from duwang_env import InputError
from duwang_env.core.texts import LANGUAGES
from duwang_env.duwang.frames import frames_of
from duwang_env.duwang.narration import Narrator
from duwang_env.duwang_v0 import ACTION_NAMES, DECISIONS, Game, Rules, replay
from hands import position
from helpers import FIXTURES, ROOT, duwang, random_play, rule_sets, seeds
from presenting import DUWANG, section

ENGLISH = DUWANG.words("en")


def dealt(*agents, seed=0, seat=None, **rules):
    presenter = DuwangPresenter(DUWANG.game.with_rules(rules))
    played = HumanGame.deal(presenter, AgentMenu(presenter.game, agents), agents, seed, seat)
    played.let_agents_move()
    return played


def opened(record):
    return DUWANG.site(TableOptions()).read_record(record)


def test_every_decision_and_rule_has_words():
    texts = DUWANG.texts("en")
    assert section(texts, "prompt") == set(DECISIONS) and section(texts, "rule") == set(
        vars(Rules())
    )


@given(rule_sets, seeds)
def test_the_frames_agree_with_the_engine_and_every_step_has_words(rules, seed):
    viewer, words = (0, 1, "referee")[seed % 3], DUWANG.words(LANGUAGES[seed % 2])
    for game in random_play(rules, seed):
        frame, view = frames_of(game, viewer)[-1], game.view(viewer)
        hands = [
            hand or ("?",) * size for hand, size in zip(view.hands, view.hand_sizes, strict=True)
        ]
        assert (frame.hp, frame.rage, list(frame.hands)) == (view.hp, view.rage, hands)
        assert (frame.pile, frame.discards) == (view.pile, view.discard_size)
        assert frame.stance == view.stance or view.over or game.decision == "stance_cost"
        if game.player is not None:
            prompt = prompt_for(game, game.player, words)
            assert tuple(option.move for option in prompt.options) == game.legal
    assert all(map(Narrator("AB", words.language).line, frames_of(game, viewer)))


def test_a_chosen_pass_and_a_forced_one_look_the_same():
    def seen(defender, *passes):
        game = position("S5 SJ H5", defender)
        for move in ("S5", "SJ", *passes):
            game.play(move)
        return frames_of(game, 0), prompt_for(game, 0, ENGLISH)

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
    (mistake,) = NetworkCoach("champion").judge(game.rules, choices).mistakes
    assert (mistake.choice, mistake.played, mistake.better) == (1, "pass", "SJ")


def test_the_review_finds_each_choice_as_the_person_saw_it():
    played, seen = dealt("heuristic", seat=1, start_hp=5), []
    while not played.over:
        move, frame = played.game.legal[-1], len(frames_of(played.game, 1)) - 1
        seen.append((played.game.observe(1)["observation"].tolist(), move, frame))
        played.play(move)
        played.let_agents_move()
    found = [(c.observation.tolist(), ACTION_NAMES[c.action], c.frame) for c in choices_in(played)]
    assert found == seen and len(seen) == played.moves_made > 1


def test_an_agent_that_fails_forfeits_and_the_cause_is_shown():
    games = (dealt("faulty:raises", "random", seed=seed) for seed in range(50))
    played = next(game for game in games if game.stopped)
    assert played.stopped.player == 0 and "forfeits: it raised" in DUWANG.ending(played, ENGLISH)


def test_a_record_that_starts_from_a_position_has_frames_for_every_view():
    game = replay(FIXTURES / "example-turns-11-13.json").game
    for viewer in (0, 1, "referee"):
        assert frames_of(game, viewer)[-1].hp == game.view(viewer).hp
    assert set(frames_of(game, 0)[0].hands[1]) == {"?"}


def at_terminal(typed, *arguments):
    with mock.patch.object(sys, "stdin", io.StringIO(typed)), contextlib.suppress(EOFError):
        return duwang("play", "--terminal", "--seed", 3, *arguments)


@pytest.mark.parametrize(("language", "word"), [("en", "Your chance to win"), ("zh", "拳脚")])
def test_a_whole_game_in_the_terminal_is_saved_and_replays(language, word, tmp_path):
    options = "--lang", language, "--set", "start_hp=6", "--out", tmp_path / "game.json"
    code, out, _ = at_terminal("h\nc\n99\n\n" + "1\n" * 300, *options)
    assert code == 0 and word in out and DUWANG.words(language)("terminal.again") in out
    assert replay(tmp_path / "game.json").game.outcome.reason == "knockout"


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_terminal_tells_of_the_house_rules_in_force_and_no_others(language):
    options = "--rules", ROOT / "examples" / "miniature.toml", "--set", "fatigue_from=1"
    code, out, _ = at_terminal("h\n" + "1\n" * 40, "--lang", language, "--seat", 0, *options)
    words, shown = DUWANG.words(language), "".join(out.split())
    told = [
        words("house_rule.deck", deck="♠A ♠3 ♥3 ♠4 ♠J ♠K"),
        words("house_rule.fatigue_from", fatigue_from=1),
        {"en": "You lost 1 HP to fatigue.", "zh": "疲劳"}[language],
    ]
    assert code == 0 and all("".join(text.split()) in shown for text in told)
    assert "".join(words("house_rule.king_blocks").split()) not in shown


@pytest.mark.parametrize(
    ("typed", "opponent"), [("s\n3", "level3"), ("ADEPT", "adept"), ("", "novice"), ("q", None)]
)
def test_a_person_at_the_terminal_is_offered_the_levels(typed, opponent, tmp_path):
    keyboard, saved = io.StringIO(f"{typed}\nq\n"), tmp_path / "game.json"
    keyboard.isatty = lambda: True
    with mock.patch.object(sys, "stdin", keyboard):
        code, out, _ = duwang("play", "--terminal", "--lang", "zh", "--seat", 0, "--out", saved)
    assert code == 0 and DUWANG.texts("zh")["agent.level10"] in out
    assert (replay(saved).players[1] if saved.exists() else None) == opponent


def test_the_terminal_takes_card_names_and_keeps_an_abandoned_game(tmp_path):
    card = Game(seed=3).legal[0]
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
    for _ in range(12):
        first = dealt("heuristic", seed=None)
        again = dealt("heuristic", seed=first.seed)
        assert DUWANG.record(again) == DUWANG.record(first)


def test_ctrl_c_while_the_opponent_thinks_keeps_the_game(tmp_path):
    with mock.patch.object(HumanGame, "play", side_effect=KeyboardInterrupt):
        at_terminal("1\n", "--out", tmp_path / "game.json")
    assert replay(tmp_path / "game.json").game.outcome is None


def test_a_record_tells_of_a_resignation():
    human_game = dealt("heuristic", seat=0)
    human_game.resign()
    replayed = replay(DUWANG.record(human_game))
    assert replayed.players == ("Human", "heuristic") and "player_" not in replayed.narration()
    assert replayed.narration().endswith("Human gave up.\nheuristic won.")
    assert DUWANG.record(opened(DUWANG.record(human_game))) == DUWANG.record(human_game)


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
    odd = record | {"players": ["a\nb", "{who}"]}
    assert replay(odd).narration().endswith("a\\nb gave up.\n{who} won.")
    played = opened(odd)
    closing = narrator_of(played, ENGLISH).closing_lines(played.game, played.stopped)
    assert closing == ["a\nb gave up.", "{who} won."]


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
    record = DUWANG.record(dealt("random", "random", start_hp=2))
    assert replay(record).players == ("random (1)", "random (2)")
    with pytest.raises(InputError, match="its moves finish the game"):
        replay(record | {"stopped": {"player": 0, "reason": "resigned"}})
