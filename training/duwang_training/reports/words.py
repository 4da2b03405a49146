"""Wording a report, in English or Chinese. Code gives a key and plain values, and never a sentence.

In a catalogue's texts, a field's format says how its value is written:

- `{x:share}`, `{x:points}`, `{x:number}`, `{x:rating}`, `{x:precise}`: a figure with its interval.
  A `+` before the unit marks a change, and a `~` before that leaves the interval out.
- `{x:name}`, or `{x:Name}` to begin a sentence: a part of the game. `{x:group}`: a kind of part,
  in the plural. `{x:term}`, or `{x:label}` with a capital: a figure's name.
- Any of Python's own.

A list is written as a list, and a `Phrase` by its own key. Any other text stays as it is.
"""

import dataclasses
import functools
import itertools
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from duwang_env.core.texts import Phrase, catalogue
from duwang_training.stats.intervals import Estimate

_CATALOGUE = Path(__file__).with_name("locales")
_MOST_LISTED = 12
_STYLES = {"rating": ".0f", "precise": ".3f"}

Role = Literal["caution", "answer", "detail"]


@dataclass(frozen=True)
class Finding:
    """What the figures support. `Words.findings` fills in its `claim` and its `evidence`.

    A report opens with the claims whose `role` is "caution" or "answer".
    """

    key: str = ""  # release 0.1.0 stored only the two sentences
    values: Mapping[str, object] = field(default_factory=dict)
    role: Role = "detail"
    claim: str = ""
    evidence: str = ""


def amount(
    estimate: Estimate | None, unit: str, *, change: bool = False, brief: bool = False
) -> Phrase:
    """A figure for a text that cannot know its unit. If `brief`, it has no interval."""
    form = ("~" if brief else "") + ("+" if change else "") + unit
    return Phrase("amount", {"figure": estimate, "form": form})


@functools.cache
def _common_texts(language: str) -> dict[str, str]:
    """`locales/` is a catalogue, and each folder in it is that of one topic."""
    folders = sorted(file.parent for file in _CATALOGUE.rglob("en.toml"))
    return {key: text for each in folders for key, text in catalogue(each, language).items()}


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


class Words(string.Formatter):
    """`texts` are a game's own, by dotted key. Those under `names.` name its parts."""

    def __init__(self, language: str = "en", texts: Mapping[str, str] | None = None) -> None:
        self.language, self._texts = language, _common_texts(language) | dict(texts or {})

    def __call__(self, key: str, /, **values: object) -> str:
        return self.vformat(self._texts[key], (), values)

    def __contains__(self, key: str) -> bool:
        return key in self._texts

    def findings(self, findings: Iterable[Finding]) -> list[Finding]:
        """Worded, with the cautions first and then the answer."""
        worded = (self._worded(each) if each.key else each for each in findings)
        return sorted(worded, key=lambda each: get_args(Role).index(each.role))

    def _worded(self, finding: Finding) -> Finding:
        claim, evidence = (
            self(f"findings.{finding.key}.{part}", **finding.values).strip()
            for part in ("claim", "evidence")
        )
        if finding.values.get("unproven"):
            claim = self("unproven.claim", claim=claim[:1].lower() + claim[1:])
        return dataclasses.replace(finding, claim=claim, evidence=evidence)

    def columns(self, *keys: str) -> list[str]:
        return [self(f"columns.{each}") for each in keys]

    def name(self, name: str) -> str:
        return self._texts.get(f"names.{name}", name.replace("_", " "))

    def group(self, name: str) -> str:
        return self._texts.get(f"groups.{name}", self.name(name))

    def label(self, figure: str) -> str:
        return _capitalized(self.term(figure))

    def term(self, figure: str) -> str:
        """By `figures.NAME`, where "*" may stand for one or two parts of the dotted name.

        The text gets those as `name` and `other`. Failing that, the label is the parts' names.
        """
        parts = figure.split(".")
        places = range(len(parts))
        for starred in (each for n in range(3) for each in itertools.combinations(places, n)):
            pattern = ".".join("*" if at in starred else parts[at] for at in places)
            if (key := f"figures.{pattern}") in self:
                names = zip(("name", "other"), (parts[at] for at in starred), strict=False)
                return self(key, **{which: self.name(n) for which, n in names})
        return self("list.parts").join(map(self.name, parts))

    def listed(self, items: list[str]) -> str:
        if len(items) < 2:
            return "".join(items)
        if len(items) > _MOST_LISTED + 1:
            items = [*items[:_MOST_LISTED], self("list.more", count=len(items) - _MOST_LISTED)]
        return self("list.all", first=self("list.comma").join(items[:-1]), last=items[-1])

    def figure(
        self, estimate: Estimate | None, unit: str, *, change: bool = False, brief: bool = False
    ) -> str:
        if estimate is None:
            return self("figure.never")
        if unit == "share" and not change:
            scale, style = 1, estimate._percent_style()
        elif unit in _STYLES:
            scale, style = 1, _STYLES[unit]
        elif unit == "number":
            scale, style = 1, ".2f" if abs(estimate.value) < 10 else ".1f"
        else:
            unit, scale, style = "points", 100, ".1f"
        sign = "+" if change else ""
        value = format(scale * estimate.value, f"{sign}z{style}")
        if unit == "points":
            value = self("figure.points", value=value)
        # An end that rounds to zero keeps its sign, which says whether zero is inside.
        low, high = (format(scale * end, sign + style) for end in (estimate.low, estimate.high))
        if brief or float(low.rstrip("%")) == float(high.rstrip("%")):  # it is exact, as written
            return value
        return self("figure.interval", value=value, low=low, high=high)

    def format_field(self, value: object, format_spec: str) -> str:
        if format_spec == "Name":
            return _capitalized(self.format_field(value, "name"))
        if isinstance(value, Mapping):  # as a stored report holds it
            value = Phrase(**value) if "key" in value else Estimate(**value)
        if isinstance(value, list | tuple):
            return self.listed([self.format_field(each, format_spec) for each in value])
        if isinstance(value, Phrase):
            return self(value.key, **value.values)
        if value is None or isinstance(value, Estimate):
            unit = format_spec.removeprefix("unit ").lstrip("~+")
            return self.figure(value, unit, change="+" in format_spec, brief="~" in format_spec)
        if format_spec in ("name", "group", "label", "term"):
            return str(getattr(self, format_spec)(str(value)))
        return format(value, format_spec)
