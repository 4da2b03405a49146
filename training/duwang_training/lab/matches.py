"""The matches that measure any game: self-play, the cost of a mechanic, and the players' strength.

Each public function gives an arm's jobs, and the private one after it is what a worker runs.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from duwang_agents.players import players_of
from duwang_env.core.arrays import narrowed
from duwang_env.core.driver import AgentDriver
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.arena.deals import opening_length
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes
from duwang_training.arena.rewards import RewardRange
from duwang_training.arena.schedule import Lineups, Schedule, blocks, has_baseline, match_lineups
from duwang_training.arena.scoring import Score, TableScore, games_per_deal, score, seat_scores
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.convergence import GAIN
from duwang_training.lab.counts import Block, Counts, Example, Tally, compact
from duwang_training.lab.figures import COST, NUMBER, POINTS, RATING, SHARE, Figure
from duwang_training.lab.game import lab_of, restriction
from duwang_training.lab.measured import Reading
from duwang_training.lab.mechanics import MaskFilter
from duwang_training.lab.players import UNTRAINED, Player, agent_for
from duwang_training.lab.tally import counter_figures
from duwang_training.stats.intervals import Estimate, bounded_mean, rate

_GAMES_AT_ONCE, _FIRST_DEALS = 4096, 8
_SEARCH_SECONDS = 24  # for an arm's match against a baseline that searches


def opening(arm: Arm) -> int:
    """The random moves that begin each game. An agent that is given might otherwise play one game
    over and over. Any other plays from the start, since that is the game in question."""
    return opening_length(arm.game) if arm.plan.adapt == "given" else 0


@dataclass(frozen=True)
class _Wanted:
    """What the lab has found out of a game, so that a worker need not."""

    by_reward: bool
    counters: list[str]


def _rationed(deals: range, size: int, tallies: list[Tally], most: float | None) -> Iterator[range]:
    """Blocks of deals. With a limit they grow from a small one, and end once the `tallies`, to
    which the caller adds each block's, have seen the `most` decisions."""
    step = size if most is None else _FIRST_DEALS
    while deals:
        yield deals[:step]
        deals, step = deals[step:], min(4 * step, size)
        if most is not None and sum(each.counts["decisions"].sum() for each in tallies) > most:
            return


