"""What a game gives to PPO: defaults, features, a network and shaping. None of it needs torch."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.network import Architecture, Backend, Sizes
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.ppo.probe import Probe, probe
from duwang_training.ppo.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

B = TypeVar("B", bound=GameBatch)
Weights = Mapping[str, "Tensor"]
RangeData = Mapping[str, Any]  # a range of rules, as its file has it
Positions = tuple[np.ndarray, ...]  # each with a row for each game
# From inputs, legal moves and a uniform number for each row: the network's moves and values.
Player = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, ...]]

_BOARD_FEATURES = 1024  # that a convolution gives, over all its windows
_MOST_WHITENED = 512  # inputs; the work for each step grows as their square
_FOR_A_BOARD: dict[str, Any] = {
    "games": 256,
    "minibatch": 1024,
    "learning_rate": 3e-3,
    "matrix_learning_rate": 0.01,
    "value_weight": 2.0,
    "width": 128,
    "depth": 0,
    "bfloat16": True,
}


class Prediction(NamedTuple):
    logits: Tensor
    values: Tensor  # the mover's, by the critic if there is one
    own_values: Tensor | None = None  # the player's own, which then learn the critic's
    seat_values: Tensor | None = None  # every seat's, if the critic gives them


class Encoding(Generic[B]):
    """What the network is given and what it chooses among, for a batch of training games."""

    def __init__(self, architecture: Architecture) -> None:
        self.inputs, self.moves = architecture.inputs, architecture.actions
        self._features = architecture.features

    def encode(self, batch: B, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The network's inputs and its legal moves, for every row of the batch."""
        observations, masks = batch.observe(rows)
        return self._features(observations), masks != 0

    def fitted(self, settings: Settings) -> Settings:
        """The settings, with any turned off that these inputs rule out."""
        return settings

    def decode(self, moves: np.ndarray) -> np.ndarray:
        """The game's actions for moves chosen from what `encode` last gave."""
        return moves.astype(np.int64)

    def before_deal(self, batch: B, rows: np.ndarray) -> None:
        """Choose the rules of the next games in these rows, where they vary."""

    def play_forced(self, batch: B, rows: np.ndarray) -> None:
        """In self-play, make the moves that are not the network's, or that leave it no choice."""

    def positions(self, batch: B) -> Positions:
        """For the setting `lookahead`: all that it takes to play on from each game."""
        raise InputError("the setting lookahead needs Duwang and its own network")

    def move_values(
        self,
        positions: Positions,
        games: np.ndarray,
        moves: np.ndarray,
        turns: int,
        player: Player,
        random: np.random.Generator,
    ) -> np.ndarray:
        """The mover's value for each move in its one of `positions`, looking so many turns on."""
        raise NotImplementedError


class Learner:
    """How a game is learned. A plugin's `learner` gives a subclass, which changes what it needs.

    The network is the `Architecture` of the game's `Players`, so what is trained is what is played.

    Example:
        >>> from duwang_env import load_game
        >>> Learner(load_game()).settings.games
        128
    """

    # Cautious settings, which assume nothing of a plugin's game or network. With hidden cards,
    # self-play circles the equilibrium. Much entropy keeps the circle small, and the average of
    # the weights lies nearer to its centre.
    settings = Settings(
        games=128,
        minibatch=512,
        epochs=2,
        kept_share=1,
        learning_rate=1.5e-3,
        muon=False,
        gae_lambda=0.95,
        clip_range=0.1,
        value_weight=0.5,
        entropy_start=0.3,
        entropy_end=0.1,
        width=128,
        bfloat16=False,  # it keeps 8 bits, and an observation may tell 97 points from 99
        overlap=False,
    )
    start_settings = replace(settings, learning_rate=3e-4, entropy_start=0.1)  # from a network
    # For `exploit`. A best response need not mix its play, and a warm one must not be shaken loose.
    response_settings = replace(settings, clip_range=0.2, entropy_start=0.05, entropy_end=0.001)
    warm_settings = replace(response_settings, learning_rate=3e-4)
    responder_start: str | None = None  # a shipped network, used where it knows the rules
    usual_start: str | None = None  # a shipped network that `train` goes on from by default
    # If set, a run hands back its start unless it beats that, in a game for each so many steps.
    steps_a_trial: int | None = None
    minutes = 3.0  # the usual budget
    baseline = "random"  # the agent that self-play is measured against
    averages = True  # whether self-play gives the average of its weights over the run
    zero_sum = False  # whether its critic's value for one seat is minus that for the other
    whitens_all = False  # whether Muon whitens the inputs of every layer that it steps
    # If the network can grow: what lays a checkpoint's tensors over those of a larger one.
    grown: Callable[[Tensors, Tensors], Tensors] | None = None

    def __init__(self, game: GameSpec) -> None:
        self.game, self.architecture = game, players_of(game).architecture

    def for_weights(self, weights: Tensors) -> Learner:
        """The learner of a stored network, or with no weights, of a user's own."""
        return self

    @property
    def module_settings(self) -> Settings:
        """For a user's own torch module, all of which Adam trains."""
        rate = min(self.settings.learning_rate, Settings.learning_rate)
        return replace(self.settings, learning_rate=rate)

    @functools.cached_property
    def probe(self) -> Probe:
        return probe(self.game)

    def encoding(self, games: int, seed: int, vary: RangeData | None) -> Encoding[Any]:
        """The features for so many games at once, under rules from `vary` if that is given."""
        return Encoding(self.architecture)

    def checked_range(self, vary: RangeData) -> dict[str, Any]:
        """A range of rules in the form that a run stores, if `encoding` can draw from it."""
        name = self.game.name
        raise InputError(f"the network for {name} is not told the rules, so they cannot vary")

    def critic_sizes(self, settings: Settings) -> Sizes:
        """Layers that only training uses, and that may see hidden cards. The last gives a value."""
        return {}

    def whitened_layers(self, settings: Settings) -> Sequence[str]:
        """Layers that read the inputs, and that Muon steps as if those were uncorrelated."""
        return ()

    def forward(self, layers: Weights, critic: Weights, inputs: Tensor, on: Backend) -> Prediction:
        """The network and its critic, for what `encoding` gives."""
        return Prediction(*self.architecture.forward(layers, inputs, on))

    def potentials(self, batch: GameBatch, rows: np.ndarray) -> np.ndarray:
        """Shaping: a guess at how well each seat stands, by game and seat, and 0 at a game's end.
        Its changes are paid as rewards. They add up to a constant, so the best play is the same."""
        return np.zeros((len(rows), self.game.seats))


