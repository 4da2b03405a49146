"""The one report: its answer and a picture, and then the evidence. It is a page, or plain text."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
from rich.cells import cell_len, set_cell_size

from duwang_env import __version__
from duwang_env.core.errors import one_line
from duwang_training.reports.charts import Bars, Chart, Lines
from duwang_training.reports.tables import text_table
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate

_BAR_WIDTH = 24  # characters, in a terminal


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    flag: str = ""  # a word of warning
    note: str = ""

    @classmethod
    def of(
        cls, words: Words, figure: Estimate | None, unit: str, flag: str = "", change: bool = False
    ) -> "Cell":
        value = words.figure(figure, unit, change=change, brief=True)
        return cls(value, words.figure(figure, unit, change=change).removeprefix(value), flag)

    def __str__(self) -> str:
        return self.text + self.interval + (f" [{self.flag}]" if self.flag else "")


@dataclass(frozen=True)
class FigureTable:
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def __str__(self) -> str:
        return text_table(self.headings, ([*map(str, row)] for row in self.rows))


@dataclass(frozen=True)
class Part:
    """A heading, and what stands under it."""

    title: str
    text: str = ""
    chart: Chart | None = None
    table: FigureTable | None = None

    @classmethod
    def of(cls, words: Words, key: str, shown: Chart | FigureTable) -> "Part":
        title, text = words(f"sections.{key}.title"), words(f"sections.{key}.text")
        return (
            cls(title, text, shown) if isinstance(shown, Chart) else cls(title, text, None, shown)
        )


@dataclass(frozen=True, kw_only=True)
class Report:
    words: Words
    title: str
    setting: str  # a line on what was played
    mismatches: Sequence[str]
    findings: Sequence[Finding]  # worded
    picture: Chart | None
    table: FigureTable | None = None  # that the terminal shows in place of the picture
    parts: Sequence[Part]
    method: Sequence[str]

    def with_role(self, *roles: str) -> list[Finding]:
        return [each for each in self.findings if each.role in roles]

    def html(self) -> str:
        return render("report.html", report=self, say=self.words, version=__version__)

    def plots(self) -> dict[str, str]:
        """Each chart as a file of its own, by its path in the report's folder."""
        charts = filter(None, [self.picture, *(each.chart for each in self.parts)])
        return {f"plots/{each.name}.svg": render("chart.svg", chart=each) for each in charts}

    def text(self) -> str:
        shown = str(self.table) if self.table else _drawn(self.picture)
        return f"{one_line(self.setting)}\n\n{findings_text(self.words, self.findings, shown)}"


def findings_text(words: Words, findings: Sequence[Finding], picture: str) -> str:
    """For a terminal: the cautions and the answer, then the picture, then the evidence."""
    opening, evidence = list[str](), list[str]()
    for each in findings:
        whole = one_line(words("finding", claim=each.claim, evidence=each.evidence)).strip()
        if each.role != "detail":
            opening.append(f"! {whole}" if each.role == "caution" else one_line(each.claim))
        if each.role == "detail" or (each.role == "answer" and each.evidence):
            evidence.append(f"- {whole}")
    blocks = ["\n".join(opening), picture.strip("\n")]
    if evidence:
        blocks.append("\n".join([words("report.evidence_line"), *evidence]))
    return "\n\n".join(filter(None, blocks))


def _drawn(chart: Chart | None) -> str:
    if not chart or isinstance(chart.drawing, Lines):
        return ""
    width = max(cell_len(bar.label) for group in chart.drawing for bar in group.bars)
    return "\n".join(line for group in chart.drawing for line in _drawn_bars(group, width))


def _drawn_bars(group: Bars, width: int) -> list[str]:
    lines, scale = [one_line(group.title)] if group.title else [], group.scale()
    for bar in group.bars:
        ends = (0, bar.estimate.value if bar.estimate else 0)
        first, last = sorted(round(scale.percent(end) * _BAR_WIDTH / 100) for end in ends)
        marks = " " * first + ("." if bar.pale else "#") * (last - first)
        label = set_cell_size(one_line(bar.label), width)
        lines.append(f"  {label}  {marks:<{_BAR_WIDTH}}  {bar.text}")
    return lines


@functools.cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("duwang_training.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, /, **values: object) -> str:
    """A file that needs nothing but itself. Text that is put into it is always escaped."""
    return _templates().get_template(template).render(**values)
