"""The commands. Each is a thin layer over one library function."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import typer

from duwang_app.options import printable
from duwang_training.reports.results import Stored

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])

app = typer.Typer(
    help="Play the card game Duwang, train and rate agents for it, and study its balance.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def command(example: str) -> Callable[[F], F]:
    return app.command(epilog=f"Example: {example}")


def report(as_json: bool, work: Callable[P, Stored], *args: P.args, **kwargs: P.kwargs) -> Stored:
    """What an agent prints goes to stderr, so that stdout holds the result alone."""
    with contextlib.redirect_stdout(sys.stderr):
        result = work(*args, **kwargs)
    print(result.to_json().rstrip() if as_json else printable(str(result)))
    return result
