"""What a report on Kingdom War says and shows, beyond what it would for any game."""

from collections.abc import Mapping
from pathlib import Path
from typing import cast

from duwang_env.core.texts import Phrase, catalogue
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import CardKind, General, Skill
from duwang_env.kingdom_war.engine.seat import MARKERS
from duwang_env.kingdom_war.names import display_name
from duwang_training.games.kingdom_war.lab import card_report, card_worth
from duwang_training.games.kingdom_war.lab.cards import card_kinds
from duwang_training.games.kingdom_war.lab.generals import GeneralReport, SkillUse
from duwang_training.games.kingdom_war.lab.tally import groups_of
from duwang_training.games.kingdom_war.lab.trials import POSTS
from duwang_training.lab.figures import Section
from duwang_training.lab.findings import remedy, verdict
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding
from duwang_training.stats.seed_estimates import SeedEstimate

_CATALOGUE = Path(__file__).with_name("locales")
_AVERAGE = "roster.mean_worth"
_ENDS = 3  # of a ranking, those named in a finding

Worths = dict[str, SeedEstimate]  # by name, the highest first
Columns = dict[str, str | Mapping[str, object]]


def texts(content: Content, language: str) -> dict[str, str]:
    """The catalogue, and the content under the names that it has at the table."""
    own, kingdoms = catalogue(_CATALOGUE, language), content.to_dict().get("kingdoms", {})
    things: list[Skill | CardKind | General] = [*content.skills, *content.kinds.values()]
    chinese = {each.name: each.chinese for each in (*things, *content.generals)}
    chinese = content._chinese_words | chinese
    for word in (*groups_of(content)["faction"], "last_stand", "gift"):
        chinese[word] = kingdoms.get(word, {}).get("chinese", "")
    names = {name: display_name(name, language, each) for name, each in chinese.items()}
    for marker in MARKERS:
        names[f"{marker}_marker"] = own["marker"].format(name=display_name(marker, language))
    return {f"names.{name}": each for name, each in names.items()} | own


def findings(studied: Measured, content: Content) -> list[Finding]:
    if card_worth.priced(studied):
        return card_report.findings(studied, content)
    found = [each for name in _named(studied) for each in _general_findings(studied, name)]
    return found + _roster_findings(studied) if _AVERAGE in studied.units else found


def _generals(studied: Measured) -> Mapping[str, GeneralReport]:
    return cast(Mapping[str, GeneralReport], studied.generals)


def _named(studied: Measured) -> list[str]:
    return [each.removeprefix("general.") for each in studied.named if studied.generals]


def _worths(studied: Measured, prefix: str) -> Worths:
    """Of the generals whose names follow `prefix` in a figure's."""
    found = {name: studied.estimates.get(f"{prefix}.{name}.worth") for name in studied.generals}
    known = {name: each for name, each in found.items() if each}
    return dict(sorted(known.items(), key=lambda pair: -pair[1].value))


