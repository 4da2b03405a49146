"""What reaches a terminal, in any code page."""

import contextlib
import io
from pathlib import Path

import pytest

import duwang_training
from duwang_training.jobs import progress
from duwang_training.reports.results import Printable
from duwang_training.reports.tables import text_table

CODE_PAGES = ["utf-8", "gbk", "cp1252", "cp437", "ascii"]
NAME = "陆逊é\x1b[2J\x9b\u202e"
RESULTS = [
    each
    for each in (getattr(duwang_training, name) for name in duwang_training.__all__)
    if isinstance(each, type) and hasattr(each, "to_json")
]


def printed(thing, encoding):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as console:
        print(thing, flush=True)
    return console.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("result", RESULTS, ids=lambda each: each.FORMAT)
def test_every_result_prints_through_the_escaping(result):
    assert issubclass(result, Printable) and hasattr(result.__str__, "__wrapped__")


@pytest.mark.parametrize("encoding", CODE_PAGES)
def test_a_result_with_any_path_prints_in_any_code_page(encoding, tmp_path):
    result = duwang_training.tournament("random", "heuristic", out=tmp_path / NAME, games=4)
    text = printed(result, encoding)
    assert "heuristic" in text and r"\x1b[2J\x9b\u202e" in text
    assert ("陆逊" in text) == (encoding in ("utf-8", "gbk"))
    assert "random" in printed(duwang_training.match("random", "random", games=20), encoding)


def test_a_table_is_ascii_and_its_cells_are_only_text():
    lines = text_table(["[bold]name"], [["a\x1b[31m\nb"]]).split()
    assert lines == ["[bold]name", "-" * 12, r"a\x1b[31m\nb"]


def test_progress_shows_control_characters_as_text(capsys):
    with progress.bar("label\x1b[2J", 1, shown=True) as bar:
        bar.move_to(1, "status\x07")
        bar.say_how_to_resume(Path("runs\x1b]0;title\n:smile:"))
    shown = capsys.readouterr().err
    assert all(each in shown for each in (r"label\x1b", r"status\x07", r"\x1b]0;title\n:smile:"))
    assert "\x1b" not in shown
