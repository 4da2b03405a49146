"""Finding an agent by name, path or import."""

import dataclasses
import os
import re
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from duwang_agents import checkpoints, onnx_files, strategy
from duwang_agents.file_kinds import BY_SUFFIX, FileKind, kind_of
from duwang_agents.guides import files as guides
from duwang_agents.onnx_agent import OnnxAgent
from duwang_agents.origins import OWN_NETWORK, game_for, origin_of
from duwang_agents.players import GREEDY, SEARCH, Players, budget_of, check_layout, players_of
from duwang_agents.program_agent import ProgramAgent, is_program
from duwang_agents.sampling import PolicyAgent
from duwang_agents.search.agent import UntrustedSearch
from duwang_agents.search.guide import Guide
from duwang_agents.text.agent import TextAgent
from duwang_agents.text.names import is_text
from duwang_agents.user_agents import imported_agent
from duwang_env import InputError
from duwang_env.core.driver import Agent, Model, is_model
from duwang_env.core.errors import naming, notice, unknown, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import is_import
from duwang_env.registry import DEFAULT, GameLike, load_game


def load(
    name: PathLike | Model,
    *,
    seed: int | None = None,
    game: GameLike | None = None,
    content: Any = None,
) -> Any:
    """Make an agent from its name.

    Args:
        name: A built-in name such as "random", a checkpoint's file or folder, a saved strategy, an
            .onnx file, a Stable-Baselines3 .zip, "program:COMMAND" or "module:callable". The
            callable is an agent, something that makes one from no arguments, or a function of one
            observation and one mask. The last three run code. A Stable-Baselines3 model itself is
            taken too. A language model is "llm:MODEL", or "text:module:callable" for a function
            from a prompt to a reply.
        seed: If given, the agent is reset with it.
        game: The game that it will play: anything that `duwang_env.load_game` takes. By default
            it is the game and rules that the agent's file was made for, or else Duwang.
        content: For Kingdom War, the generals and cards that it will play with.

    Returns:
        An `Agent`.

    Example:
        >>> from duwang_env import duwang_v0
        >>> step = duwang_v0.batch(8, seed=0).reset()
        >>> load("heuristic").act(step.observation, step.action_mask).shape
        (8,)
    """
    if not (isinstance(name, str | os.PathLike) or is_model(name)):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if seed is not None:
        whole_number("seed", seed, 0)
    # A tool that names its own baseline here has settled the game, and means the built-in one.
    spec = game_for([] if isinstance(game, GameSpec) else [name], game, content=content)
    players = players_of(spec)
    path = Path(name) if isinstance(name, str | os.PathLike) else None
    if path and os.path.isfile(path) and kind_of(path) is FileKind.SB3:
        notice(f"loading {name} runs any code in it or in its statistics")
    agent = _find(name, players)
    if origin := origin_of(name, players):
        agent._origin = dataclasses.replace(origin, loaded_for=spec)
        if mismatch := origin.mismatch(spec):
            notice(mismatch)
    if seed is not None and hasattr(agent, "reset"):
        agent.reset(spec.rules, seed)
    return agent


def _find(name: Any, players: Players) -> Any:
    if is_program(name):
        return ProgramAgent(name, players.game)
    if is_text(name):
        return TextAgent(name, players.game)
    if is_model(name):
        return _sb3_agent(name, players.game)
    network, rest = players.split(name) if isinstance(name, str) else (name, "")
    return _opened(network, rest, players)


def _opened(source: PathLike | None, rest: str, players: Players) -> Agent:
    """The agent for the two parts of a name that `Players.split` gives."""
    if search := SEARCH.fullmatch(rest):
        return _search(source, search["guide"], budget_of("search", search["budget"]), players)
    if source is None:
        return players.make(None, rest)
    if isinstance(source, str) and is_import(source):
        if rest:
            raise InputError(f"{source} is your own code, and {rest[1:]} needs a checkpoint")
        return imported_agent(source)
    return _from_file(source, rest, players)


def _search(
    source: PathLike | None, rest: str | None, budget: int | None, players: Players
) -> Agent:
    """`rest` is that of the guide's name, or None if there is no guide."""
    guide = None
    if rest is not None:
        if rest == GREEDY or players.is_slow(rest):
            raise InputError(f"a search chooses for itself, so leave out {rest.lstrip('+')}")
        # The driver loads a user's code by name, so that it does not take its word on its traits.
        is_named = isinstance(source, str) and is_import(source) and not rest
        agent = source if source and is_named else _opened(source, rest, players)
        guide = Guide(agent, players.game, str(source or rest))
    search = players.search(guide, budget)
    search.reset(players.game.rules, None)
    return UntrustedSearch(search) if guide and not guide.traits.trusted else search


def _from_file(name: PathLike, rest: str, players: Players) -> Agent:
    game, kind = players.game, kind_of(path := players.file_of(name))
    if (agent := players.own_file(path)) and not rest:
        return agent
    if agent or kind is FileKind.CHECKPOINT:
        checkpoint = checkpoint_of(name, game)
        return players_of(game.for_stored(checkpoint.training)).make(checkpoint.weights, rest)
    if rest:
        raise InputError(f"{name} is {kind.value}, and {rest.lstrip('+')} needs a checkpoint")
    if kind is FileKind.ONNX:
        return OnnxAgent(onnx_files.content_of(path), str(name), game)
    if kind is FileKind.SB3:
        return _sb3_agent(path, game)
    return (guides if kind is FileKind.GUIDE else strategy).agent_from(path, game)


