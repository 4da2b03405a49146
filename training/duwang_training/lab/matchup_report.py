"""What a table of matchups supports, and its parts of a report."""

from duwang_env.core.texts import Phrase
from duwang_training.lab.findings import remedy, verdict
from duwang_training.lab.matchups import Matchups, figure_of
from duwang_training.lab.measured import Measured
from duwang_training.lab.pooling import shifted
from duwang_training.lab.sections import Sheet
from duwang_training.reports.charts import Bars, Chart
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Finding
from duwang_training.stats.seed_estimates import SeedEstimate

_FAIR = 0.05  # of win rate, on either side of even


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
    found = [Finding(f"matchups.{key}", values, "answer"), *_unfair_seat(studied, matchups)]
    return found + _greatest_costs(studied, matchups)


def _lead(studied: Measured, name: str) -> SeedEstimate:
    rate = studied.estimates[name]
    assert rate
    return shifted(rate, -1 / studied.lab.game.seats)


def _unfair_seat(studied: Measured, matchups: Matchups) -> list[Finding]:
    """The mean over all the pairs may be fair, though no one pair is."""
    pairs = matchups.seat_figures(studied.lab.game.seats)
    if not pairs:
        return []
    name = max(pairs, key=lambda each: abs(_lead(studied, each).value))
    lead, (own, other) = _lead(studied, name), pairs[name]
    if abs(lead.value) <= _FAIR or verdict(lead, len(pairs)) not in ("above", "below"):
        return []
    values = {"own": str(own), "other": str(other), "rate": studied.figures[name]}
    return [Finding("matchups.seats", values, "answer")]


def own_costs(studied: Measured, matchups: Matchups) -> dict[str, dict[str, str]]:
    """By value and then by mechanic, the figure of what it loses in its mirror."""
    plan = studied.plan
    when = "before" if plan.adapt == "given" else "after"
    mechanics = plan.retrained or plan.mechanics or ()
    return {
        str(own): {each: f"cost.{each}.{own}.{when}" for each in mechanics}
        for own, _ in matchups.mirror_seatings()
        if mechanics
    }


def _greatest_costs(studied: Measured, matchups: Matchups) -> list[Finding]:
    losses = []
    for own, names in own_costs(studied, matchups).items():
        costs = {each: cost for each, name in names.items() if (cost := studied.figures.get(name))}
        if len(costs) > 1:
            most = max(costs, key=lambda each: costs[each].value)
            losses.append(Phrase("own_cost", {"own": own, "mechanic": most, "cost": costs[most]}))
    return [Finding("matchups.costs", {"losses": losses}, "answer")] if losses else []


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
    parts = [
        Part(words("sections.matchups.title"), text, chart, table),
        Part.of(words, "first_seat", matchup_table(sheet, matchups, ".first")),
    ]
    if seats == 2:
        parts.append(Part.of(words, "pair_seats", matchup_table(sheet, matchups, ".seats")))
    if costs := own_costs(sheet.arm, matchups):
        rows = [[Cell(words.name(n)), *map(sheet.cell, each.values())] for n, each in costs.items()]
        headings = ["", *map(words.label, next(iter(costs.values())))]
        parts.append(Part.of(words, "own_costs", FigureTable(headings, rows)))
    return parts


def shown_figures(studied: Measured, matchups: Matchups) -> set[str]:
    """Those that `matchup_parts` has."""
    costs = (name for each in own_costs(studied, matchups).values() for name in each.values())
    return {*costs, *(name for name in studied.units if name.startswith("matchup."))}
