import os
import shutil

# Tests run in parallel processes, where more threads only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report its use over the network

import pytest
from hypothesis import settings

from duwang_training import Settings, study

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    os.environ["DUWANG_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["DUWANG_GAMES"] = str(tmp_path_factory.mktemp("games"))
    os.environ["DUWANG_TRANSCRIPTS"] = str(tmp_path_factory.mktemp("transcripts"))
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]  # no test may reach a developer's own server


@pytest.fixture(scope="module")
def quiet_ray(tmp_path_factory):
    """Keeps Ray on loopback. Even with usage reporting off, it would ask the cloud providers'
    metadata addresses where it is running, unless it finds a bootstrap file."""
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_AUTH_MODE", "token")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        yield patch


@pytest.fixture(scope="session")
def small_study(tmp_path_factory):
    """A few seconds of real training, and the report on it."""
    small = Settings(games=256, minibatch=1024, width=48, suit_width=16, evaluation_deals=20)
    return study(tmp_path_factory.mktemp("study"), steps=400_000, games=400, settings=small)


@pytest.fixture(scope="module")
def browser():
    """The Chromium on PATH or in $CHROMIUM; failing that, Playwright's own."""
    from playwright.sync_api import sync_playwright

    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=quiet)
