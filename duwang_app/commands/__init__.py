"""The commands. Each is a thin layer over one library function."""

import contextlib
import functools
import sys
from collections.abc import Callable
from inspect import Parameter, Signature
from typing import Any, Protocol

import typer

from duwang_app.options import AS_JSON
from duwang_training.reports.folders import new_file, write_new

app = typer.Typer(
    help="Play card games, train and rate agents for them, and study their balance.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class _Printed(Protocol):
    def to_json(self) -> str: ...


def command(example: str, **parameters: Parameter) -> Callable[[Callable[..., None]], None]:
    """The function gets, as keywords, those `parameters` that are given, so that the library's
    defaults hold for the rest."""

    def register(function: Callable[..., None]) -> None:
        @functools.wraps(function)
        def run(**values: object) -> None:
            function(**{name: each for name, each in values.items() if each is not None})

        named = [each.replace(name=name) for name, each in parameters.items()]
        # Typer reads both, and the annotations would win.
        vars(run)["__signature__"], run.__annotations__ = Signature(named), {}
        app.command(epilog=f"Example: {example}")(run)

    return register


def tool(example: str, **parameters: Parameter) -> Callable[[Callable[..., _Printed]], None]:
    """A command that prints its result. What an agent prints goes to stderr meanwhile.

    The option `result_file`, if it has one, gets the result as JSON.
    """

    def register(work: Callable[..., _Printed]) -> None:
        @command(example, **parameters, json=AS_JSON)
        @functools.wraps(work)
        def run(**given: Any) -> None:
            as_json, file = given.pop("json", False), given.pop("result_file", None)
            target = file and new_file(file)
            with contextlib.redirect_stdout(sys.stderr):
                result = work(**given)
            try:  # the file first, since nobody may be reading the output
                if target:
                    write_new(target, result.to_json())
            finally:
                print(result.to_json().rstrip() if as_json else result, flush=True)

    return register
