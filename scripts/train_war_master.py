"""Train Kingdom War's master, or go on training it. docs/agents.md has the method."""

import argparse
import shutil
from pathlib import Path

from duwang_agents.kingdom_war.master import WEIGHTS
from duwang_env import InputError
from duwang_training.games.kingdom_war.master.training import train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the run's folder")
    parser.add_argument("--games", type=int, required=True, help="in all, with those played")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=1, help="processes, up to 8")
    parser.add_argument("--ship", action="store_true", help="make the result the package's master")
    given = parser.parse_args()
    try:
        weights = train(given.out, given.games, given.seed, given.workers)
    except InputError as error:
        parser.error(str(error))
    if given.ship:
        shutil.copyfile(weights, WEIGHTS)
