"""Kingdom War's `master` against another agent, on both rosters at 4, 6 and 8 seats."""

import argparse
import math

import numpy as np

from duwang_env import load_game
from duwang_env.core.spec import GameSpec
from duwang_training import TableMatchResult, match
from duwang_training.arena.schedule import Schedule
from duwang_training.arena.scoring import seat_scores
from duwang_training.stats.intervals import Estimate, mean

Row = tuple[int, float, float, Estimate]  # games, the two win rates, and the lead


def points(value: float, low: float, high: float) -> str:
    return f"{100 * value:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})".replace("-", "−")


def alone(game: GameSpec, other: str, deals: int, seed: int, workers: int | None) -> Row:
    result = match("master", other, game=game, games=deals * game.seats, seed=seed, workers=workers)
    assert isinstance(result, TableMatchResult)
    return result.games, result.win_rate.value, result.baseline.value, result.lead


def alternating(game: GameSpec, other: str, deals: int, seed: int) -> Row:
    """Each has every other seat, and then they swap. So neither's draft is the usual one."""
    lineups = (0, 1) * (game.seats // 2), (1, 0) * (game.seats // 2)
    played = Schedule(game, seed, lineups, mirrored=True, trusted=True).play(
        ["master", other], deals
    )
    wins = seat_scores(game, played).repeat(played.counts, axis=0)
    ours, theirs = (wins[:, np.equal(lineups, side)].mean(axis=1) for side in (0, 1))
    return 2 * deals, ours.mean(), theirs.mean(), mean(ours - theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--deals", type=int, nargs=3, default=[600, 400, 300], help="at 4, 6 and 8 seats"
    )
    parser.add_argument("--against", default="heuristic")
    parser.add_argument("--half", action="store_true", help="give master half the seats, not one")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--workers", type=int)
    given, leads = parser.parse_args(), list[Estimate]()
    print(f"| roster | seats | games | `master` wins | `{given.against}` in its place | lead |")
    print("|---|---|---|---|---|---|")
    for seats, deals in zip((4, 6, 8), given.deals, strict=True):
        for roster in ("standard", "classic"):
            game = load_game("kingdom-war", rules={"seats": seats}, content=roster)
            # Each row has its own seed, so that they are independent.
            asked = game, given.against, deals, given.seed + len(leads)
            row = alternating(*asked) if given.half else alone(*asked, given.workers)
            games, ours, theirs, lead = row
            leads.append(lead)
            rates = f"{ours:.1%} | {theirs:.1%} | {points(lead.value, lead.low, lead.high)}"
            print(f"| {roster} | {seats} | {games:,} | {rates} |", flush=True)
    middle = sum(each.value for each in leads) / len(leads)
    below = math.hypot(*(each.value - each.low for each in leads)) / len(leads)
    above = math.hypot(*(each.high - each.value for each in leads)) / len(leads)
    print(f"| mean of the six | | | | | {points(middle, middle - below, middle + above)} |")


if __name__ == "__main__":
    main()
