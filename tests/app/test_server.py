import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from bots import Bot
from duwang_app.web import game_store
from duwang_app.web.server import MOST_FILE_BYTES, listen
from duwang_env import InputError
from duwang_env.duwang_v0 import replay
from helpers import FIXTURES
from serving import serving


@pytest.fixture(scope="module")
def server():
    with serving("helpers:FirstLegal") as client:
        yield client


def first_move(state):
    return {"at": state["at"], "move": state["prompt"]["options"][0]["move"]}


def play_out(server, game):
    states = [server.ask(game)[1]]
    while states[-1]["prompt"]:
        states.append(server.ask(f"{game}/moves", first_move(states[-1]))[1])
    return states


def test_a_game_is_played_reviewed_and_saved(server):
    game = server.begin("adept", seat=1, seed=5, rules={"start_hp": 8})
    states = play_out(server, game)
    review, record = server.ask(f"{game}/review")[1], server.ask(f"{game}/record")[1]
    played = replay(record).game
    assert played.rules.start_hp == 8 and list(played.view(1).hp) == states[-1]["frames"][-1]["hp"]
    assert len(review["chances"]) == len(states) - 1 and states[-1]["seed"] == "5"
    assert review["result"] == played.outcome.winner
    assert states == play_out(server, server.begin("adept", seat=1, seed=5, rules={"start_hp": 8}))


def test_nothing_hidden_is_given_until_the_game_is_over(server):
    game = server.begin(seat=0)
    state, advice = server.ask(game)[1], server.ask(f"{game}/coach")[1]
    named = set(re.findall(r'"([SHDC](?:10|[2-9AJQK]))"', json.dumps([state, advice])))
    assert named == set(state["frames"][-1]["hands"][0]) and state["seed"] is None
    assert sum(advice["probabilities"].values()) == pytest.approx(1)
    secrets = ("?viewer=1", "?viewer=referee", "/record", "/review")
    assert {server.ask(game + each)[0] for each in secrets} == {400}
    assert server.ask(f"{game}/resign", {})[1]["ending"] == "You gave up."
    assert {server.ask(game + each)[0] for each in secrets} == {200}


def test_a_repeated_stale_or_illegal_move_changes_nothing(server):
    game = server.begin(seat=0, seed=1)
    move = first_move(server.ask(game)[1])
    with ThreadPoolExecutor(4) as clicks:
        statuses = clicks.map(lambda _: server.ask(f"{game}/moves", move)[0], range(4))
        assert sorted(statuses) == [200, 409, 409, 409]
    before = server.ask(game)[1]
    refused = [
        move,
        first_move(before) | {"at": 7},
        {"at": 1, "move": move["move"]},
        {"at": 1, "move": f"{first_move(before)['move']} pass"},
        {"at": 1},
    ]
    assert [server.ask(f"{game}/moves", each)[0] for each in refused] == [409, 409, 409, 409, 400]
    assert server.ask(game)[1] == before


@pytest.mark.parametrize(
    "name", [str(FIXTURES / "checkpoint-1.safetensors"), "faulty:raises", "search@999999"]
)
def test_a_request_cannot_name_an_agent_of_its_own(server, name):
    status, answer = server.ask("api/games", {"agents": [name]})
    assert status == 400 and "unknown agent" in answer["error"]


def test_a_request_cannot_name_a_program_but_can_play_one_that_is_offered(tmp_path):
    bot, file = Bot(tmp_path), str(FIXTURES / "agent-1.onnx")
    with serving(bot.name) as server:
        for agents in ([f"{bot.name} --batch 2"], ["random", f"{bot.name} "], [file]):
            status, answer = server.ask("api/games", {"agents": agents})
            assert status == 400 and "unknown agent" in answer["error"]
        assert not bot.log()
        state = server.ask(server.begin(bot.name, "heuristic", seed=0, rules={"start_hp": 3}))[1]
    assert state["ending"].endswith("wins.") and bot.games()


def test_two_agents_can_be_watched_with_both_hands_open(server):
    state = server.ask(server.begin("helpers:FirstLegal", "heuristic", seed=0))[1]
    assert state["ending"].endswith("wins.") and "?" not in json.dumps(state["frames"])


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Host": "localhost.evil.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(server, headers, status):
    assert server.ask("", headers=headers)[0] == status
    assert server.ask("api/games", {"agents": ["random"]}, headers)[0] == status


def test_a_server_open_to_the_network_answers_to_numbers_but_not_to_names():
    with serving(bound_to="0.0.0.0") as server:  # it still listens on loopback alone
        statuses = [server.ask("", headers={"Host": h})[0] for h in ("192.0.2.1:1", "evil.example")]
    assert statuses == [200, 403]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b" " * 5000, 413, "at most 4096 bytes"),
        (b"\xff{", 400, "not valid JSON"),
        (b'{"agents": ["\\ud800"]}', 400, "not valid JSON"),
        (b"[" * 4000, 400, "not valid JSON"),
        ({"agents": []}, 400, "agents"),
        ({"agents": ["random"], "seed": -1}, 400, "seed must be"),
        ({"agents": ["random"], "rules": {"start_hp": 0}}, 400, "start_hp must be"),
        ({"agents": ["random"], "rules": {"max_turns": 10_000}}, 400, "max_turns"),
    ],
)
def test_a_bad_request_names_its_cause(server, body, status, cause):
    found, answer = server.ask("api/games", body)
    assert found == status and cause in answer["error"]


