"""The interface between games and tools. A tool knows a game only through these two classes."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from gymnasium.spaces import Box, Space

from duwang_env.core.arrays import checked_observations
from duwang_env.core.errors import IllegalMoveError, InputError, shown
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.core.nodes import Nodes
from duwang_env.core.records import SEEDED_FORMAT, SeededRecord

if TYPE_CHECKING:
    from duwang_env.core.envs import CardGameAECEnv

NO_MOVER = -1  # the mover of a game that is over
FORFEIT = -1  # the action by which the mover concedes
SCRIPT = "a script"  # in a setup, the `made_by` of code that was not given by name
Move = tuple[int | None, str]  # the seat that made it, or None for chance, and its name


class GameBatch(ABC):
    """Many games, one a row. Each moves on its own, and stays as it ended until dealt again.

    Subclass it for an engine that plays on arrays. For one game an object, use `ObjectBatch`.
    """

    @abstractmethod
    def deal(
        self, rows: np.ndarray, seed: int | None = None, deals: np.ndarray | None = None
    ) -> None:
        """Start new games. A game's chance depends only on `seed` and its number in `deals`,
        which by default is its row. Without a seed, each row goes on with its own stream."""

    @abstractmethod
    def movers(self, rows: np.ndarray) -> np.ndarray:
        """The seat that must move in each game, or NO_MOVER."""

    @abstractmethod
    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each mover's observation (float32) and action mask (int8), in new arrays."""

    @abstractmethod
    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """Make one move in each game: a legal action, or FORFEIT."""

    @abstractmethod
    def returns(self, rows: np.ndarray) -> np.ndarray:
        """The rewards so far, by game and seat."""

    @abstractmethod
    def truncated(self, rows: np.ndarray) -> np.ndarray:
        """Whether each game was cut off by a limit on its length."""

    def look(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """The observation of one seat in each game, whether or not it is to move."""
        raise InputError("this game shows nothing to a seat that is not to move")

    def keep_events(self) -> None:  # noqa: B027
        """Keep what `events` needs from now on, if it was made without `history`."""

    def events(self, rows: np.ndarray) -> list[list[Any]]:
        """What each mover has seen happen since this was last asked for its seat."""
        return [[] for _ in rows]

    def clocks(self, rows: np.ndarray) -> np.ndarray | None:
        """For each game, a number that its mover knows and that rises with every move, or 0 if
        nothing is hidden. Users' agents can then play each other in many games at once. It needs
        `history`."""
        return None

    def views(self, rows: np.ndarray) -> list[Any]:
        """What each mover may know, in readable form, if the game has one."""
        return [None] * len(rows)

    def view(self, row: int, seat: int) -> Any:
        """What a person in any seat is shown, also once the game is over: a dict, text or None."""
        rows = np.array([row])
        return self.views(rows)[0] if self.movers(rows)[0] == seat else None

    def log(self, row: int, seat: int, since: int = 0) -> list[Move]:
        """The moves that a seat knows of, less the first `since`. It needs `history`."""
        return []

    def move_names(self, row: int) -> dict[int, str]:
        """The mover's legal actions, each with its name in this position."""
        legal = np.flatnonzero(self.observe(np.array([row]))[1][0]).tolist()
        return {action: str(action) for action in legal}

    def counts(self, rows: np.ndarray) -> list[dict[str, float]]:
        """Each finished game's own counters, such as how often a player went bust."""
        return [{} for _ in rows]

    def record(self, row: int) -> dict[str, Any]:
        """One game as JSON-ready data, if its spec `has_records`."""
        raise NotImplementedError

    def deal_recorded(self, row: int, seed: int) -> None:
        """Start the game of a `SeededRecord`."""
        raise InputError("this game cannot be replayed from a seed")

    def resample(
        self, rows: np.ndarray, seed: int | None = None, deals: np.ndarray | None = None
    ) -> "GameBatch":
        """A new batch for a search, if the spec `can_resample`. For each of `rows`, which may
        repeat, it has a random game that the mover cannot tell from that one. Its hidden cards and
        its chance to come are drawn from `seed` and its number in `deals`: by default its row."""
        raise InputError("this game cannot redraw what a player does not see, so it has no search")

    def play_out(self, rows: np.ndarray, seed: int) -> None:
        """Finish those games that are not over with uniformly random moves, as fast as it can.
        Only their `returns` and `truncated` may be read afterwards."""
        play_at_random(self, rows, np.random.default_rng(seed))

    def snapshot(self, rows: np.ndarray) -> Any:
        """The games' states, for code that compares them before and after a move."""
        return None


def random_decisions(
    batch: GameBatch, rows: np.ndarray, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, ...]]:
    """Play uniformly random moves. After each, give the rows that made it, and the movers, the
    observations and the masks that they had."""
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        movers, (seen, masks) = batch.movers(rows), batch.observe(rows)
        legal = (masks != 0).cumsum(axis=1)
        batch.play(rows, (legal > legal[:, -1:] * random.random((len(rows), 1))).argmax(axis=1))
        yield rows, movers, seen, masks


