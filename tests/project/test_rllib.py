import os
import re
import subprocess
import sys

import pytest

from helpers import ROOT


@pytest.mark.slow
def test_the_rllib_example_trains_for_one_iteration(tmp_path, quiet_ray):
    """An illegal action would raise, so finishing shows that the masks are applied."""
    command = [sys.executable, ROOT / "examples/rllib_masked_ppo.py", "--iterations", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]
    assert -1 <= float(re.search(r"iteration 1: mean reward (\S+)", done.stdout)[1]) <= 1


SHOW_START = """
import os, pathlib, runpy, sys
example = runpy.run_path(sys.argv[1])
bootstrap = pathlib.Path("~/ray_bootstrap_config.yaml")
example["ray"].init = lambda **_: print(
    os.environ["RAY_AUTH_MODE"],
    os.environ["RAY_USAGE_STATS_ENABLED"],
    bootstrap.expanduser().read_text(),
)
example["start_ray"](pathlib.Path.cwd())
"""


@pytest.mark.slow
def test_the_rllib_example_starts_ray_with_a_token_and_no_calls_out(tmp_path):
    """In a process of its own, since Ray reads its settings once, when it is imported."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    command = [sys.executable, "-c", SHOW_START, ROOT / "examples/rllib_masked_ppo.py"]
    done = subprocess.run(command, cwd=tmp_path, env=plain, capture_output=True, text=True)
    assert done.stdout == "token 0 provider: {type: local}\n", done.stderr[-3000:]
