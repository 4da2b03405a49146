"""Asking a person at the terminal, and saving their game."""

import contextlib
import json
import locale
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import rich.console
from rich.columns import Columns
from rich.table import Column, Table
from rich.text import Text

from duwang_app.presenter import Option, keyed
from duwang_env import InputError
from duwang_env.core.errors import one_of, printable
from duwang_env.core.files import read_text, write_atomically
from duwang_env.core.texts import LANGUAGES, folded
from duwang_training.reports.folders import new_file, run_folder, write_new
from duwang_training.reports.words import Words

_LONGEST_LIST = 12  # more options than this go in columns, if they are only names


class QuitError(Exception):
    """The person has quit, or can no longer be asked."""


def chosen_language(language: str | None) -> str:
    """The language given, if we have it; by default, that of the system's locale."""
    if language is not None:
        one_of("lang", language, LANGUAGES)
        return language
    # Python 3.11 to 3.14 warn of this call, but no other gives a language code on Windows.
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
        code, _ = locale.getdefaultlocale(("LC_ALL", "LC_MESSAGES", "LANG"))
        if code and code.lower().startswith("zh"):
            return "zh"
    return "en"


def _listed(options: Sequence[Option]) -> Table | Columns:
    rows = [
        (
            Text(f"{each.key:>3}", "bold cyan"),
            Text(printable(each.name), "dim" if each.barred else each.style),
            Text(printable(each.does), "dim"),
        )
        for each in options
    ]
    if len(rows) > _LONGEST_LIST and not any(each.does for each in options):
        return Columns(Text(" ").join([key, name]) for key, name, _ in rows)
    # Chinese has no spaces to break a line at.
    table = Table.grid(*(Column(overflow="fold") for _ in range(3)), padding=(0, 2))
    for row in rows:
        table.add_row(*row)
    return table


class Console:
    def __init__(self, words: Words) -> None:
        self.words = words
        self.rich = rich.console.Console(markup=False, highlight=False, emoji=False)

    def say(self, text: str, style: str = "") -> None:
        if text:
            self.rich.print(Text(printable(text), style))

    def read(self, question: str) -> str:
        try:
            typed = self.rich.input(f"{question}: ")
        except UnicodeDecodeError:
            return "?"
        # A closed stream raises one of the last three, according to how it was closed.
        except (EOFError, KeyboardInterrupt, OSError, RuntimeError, ValueError):
            self.rich.print()
            raise QuitError from None
        return typed.strip()

    def choose(
        self,
        question: str,
        options: Sequence[Option],
        commands: Mapping[str, Callable[[], None]],
        move_named: Callable[[str], str],
    ) -> Option:
        """Ask until the person picks an option, by its key or its name."""
        options = keyed(options)
        self.rich.print(_listed(options))
        # In chess, only their case tells bxc3 from Bxc3.
        exact = {each.move: each for each in options} | {each.key: each for each in options}
        named = {folded(name): each for each in options for name in (each.move, each.name)}
        named |= {each.key: each for each in options}
        while (typed := folded(line := self.read(question))) not in ("q", "quit"):
            option = exact.get(line) or named.get(typed) or named.get(folded(move_named(typed)))
            if option and not option.barred:
                return option
            if typed in commands:
                commands[typed]()
            else:
                self.say(self.words("terminal.barred" if option else "terminal.again"), "yellow")
        raise QuitError


class RecordSaver:
    def __init__(
        self, console: Console, record: Callable[[], Mapping[str, object]], out: Path | None
    ) -> None:
        self._console, self._record, self._out = console, record, out and new_file(out)
        self._save_at_end = out is not None
        self._written: str | None = None  # what the file held after the last save

    def _holds_our_record(self, file: Path) -> bool:
        with contextlib.suppress(InputError):
            return read_text(file) == self._written
        return False

    def save(self) -> None:
        """Save the record so far. It replaces an earlier save of this game, and no other file."""
        try:
            text = json.dumps(self._record(), ensure_ascii=False) + "\n"
            self._out = self._out or new_file(f"{run_folder(None, 'game', resume=False)}.json")
            if self._holds_our_record(self._out):
                write_atomically(self._out, text)
            else:
                self._out = write_new(self._out, text)
        except InputError as error:
            self._console.say(str(error), "red")
        else:
            self._save_at_end, self._written = True, text
            self._console.say(self._console.words("terminal.saved", path=self._out))

    def _accepts_save(self) -> bool:
        if getattr(sys.stdin, "closed", False):  # an agent that calls exit() closes it
            return True
        with contextlib.suppress(QuitError):
            return folded(self._console.read(self._console.words("terminal.offer_save"))) == "s"
        return False

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Wrap a game. However it stops, its record is saved if `--out` or `s` asked for that.

        Otherwise saving is offered, unless the person has quit.
        """
        offer = True
        try:
            yield
        except (QuitError, KeyboardInterrupt, SystemExit):
            offer = False
            raise
        finally:
            if self._save_at_end or (offer and self._accepts_save()):
                self.save()
