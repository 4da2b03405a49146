"""A block of deals as a job, for local workers or a Ray cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from duwang_agents.loading import PackedAgent
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import Recorder, Schedule
from duwang_training.jobs.job import Job

PLAYED_HERE = (
    "games with your own code in them, a move timeout or luck cut out are played in this "
    "process, and not on workers or Ray"
)


@dataclass(frozen=True)
class Block:
    outcomes: Outcomes
    faults: list[FaultCounts]  # of each side
    records: Sequence[dict[str, Any]] = ()
    forfeited: Sequence[int] = ()  # places in `records`
    counts: Sequence[Any] = ()  # the `blocks` of the watcher that `counter` made

    @classmethod
    def of(cls, result: dict[str, Any], cached: bool = False) -> Self:
        """From a job's result, in which dataclasses have become mappings."""
        faults = [FaultCounts(**each) for each in result["faults"]]
        if cached:
            faults = [each._from_cache() for each in faults]
        outcomes = Outcomes(**result["outcomes"])
        return cls(outcomes, faults, result["records"], result["forfeited"], result["counts"])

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


def cache_notes(games: int) -> list[str]:
    return [f"{games:,} games came from the cache, and were not timed."] if games else []


def opened(side: GuardedAgent | PackedAgent, schedule: Schedule) -> GuardedAgent:
    if isinstance(side, PackedAgent):
        return GuardedAgent(side.open(schedule.game), schedule.game)
    return side


def _play(
    schedule: Schedule, sides: Sequence[Any], deals: list[int], records: bool, counter: Any
) -> Block:
    agents, recorder = [opened(side, schedule) for side in sides], Recorder() if records else None
    watcher: Any = counter() if counter else recorder
    outcomes = schedule.play_block(agents, range(*deals), watcher)
    faults = [agent.take_faults() for agent in agents]
    if recorder is None:
        return Block(outcomes, faults, counts=watcher.blocks if watcher else ())
    kept = [recorder.record(row) for row in range(outcomes.truncated.size)]
    return Block(outcomes, faults, kept, sorted(recorder.forfeited))


def block_job(
    schedule: Schedule,
    sides: Sequence[GuardedAgent],
    deals: range,
    records: bool = False,
    counter: Callable[[], Any] | None = None,
) -> Job:
    travels = can_travel(sides)
    inputs = {
        "schedule": schedule,
        "sides": [side.packed for side in sides] if travels else sides,
        "deals": [deals.start, deals.stop],
        "records": records,
        "counter": counter,
    }
    effort = len(deals) * len(schedule.lineups) * schedule.game.seconds_a_game
    effort *= max(side.slowdown for side in sides)
    return Job(
        _play, inputs, effort, travels, lambda result: Block.of(result).clean, can_reuse(sides)
    )
