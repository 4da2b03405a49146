"""A round robin, or a run up the ladder."""

import contextlib
import itertools
from collections import Counter
from pathlib import Path

import numpy as np

from duwang_agents import Agent
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spaces import ENVIRONMENT
from duwang_training.arena.block_store import BlockStore
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.match import DEFAULT_GAMES
from duwang_training.arena.round_robin import RoundRobin
from duwang_training.arena.scoring import deals_for, score, tallied
from duwang_training.arena.standings import Pairing, Standing, TournamentResult
from duwang_training.games.duwang import ladder as the_ladder
from duwang_training.jobs.pool import pool
from duwang_training.reports import render
from duwang_training.reports.results import run_folder
from duwang_training.stats.ratings import Pairs, cycles, ratings

ANCHOR, ANCHOR_RATING = "heuristic", 1000.0


def tournament(
    *agents: Agent | PathLike,
    out: PathLike | None = None,
    games: int | None = None,
    seed: int | None = None,
    rules: Rules | None = None,
    ladder: bool = False,
    records: bool = False,
    move_timeout: float | None = None,
    resume: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Play every pair on the same mirrored deals, `games` (2,000) a pair, and rate the agents.

    `heuristic` always takes part, and is rated 1000. With `ladder`, each agent plays the ladder's
    rungs instead, which fixes the games, seed and rules. Results go in the folder `out`.
    """
    if ladder:
        if (games, seed, rules) != (None, None, None):
            raise InputError("the ladder fixes the games, the seed and the rules; leave them out")
        games, seed = the_ladder.GAMES, the_ladder.SEED
    deals = deals_for(DEFAULT_GAMES if games is None else games)
    seed, rules = whole_number("seed", 0 if seed is None else seed, 0), checked_rules(rules)
    folder = run_folder(out, "tournament", resume=resume)

    with contextlib.ExitStack() as stack:
        field = [stack.enter_context(GuardedAgent(agent, move_timeout)) for agent in agents]
        pairs, fixed = _join_ladder(field) if ladder else _join_anchor(field)
        if not pairs:
            raise InputError(f"name at least one agent{f' besides {ANCHOR}' * (not ladder)}")
        names = _distinct([entrant.name for entrant in field])
        plan = {
            "environment": ENVIRONMENT,
            "agents": names,
            "agent files": [entrant.fingerprint() for entrant in field],
            "games": 2 * deals,
            "seed": seed,
            "rules": rules.changes(),
            "records": records,
            "move_timeout": move_timeout,
        }
        jobs = stack.enter_context(pool("playing", workers, ray, progress=progress))
        ledger = BlockStore(folder, plan, resume=resume)
        jobs.bar.say_how_to_resume(folder)
        scores, conduct = RoundRobin(field, names, rules, seed, records, ledger).play(
            pairs, deals, jobs
        )

    pairings = [
        Pairing(agents=(names[one], names[other]), **vars(score(tallied(by_deal))))
        for (one, other), by_deal in zip(pairs, scores, strict=True)
    ]
    standings = [
        Standing(names[index], index, rating, index in fixed, conduct[index])
        for index, rating in enumerate(
            ratings(pairs, scores.sum(2), fixed, derive(seed, "ratings"))
        )
    ]
    result = TournamentResult(
        rules=rules,
        seed=seed,
        agents=names,
        ladder=the_ladder.NAME if ladder else None,
        games=2 * deals,
        move_timeout=move_timeout,
        standings=sorted(standings, key=lambda standing: -standing.rating.value),
        pairings=pairings,
        cycles=[[names[index] for index in cycle] for cycle in _clear_cycles(pairs, pairings)],
        report=folder / "tournament.html",
    )
    _write(result, result.report)
    return result


def _join_anchor(field: list[GuardedAgent]) -> tuple[Pairs, dict[int, float]]:
    if ANCHOR not in [entrant.spec for entrant in field]:
        field.append(GuardedAgent(ANCHOR))
    anchor = [entrant.spec for entrant in field].index(ANCHOR)
    return list(itertools.combinations(range(len(field)), 2)), {anchor: ANCHOR_RATING}


def _join_ladder(field: list[GuardedAgent]) -> tuple[Pairs, dict[int, float]]:
    climbers, fixed = range(len(field)), {}
    for name, rating in the_ladder.RUNGS.items():
        fixed[len(field)] = rating
        field.append(GuardedAgent(name))
        field[-1].name = f"rung {name}"
    return list(itertools.product(climbers, fixed)), fixed


def _distinct(names: list[str]) -> list[str]:
    times = Counter(names)
    return [f"{name} #{index}" if times[name] > 1 else name for index, name in enumerate(names)]


def _clear_cycles(pairs: Pairs, pairings: list[Pairing]) -> list[list[int]]:
    """Only a win whose interval is clear of a half counts towards a cycle."""
    beats = np.zeros((np.max(pairs) + 1,) * 2, np.bool_)
    for (one, other), pairing in zip(pairs, pairings, strict=True):
        beats[one, other], beats[other, one] = (
            pairing.win_rate.low > 0.5,
            pairing.win_rate.high < 0.5,
        )
    return cycles(beats)


def _write(result: TournamentResult, page: Path) -> None:
    write_atomically(page.with_suffix(".json"), result.to_json())
    write_atomically(page, render("tournament.html", result=result))
