"""Content from spreadsheets, as Excel and WPS save them."""

import csv
import io
import pickle
import zipfile
from pathlib import Path

import openpyxl
import pytest

from duwang_env import InputError, load_game
from duwang_env.core.errors import notice
from duwang_env.kingdom_war.sheet_writing import table_of
from duwang_env.kingdom_war_v0 import Content, Game, Position, replay

EXAMPLE = Path(__file__).parents[3] / "examples" / "kingdom_war"
EXAMPLES = [EXAMPLE / each for each in ("generals.csv", "skills.py", "cards.csv")]
CLEAN = "武将,势力,体力,性别,技能,珠联璧合\n邓艾,魏,4,男,突袭、遗计,\n糜夫人,蜀/吴,3,女,马术,邓艾\n"
ROWS = {
    "邓艾": {"factions": ["wei"], "hp": 4, "skills": ["tuxi", "yiji"], "chinese": "邓艾"},
    "糜夫人": {
        "factions": ["shu", "wu"],
        "hp": 3,
        "skills": ["mashu"],
        "companions": ["邓艾"],
        "female": True,
        "chinese": "糜夫人",
    },
}
STANDARD = Content.standard().to_dict()
WIDE = str.maketrans({chr(code): chr(code + 0xFEE0) for code in range(0x21, 0x7F)})


@pytest.fixture
def load(tmp_path):
    def loaded(data, name="mine.csv"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return Content.load(tmp_path / name)

    return loaded


def changes(content, section="generals"):
    rows = content.to_dict()[section]
    return {name: row for name, row in rows.items() if STANDARD[section].get(name) != row}


def workbook(sheets, merged=(), hidden=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ",".translate(WIDE)])
def test_any_usual_encoding_and_separator(encoding, separator, load):
    text = ("国战武将表, 第二版\n\n" + CLEAN.replace(",", separator)).replace("\n", "\r\n")
    name = "mine.txt" if encoding == "utf-16" else "mine.csv"  # Excel's "Unicode text"
    assert changes(load(text.encode(encoding), name)) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        "".join(f",{line},,\n,,,\n" for line in CLEAN.splitlines()),
        CLEAN.replace(",", " , ").replace("邓艾", "邓\u3000艾").replace("4", "4.0"),
        CLEAN.replace("4", "4".translate(WIDE)).replace("/", "/".translate(WIDE)),
        CLEAN.replace("4", "2 阴阳鱼").replace("3", "1.5阴阳鱼").replace("蜀/吴", "蜀吴"),
        CLEAN.replace("4", "2").replace("3", "1.5"),
        CLEAN.replace("4", "2").replace("3", '"1,5"').replace("体力", "体力(阴阳鱼)"),
        CLEAN.replace("突袭、遗计", "【突袭】【遗计】").replace(",\n", ",无\n"),
        CLEAN.replace("突袭、遗计", '"突袭: 摸牌阶段, 你可以...\n遗计: 受到伤害后"'),
        CLEAN.replace("突袭、遗计,", "突袭,\n,,,,遗计,"),
        CLEAN.replace("技能", "技能1,技能2").replace("、", ",").replace("马术", "马术,"),
        CLEAN.replace("\n糜", "\n蜀国\n" + CLEAN.splitlines()[0] + "\n糜") + "合计,,7\n",
        "Name,Kingdom,HP,Sex,Skills,Companion\n邓艾,Wei,4,M,Tuxi yiji,\n"
        "糜夫人,shu wu,3,F,mashu,邓艾",
    ],
)
def test_other_ways_to_write_it(text, load):
    assert changes(load(text)) == ROWS


def test_short_gbk_files_are_read_or_refused_and_never_misread(load):
    read = 0
    for name in (names := [each.chinese for each in Content.classic().generals][::5]):
        try:
            content = load(f"name,faction,hp\n{name},wei,7\n".encode("gbk"))
        except InputError:
            continue
        assert [each.name for each in content.generals if each.hp == 7] == [name]
        read += 1
    assert read >= len(names) - 1


@pytest.mark.parametrize(
    "data",
    [
        "name,faction,hp\nMüller,wei,4\n".encode("cp1252"),
        "武將,勢力,體力\n鄧艾,魏,4\n".encode("big5"),
        CLEAN.encode() + "乐进,魏,4\n".encode("gbk"),
        workbook({"one": [["name"]]})[:900],
    ],
    ids=["Western", "Big5", "mixed", "cut short"],
)
def test_a_file_that_cannot_be_settled_says_how_to_save_it(data, load):
    with pytest.raises(InputError, match=r"mine.csv.*save it as .*CSV UTF-8"):
        load(data)


