"""One network for any game, which learns the free game and each restricted one together.

It is told which one it is in by a flag for each mechanic that it must do without, and another for
each that an opponent must. A flag is the same all through a game, so what it adds to a layer is a
change of bias. That leaves a plain network, which any tool can play.
"""

import copy
from collections.abc import Mapping, Sequence

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.network import Architecture
from duwang_env.core.arrays import narrowed
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.lab.mechanics import MaskFilter
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import RESTRICTED_SHARE, all_steps
from duwang_training.ppo.in_process import Trained, train_network
from duwang_training.ppo.learner import Encoding, Learner, learner_of

_FREE = -1


def can_be_told(game: GameSpec) -> bool:
    """A plugin may give its own features, but not its own layers or encoding."""
    learner = learner_of(game)
    own = type(learner.architecture)
    usual_layers = own.sizes is Architecture.sizes and own.forward is Architecture.forward
    return usual_layers and type(learner).encoding is Learner.encoding


def weights_for(network: Network, own: str | None, other: str | None) -> Tensors:
    """Those of a player that knows which mechanic it, or an opponent, must do without."""
    weights = dict(network["weights"])
    for flag in (f"own {own}" if own else "", f"other {other}" if other else ""):
        for name, shift in network.get("told", {}).get(flag, {}).items():
            weights[name] = weights[name] + shift
    return weights


def retrain(game: GameSpec, request: Retraining, mechanics: Mapping[str, MaskFilter]) -> Network:
    learner, network = learner_of(game), request.network
    plain, start = learner.architecture, None
    flags = [f"{whose} {name}" for whose in ("own", "other") for name in mechanics]
    if network["weights"]:
        start = Trained(weights=_with_flags(network, plain, flags), critic=network["critic"])
    settings = learner.start_settings if start else learner.settings
    encoding = _Restricting(plain, list(mechanics.values()), settings.games, request.seed)
    learner.architecture = _widened(plain, len(flags))
    steps = all_steps(request.steps, len(mechanics))
    trained = train_network(learner, steps, request.seed, start, settings, encoding)
    return _without_flags(trained, plain, flags)


def _widened(plain: Architecture, flags: int) -> Architecture:
    wide = copy.copy(plain)
    wide.inputs += flags
    return wide


def _first_layers(plain: Architecture, weights: Tensors) -> list[str]:
    """Those that read the inputs."""
    dimensions = plain.dimensions(weights)
    narrow, wide = plain.sizes(dimensions), _widened(plain, 1).sizes(dimensions)
    return [name for name in narrow if narrow[name] != wide[name]]


def _with_flags(network: Network, plain: Architecture, flags: Sequence[str]) -> Tensors:
    weights, told = dict(network["weights"]), network.get("told", {})
    for layer in _first_layers(plain, weights):
        bias = f"{layer}.bias"
        columns = [told[each][bias] if each in told else 0 * weights[bias] for each in flags]
        weights[f"{layer}.weight"] = np.column_stack([weights[f"{layer}.weight"], *columns])
    return weights


def _without_flags(trained: Trained, plain: Architecture, flags: Sequence[str]) -> Network:
    weights = dict(trained["weights"])
    told: dict[str, dict[str, np.ndarray]] = {flag: {} for flag in flags}
    for layer in _first_layers(plain, weights):
        wide = weights[f"{layer}.weight"]
        own = wide.shape[1] - len(flags)
        weights[f"{layer}.weight"] = wide[:, :own].copy()
        for flag, column in zip(flags, wide[:, own:].T, strict=True):
            told[flag][f"{layer}.bias"] = column.copy()
    return Network(weights=weights, critic=trained["critic"], told=told)


class _Restricting(Encoding[GameBatch]):
    """It narrows the masks, and adds the flags to the features.

    A row keeps its mechanic, so that games which stall cannot fill the rollouts. The seat that must
    do without is drawn for each game. In a cooperative game all must.
    """

    def __init__(
        self, plain: Architecture, mechanics: Sequence[MaskFilter], rows: int, seed: int
    ) -> None:
        super().__init__(_widened(plain, 2 * len(mechanics)))
        self._plain, self._mechanics = plain, mechanics
        shares = [np.full(RESTRICTED_SHARE.denominator, _FREE)]
        shares += [np.full(RESTRICTED_SHARE.numerator, each) for each in range(len(mechanics))]
        slots = np.concatenate(shares)
        by_row = slots[np.arange(rows) * len(slots) // rows]
        self._without = by_row[:, None] == np.arange(len(mechanics))
        self._seats = np.zeros(rows, np.int64)
        self._random = np.random.default_rng(derive(seed, "restricted seats"))

    def before_deal(self, batch: GameBatch, rows: np.ndarray) -> None:
        self._seats[rows] = self._random.integers(self._plain.game.seats, size=len(rows))

    def encode(self, batch: GameBatch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen, masks = batch.observe(rows)
        is_restricted = (batch.movers(rows) == self._seats[rows]) | self._plain.game.cooperative
        own, other = (
            self._without[rows] & each[:, None] for each in (is_restricted, ~is_restricted)
        )
        removed = np.zeros(masks.shape, np.bool_)
        for mechanic, its in zip(self._mechanics, own.T, strict=True):
            if its.any():
                removed[its] = mechanic.removed(seen[its], masks[its])
        inputs = np.hstack([self._plain.features(seen), own, other])
        return inputs, narrowed(masks, removed).masks
