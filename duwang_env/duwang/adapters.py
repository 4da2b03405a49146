"""Ways into libraries that are optional."""

from typing import Any

from duwang_env.core.extras import require
from duwang_env.duwang.rules import Rules, checked_rules


def openspiel(rules: Rules | None = None) -> Any:
    """Duwang as a `pyspiel.Game`. From then on, `pyspiel.load_game("python_duwang")` works too."""
    require("openspiel")
    import pyspiel

    from duwang_env.duwang.openspiel import NAME

    return pyspiel.load_game(NAME, checked_rules(rules).changes())
