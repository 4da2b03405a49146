"""The lab's quick preset beside the exact answers, on the three small Duwangs.

It prints a table for docs/lab.md. Finished jobs are cached, so it can be stopped and run again.
"""

import sys
from pathlib import Path

from duwang_agents.duwang.restrictions import MAIN_MECHANICS
from duwang_env import load_game
from duwang_env.duwang_v0 import Rules
from duwang_training import solve
from duwang_training.jobs.pool import pool
from duwang_training.lab.balance import everything, report_arms
from duwang_training.lab.experiment import experiment
from duwang_training.lab.game import lab_of
from duwang_training.lab.plan import planned, with_mechanics
from duwang_training.lab.players import starting_point

GAMES = ("miniature-small", "miniature", "miniature-large")


def exact(rules: Rules) -> dict[str, float]:
    """A value runs from -1 to 1, and a cost is the mean over the seat that is restricted."""
    figures = {"first_player_win_rate": (1 + solve(rules=rules).value) / 2}
    for mechanic in MAIN_MECHANICS:
        first, second = (solve(rules=rules, without=mechanic, seat=seat).value for seat in (0, 1))
        figures[f"cost.{mechanic}.after"] = (second - first) / 4
    return figures


def main() -> None:
    print("| game | figure | exact | the lab | error | inside |\n|---|---|---|---|---|---|")
    for game in sys.argv[1:] or GAMES:
        rules = Rules.load(Path(__file__).parents[1] / "examples" / f"{game}.toml")
        lab = lab_of(load_game(rules=rules))
        plan = with_mechanics(planned(lab, "quick"), lab, None)
        # This is `balance` with no control, which would double the time.
        arms = report_arms(lab.game, None, starting_point(lab, plan), plan, seed=0)
        with pool(game, None, None, progress=True) as jobs:
            found = experiment(arms, everything, jobs)[0].figures
        for name, truth in exact(rules).items():
            value, low, high = (100 * each for each in vars(found[name]).values())
            inside = "yes" if low <= 100 * truth <= high else "**no**"
            cells = f"{100 * truth:.1f} | {value:.1f} ({low:.1f} to {high:.1f})"
            print(
                f"| {game} | `{name}` | {cells} | {value - 100 * truth:+.1f} | {inside} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
