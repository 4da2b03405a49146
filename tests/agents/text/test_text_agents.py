"""text: and llm: agents in the tools, against stand-ins for a model."""

import base64
import codecs
import itertools
import json
import logging
import shutil
import signal
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import pytest

import text_models
from duwang_agents import load
from duwang_agents.text.credentials import scrubbed
from duwang_agents.text.transcript import Transcript
from duwang_app.human_game import AgentMenu, HumanGame
from duwang_app.plain_presenter import presenter_of
from duwang_env import InputError, load_game
from duwang_training import explain, exploit, match, tournament
from hands import position
from helpers import FIXTURES, FirstLegal, as_batch, duwang
from serving import serving
from text_models import calls_in, completion, model_server

KEY = "sk-test/0123456789+abcdefghijklmnop"
KUHN = {"game": "openspiel:kuhn_poker"}
SHORT = {"rules": {"start_hp": 3, "max_turns": 6}}


@pytest.fixture(autouse=True)
def transcripts(tmp_path, monkeypatch):
    monkeypatch.setenv("DUWANG_TRANSCRIPTS", str(tmp_path / "transcripts"))
    monkeypatch.setattr("duwang_agents.text.usage._SAMPLE_DECISIONS", 30)
    return tmp_path / "transcripts"


@pytest.fixture
def server(monkeypatch):
    with model_server() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.address)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


@pytest.fixture
def function(monkeypatch):
    """Makes a function into an agent, and gives its name."""

    def named(reply):
        monkeypatch.setattr(text_models, "reply", reply, raising=False)
        return "text:text_models:reply"

    return named


def usage_of(agent, games=4, **options):
    result = match(agent, "random", games=games, **options or KUHN)
    assert result.conduct[0].forfeits == 0
    return result.conduct[0].usage


def test_a_function_plays_the_moves_that_it_names():
    text, plain = (
        match(a, "level3", games=6, **SHORT) for a in ("text:text_models:first", FirstLegal())
    )
    usage = text.conduct[0].usage
    assert (text.mean_reward, text.conduct[0].moves) == (plain.mean_reward, plain.conduct[0].moves)
    calls = calls_in(usage.transcript)
    assert len(calls) == usage.calls
    assert text.to_dict()["conduct"][0]["usage"]["prompt"] == "duwang-prompt/1"
    assert "duwang-prompt/1" in str(text)


def test_a_bad_reply_gets_one_more_try_and_then_a_random_move(function):
    late = usage_of(function(lambda p: text_models.first(p) if "last reply" in p else "Bet? No."))
    assert (late.calls, late.random_moves) == (2 * late.retries, 0) and late.retries
    never = usage_of(function(lambda prompt: None), games=20)
    assert never.calls == never.empty == 2 * never.retries == 2 * never.random_moves
    prompts = [each["prompt"] for each in calls_in(never.transcript)[late.calls :]]
    assert any("You: Pass" in each for each in prompts)


def test_a_forced_move_costs_no_call(function):
    agent = load(function(pytest.fail))
    game = position(attacker="SJ HQ", defender="")
    game.play("stance")
    assert game.legal == ("SJ", "HQ")
    assert agent.game.action_names[agent.act(*as_batch(game))[0]] == "SJ"


def test_an_equal_card_may_be_named_in_any_spelling(function):
    agent = load(function(lambda prompt: "Move: q♥"), seed=0)
    game = position(attacker="S4 SJ HQ", defender="")
    game.play("S4")
    assert agent.game.action_names[agent.act(*as_batch(game))[0]] == "HQ"


def test_the_calls_are_announced_before_the_first_and_kept_to_about_1000(function, capsys):
    def stop(prompt):
        raise RuntimeError(capsys.readouterr().err)

    with pytest.raises(InputError, match=r"will get about (9\d\d|1,[01]00) calls"):
        match(function(stop), "level3")


