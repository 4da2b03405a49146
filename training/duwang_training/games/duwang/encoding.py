"""Duwang in its network's own terms: features in, and moves up to symmetry out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from duwang_agents.duwang import network, restrictions
from duwang_agents.duwang.network.critic import SECRETS, describe_secrets
from duwang_agents.duwang.network.features import (
    FEATURES,
    OTHER_RESTRICTION,
    OWN_RESTRICTION,
    describe,
)
from duwang_agents.duwang.network.moves import ACTIONS_OF, MOVE_OF, MOVES
from duwang_agents.duwang.network.rule_features import rule_inputs
from duwang_agents.duwang.restrictions import FREE, RESTRICTIONS, allowed_actions
from duwang_agents.duwang.rule_range import Variant
from duwang_env.core.jit import F, kernel
from duwang_env.core.seeds import derive
from duwang_env.duwang import engine
from duwang_env.duwang.engine.bits import lowest
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.engine.state import OVER
from duwang_env.duwang.engine.view import look
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules, packed
from duwang_training.ppo.learner import Encoding, Player, Positions

Array = np.ndarray
_SHOWN_ONE_IN = 8  # forced moves, since the value must be learned there too
# A row keeps a variant for about this many decisions. With one game each, the variants whose
# games never end would fill the rollouts.
_DECISIONS = 600


def _kernel(function: F) -> F:
    packages = [Path(each.__file__ or "").parent for each in (engine, network)]
    return kernel(function, folders=[*packages, Path(restrictions.__file__)])


@_kernel
def _encode(
    games: Array,
    rules: Array,
    inputs: Array,
    restricted: Array,
    rows: Array,
    scratch: Array,
    out: Array,
    allowed: Array,
    moves: Array,
) -> None:
    for index, row in enumerate(rows):
        game, line = games[row], out[index]
        for column in range(len(line)):
            line[column] = 0
        look(game, rules[row], game.mover & 1, scratch[0])
        describe(scratch[0], rules[row], inputs[row], line)
        describe_secrets(game, rules[row], line, FEATURES)
        own, other = restricted[row, game.mover], restricted[row, 1 - game.mover]
        if own != FREE:
            line[OWN_RESTRICTION + own] = 1
        if other != FREE:
            line[OTHER_RESTRICTION + other] = 1
        allowed[index] = allowed_actions(game, own)
        for move in range(MOVES):
            moves[index, move] = allowed[index] & ACTIONS_OF[move] != 0


@_kernel
def _decode(allowed: Array, moves: Array, out: Array) -> None:
    for row in range(len(out)):
        out[row] = lowest(allowed[row] & ACTIONS_OF[moves[row]])


@_kernel
def _forced(games: Array, restricted: Array, rows: Array, out: Array) -> None:
    for index, row in enumerate(rows):
        game, out[index] = games[row], -1
        if game.decision != OVER and (game.stream >> np.uint64(32)) % np.uint64(_SHOWN_ONE_IN):
            allowed = allowed_actions(game, restricted[row, game.mover])
            if not allowed & ~ACTIONS_OF[MOVE_OF[lowest(allowed)]]:
                out[index] = lowest(allowed)


def _encoded(positions: Positions, rows: Array) -> tuple[Array, Array, Array]:
    """The inputs, the legal moves, and the set of actions that those stand for."""
    inputs = np.empty((len(rows), FEATURES + SECRETS), np.float32)
    moves, allowed = np.empty((len(rows), MOVES), np.bool_), np.empty(len(rows), np.int64)
    games, rules, told, restricted = positions
    _encode(games, rules, told, restricted, rows, np.empty(1, VIEW), inputs, allowed, moves)
    return inputs, moves, allowed


def _decoded(allowed: Array, moves: Array) -> Array:
    actions = np.empty(len(moves), np.int64)
    _decode(allowed, moves, actions)
    return actions


def _play_forced(batch: DuwangBatch, restricted: Array, rows: Array) -> None:
    while len(rows):
        actions = np.empty(len(rows), np.int64)
        _forced(batch.states, restricted, rows, actions)
        rows = rows[actions >= 0]
        batch.play_checked(rows, actions[actions >= 0])


class DuwangEncoding(Encoding[DuwangBatch]):
    """The mover's features, then the secrets that only the critic reads.

    Each game has its own rules, and for each seat the number of a restriction or `FREE`.
    """

    inputs, moves = FEATURES + SECRETS, MOVES

    def __init__(self, rules: Rules, size: int) -> None:
        self.rules = packed(rules).repeat(size)
        self.rule_inputs = rule_inputs(self.rules)
        self.restricted = np.full((size, 2), FREE, np.int64)

    def encode(self, batch: DuwangBatch, rows: Array) -> tuple[Array, Array]:
        inputs, moves, self._allowed = _encoded(self.positions(batch), rows)
        return inputs, moves

    def decode(self, moves: Array) -> Array:
        return _decoded(self._allowed, moves)

    def play_forced(self, batch: DuwangBatch, rows: Array) -> None:
        _play_forced(batch, self.restricted, rows)

    def positions(self, batch: DuwangBatch) -> Positions:
        return batch.states, self.rules, self.rule_inputs, self.restricted

    def move_values(
        self,
        positions: Positions,
        games: Array,
        moves: Array,
        turns: int,
        player: Player,
        random: np.random.Generator,
    ) -> Array:
        tries, count = DuwangBatch(len(games), Rules()), len(positions[0])
        copies = tuple(each.take(games, 0) for each in positions)
        states, tries.packed, _, restricted = copies
        tries.states, rows = states, tries.rows
        states["stream"] = random.integers(2**64, size=count, dtype=np.uint64)[games]
        seats, first = states["mover"].copy(), states["turns_played"].copy()
        (sums, counts), allowed = np.zeros((2, len(games)), np.float32), states["legal"].copy()
        while len(rows):
            tries.play_checked(rows, _decoded(allowed, moves))
            _play_forced(tries, restricted, rows)
            rows = rows[~tries.over[rows]]
            inputs, legal, allowed = _encoded(copies, rows)
            moves, values = player(inputs, legal, random.random(count)[games[rows]])
            # The mean of the values on the way has half the variance of the last. Within the
            # move's own turn the critic errs too much to count.
            played = states["turns_played"][rows] - first[rows]
            own, counted = states["mover"][rows] == seats[rows], played > 0
            sums[rows] += counted * np.where(own, values, -values)
            counts[rows] += counted
            going = played < turns
            rows, moves, allowed = rows[going], moves[going], allowed[going]
        results = tries.returns(tries.rows)[tries.rows, seats] * tries.over
        return np.asarray((sums + results) / (counts + tries.over))


class VariedEncoding(DuwangEncoding):
    """Each game is one of `variants`, which are equally likely; list one twice to favour it."""

    def __init__(self, variants: Sequence[Variant], size: int, seed: int) -> None:
        super().__init__(variants[0].rules, size)
        self._all_rules = np.concatenate([packed(each.rules) for each in variants])
        self._all_inputs = rule_inputs(self._all_rules)
        numbers = {name: number for number, name in enumerate(RESTRICTIONS)} | {None: FREE}
        self._without = np.array([numbers[each.without] for each in variants])
        self._random, self._steps = np.random.default_rng(derive(seed, "variants")), 0
        self._variant, self._due = np.zeros((2, size), np.int64)

    def decode(self, moves: Array) -> Array:
        self._steps += 1
        return super().decode(moves)

    def before_deal(self, batch: DuwangBatch, rows: Array) -> None:
        due = rows[self._due[rows] <= self._steps]
        self._variant[due] = self._random.integers(len(self._all_rules), size=len(due))
        self._due[due] = self._steps + self._random.integers(2 * _DECISIONS, size=len(due))
        variants, seats = self._variant[rows], self._random.integers(2, size=len(rows))
        self.rules[rows] = self._all_rules[variants]
        self.rule_inputs[rows] = self._all_inputs[variants]
        self.restricted[rows, seats] = self._without[variants]
        self.restricted[rows, 1 - seats] = FREE
        batch.packed = self.rules
