"""Duwang's agents by name."""

import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents import checkpoints, players
from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.levels import BEGINNER_SHARES, LAST, Beginner, LevelAgent
from duwang_agents.duwang.network.architecture import SuitArchitecture
from duwang_agents.duwang.onnx_export import DuwangExporter
from duwang_agents.duwang.recall import RecallingAgent
from duwang_agents.duwang.rule_range import TrainedOn
from duwang_agents.duwang.search import duwang_search
from duwang_agents.duwang.views import views
from duwang_agents.duwang.vocabulary import VOCABULARY
from duwang_agents.guides.vocabulary import Vocabulary
from duwang_agents.network import NetworkAgent
from duwang_agents.search.agent import Search
from duwang_agents.search.guide import Guide
from duwang_env.core.driver import Agent
from duwang_env.core.extras import require
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import View

SHIPPED = {
    name: Path(__file__).with_name("weights") / f"{name}.safetensors"
    for name in ("novice", "adept", "champion", "master")
}
_ISMCTS = re.compile(r"ismcts(?:@(?P<budget>[^/\\]*))?")


class DuwangPlayers(players.Players):
    baseline = "heuristic"
    shipped = SHIPPED
    more_names = ("champion+search", "master+search", *BEGINNER_SHARES, LAST)
    architecture_class = SuitArchitecture
    game: DuwangSpec

    def built_in(self) -> dict[str, Callable[[], Agent]]:
        return super().built_in() | {"heuristic": HeuristicAgent}

    def split(self, name: str) -> tuple[str | None, str]:
        if name == LAST or name in BEGINNER_SHARES:
            return "master", "+search" if name == LAST else name
        return (None, name) if _ISMCTS.fullmatch(name) else super().split(name)

    def make(self, weights: Tensors | None, rest: str) -> Any:
        network = None if weights is None else NetworkAgent(self.architecture, weights)
        agent: Any
        if network and rest in BEGINNER_SHARES:
            novice = checkpoints.read(SHIPPED["novice"]).weights
            beginner = Beginner(self.architecture, novice, greedy=True)
            agent = LevelAgent(network, beginner, BEGINNER_SHARES[rest])
        elif ismcts := _ISMCTS.fullmatch(rest):
            agent = _ismcts(ismcts["budget"])
        else:
            agent = super().make(weights, rest)
        agent.reset(self.game.rules, None)
        return agent

    def search(self, guide: Guide | None, budget: int | None) -> Search:
        return duwang_search(self.game, guide, budget)

    def narrowest_network(self, name: str) -> str | None:
        level = name.partition("+search")[0]
        return "novice" if BEGINNER_SHARES.get(level) else super().narrowest_network(name)

    def outside(self, checkpoint: Checkpoint, without: Collection[str] = ()) -> list[str]:
        return TrainedOn.of(checkpoint.training).outside(self.game.rules, without)

    def is_slow(self, rest: str) -> bool:
        return bool(_ISMCTS.fullmatch(rest)) or super().is_slow(rest)

    def vocabulary(self) -> Vocabulary:
        return VOCABULARY

    def exporter(self) -> DuwangExporter:
        return DuwangExporter()

    def strategy_agent(self) -> type[RecallingAgent]:
        return RecallingAgent

    def seats(self, observations: np.ndarray) -> list[int]:
        return observations[:, SLICES["seat"].start].astype(int).tolist()

    def views(self, observations: np.ndarray, masks: np.ndarray) -> list[View]:
        return views(observations, masks)


def _ismcts(budget: str | None) -> Agent:
    number = players.budget_of("ismcts", budget)
    require("openspiel")
    from duwang_agents.duwang.ismcts import ISMCTSAgent

    return ISMCTSAgent(number or 100)
