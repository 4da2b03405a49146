"""HTML pages that need nothing but themselves. Text put into them is always escaped."""

from typing import Any

import jinja2
from markupsafe import Markup

from duwang_env import __version__
from duwang_training.intervals import Estimate

_NEVER = Markup('<span class="interval">never arose</span>')
_ESTIMATE = Markup('{} <span class="interval">({} to {})</span>')


def _estimate(estimate: Estimate | None, style: str) -> Markup:
    if estimate is None:
        return _NEVER
    numbers = (estimate.value, estimate.low, estimate.high)
    return _ESTIMATE.format(*(format(number, style) for number in numbers))


def render(template: str, **values: Any) -> str:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("duwang_training.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["percent"] = lambda estimate: _estimate(
        estimate, estimate and estimate.percent_style()
    )
    pages.filters["number"] = lambda estimate: _estimate(estimate, ".2f")
    pages.filters["thousands"] = "{:,}".format
    return pages.get_template(template).render(version=__version__, **values)
