"""Text for people, in English or Chinese.

A catalogue is a folder with a TOML file for each language, and the same keys in each.
"""

import functools
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from duwang_env.core.errors import one_of

LANGUAGES = ("en", "zh")
_SUITS = dict(zip("SHDC", "♠♥♦♣", strict=True))


@dataclass(frozen=True)
class Phrase:
    """Text that has yet to be worded, such as a figure's label."""

    key: str
    values: Mapping[str, object] = field(default_factory=dict)


def _flattened(tables: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, each in tables.items():
        if isinstance(each, Mapping):
            yield from _flattened(each, f"{prefix}{name}.")
        else:
            yield prefix + name, str(each)


@functools.cache
def catalogue(folder: Path, language: str) -> dict[str, str]:
    """Its texts by dotted key."""
    one_of("lang", language, LANGUAGES)
    return dict(_flattened(tomllib.loads((folder / f"{language}.toml").read_text("utf-8"))))


def card_text(card: str) -> str:
    """A playing card with its suit's symbol: ♠4 for S4."""
    return _SUITS.get(card[0], card[0]) + card[1:]


def folded(text: str) -> str:
    """Typed text in lower case, with a Chinese keyboard's full-width forms as ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip().lower()
