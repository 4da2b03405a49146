import json
import sys

import pytest

from duwang_app.cli import app
from helpers import FIXTURES, duwang

RECORD = FIXTURES / "example-turns-01-10.json"


@pytest.mark.parametrize("command", [each.callback.__name__ for each in app.registered_commands])
def test_every_command_has_help_with_an_example(command):
    code, out, _ = duwang(command, "--help")
    assert code == 0 and f"Example: duwang {command}" in out


def test_replay_narrates_and_checks():
    code, out, _ = duwang("replay", RECORD)
    assert code == 0 and "Turn 10: player_1" in out and "Checkpoints that hold: 10" in out
    told = json.loads(duwang("replay", RECORD, "--json", "--viewer", "1")[1])
    assert told["table"]["hp"] == [4, 10] and told["table"]["hands"][0] is None


def test_a_title_cannot_drive_the_terminal(tmp_path):
    path = tmp_path / "record.json"
    path.write_text(
        json.dumps(json.loads(RECORD.read_text()) | {"title": "斗王 [red]\x1b[2J\ud800"})
    )
    assert duwang("replay", path)[1].startswith("斗王 [red]\\x1b[2J\\ud800\n")


def test_match_prints_only_json_when_asked_and_never_overwrites(tmp_path):
    out = tmp_path / "new" / "match.json"
    command = ["match", "heuristic", "random", "--games", 20, "--seed", 4, "--json", "--out", out]
    rules = [
        "--rules",
        FIXTURES / "rules-1.toml",
        "--set",
        "potion_heal=1",
        "--set",
        "start_hp = 9",
    ]
    code, printed, _ = duwang(*command, *rules)
    result = json.loads(printed)
    assert code == 0 and result == json.loads(out.read_text())
    assert (result["agents"], result["seed"], result["games"]) == (["heuristic", "random"], 4, 20)
    assert {"potion_heal": 1, "start_hp": 9, "mixed_chains": False}.items() < result[
        "rules"
    ].items()
    code, _, error = duwang(*command)
    assert code == 2 and "already exists" in error and result == json.loads(out.read_text())


def test_what_an_agent_prints_stays_out_of_the_result():
    _, out, error = duwang("match", "faulty:healthy", "random", "--games", 4, "--json")
    assert json.loads(out)["games"] == 4 and "chatter" in error


def test_an_agent_can_come_from_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "my_bot.py").write_text("def move(observation, mask): return mask.argmax()")
    monkeypatch.chdir(tmp_path)
    assert duwang("match", "my_bot:move", "random", "--games", 4)[0] == 0


def test_a_study_can_go_on_from_a_training_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, progress = duwang(
        "train", "--steps", 1, "--set", "start_hp=3", "--setting", "width=8", "--json"
    )
    assert code == 0 and "against heuristic" in progress
    assert json.loads(out)["settings"]["width"] == 8
    (folder,) = (tmp_path / "runs").iterdir()
    code, report, _ = duwang("study", "--out", folder, "--resume", "--games", 4)
    assert code == 0 and "report.html" in report
    assert (
        json.loads((folder / "report.json").read_text())["training"]["steps"]
        == json.loads(out)["steps"]
    )


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("match random randm", "nearest known one is 'random'"),
        ("match random random --games 5", "even"),
        ("match random random --seed -1", "seed"),
        ("match random random --set potion_heal", "FIELD=VALUE"),
        ("match random random --set potion_heel=1", "'potion_heal'"),
        ("match random random --set potion_heal=lots", "from 0 to 99, not 'lots'"),
        ("study --rules absent.toml", "cannot read absent.toml"),
        ("study --games 0", "games"),
        ("train --setting widht=8", "nearest known one is 'width'"),
        ("train --setting width=wide", "width"),
        ("train --setting gae_lambda=2", "from 0 to 1"),
        ("train --resume", "needs out"),
        ("replay absent.json", "cannot read"),
        (f"replay {FIXTURES}/example-turns-01-10.json --viewer 2", "viewer must be"),
        (f"replay {FIXTURES}/example-turns-01-10.json --viewer me", "--viewer"),
    ],
)
def test_bad_input_exits_2_with_one_line(command, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, error = duwang(*command.split())
    assert (code, out, error.count("\n")) == (2, "", 1) and cause in error
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    code, _, error = duwang("study")
    assert (code, error.count("\n")) == (2, 1) and 'pip install ".[train]"' in error
