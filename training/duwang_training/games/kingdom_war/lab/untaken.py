"""Testing the moves that the players were offered and never took, by making a seat take them.

A *try* copies a game in which a seat passed such a move up. In one copy the seat makes it, aimed as
well as looking ahead can aim it, and in the other the move that it did make. Both go on for a round
with the same luck, a few times over, and the critic judges them.
"""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from duwang_agents import load
from duwang_agents.kingdom_war.search.lines import Line, Plan, Policy, play_on, policy_of
from duwang_agents.kingdom_war.search.lookahead import Critic, Lookahead
from duwang_agents.kingdom_war.search.novelty import Novelty
from duwang_agents.kingdom_war.search.simulation import BUDGET
from duwang_agents.search.guide import Guide
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.resampling import NoWorldError
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.schedule import blocks
from duwang_training.games.kingdom_war.lab.card_worth import priced
from duwang_training.games.kingdom_war.lab.offers import Move, Offer, OfferTally, moves_of
from duwang_training.games.kingdom_war.lab.trials import dealt, partners, play_out
from duwang_training.lab.arms import Arm
from duwang_training.lab.counts import Block, Counts
from duwang_training.lab.figures import POINTS, Figure
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.play_report import MoveUse, move_uses
from duwang_training.lab.players import Player, agent_for
from duwang_training.lab.work import Work
from duwang_training.stats.intervals import mean

# Of the report's games, for each deal that is played for the tries: the first, and any further.
_GAMES_A_DEAL, _FIRST_DEALS, _GAMES_A_FURTHER_DEAL = 25, 40, 100
_TRIES_A_DEAL, _MOST_OF_A_MOVE = 8, 3  # in all, and of each move
_DEALS_A_JOB = 20
_FEWEST_DEALS = 5  # behind a gain
_ROUNDS = 4  # for a try, each with other luck, since they cost less than aiming the move does
_WORLDS = 3  # in which a seat looks ahead, to tell whether it favours the move
TRIED = "moves tried"  # before the name of a figure, among a reading's counts
GAINS = ("gain", "favoured_gain")  # in all the tries, and in those where looking ahead favoured it


def untaken(found: Measured) -> dict[str, MoveUse]:
    """A report that prices cards is concerned only with their moves."""
    uses = list(move_uses(found).items())
    if cards := priced(found):
        own = {str(each) for each in moves_of(found.lab.game.content) if each.subject in cards}
        uses = [(name, use) for name, use in uses if name in own]
    return {name: use for name, use in uses if use.shunned or (use.offered and not use.chosen)}


