"""One agent against another."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from duwang_agents.origins import game_for, mismatches
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import notice, real_number, whole_number
from duwang_env.core.plugin import needed
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike
from duwang_training.arena.block_jobs import PLAYED_HERE, Block, block_job, can_travel
from duwang_training.arena.calls import affordable_deals, seats_a_deal
from duwang_training.arena.deals import checked_opening, deal_findings
from duwang_training.arena.extensions import LuckMeter
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes
from duwang_training.arena.rewards import deal_scores, edge_per_score, reward_range, stake
from duwang_training.arena.schedule import Advance, Schedule, blocks, match_lineups
from duwang_training.arena.scoring import (
    Score,
    TableScore,
    TeamScore,
    deals_for,
    default_deals,
    games_per_deal,
    score,
)
from duwang_training.arena.threaded import can_use_threads, play_threaded
from duwang_training.jobs.pool import Pool, pool
from duwang_training.reports.results import Result
from duwang_training.reports.words import Words
from duwang_training.stats import sprt as sequential
from duwang_training.stats.intervals import Estimate

_SPRT_DEALS, _SPRT_BLOCK = 50_000, 2048
_JOBS_AT_ONCE = 4096  # bounds memory
_VERDICTS = {
    "better": "{0} is better.",
    "worse": "{1} is better.",
    "even": "They are even, to within {2}.",
    "undecided": "The games ran out before the result was clear.",
}


@dataclass(frozen=True)
class SequentialTest:
    margin: float
    verdict: sequential.Verdict
    reward_margin: float  # what `margin` came to, in mean reward a game


@dataclass(frozen=True)
class LuckFree:
    win_rate: Estimate
    saving: float | None  # how many times more games the plain rate needs for the same interval


@dataclass(frozen=True, kw_only=True)
class _Match(Result):
    agents: tuple[str, str]
    conduct: tuple[FaultCounts, FaultCounts]
    move_timeout: float | None
    sprt: SequentialTest | None
    luck_free: LuckFree | None
    sealed: bool
    mirrored: bool
    opening_moves: int
    cached_games: int = field(compare=False)  # so that a repeated match is equal

    def __str__(self: Any) -> str:
        (first, second), game = self.agents, self.game
        sides = f"{first} against {second}"
        if game.cooperative:
            sides += ", each with copies of itself as partners"
        elif game.seats > 2:
            sides = f"{first} among {game.seats - 1} of {second}"
        deals = f"{self.games // games_per_deal(game):,} mirrored deals"
        times = " against ".join(each.time_per_move() for each in self.conduct)
        lines = [
            f"{sides}: {self.games:,} games, {deals if self.mirrored else 'each on its own deal'}",
            *self._lines(second),
            f"  time per move      {times}",
            f"Figures are for {first}, with 95% intervals over deals"
            + (" that allow for stopping early." if self.sprt else "."),
            *(each.claim for each in Words().findings(deal_findings(game, self.opening_moves))),
        ]
        if self.cached_games:
            lines.append(f"{self.cached_games:,} games came from the cache, and were not timed.")
        if free := self.luck_free:
            saving = f", worth {free.saving:.1f}x the games" if free.saving is not None else ""
            lines.insert(2, f"  with luck cut out  {free.win_rate.percent()}{saving}")
        for name, faults in zip(self.agents, self.conduct, strict=True):
            lines += faults.complaint(name)
        if self.sealed and game.follows_seed:
            lines.append(f"To play these games again, give: --sealed --seed {self.seed}")
        if test := self.sprt:
            margin = f"{test.reward_margin:.2g} in mean reward"
            if self.reward_range == (-1, 1) and test.reward_margin == 2 * test.margin:
                margin = f"{test.margin:.1%}"
            lines.append(_VERDICTS[test.verdict].format(first, second, margin))
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class MatchResult(Score, _Match):
    """The result of `match` in a game of two seats. Rates and rewards are the first agent's.

    Attributes:
        win_rate: Its share of the games, with a draw or a truncated game as a half.
        mean_reward: Its average reward a game.
        edge: Its mean reward above an equal agent's, as a share of `reward_range`.
        first_player_win_rate: The share of whichever agent had the first seat.
        conduct: For each agent, its `forfeits`, their `first_cause`, its `moves` and `seconds`.
        sprt: With `sprt`, the `verdict`: "better", "worse", "even" or "undecided".
        luck_free: With `cut_luck`, a second `win_rate` with a narrower interval.
        opening_moves: The random moves that began each game, if the game has no chance.
        cached_games: How many of the games came from the cache.
        mismatches: A sentence for each agent that was made for other rules.
    """

    FORMAT = "duwang-match/1"


@dataclass(frozen=True, kw_only=True)
class TableMatchResult(TableScore, _Match):
    """The result of `match` at a table of more than two seats.

    Attributes:
        win_rate: How often the first agent won, in one seat among copies of the second.
        baseline: How often the second agent won in the same seats.
        lead: The win rate less the baseline. It is 0 for equal agents.
        mean_reward: The first agent's average reward a game.
        edge: That less the second agent's in the same seats, as a share of `reward_range`.
        conduct: For each agent, its `forfeits`, their `first_cause`, its `moves` and `seconds`.
    """

    FORMAT = "duwang-table-match/1"


@dataclass(frozen=True, kw_only=True)
class TeamMatchResult(TeamScore, _Match):
    """The result of `match` in a cooperative game, where each agent plays with copies of itself.

    Attributes:
        mean_reward: The average reward a game of the first agent's team.
        baseline_mean_reward: That of the second agent's team, on the same deals.
        edge: The difference, as a share of `reward_range`.
        win_rate: The share of deals on which the first team earned more, with a tie as a half.
    """

    FORMAT = "duwang-team-match/1"


def match(
    first: AgentLike,
    second: AgentLike,
    *,
    games: int | None = None,
    seed: int | None = None,
    game: GameLike | None = None,
    rules: object = None,
    sprt: bool = False,
    margin: float | None = None,
    cut_luck: bool = False,
    move_timeout: float | None = None,
    sealed: bool = False,
    trust: bool = False,
    opening_moves: int | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> MatchResult | TableMatchResult | TeamMatchResult:
    """Play each deal with `first` in each seat in turn, and `second` in the rest.

    In a cooperative game, each plays every deal with copies of itself as partners.

    Args:
        first: An agent, or a name for `duwang_agents.load`.
        second: Its opponent, given in the same way.
        games: 2,000 by default, or 100 for each seat of a larger table. With `sprt` it is a
            limit, by default 50,000 for each seat. With a text agent the default is as many as
            take about 1,000 calls.
        seed: Of the deals and the agents' choices. It is 0 by default, or secret if `sealed`.
        game: Anything that `duwang_env.load_game` takes. By default the game, and the rules, are
            those that the agents' files were made for, or else Duwang's.
        rules: The game's rules, or a dict of changes from its defaults.
        sprt: Stop as soon as one agent is clearly better, or they are clearly even.
        margin: With `sprt`, how small an edge counts as even, as a share of the usual gap in reward
            between winning and losing; 0.01 by default, which is one point of win rate.
        cut_luck: Add an estimate with much of the luck taken out. It is for Duwang.
        move_timeout: Seconds after which a move forfeits its game.
        sealed: Deal every game afresh, from a secret seed that the result reveals.
        trust: Let users' agents play many games and seats at once. It is faster, but an agent
            that tried could learn something of hidden cards.
        opening_moves: In a game without chance, how many random moves begin each deal. By default
            it depends on the game's length.
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to play on instead.
        progress: Show a progress bar.

    Returns:
        A `MatchResult`; for more than two seats a `TableMatchResult`; for a cooperative game a
        `TeamMatchResult`.

    Example:
        >>> match("heuristic", "random", games=200).win_rate.low > 0.9
        True
    """
    spec = game_for([first, second], game, rules)
    spec.notice_unused_rules()
    if sprt and cut_luck:
        raise InputError("give sprt or cut_luck, not both: the test needs scores from 0 to 1")
    if cut_luck:
        make_meter = needed(spec, "cut_luck", lambda plugin: plugin.luck_meter())
    if margin is not None and not sprt:
        raise InputError("margin needs sprt")
    margin = real_number("margin", 0.01 if margin is None else margin, 0.5)
    usual_deals = _SPRT_DEALS if sprt else default_deals(spec)
    deals = usual_deals if games is None else deals_for(games, games_per_deal(spec))
    if seed is None:
        seed = secrets.randbits(128) if sealed else 0
    seed = whole_number("seed", seed, 0)
    opening_moves = checked_opening(spec, opening_moves)
    schedule = Schedule(spec, seed, match_lineups(spec), not sealed, trust, opening_moves)
    total, test, cached_deals, conduct = RunningOutcomes(), None, 0, (FaultCounts(), FaultCounts())
    with (
        GuardedAgent(first, spec, move_timeout) as one,
        GuardedAgent(second, spec, move_timeout) as other,
        pool("playing", workers, ray, progress=progress) as jobs,
    ):
        sides, advance = [one, other], jobs.bar.advance
        if games is None:
            deals = affordable_deals(sides, schedule.lineups, deals)
        for at, side in enumerate(sides):
            side.announce(games=deals * seats_a_deal(schedule.lineups, at))
        if sealed and (one.text or other.text):
            notice(f"if this run stops, go on with: --sealed --seed {seed}")
        jobs.bar.resize(deals)
        meter = make_meter([one.agent, other.agent], derive(seed, "luck")) if cut_luck else None
        threads = workers is None and ray is None and can_use_threads(sides)
        on_workers = can_travel(sides) and not (threads or meter)
        if not on_workers and (ray or (workers or 1) > 1):
            notice(PLAYED_HERE)
        for stage in sequential.growing_blocks(deals, _SPRT_BLOCK) if sprt else [range(deals)]:
            if on_workers:
                played = _play_as_jobs(schedule, sides, stage, jobs)
            elif threads and not (sprt or meter):
                played = play_threaded(schedule, sides, deals, advance)
            else:
                played = _play_here(schedule, sides, stage, advance, meter)
            for block in played:
                total.add(block.outcomes)
                conduct = conduct[0] + block.faults[0], conduct[1] + block.faults[1]
                cached_deals += block.outcomes.deals if block.cached else 0
            if sprt and (test := _tested(spec, total.total(), margin)).verdict != "undecided":
                break
    figures = score(spec, total.total(), stopped_early=sprt)
    kind = MatchResult if spec.seats == 2 else TableMatchResult
    return (TeamMatchResult if spec.cooperative else kind)(
        game=spec,
        seed=seed,
        mismatches=mismatches([first, second], spec),
        agents=(one.name, other.name),
        conduct=conduct,
        move_timeout=move_timeout,
        sprt=test,
        luck_free=LuckFree(*meter.result()) if meter else None,
        sealed=sealed,
        mirrored=spec.follows_seed and not sealed,
        opening_moves=opening_moves,
        cached_games=cached_deals * games_per_deal(spec),
        **vars(figures),
    )


def _tested(game: GameSpec, so_far: Outcomes, margin: float) -> SequentialTest:
    """A margin of the whole range would call a large edge even, where most stakes are small."""
    (low, high), even_edge = reward_range(game, so_far), margin * stake(game, so_far)
    interval = sequential.anytime_interval(deal_scores(game, so_far), so_far.counts)
    verdict = sequential.verdict(interval, even_edge / edge_per_score(game))
    return SequentialTest(margin, verdict, even_edge * (high - low))


def _play_here(
    schedule: Schedule,
    sides: Sequence[GuardedAgent],
    deals: range,
    advance: Advance,
    meter: LuckMeter | None,
) -> Iterator[Block]:
    for some in blocks(deals, schedule.game.block_deals):
        block = Block.played(schedule, sides, some, meter, advance)
        if meter:
            meter.add(deal_scores(schedule.game, block.outcomes))
        yield block


def _play_as_jobs(
    schedule: Schedule, sides: Sequence[GuardedAgent], deals: range, jobs: Pool
) -> Iterator[Block]:
    # Smaller blocks for slow agents, so that the workers share them and the progress bar moves.
    game, slowdown = schedule.game, max(side.slowdown for side in sides)
    size = max(int(game.job_deals / slowdown**0.5), 1)
    if slowdown == 1:  # most of a small block's time would go on the calls
        size = max(size, game.block_deals // 2 if game.compiled else game.block_deals)
    parts = blocks(deals, size)
    jobs.expect(block_job(schedule, sides, deals).effort)
    while batch := [block_job(schedule, sides, each) for each in islice(parts, _JOBS_AT_ONCE)]:
        results = jobs.results(batch)
        yield from (Block.of(results[job], jobs.recalled(job)) for job in batch)
