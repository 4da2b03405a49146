"""The manual's examples run, and its generated tables are current."""

import dataclasses
import re
import tomllib

import pytest

from doc_tables import TABLES, rewritten
from duwang_agents import load
from duwang_agents.duwang.rule_range import RuleRange
from duwang_env import load_game
from duwang_env.core.files import read_mapping
from duwang_env.duwang_v0 import Rules
from duwang_env.kingdom_war.definitions import MODIFIERS, TRIGGERS
from duwang_env.kingdom_war_v0 import CardKind, CommandEffect, Content, Conversion, Options, Skill
from duwang_training.lab.game import lab_of
from duwang_training.lab.goals import read_goals
from duwang_training.lab.sweep import read_grid
from duwang_training.ppo.learner import learner_of
from helpers import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
OWN_GAME = ROOT / "docs" / "guides" / "your-own-game.md"

WITH_FIGHTERS = Rules.load(ROOT / "examples" / "fighters.toml")  # whom some goals name
READERS = {
    "duwang-rules/1": Rules.load,
    "duwang-grid/1": lambda path: [
        Rules(**{f: v}) for f, vs in read_grid(path).items() for v in vs
    ],
    "duwang-goals/1": lambda path: read_goals(path, lab_of(load_game(rules=WITH_FIGHTERS))),
    "duwang-range/1": lambda path: RuleRange.from_dict(read_mapping(path)),
    "duwang-guide/1": load,
    "kingdom-war-options/1": Options.load,
    "kingdom-war-content/1": Content.standard().extended,
    "kingdom-war-range/1": lambda path: learner_of(
        load_game("kingdom-war", rules={"seats": 8})
    ).checked_range(read_mapping(path)),
}


def examples(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def run_examples(page):
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)
    return names


@pytest.mark.parametrize(
    "page", [each for each in PAGES if examples(each) and each != OWN_GAME], ids=lambda p: p.name
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


@pytest.mark.slow
def test_the_guides_game_is_checked_and_learned_and_its_agent_rated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = (ROOT / "examples" / "pearl_divers.py").read_text(encoding="utf-8")
    assert examples(OWN_GAME)[0] == source
    names = run_examples(OWN_GAME)
    assert names["played"].win_rate.low > 0.55
    best = names["rated"].standings[0]
    assert best.agent == str(names["run"].checkpoint) and best.rating.low > 1000


def test_the_example_files_are_accepted(tmp_path):
    texts = [text for page in PAGES for text in examples(page, "toml")]
    plugin = (ROOT / "examples" / "race" / "pyproject.toml").read_text(encoding="utf-8")
    texts = [text for text in texts if text not in plugin]  # the guide quotes its entry point
    texts += [path.read_text(encoding="utf-8") for path in (ROOT / "examples").glob("*.toml")]
    formats = [tomllib.loads(text)["format"] for text in texts]
    assert set(formats) == set(READERS)
    for text, name in zip(texts, formats, strict=True):
        (path := tmp_path / "example.toml").write_text(text, encoding="utf-8")
        assert READERS[name](path)


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.__name__)
def test_a_generated_table_is_current(table):
    assert TABLES[table].read_text(encoding="utf-8") == rewritten(table), (
        "run: python tests/support/doc_tables.py"
    )


def anchors(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_pages_that_the_code_names_exist():
    folders = "duwang_env agents training duwang_app benchmarks examples scripts notebooks"
    files = [
        path
        for folder in folders.split()
        for kind in ("py", "toml", "ipynb")
        for path in (ROOT / folder).rglob(f"*.{kind}")
    ]
    texts = (path.read_text(encoding="utf-8") for path in files)
    named = {page for text in texts for page in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_each_keyword_and_moment_for_ones_own_content_is_documented():
    text = (ROOT / "docs" / "kingdom-war-content.md").read_text(encoding="utf-8")
    shapes = (Skill, CardKind, Conversion, CommandEffect)
    wanted = [f.name for shape in shapes for f in dataclasses.fields(shape) if f.kw_only]
    assert [each for each in (*wanted, *TRIGGERS, *MODIFIERS) if f"`{each}`" not in text] == []
