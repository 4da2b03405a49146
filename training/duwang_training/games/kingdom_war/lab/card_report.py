"""What a report says and shows of the cards that were priced."""

from duwang_env.core.texts import Phrase
from duwang_env.kingdom_war.content import Content
from duwang_training.games.kingdom_war.lab.card_worth import AVERAGE, course_of, priced
from duwang_training.games.kingdom_war.lab.cards import card_kinds
from duwang_training.lab.figures import Section
from duwang_training.lab.findings import remedy, verdict
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding, amount

_NARROW = 0.015  # a card that is surely worth less than this has "no measurable worth"
_ENDS = 3  # of the deck's ranking, those named in a finding


def _named(studied: Measured) -> list[str]:
    return priced(studied) if studied.named else []


def findings(studied: Measured, content: Content) -> list[Finding]:
    found = []
    for kind in _named(studied):
        found += [_worth_finding(studied, kind), _presence_finding(studied, content, kind)]
    return [*found, _deck_finding(studied, card_kinds(content))]


def _worth_finding(studied: Measured, kind: str) -> Finding:
    if not (worth := studied.estimates[f"card.{kind}.worth"]):
        return Finding("card.too_few", {"card": kind}, "answer")
    comparisons = len(studied.named)
    values = {"card": kind, "worth": worth.interval()}
    details = {
        "measured": Phrase("card_measured", values | {"average": studied.figures[AVERAGE]}),
        "remedy": remedy(studied.plan, worth, comparisons, _NARROW),
    }
    return Finding(f"card.{verdict(worth, comparisons, _NARROW)}", values | details, "answer")


def _presence_finding(studied: Measured, content: Content, kind: str) -> Finding:
    names, changes = course_of(content), []
    for name in names:
        effect = studied.estimates[f"card.{kind}.effect.{name}"]
        if effect and verdict(effect, len(names)) in ("above", "below"):
            ends = {key: f"card.{kind}.{key}.{name}" for key in ("with", "without")}
            values = {
                key: amount(studied.figures[each], studied.units[each].name, brief=True)
                for key, each in ends.items()
            }
            changes.append(Phrase("card_change", {"figure": name, **values}))
    key = "card.presence" if changes else "card.no_presence"
    return Finding(key, {"card": kind, "changes": changes}, "answer")


def _deck_finding(studied: Measured, kinds: list[str]) -> Finding:
    worths = {kind: each for kind in kinds if (each := studied.figures[f"card.{kind}.worth"])}
    if not (count := min(_ENDS, len(worths) // 2)):
        return Finding("deck.too_few", {}, "detail" if studied.named else "answer")
    ranked = sorted(worths, key=lambda kind: -worths[kind].value)
    listed = [Phrase("ranked", {"name": kind, "worth": worths[kind]}) for kind in ranked]
    values = {"highest": listed[:count], "lowest": listed[::-1][:count]}
    average = {"average": studied.figures[AVERAGE]}
    return Finding("deck.ranked", values | average, "detail" if studied.named else "answer")


def sections(studied: Measured, content: Content) -> list[Section]:
    found = []
    if named := _named(studied):
        rows = [*(f"card.{kind}.worth" for kind in named), AVERAGE]
        found.append(Section("card", rows, {"worth": "{row}"}, "bars", lead=True))
    for kind in named:
        columns = {each: f"card.{kind}.{each}.{{row}}" for each in ("with", "without", "effect")}
        found.append(Section("presence", course_of(content), columns, values={"card": kind}))
    kinds, columns = card_kinds(content), {"worth": "card.{row}.worth"}
    return [*found, Section("deck", kinds, columns, "bars", ranked=True, lead=not named)]
