"""Whether an OpenSpiel game's `resample_from_infostate` redraws all that the mover cannot see.

Most games lack it. Some keep the true cards that were not dealt, or another's secret move, and
some crash the process. So this file runs as a script, and imports nothing of ours.
"""

import functools
import random
import subprocess
import sys
from collections.abc import Iterator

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


def _facts(state: pyspiel.State) -> set[tuple[int, object]]:
    """Its steps, and what each seat knows, since the steps do not say who got which card."""
    seats = range(state.num_players())
    steps: set[tuple[int, object]] = {(each.player, each.action) for each in state.full_history()}
    return steps | {(seat, state.information_state_string(seat)) for seat in seats}


def _twins(real: pyspiel.State, chooser: random.Random) -> Iterator[pyspiel.State]:
    """Some games that the mover cannot tell from it, with a step changed or two cards swapped."""
    steps, before = real.full_history(), real.get_game().new_initial_state()
    for at, step in enumerate(steps):
        others = [action for action in before.legal_actions() if action != step.action]
        for other in chooser.sample(others, min(len(others), _CHANGES)):
            state = before.child(other)
            for later in steps[at + 1 :]:
                legal = state.legal_actions()
                is_swapped = later.action == other and other not in legal
                if (action := step.action if is_swapped else later.action) not in legal:
                    break
                state.apply_action(action)
            else:
                if _knowledge(state) == _knowledge(real):
                    yield state
        before.apply_action(step.action)


def _leaks(real: pyspiel.State, chooser: random.Random) -> bool:
    """Whether every world shares some secret with the real game, or too few worlds fit."""
    mover, kept, fitting = real.current_player(), _facts(real), 0
    for _ in range(_WORLDS):
        world = real.resample_from_infostate(mover, chooser.random)
        if _knowledge(world) == _knowledge(real):
            kept, fitting = kept & _facts(world), fitting + 1
    return fitting < _WORLDS // 2 or any(kept - _facts(twin) for twin in _twins(real, chooser))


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
