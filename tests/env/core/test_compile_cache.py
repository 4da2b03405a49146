import os
import re
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from helpers import ROOT

PROGRAM = """
from duwang_env import duwang_v0
print(duwang_v0.Game(seed=0)._state["hp"][0, 0])
"""


@pytest.mark.slow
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
    turn.write_text(turn.read_text().replace("[player].start_hp", "[player].start_hp - 1"))
    assert run() == ("19", 1)


def test_the_engine_imports_nothing_that_the_cache_does_not_watch():
    sources = [path.read_text() for path in (ROOT / "duwang_env/duwang/engine").glob("*.py")]
    imported = set(re.findall(r"^\s*(?:from|import) (duwang_\S+)", "\n".join(sources), re.M))
    outside = {name for name in imported if not name.startswith("duwang_env.duwang.engine")}
    assert outside == {"duwang_env.core", "duwang_env.core.jit", "duwang_env.core.streams"}


KERNEL = """
from callee import STEP
from duwang_env.core.jit import kernel

@kernel
def advanced(number):
    return number + STEP
"""


@pytest.fixture
def run_kernel(tmp_path):
    """Runs a small kernel from outside the engine, giving its answer and the lines on stderr."""
    (tmp_path / "mine.py").write_text(KERNEL, encoding="utf-8")
    (tmp_path / "callee.py").write_text("STEP = 1", encoding="utf-8")

    def run(before="pass"):
        program = f"{before}\nimport mine; print(mine.advanced(1), mine.advanced(0.5))"
        done = subprocess.run(
            [sys.executable, "-B", "-c", program],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
        return done.stdout.strip(), done.stderr.splitlines()

    return run


COMPILING = "duwang: compiling (under 30 s; later runs use the cache)"


@pytest.mark.slow
def test_a_damaged_cache_is_rebuilt(run_kernel, tmp_path):
    assert run_kernel() == ("2 1.5", [COMPILING])
    [index], (first, second) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    damages = [
        (index, b""),
        (first, first.read_bytes().replace(b"advanced", b"advances")),  # it still unpickles
        (first, second.read_bytes()),  # as after a race between two processes
    ]
    for file, content in damages:
        file.write_bytes(content)
        assert run_kernel() == ("2 1.5", [COMPILING])
    assert run_kernel() == ("2 1.5", [])


@pytest.mark.slow
def test_a_full_disk_is_skipped_and_leaves_no_stale_code(run_kernel, tmp_path):
    room_for_the_index_alone = (
        "import os; rename = os.replace\n"
        "def replace(source, target):\n"
        "    if target.endswith('.nbc'): raise OSError(28, 'No space left on device')\n"
        "    rename(source, target)\n"
        "os.replace = replace"
    )
    run_kernel()
    (tmp_path / "callee.py").write_text("STEP = 5", encoding="utf-8")
    answer, [_, warning] = run_kernel(room_for_the_index_alone)
    assert answer == "6 5.5" and "NUMBA_CACHE_DIR" in warning
    assert run_kernel() == ("6 5.5", [COMPILING])


def test_with_no_writable_folder_it_runs_with_one_notice(run_kernel):
    read_only = (
        "import tempfile\n"
        "def refuse(**_): raise OSError(30, 'Read-only file system')\n"
        "tempfile.TemporaryFile = refuse"
    )
    answer, [warning] = run_kernel(read_only)
    assert answer == "2 1.5" and "NUMBA_CACHE_DIR" in warning


def test_a_numba_without_the_private_parts_that_we_use_is_named(run_kernel):
    changed = "from numba.core import caching; caching.Cache.__init__ = lambda self, function: None"
    answer, errors = run_kernel(changed)
    assert not answer and "duwang does not work with Numba" in errors[-1]


def test_a_users_own_numba_code_is_untouched(capsys):
    """A function made by `exec` has no module name, as some libraries' generated ones do not."""
    scope = {}
    exec("def triple(number): return 3 * number", scope)
    triple = numba.njit(scope["triple"])
    assert triple(2) == 6 and not capsys.readouterr().err
    assert numba.njit(lambda size: np.ones(size).sum())(3) == 3  # our kernels cannot allocate


@pytest.mark.slow
def test_cached_code_runs_without_loading_the_compiler(run_kernel):
    report = "atexit.register(lambda: print('numba.np.arraymath' in sys.modules))"
    answers = [run_kernel(f"import atexit, sys; {report}")[0].split() for _ in range(2)]
    assert answers == [["2", "1.5", "True"], ["2", "1.5", "False"]]


@pytest.mark.slow
def test_cached_code_that_allocates_has_numbas_runtime(run_kernel, tmp_path):
    callee = "import numba, numpy\nSTEP = numba.njit(_nrt=True)(lambda: len(numpy.ones(9)) - 8)"
    (tmp_path / "callee.py").write_text(callee, encoding="utf-8")
    (tmp_path / "mine.py").write_text(KERNEL.replace("+ STEP", "+ STEP()"), encoding="utf-8")
    assert [run_kernel(), run_kernel()] == [("2 1.5", [COMPILING]), ("2 1.5", [])]
