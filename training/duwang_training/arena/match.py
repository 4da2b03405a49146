"""One agent against another."""

import dataclasses
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from duwang_agents import Agent
from duwang_env import InputError, load_game
from duwang_env.core.errors import notice, real_number, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.registry import DEFAULT, GameLike, needed_capability
from duwang_training.arena.block_jobs import PLAYED_HERE, Block, block_job, can_travel
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes
from duwang_training.arena.schedule import Advance, Schedule, blocks, match_lineups
from duwang_training.arena.scoring import (
    Score,
    TableScore,
    deal_scores,
    deals_for,
    default_deals,
    score,
)
from duwang_training.arena.threaded import can_use_threads, play_threaded
from duwang_training.jobs.pool import Pool, pool
from duwang_training.reports.results import Result
from duwang_training.stats import sprt as sequential
from duwang_training.stats.intervals import Estimate

_SPRT_DEALS, _LARGEST_SPRT_BLOCK = 50_000, 2048
_JOBS_AT_ONCE = 4096  # bounds memory
_VERDICTS = {
    "better": "{0} is better.",
    "worse": "{1} is better.",
    "even": "They are even, to within {2:.1%}.",
    "undecided": "The games ran out before the result was clear.",
}


@dataclass(frozen=True)
class SequentialTest:
    margin: float
    verdict: sequential.Verdict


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

    def __str__(self: Any) -> str:
        (first, second), seats = self.agents, self.game.seats
        against = "against" if seats == 2 else f"among {seats - 1} of"
        deals = "each on its own deal" if self.sealed else f"{self.games // seats:,} mirrored deals"
        times = " against ".join(each._time_per_move() for each in self.conduct)
        lines = [
            f"{first} {against} {second}: {self.games:,} games, {deals}",
            *self._lines(first, second),
            f"  time per move      {times}",
            f"Figures are for {first}, with 95% intervals over deals.",
        ]
        if free := self.luck_free:
            saving = f", worth {free.saving:.1f}x the games" if free.saving is not None else ""
            lines.insert(2, f"  with luck cut out  {free.win_rate.percent()}{saving}")
        for name, faults in zip(self.agents, self.conduct, strict=True):
            lines += faults.complaint(name)
        if self.sealed:
            lines.append(f"To play these games again, give: --sealed --seed {self.seed}")
        if self.sprt:
            tested = "overall win rate" if seats == 2 else "lead"
            lines.append(f"Only the {tested}'s interval allows for stopping early.")
            lines.append(_VERDICTS[self.sprt.verdict].format(first, second, self.sprt.margin))
        return "\n".join(lines)


@dataclass(frozen=True, kw_only=True)
class MatchResult(Score, _Match):
    """The result of `match` in a game of two seats. Rates and rewards are the first agent's.

    Attributes:
        win_rate: Its share of the games, with a draw or a truncated game as a half.
        mean_reward: Its average reward a game.
        first_player_win_rate: The share of whichever agent had the first seat.
        conduct: For each agent, its `forfeits`, their `first_cause`, its `moves` and `seconds`.
        sprt: With `sprt`, the `verdict`: "better", "worse", "even" or "undecided".
        luck_free: With `cut_luck`, a second `win_rate` with a narrower interval.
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
        conduct: For each agent, its `forfeits`, their `first_cause`, its `moves` and `seconds`.
    """

    FORMAT = "duwang-table-match/1"


