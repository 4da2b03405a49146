"""Put a finished run's player into the package: python scripts/ship_agent.py RUN NAME"""

import sys
from pathlib import Path

import duwang_agents
from duwang_agents import checkpoints

if __name__ == "__main__":
    run, name = sys.argv[1:]
    player = checkpoints.read(run).without_optimiser()
    checkpoints.save(
        player, Path(duwang_agents.__file__).parent / "duwang" / "weights" / f"{name}.safetensors"
    )
