"""One game at the table, with a person in at most one seat."""

import itertools
import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from duwang_agents.duwang.players import SHIPPED
from duwang_agents.loading import load, packed_agent
from duwang_app.games.duwang.coach import Choice
from duwang_app.games.duwang.storyboard import Frame, Storyboard
from duwang_env import IllegalMoveError, InputError, load_game
from duwang_env.core.errors import unknown
from duwang_env.core.seeds import derive
from duwang_env.duwang.game_batch import PLAYERS
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.views import Viewer
from duwang_env.duwang_v0 import Game, Replay, Rules
from duwang_training.arena.guarded import GuardedAgent

_BUILT_IN = (*SHIPPED, "champion+search", "heuristic", "search", "random")
_GAME_IDS = itertools.count()


def _or_random(seed: int | None) -> int:
    return secrets.randbelow(10**12) if seed is None else seed


class Roster:
    """The agents on offer. A name that was not given at the start is never loaded."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        for name in names:
            load(name)
        self._parcels = {name: packed_agent(name, load_game()) for name in (*names, *_BUILT_IN)}
        self.names = list(self._parcels)

    def seat(self, name: str) -> GuardedAgent:
        if name not in self._parcels:
            raise unknown("agent", name, self.names)
        parcel = self._parcels[name]
        entrant = GuardedAgent(parcel.open(load_game()) if parcel else name, load_game())
        entrant.name, entrant.source = name, None if parcel else name
        return entrant


class HumanGame:
    def __init__(self, game: Game, names: Sequence[str], title: str | None = None) -> None:
        self.game, self.title, self._names = game, title, list(names)
        self.seed: int | None = None
        self.seat: int | None = None  # the person's
        self.choices: list[Choice] = []
        self._agents: dict[int, tuple[GuardedAgent, int]] = {}
        self._stopped: tuple[str, int, str] | None = None  # how, who, and the cause
        self._position = game.record().get("position")
        self._boards: dict[Viewer, Storyboard] = {}

    @classmethod
    def of_record(cls, replay: Replay) -> "HumanGame":
        return cls(replay.game, PLAYERS, replay.title)

    @classmethod
    def against(
        cls, agent: GuardedAgent, seat: int | None, rules: Rules, seed: int | None
    ) -> "HumanGame":
        """A random seat follows from the seed, so that the seed alone repeats the game."""
        seed, sides = _or_random(seed), list[GuardedAgent | None]([agent])
        sides.insert(derive(seed, "seat") % 2 if seat is None else seat, None)
        return cls.dealt(sides, rules, seed)

    @classmethod
    def dealt(
        cls, sides: Sequence[GuardedAgent | None], rules: Rules, seed: int | None
    ) -> "HumanGame":
        """None is the person. The agents play until the person is asked, or to the end."""
        seed = _or_random(seed)
        names = [side.name if side else "" for side in sides]
        if names[0] == names[1]:
            names = [f"{name} ({number})" for number, name in enumerate(names, 1)]
        sitting = cls(Game(rules, seed=seed), names)
        sitting.seed = seed
        for seat, side in enumerate(sides):
            if side is None:
                sitting.seat = seat
            else:
                side.game = load_game(rules=rules)
                side.reset(derive(seed, "side", seat))
                # An import may be one object for all games; our own agents' luck follows the id.
                sitting._agents[seat] = side, next(_GAME_IDS) if side.source else 0
        sitting._let_agents_move()
        return sitting

    @property
    def over(self) -> bool:
        return self.seat is None or self._stopped is not None or self.game.outcome is not None

    def names(self, words: Mapping[str, Any]) -> list[str]:
        return [name or words["page"]["you"] for name in self._names]

    def _let_agents_move(self) -> None:
        game = self.game
        while (seat := game.player) in self._agents and seat is not None:
            agent, game_id = self._agents[seat]
            action = agent.choose(game, game_id)
            if cause := agent.faults.first_cause:
                self._stopped = "forfeit", seat, cause
                return
            game.play(int(action))

    def _person(self) -> int:
        if self.over or self.seat is None:
            raise IllegalMoveError("the game is over")
        return self.seat

    def observe(self) -> dict[str, np.ndarray]:
        return self.game.observe(self._person())

    def play(self, move: str) -> None:
        seen, action, seat = self.observe(), action_id(move), self._person()
        frames = self.frames(seat)
        turn, shown = frames[-1].turn, len(frames) - 1
        self.game.play(action)
        self.choices.append(Choice(seen["observation"], seen["action_mask"], action, turn, shown))
        self._let_agents_move()

    def resign(self) -> None:
        self._stopped = "resigned", self._person(), ""

    def check_over(self, what: str) -> None:
        if not self.over:
            raise InputError(f"{what} shows hidden cards, so it waits until the game is over")

    def frames(self, viewer: Viewer) -> list[Frame]:
        if viewer != self.seat:
            self.check_over("another view")
        if viewer not in self._boards:
            self._boards[viewer] = Storyboard(self.game.rules, self._position, viewer)
        return self._boards[viewer].catch_up(self.game.events(viewer))

    def winner(self) -> int | None:
        if self._stopped:
            return 1 - self._stopped[1]
        return self.game.outcome.winner if self.game.outcome else None

    def ending(self, words: Mapping[str, Any]) -> str:
        phrases, names, winner = words["ending"], self.names(words), self.winner()
        if self._stopped:
            how, who, cause = self._stopped
            return phrases[how].format(who=names[who], cause=cause)
        if winner is None:
            return phrases["turn_limit" if self.game.outcome else "unfinished"]
        if self.seat is None:
            return phrases["wins"].format(who=names[winner])
        return phrases["you_win" if winner == self.seat else "you_lose"]

    def record(self) -> dict[str, Any]:
        first, second = (name or "a person" for name in self._names)
        dealt = self.seed is not None
        title = f"{first} (player_0) against {second}" if dealt else self.title
        if self._stopped:  # that is no move, so only the title can tell of it
            how, who, _ = self._stopped
            title = f"{title}; {PLAYERS[who]} {'forfeited' if how == 'forfeit' else how}"
        return self.game.record() | ({"title": title} if title else {})
