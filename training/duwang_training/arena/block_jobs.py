"""A block of deals as a job, for local workers or a Ray cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from duwang_agents.loading import PackedAgent
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import Advance, Recorder, Schedule, Watcher
from duwang_training.jobs.job import Job

PLAYED_HERE = (
    "games with your own agents in them, a move timeout, luck cut out or a game that ignores its "
    "seed or cannot be pickled are played in this process, and not on workers or Ray"
)


@dataclass(frozen=True)
class Block:
    outcomes: Outcomes
    faults: list[FaultCounts]  # of each side
    records: Sequence[dict[str, Any]] = ()
    forfeited: Sequence[int] = ()  # places in `records`
    cached: bool = False

    @classmethod
    def played(
        cls,
        schedule: Schedule,
        sides: Sequence[GuardedAgent],
        deals: range,
        watcher: Watcher | None = None,
        advance: Advance = lambda deals: None,
    ) -> Self:
        outcomes = schedule.play_block(sides, deals, watcher, advance)
        faults = [side.take_faults() for side in sides]
        if not isinstance(watcher, Recorder):
            return cls(outcomes, faults)
        records = [watcher.record(row) for row in range(outcomes.truncated.size)]
        return cls(outcomes, faults, records, sorted(watcher.forfeited))

    @classmethod
    def of(cls, result: dict[str, Any], cached: bool = False) -> Self:
        """From a job's result, in which dataclasses have become mappings."""
        faults = [FaultCounts(**each) for each in result["faults"]]
        if cached:  # the time was another run's, perhaps on another machine
            faults = [replace(each, seconds=0.0, cached_moves=each.moves) for each in faults]
        outcomes = Outcomes(**result["outcomes"])
        return cls(outcomes, faults, result["records"], result["forfeited"], cached)

    @property
    def clean(self) -> bool:
        """A forfeit may come of a passing fault, so a block with one is never reused."""
        return not any(each.forfeits for each in self.faults)


def can_travel(sides: Sequence[GuardedAgent]) -> bool:
    """Whether a worker could play these agents' games."""
    return all(side.packed and side.game.portable and not side.move_timeout for side in sides)


def can_reuse(sides: Sequence[GuardedAgent]) -> bool:
    """Whether these agents' games may be used again. A user's code can change unseen."""
    return all(
        side.packed and not side.packed.runs_user_code and side.game.fingerprint() for side in sides
    )


def _play(
    schedule: Schedule, sides: Sequence[GuardedAgent | PackedAgent], deals: list[int], records: bool
) -> Block:
    game = schedule.game
    agents = [GuardedAgent(s.open(game), game) if isinstance(s, PackedAgent) else s for s in sides]
    return Block.played(schedule, agents, range(*deals), Recorder() if records else None)


def block_job(
    schedule: Schedule, sides: Sequence[GuardedAgent], deals: range, records: bool = False
) -> Job:
    travels = can_travel(sides)
    inputs = {
        "schedule": schedule,
        "sides": [side.packed for side in sides] if travels else sides,
        "deals": [deals.start, deals.stop],
        "records": records,
    }
    effort = len(deals) * len(schedule.lineups) * schedule.game.seconds_a_game
    effort *= max(side.slowdown for side in sides)
    return Job(
        _play, inputs, effort, travels, lambda result: Block.of(result).clean, can_reuse(sides)
    )
