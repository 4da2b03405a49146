"""HTML pages that need nothing but themselves. Text put into them is always escaped."""

from typing import Any

import jinja2
from markupsafe import Markup

from duwang_env import __version__
from duwang_training.reports import findings
from duwang_training.stats.intervals import Estimate

_NEVER = Markup('<span class="interval">never arose</span>')
_ESTIMATE = Markup('{} <span class="interval">({} to {})</span>')


def _estimate(estimate: Estimate | None, style: str, scale: int = 1) -> Markup:
    if estimate is None:
        return _NEVER
    ends = (format(scale * end, style) for end in (estimate.low, estimate.high))
    return _ESTIMATE.format(format(scale * estimate.value, f"z{style}"), *ends)


def _as_unit(estimate: Estimate | None, unit: str) -> Markup:
    if unit == "share":
        return _estimate(estimate, estimate._percent_style() if estimate else "")
    return _estimate(estimate, ".1f", 100) if unit == "points" else _estimate(estimate, ".2f")


def render(template: str, package: str | None = None, /, **values: Any) -> str:
    """A game's own templates are in the folder `templates` of its `package`."""
    loaders = [jinja2.PackageLoader(each) for each in (package, __name__) if each]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {
        "as_unit": _as_unit,
        "percent": lambda estimate: _as_unit(estimate, "share"),
        "points": lambda estimate: _as_unit(estimate, "points"),
        "number": lambda estimate: _as_unit(estimate, "number"),
        "thousands": "{:,}".format,
        "words": findings.words,
    }
    return pages.get_template(template).render(version=__version__, **values)
