"""The generals and the deck that a game is played with."""

import functools
import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from duwang_env.core.errors import InputError, unknown
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.kingdom_war.definitions import LASTING, Card, CardKind, General, Skill
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS
from duwang_env.kingdom_war.options import RANKS, SUITS, Options, checked_options
from duwang_env.kingdom_war.standard import cards, equipment, skills
from duwang_env.kingdom_war.views import SOLDIER

FORMAT = "kingdom-war-content/1"
_NAME = re.compile(r"(?!seat_\d|skill_)[a-z][a-z0-9_]{0,39}")
_SYMBOLS = str.maketrans("♠♥♦♣♤♡♢♧", "".join(SUITS) * 2, "\ufe0e\ufe0f")
_FACES = re.compile(r"[^\s,;\u3001\uff0c\uff1b]+")  # between spaces or commas, Chinese ones too
_MOST = 1000  # generals, or cards


class _General(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    factions: Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]
    hp: Annotated[int, msgspec.Meta(ge=1, le=20)]
    skills: list[str] | None = None  # by default, the skill of the general's own name
    companions: list[str] = []
    female: bool = False
    chinese: str = ""


def _check_count(count: int) -> None:
    if count > _MOST:
        raise InputError(f"there may be at most {_MOST} generals, and as many cards")


def _check_name(what: str, name: object) -> None:
    if not (isinstance(name, str) and _NAME.fullmatch(name)) or name in (*WORDS, SOLDIER):
        raise InputError(
            f"{what} {name!r}: a name is up to 40 small letters, digits and _, and not an action's"
        )


def _fold(name: Any) -> Any:
    return unicodedata.normalize("NFKC", name).strip().lower() if isinstance(name, str) else name


def _folded(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(_fold, names)))


def _face(kind: str, written: object) -> str:
    """Such as "S4", or "S4*" with the gift mark."""
    text = unicodedata.normalize("NFKC", str(written)).translate(_SYMBOLS).strip().upper()
    face, mark = text.removesuffix("*"), "*" * text.endswith("*")
    if face[-1:] in SUITS:
        face = face[-1] + face[:-1]
    if face[:1] not in SUITS or face[1:] not in RANKS:
        raise InputError(f"deck.{kind}: {written!r} is not a card such as S4, H10 or D2* (a gift)")
    return face + mark


def _by_name(what: str, shape: type, known: Iterable[Any], new: Iterable[Any]) -> dict[str, Any]:
    """A new definition replaces one of the same name."""
    found = {each.name: each for each in known}
    for each in new if isinstance(new, Iterable) else [new]:
        if not isinstance(each, shape):
            raise InputError(f"{what}s must be {shape.__name__} objects, not {each!r}")
        _check_name(what, each.name)  # type: ignore[attr-defined]
        found[each.name] = each  # type: ignore[attr-defined]
    return found


@functools.cache
def _standard_data() -> dict[str, Any]:
    return read_mapping(Path(cards.__file__).with_name("content.toml"))


def _in_order(data: Mapping[str, Any], section: str) -> list[tuple[str, Any]]:
    """Ours first and the rest by name, so that no deal depends on the order of a file's keys."""
    places = {name: at for at, name in enumerate(_standard_data()[section])}
    return sorted(data[section].items(), key=lambda e: (places.get(e[0], len(places)), str(e[0])))


