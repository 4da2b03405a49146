"""Rules as TOML, a line for each."""

import json
import re
from collections.abc import Mapping

from duwang_env.core.errors import InputError


def as_toml(fields: Mapping[str, object]) -> str:
    return "".join(f"{_assignment(name, value)}\n" for name, value in fields.items())


def _assignment(name: str, value: object) -> str:
    key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _written(name, name)
    return f"{key} = {_written(value, name)}"


def _written(value: object, name: str) -> str:
    if value is None:
        raise InputError(f"{name} cannot be null in a rules file, since TOML has no such value")
    if isinstance(value, Mapping):
        return f"{{ {', '.join(_assignment(str(key), each) for key, each in value.items())} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(_written(each, name) for each in value)}]"
    return json.dumps(value, ensure_ascii=False)
