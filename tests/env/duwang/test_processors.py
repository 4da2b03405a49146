"""The hand-written vector code, on this processor and as compiled for others."""

import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest

from duwang_env.duwang.engine.bits import spreader

COMPILE_EVERY_REMAINDER = """
import numba
from duwang_env.duwang.engine.bits import spreader

for width in range(48, 56):
    spread = spreader(width)
    signatures = [f"void(int64, {number}[:, ::1], intp)" for number in ("int8", "float32")]
    numba.njit(signatures)(lambda bits, out, row: spread(bits, out, row, 0))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86 processor")
def test_spreading_compiles_for_avx512():
    features = "+avx2,+avx512f,+avx512vl,+avx512bw,+avx512dq"
    target = {"NUMBA_CPU_NAME": "icelake-server", "NUMBA_CPU_FEATURES": features}
    done = subprocess.run(
        [sys.executable, "-c", COMPILE_EVERY_REMAINDER],
        env=os.environ | target,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("width", [8, 13, 55])
def test_spreading_writes_its_bits_and_nothing_beside_them(width):
    spread, bits = spreader(width), 0x5A3C96E1F00D7B
    out = np.full((2, 64), 9, np.int8)
    numba.njit(lambda bits, out, row, column: spread(bits, out, row, column))(bits, out, 1, 3)
    expected = np.full((2, 64), 9)
    expected[1, 3 : 3 + width] = [bits >> place & 1 for place in range(width)]
    assert (out == expected).all()
