"""Finding the tables of generals and of cards in spreadsheets, by their headings."""

import contextlib
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from duwang_env.core.errors import InputError, naming, notice, shown
from duwang_env.core.files import PathLike
from duwang_env.core.texts import folded
from duwang_env.kingdom_war.names import Names, key_of, other_words
from duwang_env.kingdom_war.spreadsheets import HOW_TO_SAVE, Row, Sheet, read_sheets

# A header has one field of each group.
_NEEDED = {
    "general": (("name",), ("factions",), ("hp", "fish")),
    "card": (("name", "kind"), ("suit", "face"), ("rank", "face")),
}
REPEATABLE = ("factions", "skills", "companions")  # fields that may have several columns


@functools.cache
def words(topic: str, what: str = "") -> Names:
    return Names(what, dict.fromkeys(other_words()[topic], ""), topic)


def heading_of(holds: str, name: str, language: str) -> str:
    return other_words()[f"{holds}_headings"][name][0] if language == "zh" else name


@dataclass
class Table:
    holds: str  # "general" or "card"
    sheet: Sheet
    header: Row
    fields: dict[int, str]  # by column; the other columns are notes
    base: str | None = None  # from a line above the header
    rows: list[Row] = field(default_factory=list)

    def columns(self, *names: str) -> list[int]:
        return [column for column, name in self.fields.items() if name in names]

    def cells(self, row: Row, *names: str) -> dict[int, str]:
        """Those of these fields that say something."""
        return self.said(row, self.columns(*names))

    def said(self, row: Row, columns: list[int]) -> dict[int, str]:
        found = {at: row.cells[at] for at in columns if at in row.cells}
        nothing = other_words()["others"]["nothing"]
        return {at: text for at, text in found.items() if folded(text) not in nothing}

    def notes(self) -> dict[int, str]:
        return {at: text for at, text in self.header.cells.items() if at not in self.fields}

    def at(self, row: Row, column: int) -> contextlib.AbstractContextManager[None]:
        heading = self.header.cells.get(column)
        place = self.sheet.place(row.number, column)
        return naming(f"{place} ({heading})" if heading else place)

    def lacks(self) -> list[str]:
        groups = _NEEDED[self.holds]
        return [names[0] for names in groups if not self.columns(*names)]


def find_tables(paths: Sequence[PathLike], factions: Names) -> list[Table]:
    """A sheet that is named for a faction needs no column for it."""
    found = []
    for path in paths:
        sheets = [each for each in read_sheets(path, _is_heading) if each.rows]
        tables = [table for sheet in sheets for table in _tables_in(sheet, factions)]
        if not any(each.rows for each in tables):
            raise InputError(
                f"{path} has no table, which is rows under the headings name, factions and hp "
                "(武将, 势力, 体力), or suit, rank and name (花色, 点数, 牌名). If you see one "
                f"{HOW_TO_SAVE}"
            )
        for sheet in sheets:
            if not any(table.sheet is sheet for table in tables):
                notice(f"{sheet.place()} has no table of generals or cards, and is not read")
        found += [each for each in tables if each.rows]
    return found


@functools.lru_cache(maxsize=4096)
def _field(holds: str, heading: str) -> str | None:
    """With any number after it, as in "skill 2"."""
    if heading.startswith("#") or len(heading) > 40:
        return None
    known, key = words(f"{holds}_headings").keys, key_of(heading)
    numbered = known.get(re.sub(r"[\d一二三四五六]$", "", key))
    return known.get(key) or (numbered if numbered in REPEATABLE else None)


def _is_heading(text: str) -> bool:
    return any(_field(holds, text) for holds in _NEEDED)


def _fields(holds: str, row: Row) -> dict[int, str]:
    found = {at: name for at, text in row.cells.items() if (name := _field(holds, text))}
    if holds == "card" and "name" in found.values():  # a kind is then a category, such as trick
        found = {at: name for at, name in found.items() if name != "kind"}
    plain = set(found.values())
    for at, text in row.cells.items():
        # A remark in brackets may give the unit. Beside the plain heading, it marks a note.
        if at not in found and (parts := re.fullmatch(r"(.+?)\((.*)\)", folded(text), re.DOTALL)):
            name, unit = _field(holds, parts[1]), _field(holds, parts[2])
            if name and name not in plain:
                found[at] = "fish" if (name, unit) == ("hp", "fish") else name
    return dict(sorted(found.items()))


def _begun_by(sheet: Sheet, row: Row, factions: Names) -> Table | None:
    """The table whose header this row is. It may lack one of the fields that it needs."""
    tables = [Table(holds, sheet, row, _fields(holds, row)) for holds in _NEEDED]
    table = min(tables, key=lambda each: len(each.lacks()))
    if table.lacks() == ["factions"] and factions.get(sheet.name or ""):
        column = max(at for each in sheet.rows for at in each.cells) + 1
        row.cells[column] = heading_of("general", "factions", "zh")
        table.fields[column] = "factions"
        for below in (each for each in sheet.rows if each.number > row.number):
            if any(at in below.cells for at in table.columns("hp", "fish")):
                below.cells[column] = sheet.name or ""
    return table if len(table.lacks()) < 2 and len(table.fields) > 1 else None


def _tables_in(sheet: Sheet, factions: Names) -> Iterator[Table]:
    tables, base = list[Table](), None
    for row in sheet.rows:
        texts = list(dict.fromkeys(row.cells.values()))  # a merged cell repeats
        if len(texts) == 2 and words("settings").get(texts[0]):
            with naming(sheet.place(row.number, max(row.cells))):
                base = words("bases", "base")[texts[1]]
        elif table := _begun_by(sheet, row, factions):
            table.base, base = base, None
            tables.append(table)
        elif tables and words("others").get(texts[0]) != "total":
            tables[-1].rows.append(row)
    if base:
        raise InputError(f"{sheet.place()}: a line for the base goes above a table's headings")
    for table in tables:
        if table.rows or table is tables[-1]:  # headings may take two rows
            _check_header(table)
            yield table


def _check_header(table: Table) -> None:
    row, seen = table.header, dict[str, int]()
    for name in table.lacks():
        wanted = f"{name} ({heading_of(table.holds, name, 'zh')})"
        others = ", ".join(map(shown, table.notes().values()))
        raise InputError(
            f"{table.sheet.place(row.number)}: a table of {table.holds}s needs the heading {wanted}"
            + (f", which is none of {others}" if others else "")
            + ("; hide a sheet that is not to be read" if table.sheet.name else "")
        )
    for column, name in table.fields.items():
        first = seen.setdefault(name, column)
        merged = all(each.cells.get(first) == each.cells.get(column) for each in table.rows)
        if not (merged or name in REPEATABLE):
            with table.at(row, column):
                raise InputError(
                    f"{shown(row.cells[first])} already gives the {name}; to keep one of the two "
                    "as notes, begin its heading with #"
                )
