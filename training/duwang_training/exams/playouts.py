"""Valuing moves by the examiner's playouts, in worlds that fit what the mover sees."""

import dataclasses
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from duwang_agents.loading import PackedAgent, packed_agent
from duwang_agents.players import players_of
from duwang_agents.sampling import pick_evenly
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Decision
from duwang_env.core.driver import AgentLike, Resampler
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.schedule import blocks
from duwang_training.exams.drawing import CANDIDATES, by_stake, candidates, distinct_moves
from duwang_training.exams.extensions import syllabus_of
from duwang_training.exams.positions import Position, reached
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool

_RANDOM_MOVES = 0.05  # their share in the games that positions come from
_GLANCE_PLAYOUTS, _GLANCE_HORIZON = 4, 2  # for a candidate's stake
_MARGIN = 1.5  # standard errors
_USUAL_MOVES = 3  # in a position
_POSITIONS_A_JOB = 20
_HORIZON_SHARE = 0.1  # of a whole game's cost
_Player = PackedAgent | AgentLike


def _guide(player: _Player, game: GameSpec, seed: int) -> Guide:
    guide = Guide(player.open(game) if isinstance(player, PackedAgent) else player, game)
    guide.reset(game.rules, seed % 2**31)
    return guide


def played_out(
    game: GameSpec,
    seed: int,
    positions: list[Position],
    guide: Guide,
    playouts: int,
    horizon: int | None,
) -> list[np.ndarray]:
    """For each position, the mover's results from 0 to 1, by legal action and playout.

    All of a position's moves are tried in the same worlds, with the same luck.
    """
    batch, rollouts = (
        reached(game, seed, positions),
        syllabus_of(game).rollouts(game, guide, horizon),
    )
    seen, masks = batch.observe(np.arange(len(positions)))
    move_of, (low, high) = players_of(game).architecture.move_of, game.reward_range
    distinct, results = distinct_moves(game, masks), []
    resample = cast(Resampler, batch.resample)  # the examiner is ours, so it needs no guard
    for row, position in enumerate(positions):
        # A glance has other luck than the valuation, which would otherwise inherit its errors.
        luck = derive(seed, f"{playouts} playouts to {horizon}", position.deal, len(position.moves))
        actions = np.flatnonzero(distinct[row])
        trials = rollouts.start(Decision(seen[row], resample, row, luck), actions, playouts)
        rewards = dict(zip(move_of[actions], rollouts.values(trials), strict=True))
        by_action = np.array([rewards[move] for move in move_of[masks[row] != 0]])
        results.append((by_action - low) / (high - low or 1))
    return results


def best_value(results: np.ndarray, favourite: int) -> float:
    """The largest of noisy means is too high. So each half of the playouts picks the best move,
    and the other half values it. Noise alone would often pick a worse move than the examiner's
    `favourite`, so another must clearly lead that."""

    def picked(half: np.ndarray) -> int:
        leads = half - half[favourite]
        sure = leads.mean(axis=1) - _MARGIN * leads.std(axis=1) / half.shape[1] ** 0.5
        return int(sure.argmax())

    first, second = np.array_split(results, 2, axis=1)
    return float(first[picked(second)].mean() + second[picked(first)].mean()) / 2


def _draw(
    game: GameSpec, seed: int, count: int, examiner: _Player, sources: list[_Player], glance: bool
) -> list[Position]:
    """Each seat of each game is one of `sources`. Without a `glance` at the stakes, all decisions
    are as likely."""
    random, batch = np.random.default_rng(derive(seed, "positions")), game.batch(count)
    guides = [_guide(each, game, seed) for each in sources]
    seated = random.integers(len(guides), size=(count, game.seats))

    def choose(rows: np.ndarray) -> np.ndarray:
        (seen, masks), uniforms = batch.observe(rows), random.random(len(rows))
        actions, movers = pick_evenly(masks != 0, uniforms), seated[rows, batch.movers(rows)]
        deliberate = random.random(len(rows)) >= _RANDOM_MOVES
        for number, guide in enumerate(guides):
            if (own := deliberate & (movers == number)).any():
                actions[own] = guide.moves(seen[own], masks[own], uniforms[own])
        return actions

    most = CANDIDATES * count if glance else count
    found = candidates(batch, game, count, seed, choose, most, random)
    if not glance:
        return found
    guide = _guide(examiner, game, seed)
    glanced = played_out(game, seed, found, guide, _GLANCE_PLAYOUTS, _GLANCE_HORIZON)
    return by_stake(found, np.array([np.ptp(each.mean(axis=1)) for each in glanced]), count, random)


def valued(
    game: GameSpec,
    seed: int,
    positions: list[Position],
    examiner: _Player,
    playouts: int,
    horizon: int | None,
) -> list[Position]:
    guide, rows = _guide(examiner, game, seed), np.arange(len(positions))
    results = played_out(game, seed, positions, guide, playouts, horizon)
    seen, masks = reached(game, seed, positions).observe(rows)
    if guide.has_policy:
        odds = guide.probabilities(seen, masks)
        move_of = players_of(game).architecture.move_of  # equal actions share their move's odds
        favourites = (odds @ (move_of[:, None] == move_of) * masks).argmax(axis=1)
    else:
        favourites = guide.moves(seen, masks, np.zeros(len(rows)))
    return [
        dataclasses.replace(
            position,
            values=each.mean(axis=1).round(5).tolist(),
            best=round(best_value(each, int(mask[:favourite].sum())), 5),
        )
        for position, each, mask, favourite in zip(
            positions, results, masks, favourites, strict=True
        )
    ]


@dataclass(frozen=True)
class Playouts:
    """A way to make a set."""

    game: GameSpec
    examiner: str
    playouts: int  # of each move
    horizon: int | None

    def seconds(self, positions: int) -> float:
        """Roughly, on one core. A playout begins halfway through a game, on average."""
        share = _HORIZON_SHARE if self.horizon else 0.5
        return positions * _USUAL_MOVES * self.playouts * share * self.game.seconds_a_game

    def positions(self, seed: int, count: int, jobs: Pool) -> list[Position]:
        game, names = self.game, [self.examiner, *syllabus_of(self.game).sources]
        packed = [packed_agent(name, game) for name in names]
        examiner, *sources = (each or name for each, name in zip(packed, names, strict=True))
        travels = game.portable and all(packed)
        reusable = all(each and not each.runs_user_code for each in packed)
        how: dict[str, Any] = {"pure": travels, "cached": reusable and bool(game.fingerprint())}
        common = {"game": game, "seed": seed, "examiner": examiner}
        drawing = {"count": count, "sources": sources or [examiner], "glance": bool(self.horizon)}
        jobs.expect(self.seconds(count) + count * game.seconds_a_game)
        ((_, drawn),) = jobs.run([Job(_draw, common | drawing, count * game.seconds_a_game, **how)])
        common |= {"playouts": self.playouts, "horizon": self.horizon}
        valuing = []
        for part in blocks(len(drawn), _POSITIONS_A_JOB):
            inputs = common | {"positions": [Position(**drawn[at]) for at in part]}
            valuing.append(Job(valued, inputs, self.seconds(len(part)), **how))
        done = jobs.results(valuing)
        return [Position(**each) for job in valuing for each in done[job]]
