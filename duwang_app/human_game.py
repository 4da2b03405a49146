"""One game that a person plays or watches, in the browser or the terminal."""

from __future__ import annotations

import itertools
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, Protocol, TypeVar, cast

import numpy as np

from duwang_agents.loading import load, packed_agent
from duwang_agents.origins import origin_of
from duwang_agents.players import players_of
from duwang_agents.strategy import RememberingAgent
from duwang_app.batch_game import ROW, BatchGame
from duwang_env import IllegalMoveError, InputError
from duwang_env.core.driver import SingleGame
from duwang_env.core.errors import one_of, shown, unknown
from duwang_env.core.records import Stop
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.reports.words import Words

if TYPE_CHECKING:
    from duwang_app.presenter import Presenter

Viewer = int | Literal["spectator", "referee"]
_GAME_IDS = itertools.count()


class Playable(Protocol):
    """One game, in which a person can move. For agents it is a `SingleGame` or a `BatchGame`."""

    @property
    def player(self) -> int | None:
        """Who is asked; None once the game is over."""

    @property
    def legal(self) -> Sequence[str]:
        """The names of the moves of the player who is asked."""

    def play(self, move: int | str, /) -> None:
        """By action, or by name."""

    def record(self) -> dict[str, Any]:
        """JSON-ready data, with the names of the moves so far under "moves"."""


P = TypeVar("P", bound=Playable)


class AgentMenu:
    """The agents on offer. A request from a page can never load any other name."""

    def __init__(self, game: GameSpec, named: Sequence[str], usual: Sequence[str] = ()) -> None:
        for name in named:
            load(name, game=game)  # to refuse a bad name now
        # Files are read once, so that a run that is still training cannot change an opponent.
        self.names = list(dict.fromkeys((*named, *usual)))
        self._packed = {name: packed_agent(name, game) for name in self.names}
        self._origins = {name: origin_of(name, players_of(game)) for name in self.names}

    def is_unfamiliar(self, name: str, game: GameSpec) -> bool:
        """Whether the rules are new to an agent."""
        origin = self._origins[name]
        return bool(origin and origin.mismatch(game))

    def make(self, name: str, game: GameSpec) -> GuardedAgent:
        if name not in self._packed:
            raise unknown("agent", name, self.names)
        packed = self._packed[name]
        agent = GuardedAgent(packed.open(game) if packed else name, game)
        agent.name = name
        agent.announce()
        return agent


