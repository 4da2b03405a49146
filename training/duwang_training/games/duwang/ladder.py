"""A fixed set of opponents with fixed ratings, so that anyone's rating compares with anyone's.

Nothing here may change once released. Other rungs, deals or ratings make a new version.
"""

NAME = "duwang-ladder/1"
SEED = 1
GAMES = 2000
# From: duwang tournament random novice adept champion --games 10000 --seed 100
RUNGS = {"random": 253.0, "novice": 780.0, "heuristic": 1000.0, "adept": 1088.0, "champion": 1259.0}