def test_a_workbook_with_merged_cells_and_several_sheets(load, capsys):
    sheets = {
        "武将": [
            ["武将表"],
            [],
            [None, "势力", "武将", "阴阳鱼", "技能"],
            [None, "魏", "邓艾", 2.0, "突袭"],
            [None, None, None, None, "遗计"],
            [None, None, "李典", "1.5", None],
        ],
        "蜀": [["武将", "体力"], ["糜芳", 4]],
        "牌堆": [
            ["花色", "点数", "名称", "属性", "赠"],
            ["♥", 10.0, "杀", "火", True],
            ["黑桃", 13, "'+1坐骑"],
            ["♣ 梅花", "a", "赤兔", None, "×"],
        ],
        "说明": [["这是第二版"]],
        "旧版": [["武将", "势力", "体力"], ["邓艾", "魏", 9]],
    }
    notice.cache_clear()
    content = load(workbook(sheets, ["A1:E1", "B4:B6", "C4:C5", "D4:D5"], ["旧版"]), "mine.xlsx")
    assert changes(content) == {
        "邓艾": ROWS["邓艾"],
        "李典": {"factions": ["wei"], "hp": 3, "skills": [], "chinese": "李典"},
        "糜芳": {"factions": ["shu"], "hp": 4, "skills": [], "chinese": "糜芳"},
    }
    deck = {"fire_slash": ["H10*"], "plus_mount": ["SK"], "minus_mount": ["CA"]}
    assert changes(content, "deck") == deck
    assert "sheet 说明 has no table" in capsys.readouterr().err
    assert load(as_csv(content, "general")).to_dict()["generals"] == content.to_dict()["generals"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("魏", "晋", r"row 2, column B \(势力\): unknown faction '晋'.*魏, 蜀"),
        ("魏", "", "row 2, column B .*empty"),
        ("蜀/吴", "蜀/野心家", "row 3, column B .*careerist has no kingdom"),
        ("4", "四", "row 2, column C .*no HP"),
        ("4", "21", "row 2, column C .*from 1 to 20"),
        ("4", "1.5", "row 2, column C .*write the unit"),
        ("女", "?", "row 3, column D .*unknown gender"),
        ("遗计", "屯田", "row 2, column E .*unknown skill '屯田'.*module"),
        ("马术,邓艾", "马术,邓忠", "row 3, column F .*unknown companion '邓忠'"),
        ("糜夫人", "邓艾", "row 3, column A .*twice.*row 2"),
        ("糜夫人", "peach", "row 3, column A .*kind of card has that name"),
        ("糜夫人", "?夫人", "row 3, column A .*another character.*CSV UTF-8"),
        ("技能", "技熊", "row 1, column E .*looks like 技能"),
        ("技能", "skils", "row 1, column E .*looks like skill"),
        ("技能", "能力", "row 1, column E .*looks like 技能"),
        ("性别", "姓别", "row 1, column D .*looks like 性别"),
        ("珠联璧合", "珠联壁合", "row 1, column F .*looks like 珠联璧合"),
        ("体力", "休力", "row 1: .*needs the heading hp .*休力"),
        ("性别", "血量", "row 1, column D .*already gives the hp"),
        ("突袭", '"突袭', "line 3 is not CSV"),
    ],
)
def test_an_error_names_its_cell(old, new, cause, load):
    with pytest.raises(InputError, match=f"mine.csv.*{cause}"):
        load(CLEAN.replace(old, new, 1))


def test_an_error_in_a_workbook_names_its_sheet(load):
    rows = [[], [None, "花色", "点数", "牌名"], [None, "黑桃", "#N/A", "杀"]]
    with pytest.raises(InputError, match=r"mine.xlsx, sheet 牌, row 3, column C \(点数\): '#N/A'"):
        load(workbook({"牌": rows}), "mine.xlsx")


@pytest.mark.parametrize("mark", "&、/")
def test_a_companion_may_be_two_people_with_one_card(mark, load):
    text = CLEAN.replace("邓艾", f"蒋琬{mark}费祎").replace("马术,", f"马术,刘备{mark}")
    assert changes(load(text))["糜夫人"]["companions"] == ["liu_bei", "蒋琬费祎"]


def test_twos_alone_may_be_fish_or_hp(load):
    with pytest.raises(InputError, match="2 may be HP or yin-yang fish"):
        load("武将,势力,体力\n邓艾,魏,2\n")


