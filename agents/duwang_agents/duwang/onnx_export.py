"""Duwang's networks as ONNX models."""

from typing import Any

import numpy as np

from duwang_agents.duwang.levels import _OVERLOOKED, Beginner, LevelAgent
from duwang_agents.duwang.network.features import is_told
from duwang_agents.duwang.network.graph_features import features
from duwang_agents.duwang.network.layers import forward
from duwang_agents.duwang.network.moves import MOVE_OF, MOVES, ways_to_move
from duwang_agents.duwang.restrictions import RESTRICTIONS, Restriction
from duwang_agents.network import Backend, NetworkAgent
from duwang_agents.onnx_export import Exporter, GraphOutputs, has_tie, softmax
from duwang_env.duwang.engine.layout import SLICES


class DuwangExporter(Exporter):
    def outputs(
        self, agent: Any, observations: Any, legal: Any, backend: Backend
    ) -> GraphOutputs | None:
        """A level is a mixture of networks, and its value is that of the first."""
        mixed = _mixture(agent)
        if any(type(each) not in (NetworkAgent, Beginner) for each, _ in mixed):
            return None
        parts = [_network(each, observations, legal, backend) for each, _ in mixed]
        odds = sum(
            part.probabilities * share for part, (_, share) in zip(parts, mixed, strict=True)
        )
        return GraphOutputs(odds, parts[0].value)

    def ties(self, agent: Any, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        found = np.zeros(len(masks), bool)
        for each, _ in _mixture(agent):
            if each.greedy:
                logits = each.architecture.outputs(each.weights, observations)[0]
                found |= has_tie(logits, ways_to_move(masks) > 0)
        return found


def _mixture(agent: Any) -> list[tuple[Any, Any]]:
    return agent._mixed if type(agent) is LevelAgent else [(agent, 1)]


def _network(agent: NetworkAgent, observations: Any, legal: Any, backend: Backend) -> GraphOutputs:
    for mechanic in _OVERLOOKED if isinstance(agent, Beginner) else ():
        legal = _narrowed(RESTRICTIONS[mechanic], observations, legal)
    inputs = features(observations, agent.architecture.game.rules, is_told(agent.weights), backend)
    network, ways = forward(agent.weights, inputs, backend), legal @ np.eye(MOVES)[MOVE_OF]
    odds = softmax(network.logits, ways > 0, agent.greedy)
    # Cards that make the same move share its probability.
    probabilities = (odds / np.maximum(ways, 1))[:, MOVE_OF] * legal
    return GraphOutputs(probabilities, np.minimum(np.maximum(network.value, -1), 1))


def _narrowed(restriction: Restriction, observations: Any, legal: Any) -> Any:
    """What `narrow` leaves, for a restriction that has no `step`."""
    here = observations[:, [SLICES["decision"].start + restriction.decision]]
    removed = legal * here * (restriction.actions >> np.arange(legal.shape[1]) & 1)
    return legal - removed * ((legal - removed).sum(1, keepdims=True) > 0)
