"""One game that a person plays or watches, in the browser or the terminal."""

import itertools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from duwang_agents.duwang.levels import BEGINNER_SHARES, LAST
from duwang_agents.duwang.players import SHIPPED
from duwang_agents.loading import load, packed_agent
from duwang_agents.origins import origin_of
from duwang_agents.players import players_of
from duwang_app.games.duwang.coach import Choice
from duwang_app.games.duwang.frames import Frame, FrameBuilder
from duwang_env import IllegalMoveError, InputError
from duwang_env.core.errors import unknown
from duwang_env.core.files import check_format, convert
from duwang_env.core.seeds import derive
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.records import Stop, with_players
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import Viewer
from duwang_env.duwang_v0 import Game, Replay, Rules
from duwang_training.arena.guarded import GuardedAgent

LEVELS = (*BEGINNER_SHARES, LAST)
_OTHERS = (*SHIPPED, "champion+search", "master+search", "heuristic", "search", "random")
_GAME_IDS = itertools.count()
_PERSON = "Human"  # in a record
_SAVED_FORMAT = "duwang-saved-game/1"


class _SavedGame(msgspec.Struct, forbid_unknown_fields=True):
    """Unlike a record it has the seed, and so the cards to come."""

    format: str
    players: tuple[str | None, str | None]
    rules: dict[str, Any]
    seed: int
    moves: list[str]
    stopped: Stop | None


def _parsed(data: Mapping[str, Any]) -> _SavedGame:
    check_format(data.get("format"), _SAVED_FORMAT)
    saved = convert(data, _SavedGame, "saved game")
    if saved.players.count(None) != 1:
        raise InputError("a saved game has one person and one agent")
    return saved


def reminder(data: Mapping[str, Any], messages: Mapping[str, Any]) -> str | None:
    """Where a saved game stands, or None if it is over. No agent is loaded for this."""
    saved = _parsed(data)
    game, seat = Game(Rules.from_dict(saved.rules), seed=saved.seed), saved.players.index(None)
    for move in saved.moves:
        game.play(action_id(move))
    if saved.stopped or game.outcome:
        return None
    view = game.view(seat)
    return messages["page"]["unfinished"].format(
        who=saved.players[1 - seat], turn=view.turn, hp=view.hp[seat], other=view.hp[1 - seat]
    )


def _or_random(seed: int | None) -> int:
    return secrets.randbelow(10**12) if seed is None else seed


class AgentMenu:
    """The agents on offer. A request from a page can never load any other name."""

    def __init__(self, names: Sequence[str] = (), spec: DuwangSpec | None = None) -> None:
        spec = spec or DuwangSpec()
        for name in names:
            load(name, game=spec)  # to refuse a bad name now
        # Files are read once, so that a run that is still training cannot change an opponent.
        self.names = list(dict.fromkeys((*names, *LEVELS, *_OTHERS)))
        self._packed = {name: packed_agent(name, spec) for name in self.names}
        self._origins = {name: origin_of(name, players_of(spec)) for name in self.names}

    def is_unfamiliar(self, name: str, spec: DuwangSpec) -> bool:
        """Whether the rules are new to an agent."""
        origin = self._origins[name]
        return bool(origin and origin.mismatch(spec))

    def make(self, name: str, spec: DuwangSpec) -> GuardedAgent:
        if name not in self._packed:
            raise unknown("agent", name, self.names)
        packed = self._packed[name]
        agent = GuardedAgent(packed.open(spec) if packed else name, spec)
        agent.name = name
        return agent


