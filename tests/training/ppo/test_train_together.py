"""scripts/train_together.py."""

import json
import subprocess
import sys

import pytest

from duwang_training import match
from helpers import ROOT


@pytest.mark.slow
def test_two_processes_make_one_run_that_learns(tmp_path):
    settings = {"games": 256, "minibatch": 1024, "evaluations": 1, "evaluation_deals": 2}
    options = {"out": "run", "minutes": 0.25, "rules": {"start_hp": 6}, "settings": settings}
    command = [sys.executable, ROOT / "scripts" / "train_together.py", "2", json.dumps(options)]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    assert [each.name for each in tmp_path.iterdir()] == ["run"]
    assert match(tmp_path / "run", "random", games=400).win_rate.low > 0.7
