"""What answers a prompt: a user's function, or a model behind an OpenAI-compatible server."""

import contextlib
import hashlib
import pkgutil
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

import msgspec

from duwang_agents.text import credentials
from duwang_agents.text.names import ServerSettings
from duwang_env import InputError
from duwang_env.core.user_code import describe, imported

_USUAL_SECONDS, _CONNECT_SECONDS = 600.0, 5.0  # the client's own
# The first is OpenAI's, for a reply that its filter withheld. Other servers add the rest.
_SERVER_STOPPED = ("content_filter", "error", "abort", "insufficient_system_resource")
_PAUSE_SECONDS = 0.5
_LONGEST_QUOTE = 300


class Reply(NamedTuple):
    text: str
    cut_off: bool = False
    reasoning: str | None = None  # if the server gives it apart from the reply
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class NoReplyError(Exception):
    """The model was not reached, so nothing is known of its move. It holds no secret."""


class _BadAnswerError(Exception):
    """The server reported success, but gave no reply of the model's."""


class FunctionModel:
    """A function from a prompt to a reply."""

    def __init__(self, name: str) -> None:
        self._function = imported(name)
        if isinstance(self._function, type) or not callable(self._function):
            raise InputError(f"{name} must be a function from a prompt to a reply")
        source = b""
        with contextlib.suppress(AttributeError, TypeError, OSError):  # a notebook has no file
            source = Path(pkgutil.resolve_name(name.partition(":")[0]).__file__).read_bytes()
        self.identity = [name, hashlib.sha256(source).hexdigest()]

    def reply(self, prompt: str, timeout: float | None) -> Reply:
        outcome: Future[object] = Future()

        def call() -> None:
            try:
                outcome.set_result(self._function(prompt))
            except (Exception, SystemExit) as error:
                outcome.set_exception(NoReplyError(f"it {credentials.scrubbed(describe(error))}"))

        if timeout is None:
            call()
        else:  # a daemon, so that a call that never ends cannot keep the process alive
            threading.Thread(target=call, daemon=True).start()
        try:
            text = outcome.result(timeout)
        except TimeoutError:
            raise NoReplyError(f"it took more than {timeout:g} s over a reply") from None
        if not isinstance(text, str | None):
            raise NoReplyError(f"it must return text, and returned {type(text).__name__}")
        return Reply(text or "")


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    """The client does not check what a server sends, so this does."""

    choices: list[_Choice]
    usage: _Usage | None = None


def _reply_in(response: Any) -> Reply:
    try:
        completion = msgspec.convert(response.json(), _Completion, strict=False)
        choice, usage = completion.choices[0], completion.usage or _Usage()
    except (ValueError, IndexError, msgspec.ValidationError):
        raise _BadAnswerError(f"sent no chat completion, but {_quoted(response.text)}") from None
    if choice.finish_reason in _SERVER_STOPPED:
        raise _BadAnswerError(f"withheld the reply, with finish_reason {choice.finish_reason}")
    message = choice.message
    text = message.content or message.refusal or ""
    reasoning = message.reasoning_content or message.reasoning
    return Reply(
        text if isinstance(text, str) else "".join(p.text for p in text if p.type == "text"),
        choice.finish_reason == "length",
        reasoning if isinstance(reasoning, str) else None,
        usage.prompt_tokens,
        usage.completion_tokens,
    )


def _quoted(said: object) -> str:
    return repr(" ".join(credentials.scrubbed(str(said)).split())[:_LONGEST_QUOTE])


class ServerModel:
    """The client itself retries lost connections, time-outs and the statuses 408, 409, 429 and
    5xx. It backs off, or waits as long as Retry-After asks, up to two minutes."""

    def __init__(self, model: str, settings: ServerSettings) -> None:
        address, key = credentials.address(), credentials.key()
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{credentials.KEY} has a character that no HTTP header can hold")
        import openai  # which takes half a second

        self._model, self._settings, self._answered = model, settings, 0
        self.identity = [model, credentials.scrubbed(address), settings.request()]
        self._host = urlsplit(address).netloc
        # As a header, a password stays out of the addresses that the HTTP library logs.
        token = credentials.basic_token()
        try:
            self._client = openai.OpenAI(
                base_url=address,
                api_key=key or "none",  # the client insists on one, and local servers ignore it
                default_headers={"Authorization": f"Basic {token}"} if token else None,
                max_retries=settings.retries,
            )
        except Exception as error:
            raise InputError(f"cannot use {credentials.ADDRESS}: {_quoted(error)}") from None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def reply(self, prompt: str, timeout: float | None) -> Reply:
        import openai

        seconds, bad_answers = timeout or _USUAL_SECONDS, 0
        while True:
            answered = self._answered
            try:
                response = self._client.chat.completions.with_raw_response.create(
                    model=self._model,
                    messages=[{"role": "user", "content": prompt}],
                    timeout=openai.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
                    **self._settings.request(),
                )
                reply = _reply_in(response.http_response)
            except _BadAnswerError as error:
                cause, bad_answers = str(error), bad_answers + 1
                if bad_answers <= min(self._settings.retries, 2):  # each may be charged for
                    time.sleep(bad_answers * _PAUSE_SECONDS)
                    continue
            except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
                # Its message may quote a few characters of the key, and so is left out.
                cause = f"denied access, with status {error.status_code}; check {credentials.KEY}"
            except openai.APIStatusError as error:
                if isinstance(error, openai.RateLimitError) and self._answered > answered:
                    continue  # our other calls took the allowance, so this one's turn will come
                said = error.body.get("message") if isinstance(error.body, dict) else None
                cause = f"gave status {error.status_code}, {_quoted(said or error.body)}"
            except openai.APITimeoutError:
                cause = f"did not answer in time; the setting timeout is {seconds:g} s"
            except openai.OpenAIError as error:
                cause = f"cannot be reached, {_quoted(error.__cause__ or error)}"
            else:
                self._answered += 1
                return reply
            # Raised out here, it has no chain to the client's error, which may hold the key.
            raise NoReplyError(f"the server at {self._host} {cause}")
