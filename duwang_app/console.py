"""Asking a person at the terminal, and saving their game."""

import contextlib
import json
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import rich.console
from rich.table import Table
from rich.text import Text

from duwang_env import InputError
from duwang_env.core.errors import printable
from duwang_env.core.files import read_text, write_atomically
from duwang_training.reports.folders import new_file, run_folder, write_new


class QuitError(Exception):
    """The person has quit, or can no longer be asked."""


def plain(text: str) -> str:
    """Typed text in lower case, with a Chinese keyboard's full-width forms as ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip().lower()


class Console:
    """One game's dialogue. `messages` is the `terminal` section of the game's locale file."""

    def __init__(
        self, messages: Mapping[str, str], record: Callable[[], dict[str, Any]], out: Path | None
    ) -> None:
        self.rich = rich.console.Console(markup=False, highlight=False, emoji=False)
        self._messages, self._record, self._out = messages, record, out and new_file(out)
        self._save_at_end = out is not None
        self._written: str | None = None  # what the file held after the last save

    def say(self, text: str, style: str = "") -> None:
        self.rich.print(Text(printable(text), style))

    def _read(self, question: str) -> str:
        try:
            typed = self.rich.input(f"{question}: ")
        except UnicodeDecodeError:
            return "?"
        # A closed stream raises one of the last three, according to how it was closed.
        except (EOFError, KeyboardInterrupt, OSError, RuntimeError, ValueError):
            self.rich.print()
            raise QuitError from None
        return plain(typed)

    def choose(
        self,
        options: Sequence[Sequence[Text | str]],
        commands: Mapping[str, Callable[[], None]],
        by_name: Callable[[str], int | None] = lambda typed: None,
        keys: Sequence[str] = (),
        prompt: str = "ask",
    ) -> int:
        """Ask until the person picks an option, by its key or name, and give its index.

        Without `keys`, options count from 1. Typing a key of `commands` runs that command.
        """
        keys = keys or [str(index + 1) for index in range(len(options))]
        table = Table.grid(padding=(0, 2))
        for _ in range(1 + max(map(len, options), default=0)):
            table.add_column(overflow="fold")  # Chinese has no spaces to break a line at
        for key, cells in zip(keys, options, strict=True):
            table.add_row(Text(f"{key:>3}", "bold cyan"), *cells)
        self.rich.print(table)
        numbers = {key: index for index, key in enumerate(keys)}
        commands = {"s": self.save, **commands}
        while (typed := self._read(self._messages[prompt])) not in ("q", "quit"):
            if (index := numbers.get(typed, by_name(typed))) is not None:
                return index
            commands.get(typed, lambda: self.say(self._messages["again"], "yellow"))()
        raise QuitError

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
            self.say(str(error), "red")
        else:
            self._save_at_end, self._written = True, text
            self.say(self._messages["saved"].format(path=self._out))

    def _accepts_save(self) -> bool:
        if getattr(sys.stdin, "closed", False):  # an agent that calls exit() closes it
            return True
        return self._read(self._messages["offer_save"]) == "s"

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Wrap a game. However it stops, its record is saved if `--out` or `s` asked for that.

        Otherwise saving is offered, unless the person has quit.
        """
        offer = True
        try:
            yield
        except QuitError:
            offer = False
        except (KeyboardInterrupt, SystemExit):
            offer = False
            raise
        finally:
            with contextlib.suppress(QuitError):
                if self._save_at_end or (offer and self._accepts_save()):
                    self.save()
