"""Whether an OpenSpiel game's `resample_from_infostate` redraws all that the mover cannot see.

Most games lack it. Some keep the true cards that were not dealt, or another's secret move, and
some crash the process. So this file runs as a script, and imports nothing of ours.
"""

import functools
import random
import subprocess
import sys

import pyspiel

_GAMES, _POSITIONS, _WORLDS, _CHANGES = 8, 4, 40, 3
_LONGEST = 200  # moves and draws


@functools.cache
def resamples_safely(game: str) -> bool:
    command = [sys.executable, "-P", __file__, game]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _knowledge(state: pyspiel.State) -> tuple[int, str] | None:
    mover = state.current_player()
    return (mover, state.information_state_string(mover)) if mover >= 0 else None


def _steps(state: pyspiel.State) -> set[tuple[int, int]]:
    return {(each.player, each.action) for each in state.full_history()}


def _is_secret(real: pyspiel.State, at: int, chooser: random.Random) -> bool:
    """Whether that step of its history could have been another, for all that the mover knows."""
    history, before = real.history(), real.get_game().new_initial_state()
    for action in history[:at]:
        before.apply_action(action)
    others = [action for action in before.legal_actions() if action != history[at]]
    for other in chooser.sample(others, min(len(others), _CHANGES)):
        state = before.child(other)
        for action in history[at + 1 :]:
            if action not in state.legal_actions():
                break
            state.apply_action(action)
        else:
            step = before.current_player(), history[at]
            if _knowledge(state) == _knowledge(real) and step not in _steps(state):
                return True
    return False


def _leaks(real: pyspiel.State, chooser: random.Random) -> bool:
    """Whether every world shares some secret step with the real game, or too few worlds fit."""
    mover, kept, fitting = real.current_player(), _steps(real), 0
    for _ in range(_WORLDS):
        world = real.resample_from_infostate(mover, chooser.random)
        if _knowledge(world) == _knowledge(real):
            kept, fitting = kept & _steps(world), fitting + 1
    return fitting < _WORLDS // 2 or any(
        (each.player, each.action) in kept and _is_secret(real, at, chooser)
        for at, each in enumerate(real.full_history())
    )


def _is_safe(game: pyspiel.Game) -> bool:
    chooser = random.Random(0)
    for _ in range(_GAMES):
        state, positions = game.new_initial_state(), []
        while not state.is_terminal() and state.move_number() < _LONGEST:
            if not state.is_chance_node():
                positions.append(state.clone())
            state.apply_action(chooser.choice(state.legal_actions()))
        sample = chooser.sample(positions, min(len(positions), _POSITIONS))
        if any(_leaks(each, chooser) for each in sample):
            return False
    return True


if __name__ == "__main__":
    sys.exit(0 if _is_safe(pyspiel.load_game(sys.argv[1])) else 1)
