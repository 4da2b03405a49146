"""The manual as a Sphinx site. Its source is the whole repository, so GitHub's links work in it."""

import re
from typing import Any

project = html_title = "Duwang"
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/**/*.md"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

_UNLISTED = ["docs/zh/README.md", "docs/zh/strategy.md", "docs/zh/kingdom-war.md"]


def _contents(readme: str) -> str:
    """The sidebar, with a section for each table of pages in the README."""
    tables = re.findall(r"^\| (\w+) \| \|\n((?:\|.*\n)+)", readme, re.M)
    sections = {name: re.findall(r"\]\((.+?\.md)\)", rows) for name, rows in tables}
    return "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {name}\n\n" + "\n".join(pages) + "\n```\n"
        for name, pages in (sections | {"中文": _UNLISTED}).items()
    )


def _docstrings(index: str) -> str:
    """In full, the docstring of each name that the page lists."""
    members: dict[str, list[str]] = {}
    for module, name in re.findall(r"^\| \[`([\w.]+)\.(\w+)`", index, re.M):
        members.setdefault(module, []).append(name)
    text = ""
    for module, names in members.items():
        text += f"\n## `{module}`\n\n```{{eval-rst}}\n.. currentmodule:: {module}\n"
        for name in names:
            is_class = name[0].isupper()
            text += f"\n.. auto{'class' if is_class else 'function'}:: {name}\n"
            if is_class:
                text += "   :members:\n"
        text += "```\n"
    return text


def _extend(app: Any, page: str, source: list[str]) -> None:
    """Sphinx's directives are added here, since GitHub would show them as code."""
    if more := {"README": _contents, "docs/python": _docstrings}.get(page):
        source[0] += more(source[0])


def setup(app: Any) -> None:
    app.connect("source-read", _extend)