def played(
    schedule: Schedule, sides: Sequence[AgentDriver], deals: int, longest_mean: float | None
) -> Outcomes:
    """A match, which ends early if its games take more decisions than `Arm.longest_mean`."""
    if longest_mean is None:
        return schedule.play(sides, deals)
    outcomes, tallies, each = RunningOutcomes(), list[Tally](), len(schedule.lineups)
    most = longest_mean * each * deals
    for block in _rationed(range(deals), _GAMES_AT_ONCE // 8, tallies, most):
        tallies.append(Tally(each * len(block)))
        outcomes.add(schedule.play_block(sides, block, tallies[-1]))
    return outcomes.total()


def self_play(arm: Arm, games: int = 0, purpose: str = "", examples: bool = False) -> list[Job]:
    """Each seed's player takes every seat, and each game is a deal of its own."""
    games = games or arm.plan.games
    parts = list(blocks(games, arm.lab.job_games if arm.plan.adapt == "given" else games))
    jobs, opening_moves = list[Job](), opening(arm)
    whole = {"wanted": _Wanted(arm.lab.by_reward, list(arm.lab.all_counters))}
    for number, player in enumerate(arm.players):
        own = [
            arm.job(
                _self_play if len(parts) == 1 else _counted,
                (number, "self-play", purpose),
                len(part),
                player=player,
                games=[part.start, part.stop],
                opening_moves=opening_moves,
                longest_mean=arm.longest_mean,
                draft=arm.plan.draft,
                examples=examples and not part.start,
                **(whole if len(parts) == 1 else {}),
            )
            for part in parts
        ]
        if len(parts) > 1:  # a rare event's share must come from all the counts together
            inputs = {"game": arm.game, **whole} | {str(at): job for at, job in enumerate(own)}
            own = [Job(_joined, inputs, 0, pure=False)]
        jobs += own
    return jobs


def _counted(
    player: Player,
    game: GameSpec,
    seed: int,
    games: list[int],
    opening_moves: int,
    longest_mean: float | None,
    draft: str | None,
    examples: bool,
) -> tuple[list[Block], dict[str, Example]]:
    lab, (first, last) = lab_of(game), games
    schedule = Schedule(game, seed, ((0,) * game.seats,), opening_moves=opening_moves)
    counted, found = [], dict[str, Example]()
    tallies, most = list[Tally](), longest_mean and longest_mean * (last - first)
    with agent_for(player, game) as agent:
        for deals in _rationed(range(first, last), _GAMES_AT_ONCE, tallies, most):
            tally = lab.tally(len(deals), draft, examples and not deals.start)
            if most:
                tallies.append(tally)
            outcomes = schedule.play_block([agent], deals, tally)
            tally.end()
            ended = endings(game, outcomes.returns[:, 0], outcomes.truncated[:, 0])
            counted.append(compact(tally.counts) | ended)
            if examples and not deals.start:
                found = tally.examples(seed)
    return counted, found


def _self_play(game: GameSpec, wanted: _Wanted, **match: Any) -> Reading:
    counted, examples = _counted(game=game, **match)
    return _reading(game, Counts(counted), wanted, examples)


def _joined(game: GameSpec, wanted: _Wanted, **parts: Any) -> Reading:
    counts = Counts(block for counted, _ in parts.values() for block in counted)
    return _reading(game, counts, wanted, parts["0"][1])


def _reading(
    game: GameSpec, counts: Counts, wanted: _Wanted, examples: dict[str, Example]
) -> Reading:
    figures = figures_of_play(game, counts, wanted.by_reward)
    for name in wanted.counters:
        if f"{name}.per_game" not in figures:  # it never came up
            figures |= counter_figures(name, counts, f"no {name}")
    return Reading(figures, counts.moves(), examples)


def with_every_counter(results: Iterable[object]) -> list[Reading]:
    """A rare counter that only some seeds came across stands at 0 for the others."""
    readings = [msgspec.convert(each, Reading) for each in results]
    plays = [each.figures for each in readings if "decisions" in each.figures]
    for name, (unit, _) in [each for figures in plays for each in figures.items()]:
        if name.endswith((".per_game", ".games_with")):
            for figures in plays:
                figures.setdefault(name, Figure(unit, Estimate(0.0, 0.0, 0.0)))
    return readings


def endings(game: GameSpec, returns: np.ndarray, truncated: np.ndarray) -> Block:
    """What `figures_of_play` needs beside a tally's counts."""
    outcomes = Outcomes(returns[:, None], truncated[:, None], np.ones(len(returns), np.int64))
    return {
        "seat scores": seat_scores(game, outcomes)[:, 0],
        "rewards": returns,
        "no winner": game.wins(returns).sum(axis=1) == 0,
        "truncated": truncated,
    }


def figures_of_play(game: GameSpec, counts: Counts, by_reward: bool = False) -> dict[str, Figure]:
    """The seats, length and endings of any game, and then its own figures."""
    scores, rewards, rivals = counts["seat scores"], counts["rewards"], not game.cooperative
    low, high = game.reward_range
    low, high = min(low, rewards.min()), max(high, rewards.max())
    figures = {
        "first_player_win_rate": Figure(SHARE, rate(scores[:, 0]) if rivals else None),
        "first_player_mean_reward": Figure(RATING, bounded_mean(rewards[:, 0], low, high)),
        "decisions": Figure(NUMBER, counts.per_game("decisions")),
        "no_winner": Figure(SHARE, rate(counts["no winner"]) if rivals else None),
        "truncation_rate": Figure(SHARE, rate(counts["truncated"])),
    }
    if game.seats > 2 and rivals:
        figures["win_rate"] = Figure(SHARE, rate(scores.sum(axis=1), game.seats))
        for seat in range(game.seats):
            figures[f"seat.{seat}.win_rate"] = Figure(SHARE, rate(scores[:, seat]))
    if by_reward and rivals and (game.seats > 2 or game.general_sum):
        for seat in range(game.seats):
            reward = bounded_mean(rewards[:, seat], low, high)
            figures[f"seat.{seat}.mean_reward"] = Figure(RATING, reward)
    return figures | lab_of(game).figures(counts)


def cost(arm: Arm, mechanic: str, when: str, deals: int = 0, purpose: str = "") -> list[Job]:
    """One seat must do without a mechanic. With `when="after"`, every seat knows of that."""
    if mechanic not in arm.lab.mechanics or (when == "after" and arm.exact) or not arm.has_costs:
        return []
    main = mechanic in arm.plan.retrained or mechanic in arm.lab.main_mechanics
    if when == "before" and arm.lab.start is None:  # the answer is about the adapted cost
        main = mechanic not in arm.plan.retrained
    deals = deals or (arm.deals if main and not arm.plan.instant else arm.side_deals)
    return arm.for_each_player(
        _cost,
        (mechanic, when, purpose),
        deals * games_per_deal(arm.game),
        deals=deals,
        opening_moves=opening(arm),
        longest_mean=arm.longest_mean,
        mechanic=mechanic,
        moves=arm.lab.moves_of(mechanic),
        when=when,
        by_reward=arm.lab.by_reward,
    )


def restricted_match(
    game: GameSpec, seed: int, mechanic: MaskFilter, opening_moves: int = 0
) -> tuple[Schedule, "Restriction"]:
    """Agent 0 must do without the mechanic, and agent 1 plays against it. Agent 2 plays the games
    that it is compared with, if it needs any, in which nobody is restricted."""
    lineups: Lineups = match_lineups(game)
    if game.cooperative or has_baseline(game):
        lineups = *lineups[:-1], (2,) * game.seats
    kept = Restriction(mechanic, np.array(lineups))
    return Schedule(game, seed, lineups, opening_moves=opening_moves, wrap=kept.on), kept


def _cost(
    player: Player,
    game: GameSpec,
    seed: int,
    deals: int,
    opening_moves: int,
    longest_mean: float | None,
    mechanic: str,
    moves: list[int] | None,
    when: str,
    by_reward: bool,
) -> Reading:
    known, name = mechanic if when == "after" else None, f"{mechanic}.{when}"
    schedule, kept = restricted_match(game, seed, restriction(game, mechanic, moves), opening_moves)
    with contextlib.ExitStack() as stack:
        told = [(known, None), (None, known), (None, None)][: 1 + np.max(schedule.lineups)]
        sides = [stack.enter_context(agent_for(player, game, *each)) for each in told]
        outcomes = played(schedule, sides, deals, longest_mean)
    result = score(game, outcomes)
    truncated = rate(outcomes.truncated.mean(axis=1), repeats=outcomes.counts)
    unit = COST if len(schedule.lineups) == 2 and not game.cooperative else POINTS
    # Where only winning counts, the range of rewards may be a guess that is too wide.
    if isinstance(result, Score) and not by_reward:
        lost = _less(0.5, result.win_rate)
    else:
        by_wins = isinstance(result, TableScore) and not by_reward
        lost = _less(0, result.lead if by_wins else result.edge)  # type: ignore[union-attr]
    figures = {f"cost.{name}": Figure(unit, lost), f"truncated.{name}": Figure(SHARE, truncated)}
    if by_reward:
        figures[f"reward_cost.{name}"] = _in_reward(lost, result.reward_range)
    counts = {"narrowed": kept.narrowed, "lifted": kept.lifted, "games": result.games}
    return Reading(figures, {f"{name}.{what}": count for what, count in counts.items()})


def _in_reward(share: Estimate, within: RewardRange) -> Figure:
    span = within.high - within.low
    return Figure(RATING, Estimate(span * share.value, span * share.low, span * share.high))


def _less(number: float, estimate: Estimate) -> Estimate:
    return Estimate(number - estimate.value, number - estimate.high, number - estimate.low)


@dataclass
class Restriction:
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
    """Players that have adapted: against the baseline agent, and against where they began."""
    baseline, deals = arm.plan.baseline, deals or arm.side_deals
    opponents: dict[str, Player] = {}
    if arm.plan.adapt in ("retrained", "from_nothing"):
        opponents[baseline] = baseline
    if arm.plan.adapt == "retrained" and arm.start.name.agent != UNTRAINED:
        opponents["start"] = arm.start.player
    if arm.plan.adapt == "from_nothing" or (arm.plan.adapt != "given" and arm.lab.start is None):
        opponents["random"] = "random"
    jobs = gain(arm, arm.deals, "last")
    for name, opponent in opponents.items():
        seconds = _seconds_a_deal(arm.game, name)
        most = int(_SEARCH_SECONDS / arm.plan.seeds / seconds) if seconds else deals
        if math.isfinite(seconds):  # if not, this variant cannot be searched
            sides = [opponent for _ in arm.players]
            jobs += against(arm, f"strength.{name}", sides, min(deals, max(most, 4)), "", seconds)
    return jobs


def _seconds_a_deal(game: GameSpec, agent: str) -> float:
    """Those that it spends on searching."""
    return players_of(game).seconds_a_game(agent) * len(match_lineups(game))


def gain(arm: Arm, deals: int, purpose: str) -> list[Job]:
    """Against themselves after half of the retraining, once there has been that much."""
    return against(arm, GAIN, arm.earlier, deals, purpose)


def against(
    arm: Arm,
    name: str,
    opponents: Iterable[Player],
    deals: int,
    purpose: str = "",
    seconds_a_deal: float = 0,
) -> list[Job]:
    size = deals * games_per_deal(arm.game)
    inputs = {"name": name, "deals": deals, "by_reward": arm.lab.by_reward}
    inputs["longest_mean"] = arm.longest_mean
    jobs = [
        arm.job(duel, (number, name, purpose), size, player=player, opponent=opponent, **inputs)
        for number, (player, opponent) in enumerate(zip(arm.players, opponents, strict=False))
    ]
    return [dataclasses.replace(job, effort=job.effort + deals * seconds_a_deal) for job in jobs]


def duel(
    player: Player,
    opponent: Player,
    game: GameSpec,
    seed: int,
    deals: int,
    name: str,
    by_reward: bool = False,
    longest_mean: float | None = None,
) -> Reading:
    """The figure `name` is the player's win rate, and `name.edge` its lead over an equal."""
    with agent_for(player, game) as own, agent_for(opponent, game) as other:
        schedule = Schedule(game, seed, match_lineups(game))
        result = score(game, played(schedule, [own, other], deals, longest_mean))
    figures = {name: Figure(SHARE, result.win_rate), f"{name}.edge": Figure(POINTS, result.edge)}
    if by_reward:
        figures[f"{name}.reward"] = _in_reward(result.edge, result.reward_range)
    return Reading(figures)
