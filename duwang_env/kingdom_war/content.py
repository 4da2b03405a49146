"""The generals and the deck that a game is played with."""

import functools
import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar, cast

import msgspec

from duwang_env.core.errors import InputError, naming, one_of, shown, unknown, whole_number
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.kingdom_war import content_data, content_modules, packing
from duwang_env.kingdom_war.content_data import (
    BLANKED,
    GIFT,
    GeneralRow,
    Sections,
    check_name,
    roster_data,
)
from duwang_env.kingdom_war.definitions import (
    GRANTED,
    LASTING,
    MODIFIERS,
    Card,
    CardKind,
    CommandEffect,
    General,
    Skill,
)
from duwang_env.kingdom_war.dropped_calls import refuse_dropped_calls
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS
from duwang_env.kingdom_war.faults import functions_of
from duwang_env.kingdom_war.sheet_content import Entry, read_content
from duwang_env.kingdom_war.spreadsheets import is_spreadsheet

D = TypeVar("D", Skill, CardKind, CommandEffect)
FORMAT = "kingdom-war-content/1"
ROSTERS = ("standard", "classic")
_LOST = ("lost_main", "lost_deputy")
BLANK = CardKind("_blank", "basic", chinese="空白牌")  # a name that no user's kind can have


def _by_name(what: str, shape: type[D], known: Iterable[D], new: Iterable[D]) -> dict[str, D]:
    """A new definition replaces a known one of the same name."""
    added: dict[str, D] = {}
    for each in new if isinstance(new, Iterable) else [new]:
        if not isinstance(each, shape):
            raise InputError(f"{what}s must be {shape.__name__} objects, not {each!r}")
        check_name(what, name := each.name)
        if added.setdefault(name, each) is not each:
            raise InputError(f"two different {what}s are named {name}")
    refuse_dropped_calls(function for each in added.values() for function in functions_of(each))
    return {each.name: each for each in known} | added


