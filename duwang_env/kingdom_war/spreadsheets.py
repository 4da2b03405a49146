"""The cells of a workbook or a CSV file, as text."""

import csv
import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from duwang_env.core.errors import InputError, naming
from duwang_env.core.files import MAX_BYTES, PathLike, read_bytes, read_mapping
from duwang_env.core.texts import folded

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".et")
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip, and the older container
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030"]  # the last includes GBK
_SEPARATORS = ",\t;|\uff0c\uff1b"
_MOST_ROWS, _MOST_COLUMNS, _MOST_CELLS, _MOST_SHEETS = 5000, 256, 100_000, 64
_TOO_LARGE = (
    f"a sheet may have at most {_MOST_ROWS:,} rows, {_MOST_COLUMNS} columns and {_MOST_CELLS:,} "
    "cells that are filled"
)
HOW_TO_SAVE = 'in Excel or WPS, save it as a workbook (.xlsx) or as "CSV UTF-8"'


class Row(NamedTuple):
    number: int  # from 1, as a spreadsheet shows it
    cells: dict[int, str]  # those that are not empty, by column from 0


class Sheet(NamedTuple):
    file: str
    name: str | None  # a CSV file has none
    rows: list[Row]  # those that are not empty

    def place(self, row: int | None = None, column: int | None = None) -> str:
        parts = [self.file, self.name and f"sheet {self.name}", row and f"row {row}"]
        if column is not None:
            first, last = divmod(column, 26)
            parts.append(f"column {chr(64 + first) if first else ''}{chr(65 + last)}")
        return ", ".join(map(str, filter(None, parts)))


def is_spreadsheet(path: PathLike) -> bool:
    """Excel saves "Unicode text" as .txt, and some editors add that to a TOML file's name."""
    suffixes = [each.lower() for each in Path(path).suffixes] or [""]
    if suffixes[-1] != ".txt" or {".toml", ".json"} & set(suffixes):
        return suffixes[-1] in SUFFIXES
    try:
        read_mapping(path)
    except InputError:
        return True
    return False


def read_sheets(path: PathLike, is_heading: Callable[[str], object]) -> list[Sheet]:
    """Those that are not hidden. A CSV file's separator is the one that gives most headings."""
    data = read_bytes(path)
    with naming(path):
        if data.startswith(_WORKBOOK_STARTS):
            return list(_workbook(str(path), data))
        return [Sheet(str(path), None, _csv_rows(_decoded(data), is_heading))]


def _decoded(data: bytes) -> str:
    import chardet

    found = chardet.detect(
        data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    try:
        text = data.decode(found["encoding"] or "undefined")  # a codec that always fails
    except UnicodeError:
        raise InputError(f"it does not read as UTF-8, UTF-16 or GBK; {HOW_TO_SAVE}") from None
    return text.lstrip("\ufeff")  # some tools add a second byte-order mark


def _csv_rows(text: str, is_heading: Callable[[str], object]) -> list[Row]:
    def headings(separator: str) -> int:
        lines = text[:20_000].splitlines()
        return max((sum(map(bool, map(is_heading, x.split(separator)))) for x in lines), default=0)

    separator = max(_SEPARATORS, key=headings)
    # Strictly, or a quote that is never closed would swallow the rows below it.
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return _filled(reader)
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV ({error}); {HOW_TO_SAVE}") from None


def _workbook(file: str, data: bytes) -> Iterator[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        _check_unpacked_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if len(book.sheet_names) > _MOST_SHEETS:
            raise InputError(f"a workbook may have at most {_MOST_SHEETS} sheets")
        for each in book.sheets_metadata:
            if (each.typ, each.visible) != (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible):
                continue
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=True)
            last_row, last_column = sheet.end or (0, 0)
            if last_row >= _MOST_ROWS or last_column >= _MOST_COLUMNS:
                raise InputError(f"sheet {each.name}: {_TOO_LARGE}")
            values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            grid = [list(map(_text, row)) for row in values]
            for (top, left), (bottom, right) in sheet.merged_cell_ranges:
                for row in grid[top : bottom + 1]:
                    width = len(row[left : right + 1])
                    row[left : right + 1] = grid[top][left : left + 1] * width
            yield Sheet(file, each.name, _filled(grid))
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        if "Cell limit" in str(error):
            raise InputError(_TOO_LARGE) from None
        raise InputError(f"it cannot be read as a workbook ({error}); {HOW_TO_SAVE}") from None


def _check_unpacked_size(data: bytes) -> None:
    if data.startswith(_WORKBOOK_STARTS[0]):
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(each.file_size for each in parts) > 4 * MAX_BYTES:
            raise InputError(f"it unpacks to more than the limit of {4 * MAX_BYTES // 2**20} MiB")


def _text(value: object) -> str:
    """A workbook keeps every number as a float, and a formula's error as an object."""
    return f"{value:.15g}" if isinstance(value, float) else str(getattr(value, "value", value))


def _filled(grid: Iterable[Sequence[str]]) -> list[Row]:
    rows, count = list[Row](), 0
    for number, row in enumerate(grid, 1):
        if any(map(str.strip, row)):
            texts = enumerate(map(str.strip, row[:_MOST_COLUMNS]))
            rows.append(Row(number, {at: _unguarded(each) for at, each in texts if each}))
            count += len(rows[-1].cells)
            if len(rows) > _MOST_ROWS or count > _MOST_CELLS or any(row[_MOST_COLUMNS:]):
                raise InputError(_TOO_LARGE)
    return rows


def _unguarded(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking text for a formula, and is no part of it."""
    return text[1:] if text[0] == "'" and folded(text[1:]).startswith(tuple("=+-@")) else text
