"""Kingdom War's training games, and their features as rows of one fixed size.

A row holds the decision's features, then `SLOTS` moves, and then what the critic sees.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from duwang_agents.kingdom_war.heuristic import WarHeuristicAgent
from duwang_agents.kingdom_war.network import critic, records
from duwang_agents.kingdom_war.network.catalogue import catalogue_of
from duwang_agents.kingdom_war.network.features import MOVE, SITUATION, Features, features
from duwang_agents.kingdom_war.network.records import ACTION_OF, ROW, SUBJECT
from duwang_env.core.objects import ObjectBatch
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER
from duwang_env.kingdom_war.spec import KingdomWarObject, KingdomWarSpec
from duwang_training.ppo.learner import Encoding
from duwang_training.ppo.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

SLOTS = 12  # about one decision in 500 has more moves, and is offered some of them
_SLOT, _SEAT = MOVE + 2, critic.SEAT + 4
_FIRST_SLOT = SITUATION + records.TOPICS + 1  # after the mover's seat
_FIRST_SEAT = _FIRST_SLOT + SLOTS * _SLOT
# In self-play, `heuristic` drafts and reveals for most seats, and plays many throughout. Copies of
# one network would agree on a kingdom to draft, and then find no allies at any other table.
_OPENING = frozenset(("draft_main", "draft_deputy", "reveal"))
_LEARNER, _OPENS, _HEURISTIC = range(3)
_TABLES = ((0.4, 0.6, 0), (0.4, 0, 0.6), (0.25, 0, 0.75), (0.25, 0, 0.75))  # equally likely


class _Variant(KingdomWarObject):
    """A game that may have fewer seats than its batch. Those that it lacks lose."""

    def __init__(self, spec: KingdomWarSpec, seats: int) -> None:
        super().__init__(spec)
        self._lacking = seats - spec.seats

    def _find_mover(self) -> None:
        super()._find_mover()
        paid = self.returns[: self._spec.seats]
        self.returns = (*paid, *[-(self.mover == NO_MOVER)] * self._lacking)
        if self.mover != NO_MOVER:  # now, while the game is in the processor's cache
            self._seen = super().observe()

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return self._seen


class MoveEncoding(Encoding[ObjectBatch]):
    """Each game is one of `variants`. The things of their catalogues are numbered end to end."""

    def __init__(
        self, game: KingdomWarSpec, variants: Sequence[KingdomWarSpec], games: int, seed: int
    ) -> None:
        self.inputs, self.moves = _FIRST_SEAT + game.seats * _SEAT, SLOTS
        self._game, self._variants = game, variants
        self._random = np.random.default_rng(derive(seed, "tables"))
        self._contents = list(dict.fromkeys(each.content for each in variants))
        self._catalogues = list(map(catalogue_of, self._contents))
        self._heuristics = [WarHeuristicAgent(game.with_content(c)) for c in self._contents]
        self.names = np.vstack([each.names for each in self._catalogues])
        self.properties = np.vstack([each.properties for each in self._catalogues])
        sizes = (len(each.names) for each in self._catalogues)
        self._first_things = [0, *itertools.accumulate(sizes)]
        self._content_of = np.zeros(games, np.int64)
        self._players = [[_LEARNER] * game.seats for _ in range(games)]
        self.actions = np.zeros((games, SLOTS), np.int64)  # of the slots that `encode` last gave

    def fitted(self, settings: Settings) -> Settings:
        """The rows hold whole numbers too large for bfloat16, and all that a critic could see."""
        frozen = settings.frozen_seats if self._variants == [self._game] else 0
        return replace(settings, bfloat16=False, central_critic=False, frozen_seats=frozen)

    def before_deal(self, batch: ObjectBatch, rows: np.ndarray) -> None:
        for row in rows.tolist():
            spec = self._variants[int(self._random.integers(len(self._variants)))]
            batch.objects[row] = _Variant(spec, self._game.seats)
            self._content_of[row] = self._contents.index(spec.content)
            shares = _TABLES[self._random.integers(len(_TABLES))]
            self._players[row] = self._random.choice(len(shares), spec.seats, p=shares).tolist()

    def play_forced(self, batch: ObjectBatch, rows: np.ndarray) -> None:
        """The moves of `heuristic`."""
        games = cast(list[KingdomWarObject], batch.objects)
        while due := [row for row in rows.tolist() if self._is_heuristics(games[row], row)]:
            rows = np.array(due)
            agents = (self._heuristics[each] for each in self._content_of[rows])
            moves = [a.act_one(*games[row].observe()) for a, row in zip(agents, due, strict=True)]
            batch.play(rows, np.array(moves))

    def _is_heuristics(self, held: KingdomWarObject, row: int) -> bool:
        if held.mover == NO_MOVER:
            return False
        player = self._players[row][held.mover]
        return player == _HEURISTIC or (player == _OPENS and held.game.decision in _OPENING)

    def encode(self, batch: ObjectBatch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = np.zeros((len(rows), self.inputs), np.float32)
        inputs[:, _FIRST_SLOT - 1] = batch.movers(rows)
        slots = inputs[:, _FIRST_SLOT:_FIRST_SEAT].reshape(len(rows), SLOTS, _SLOT)
        seats = inputs[:, _FIRST_SEAT:].reshape(len(rows), -1, _SEAT)
        for number, catalogue in enumerate(self._catalogues):
            if not len(own := np.flatnonzero(self._content_of[rows] == number)):
                continue
            games = [cast(KingdomWarObject, batch.objects[row]) for row in rows[own].tolist()]
            seen, masks = map(np.array, zip(*(each.observe() for each in games), strict=True))
            given = features(catalogue.tables, seen, self._offered(masks != 0))
            first, decisions = self._first_things[number], given.links[:, ROW]
            inputs[own, :SITUATION] = given.situations
            inputs[own, SITUATION : _FIRST_SLOT - 1] = given.topics + first
            at = own[decisions], np.arange(len(decisions)) - np.searchsorted(decisions, decisions)
            slots[*at, :MOVE], slots[*at, MOVE:] = given.moves, given.links[:, SUBJECT:] + first
            self.actions[at] = given.links[:, ACTION_OF]
            known = critic.positions(catalogue, [each.game for each in games], self._game.seats)
            seats[own, :, : critic.SEAT] = known.seats
            seats[own, :, critic.SEAT : -1], seats[own, :, -1] = (
                known.things + first,
                known.factions,
            )
        return inputs, slots[:, :, 0] != 0

    def _offered(self, masks: np.ndarray) -> np.ndarray:
        """The first legal move, which is any pass, is always among them."""
        for row in np.flatnonzero(masks.sum(axis=1) > SLOTS):
            masks[row, self._random.permutation(np.flatnonzero(masks[row])[1:])[SLOTS - 1 :]] = (
                False
            )
        return masks

    def decode(self, moves: np.ndarray) -> np.ndarray:
        return self.actions[np.arange(len(moves)), moves]


def unpacked(inputs: Tensor) -> tuple[Features, critic.Positions, Tensor]:
    """What `encode` packed, and the movers. A move's action is now its slot."""
    slots = inputs[:, _FIRST_SLOT:_FIRST_SEAT].unflatten(1, (SLOTS, _SLOT))
    places = slots[:, :, 0].nonzero()
    moves = slots[places[:, 0], places[:, 1]]
    links = places.new_empty((len(places), len(records.LINKS)))
    links[:, :SUBJECT], links[:, SUBJECT:] = places, moves[:, MOVE:]
    numbers = inputs[:, SITUATION:_FIRST_SLOT].long()
    given: list[Any] = [inputs[:, :SITUATION], numbers[:, :-1], moves[:, :MOVE], links]
    seats = inputs[:, _FIRST_SEAT:].unflatten(1, (-1, _SEAT))
    known = seats[..., critic.SEAT :].long()
    positions = critic.Positions(seats[..., : critic.SEAT], known[..., :-1], known[..., -1])
    return Features(*given), positions, numbers[:, -1]