def play_at_random(
    batch: GameBatch, rows: np.ndarray, random: np.random.Generator
) -> set[tuple[int, int]]:
    """Finish the games with uniformly random moves. It gives each row and seat that moved."""
    asked: set[tuple[int, int]] = set()
    for live, movers, *_ in random_decisions(batch, rows, random):
        asked.update(zip(live.tolist(), movers.tolist(), strict=True))
    return asked


class GameSpec(ABC):
    """A game under one set of rules. It never changes.

    A subclass sets the first six attributes, and writes `batch` and `with_rules`. Every other
    member has a default. `check_game` tests what the tools assume of it.

    Attributes:
        name: What `--game` takes.
        environment: Its id and version, such as "race_v0". Checkpoints and results store it, so
            give it a new version when the rules, the observation or the actions change.
        seats: The number of players.
        rules: A dict of plain data, or a dataclass. An agent's `reset` is given it.
        observation_space: Of what the mover sees.
        action_names: One for each action.
        reward_range: The least and the most that a seat can get over a game.
        mechanics: The actions of each named move, and of each named group of moves.
        description: The rules, as a player reads them.
        perfect_information: Whether every seat knows all that has happened. There may be dice.
    """

    name: str
    environment: str
    seats: int
    rules: Any
    content: Any = None  # the cards and such of a game that has `with_content`
    observation_space: Box
    action_names: tuple[str, ...]
    reward_range: tuple[float, float] = (-1.0, 1.0)
    mechanics: Mapping[str, tuple[int, ...]] = {}
    description = ""
    perfect_information = False
    information_is_guessed = False  # whether random games are all that says that it is perfect
    range_is_stated = True  # if not, it is a guess
    has_records = can_resample = False
    cooperative = False  # whether all seats always get the same reward
    general_sum = False  # whether rivals' rewards may add up to more in one game than in another
    has_chance = True  # if not, the same moves always make the same game
    observations_recur = True  # whether a seat may get the same observation twice in a game
    follows_seed = True  # if not, a deal cannot be played twice
    # Another library's observation may not say whose it is. Then its first axis gets one more
    # entry for each seat, and the mover's is filled with 1.
    seat_added = False

    compiled = False  # whether its batches run without the GIL
    block_deals = 128  # the deals to play at once
    job_deals = 128  # the deals to hand to a worker at once
    seconds_a_game = 0.001  # a rough cost, for progress bars

    @abstractmethod
    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> GameBatch:
        """`size` games, not yet dealt. `events` and `record` need `history`. `watched` keeps
        whatever the game's own statistics read after each move."""

    @abstractmethod
    def with_rules(self, rules: Any) -> Self:
        """The game under other rules: its own kind of object, or changes from the defaults."""

    def aec_env(self, render_mode: str | None, illegal: str) -> "CardGameAECEnv[Any] | None":
        """Its own AEC environment, if it has one that does more than a batch of one game."""
        return None

    def batch_of(self, game: Any) -> GameBatch:
        """A batch of one game that its own AEC environment or presenter holds, to resample."""
        raise InputError(f"{self.name} cannot be searched outside a batch")

    def replay(self, record: Mapping[str, Any]) -> tuple[Self, GameBatch, list[int]]:
        """Check a record. Give the game under its rules, a batch of it as dealt, and its moves."""
        check_format(record.get("format"), SEEDED_FORMAT)
        read = convert(record, SeededRecord, "record")
        if read.environment != self.environment:
            raise InputError(f"the record is of {shown(read.environment)}, not {self.environment}")
        game, row = self.with_rules(read.rules), np.zeros(1, np.int64)
        batch = game.batch(1, history=True)
        batch.deal_recorded(0, int(read.seed, 16))
        for number, action in enumerate(read.moves, 1):
            legal = [] if batch.movers(row)[0] == NO_MOVER else list(batch.move_names(0))
            if action not in legal:
                instead = f"the legal moves were {shown(legal)}" if legal else "the game was over"
                raise IllegalMoveError(f"move {number} is {shown(action)}, but {instead}")
            batch.play(row, np.array([action]))
        if (rewards := batch.record(0).get("rewards")) != read.rewards:
            raise InputError(
                f"the record's rewards are {read.rewards}, but the game gives {rewards}"
            )
        batch.deal_recorded(0, int(read.seed, 16))
        return game, batch, read.moves

    def changes(self) -> dict[str, Any]:
        """How the rules differ from the defaults, as plain data."""
        usual = self.with_rules({}).all_rules().items()
        return dict(rule for rule in self.all_rules().items() if rule not in usual)

    def all_rules(self) -> dict[str, Any]:
        """Every rule with its value, the defaults included."""
        if dataclasses.is_dataclass(type(self.rules)):
            return dataclasses.asdict(self.rules)
        return dict(self.rules)

    def with_changes(self, changes: Mapping[str, Any]) -> Self:
        return self.with_rules(self.changes() | dict(changes))

    def with_content(self, content: Any) -> Self:
        raise InputError(f"content does not go with {self.name}, which has none; give its --game")

    def read_rules(self, path: PathLike) -> dict[str, Any]:
        """The changes in a rules file."""
        return read_mapping(path)

    def notice_unused_rules(self) -> None:  # noqa: B027
        """Tell the user of any rules that were given, and have no effect on this game."""

    def setup(self) -> dict[str, Any]:
        """What a result or a checkpoint stores of the game."""
        return {"rules": self.changes()}

    def restored(self, setup: Mapping[str, Any]) -> Self:
        """The game that a stored `setup` describes."""
        return self.with_rules(setup.get("rules", {}))

    def without_seat(self) -> Self:
        """The game with no seat added, for a model that was made on the library's observation."""
        return self

    def for_stored(self, setup: Mapping[str, Any]) -> Self:
        """The game with the observation that it had when `setup` was stored."""
        return self if setup.get("seat_added") else self.without_seat()

    @property
    def library_space(self) -> Space[Any]:
        """The observation's space in the game's own library, less any mask. An observation
        `without_seat` is one of these as float32, flattened unless the space is a `Box`."""
        return self.without_seat().observation_space

    def checked_observations(self, observations: object) -> np.ndarray:
        """Observations as an agent for this game reads them. One `without_seat` drops the seat."""
        return checked_observations(observations, self.observation_space.shape)

    def fingerprint(self) -> str | None:
        """Text that settles how the game plays, or None if that depends on the user's code.
        Only a game that has one has its results cached, so a plugin's should leave it None."""
        return None

    @property
    def portable(self) -> bool:
        """Whether a worker can be sent the game. Without a fingerprint it is still not cached."""
        return self.fingerprint() is not None

    def root(self) -> Nodes:
        """The first node of its tree. A plugin's `tree` may give it instead."""
        raise InputError(
            f"{self.name} cannot be solved: it cannot list what chance may do, so it has no tree"
        )

    @property
    def layout(self) -> str:
        """Games with the same one can share a trained network."""
        return self.environment

    @property
    def is_duel(self) -> bool:
        """Whether it has two seats and is zero-sum, so that all perfect play has one result."""
        return self.seats == 2 and not (self.general_sum or self.cooperative)

    @property
    def stakes(self) -> tuple[float, float]:
        """The least and the most that the game is known to pay, as a forfeit then does."""
        return self.reward_range

    def wins(self, returns: np.ndarray) -> np.ndarray:
        """Which seats won: those with the highest reward, unless all have it."""
        best = returns == returns.max(axis=-1, keepdims=True)
        return best & ~best.all(axis=-1, keepdims=True)

    def rated(self, returns: np.ndarray) -> np.ndarray:
        """The rewards that ratings and verdicts go by."""
        return returns

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, GameSpec) and self.environment == other.environment
        return same and self.setup() == other.setup()  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash(self.environment)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        return f"<game {self.name} {self.changes()}>"