class UsualLearner(Learner):
    """For a game with no learner of its own. The settings follow what kind of game it is."""

    @property
    def averages(self) -> bool:  # type: ignore[override]
        return not self.game.perfect_information

    @functools.cached_property
    def settings(self) -> Settings:  # type: ignore[override]
        game, probe = self.game, self.probe
        central = probe.shows_all and not game.perfect_information
        settings = replace(
            Learner.settings,
            rollout_steps=16,
            epochs=1,
            learning_rate=0.01,
            muon=True,
            matrix_learning_rate=0.02,
            clip_range=0.2,
            entropy_start=0.25,
            entropy_end=0.02,
            magnet_weight=0.4,
            magnet_rate=0.15,
            quick_steps=0 if game.perfect_information else 1_200_000,
            central_critic=central,
            width=64,
        )
        if game.perfect_information:  # then play need not mix, and self-play does not circle
            settings = replace(settings, entropy_start=0.08, entropy_end=0, magnet_weight=0)
            usual_layers = type(self.architecture) is Architecture
            if usual_layers and (windows := self.architecture.windows) is not None:
                filters = int(np.clip(_BOARD_FEATURES // len(windows) // 8 * 8, 16, 64))
                settings = replace(settings, filters=filters, **_FOR_A_BOARD)
        if not (probe.is_duel and (central or game.perfect_information)):
            return replace(settings, rollout_steps=32)  # credit comes only at a seat's next move
        # About one exploring move a game, since more would leave little of true play.
        exploration = round(1 / max(probe.choices, 4), 3)
        return replace(settings, gae_lambda=0.8, exploration=exploration)

    @property
    def start_settings(self) -> Settings:  # type: ignore[override]
        return replace(_gentler(self.settings), entropy_start=self.settings.entropy_start / 2)

    @property
    def response_settings(self) -> Settings:  # type: ignore[override]
        return replace(self.settings, entropy_start=0.05, entropy_end=0.001, magnet_weight=0)

    @property
    def warm_settings(self) -> Settings:  # type: ignore[override]
        return _gentler(self.response_settings)

    def whitened_layers(self, settings: Settings) -> Sequence[str]:
        """It helps to find where one move overtakes another. With secrets and only flags to read,
        as in poker, it makes no clear difference."""
        own, helps = self.architecture, self.game.perfect_information or self.probe.has_amounts
        reads_inputs = type(own).forward is Architecture.forward and not settings.filters
        if helps and settings.muon and reads_inputs and own.inputs <= _MOST_WHITENED:
            return "policy_0", "value_0"
        return ()


def _gentler(settings: Settings) -> Settings:
    rate, matrix_rate = settings.learning_rate / 2, settings.matrix_learning_rate / 2
    return replace(settings, learning_rate=rate, matrix_learning_rate=matrix_rate)


def learner_of(game: GameSpec) -> Learner:
    return plugin_of(game).learner() or UsualLearner(game)
