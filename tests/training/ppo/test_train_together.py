"""scripts/train_together.py."""

import json
import subprocess
import sys

import pytest

from duwang_training import match
from helpers import ROOT

SCRIPT = ROOT / "scripts" / "train_together.py"


@pytest.mark.slow
def test_two_processes_make_one_run_that_learns(tmp_path):
    settings = {"games": 256, "minibatch": 1024, "evaluations": 1, "evaluation_deals": 2}
    options = {"out": "run", "minutes": 0.25, "rules": {"start_hp": 6}, "settings": settings}
    command = [sys.executable, SCRIPT, "2", json.dumps(options)]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=300)
    assert [each.name for each in tmp_path.iterdir()] == ["run"]
    assert match(tmp_path / "run", "random", games=400).win_rate.low > 0.7


@pytest.mark.slow
def test_options_without_minutes_are_refused(tmp_path):
    command = [sys.executable, SCRIPT, "2", json.dumps({"out": "run", "steps": 1000})]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert "need `minutes`" in done.stderr
