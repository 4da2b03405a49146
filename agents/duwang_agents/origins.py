"""The game and rules that an agent was made for. Finding them out runs no code of a file's."""

import contextlib
import json
import os
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_agents import checkpoints, onnx_files
from duwang_agents.checkpoints import Checkpoint
from duwang_agents.file_kinds import FileKind, kind_of
from duwang_agents.players import Players, players_of
from duwang_agents.program_agent import is_program
from duwang_agents.text.names import is_text
from duwang_env import InputError
from duwang_env.core.driver import is_model
from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike, read_mapping
from duwang_env.core.installed import installed_games
from duwang_env.core.plugin import working_games
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import is_import
from duwang_env.registry import DEFAULT, GameLike, load_game

OWN_NETWORK = "agent.zip"  # beside the checkpoint of a run that trained a user's network
_OPENSPIEL, _USERS_CODE = "openspiel:", ("pettingzoo:", "python:")


@dataclass(frozen=True)
class Origin:
    """What an agent's file says of the game that it was made for."""

    name: str
    stored: Checkpoint  # with no weights
    chooses_game: bool = True  # if not, it only reports a mismatch
    loaded_for: GameSpec | None = None  # if the agent is an object by now

    @property
    def environment(self) -> str:
        return self.stored.environment.partition(" with ")[0]

    @property
    def game_name(self) -> str | None:
        """As `--game` takes it, or None if the game is a user's code."""
        if self.environment.startswith(_OPENSPIEL):
            return self.environment
        games = working_games()
        return next((each.name for each in games if each.environment == self.environment), None)

    def outside(self, game: GameSpec) -> list[str]:
        """The ways in which a game is new to the agent."""
        if self.environment != game.environment:
            return [f"the game is {game.environment}, and it met {self.environment}"]
        try:
            reasons = players_of(game).outside(self.stored)
        except InputError as error:
            raise InputError(f"{self.name} holds rules that cannot be read: {error}") from None
        inherited = self.stored.training.get("outside")  # from the network that was exported
        return [*reasons, *map(str, inherited)] if isinstance(inherited, list) else reasons

    def mismatch(self, game: GameSpec) -> str | None:
        if self.stored.training.get("rules", {}) is None:
            return f"{self.name} does not say which rules it was made for; export it again"
        reasons = "; ".join(self.outside(game))
        return f"{self.name} was not made for these rules: {reasons}" if reasons else None

    def announce(self, rules: object) -> None:
        """Say so if a loaded agent is told rules that are new to it. A loop has no result."""
        game = self.loaded_for
        if game and rules != game.rules and (mismatch := self.mismatch(game.with_rules(rules))):
            notice(mismatch)

    def own_game(self, game: GameLike | None, rules: Any, content: Any) -> GameSpec:
        """Its own game, but for whatever is given."""
        if self.loaded_for:
            return load_game(self.loaded_for, rules=rules, content=content)
        if (game := game or self.game_name) is None:
            raise InputError(
                f"{self.name} was made for {self.environment}; name the function that makes that "
                "game, as --game module:callable"
            )
        stored = self.stored.training
        if content is None and stored.get("content"):
            if code := stored.get("made_by"):
                raise InputError(f"{self.name} was made with {code}; give that --content")
            content = stored["content"]
        if rules is not None:
            return load_game(game, rules=rules, content=content)
        bound = getattr(game, "keywords", {})  # a functools.partial gives these itself
        own = {name: each for name, each in self.stored.rules.items() if name not in bound}
        try:
            return load_game(game, rules=own, content=content)
        except InputError as error:
            raise InputError(f"cannot make the game of {self.name}: {error}") from error

    def has_a_say(self, game: GameLike | None) -> bool:
        """It has if `game` is left open, or names its game and leaves the rules open."""
        if not self.chooses_game:
            return False
        if not self.environment.startswith(_USERS_CODE):
            return self.game_name is not None and game in (None, self.game_name)
        if isinstance(game, str):
            return is_import(game) and not game.startswith(_OPENSPIEL)
        return game is None or callable(game)


