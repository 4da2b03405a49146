"""The manual's tables that are made from the code. Run this file to rewrite them."""

import inspect
import re
import typing
from collections.abc import Generator

import doc_reference
from duwang_agents.duwang.restrictions import RESTRICTIONS
from duwang_env import load_game
from duwang_env.duwang.engine.layout import FIELDS, SLICES
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war_v0 import Content, effects
from duwang_training.lab.game import lab_of
from helpers import ROOT
from presenting import war_narrator

CONTENT = Content.standard()
ENGLISH, CHINESE = (war_narrator(CONTENT, language) for language in ("en", "zh"))


def observation():
    yield "slice", "columns", "divided by", "meaning"
    for name, meaning, width, divisor, _ in FIELDS:
        columns = f"{SLICES[name].start}" + f":{SLICES[name].stop}" * (width > 1)
        yield f"`{name}`", columns, divisor if divisor > 1 else "", meaning


def war_observation():
    yield "field", "columns", "shape", "meaning"
    layout = layout_of(CONTENT)
    for name, field in layout.fields.items():
        place, shape = layout.slices[name], f"{'8 × ' * field.by_seat}{len(field.labels)}"
        yield f"`{name}`", f"{place.start}:{place.stop}", shape, field.meaning


def _names(name):
    return f"{ENGLISH.name(name)} {CHINESE.name(name)}"


def war_cards():
    yield "card", "copies", "effect"
    for name, faces in CONTENT.to_dict()["deck"].items():
        yield _names(name), f"`{' '.join(faces)}`", ENGLISH.words(f"text.{name}")


def war_generals():
    yield "general", "faction", "HP", "companions", "skill"
    for each in CONTENT.generals:
        yield (
            _names(each.name) + " (f)" * each.female,
            "/".join(map(ENGLISH.name, each.factions)),
            each.hp,
            ", ".join(map(ENGLISH.name, sorted(each.companions))),
            ENGLISH.words(f"text.{each.name}"),
        )


def classic_generals():
    content = Content.classic()
    english, chinese = (war_narrator(content, language) for language in ("en", "zh"))
    yield "general", "kingdom", "HP", "companions", "skills"
    for each in sorted(content.generals, key=lambda g: content.kingdoms.index(g.factions[0])):
        texts = (f"**{s.name}** {s.chinese}: {english.explain(str(s))}" for s in each.skills)
        yield (
            f"{english.name(each.name)} {chinese.name(each.name)}" + " (f)" * each.female,
            english.name(each.factions[0]),
            each.hp,
            ", ".join(map(english.name, sorted(each.companions))),
            " ".join(texts),
        )


def war_effects():
    yield "effect", "`yield from`", "does"
    for name in effects.__all__:
        effect = getattr(effects, name)
        given = inspect.signature(effect).parameters.values()
        bare = inspect.Signature([each.replace(annotation=each.empty) for each in given])
        returns = typing.get_origin(inspect.signature(effect).return_annotation)
        asks = "yes" if returns is Generator else ""
        yield f"`{name}{bare}`", asks, " ".join(effect.__doc__.split())


def restrictions():
    yield "mechanic", "its restriction"
    yield from ((f"`{name}`", each.description) for name, each in RESTRICTIONS.items())


def metrics():
    yield "metric", "meaning"
    lab = lab_of(load_game())
    words = lab.words("en")
    yield from ((f"`{name}`", words.label(each.figure)) for name, each in lab.metrics().items())


TABLES = {
    restrictions: ROOT / "docs" / "lab.md",
    metrics: ROOT / "docs" / "lab.md",
    observation: ROOT / "docs" / "environments.md",
    war_observation: ROOT / "docs" / "environments.md",
    war_cards: ROOT / "docs" / "kingdom-war-cards.md",
    war_generals: ROOT / "docs" / "kingdom-war-cards.md",
    classic_generals: ROOT / "docs" / "kingdom-war-cards.md",
    war_effects: ROOT / "docs" / "kingdom-war-content.md",
    doc_reference.commands_by_game: ROOT / "docs" / "commands.md",
    doc_reference.limits: ROOT / "docs" / "commands.md",
    doc_reference.python_names: ROOT / "docs" / "python.md",
    doc_reference.settings: ROOT / "docs" / "training.md",
}
COMMANDS_PAGE = ROOT / "docs" / "commands.md"


def rewritten(table):
    """Its page, in which the table with its headings is made afresh."""
    headings, *rows = (f"| {' | '.join(map(str, row))} |\n" for row in table())
    text = "".join([headings, "|---" * (headings.count("|") - 1), "|\n", *rows])
    page = TABLES[table].read_text(encoding="utf-8")
    page, found = re.subn(rf"^{re.escape(headings)}(\|.*\n)*", lambda _: text, page, flags=re.M)
    assert found == 1
    return page


def commands_page():
    """The page, in which the list of commands is made afresh."""
    before, heading, _ = COMMANDS_PAGE.read_text(encoding="utf-8").partition("## Every command\n")
    assert heading
    return before + heading + doc_reference.every_command()


if __name__ == "__main__":
    COMMANDS_PAGE.write_text(commands_page(), encoding="utf-8")
    for table, path in TABLES.items():
        path.write_text(rewritten(table), encoding="utf-8")
