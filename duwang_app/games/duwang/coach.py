"""Advice from a network, which sees only what the player sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from duwang_agents.duwang.network.architecture import network_agent
from duwang_agents.duwang.network.moves import MOVE_OF, MOVES
from duwang_agents.duwang.network.value_estimator import ValueEstimator
from duwang_agents.loading import checkpoint_of
from duwang_agents.origins import origin_of
from duwang_agents.players import players_of
from duwang_app.games.duwang.prompts import move_name, past_situation, prompt_for
from duwang_app.human_game import HumanGame
from duwang_app.presenter import Topic
from duwang_env.core.texts import card_text
from duwang_env.duwang.frames import frames_of
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules
from duwang_training.games.duwang.advice import DEFAULT_COACH, judge
from duwang_training.reports.words import Words

_DETERMINIZATIONS, _CHOICES_AT_ONCE = 48, 64
_MISTAKES_SHOWN, _LEAST_COST = 3, 0.01
_SPARKLINE = "▁▂▃▄▅▆▇█"


class Choice(NamedTuple):
    """A move that the person made."""

    observation: np.ndarray
    mask: np.ndarray
    action: int
    turn: int
    frame: int  # the last that the player had been shown


@dataclass(frozen=True)
class Advice:
    coach: str
    chance: float
    probabilities: dict[str, float]
    unfamiliar: bool  # whether the rules are new to the coach


@dataclass(frozen=True)
class CostlyMove:
    choice: int
    turn: int
    played: str
    better: str
    cost: float
    chance: float  # to win, after the move that was played


@dataclass(frozen=True)
class Review:
    coach: str
    chances: list[float]  # to win, before each choice
    mistakes: list[CostlyMove]  # the costliest first
    unfamiliar: bool


class NetworkCoach:
    def __init__(self, name: str | None = None) -> None:
        name = name or DEFAULT_COACH
        checkpoint = checkpoint_of(name)
        self._name, self._weights = name, checkpoint.weights
        self._estimator = ValueEstimator(checkpoint.weights, checkpoint.critic())
        self._origin = origin_of(name, players_of(DuwangSpec()))

    def _is_unfamiliar(self, rules: Rules) -> bool:
        return bool(self._origin and self._origin.mismatch(DuwangSpec(rules)))

    def advise(self, rules: Rules, observation: np.ndarray, action_mask: np.ndarray) -> Advice:
        agent = network_agent(self._weights, rules)  # one coach serves games of any rules
        chance, probabilities = judge(agent, observation, action_mask)
        return Advice(self._name, chance, probabilities, self._is_unfamiliar(rules))

    def judge(self, rules: Rules, choices: Sequence[Choice]) -> Review:
        """A move's cost is how much worse the critic finds it than the coach's likeliest move."""
        agent, chances, mistakes = network_agent(self._weights, rules), [], []
        for first in range(0, len(choices), _CHOICES_AT_ONCE):
            part = choices[first : first + _CHOICES_AT_ONCE]
            observations, masks = (np.stack([each[column] for each in part]) for column in (0, 1))
            policies, values = agent.evaluate(observations, masks)
            chances += ((1 + values) / 2).tolist()
            by_move = self._estimator.chances_by_move(
                rules, observations, masks, _DETERMINIZATIONS, 0
            )
            for row, policy in enumerate(policies):
                best, played = np.bincount(MOVE_OF, policy, MOVES).argmax(), part[row].action
                chance = float(by_move[row, MOVE_OF[played]])
                cost = float(by_move[row, best]) - chance
                names = ACTION_NAMES[played], ACTION_NAMES[(policy * (best == MOVE_OF)).argmax()]
                if cost >= _LEAST_COST:
                    mistakes.append(CostlyMove(first + row, part[row].turn, *names, cost, chance))
        costliest = sorted(mistakes, key=lambda each: -each.cost)[:_MISTAKES_SHOWN]
        return Review(self._name, chances, costliest, self._is_unfamiliar(rules))

    def advice(self, played: HumanGame[Game], words: Words) -> list[Topic]:
        advice = self.advise(played.game.rules, **played.game.observe(played.asked_seat()))
        title = words("page.coach_says", coach=advice.coach, chance=f"{advice.chance:.0%}")
        odds = [f"  {p:4.0%}  {move_name(move, words)}" for move, p in advice.probabilities.items()]
        return [Topic(title, [*_warnings(advice, words), *odds])]

    def review(self, played: HumanGame[Game], words: Words) -> list[Topic]:
        rules, choices = played.game.rules, choices_in(played)
        review = self.judge(rules, choices)
        curve = "".join(_SPARKLINE[min(int(8 * each), 7)] for each in review.chances)
        mistakes = ["\n  ".join(explain(each, choices, rules, words)) for each in review.mistakes]
        return [
            Topic(words("page.review"), [*_warnings(review, words), curve]),
            Topic(words("page.costliest" if mistakes else "page.no_mistakes"), mistakes),
        ]


def _warnings(answer: Advice | Review, words: Words) -> list[str]:
    return [words("page.coach_unfamiliar", coach=answer.coach)] if answer.unfamiliar else []


def choices_in(played: HumanGame[Game]) -> list[Choice]:
    """The person's moves, found by playing the game again."""
    game, choices = Game(played.game.rules, seed=played.seed), []
    for action in map(ACTION_NAMES.index, played.game.record()["moves"]):
        if (seat := game.player) is not None and seat == played.seat:
            frames, (observation, mask) = frames_of(game, seat), game.observe(seat).values()
            choices.append(Choice(observation, mask, action, frames[-1].turn, len(frames) - 1))
        game.play(action)
    return choices


def explain(
    mistake: CostlyMove, choices: Sequence[Choice], rules: Rules, words: Words
) -> list[str]:
    """Three lines: where the game stood, what was played, and what was better."""
    game = Game.from_observation(choices[mistake.choice].observation, rules, seed=0)
    view = game.view(seat := int(game.player or 0))
    options = {option.move: option for option in prompt_for(game, seat, words).options}
    situation = words(
        "review.situation",
        turn=mistake.turn,
        situation=past_situation(game, seat, words),
        hp=view.hp[seat],
        other=view.hp[1 - seat],
        hand=" ".join(map(card_text, view.hands[seat] or ())),
    )

    def told(key: str, move: str, chance: float) -> str:
        does = options[move].does.rstrip(".。")
        return words(key, move=options[move].name, does=does, chance=f"{chance:.0%}")

    played = told("review.played", mistake.played, mistake.chance)
    return [situation, played, told("review.better", mistake.better, mistake.chance + mistake.cost)]