class Content:
    """The generals and cards that a game is played with.

    Start from `Content.standard()` or `Content.classic()`, and add to it with `extended`. It never
    changes.

    Example:
        >>> fewer = Content.standard().extended({"generals": {"zuo_ci": False}})
        >>> "zuo_ci" in fewer.generals
        False
    """

    def __init__(
        self,
        data: Sections,
        kinds: Mapping[str, CardKind],
        skill_book: Mapping[str, Skill],
        commands: Mapping[str, CommandEffect] | None = None,
    ) -> None:
        self.kinds, self._skill_book = dict(kinds), dict(skill_book)
        self._commands, self._command_table = dict(commands or {}), dict[str, str]()
        self._module: packing.Packed | None = None
        self._entries: Sequence[
            Entry
        ] = ()  # the rows of any spreadsheets, for reports to give back
        added = content_data.kingdom_rows(data, self.kinds)
        self.kingdoms = (*KINGDOMS, *added)
        rows = content_data.general_rows(data, self.kingdoms, self.kinds)
        faces = content_data.deck_faces(data, self.kinds)
        self.kinds.pop(BLANK.name, None)
        if any(face.endswith(BLANKED) for some in faces.values() for face in some):
            self.kinds[BLANK.name] = BLANK
        self._data = {"generals": msgspec.to_builtins(rows), "deck": faces}
        if added:
            self._data["kingdoms"] = msgspec.to_builtins(added)
        self.generals = tuple(self._general(at, name, rows) for at, name in enumerate(rows))
        self.cards = tuple(self._cards(faces))
        held = [self._skills_of(name, row) for name, row in rows.items()]
        held += [each.skills for each in self.kinds.values()]
        self._granted = self._granted_by([skill for each in held for skill in each])
        held.append(tuple(self._granted.values()))
        self.skills = tuple(dict.fromkeys(skill for each in held for skill in each))
        parts = [part for skill in self.skills for part in skill._parts]
        worded = [*parts, *self.kinds.values()]
        self._chinese_words = dict(pair for each in worded for pair in each._chinese_words)
        words = _declared(worded, "choices")
        self._choices = tuple(each for each in words if each not in WORDS)
        self._marks = (*_declared(parts, "marks"), *self._granted)
        self._secret_piles = _declared(parts, "secret_piles")
        self._piles = tuple(dict.fromkeys([*_declared(parts, "piles"), *self._secret_piles]))
        # A skill may read what another keeps, though no general of this roster has that one.
        every = [*parts, *(part for each in self._skill_book.values() for part in each._parts)]
        self._known_marks = frozenset({*_declared(every, "marks"), *self._granted, *_LOST})
        self._known_piles = frozenset(_declared(every, "piles") + _declared(every, "secret_piles"))
        self._watched = frozenset(part.moment for part in parts if part.whose != "mine")
        self._watched_modifiers = tuple(each for each in MODIFIERS if each in self._watched)
        self._check_skills()
        self._check_commands()
        made = (self.kinds[each.kind] for part in parts for each in part.converts)
        self._convertible = frozenset(kind.counts_as for kind in made)

    def _granted_by(self, skills: list[Skill]) -> dict[str, Skill]:
        """Those that `skills` grant, and that those grant in turn, by the mark that shows each."""
        granted: dict[str, Skill] = {}
        for skill in skills:
            for name in _declared(skill._parts, "grants"):
                if name not in self._skill_book:
                    raise unknown(f"skill that {skill.name} grants,", name, self._skill_book)
                if GRANTED + name not in granted:
                    granted[GRANTED + name] = self._skill_book[name]
                    skills.append(self._skill_book[name])
        return granted

    def _skills_of(self, name: str, row: GeneralRow) -> tuple[Skill, ...]:
        if row.skills is None and name not in self._skill_book:
            raise InputError(f'general {name} needs skills, as in skills = ["guo_jia"], or []')
        listed = [name] if row.skills is None else row.skills
        if CAREERIST in row.factions and "recruit" not in listed:  # K49
            listed = [*listed, "recruit"]
        for stray in (each for each in listed if each not in self._skill_book):
            raise unknown(f"skill of {name},", stray, self._skill_book)
        return tuple(self._skill_book[each] for each in listed)

    def _general(self, index: int, name: str, rows: Mapping[str, GeneralRow]) -> General:
        row, own = rows[name], self._skills_of(name, rows[name])
        for stray in (each for each in row.companions if each not in rows):
            raise unknown(f"companion of {name},", stray, rows)
        named = frozenset(row.companions).union(n for n in rows if name in rows[n].companions)
        friends = frozenset(each for each in named if not (row.plain or rows[each].plain))
        if row.plain:
            own = tuple(each for each in own if each.name == "recruit")
        return General(
            name, index, tuple(row.factions), row.hp, row.female, friends, own, row.chinese
        )

    def _cards(self, faces: Mapping[str, list[str]]) -> Iterable[Card]:
        copies: Counter[str] = Counter()
        listed = ((kind, face) for kind, some in faces.items() for face in some)
        for index, (kind, marked) in enumerate(listed):
            face = marked.rstrip(GIFT + BLANKED)
            kind = BLANK.name if marked.endswith(BLANKED) else kind
            copies[name := f"{face}_{kind}"] += 1
            if copies[name] > 1:
                name += f"_{copies[name]}"
            yield Card(name, index, self.kinds[kind], face[0], face[1:], marked.endswith(GIFT))

    def _check_skills(self) -> None:
        for name, count in Counter(skill.name for skill in self.skills).items():
            if count > 1:
                raise InputError(f"two different skills are named {name}")
        for kind in self.kinds.values():
            if kind.counts_as not in self.kinds:
                raise unknown(f"counts_as of {kind.name},", kind.counts_as, self.kinds)
        for skill in self.skills:
            for conversion in (each for part in skill._parts for each in part.converts):
                if conversion.kind not in self.kinds:
                    raise unknown(f"kind of card in {skill.name},", conversion.kind, self.kinds)
                if conversion.pile not in (None, *self._piles):
                    raise unknown(f"pile in {skill.name},", conversion.pile, self._piles)
        for word in self._choices:
            if word in self._data["generals"]:
                raise InputError(f"choice {word}: a general has that name")
        for name in set(self._marks) & set(self._piles):
            raise InputError(f"{name} is the name of both a mark and a pile")

    def _check_commands(self) -> None:
        for name, command in self._commands.items():
            if name in EFFECTS:
                raise InputError(f"command effect {name}: one of the usual ones has that name")
            for key in command.cards.split():
                if (first := self._command_table.setdefault(key, name)) != name:
                    raise InputError(f"the command effects {first} and {name} both take {key}")

    @classmethod
    @functools.cache
    def standard(cls) -> Self:
        """The starter roster of 48 generals, and the deck."""
        # The rosters are written on the public interface, which imports this file.
        from duwang_env.kingdom_war.classic import SKILLS
        from duwang_env.kingdom_war.standard import cards, equipment, skills

        kinds = {kind.name: kind for kind in (*cards.KINDS, *equipment.KINDS)}
        book = _by_name("skill", Skill, (), [*skills.SKILLS, *SKILLS])
        return cls(roster_data("standard"), kinds, book)

    @classmethod
    @functools.cache
    def classic(cls) -> Self:
        """The 60 generals of the official standard edition, and the same deck."""
        standard = cls.standard()
        return standard._with_only(standard._data | roster_data("classic"))

    @classmethod
    def load(cls, source: PathLike | Sequence[PathLike]) -> "Content":
        """What `--content` takes.

        Args:
            source: "standard", "classic", a spreadsheet, a content file, or a Python file or
                module; or a list of those. Loading Python runs it.

        Returns:
            The content. That of a module can be sent to workers, whatever functions it holds.

        Example:
            >>> len(Content.load("classic").generals)
            60
        """
        sources = source if isinstance(source, list | tuple) else [source]
        if not all(isinstance(each, str | os.PathLike) for each in sources):
            raise InputError(f"content must be names or paths, not {shown(source)}")
        names = list(dict.fromkeys(os.fspath(cast(PathLike, each)) for each in sources))
        rosters = [name for name in names if name in ROSTERS and not os.path.isfile(name)]
        if len(rosters) > 1:
            raise InputError(f"content takes {' or '.join(ROSTERS)}, not both")
        content = _roster(rosters[0]) if rosters else None
        modules = {name: content_modules.find(name) for name in names if name not in rosters}
        for name, path in modules.items():
            if path:
                content = _with_module(content, path, name, alone=len(names) == 1)
            elif name.isidentifier() and not os.path.exists(name):
                raise InputError(f"content {name} is no file or module, nor {' or '.join(ROSTERS)}")
        content, files = content or cls.standard(), [n for n in modules if not modules[n]]
        sheets = list(filter(is_spreadsheet, files))
        for name in (each for each in files if each not in sheets):
            content = content.extended(name)
        return content._with_sheets(sheets) if sheets else content

    def extended(
        self,
        data: Mapping[str, Any] | PathLike | None = None,
        *,
        skills: Iterable[Skill] = (),
        kinds: Iterable[CardKind] = (),
        commands: Iterable[CommandEffect] = (),
    ) -> Self:
        """With the `generals`, `deck` and `kingdoms` in `data`, a spreadsheet, a content file or
        what one would hold, and with any new `skills`, `kinds` of card and effects of `commands`.

        An entry replaces one of the same name, and `false` removes it.
        """
        if data is not None and not isinstance(data, Mapping):
            if isinstance(data, str | os.PathLike) and is_spreadsheet(data):
                coded = self.extended(skills=skills, kinds=kinds, commands=commands)
                return coded._with_sheets([data])
            fields = read_mapping(data)
            with naming(data):
                return self.extended(fields, skills=skills, kinds=kinds, commands=commands)
        changes = dict(data or {})
        check_format(changes.pop("format", FORMAT), FORMAT)
        base: Content = self
        if "base" in changes:
            one_of("base", roster := content_data.fold(changes.pop("base")), ROSTERS)
            base = _roster(roster)
        return type(self)(
            content_data.merged(base._data, changes),
            _by_name("card", CardKind, self.kinds.values(), kinds),
            _by_name("skill", Skill, self._skill_book.values(), skills),
            _by_name("command effect", CommandEffect, self._commands.values(), commands),
        )._packed_like(self)

    def _with_sheets(self, paths: Sequence[PathLike]) -> Self:
        data, entries = read_content(paths, self)
        with naming(", ".join(map(str, paths))):
            content = self._with_only(data)
        holds = {each.table.holds for each in entries}
        content._entries = [*(e for e in self._entries if e.table.holds not in holds), *entries]
        return content

    def with_plain(self, general: str | Sequence[str], hp: int | None = None) -> "Content":
        """With a plain general in the place of one, to measure what that one is worth.

        The plain one keeps the name and the kingdoms, and has no skill or companion. A seed deals
        the same game as before, and the observation and the actions keep their shape.

        Args:
            general: Its name, or the names of several.
            hp: The plain general's printed HP; by default the roster's mean, rounded.

        Returns:
            The new content.

        Example:
            >>> Content.standard().with_plain("guo_jia").to_dict()["generals"]["guo_jia"]["hp"]
            4
        """
        names = general if isinstance(general, list | tuple) else [general]
        rows = self._data["generals"]
        for stray in (each for each in names if each not in rows):
            raise unknown("general", stray, rows)
        mean = round(sum(each.hp for each in self.generals) / len(self.generals))
        hp = mean if hp is None else whole_number("hp", hp, 1, 20)
        plain = {name: rows[name] | {"hp": hp, "plain": True} for name in names}
        return self.extended({"generals": plain})

    def with_blanks(self, cards: Iterable[Card]) -> "Content":
        """With blanks in the place of some cards, to measure what those are worth.

        A blank has the card's suit and rank, and no effect or gift mark. A seed deals the same game
        as before.

        Args:
            cards: Some of this content's `cards`.

        Returns:
            The new content.

        Example:
            >>> standard = Content.standard()
            >>> standard.with_blanks(standard.cards[:1]).cards[0].kind.effect is None
            True
        """
        chosen, deck = set(cards), {kind: list[str]() for kind in self._data["deck"]}
        listed = ((kind, face) for kind, some in self._data["deck"].items() for face in some)
        for card, (kind, face) in zip(self.cards, listed, strict=True):
            deck[kind].append(card.suit + card.rank + BLANKED if card in chosen else face)
        return self.extended({"deck": deck})

    def _packed_like(self, parent: "Content") -> Self:
        """A module's code can still be sent to workers after a change of data alone."""
        self._entries = parent._entries
        if parent._module and self._has_code_of(parent):
            self._module = parent._module
        return self

    def to_dict(self) -> dict[str, Any]:
        """Every general and card. Skills and kinds of card are code, and are only named."""
        return json.loads(json.dumps(self._data))

    def _with_only(self, data: Mapping[str, Any]) -> Self:
        """What `to_dict` gave, with this content's skills and kinds of card."""
        if not all(isinstance(data.get(name), Mapping) for name in ("generals", "deck")):
            raise InputError("content must have the tables generals and deck")
        if not isinstance(data.get("kingdoms", {}), Mapping):
            raise InputError("the kingdoms of content must be a table")
        return type(self)(data, self.kinds, self._skill_book, self._commands)._packed_like(self)

    @functools.cached_property
    def _layout_digest(self) -> str:
        """Two contents with the same one have the same observation and actions."""
        parts: list[Any] = [self.cards, self.generals, self.skills, self.kinds.values()]
        parts.append(each for each in self.skills if each._limited)
        parts.append(each for each in self.kinds.values() if each.category in LASTING)
        added = self._choices, self._marks, self._piles, self._commands, self._data.get("kingdoms")
        names = " ".join(each.name for part in parts for each in part)
        names += "".join(f"|{at} {' '.join(part)}" for at, part in enumerate(added) if part)
        return hashlib.sha256(names.encode()).hexdigest()[:12]

    @property
    def _is_data(self) -> bool:
        """Whether it has no code but ours."""
        return not any(self._own_parts()[1:])

    def _has_code_of(self, other: "Content") -> bool:
        if self._module and other._module:
            return self._module == other._module
        return self._own_parts()[1:] == other._own_parts()[1:]

    def _own_parts(self) -> tuple[Sections, list[CardKind], list[Skill], list[CommandEffect]]:
        """Its data, and the code that is not ours."""
        ours = self.standard()
        kinds = [each for n, each in self.kinds.items() if each not in (ours.kinds.get(n), BLANK)]
        own = [each for n, each in self._skill_book.items() if ours._skill_book.get(n) is not each]
        return self._data, kinds, own, list(self._commands.values())

    def _own_code(self) -> list[str]:
        """The names of the skills and kinds of card in use that are not the standard ones."""
        ours = self.standard()
        used = dict.fromkeys(card.kind for card in self.cards if card.kind is not BLANK)
        held = dict.fromkeys(skill for general in self.generals for skill in general.skills)
        held |= dict.fromkeys(self._granted.values())
        kinds = [each.name for each in used if ours.kinds.get(each.name) is not each]
        skills = [str(each) for each in held if ours._skill_book.get(each.name) is not each]
        return kinds + skills + [f"command_{name}" for name in self._commands]

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._module:
            return _unpacked, (self._module, json.dumps(self._data))
        if name := next((each for each in ROSTERS if self is _roster(each)), None):
            return _roster, (name,)
        return _restored, self._own_parts()


