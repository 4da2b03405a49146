"""The generals and the deck that the tables of a spreadsheet give."""

import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from duwang_env.core.errors import InputError, notice, shown
from duwang_env.core.files import PathLike
from duwang_env.core.texts import folded
from duwang_env.kingdom_war import content_data
from duwang_env.kingdom_war.content_data import GIFT, Sections, roster_data
from duwang_env.kingdom_war.factions import CAREERIST
from duwang_env.kingdom_war.names import Names, id_of, key_of, names_of
from duwang_env.kingdom_war.options import RANKS
from duwang_env.kingdom_war.sheet_tables import REPEATABLE, Table, find_tables, words
from duwang_env.kingdom_war.spreadsheets import HOW_TO_SAVE, Row

if TYPE_CHECKING:
    from duwang_env.kingdom_war.content import Content

T = TypeVar("T")
_Parsers = Mapping[str, Callable[[str], Any]]  # of a cell, by field
_OWN_CODE = "Give the module that defines it too, or put no in a column headed enabled (启用)"
# With so many, a table takes the place of all: the draft of six seats, and one pack of cards.
WHOLE = {"general": 36, "card": 52}
_LIST_MARKS = r"[,;/|&+、\n\r]+|(?<=[】」\]])"  # once folded
_HP = re.compile(
    r"(\d{1,3}(?:[.,]\d+)?) *个?(?:(阴阳鱼|陰陽魚|鱼|yin.?yang|fish)|(点|勾玉|血|hp))?"
)


class Entry(NamedTuple):
    """A row that was read, and the general or the kind of card that it is of."""

    table: Table
    row: Row
    name: str | None  # None if it is a note, or only continues the row above


def read_content(paths: Sequence[PathLike], base: "Content") -> tuple[Sections, list[Entry]]:
    """The data of `base` with what the files give, and their rows."""
    reader, data = _Reader(base), base.to_dict()
    tables = find_tables(paths, faction_names(base))
    if generals := [each for each in tables if each.holds == "general"]:
        data["generals"] = reader.generals(generals, data["generals"])
    if cards := [each for each in tables if each.holds == "card"]:
        data["deck"] = reader.deck(cards, data["deck"])
    for table in (each for each in tables if each.notes()):
        notes = ", ".join(table.notes().values())
        notice(f"{table.sheet.place()}: these columns are kept as notes, and not read: {notes}")
    return data, reader.entries


def faction_names(content: "Content") -> Names:
    added = content._data.get("kingdoms", {})
    chinese = {name: added.get(name, {}).get("chinese", "") for name in content.kingdoms}
    return Names("faction", chinese | {CAREERIST: ""}, "factions")


def _listed(text: str, names: Names) -> list[str]:
    """Names between commas, slashes, spaces or the like. Any text after a colon is a remark."""
    text = "\n".join(line.partition(":")[0] for line in folded(text).splitlines())
    found, parts = [], list(filter(None, map(str.strip, re.split(_LIST_MARKS, text))))
    while parts:
        part = parts.pop(0)
        if parts and not names.get(part) and names.get(f"{part} {parts[0]}"):  # as in 蒋琬&费祎
            part += f" {parts.pop(0)}"
        # A name may have spaces in it, and two kingdoms may have none between them.
        ways = [[part], part.split(), [] if part.isascii() else list(part)]
        pieces = next((way for way in ways if way and all(map(names.get, way))), None)
        found += [names[each] for each in pieces or ways[any(map(names.get, ways[1]))]]
    return found


def _yes(text: str) -> bool:
    if (answer := words("answers").get(text)) is None:
        raise InputError(f"write yes or no (是 or 否), not {shown(text)}")
    return answer == "yes"


def _female(text: str) -> bool:
    return words("genders", "gender")[text] == "female"


def _whole(text: str) -> str:
    """Without the .0 that some programs write."""
    return re.sub(r"(?<=\d)[.,]0+$", "", folded(text))


def _copies(text: str) -> int:
    if not re.fullmatch(r"\d{1,3}", count := _whole(text)):
        raise InputError(f"the copies must be a whole number under 1,000, not {shown(text)}")
    return int(count)


