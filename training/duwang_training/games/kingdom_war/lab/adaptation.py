"""Finding out how to use a skill, by playing on from the same position under each tactic.

A win comes too long after one use of a skill to say much about it. So each try lasts a round, and
is scored by the HP and cards that the seat's faction is left with.
"""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from duwang_agents.kingdom_war.observation import DecodedView
from duwang_agents.kingdom_war.tactics import CONDITIONS, Tactic, unconditional_tactics
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER
from duwang_env.kingdom_war.definitions import Skill
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.games.kingdom_war.lab.trials import (
    POSTS,
    Trial,
    dealt,
    play_out,
)
from duwang_training.lab.players import Player, agent_for

# In standard errors: the gain that earns a second look, the gain that it must then show on new
# deals, and the gain that a condition must add.
_PROMISING, _CONFIRMED, _WORTH_A_CONDITION = 1.0, 1.65, 2.0
_FEWEST_CHANCES = 5  # with fewer, a standard error means little


class Adaptation(NamedTuple):
    tactic: Tactic | None  # None if none beat the agent's own way
    tries: int  # the positions in which the skill was tried

    @classmethod
    def of(cls, result: object) -> "Adaptation":
        """From the plain data that a job makes of one."""
        return msgspec.convert(result, cls)


def needs_choices(skill: Skill) -> bool:
    """Whether its owner decides anything: whether to use it, or at whom."""
    described = skill.properties()
    return bool(described["moments"] or described["converts"])


def prospects(game: Game, seat: int) -> float:
    """A rough guess at the seat's chance of winning, from each faction's generals, HP, cards."""
    if game.outcome:
        return float(game.outcome.rewards[seat] > 0)
    table, material = game._table, defaultdict[str, float](float)
    admitted = list(table.admitted)
    factions = [would_announce(each, admitted) for each in table.seats]
    for each in table.in_order:
        generals = sum(post.general is not None for post in each.posts)
        cards = len(each.hand) + len(each.equipment) + len(each.markers) - len(each.judge_zone)
        held = generals + each.hp + cards / 2 - 1.5 * each.face_down
        material[factions[each.index]] += max(held, 1)
    return material[factions[seat]] ** 3 / sum(each**3 for each in material.values())


class _Line(Trial):
    """One way for a game to go, up to `last_turn`. It notes a seat's prospects after each turn,
    and each choice that the seat makes about a skill."""

    def __init__(self, *trial: Any, seat: int, skill: Skill, last_turn: float = math.inf) -> None:
        super().__init__(*trial)
        self.seat, self.skill, self.last_turn = seat, skill, last_turn
        self._first_turn, self._prospects = self.game._table.turn, list[float]()
        self._choices: list[tuple[int, DecodedView, np.ndarray, int]] = []

    def _find_mover(self) -> None:
        super()._find_mover()
        turn = self.game._table.turn
        while self._first_turn + len(self._prospects) < turn + bool(self.game.outcome):
            self._prospects.append(prospects(self.game, self.seat))
        if turn > self.last_turn:
            self.mover = NO_MOVER

    def _choosing(self, view: DecodedView) -> None:
        """Called before each choice about the skill."""

    def play(self, action: int) -> None:
        game, skill = self.game, self.skill
        if self.mover == self.seat and (game.skill is skill or str(skill) in game.legal):
            observation, mask = self.observe()
            self._choosing(view := DecodedView(game.content, observation))
            self._choices.append((game._table.turn, view, mask, action))
        super().play(action)

    def kept_to(self, tactic: Tactic, turns: range) -> bool:
        choices = (each for each in self._choices if each[0] in turns)
        return all(tactic.narrowed(self.skill, view, mask)[made] for _, view, mask, made in choices)

    def score(self, turns: range) -> float:
        """The mean over turns counts a prompt effect in full, and later luck only in part."""
        places = (min(turn - self._first_turn, len(self._prospects) - 1) for turn in turns)
        return float(np.mean([self._prospects[at] for at in places]))


class _Chance(NamedTuple):
    """A position in which the skill could be used."""

    game: Game
    view: DecodedView
    turns: range  # to the end of the next round


