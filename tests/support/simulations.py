"""Data with known truths, for every interval that we report.

Run this file for the table in docs/arena.md. A scene takes a generator and a size, and gives
pairs of an interval and the truth that it should hold.
"""

import itertools
import sys
from functools import partial

import numpy as np

from duwang_training.arena.ladder import climb
from duwang_training.games.duwang.ladder import RUNGS
from duwang_training.stats import sprt
from duwang_training.stats.intervals import Estimate, bounded_mean, contrast, mean, rate
from duwang_training.stats.ratings import ratings
from duwang_training.stats.seed_estimates import SeedEstimate


def luck(random, shape, linked):
    """Uniform numbers, by deal first. In a `linked` share of deals, all games get the same one."""
    drawn = random.random(shape)
    alike = random.random(shape[0]) < linked
    drawn[alike] = random.random(alike.sum()).reshape(-1, *[1] * (len(shape) - 1))
    return drawn


def win_rate(truth, linked, random, deals):
    return [(rate((luck(random, (deals, 2), linked) < truth).mean(axis=1)), truth)]


def mostly_split(random, deals):
    """The cards decide nine deals in ten, so each agent wins one of their two games."""
    return [(rate(random.choice([0, 0.5, 1], deals, p=[0.02, 0.9, 0.08])), 0.53)]


def share_of_decisions(truth, random, deals):
    trials = 1 + random.poisson(8, deals)
    return [
        (rate(random.binomial(trials, random.beta(4 * truth, 4 - 4 * truth, deals)), trials), truth)
    ]


def count(draw, truth, random, deals):
    counts = draw(random, deals)
    return [(mean(counts), truth)] * int(counts.any())  # with none, a report gives no mean


def mean_length(random, deals):
    chains = 1 + random.poisson(3, deals)
    return [(mean(chains + random.negative_binomial(chains, 0.6), chains), 1 / 0.6)]


def reward(values, chances, random, deals):
    drawn = random.choice(values, (deals, 2), p=chances).mean(axis=1)
    return [(bounded_mean(drawn, -13, 13), np.dot(values, chances))]


def table(part, ours, theirs, seats, linked, random, deals):
    own = luck(random, (deals, seats), linked)
    usual = np.where(random.random((deals, 1)) < linked, own, random.random((deals, seats)))
    found = contrast((own < ours).sum(axis=1), (usual < theirs).sum(axis=1), seats)[part]
    return [(found, (ours - theirs, ours / theirs)[part])] * (found is not None)


def lower_bound(truth, random, deals):
    ((found, _),) = win_rate(truth, 0.3, random, deals)
    return [(Estimate(0, max(found.low - 0.5, 0), 1), max(truth - 0.5, 0))]


def over_seeds(random, seeds, spread):
    chances = 0.5 + random.normal(0, spread, seeds)
    won = random.binomial(400, chances.clip(0, 1))
    return SeedEstimate.over([rate([1, 0], repeats=[each, 400 - each]) for each in won], 0, 1)


def seed_mean(spread, random, seeds):
    return [(over_seeds(random, seeds, spread).interval(), 0.5)]


def seed_difference(spread, other, random, seeds):
    return [((over_seeds(random, seeds, spread) - over_seeds(random, seeds, other)).interval(), 0)]


def tournament(planted, rungs, seats, linked, random, deals):
    """The first `rungs` agents are fixed. If there are several, they do not meet each other."""
    planted, agents = np.array(planted), range(len(planted))
    pairs = [pair for pair in itertools.combinations(agents, 2) if pair[1] >= rungs]
    first, second = planted[np.array(pairs).T]
    chances = 1 / (1 + 10 ** ((second - first) / 400))[:, None]
    drawn = luck(random, (deals, len(pairs), 2 * seats if seats > 2 else 2), linked)
    if seats == 2:
        points = (drawn < chances).sum(axis=2)
    else:  # each one's win rate when alone; half their gap is the score's distance from 1/2
        both = 2 * chances * (1 - chances)
        ours, theirs = (
            np.maximum(2 * chances - 1, 0) + both / 2,
            np.maximum(1 - 2 * chances, 0) + both / 2,
        )
        points = 1 + (drawn[..., :seats] < ours).mean(2) - (drawn[..., seats:] < theirs).mean(2)
    found = ratings(pairs, points.T.astype(float), dict(enumerate(planted[:rungs].tolist())))
    return list(zip(found[rungs:], planted[rungs:], strict=True))


def on_a_budget(truth, linked, split, random, deals):
    """In a `split` share of deals, the luck that helps in one seat hurts in the other."""
    rungs = dict(enumerate(RUNGS.values(), 1))

    def play(pairs, stage):
        drawn = luck(random, (len(stage), 2), linked)
        drawn[:, 1] = np.where(random.random(len(stage)) < split, 1 - drawn[:, 0], drawn[:, 1])
        return (drawn < 1 / (1 + 10 ** ((rungs[pairs[0][1]] - truth) / 400))).sum(axis=1)

    return [(climb([0], rungs, deals, play)[0], truth)]