def test_a_served_model_plays_many_games_at_once(server):
    together = threading.Barrier(4, timeout=60)

    def answer(prompt, number):
        if number <= 4:
            together.wait()
        return completion(text_models.first(prompt), reasoning_content="Hmm.")

    server.answer = answer
    name = 'llm:org/a+b:8b@1+search,temperature=0.5,lang=zh,extra_body={"a":1,"b":[2,3]}'
    usage = usage_of(name, games=8, **SHORT)
    count, request = len(server.requests), server.requests[0]
    assert (usage.calls, usage.prompt_tokens, usage.completion_tokens) == (
        count,
        10 * count,
        3 * count,
    )
    sent = [request[key] for key in ("path", "model", "temperature", "b")]
    assert sent == ["/v1/chat/completions", "org/a+b:8b@1+search", 0.5, [2, 3]]
    assert request["headers"]["authorization"] == f"Bearer {KEY}"
    kept = calls_in(usage.transcript)
    prompts = sorted(each["messages"][0]["content"] for each in server.requests)
    assert sorted(each["prompt"] for each in kept) == prompts and "斗王" in prompts[0]
    assert {(each["reasoning"], each["prompt_tokens"]) for each in kept} == {("Hmm.", 10)}


@pytest.mark.parametrize(
    "address", [None, "", " ", "localhost:8000", "http://a:b/", "http://h/?key=1"]
)
def test_it_refuses_without_a_plain_address(address, monkeypatch):
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("it made a client"))
    if address is not None:
        monkeypatch.setenv("OPENAI_BASE_URL", address)
    code, _, err = duwang("match", "llm:model", "random")
    assert code == 2 and "OPENAI_BASE_URL" in err and "key=1" not in err


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("llm:", "a model's name"),
        ("llm:m,temprature=1", "the nearest known one is 'temperature'"),
        ("llm:m,parallel=0", "parallel"),
        ("llm:m,extra_body={", "JSON"),
        ("text:text_models", "module:callable"),
        ("text:text_models:nothing", "cannot import"),
        ("text:text_models:json", "a function from a prompt"),
        ("text:text_models:first,lang=fr", "lang"),
    ],
)
def test_a_bad_name_is_refused(name, cause):
    with pytest.raises(InputError, match=cause):
        load(name)


def test_a_users_module_may_be_called_llm(server, tmp_path, monkeypatch):
    (tmp_path / "llm.py").write_text("def choose(seen, mask): return mask.argmax()")
    monkeypatch.syspath_prepend(tmp_path)
    try:
        assert usage_of("llm:choose") is None and not server.requests
        assert usage_of("llm:other").calls
    finally:
        del sys.modules["llm"]


FAILURES = {
    "rate limit": (429, {"error": {"message": f"slow down, {KEY}"}}),
    "error": (500, f"<h1>Bearer {KEY}</h1>".encode()),
    "no choices": (200, {"choices": [], "echo": KEY}),
    "not JSON": (200, f"<p>{KEY}".encode()),
    "filtered": completion(None, "content_filter"),
    "bad request": (400, {"error": {"message": "x" * 280 + KEY}}),
    "bad key": (401, {"error": {"message": f"wrong key {KEY[:8]}***"}}),
}


@pytest.mark.parametrize("failure", list(FAILURES)[:5])
def test_a_passing_failure_is_not_the_models(server, failure, monkeypatch):
    monkeypatch.setattr("duwang_agents.text.models._PAUSE_SECONDS", 0)
    usual = server.answer
    server.answer = lambda p, number: FAILURES[failure] if number in (2, 3) else usual(p, number)
    usage = usage_of("llm:m")
    assert (usage.calls, usage.retries) == (len(server.requests) - 2, 0)


@pytest.mark.parametrize("failure", FAILURES)
def test_a_lasting_failure_stops_the_run_which_resumes(server, failure, caplog):
    caplog.set_level(logging.DEBUG)
    usual = server.answer
    server.answer = lambda p, number: FAILURES[failure] if number > 3 else usual(p, number)
    with pytest.raises(InputError, match="No game is scored against it") as raised:
        usage_of("llm:m,retries=0", 8)
    assert KEY[:8] not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert raised.value.__context__ is None
    server.answer, server.requests = usual, []
    usage = usage_of("llm:m", 8)
    assert (usage.recalled, len(server.requests)) == (3, usage.calls - 3)


def test_a_rate_limit_that_others_get_through_is_waited_out(server):
    usual = server.answer

    def answer(prompt, number):
        if number == 1:
            while len(server.requests) < number + 2:  # by then, another has been answered
                time.sleep(0.01)
            return FAILURES["rate limit"]
        return usual(prompt, number)

    server.answer = answer
    assert usage_of("llm:m,retries=0,parallel=2", 24).retries == 0


