"""Writing a network agent as an ONNX model."""

from typing import Any, NamedTuple

import numpy as np

from duwang_agents import onnx_files
from duwang_agents.network import Backend, NetworkAgent
from duwang_agents.onnx_agent import INPUTS, OUTPUTS
from duwang_agents.players import players_of
from duwang_agents.tracing import Graph, Tensor
from duwang_env import InputError, __version__
from duwang_env.core.driver import Agent
from duwang_env.core.spec import GameSpec

_CLOSED = 1e30  # taken off an illegal move's logit; infinity would turn an empty mask into NaN
_TIE = 1e-4  # logits that are closer may change places by rounding


class GraphOutputs(NamedTuple):
    probabilities: Any
    value: Any


class Exporter:
    """For the default network. A game whose agents do more subclasses it."""

    def outputs(
        self, agent: Agent, observations: Any, legal: Tensor, backend: Backend
    ) -> GraphOutputs | None:
        """The agent's outputs, traced from its inputs. None if it cannot be exported."""
        if type(agent) is not NetworkAgent:  # a subclass may choose its moves another way
            return None
        network = agent.architecture
        logits, value = network.forward(agent.weights, network.features(observations), backend)
        return GraphOutputs(softmax(logits, legal, agent.greedy), value * network.reward_scale)

    def ties(self, agent: Any, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """The rows in which rounding may decide which move a greedy agent takes."""
        seen = agent.game.checked_observations(observations)
        return (
            has_tie(agent.architecture.outputs(agent.weights, seen)[0], masks != 0) & agent.greedy
        )


def exporter_of(game: GameSpec) -> Exporter:
    return players_of(game).exporter() or Exporter()


def softmax(logits: Tensor, legal: Tensor, greedy: bool) -> Any:
    """Over the legal moves. A row that has none is all zeros."""
    masked = logits - (1 - legal) * _CLOSED
    shifted = masked - masked.max(1, keepdims=True)
    odds = (shifted == 0 if greedy else np.exp(shifted)) * legal
    return odds / np.maximum(odds.sum(1, keepdims=True), 1)


def has_tie(logits: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Whether two legal moves of each row are all but equally likely."""
    gaps = np.diff(np.sort(np.where(legal, logits, np.nan)))
    return np.any(gaps < _TIE, axis=1)


def exported(agent: Agent, name: str, game: GameSpec, outside: list[str]) -> bytes:
    """The file's content, for an agent that was loaded for `game`. `outside` lists the ways in
    which the rules are new to it."""
    import onnx

    if isinstance(agent, NetworkAgent) and not agent.game.seat_added:
        game = game.without_seat()
    graph = Graph()
    seen = graph.input(INPUTS[0], np.zeros((1, *game.observation_space.shape), np.float32))
    mask = graph.input(INPUTS[1], np.ones((1, len(game.action_names)), np.int8))
    found = exporter_of(game).outputs(agent, seen, mask > 0, graph.backend)
    if found is None:
        raise InputError(
            f"{name} cannot be exported: only a plain network can, such as a checkpoint from "
            "train, and not a search, a heuristic or your own code"
        )
    model = onnx.load_model_from_string(graph.model(dict(zip(OUTPUTS, found, strict=True))))
    model.producer_version = __version__
    names = {"environment": game.layout, "agent": name, "actions": game.action_names}
    setup = game.setup() | {"rules": game.changes(), "outside": outside}
    onnx_files.describe(model, names | setup)
    return model.SerializeToString()
