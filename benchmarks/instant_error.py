"""How far the instant preset falls from retrained agents, in and beside `master`'s range.

It writes the errors that instant intervals include, and prints a table for docs/lab.md. Run it
whenever `master` changes. Finished jobs are cached, so it can be stopped and run again.
"""

import argparse
import dataclasses
import json
import math
from pathlib import Path
from statistics import fmean

from scipy.special import stdtrit

from duwang_env import load_game
from duwang_training.games.duwang.lab import INSTANT_ERRORS
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.experiment import experiment
from duwang_training.lab.figures import NUMBER
from duwang_training.lab.game import lab_of
from duwang_training.lab.instant import scaled
from duwang_training.lab.plan import planned
from duwang_training.lab.players import starting_point
from specialists import drawn

EXAMPLES = Path(__file__).parents[1] / "examples"
# Rules that call for a new style of play, as a file and changes to it.
NEW_STYLES: tuple[tuple[str, dict[str, list[str]]], ...] = (
    ("big-finishers", {}),
    ("quick-finishers", {}),
    ("fighters", {"characters": ["dancer", "medic"]}),
    ("fighters", {"characters": ["assassin", "brawler"]}),
)
SHOWN = ("first_player_win_rate", "turns", "games_with_finisher", "potions_per_game")


def play_and_costs(arm: Arm) -> list[Job]:
    costs = (job for name in arm.plan.retrained for job in matches.cost(arm, name, "after"))
    return [*matches.self_play(arm), *costs]


def typical(errors: list[float]) -> float:
    return math.sqrt(fmean(each**2 for each in errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", type=int, default=8, help="drawn from the range")
    parser.add_argument("--preset", default="full", help="of the lab that it is compared with")
    for name in ("--seeds", "--steps", "--workers"):
        parser.add_argument(name, type=int)
    asked, lab = parser.parse_args(), lab_of(game := load_game())
    told, retrained = planned(lab, "instant"), planned(lab, asked.preset, steps=asked.steps)
    retrained = dataclasses.replace(retrained, seeds=asked.seeds or retrained.seeds)
    plans = [
        dataclasses.replace(each, retrained=told.retrained, rough=True)
        for each in (told, retrained)
    ]
    start, pairs = starting_point(lab, told), []
    styles = [game.read_rules(EXAMPLES / f"{name}.toml") | more for name, more in NEW_STYLES]
    with pool("instant error", asked.workers, None, progress=True) as jobs:
        for number, rules in enumerate([*drawn(0, asked.variants), *styles]):
            variant = game.with_rules(rules)
            arms = [Arm(variant, start, plan, 2 * number + side) for side, plan in enumerate(plans)]
            pairs.append([each.metrics() for each in experiment(arms, play_and_costs, jobs)])
    reach = {}
    print(
        "| figure | mean error | typical error | largest | in a new style |\n|---|---|---|---|---|"
    )
    for name, metric in lab.metrics().items():
        both_sides = ((ours.get(name), theirs.get(name)) for ours, theirs in pairs)
        found = [(a.value, b.value) for a, b in both_sides if a and b]
        if not found:
            continue
        gaps = [scaled(a, metric.unit) - scaled(b, metric.unit) for a, b in found]
        reach[metric.figure] = round(stdtrit(len(found), 0.975) * typical(gaps), 4)
        if name in SHOWN or name.startswith("adapted"):
            relative = metric.unit == NUMBER
            errors = [100 * (a - b) / (max(b, 1) if relative else 1) for a, b in found]
            cells = (
                f"{fmean(errors):+.1f}",
                f"{typical(errors):.1f}",
                f"{max(errors, key=abs):+.1f}",
            )
            in_new_styles, sign = f"{typical(errors[-len(styles) :]):.1f}", "%" * relative
            print(f"| `{name}` | {' | '.join(each + sign for each in (*cells, in_new_styles))} |")
    made_by = {"start": str(start.name.sha256)[:12], "variants": len(pairs)}
    made_by |= {"seeds": plans[1].seeds, "steps": plans[1].steps}
    INSTANT_ERRORS.write_text(json.dumps(made_by | {"reach": reach}, indent=2) + "\n")


if __name__ == "__main__":
    main()
