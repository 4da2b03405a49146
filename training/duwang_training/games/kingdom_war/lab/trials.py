"""Games that are set up for an experiment, and one agent playing them out."""

import contextlib
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from duwang_env.core.driver import AgentDriver
from duwang_env.core.objects import ObjectBatch
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General
from duwang_env.kingdom_war.factions import can_pair
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarObject, KingdomWarSpec
from duwang_training.arena.schedule import Schedule, Watcher

POSTS = ("main", "deputy")
_Until = Callable[[Game], bool] | None


class _Trial(KingdomWarObject):
    """A game that is dealt already, and may be counting the uses of its skills."""

    def __init__(self, spec: KingdomWarSpec, game: Game, until: _Until) -> None:
        super().__init__(spec)
        self.game, self._until = game, until

    def play(self, action: int) -> None:
        super().play(action)
        if self._until and self._until(self.game):
            self.mover = NO_MOVER

    def reset(self, seed: int) -> None:
        self.hold(self.game)

    @contextlib.contextmanager
    def _uncounted(self) -> Iterator[None]:
        """Looking at a game consults modifiers too, which is no use of them."""
        table = self.game._table
        usage, table.usage = table.usage, None
        try:
            yield
        finally:
            table.usage = usage

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        with self._uncounted():
            return super().observe()

    def resample(self, seed: int) -> Self:
        with self._uncounted():
            world = super().resample(seed)
        world._until = None
        return world


class _Prepared(KingdomWarSpec):
    games: Sequence[Game]
    until: _Until

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        spec = KingdomWarSpec(self.rules, self.content)
        return ObjectBatch(
            spec, size, (_Trial(spec, each, self.until) for each in self.games).__next__
        )


def play_out(
    games: Sequence[Game],
    agent: AgentDriver,
    seed: int,
    watcher: Watcher | None = None,
    until: _Until = None,
) -> None:
    """The agent takes every seat. A game is left unfinished once `until` holds after a move."""
    spec = _Prepared(games[0].options, games[0].content)
    spec.games, spec.until = games, until
    Schedule(spec, seed, ((0,) * spec.seats,)).play_block([agent], range(len(games)), watcher)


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
