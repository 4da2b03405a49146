"""Charts of rates with their intervals, as images that a page can hold inline."""

import base64
import io
from collections.abc import Mapping, Sequence

from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from duwang_training.intervals import Estimate

_BLUE, _INK, _GREY = "#4878a8", "#222222", "#888888"


def _canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    return figure, axes


def _image(figure: Figure, description: str) -> Markup:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    data = base64.b64encode(svg.getvalue()).decode()
    return Markup('<img alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)


def bars(rates: Mapping[str, Estimate | None], label: str, *, even: bool = False) -> Markup:
    """With `even`, a line marks 50%."""
    figure, axes = _canvas(0.8 + 0.32 * len(rates))
    for row, rate in enumerate(rates.values()):
        if rate is not None:
            axes.barh(row, rate.value, 0.65, color=_BLUE)
            axes.plot([rate.low, rate.high], [row, row], "|-", color=_INK, linewidth=1)
    if even:
        axes.axvline(0.5, color=_GREY, linestyle="--", linewidth=1)
    axes.set_yticks(range(len(rates)), list(rates), parse_math=False)
    axes.set(xlabel=label, xlim=(0, None), ylim=(len(rates) - 0.5, -0.5))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x", color="#e6e6e6")
    return _image(figure, label)


def curve(x: Sequence[float], rates: Sequence[Estimate], x_label: str, label: str) -> Markup:
    figure, axes = _canvas(3)
    lows, highs = [rate.low for rate in rates], [rate.high for rate in rates]
    axes.fill_between(x, lows, highs, color=_BLUE, alpha=0.25, linewidth=0)
    axes.plot(x, [rate.value for rate in rates], "o-", color=_BLUE, markersize=4)
    axes.axhline(0.5, color=_GREY, linestyle="--", linewidth=1)
    axes.set(xlabel=x_label, ylabel=label, ylim=(0, 1))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="y", color="#e6e6e6")
    return _image(figure, label)
