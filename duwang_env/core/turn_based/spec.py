"""A `TurnBasedGame` class, as the tools see it."""

import contextlib
import functools
import inspect
import itertools
import json
import random
import traceback
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self, TypeGuard

import msgspec
import numpy as np

from duwang_env.core.adapted import (
    WORK_FOR_REWARDS,
    AdaptedSpec,
    _AdaptedBatch,
    checked_mechanics,
    checked_words,
)
from duwang_env.core.arrays import all_finite
from duwang_env.core.batch_env import BatchEnv
from duwang_env.core.errors import InputError, naming, shown, unknown, whole_number
from duwang_env.core.turn_based import records, resampling
from duwang_env.core.turn_based.game import TurnBasedGame
from duwang_env.core.turn_based.referee import Referee
from duwang_env.core.turn_based.tree import TurnBasedNodes
from duwang_env.core.turn_based.views import ViewEncoder

_MOST_SEATS = 1000
_MANY_VIEWS = 32  # fewer are encoded sooner one by one


def is_turn_based(game: object) -> TypeGuard[Callable[..., TurnBasedGame]]:
    made = getattr(game, "func", game)  # through a functools.partial
    if isinstance(made, TurnBasedGame):
        raise InputError(f"give the class {type(made).__name__}, with rules= for its arguments")
    return isinstance(made, type) and issubclass(made, TurnBasedGame)


def _own_docstring(game_class: type) -> str:
    own = itertools.takewhile(lambda each: each is not TurnBasedGame, game_class.__mro__)
    return next((each.__doc__ for each in own if each.__doc__), "")


