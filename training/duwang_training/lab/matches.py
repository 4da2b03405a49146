"""The matches that measure any game: self-play, the cost of a mechanic, and the players' strength.

Each public function gives an arm's jobs, and the private one after it is what a worker runs.
"""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from duwang_agents.players import players_of
from duwang_env.core.arrays import narrowed
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.arena.deals import opening_length
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import Schedule, blocks, match_lineups
from duwang_training.arena.scoring import games_per_deal, score, seat_scores
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.convergence import GAIN
from duwang_training.lab.counts import Block, Counts, Example, compact
from duwang_training.lab.figures import COST, NUMBER, POINTS, RATING, SHARE, Figure
from duwang_training.lab.game import MaskFilter, lab_of
from duwang_training.lab.measured import Reading
from duwang_training.lab.players import Player, agent_for
from duwang_training.stats.intervals import Estimate, bounded_mean, rate

_GAMES_AT_ONCE = 4096


def self_play(arm: Arm, games: int = 0, purpose: str = "", examples: bool = False) -> list[Job]:
    """Each seed's player takes every seat, and each game is a deal of its own."""
    parts = list(blocks(games or arm.plan.games, arm.lab.job_games))
    jobs = []
    for number, player in enumerate(arm.players):
        played = [
            arm.job(
                _self_play if len(parts) == 1 else _counted,
                (number, "self-play", purpose),
                len(part),
                player=player,
                games=[part.start, part.stop],
                draft=arm.plan.draft,
                examples=examples and not part.start,
            )
            for part in parts
        ]
        if len(parts) > 1:  # a rare event's share must come from all the counts together
            inputs = {"game": arm.game} | {str(at): job for at, job in enumerate(played)}
            played = [Job(_joined, inputs, 0, pure=False)]
        jobs += played
    return jobs


def _counted(
    player: Player, game: GameSpec, seed: int, games: list[int], draft: str | None, examples: bool
) -> tuple[list[Block], dict[str, Example]]:
    lab, (first, last) = lab_of(game), games
    schedule = Schedule(game, seed, ((0,) * game.seats,), opening_moves=opening_length(game))
    counted, found = [], dict[str, Example]()
    with agent_for(player, game) as agent:
        for start in range(first, last, _GAMES_AT_ONCE):
            deals = range(start, min(start + _GAMES_AT_ONCE, last))
            tally = lab.tally(len(deals), draft, examples and not start)
            outcomes = schedule.play_block([agent], deals, tally)
            ended = endings(game, outcomes.returns[:, 0], outcomes.truncated[:, 0])
            counted.append(compact(tally.counts) | ended)
            if examples and not start:
                found = tally.examples(seed)
    return counted, found


def _self_play(game: GameSpec, **match: Any) -> Reading:
    counted, examples = _counted(game=game, **match)
    return Reading(figures_of_play(game, Counts(counted)), examples=examples)


def _joined(game: GameSpec, **parts: Any) -> Reading:
    counts = Counts(block for counted, _ in parts.values() for block in counted)
    return Reading(figures_of_play(game, counts), examples=parts["0"][1])


def endings(game: GameSpec, returns: np.ndarray, truncated: np.ndarray) -> Block:
    """What `figures_of_play` needs beside a tally's counts."""
    outcomes = Outcomes(returns[:, None], truncated[:, None], np.ones(len(returns), np.int64))
    return {
        "seat scores": seat_scores(game, outcomes)[:, 0],
        "first reward": returns[:, 0],
        "no winner": game.wins(returns).sum(axis=1) == 0,
        "truncated": truncated,
    }


def figures_of_play(game: GameSpec, counts: Counts) -> dict[str, Figure]:
    """The seats, length and endings of any game, and then its own figures."""
    scores, rewards = counts["seat scores"], counts["first reward"]
    low, high = game.reward_range
    reward = bounded_mean(rewards, min(low, rewards.min()), max(high, rewards.max()))
    figures = {
        "first_player_win_rate": Figure(SHARE, rate(scores[:, 0])),
        "first_player_mean_reward": Figure(RATING, reward),
        "decisions": Figure(NUMBER, counts.per_game("decisions")),
        "no_winner": Figure(SHARE, rate(counts["no winner"])),
        "truncation_rate": Figure(SHARE, rate(counts["truncated"])),
    }
    if game.seats > 2:
        figures["win_rate"] = Figure(SHARE, rate(scores.sum(axis=1), game.seats))
        for seat in range(game.seats):
            figures[f"seat.{seat}.win_rate"] = Figure(SHARE, rate(scores[:, seat]))
    return figures | lab_of(game).figures(counts)


