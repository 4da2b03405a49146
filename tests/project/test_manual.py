"""What the manual says of the commands is so."""

import re
import shlex

import pytest

from doc_reference import COMMANDS, GAMES, NEEDS
from doc_tables import COMMANDS_PAGE, commands_page
from duwang_env import load_game
from helpers import ROOT, duwang

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def test_the_page_of_commands_is_current():
    found = COMMANDS_PAGE.read_text(encoding="utf-8")
    assert found == commands_page(), "run: python tests/support/doc_tables.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_command_shown_has_the_flags_that_it_is_given(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for line in re.findall(r"(?:^|`)duwang ([a-z][^`\n]*)", text, re.M):
        name, *words = shlex.split(line, comments=True)
        known = {flag for each in COMMANDS[name].params for flag in each.opts} | {"--help"}
        assert {word for word in words if word.startswith("--")} <= known, line


def test_the_table_of_games_has_every_command():
    assert set(re.findall(r"`(\w+)", " ".join(NEEDS))) == set(COMMANDS)


@pytest.mark.parametrize("game", GAMES.values())
def test_a_command_refuses_the_games_that_the_table_says(game, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for works_for, command in NEEDS.values():
        if command and not works_for(load_game(game)):
            code, _, error = duwang(*command.split(), "--game", game)
            assert code == 2 and game in error and len(error.splitlines()) == 1, (command, error)
