"""A position as a prompt. A game's plugin may word its own in a subclass."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from duwang_agents import plain_text
from duwang_env import InputError
from duwang_env.core.driver import Scene, scene_in
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_env.core.texts import catalogue

VERSION = "duwang-prompt/1"
_LOCALES = Path(__file__).with_name("locales")
_FEWEST_MOVES_SHOWN = 12


def say(language: str, key: str, /, **values: object) -> str:
    return catalogue(_LOCALES, language)[key].format(**values)


class Position(NamedTuple):
    """All that a prompt is made from. The mover may know every part of it."""

    observation: np.ndarray
    mask: np.ndarray
    scene: Scene
    events: Sequence[Any] = ()  # since the deal
    earlier_view: object = None  # from the seat's last prompt


def position_in(batch: GameBatch, row: int, events: Sequence[Any] = ()) -> Position:
    observations, masks = batch.observe(np.array([row]))
    return Position(observations[0], masks[0], scene_in(batch, row), events)


class Option(NamedTuple):
    """A line of the list of moves. It stands for all of `actions`, which are equal."""

    name: str
    actions: tuple[int, ...]
    does: str = ""
    spellings: Mapping[str, int] = {}  # other names that a reply may use, each with its action


class Wording:
    """The prompts of one game in one language. This class words any game with a readable view.

    Attributes:
        game: The game under the rules in play.
        language: "en" or "zh".
        longest: The most characters in a prompt. To fit, it drops what the moves do, and then
            the oldest events.
    """

    longest: int | None = None

    def __init__(self, game: GameSpec, language: str) -> None:
        self.game, self.language = game, language

    def say(self, key: str, **values: object) -> str:
        return say(self.language, f"prompt.{key}", **values)

    def rules(self, position: Position) -> list[str]:
        """The lines that begin every prompt of a seat, and so can be cached by a server."""
        game, settings = self.game, plain_text.rule_lines(self.game)
        name = game.environment.rpartition(":")[2]
        return [
            self.say("game", name=name, seats=game.seats),
            self.say("aim_together" if game.cooperative else "aim"),
            *plain_text.rules_paragraphs(game),
            *([self.say("settings"), *settings] if settings else []),
        ]

    def history(self, position: Position) -> list[str]:
        """A heading, and then a line for each thing that has happened, the oldest first. It goes
        back at least to the seat's last move."""
        seat, view, _, log = position.scene
        names = [
            self.say("you" if each == seat else "other", seat=each)
            for each in range(self.game.seats)
        ]
        last_move = max((at for at, (by, _) in enumerate(log) if by == seat), default=0)
        first = max(min(last_move, len(log) - _FEWEST_MOVES_SHOWN), 0)
        moves = [plain_text.event_text(each, names) for each in log[first:]]
        changes = plain_text.change_lines(position.earlier_view, view)
        return [
            *([self.say("known_moves"), *moves] if moves else []),
            *([self.say("changes"), *changes] if changes else []),
        ]

    def situation(self, position: Position) -> list[str]:
        """The seat's view, and what it is asked."""
        seat, view, names, _ = position.scene
        if not (isinstance(view, str | Mapping) or np.ndim(view) > 1):
            raise self._unreadable("it shows a player only a list of numbers")
        is_named = any(name != str(action) for action, name in names.items())
        if _only_arrays(view) and not is_named:
            raise self._unreadable("its view is arrays of numbers, and its moves have no names")
        return [self.say("seat", seat=seat), *plain_text.view_lines(view)]

    def _unreadable(self, why: str) -> InputError:
        return InputError(f"{self.game.name} cannot be played as text: {why}")

    def options(self, position: Position) -> list[Option]:
        """The legal moves, with equal ones as one option."""
        moves = plain_text.named_moves(position.scene.move_names)
        return [Option(name, (action,)) for name, action in moves.items()]

    def prompt(self, position: Position, *, again: bool = False) -> str:
        """`again` is for the second try, after a reply that named no legal move."""
        rules, history = self.rules(position), self.history(position)
        situation, options = self.situation(position), self.options(position)

        def joined(history: list[str], described: bool) -> str:
            moves = [
                self.say("move", name=each.name, does=each.does)
                if described and each.does
                else f"- {each.name}"
                for each in options
            ]
            ask = self.say("ask_again" if again else "ask")
            parts = rules, history, situation, [self.say("moves"), *moves], [ask]
            return "\n\n".join("\n".join(lines) for lines in parts if lines)

        text = joined(history, described=True)
        for first in range(1, len(history) + 2):
            if self.longest is None or len(text) <= self.longest:
                break
            gap = [self.say("left_out")] if first > 1 else []
            text = joined([*history[:1], *gap, *history[first:]], described=False)
        return text


def _only_arrays(view: object) -> bool:
    parts = list(view.values()) if isinstance(view, Mapping) else [view]
    return bool(parts) and all(isinstance(each, np.ndarray) for each in parts)


def wording_of(game: GameSpec, language: str) -> Wording:
    return plugin_of(game).wording(language) or Wording(game, language)
