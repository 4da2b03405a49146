"""Each load of a content module plays its own files, as they are then."""

import pickle
import subprocess
import sys

import pytest

from duwang_env import InputError, load_game
from duwang_env.kingdom_war_v0 import Content, Position

MODULE = """
import functools, pathlib, sys
from duwang_env.kingdom_war_v0 import Content, effects, skill
{top}

@skill("end", passive=True)
def windfall(me, event):
    {inside}
    effects.draw(me, {count})

hero = dict(factions=["wei"], hp=4, skills=["windfall"])
content = Content.standard().extended(dict(generals=dict(hero=hero)), skills=[windfall])
"""
HELPER = """
import functools, pathlib
COUNT = {count}
with open(pathlib.Path(__file__).with_name("count.txt")) as file:
    READ = int(file.read())

@functools.cache
def counted(times=1):
    return counted(times - 1) if times else {count}
"""
FROM_FILE = 'int(pathlib.Path(__file__).with_name("count.txt").read_text())'
WAYS = {  # lines at the top of the module, a line in the effect, and the cards to draw
    "a name": ("from aid import COUNT", "", "COUNT"),
    "a module": ("import aid", "", "aid.COUNT"),
    "a data file": ("import aid", "", "aid.READ"),
    "a cached function": ("from aid import counted", "", "counted()"),
    "a folder": ("import kit.aid", "", "kit.aid.COUNT"),
    "its own search path": (
        "sys.path.append(str(pathlib.Path(__file__).with_name('kit')))\nimport far",
        "",
        "far.COUNT",
    ),
    "import in the effect": ("", "import aid, math", "math.ceil(aid.COUNT)"),
    "from in the effect": ("import kit.far", "from kit import aid", "aid.counted()"),
    "import in a lambda": ("", "", "(lambda: __import__('aid').COUNT)()"),
    "a variable set on a helper": ("import aid\naid.SET = aid.COUNT", "import aid", "aid.SET"),
}
READS_IN_PLAY = {
    "a cached read": (f"@functools.cache\ndef read(): return {FROM_FILE}", "", "read()")
}


def written(folder, count, way):
    for place in (folder, folder / "kit"):
        place.mkdir(exist_ok=True)
        (place / "count.txt").write_text(str(count))
        (place / "aid.py").write_text(HELPER.format(count=count))
    (folder / "kit" / "far.py").write_text(f"COUNT = {count}")
    top, inside, drawn = way
    (folder / "mine.py").write_text(MODULE.format(top=top, inside=inside, count=drawn))
    return folder / "mine.py"


def drawn(content):
    return Position("hero shu wu", content).phase("end").sizes[0]


@pytest.mark.parametrize("name", WAYS | READS_IN_PLAY)
def test_two_versions_are_two_games_and_an_edit_makes_a_third(name, tmp_path):
    way, search_path = (WAYS | READS_IN_PLAY)[name], list(sys.path)
    before, after = (Content.load(written(tmp_path / f"v{n}", n, way)) for n in (1, 2))
    assert [drawn(before), drawn(after), drawn(before)] == [1, 2, 1]
    assert drawn(Content.load(written(tmp_path / "v1", 3, way))) == 3
    assert sys.path == search_path and not {"aid", "kit", "far"} & sys.modules.keys()


@pytest.mark.parametrize("name", ["a module", "import in the effect"])
def test_a_helper_of_the_same_name_elsewhere_is_neither_used_nor_lost(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(written(tmp_path / "other", 5, WAYS[name]).parent)
    other = __import__("aid")
    try:
        assert drawn(Content.load(written(tmp_path / "mine", 2, WAYS[name]))) == 2
    finally:
        assert sys.modules.pop("aid") is other


def test_a_modules_game_goes_to_workers_but_has_no_fingerprint(tmp_path):
    paths = [written(tmp_path / f"v{n}", n, WAYS["a name"]) for n in (1, 2)]
    one, other = (load_game("kingdom-war", content=each) for each in paths)
    plain = one.with_content(one.content.with_plain("cao_cao"))
    assert one != other and pickle.loads(pickle.dumps(one)) == one
    assert all(each.portable and each.fingerprint() is None for each in (one, plain))


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        (("import importlib", "", "importlib.import_module('aid').COUNT"), "an import statement"),
        (("import threading\nLOCK = threading.Lock()", "", "LOCK"), "cannot be pickled.*lock"),
        (("", "import broken", "1"), "importing broken raised ZeroDivisionError"),
    ],
)
def test_code_that_cannot_be_sent_is_refused_with_its_cause(way, cause, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    with pytest.raises(InputError, match=f"mine.py: .*{cause}"):
        Content.load(written(tmp_path, 1, way))


@pytest.mark.slow
def test_a_process_without_the_files_tells_the_versions_apart(tmp_path):
    ways = [(count, way) for way in WAYS.values() for count in (1, 2)]
    paths = [written(tmp_path / str(at), *each) for at, each in enumerate(ways)]
    data = pickle.dumps(list(map(Content.load, paths)))
    for file in list(tmp_path.rglob("*.*")):
        file.unlink()
    code = (
        "import pickle, sys; from duwang_env.kingdom_war_v0 import Position\n"
        "for each in pickle.load(sys.stdin.buffer):\n"
        "    print(Position('hero shu wu', each).phase('end').sizes[0])"
    )
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True)
    assert list(map(int, done.stdout.split())) == [count for count, _ in ways], done.stderr


def test_a_module_may_load_another_which_keeps_its_own_helper(tmp_path):
    inner = written(tmp_path / "inner", 2, WAYS["import in the effect"])
    outer = written(tmp_path / "outer", 5, WAYS["a name"])
    load = f"content = Content.load({str(inner)!r})"
    outer.write_text(f"import aid\nfrom duwang_env.kingdom_war_v0 import Content\n{load}")
    assert drawn(Content.load(outer)) == 2


def test_stored_content_makes_its_game_again():
    classic = load_game("kingdom-war", content="classic")
    assert load_game("kingdom-war", content=classic.setup()["content"]) == classic
