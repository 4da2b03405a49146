"""Reading the files that people write, and writing ours without ever leaving half of one."""

import contextlib
import io
import json
import os
import re
import time
import tomllib
import uuid
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from duwang_env.core.errors import InputError, shown, unknown
from duwang_env.core.installed import other_game

PathLike = str | os.PathLike[str]
T = TypeVar("T")

MAX_BYTES = 16 * 2**20
_MAX_KEY_PARTS = 64
# A TOML string or comment. The closing quotes are optional, so that no text is scanned twice.
_TOML_TEXT = "|".join(
    [
        r'"""(?:\\.|[^"]|"(?!""))*+"{0,5}',
        r"'''(?:[^']|'(?!''))*+'{0,5}",
        r'"(?:\\.|[^"\n])*+"?',
        r"'[^'\n]*+'?",
        r"#[^\n]*+",
    ]
)
# Windows cannot replace a file that another program, such as a virus scanner, has open.
_RENAME_WAITS = (0.05, 0.1, 0.2, 0.5, 1, 2) if os.name == "nt" else ()


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


def read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot read {path}: {_cause(error)}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    return data


def read_text(path: PathLike) -> str:
    """Read UTF-8, or UTF-16 or UTF-32 with a byte-order mark, with any line endings."""
    data = read_bytes(path)
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}: line {line} is not {error.encoding.upper()} text; save the file as UTF-8"
        ) from None


def read_mapping(path: PathLike) -> dict[str, Any]:
    """Read a JSON or TOML file. The content decides which, since editors change extensions."""
    text = read_text(path).lstrip("\ufeff")  # some tools add a second byte-order mark
    if not text.strip():
        raise InputError(f"{path} is empty")
    is_json = text.lstrip().startswith("{") or Path(path).suffix.lower() == ".json"
    try:
        data = json.loads(text, object_pairs_hook=_unique) if is_json else _parse_toml(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold one JSON object, not a {type(data).__name__}")
    return data


def _parse_toml(text: str) -> dict[str, Any]:
    """TOML in which a no-break space, as pasted from a page, may also separate keys and values."""
    # tomllib takes time and memory in the square of the number of a key's parts.
    if re.search(rf"(?:\.[^.,=\n]*+){{{_MAX_KEY_PARTS}}}", re.sub(_TOML_TEXT, "", text)):
        raise ValueError(f"a key may have at most {_MAX_KEY_PARTS} parts")
    return tomllib.loads(re.sub(f"({_TOML_TEXT})|\xa0", lambda found: found[1] or " ", text))


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {name!r} is given twice")
        fields[name] = value
    return fields


def check_format(found: object, expected: str) -> None:
    if found != expected:
        same_kind = str(found).split("/")[0] == expected.split("/")[0]
        hint = (
            "; a newer release of duwang may read it" if same_kind else other_game(found, expected)
        )
        raise InputError(f"format must be {expected!r}, not {shown(found)}{hint}")


def convert(data: object, shape: type[T], what: str) -> T:
    """Check parsed data against a typed shape, with errors in this project's terms."""
    try:
        return msgspec.convert(data, shape, strict=False)
    except msgspec.ValidationError as error:
        if stray := re.search(r"unknown field `(.*?)`", str(error), re.DOTALL):
            schemas = msgspec.json.schema(shape)["$defs"].values()
            known = [name for schema in schemas for name in schema["properties"]]
            if stray[1] not in known:
                raise unknown(f"{what} field", stray[1], known) from None
        raise InputError(f"bad {what}: {str(error).replace('`$.', '`')}") from None


def write_atomically(path: Path, content: bytes | str, *, durable: bool = True) -> None:
    """Write all of `content`, or raise `InputError` and leave the old file as it was.

    `durable` also waits for the disk, which is too slow for thousands of small files.
    """
    # The name is cut so that it fits wherever the real one does.
    scratch = path.parent / f".{path.name[:50]}.{uuid.uuid4().hex}.tmp"
    try:
        with open(scratch, "xb") as file:
            # A file name that is not valid text may be quoted in the content.
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _rename(scratch, path)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {_cause(error)}") from None
    finally:
        with contextlib.suppress(OSError, ValueError):
            scratch.unlink()


def _rename(source: Path, target: Path) -> None:
    for seconds in _RENAME_WAITS:
        with contextlib.suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    os.replace(source, target)
