"""Importing a user's code, and telling what it raised."""

import os
import pkgutil
import re
import traceback
from pathlib import Path
from typing import Any

from duwang_env.core.errors import InputError


def is_import(name: str) -> bool:
    """Whether a name has the form module:attribute."""
    return bool(re.fullmatch(r"[\w.]+:[\w.]+", name)) and not os.path.exists(name)


def imported(name: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        hint = "; leave out .py" if isinstance(error, ImportError) and ".py:" in name else ""
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}{hint}") from error


def describe(error: BaseException) -> str:
    """One line that completes "it ...", and gives the place."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    message = f"{type(error).__name__}: {error}"[:300].replace("\n", " ")
    return f"raised {message} ({Path(place.filename).name}, line {place.lineno})"
