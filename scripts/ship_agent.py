"""Put a run's player into the package."""

import argparse
from dataclasses import replace
from pathlib import Path

from duwang_agents import checkpoints
from duwang_agents.origins import game_for
from duwang_agents.players import players_of
from duwang_training.ppo.policy import UNPROVEN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="its folder or checkpoint")
    parser.add_argument("name", help="of a shipped agent, such as master")
    parser.add_argument(
        "--latest", action="store_true", help="its newest weights, even if no trial has passed them"
    )
    given = parser.parse_args()
    stored = checkpoints.read(given.run)
    latest = {n: stored.learner.get(UNPROVEN + n, each) for n, each in stored.weights.items()}
    if not given.latest and checkpoints.digest(latest) != checkpoints.digest(stored.weights):
        parser.error("the run's newest weights have not beaten its start; resume, or give --latest")
    path = players_of(game_for([given.run])).shipped[given.name]
    start = stored.training.get("started_from")  # its folders mean nothing on another machine
    training = stored.training | {"started_from": start and Path(start).name}
    checkpoints.save(replace(stored, weights=latest, training=training).without_optimiser(), path)


if __name__ == "__main__":
    main()
