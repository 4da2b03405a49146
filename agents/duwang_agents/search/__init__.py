"""Search for any game that can be resampled: `search@N`, and `AGENT+search@N`.

It plays only in *worlds*: random games that the mover cannot tell from the real one.
"""

from duwang_agents.sampling import RandomAgent
from duwang_agents.search.agent import Search
from duwang_agents.search.flat import GuidedSearch, RolloutSearch
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Rollouts
from duwang_agents.search.tree import TreeSearch
from duwang_env import InputError
from duwang_env.core.spec import GameSpec


def search_for(game: GameSpec, guide: Guide | None, budget: int | None) -> Search:
    """A tree where nothing is hidden. Elsewhere its other seats would come to know our cards."""
    if not game.can_resample:
        raise InputError(
            f"{game.name} has no search, since it cannot redraw what a player does not see; "
            "a TurnBasedGame can"
        )
    if guide and isinstance(guide.agent, RandomAgent):
        guide = None
    rollouts = Rollouts.by(guide, game)
    is_valued = guide is not None and guide.has_value
    # A tree needs every seat's value, and a guide gives only the mover's.
    if game.perfect_information and (game.is_duel or not is_valued):
        return TreeSearch(game, guide, rollouts, budget)
    kind = GuidedSearch if is_valued else RolloutSearch
    return kind(game, guide, rollouts, budget)
