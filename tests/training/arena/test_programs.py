"""Agents that are programs: the protocol, its faults, and every command that takes one."""

import copy
import dataclasses
import json
import pickle
import subprocess
import sys
import time

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings

from bots import Bot, program
from duwang_agents import load, program_agent, program_protocol
from duwang_agents.duwang.views import views
from duwang_env import InputError, load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.core.spec import FORFEIT
from duwang_env.duwang_v0 import ACTION_NAMES, Event, Game, Rules, replay
from duwang_training import exploit, match, tournament, train
from duwang_training.arena.guarded import GuardedAgent
from helpers import ROOT, FirstLegal, as_batch, duwang, random_play, rule_sets, seeds

EXAMPLE = program(sys.executable, "-S", ROOT / "examples" / "first_legal.py")
SHORT = {"rules": {"max_turns": 6}, "games": 8}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """`move_timeout` would do this too, but it also starts a process for the opponent."""
    monkeypatch.setattr(program_agent, "MOVE_SECONDS", 300)


def as_json(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("duwang", {"start_hp": 5}),
        ("kingdom-war", {"seats": 3, "max_turns": 4}),
        ("openspiel:leduc_poker", None),
        ("pettingzoo.classic.tictactoe_v3:env", None),
    ],
)
def test_a_program_plays_any_game_as_the_same_python_agent_does(game, rules, tmp_path):
    bot, options = Bot(tmp_path, "--batch", 3), {"game": game, "rules": rules, "games": 12}
    ours, theirs = match(FirstLegal(), "random", **options), match(bot.name, "random", **options)
    assert (theirs.mean_reward, theirs.conduct) == (ours.mean_reward, ours.conduct)
    spec, (hello,), first = load_game(game, rules=rules), bot.log("actions"), bot.games()[0]
    assert hello["actions"] == list(spec.action_names) and hello["seats"] == spec.seats
    assert len(first["observation"]) == np.prod(hello["observation_shape"])
    assert {each["seat"] for each in bot.games()} == set(range(spec.seats))
    assert max(len(each["games"]) for each in bot.log("games")) == 3
    assert (first["view"] is None) == game.startswith("pettingzoo")
    assert bot.log("ended") and bot.is_gone()


def test_it_is_sent_what_its_seat_saw_and_no_more(tmp_path):
    bot = Bot(tmp_path, "--batch", 2)
    tournament(bot.name, out=tmp_path / "out", records=True, rules={"max_turns": 12}, games=4)
    record = json.loads((tmp_path / "out/records/1-0/0.json").read_text())
    game, expected, told = Game(record["rules"], draws=record["draws"]), [], 0
    for move in record["moves"]:
        if game.player == 1:
            events = game.events(1, told)
            told += len(events)
            seen = {"seat": 1, "legal": game.legal, "view": dataclasses.asdict(game.view(1))}
            seen["events"] = [each._asdict() for each in events]
            expected.append(seen | {"observation": game.observe(1)["observation"].tolist()})
        game.play(move)
    assert replay(record).game.outcome == game.outcome and len(expected) > 5
    first = next(each["id"] for each in bot.games() if each["seat"] == 1)
    sent = [
        {name: each[name] for name in expected[0]} for each in bot.games() if each["id"] == first
    ]
    assert sent == as_json(expected)
    resets = bot.log("seed")
    assert resets[0]["rules"] == Rules(max_turns=12).to_dict() | {"roster": {}, "characters": []}
    assert len({each["seed"] for each in resets}) == 2 and resets[0]["seed"] < 2**31


@settings(max_examples=10)
@given(rule_sets, seeds)
def test_the_view_made_from_an_observation_is_the_games(rules, seed):
    for game in random_play(rules, seed):
        if game.player is not None:
            assert views(*as_batch(game)) == [game.view(game.player)]


def test_it_gets_only_the_fields_that_it_asks_for(tmp_path):
    bot = Bot(tmp_path, "--fields", "view")
    match(bot.name, "random", **SHORT)
    assert {tuple(each) for each in bot.games()} == {("id", "seat", "legal", "view", "pid")}


