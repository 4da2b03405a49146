"""Charts of estimates with their intervals, as images that a page can hold inline."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import matplotlib
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, PercentFormatter

from duwang_training.stats.intervals import Estimate

_BLUE, _PALE, _INK, _GREY, _GRID = "#4878a8", "#b9cde2", "#222222", "#888888", "#e6e6e6"
_MARKERS = "os^Dv<>P"  # so that no series is told by colour alone

Series = Mapping[str, Estimate | None]


@dataclass(frozen=True)
class Chart:
    svg: bytes
    description: str

    def __html__(self) -> Markup:
        data = base64.b64encode(self.svg).decode()
        image = Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">')
        return image.format(self.description, data)


def files(plots: Mapping[str, Chart]) -> dict[str, bytes]:
    return {f"plots/{name}.svg": chart.svg for name, chart in plots.items()}


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return figure, axes


def _chart(figure: Figure, description: str) -> Chart:
    for text in figure.findobj(Text):  # a user's name may hold dollar signs
        text.set_parse_math(False)
    # Text stays text, in the reader's fonts; the salt makes the same chart the same file.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "duwang"}),
        warnings.catch_warnings(),
    ):
        # Our font only measures the text. A character that it lacks counts as a wide box.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return Chart(svg.getvalue(), description)


def _labels(names: Series) -> list[str]:
    return [name.replace("_", " ") for name in names]


def _draw_bars(axes: Axes, rates: Series, shift: float, height: float, colour: str) -> None:
    for row, rate in enumerate(rates.values()):
        if rate is not None:
            axes.barh(row + shift, rate.value, height, color=colour)
            axes.plot([rate.low, rate.high], [row + shift] * 2, "|-", color=_INK, linewidth=1)
    axes.set_yticks(range(len(rates)), _labels(rates))
    axes.set(ylim=(len(rates) - 0.5, -0.5))
    axes.grid(axis="x", color=_GRID, visible=True)


def bars(rates: Series, label: str, *, even: float | None = None) -> Chart:
    """A line marks the rate that is `even`."""
    figure, axes = _canvas(0.8 + 0.32 * len(rates))
    _draw_bars(axes, rates, 0, 0.65, _BLUE)
    if even is not None:
        axes.axvline(even, color=_GREY, linestyle="--", linewidth=1)
    axes.set(xlabel=label, xlim=(0, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _chart(figure, label)


def signed_bars(gaps: Series, label: str) -> Chart:
    """Differences of rates, in points."""
    figure, axes = _canvas(0.8 + 0.22 * len(gaps))
    _draw_bars(axes, gaps, 0, 0.65, _BLUE)
    axes.axvline(0, color=_GREY, linewidth=1)
    axes.set(xlabel=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    return _chart(figure, label)


def paired_bars(pair: Mapping[str, Series], label: str) -> Chart:
    figure, axes = _canvas(0.8 + 0.42 * max(map(len, pair.values())))
    for (name, rates), shift, colour in zip(pair.items(), (-0.2, 0.2), (_PALE, _BLUE), strict=True):
        _draw_bars(axes, rates, shift, 0.4, colour)
        axes.fill([], [], color=colour, label=name)
    axes.axvline(0, color=_GREY, linewidth=1)
    axes.set(xlabel=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    axes.legend(frameon=False, loc="lower right")
    return _chart(figure, label)


def lines(series: Mapping[str, Series], x_label: str, label: str, unit: str = "share") -> Chart:
    """The first series names every place along the x axis."""
    figure, axes = _canvas(3 + 0.1 * len(series))
    places = next(iter(series.values()))
    for number, (name, points) in enumerate(series.items()):
        shift = (number - (len(series) - 1) / 2) * 0.15 / len(series)
        found = [(at + shift, each) for at, key in enumerate(places) if (each := points.get(key))]
        axes.errorbar(
            [at for at, _ in found],
            [each.value for _, each in found],
            [[e.value - e.low for _, e in found], [e.high - e.value for _, e in found]],
            marker=_MARKERS[number % len(_MARKERS)],
            markersize=4,
            linewidth=1.2,
            label=name,
        )
    axes.set_xticks(range(len(places)), _labels(places))
    axes.set(xlabel=x_label, ylabel=label)
    if unit == "points":
        axes.axhline(0, color=_GREY, linewidth=1)
    if unit != "number":
        axes.yaxis.set_major_formatter(PercentFormatter(1, symbol="%" * (unit == "share")))
    if len(series) > 1:
        figure.legend(frameon=False, loc="outside upper center", ncols=3, fontsize="small")
    axes.grid(axis="y", color=_GRID)
    return _chart(figure, label)


def curve(x: Sequence[float], rates: Sequence[Estimate], x_label: str, label: str) -> Chart:
    figure, axes = _canvas(3)
    lows, highs = [rate.low for rate in rates], [rate.high for rate in rates]
    axes.fill_between(x, lows, highs, color=_BLUE, alpha=0.25, linewidth=0)
    axes.plot(x, [rate.value for rate in rates], "o-", color=_BLUE, markersize=4)
    axes.axhline(0.5, color=_GREY, linestyle="--", linewidth=1)
    axes.set(xlabel=x_label, ylabel=label, ylim=(0, 1))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color=_GRID)
    return _chart(figure, label)
