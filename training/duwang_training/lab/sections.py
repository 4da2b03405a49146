"""A `Section` of figures, as the chart and the table that a page shows."""

from collections.abc import Mapping

from duwang_training.lab.figures import Section, stalls
from duwang_training.lab.findings import is_telling
from duwang_training.lab.measured import Measured
from duwang_training.reports.charts import Bar, Bars, Chart, Lines
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Words

MOST_BARS = 16  # of a longer ranking, a chart has the two ends


class Sheet:
    """One arm's figures in words. A figure that may mislead is flagged wherever it appears."""

    def __init__(self, arm: Measured, words: Words) -> None:
        self.arm, self.words, self.figures = arm, words, arm.figures

    def cell(self, name: str) -> Cell:
        if name not in self.figures:
            return Cell("")
        flags = []
        if name in self.arm.paths and self.arm.paths[name].moving:
            flags.append(self.words("flag.moving"))
        if name.startswith("cost.") and stalls(self.figures, name):
            flags.append(self.words("flag.stalling"))
        flag = self.words("list.comma").join(flags)
        return Cell.of(self.words, self.figures[name], self.arm.units[name].name, flag)

    def bar(self, label: str, name: str, *, pale: bool = False) -> Bar:
        return Bar(label, self.figures.get(name), str(self.cell(name)), pale)

    def names_in(self, section: Section) -> set[str]:
        patterns = [each for each in section.columns.values() if isinstance(each, str)]
        names = {each.format(row=row) for each in patterns for row in section.rows}
        return names & self.figures.keys()

    def part(self, section: Section) -> Part | None:
        """None if the arm has none of its figures."""
        if not self.names_in(section):
            return None
        say, prefix = self.words, f"sections.{section.key}"
        cells = {
            key: {row: self._entry(column, row) for row in section.rows}
            for key, column in section.columns.items()
        }
        keys = [key for key in cells if any(cell.text for cell in cells[key].values())]
        patterns = {key: each for key in keys if isinstance(each := section.columns[key], str)}
        first = next(iter(patterns.values()))
        rows = [row for row in section.rows if any(cells[key][row].text for key in keys)]
        if section.ranked:
            found = {row: one for row in rows if (one := self.figures.get(first.format(row=row)))}
            ranked = sorted(found, key=lambda row: -found[row].value)
            rows = ranked + [row for row in rows if row not in found]
        table = FigureTable(
            ["", *(self._heading(section, key) for key in keys)],
            [[self._row_head(section, row), *(cells[key][row] for key in keys)] for row in rows],
        )
        chart = self._chart(section, rows, patterns) if section.chart else None
        drawn = [] if not chart or isinstance(chart.drawing, Lines) else chart.drawing[0].bars
        in_chart = len(keys) == 1 and len(drawn) == len(rows)
        return Part(
            say(f"{prefix}.title", **section.values),
            say(f"{prefix}.text", **section.values) if f"{prefix}.text" in say else "",
            chart,
            None if in_chart and not section.lead else table,
        )

    def _entry(self, column: str | Mapping[str, object], row: str) -> Cell:
        if isinstance(column, str):
            return self.cell(column.format(row=row))
        value = column.get(row, "")
        return Cell(self.words.format_field(value, "," if isinstance(value, int) else ""))

    def _heading(self, section: Section, column: str) -> str:
        keys = (f"sections.{section.key}.{column}", f"columns.{column}", column)
        key = next((each for each in keys if each in self.words), None)
        return self.words(key) if key else self.words.label(column)

    def _row_head(self, section: Section, row: str) -> Cell:
        note = f"sections.{section.key}.notes.{row}"
        return Cell(self.words.label(row), note=self.words(note) if note in self.words else "")

    def _chart(
        self, section: Section, rows: list[str], patterns: Mapping[str, str]
    ) -> Chart | None:
        say, (key, first) = self.words, next(iter(patterns.items()))
        name = ".".join([section.key, *(v for v in section.values.values() if isinstance(v, str))])
        title = say(f"sections.{section.key}.title", **section.values)
        if section.chart == "lines":
            series = {
                self._heading(section, key): [self.figures.get(each.format(row=r)) for r in rows]
                for key, each in patterns.items()
            }
            unit = self.arm.units[min(self.names_in(section))].name
            lines = Lines([say.label(row) for row in rows], series, unit)
            caption = say("chart.lines", what=title)
            return Chart(name, caption + (say("chart.points") if unit == "points" else ""), lines)
        bars = [self.bar(say.label(row), first.format(row=row)) for row in rows]
        if not (bars := [each for each in bars if each.estimate]):
            return None
        if section.even is not None:  # a win rate from a handful of games could be the longest bar
            bars = [each for each in bars if is_telling(each.estimate)] or bars
        caption = say("chart.bars", what=title if section.lead else self._heading(section, key))
        if section.ranked and len(bars) > MOST_BARS:
            caption += say("chart.ends", count=len(bars))
            bars[MOST_BARS // 2 : -MOST_BARS // 2] = []
        marks = [] if section.even is None else [section.even]
        return Chart(name, caption + (say("chart.even") if marks else ""), [Bars(bars, "", marks)])