def test_each_seat_has_its_own_process_and_view(tmp_path):
    bot = Bot(tmp_path, "--fields", "view")
    match("random", bot.name, game="kingdom-war", rules={"seats": 3, "max_turns": 2}, games=6)
    seats = {}
    for each in bot.games():
        seats.setdefault((int(each["id"]) // 3, each["pid"]), set()).add(each["seat"])
        assert each["view"]["viewer"] == each["seat"]
        assert sorted(each["view"]["asked"]["options"]) == sorted(each["legal"])
    assert {len(each) for each in seats.values()} == {1} and len(bot.log("actions")) == 3
    assert bot.is_gone()


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("crash", "exited with code 3"),
        ("signal", "died of signal 9"),
        ("orphan", "exited with code 3"),
        ("noise", "exited with code 3"),
        ("hang", "gave no answer in 5 s"),
        ("flood", "wrote a line of more than 1 MiB"),
        ("chatter", "wrote a malformed line, 'xxx"),
        ("garbage", "not JSON"),
        ("nested", "wrote a malformed line"),
        ("shape", "Expected `array`, got `str`"),
        ("count", "gave 2 moves in place of 1"),
        ("stale", "answered request 1 in place of 2"),
        ("illegal", "played 'S11', when the legal moves were"),
        ("number", "played -1, when the legal moves were"),
    ],
)
def test_a_fault_forfeits_one_game_and_leaves_no_process(fault, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(program_agent, "MOVE_SECONDS", 5 if fault == "hang" else 300)
    bot = Bot(tmp_path, "--fault", fault, "--fields", "")
    conduct = match(bot.name, "random", **SHORT).conduct[0]
    assert (
        conduct.forfeits == 1 and cause in conduct.first_cause and len(conduct.first_cause) < 1000
    )
    if not cause.startswith("played"):  # it keeps its process then
        assert conduct.first_cause.endswith("my last words \\x1b[2J")
    assert bot.is_gone()


def test_a_move_timeout_replaces_the_usual_limit(tmp_path):
    bot = Bot(tmp_path, "--fault", "hang")
    with GuardedAgent(bot.name, load_game(), move_timeout=0.5) as agent:
        assert agent.choose(Game(seed=0), 4) == FORFEIT
    assert agent.faults.first_cause.startswith("gave no answer in 0.5 s") and bot.is_gone()


def test_a_fault_in_a_batch_is_traced_to_its_game(tmp_path):
    bot = Bot(tmp_path, "--fault", "crash", "--batch", 4)
    assert match(bot.name, "random", **SHORT).conduct[0].forfeits == 1


def script(path, body, ending="\n"):
    path.write_bytes(body.replace("\n", ending).encode())
    path.chmod(0o755)
    return path


ANSWERS = """import json, sys
for message in map(json.loads, sys.stdin):
    if message["type"] == "hello":
        say({"protocol": "duwang-program/1", "batch": 4})
    elif message["type"] == "move":
        say({"request": message["request"], "moves": [g["legal"][0] for g in message["games"]]})
"""


def test_empty_lines_between_answers_are_skipped(tmp_path):
    say = "def say(reply): print('\\r\\n', json.dumps(reply), '\\n', flush=True)\n"
    bot = program(sys.executable, "-S", script(tmp_path / "bot.py", say + ANSWERS))
    ours, theirs = match(FirstLegal(), "random", **SHORT), match(bot, "random", **SHORT)
    assert (theirs.mean_reward, theirs.conduct) == (ours.mean_reward, ours.conduct)


def test_a_fault_that_does_not_come_again_still_costs_a_game(tmp_path):
    say = "def say(r): print('no' if r.get('moves', [])[1:] else json.dumps(r), flush=True)\n"
    bot = program(sys.executable, "-S", script(tmp_path / "bot.py", say + ANSWERS))
    agent, (seen, masks) = load(bot), as_batch(Game(seed=0))
    seen, masks = seen.repeat(6, axis=0), masks.repeat(6, axis=0)
    actions, faults, _ = agent.moves(seen, masks)
    assert list(faults) == [0] and "malformed" in faults[0]
    assert actions.tolist() == [FORFEIT] + [masks[0].argmax()] * 5
    assert not agent.moves(seen, masks).faults  # it is asked for one game at a time from then on


@pytest.mark.parametrize(
    ("first_line", "ending", "runner", "cause"),
    [
        ("#!/bin/sh", "\r\n", [], "Windows line endings"),
        ("#!/usr/bin/env sh", "\r\n", [], "Windows line endings"),
        ("cd .", "\r\n", ["sh"], "Windows line endings"),
        ("#!/no/such/shell", "\n", [], "its interpreter, '/no/such/shell', is not there"),
    ],
)
def test_a_script_that_the_system_cannot_run_gets_the_cause(
    first_line, ending, runner, cause, tmp_path
):
    bot = script(tmp_path / "bot.sh", f"{first_line}\nexit 1\n", ending)
    with pytest.raises(InputError, match=cause):
        match(program(*runner, bot), "random")


def test_a_restarted_program_is_told_each_game_from_its_start(tmp_path):
    def last_stories(*options):
        (folder := tmp_path / str(len(options))).mkdir()
        bot, stories = Bot(folder, *options), {}
        match(bot.name, "random", **SHORT)
        for each in bot.games():
            stories.setdefault((each["id"], each["pid"]), []).extend(each["events"])
        return {game: story for (game, _), story in stories.items() if game != "4"}, bot

    (healthy, _), (told, bot) = last_stories(), last_stories("--fault", "crash", "--at", 2)
    first, again = (each["seed"] for each in bot.log("seed")[:2])
    assert told == healthy and len(bot.log("actions")) == 2 and first == again


def test_old_games_are_forgotten_when_too_many_are_kept(monkeypatch):
    monkeypatch.setattr(program_protocol, "_MOST_KEPT_BYTES", 1000)
    log, event = program_protocol.GameHistories(), Event("turn", 0, None, 1)
    for game in range(1, 50):
        log.trim()
        log.add(0, [event] * (game == 1))
        log.add(game, [event])
    assert json.loads(bytes(log.untold(0))) == [event._asdict()] and len(log._games) < 5


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("program:", "needs a command"),
        ("program:no-such-bot", "there is no such program"),
        ("program:bot 'open", "No closing quotation"),
        (program(ROOT / "README.md"), "not executable"),
        (program(sys.executable, "-S", "-c", "1/0"), "code 1; its stderr ended: Traceback"),
        (program(sys.executable, "-S", "-c", "print('id name Bot')"), "malformed line, 'id name"),
    ],
)
def test_a_program_that_cannot_start_is_bad_input(name, cause):
    code, _, error = duwang("match", name, "random")
    assert code == 2 and cause in error and len(error.splitlines()) == 1


