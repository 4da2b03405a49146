"""A network's advice on a position that is known from one seat."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from duwang_agents.duwang.players import DuwangPlayers
from duwang_agents.loading import checkpoint_of
from duwang_agents.network import NetworkAgent
from duwang_agents.origins import game_for, mismatches
from duwang_env import InputError
from duwang_env.core.errors import shown
from duwang_env.core.files import PathLike, read_mapping
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.seat_position import observe_position
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.registry import GameLike
from duwang_training.reports.results import Result

DEFAULT_COACH = "master"


@dataclass(frozen=True, kw_only=True)
class AdviceResult(Result):
    """What a coach would do in a position. Nothing in it is random, so its `seed` is always 0.

    Attributes:
        coach: The network's name.
        position: The position, as it was given.
        chance: The coach's estimate of the chance to win, against an opponent like itself.
        probabilities: How often it would make each legal move, the likeliest first.
        move: The likeliest move.

    Example:
        >>> advise({"hand": "SK", "opponent_cards": 4, "decision": "defend"}).probabilities
        {'pass': 1.0}
    """

    FORMAT = "duwang-advice/1"

    coach: str
    position: dict[str, Any]
    chance: float
    probabilities: dict[str, float]
    move: str

    def __str__(self) -> str:
        heading = f"{self.coach} puts your chance to win at {self.chance:.0%}. It would play:"
        rows = (f"  {move:<9}{odds:6.1%}" for move, odds in self.probabilities.items())
        return "\n".join([heading, *rows])


def judge(
    agent: NetworkAgent, observation: np.ndarray, action_mask: np.ndarray
) -> tuple[float, dict[str, float]]:
    """The chance to win, and the probability of each legal move."""
    (policy,), (value,) = agent.evaluate(observation[None], action_mask[None])
    by_move = {ACTION_NAMES[each]: float(policy[each]) for each in np.flatnonzero(action_mask)}
    return float(1 + value) / 2, by_move


def advise(
    position: Mapping[str, Any] | PathLike,
    *,
    coach: PathLike = DEFAULT_COACH,
    rules: Any = None,
    game: GameLike | None = None,
) -> AdviceResult:
    """Advise a player at a real table, who does not know the opponent's cards.

    Args:
        position: What the player knows, with the fields in docs/play.md, or a TOML or JSON file
            of them. It needs `hand`, and `opponent_cards`, the size of the other hand.
        coach: A shipped network's name, or a checkpoint.
        rules: `Rules`, or a dict of changes from the defaults. By default, a checkpoint's own.
        game: Only Duwang has a coach.

    Returns:
        An `AdviceResult`.

    Raises:
        InputError: With the reason, if no game could be in that position.

    Example:
        >>> attacked = {"hand": "S9 H3 DK", "opponent_cards": 4, "decision": "defend"}
        >>> sorted(advise(attacked).probabilities)
        ['H3', 'S9', 'pass']
    """
    spec = game_for([coach], game, rules)
    if not isinstance(spec, DuwangSpec):
        raise InputError(f"advise works for duwang, but not for {spec.name}")
    if not isinstance(position, Mapping | str | os.PathLike):
        raise InputError(f"a position is a dict or a file, not {shown(position)}")
    written = dict(position) if isinstance(position, Mapping) else read_mapping(position)
    seen = observe_position(written, spec.rules)
    chance, by_move = judge(DuwangPlayers(spec).make(checkpoint_of(coach).weights, ""), **seen)
    moves = sorted(by_move, key=by_move.__getitem__, reverse=True)
    return AdviceResult(
        game=spec,
        seed=0,
        mismatches=mismatches([coach], spec),
        coach=os.fspath(coach),
        position=written,
        chance=chance,
        probabilities={move: by_move[move] for move in moves},
        move=moves[0],
    )