def _ranking(worths: Worths, usual: SeedEstimate) -> dict[str, object]:
    """The two ends, and those that are clearly apart from the usual worth."""
    listed = [Phrase("ranked", {"name": n, "worth": each.interval()}) for n, each in worths.items()]
    verdicts = {name: verdict(each - usual, len(worths)) for name, each in worths.items()}
    sides = {side: [n for n in worths if verdicts[n] == side] for side in ("above", "below")}
    sides = {side: names for side, names in sides.items() if names}
    clear = Phrase(f"clear.{'_'.join(sides) or 'none'}", {"count": len(worths), **sides})
    count = min(_ENDS, len(worths) // 2)
    return {"highest": listed[:count], "lowest": listed[::-1][:count], "clear": clear}


def _general_findings(studied: Measured, name: str) -> list[Finding]:
    own, prefix = _generals(studied)[name], f"general.{name}"
    skills = [_skill_finding(studied, name, skill, use) for skill, use in own.skills.items()]
    if not (worth := studied.estimates[f"{prefix}.worth"]):
        key = "worth.too_few" if own.tested else "worth.not_tested"
        return [Finding(key, {"general": name}, "answer"), *skills]
    values: dict[str, object] = {"general": name, "worth": worth.interval(), "deals": own.deals}
    for figure in ("win_rate", "plain_win_rate"):
        values[figure] = studied.figures[f"{prefix}.{figure}"]
    comparisons = len(studied.named)
    judged, settle = verdict(worth, comparisons), remedy(studied.plan, worth, comparisons)
    values = {"general": name, "worth": worth.interval(), "paired": Phrase("paired", values)}
    found = [Finding(f"worth.{judged}", values | {"remedy": settle}, "answer")]
    if own.standing and (average := studied.estimates.get(_AVERAGE)):
        judged = verdict(worth - average, comparisons)
        values = {
            "general": name,
            "rank": own.standing.rank,
            "of": own.standing.of,
            "verdict": Phrase(f"standing.{judged}"),
            "gap": (worth - average).interval(),
            "stronger": len(own.standing.clearly_above),
            "weaker": len(own.standing.clearly_below),
        }
        found.append(Finding("standing", values, "answer"))
    beside = _worths(studied, f"{prefix}.with")
    if len({each.value for each in beside.values()}) > 1:
        found.append(Finding("partners", {"general": name} | _ranking(beside, worth)))
    return found + skills


def _skill(general: str, skill: str) -> Phrase:
    """Most of the standard skills go by their general's name."""
    key = "skill.own" if skill == general else "skill.named"
    return Phrase(key, {"general": general, "skill": skill})


def _skill_finding(studied: Measured, general: str, skill: str, use: SkillUse) -> Finding:
    values = {
        "skill": _skill(general, skill),
        "offered": use.offered,
        "used": use.used,
        "share": studied.figures[f"general.{general}.skill.{skill}.use"],
    }
    return Finding(f"skill.{use.status}", values)


def _roster_findings(studied: Measured) -> list[Finding]:
    generals, worths = _generals(studied), _worths(studied, "general")
    found = [Finding("roster.too_few", {}, "detail" if studied.named else "answer")]
    if (average := studied.estimates[_AVERAGE]) and len(worths) > 1:
        values = {"average": average.interval()} | _ranking(worths, average)
        found = [Finding("roster.ranked", values, found[0].role)]
        if hp := studied.estimates["roster.hp_worth"]:
            found.append(Finding("roster.hp", {"worth": hp.interval()}, found[0].role))
        if unranked := sum(each.tested for each in generals.values()) - len(worths):
            found.append(Finding("roster.unranked", {"count": unranked}))
    for status in ("not tested", "declined"):
        unused = {
            skill: _skill(name, skill)
            for name, general in generals.items()
            for skill, use in general.skills.items()
            if use.status == status
        }
        if unused:
            found.append(Finding(f"skills.{status}", {"skills": list(unused.values())}))
    return found


def sections(studied: Measured, content: Content) -> list[Section]:
    columns = {name: f"card.{{row}}.{name}" for name in ("uses", "recasts", "discarded")}
    cards = Section("cards", card_kinds(content), columns, ranked=True)
    if card_worth.priced(studied):
        return [*card_report.sections(studied, content), cards]
    if studied.generals:
        return [*_worth_sections(studied), _skills_section(studied), cards]
    average, found = studied.figures["win_rate"], []
    for group, members in groups_of(content).items():
        columns = {name: f"{group}.{{row}}.{name}" for name in ("win_rate", "seats")}
        even, lead = average.value if average else None, group == "faction"
        found.append(Section(group, members, columns, "bars", ranked=True, even=even, lead=lead))
    columns = {name: f"{{row}}.{name}" for name in ("games_with", "per_game")}
    return [*found, Section("concepts", studied.lab.counters, columns, "bars", ranked=True), cards]


def _worth_sections(studied: Measured) -> list[Section]:
    generals, named, found = _generals(studied), _named(studied), []
    if named:
        parts = ["worth", *(f"as_{post}.worth" for post in POSTS)]
        rows = [f"general.{name}.{part}" for name in named for part in parts]
        found.append(Section("named", [*rows, _AVERAGE], {"worth": "{row}"}, "bars", lead=True))
    for name in named:
        columns = {each: f"general.{name}.with.{{row}}.{each}" for each in ("worth", "win_rate")}
        values = {"general": name}
        found.append(Section("partners", list(generals), columns, values=values, ranked=True))
    ranks = {name: _rank(each) for name, each in generals.items()}
    roster: Columns = {"worth": "general.{row}.worth", "rank": ranks}
    return [*found, Section("roster", list(generals), roster, "bars", ranked=True, lead=not named)]


def _rank(general: GeneralReport) -> int | Phrase:
    if general.standing:
        return general.standing.rank
    return Phrase("status.too few games" if general.tested else "status.not tested")


def _skills_section(studied: Measured) -> Section:
    uses = {
        f"general.{name}.skill.{skill}": use
        for name, general in _generals(studied).items()
        for skill, use in general.skills.items()
    }
    columns: Columns = {
        "offered": {row: use.offered for row, use in uses.items()},
        "use": "{row}.use",
        "status": {row: Phrase(f"status.{use.status}") for row, use in uses.items()},
    }
    return Section("skills", list(uses), columns)