def _suit(text: str) -> str:
    # As in "♠" or "黑桃", or both.
    found = {words("suits").keys.get(key_of(each)) for each in re.findall(r"\w+|[♠-♧]", text)}
    if len(found) != 1 or None in found:
        raise InputError(f"{shown(text)} is no suit, such as S, spades, ♠ or 黑桃")
    return str(found.pop())


def _rank(text: str) -> str:
    rank = words("ranks").keys.get(_whole(text), _whole(text).upper())
    if rank not in RANKS:
        raise InputError(f"{shown(text)} is no rank: A, 2 to 10, J, Q or K")
    return rank


def _face(text: str) -> str:
    if not (parts := re.fullmatch(r"(.+?) *(1\d|[1-9ajqk])(\*?)", folded(text))):
        raise InputError(f"{shown(text)} is no suit and rank, such as S4, ♠4 or 黑桃4")
    return _suit(parts[1]) + _rank(parts[2]) + parts[3]


def _number_and_unit(text: str) -> tuple[float, str | None]:
    if not (parts := _HP.fullmatch(folded(text))):
        raise InputError(f"{shown(text)} is no HP, such as 3, or 1.5 阴阳鱼 for the same")
    return float(parts[1].replace(",", ".")), "fish" if parts[2] else "hp" if parts[3] else None


def _values(table: Table, row: Row, name: str, parse: Callable[[str], T]) -> list[T]:
    found = []
    for column, text in table.cells(row, name).items():
        with table.at(row, column):
            found.append(parse(text))
    return found


def _needed(table: Table, row: Row, *names: str) -> tuple[int, str]:
    """The first cell of these fields, with its column."""
    for column, text in table.cells(row, *names).items():
        if "?" in text:  # which Excel writes for what GBK lacks, such as ♠ or a rare character
            with table.at(row, column):
                raise InputError(f"if the ? in {shown(text)} was another character, {HOW_TO_SAVE}")
        return column, text
    with table.at(row, table.columns(*names)[0]):
        raise InputError(f"it is empty, and each {table.holds} needs it")


def _bare_unit(tables: Sequence[Table]) -> str:
    """What a number with no unit counts. A printed card shows 3 HP as 1.5 yin-yang fish."""
    bare = []
    for table, row in ((each, row) for each in tables for row in each.rows):
        for column, text in table.cells(row, "hp").items():
            if _HP.fullmatch(folded(text)) and not (parsed := _number_and_unit(text))[1]:
                bare.append((parsed[0], table, row, column))
    halves = [each for each in bare if each[0] % 1]
    most = max((each[0] for each in bare), default=3)
    if halves and most < 3:
        return "fish"
    if halves or most < 3:
        number, table, row, column = (halves or bare)[0]
        with table.at(row, column):
            raise InputError(
                f"{number:g} may be HP or yin-yang fish, which are 2 HP each; write the unit, as "
                f"in {number:g} 阴阳鱼 or {2 * number:g} HP, or head the column 阴阳鱼"
            )
    return "hp"


def _hp(table: Table, row: Row, bare_unit: str) -> int:
    column, text = _needed(table, row, "fish", "hp")
    with table.at(row, column):
        number, unit = _number_and_unit(text)
        unit = unit or ("fish" if table.fields[column] == "fish" else bare_unit)
        hp = 2 * number if unit == "fish" else number
        if hp % 1 or not 1 <= hp <= 20:
            raise InputError(f"{shown(text)} is {hp:g} HP, and that must be whole, from 1 to 20")
    return int(hp)


def _check_notes(table: Table, parsers: _Parsers) -> None:
    """Refuse a column of notes that is probably a field under a misspelt heading."""
    for column, heading in table.notes().items():
        if not heading.startswith("#") and (word := _meant(table, column, parsers)):
            with table.at(table.header, column):
                raise InputError(
                    f"this heading is not known, but the column looks like {word}; correct the "
                    "heading, or begin it with # to keep the column as notes"
                )


