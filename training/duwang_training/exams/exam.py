"""Judging an agent by its moves in a set of positions, with one question for each."""

import contextlib
import os
from pathlib import Path

from duwang_agents.loading import packed_agent
from duwang_agents.origins import game_for, mismatches
from duwang_agents.players import players_of
from duwang_agents.search.guide import Guide
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import one_of, whole_number
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import LANGUAGES
from duwang_env.registry import GameLike
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.exams.exact import exact_positions
from duwang_training.exams.extensions import Syllabus, syllabus_of
from duwang_training.exams.marking import Marker
from duwang_training.exams.playouts import Playouts
from duwang_training.exams.positions import (
    MAX_POSITIONS,
    Method,
    PositionSet,
    read_set,
    set_of,
)
from duwang_training.exams.results import ExamResult, exam_result
from duwang_training.jobs import progress as progress_bar
from duwang_training.jobs.pool import Pool, pool
from duwang_training.lab.exact import is_small
from duwang_training.reports.folders import claimed
from duwang_training.solver.size import checked_root

DEFAULT_POSITIONS, DEFAULT_PLAYOUTS = 1000, 256
_FEWEST_POSITIONS, _MOST_PLAYOUTS = 10, 10_000
_MOST_SECONDS = 3600  # of playouts that were not asked for by number


