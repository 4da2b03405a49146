"""Playing many tables at once, as jobs."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from duwang_agents import Agent, load
from duwang_agents.kingdom_war.network import NetworkAgent
from duwang_env import InputError
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import ENVIRONMENT, Options
from duwang_env.kingdom_war.seating import Seated
from duwang_training.arena.answers import describe
from duwang_training.arena.play import blocks
from duwang_training.jobs.job import Job
from duwang_training.reports.results import Stored

GAME = "kingdom-war"
_GAMES_A_JOB, _SECONDS_A_SEAT = 60, 0.02


@dataclass(frozen=True, kw_only=True)
class WarResult(Stored):
    ENVIRONMENT: ClassVar[str] = ENVIRONMENT

    options: Options
    content: dict[str, Any] | None  # None for the standard generals and deck


def stored(content: Content) -> dict[str, Any] | None:
    return None if content is Content.standard() else content.to_dict()


def let_move(agent: Seated, games: Sequence[Game]) -> None:
    """Whatever the agent raises is bad input."""
    try:
        agent.move(games)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"a move by {agent.name} {describe(error)}") from error


def play_out(
    lineups: Mapping[Game, Sequence[Seated]], after_move: Callable[[Game], None] = lambda game: None
) -> None:
    """Finish each game, with the agent of each of its seats."""
    going = [game for game in lineups if game.player is not None]
    while going:
        by_agent: dict[Seated, list[Game]] = {}
        for game in going:
            by_agent.setdefault(lineups[game][game.player or 0], []).append(game)
        for agent, games in by_agent.items():
            let_move(agent, games)
        for game in going:
            after_move(game)
        going = [game for game in going if game.player is not None]


class Player:
    """An agent, with plain data from which any worker can make it again if there is such."""

    def __init__(self, agent: Agent | PathLike, content: Content) -> None:
        named = isinstance(agent, str | os.PathLike)
        self.name = str(agent) if named else type(agent).__name__
        if agent is None:
            raise InputError("an agent is a name or an object with act, not None")
        found = load(agent, game=GAME, content=content) if named else agent  # type: ignore[arg-type]
        self.seated = Seated(found, content, self.name)
        self.recipe: Any = self.name if named and agent in ("random", "heuristic") else None
        if type(found) is NetworkAgent:
            self.recipe = found.weights


def _made(recipe: Any, content: Content) -> Seated:
    if isinstance(recipe, str):
        return Seated(load(recipe, game=GAME, content=content), content, recipe)
    return Seated(NetworkAgent(recipe, content), content)


def _work(
    task: Callable[..., Any],
    agents: list[Any],
    options: Options,
    content: Any,
    seed: int,
    deals: list[int],
) -> Any:
    if not isinstance(content, Content):
        content = Content.standard()._with_only(content) if content else Content.standard()
        agents = [_made(recipe, content) for recipe in agents]
    for index, agent in enumerate(agents):
        agent.reset(options, derive(seed, "side", index, deals[0]))

    def dealt(deal: int) -> Game:
        return Game(options, seed=derive(seed, "deal", deal), content=content)

    return task(agents, dealt, range(*deals))


def jobs_for(
    task: Callable[[list[Seated], Callable[[int], Game], range], Any],
    players: Sequence[Player],
    options: Options,
    content: Content,
    seed: int,
    deals: int,
    games_a_deal: int = 1,
) -> list[Job]:
    """`task(agents, dealt, deals)` plays some of the deals, where `dealt(deal)` makes a game."""
    pure = content._is_data and all(player.recipe for player in players)
    inputs = {
        "task": task,
        "agents": [player.recipe if pure else player.seated for player in players],
        "options": options,
        "content": stored(content) if pure else content,
        "seed": seed,
    }
    effort = games_a_deal * options.seats * _SECONDS_A_SEAT
    return [
        Job(_work, inputs | {"deals": [block.start, block.stop]}, len(block) * effort, pure)
        for block in blocks(deals, _GAMES_A_JOB // games_a_deal)
    ]
