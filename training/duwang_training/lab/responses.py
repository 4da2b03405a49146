"""What a short best response gains on each side, in the free game and in each restricted one.

The true figure lies between what the two sides would get by their best responses. Seeds that all
misplay one match agree with each other, and may play the free game well, so only this shows it.
"""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from duwang_agents.search.guide import Guide
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.figures import POINTS, Figure
from duwang_training.lab.game import lab_of, restriction
from duwang_training.lab.matches import Restriction
from duwang_training.lab.measured import Reading
from duwang_training.lab.networks import Network
from duwang_training.lab.plan import FEWEST_STEPS, all_steps
from duwang_training.lab.players import agent_for
from duwang_training.lab.positions import are_mostly_new
from duwang_training.lab.sharpening import LIKELIEST_ONLY, sharpened
from duwang_training.responders.by_position import Moves, response
from duwang_training.responders.practice import Practice
from duwang_training.stats.intervals import mean

RESPONSE = "response"
SIDES = ("restricted", "opponent")
_MOST_MOVES = 1_000_000  # for all of a seed's responses, which otherwise get half of its steps
_SCORING = 0.4  # the moves of each match that scores a response, for each that it learns from
_DEALS_AT_ONCE = 128
_MOST_OVERRUN = 4  # times its turns, since a batch of games is played to the end
_SECONDS_A_MOVE = 1.2e-5  # with those that score it


class _StalledError(Exception):
    """The games are too long for a response's budget."""


class _ShortPractice(Practice):
    def __init__(self, target: AgentDriver, seed: int, turns: int) -> None:
        super().__init__(target, _DEALS_AT_ONCE, seed)
        self._most_turns = _MOST_OVERRUN * turns

    def turns(self) -> Iterator[np.ndarray]:
        for rows in super().turns():
            if self.turns_taken > self._most_turns:
                raise _StalledError
            yield rows


def figures_of(mechanic: str | None) -> list[str]:
    """The gain on each side of one match. In the free game the two are alike."""
    return [f"{RESPONSE}.{mechanic}.{side}" for side in SIDES] if mechanic else [RESPONSE]


def responses(arm: Arm, positions: Job) -> list[Job]:
    """For a duel that ships no network. `positions` gives the counts for `are_mostly_new`."""
    plan, game = arm.plan, arm.game
    steps = all_steps(plan.steps, len(plan.retrained))
    if arm.lab.start or not game.is_duel or steps < FEWEST_STEPS:
        return []
    sides: list[tuple[str | None, str | None]] = [(None, None)]
    for mechanic in plan.retrained:
        sides += [(mechanic, None), (None, mechanic)]
    names = [name for each in (None, *plan.retrained) for name in figures_of(each)]
    moves, jobs = min(steps // 2, _MOST_MOVES) // len(sides), []
    for name, (own, other) in zip(names, sides, strict=True):
        barred = own or other
        inputs: dict[str, Any] = {"name": name, "own": own, "other": other, "budget": moves}
        inputs["moves"] = arm.lab.moves_of(barred) if barred else None
        jobs += arm.for_each_player(_gain, (name,), 0, positions=positions, **inputs)
    effort = moves * plan.slowness * _SECONDS_A_MOVE
    return [dataclasses.replace(job, effort=effort) for job in jobs]


def _gain(
    player: Network,
    game: GameSpec,
    seed: int,
    positions: dict[str, Any],
    name: str,
    own: str | None,
    other: str | None,
    moves: list[int] | None,
    budget: int,
) -> Reading:
    """A response takes the place of the player that lacks `own`, against one that lacks `other`.
    Its gain is over that player, on the same fresh deals, as a share of the range of rewards."""
    if are_mostly_new(positions["counts"]):  # it would never meet a position again
        return Reading({})
    turns = budget // game.seats
    with (
        agent_for(player, game, own, other) as usual,
        agent_for(sharpened(player, LIKELIEST_ONLY), game, own, other) as likeliest,
        agent_for(player, game, other, own) as target,
    ):

        def practice(purpose: str) -> Practice:
            games = _ShortPractice(target, derive(seed, purpose), turns)
            if mechanic := own or other:
                is_own = np.eye(game.seats, dtype=np.bool_)  # by row and seat
                kept = Restriction(restriction(game, mechanic, moves), ~is_own if own else is_own)
                games.batch = kept.on(games.batch)
            return games

        usual.reset(seed)
        likeliest.reset(seed)
        value = Guide(lab_of(game).agent(player, own, other), game).value
        try:
            better = response(likeliest.agent.act, value, practice("learning"), turns, seed)
            found = _rewards(better, fresh := practice("scoring"), turns=int(_SCORING * turns))
            before = _rewards(usual.agent.act, practice("scoring"), games=fresh.games)
        except _StalledError:
            return Reading({})
    low, high = game.reward_range
    return Reading({name: Figure(POINTS, mean((found - before) / (high - low or 1)))})


def _rewards(moves: Moves, practice: Practice, turns: int = 0, games: int = 1) -> np.ndarray:
    """In at least so many games, and so many turns unless the games have none."""
    rewards = []
    while practice.games < games or max(practice.turns_taken, practice.games) < turns:
        for rows in practice.turns():
            practice.batch.play(rows, moves(*practice.batch.observe(rows)))
        rewards.append(practice.rewards())
    return np.concatenate(rewards)