def test_a_persons_games_are_never_deleted_to_make_room(monkeypatch, tmp_path):
    monkeypatch.setattr(game_store, "MOST_GAMES", 2)
    with serving(games=tmp_path) as server:
        games = [server.begin(seat=0) for _ in range(4)]
        server.ask(f"{games[0]}/resign", {})
        assert [server.ask(game)[0] for game in games] == [200] * 4
    with serving(games=tmp_path) as server:
        assert server.ask(games[0])[1]["ending"] == "You gave up."
        assert sorted(server.unfinished()) == sorted(games[1:])


@pytest.mark.parametrize(
    ("kind", "content", "status", "cause"),
    [
        ("record", b'"tests/fixtures/example-turns-01-10.json"', 400, "the file is not valid"),
        ("record", (FIXTURES / "kingdom-war" / "record-1.json").read_bytes(), 400, "kingdom-war"),
        ("record", b" " * (MOST_FILE_BYTES + 1), 413, "larger than 512 KiB"),
        ("rules", b"", 400, "it is empty"),
        ("rules", b"potion_heel = 1", 400, "potion_heal"),
    ],
    ids=["a path", "another game", "too large", "empty", "misspelt"],
)
def test_a_bad_file_names_its_cause(server, kind, content, status, cause):
    found, answer = server.ask(f"api/files/{kind}", content)
    assert found == status and cause in answer["error"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "文件是空的"),
        (b"a = '\xff'", "不是 UTF-8"),
        (b"a = ", "不是有效的 TOML"),
        (b'format = "x/1"', "它的格式是 x/1"),
        (b"potion_heel = 1", "最接近的是 potion_heal"),
        (b"zzz = 1", "没有叫 zzz 的规则"),
        (b"start_hp = 0", "1 到 99"),
        (b"refill_to = 9", "不能大于"),
    ],
)
def test_a_bad_rules_file_is_refused_in_the_pages_language(server, content, cause):
    status, answer = server.ask("api/files/rules?lang=zh", content)
    assert status == 400 and cause in answer["error"]


def test_a_port_in_use_is_named(server):
    with pytest.raises(InputError, match=f"port {server.port}"):
        listen("127.0.0.1", server.port)


def test_the_coach_and_a_resignation_refuse_a_stale_page(server):
    game = server.begin(seat=0, seed=1)
    server.ask(f"{game}/moves", first_move(server.ask(game)[1]))
    assert [server.ask(f"{game}/coach?at={at}")[0] for at in (0, 1)] == [409, 200]
    assert [server.ask(f"{game}/resign?at={at}", {})[0] for at in (0, 1)] == [409, 200]


def test_a_new_server_goes_on_with_a_game_as_the_old_one_would_have(server, tmp_path):
    options = {"seat": 1, "seed": 5, "rules": {"start_hp": 6}}
    unbroken = server.begin("adept", **options)
    states = play_out(server, unbroken)
    with serving(games=tmp_path) as first:
        game = first.begin("adept", **options)
        for state in states[:4]:
            first.ask(f"{game}/moves", first_move(state))
    with serving(games=tmp_path) as second:
        assert second.unfinished() == [game]
        assert play_out(second, game) == states[4:]
        assert second.ask(f"{game}/review") == server.ask(f"{unbroken}/review")


def test_a_saved_game_cannot_load_an_agent_and_a_damaged_one_is_only_gone(tmp_path):
    sample = (FIXTURES / "saved-game-1.json").read_text(encoding="utf-8")
    contents = {"a": sample, "b": sample.replace("heuristic", "faulty:raises"), "c": sample[:40]}
    for letter, content in contents.items():
        (tmp_path / f"saved-game-{letter * 16}.json").write_text(content, encoding="utf-8")
    with serving(games=tmp_path) as server:
        assert [server.ask(f"api/games/{letter * 16}")[0] for letter in "abc"] == [200, 404, 404]
        assert sorted(server.unfinished()) == [f"api/games/{letter * 16}" for letter in "ab"]
    with serving(games=tmp_path, bound_to="0.0.0.0") as shared:
        assert shared.unfinished() == []
        assert shared.unfinished("a" * 16, "../a", "d" * 16) == [f"api/games/{'a' * 16}"]


def test_games_are_played_even_if_they_cannot_be_saved(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(game_store, "MOST_GAMES", 1)
    (tmp_path / "file").touch()
    with serving(games=tmp_path / "file") as server:
        game, later = server.begin(seat=0), server.begin(seat=0)
        assert server.ask(f"{game}/moves", first_move(server.ask(game)[1]))[0] == 200
        assert server.unfinished() == [game, later]
    assert "DUWANG_GAMES" in capsys.readouterr().err
