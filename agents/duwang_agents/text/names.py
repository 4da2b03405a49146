"""The names text:module:callable and llm:MODEL, with the settings that may follow them."""

import contextlib
import json
import re
from typing import Annotated, Any, Literal

import msgspec

from duwang_env import InputError
from duwang_env.core.errors import shown
from duwang_env.core.files import convert
from duwang_env.core.user_code import imported, is_import

FUNCTION, SERVER = "text:", "llm:"
_Count = Annotated[int, msgspec.Meta(ge=1)]
_Parallel = Annotated[int, msgspec.Meta(ge=1, le=256)]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    lang: Literal["en", "zh"] = "en"
    parallel: _Parallel = 1
    timeout: Annotated[float, msgspec.Meta(gt=0, le=86_400)] | None = None


class ServerSettings(Settings, frozen=True, forbid_unknown_fields=True):
    parallel: _Parallel = 16
    retries: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 5
    temperature: Annotated[float, msgspec.Meta(ge=0, le=100)] | None = None
    max_tokens: _Count | None = None
    max_completion_tokens: _Count | None = None
    reasoning_effort: str | None = None
    extra_body: dict[str, Any] | None = None

    def request(self) -> dict[str, Any]:
        """Those that are sent to the server, and so may change a reply."""
        ours = (*Settings.__struct_fields__, "retries")
        given = msgspec.structs.asdict(self).items()
        return {name: value for name, value in given if name not in ours and value is not None}


def is_text(name: object) -> bool:
    """A user's module may be called `text` or `llm`, and then its own callables are imports."""
    if not (isinstance(name, str) and name.startswith((FUNCTION, SERVER))):
        return False
    if is_import(name):
        with contextlib.suppress(InputError):
            return not callable(found := imported(name)) and not hasattr(found, "act")
    return True


def parts_of(name: str) -> tuple[str, Settings]:
    """The function or model that a name gives, and its settings."""
    subject, *written = re.split(r",\s*(?=\w+=)", name.partition(":")[2])
    given: dict[str, Any] = dict(each.split("=", 1) for each in written)
    if "extra_body" in given:
        try:
            given["extra_body"] = json.loads(given["extra_body"])
        except ValueError as error:
            raise InputError(f"extra_body must be JSON: {error}") from None
    if name.startswith(SERVER):
        if not subject.strip():
            raise InputError(f"{SERVER} needs a model's name, as in {SERVER}qwen3:8b")
        return subject, convert(given, ServerSettings, "setting")
    if not is_import(subject):
        raise InputError(f"{FUNCTION} needs a module:callable after it, not {shown(subject)}")
    return subject, convert(given, Settings, "setting")
