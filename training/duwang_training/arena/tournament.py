"""A round robin, or a run up the ladder."""

import contextlib
import dataclasses
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from duwang_agents.origins import game_for, mismatches
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import notice, one_of, whole_number
from duwang_env.core.files import PathLike, read_mapping, write_atomically
from duwang_env.core.installed import installed_games
from duwang_env.core.plugin import needed
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import LANGUAGES
from duwang_env.registry import GameLike
from duwang_training.arena.block_jobs import PLAYED_HERE, can_reuse, can_travel
from duwang_training.arena.block_store import BlockStore, Pair, stored_rules
from duwang_training.arena.calls import affordable_deals, seats_a_deal
from duwang_training.arena.deals import checked_opening
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.ladder import climb
from duwang_training.arena.rewards import RewardRange, reward_range
from duwang_training.arena.round_robin import (
    PairGames,
    pair_games,
    pair_lineups,
    pair_scores,
    pairing,
)
from duwang_training.arena.schedule import Schedule
from duwang_training.arena.scoring import deals_for, default_deals
from duwang_training.arena.standings import AnyPairing, Standing, TournamentResult
from duwang_training.arena.tournament_report import tournament_report
from duwang_training.jobs.pool import pool
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.keeping import set_aside
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.ratings import cycles, ratings

ANCHOR_RATING = 1000.0
_TEXT_LADDER_GAMES = 200
MAX_AGENTS, MAX_GAMES = 200, 10**8  # games in all, since every deal's result is kept