class Content:
    """The generals and cards that a game is played with.

    Start from `Content.standard()`, and add to it with `extended`. It never changes.

    Example:
        >>> fewer = Content.standard().extended({"generals": {"zuo_ci": False}})
        >>> "zuo_ci" in fewer.generals
        False
    """

    def __init__(
        self,
        data: Mapping[str, Mapping[str, Any]],
        kinds: Mapping[str, CardKind],
        skill_book: Mapping[str, Skill],
    ) -> None:
        self.kinds, self._skill_book = dict(kinds), dict(skill_book)
        _check_count(len(data["generals"]))
        rows = {name: self._row(name, row) for name, row in _in_order(data, "generals")}
        faces = {kind: self._faces(kind, written) for kind, written in _in_order(data, "deck")}
        _check_count(sum(map(len, faces.values())))
        self._data = {"generals": msgspec.to_builtins(rows), "deck": faces}
        self.generals = tuple(self._general(at, name, rows) for at, name in enumerate(rows))
        self.cards = tuple(self._cards(faces))
        holders: list[Any] = [*self.generals, *self.kinds.values()]
        self.skills = tuple(dict.fromkeys(skill for each in holders for skill in each.skills))
        self._check_skills()

    def _row(self, name: str, given: object) -> _General:
        _check_name("general", name)
        if name in self.kinds:
            raise InputError(f"general {name}: a kind of card has that name")
        row = convert(given, _General, f"general {name}")
        row.factions, row.companions = _folded(row.factions), _folded(row.companions)
        row.skills = row.skills and _folded(row.skills)
        for faction in row.factions:
            if faction not in (*KINGDOMS, CAREERIST):
                raise unknown(f"faction of {name},", faction, (*KINGDOMS, CAREERIST))
        if CAREERIST in row.factions and len(row.factions) > 1:
            raise InputError(f"general {name}: a careerist has no kingdom")
        return row

    def _general(self, index: int, name: str, rows: Mapping[str, _General]) -> General:
        row = rows[name]
        if row.skills is None and name not in self._skill_book:
            raise InputError(f'general {name} needs skills, as in skills = ["guo_jia"], or []')
        listed = [name] if row.skills is None else row.skills
        listed = list(dict.fromkeys([*listed, *["recruit"] * (CAREERIST in row.factions)]))  # K49
        for what, names, known in (
            ("skill", listed, self._skill_book),
            ("companion", row.companions, rows),
        ):
            for stray in (each for each in names if each not in known):
                raise unknown(f"{what} of {name},", stray, known)
        friends = frozenset(row.companions).union(n for n in rows if name in rows[n].companions)
        own = tuple(self._skill_book[each] for each in listed)
        return General(
            name, index, tuple(row.factions), row.hp, row.female, friends, own, row.chinese
        )

    def _faces(self, kind: str, written: object) -> list[str]:
        if kind not in self.kinds:
            raise unknown("kind of card", kind, self.kinds)
        listed = _FACES.findall(written) if isinstance(written, str) else written
        if not isinstance(listed, list | tuple):
            raise InputError(f'deck.{kind} must list cards, as in "S4 H10", not {written!r}')
        _check_count(len(listed))
        return [_face(kind, each) for each in listed]

    def _cards(self, faces: Mapping[str, list[str]]) -> Iterable[Card]:
        copies: Counter[str] = Counter()
        listed = ((kind, face) for kind, some in faces.items() for face in some)
        for index, (kind, marked) in enumerate(listed):
            face = marked.removesuffix("*")
            copies[name := f"{face}_{kind}"] += 1
            name += f"_{copies[name]}" * (copies[name] > 1)
            yield Card(name, index, self.kinds[kind], face[0], face[1:], face != marked)

    def _check_skills(self) -> None:
        for name, count in Counter(skill.name for skill in self.skills).items():
            if count > 1:
                raise InputError(f"two different skills are named {name}")
        for kind in self.kinds.values():
            if kind.counts_as not in self.kinds:
                raise unknown(f"counts_as of {kind.name},", kind.counts_as, self.kinds)
        for skill in self.skills:
            for conversion in skill.converts:
                if conversion.kind not in self.kinds:
                    raise unknown(f"kind of card in {skill.name},", conversion.kind, self.kinds)

    @classmethod
    @functools.cache
    def standard(cls) -> Self:
        kinds = {kind.name: kind for kind in (*cards.KINDS, *equipment.KINDS)}
        return cls(_standard_data(), kinds, {skill.name: skill for skill in skills.SKILLS})

    def extended(
        self,
        data: Mapping[str, Any] | PathLike | None = None,
        *,
        skills: Iterable[Skill] = (),
        kinds: Iterable[CardKind] = (),
    ) -> Self:
        """With the `generals` and `deck` in `data`, a content file or what one would hold.

        An entry replaces one of the same name, and `false` removes it.
        """
        if data is not None and not isinstance(data, Mapping):
            fields = read_mapping(data)
            try:
                return self.extended(fields, skills=skills, kinds=kinds)
            except InputError as error:
                raise InputError(f"{data}: {error}") from None
        changes = dict(data or {})
        check_format(changes.pop("format", FORMAT), FORMAT)
        merged = {name: dict(section) for name, section in self._data.items()}
        for name, section in changes.items():
            if name not in merged:
                raise unknown("section", name, merged)
            if not isinstance(section, Mapping):
                raise InputError(f"{name} must be a table of entries by name, not {section!r}")
            if len(entries := {_fold(key): e for key, e in section.items()}) < len(section):
                twice = Counter(map(_fold, section)).most_common(1)[0][0]
                raise InputError(f"{name} gives {twice} twice")
            for key, entry in entries.items():
                if entry is not False:
                    merged[name][key] = entry
                elif merged[name].pop(key, None) is None:
                    raise unknown(f"entry of {name}", key, self._data[name])
        gone = self._data["generals"].keys() - merged["generals"]
        for name, row in merged["generals"].items():
            if row is self._data["generals"].get(name) and "companions" in row:
                kept = [each for each in row["companions"] if each not in gone]
                merged["generals"][name] = row | {"companions": kept}
        all_kinds = _by_name("card", CardKind, self.kinds.values(), kinds)
        return type(self)(
            merged, all_kinds, _by_name("skill", Skill, self._skill_book.values(), skills)
        )

    def to_dict(self) -> dict[str, Any]:
        """Every general and card. Skills and kinds of card are code, and are only named."""
        return json.loads(json.dumps(self._data))

    def _with_only(self, data: Mapping[str, Any]) -> Self:
        """What `to_dict` gave, with this content's skills and kinds of card."""
        if not all(isinstance(data.get(name), Mapping) for name in self._data):
            raise InputError("content must have the tables generals and deck")
        return type(self)(data, self.kinds, self._skill_book)

    @functools.cached_property
    def _layout_digest(self) -> str:
        """Two contents with the same one have the same observation and actions."""
        parts: list[Any] = [self.cards, self.generals, self.skills, self.kinds.values()]
        parts.append(each for each in self.skills if each._limited)
        parts.append(each for each in self.kinds.values() if each.category in LASTING)
        names = " ".join(each.name for part in parts for each in part)
        return hashlib.sha256(names.encode()).hexdigest()[:12]

    @property
    def _is_data(self) -> bool:
        """Whether it has no code but ours."""
        ours = self.standard()
        return self.kinds == ours.kinds and self._skill_book == ours._skill_book

    def _own_code(self) -> list[str]:
        """The names of the skills and kinds of card in use that are not the standard ones."""
        ours = self.standard()
        used = dict.fromkeys(card.kind for card in self.cards)
        held = dict.fromkeys(skill for general in self.generals for skill in general.skills)
        kinds = [each.name for each in used if ours.kinds.get(each.name) is not each]
        return kinds + [str(each) for each in held if ours._skill_book.get(each.name) is not each]

    def _check_enough(self, options: Options) -> None:
        needed, size = options.seats * options.draft_size, options.draft_size
        if len(self.generals) < needed:
            raise InputError(
                f"{options.seats} seats need {needed} generals, but there are {len(self.generals)}"
            )
        if sum(CAREERIST in each.factions for each in self.generals) >= size:
            raise InputError(f"with {size} or more careerist generals, a draft may hold no pair")
        if len(self.cards) < (least := 4 * options.seats):
            raise InputError(f"the deal takes {least} cards, but the deck has {len(self.cards)}")

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        ours = self.standard()
        kinds = [each for name, each in self.kinds.items() if ours.kinds.get(name) is not each]
        own = [each for n, each in self._skill_book.items() if ours._skill_book.get(n) is not each]
        return _restored, (None if self is ours else self._data, kinds, own)


def _restored(data: Any, kinds: list[CardKind], own_skills: list[Skill]) -> Content:
    ours = Content.standard()
    return ours if data is None else ours.extended(kinds=kinds, skills=own_skills)._with_only(data)


def checked_content(content: object) -> Content:
    if not isinstance(content, Content | None):
        raise InputError(f"content must come from Content.standard(), not {content!r}")
    return content or Content.standard()


def checked_setup(options: object, content: object) -> tuple[Options, Content]:
    """Each as given or its default, once it is sure that a game can be dealt from them."""
    options, checked = checked_options(options), checked_content(content)
    checked._check_enough(options)
    return options, checked