def cost(arm: Arm, mechanic: str, when: str, deals: int = 0, purpose: str = "") -> list[Job]:
    """One seat must do without a mechanic. With `when="after"`, every seat knows of that."""
    main = mechanic in arm.plan.retrained or mechanic in arm.lab.main_mechanics
    deals = deals or (arm.deals if main and not arm.plan.instant else arm.side_deals)
    inputs = {"deals": deals, "mechanic": mechanic, "when": when}
    size = deals * games_per_deal(arm.game)
    return arm.for_each_player(_cost, (mechanic, when, purpose), size, **inputs)


def _cost(
    player: Player, game: GameSpec, seed: int, deals: int, mechanic: str, when: str
) -> Reading:
    known, name = mechanic if when == "after" else None, f"{mechanic}.{when}"
    restriction = _Restriction(lab_of(game).mechanics[mechanic], np.array(match_lineups(game)))
    schedule = dataclasses.replace(_match(game, seed), wrap=restriction.on)
    with agent_for(player, game, own=known) as own, agent_for(player, game, other=known) as other:
        outcomes = schedule.play([own, other], deals)
    result = score(game, outcomes)
    edge, truncated = result.edge, rate(outcomes.truncated.mean(axis=1), repeats=outcomes.counts)
    lost = Estimate(-edge.value, -edge.high, -edge.low)
    unit = COST if len(schedule.lineups) == 2 and not game.cooperative else POINTS
    counts = {"narrowed": restriction.narrowed, "lifted": restriction.lifted, "games": result.games}
    return Reading(
        {f"cost.{name}": Figure(unit, lost), f"truncated.{name}": Figure(SHARE, truncated)},
        {f"{name}.{what}": count for what, count in counts.items()},
    )


@dataclass
class _Restriction:
    """Stands in for a match's batch, and keeps the first agent's seats from a mechanic."""

    mechanic: MaskFilter
    lineups: np.ndarray
    narrowed: int = 0  # the decisions at which it took a choice away
    lifted: int = 0  # and those at which it would have left none

    def on(self, batch: GameBatch) -> Any:
        self._batch = batch
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, masks = self._batch.observe(rows)
        own = self.lineups[rows % len(self.lineups), self._batch.movers(rows)] == 0
        if own.any():
            left = narrowed(masks, self.mechanic.removed(observations, masks) & own[:, None])
            self.narrowed += int(left.applied.sum())
            self.lifted += int(left.lifted.sum())
            masks = left.masks.astype(np.int8)
        return observations, masks


def strength(arm: Arm, deals: int = 0) -> list[Job]:
    """Players that have trained, against the baseline agent and against where they began."""
    baseline, deals = players_of(arm.game).baseline, deals or arm.side_deals
    opponents: dict[str, Player] = {}
    if arm.plan.adapt == "retrained":
        opponents = {baseline: baseline, "start": arm.start.player}
    elif arm.plan.adapt == "from_nothing":
        opponents = {baseline: baseline, "random": "random"}
    jobs = gain(arm, arm.deals, "last")
    for name, opponent in opponents.items():
        jobs += _against(arm, f"strength.{name}", [opponent for _ in arm.players], deals)
    return jobs


def gain(arm: Arm, deals: int, purpose: str) -> list[Job]:
    """Against themselves after half of the retraining, once there has been that much."""
    return _against(arm, GAIN, arm.earlier, deals, purpose)


def _against(
    arm: Arm, name: str, opponents: Iterable[Player], deals: int, purpose: str = ""
) -> list[Job]:
    size, inputs = deals * games_per_deal(arm.game), {"name": name, "deals": deals}
    return [
        arm.job(duel, (number, name, purpose), size, player=player, opponent=opponent, **inputs)
        for number, (player, opponent) in enumerate(zip(arm.players, opponents, strict=False))
    ]


def duel(
    player: Player, opponent: Player, game: GameSpec, seed: int, deals: int, name: str
) -> Reading:
    """The figure `name` is the player's win rate, and `name.edge` its lead over an equal."""
    with agent_for(player, game) as own, agent_for(opponent, game) as other:
        result = score(game, _match(game, seed).play([own, other], deals))
    figures = {name: Figure(SHARE, result.win_rate), f"{name}.edge": Figure(POINTS, result.edge)}
    return Reading(figures)


def _match(game: GameSpec, seed: int) -> Schedule:
    return Schedule(game, seed, match_lineups(game), opening_moves=opening_length(game))
