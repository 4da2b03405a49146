"""A guide as a page. The game words its facts and choices, and `locales/` has the rest."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING

from markdown_it import MarkdownIt
from markupsafe import Markup

from duwang_agents.guides.guide import NO_LIMIT, Condition, Guide, Rule
from duwang_agents.guides.vocabulary import Vocabulary, vocabulary_of
from duwang_env.core.errors import one_line
from duwang_env.core.texts import catalogue
from duwang_training.reports.page import render
from duwang_training.reports.words import Words

if TYPE_CHECKING:
    from duwang_training.guides.explain import ExplainResult

_CATALOGUE = Path(__file__).with_name("locales")


def _code(text: str) -> str:
    """A user's text as a code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{one_line(text)}{pad}{fence}"


class Wording(Words):
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        texts = catalogue(_CATALOGUE, language) | catalogue(vocabulary.texts, language)
        super().__init__(language, texts)
        self._vocabulary = vocabulary

    def _condition(self, condition: Condition) -> str:
        fact, low, high = condition
        if fact in self._vocabulary.flags:
            return self(f"flags.{fact}.{'yes' if low else 'no'}")
        if low == high:
            form = "exactly" if low else "none"
        else:
            form = "at_least" if high == NO_LIMIT else "between" if low else "at_most"
        key = f"counts.{fact}"
        if key not in self:  # it has a singular and a plural
            key += ".one" if (low if high == NO_LIMIT else high) == 1 else ".other"
        return self(key, n=self(f"amounts.{form}", low=low, high=high))

    def rules(self, kind: str, rules: list[Rule]) -> list[str]:
        return [self._rule(kind, rule, n == len(rules)) for n, rule in enumerate(rules, 1)]

    def _rule(self, kind: str, rule: Rule, is_last: bool) -> str:
        if (own := f"kinds.{kind}.{rule.choice}") in self:
            text = self(own)
        else:
            text = self(f"kinds.{kind}.do", card=self(f"cards.{rule.choice}"))
        if rule.percent < 100:
            text = self("rule.mixed", percent=rule.percent, do=text)
        if rule.conditions:
            *rest, conditions = map(self._condition, rule.conditions)
            if rest:
                conditions = self("rule.comma").join(rest) + self("rule.and") + conditions
            text = self("rule.if", conditions=conditions, do=text)
        elif rule.percent == 100 and not is_last:
            text = self("rule.if_you_can", do=text)
        return text[0].upper() + text[1:] + self("rule.end")

    def terms(self, guide: Guide) -> list[str]:
        """The definitions that its rules need."""
        rules = [rule for each in guide.lists.values() for rule in each]
        used = {rule.choice for rule in rules}
        used |= {condition.fact for rule in rules for condition in rule.conditions}
        terms = self._vocabulary.terms.items()
        return [self(f"terms.{term}") for term, names in terms if used.intersection(names)]


def markdown(guide: Guide, result: "ExplainResult", language: str) -> str:
    vocabulary = vocabulary_of(result.game)
    words = Wording(vocabulary, language)
    changes = [f"{name} = {json.dumps(value)}" for name, value in result.game.changes().items()]
    names = {
        "agent": _code(result.agent),
        "baseline": _code(result.baseline),
        "count": result.rule_count,
        "games": f"{result.games:,}",
        "seed": result.seed,
        "rules": words("list.comma").join(map(_code, changes)),
    }

    def say(key: str) -> str:
        return words(key, **names)

    def table(heading: str, rows: dict[str, str]) -> str:
        lines = (f"| {name} | {figure} |" for name, figure in rows.items())
        return "\n".join([say(heading), "|---|---|", *lines])

    sections = [
        f"### {say(f'kinds.{kind}.title')}\n\n"
        + "\n".join(f"{n}. {text}" for n, text in enumerate(words.rules(kind, rules), 1))
        for kind in vocabulary.kinds
        if (rules := guide.lists.get(kind))
    ]
    if terms := words.terms(guide):
        sections += [f"## {say('terms_heading')}", "\n".join(f"- {each}" for each in terms)]
    rates = {
        say(name): words.figure(getattr(result, name), "share")
        for name in ("win_rate", "win_rate_against_agent", "agent_win_rate")
    }
    costs = {
        say(f"kinds.{kind}.title"): words.figure(cost, "points")
        for kind, cost in result.costs.items()
    }
    parts = [
        f"# {say('title')}",
        say("source") + say("changed" if changes else "unchanged") + say("cards_are"),
        *(_code(words("mismatch.plain", how=each)) for each in result.mismatches),
        say("how_to_read"),
        say("otherwise"),
        f"## {say('rules_heading')}",
        *sections,
        f"## {say('worth_heading')}",
        say("baseline_is"),
        table("rates_table", rates),
        say("costs"),
        table("costs_table", costs),
        say("method"),
    ]
    return "\n\n".join(parts) + "\n"


def html(text: str, language: str) -> str:
    """The same page, laid out to be printed."""
    heading, body = text.split("\n", 1)
    body = MarkdownIt("commonmark", {"html": False}).enable("table").render(body)
    title = heading.removeprefix("# ")
    return render("guide.html", title=title, body=Markup(body), language=language)
