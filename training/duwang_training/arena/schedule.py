"""Playing deals between two agents, a block of games at a time, so that neither can peek."""

import contextlib
import functools
import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from threadpoolctl import ThreadpoolController

from duwang_env.core.driver import AgentDriver, AgentLike, driver_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec
from duwang_training.arena.deals import play_openings
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes

_YOUNG_OBJECTS = 100_000
Lineups = tuple[tuple[int, ...], ...]  # in each, the agent (0 or 1) in every seat
Advance = Callable[[float], None]  # is told of the deals that have been finished


class Watcher(Protocol):
    """Sees a block's games as the referee. A deal's games, one for each lineup, are adjacent.

    One that sets `any_order` does not mind the order in which different games move.
    """

    def begin(self, batch: Any) -> None: ...

    def moved(self, batch: Any, rows: np.ndarray, before: Any, actions: np.ndarray) -> None:
        """`before` is the rows' snapshot from when `actions` were chosen."""


class Recorder:
    """A watcher that gives a block's records, and the games in which somebody forfeited."""

    def begin(self, batch: GameBatch) -> None:
        self.record, self.forfeited = batch.record, set[int]()

    def moved(self, batch: GameBatch, rows: np.ndarray, before: Any, actions: np.ndarray) -> None:
        self.forfeited.update(rows[actions == FORFEIT].tolist())


def each_seat(seats: int, agent: int = 0) -> Lineups:
    """`agent` takes each seat in turn, and the other one takes the rest."""
    return tuple(
        tuple(agent if seat == taken else 1 - agent for seat in range(seats))
        for taken in range(seats)
    )


def has_baseline(game: GameSpec) -> bool:
    """Whether the first agent is compared with the second in its place, and not across the board.
    Otherwise, to cost an opponent more than oneself would pass for strength."""
    return not game.cooperative and (game.seats > 2 or game.general_sum)


def match_lineups(game: GameSpec) -> Lineups:
    """In a cooperative game each agent makes a team. In any other the first takes each seat in
    turn, and then, for a baseline, the second takes them all."""
    first, second = (0,) * game.seats, (1,) * game.seats
    if game.cooperative:
        return first, second
    return (*each_seat(game.seats), second) if has_baseline(game) else each_seat(game.seats)


@functools.cache
def _blas() -> ThreadpoolController:
    """Found once, since the search takes a millisecond."""
    return ThreadpoolController().select(user_api="blas")


