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
from duwang_agents.duwang.search import GuidedSearch, RolloutSearch, Search
from duwang_agents.duwang.views import views
from duwang_agents.duwang.vocabulary import VOCABULARY
from duwang_agents.guides.vocabulary import Vocabulary
from duwang_agents.network import NetworkAgent
from duwang_env import InputError
from duwang_env.core.driver import Agent
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require
from duwang_env.duwang.engine.layout import SLICES
from duwang_env.duwang.views import View

SHIPPED = {
    name: Path(__file__).with_name("weights") / f"{name}.safetensors"
    for name in ("novice", "adept", "champion", "master")
}
_SEARCH = re.compile(r"(?:(?P<guide>.+)\+)?(?P<kind>search|ismcts)(?:@(?P<budget>[^/\\]*))?")


class DuwangPlayers(players.Players):
    baseline = "heuristic"
    shipped = SHIPPED
    more_names = ("search", "champion+search", "master+search", *BEGINNER_SHARES, LAST)
    architecture_class = SuitArchitecture

    def built_in(self) -> dict[str, Callable[[], Agent]]:
        return super().built_in() | {"heuristic": HeuristicAgent}

    def split(self, name: str) -> tuple[str | None, str]:
        if name == LAST or name in BEGINNER_SHARES:
            return "master", "search" if name == LAST else name
        if search := _SEARCH.fullmatch(name):
            return search["guide"], name[search.start("kind") :]
        return super().split(name)

    def make(self, weights: Tensors | None, rest: str) -> Any:
        network = None if weights is None else NetworkAgent(self.architecture, weights)
        agent: Any
        if network and rest in BEGINNER_SHARES:
            novice = checkpoints.read(SHIPPED["novice"]).weights
            beginner = Beginner(self.architecture, novice, greedy=True)
            agent = LevelAgent(network, beginner, BEGINNER_SHARES[rest])
        elif search := _SEARCH.fullmatch(rest):
            agent = _searcher(network, search["kind"], search["budget"])
        else:
            agent = super().make(weights, rest)
        agent.reset(self.game.rules, None)
        return agent

    def narrowest_network(self, name: str) -> str | None:
        return "novice" if BEGINNER_SHARES.get(name) else super().narrowest_network(name)

    def outside(self, checkpoint: Checkpoint, without: Collection[str] = ()) -> list[str]:
        return TrainedOn.of(checkpoint.training).outside(self.game.rules, without)

    def is_slow(self, rest: str) -> bool:
        return bool(_SEARCH.fullmatch(rest))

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


def _searcher(guide: NetworkAgent | None, kind: str, budget: str | None) -> Search:
    options = {}
    if budget is not None:
        number = int(budget) if budget.isdecimal() and len(budget) < 100 else budget
        options["budget"] = whole_number(f"the budget of {kind}", number, 8, 1_000_000)
    if kind == "search":
        return GuidedSearch(guide, **options) if guide else RolloutSearch(**options)
    if guide:
        raise InputError("ismcts takes no network to guide it")
    require("openspiel")
    from duwang_agents.duwang.ismcts import ISMCTSAgent

    return ISMCTSAgent(**options)
