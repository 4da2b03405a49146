"""`balance`, `match` and `train`, with Kingdom War filled in as the game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import duwang_training
from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env.core.files import PathLike
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.games.kingdom_war.balance import BalanceResult
from duwang_training.games.kingdom_war.learner import Settings
from duwang_training.games.kingdom_war.results import WarResult
from duwang_training.games.kingdom_war.sweep import SweepResult
from duwang_training.games.kingdom_war.worth_report import WorthResult

__all__ = [
    "BalanceResult",
    "MatchResult",
    "Settings",
    "SweepResult",
    "TrainResult",
    "WorthResult",
    "balance",
    "match",
    "train",
]


@dataclass(frozen=True, kw_only=True)
class MatchResult(WarResult, duwang_training.TableMatchResult):
    """A `duwang_training.TableMatchResult` that also has `options` and `content`."""

    FORMAT = "kingdom-war-match/1"


@dataclass(frozen=True, kw_only=True)
class TrainResult(WarResult, duwang_training.TrainResult):
    """A `duwang_training.TrainResult` that also has `options` and `content`."""

    FORMAT = "kingdom-war-training/1"


def balance(
    out: PathLike | None = None,
    *,
    agent: Agent | PathLike = "heuristic",
    draft: str = "random",
    general: str | Sequence[str] | None = None,
    control: Options | None = None,
    control_content: Content | PathLike | None = None,
    preset: str = "quick",
    games: int | None = None,
    seed: int = 0,
    options: Options | None = None,
    content: Content | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Any:
    """`duwang_training.balance`, for Kingdom War.

    `out`, `agent`, `draft`, `general`, `control`, `control_content`, `preset`, `games`, `seed`,
    `workers`, `ray` and `progress` are as for that function.

    Args:
        options: The game's `Options`.
        content: Its generals and cards.

    Returns:
        A `BalanceResult`: who wins, and what comes up. With `general`, a `WorthResult`.

    Example:
        >>> balance(games=2, options=Options(seats=3)).findings[0].claim
        'Too few games to tell much.'
    """
    run: dict[str, Any] = {"agent": agent, "draft": draft, "preset": preset, "games": games}
    run |= {"general": general, "control": control, "control_content": control_content}
    run |= {"seed": seed, "workers": workers, "ray": ray, "progress": progress}
    game = game_for([agent], KingdomWarSpec.name, options, content)
    return duwang_training.balance(out, game=game, **run)


def match(
    first: Agent | PathLike,
    second: Agent | PathLike,
    *,
    options: Options | None = None,
    content: Content | None = None,
    games: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
    **more: Any,
) -> MatchResult:
    """`duwang_training.match`, for Kingdom War.

    `first`, `second`, `games`, `seed`, `workers`, `ray`, `progress` and any `more` are as for that
    function.

    Args:
        options: The game's `Options`.
        content: Its generals and cards.

    Returns:
        The first agent's win rate, and its lead over the second in its place.

    Example:
        >>> match("heuristic", "random", games=6, options=Options(seats=3)).games
        6
    """
    more |= {"games": games, "seed": seed, "workers": workers, "ray": ray, "progress": progress}
    game = game_for([first, second], KingdomWarSpec.name, options, content)
    return MatchResult(**vars(duwang_training.match(first, second, game=game, **more)))


def train(
    out: PathLike | None = None,
    *,
    options: Options | None = None,
    content: Content | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> TrainResult:
    """`duwang_training.train`, for Kingdom War.

    `out`, `minutes`, `steps`, `seed`, `settings`, `device`, `threads`, `resume` and `progress` are
    as for that function.

    Args:
        options: The game's `Options`.
        content: Its generals and cards.

    Returns:
        The checkpoint's path and the learning curve.

    Example:
        >>> train(steps=1, options=Options(seats=3), settings=Settings(evaluation_deals=6)).steps
        4096
    """
    run: dict[str, Any] = {"minutes": minutes, "steps": steps, "seed": seed, "settings": settings}
    run |= {"device": device, "threads": threads, "resume": resume, "progress": progress}
    game = game_for([out] if resume else [], KingdomWarSpec.name, options, content)
    return TrainResult(**vars(duwang_training.train(out, game=game, rules=options, **run)))
