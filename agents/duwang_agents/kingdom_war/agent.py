"""The network that scores moves, as an architecture and as an agent."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from duwang_agents.backends import NUMPY
from duwang_agents.checkpoints import Tensors
from duwang_agents.kingdom_war.flat_network import TableArchitecture
from duwang_agents.kingdom_war.network import critic, layers
from duwang_agents.kingdom_war.network.catalogue import catalogue_of
from duwang_agents.kingdom_war.network.features import features
from duwang_agents.kingdom_war.network.records import ACTION_OF, ROW
from duwang_agents.network import Architecture, Sizes
from duwang_agents.sampling import checked
from duwang_agents.softmax import softmax
from duwang_env.core.driver import Traits
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec


def scores_moves(weights: Tensors) -> bool:
    """Whether they are this network's, and not the flat one's."""
    return "situation.bias" in weights


class MoveArchitecture(Architecture):
    """Its sizes are the same for every content. The critic is among its layers."""

    any_content = True
    # A name counts for nothing until it has been trained on.
    output_gains = {"names": 0, "properties": 0.5, "score": 0.01, "linear": 0.01, "value": 0.1}  # noqa: RUF012
    output_gains |= {"worth": 0, "critic_linear": 0.01, "critic_strength": 0.01}

    def for_weights(self, weights: Tensors) -> Architecture:
        return self if scores_moves(weights) else TableArchitecture(cast(KingdomWarSpec, self.game))

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        return {"width": np.size(weights.get("situation.bias", ()))}

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        return layers.policy_sizes(dimensions["width"]) | critic.critic_sizes()


class MoveAgent:
    """It takes the move with the best score. It uses no random numbers, and keeps no memory."""

    traits = Traits(trusted=True)

    def __init__(self, game: KingdomWarSpec, weights: Tensors) -> None:
        self.game, self.weights = game, dict(weights)
        self._catalogue = known = catalogue_of(game.content)
        things, self._critic_things = layers.embed(weights, known.names, known.properties, NUMPY)
        self._things = np.ascontiguousarray(things)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.game, self.weights)

    @functools.cached_property
    def new_names(self) -> frozenset[str]:
        """Those of the content's kinds of card, skills and words that it was not trained on."""
        met = np.count_nonzero(self.weights["names.weight"], axis=0)
        return frozenset(name for name, at in self._catalogue.columns.items() if not met[at])

    def _scores(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """By row and action, and -inf for what is not legal."""
        given = features(self._catalogue.tables, seen, masks)
        shared = layers.situations(self.weights, self._things, given, NUMPY)
        scores = np.full(masks.shape, -np.inf, np.float32)
        legal = given.links[:, ROW], given.links[:, ACTION_OF]
        scores[legal] = layers.scores(self.weights, self._things, given, shared, NUMPY)
        return scores

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return self._scores(*checked(self.game, observations, action_masks)).argmax(axis=1)

    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """1 for the move that it takes."""
        actions = self.act(observations, action_masks)
        return (actions[:, None] == np.arange(len(self.game.action_names))).astype(np.float32)

    def priors(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """The softmax of its scores, which is what it explored with in training."""
        seen, masks = checked(self.game, observations, action_masks)
        return softmax(self._scores(seen, masks), masks, np.arange(masks.shape[1]), False)

    def value(self, observations: np.ndarray) -> np.ndarray:
        """The reward that the mover expects, from its own view."""
        seen = self.game.checked_observations(observations)
        no_moves = np.zeros((len(seen), len(self.game.action_names)), np.bool_)
        given = features(self._catalogue.tables, seen, no_moves)
        shared = layers.situations(self.weights, self._things, given, NUMPY)
        return NUMPY.layers(self.weights)("value", shared)[:, 0].clip(-1, 1)

    def win_chances(self, games: Sequence[Game]) -> np.ndarray:
        """By game and seat, from the critic, which sees every secret. A finished game gives its
        result."""
        seats = max((game.options.seats for game in games), default=self.game.seats)
        given = critic.positions(self._catalogue, games, seats)
        chances = critic.chances(self.weights, self._critic_things, given, np.arange(seats), NUMPY)
        for row, game in enumerate(games):
            if game.outcome:
                chances[row, : game.options.seats] = np.array(game.outcome.rewards) > 0
        return chances