def tournament(
    *agents: AgentLike,
    out: PathLike | None = None,
    games: int | None = None,
    seed: int | None = None,
    game: GameLike | None = None,
    rules: object = None,
    ladder: bool = False,
    records: bool = False,
    move_timeout: float | None = None,
    trust: bool = False,
    opening_moves: int | None = None,
    resume: bool = False,
    lang: str = "en",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> TournamentResult:
    """Play every pair of agents on the same deals, and rate them by reward.

    The game's `heuristic`, or `random` if it has none, always takes part and is rated 1000.

    Args:
        *agents: Agents, or names for `duwang_agents.load`.
        out: A new or empty folder for the results. By default, one under `runs/`.
        games: For each pair: 2,000 by default, or 200 for each seat of a larger table. With
            `ladder` it is each agent's budget in all, which goes to the rungs that are nearest.
            With a text agent the default is about 1,000 calls a pair, or 200 games on the ladder.
        seed: Of the deals and the agents' choices; 0 by default.
        game: As for `match`.
        rules: The game's rules, or a dict of changes from its defaults.
        ladder: Play Duwang's fixed opponents instead, for a rating that compares with anyone's.
        records: Keep every game for replay.
        move_timeout: Seconds after which a move forfeits its game.
        trust: As for `match`.
        opening_moves: As for `match`.
        resume: Go on with the tournament in `out`. Games with your own code in them, which may
            have changed, are played again.
        lang: The report's language, "en" or "zh".
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to play on instead.
        progress: Show a progress bar.

    Returns:
        The standings and each pair's result, which are also written to `out`.

    Example:
        >>> result = tournament("random", "novice", games=100)
        >>> [each.agent for each in result.standings]
        ['heuristic', 'novice', 'random']
    """
    one_of("lang", lang, LANGUAGES)
    folder = run_folder(out, "tournament", resume=resume)
    if resume and not ladder and rules is None and game in (None, *installed_games()):
        rules = stored_rules(folder)
    spec = game_for(() if ladder else agents, game, rules)
    spec.notice_unused_rules()
    rungs = needed(spec, "the ladder", lambda plugin: plugin.ladder()) if ladder else None
    on_budget = ladder and games is not None
    if rungs:
        if (seed, rules) != (None, None) or spec.changes():
            raise InputError("the ladder fixes the seed and the rules; leave them out")
        games, seed = games if on_budget else rungs.games, rungs.seed
    if records and not spec.has_records:
        raise InputError(f"{spec.name} has no records to keep")
    whole_number("the number of agents", len(agents), 0, MAX_AGENTS)
    seed, games_a_deal = whole_number("seed", 0 if seed is None else seed, 0), pair_games(spec)
    opening_moves = checked_opening(spec, opening_moves)
    schedule = Schedule(spec, seed, pair_lineups(spec), trusted=trust, opening_moves=opening_moves)

    with contextlib.ExitStack() as stack:
        field = [stack.enter_context(GuardedAgent(agent, spec, move_timeout)) for agent in agents]
        pairs, fixed = (
            _join_ladder(field, spec, rungs.rungs) if rungs else _join_anchor(field, spec)
        )
        if not pairs:
            besides = "" if ladder else f" besides {field[-1].name}"
            raise InputError(f"name at least one agent{besides}")
        most = MAX_GAMES // len(pairs)
        deals = default_deals(spec) if games is None else deals_for(games, games_a_deal, most)
        if any(agent.text for agent in field):
            if ladder and not on_budget:
                on_budget, deals = True, _TEXT_LADDER_GAMES // games_a_deal
            elif games is None:
                sides = ([field[index] for index in pair] for pair in pairs)
                deals = min(affordable_deals(each, schedule.lineups, deals) for each in sides)
        names = _distinct([agent.name for agent in field])
        plan = {
            "environment": spec.environment,
            "agents": names,
            "agent files": [agent.fingerprint() for agent in field],
            "games": f"{games_a_deal * deals} in all" if on_budget else games_a_deal * deals,
            "seed": seed,
            "rules": spec.changes(),
            "content": spec.setup().get("content"),
            "records": records,
            "move_timeout": move_timeout,
            "trust": trust or None,  # None matches a plan that is older than this option
        }
        if (made_by := spec.setup().get("made_by")) and not (plan["content"] and spec.portable):
            plan["game"] = made_by  # nothing else tells two games of one class apart
        jobs = stack.enter_context(pool("playing", workers, ray, progress=progress))
        stack.enter_context(claimed(folder, resume=resume))
        store = BlockStore(folder, plan, schedule, resume=resume)
        jobs.bar.say_how_to_resume(folder)
        if (ray or (workers or 1) > 1) and not can_travel(field):
            notice(PLAYED_HERE)
        if resume and not can_reuse([agent for agent in field if not agent.text]):
            notice("games with your own code in them are played again, since it may have changed")
        for index, agent in enumerate(field):
            opponents = 1 if on_budget else sum(index in pair for pair in pairs)
            agent.announce(games=opponents * deals * seats_a_deal(schedule.lineups, 0))
        played = PairGames(field, schedule, store, jobs)
        if on_budget:
            fitted = _rated_on_budget(played, spec, len(agents), fixed, deals)
        else:
            fitted = _rated(played, spec, pairs, fixed, deals)

        outcomes, faults = played.outcomes(), played.faults()
        within = reward_range(spec, *outcomes.values())  # one for all, so that the scores compare
        pairs = list(outcomes)
        pairings = [
            pairing(spec, (names[one], names[other]), each, within)
            for (one, other), each in outcomes.items()
        ]
        standings = [
            Standing(names[index], index, rating, index in fixed, faults[index])
            for index, rating in enumerate(fitted)
        ]
        result = TournamentResult(
            game=spec,
            seed=seed,
            mismatches=mismatches([each.source or each.agent for each in field], spec),
            agents=names,
            ladder=rungs.name if rungs else None,
            games=games_a_deal * deals,
            on_budget=on_budget,
            move_timeout=move_timeout,
            opening_moves=opening_moves,
            mirrored=spec.follows_seed,
            cached_games=games_a_deal * played.cached_deals,
            reward_range=within,
            standings=sorted(standings, key=lambda standing: -standing.rating.value),
            pairings=pairings,
            cycles=[[names[index] for index in cycle] for cycle in _clear_cycles(pairs, pairings)],
            report=folder / "tournament.html",
            lang=lang,
        )
        report = tournament_report(result)
        result = dataclasses.replace(
            result, game=spec, findings=report.findings, summary=report.text()
        )
        _write(result, report.html())
    return result


def _rated(
    played: PairGames, game: GameSpec, pairs: list[Pair], fixed: dict[int, float], deals: int
) -> list[Estimate]:
    leads = played.play(pairs, range(deals))
    points = 2 * pair_scores(leads, reward_range(game, *played.outcomes().values()))
    # How hard an agent punishes random play says little of it: an equilibrium does not try.
    return ratings(pairs, points, fixed, players_of(game).anchor != "random")


def _rated_on_budget(
    played: PairGames, game: GameSpec, climbers: int, rungs: dict[int, float], deals: int
) -> list[Estimate]:
    def points(pairs: list[Pair], stage: range) -> np.ndarray:
        return 2 * pair_scores(played.play(pairs, stage), RewardRange(*game.reward_range))

    fixed = [Estimate(each, each, each) for each in rungs.values()]
    return [*climb(range(climbers), rungs, deals, points), *fixed]


def _write(result: TournamentResult, page: str) -> None:
    """If a finished tournament is resumed and its figures change, the earlier ones are kept."""
    path, earlier = result.report.with_suffix(".json"), None
    with contextlib.suppress(InputError):  # there is none, or it is damaged
        earlier = read_mapping(path)
    if earlier and earlier.get("pairings") != result.to_dict()["pairings"]:
        set_aside(path)
    write_atomically(path, result.to_json())
    write_atomically(result.report, page)


def _join_anchor(field: list[GuardedAgent], game: GameSpec) -> tuple[list[Pair], dict[int, float]]:
    anchor = players_of(game).anchor
    if anchor not in [agent.source for agent in field]:
        field.append(GuardedAgent(anchor, game))
    index = [agent.source for agent in field].index(anchor)
    return list(itertools.combinations(range(len(field)), 2)), {index: ANCHOR_RATING}


def _join_ladder(
    field: list[GuardedAgent], game: GameSpec, rungs: Mapping[str, float]
) -> tuple[list[Pair], dict[int, float]]:
    climbers, fixed = range(len(field)), {}
    for name, rating in rungs.items():
        fixed[len(field)] = rating
        field.append(GuardedAgent(name, game))
        field[-1].name = f"rung {name}"
    return list(itertools.product(climbers, fixed)), fixed


def _distinct(names: list[str]) -> list[str]:
    times = Counter(names)
    return [f"{name} #{index}" if times[name] > 1 else name for index, name in enumerate(names)]


def _clear_cycles(pairs: Sequence[Pair], pairings: Sequence[AnyPairing]) -> list[list[int]]:
    """Only a score whose interval is clear of a half counts towards a cycle."""
    beats = np.zeros((np.max(pairs) + 1,) * 2, np.bool_)
    for (one, other), each in zip(pairs, pairings, strict=True):
        beats[one, other], beats[other, one] = each.score.low > 0.5, each.score.high < 0.5
    return cycles(beats)