def test_a_row_takes_the_place_of_the_general_of_its_name(load):
    rows = load("武将,势力,体力,启用\n甄姬,魏,4,\n曹操,魏,5,是\n左慈,群,3,否\n").to_dict()[
        "generals"
    ]
    assert len(rows) == 47 and not {"zhen_ji", "cao_cao", "zuo_ci", "左慈"} & rows.keys()
    assert rows["甄姬"] == STANDARD["generals"]["zhen_ji"] | {"hp": 4, "skills": ["zhen_ji"]}
    assert rows["guo_jia"]["companions"] == ["曹操"]


@pytest.mark.parametrize(
    ("above", "count", "generals", "cards"),
    [
        ("", 35, 48 + 35, 109 - 21 + 35),
        ("", 52, 52, 52),
        ("基础,无\n", 35, 35, 35),
        ("base,classic\n", 52, 60 + 52, 109 - 21 + 52),
    ],
)
def test_a_long_table_is_the_whole_unless_it_names_a_base(above, count, generals, cards, load):
    rows = "".join(f"武将{number}号,魏,4\n" for number in range(count))
    content = load(f"{above}武将,势力,体力\n{rows}{above}花色点数,牌名,数量\n♠7,杀,{count}\n")
    assert (len(content.generals), len(content.cards)) == (generals, cards)


def test_files_past_the_limits_are_refused(load):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "far"
    book.save(far := io.BytesIO())
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
        file.writestr("xl/sharedStrings.xml", bytes(65 * 2**20))
    cases = {
        "at most 5,000 rows": [far.getvalue(), CLEAN + "a,b\n" * 5000, CLEAN + "a," * 300],
        "unpacks to more": [bomb.getvalue()],
        "at most 1000": ["face,name,copies\n" + "S7,slash,999\n" * 2],
    }
    for cause, files in cases.items():
        for data in files:
            with pytest.raises(InputError, match=cause):
                load(data)


def test_a_module_gives_the_skills_and_any_name_is_an_id():
    content = pickle.loads(pickle.dumps(load_game("kingdom-war", content=EXAMPLES))).content
    assert Position("邓艾 shu wu", content).phase("end", "yes").sizes[0] == 2
    assert Position("wei shu wu", content).hands("伏兵").play("伏兵 1").hps == [4, 2, 4]
    game = Game({"seats": 3}, seed=1, content=content, generals={0: ("邓艾", "李典")})
    for _ in range(60):
        game.play(game.legal[-1])
    record = game.record()
    assert record["generals"] == {"0": ["邓艾", "李典"]} and "skill_积粮" in record["own_code"]
    assert replay(record, content=content).game.legal == game.legal


def test_a_module_may_read_a_spreadsheet_itself(tmp_path):
    (tmp_path / "mine.csv").write_text(CLEAN.replace("马术", "积粮"), "utf-8")
    (module := tmp_path / "mine.py").write_text(
        (EXAMPLE / "skills.py").read_text("utf-8")
        + "from duwang_env.kingdom_war_v0 import Content\n"
        + "content = Content.standard().extended(__file__[:-2] + 'csv', skills=[积粮])\n",
        "utf-8",
    )
    assert [name for name, _ in table_of(Content.load(module), "general", "en").rows] == list(ROWS)
    with pytest.raises(InputError, match="sets content, so no roster"):
        Content.load(["classic", module])


def as_csv(content, holds, language="zh"):
    above, headings, rows = table_of(content, holds, language)
    csv.writer(text := io.StringIO()).writerows([*above, headings, *(cells for _, cells in rows)])
    return text.getvalue()


def test_a_table_comes_back_as_it_was_written_and_its_notes_change_no_game(load):
    text = "编号,武将,势力,体力,技能描述\r\n1,邓艾,魏,1.5,待定\r\n,,,,\r\n2,Mi Fang,蜀,2,=A1\r\n"
    content = load(text)
    assert as_csv(content, "general") == text
    assert content.to_dict() == load(text.replace("待定", "已定")).to_dict()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("roster", ["standard", "classic"])
def test_a_shipped_roster_reads_back_from_its_tables(roster, language, load):
    def described(content):
        chinese = {each.name: each.chinese for each in content.generals}
        return {
            g.chinese: (g.factions, g.hp, g.female, g.skills, {chinese[n] for n in g.companions})
            for g in content.generals
        }

    content = Content.load(roster)
    again = load(as_csv(content, "general", language) + as_csv(content, "card", language))
    assert described(again) == described(content)
    assert again.to_dict()["deck"] == content.to_dict()["deck"]