class HumanGame:
    def __init__(self, game: Game, names: Sequence[str], title: str | None = None) -> None:
        """The person's name is empty. A record may have no names at all."""
        self.game, self.title, self._names = game, title, list(names)
        self.seed: int | None = None
        self.seat: int | None = None  # the person's, or None if they only watch
        self.choices: list[Choice] = []
        self._unfamiliar: list[str] = []  # the agents to which the rules are new
        self._agents: dict[int, tuple[GuardedAgent, int]] = {}  # by seat, with a game id
        self._stopped: Stop | None = None
        self._position = game.record().get("position")
        self._frame_builders: dict[Viewer, FrameBuilder] = {}

    @classmethod
    def of_record(cls, replay: Replay) -> "HumanGame":
        shown = cls(replay.game, replay.players or (), replay.title)
        shown._stopped = replay.stopped
        return shown

    @classmethod
    def against(
        cls, menu: AgentMenu, opponent: str, seat: int | None, rules: Rules, seed: int | None
    ) -> "HumanGame":
        """A random seat follows from the seed, so that the seed alone repeats the game."""
        seed, players = _or_random(seed), list[str | None]([opponent])
        players.insert(derive(seed, "seat") % 2 if seat is None else seat, None)
        return cls.deal(menu, players, rules, seed)

    @classmethod
    def deal(
        cls, menu: AgentMenu, players: Sequence[str | None], rules: Rules, seed: int | None
    ) -> "HumanGame":
        """`players` names each seat's agent, or has None for the person.

        The agents play until the person is asked, or to the end.
        """
        dealt = cls._seated(menu, players, rules, _or_random(seed))
        dealt._let_agents_move()
        return dealt

    @classmethod
    def _seated(
        cls, menu: AgentMenu, players: Sequence[str | None], rules: Rules, seed: int
    ) -> "HumanGame":
        names = [name or "" for name in players]
        if names[0] == names[1]:
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        dealt = cls(Game(rules, seed=seed), names)
        dealt.seed = seed
        for seat, name in enumerate(players):
            if name is None:
                dealt.seat = seat
                continue
            agent = menu.make(name, spec := DuwangSpec(rules))
            if menu.is_unfamiliar(name, spec):
                dealt._unfamiliar.append(name)
            agent.reset(derive(seed, "side", seat))
            # A user's agent may be one object in every game, so each game needs its own id.
            # Our agents' random choices depend on the id, so theirs is fixed.
            dealt._agents[seat] = agent, next(_GAME_IDS) if agent.source else 0
        return dealt

    def saved(self) -> dict[str, Any] | None:
        """What `restored` needs, if a person plays this game."""
        if self.seat is None or self.seed is None:
            return None
        record, (first, second) = self.game.record(), (name or None for name in self._names)
        parts = (first, second), record["rules"], self.seed, record["moves"], self._stopped
        return msgspec.to_builtins(_SavedGame(_SAVED_FORMAT, *parts))

    @classmethod
    def restored(cls, menu: AgentMenu, data: Mapping[str, Any]) -> "HumanGame":
        """The opponent's past moves are replayed, not asked for: it may have been retrained."""
        saved = _parsed(data)
        game = cls._seated(menu, saved.players, Rules.from_dict(saved.rules), saved.seed)
        for move in saved.moves:
            if game.game.player == game.seat:
                game._choose(move)
            else:
                game.game.play(action_id(move))
        game._stopped = saved.stopped
        if not game.over:
            game._let_agents_move()
        return game

    @property
    def over(self) -> bool:
        return self.seat is None or self._stopped is not None or self.game.outcome is not None

    def names(self, messages: Mapping[str, Any]) -> list[str]:
        page = messages["page"]
        special = {"": page["you"], _PERSON: page["person"]}
        named = [special.get(name, name) for name in self._names]
        return named or [page["first_agent"], page["second_agent"]]

    def unfamiliar(self, messages: Mapping[str, Any]) -> str:
        """A sentence for each agent to which the rules are new."""
        page = messages["page"]
        said = (page["unfamiliar"].format(who=name) for name in dict.fromkeys(self._unfamiliar))
        return page["between_sentences"].join(said)

    def _let_agents_move(self) -> None:
        game = self.game
        while (seat := game.player) in self._agents and seat is not None:
            agent, game_id = self._agents[seat]
            action = agent.choose(game, game_id)
            if cause := agent.faults.first_cause:
                self._stopped = Stop(seat, "forfeit", cause)
                return
            game.play(int(action))

    def _person_seat(self) -> int:
        if self.over or self.seat is None:
            raise IllegalMoveError("the game is over")
        return self.seat

    def observe(self) -> dict[str, np.ndarray]:
        return self.game.observe(self._person_seat())

    def play(self, move: str) -> None:
        self._choose(move)
        self._let_agents_move()

    def _choose(self, move: str) -> None:
        seen, action, seat = self.observe(), action_id(move), self._person_seat()
        frames = self.frames(seat)
        turn, shown = frames[-1].turn, len(frames) - 1
        self.game.play(action)
        self.choices.append(Choice(seen["observation"], seen["action_mask"], action, turn, shown))

    def resign(self) -> None:
        self._stopped = Stop(self._person_seat(), "resigned")

    def check_over(self, what: str) -> None:
        if not self.over:
            raise InputError(f"{what} shows hidden cards, so it waits until the game is over")

    def frames(self, viewer: Viewer) -> list[Frame]:
        if viewer != self.seat:
            self.check_over("another view")
        if viewer not in self._frame_builders:
            self._frame_builders[viewer] = FrameBuilder(self.game.rules, self._position, viewer)
        return self._frame_builders[viewer].update(self.game.events(viewer))

    def winner(self) -> int | None:
        if self._stopped:
            return 1 - self._stopped.player
        return self.game.outcome.winner if self.game.outcome else None

    def ending(self, messages: Mapping[str, Any]) -> str:
        phrases, names, winner = messages["ending"], self.names(messages), self.winner()
        if stop := self._stopped:
            key = "forfeit_because" if stop.cause else stop.reason
            return phrases[key].format(who=names[stop.player], cause=stop.cause)
        if winner is None:
            return phrases["turn_limit" if self.game.outcome else "unfinished"]
        if self.seat is None:
            return phrases["wins"].format(who=names[winner])
        return phrases["you_win" if winner == self.seat else "you_lose"]

    def closing_lines(self, messages: Mapping[str, Any]) -> list[str]:
        """The end of the log: why the game stopped, unless by a knockout, and who won."""
        winner = self.winner()
        lines = [self.ending(messages)] if self._stopped or winner is None else []
        if winner is not None:
            hp, who = self.game.view("spectator").hp, self.names(messages)[winner]
            key = "won" if self._stopped else "won_by_knockout"
            lines.append(messages["ending"][key].format(who=who, hp=hp[winner]))
        return lines

    def record(self) -> dict[str, Any]:
        record = self.game.record() | ({"title": self.title} if self.title else {})
        if not self._names:
            return record
        return with_players(record, [name or _PERSON for name in self._names], self._stopped)