def exam(
    agent: AgentLike,
    *,
    positions: int | None = None,
    seed: int | None = None,
    game: GameLike | None = None,
    rules: object = None,
    exact: bool | None = None,
    examiner: PathLike | None = None,
    playouts: int | None = None,
    position_set: PathLike | None = None,
    move_timeout: float | None = None,
    out: PathLike | None = None,
    lang: str = "en",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> ExamResult:
    """Ask an agent for one move in each of a set of positions, and measure what it gives up.

    Under its default rules Duwang has a standard set. Other rules, or any of `seed`, `exact`,
    `examiner` and `playouts`, make a fresh one.

    Args:
        agent: An agent, or a name for `duwang_agents.load`.
        positions: How many to ask; 1,000 by default, or all of a stored set.
        seed: Of a fresh set, and the agent's choices; 0 by default.
        game: As for `match`. It must be small enough to solve, or be one that `search` plays.
        rules: The game's rules, or a dict of changes from its defaults.
        exact: Whether to value the moves by solving the game, or by playouts. By default they are
            exact in a small game, unless `examiner` or `playouts` is given.
        examiner: The name of the agent that plays the playouts. In our games it is `master`.
        playouts: For each move; 256 by default.
        position_set: A `positions.json` from an earlier exam, to ask in place of a fresh set.
        move_timeout: Seconds after which a move counts as the worst.
        out: A new or empty folder, for `exam.json` and `positions.json`.
        lang: The report's language, "en" or "zh".
        workers: Local processes to make a set; by default, one a core.
        ray: The address of a Ray cluster to make it on instead.
        progress: Show progress bars.

    Returns:
        The agent's mean `loss`, by kind of decision and beside our agents', and its worst mistakes.

    Example:
        >>> result = exam("adept")
        >>> result.loss.high < result.peers["random"].loss.low
        True
    """
    one_of("lang", lang, LANGUAGES)
    if positions is not None:
        positions = whole_number("positions", positions, _FEWEST_POSITIONS, MAX_POSITIONS)
    spec = game_for([agent, examiner], game, rules)
    spec.notice_unused_rules()
    fresh = {"seed": seed, "exact": exact, "examiner": examiner, "playouts": playouts}
    asked_for = [name for name, each in fresh.items() if each is not None]
    paper = None
    if position_set is not None:
        if asked_for:
            raise InputError(f"{asked_for[0]} is for a fresh set; it does not go with position_set")
        paper, spec = read_set(position_set, spec, own_rules=rules is None and not spec.changes())
        whole_number("positions, from this set,", positions or 1, 1, len(paper.positions))
    elif (standard := syllabus_of(spec).standard) and not (asked_for or spec.changes()):
        paper, _ = read_set(standard, spec, own_rules=False)
        paper = paper if (positions or 0) <= len(paper.positions) else None
    if paper and positions and positions < len(paper.positions):  # they are in a random order
        paper = set_of(spec, paper.seed, paper.method, paper.positions[:positions])
    seed, count = whole_number("seed", seed or 0, 0), positions or DEFAULT_POSITIONS
    syllabus = syllabus_of(spec)
    valuing = None if paper else _valuing(spec, syllabus, count, exact, examiner, playouts)

    with contextlib.ExitStack() as stack:
        examinee = stack.enter_context(GuardedAgent(agent, spec, move_timeout))
        examinee.reset(0)  # one that refuses these rules says so before the long part
        if out is not None:
            stack.enter_context(claimed(Path(out)))
        if not paper:
            with pool("making the positions", workers, ray, progress=progress) as jobs:
                paper = _fresh_set(spec, seed, count, valuing, jobs)
        marker = Marker(spec, paper, syllabus)
        peers = {name: marker.ask(_peer(name, spec)) for name in _peer_names(spec, syllabus)}
        examinee.announce(moves=len(marker.rows))
        with progress_bar.bar(f"asking {examinee.name}", len(marker.rows), shown=progress) as bar:
            answers = marker.ask(examinee, bar.advance)
        unfit = mismatches([agent, valuing and valuing.examiner], spec)
        result = exam_result(marker, syllabus, examinee, answers, peers, unfit, lang)
        if out is not None:  # only now, since the set holds the answers
            write_atomically(Path(out, "positions.json"), paper.to_json())
            write_atomically(Path(out, "exam.json"), result.to_json())
    return result


def _valuing(
    game: GameSpec,
    syllabus: Syllabus,
    count: int,
    exact: bool | None,
    examiner: PathLike | None,
    playouts: int | None,
) -> Playouts | None:
    """None stands for exact values."""
    if not game.follows_seed:
        raise InputError(f"{game.name} ignores its seed, so its positions cannot be set up again")
    by_playouts = examiner is not None or playouts is not None
    if exact and by_playouts:
        raise InputError("examiner and playouts do not go with exact, which solves the game")
    if exact:
        checked_root(game, None)  # which says why it cannot be solved
    if exact or (exact is None and not by_playouts and is_small(game)):
        return None
    unsolved = f"{game.name} has no exam: it is not a small game that can be solved"
    if by_playouts or exact is False:
        unsolved = f"{game.name} has no exam by playouts"
    if not game.can_resample:
        raise InputError(f"{unsolved}, and it cannot redraw what a player does not see")
    if not isinstance(name := examiner or syllabus.examiner, str | os.PathLike):
        raise InputError(
            f"{unsolved}, and it has no best player to value the moves; name one as examiner, "
            "such as the folder of a run of train"
        )
    packed = packed_agent(name := os.fspath(name), game)
    if packed and players_of(game).is_slow(packed.rest):
        raise InputError(f"{name} searches, so it is too slow to be the examiner; name a network")
    Guide(name, game)  # which refuses one that needs more than observations
    # The horizon was checked only for the game's own examiner, under rules that it has met.
    horizon = None if name != syllabus.examiner or mismatches([name], game) else syllabus.horizon
    tries = DEFAULT_PLAYOUTS if playouts is None else playouts
    tries = whole_number("playouts", tries, 2, _MOST_PLAYOUTS)
    valuing = Playouts(game, name, tries, horizon)
    if playouts is None and (seconds := valuing.seconds(count)) > _MOST_SECONDS:
        raise InputError(
            f"{count:,} positions of {game.name}, with {tries} playouts of each move, would take "
            f"{seconds / 3600:.0f} hours or more of one core; give positions and playouts"
        )
    return valuing


def _fresh_set(
    game: GameSpec, seed: int, count: int, valuing: Playouts | None, jobs: Pool
) -> PositionSet:
    if not valuing:
        return set_of(game, seed, Method(), exact_positions(game, seed, count, jobs))
    method = Method(examiner=valuing.examiner, playouts=valuing.playouts, horizon=valuing.horizon)
    return set_of(game, seed, method, valuing.positions(seed, count, jobs))


def _peer_names(game: GameSpec, syllabus: Syllabus) -> list[str]:
    return list(dict.fromkeys(["random", players_of(game).baseline, *syllabus.peers]))


def _peer(name: str, game: GameSpec) -> GuardedAgent:
    """Unpacked, it does not announce that the rules are new to it."""
    packed = packed_agent(name, game)
    return GuardedAgent(packed.open(game) if packed else name, game)
