"""Running a command, and turning its errors into a line and an exit code."""

import codecs
import io
import os
import sys
from typing import Annotated, NoReturn

import typer

from duwang_app.commands import agents, app, arena, lab, play  # noqa: F401  (they register)
from duwang_env import InputError, MissingExtraError, __version__
from duwang_env.core.errors import printable
from duwang_training.jobs.progress import unfailing

_STAND_INS = str.maketrans("♠♥♦♣█░·→–▁▂▃▄▅▆▇", "SHDC#.|>-_..--==")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"duwang {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None: ...


def _fail(message: str) -> NoReturn:
    print(f"duwang: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    """Where stdout's code page lacks a character: a letter for a suit, and an escape for text."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    text = error.object[error.start : error.end].translate(_STAND_INS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def main() -> None:
    codecs.register_error("duwang", _stand_in)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="duwang")
    sys.stderr = unfailing(sys.stderr)
    # For module:callable agents. It goes last, so that no file here can shadow a library.
    sys.path.append(os.getcwd())
    try:
        app(prog_name="duwang")
    except (InputError, MissingExtraError) as error:
        _fail(str(error))
    except OSError as error:  # such as a full disk
        sys.stdout = unfailing(sys.stdout)  # or Python would try it again, and complain, at exit
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory; use smaller sizes or fewer workers")
