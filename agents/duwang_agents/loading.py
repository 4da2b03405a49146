"""Finding an agent by name, path or import."""

import functools
import importlib
import inspect
import os
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.network.agent import GreedyAgent, NetworkAgent
from duwang_agents.duwang.search import GuidedSearch, RolloutSearch
from duwang_agents.kingdom_war import network as war_network
from duwang_agents.kingdom_war.heuristic import HeuristicAgent as WarHeuristic
from duwang_agents.sampling import RandomAgent
from duwang_env import InputError
from duwang_env.core.errors import one_of, unknown, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Agent
from duwang_env.kingdom_war.content import Content, checked_content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.seating import RandomAgent as WarRandom

GAMES = ("duwang", "kingdom-war")
SHIPPED = ("novice", "adept", "champion")
GREEDY = "+greedy"
_WEIGHTS = Path(__file__).parent / "duwang" / "weights"
_BUILT_IN: dict[str, Callable[[], Agent]] = {
    "random": lambda: RandomAgent(None),
    "heuristic": HeuristicAgent,
}
_SEARCH = re.compile(r"(?:(?P<guide>.+)\+)?(?P<kind>search|ismcts)(?:@(?P<budget>[^/\\]*))?")


class OneAtATime:
    def __init__(self, choose: Callable[[np.ndarray, np.ndarray], int]) -> None:
        self._choose = choose

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return np.array(list(map(self._choose, observations, action_masks)))


def load(
    name: PathLike, *, seed: int | None = None, game: str = "duwang", content: Content | None = None
) -> Any:
    """An agent from a name, a checkpoint's file or folder, an SB3 .zip or "module:callable".

    The callable is an agent, something that makes one when called with no arguments, or a
    function of one observation and one mask. Loading it, or a .zip, runs its code.
    For the `game` "kingdom-war", `content` is the one that it will play with.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if seed is not None:
        whole_number("seed", seed, 0)
    one_of("game", game, GAMES)
    if game == "duwang" and content is not None:
        raise InputError("content is for the game kingdom-war")
    agent = _find(name) if game == "duwang" else _find_for_war(name, checked_content(content))
    if seed is not None and hasattr(agent, "reset"):
        agent.reset(Rules() if game == "duwang" else Options(), seed)
    return agent


def _find_for_war(name: PathLike, content: Content) -> Any:
    built_in: dict[str, Callable[[], Any]] = {
        "random": WarRandom,
        "heuristic": lambda: WarHeuristic(content),
    }
    if isinstance(name, str):
        if name in built_in:
            return built_in[name]()
        if _is_import(name):
            return _imported(name)
        if re.fullmatch(r"[\w+-]*", name) and not os.path.exists(name):
            raise unknown("Kingdom War agent", name, built_in)
    if Path(name).suffix.lower() == ".zip":
        require("train")
        from duwang_agents.sb3_zip import SB3Model

        layout = layout_of(content)
        model = SB3Model(Path(name), layout.size, len(layout.actions))
        return war_network.SamplingAgent(model.probabilities, content)
    return war_network.NetworkAgent(war_network.read(name, content).weights, content)


def file_of(name: PathLike) -> Path | None:
    """Where an agent's weights would be."""
    if isinstance(name, str) and name in _BUILT_IN:
        return None
    if isinstance(name, str) and name in SHIPPED:
        return _WEIGHTS / f"{name}.safetensors"
    return Path(name) / checkpoints.FILE_NAME if os.path.isdir(name) else Path(name)


class PackedAgent(NamedTuple):
    """An agent that needs nothing from this machine's disk."""

    ending: str  # what follows the file in its name; with no file, the whole name
    content: bytes | None = None

    def open(self) -> Any:
        if self.content is None:
            return load(self.ending)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "agent.zip" if self.ending == ".zip" else "agent")
            path.write_bytes(self.content)
            return load(f"{Path(folder, 'agent')}{self.ending}")


def parcel_of(name: str) -> PackedAgent | None:
    """Of a name that loads. An import has none, as its code cannot be told from its name."""
    search = _SEARCH.fullmatch(name)
    if name in _BUILT_IN or (search and not search["guide"]):
        return PackedAgent(name)
    if _is_import(name):
        return None
    stem = search["guide"] if search else name.removesuffix(GREEDY)
    path = file_of(stem)
    assert path is not None
    is_zip = stem == name and Path(name).suffix.lower() == ".zip"
    return PackedAgent(".zip" if is_zip else name.removeprefix(stem), path.read_bytes())


def _is_import(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.]+:[\w.]+", name)) and not os.path.exists(name)


def checkpoint_of(name: PathLike) -> checkpoints.Checkpoint:
    """The checkpoint of a shipped agent, or the one at a path."""
    path = file_of(name)
    if path is None or (isinstance(name, str) and _SEARCH.fullmatch(name)):
        raise InputError(f"{name} is not a network, and so has no checkpoint")
    if isinstance(name, str) and re.fullmatch(r"[\w+-]*", name):
        if name in SHIPPED and Path(name, checkpoints.FILE_NAME).exists():
            print(f"duwang: {name} is the shipped agent; yours is ./{name}", file=sys.stderr)
        if name not in SHIPPED and not os.path.exists(name):
            raise unknown("agent", name, [*_BUILT_IN, *SHIPPED, "search", "champion+search"])
    return checkpoints.read(path)


def _find(name: PathLike) -> Any:
    if isinstance(name, str):
        if name in _BUILT_IN:
            return _BUILT_IN[name]()
        if name.endswith(GREEDY):
            return GreedyAgent(checkpoint_of(name.removesuffix(GREEDY)).weights)
        if search := _SEARCH.fullmatch(name):
            return _searcher(**search.groupdict())
        if _is_import(name):
            return _imported(name)
    if Path(name).suffix.lower() == ".zip":
        require("train")
        from duwang_agents.sb3_zip import SB3Agent

        return SB3Agent(Path(name))
    return NetworkAgent(checkpoint_of(name).weights)


def _searcher(guide: str | None, kind: str, budget: str | None) -> Any:
    options = {}
    if budget is not None:
        number = int(budget) if budget.isdecimal() else budget
        options["budget"] = whole_number(f"the budget of {kind}", number, 8, 1_000_000)
    if guide is None and kind == "ismcts":
        require("openspiel")
        from duwang_agents.duwang.ismcts import ISMCTSAgent

        return ISMCTSAgent(**options)
    if guide is None:
        return RolloutSearch(**options)
    if kind == "ismcts":
        raise InputError(f"ismcts takes no guide, such as {guide}")
    return GuidedSearch(NetworkAgent(checkpoint_of(guide).weights), **options)


def _imported(name: str) -> Any:
    module, attribute = name.split(":")
    try:
        found: Any = functools.reduce(
            getattr, attribute.split("."), importlib.import_module(module)
        )
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    if hasattr(found, "act") and not inspect.isclass(found):
        return found
    takes_a_move = _accepts(found, 2) and not inspect.isclass(found)
    if _accepts(found, 0):
        try:
            made = found()
        except (Exception, SystemExit) as error:
            if takes_a_move and isinstance(error, TypeError):  # behind a decorator's *args
                return OneAtATime(found)
            raise InputError(f"cannot make {name}: {type(error).__name__}: {error}") from error
        if hasattr(made, "act"):
            return made
        found, takes_a_move = made, _accepts(made, 2)
    if takes_a_move:
        return OneAtATime(found)
    raise InputError(
        f"{name} must be an agent (an object with act), make one when called with no arguments, "
        "or be a function of (observation, action_mask)"
    )


def _accepts(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True
