"""Kingdom War's agents by name."""

from collections.abc import Callable
from typing import Any

from duwang_agents import players
from duwang_agents.kingdom_war.heuristic import WarHeuristicAgent
from duwang_agents.kingdom_war.master import MasterAgent
from duwang_agents.kingdom_war.network import TableArchitecture
from duwang_agents.search.agent import Search
from duwang_agents.search.guide import Guide


class KingdomWarPlayers(players.Players):
    baseline = "heuristic"
    architecture_class = TableArchitecture
    game: Any

    def built_in(self) -> dict[str, Callable[[], Any]]:
        return super().built_in() | {
            "heuristic": lambda: WarHeuristicAgent(self.game),
            "master": lambda: MasterAgent(self.game),
        }

    def search(self, guide: Guide | None, budget: int | None) -> Search:
        """A playout is the rest of a long game in plain Python, so few can be afforded."""
        guide = guide or Guide(WarHeuristicAgent(self.game), self.game)
        return super().search(guide, budget or 32)
