"""Agents that never answer. Each makes the file `stuck` once it is."""

import contextlib
import ctypes
import subprocess
import time
from pathlib import Path


def deaf(observation, mask):
    while True:
        with contextlib.suppress(BaseException):
            Path("stuck").touch()
            time.sleep(600)


def with_a_helper_and_the_gil(observation, mask):
    subprocess.Popen(["sleep", "600"])
    Path("stuck").touch()
    ctypes.PyDLL(None).sleep(600)


def in_exec(observation, mask):
    exec("Path('stuck').touch(); time.sleep(600)")


class InReset:
    def reset(self, rules, seed):
        Path("stuck").touch()
        time.sleep(600)

    def act(self, observations, masks): ...
