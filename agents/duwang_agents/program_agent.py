"""An agent in any language, named as program:COMMAND."""

import contextlib
import importlib.util
import os
import re
import secrets
import shlex
import shutil
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from duwang_agents import program_protocol as protocol
from duwang_agents.players import players_of
from duwang_agents.processes import LineProcess, NoAnswerError
from duwang_agents.sampling import checked
from duwang_env import InputError
from duwang_env.core.driver import Traits
from duwang_env.core.errors import notice, shown
from duwang_env.core.spec import FORFEIT, GameSpec
from duwang_env.core.user_code import is_import

PREFIX = "program:"
MOVE_SECONDS, START_SECONDS = 10.0, 30.0
MOST_RUNNING = 64  # the web server keeps games that nobody will finish, each with its own agent
_running: weakref.WeakKeyDictionary["ProgramAgent", float] = weakref.WeakKeyDictionary()  # last use


def is_program(name: object) -> bool:
    """A user's module may be called `program`, and then program:callable is an import."""
    if not (isinstance(name, str) and name.startswith(PREFIX)):
        return False
    found = is_import(name) and importlib.util.find_spec("program")
    return not (found and found.origin)


def _command(name: str) -> list[str]:
    words = shlex.shlex(name.removeprefix(PREFIX), posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":  # where a backslash is part of a path
        words.escape = ""
    try:
        command = list(words)
    except ValueError as error:
        raise InputError(f"cannot read the command in {shown(name)}: {error}") from None
    if not command:
        raise InputError(f'{PREFIX} needs a command, as in "{PREFIX}./mybot --fast"')
    if "\0" in name or (found := shutil.which(command[0])) is None:
        why = "there is no such program"
        if os.path.isfile(command[0]):
            runs = os.access(command[0], os.X_OK)
            why = f"write ./{command[0]}" if runs else "it is not executable; name its interpreter"
        raise InputError(f"cannot run {shown(command[0])}: {why}")
    return [found, *command[1:]]


def _bad_script(command: list[str], folder: str) -> str | None:
    """What is wrong with a script's first line. The system says only "No such file"."""
    for word in [command[0], *(each for each in command[1:] if each.endswith(".sh"))]:
        with contextlib.suppress(OSError), Path(folder, word).open("rb") as file:
            line = file.readline(4096)
            if line.endswith(b"\r\n") and (line.startswith(b"#!") or word.endswith(".sh")):
                return f"{word} has Windows line endings (CRLF); save it with LF"
            named = re.match(rb"#!\s*(\S+)", line)
            if named and word == command[0] and not os.path.exists(named[1]):
                return f"its interpreter, {shown(os.fsdecode(named[1]))}, is not there"
    return None


class Moves(NamedTuple):
    actions: np.ndarray  # FORFEIT where there is a fault
    faults: dict[int, str]  # by row; each completes "it ..."
    seconds: float


class ProgramAgent:
    """The program starts when it is first needed, and again after a fault. A copy of the agent
    has a process of its own."""

    traits = Traits(reads_views=True)

    def __init__(self, name: str, game: GameSpec) -> None:
        self._name, self.game, self.timeout = name, game, MOVE_SECONDS
        self._command, self._folder = _command(name), os.getcwd()
        self._actions = {name: action for action, name in enumerate(game.action_names)}
        self._log, self._requests = protocol.GameHistories(), 0
        self._greeting: protocol.Greeting | None = None
        self._reset_line = protocol.line("reset", rules=game.rules, seed=secrets.randbits(31))
        self._warned = self._singly = False
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | dict.fromkeys(["_process", "_finalizer", "_lock", "_players"])

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._process: LineProcess | None = None
        self._lock = threading.RLock()
        self._players = players_of(self.game)

    def reset(self, rules: object, seed: int) -> None:
        with self._lock:
            self._unsent = self._reset_line = protocol.line("reset", rules=rules, seed=seed)
            self._log, self._singly = protocol.GameHistories(), False
            self.start()

    def start(self) -> protocol.Greeting:
        """What the program asks for. One that has never worked is bad input, and no forfeit."""
        with self._lock:
            try:
                self._greeting = self._greeting or self._launch()
            except NoAnswerError as error:
                cause = _bad_script(self._command, self._folder) or f"it {error}"
                raise InputError(f"{self._name} cannot start: {cause}") from None
            return self._greeting

    def close(self, *, at_once: bool = False) -> None:
        """End the process. Another starts if the agent is used again."""
        with self._lock:
            if process := self._process:
                self._process = None
                self._finalizer.detach()
                _running.pop(self, None)
                process.stop(at_once=at_once)

    def act(
        self,
        observations: np.ndarray,
        action_masks: np.ndarray,
        game_ids: ArrayLike | None = None,
        events: Sequence[Sequence[Any]] | None = None,
        **more: Any,
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        moves = self.moves(seen, masks, game_ids, events, **more)
        if moves.faults:
            raise InputError(f"{self._name} {moves.faults[min(moves.faults)]}")
        return moves.actions

    def moves(
        self,
        observations: np.ndarray,
        masks: np.ndarray,
        game_ids: ArrayLike | None = None,
        events: Sequence[Sequence[Any]] | None = None,
        seats: Sequence[int] | None = None,
        views: Sequence[object] | None = None,
    ) -> Moves:
        """Like `act`, but a fault is given for the game in which it happened, and not raised."""
        with self._lock:
            greeting, count = self.start(), len(masks)
            ids = list(range(count)) if game_ids is None else np.asarray(game_ids).tolist()
            games = self._games(greeting, observations, masks, ids, seats, views)
            if "events" in greeting.fields:
                self._log.trim()
                for row, game in enumerate(ids):
                    self._log.add(game, [] if events is None else events[row])
            self._seconds, actions, faults = 0.0, np.full(count, FORFEIT), dict[int, str]()
            first = 0
            while first < count:
                rows = range(first, min(first + (1 if self._singly else greeting.batch), count))
                faults |= self._play(games, rows, actions)
                first = rows.stop
            return Moves(actions, faults, self._seconds)

    def _games(
        self,
        greeting: protocol.Greeting,
        observations: np.ndarray,
        masks: np.ndarray,
        ids: list[int],
        seats: Sequence[int] | None,
        views: Sequence[object] | None,
    ) -> list[dict[str, Any]]:
        # An id is text, since it may be too large for a JavaScript number.
        seats = self._players.seats(observations) or seats
        columns: dict[str, Any] = {"id": map(str, ids), "seat": seats or [None] * len(ids)}
        columns["legal"] = (list(compress(self._actions, mask)) for mask in masks.tolist())
        if "view" in greeting.fields and (seen := self._players.views(observations, masks)):
            columns["view"] = seen
        elif "view" in greeting.fields:
            columns["view"] = map(protocol.plain, views) if views else [None] * len(ids)
        if "events" in greeting.fields:  # `_ask` fills them in, as it knows what has been told
            columns["events"] = [None] * len(ids)
        if "observation" in greeting.fields:
            columns["observation"] = map(np.ravel, observations)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _play(
        self, games: list[dict[str, Any]], rows: Sequence[int], actions: np.ndarray
    ) -> dict[int, str]:
        """Fill in the rows' actions. If that fails, ask for each alone, to place the fault."""
        faults: dict[int, str] = {}
        try:
            moves = self._ask([games[row] for row in rows])
        except NoAnswerError as error:
            if not self._warned:  # a match may go on for long before its result says this
                notice(f"{self._name} {error}")
                self._warned = True
            if len(rows) == 1:
                return {rows[0]: str(error)}
            self._singly = True
            for row in rows:
                faults |= self._play(games, [row], actions)
            if not faults:  # it did not fail again, but it did fail
                actions[rows[0]], faults = FORFEIT, {rows[0]: str(error)}
            return faults
        for row, move in zip(rows, moves, strict=True):
            names, legal = self.game.action_names, games[row]["legal"]
            name = names[move] if isinstance(move, int) and 0 <= move < len(names) else move
            if isinstance(name, str) and name in legal:
                actions[row] = self._actions[name]
            else:
                faults[row] = f"played {shown(name)}, when the legal moves were {', '.join(legal)}"
        return faults

    def _ask(self, games: list[dict[str, Any]]) -> list[str | int]:
        if not (self._process and self._process.owner == os.getpid()):
            self._launch()
        for game in games:
            if "events" in game:
                game["events"] = self._log.untold(int(game["id"]))
        number = self._requests = self._requests + 1
        request = self._unsent + protocol.line("move", request=number, games=games)
        self._unsent, start = b"", time.perf_counter()

        def moves_in(answer: bytes) -> list[str | int]:
            reply = protocol.parsed(answer, protocol.Reply)
            if reply.request != number:
                raise NoAnswerError(f"answered request {reply.request} in place of {number}")
            if len(reply.moves) != len(games):
                raise NoAnswerError(f"gave {len(reply.moves)} moves in place of {len(games)}")
            return reply.moves

        try:
            return self._exchange(request, self.timeout, moves_in)
        finally:
            self._seconds += time.perf_counter() - start

    def _exchange(
        self, request: bytes, timeout: float, read: Callable[[bytes], protocol.T]
    ) -> protocol.T:
        """Whatever goes wrong ends the process, since its next line could not be trusted."""
        process: Any = self._process
        _running[self] = time.monotonic()
        try:
            return read(process.ask(request, timeout))
        except BaseException as error:
            self.close(at_once=True)
            if isinstance(error, NoAnswerError) and (tail := process.stderr_tail()):
                raise NoAnswerError(f"{error}; its stderr ended: {tail}") from None
            raise

    def _launch(self) -> protocol.Greeting:
        _make_room()
        self._process = LineProcess(self._command, self._folder)
        self._finalizer = weakref.finalize(self, self._process.stop)
        self._unsent = self._reset_line
        self._log.tell_again()
        hello = protocol.hello(self.game)
        return self._exchange(hello, max(self.timeout, START_SECONDS), _greeting_in)


def _greeting_in(answer: bytes) -> protocol.Greeting:
    greeting = protocol.parsed(answer, protocol.Greeting)
    if greeting.protocol != protocol.PROTOCOL:
        raise NoAnswerError(f"speaks {shown(greeting.protocol)}, and not {protocol.PROTOCOL}")
    return greeting


def _make_room() -> None:
    """End the processes that have been idle longest. They start again if they are needed."""
    by_age = sorted(_running.copy().items(), key=lambda each: each[1])
    for agent, _ in by_age[: max(len(by_age) + 1 - MOST_RUNNING, 0)]:
        if agent._lock.acquire(blocking=False):
            try:
                agent.close()
            finally:
                agent._lock.release()
