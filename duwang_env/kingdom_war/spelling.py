"""Refusing a user's comparison that can never hold, such as `card.suit == "spade"`.

The game's words are plain text, which keeps the rules fast, so Python says nothing of a wrong one.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from duwang_env.core.errors import InputError, unknown
from duwang_env.kingdom_war.comparisons import Comparison, Read, comparisons, is_scannable
from duwang_env.kingdom_war.content import ROSTERS, Content
from duwang_env.kingdom_war.content_data import roster_data
from duwang_env.kingdom_war.definitions import CATEGORIES, ELEMENTS, SLOTS, SOLDIER, Skill
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.engine.seat import MARKERS
from duwang_env.kingdom_war.engine.table import EVENTS, PHASES
from duwang_env.kingdom_war.factions import CAREERIST
from duwang_env.kingdom_war.options import RANKS, SUITS


class _Vocabulary(NamedTuple):
    ending: str  # a pattern for the end of a `Read`'s path
    what: str
    words: Collection[str]
    holds_several: bool = False


def _vocabularies(content: Content) -> list[_Vocabulary]:
    kinds, kingdoms = list(content.kinds), content.kingdoms
    shipped = [name for roster in ROSTERS for name in roster_data(roster)["generals"]]
    generals = [*map(str, content.generals), *shipped, SOLDIER]
    cards = [card.name for card in (*content.cards, *Content.standard().cards)]
    return [
        _Vocabulary(r"\.suit", "suit", SUITS),
        _Vocabulary(r"\.rank", "rank", RANKS),
        _Vocabulary(r"\.category", "category", CATEGORIES),
        _Vocabulary(r"\.element", "element", ELEMENTS),
        _Vocabulary(r"\.phase", "phase", PHASES),
        _Vocabulary(r"\.faction", "faction", kingdoms),
        _Vocabulary(r"\.counts_as|\bkind(\(\))?\.name", "kind of card", kinds),
        _Vocabulary(r"\.kind", "kind", [*EVENTS, *kinds]),  # a kind of card refuses text itself
        _Vocabulary(r"\bcard\.name", "card (for its kind, read kind.name)", cards),
        _Vocabulary(r"\bgeneral\.name", "general", generals),
        _Vocabulary(r"\.(main|deputy)\.name", "post (see general.name)", ("main", "deputy")),
        _Vocabulary(r"\beffects\.(choose|ask)\(\)", "choice", [*WORDS, *content._choices]),
        _Vocabulary(r"\.equipment", "slot", SLOTS, True),
        _Vocabulary(r"\.markers", "marker", MARKERS, True),
        _Vocabulary(r"\.factions", "faction", [*kingdoms, CAREERIST], True),
        _Vocabulary(r"\.companions", "general", generals, True),
    ]


def _strays(found: Comparison, vocabulary: _Vocabulary) -> list[Any]:
    """The fixed values that nothing read by that path can equal."""
    fixed, words = found.fixed, vocabulary.words
    if (found.operator == "has") != vocabulary.holds_several:
        return []
    if found.operator == "in" and isinstance(fixed, str):  # as in "HD" or "J Q K"
        fits = re.fullmatch(rf"({'|'.join(map(re.escape, words))}|\W)*", fixed)
        return [] if fits else [fixed]
    several = found.operator == "in" and isinstance(fixed, tuple | list | set | frozenset | dict)
    values = [each for each in (fixed if several else [fixed]) if type(each) in (str, int)]
    if vocabulary.what == "faction":  # a faction of one bears its founder's seat
        values = [each for each in values if ":" not in str(each)]
    return sorted((each for each in values if each and each not in words), key=str)


def refuse_misspellings(content: Content, parts: Iterable[tuple[str, Any, Any]]) -> None:
    """`parts` is what `faults.own_parts` gives."""
    vocabularies = _vocabularies(content)
    for label, part, function in (each for each in parts if is_scannable(each[2])):
        gets_suit = isinstance(part, Skill) and part.moment == "suit" and function is part.effect
        given = (Read(), Read("card.suit")) if gets_suit else ()
        for found in comparisons(function, *given):
            for vocabulary in (v for v in vocabularies if re.search(f"({v.ending})$", found.path)):
                for stray in _strays(found, vocabulary):
                    place = f"{label} ({Path(found.code.co_filename).name}, line {found.line})"
                    error = unknown(vocabulary.what, stray, vocabulary.words)
                    raise InputError(f"{place}: {error}")
