"""The network's layers, written once for NumPy and torch."""

from collections.abc import Mapping
from typing import Any

from duwang_agents.backends import Backend
from duwang_agents.kingdom_war.network import names, records
from duwang_agents.kingdom_war.network.features import MOVE, SITUATION, Features
from duwang_agents.kingdom_war.network.records import ROW, SUBJECT
from duwang_agents.network import Sizes

Weights = Mapping[str, Any]
EMBEDDING, CRITIC_EMBEDDING = 33, 12  # the first ends with a general's worth
_GENERAL, _RATING = map(names.PROPERTIES.index, ("general", "value"))
_WORTH_GAIN = 6  # so that the optimiser's small steps can add up to an HP or two


def policy_sizes(width: int) -> Sizes:
    both, move = EMBEDDING - 1 + CRITIC_EMBEDDING, MOVE + 2 * EMBEDDING
    return {
        "names": (both, names.NAMES),
        "properties": (both, len(names.PROPERTIES)),
        "worth": (1, names.NAMES),
        "situation": (width, SITUATION + records.TOPICS * EMBEDDING),
        "context": (width, width),
        "move": (width, move),
        "hidden": (width // 2 + 1, width),
        "score": (1, width // 2 + 1),
        "linear": (1, move),
        "value": (1, width),
    }


def embed(weights: Weights, called: Any, properties: Any, backend: Backend) -> tuple[Any, Any]:
    """A vector for each thing of a catalogue: the policy's, and the critic's.

    Both have a general's worth in HP. The critic learns it from every seat of every game, which
    the draft could not do from its own few decisions.
    """
    layer = backend.layers(weights)
    vectors = layer("names", called) + layer("properties", properties)
    worth = _WORTH_GAIN * layer("worth", called) + properties[:, _RATING, None]
    worth = worth * properties[:, _GENERAL, None]
    parts = vectors[:, : EMBEDDING - 1], vectors[:, EMBEDDING - 1 :]
    return backend.join([parts[0], worth], 1), backend.join([parts[1], worth], 1)


def situations(weights: Weights, things: Any, given: Features, backend: Backend) -> Any:
    topics = things[given.topics].reshape(len(given.topics), records.TOPICS * EMBEDDING)
    inputs = backend.join([given.situations, topics], 1)
    return backend.relu(backend.layers(weights)("situation", inputs))


def scores(weights: Weights, things: Any, given: Features, shared: Any, backend: Backend) -> Any:
    """Each move's logit. `shared` is what `situations` gives."""
    layer = backend.layers(weights)
    subjects = things[given.links[:, SUBJECT:]].reshape(len(given.links), 2 * EMBEDDING)
    inputs = backend.join([given.moves, subjects], 1)
    first = backend.relu(layer("move", inputs) + layer("context", shared)[given.links[:, ROW]])
    return (layer("score", backend.relu(layer("hidden", first))) + layer("linear", inputs))[:, 0]
