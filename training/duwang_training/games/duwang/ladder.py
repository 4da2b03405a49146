"""Duwang's ladder."""

from duwang_training.arena.extensions import Ladder

# From: duwang tournament random novice adept champion --games 10000 --seed 100
RUNGS = {"random": 253.0, "novice": 780.0, "heuristic": 1000.0, "adept": 1088.0, "champion": 1259.0}
LADDER = Ladder("duwang-ladder/1", seed=1, games=2000, rungs=RUNGS)