def _meant(table: Table, column: int, parsers: _Parsers) -> str | None:
    """The likeliest heading. In Chinese one wrong character is half of one, so the cells count."""

    def cells_fit(name: str) -> bool:
        texts = {text for row in table.rows for text in table.said(row, [column]).values()}
        try:
            return name in parsers and bool([parsers[name](each) for each in texts])
        except InputError:
            return False

    known = words(f"{table.holds}_headings").keys
    typed = re.sub(r"\d+$", "", key_of(table.header.cells[column][:50]))
    likeness = {word: difflib.SequenceMatcher(None, typed, word).ratio() for word in known}
    for word in sorted(known, key=lambda each: -likeness[each]):
        name, longer = known[word], abs(len(typed) - len(word))
        near = likeness[word] if longer <= 2 else 0
        if table.columns(name):  # it may still be a second column of skills, say
            meant = name in REPEATABLE and near >= 0.5 and not longer and cells_fit(name)
        elif name in ("name", "kind", "face", "fish"):  # another field does their work
            meant = False
        else:
            telling = near >= 0.5 or word in ("技能", "性别")
            meant = near >= 0.75 or (telling and cells_fit(name))
        if meant:
            return word
    return None


def _base(tables: Sequence[Table], count: int) -> str | None:
    """The roster that the tables add to: "none", or None for the content that is extended."""
    if len(given := {each.base for each in tables if each.base}) > 1:
        raise InputError(f"{tables[0].sheet.file}: the tables of {tables[0].holds}s differ in base")
    base = given.pop() if given else "none" if count >= WHOLE[tables[0].holds] else None
    how = "in place of all others" if base == "none" else f"beside the {base or 'other'} ones"
    files = ", ".join(dict.fromkeys(each.sheet.file for each in tables))
    notice(f"{files}: {tables[0].holds}s read: {count}, {how}")
    return base


