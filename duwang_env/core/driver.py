"""What an agent must offer, and the one place that asks an agent for its moves."""

import copy
import dataclasses
import functools
import hashlib
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import entry_points
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from duwang_env.core.arrays import checked_actions, describe_illegal, illegal_rows
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.spec import GameBatch, GameSpec, Move
from duwang_env.core.user_code import is_import


class Agent(Protocol):
    """Anything with `act(observations, action_masks)`, which gives one action for each row.

    Rows are different games. If `act` also has the parameters `game_ids` or `events`, it is given
    them. If the agent has `reset(rules, seed)`, that is called before it plays. If its `game` is
    a loaded game, it is refused in any with other spaces. Its class may declare `Traits`.

    Example:
        >>> class FirstLegal:
        ...     def act(self, observations, action_masks):
        ...         return action_masks.argmax(axis=1)
    """

    def act(self, *arrays: Any, **extras: Any) -> np.ndarray: ...


@dataclasses.dataclass(frozen=True, kw_only=True)
class Traits:
    """What an agent's class promises, as its attribute `traits`. Each default is the safe one.

    A subclass or a wrapper may behave otherwise, so it does not inherit them.

    Attributes:
        trusted: It chooses each move from that seat's own game alone, and samples the
            `probabilities` that it states. So one object may play many games and seats at once.
            It is ignored in an agent that is named as module:callable, which may be anyone's.
        luck_by_id: It takes `game_ids`, and its random choices follow from its seed, the id and
            what it has seen. So a game goes the same way however it is batched.
        thread_safe: Shallow copies of it can play in threads, to the same result.
        reads_views: Its `act` also takes `seats` and `views`: each mover's seat, and its readable
            view or None.
        reads_scenes: Its `act` also takes `scenes`: a `Scene` for each mover.
        resamples: Its `act` also takes `resample`, a `Resampler` of the games. It is ignored in
            an agent that is named as module:callable.
        simulates: It is `trusted`, and takes `resample` for only some of its moves. So no game is
            redrawn until it asks.

    Example:
        >>> class FirstLegal:
        ...     traits = Traits(trusted=True, thread_safe=True)
        ...     def act(self, observations, action_masks):
        ...         return action_masks.argmax(axis=1)
    """

    trusted: bool = False
    luck_by_id: bool = False
    thread_safe: bool = False
    reads_views: bool = False
    reads_scenes: bool = False
    resamples: bool = False
    simulates: bool = False


class Scene(NamedTuple):
    """What a person in the mover's seat would be shown, as `GameBatch` gives it."""

    seat: int
    view: Any
    move_names: Mapping[int, str]
    log: Sequence[Move]


def scene_in(batch: GameBatch, row: int) -> Scene:
    seat = int(batch.movers(np.array([row]))[0])
    return Scene(seat, batch.view(row, seat), batch.move_names(row), batch.log(row, seat))


class Resampler:
    """Draws games for a search. It holds only redrawn ones, so the real ones are out of reach."""

    def __init__(self, batch: GameBatch, rows: np.ndarray) -> None:
        self._games, self._rows = batch.resample(rows, 0), np.arange(len(rows))

    def __call__(self, rows: np.ndarray, seed: int, deals: np.ndarray | None = None) -> GameBatch:
        """As `GameBatch.resample`, for rows of the observations that came with it."""
        return self._games.resample(rows, seed, deals)

    def __getitem__(self, part: slice) -> "Resampler":
        return Resampler(self._games, self._rows[part])


class _LazyResampler(Resampler):
    """For a trusted agent. It holds the real games, and redraws them before it is pickled."""

    def __init__(self, batch: GameBatch, rows: np.ndarray) -> None:
        self._games, self._rows = batch, rows

    def __call__(self, rows: np.ndarray, seed: int, deals: np.ndarray | None = None) -> GameBatch:
        return self._games.resample(self._rows[rows], seed, deals)

    def __getitem__(self, part: slice) -> Resampler:
        return _LazyResampler(self._games, self._rows[part])

    def __reduce__(self) -> tuple[Any, ...]:
        return object.__new__, (Resampler,), vars(Resampler(self._games, self._rows))


def _traits_in(game: GameSpec, agent: object) -> Traits:
    traits = vars(type(agent)).get("traits")
    if not isinstance(traits, Traits):
        return Traits()
    if traits.luck_by_id and game.observations_recur:  # it then needs a stream, as others do
        return dataclasses.replace(traits, luck_by_id=False, thread_safe=False)
    return traits


class Model(Protocol):
    """A Stable-Baselines3 model."""

    policy: Any
    predict: Callable[..., Any]


AgentLike = Agent | Model | str | os.PathLike[str]


def is_model(agent: object) -> bool:
    return hasattr(agent, "get_vec_normalize_env") and not (
        hasattr(agent, "act") or inspect.isclass(agent)
    )


@functools.cache
def _loader() -> Callable[..., Agent]:
    """The agents' package imports this one, so it registers its way to load an agent by name."""
    for point in entry_points(group="duwang.agents", name="load"):
        return point.load()
    raise ImportError("duwang is on the path but is not installed; install it with pip")


class SingleGame(Protocol):
    """One game, as its referee holds it."""

    @property
    def player(self) -> int | None:
        """Who is asked; None once the game is over."""

    def observe(self, seat: int, /) -> Mapping[str, np.ndarray]:
        """The seat's `observation` and `action_mask`."""

    def events(self, seat: Any, since: int, /) -> Sequence[object]:
        """What the seat has seen happen, less the first `since` events."""

    def view(self, seat: Any, /) -> object:
        """What the seat may know, in readable form."""