def match(
    first: Agent | PathLike,
    second: Agent | PathLike,
    *,
    games: int | None = None,
    seed: int | None = None,
    game: GameLike = DEFAULT,
    rules: Any = None,
    sprt: bool = False,
    margin: float | None = None,
    cut_luck: bool = False,
    move_timeout: float | None = None,
    sealed: bool = False,
    trust: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Any:
    """Play each deal with `first` in each seat in turn, and `second` in the rest.

    Args:
        first: An agent, or a name for `duwang_agents.load`.
        second: Its opponent, given in the same way.
        games: 2,000 by default, or 100 for each seat of a larger table. With `sprt` it is a
            limit, by default 50,000 for each seat.
        seed: Of the deals and the agents' choices. It is 0 by default, or secret if `sealed`.
        game: Anything that `duwang_env.load_game` takes.
        rules: The game's rules, or a dict of changes from its defaults.
        sprt: Stop as soon as one agent is clearly better, or they are clearly even.
        margin: With `sprt`, how small a gap in win rate counts as even; 0.01 by default.
        cut_luck: Add an estimate with much of the luck taken out. It is for Duwang.
        move_timeout: Seconds after which a move forfeits its game.
        sealed: Deal every game afresh, from a secret seed that the result reveals.
        trust: Let users' agents play many games and seats at once. It is faster, but an agent
            that tried could learn something of hidden cards.
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to play on instead.
        progress: Show a progress bar.

    Returns:
        A `MatchResult`, or for more than two seats a `TableMatchResult`.

    Example:
        >>> match("heuristic", "random", games=200).win_rate.low > 0.9
        True
    """
    spec = load_game(game, rules=rules)
    if sprt and cut_luck:
        raise InputError("give sprt or cut_luck, not both: the test needs scores from 0 to 1")
    if cut_luck:
        luck = needed_capability(spec, "duwang_training.games", "variance_reduction", "cut_luck")
    if margin is not None and not sprt:
        raise InputError("margin needs sprt")
    margin = real_number("margin", 0.01 if margin is None else margin, 0.5)
    usual_deals = _SPRT_DEALS if sprt else default_deals(spec)
    deals = usual_deals if games is None else deals_for(games, spec.seats)
    if seed is None:
        seed = secrets.randbits(128) if sealed else 0
    seed = whole_number("seed", seed, 0)
    schedule = Schedule(spec, seed, match_lineups(spec.seats), not sealed, trust)
    # At a table the tested score is half the lead.
    scale, total, meter, test = 1 if spec.seats == 2 else 2, RunningOutcomes(), None, None
    with (
        GuardedAgent(first, spec, move_timeout) as one,
        GuardedAgent(second, spec, move_timeout) as other,
        pool("playing", workers, ray, progress=progress) as jobs,
    ):
        sides, advance = [one, other], jobs.bar.advance
        jobs.bar.resize(deals)
        if cut_luck:
            meter = luck.LuckMeter([one.agent, other.agent], derive(seed, "luck"))
        threads = workers is None and ray is None and can_use_threads(sides)
        on_workers = jobs if can_travel(sides) and not (threads or meter) else None
        if not (threads or on_workers) and (ray or (workers or 1) > 1):
            notice(PLAYED_HERE)
        if sprt:
            for some in sequential.growing_blocks(deals, _LARGEST_SPRT_BLOCK):
                for outcomes in _played(schedule, sides, some, on_workers, advance):
                    total.add(outcomes)
                so_far = total.total()
                tested = sequential.anytime_interval(deal_scores(spec, so_far), so_far.counts)
                test = SequentialTest(margin, sequential.verdict(tested, margin / scale))
                if test.verdict != "undecided":
                    break
        elif threads and not meter:
            for outcomes in play_threaded(schedule, sides, deals, advance):
                total.add(outcomes)
        else:
            for outcomes in _played(schedule, sides, range(deals), on_workers, advance, meter):
                total.add(outcomes)
        conduct = one.take_faults(), other.take_faults()
    figures = score(spec, total.total())
    if test and spec.seats == 2:
        figures = dataclasses.replace(figures, win_rate=tested)
    elif test:
        lead = Estimate(*(2 * each - 1 for each in vars(tested).values()))
        figures = dataclasses.replace(figures, lead=lead)
    return (MatchResult if spec.seats == 2 else TableMatchResult)(
        game=spec,
        seed=seed,
        agents=(one.name, other.name),
        conduct=conduct,
        move_timeout=move_timeout,
        sprt=test,
        luck_free=meter and LuckFree(*meter.result()),
        sealed=sealed,
        **vars(figures),
    )


def _played(
    schedule: Schedule,
    sides: Sequence[GuardedAgent],
    deals: range,
    jobs: Pool | None,
    advance: Advance,
    meter: Any = None,
) -> Iterator[Outcomes]:
    """The outcomes of each block of `deals`, played as `jobs`, or without any in this process."""
    if jobs is None:
        for some in blocks(len(deals), schedule.game.block_deals):
            outcomes = schedule.play_block(sides, deals[some.start : some.stop], meter, advance)
            if meter:
                meter.add(deal_scores(schedule.game, outcomes))
            yield outcomes
        return
    # Smaller blocks for slow agents, so that the workers share them and the progress bar moves.
    size = max(int(schedule.game.job_deals / max(side.slowdown for side in sides) ** 0.5), 1)
    parts = (deals[some.start : some.stop] for some in blocks(len(deals), size))
    jobs.expect(block_job(schedule, sides, deals).effort)
    while batch := [block_job(schedule, sides, each) for each in islice(parts, _JOBS_AT_ONCE)]:
        results = jobs.results(batch)
        for block in (Block.of(results[job]) for job in batch):
            for side, faults in zip(sides, block.faults, strict=True):
                side.faults += faults
            yield block.outcomes
