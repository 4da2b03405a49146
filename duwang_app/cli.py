"""Running a command, and turning its errors into a line and an exit code."""

import os
import sys
from typing import Annotated, NoReturn

import typer

from duwang_app.code_pages import tolerate_any_code_page
from duwang_app.commands import advise, agents, app, arena, lab, play  # noqa: F401  (they register)
from duwang_env import InputError, MissingExtraError, __version__
from duwang_env.core.errors import printable
from duwang_training.jobs.progress import unfailing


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


def main() -> None:
    tolerate_any_code_page()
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
