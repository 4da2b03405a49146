"""What people call the game's things, in English or Chinese."""

from collections.abc import Mapping
from pathlib import Path

from duwang_env.core.texts import catalogue


def listed_names(language: str) -> Mapping[str, str]:
    """Those of the rules' own words, and of content whose name needs other spelling."""
    return catalogue(Path(__file__).with_name("locales"), language)


def display_name(name: str, language: str, chinese: str = "") -> str:
    """`chinese` is the name that its content gives it, if any."""
    if language == "zh" and chinese:
        return chinese
    return listed_names(language).get(name) or name.replace("_", " ").title()
