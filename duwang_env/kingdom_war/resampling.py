"""Making a game that one seat cannot tell from the real one.

A pending effect holds its secrets in local variables, out of reach. So the game is replayed to its
last pause, the secrets are redrawn there, and the few moves since are played again, with the
hidden ones chosen afresh. A try is kept only if the seat sees just what it saw in the real game.
"""

import dataclasses
import random
from collections.abc import Iterable
from typing import Any, TypeVar

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import Card, General
from duwang_env.kingdom_war.determinize import NAMES_A_GENERAL, Knowledge, names_in
from duwang_env.kingdom_war.engine.asking import PASS, Question
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.playthrough import Playthrough
from duwang_env.kingdom_war.views import View, events_for, view_of

G = TypeVar("G", bound=Playthrough)
_TRIES = 5000
# Any answer to these but a pass is shown at once.
_NEVER_SECRET = ("play", "how", "reveal", "dodge", "slash", "nullify", "rescue")
_ANY, _UNSEEN = "any option", "any card or general that is not seen later"


class NoWorldError(InputError):
    """What a seat has seen is too unlikely to be met again by chance."""


@dataclasses.dataclass
class _Answer:
    occasion: tuple[Any, ...]
    move: str  # by name, or else _ANY or _UNSEEN
    options: tuple[Any, ...]
    mine: bool


def _occasion(table: Table, question: Question) -> tuple[Any, ...]:
    """What tells a question from the others since the pause, in any game that looks the same."""
    seats = (question.seat, question.source, question.target)
    return question.kind, len(table.log), question.about, question.number, *map(str, seats)


def _comparable(view: View) -> View:
    return dataclasses.replace(view, deeds=view.deeds.tobytes())  # type: ignore[arg-type]


class Resampler:
    """What one seat knows of a game at one decision, from which any number can be drawn."""

    def __init__(self, game: Playthrough, viewer: int) -> None:
        self._viewer, self._answers = viewer, list[_Answer]()
        self._shown: list[tuple[int, Any]] = []  # when the viewer saw a card or a general
        self._shuffles: list[tuple[int, list[Any]]] = []
        self._trace(game)
        view = view_of(game._table, game._question, viewer)
        self._events, self._view = events_for(game._table, viewer, self._since), _comparable(view)
        self._list_shown(view, game)
        shuffles = [
            {str(each): place for place, each in enumerate(mixed) if str(each) in seen}
            for at, mixed in self._shuffles
            for seen in [self._seen_from(at)]
        ]
        self._knowledge.fix(self._seen_from(0), shuffles)
        self._hide_secret_answers(game)

    def _trace(self, game: Playthrough) -> None:
        """Replay the real game from its last pause, and note each answer and shuffle."""
        last_pause, twin = game._table.pauses - 1, game._sibling()

        def at_pause(table: Table) -> None:
            if table.pauses == last_pause:
                self._knowledge = Knowledge(table, self._viewer)
                self._moves, self._since = game._moves[: len(twin._moves)], len(table.log)
                shuffle = table.shuffled

                def noted(items: Iterable[Any]) -> list[Any]:
                    mixed = shuffle(items)
                    self._shuffles.append((len(table.log), mixed[:]))
                    return mixed

                table.shuffled = noted  # type: ignore[method-assign]

        for move in twin._rewind(game._moves, last_pause, at_pause):
            if twin._table.pauses > last_pause and (question := twin._question):
                mine = question.seat.index == self._viewer
                occasion = _occasion(twin._table, question)
                self._answers.append(_Answer(occasion, move, tuple(question.options), mine))
                if mine:
                    at = len(twin._table.log)
                    self._shown += [(at, each) for each in (*question.options, *question.chosen)]
            twin._answer(move)
        game._snapshot = twin._snapshot

    def _list_shown(self, view: View, game: Playthrough) -> None:
        shown = [(at, each.name) for at, each in self._shown if isinstance(each, Card | General)]
        for at, event in enumerate(self._events, self._since):
            shown += [(at, name) for name in event.cards]
            if event.kind in NAMES_A_GENERAL:
                shown.append((at, str(event.name)))
        cards = names_in(view).intersection([card.name for card in game.content.cards])
        self._in_view = {*cards, *view.offer}
        self._shown = shown

    def _seen_from(self, first: int) -> set[str]:
        return self._in_view | self._named_from(first)

    def _named_from(self, first: int) -> set[str]:
        return {name for at, name in self._shown if at >= first}

    def _hide_secret_answers(self, game: Playthrough) -> None:
        """Another seat's answer is a secret if a different one would have looked the same."""
        unsure = []
        for answer in self._answers:
            kind, at, *_ = answer.occasion
            given = next(each for each in answer.options if str(each) == answer.move)
            if answer.mine or answer.move in self._named_from(at):
                continue
            if kind not in _NEVER_SECRET and not all(map(_is_piece, answer.options)):
                unsure.append((answer, given))
            elif _is_piece(given):
                unsure.append((answer, None))
        verdicts = []
        for answer, given in unsure:
            real, secret = answer.move, False
            if given is not None:
                others = (o for o in answer.options if not (_is_piece(o) and _is_piece(given)))
                answer.move = next(str(each) for each in others if each is not given)
                secret = self._follows(game._sibling(), random.Random(0))
                answer.move = real
            piece = given is None or _is_piece(given)
            verdicts.append(_ANY if secret else _UNSEEN if piece else real)
        for (answer, _), verdict in zip(unsure, verdicts, strict=True):
            answer.move = verdict

    def _follows(self, world: Playthrough, chance: random.Random) -> bool:
        """Play `world` on from the pause, and say if it comes to look like the real game."""
        world._replay(self._moves)
        table, answers, checked = world._table, self._answers[:], self._since
        while question := world._question:
            new = events_for(table, self._viewer, checked)
            if new != self._events[checked - self._since :][: len(new)]:
                return False
            checked, mine = len(table.log), question.seat.index == self._viewer
            if (
                checked - self._since == len(self._events)
                and mine == bool(self._view.asked)
                and not any(answer.mine for answer in answers)
                and _comparable(view_of(table, question, self._viewer)) == self._view
            ):
                return True
            occasion = _occasion(table, question)
            answer = next((each for each in answers if each.occasion == occasion), None)
            if answer:
                answers.remove(answer)
            if (mine and not answer) or not (moves := self._moves_for(question, answer, checked)):
                return False
            world._answer(chance.choice(moves) if len(moves) > 1 else moves[0])
        return False

    def _moves_for(self, question: Question, answer: _Answer | None, at: int) -> list[str]:
        moves = list(map(str, question.options))
        if answer is None:  # the real seat had no choice here, or nothing to answer with
            later = self._named_from(at)
            return [PASS] if PASS in moves else [m for m in moves if m in later] or moves
        if answer.move == _UNSEEN:
            later = self._named_from(at)
            return [str(o) for o in question.options if _is_piece(o) and str(o) not in later]
        return moves if answer.move == _ANY else [m for m in moves if m == answer.move]

    def draw(self, game: G, seed: int) -> G:
        chance = random.Random(seed)
        for _ in range(_TRIES):
            if redraw := self._knowledge.draw(chance):
                world = game._sibling()
                world._resampled, world._redraws = True, (*game._redraws, redraw)
                if self._follows(world, chance):
                    return world
        raise NoWorldError(f"none of {_TRIES} tries looked like this game to seat {self._viewer}")


def _is_piece(option: object) -> bool:
    return isinstance(option, Card | General)
