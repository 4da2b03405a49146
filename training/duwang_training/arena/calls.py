"""How many games a text agent plays by default, and how many calls they will take."""

from collections.abc import Sequence

from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import Lineups

_USUAL_CALLS = 1000


def seats_a_deal(lineups: Lineups, side: int) -> int:
    return sum(lineup.count(side) for lineup in lineups)


def affordable_deals(sides: Sequence[GuardedAgent], lineups: Lineups, usual: int) -> int:
    """The `usual` number, or fewer if a pair's games would take over about 1,000 calls."""
    calls = sum(each.calls_a_game * seats_a_deal(lineups, at) for at, each in enumerate(sides))
    return min(usual, max(round(_USUAL_CALLS / calls), 2)) if calls else usual
