"""Taking an agent out of the project, as an ONNX file."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from duwang_agents import Agent, onnx_export
from duwang_agents.onnx_agent import OnnxAgent
from duwang_agents.onnx_files import SUFFIX
from duwang_agents.origins import game_for, mismatches, origin_of
from duwang_agents.players import players_of
from duwang_agents.positions import random_positions
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.files import PathLike
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike
from duwang_training.reports.folders import new_file, write_new
from duwang_training.reports.results import Result

DEFAULT_FILE = "agent.onnx"
_SEED, _GAMES, _MOVES = 0, 8, 100  # of the random play that the file is checked on
_TOLERANCE = 1e-4


@dataclass(frozen=True, kw_only=True)
class ExportResult(Result):
    """The result of `export`.

    Attributes:
        file: The ONNX file.
        size: Its size in bytes.
        positions: How many positions from random play it was checked on.
        largest_difference: Between the file and the agent in floats, in any probability or value.
            Values beyond 1 are compared as a share of the largest.
    """

    FORMAT = "duwang-export/1"

    agent: str
    file: Path
    size: int
    positions: int
    largest_difference: float

    def __str__(self) -> str:
        return (
            f"Wrote {self.agent} to {self.file} ({self.size / 1000:,.0f} kB).\n"
            f"In {self.positions:,} positions, it differs from the agent by at most "
            f"{self.largest_difference:.1e}."
        )


def export(
    agent: Agent | PathLike,
    out: PathLike = DEFAULT_FILE,
    *,
    game: GameLike | None = None,
    rules: Any = None,
) -> ExportResult:
    """Write a network as one ONNX file, which plays without this package.

    The file goes from `observation` and `action_mask` to `probabilities` and `value`, for a batch
    of any size.

    Args:
        agent: A shipped network or a checkpoint, with or without "+greedy", or one of
            Duwang's levels 1 to 9. It may be named or loaded.
        out: A new file whose name ends in ".onnx". It is then an agent itself.
        game: Anything that `duwang_env.load_game` takes. By default, the agent's own.
        rules: The rules that it will play under, or a dict of changes from the defaults. By
            default, the agent's own. The file holds them, and plays under no others.

    Returns:
        The file's path and size, and how closely it agrees with the agent.

    Raises:
        InputError: If the agent is no plain network, or the file would not play as it does.

    Example:
        >>> export("champion", "champion.onnx").largest_difference < 1e-4
        True
    """
    spec = game_for([agent], game, rules)
    spec.notice_unused_rules()
    if not (isinstance(out, str | os.PathLike) and Path(out).suffix.lower() == SUFFIX):
        raise InputError(f"the file's name must end in {SUFFIX}, and {out} does not")
    file = new_file(out)
    name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else None
    driver = AgentDriver(agent, spec, name)
    if driver.traits.trusted and not name:  # only a copy of the caller's is told the rules
        driver = driver.copy()
        driver.reset(_SEED)
    origin = origin_of(agent, players_of(spec))
    outside = origin.outside(spec) if origin else []
    content = onnx_export.exported(driver.agent, driver.name, spec, outside)
    gaps = _gaps(driver.agent.exact(), OnnxAgent(content, os.fspath(out), spec), spec)
    if not gaps.max() <= _TOLERANCE:
        raise InputError(
            f"{out} was not written: it would differ from {driver.name} by {gaps.max():.1e}, "
            f"and the limit is {_TOLERANCE:g}"
        )
    return ExportResult(
        game=spec,
        seed=_SEED,
        mismatches=mismatches([agent], spec),
        agent=driver.name,
        file=write_new(file, content),
        size=len(content),
        positions=len(gaps),
        largest_difference=float(gaps.max()),
    )


def _gaps(agent: Any, file: OnnxAgent, game: GameSpec) -> np.ndarray:
    """The largest difference between an agent and its file, in each of some positions."""
    seen, masks = random_positions(game, _GAMES, _MOVES)
    gaps = np.abs(file.probabilities(seen, masks) - agent.probabilities(seen, masks)).max(axis=1)
    gaps[onnx_export.exporter_of(game).ties(agent, seen, masks)] = 0
    if not hasattr(agent, "value"):  # a level has none of its own
        return gaps
    values = agent.value(seen)
    return np.maximum(gaps, np.abs(file.value(seen) - values) / np.abs(values).max(initial=1))
