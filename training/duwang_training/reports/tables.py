"""Figures as CSV and as a table for the terminal."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from duwang_env.core.files import write_atomically
from duwang_training.stats.intervals import Estimate


def _inert(cell: object) -> object:
    """A spreadsheet would run text that begins like a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def write_csv(path: Path, rows: Sequence[tuple[Mapping[str, object], Estimate | None]]) -> None:
    """Each row is its labels and then an estimate, which is left blank if there is none."""
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*rows[0][0], "value", "low", "high"])
    for labels, figure in rows:
        numbers = (figure.value, figure.low, figure.high) if figure else ("", "", "")
        writer.writerow([*map(_inert, labels.values()), *numbers])
    write_atomically(path, text.getvalue())


def text_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    table = Table(*headings, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))
    Console(file=(drawn := io.StringIO()), width=1000, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in drawn.getvalue().splitlines())
