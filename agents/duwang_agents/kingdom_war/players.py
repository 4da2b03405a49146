"""Kingdom War's agents by name."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from duwang_agents import checkpoints, players
from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_agents.kingdom_war import linear
from duwang_agents.kingdom_war.agent import MoveAgent, MoveArchitecture, scores_moves
from duwang_agents.kingdom_war.heuristic import WarHeuristicAgent
from duwang_agents.kingdom_war.search.agents import TurnSearch, simulating
from duwang_agents.network import NetworkAgent
from duwang_agents.search.agent import Search
from duwang_agents.search.guide import Guide
from duwang_env.core.driver import Agent
from duwang_env.core.files import PathLike


class KingdomWarPlayers(players.Players):
    baseline = "heuristic"
    shipped = {"master": Path(__file__).with_name("master.safetensors")}  # noqa: RUF012
    architecture_class = MoveArchitecture
    game: Any

    def built_in(self) -> dict[str, Callable[[], Any]]:
        return super().built_in() | {
            "heuristic": lambda: WarHeuristicAgent(self.game),
            "linear": lambda: linear.LinearAgent(self.game),
        }

    def file_of(self, name: PathLike) -> Path:
        """The folder of a run that fitted a linear player stands for its weights."""
        if name not in self.shipped and os.path.isfile(weights := Path(name, linear.WEIGHTS.name)):
            return weights
        return super().file_of(name)

    def own_file(self, path: Path) -> Agent | None:
        return linear.stored_agent(path, self.game)

    def make(self, weights: Tensors | None, rest: str) -> Any:
        if weights is None:
            return super().make(weights, rest)
        agent = self.trainee(weights, rest == players.GREEDY)
        return simulating(agent) if scores_moves(weights) else agent

    def trainee(self, weights: Tensors, greedy: bool = False) -> Any:
        if scores_moves(weights):
            return MoveAgent(self.game, weights)
        return NetworkAgent(self.architecture.for_weights(weights), weights, greedy)

    def outside(self, checkpoint: Checkpoint, without: Collection[str] = ()) -> list[str]:
        """A network that met several rosters is made for any content and options."""
        vary = checkpoint.training.get("vary")
        if not (isinstance(vary, dict) and vary.get("rosters")):
            return super().outside(checkpoint, without)
        met, seats = vary.get("seats") or [checkpoint.rules.get("seats")], self.game.seats
        return [] if seats in met else [f"seats is {seats}, and it met {sorted(set(met))}"]

    def search(self, guide: Guide | None, budget: int | None) -> Search:
        """The critic is the guide's own if it has one, and otherwise `master`'s."""
        network = guide and guide.agent
        if not isinstance(network, MoveAgent):
            network = MoveAgent(self.game, checkpoints.read(self.shipped["master"]).weights)
        return TurnSearch(guide or Guide(network, self.game), network, budget)