def test_a_slow_reply_is_no_forfeit(server, function):
    release = threading.Event()
    server.answer = lambda *_: release.wait(60) and completion("")
    try:
        for name in ("llm:m,retries=0", function(lambda prompt: release.wait(60))):
            with pytest.raises(InputError, match=r"0\.05 s.*No game is scored"):
                match(name, name, games=4, move_timeout=0.05, **KUHN)
    finally:
        release.set()


def test_cut_off_empty_and_refused_replies_get_a_second_try(server):
    spoilt = [completion("Move: Bet", "length"), completion(None), completion(None, refusal="No.")]
    parts = [{"type": "thinking"}, {"type": "text", "text": "Move: Pass"}]
    answers = itertools.chain(*zip(spoilt, [completion(parts)] * 3, strict=True))
    server.answer = lambda *_: next(answers, completion("Bet"))
    usage = usage_of("llm:m,parallel=1")
    assert (usage.retries, usage.cut_off, usage.empty, usage.random_moves) == (3, 1, 1, 0)
    assert [each["action"] for each in calls_in(usage.transcript)[:2]] == [None, 0]


def test_no_secret_is_kept_even_if_the_server_echoes_it(server, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_BASE_URL", server.address.replace("//", "//me:hunter%402x@"))
    token = base64.b64encode(b"me:hunter@2x").decode()
    echo = f"{KEY} {token} hunter@2x {KEY[5:25]}"
    server.answer = lambda *_: completion(f"{echo}\nMove: Bet", reasoning=echo)
    code, out, err = duwang("tournament", "llm:m", "--game", KUHN["game"], "--games", 4,
                            "--out", tmp_path / "run", "--records", "--json")  # fmt: skip
    assert code == 0 and server.requests[0]["headers"]["authorization"] == f"Basic {token}"
    files = [each for each in tmp_path.rglob("*") if each.is_file()]
    everything = (
        out + err + caplog.text + "".join(f"{each}{each.read_text('utf-8')}" for each in files)
    )
    assert "[hidden]" in everything
    assert not any(secret in everything for secret in ("0123456789+", "hunter", token))


def test_a_stand_in_for_a_key_does_not_spoil_a_reply(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "t")
    assert scrubbed("Bet it, t") == "Bet it, [hidden]"
    monkeypatch.setenv("OPENAI_API_KEY", "Bet")
    server.answer = lambda *_: completion("Move: Bet")
    assert usage_of("llm:m").retries == usage_of("llm:m").retries == 0


def test_a_functions_error_stops_the_run_and_holds_no_key(server, function):
    def fail(prompt):
        raise ConnectionError(f"bad key {KEY}")

    with pytest.raises(InputError, match=r"raised ConnectionError: bad key \[hidden\]"):
        usage_of(function(fail))
    with pytest.raises(InputError, match="must return text"):
        usage_of(function(lambda prompt: 1))


def test_a_position_that_recurs_is_asked_again(server, tmp_path):
    result = tournament("llm:m", FirstLegal(), games=12, out=tmp_path / "run", **KUHN)
    (usage,) = [each.conduct.usage for each in result.standings if each.conduct.usage]
    prompts = [each["messages"][0]["content"] for each in server.requests]
    assert usage.calls == len(prompts) > 2 * len(set(prompts)) and not usage.recalled
    assert "duwang-prompt/1" in result.summary
    again = tournament("llm:m", FirstLegal(), games=12, out=tmp_path / "run", resume=True, **KUHN)
    assert again.standings == result.standings and len(server.requests) == len(prompts)


def test_replies_are_reused_only_for_the_same_seed_model_and_settings(server):
    usage_of("llm:m")
    assert usage_of("llm:m,parallel=2").recalled == len(server.requests)
    others = [usage_of("llm:n"), usage_of("llm:m,temperature=1"), usage_of("llm:m", seed=1, **KUHN)]
    assert not any(each.recalled for each in others)


def test_a_function_resumes_a_stopped_run_but_is_asked_again_after_a_finished_one(function):
    asked = []

    def reply(prompt):
        asked.append(prompt)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return text_models.first(prompt)

    with pytest.raises(KeyboardInterrupt):
        usage_of(function(reply), 8)
    resumed = usage_of(function(reply), 8)
    assert (resumed.recalled, len(asked)) == (3, resumed.calls + 1)
    assert usage_of(function(reply), 8).recalled == 0


def test_a_transcript_opens_however_it_was_saved_or_cut_short(server):
    first = usage_of("llm:m")
    path = Path(first.transcript)
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n")[:-20])
    assert usage_of("llm:m").recalled == first.calls - 1
    assert usage_of("llm:m").recalled == first.calls


def test_a_stored_transcript_opens_and_a_newer_one_is_refused(transcripts):
    transcript = Transcript("m", "")
    transcripts.mkdir()
    shutil.copy(FIXTURES / "transcript-1.jsonl", transcript.path)
    transcript.open(recall=True)
    assert [each.action for each in transcript.earlier.values()] == [None, 1]
    transcript.path.write_text('{"format": "duwang-transcript/2"}')
    with pytest.raises(InputError, match="a newer release"):
        transcript.open(recall=True)


def test_no_call_is_made_if_its_reply_could_not_be_kept(server, transcripts):
    transcripts.write_text("a file")
    with pytest.raises(InputError, match="DUWANG_TRANSCRIPTS"):
        usage_of("llm:m")
    assert not server.requests


def test_tools_that_need_millions_of_moves_refuse(server, tmp_path):
    for tool in (exploit, explain):
        with pytest.raises(InputError, match="too many calls"):
            tool("llm:m", out=tmp_path / tool.__name__)
    assert not server.requests


def test_a_function_is_copied_for_each_seat_that_it_takes(function):
    callers = set()

    class Remembering:
        def __call__(self, prompt):
            callers.add(self)
            return text_models.first(prompt)

    game = "openspiel:kuhn_poker(players=3)"
    result = match("random", function(Remembering()), games=6, game=game)
    usage = result.conduct[1].usage
    assert len(callers) == 3 and usage.calls == len(calls_in(usage.transcript))


@pytest.mark.parametrize("name", ["duwang", "kingdom-war", "openspiel:tic_tac_toe"])
def test_a_person_can_play_one(name, server):
    presenter = presenter_of(load_game(name))
    menu = AgentMenu(presenter.game, ["llm:m"])
    played = HumanGame.deal(presenter, menu, ["llm:m"], 0, 1)
    played.let_agents_move()
    assert played.game.player == 1 and server.requests


def test_a_page_takes_back_a_move_that_the_server_failed_to_answer(server):
    with serving("llm:m,retries=0") as page:
        path, usual = page.begin("llm:m,retries=0", seat=0, seed=1), server.answer
        before = page.ask(path)[1]
        move = {"move": before["prompt"]["options"][0]["move"], "at": 0}
        server.answer = lambda *_: FAILURES["error"]
        status, answer = page.ask(f"{path}/moves", move)
        assert status == 400 and "gave no reply" in answer["error"]
        server.answer = usual
        assert page.ask(path)[1] == before and page.ask(f"{path}/moves", move)[0] == 200


@pytest.mark.slow
def test_the_ladder_has_a_budget_by_default(tmp_path, capsys):
    result = tournament("text:text_models:first", ladder=True, out=tmp_path / "run")
    assert result.on_budget and sum(each.games for each in result.pairings) == 200
    assert "will get about" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stops", "kept"), [(["SIGINT"], 8), (["SIGINT", "SIGINT"], 4), (["SIGKILL"], 4)]
)
def test_a_stopped_command_keeps_the_calls_under_way_unless_it_is_forced(server, stops, kept):
    usual, waiting, release = server.answer, threading.Semaphore(0), threading.Event()

    def answer(prompt, number):
        if number > 4:
            waiting.release()
            release.wait(120)
        return usual(prompt, number)

    server.answer = answer
    command = [sys.executable, "-m", "duwang_app", "match", "llm:m,parallel=4", "random"]
    command += ["--game", KUHN["game"], "--games", "16", "--json"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        # Tests that run in the background would pass on that Ctrl-C is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert all(waiting.acquire(timeout=120) for _ in range(4))
        for stop in stops:
            process.send_signal(getattr(signal, stop))
            time.sleep(2)  # longer than a command otherwise outlives Ctrl-C
        if kept > 4:
            release.set()
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode in (130, -signal.SIGKILL) and len(server.requests) == 8
    release.set()
    server.answer, server.requests = usual, []
    done = subprocess.run(command, capture_output=True, check=True)
    usage = json.loads(done.stdout)["conduct"][0]["usage"]
    assert (usage["recalled"], len(server.requests)) == (kept, usage["calls"] - kept)
