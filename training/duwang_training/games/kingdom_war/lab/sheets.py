"""The generals and the cards as spreadsheets, each row with its figures."""

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.sheet_writing import table_of
from duwang_training.lab.measured import Measured
from duwang_training.reports.tables import csv_file
from duwang_training.reports.words import Words


def _in_points(figure: str) -> dict[str, tuple[str, str, int]]:
    """By the key of its heading: the figure, which of its numbers, and their multiplier."""
    return {
        figure: (figure, "value", 100),
        f"{figure}_low": (figure, "low", 100),
        f"{figure}_high": (figure, "high", 100),
    }


_COLUMNS = {
    "general": _in_points("worth") | _in_points("win_rate"),
    "card": _in_points("worth")
    | {"uses": ("uses", "value", 1), "discarded": ("discarded", "value", 100)},
}


def sheets(studied: Measured, content: Content, words: Words) -> dict[str, bytes]:
    return {f"{holds}s.csv": _sheet(studied, content, words, holds) for holds in _COLUMNS}


def _sheet(studied: Measured, content: Content, words: Words, holds: str) -> bytes:
    above, headings, rows = table_of(content, holds, words.language)
    # By heading, so that a table which already has our columns gets new figures in them.
    columns: list[list[object]] = [[cells[at] for _, cells in rows] for at in range(len(headings))]
    for key, (figure, part, scale) in _COLUMNS[holds].items():
        found = [studied.figures.get(f"{holds}.{name}.{figure}") for name, _ in rows]
        if any(found):
            if (heading := words(f"sheet.{key}")) not in headings:
                headings.append(heading)
                columns.append([])
            numbers = [round(scale * getattr(each, part), 2) if each else "" for each in found]
            columns[headings.index(heading)] = list(numbers)
    return csv_file([*above, headings, *zip(*columns, strict=True)])
