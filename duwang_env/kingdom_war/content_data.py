"""The data of a content file: its generals, deck and kingdoms, checked and in a fixed order."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from duwang_env.core.errors import InputError, shown, unknown
from duwang_env.core.files import convert, read_mapping
from duwang_env.core.texts import folded
from duwang_env.kingdom_war.definitions import NAME_RULE, is_name
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS
from duwang_env.kingdom_war.options import RANKS, SUITS
from duwang_env.kingdom_war.views import SOLDIER

Sections = Mapping[str, Mapping[str, Any]]  # each holds entries by name
_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", "".join(SUITS) * 2, "\ufe0e\ufe0f")
_FACES = re.compile(r"[^\s,;\u3001\uff0c\uff1b]+")  # between spaces or commas, Chinese ones too
GIFT, BLANKED = "*", "~"  # after a face
_MOST = 1000  # generals, or cards
_MOST_KINGDOMS = 8


class GeneralRow(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    factions: Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]
    hp: Annotated[int, msgspec.Meta(ge=1, le=20)]
    skills: list[str] | None = None  # by default, the skill of the general's own name
    companions: list[str] = []
    female: bool = False
    chinese: str = ""
    plain: bool = False  # it has no skill or companion, though its skills stay in the spaces


class KingdomRow(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    chinese: str = ""


def check_count(count: int) -> None:
    if count > _MOST:
        raise InputError(f"there may be at most {_MOST} generals, and as many cards")


def check_name(what: str, name: object) -> None:
    if not (isinstance(name, str) and is_name(name)) or name in (*WORDS, SOLDIER):
        raise InputError(f"{what} {shown(name)}: {NAME_RULE}, and is not an action's")


def fold(name: Any) -> Any:
    return folded(name) if isinstance(name, str) else name


def _unique_names(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(fold, names)))


def _face(kind: str, written: object) -> str:
    """Such as "S4"; "S4*" with the gift mark; or "S4~" where a blank stands in for it."""
    text = folded(str(written)).translate(_SYMBOLS).strip().upper()
    face, mark = (text[:-1], text[-1]) if text.endswith((GIFT, BLANKED)) else (text, "")
    if face[-1:] in SUITS:
        face = face[-1] + face[:-1]
    if face[:1] not in SUITS or face[1:] not in RANKS:
        raise InputError(f"deck.{kind}: {written!r} is not a card such as S4, H10 or D2* (a gift)")
    return face + mark


@functools.cache
def roster_data(name: str) -> dict[str, Any]:
    return read_mapping(Path(__file__).with_name(name) / "content.toml")


@functools.cache
def shipped_chinese() -> dict[str, str]:
    """The Chinese names of the standard generals, which their skills go by too."""
    return {name: row["chinese"] for name, row in roster_data("standard")["generals"].items()}


def _in_order(data: Sections, section: str) -> list[tuple[str, Any]]:
    """Ours first and the rest by name, so that no deal depends on the order of a file's keys."""
    places = {name: at for at, name in enumerate(roster_data("standard")[section])}
    places |= {shipped_chinese().get(name, name): at for name, at in places.items()}
    return sorted(data[section].items(), key=lambda e: (places.get(e[0], len(places)), str(e[0])))


def kingdom_rows(data: Sections, kinds: Collection[str]) -> dict[str, KingdomRow]:
    """Those that are added to the usual ones."""
    given = data.get("kingdoms", {})
    for name in given:
        check_name("kingdom", name)
        if name in (*KINGDOMS, CAREERIST, "fence_sitter", *kinds):
            raise InputError(f"kingdom {name}: a faction or a kind of card has that name")
    if len(KINGDOMS) + len(given) > _MOST_KINGDOMS:
        raise InputError(f"there may be at most {_MOST_KINGDOMS} kingdoms")
    return {name: convert(given[name], KingdomRow, f"kingdom {name}") for name in sorted(given)}


def general_rows(
    data: Sections, kingdoms: Collection[str], kinds: Collection[str]
) -> dict[str, GeneralRow]:
    check_count(len(data["generals"]))
    rows = _in_order(data, "generals")
    return {name: general_row(name, row, kingdoms, kinds) for name, row in rows}


def general_row(
    name: str, given: object, kingdoms: Collection[str], kinds: Collection[str]
) -> GeneralRow:
    check_name("general", name)
    if name in kinds:
        raise InputError(f"general {name}: a kind of card has that name")
    row = convert(given, GeneralRow, f"general {name}")
    row.factions, row.companions = _unique_names(row.factions), _unique_names(row.companions)
    row.skills = row.skills and _unique_names(row.skills)
    for faction in row.factions:
        if faction not in (known := (*kingdoms, CAREERIST)):
            error = unknown(f"faction of {name},", faction, known)
            raise InputError(f"{error}; a new one goes in the section kingdoms")
    if CAREERIST in row.factions and len(row.factions) > 1:
        raise InputError(f"general {name}: a careerist has no kingdom")
    return row


def deck_faces(data: Sections, kinds: Collection[str]) -> dict[str, list[str]]:
    """The faces of each kind of card."""
    faces = {}
    for kind, written in _in_order(data, "deck"):
        if kind not in kinds:
            raise unknown("kind of card", kind, kinds)
        listed = _FACES.findall(written) if isinstance(written, str) else written
        if not isinstance(listed, list | tuple):
            raise InputError(f'deck.{kind} must list cards, as in "S4 H10", not {written!r}')
        check_count(len(listed))
        faces[kind] = [_face(kind, each) for each in listed]
    check_count(sum(map(len, faces.values())))
    return faces


def merged(base: Sections, changes: Mapping[str, object]) -> Sections:
    """An entry of `changes` replaces one of the same name, and False removes it."""
    base = {"kingdoms": {}, **base}
    sections = {name: dict(section) for name, section in base.items()}
    for name, section in changes.items():
        if name not in sections:
            raise unknown("section", name, sections)
        if not isinstance(section, Mapping):
            raise InputError(f"{name} must be a table of entries by name, not {section!r}")
        if len(entries := {fold(key): e for key, e in section.items()}) < len(section):
            twice = Counter(map(fold, section)).most_common(1)[0][0]
            raise InputError(f"{name} gives {twice} twice")
        for key, entry in entries.items():
            if entry is not False:
                sections[name][key] = entry
            elif sections[name].pop(key, None) is None:
                raise unknown(f"entry of {name}", key, base[name])
    gone = base["generals"].keys() - sections["generals"]
    for name, row in base["generals"].items():
        unchanged = name not in gone and sections["generals"][name] is row
        if unchanged and "companions" in row:
            kept = [each for each in row["companions"] if each not in gone]
            sections["generals"][name] = row | {"companions": kept}
    return sections
