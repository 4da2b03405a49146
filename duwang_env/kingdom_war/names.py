"""What people call the game's things, in English or Chinese, and finding one by such a name."""

import functools
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from duwang_env.core.errors import unknown
from duwang_env.core.files import read_mapping
from duwang_env.core.texts import LANGUAGES, catalogue, folded
from duwang_env.kingdom_war.content_data import shipped_chinese

_TYPED_FORMS = str.maketrans("−", "-", "\ufe0e\ufe0f")  # those two pick a symbol's style


def listed_names(language: str) -> Mapping[str, str]:
    """Those of the rules' own words, and of content whose name needs other spelling."""
    return catalogue(Path(__file__).with_name("locales"), language)


def display_name(name: str, language: str, chinese: str = "") -> str:
    """`chinese` is the name that its content gives it, if any."""
    chinese = chinese or shipped_chinese().get(name, "")
    if chinese and (language == "zh" or not name.isascii()):
        return chinese
    return listed_names(language).get(name) or name.replace("_", " ").strip().title()


def id_of(text: str) -> str:
    """The name that records and figures use: deng_ai for "Deng Ai", and 邓艾 for "邓 艾"."""
    letters = "".join(each if f"a{each}".isidentifier() else " " for each in folded(text))
    # Chinese has no spaces, but a short name is often padded to the width of the others.
    return "_".join(re.sub(r"(?<=[\u3400-\u9fff]) +(?=[\u3400-\u9fff])", "", letters).split())


def key_of(text: str) -> str:
    """The same for spellings that differ in case, spaces or punctuation. A sign counts."""
    text = folded(text).translate(_TYPED_FORMS)
    letters = re.sub("[_·]", "", id_of(text))
    return "".join(re.findall(r"^[+-]", text)) + letters if letters else text


@functools.cache
def other_words() -> dict[str, dict[str, list[str]]]:
    """By topic and name."""
    topics = read_mapping(Path(__file__).with_name("sheet_words.toml"))
    return {
        topic: {name: words.split() for name, words in listed.items()}
        for topic, listed in topics.items()
    }


class Names:
    """Finds things by their own names, or by any other that people call them.

    `chinese` has each one's own name, with its Chinese name or "". Of two with the same Chinese
    name the later is found, so a user's comes before ours. `topic` adds its `other_words`.
    """

    def __init__(self, what: str, chinese: Mapping[str, str], topic: str = "") -> None:
        self._what, self.chinese = what, chinese
        others = other_words().get(topic, {})
        self.keys = {key_of(each): name for name in chinese for each in others.get(name, ())}
        for name, its_own in chinese.items():
            self.keys |= {key_of(display_name(name, each, its_own)): name for each in LANGUAGES}
        self.keys |= {key_of(name): name for name in chinese}

    def get(self, typed: str) -> str | None:
        return name if (name := id_of(typed)) in self.chinese else self.keys.get(key_of(typed))

    def __getitem__(self, typed: str) -> str:
        if (name := self.get(typed)) is None:
            in_chinese = (display_name(n, "zh", each) for n, each in self.chinese.items())
            raise unknown(self._what, typed, self.chinese if typed.isascii() else in_chinese)
        return name


def names_of(what: str, things: Iterable[object], topic: str = "") -> Names:
    """Of generals, skills or kinds of card."""
    return Names(what, {vars(each)["name"]: vars(each)["chinese"] for each in things}, topic)