def game_for(
    agents: Iterable[object], game: GameLike | None = None, rules: Any = None, content: Any = None
) -> GameSpec:
    """The game to play: as it is given, and for the rest as the agents' files say.

    A loaded game, or a name with parameters, gives the rules too. Shipped agents have no say.
    """
    origins = _origins(agents, game)
    games = [each.own_game(game, rules, content) for each in origins]
    if not games:
        return load_game(DEFAULT if game is None else game, rules=rules, content=content)
    if all(each == games[0] for each in games):
        return games[0]
    for each in games:  # a network that was trained across rules may know the others'
        if not any(origin.mismatch(each) for origin in origins):
            return each
    other = next(origin for origin, own in zip(origins, games, strict=True) if own != games[0])
    difference = other.mismatch(games[0]) or origins[0].mismatch(games[origins.index(other)])
    raise InputError(
        f"{origins[0].name} and {other.name} were made for different games or rules, so say "
        f"which to play, with --game, --rules, --set or --content ({difference})"
    )


def game_name_for(agents: Iterable[object]) -> str:
    """The game of the first agent that brings one, for reading rules that are given without."""
    return next((each.game_name for each in _origins(agents, None) if each.game_name), DEFAULT)


def mismatches(agents: Iterable[object], game: GameSpec) -> list[str]:
    """A sentence for each agent that `game` or its rules are new to."""
    players = players_of(game)
    origins = (origin_of(agent, players) for agent in agents)
    found = (origin.mismatch(game) for origin in origins if origin)
    return list(dict.fromkeys(each for each in found if each))


def _origins(agents: Iterable[object], game: GameLike | None) -> list[Origin]:
    """Of the agents that have a say in what is played."""
    if isinstance(game, GameSpec):
        players = players_of(game)
    elif game is None or (isinstance(game, str) and game in installed_games()):
        players = players_of(load_game(game or DEFAULT))
    else:  # it may not load without the agents' rules, and has only the names of any game
        players = Players(load_game())
    origins = []
    for agent in agents:
        _refuse_if_ambiguous(agent, players)
        origin = None if isinstance(game, GameSpec) else origin_of(agent, players)
        if origin and origin.has_a_say(game):
            origins.append(origin)
    return origins


def _refuse_if_ambiguous(agent: object, players: Players) -> None:
    if not isinstance(agent, str):
        return
    network, rest = players.split(agent)
    if network is None or network in players.shipped:
        name = agent.removesuffix(rest).removesuffix("+") or agent
        if os.path.isfile(Path(name, checkpoints.FILE_NAME)):
            raise InputError(
                f"{name} is both a built-in agent and a run in this folder; "
                f"write ./{name} for the run, or rename it"
            )


def origin_of(agent: object, players: Players) -> Origin | None:
    """None if the agent does not say, or its file is bad, which loading it will explain."""
    if is_model(agent):
        fields = getattr(vars(agent)["action_space"], "duwang", None)
        return _origin(f"this {type(agent).__name__}", fields, chooses_game=False)
    if not isinstance(agent, str | os.PathLike):
        origin = getattr(agent, "_origin", None)
        return origin if isinstance(origin, Origin) else None
    network: PathLike | None = agent
    if isinstance(agent, str):
        network = players.narrowest_network(agent)
        if is_program(agent) or is_text(agent) or (network and is_import(network)):
            return None
    if network is None:
        return None
    with contextlib.suppress(ValueError, OSError, KeyError, TypeError, zipfile.BadZipFile):
        path = players.file_of(network)
        return _in_file(os.fspath(agent), path, chooses_game=network not in players.shipped)
    return None


def _origin(name: str, fields: object, chooses_game: bool) -> Origin | None:
    if not isinstance(fields, Mapping):
        return None
    return Origin(name, Checkpoint(str(fields["environment"]), {}, dict(fields)), chooses_game)


def _in_file(name: str, path: Path, chooses_game: bool) -> Origin | None:
    match kind_of(path):
        case FileKind.ONNX:
            model = onnx_files.parsed(onnx_files.content_of(path), name)
            fields = onnx_files.description_of(model)
        case FileKind.SB3:
            with zipfile.ZipFile(path) as archive:
                data = dict(json.loads(archive.read("data")))
            fields, beside = data.get("duwang"), path.with_name(checkpoints.FILE_NAME)
            if fields is None and path.name == OWN_NETWORK and beside.is_file():
                run = _in_file(name, beside, chooses_game)
                if run and run.stored.training.get("own_network"):  # then only its run says
                    return run
            if fields is None:  # it was made on one of our envs, but may have gone on in another
                fields, chooses_game = dict(data["action_space"]).get("duwang"), False
        case FileKind.GUIDE:
            fields = read_mapping(path)
        case _:
            header = checkpoints.header(path)
            fields = dict(header["training"], environment=header["environment"])
    return _origin(name, fields, chooses_game)