@pytest.mark.parametrize(
    ("hello", "cause"),
    [
        ('{"protocol": "duwang-program/2"}', "speaks 'duwang-program/2'"),
        ('{"protocol": "duwang-program/1", "batch": 5000}', "<= 4096"),
        ('{"protocol": "duwang-program/1", "fields": ["hands"]}', "'hands'"),
    ],
)
def test_a_greeting_that_does_not_fit_is_refused(hello, cause, tmp_path):
    bot = Bot(tmp_path, "--hello", hello)
    with pytest.raises(InputError, match=cause):
        match(bot.name, "random")
    assert bot.is_gone()


def test_no_shell_sees_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bot = Bot(tmp_path, "--hello", '\ufeff{"protocol": "duwang-program/1", "name": "x"}')
    words = ["$HOME", ";", "touch", "made", ">", "made", "#", "*+search"]
    match(f"{bot.name} {' '.join(words)}", "random", **SHORT)
    assert bot.log("arguments")[0]["arguments"][2:] == words and not (tmp_path / "made").exists()


def test_a_module_called_program_is_still_imported(tmp_path, monkeypatch):
    (tmp_path / "program.py").write_text("from helpers import FirstLegal as Mine")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert isinstance(load("program:Mine"), FirstLegal)
    finally:
        sys.modules.pop("program", None)


def test_it_is_an_opponent_in_an_environment_that_can_be_copied(tmp_path):
    bot = Bot(tmp_path)
    env = gymnasium.make("duwang_env:Duwang-v0", opponent=bot.name, seat=1).unwrapped
    env.reset(seed=0)
    envs = [env, copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for _ in range(5):
        seen = [each.step(each.action_masks().argmax())[0] for each in envs]
    assert np.array_equal(seen[0], seen[1]) and np.array_equal(seen[0], seen[2])
    assert len(bot.running()) == 3
    del env, envs
    assert bot.is_gone()


def test_outside_the_arena_a_fault_is_raised(tmp_path):
    agent, game = load(Bot(tmp_path, "--fault", "crash").name), Game(seed=0)
    assert ACTION_NAMES[agent.act(*as_batch(game))[0]] == game.legal[0]
    with pytest.raises(InputError, match="exited with code 3"):
        AgentDriver(agent, load_game()).choose(game, 4)


def test_only_so_many_programs_run_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(program_agent, "MOST_RUNNING", 2)
    bot, seen = Bot(tmp_path), as_batch(Game(seed=0))
    agents = [load(bot.name) for _ in range(3)]
    assert len({int(each.act(*seen)[0]) for each in [*agents, agents[0]]}) == 1
    assert len(bot.running()) == 2 and len(bot.log("actions")) == 4


def test_it_is_measured_exactly():
    options = {"game": "openspiel:kuhn_poker", "exact": True}
    ours, theirs = exploit(FirstLegal(), **options), exploit(EXAMPLE, **options)
    assert theirs.best_responses == ours.best_responses


def test_it_has_no_checkpoint_and_cannot_be_exported():
    for command in (["play", "--coach"], ["export"]):
        code, _, error = duwang(*command, EXAMPLE)
        assert code == 2 and "network" in error and len(error.splitlines()) == 1


@pytest.mark.slow
def test_it_is_trained_against_and_a_stored_command_is_never_run(tmp_path):
    bot, out = Bot(tmp_path, "--batch", 64, "--fields", ""), tmp_path / "run"
    small = {"games": 8, "minibatch": 64, "evaluation_deals": 2, "evaluations": 1}
    options = {"game": "openspiel:kuhn_poker", "settings": small}
    assert train(out, steps=1, opponent=bot.name, **options).steps and bot.is_gone()
    before = bot.log()
    with pytest.raises(InputError, match="a stored command is never run"):
        train(out, resume=True, game=options["game"])
    assert bot.log() == before
    assert exploit(bot.name, tmp_path / "exploit", steps=1, games=8, **options).conduct.moves


@pytest.mark.slow
def test_a_killed_match_takes_its_program_with_it(tmp_path):
    bot = Bot(tmp_path, "--fault", "hang")
    command = [sys.executable, "-m", "duwang_app", "match", bot.name, "random"]
    with subprocess.Popen([*command, "--move-timeout", "600"], cwd=ROOT) as process:
        while not bot.log("child") and process.poll() is None:
            time.sleep(0.2)
        assert len(bot.running()) == 2
        process.kill()
    assert bot.is_gone()
