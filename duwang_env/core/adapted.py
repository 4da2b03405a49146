"""What the adapters of other libraries' games share: limits, checks, and what random play finds."""

import copy
import functools
import itertools
import math
import random
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from gymnasium.spaces import Box

from duwang_env.core.arrays import all_finite, checked_observations
from duwang_env.core.by_value import CodePickler
from duwang_env.core.errors import InputError, shown, unknown
from duwang_env.core.nodes import hashed
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.seeds import derive, numbered
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_env.core.user_code import describe

MAX_ACTIONS, MAX_OBSERVATION = 2**20, 2**22
MAX_MOVES = 10_000  # a longer game is truncated, so that two stubborn agents cannot hang a match
_SAMPLE_GAMES, _STARTS = 32, 200
# A question is put to fewer games than that once they have done this much work. A move counts as
# one, and as one more for so many numbers in its observation and mask.
WORK_FOR_REWARDS, _WORK_FOR_CHANCE, _NUMBERS_A_MOVE = 20_000, 500, 500
_SEAT_GAMES, _SEAT_MOVES = 12, 40  # the games, and the moves of each, in which seats are compared
_BLOCK_NUMBERS = 2**20  # in the observations of a block
F = TypeVar("F", bound=Callable[..., Any])


def blames_the_game(method: F) -> F:
    """Whatever the game raises is bad input, and is never an agent's fault."""

    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any, **named: Any) -> Any:
        try:
            return method(self, *arguments, **named)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the game {self.name} {describe(error)}") from error

    return guarded  # type: ignore[return-value]


def checked_words(what: str, given: object) -> tuple[str, ...]:
    """A set will not do, since its order differs from one process to the next."""
    listed = isinstance(given, Sequence | Mapping) and not isinstance(given, str)
    words = tuple(given) if listed else (None,)  # type: ignore[arg-type]
    if not all(isinstance(word, str) and word for word in words):
        raise InputError(f"{what} must be a tuple or a list of words, not {shown(given)}")
    if twice := [word for word, times in Counter(words).items() if times > 1]:
        raise InputError(f"{what} has {twice[0]!r} twice")
    return tuple(map(str, words))


def checked_mechanics(groups: object, names: Sequence[str]) -> dict[str, tuple[int, ...]]:
    """The actions of each group of moves, which are given by name or by number."""
    if not isinstance(groups, Mapping):
        raise InputError(f"mechanics must be a dict of moves, not {shown(groups)}")
    actions = {name: action for action, name in enumerate(names)}
    mechanics = {}
    for mechanic, moves in groups.items():
        if isinstance(moves, list | tuple | range | np.ndarray):
            moves = [names[m] if m in range(len(names)) else str(m) for m in moves]
        for move in checked_words(f"the mechanic {mechanic}", moves):
            if move not in actions:
                raise unknown(f"move of the mechanic {mechanic},", move, actions)
        mechanics[str(mechanic)] = tuple(actions[move] for move in moves)
    return mechanics


class _Sample(NamedTuple):
    """A game that was played at random."""

    decisions: list[int]  # a hash of each
    returns: list[float]
    paid: bool  # whether anybody had a reward at any time
    drew: bool  # whether it is known to have drawn chance


