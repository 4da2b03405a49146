"""Kingdom War's `master` against another agent, on both rosters at 4, 6 and 8 seats."""

import argparse
import math

from duwang_env import load_game
from duwang_training import TableMatchResult, match
from duwang_training.stats.intervals import Estimate


def points(value: float, low: float, high: float) -> str:
    return f"{100 * value:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})".replace("-", "−")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--deals", type=int, nargs=3, default=[600, 400, 300], help="at 4, 6 and 8 seats"
    )
    parser.add_argument("--against", default="heuristic")
    parser.add_argument("--seed", type=int, default=2026)
    parser.add_argument("--workers", type=int)
    given, leads = parser.parse_args(), list[Estimate]()
    print(f"| roster | seats | games | `master` wins | `{given.against}` in its place | lead |")
    print("|---|---|---|---|---|---|")
    for seats, deals in zip((4, 6, 8), given.deals, strict=True):
        for roster in ("standard", "classic"):
            result = match(
                "master",
                given.against,
                game=load_game("kingdom-war", rules={"seats": seats}, content=roster),
                games=deals * seats,
                seed=given.seed + len(leads),  # so that the rows are independent
                workers=given.workers,
            )
            assert isinstance(result, TableMatchResult)
            leads.append(lead := result.lead)
            rates = f"{result.win_rate.value:.1%} | {result.baseline.value:.1%}"
            row = f"{result.games:,} | {rates} | {points(lead.value, lead.low, lead.high)}"
            print(f"| {roster} | {seats} | {row} |", flush=True)
    mean = sum(each.value for each in leads) / len(leads)
    below = math.hypot(*(each.value - each.low for each in leads)) / len(leads)
    above = math.hypot(*(each.high - each.value for each in leads)) / len(leads)
    print(f"| mean of the six | | | | | {points(mean, mean - below, mean + above)} |")


if __name__ == "__main__":
    main()
