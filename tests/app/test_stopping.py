"""Every long command, stopped by Ctrl-C or killed, and with nobody reading what it prints."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time

import psutil
import pytest

from helpers import FIXTURES, ROOT, duwang, full_disk

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it sends POSIX signals")
slow = pytest.mark.slow
PATIENCE = 20  # seconds; loose, as the machine may be busy, but a hang lasts for minutes

SIZES = "games=4 rollout_steps=8 minibatch=32 width=8 evaluations=2 evaluation_deals=2"
TINY = "--threads 1 --steps 640 --setting checkpoint_seconds=0"
TINY += "".join(f" --setting {each}" for each in SIZES.split())
SHORT, WAR = "--set start_hp=4", "--game kingdom-war --seats 3"
LAB = "--seeds 2 --steps 0 --games 8 --start novice --workers 1"
RESUMED = ("tournament", "train", "exploit", "study")
COMMANDS = [
    f"tournament random novice --games 3000 {SHORT} --workers 1",
    *(
        pytest.param(command, marks=slow)
        for command in [
            f"match random novice --games 20000 {SHORT} --workers 2",
            f"tournament random --games 24 {WAR} --records",
            f"train {TINY} {WAR}",
            f"exploit random {TINY} --games 2000 --game openspiel:kuhn_poker",
            f"study {TINY} {SHORT} --games 40",
            f"balance {SHORT} {LAB}",
            f"sweep start_hp=2,3 {LAB}",
            f"tune goals.toml --trials 2 {LAB}",
            f"balance {WAR} --games 30 --workers 1",
            "solve --game openspiel:leduc_poker",
        ]
    ),
]


@contextlib.contextmanager
def running(command, folder, **streams):
    """The command in a session of its own, as a terminal would run it."""
    path = os.pathsep.join([str(ROOT / "tests" / "support"), os.environ.get("PYTHONPATH", "")])
    with (folder / "errors").open("wb") as errors:
        process = subprocess.Popen(
            [sys.executable, "-m", "duwang_app", *command.split()],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": path, "DUWANG_CACHE": str(folder / "cache")},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **{"stdout": subprocess.DEVNULL, "stderr": errors} | streams,
        )
    try:
        yield process
    finally:
        for each in family(process):
            with contextlib.suppress(psutil.Error):
                each.kill()
        process.wait()


def family(process):
    """The living processes of its session."""
    found = []
    for each in psutil.process_iter():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getsid(each.pid) == process.pid and each.status() != psutil.STATUS_ZOMBIE:
                found.append(each)
    return found


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def stop(process, how, folder):
    """Ctrl-C reaches the whole process group, and a kill only the command itself."""
    if process.poll() is None:
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
    code = process.wait(PATIENCE)
    wait_until(lambda: not family(process), PATIENCE)
    errors = (folder / "errors").read_text("utf-8")
    assert code in (0, 130, -how), errors
    assert how == signal.SIGKILL or "Traceback" not in errors, errors
    return code


def repeatable(data):
    """Without the times, and the counts of what came from the cache."""
    if isinstance(data, dict):
        kept = (name for name in data if "seconds" not in name and not name.startswith("cached_"))
        return {name: repeatable(data[name]) for name in kept}
    if isinstance(data, list):
        return [repeatable(each) for each in data if "tournament.cached" not in str(each)]
    return data


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_stopped_at_random_gives_a_whole_result_later(command, tmp_path, monkeypatch):
    moments, name = random.Random(command), command.split()[0]

    def enter(place):
        (folder := tmp_path / place).mkdir()
        (folder / "goals.toml").write_bytes((FIXTURES / "goals-1.toml").read_bytes())
        monkeypatch.chdir(folder)
        monkeypatch.setenv("DUWANG_CACHE", str(folder / "cache"))
        return folder

    def next_try():
        """What a user would do: resume, or else run it again, into a new place if need be."""
        out = tmp_path / os.getcwd() / "out"
        if name in RESUMED and any(out.glob("[!.]*")):
            return f"{command} --json --out out --resume"
        if out.is_file() or any(out.glob("[!.]*")):
            out.rename(out.with_name(f"out-{time.monotonic_ns()}"))
        return f"{command} --json --out out"

    def finish():
        code, output, errors = duwang(*next_try().split())
        assert code == 0, errors
        result = json.loads(output)
        if name == "tournament":
            del result["summary"]  # it shows the times
        return repeatable(result)

    enter("whole")
    began, whole = time.monotonic(), finish()
    seconds, folder = min(time.monotonic() - began, 5), enter("stopped")
    for how in moments.sample([signal.SIGINT, signal.SIGKILL], 2):
        with running(next_try(), folder) as process:
            # Once it prints it is at work. Loading has a test of its own.
            wait_until(lambda: process.poll() is not None or at_work(folder))
            time.sleep(moments.uniform(0, seconds / 2))
            stop(process, how, folder)
    later = finish()
    if "--threads" in command:  # resumed training deals new games
        assert later.keys() == whole.keys() and later.get("training", later)["steps"] == 640
    else:
        assert later == whole


def at_work(folder):
    return (folder / "errors").stat().st_size or (folder / "cache").exists()


@pytest.mark.parametrize(
    ("command", "how"),
    [
        ("stuck:deaf random", signal.SIGINT),
        ("stuck:with_a_helper_and_the_gil random --move-timeout 999", signal.SIGKILL),
        pytest.param("stuck:InReset random", signal.SIGINT, marks=slow),
        pytest.param("stuck:InReset random --move-timeout 999", signal.SIGINT, marks=slow),
    ],
)
def test_a_stuck_agent_ends_with_its_match(command, how, tmp_path):
    with running(f"match {command}", tmp_path) as process:
        wait_until((tmp_path / "stuck").exists)
        assert stop(process, how, tmp_path)


def test_ctrl_c_inside_exec_gives_the_same_exit_code(tmp_path):
    with running("match stuck:in_exec random", tmp_path) as process:
        wait_until((tmp_path / "stuck").exists)
        assert stop(process, signal.SIGINT, tmp_path) == 130


def loading(process):
    return process.memory_info().rss > 40e6


def playing(process):
    return process.num_threads() > 3 and process.cpu_times().user > 3


def starting_a_worker(process):
    return any(loading(each) for each in process.children())


@pytest.mark.parametrize(
    ("options", "phase"),
    [
        ("", loading),
        pytest.param("", playing, marks=slow),
        pytest.param("--workers 2", starting_a_worker, marks=slow),
        pytest.param("--move-timeout 9", starting_a_worker, marks=slow),
    ],
)
def test_ctrl_c_ends_a_match_of_many_millions(options, phase, tmp_path):
    with running(f"match novice heuristic --games 100000000 {options}", tmp_path) as process:
        wait_until(lambda: phase(psutil.Process(process.pid)))
        assert stop(process, signal.SIGINT, tmp_path) == 130


@slow
def test_ctrl_c_ends_compiling(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "numba"))
    with running("match novice heuristic", tmp_path) as process:
        wait_until(lambda: b"compiling" in (tmp_path / "errors").read_bytes())
        time.sleep(1)
        assert stop(process, signal.SIGINT, tmp_path) == 130


@pytest.mark.parametrize("options", ["", pytest.param("--move-timeout 9", marks=slow)])
def test_a_closed_pipe_costs_neither_a_game_nor_the_result(options, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = f"tournament faulty:healthy --games 4 --out out {options}"
    with running(command, tmp_path, stdout=writer, stderr=writer) as process:
        os.close(writer)
        process.wait(180)
    result = json.loads((tmp_path / "out/tournament.json").read_bytes())
    assert not any(each["conduct"]["forfeits"] for each in result["standings"])


def test_a_result_that_cannot_be_saved_is_still_printed(tmp_path):
    command = ("match", "random", "random", "--games", 4)
    duwang(*command)  # so that nothing is left to compile
    with full_disk(100):
        code, output, errors = duwang(*command, "--out", tmp_path / "result.json")
    assert code == 2 and "win rate" in output and "result.json" in errors
    assert not os.listdir(tmp_path)