def _sb3_agent(source: Path | Model, game: GameSpec) -> Agent:
    require("train")
    from duwang_agents.sb3.model import SB3Model

    model = SB3Model(source, game)
    return PolicyAgent(model.game, model.probabilities)


def file_of(name: PathLike, game: GameLike = DEFAULT) -> Path:
    """Where a network's weights would be."""
    return players_of(load_game(game)).file_of(name)


def checkpoint_of(name: PathLike, game: GameLike = DEFAULT) -> checkpoints.Checkpoint:
    """The checkpoint of a shipped agent, or the one at a path, if it fits the game."""
    players = players_of(load_game(game))
    if isinstance(name, str):
        if is_program(name) or is_text(name) or players.split(name) != (name, ""):
            raise InputError(f"{name} is not a network, and so has no checkpoint")
        if re.fullmatch(r"[\w+-]*", name) and not (name in players.shipped or os.path.exists(name)):
            known = [*players.built_in(), "search", *players.shipped, *players.more_names]
            raise unknown(f"{players.game.name} agent", name, known)
    if (kind := kind_of(path := players.file_of(name))) is not FileKind.CHECKPOINT:
        if players.own_file(path):
            raise InputError(f"{name} is not a network, and so has no checkpoint")
        raise InputError(f"{name} is {kind.value}, and this needs a checkpoint")
    try:
        checkpoint = checkpoints.read(path)
    except InputError as error:
        if path.suffix == ".safetensors" or not path.is_file():
            raise
        raise InputError(
            "an agent's file is a checkpoint (.safetensors) or a Stable-Baselines3 model (.zip), "
            f"or is exported (.onnx); as a checkpoint, {error}"
        ) from None
    with naming(path):
        _check_fit(checkpoint, players_of(players.game.for_stored(checkpoint.training)))
    return checkpoint


def _check_fit(checkpoint: checkpoints.Checkpoint, players: Players) -> None:
    game, any_content = (
        players.game,
        players.architecture.for_weights(checkpoint.weights).any_content,
    )
    if not (any_content and checkpoint.environment.partition(" with ")[0] == game.environment):
        check_layout(checkpoint.environment, game, "trained on")
    if checkpoint.training.get("own_network"):
        raise InputError(f"its network is your own code, so play the {OWN_NETWORK} beside it")
    weights, expected = checkpoint.weights, dict[str, tuple[int, ...]]()
    for name, size in players.architecture.sizes_of(weights).items():
        expected |= {f"{name}.weight": size, f"{name}.bias": size[:1]}
    for name in sorted(expected.keys() | weights.keys()):
        found = weights[name].shape if name in weights else None
        if found != expected.get(name):
            raise InputError(
                f"{name} has shape {found}, but this game and its rules need {expected.get(name)}"
            )
        if weights[name].dtype != np.float32 or not np.isfinite(weights[name]).all():
            raise InputError(f"{name} must hold finite float32 numbers")


class PackedAgent(NamedTuple):
    """An agent as bytes, for a worker that shares no disk with this process."""

    rest: str  # of its name, as `Players.split` gives it
    content: bytes | None = None
    suffix: str = ""  # of its file, if that tells its kind
    statistics: bytes = b""  # the VecNormalize file of a .zip

    @property
    def runs_user_code(self) -> bool:
        """If so, its bytes do not settle how it plays: a .zip may import a class by name."""
        return BY_SUFFIX.get(self.suffix) is FileKind.SB3

    def open(self, game: GameSpec) -> Agent:
        if self.content is None:
            return _opened(None, self.rest, players_of(game))
        if self.suffix == onnx_files.SUFFIX and not self.rest:
            return OnnxAgent(self.content, "an .onnx agent", game)
        try:
            scratch = tempfile.TemporaryDirectory()
        except OSError as error:  # its text has the path
            raise InputError(f"cannot make a temporary folder: {error}") from None
        with scratch as folder:
            path = Path(folder, f"agent{self.suffix}")
            write_atomically(path, self.content, durable=False)
            if self.statistics:
                beside = path.with_name("agent_vecnormalize.pkl")
                write_atomically(beside, self.statistics, durable=False)
            return _opened(path, self.rest, players_of(game))


def packed_agent(name: PathLike, game: GameSpec) -> PackedAgent | None:
    """For a name that loads: the agent as bytes, or None if it is the user's own code."""
    if is_program(name) or is_text(name):
        return None
    network, rest = players_of(game).split(name) if isinstance(name, str) else (name, "")
    if isinstance(network, str) and is_import(network):
        return None
    if network is None:
        return PackedAgent(rest)
    kind = kind_of(path := file_of(network, game))
    if kind is FileKind.ONNX:
        return PackedAgent(rest, onnx_files.content_of(path), onnx_files.SUFFIX)
    if kind is not FileKind.SB3:
        return PackedAgent(rest, path.read_bytes())
    from duwang_agents.sb3.statistics import statistics_file

    found = statistics_file(path)
    return PackedAgent(rest, path.read_bytes(), ".zip", found.read_bytes() if found else b"")
