"""A guide as a page. The game words its facts and choices, and `texts/` has the rest."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markupsafe import Markup

from duwang_agents.guides.guide import NO_LIMIT, Condition, Guide, Rule
from duwang_agents.guides.vocabulary import Vocabulary, vocabulary_of
from duwang_env.core.errors import one_line
from duwang_training.reports import render
from duwang_training.stats.intervals import Estimate

LANGUAGES = ("en", "zh")


def points(estimate: Estimate, form: str = "{} ({} to {})") -> str:
    return form.format(*(f"{100 * each:z.1f}" for each in vars(estimate).values()))


def _code(text: str) -> str:
    """A user's text as a code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " * (len(fence) > 1)
    return f"{fence}{pad}{one_line(text)}{pad}{fence}"


class Wording:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        folders = Path(__file__).with_name("texts"), vocabulary.texts
        self.common, self.game = (
            tomllib.loads((each / f"{language}.toml").read_text("utf-8")) for each in folders
        )

    def _condition(self, condition: Condition) -> str:
        fact, low, high = condition
        if fact in self.game["flags"]:
            return self.game["flags"][fact][0 if low else 1]
        if low == high:
            form = "exactly" if low else "none"
        else:
            form = "at_least" if high == NO_LIMIT else "between" if low else "at_most"
        amount = self.common["amounts"][form].format(low=low, high=high)
        forms = self.game["counts"][fact]  # for one, and then for any other number
        one = (low if high == NO_LIMIT else high) == 1
        return (forms if isinstance(forms, str) else forms[not one]).format(n=amount)

    def rules(self, kind: str, rules: list[Rule]) -> list[str]:
        return [self._rule(kind, rule, n == len(rules)) for n, rule in enumerate(rules, 1)]

    def _rule(self, kind: str, rule: Rule, is_last: bool) -> str:
        own, common = self.game["kinds"][kind], self.common["rule"]
        text = own.get(rule.choice) or own["do"].format(card=self.game["cards"][rule.choice])
        if rule.percent < 100:
            text = common["mixed"].format(percent=rule.percent, do=text)
        if rule.conditions:
            *rest, last = map(self._condition, rule.conditions)
            conditions = common["comma"].join(rest) + common["and"] * bool(rest) + last
            text = common["if"].format(conditions=conditions, do=text)
        elif rule.percent == 100 and not is_last:
            text = common["if_you_can"].format(do=text)
        return text[0].upper() + text[1:] + common["end"]

    def terms(self, text: str) -> list[str]:
        """The definitions that `text` needs. One may use only the terms that come before it."""
        needed: list[str] = []
        for term, meaning in reversed(self.game["terms"].items()):
            if term in " ".join([text, *needed]):
                needed.insert(0, meaning)
        return needed


def markdown(guide: Guide, result: Any, language: str) -> str:
    """`result` is the guide's `ExplainResult`."""
    vocabulary = vocabulary_of(result.game)
    wording = Wording(vocabulary, language)
    common, own = wording.common, wording.game
    changes = [f"{name} = {json.dumps(value)}" for name, value in result.game.changes().items()]
    names = {
        "agent": _code(result.agent),
        "baseline": _code(result.baseline),
        "count": result.rule_count,
        "games": f"{result.games:,}",
        "seed": result.seed,
        "rules": common["comma"].join(map(_code, changes)),
    }

    def say(key: str) -> str:
        return common[key].format(**names)

    def table(heading: str, rows: dict[str, str]) -> str:
        lines = (f"| {name} | {figure} |" for name, figure in rows.items())
        return "\n".join([say(heading), "|---|---|", *lines])

    sections = [
        f"### {own['kinds'][kind]['title']}\n\n"
        + "\n".join(f"{n}. {text}" for n, text in enumerate(wording.rules(kind, rules), 1))
        for kind in vocabulary.kinds
        if (rules := guide.lists.get(kind))
    ]
    terms = wording.terms("\n".join(sections))
    rates = {
        say(name): points(getattr(result, name), common["share"])
        for name in ("win_rate", "win_rate_against_agent", "agent_win_rate")
    }
    costs = {
        own["kinds"][kind]["title"]: points(cost, common["points"])
        for kind, cost in result.costs.items()
    }
    parts = [
        f"# {own['title']}",
        say("source") + say("changed" if changes else "unchanged") + own["cards_are"],
        *map(_code, result.mismatches),
        say("how_to_read"),
        own["otherwise"],
        f"## {common['rules_heading']}",
        *sections,
        *([f"## {common['terms_heading']}", "\n".join(f"- {t}" for t in terms)] if terms else []),
        f"## {common['worth_heading']}",
        own["baseline_is"].format(**names),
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
    return render("guide.html", __package__, title=title, body=Markup(body), language=language)
