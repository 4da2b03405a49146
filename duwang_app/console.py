"""Asking a person at the terminal, and saving their game."""

import contextlib
import json
import locale
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import rich.console
from rich.table import Column, Table
from rich.text import Text

from duwang_app.presenter import Option
from duwang_env import InputError
from duwang_env.core.errors import one_of, printable
from duwang_env.core.files import read_text, write_atomically
from duwang_env.core.texts import LANGUAGES, folded
from duwang_training.reports.folders import new_file, run_folder, write_new
from duwang_training.reports.words import Words

_BARRED = "×"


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
        return folded(typed)

    def choose(
        self,
        question: str,
        options: Sequence[Option],
        commands: Mapping[str, Callable[[], None]],
        move_named: Callable[[str], str],
    ) -> Option:
        """Ask until the person picks an option, by its key or its name."""
        # Chinese has no spaces to break a line at.
        table = Table.grid(*(Column(overflow="fold") for _ in range(3)), padding=(0, 2))
        named = {folded(name): each for each in options for name in (each.move, each.name)}
        for number, each in enumerate(options, 1):
            key = _BARRED if each.barred else each.key or str(number)
            name = Text(printable(each.name), "dim" if each.barred else each.style)
            table.add_row(Text(f"{key:>3}", "bold cyan"), name, Text(printable(each.does), "dim"))
            named[key] = each
        self.rich.print(table)
        while (typed := self.read(question)) not in ("q", "quit"):
            option = named.get(typed) or named.get(folded(move_named(typed)))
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
        text = json.dumps(self._record(), ensure_ascii=False) + "\n"
        try:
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
            return self._console.read(self._console.words("terminal.offer_save")) == "s"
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
