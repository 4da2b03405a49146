"""Making a result safe to print, whatever names and paths it holds."""

import functools
import sys
from typing import Any

from duwang_env.core.errors import printable


class Printable:
    """A base whose subclasses' `str()` can go to stdout as it is, after any `mismatches`.

    Control characters, and characters that stdout's encoding lacks, come out as escapes.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if summary := vars(cls).get("__str__"):

            @functools.wraps(summary)
            def escaped(self: Any) -> str:
                encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
                text = "\n".join([*getattr(self, "mismatches", ()), summary(self)])
                return printable(text).encode(encoding, "backslashreplace").decode(encoding)

            cls.__str__ = escaped  # type: ignore[method-assign]