class AgentDriver:
    """An agent in some games. A move that is not legal raises, and is not played."""

    def __init__(self, agent: AgentLike, game: GameSpec, name: str | None = None) -> None:
        self.game, self.name = game, name or type(agent).__name__
        is_entrant = isinstance(agent, str) and is_import(agent)
        needs_loading = isinstance(agent, str | os.PathLike) or is_model(agent)
        self.agent: Any = _loader()(agent, game=game) if needs_loading else agent
        if inspect.isclass(self.agent) or not callable(act := getattr(self.agent, "act", None)):
            raise InputError(
                f"an agent is an object with act(observations, action_masks), not {agent!r}"
            )
        made_for = getattr(self.agent, "game", None)
        if isinstance(made_for, GameSpec) and made_for.layout != game.layout:
            raise InputError(
                f"{self.name} was loaded for {made_for.layout}, not {game.layout}; "
                "give duwang_agents.load the same game and content"
            )
        self.traits = _traits_in(game, self.agent)
        if is_entrant:  # only whoever runs the games may lift their guards
            self.traits = dataclasses.replace(self.traits, trusted=False, resamples=False)
        parameters = inspect.signature(act).parameters
        self.wants_ids, self.wants_events = "game_ids" in parameters, "events" in parameters
        self.wants_views = self.traits.reads_views
        self.resampler = Resampler if self.traits.resamples else None
        if self.traits.simulates and self.traits.trusted:
            self.resampler = _LazyResampler
        self._heard: dict[int, tuple[int, int]] = {}  # by seat: a game's id, and its events told
        self._copies: list[Any] = []

    def reset(self, seed: int) -> None:
        self._heard.clear()
        if not self.traits.trusted:  # 31 bits suit every library, and the hash cannot be undone
            seed = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:4]) >> 1
        self._reset(seed)

    def _reset(self, seed: int) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(self.game.rules, seed)

    @property
    def identity(self) -> int:
        """The same for drivers whose agents are one object, and so share its memory."""
        return id(self.agent)

    def copy(self, number: int = 1) -> Self:
        """The driver of that copy of the agent, which shares no memory with it. 0 is this one."""
        while len(self._copies) < number:
            driver = copy.copy(self)
            driver._heard, driver._copies = {}, []
            driver._detach()
            self._copies.append(driver)
        return self._copies[number - 1] if number else self

    def _detach(self) -> None:
        refusal = (
            f"{self.name} cannot be copied, so one object would see the cards of several seats; "
            "name its class as module:Class, or in a match or a tournament give trust"
        )
        try:
            copied = copy.deepcopy(self.agent)
        except Exception as error:
            raise InputError(f"{refusal} ({error})") from error
        if copied is self.agent:
            raise InputError(f"{refusal} (its copy is itself)")
        self.agent = copied

    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray:
        """The mover's action in each row. An id names one seat of one game."""
        extras: dict[str, Any] = {"game_ids": game_ids.copy()} if self.wants_ids else {}
        if self.wants_events:
            extras["events"] = batch.events(rows)
        if self.traits.reads_views:
            extras["seats"] = batch.movers(rows).tolist()
            extras["views"] = batch.views(rows) if self.wants_views else [None] * len(rows)
        if self.traits.reads_scenes:
            extras["scenes"] = [scene_in(batch, row) for row in rows.tolist()]
        if self.resampler:
            extras["resample"] = self.resampler(batch, rows)
        return self._ask(*batch.observe(rows), extras)

    def choose(self, game: SingleGame, game_id: int) -> int:
        """The mover's action in one game."""
        if (seat := game.player) is None:
            raise IllegalMoveError("no move can be played: the game is over")
        extras: dict[str, Any] = {"game_ids": np.array([game_id])} if self.wants_ids else {}
        if self.wants_events:
            known, told = self._heard.get(seat, (game_id, 0))
            since = told if known == game_id else 0
            extras["events"] = [news := game.events(seat, since)]
            self._heard[seat] = game_id, since + len(news)
        if self.traits.reads_views:
            extras["seats"] = [seat]
            extras["views"] = [game.view(seat) if self.wants_views else None]
        if self.resampler:
            extras["resample"] = self.resampler(self.game.batch_of(game), np.zeros(1, np.int64))
        seen = game.observe(seat)
        if self.traits.reads_scenes:
            legal = np.flatnonzero(seen["action_mask"]).tolist()
            names = {action: self.game.action_names[action] for action in legal}
            extras["scenes"] = [Scene(seat, game.view(seat), names, ())]
        return int(self._ask(seen["observation"][None], seen["action_mask"][None], extras)[0])

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        answer = self.agent.act(observations, masks.copy(), **extras)
        try:
            actions = checked_actions(answer, len(masks))
        except InputError as error:
            raise InputError(f"{self.name}.act: {error}") from None
        for row in illegal_rows(actions, masks):
            fault = describe_illegal(actions[row], masks[row], self.game.action_names)
            raise IllegalMoveError(f"{self.name}.act: its move is not legal: it {fault}")
        return actions


def driver_of(agent: AgentLike | AgentDriver, game: GameSpec) -> AgentDriver:
    return agent if isinstance(agent, AgentDriver) else AgentDriver(agent, game)
