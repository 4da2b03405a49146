"""A content's generals or cards as a table that reads back in: its author's own, if it has one."""

from collections import Counter
from typing import NamedTuple

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.names import Names, display_name, names_of, other_words
from duwang_env.kingdom_war.sheet_content import WHOLE, Entry, faction_names
from duwang_env.kingdom_war.sheet_tables import heading_of

_MOST_EMPTY_ROWS = 20  # in a run


class Written(NamedTuple):
    above: list[list[str]]  # any line that gives the base
    headings: list[str]
    rows: list[tuple[str | None, list[str]]]  # each with the general or kind of card that it is of


def table_of(content: Content, holds: str, language: str) -> Written:
    """`holds` is "general" or "card". `language` is for content that came from no spreadsheet."""
    if entries := [each for each in content._entries if each.table.holds == holds]:
        return _as_given(entries)
    rows = (_generals if holds == "general" else _cards)(content, language)
    above = [] if len(rows) >= WHOLE[holds] else [["base", "none"]]
    headings = [heading_of(holds, each, language) for each in rows[0][1]]
    return Written(above, headings, [(name, list(cells.values())) for name, cells in rows])


def _as_given(entries: list[Entry]) -> Written:
    """Several tables become one. Empty rows stay, so that a column can be pasted beside them."""
    headings: dict[tuple[str, int], str] = {}  # by the field or the note, and which one of those
    rows: list[tuple[str | None, dict[tuple[str, int], str]]] = []
    last, keys = entries[0], dict[int, tuple[str, int]]()
    for entry in entries:
        table, row = entry.table, entry.row
        if entry is last or table is not last.table:
            keys, seen = {}, Counter[str]()
            for at in sorted({at for each in (table.header, *table.rows) for at in each.cells}):
                heading = table.header.cells.get(at, "")
                seen[name := table.fields.get(at, f"#{heading}")] += 1
                keys[at] = name, seen[name]
                headings.setdefault(keys[at], heading)
        else:
            rows += [(None, {})] * min(row.number - last.row.number - 1, _MOST_EMPTY_ROWS)
        rows.append((entry.name, {keys[at]: text for at, text in row.cells.items()}))
        last = entry
    above = [["base", base] for base in {each.table.base for each in entries} if base]
    filled = [(name, [cells.get(key, "") for key in headings]) for name, cells in rows]
    return Written(above, list(headings.values()), filled)


def _word(topic: str, name: str, language: str) -> str:
    in_chinese = (each for each in other_words()[topic][name] if each.isalpha())
    return next(in_chinese) if language == "zh" else name


def _named(names: Names, name: str, language: str) -> str:
    """In Chinese if that is asked for, and nothing else goes by that name."""
    chinese = display_name(name, "zh", names.chinese[name])
    return chinese if language == "zh" and names.get(chinese) == name else name


def _generals(content: Content, language: str) -> list[tuple[str, dict[str, str]]]:
    generals, factions = names_of("general", content.generals), faction_names(content)
    skills = names_of("skill", content._skill_book.values())
    rows, comma = [], "、" if language == "zh" else ", "
    for name, row in content._data["generals"].items():
        lists = {
            "skills": [_named(skills, each, language) for each in row.get("skills", [name])],
            "companions": [_named(generals, each, language) for each in row.get("companions", ())],
        }
        cells = {
            "name": _named(generals, name, language),
            "factions": "/".join(_named(factions, each, language) for each in row["factions"]),
            "hp": str(row["hp"]),
            "gender": _word("genders", "female" if row.get("female") else "male", language),
            **{field: comma.join(listed) for field, listed in lists.items()},
        }
        if language != "zh":
            cells["chinese"] = row.get("chinese", "")
        if any(each.get("plain") for each in content._data["generals"].values()):
            cells["plain"] = _word("answers", "yes", language) if row.get("plain") else ""
        rows.append((name, cells))
    return rows


def _cards(content: Content, language: str) -> list[tuple[str, dict[str, str]]]:
    kinds, rows = names_of("kind of card", content.kinds.values()), []
    for card in content.cards:
        cells = {
            "suit": _word("suits", card.suit, language),
            "rank": card.rank,
            "name": _named(kinds, card.kind.name, language),
            "gift": _word("answers", "yes", language) if card.gift else "",
        }
        rows.append((card.kind.name, cells))
    return rows