class AdaptedSpec(GameSpec):
    """What a library does not state of a game is found when it is first asked for, by playing."""

    observes_from_own_side: bool  # whether the library's custom is to show a seat its own view
    most_block_deals = 512  # more games would not stay in the processor's cache

    def __init__(self, name: str) -> None:
        self.name = name
        self._samples: dict[int, _Sample] = {}

    @abstractmethod
    def make(self) -> GameObject:
        """One game, not yet dealt. It gives the library's observations."""

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        return _AdaptedBatch(self, size, self.make)

    def changes(self) -> dict[str, Any]:
        return dict(self.rules)  # it holds only those that were given

    @functools.cached_property
    def portable(self) -> bool:
        """A game that ignores its seed would repeat its deals, from each copy of its generator."""
        try:
            CodePickler().dumps(self)
        except Exception:  # it holds something such as a lock or an open file
            return False
        return self.follows_seed

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self.name} does not fit: {reason}")

    def _set_sizes(self, seats: int, actions: int, shape: Sequence[int]) -> None:
        if seats < 1:
            raise self.refuse("it has no players")
        for what, size, most in (
            ("numbers in an observation", math.prod(shape), MAX_OBSERVATION),
            ("actions", actions, MAX_ACTIONS),
        ):
            if not 1 <= size <= most:
                raise self.refuse(f"it has {size:,} {what}, and may have from 1 to {most:,}")
        self.seats, self.library_shape = seats, tuple(shape)
        self.action_names = tuple(map(str, range(actions)))

    @functools.cached_property
    def observation_space(self) -> Box:  # type: ignore[override]
        shape = self._shape_with_seat() if self.seat_added else self.library_shape
        return Box(-np.inf, np.inf, shape, np.float32)

    def _shape_with_seat(self) -> tuple[int, ...]:
        return self.library_shape[0] + self.seats, *self.library_shape[1:]

    def check_finite(self, observations: np.ndarray) -> None:
        if not all_finite(observations):
            raise InputError(f"the game {self.name} gave an observation with NaN or infinity in it")

    def finished(self, observations: np.ndarray, movers: np.ndarray) -> np.ndarray:
        """The library's observations as agents are given them."""
        self.check_finite(observations)
        if not self.seat_added:
            return observations
        seats = np.zeros((len(movers), self.seats, *self.library_shape[1:]), np.float32)
        seats[np.arange(len(movers)), movers] = 1
        return np.concatenate([observations, seats], axis=1)

    def checked_observations(self, observations: object) -> np.ndarray:
        has_seat = getattr(observations, "shape", ())[1:] == self._shape_with_seat()
        if has_seat and not self.seat_added:
            observations = np.asarray(observations)[:, : -self.seats]
        return checked_observations(observations, self.observation_space.shape)

    def without_seat(self) -> Self:
        twin = copy.copy(self)
        twin.seat_added = False
        vars(twin).pop("observation_space", None)
        return twin

    def setup(self) -> dict[str, Any]:
        return super().setup() | ({"seat_added": True} if self.seat_added else {})

    @functools.cached_property
    def seat_added(self) -> bool:  # type: ignore[override]
        """It is added unless some number already tells each mover its seat, or all that changes
        is shown from the seat's own side. A part that all seats see alike is not."""
        size = math.prod(self.library_shape)
        low, high = np.full((self.seats, size), np.inf), np.full((self.seats, size), -np.inf)
        alike = np.ones(size, np.bool_)
        for mover, seen in itertools.islice(self._seat_views(), 16 * MAX_OBSERVATION // size):
            low[mover] = np.minimum(low[mover], seen[mover])
            high[mover] = np.maximum(high[mover], seen[mover])
            alike &= (seen == seen[0]).all(axis=0)
        names = low[:, (low == high).all(axis=0)]  # the numbers that never change for any seat
        if len({each.tobytes() for each in names}) == self.seats:
            return False
        shared = alike.all() or (alike & (low.min(axis=0) < high.max(axis=0))).any()
        return bool(shared) or not self.observes_from_own_side

    def _seat_views(self) -> Iterator[tuple[int, np.ndarray]]:
        """The mover and every seat's observation, at moments of some random games."""
        game = self.make()
        for number in range(_SEAT_GAMES):
            for _ in itertools.islice(_decisions(game, number, number), _SEAT_MOVES):
                try:
                    seen = [np.ravel(game.look(seat)) for seat in range(self.seats)]
                except InputError:  # a game need not show anything to a seat that is not to move
                    break
                yield game.mover, np.array(seen)

    def _blind_seat(
        self, state_of: Callable[[Any], object], shown_to: Callable[[Any, int], object]
    ) -> int | None:
        """A seat that is shown the same in two deals that differ, if some deals have one."""
        game, states = self.make(), dict[tuple[int, object], object]()
        for number in range(_STARTS):
            game.reset(numbered(0, number))
            state = state_of(game)
            for seat in range(self.seats if game.mover != NO_MOVER else 0):
                if states.setdefault((seat, shown_to(game, seat)), state) != state:
                    return seat
        return None

    @functools.cached_property
    def reward_range(self) -> tuple[float, float]:  # type: ignore[override]
        """If the game states none, that of some random games, and at least -1 to 1."""
        low, high = self.stakes
        return min(low, -1.0), max(high, 1.0)

    @functools.cached_property
    def stakes(self) -> tuple[float, float]:
        if self.range_is_stated:
            return self.reward_range
        returns = np.array([each.returns for each in self._sampled(WORK_FOR_REWARDS)])
        low, high = float(returns.min()), float(returns.max())
        return (low, high) if low < high else (low - 1, high + 1)  # a forfeit must cost something

    @functools.cached_property
    def cooperative(self) -> bool:  # type: ignore[override]
        if self.seats == 1:
            return True
        paid = False  # games in which nobody ever scores may be draws
        for each in self._sampled(WORK_FOR_REWARDS):
            if not np.allclose(each.returns, each.returns[0]):
                return False
            paid |= each.paid
        return paid

    @functools.cached_property
    def general_sum(self) -> bool:  # type: ignore[override]
        totals = [sum(each.returns) for each in self._sampled(WORK_FOR_REWARDS)]
        return not (self.cooperative or np.allclose(totals, totals[0], atol=1e-6))

    @functools.cached_property
    def has_chance(self) -> bool:  # type: ignore[override]
        return not self._replays(dealt_from=_SAMPLE_GAMES)

    @functools.cached_property
    def follows_seed(self) -> bool:  # type: ignore[override]
        return self._replays(dealt_from=0)

    @functools.cached_property
    def block_deals(self) -> int:  # type: ignore[override]
        fitting = _BLOCK_NUMBERS // math.prod(self.library_shape)
        return min(max(fitting, self.job_deals), self.most_block_deals)

    def _replays(self, dealt_from: int) -> bool:
        """Whether the sampled games' moves make the same games, in the deals from that one on."""
        game = self.make()
        return all(
            _sample(game, dealt_from + number, number) == first
            for number, first in enumerate(self._sampled(_WORK_FOR_CHANCE))
        )

    def _sampled(self, work: int) -> Iterator[_Sample]:
        """At least two, so that `_replays` also tries a game that has been used."""
        a_move = 1 + (math.prod(self.library_shape) + len(self.action_names)) // _NUMBERS_A_MOVE
        for number in range(_SAMPLE_GAMES):
            if number not in self._samples:
                self._samples[number] = _sample(self.make(), number, number)
            yield self._samples[number]
            work -= a_move * len(self._samples[number].decisions)
            if work <= 0 and number:
                return


def _decisions(game: GameObject, deal: int, moves: int) -> Iterator[int]:
    """Play a deal with one numbered stream of random moves, and give a hash of each decision."""
    game.reset(derive(0, "sample", deal))
    chooser = random.Random(moves)
    while game.mover != NO_MOVER:
        seen, mask = game.observe()
        legal = np.flatnonzero(mask).tolist()
        yield hashed(
            np.asarray(seen, np.float32).tobytes() + np.array([game.mover, *legal]).tobytes()
        )
        game.play(chooser.choice(legal))


def _sample(game: GameObject, deal: int, moves: int) -> _Sample:
    decisions, paid = [], False
    for decision in _decisions(game, deal, moves):
        decisions.append(decision)
        paid |= any(game.returns)
    drew = bool(getattr(game, "draws", ()))
    return _Sample(decisions, list(game.returns), paid or any(game.returns), drew)


class _AdaptedBatch(ObjectBatch):
    game: AdaptedSpec

    def _own_seeds(self, rows: list[int], seed: int | None, deals: list[int]) -> list[int]:
        if seed is not None:
            return numbered(derive(seed, "deal"), np.array(deals, np.uint64)).tolist()
        return [numbered(self._seeds[row] or derive(None), 1) for row in rows]

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = self._observed(rows, self.game.library_shape)
        return self.game.finished(observations, self._movers[rows]), masks

    def look(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return self.game.finished(super().look(rows, seats), seats)

    def returns(self, rows: np.ndarray) -> np.ndarray:
        returns, name = super().returns(rows), self.game.name
        if not np.isfinite(returns).all():
            raise InputError(f"the game {name} gave a reward that is NaN or infinite")
        if vars(self.game).get("cooperative"):  # only if a tool has relied on it
            final = returns[self._movers[rows] == NO_MOVER]
            if not np.allclose(final, final[:, :1]):
                raise InputError(
                    f"the game {name} was taken to be cooperative, but has paid its players "
                    'differently; if they are rivals, set metadata["cooperative"] = False'
                )
        return returns
