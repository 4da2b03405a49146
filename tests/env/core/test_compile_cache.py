import os
import re
import shutil
import subprocess
import sys

from helpers import ROOT

PROGRAM = """
from duwang_env import duwang_v0
print(duwang_v0.Game(seed=0)._state["hp"][0, 0])
"""


def test_the_cache_is_used_until_a_called_function_is_edited(tmp_path):
    """Numba alone would miss this edit, as it is not in the cached function's own file."""
    shutil.copytree(ROOT / "duwang_env", tmp_path / "duwang_env", ignore=lambda *_: ["__pycache__"])
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def run():
        command = [sys.executable, "-B", "-c", PROGRAM]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout.strip(), done.stderr.count("compiling")

    assert [run(), run()] == [("20", 1), ("20", 0)]
    turn = tmp_path / "duwang_env/duwang/engine/turn.py"
    turn.write_text(turn.read_text().replace("] = rules.start_hp", "] = rules.start_hp - 1"))
    assert run() == ("19", 1)


def test_the_engine_imports_nothing_that_the_cache_does_not_watch():
    sources = [path.read_text() for path in (ROOT / "duwang_env/duwang/engine").glob("*.py")]
    imported = set(re.findall(r"^\s*(?:from|import) (duwang_\S+)", "\n".join(sources), re.M))
    outside = {name for name in imported if not name.startswith("duwang_env.duwang.engine")}
    assert outside == {"duwang_env.core", "duwang_env.core.jit"}
