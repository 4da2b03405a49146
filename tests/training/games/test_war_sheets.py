"""Spreadsheets in the lab: names as their author types them, and the tables that come back."""

import csv
import json
from pathlib import Path

import pytest

from duwang_env import InputError, load_game
from duwang_env.kingdom_war_v0 import Content, Position
from duwang_training.games.kingdom_war.lab import KingdomWarLab
from duwang_training.games.kingdom_war.lab.cards import card_counts
from helpers import duwang

EXAMPLE = Path(__file__).parents[3] / "examples" / "kingdom_war"
SHORT = "--game", "kingdom-war", "--seats", 3, "--agent", "heuristic", "--workers", 1
GENERALS = """武将表\n武将,势力,体力,技能,备注
邓艾,魏,2,积粮,=1+1\n\n曹操,魏,1.5,奸雄,"\uff1da, b"\n"""


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_a_report_gives_back_the_authors_tables_with_their_figures(tmp_path):
    def report(table, out):
        content = "--content", EXAMPLE / "skills.py", "--content", table
        options = "--general", "邓艾", "--games", 18, "--lang", "zh", "--set", "max_turns=9"
        _, printed, _ = duwang("balance", *SHORT, *content, *options, "--out", tmp_path / out)
        assert str(tmp_path / out / "generals.csv") in printed
        return tmp_path / out

    (first := tmp_path / "武将.csv").write_bytes(GENERALS.encode("gbk"))
    folder = report(first, "one")
    figures = json.loads((folder / "report.json").read_bytes())["figures"]
    worth, win_rate = figures["general.邓艾.worth"], figures["general.邓艾.win_rate"]
    header, deng_ai, empty, cao_cao = rows = rows_of(folder / "generals.csv")
    assert header[:6] == ["武将", "势力", "体力", "技能", "备注", "价值\uff08百分点\uff09"]
    assert deng_ai[:5] == ["邓艾", "魏", "2", "积粮", "'=1+1"] and not any(empty)
    assert cao_cao[:5] == ["曹操", "魏", "1.5", "奸雄", "'\uff1da, b"]
    assert float(deng_ai[7]) == pytest.approx(100 * worth["high"], abs=0.006)
    assert header[-2:] == ["胜率下限", "胜率上限"]
    ends = [100 * win_rate["low"], 100 * win_rate["high"]]
    assert list(map(float, deng_ai[-2:])) == pytest.approx(ends, abs=0.006)
    assert (folder / "generals.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    cards = rows_of(folder / "cards.csv")
    assert len(cards) == 1 + 109 and cards[1][:3] == ["黑桃", "5", "杀"]

    both = [EXAMPLE / "skills.py", folder / "generals.csv", folder / "cards.csv"]
    assert Content.load(both).to_dict() == Content.load([both[0], first]).to_dict()
    assert rows_of(report(folder / "generals.csv", "two") / "generals.csv") == rows


def test_a_sweep_takes_chinese_names_copies_and_spreadsheets(tmp_path):
    lab = KingdomWarLab(
        load_game("kingdom-war", content=[*EXAMPLE.glob("*.csv"), EXAMPLE / "skills.py"])
    )
    changed = lab.changed({"hp.邓艾": 5, "hp.曹操": 3, "copies.桃": 2, "copies.伏兵": 5}).content
    generals, deck = (changed.to_dict()[each] for each in ("generals", "deck"))
    assert (generals["邓艾"]["hp"], generals["cao_cao"]["hp"]) == (5, 3)
    assert (deck["peach"], deck["伏兵"]) == (["H4", "H9"], ["S2", "H3*", "S2", "H3*", "S2"])
    assert (lab.value_of("copies.杀"), lab.value_of("hp.曹操")) == (21, 4)
    (other := tmp_path / "other.csv").write_text(GENERALS, "utf-8")
    generals = lab.changed({"content": str(other)}).content.to_dict()["generals"]
    assert generals["邓艾"]["skills"] == ["积粮"] and "李典" not in generals
    with pytest.raises(InputError, match="unknown kind of card '桃子'"):
        lab.changed({"copies.桃子": 1})


def test_a_recast_is_neither_a_use_nor_a_discard():
    position = Position("wei shu wu").hands("scout slash", "dodge")
    counts = card_counts(position.play("scout recast slash 1 dodge").game)
    used = {f"card.{kind}.{name}": 1 for kind in ("slash", "dodge") for name in ("uses", "spent")}
    assert counts == used | {"card.scout.recasts": 1}