class TurnBasedSpec(AdaptedSpec):
    """Its rules are the arguments of the class."""

    has_records = can_resample = True
    seat_added = False  # the encoder adds it, always

    def __init__(
        self, make: Callable[..., TurnBasedGame], name: str, rules: Mapping[str, Any]
    ) -> None:
        super().__init__(name)
        self._make, self.game_class = make, getattr(make, "func", make)
        self.environment = f"python:{self.game_class.__name__}"
        if missing := sorted(self.game_class.__abstractmethods__):  # type: ignore[union-attr]
            raise self.refuse(f"it lacks the method {' and '.join(missing)}")
        with naming(f"the game {name}"):
            self._set_rules(getattr(make, "keywords", {}) | dict(rules))
        game = self.new_game()
        with naming(f"the game {name}"):
            seats, names = self._describe(game), checked_words("names", game.names)
        first = self.make().follow((), (), random.Random(0))
        view = first.raw_view(max(first.mover, 0))
        try:
            self.encoder = ViewEncoder(view, names, seats)
        except InputError as error:
            raise self.fault("view", str(error)) from None
        self._set_sizes(seats, len(self.actions), (self.encoder.size,))
        self.action_names = tuple(self.actions)
        self.has_own_resample = type(game).resample is not TurnBasedGame.resample
        self._claims_no_secret = bool(game.perfect_information)

    @functools.cached_property
    def perfect_information(self) -> bool:  # type: ignore[override]
        """Search copies such a game, and so would see any cards that were dealt face down."""
        if not self._claims_no_secret:
            return False
        if (seat := self._blind_seat(resampling.dealt, Referee.seen)) is not None:
            raise self.refuse(
                f"it sets perfect_information, but start draws what seat {seat} does not see"
            )
        return True

    def _set_rules(self, rules: dict[str, Any]) -> None:
        parameters = inspect.signature(self.game_class).parameters.values()
        named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
        self.defaults = {each.name: each.default for each in named}
        for rule, value in rules.items():
            if rule not in self.defaults and len(named) == len(parameters):
                raise unknown("rule", rule, self.defaults)
            default = self.defaults.get(rule)
            if isinstance(default, int | float | list | tuple | dict) and isinstance(value, str):
                example = json.dumps(default, default=repr, skipkeys=True, ensure_ascii=False)
                raise InputError(f"{rule} must be like {example:.200}, not {shown(value)}")
        try:
            given = json.loads(json.dumps(rules, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(f"its rules must be plain data, to be stored ({error})") from None
        self._plain_defaults = {}
        for rule, default in self.defaults.items():
            with contextlib.suppress(TypeError, ValueError):
                self._plain_defaults[rule] = json.loads(json.dumps(default, allow_nan=False))
        usual = self._plain_defaults
        self.rules = {rule: each for rule, each in given.items() if each != usual.get(rule, ...)}
        # Python shares a default list or dict among all the games, so they are given copies.
        shared = {rule: each for rule, each in usual.items() if isinstance(each, list | dict)}
        copied = {rule: each for rule, each in shared.items() if each == self.defaults[rule]}
        self._arguments = json.dumps(copied | given)

    def _describe(self, game: TurnBasedGame) -> int:
        self.seats = whole_number("seats", game.seats, 1, _MOST_SEATS)
        self.seat_numbers = tuple(range(self.seats))
        self.masks: dict[tuple[str, ...], bytes] = {}  # by what `legal` gave
        moves = checked_words("moves", game.moves)
        if not moves:
            raise InputError("it must list the name of every move in moves")
        self.actions = {move: action for action, move in enumerate(moves)}
        each = {move: (action,) for move, action in self.actions.items()}
        self.mechanics = each | checked_mechanics(game.mechanics, moves)
        self.description = inspect.cleandoc(_own_docstring(type(game)))
        self.range_is_stated = game.reward_range is not None
        match game.reward_range:
            case None:
                pass
            case (int() | float() as low, int() | float() as high) if 0 < high - low < np.inf:
                self.reward_range = float(low), float(high)
            case other:
                raise InputError(f"reward_range must be (least, most), not {shown(other)}")
        return self.seats

    def new_game(self) -> TurnBasedGame:
        try:  # each gets its own copy of the rules, which it may use up, as it would a deck
            return self.game_class(**msgspec.json.decode(self._arguments))
        except (Exception, SystemExit) as error:
            raise self.blame(error) from error

    def blame(self, error: BaseException) -> InputError:
        """What the game raised, at the last of its own lines that led there."""
        own = {inspect.getfile(each) for each in self._methods().values()}
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f" ({Path(f.filename).name}, line {f.lineno})" for f in frames if f.filename in own
        ]
        cause = (
            "is at fault:" if isinstance(error, InputError) else f"raised {type(error).__name__}:"
        )
        message = " ".join(str(error)[:400].split())
        return InputError(f"the game {self.name} {cause} {message}{places[-1] if places else ''}")

    def fault(self, method: str, mistake: str) -> InputError:
        """A mistake in what one of the game's methods gave or left."""
        code = getattr(self._methods().get(method), "__code__", None)
        place = f" ({Path(code.co_filename).name}, line {code.co_firstlineno})" if code else ""
        return InputError(f"the game {self.name} is at fault: {method} {mistake}{place}")

    def _methods(self) -> dict[str, Callable[..., object]]:
        members = inspect.getmembers(self.game_class, inspect.isfunction)
        return {name: each for name, each in members if each.__module__ != TurnBasedGame.__module__}

    def arrays(self, decisions: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
        """The observations and the masks in what `Referee.decision` gave."""
        split = 4 * self.encoder.size
        both = np.frombuffer(b"".join(decisions), np.int8).reshape(-1, split + len(self.actions))
        observations = both[:, :split].copy().view(np.float32)
        if not all_finite(observations):
            raise self.fault("view", "has NaN or infinity in it")
        return observations, both[:, split:].copy()

    @functools.cached_property
    def has_chance(self) -> bool:  # type: ignore[override]
        """Whether any of some random games drew, even if nobody saw it."""
        return any(each.drew for each in self._sampled(WORK_FOR_REWARDS))

    def all_rules(self) -> dict[str, Any]:
        return self._plain_defaults | self.changes()

    def recorded_rules(self) -> dict[str, Any]:
        """With the defaults, so that a record outlasts a change in one."""
        return json.loads(json.dumps(self.all_rules()))

    def with_rules(self, rules: Any) -> Self:
        return type(self)(self._make, self.name, rules)

    def make(self) -> Referee:
        return Referee(self)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> "TurnBasedBatch":
        return TurnBasedBatch(self, size, self.make)

    def replay(self, record: Mapping[str, Any]) -> tuple[Self, "TurnBasedBatch", list[int]]:
        read = records.read(self.game_class, record)
        game = self.with_rules(read.rules)
        records.checked(game, read)
        batch = game.batch(1)
        batch._movers[0] = batch.objects[0].follow((), read.draws).mover
        return game, batch, [game.actions[move] for move in read.moves]

    def resample(self, real: Referee, luck: random.Random) -> Referee:
        if self.perfect_information:
            return resampling.by_copy(real, luck)
        return (resampling.by_author if self.has_own_resample else resampling.by_replay)(real, luck)

    def root(self) -> TurnBasedNodes:
        return TurnBasedNodes(self)

    def aec_env(self, render_mode: str | None, illegal: str) -> BatchEnv:
        env = BatchEnv(self, render_mode, illegal)
        facts = {"name": self.game_class.__name__, "action_names": self.action_names}
        env.metadata = env.metadata | facts | {"mechanics": self.mechanics}  # type: ignore[misc]
        return env


class TurnBasedBatch(_AdaptedBatch):
    game: TurnBasedSpec
    objects: list[Referee]  # type: ignore[assignment]

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        games = list(map(self.objects.__getitem__, rows.tolist()))
        if len(games) >= _MANY_VIEWS:
            with contextlib.suppress(Exception, SystemExit):  # one by one, the fault is named
                return self._observed_together(games, self._movers[rows])
        return self.game.arrays([game.seen(game.mover) + game.mask() for game in games])

    def _observed_together(
        self, games: list[Referee], movers: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        views = [each.game.view(each.mover) for each in games]
        observations = self.game.encoder.encode_all(views, movers)
        self.game.check_finite(observations)
        masks = np.frombuffer(bytearray().join(map(Referee.mask, games)), np.int8)
        return observations, masks.reshape(len(games), -1)

    def _play(self, rows: np.ndarray, actions: np.ndarray) -> list[int]:
        objects, names, movers = self.objects, self.game.action_names, []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            game = objects[row]
            game.take(names[action])
            movers.append(game.mover)
        return movers

    def _made(self, row: int) -> list[tuple[int, int]]:
        real, made = self.objects[row], []
        game = self.game.make().follow((), real.draws)
        for step in real.steps:
            if isinstance(step, str):
                made.append((game.mover, self.game.actions[step]))
            game.take(step)
        return made
