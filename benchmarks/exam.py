"""How far to trust `duwang exam`, and the ladder on a budget: the figures in docs/arena.md."""

import argparse
import dataclasses
import functools
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from duwang_agents.duwang.levels import BEGINNER_SHARES
from duwang_agents.sampling import pick
from duwang_agents.search.guide import Guide
from duwang_env import load_game
from duwang_env.core.spec import GameSpec
from duwang_training import exam, tournament
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.exams.marking import Answers, Marker
from duwang_training.exams.playouts import played_out, valued
from duwang_training.exams.positions import PositionSet, read_set
from duwang_training.games.duwang.exam import SYLLABUS
from duwang_training.games.duwang.ladder import RUNGS
from duwang_training.stats.intervals import Estimate, mean

MINIATURE = Path(__file__).parents[1] / "examples" / "miniature-small.toml"
REPEATS = 400


def points(share: Estimate) -> str:
    return Estimate(*(100 * each for each in vars(share).values())).number(2)


def made(game: GameSpec, seed: int | None = None) -> PositionSet:
    with tempfile.TemporaryDirectory() as folder:
        exam("random", game=game, seed=seed, out=folder, workers=1)
        return read_set(Path(folder, "positions.json"), game, own_rules=False)[0]


def answers_of(marker: Marker, names: list[str]) -> dict[str, Answers]:
    return {name: marker.ask(GuardedAgent(name, marker.game)) for name in names}


@functools.cache
def on_the_ladder(games: int | None = None) -> dict[str, Estimate]:
    """The ratings of the levels and the rungs. With no `games`, on the whole ladder."""
    with tempfile.TemporaryDirectory() as folder:
        rated = tournament(*BEGINNER_SHARES, ladder=True, games=games, out=folder, workers=1)
    return {each.agent.removeprefix("rung "): each.rating for each in rated.standings}


def budget() -> None:
    whole, short = on_the_ladder(), on_the_ladder(200)
    for name in BEGINNER_SHARES:
        print(f"| `{name}` | {whole[name].number(0)} | {short[name].number(0)} |")


def order(seeds: list[int]) -> None:
    """Against ratings from play. An outside agent makes one move and states no odds, so that case
    is drawn from the odds."""
    ratings = {name: each.value for name, each in on_the_ladder().items()}
    game, random, heights = load_game(), np.random.default_rng(0), list(ratings.values())
    for seed in (None, *seeds):
        marker = Marker(game, made(game, seed), SYLLABUS)
        answers = answers_of(marker, list(ratings))
        losses = {name: marker.loss(each.losses) for name, each in answers.items()}
        print(f"\nseed {seed or 'of the standard set'}")
        for name, rating in ratings.items():
            print(f"| `{name}` | {rating:.0f} | {points(losses[name])} |")
        correlation = spearmanr(heights, [-each.value for each in losses.values()]).statistic
        gap = marker.gap(answers["adept"].losses, answers["champion"].losses)
        print(f"rank correlation {correlation:.3f}; adept less champion {points(gap)}")
        correlations, told = [], 0
        for _ in range(REPEATS):
            moves = {n: pick(a.odds * 1.0, random.random(len(a.odds))) for n, a in answers.items()}
            drawn = {name: marker.losses[marker.rows, each] for name, each in moves.items()}
            means = [-marker.weights @ each for each in drawn.values()]
            correlations.append(spearmanr(heights, means).statistic)
            told += marker.gap(drawn["adept"], drawn["champion"]).low > 0
        low, middle = np.quantile(correlations, [0.05, 0.5])
        print(f"from single moves: median {middle:.3f}, 5th percentile {low:.3f};", end=" ")
        print(f"adept told from champion in {told / REPEATS:.0%}")


def coverage() -> None:
    """Games are drawn from the standard set with replacement, and its own mean is the truth."""
    game, random = load_game(), np.random.default_rng(0)
    marker = Marker(game, made(game), SYLLABUS)
    deals = np.unique(marker.deals, return_inverse=True)[1]
    weights = np.bincount(deals, marker.weights)
    for name, answers in answers_of(marker, list(RUNGS)).items():
        totals, truth = (
            np.bincount(deals, marker.weights * answers.losses),
            marker.loss(answers.losses),
        )
        shares = []
        for share in (0.1, 0.3, 1):
            draws = random.integers(len(totals), size=(1000, round(share * len(totals))))
            found = [marker.over_games(totals[each], weights[each]) for each in draws]
            shares.append(np.mean([each.low <= truth.value <= each.high for each in found]))
        print(f"{name}, with 100, 300 and 1,000 positions:", *(f"{each:.1%}" for each in shares))


def horizon(positions: int = 200, playouts: int = 96) -> None:
    """The slope of the moves' leads when played to the end, on their leads in the set. The set's
    noise would flatten it, so new playouts to the horizon are the unit."""
    game = load_game()
    paper, guide = made(game), Guide("master", game)
    guide.reset(game.rules, 0)
    some, sums = paper.positions[:positions], []
    leads = [(np.array(each.values) - np.mean(each.values)) / len(each.values) for each in some]
    for turns in (None, SYLLABUS.horizon):
        found = played_out(game, paper.seed, some, guide, playouts, turns)
        sums.append([lead @ each.mean(axis=1) for lead, each in zip(leads, found, strict=True)])
    print("to the end over to the horizon:", mean(sums[0], sums[1], step=0).number(2))


def miniature() -> None:
    """The same positions, with exact values and with `master`'s playouts."""
    game = load_game(rules=load_game().read_rules(MINIATURE))
    paper = made(game)
    played = valued(game, paper.seed, paper.positions, "master", 256, None)
    markers = [
        Marker(game, p, SYLLABUS) for p in (paper, dataclasses.replace(paper, positions=played))
    ]
    exact, estimated = (each.losses[~np.isnan(each.losses)] for each in markers)
    print(f"correlation of the moves' losses: {np.corrcoef(exact, estimated)[0, 1]:.2f}")
    for name, answers in answers_of(markers[0], [*RUNGS, "master"]).items():
        both = (each.loss(np.nansum(answers.odds * each.losses, axis=1)) for each in markers)
        print(f"| `{name}` |", " | ".join(map(points, both)), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="order, coverage, horizon, miniature, budget")
    parser.add_argument("--seeds", type=int, nargs="*", default=[1], help="of fresh sets")
    given = parser.parse_args()
    parts = {"order": lambda: order(given.seeds)}
    parts |= {"coverage": coverage, "horizon": horizon, "miniature": miniature, "budget": budget}
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
