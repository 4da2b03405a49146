"""The manual's examples run, and its generated table is current.

To rewrite the table: python tests/test_docs.py
"""

import re

import pytest

from duwang_env.duwang.engine.layout import FIELDS, SLICES
from helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = ROOT / "docs" / "environments.md"
TABLE = re.compile(r"^\| slice \| columns .*?\n\n", re.M | re.S)


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def observation_table():
    rows = ["| slice | columns | divided by | meaning |", "|---|---|---|---|"]
    for name, meaning, width, divisor, _ in FIELDS:
        columns = f"{SLICES[name].start}" + f":{SLICES[name].stop}" * (width > 1)
        rows.append(f"| `{name}` | {columns} | {divisor if divisor > 1 else ''} | {meaning} |")
    return "\n".join(rows) + "\n\n"


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)


def test_the_observation_table_is_current():
    assert TABLE.search(REFERENCE.read_text(encoding="utf-8"))[0] == observation_table()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


if __name__ == "__main__":
    manual = TABLE.sub(observation_table(), REFERENCE.read_text(encoding="utf-8"))
    REFERENCE.write_text(manual, encoding="utf-8")
