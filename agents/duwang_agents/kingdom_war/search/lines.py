"""Playing on from one decision in several ways, each with the same luck."""

import random
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from duwang_agents.search.guide import Guide
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.table import GameOverError
from duwang_env.kingdom_war.game import Game

Plan = tuple[str, ...]  # a seat's moves within one effect, by name
Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]  # observations and masks in, actions out
_STOPPED = "stopped"


class Line:
    """A copy of a game, in which the seat that is asked follows a plan. It stops when a Play phase
    of `last_turn` or later has no effect pending, which is where the critic judges best.

    Attributes:
        made: The plan as it was played. The policy fills in any steps that it lacks.
        forks: The plans that part from it at one of those steps.
    """

    def __init__(
        self,
        world: Game,
        plan: Plan,
        last_turn: int,
        is_step: Callable[[Question], bool],
        barred: np.ndarray | None = None,
    ) -> None:
        """After the first move, the plan answers only questions that pass `is_step`. For the rest
        of the turn, the policy is kept from the `barred` actions in this seat's Play phase."""
        self.game, self.made, self.forks = world.copy(), tuple[str, ...](), list[Plan]()
        self._plan, self._last_turn, self._is_step, self._barred = plan, last_turn, is_step, barred
        self._table = table = self.game._table
        self._seat, self._turn, self._pause = world.player, table.turn, table.pauses
        self._luck, table.on_pause = world.seed, self._at_pause

    def with_luck(self, luck: int) -> Self:
        """Draw all the chance to come afresh, so that one game can be played on many times."""
        self._luck, table = luck, self._table
        table._random = random.Random(luck)
        if not table.peeked:
            table._random.shuffle(table.pile)
        return self

    def _at_pause(self) -> None:
        table = self._table
        if table.phase == "play" and table.paused_at[1] is not None:
            if table.turn >= self._last_turn and table.owner.present:
                raise GameOverError(_STOPPED)
        elif table.paused_at[0] and not table.peeked:
            # One more card drawn would shift every later draw, so each turn has its own order.
            table._random = chance = random.Random(self._luck + table.turn)
            places = [chance.random() for _ in table.content.cards]
            table.pile.sort(key=lambda card: places[card.index])

    def _at_step(self, question: Question) -> bool:
        if question.seat.index != self._seat or self._table.pauses != self._pause:
            return False
        return not self.made or self._is_step(question)

    def waits(self) -> bool:
        """Play the plan as far as it goes, and say whether the policy must move."""
        game = self.game
        while (question := game._question) and len(self.made) < len(self._plan):
            if not (self._at_step(question) and (move := self._plan[len(self.made)]) in game.legal):
                break
            self.made += (move,)
            game.play(move)
        if game.outcome and game.outcome.reason == _STOPPED:
            # The critic was trained on games that wait for an answer.
            game._question = Question(self._table.owner, "play", (), None, None, None, 0, ())
            game.outcome = None
            return False
        return game._question is not None

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        question = self.game._question
        assert question
        seen, mask = self.game.observe(question.seat.index).values()
        if self._barred is not None and question.kind == "play" and self._table.turn == self._turn:
            mask[self._barred] = 0
        return seen, mask

    def play(self, action: int) -> None:
        question = self.game._question
        assert question
        is_step = self._at_step(question)
        others = branches(question) if is_step and len(self.made) >= len(self._plan) else ()
        self.game.play(action)
        if is_step:
            move = self.game._moves[-1]
            self.forks += [(*self.made, each) for each in others if each != move]
            self.made += (move,)


def branches(question: Question) -> list[str]:
    """Its seats and words. Looking ahead, the policy may pick a card, but may also decline to."""
    pieces = [each for each in question.options if hasattr(each, "name")]
    others = [each for each in question.options if not hasattr(each, "name")]
    return list(map(str, others + pieces[:1] if others else ()))


def policy_of(guide: Guide, seed: int) -> Policy:
    chance = np.random.default_rng(seed)
    return lambda seen, masks: guide.moves(seen, masks, np.full(len(seen), chance.random()))


def play_on(lines: Sequence[Line], policy: Policy) -> None:
    """Each seat's move comes from its own observation alone."""
    while lines := [each for each in lines if each.waits()]:
        seen, masks = zip(*(each.observe() for each in lines), strict=True)
        for line, action in zip(
            lines, policy(np.array(seen), np.array(masks)).tolist(), strict=True
        ):
            line.play(action)
