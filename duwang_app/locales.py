"""The text that a player reads. Each game has a file for each language, with the same keys."""

import contextlib
import functools
import locale
import tomllib
import warnings
from importlib.resources import files
from typing import Any

from duwang_env.core.errors import one_of

LANGUAGES = ("en", "zh")
_SUITS = dict(zip("SHDC", "♠♥♦♣", strict=True))


def chosen_language(language: str | None) -> str:
    """The language given, if we have it; by default, that of the system's locale."""
    if language is not None:
        one_of("lang", language, LANGUAGES)
        return language
    # Python 3.11 to 3.14 warn of this call, but no other gives a language code on Windows.
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
        code, _ = locale.getdefaultlocale(("LC_ALL", "LC_MESSAGES", "LANG"))
        if code and code.lower().startswith("zh"):
            return "zh"
    return "en"


@functools.cache
def load_messages(folder: str, language: str) -> dict[str, Any]:
    """The messages of the game in `games/<folder>`, by section and key."""
    path = files(f"duwang_app.games.{folder}") / "locales" / f"{chosen_language(language)}.toml"
    return tomllib.loads(path.read_text("utf-8"))


def card_text(card: str) -> str:
    return _SUITS.get(card[0], card[0]) + card[1:]