class _Reader:
    def __init__(self, base: "Content") -> None:
        self._content, self.entries = base, list[Entry]()
        self._skills = names_of("skill", base._skill_book.values())
        self._kinds = names_of("kind of card", base.kinds.values(), "kinds")

    def _skills_in(self, text: str) -> list[str]:
        try:
            return _listed(text, self._skills)
        except InputError as error:
            raise InputError(f"{error}. {_OWN_CODE}") from None

    def _rows(self, table: Table) -> Iterator[Row]:
        """Those that are not notes. A row that says one thing only is a subtitle or the like."""
        for row in table.rows:
            said = set(row.cells.values())
            if not table.cells(row, *table.fields.values()):
                self.entries.append(Entry(table, row, None))
            elif len(said) == 1 and (len(row.cells) > 1 or not table.cells(row, "skills")):
                notice(f"{table.sheet.place(row.number)} has only {shown(*said)}, and is not read")
                self.entries.append(Entry(table, row, None))
            else:
                yield row

    def _by_general(self, tables: Sequence[Table]) -> dict[str, list[Entry]]:
        """A general may go on in the rows below its own, which then add only skills."""
        found: dict[str, list[Entry]] = {}
        for table in tables:
            above, others = None, set(table.fields.values()) - {"skills"}
            for row in self._rows(table):
                own = table.cells(row, *others).items()
                if above and own <= table.cells(above[0].row, *others).items():
                    above.append(entry := Entry(table, row, None))
                else:
                    column, text = _needed(table, row, "name")
                    entry = Entry(table, row, name := id_of(text))
                    with table.at(row, column):
                        content_data.check_name("general", name or text)
                        if name in found:
                            first = found[name][0]
                            place = first.table.sheet.place(first.row.number)
                            raise InputError(f"{name} is given twice; the first is in {place}")
                    above = found[name] = [entry]
                self.entries.append(entry)
        content_data.check_count(len(found))
        return found

    def generals(self, tables: Sequence[Table], earlier: dict[str, Any]) -> dict[str, Any]:
        given, unit = self._by_general(tables), _bare_unit(tables)
        enabled = [n for n, (e, *_) in given.items() if all(_values(*e[:2], "enabled", _yes))]
        if (base := _base(tables, len(given))) not in (None, "none"):
            earlier = roster_data(base)["generals"]
        # A row takes the place of any general that goes by its name, under the name as written.
        known = Names("general", {name: row.get("chinese", "") for name, row in earlier.items()})
        renamed = {old: name for name in given if (old := known.get(name))}
        kept = {n: row for n, row in earlier.items() if n not in renamed and base != "none"}
        inherited = {name: earlier[old] for old, name in renamed.items()}
        chinese = {n: row.get("chinese", "") for n, row in (kept | inherited).items()}
        companions = Names("companion", dict.fromkeys(given, "") | chinese)
        companions.keys |= {key_of(old): name for old, name in renamed.items()}

        factions = faction_names(self._content)
        parsers: dict[str, Callable[[str], Any]] = {
            "factions": lambda text: _listed(text, factions),
            "skills": self._skills_in,
            "companions": lambda text: _listed(text, companions),
            "gender": _female,
            **dict.fromkeys(("female", "plain", "enabled"), _yes),
        }
        for table in tables:
            _check_notes(table, parsers)
        rows = dict(kept)
        for name in enabled:
            rows[name] = self._general(given[name], inherited.get(name, {}), unit, parsers)
        for name, row in rows.items():
            listed = (renamed.get(each, each) for each in row.get("companions", ()))
            rows[name] = row | {"companions": [each for each in listed if each in rows]}
        return rows

    def _general(
        self,
        entries: list[Entry],
        inherited: dict[str, Any],
        unit: str,
        parsers: _Parsers,
    ) -> dict[str, Any]:
        """A field with no column stays as it was in any general that this one replaces."""
        (table, row, name), content = entries[0], self._content
        assert name is not None
        found = inherited | {"hp": _hp(table, row, unit), "plain": False}
        written = _needed(table, row, "name")
        own = self._skills.get(name)
        found.setdefault("skills", [own] if own else [])
        _needed(table, row, "factions")
        for field in (each for each in REPEATABLE if table.columns(each)):
            lists = (_values(table, each.row, field, parsers[field]) for each in entries)
            found[field] = list(dict.fromkeys(x for cells in lists for cell in cells for x in cell))
        for field, sets in {"gender": "female", "female": "female", "plain": "plain"}.items():
            if table.columns(field):
                found[sets] = any(_values(table, row, field, parsers[field]))
        if any("\u3400" <= each <= "\u9fff" for each in name):
            found["chinese"] = "".join(written[1].split())
        for text in table.cells(row, "chinese").values():
            found["chinese"] = text
        with table.at(row, written[0] if name in content.kinds else table.columns("factions")[0]):
            content_data.general_row(name, found, content.kingdoms, content.kinds)
        return found

    def deck(self, tables: Sequence[Table], earlier: dict[str, Any]) -> dict[str, Any]:
        """Each kind that the tables name has their copies, and no others."""
        faces, rows = dict[str, list[str]](), 0
        for table in tables:
            _check_notes(table, {"gift": _yes, "enabled": _yes, "copies": _copies})
            for row in self._rows(table):
                enabled = all(_values(table, row, "enabled", _yes))
                copies = min(_values(table, row, "copies", _copies), default=1)
                if kind := self._kind(table, row, enabled):
                    listed = faces.setdefault(kind, [])
                    listed += [_marked_face(table, row)] * copies if enabled else []
                    content_data.check_count(sum(map(len, faces.values())))
                rows += copies
                self.entries.append(Entry(table, row, kind))
        if base := _base(tables, rows):
            earlier = {} if base == "none" else roster_data("standard")["deck"]
        return {kind: each for kind, each in (earlier | faces).items() if each}

    def _kind(self, table: Table, row: Row, enabled: bool) -> str | None:
        """A row that is not enabled may be of a kind that has yet to be written."""
        column, text = _needed(table, row, "name", "kind")
        if not enabled:
            return self._kinds.get(text)
        with table.at(row, column):
            try:
                kind = self._kinds[text]
            except InputError as error:
                raise InputError(f"{error}. {_OWN_CODE}") from None
        elements = _values(table, row, "element", words("elements").get)
        return f"{elements[0]}_slash" if kind == "slash" and any(elements) else kind


def _marked_face(table: Table, row: Row) -> str:
    if table.cells(row, "face") or not (table.columns("suit") and table.columns("rank")):
        _needed(table, row, "face")
        face = _values(table, row, "face", _face)[0]
    else:
        for name in ("suit", "rank"):
            _needed(table, row, name)
        face = _values(table, row, "suit", _suit)[0] + _values(table, row, "rank", _rank)[0]
    return face.rstrip(GIFT) + GIFT if any(_values(table, row, "gift", _yes)) else face
