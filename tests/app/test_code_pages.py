import io
import sys

import pytest

from duwang_app.cli import main


@pytest.mark.parametrize(
    ("encoding", "language"), [("gbk", "zh"), ("cp1252", "en"), ("ascii", "en")]
)
def test_the_terminal_game_can_be_read_in_any_code_page(monkeypatch, encoding, language):
    console = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    monkeypatch.setattr(sys, "argv", f"duwang play --terminal --seed 1 --lang {language}".split())
    with pytest.raises(SystemExit, match="0"):
        main()
    shown = console.buffer.getvalue().decode(encoding)
    assert "D7 H8 CA S5 DK" in shown and "\\" not in shown
