import json

from duwang_training import tournament
from helpers import duwang


def test_it_names_the_strongest_only_if_that_is_clear(tmp_path):
    clear = tournament("random", out=tmp_path / "clear", games=40, workers=1)
    assert clear.findings[0].claim == "heuristic is the strongest."
    assert all(clear.findings[0].claim in each for each in (str(clear), clear.report.read_text()))
    twins = tournament("heuristic", "heuristic", out=tmp_path / "twins", games=8, workers=1)
    assert twins.findings[0].key in ("tournament.close", "tournament.level")


def test_in_chinese(tmp_path):
    options = "--games", 40, "--workers", 1, "--lang", "zh", "--json"
    code, printed, _ = duwang("tournament", "random", "--out", tmp_path, *options)
    assert code == 0 and json.loads(printed)["findings"][0]["claim"] == "heuristic 最强。"
    assert "等级分" in (tmp_path / "tournament.html").read_text("utf-8")
