"""What a player reads, in each language. A file has the same keys in all of them."""

import functools
import os
import tomllib
from importlib.resources import files
from typing import Any

from duwang_env.core.errors import one_of

LANGUAGES = ("en", "zh")
_SUITS = dict(zip("SHDC", "♠♥♦♣", strict=True))


def chosen_language(language: str | None) -> str:
    """By default, that of the terminal's locale."""
    if language is None:
        locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
        return "zh" if locale.lower().startswith("zh") else "en"
    one_of("lang", language, LANGUAGES)
    return language


@functools.cache
def book(language: str, subject: str = "duwang") -> dict[str, Any]:
    text = (files(__name__) / f"{subject}.{chosen_language(language)}.toml").read_text("utf-8")
    return tomllib.loads(text)


def card_text(card: str) -> str:
    return _SUITS.get(card[0], card[0]) + card[1:]
