"""Printing on a console whose code page lacks some of our symbols."""

import codecs
import io
import sys

_STAND_INS = str.maketrans("♠♥♦♣█░·→–▁▂▃▄▅▆▇", "SHDC#.|>-_..--==")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(_STAND_INS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def tolerate_any_code_page() -> None:
    """Where stdout cannot show a character, print a letter for a suit, and an escape for text."""
    codecs.register_error("duwang", _stand_in)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="duwang")
