"""Wording a report, in English or Chinese. Code gives a key and plain values, and never a sentence.

A catalogue is a folder with a TOML file for each language. In its texts, a field's format says
how the value is written: `{rate:share}`, `{cost:points}`, `{turns:number}`, `{mechanic:name}`, or
any of Python's own. A `+` before one of the first three marks a change. A list is written as a
list, and a `Phrase` by its own key. Any other text stays as it is.
"""

import dataclasses
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from duwang_env.core.errors import one_of
from duwang_env.core.texts import LANGUAGES, Phrase, catalogue
from duwang_training.stats.intervals import Estimate

_CATALOGUE = Path(__file__).with_name("locales")


@dataclass(frozen=True)
class Finding(Phrase):
    """What the figures support. `Words.findings` fills in its `claim` and its `evidence`."""

    claim: str = ""
    evidence: str = ""


class Words(string.Formatter):
    """`texts` are a game's own, by dotted key. Those under `names.` name its parts."""

    def __init__(self, language: str = "en", texts: Mapping[str, str] | None = None) -> None:
        one_of("lang", language, LANGUAGES)
        self.language, self._texts = language, catalogue(_CATALOGUE, language) | dict(texts or {})

    def __call__(self, key: str, /, **values: object) -> str:
        return self.vformat(self._texts[key], (), values)

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        return [
            dataclasses.replace(
                each,
                claim=self(f"findings.{each.key}.claim", **each.values),
                evidence=self(f"findings.{each.key}.evidence", **each.values),
            )
            for each in findings
        ]

    def name(self, name: str) -> str:
        return self._texts.get(f"names.{name}", name.replace("_", " "))

    def listed(self, items: list[str]) -> str:
        if len(items) < 2:
            return "".join(items)
        return self("list.all", first=self("list.comma").join(items[:-1]), last=items[-1])

    def figure(self, estimate: Estimate | None, unit: str, *, change: bool = False) -> str:
        if estimate is None:
            return self("figure.never")
        if unit == "share" and not change:
            scale, style = 1, estimate._percent_style()
        elif unit == "number":
            scale, style = 1, ".2f" if abs(estimate.value) < 10 else ".1f"
        else:
            unit, scale, style = "points", 100, ".1f"
        sign = "+" if change else ""
        return self(
            f"figure.{unit}",
            value=format(scale * estimate.value, f"{sign}z{style}"),
            # An end that rounds to zero keeps its sign, which says whether zero is inside.
            low=format(scale * estimate.low, sign + style),
            high=format(scale * estimate.high, sign + style),
        )

    def format_field(self, value: object, format_spec: str) -> str:
        if isinstance(value, Mapping):  # as a stored report holds it
            value = Phrase(**value) if "key" in value else Estimate(**value)
        if isinstance(value, list | tuple):
            return self.listed([self.format_field(each, format_spec) for each in value])
        if isinstance(value, Phrase):
            return self(value.key, **value.values)
        if value is None or isinstance(value, Estimate):
            return self.figure(value, format_spec.lstrip("+"), change=format_spec.startswith("+"))
        return self.name(str(value)) if format_spec == "name" else format(value, format_spec)
