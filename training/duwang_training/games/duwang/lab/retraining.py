"""The job that adapts a trained network to new rules, and to restrictions."""

import dataclasses

import numpy as np
from scipy.special import expit, logit

from duwang_agents.duwang.network.architecture import network_agent
from duwang_agents.duwang.network.moves import MOVE_OF
from duwang_agents.duwang.rule_range import Variant
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.engine.cards import ACTIONS, STRIKE_CARDS, STRIKES
from duwang_env.duwang.game_batch import observe
from duwang_training.games.duwang.encoding import VariedEncoding
from duwang_training.games.duwang.lab.samples import played
from duwang_training.games.duwang.lab.tally import mechanics_of
from duwang_training.games.duwang.learner import DuwangLearner
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import RESTRICTED_SHARE, all_steps
from duwang_training.ppo.in_process import train_network
from duwang_training.ppo.settings import Settings

# A network that has met the rules needs only a light touch, and more would be noise.
FAMILIAR = Settings(
    games=1024,
    minibatch=4096,
    learning_rate=3e-4,
    matrix_learning_rate=7e-4,
    entropy_start=0.008,
    entropy_end=0.002,
)
# One that has not must explore, and a high entropy weight also brings it nearer to equilibrium.
UNFAMILIAR = Settings(
    games=512,
    minibatch=2048,
    learning_rate=6e-4,
    matrix_learning_rate=2e-3,
    entropy_start=0.06,
    entropy_end=0.01,
)
USUAL_DECISIONS = 160  # in a game under the author's rules
_FLOOR, _NEAR_THE_FLOOR = 0.05, 0.045  # of the times that a move is legal
_SAMPLE_DEALS, _ENOUGH_POSITIONS, _MOST_REOPENINGS = 64, 20_000, 6
_MOST_ENTROPY_FACTOR = 4


def _lift(odds: np.ndarray) -> float:
    """What must be added to the logits for these probabilities to average the floor."""
    from scipy.optimize import brentq  # slow to import

    if odds.mean() >= _FLOOR:
        return 0.0
    logits = logit(odds.astype(float).clip(1e-40, 1 - 1e-9))
    return brentq(lambda lift: expit(logits + lift).mean() - _FLOOR, -1, 100)


def reopened(network: Network, game: GameSpec, seed: int) -> Network:
    """A move that is never tried is never found to be good, so each gets a least share.

    Raising one changes the positions that arise: a finisher has no chance until combos are played,
    and then hands hold fewer combos. So it repeats on new games until the shares hold.
    """
    weights, rules, deals = network["weights"], game.rules, _SAMPLE_DEALS
    # The strikes' outputs are shared with every other use of a strike.
    mechanics = [each for each in mechanics_of(rules).values() if not each.actions & STRIKES]
    for number in range(_MOST_REOPENINGS):
        player = Network(weights=weights, critic={})
        states = played(player, game, derive(seed, "reopened", number), deals).states
        agent, lowest = network_agent(weights, rules), 1.0
        lifts = np.zeros_like(weights["other_logits.bias"])
        for decision, actions in mechanics:
            legal = (states["decision"] == decision) & (states["legal"] & actions != 0)
            if len(rows := np.flatnonzero(legal)):
                chosen = np.flatnonzero(actions >> np.arange(ACTIONS) & 1)
                odds = agent.probabilities(*observe(states, rules, rows))[:, chosen].sum(axis=1)
                output = MOVE_OF[chosen[0]] - STRIKE_CARDS  # combos and potions share one
                lifts[output], lowest = max(lifts[output], _lift(odds)), min(lowest, odds.mean())
        weights = {**weights, "other_logits.bias": weights["other_logits.bias"] + lifts}
        if lowest > _NEAR_THE_FLOOR:
            break
        if len(states) < _ENOUGH_POSITIONS:  # a deep move has few chances
            deals *= 2
    return Network(weights=weights, critic=network["critic"])


def exploring(network: Network, game: GameSpec, seed: int) -> Settings:
    """For unfamiliar rules, with a higher entropy weight the shorter their games are.

    Each move of a short game decides more of the result, so at the usual weight its players
    stop exploring early, and the costs come out too low.
    """
    decisions = len(played(network, game, seed, _SAMPLE_DEALS).states) / (2 * _SAMPLE_DEALS)
    factor = float(np.clip(np.sqrt(USUAL_DECISIONS / decisions), 1, _MOST_ENTROPY_FACTOR))
    return dataclasses.replace(
        UNFAMILIAR,
        entropy_start=factor * UNFAMILIAR.entropy_start,
        entropy_end=factor * UNFAMILIAR.entropy_end,
    )


def retrain(game: GameSpec, request: Retraining) -> Network:
    """One network learns the free game, and meanwhile each of the restricted ones."""
    start, seed = request.network, request.seed
    free = request.seatings or [game]
    # Among seatings, costs are measured in the mirrors.
    mirrors = [each for each in free if len(set(each.rules.characters)) == 1] or free
    if request.unfamiliar and request.first:
        for each in mirrors:
            start = reopened(start, each, seed)
    settings = exploring(start, free[0], seed) if request.unfamiliar else FAMILIAR
    restricted = [Variant(each.rules, name) for each in mirrors for name in request.mechanics]
    variants = [Variant(each.rules) for each in free] * RESTRICTED_SHARE.denominator * len(mirrors)
    variants += restricted * RESTRICTED_SHARE.numerator * len(free)
    encoding = VariedEncoding(variants, settings.games, seed)
    steps = all_steps(request.steps, len(request.mechanics))
    return Network(**train_network(DuwangLearner(game), steps, seed, start, settings, encoding))
