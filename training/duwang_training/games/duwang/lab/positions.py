"""Experiments on positions from real games: swapping one card, and trying every move."""

import numpy as np

from duwang_agents.duwang.network.value_estimator import ValueEstimator
from duwang_agents.sampling import pick
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.engine.cards import CARDS
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.legal import legal_actions
from duwang_env.duwang.engine.state import Decision
from duwang_env.duwang.game_batch import DuwangBatch, observe
from duwang_env.duwang.rules import packed
from duwang_training.games.duwang.lab.choices import KIND_OF, KINDS, STAGES, stages
from duwang_training.games.duwang.lab.samples import agent_of, played
from duwang_training.lab.counts import average, share
from duwang_training.lab.figures import POINTS, SHARE, figures_in
from duwang_training.lab.measured import Reading
from duwang_training.lab.players import Network
from duwang_training.stats.intervals import Estimate

TURNS = 4  # that a swapped position is played on for, before the critic values it
STAKE = 0.02  # a decision matters if its best and worst moves differ by this much in win chance
_DETERMINIZATIONS = 16
_POSITIONS_A_DEAL = 8
_CARDS = np.arange(CARDS)


@kernel
def _refresh_legal(games: np.ndarray, rules: np.ndarray) -> None:
    for row in range(len(games)):
        games[row].legal = legal_actions(games[row], rules[0])


def _one_of_each(cards: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random card of each set, as a set, which is empty if that one was."""
    members = cards[:, None] >> _CARDS & 1
    return cards & 1 << (members * (1 + random.random(members.shape))).argmax(axis=1)


def _chances(
    player: Network, game: GameSpec, states: np.ndarray, seed: int, turns: int
) -> np.ndarray:
    """Each mover's chance to win. The same seed gives each row the same luck every time."""
    rules = game.rules
    batch, agent = DuwangBatch(len(states), rules), agent_of(player, game)
    batch.states, rows, random = states.copy(), batch.rows, np.random.default_rng(seed)
    _refresh_legal(batch.states, packed(rules))
    until = states["turns_played"].astype(np.int64) + turns
    while len(rows := rows[((batch.states["turns_played"] < until) & ~batch.over)[rows]]):
        luck = random.random(len(states))[rows]
        batch.play(rows, pick(agent.probabilities(*batch.observe(rows)), luck))
    values = ValueEstimator(player["weights"], player["critic"]).values(batch, batch.rows)
    return (1 + values * (1 - 2 * states["mover"])) / 2


def card_worths(
    player: Network, game: GameSpec, seed: int, positions: int, turns: int = TURNS
) -> Reading:
    """The gain in win chance when a random card in hand trades places with one from the pile."""
    found, rules = played(player, game, seed, positions // _POSITIONS_A_DEAL), game.rules
    random = np.random.default_rng(seed)
    starts = (found.states["decision"] == Decision.MAIN) & (found.states["drank"] == 0)
    worths: dict[str, dict[str, Estimate | None]] = {}
    for index, stage in enumerate(STAGES):
        in_stage = starts & (stages(found.states, rules) == index)
        sample, luck = found.some(in_stage, positions // 3, random), derive(seed, stage)
        worths[stage] = dict.fromkeys(KINDS)
        if not len(states := sample.states):
            continue
        mine = np.arange(len(states)), states["mover"]
        # The opponent's deductions must stay true, so a traced card is swapped for another.
        given = _one_of_each(states["hand"][mine], random)
        traced = states["traced"][mine]
        alike = np.where(given & traced, traced, ~traced) & ~states["traced"][mine[0], 1 - mine[1]]
        as_dealt = _chances(player, game, states, luck, turns)
        for number, kind in enumerate(KINDS):
            of_kind = int((1 << _CARDS)[number == KIND_OF].sum())
            taken = _one_of_each(states["pile"] & of_kind & alike, random)
            possible = (taken != 0) & (given != 0)
            swapped, both = states.copy(), np.where(possible, given | taken, 0)
            swapped["hand"][mine] ^= both
            swapped["pile"] ^= both
            gains = (_chances(player, game, swapped, luck, turns) - as_dealt) * possible
            worths[stage][kind] = average(sample.by_deal(gains), sample.by_deal(possible), least=-1)
    return Reading(figures_in(POINTS, worths, "card_worth"))


def stakes(player: Network, game: GameSpec, seed: int, positions: int) -> Reading:
    """How often there is a choice at all, and how often it matters."""
    found, rules = played(player, game, seed, positions // _POSITIONS_A_DEAL), game.rules
    random = np.random.default_rng(seed)
    sample = found.some(np.ones(len(found.deals), np.bool_), positions, random)
    seen, masks = observe(sample.states, rules, np.arange(len(sample.deals)))
    chances = ValueEstimator(player["weights"], player["critic"]).chances_by_move(
        rules, seen, masks, _DETERMINIZATIONS, derive(seed, "worlds")
    )
    gaps = np.nanmax(chances, axis=1) - np.nanmin(chances, axis=1)
    decisions = sample.by_deal(np.ones(len(gaps)))
    rates = {
        "decisions_with_a_choice": share(
            sample.by_deal(np.isfinite(chances).sum(1) > 1), decisions
        ),
        "decisions_that_matter": share(sample.by_deal(gaps >= STAKE), decisions),
    }
    return Reading(figures_in(SHARE, rates))
