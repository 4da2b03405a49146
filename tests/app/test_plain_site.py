"""What the plain page is sent."""

import json

import pytest

from duwang_agents.players import players_of
from duwang_env import load_game
from helpers import FIXTURES
from serving import serving
from table_games import Awkward, Hider, Shells

HIDER, DIVERS = "table_games:Hider", "examples.pearl_divers:PearlDivers"
CONTENT = FIXTURES / "kingdom-war" / "content-1.toml"
MODULE = """
from duwang_env.kingdom_war_v0 import Content, effects, skill

@skill("end")
def muse(me, event):
    yield from effects.draw(me, 1)

content = Content.standard().extended(
    {"generals": {"poet": {"factions": ["shu"], "hp": 3, "skills": ["muse"]}}}, skills=[muse]
)
"""


def war(content=None):
    return load_game("kingdom-war", rules={"seats": 3, "max_turns": 4}, content=content)


def move(server, game, name=None, query=""):
    """By default, the first that can be picked."""
    state = server.ask(game)[1]
    first = next(each["move"] for each in state["prompt"]["options"] if not each["barred"])
    return server.ask(f"{game}/moves{query}", {"at": state["at"], "move": name or first})[1]


def test_nothing_hidden_is_sent_until_the_game_is_over(monkeypatch):
    sent = {}
    with serving(HIDER, game=load_game(Shells)) as server:
        for seed, gem in enumerate(("ruby", "opal")):
            monkeypatch.setattr(Hider, "gem", gem)
            game = server.begin(HIDER, seat=0, seed=seed)
            sent[gem] = [move(server, game, "wait", "?viewer=1"), move(server, game, "wait")]
            sent[gem] += [move(server, game, "wait", "?step=1"), move(server, game, "polish")]
            sent[gem] += [server.ask("api/unfinished", [])[1][0]["text"]]
            secrets = ("?viewer=1", "?viewer=referee", "?step=1", "/record")
            assert {server.ask(game + each)[0] for each in secrets} == {400}
            move(server, game, "guess")
            assert f"Seat 1: hide {gem}" in server.ask(f"{game}?viewer=referee")[1]["log"]
    assert sent["ruby"] == sent["opal"] and "ruby" not in json.dumps(sent["ruby"])
    assert sent["ruby"][2]["log"][-1] == "  round: 2 → 3"


@pytest.mark.parametrize(
    "make",
    [lambda: load_game("examples.smugglers:Smugglers"), lambda: war(CONTENT)],
    ids=["a plain game", "Kingdom War"],
)
def test_a_game_outlasts_the_server_and_its_record_is_stepped_through(make, tmp_path):
    with serving(game=make(), games=tmp_path) as server:
        game = server.begin("random", seat=1, seed=3)
        states = [server.ask(game)[1], move(server, game), move(server, game)]
    with serving(game=make(), games=tmp_path) as server:
        assert server.unfinished() == [game] and server.ask(game)[1] == states[-1]
        while states[-1]["prompt"]:
            states.append(move(server, game))
        record = json.dumps(server.ask(f"{game}/record")[1]).encode()
        opened = f"api/games/{server.ask('api/files/record', record)[1]['game']}"
        assert server.ask(f"{opened}?viewer=1")[1]["view"] == states[-1]["view"]
        assert server.ask(opened)[1]["viewer"] == "referee"
        early = [server.ask(f"{opened}?viewer=1&step={step}")[1] for step in range(4)]
        assert states[0]["view"] in [each["view"] for each in early] and not early[0]["ending"]
        assert server.ask(f"{opened}?step={states[-1]['steps'] + 1}")[0] == 400


def test_a_saved_game_brings_its_content_but_never_code(tmp_path):
    (module := tmp_path / "poets.py").write_text(MODULE, "utf-8")
    games = {}
    for name, content in {"standard": None, "data": CONTENT, "code": module}.items():
        with serving(game=war(content), games=tmp_path) as server:
            games[name] = server.begin("heuristic", seat=0)
    with serving(game=war(module), games=tmp_path) as server:
        assert sorted(server.unfinished()) == sorted(games.values())
    module.write_text("raise SystemExit", "utf-8")
    with serving(game=load_game("kingdom-war"), games=tmp_path) as server:
        assert [server.ask(each)[0] for each in games.values()] == [200, 200, 404]
        server.ask(f"{games['data']}/resign", {})
        assert "lady_gan" in server.ask(f"{games['data']}/record")[1]["content"]["generals"]
    with serving(game=load_game(Shells), games=tmp_path) as server:
        assert server.unfinished() == []


def test_the_sample_of_a_saved_game_opens(tmp_path):
    sample = (FIXTURES / "kingdom-war" / "saved-game-2.json").read_bytes()
    (tmp_path / f"saved-game-{'a' * 16}.json").write_bytes(sample)
    with serving(game=load_game("kingdom-war"), games=tmp_path) as server:
        assert server.ask(f"api/games/{'a' * 16}")[1]["at"] == 3


def test_a_pick_is_cancelled_only_while_nothing_has_happened():
    with serving(game=war()) as server:
        game = server.begin("heuristic", seat=0, seed=3)
        before = server.ask(game)[1]
        assert "not a legal move" in move(server, game, "cancel")["error"]
        assert move(server, game)["prompt"]["options"][-1]["key"] == "c"
        assert move(server, game, "cancel") == before | {"at": 2}


def test_a_request_cannot_change_the_rules():
    with serving(game=load_game("openspiel:connect_four")) as server:
        status, answer = server.ask("api/games", {"agents": ["random"], "rules": {"rows": 9}})
        assert status == 400 and "cannot change the rules" in answer["error"]
        server.ask(f"{(game := server.begin('random'))}/resign", {})
        record = server.ask(f"{game}/record")[1]
        assert server.ask("api/files/record", record)[0] == 200
        answer = server.ask("api/files/record", record | {"rules": {"rows": 9}})[1]
        assert "other rules" in answer["error"]


def test_a_fault_in_a_users_rules_is_named_and_undoes_its_move(monkeypatch):
    with serving(game=load_game(Awkward)) as server:
        game = server.begin("random", seat=0)
        before = move(server, game, "1")
        monkeypatch.setattr(Awkward, "crashes", True)
        assert "oops (table_games.py, line" in move(server, game, "crash")["error"]
        assert server.ask(game)[1] == before


def test_a_game_that_its_seed_does_not_repeat_is_not_restored_as_another(tmp_path, capsys):
    with serving(game=load_game("toy_games:Unseeded"), games=tmp_path) as server:
        assert server.ask(server.begin("random", seat=0))[0] == 200
    assert not list(tmp_path.iterdir()) and "will not outlast" in capsys.readouterr().err


def test_search_is_offered_and_is_given_the_position():
    with serving("search@8", game=war()) as server:
        assert server.ask(server.begin("search@8", seat=2, seed=0))[1]["prompt"]
    with serving(game=load_game("openspiel:tic_tac_toe")) as server:
        game = server.begin("search", seat=0, seed=0)
        while (state := move(server, game))["prompt"]:
            pass
        assert state["ending"].startswith("You lose.")


def test_a_game_keeps_its_rules_and_its_baseline_when_the_server_has_others(tmp_path):
    small, large = (load_game(DIVERS, rules={"target": each}) for each in (2, 200))
    usual = players_of(small).baseline
    with serving(game=small, games=tmp_path) as server:
        before = server.ask(game := server.begin(usual, seat=0))
    with serving(game=large, games=tmp_path) as server:
        assert usual not in server.ask("api/setup")[1]["agents"] and server.ask(game) == before