class HumanGame(Generic[P]):
    """`players` names each seat's player, or has None for the person. A record may name nobody,
    or give each seat an empty name."""

    def __init__(
        self,
        game: P,
        players: Sequence[str | None] = (),
        title: str | None = None,
        stopped: Stop | None = None,
    ) -> None:
        self.game, self.players, self.title, self.stopped = game, list(players), title, stopped
        self.seat = self.players.index(None) if None in self.players else None
        self.seed: int | None = None
        self.spec: GameSpec | None = None  # if it was dealt here
        self.moves_made = 0  # by the person
        self.picks: list[str] = []  # the steps so far of a choice, which can still be taken back
        self._unfamiliar: list[str] = []  # the agents to which the rules are new
        self._agents: dict[int, tuple[GuardedAgent, int]] = {}  # by seat, with a game id

    @staticmethod
    def deal(
        presenter: Presenter[Any, P],
        menu: AgentMenu,
        players: Sequence[str | None],
        seed: int | None,
        seat: int | None = None,
    ) -> HumanGame[P]:
        """One name alone is the person's opponent in every seat but `seat`. Nobody moves yet."""
        game = presenter.game
        seed = secrets.randbelow(10**12) if seed is None else seed
        if len(players) == 1:
            # A random seat follows from the seed, so that the seed alone repeats the game.
            own = derive(seed, "seat") % game.seats if seat is None else seat
            players = [None if each == own else players[0] for each in range(game.seats)]
        if len(players) != game.seats:
            raise InputError(f"agents must be one opponent, or one for each of {game.seats} seats")
        dealt = HumanGame(presenter.deal(seed), players)
        dealt.seed, dealt.spec = seed, game
        for place, name in enumerate(players):
            if name is not None:
                agent = menu.make(name, game)
                agent.reset(derive(seed, "side", place))
                # A user's agent may be one object in every game, so each game needs its own id.
                # Our agents' random choices depend on the id, so theirs is fixed.
                dealt._agents[place] = agent, next(_GAME_IDS) if agent.source else 0
                if name not in dealt._unfamiliar and menu.is_unfamiliar(name, game):
                    dealt._unfamiliar.append(name)
        return dealt

    @staticmethod
    def seen_by(viewer: Viewer, game: P, seats: int, title: str | None = None) -> HumanGame[P]:
        """A record's game, with the reader in the viewer's seat if that is one."""
        one_of("viewer", viewer, (*range(seats), "spectator", "referee"))
        return HumanGame(game, [None if seat == viewer else "" for seat in range(seats)], title)

    @property
    def over(self) -> bool:
        """A game that is only watched is played out before it is shown."""
        return self.seat is None or self.stopped is not None or self.game.player is None

    @property
    def viewer(self) -> Viewer:
        return "referee" if self.seat is None else self.seat

    def names(self, person: str) -> list[str]:
        """Each seat's, with numbers where one agent has several."""
        return [
            f"{name} ({number})"
            if self._agents and self.players.count(name) > 1
            else name or person
            for number, name in enumerate(self.players, 1)
        ]

    def unfamiliar(self, words: Words) -> str:
        """A sentence for each agent to which the rules are new."""
        sentences = (words("game.unfamiliar", who=name) for name in self._unfamiliar)
        return words("game.between_sentences").join(sentences)

    def seat_names(self, words: Words) -> list[str]:
        """Each seat's number, with its player's name if that is known."""
        keys = {None: "plain.you", "": "plain.seat"}
        return [
            words(keys.get(name, "plain.named"), name=name, seat=seat)
            for seat, name in enumerate(self.players)
        ]

    def stop_text(self, words: Words) -> str | None:
        """Who lost a game that was not played out, and how."""
        if not (stop := self.stopped):
            return None
        if stop.reason == "resigned":
            return words("plain.resigned", who=words("page.you"))
        return words("game.forfeit", who=self.players[stop.player], cause=stop.cause)

    def let_agents_move(self) -> None:
        """Until the person is asked, or to the end."""
        while not self.stopped and (seat := self.game.player) is not None and seat in self._agents:
            agent, game_id = self._agents[seat]
            if isinstance(self.game, BatchGame):
                action = int(agent.act(self.game.batch, ROW, np.array([game_id]))[0])
            else:
                action = agent.choose(cast(SingleGame, self.game), game_id)
            if cause := agent.faults.first_cause:
                self.stopped = Stop(seat, "forfeit", cause)
            else:
                self.game.play(action)

    def asked_seat(self) -> int:
        """The person's, while they can move."""
        if self.over or self.seat is None:
            raise IllegalMoveError("the game is over")
        return self.seat

    def play(self, move: str) -> None:
        """Make one move for whoever is asked."""
        seat = self.asked_seat()
        if move not in self.game.legal:
            raise IllegalMoveError(f"{shown(move)} is not a legal move now")
        if self.game.player == seat:
            self.moves_made += 1
        elif self.game.player in self._agents and isinstance(self.game, BatchGame):
            agent, game_id = self._agents[self.game.player]
            if isinstance(agent.agent, RememberingAgent):  # no events tell it what it missed
                seen, _ = self.game.batch.observe(ROW)
                agent.agent.replay(seen, game_id, self.game.action_of(move))
        self.game.play(move)

    def resign(self) -> None:
        self.stopped = Stop(self.asked_seat(), "resigned")

    def check_over(self, what: str) -> None:
        if not self.over:
            raise InputError(f"{what} shows hidden cards, so it waits until the game is over")
