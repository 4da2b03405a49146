import os

# Tests run in parallel processes, where more threads only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from duwang_training import Settings, study

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A few seconds of real training, and the report on it."""
    small = Settings(games=256, minibatch=1024, width=48, suit_width=16, evaluation_deals=20)
    return study(tmp_path_factory.mktemp("study"), steps=400_000, games=400, settings=small)