def _roster(name: str) -> Content:
    return getattr(Content, name)()


def _with_module(earlier: Content | None, path: Path, name: str, *, alone: bool) -> Content:
    """A module that goes with other sources need not set `content`; it then adds its code."""
    with content_modules.own_imports(path, name):
        names = content_modules.run(path, name)
        found, code = names.get("content"), content_modules.definitions(names)
        if found is None and any(code.values()) and not alone:
            with naming(path):
                found = (earlier or Content.standard()).extended(**code)
        elif not isinstance(found, Content):
            raise InputError(
                f"{path} must set content = Content.standard().extended(...), or else define "
                "skills or kinds of card for a spreadsheet that is given with it"
            )
        elif earlier:
            raise InputError(f"{path} sets content, so no roster or module can come before it")
        if found._is_data:
            return found
        packed = packing.pack(path, found._own_parts(), _shipped(found))
    content = _unpacked(packed)
    content._entries = found._entries
    return content


def _declared(owners: Iterable[Any], field: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for each in owners for name in getattr(each, field)))


def _restored(
    data: Sections, kinds: list[CardKind], skills: list[Skill], commands: list[CommandEffect]
) -> Content:
    ours = Content.standard()
    return ours.extended(kinds=kinds, skills=skills, commands=commands)._with_only(data)


def _shipped(own: Content) -> list[object]:
    """What a module's functions may refer to, and a worker has already or makes for itself."""
    ours = Content.standard()
    return [own, ours, Content.classic(), *ours.kinds.values(), *ours._skill_book.values()]


@functools.lru_cache(maxsize=16)
def _unpacked(module: packing.Packed, data: str | None = None) -> Content:
    """A module's content, or with other `data`. A worker opens each once."""
    if data is not None:
        whole = _unpacked(module)
        return whole if json.dumps(whole._data) == data else whole._with_only(json.loads(data))
    content = object.__new__(Content)  # first, since its skills may refer to it
    parts = packing.SharingUnpickler(module.data, _shipped(content)).load()
    vars(content).update(vars(_restored(*parts)), _module=module)
    return content
