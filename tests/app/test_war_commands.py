"""The commands, given Kingdom War."""

import json

import pytest

from helpers import FIXTURES, duwang

STORED = FIXTURES / "kingdom-war"
WAR = ("--game", "kingdom-war")
SMALL = {"games": 8, "rollout_steps": 16, "minibatch": 64, "width": 8}
SMALL |= {"evaluations": 1, "evaluation_deals": 4}


def test_the_commands_take_the_game(tmp_path):
    table = (*WAR, "--seats", 3, "--set", "max_turns=12", "--json")
    small = [f"--setting={name}={value}" for name, value in SMALL.items()]
    commands = {
        "training": ("train", "--steps", 128, "--out", tmp_path / "run", *small),
        "table-match": ("match", tmp_path / "run", "heuristic", "--games", 6),
        "balance": ("balance", "--games", 4, "--workers", 1, "--out", tmp_path / "report"),
    }
    for name, command in commands.items():
        code, out, err = duwang(*command, *table)
        assert code == 0, err
        result = json.loads(out)
        assert f"-{name}/" in result["format"] and result["rules"]["seats"] == 3
        assert result["environment"] == "kingdom_war_v0"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("match", "random", "random", "--seats", 4), "add --game kingdom-war"),
        (("match", "random", "random", *WAR, "--seats", 2), "seats"),
        (("match", "random", "random", *WAR, "--games", 100), "multiple of 6"),
        (("match", "random", "random", *WAR, "--cut-luck"), "works for duwang, but not"),
        (("balance", "--draft", "agent"), "draft does not go with"),
        (("balance", *WAR, "--draft", "best"), "draft"),
        (("match", "random", "random", *WAR, "--seats", 4, "--set", "seats=5"), "disagree"),
        (("match", "random", "random", "--rules", STORED / "options-1.toml"), "--game kingdom-war"),
        (("play", *WAR, "--coach", "master"), "--coach does not go with"),
        (
            ("replay", STORED / "record-1.json", "--viewer", 4),
            "viewer must be one of 0, 1, 2, 3, '",
        ),
    ],
)
def test_a_bad_command_names_its_cause(arguments, cause):
    code, _, err = duwang(*arguments)
    assert code == 2 and cause in err
