"""Duwang's agents by name."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from duwang_agents import players
from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.network import layers
from duwang_agents.duwang.network.agent import GreedyAgent, NetworkAgent
from duwang_agents.duwang.search import GuidedSearch, RolloutSearch
from duwang_agents.duwang.seeded import PolicyAgent, RandomAgent
from duwang_agents.network import Architecture, Sizes
from duwang_agents.sampling import Policy
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require

SHIPPED = {
    name: Path(__file__).with_name("weights") / f"{name}.safetensors"
    for name in ("novice", "adept", "champion")
}
_SEARCH = re.compile(r"(?:(?P<guide>.+)\+)?(?P<kind>search|ismcts)(?:@(?P<budget>[^/\\]*))?")


class _SuitArchitecture(Architecture):
    """Only its sizes: Duwang's agent and its learner run the network themselves."""

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        return layers.dimensions(weights)

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        return layers.layer_sizes(**dimensions)


class Players(players.Players):
    baseline, shipped, more_names = "heuristic", SHIPPED, ("search", "champion+search")
    architecture_class = _SuitArchitecture

    def built_in(self) -> dict[str, Callable[[], Any]]:
        return {"random": RandomAgent, "heuristic": HeuristicAgent}

    def split(self, name: str) -> tuple[str | None, str]:
        if search := _SEARCH.fullmatch(name):
            return search["guide"], name[search.start("kind") :]
        return super().split(name)

    def make(self, weights: Tensors | None, rest: str) -> Any:
        if search := _SEARCH.fullmatch(rest):
            return self._told(_searcher(weights, search["kind"], search["budget"]))
        if weights is None:
            return self._told(super().make(None, rest))
        return self._told((GreedyAgent if rest == players.GREEDY else NetworkAgent)(weights))

    def of_policy(self, policy: Policy) -> Any:
        return self._told(PolicyAgent(policy))

    def _told(self, agent: Any) -> Any:
        agent.reset(self.game.rules, None)
        return agent

    def is_slow(self, rest: str) -> bool:
        return bool(_SEARCH.fullmatch(rest))


def _searcher(guide: Tensors | None, kind: str, budget: str | None) -> Any:
    options = {}
    if budget is not None:
        number = int(budget) if budget.isdecimal() and len(budget) < 100 else budget
        options["budget"] = whole_number(f"the budget of {kind}", number, 8, 1_000_000)
    if kind == "search":
        return GuidedSearch(NetworkAgent(guide), **options) if guide else RolloutSearch(**options)
    if guide:
        raise InputError("ismcts takes no network to guide it")
    require("openspiel")
    from duwang_agents.duwang.ismcts import ISMCTSAgent

    return ISMCTSAgent(**options)
