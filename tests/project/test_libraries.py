"""The examples on other people's real libraries, and the lowest versions that we allow."""

import re
import site
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from helpers import ROOT

pytestmark = pytest.mark.slow
PINS = dict(re.findall(r"^(\w+)(==\S+)", (ROOT / "constraints.txt").read_text("utf-8"), re.M))


@pytest.fixture(autouse=True)
def no_telemetry(monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "disabled")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]
    return done.stdout


def layered_python(folder, *requirements):
    """An environment on top of this one. It shares torch, and installs only what differs."""
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=folder)
    below = "".join(f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages())
    (next(folder.glob("venv/lib/*/site-packages")) / "below.pth").write_text(below, "utf-8")
    python = folder / "venv/bin/python"
    pip = (python, "-m", "pip", "install", "--no-compile")
    run(*pip, f"torch{PINS['torch']}", *requirements, cwd=folder)
    return python


def beside_us(folder, *libraries):
    """Our own requirements are asked for too, so that pip refuses a conflict."""
    return layered_python(
        folder, *requirements(), *(name + PINS.get(name, "") for name in libraries)
    )


def requirements(*extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    optional = project["optional-dependencies"]
    return project["dependencies"] + [each for extra in extras for each in optional[extra]]


def check_example(python, name, folder, runs=2):
    """An illegal action would raise, so finished games show that the masks were applied."""
    printed = run(python, ROOT / "examples" / f"{name}.py", "--steps", "600", cwd=folder)
    finished = [int(games) for games in re.findall(r": (\d+) games finished", printed)]
    assert len(finished) == runs and min(finished) > 0, printed
    return printed


@pytest.fixture(scope="module")
def with_libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    return beside_us(folder, "tianshou", "torchrl", "supersuit")


@pytest.mark.parametrize("name", ["tianshou_dqn", "torchrl_reinforce", "supersuit_wrappers"])
def test_an_example_runs_on_its_library(name, with_libraries, tmp_path):
    check_example(with_libraries, name, tmp_path)


def test_agilerl_installs_beside_us_and_trains(tmp_path):
    check_example(beside_us(tmp_path, "agilerl", "peft"), "agilerl_dqn", tmp_path)


@pytest.mark.parametrize("name", ["sb3_normalized", "gymnasium_vector_wrappers"])
def test_an_example_runs_on_our_own_dependencies(name, tmp_path):
    check_example(sys.executable, name, tmp_path)


def test_nfsp_learns_from_information_states(tmp_path):
    assert "None" not in check_example(sys.executable, "openspiel_nfsp", tmp_path, runs=1)


def lowest(requirement):
    return re.sub(r">=([^,]+).*", r"==\1", requirement)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the oldest wheels are for Python 3.11")
def test_the_lowest_versions_work(tmp_path, quiet_ray):
    """All but torch, whose other releases on PyPI bring gigabytes of CUDA."""
    ranges = requirements("train", "openspiel", "ray", "web")
    floors = [lowest(each) for each in ranges if Requirement(each).name != "torch"]
    assert all("==" in each for each in floors)
    python = layered_python(tmp_path, "--only-binary=:all:", *floors)
    duwang = (python, "-m", "duwang_app")

    assert "--games" in run(*duwang, "match", "--help", cwd=tmp_path)
    assert "win rate" in run(*duwang, "match", "ismcts@8", "random", "--games", "4", cwd=tmp_path)
    run(*duwang, "study", "--steps", "20000", "--games", "100", "--out", "study", cwd=tmp_path)
    assert "The evidence" in (tmp_path / "study/report.html").read_text("utf-8")
    check_example(python, "sb3_normalized", tmp_path)
    rllib = ROOT / "examples/rllib_masked_ppo.py"
    assert "mean reward" in run(python, rllib, "--iterations", "1", cwd=tmp_path)
    served = [Path(ROOT, "tests/app/test_server.py"), Path(ROOT, "tests/env/core/test_envs.py")]
    # The environment below lists a pytest plugin that the older platformdirs lacks.
    run(
        python,
        "-m",
        "pytest",
        "--disable-plugin-autoload",
        "-pno:cacheprovider",
        *served,
        cwd=tmp_path,
    )
