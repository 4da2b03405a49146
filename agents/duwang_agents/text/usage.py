"""How many calls a text agent made, and how many it will make."""

import dataclasses
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from duwang_agents.players import players_of
from duwang_agents.text.wording import Wording, position_in, say
from duwang_env.core.driver import AgentDriver
from duwang_env.core.spec import NO_MOVER

_SAMPLE_DECISIONS, _MOST_SAMPLE_GAMES = 1500, 64


@dataclass(frozen=True)
class Usage:
    """A text agent's calls.

    Attributes:
        prompt: The version of the prompt.
        lang: Its language.
        transcript: The file that has every prompt and reply.
        calls: All of them, with the `retries` and the `recalled`.
        retries: Second tries, each after a reply that named no legal move.
        random_moves: Moves made at random, each after two such replies.
        cut_off: Replies that met a limit on their length.
        empty: Replies with nothing in them.
        prompt_tokens: As the server counted them, like `completion_tokens`; 0 if it did not.
        recalled: Replies that came from an earlier run.
    """

    prompt: str
    lang: str
    transcript: str
    calls: int = 0
    retries: int = 0
    random_moves: int = 0
    cut_off: int = 0
    empty: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    recalled: int = field(default=0, compare=False)  # so that a resumed match is equal

    def __add__(self, later: Self) -> Self:
        counts = {name: each for name, each in vars(later).items() if isinstance(each, int)}
        sums = {name: getattr(self, name) + each for name, each in counts.items()}
        return dataclasses.replace(self, **sums)

    def summary(self, name: str, language: str = "en") -> str:
        applies = {
            "made": True,
            "tokens": self.prompt_tokens or self.completion_tokens,
            "retries": True,
            "spoilt": self.cut_off or self.empty,
            "recalled": self.recalled,
            "kept": True,
        }
        share = self.random_moves / max(self.calls - self.retries, 1)
        return say(language, "calls.between").join(
            say(language, f"calls.{key}", name=name, share=share, **vars(self))
            for key in applies
            if applies[key]
        )


def calls_a_game(wording: Wording) -> float:
    """The choices of one seat in one game, where the game's anchor plays every seat. In a game
    that has a heuristic, that is nearer to a real match than random play, which drags on."""
    game, row = wording.game, np.zeros(1, np.int64)
    player, batch = AgentDriver(players_of(game).anchor, game), game.batch(1, history=True)
    player.reset(0)
    choices = decisions = games = 0
    while decisions < _SAMPLE_DECISIONS and games < _MOST_SAMPLE_GAMES:
        batch.deal(row, games)
        while (seat := int(batch.movers(row)[0])) != NO_MOVER:
            choices += len(wording.options(position_in(batch, 0))) > 1
            decisions += 1
            batch.play(row, player.act(batch, row, row + games * game.seats + seat))
        games += 1
    return choices / (games * game.seats)
