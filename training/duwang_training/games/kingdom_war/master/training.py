"""Policy iteration by least squares: play a round of games, fit the weights, and repeat.

Each choice's gain is regressed on its features, over all the games so far. The fit is a ridge
regression towards `prior.toml`, so a weight moves only as far as the evidence takes it.
"""

import contextlib
import functools
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from duwang_agents import checkpoints
from duwang_agents.kingdom_war.master.scorer import read_weights, weights_text
from duwang_env.core.errors import InputError, whole_number
from duwang_env.core.files import write_atomically
from duwang_env.kingdom_war.options import ENVIRONMENT
from duwang_training.games.kingdom_war.master import critic, self_play
from duwang_training.jobs.workers import Processes
from duwang_training.reports.folders import claimed

FORMAT = "kingdom-war-master-run/1"
PRIOR, STATE, WEIGHTS = Path(__file__).with_name("prior.toml"), "run.safetensors", "weights.toml"
ROUND, _BATCH = 112, 14  # games between two fits, and games that one process plays at once
_ARRAYS = ("products", "moments", "parameters", "precision")


def _doubt(name: str, guess: float) -> float:
    """The prior's standard deviation for a weight. Where features share a scale with a large
    range, such as HP or a card's value, a weight is small and so is its doubt."""
    usual = 0.05 if name.endswith((": hp", ": hand", ": value", ": suits", ": sides")) else 0.12
    return (0.3 if name.startswith(("pair:", "pair with", "hide")) else usual) + 0.2 * abs(guess)


@dataclass
class MasterRun:
    seed: int
    games: int = 0
    decisions: int = 0
    cpu_seconds: float = 0.0  # of this process, without any workers'
    names: list[str] = field(default_factory=list)  # of the features that have come up
    products: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # the normal equations
    moments: np.ndarray = field(default_factory=lambda: np.zeros(0))
    parameters: np.ndarray = field(default_factory=critic.FIRST_GUESS.copy)  # the critic's
    precision: np.ndarray = field(default_factory=critic.FIRST_PRECISION.copy)

    @classmethod
    def read(cls, path: Path) -> Self:
        stored = checkpoints.read(path, FORMAT)
        arrays: dict[str, Any] = {name: stored.weights[name].copy() for name in _ARRAYS}
        return cls(**stored.training, **arrays)

    def save(self, path: Path) -> None:
        plain = dict(vars(self))
        arrays = {name: plain.pop(name) for name in _ARRAYS}
        checkpoints.save(checkpoints.Checkpoint(ENVIRONMENT, arrays, plain), path, FORMAT)

    def add(self, games: list[self_play.Experience]) -> None:
        samples = [sample for game in games for sample in game.samples]
        used = [name for each in samples for name in each.contrast]
        self.names = list(dict.fromkeys([*self.names, *used]))
        columns, new = (
            {n: at for at, n in enumerate(self.names)},
            len(self.names) - len(self.moments),
        )
        values = [value for each in samples for value in each.contrast.values()]
        starts = np.cumsum([0, *(len(each.contrast) for each in samples)])
        shape = len(samples), len(columns)
        rows = sparse.csr_array((values, [columns[name] for name in used], starts), shape)
        self.products = np.pad(self.products, (0, new)) + (rows.T @ rows).toarray()
        self.moments = np.pad(self.moments, (0, new)) + rows.T @ [each.gain for each in samples]
        self.precision += sum(game.information for game in games)  # and then a Newton step
        self.parameters += linalg.solve(self.precision, sum(game.gradient for game in games))
        self.games += len(games)
        self.decisions += sum(game.decisions for game in games)

    def weights(self) -> dict[str, float]:
        prior = read_weights(PRIOR)
        guesses = np.array([prior.get(name, 0) for name in self.names])
        precision = np.array(list(map(_doubt, self.names, guesses))) ** -2.0
        fitted = np.linalg.solve(
            self.products + np.diag(precision), self.moments + precision * guesses
        )
        return prior | dict(zip(self.names, fitted.tolist(), strict=True))


def train(
    out: Path, games: int, seed: int = 0, workers: int = 1, say: Callable[[str], object] = print
) -> Path:
    """Train until the run in `out` has played so many games, and return its file of weights.

    It goes on with any run that is there. The result does not depend on `workers`, nor on
    stopping after a round.
    """
    whole_number("games", games, 1)
    whole_number("workers", workers, 1, ROUND // _BATCH)
    resumes = (out / STATE).exists()
    with claimed(out, resume=resumes), contextlib.closing(Processes(workers)) as pool:
        run = MasterRun.read(out / STATE) if resumes else MasterRun(whole_number("seed", seed, 0))
        if run.seed != seed:
            raise InputError(f"a resumed run keeps its seed, which is {run.seed}")
        cpu_zero = time.process_time() - run.cpu_seconds
        while True:
            weights = run.weights()
            if run.games:
                done = {"seed": seed, "games": run.games, "decisions": run.decisions}
                write_atomically(out / WEIGHTS, weights_text(weights, done))
                say(f"{run.games:,} games, {run.decisions:,} decisions, {run.cpu_seconds:.0f} s")
            if run.games >= games:
                return out / WEIGHTS
            numbers = range(run.games, min(run.games + ROUND, games))
            batches = [numbers[at : at + _BATCH] for at in range(0, len(numbers), _BATCH)]
            given: dict[str, Any] = {"seed": seed, "weights": weights, "parameters": run.parameters}
            play = functools.partial(self_play.play, **given)
            run.add(list(chain(*(pool.map(play, batches) if workers > 1 else map(play, batches)))))
            run.cpu_seconds = time.process_time() - cpu_zero
            run.save(out / STATE)
