"""The report on what generals are worth."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.games.kingdom_war.cards import card_kinds
from duwang_training.games.kingdom_war.control import Control, compare, difference, mismatches_of
from duwang_training.games.kingdom_war.results import WarResult
from duwang_training.games.kingdom_war.worth import (
    SkillUse,
    Study,
    games_for,
    named_generals,
    planned,
)
from duwang_training.lab.figures import POINTS, Figure, written
from duwang_training.lab.leftovers import Files, files_line, report_run
from duwang_training.reports import render
from duwang_training.reports.findings import (
    FEWEST_GAMES,
    Finding,
    bullets,
    listed,
    too_few_games,
    words,
)
from duwang_training.reports.tables import csv_table
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]
_ENDS = 3  # of a ranking, those named in a finding
_MOST_SKILLS = 20  # named in a finding


@dataclass(frozen=True)
class Standing:
    rank: int  # 1 for the highest worth
    of: int  # the generals that have a worth
    clearly_above: list[str]  # those that it beats, corrected for their number
    clearly_below: list[str]


@dataclass(frozen=True)
class GeneralReport:
    tested: bool  # false if it has skills, and none was ever used
    deals: int  # paired ones; 0 unless it was named
    standing: Standing | None
    skills: dict[str, SkillUse]


@dataclass(frozen=True, kw_only=True)
class WorthResult(WarResult):
    """The result of `balance` with a `general`.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`.
        figures: An `Estimate` by name, such as "general.cao_cao.worth", or None if it was not
            tested or has too few games.
        named: The generals that played paired deals.
        generals: For the whole roster, the best first: whether each was `tested`, its paired
            `deals`, its `standing`, and for each of its `skills` the times `offered` and `used`,
            the adaptation's `tries` and `tactic`, and a `status`.
        games: Those measured, which leaves out the adaptation's.
        control: If one was asked for, its `options`, `content` and `figures`, and the
            `differences`.
        report: The page. The JSON, the CSV and the chart are beside it.
    """

    FORMAT = "kingdom-war-worth/1"

    agent: str
    games: int
    named: list[str]
    findings: list[Finding]
    figures: Figures
    generals: dict[str, GeneralReport]
    control: Control | None
    report: Path

    def __str__(self) -> str:
        return "\n".join([*bullets(self.findings), "", files_line(self.report)])


def _points(estimate: Estimate) -> str:
    return written(estimate, POINTS, change=True)


def _brief(worths: Sequence[tuple[str, Estimate]]) -> str:
    return listed([f"{words(name)} ({100 * each.value:+z.0f})" for name, each in worths])


def _ranked(figures: Figures, prefix: str) -> dict[str, Estimate]:
    """The worths of the names that follow `prefix`, the highest first."""
    pattern = re.compile(rf"{re.escape(prefix)}(\w+)\.worth")
    found = {
        at[1]: each for name, each in figures.items() if each and (at := pattern.fullmatch(name))
    }
    return dict(sorted(found.items(), key=lambda pair: -pair[1].value))


def _standing(name: str, worths: dict[str, Estimate]) -> Standing:
    others = [each for each in worths if each != name]
    gaps = {each: difference(worths[name], worths[each], len(others)) for each in others}
    above, below = [n for n in gaps if gaps[n].low > 0], [n for n in gaps if gaps[n].high < 0]
    return Standing(list(worths).index(name) + 1, len(worths), above, below)


def _outliers(worths: dict[str, Estimate], usual: Estimate, of: str) -> str:
    gaps = {name: difference(each, usual, len(worths)) for name, each in worths.items()}
    sides = {
        "above": [words(name) for name, gap in gaps.items() if gap.low > 0],
        "below": [words(name) for name, gap in gaps.items() if gap.high < 0],
    }
    clear = [f"clearly {side} {of}: {listed(names)}" for side, names in sides.items() if names]
    verdict = "; ".join(clear) or f"none differs clearly from {of}, so the order may be luck"
    return f"Corrected for the {len(worths)} compared, {verdict}."


def _ends(worths: dict[str, Estimate]) -> tuple[str, str]:
    ranked, count = list(worths.items()), min(_ENDS, len(worths) // 2)
    return _brief(ranked[:count]), _brief(ranked[::-1][:count])


def _skill_finding(name: str, use: SkillUse, share: Estimate | None) -> Finding:
    skill = f"Its skill {words(name)}"
    if use.status == "not tested":
        return Finding(
            f"{skill} was not tested.", f"It was never used, in {use.offered:,} chances."
        )
    tried = f"After {use.tries:,} tries, the players" if use.tries else ""
    way = f"took the tactic: {use.tactic}" if use.tactic else "kept the agent's own way"
    evidence = f"{tried} {way}." if tried else ""
    if use.status == "declined":
        claim = f"{skill} was tried, and then declined in all {use.offered:,} chances."
        return Finding(claim, f"{evidence} A better player may find a use for it.")
    assert share
    claim = f"{skill} was used in {use.used:,} of {use.offered:,} chances, {share.percent()}."
    return Finding(claim, evidence)


def _general_findings(name: str, own: GeneralReport, figures: Figures) -> list[Finding]:
    prefix, title = f"general.{name}.", words(name).title()
    skills = [
        _skill_finding(n, s, figures[f"{prefix}skill.{n}.use"]) for n, s in own.skills.items()
    ]
    if not own.tested:
        return [Finding(f"{title} was not tested.", "None of its skills was ever used."), *skills]
    real, plain = (figures[f"{prefix}{each}win_rate"] for each in ("", "plain_"))
    if not ((worth := figures[f"{prefix}worth"]) and real and plain):
        return [Finding(f"{title} has too few deals for a worth.", ""), *skills]
    posts = {post: figures[f"{prefix}as_{post}.worth"] for post in ("main", "deputy")}
    evidence = f"Over {own.deals:,} deals its seat wins {real.value:.1%}, and with a plain general"
    evidence += f" {plain.value:.1%}."
    evidence += "".join(f" As {post}: {_points(each)}." for post, each in posts.items() if each)
    findings = [Finding(f"{title} is worth {_points(worth)} of win rate.", evidence)]
    if own.standing and (usual := figures["roster.mean_worth"]):
        at, gap = own.standing, difference(worth, usual, 1)
        side = "above" if gap.low > 0 else "below" if gap.high < 0 else "not clearly different from"
        claim = f"It ranks {at.rank} of {at.of}, and is {side} the average general."
        weaker, stronger = (len(each) or "none" for each in (at.clearly_above, at.clearly_below))
        evidence = f"The gap is {_points(gap)}. Of the other generals, it is clearly stronger than"
        findings.append(Finding(claim, f"{evidence} {weaker}, and clearly weaker than {stronger}."))
    beside = _ranked(figures, f"{prefix}with.")
    if len({each.value for each in beside.values()}) > 1:
        claim = "It adds most beside {}, and least beside {}.".format(*_ends(beside))
        findings.append(Finding(claim, _outliers(beside, worth, "its overall worth")))
    return findings + skills


def _roster_findings(generals: dict[str, GeneralReport], figures: Figures) -> list[Finding]:
    worths, usual = _ranked(figures, "general."), figures["roster.mean_worth"]
    findings = [Finding("There are too few games to rank the roster.", "")]
    if usual and len(worths) > 1:
        claim = f"The average general is worth {_points(usual)}."
        evidence = "The highest are {}, and the lowest {}. ".format(*_ends(worths))
        findings = [Finding(claim, evidence + _outliers(worths, usual, "the average"))]
    if worths and (unranked := sum(each.tested for each in generals.values()) - len(worths)):
        claim = f"There are too few games to rank {unranked} of the generals."
        findings.append(Finding(claim, "Play more, with --games."))
    unused = {"not tested": "never used, and so not tested", "declined": "tried and then declined"}
    for status, claim in unused.items():
        held = (pair for each in generals.values() for pair in each.skills.items())
        if skills := list(dict.fromkeys(words(name) for name, s in held if s.status == status)):
            if len(skills) > _MOST_SKILLS:
                skills[_MOST_SKILLS:] = [f"{len(skills) - _MOST_SKILLS} more, in the report"]
            findings.append(Finding(f"Some skills were {claim}:", f"{listed(skills)}."))
    return findings


def _generals(study: Study, figures: Figures) -> dict[str, GeneralReport]:
    worths = _ranked(figures, "general.")
    reports = {
        each.name: GeneralReport(
            study.tested(each),
            len(study.pairs.get(each.name, ())),
            _standing(each.name, worths) if each.name in worths else None,
            study.skills(each),
        )
        for each in study.generals
    }
    return {name: reports[name] for name in (*worths, *reports)}


def worth_report(
    players: Sequence[Any],
    general: object,
    out: PathLike | None,
    preset: str,
    games: int | None,
    seed: int,
    place: dict[str, Any],
) -> WorthResult:
    """`players` holds the `GuardedAgent` for the game, and then that for any control."""
    player: GuardedAgent = players[0]
    named, *_ = [named_generals(each.game.content, general) for each in players]
    plan = planned(preset, games, named=bool(named))
    setups = [each.game.setup() for each in players]
    request = setups, player.name, player.fingerprint(), named, plan, seed
    with report_run(out, "balance", request, **place) as run:
        study = Study(player, named, plan, seed).run(run.jobs)
        measured = study.figures()
        figures = {name: each.estimate for name, each in measured.items()}
        generals, control = _generals(study, figures), None
        behind = min(map(len, study.pairs.values()), default=study.games)
        findings = too_few_games(behind, games_for(FEWEST_GAMES) if named else FEWEST_GAMES)
        for name in named:
            findings += _general_findings(name, generals[name], figures)
        for other in players[1:]:
            theirs = Study(other, named, plan, derive(seed, "control")).run(run.jobs).figures()
            main = [f"general.{name}.worth" for name in named or generals]
            control, changes = compare(measured, theirs, other.game, main)
            findings += changes
        result = WorthResult(
            game=player.game,
            seed=seed,
            mismatches=mismatches_of(players),
            agent=player.name,
            games=study.games,
            named=named,
            findings=findings + _roster_findings(generals, figures),
            figures=figures,
            generals=generals,
            control=control,
            report=run.report,
        )
        run.write(result, _files(result, measured, card_kinds(study.game.content)))
    return result


def _files(result: WorthResult, measured: dict[str, Figure], kinds: list[str]) -> Files:
    from duwang_training.reports import charts

    tables = {"studied": result.figures}
    if result.control:
        tables |= {"control": result.control.figures, "change": dict(result.control.differences)}
    rows = [
        ({"arm": table, "figure": name}, figure)
        for table, figures in tables.items()
        for name, figure in figures.items()
    ]
    plots = {}
    if worths := _ranked(result.figures, "general."):
        plots["roster"] = charts.signed_bars(worths, "Win rate over a plain general's, in points")
    partners = {name: _ranked(result.figures, f"general.{name}.with.") for name in result.named}
    values = {"result": result, "plots": plots, "partners": partners}
    page = render("worth.html", __package__, kinds=kinds, units=measured, **values)
    return {"report.html": page, "report.csv": csv_table(rows), **charts.files(plots)}
