"""No run enters another's folder, or replaces another's result."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from duwang_env import InputError
from duwang_training import exploit, tournament, train
from duwang_training.reports.folders import claimed, new_file, write_new

RUNS = [
    train,
    lambda out, **options: exploit("random", out, **options),
    lambda out, **options: tournament("random", out=out, **options),
]


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("run", RUNS)
def test_a_folder_in_use_is_closed_to_other_threads(run, resume, tmp_path):
    with claimed(tmp_path), ThreadPoolExecutor(1) as other:
        with pytest.raises(InputError, match="in use"):
            other.submit(run, tmp_path, resume=resume).result()
        assert os.listdir(tmp_path) == [".lock"]


def test_a_folder_is_closed_to_other_processes_until_its_run_is_killed(tmp_path):
    program = (
        "import pathlib; from duwang_training.reports.folders import claimed\n"
        "with claimed(pathlib.Path()): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path, **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="in use"):
            tournament("random", out=tmp_path, games=4)
        holder.kill()
    scratch = tmp_path / f".plan.json.{'0' * 32}.tmp"
    scratch.write_bytes(b"{")
    assert tournament("random", out=tmp_path, games=4).report.exists() and not scratch.exists()


def _no_links(*_):
    raise PermissionError


@pytest.mark.parametrize("link", [os.link, _no_links])
def test_two_results_for_one_name_are_both_kept(link, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(os, "link", link)
    first, second = new_file(tmp_path / "result.json"), new_file(tmp_path / "result.json")
    assert write_new(first, "first") == first
    spare = write_new(second, "second")
    assert set(tmp_path.iterdir()) == {first, spare}
    assert (first.read_bytes(), spare.read_bytes()) == (b"first", b"second")
    assert spare.name in capsys.readouterr().err


def test_a_result_has_no_name_until_it_is_whole(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "fsync", lambda _: seen.append((tmp_path / "result.json").exists()))
    write_new(tmp_path / "result.json", "whole")
    assert seen == [False]
