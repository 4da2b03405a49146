"""Games that are set up for an experiment, and one agent playing them out."""

import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from duwang_agents.kingdom_war.observation import DecodedView
from duwang_agents.kingdom_war.tactics import Tactic
from duwang_env.core.driver import AgentDriver
from duwang_env.core.objects import ObjectBatch
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General
from duwang_env.kingdom_war.factions import can_pair
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarObject, KingdomWarSpec
from duwang_training.arena.schedule import Schedule

Tactics = Mapping[str, Tactic]  # by the name of a skill
POSTS = ("main", "deputy")


class Trial(KingdomWarObject):
    """A game in which each seat keeps to the tactics for its skills."""

    def __init__(self, spec: KingdomWarSpec, game: Game, tactics: Tactics) -> None:
        super().__init__(spec)
        self.game, self.tactics = game, tactics

    def reset(self, seed: int) -> None:
        """The game is dealt already."""
        self.returns = (0,) * self._spec.seats
        self._find_mover()

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        table = self.game._table
        # An observation consults modifiers too, which is no use of them.
        usage, table.usage = table.usage, None
        observation, mask = super().observe()
        table.usage = usage
        for post in table.seats[self.mover].posts:
            for skill in post.general.skills if post.general else ():
                if tactic := self.tactics.get(skill.name):
                    mask = tactic.narrowed(skill, DecodedView(self.game.content, observation), mask)
        return observation, mask

    def resample(self, seed: int) -> KingdomWarObject:  # type: ignore[override]
        """A search plays on in an ordinary game, which notes nothing for the experiment."""
        plain = KingdomWarObject(self._spec)
        plain.game, plain.mover, plain.returns = self.game, self.mover, self.returns
        return plain.resample(seed)


class _Prepared(KingdomWarSpec):
    trials: Sequence[Trial]

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        return ObjectBatch(self, size, iter(self.trials).__next__)


def play_out(trials: Sequence[Trial], agent: AgentDriver, seed: int) -> None:
    spec = _Prepared(trials[0].game.options, trials[0].game.content)
    spec.trials = trials
    Schedule(spec, seed, ((0,) * spec.seats,)).play_block([agent], range(len(trials)))


def random_draft(game: Game) -> Iterator[str]:
    """Each pick of the draft, for the caller to play."""
    chance = random.Random(derive(game.seed, "draft"))
    while game._table.phase == "draft" and not game.outcome:
        yield game.legal[int(chance.random() * len(game.legal))]


def partners(content: Content, general: General) -> dict[str, list[General]]:
    """For each post that it can take, the generals that can take the other."""
    others = [each for each in content.generals if each is not general]
    found = {
        "main": [each for each in others if can_pair(general.factions, each.factions)],
        "deputy": [each for each in others if can_pair(each.factions, general.factions)],
    }
    return {post: some for post, some in found.items() if some}


def general_named(content: Content, name: str) -> General:
    return next(each for each in content.generals if each.name == name)


def dealt(game: KingdomWarSpec, seed: int, deal: int, general: str | None = None) -> Game:
    """A deal after a random draft. Any `general` is in the seat `deal % seats`, and goes through
    its posts and partners in turn."""
    given = None
    if general:
        beside = partners(game.content, general_named(game.content, general))
        rounds, seat = divmod(deal, game.seats)
        post = list(beside)[rounds % len(beside)]
        # Shifted by the seat, so that even a few deals have several partners.
        shift = derive(seed, "partner") + seat * len(beside[post]) // game.seats
        turn = rounds // len(beside) + shift
        partner = beside[post][turn % len(beside[post])].name
        given = {seat: (general, partner) if post == "main" else (partner, general)}
    with faults.reporting():
        own_seed = derive(seed, "deal", deal)
        made = Game(game.rules, seed=own_seed, content=game.content, generals=given)
        for pick in random_draft(made):
            made.play(pick)
    return made
