"""The lab's quick preset, with the solver off, beside the exact answers of lab_answers.py.

It prints the table of docs/lab.md. With --calibrate it runs the other games, on which the method
and its allowance were chosen. Each game's figures are kept, so it can be stopped and run again.
"""

import argparse
import dataclasses
import json
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from duwang_env.core.files import write_atomically
from duwang_training.jobs.pool import pool
from duwang_training.lab.balance import everything, report_arms
from duwang_training.lab.experiment import experiment
from duwang_training.lab.game import lab_of
from duwang_training.lab.plan import planned, with_mechanics
from duwang_training.lab.players import starting_point
from duwang_training.stats.seed_estimates import SeedEstimate
from lab_answers import ANSWERS, CALIBRATION, CASES, DIRECTIONS, REPORTED, Case


class Row(NamedTuple):
    """In points: hundredths of a win rate, or of the range of rewards."""

    name: str
    exact: float
    value: float
    low: float
    high: float

    @property
    def holds(self) -> bool:
        return self.low <= self.exact <= self.high


def measure(case: Case, workers: int | None) -> dict[str, Any]:
    """This is `balance --no-exact` with no control, which would double the time."""
    lab = lab_of(case.load())
    mechanics = [
        f"{name}={','.join(map(str, moves))}" if moves else name
        for name, moves in case.mechanics.items()
    ]
    plan = with_mechanics(planned(lab, "quick", exact=False), lab, mechanics)
    arms = report_arms(lab.game, None, starting_point(lab, plan), plan, seed=0)
    with pool(lab.game.name, workers, None, progress=True) as jobs:
        (found,) = experiment(arms, everything, jobs)
    estimates = {name: vars(each) for name, each in found.estimates.items() if each}
    return {"standing": found.standing, "lead": found.lead, "estimates": estimates}


def rows_of(title: str, found: dict[str, Any], **changes: float) -> list[Row]:
    low, high = CASES[title].load().reward_range
    rows = []
    for name, exact in json.loads(ANSWERS.read_bytes())[title].items():
        estimate = dataclasses.replace(SeedEstimate(**found["estimates"][name]), **changes)
        scale = 100 / (high - low) if "reward" in name else 100
        figures = exact, *dataclasses.astuple(estimate.interval())
        rows.append(Row(name, *(scale * each for each in figures)))
    return rows


def line(title: str, rows: list[Row]) -> str:
    errors = [each.value - each.exact for each in rows]
    reach = median(max(each.high - each.value, each.value - each.low) for each in rows)
    held = f"{sum(each.holds for each in rows)} of {len(rows)}"
    return (
        f"| {title} | {held} | {fmean(errors):+z.2f} | {max(errors, key=abs):+z.1f} | {reach:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help="by default, all of them")
    parser.add_argument("--calibrate", action="store_true")
    parser.add_argument("--out", type=Path, default=Path("runs/lab-accuracy"))
    parser.add_argument("--workers", type=int)
    asked = parser.parse_args()
    asked.out.mkdir(parents=True, exist_ok=True)
    results = {}
    for title in asked.games or (CALIBRATION if asked.calibrate else REPORTED | DIRECTIONS):
        if not (file := asked.out / f"{title}.json").exists():
            write_atomically(file, json.dumps(measure(CASES[title], asked.workers)).encode())
        found = results[title] = json.loads(file.read_bytes())
        print(f"{title}: {found['standing']}, with a lead of {100 * found['lead']:.1f}")
        for name, *figures in rows_of(title, found):
            print("  {}: exactly {:.1f}, found {:.1f} ({:.1f} to {:.1f})".format(name, *figures))
    results = {title: each for title, each in results.items() if title not in DIRECTIONS}
    print("\n| game | inside | mean error | largest | median reach |\n|---|---|---|---|---|")
    rows = {title: rows_of(title, each) for title, each in results.items()}
    for title, own in rows.items():
        print(line(title, own))
    if every := [row for own in rows.values() for row in own]:
        print(line("**all**", every))
    learned = {title: each for title, each in results.items() if CASES[title].game != "duwang"}
    for title, changes in (("all but Duwang", {}), ("those, with no allowance", {"allowance": 0})):
        if some := [row for n, each in learned.items() for row in rows_of(n, each, **changes)]:
            print(line(title, some))


if __name__ == "__main__":
    main()
