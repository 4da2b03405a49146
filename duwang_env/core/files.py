"""Reading the files that people write, and writing ours without ever leaving half of one."""

import codecs
import json
import os
import re
import tomllib
import uuid
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from duwang_env.core.errors import InputError, unknown

PathLike = str | os.PathLike[str]
T = TypeVar("T")

MAX_BYTES = 16 * 2**20
# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKED_ENCODINGS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def read_bytes(path: PathLike) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MiB")
    return data


def read_text(path: PathLike) -> str:
    data = read_bytes(path)
    encoding = next((name for mark, name in _MARKED_ENCODINGS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}: line {line} is not {encoding.upper()} text; save the file as UTF-8"
        ) from None
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def read_mapping(path: PathLike) -> dict[str, Any]:
    """Read a JSON or TOML file. The content decides which, since editors change extensions."""
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty")
    is_json = text.lstrip().startswith("{") or Path(path).suffix.lower() == ".json"
    try:
        if is_json:
            data = json.loads(text, object_pairs_hook=_unique)
        else:  # text pasted from a page has no-break spaces
            data = tomllib.loads(text.replace("\xa0", " "))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    if not isinstance(data, dict):
        raise InputError(f"{path} must hold one JSON object, not a {type(data).__name__}")
    return data


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise ValueError(f"the field {name!r} is given twice")
        fields[name] = value
    return fields


def other_game(found: object, expected: str) -> str:
    """A hint, if the name of a format or an environment is the other game's."""
    games = {"duwang": "duwang", "kingdom": "kingdom-war"}
    theirs, ours = (re.split("[-_]", str(name))[0] for name in (found, expected))
    return f"; it is for --game {games[theirs]}" if theirs in games and theirs != ours else ""


def check_format(found: object, expected: str) -> None:
    if found != expected:
        same_kind = str(found).split("/")[0] == expected.split("/")[0]
        hint = (
            "; a newer release of duwang may read it" if same_kind else other_game(found, expected)
        )
        raise InputError(f"format must be {expected!r}, not {found!r}{hint}")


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
    """`durable` also waits for the disk, which is too slow for thousands of small files."""
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        with open(scratch, "xb") as file:
            # A file name that is not valid text may be quoted in the content.
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)
