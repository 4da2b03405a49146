"""Figures as CSV and as a table for the terminal."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from duwang_env.core.errors import one_line
from duwang_env.core.texts import folded
from duwang_training.stats.intervals import Estimate

# Rich's SIMPLE_HEAD in ASCII, which every code page can print.
_RULED_HEAD = box.Box(str(box.SIMPLE_HEAD).replace("\u2500", "-"), ascii=True)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that begins like a formula, in Chinese even at full width."""
    risky = isinstance(cell, str) and folded(cell).startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def csv_table(rows: Sequence[tuple[Mapping[str, object], Estimate | None, str]]) -> bytes:
    """Each row is its keys, an estimate (left blank if there is none), and a label for people."""
    lines: list[list[object]] = [[*rows[0][0], "value", "low", "high", "label"]]
    for keys, figure, label in rows:
        numbers = (figure.value, figure.low, figure.high) if figure else ("", "", "")
        lines.append([*keys.values(), *numbers, label])
    return csv_file(lines)


def csv_file(rows: Iterable[Iterable[object]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(map(_inert, row) for row in rows)
    # Excel takes a file for UTF-8 only if it begins with a byte-order mark. ASCII needs none.
    table = text.getvalue()
    return table.encode("ascii" if table.isascii() else "utf-8-sig", "backslashreplace")


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def plain(cell: str) -> Text:
        return Text(one_line(cell))

    table = Table(*(Column(plain(each)) for each in headings), box=_RULED_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    # In a notebook, Rich would otherwise display the table and write nothing to the file.
    console = Console(
        file=(drawn := io.StringIO()), width=1000, color_system=None, force_jupyter=False
    )
    console.print(table)
    return "\n".join(line.rstrip() for line in drawn.getvalue().splitlines())
