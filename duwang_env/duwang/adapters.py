"""Ways into libraries that are optional."""

from typing import Any

from duwang_env.core.extras import require
from duwang_env.duwang.rules import RulesLike, checked_rules


def openspiel(rules: RulesLike = None) -> Any:
    """Duwang as a `pyspiel.Game`. From then on, `pyspiel.load_game("python_duwang")` works too.

    Args:
        rules: `Rules`, or a dict of changes from the defaults.

    Returns:
        The game, in which every draw is a chance node.

    Example:
        >>> openspiel({"start_hp": 5}).new_initial_state().is_chance_node()
        True
    """
    require("openspiel")
    import pyspiel

    from duwang_env.duwang.openspiel import NAME

    return pyspiel.load_game(NAME, checked_rules(rules).changes())
