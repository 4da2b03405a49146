"""A person in one seat of any game, at the terminal."""

import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Generic

from duwang_app.console import Console, RecordSaver
from duwang_app.human_game import HumanGame, P
from duwang_app.presenter import Coach, Option, Presenter, Topic


def choose_opponent(presenter: Presenter[Any, Any], console: Console) -> str | None:
    """Only a person is asked, so that a script's first line of input is still its first move."""
    if not (presenter.opponents and sys.stdin and not sys.stdin.closed and sys.stdin.isatty()):
        return None
    words, usual = console.words, presenter.usual_opponent
    options = [Option(name, name, words(f"agent.{name}")) for name in presenter.opponents]
    question = words("terminal.ask_opponent", who=usual)
    return console.choose(question, options, {}, lambda typed: typed or usual).move


class Terminal(Generic[P]):
    """`run` and `ask` raise `QuitError` when the person quits."""

    def __init__(
        self,
        presenter: Presenter[Any, P],
        played: HumanGame[P],
        console: Console,
        coach: Coach[P] | None = None,
        out: Path | None = None,
    ) -> None:
        self._presenter, self._played, self._coach = presenter, played, coach
        self._console, self._words = console, console.words
        self._saver = RecordSaver(console, lambda: presenter.record(played), out)
        self._lines_shown = 0

    def run(self, opening: str = "") -> None:
        played, words, say = self._played, self._words, self._console.say
        with self._saver.saving():
            say(opening)
            say(played.unfamiliar(words), "yellow")
            played.let_agents_move()
            while not played.over:
                self.ask()
                played.let_agents_move()
            self._show_log()
            self._show_view()
            say(played.stop_text(words) or self._presenter.ending(played, words), "bold")
            if self._coach:
                self._show(self._coach.review(played, words))
            say(words("game.seed", seed=played.seed), "dim")

    def ask(self) -> None:
        """Ask for one move and play it, or take back the last pick."""
        played, words = self._played, self._words
        self._show_log()
        prompt = self._presenter.question(played, words)
        if prompt.with_view:
            self._show_view()
        self._console.say(prompt.title, "bold")
        self._console.say(prompt.text)
        move = self._choose(prompt.options).move
        self._presenter.answer(played, prompt, move, self._lines_shown, words)
        self._show_log()

    def _choose(self, options: Sequence[Option]) -> Option:
        played, words, coach = self._played, self._words, self._coach
        commands: dict[str, Callable[[], None]] = {}
        if coach:
            commands["c"] = lambda: self._show(coach.advice(played, words))
        commands["t"] = self._show_view
        commands["h"] = lambda: self._show(self._presenter.help(played, words))
        commands["s"] = self._saver.save
        keys = ["p", *commands, "q"] if "pass" in played.game.legal else [*commands, "q"]
        listed = words("terminal.comma").join(words(f"terminal.key.{key}") for key in keys)
        return self._console.choose(
            words("terminal.ask", commands=listed),
            options,
            commands | {"?": commands["h"]},
            lambda typed: "pass" if typed == "p" else self._presenter.move_named(typed),
        )

    def _show_log(self) -> None:
        lines = self._presenter.log(self._played, self._lines_shown, self._words)
        self._lines_shown += len(lines)
        for line in lines:
            self._console.say(line, "bold" if line.startswith("\n") else "")

    def _show_view(self) -> None:
        self._console.rich.print(self._presenter.view(self._played, self._words))

    def _show(self, topics: Iterable[Topic]) -> None:
        for title, paragraphs in topics:
            self._console.say(title, "bold")
            self._console.say("\n".join(paragraphs))