@contextlib.contextmanager
def fewer_collections() -> Iterator[None]:
    """A block's games and events would outlive Python's quick collections, and so bring on full
    ones, which took a third of a match."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _YOUNG_OBJECTS:  # as in a thread, while another has raised it
        yield
        return
    gc.set_threshold(_YOUNG_OBJECTS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def blocks(deals: int | range, size: int) -> Iterator[range]:
    """A number stands for the first so many deals."""
    every = deals if isinstance(deals, range) else range(deals)
    return (every[first : first + size] for first in range(0, len(every), size))


@dataclass(frozen=True)
class Schedule:
    """Who sits where, and on what deals. It settles the games, however they are shared out."""

    game: GameSpec
    seed: int
    lineups: Lineups
    mirrored: bool = True  # whether a deal's games have the same cards
    trusted: bool = False  # whether to batch even where that could tell an agent something
    opening_moves: int = 0  # random ones, which are then part of the deal
    wrap: Callable[[GameBatch], GameBatch] | None = None  # changes each batch, for an experiment

    def play(
        self,
        agents: Sequence[AgentLike | AgentDriver],
        deals: int,
        watcher: Watcher | None = None,
        advance: Advance = lambda deals: None,
    ) -> Outcomes:
        """The first so many deals, merged."""
        outcomes, sides = RunningOutcomes(), [driver_of(agent, self.game) for agent in agents]
        for block in blocks(deals, self.game.block_deals):
            outcomes.add(self.play_block(sides, block, watcher, advance))
        return outcomes.total()

    @fewer_collections()
    def play_block(
        self,
        agents: Sequence[AgentLike | AgentDriver],
        deals: range,
        watcher: Watcher | None = None,
        advance: Advance = lambda deals: None,
    ) -> Outcomes:
        """One row for each deal. Every game is played to its end."""
        game, each = self.game, len(self.lineups)
        sides = [driver_of(agent, game) for agent in agents]
        numbers = np.arange(each * deals.start, each * deals.stop)
        history = isinstance(watcher, Recorder) or any(side.wants_events for side in sides)
        history |= not self.trusted and any(  # for its clocks
            sum(not sides[agent].traits.trusted for agent in lineup) > 1 for lineup in self.lineups
        )
        batch = game.batch(len(numbers), history=history, watched=watcher is not None)
        rows = np.arange(len(numbers))
        dealt = numbers // each if self.mirrored else numbers
        batch.deal(rows, self.seed, dealt)
        if self.opening_moves:
            play_openings(batch, self.seed, dealt, self.opening_moves)
        if self.wrap:
            batch = self.wrap(batch)
        if watcher:
            watcher.begin(batch)
        places = np.argsort(np.argsort(self.lineups, kind="stable"))
        ids = game.seats * numbers[:, None] + places[rows % each]  # one for each seat of each game
        for group in self._groups(sides, watcher):
            seats = [self._seat(sides, self.lineups[at], int(numbers[at])) for at in group]
            going = rows.reshape(-1, each)[:, group].ravel()
            with _blas().limit(limits=1):  # more would spin between moves, and starve other runs
                for ended in self._play_out(batch, going, seats, ids, watcher):
                    advance(ended / each)
        returns, truncated = batch.returns(rows), batch.truncated(rows)
        return Outcomes(
            returns.reshape(len(deals), each, -1),
            truncated.reshape(len(deals), each),
            np.ones(len(deals), np.int64),
        )

    def _groups(self, sides: Sequence[AgentDriver], watcher: Watcher | None) -> list[list[int]]:
        """The lineups that are played at once.

        Each shows the cards of other seats, so as a rule they take turns, with a reset between.
        Trusted agents use none of that, so all the lineups can share one batch.
        """
        lineups = list(range(len(self.lineups)))
        shared = all(side.traits.trusted and side.traits.luck_by_id for side in sides)
        if shared and self.game.compiled and getattr(watcher, "any_order", watcher is None):
            return [lineups]
        return [[at] for at in lineups]

    def _seat(
        self, sides: Sequence[AgentDriver], lineup: Sequence[int], first_game: int
    ) -> list[AgentDriver]:
        """Each seat's driver, reset. An untrusted agent gets a copy for each further seat."""
        drivers, held = dict[int, AgentDriver](), Counter[int]()
        for seat in np.argsort(lineup, kind="stable").tolist():
            side = sides[lineup[seat]]
            copy = 0 if side.traits.trusted or self.trusted else held[side.identity]
            held[side.identity] += 1
            driver = side.copy(copy)
            if driver not in drivers.values():
                # An agent that draws from one stream needs a new one for each block and copy.
                purpose = (0,) if side.traits.luck_by_id else (first_game, copy)
                driver.reset(derive(self.seed, "side", lineup[seat], *purpose))
            drivers[seat] = driver
        return [drivers[seat] for seat in range(len(lineup))]

    def _play_out(
        self,
        batch: GameBatch,
        rows: np.ndarray,
        lineups: Sequence[Sequence[AgentDriver]],
        ids: np.ndarray,
        watcher: Watcher | None,
    ) -> Iterator[int]:
        """Finish the games in `rows`, and after each round of moves yield how many it ended.

        An agent that is asked about some of its games and not others learns where another seat
        had a choice, which can give away a card. So an untrusted agent is asked only once all its
        games wait for it. Two such agents cannot both wait. Then the games move in the order of
        their clocks, which their movers know anyway, or else are played one at a time.
        """
        drivers = list(dict.fromkeys(each for seats in lineups for each in seats))
        by_seat = np.array([[drivers.index(each) for each in seats] for seats in lineups])
        unknown = np.array([not (each.traits.trusted or self.trusted) for each in drivers])
        by_clock = unknown.sum() > 1 and batch.clocks(rows) is not None
        if unknown.sum() > 1 and not by_clock:
            yield from _play_singly(batch, rows, lineups, ids, watcher)
            return
        # A model behind a server waits too, so that it gets many calls at once.
        last = unknown if unknown.any() else np.array([d.traits.reads_scenes for d in drivers])
        going, waits = rows, last.any() and not last.all()
        while len(going):
            movers = batch.movers(going)
            if not (live := movers != NO_MOVER).all():
                yield len(going) - int(np.count_nonzero(live))
                going, movers = going[live], movers[live]
                if not len(going):
                    return
            due = going
            if by_clock and (clocks := batch.clocks(going)) is not None:
                ready = clocks == clocks.min()
                due, movers = going[ready], movers[ready]
            moving = by_seat[due % len(lineups), movers]
            if waits and not by_clock and (ready := ~last[moving]).any():
                due, movers, moving = due[ready], movers[ready], moving[ready]
            actions = np.empty(len(due), np.int64)
            for index, driver in enumerate(drivers):
                if len(asked := due[theirs := moving == index]):
                    actions[theirs] = driver.act(batch, asked, ids[asked, movers[theirs]])
            _move(batch, due, actions, watcher)


def _play_singly(
    batch: GameBatch,
    rows: np.ndarray,
    lineups: Sequence[Sequence[AgentDriver]],
    ids: np.ndarray,
    watcher: Watcher | None,
) -> Iterator[int]:
    for row in rows.tolist():
        drivers, one = lineups[row % len(lineups)], np.array([row])
        while (seat := batch.movers(one).item()) != NO_MOVER:
            _move(batch, one, drivers[seat].act(batch, one, ids[row, seat : seat + 1]), watcher)
        yield 1


def _move(batch: GameBatch, rows: np.ndarray, actions: np.ndarray, watcher: Watcher | None) -> None:
    before = batch.snapshot(rows) if watcher else None
    batch.play(rows, actions)
    if watcher:
        watcher.moved(batch, rows, before, actions)
