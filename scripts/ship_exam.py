"""Make Duwang's standard set of positions, with the shipped `master` as examiner.

A released set may not change, so another one needs a new NAME.
"""

import dataclasses
import hashlib
import tempfile
from pathlib import Path

import duwang_training
from duwang_agents.players import players_of
from duwang_env import load_game
from duwang_training.exams.positions import read_set
from duwang_training.games.duwang.exam import SYLLABUS

NAME, SEED = "duwang-standard/1", 1000

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        duwang_training.exam("random", seed=SEED, out=folder, workers=1, progress=True)
        made, _ = read_set(Path(folder, "positions.json"), load_game(), own_rules=False)
    assert SYLLABUS.examiner and SYLLABUS.standard
    # A later release may have another master, so the set says which one this was.
    weights = players_of(load_game()).shipped[SYLLABUS.examiner].read_bytes()
    examiner = f"{SYLLABUS.examiner} {hashlib.sha256(weights).hexdigest()[:12]}"
    method = dataclasses.replace(made.method, name=NAME, examiner=examiner)
    named = dataclasses.replace(made, method=method)
    SYLLABUS.standard.write_text(named.to_json(), encoding="utf-8")
    print(f"{NAME} has the digest {named.digest()}")
