import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT


@pytest.mark.slow
def test_the_rllib_example_trains_for_one_iteration(tmp_path, quiet_ray):
    """An illegal action would raise, so finishing shows that the masks are applied."""
    command = [sys.executable, ROOT / "examples/rllib_masked_ppo.py", "--iterations", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]
    assert -1 <= float(re.search(r"iteration 1: mean reward (\S+)", done.stdout)[1]) <= 1


@pytest.mark.slow
def test_the_rllib_example_starts_ray_with_a_token_and_no_calls_out(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "real")})
    example = runpy.run_path(str(ROOT / "examples/rllib_masked_ppo.py"))
    at_start = {}

    def init(**_):
        bootstrap = Path("~/ray_bootstrap_config.yaml").expanduser()
        at_start.update(os.environ, bootstrap=bootstrap.read_text())

    monkeypatch.setattr("ray.init", init)
    example["start_ray"](tmp_path)
    assert at_start["bootstrap"] == "provider: {type: local}"
    assert (at_start["RAY_AUTH_MODE"], at_start["RAY_USAGE_STATS_ENABLED"]) == ("token", "0")