def tested(arm: Arm, found: Measured) -> Work[list[Reading]]:
    if not (moves := untaken(found)):
        return []
    games, new = found.plan.games, _new_moves(found.lab.game.content)
    first = min(games // _GAMES_A_DEAL, _FIRST_DEALS)
    deals = first + (games - first * _GAMES_A_DEAL) // _GAMES_A_FURTHER_DEAL
    # A user's own moves matter most, so each has a share as if the others were not there.
    rivals = {name: len(new & moves.keys() if name in new else moves) for name in moves}
    shares = {name: min(_TRIES_A_DEAL / rivals[name], _MOST_OF_A_MOVE) for name in moves}
    # The chance of trying an offer spreads the tries over the whole of a game.
    chances = {name: min(shares[name] * games / use.offered, 1) for name, use in moves.items()}
    inputs = {"player": arm.players[0], "chances": chances}
    jobs = [
        arm.job(_tries, ("untaken",), 3 * len(part), deals=[part.start, part.stop], **inputs)
        for part in blocks(deals, _DEALS_A_JOB)
    ]
    counts, figures, tries = Counts((yield jobs) if jobs else ()), {}, {}
    for name, gain in ((name, gain) for name in moves for gain in GAINS):
        key = f"move.{name}.{gain}"
        made = counts[f"{key}.tries"] if jobs else np.zeros(0)
        is_known = np.count_nonzero(made) >= _FEWEST_DEALS
        figures[key] = Figure(POINTS, mean(counts[key], made) if is_known else None)
        tries[f"{TRIED} {key}"] = int(made.sum())
    return [Reading(figures, tries)]


def _new_moves(content: Content) -> set[str]:
    names = {each.name for each in Novelty(content).things}
    return {str(each) for each in moves_of(content) if each.subject in names}


class _Sampler(OfferTally):
    """It keeps copies of some games in which the moves are offered."""

    def __init__(self, games: int, chances: Mapping[str, float], seed: int) -> None:
        super().__init__(games)
        self._chances, self._random = chances, random.Random(seed)
        self._sampled = Counter[tuple[Game, Move]]()
        self.samples = defaultdict[Game, list[tuple[Move, Offer, Game]]](list)

    def note(self, game: Game, offer: Offer) -> None:
        for move in offer.plans:
            is_due = self._sampled[game, move] < 2 * _MOST_OF_A_MOVE
            if is_due and self._random.random() < self._chances.get(str(move), 0):
                self._sampled[game, move] += 1
                self.samples[game].append((move, offer, game.copy()))


def _holders(content: Content, names: Collection[str]) -> list[str]:
    """A general for each skill among the moves. Dealing it in gives a rare skill more tries."""
    moves = (each for each in moves_of(content) if str(each) in names)
    skills = {each.subject for each in moves if each.verb in ("skill", "choice")}
    able = [each for each in content.generals if partners(content, each)]
    return list({s.name: g.name for g in able for s in g.skills if s.name in skills}.values())


def _tries(
    player: Player, game: KingdomWarSpec, seed: int, deals: list[int], chances: dict[str, float]
) -> Block:
    own = _holders(game.content, _new_moves(game.content) & chances.keys())
    holders: list[Any] = _holders(game.content, chances) or [None]
    if own:  # in every other round of the seats
        holders = [each for pair in zip(itertools.cycle(own), holders) for each in pair]
    games = [dealt(game, seed, n, holders[n // game.seats % len(holders)]) for n in range(*deals)]
    sampler = _Sampler(len(games), chances, derive(seed, "samples", deals[0]))
    block: Block = defaultdict(lambda: np.zeros(len(games)), games=np.ones(len(games)))
    master, barred = load("master", game=game), Novelty(game.content).actions
    with agent_for(player, game) as agent, faults.reporting():
        play_out(games, agent, derive(seed, "agents", deals[0]), sampler)
        policy = policy_of(_guide(agent, master), derive(seed, "tries", deals[0]))
        for row, whole in enumerate(games):
            for move, offer, position in sampler.samples[whole]:
                if offer.is_taken(move, whole):
                    continue
                plans = (whole._moves[offer.number],), offer.plans[move]
                for gain, value in _try(position, *plans, policy, master.win_chances, barred):
                    block[f"move.{move}.{gain}"][row] += value
                    block[f"move.{move}.{gain}.tries"][row] += 1
    return dict(block)


def _guide(agent: AgentDriver, master: Any) -> Guide:
    """`master` plays on for an agent that needs more than an observation."""
    try:
        return Guide(agent.agent, agent.game, agent.name)
    except InputError:
        return Guide(master, agent.game)


def _try(
    game: Game, usual: Plan, starts: list[Plan], policy: Policy, critic: Critic, barred: np.ndarray
) -> list[tuple[str, float]]:
    """Each of the `GAINS` that it counts for. The seat aims in worlds, and so without peeking."""
    seat, table = game.player, game._table
    assert seat is not None

    def is_step(question: Question) -> bool:
        return question.kind not in ("nullify", "rescue")

    def world(number: int) -> Game:
        return game.resample(seat, derive(game.seed, "try", len(game._moves), number))

    try:
        look = Lookahead(world, policy, critic, is_step, barred)
        plans = list(look.explore(starts, look.turn))
        best = look.race(plans, look.turn, BUDGET, steps=max(map(len, plans)))
        # Over the turn, since what it did instead may only have put off another move.
        hoped = look.values([usual, best], _WORLDS, look.turn + 1).mean(axis=1)
    except NoWorldError:
        return []
    last_turn = table.turn + len(table.in_order) + 1
    lines = [
        Line(game, plan, last_turn, is_step, barred).with_luck(luck)
        for luck in (derive(game.seed, "luck", len(game._moves), each) for each in range(_ROUNDS))
        for plan in (usual, best)
    ]
    play_on(lines, policy)
    without, forced = critic([each.game for each in lines])[:, seat].reshape(-1, 2).mean(axis=0)
    is_favoured = hoped[1] > hoped[0]
    return [(gain, float(forced - without)) for gain in (GAINS if is_favoured else GAINS[:1])]
