"""The project as users get it: built, installed elsewhere, and run outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile

import pytest

from helpers import ROOT

pytestmark = pytest.mark.slow


def run(*command, cwd, expect=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout[-2000:] + done.stderr[-2000:]
    return done


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl")).as_uri()


def repository(folder):
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    wheel(tmp_path)
    shipped = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    tracked = run("git", "ls-files", "duwang_*", "agents", "training", cwd=ROOT).stdout.split()
    assert "duwang_app/games/duwang/static/index.html" in shipped
    assert {path[path.index("duwang_") :] for path in tracked} <= set(shipped)


@pytest.mark.parametrize("source", [wheel, repository])
def test_an_install_runs_a_short_study(source, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    duwang, pip = tmp_path / "venv/bin/duwang", tmp_path / "venv/bin/pip"
    pins = (ROOT / "constraints.txt").read_text().splitlines()
    (tmp_path / "torch.txt").write_text(next(pin for pin in pins if pin.startswith("torch")))
    install, url = (pip, "install", "--constraint", "torch.txt"), source(tmp_path)

    run(*install, url, cwd=tmp_path)
    assert "win rate" in run(duwang, "match", "heuristic", "random", cwd=tmp_path).stdout
    assert "win rate" in run(duwang, "match", "master", "random", cwd=tmp_path).stdout
    run(duwang, "export", "novice", cwd=tmp_path)
    assert ".[web]" in run(duwang, "play", cwd=tmp_path, expect=2).stderr
    assert ".[train]" in run(duwang, "study", cwd=tmp_path, expect=2).stderr

    run(*install, "duwang[train]", cwd=tmp_path)  # the extra of the copy that is now installed
    run(duwang, "study", "--steps", "60000", "--games", "100", "--out", "study", cwd=tmp_path)
    assert json.loads((tmp_path / "study/report.json").read_text())["training"]["steps"] >= 60000
    assert "The evidence" in (tmp_path / "study/report.html").read_text()