def stopped_early(truth, seats, random, deals):
    """The interval at the moment when the sequential test stops."""
    steps = 2 if seats == 2 else 2 * seats
    scores, counts = np.arange(steps + 1) / steps, 0
    for block in sprt.growing_blocks(deals, 2048):
        won = (luck(random, (len(block), steps), 0.3) < truth).sum(axis=1)
        counts += np.bincount(won, minlength=steps + 1)
        interval = sprt.anytime_interval(scores, counts)
        if sprt.verdict(interval, 0.01) != "undecided":
            break
    return [(interval, truth)]


_COUNTS = [
    (lambda random, n: random.poisson(20, n), 20),
    (lambda random, n: random.poisson(0.5, n), 0.5),
    (lambda random, n: random.geometric(0.1, (n, 2)).sum(axis=1), 20),
    (lambda random, n: random.negative_binomial(1, 0.5, n), 1),
    (lambda random, n: 50 - random.poisson(0.1, n), 49.9),
]
_POKER = [
    ([-13, -5, -1, 1, 5, 13], [0.02, 0.13, 0.35, 0.3, 0.15, 0.05]),
    ([-1, 1, 13], [0.6, 0.38, 0.02]),
    ([-13, 1], [0.05, 0.95]),
]
_TABLES = [
    (ours, theirs, seats, linked)
    for ours, theirs, seats in [(0.9, 0.3, 3), (0.4, 0.3, 3), (0.05, 0.35, 5), (0.4, 0.4, 8)]
    for linked in (0, 0.8)
]
_FIELDS = [[1000, 1000], [1000, 1400], [1000, 1150, 700, 1040], [1000, 1259, 1088, 780, 253]]
_RATES = list(itertools.product([0.5, 0.7, 0.9, 0.98], [0, 0.8]))
DEALS, SEEDS = (2, 5, 12, 30, 100, 500), (2, 3, 4, 5, 10, 30)
SCENES = {
    "win rate": [*(partial(win_rate, *each) for each in _RATES), mostly_split],
    "share of decisions": [partial(share_of_decisions, truth) for truth in (0.5, 0.25, 0.03)],
    "mean count": [*(partial(count, *each) for each in _COUNTS), mean_length],
    "mean reward": [partial(reward, *each) for each in _POKER],
    "lead": [partial(table, 0, *each) for each in _TABLES],
    "ratio": [partial(table, 1, *each) for each in _TABLES],
    "exploit's bound": [partial(lower_bound, truth) for truth in (0.5, 0.6, 0.9)],
    "rating, two seats": [partial(tournament, f, 1, 2, n) for f in _FIELDS for n in (0, 0.5)],
    "rating, 30 agents": [
        partial(tournament, np.linspace(1000, 400, 30), 1, 2, n) for n in (0, 0.5)
    ],
    "rating, table": [partial(tournament, f, 1, 5, n) for f in _FIELDS[::2] for n in (0, 0.5)],
    "rating, ladder": [
        partial(tournament, [*RUNGS.values(), own], len(RUNGS), 2, 0.3) for own in (300, 1000, 1600)
    ],
    "rating, on a budget": [
        partial(on_a_budget, *each)
        for each in [(250, 0, 0), (520, 0.3, 0), (900, 0, 0.5), (1170, 0.3, 0), (1500, 0, 0)]
    ],
    "stopped early": [partial(stopped_early, p, n) for p in (0.5, 0.6, 0.95) for n in (2, 5)],
    "mean over seeds": [partial(seed_mean, spread) for spread in (0, 0.03, 0.1)],
    "difference over seeds": [
        partial(seed_difference, *each) for each in [(0, 0), (0.1, 0.1), (0.1, 0.03), (0.1, 0)]
    ],
}


def sizes(name):
    return SEEDS if "seeds" in name else DEALS


def coverage(scene, size, runs):
    """For each interval that a scene gives, the share of runs in which it held the truth."""
    random = np.random.default_rng(size)
    found = filter(None, (scene(random, size) for _ in range(runs)))
    return np.mean([[each.low <= truth <= each.high for each, truth in run] for run in found], 0)


if __name__ == "__main__":
    runs, *wanted = sys.argv[1:] or ["2000"]
    for name, scenes in SCENES.items():
        if not wanted or any(word in name for word in wanted):
            shares = [np.hstack([coverage(s, n, int(runs)) for s in scenes]) for n in sizes(name)]
            cells = (f"{100 * each.min():.1f} to {100 * each.max():.1f}" for each in shares)
            print("|", " | ".join([name, *cells]), "|", flush=True)
