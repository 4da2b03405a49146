"""An agent that puts each position to a model as text, and plays the move in its reply."""

import contextlib
import random
import secrets
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from duwang_agents.processes import POLL_SECONDS
from duwang_agents.sampling import checked
from duwang_agents.text.credentials import scrubbed
from duwang_agents.text.models import FunctionModel, NoReplyError, ServerModel
from duwang_agents.text.names import ServerSettings, parts_of
from duwang_agents.text.replies import move_in
from duwang_agents.text.transcript import Call, Transcript
from duwang_agents.text.usage import Usage
from duwang_agents.text.wording import VERSION, Option, Position, position_in, wording_of
from duwang_env import InputError
from duwang_env.core.driver import Scene, Traits
from duwang_env.core.errors import notice
from duwang_env.core.spec import NO_MOVER, GameSpec

_QUIET_SECONDS = 60


class _Question(NamedTuple):
    key: str
    game_id: int | None
    position: Position
    prompt: str
    options: Sequence[Option]


class _StoppedError(Exception):
    """The run is ending, so no more calls are begun."""


class TextAgent:
    """A reply that names no legal move gets one more try, and then a random move is made. If the
    model cannot be reached, it raises `InputError`."""

    traits = Traits(reads_scenes=True)

    def __init__(self, name: str, game: GameSpec) -> None:
        self.name, self.game = name, game
        subject, self.settings = parts_of(name)
        self.timeout, self.wording = self.settings.timeout, wording_of(game, self.settings.lang)
        self._check_readable()
        self._model: FunctionModel | ServerModel
        if isinstance(self.settings, ServerSettings):
            self._model = ServerModel(subject, self.settings)
        else:
            self._model = FunctionModel(subject)
        self.transcript = Transcript(subject, self._model.identity)
        self._usage = self._no_usage = Usage(VERSION, self.settings.lang, str(self.transcript.path))
        self._calls, self._last_said = 0, time.monotonic()
        self.reset(game.rules, secrets.randbits(63))

    def _check_readable(self) -> None:
        batch, row = self.game.batch(1, history=True), np.zeros(1, np.int64)
        batch.deal(row, 0)
        if batch.movers(row)[0] != NO_MOVER:
            self.wording.situation(position_in(batch, 0))

    @property
    def is_served(self) -> bool:
        """If so, each call stands alone, and the model's name says what answers it. A function
        may remember its prompts, and may change unseen."""
        return isinstance(self._model, ServerModel)

    def reset(self, rules: object, seed: int) -> None:
        if rules != self.game.rules:
            self.game = self.game.with_rules(rules)
            self.wording = wording_of(self.game, self.settings.lang)
        self._seed = seed
        self._events: dict[int, list[Any]] = {}  # by game id
        self._views: dict[int, object] = {}  # from the last prompt, by game id

    def begin(self) -> None:
        """Start a run, which takes what replies it can from the transcript."""
        self.transcript.open(recall=True)

    def finish(self) -> None:
        """End a run that was not stopped."""
        if not self.is_served:
            self.transcript.finish()
        self.transcript.is_open = False

    def take_usage(self) -> Usage:
        """Its calls since this was last called."""
        usage, self._usage = self._usage, self._no_usage
        return usage

    def act(
        self,
        observations: np.ndarray,
        action_masks: np.ndarray,
        game_ids: ArrayLike | None = None,
        events: Sequence[Sequence[Any]] | None = None,
        scenes: Sequence[Scene] | None = None,
    ) -> np.ndarray:
        observations, masks = checked(self.game, observations, action_masks)
        if not self.transcript.is_open:
            self.transcript.open(recall=self.is_served)
        ids = [None] * len(masks) if game_ids is None else np.asarray(game_ids).tolist()
        actions, questions = np.zeros(len(masks), np.int64), dict[int, _Question]()
        for row, game_id in enumerate(ids):
            scene = scenes[row] if scenes else Scene(0, None, {}, ())
            position = Position(observations[row], masks[row], scene)
            if game_id is not None:
                known = self._events.setdefault(game_id, [])
                known += events[row] if events else ()
                position = position._replace(events=known, earlier_view=self._views.get(game_id))
            options = self.wording.options(position)
            if len(options) == 1:
                actions[row] = options[0].actions[0]
                continue
            prompt = self.wording.prompt(position)
            key = self.transcript.key_for(self._seed, game_id, prompt, options)
            questions[row] = _Question(key, game_id, position, prompt, options)
            if game_id is not None:
                self._views[game_id] = scene.view
        for row, (action, usage) in zip(questions, self._ask([*questions.values()]), strict=True):
            actions[row], self._usage = action, self._usage + usage
        return actions

    def _ask(self, questions: Sequence[_Question]) -> list[tuple[int, Usage]]:
        try:
            if self.settings.parallel == 1 and not self.is_served:
                return list(map(self._decide, questions))
            return self._ask_together(questions)
        except NoReplyError as error:
            cause = str(error)
        raise InputError(
            f"{self.name} gave no reply: {cause}. No game is scored against it. Its replies so far "
            f"are in {self.transcript.path}, so run this again to go on"
        )

    def _ask_together(self, questions: Sequence[_Question]) -> list[tuple[int, Usage]]:
        pool, stopped = ThreadPoolExecutor(self.settings.parallel), threading.Event()

        def decide(question: _Question) -> Any:
            try:
                return self._decide(question, stopped)
            except _StoppedError:
                return None
            except BaseException:
                stopped.set()
                raise

        try:
            # After a failure or Ctrl-C too, since the calls under way will be charged for.
            with _interrupt_put_off(stopped):
                futures = [pool.submit(decide, each) for each in questions]
                while wait(futures, POLL_SECONDS).not_done:
                    pass
        finally:
            stopped.set()
            pool.shutdown(wait=False, cancel_futures=True)
        return [each.result() for each in futures]

    def _decide(
        self, question: _Question, stopped: threading.Event | None = None
    ) -> tuple[int, Usage]:
        usage = self._no_usage
        for attempt in (1, 2):
            if stopped and stopped.is_set():
                raise _StoppedError
            earlier = self.transcript.recall(key := f"{question.key}-{attempt}")
            call = earlier or self._call(question, key, attempt)
            usage += replace(
                self._no_usage,
                calls=1,
                retries=attempt - 1,
                cut_off=int(call.cut_off),
                empty=int(not (call.reply.strip() or call.cut_off)),
                prompt_tokens=call.prompt_tokens or 0,
                completion_tokens=call.completion_tokens or 0,
                recalled=int(earlier is not None),
            )
            if call.action is not None:
                return call.action, usage
        option = random.Random(question.key).choice(question.options)
        return option.actions[0], replace(usage, random_moves=1)

    def _call(self, question: _Question, key: str, attempt: int) -> Call:
        prompt, start = question.prompt, time.monotonic()
        if attempt > 1:
            prompt = self.wording.prompt(question.position, again=True)
        reply = self._model.reply(prompt, self.timeout)
        moves = {name: act for each in question.options for name, act in each.spellings.items()}
        moves |= {each.name: each.actions[0] for each in question.options}
        call = Call(
            key=key,
            agent=_storable(self.name),
            version=VERSION,
            game_id=None if question.game_id is None else str(question.game_id),
            attempt=attempt,
            prompt=prompt,
            reply=_storable(reply.text),
            reasoning=reply.reasoning and _storable(reply.reasoning),
            cut_off=reply.cut_off,
            # What was cut off might have been the end of a name, or a change of mind.
            action=None if reply.cut_off else move_in(reply.text, moves),
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            seconds=round(time.monotonic() - start, 3),
        )
        self.transcript.keep(call)
        self._report(call)
        return call

    def _report(self, call: Call) -> None:
        """A progress bar moves only when games end, which for a slow model may take an hour."""
        self._calls += 1
        if call.cut_off:
            notice(f"a reply of {self.name} was cut off; if many are, raise its max_tokens")
        if time.monotonic() > self._last_said + _QUIET_SECONDS:
            self._last_said = time.monotonic()
            notice(f"{self.name} has answered {self._calls:,} calls")


@contextlib.contextmanager
def _interrupt_put_off(stopped: threading.Event) -> Iterator[None]:
    """A first Ctrl-C sets `stopped`, and acts when the block ends. A second acts at once."""
    usual, interrupted = signal.getsignal(signal.SIGINT), False
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return

    def restore() -> None:
        signal.signal(signal.SIGINT, usual)
        signal.set_wakeup_fd(wakeup)

    def put_off(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        restore()
        stopped.set()
        notice.__wrapped__("keeping the replies that are on their way; Ctrl-C again drops them")

    wakeup = signal.set_wakeup_fd(-1)  # by which the command would learn of it, and end itself
    try:
        signal.signal(signal.SIGINT, put_off)
        yield
    finally:
        if not interrupted:
            restore()
    if interrupted:
        signal.raise_signal(signal.SIGINT)
        raise KeyboardInterrupt


def _storable(text: str) -> str:
    return scrubbed(text).encode(errors="replace").decode()
