"""Kingdom War's agents by name."""

from collections.abc import Callable
from typing import Any

from duwang_agents import players
from duwang_agents.kingdom_war.heuristic import WarHeuristicAgent
from duwang_agents.kingdom_war.master import MasterAgent
from duwang_agents.kingdom_war.network import TableArchitecture


class KingdomWarPlayers(players.Players):
    baseline = "heuristic"
    architecture_class = TableArchitecture
    game: Any

    def built_in(self) -> dict[str, Callable[[], Any]]:
        return super().built_in() | {
            "heuristic": lambda: WarHeuristicAgent(self.game),
            "master": lambda: MasterAgent(self.game),
        }