class _AgentsLine(_Line):
    """The agent plays its own way, and a chance is kept at most once a round."""

    def __init__(self, *trial: Any, seat: int, skill: Skill, wanted: int) -> None:
        super().__init__(*trial, seat=seat, skill=skill)
        self._wanted, self.chances = wanted, list[_Chance]()

    def _choosing(self, view: DecodedView) -> None:
        table = self.game._table
        due = not self.chances or table.turn >= self.chances[-1].turns[-1]
        if due and len(self.chances) < self._wanted and self.game.decision != "disable":
            turns = range(table.turn, table.turn + len(table.in_order) + 1)
            self.chances.append(_Chance(self.game.copy(), view, turns))

    def _find_mover(self) -> None:
        if len(self.chances) == self._wanted or not self.game._table.seats[self.seat].alive:
            self.last_turn = self.chances[-1].turns[-1] if self.chances else 0
        super()._find_mover()

    def gains(
        self, chance: _Chance, tactics: Sequence[Tactic], agent: AgentDriver, seed: int
    ) -> list[float]:
        """Reuse an earlier rollout if its choices already satisfy this tactic."""
        looser: list[_Line] = [self]
        turns, scores = chance.turns, []
        for tactic in tactics:
            line = next((each for each in looser if each.kept_to(tactic, turns)), None)
            if line is None:
                trial = self._spec, chance.game.copy(), {self.skill.name: tactic}
                line = _Line(*trial, seat=self.seat, skill=self.skill, last_turn=turns[-1])
                play_out([line], agent, seed)
                if tactic == Tactic("always"):
                    looser.append(line)
            scores.append(line.score(turns))
        return [each - self.score(turns) for each in scores]


def _gains(
    spec: KingdomWarSpec,
    agent: AgentDriver,
    general: str,
    skill: Skill,
    tactics: Sequence[Tactic],
    seed: int,
    wanted: int,
) -> tuple[np.ndarray, list[DecodedView]]:
    """Each tactic's gain over the agent's own way, with a row for each chance, and their views."""
    rows, views = list[list[float]](), list[DecodedView]()
    for deal in range(max(wanted, 2 * spec.seats)):  # a rare skill gets fewer chances
        if len(rows) >= wanted or (not rows and deal > max(wanted // 4, 2 * spec.seats)):
            break
        seat, game = deal % spec.seats, dealt(spec, seed, deal, general)
        drafted = dict(zip(POSTS, map(str, game._table.seats[seat].drafted), strict=True))
        if skill.only_as and drafted[skill.only_as] != general:
            continue
        line = _AgentsLine(spec, game, {}, seat=seat, skill=skill, wanted=wanted - len(rows))
        play_out([line], agent, derive(seed, "line", deal))
        for chance in line.chances:
            rows.append(line.gains(chance, tactics, agent, derive(seed, "try", len(rows))))
            views.append(chance.view)
    return np.reshape(rows, (len(rows), len(tactics))), views


def _sureness(gains: np.ndarray) -> float:
    """The mean in standard errors."""
    if len(gains) < _FEWEST_CHANCES:
        return 0.0
    return float(gains.mean() * len(gains) ** 0.5 / max(gains.std(ddof=1), 1e-9))


def _best(
    tactics: list[Tactic], gains: np.ndarray, views: list[DecodedView]
) -> tuple[Tactic, np.ndarray]:
    """With its gains. A conditional one gains as its tactic does where the condition holds, and
    elsewhere as "never" does, which is the first."""
    found = dict(zip(tactics, gains.T, strict=True))
    simple = max(found.values(), key=np.mean)
    for when, holds in CONDITIONS.items():
        held = np.array([holds(view) for view in views])
        for tactic in tactics[1:]:
            mixed = np.where(held, found[tactic], found[tactics[0]])
            if _sureness(mixed - simple) > _WORTH_A_CONDITION:
                found[dataclasses.replace(tactic, when=when)] = mixed
    return max(found.items(), key=lambda pair: pair[1].mean())


def adapted(
    player: Player, game: KingdomWarSpec, seed: int, general: str, skill: str, chances: int
) -> Adaptation:
    """Picking the best of many overestimates it, so confirm it on new deals."""
    own = next(each for each in game.content.skills if each.name == skill)
    tactics = unconditional_tactics(own)
    with agent_for(player, game) as agent:
        gains, views = _gains(game, agent, general, own, tactics, derive(seed, "choose"), chances)
        if not views:
            return Adaptation(None, 0)
        best, its_gains = _best(tactics, gains, views)
        if _sureness(its_gains) < _PROMISING:
            return Adaptation(None, len(views))
        again, _ = _gains(game, agent, general, own, [best], derive(seed, "confirm"), 2 * chances)
    confirmed = _sureness(again[:, 0]) > _CONFIRMED
    return Adaptation(best if confirmed else None, len(views) + len(again))
