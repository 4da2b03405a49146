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
