"""Work for the job tests, in a module that workers can import."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from duwang_env import InputError


def noted(folder, name, value):
    """Leaves a mark for each time that it runs."""
    with open(Path(folder, name), "a", encoding="utf-8") as marks:
        marks.write("x")
    return {"sum": np.sum(value["sum"] if isinstance(value, dict) else value) + np.ones(2)}


def dies(folder, times):
    marks = Path(folder, "deaths")
    if not marks.exists() or len(marks.read_bytes()) < times:
        noted(folder, "deaths", 0)
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


def outlasts_a_death(folder):
    noted(folder, "bystander", 0)
    while not Path(folder, "deaths").exists():
        time.sleep(0.05)
    time.sleep(0.5)


def refuses():
    raise InputError("no good")


def meets_another(folder, name):
    """Ends only if a second job runs at the same time, and names its Ray node."""
    import ray

    noted(folder, name, 0)
    deadline = time.monotonic() + 60
    while len(os.listdir(folder)) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    return ray.get_runtime_context().get_node_id()
