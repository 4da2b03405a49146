"""Asking a person at the terminal, and saving their game."""

import contextlib
import json
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from duwang_app.options import printable
from duwang_env import InputError
from duwang_env.core.files import write_atomically
from duwang_training.reports.folders import new_file, run_folder


class QuitError(Exception):
    """The person has left the table."""


class Desk:
    """`words` is a book's `terminal` table."""

    def __init__(
        self, words: Mapping[str, str], record: Callable[[], dict[str, Any]], out: Path | None
    ) -> None:
        self.console = Console(markup=False, highlight=False, emoji=False)
        self._words, self._record, self._out = words, record, out and new_file(out)
        self._keep = out is not None

    def say(self, text: str, style: str = "") -> None:
        self.console.print(Text(printable(text), style))

    def _read(self, question: str) -> str:
        try:
            typed = self.console.input(f"{question}: ")
        except (EOFError, KeyboardInterrupt):
            self.console.print()
            raise QuitError from None
        except UnicodeDecodeError:
            return "?"
        return unicodedata.normalize("NFKC", typed).strip().lower()

    def choose(
        self,
        options: Sequence[Sequence[Text | str]],
        commands: Mapping[str, Callable[[], None]],
        by_name: Callable[[str], int | None] = lambda typed: None,
        keys: Sequence[str] = (),
        prompt: str = "ask",
    ) -> int:
        """The index of the option that they pick. Without `keys`, options count from 1."""
        keys = keys or [str(index + 1) for index in range(len(options))]
        table = Table.grid(padding=(0, 2))
        for key, cells in zip(keys, options, strict=True):
            table.add_row(Text(f"{key:>3}", "bold cyan"), *cells)
        self.console.print(table)
        numbers = {key: index for index, key in enumerate(keys)}
        commands = {"s": self.save, **commands}
        while (typed := self._read(self._words[prompt])) not in ("q", "quit"):
            if (index := numbers.get(typed, by_name(typed))) is not None:
                return index
            commands.get(typed, lambda: self.say(self._words["again"], "yellow"))()
        raise QuitError

    def save(self) -> None:
        """Saving again replaces this game's own file."""
        try:
            self._out = self._out or new_file(f"{run_folder(None, 'game', resume=False)}.json")
            write_atomically(self._out, json.dumps(self._record(), ensure_ascii=False) + "\n")
        except InputError as error:
            self.say(str(error), "red")
        else:
            self._keep = True
            self.say(self._words["saved"].format(path=self._out))

    @contextlib.contextmanager
    def seated(self, finished: Callable[[], bool]) -> Iterator[None]:
        """However the game is left, its record is saved if that was asked for."""
        try:
            with contextlib.suppress(QuitError):
                yield
        finally:
            with contextlib.suppress(QuitError):
                if self._keep or (finished() and self._read(self._words["offer_save"]) == "s"):
                    self.save()
