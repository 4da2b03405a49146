"""Put a finished run's player into the package: python scripts/ship_agent.py RUN NAME"""

import sys

from duwang_agents import checkpoints
from duwang_agents.origins import game_for
from duwang_agents.players import players_of

if __name__ == "__main__":
    run, name = sys.argv[1:]
    path = players_of(game_for([run])).shipped[name]
    checkpoints.save(checkpoints.read(run).without_optimiser(), path)
