"""Rollouts: playing games on with the heuristic in both seats, each from its own view."""

import numpy as np

from duwang_agents.duwang.heuristic.choices import choose
from duwang_agents.duwang.heuristic.planning import Stack
from duwang_env.duwang.engine.cards import has
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.play import play
from duwang_env.duwang.engine.state import OVER
from duwang_env.duwang.engine.view import look


@kernel
def roll_out(
    games: np.ndarray,
    rules: np.ndarray,
    logs: np.ndarray,
    until: np.ndarray,
    scratch: np.ndarray,
    stack: Stack,
) -> None:
    """Play each game until it ends or has `until` finished turns."""
    for row in range(len(games)):
        game = games[row]
        while game.decision != OVER and game.turns_played < until[row]:
            legal = look(game, rules[0], 0 + game.mover, scratch[0])
            action = choose(scratch[0], rules[0], stack, legal)
            if not has(legal, action):
                break
            play(game, rules[0], logs[0], action)
