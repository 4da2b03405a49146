"""The figures of a table of matchups, from the arms of its seatings, and what they support."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Mapping
from typing import get_args

from duwang_env.core.texts import Phrase
from duwang_training.lab import cautions
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import SHARE
from duwang_training.lab.findings import remedy, verdict
from duwang_training.lab.matchups import Matchups, Seating, figure_of, seatings_of, with_matchups
from duwang_training.lab.measured import Measured, Standing
from duwang_training.lab.sections import Sheet
from duwang_training.reports.charts import Bars, Chart
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Finding
from duwang_training.stats.seed_estimates import SeedEstimate

_FAIR = 0.05  # of win rate, on either side of even
_COUNTED = (".per_game", ".games_with")


def pooled(arm: Arm, matchups: Matchups, found: Mapping[Seating, Measured]) -> Measured:
    """The matchups, and each other figure as its mean over the seatings."""
    arms, seats = list(found.values()), arm.game.seats
    units = {name: unit for each in arms for name, unit in each.units.items()}
    estimates = {name: _mean(name, arms) for name in units}
    for own, other in itertools.permutations(matchups.values, 2):
        seatings = enumerate(seatings_of(own, other, seats))
        rates = [_win_rate(found[seating], seat) for seat, seating in seatings]
        estimates[figure_of(own, other)] = SeedEstimate.mean(rates)
        estimates[f"{figure_of(own, other)}.first"] = rates[0]
    # The report gives the cautions and the method of the arm that has most to doubt.
    worst = max(arms, key=_doubt)
    return dataclasses.replace(
        worst,
        lab=with_matchups(arm.lab, matchups),
        plan=dataclasses.replace(worst.plan, matchups=matchups),
        estimates=estimates,
        units=dict.fromkeys(estimates, SHARE) | units,
        counts=dict(sum((Counter(each.counts) for each in arms), Counter[str]())),
        networks=[],
        paths={},
    )


def _doubt(arm: Measured) -> tuple[int, int]:
    standing = get_args(Standing).index(arm.standing) if arm.standing else 0
    return standing, len(cautions.every_caution(arm))


def _mean(name: str, arms: list[Measured]) -> SeedEstimate | None:
    found = [estimate for each in arms if (estimate := each.estimates.get(name))]
    if not found:
        return None
    mean = SeedEstimate.mean(found)
    if name.endswith(_COUNTED):  # where it has no figure, it never came up
        return dataclasses.replace(mean.times(len(found) / len(arms)), most=mean.most)
    return mean


def _win_rate(arm: Measured, seat: int) -> SeedEstimate:
    two = arm.lab.game.seats == 2
    rate = arm.estimates["first_player_win_rate" if two else f"seat.{seat}.win_rate"]
    assert rate
    return _shifted(rate.times(-1), 1) if two and seat else rate


def _shifted(estimate: SeedEstimate, by: float) -> SeedEstimate:
    ends = {"least": estimate.least + by, "most": estimate.most + by}
    return dataclasses.replace(estimate, value=estimate.value + by, **ends)


def matchup_findings(studied: Measured, matchups: Matchups) -> list[Finding]:
    """Which matchups are uneven, and in which the first seat matters most."""
    seats = studied.lab.game.seats
    pairs, even = matchups.pairs(seats), 1 / seats
    leads = {}
    for own, other in pairs:
        if seats == 2 and _lead(studied, figure_of(own, other)).value < 0:
            own, other = other, own
        leads[own, other] = _lead(studied, figure_of(own, other))
    ranked = sorted(leads, key=lambda pair: -abs(leads[pair].value))
    verdicts = {pair: verdict(leads[pair], len(pairs), _FAIR) for pair in ranked}
    clear = [pair for pair in ranked if verdicts[pair] in ("above", "below")]
    rates = {pair: studied.figures[figure_of(*pair)] for pair in ranked}
    wide = [
        pair
        for pair, rate in rates.items()
        if rate and max(rate.high - even, even - rate.low) > _FAIR
    ]
    uneven = [pair for pair in clear if abs(leads[pair].value) > _FAIR]
    named = {
        (own, other): Phrase("matchup", {"own": str(own), "other": str(other), "rate": rate})
        for (own, other), rate in rates.items()
    }
    values: dict[str, object] = {"even": even, "least": even - _FAIR, "most": even + _FAIR}
    values |= {"worst": named[(uneven or wide or ranked)[0]], "of": len(pairs)}
    if uneven:
        key, values["pairs"], values["count"] = "uneven", [named[n] for n in uneven], len(uneven)
    elif wide:
        key, values["pairs"] = "unsettled", [named[each] for each in wide]
        values["remedy"] = remedy(studied.plan, leads[wide[0]], len(pairs), _FAIR)
    else:
        key = "even"
    if key != "unsettled" and studied.standing in ("unproven", "large", "weak"):
        values["unproven"] = True
    return [Finding(f"matchups.{key}", values, "answer"), *_unfair_seat(studied, matchups)]


def _lead(studied: Measured, name: str) -> SeedEstimate:
    rate = studied.estimates[name]
    assert rate
    return _shifted(rate, -1 / studied.lab.game.seats)


def _unfair_seat(studied: Measured, matchups: Matchups) -> list[Finding]:
    """The mean over all the pairs may be fair, though no one pair is."""
    if studied.lab.game.seats != 2:
        return []
    leads = {
        pair: SeedEstimate.mean(
            [_lead(studied, f"{figure_of(*n)}.first") for n in (pair, pair[::-1])]
        )
        for pair in matchups.pairs(2)
    }
    (own, other), lead = max(leads.items(), key=lambda each: abs(each[1].value))
    if abs(lead.value) <= _FAIR or verdict(lead, len(leads)) not in ("above", "below"):
        return []
    values = {"own": str(own), "other": str(other), "rate": _shifted(lead, 0.5).interval()}
    return [Finding("matchups.seats", values, "answer")]


def matchup_table(sheet: Sheet, matchups: Matchups, suffix: str = "") -> FigureTable:
    names = [sheet.words.name(str(each)) for each in matchups.values]
    rows = [
        [Cell(name), *(sheet.cell(figure_of(own, other) + suffix) for other in matchups.values)]
        for name, own in zip(names, matchups.values, strict=True)
    ]
    return FigureTable(["", *(sheet.words("columns.versus", place=n) for n in names)], rows)


def matchup_parts(sheet: Sheet, matchups: Matchups) -> list[Part]:
    """The first has the chart that opens the report."""
    words, seats = sheet.words, sheet.arm.lab.game.seats
    names = [figure_of(*each) for each in matchups.pairs(seats)]
    bars = Bars([sheet.bar(words.label(each), each) for each in names], marks=[1 / seats])
    caption = words("chart.bars", what=words("sections.matchups.title")) + words("chart.even")
    text = words("sections.matchups.text" if seats == 2 else "sections.matchups.alone")
    chart, table = Chart("matchups", caption, [bars]), matchup_table(sheet, matchups)
    return [
        Part(words("sections.matchups.title"), text, chart, table),
        Part.of(words, "first_seat", matchup_table(sheet, matchups, ".first")),
    ]
