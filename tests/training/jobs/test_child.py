import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from duwang_training.jobs.child import Child, ChildEndedError

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it has no forks or process groups")


@pytest.fixture(scope="module")
def child(tmp_path_factory):
    """Started as from a notebook in a pool's worker, among files named like Python's own."""
    folder = tmp_path_factory.mktemp("mine")
    (folder / "argparse.py").write_text("raise SystemExit(1)")
    (folder / "beside.py").write_text("NAME = 'beside'")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", [*sys.path, ""])
        patch.setattr(multiprocessing.current_process(), "daemon", True)
        started = Child(environment={"GIVEN": "yes"})
    yield started
    started.stop()


def test_a_child_has_our_modules_and_pythons_usual_settings(child):
    assert child.call(lambda: __import__("beside").NAME) == "beside"
    assert child.call(lambda: (os.getenv("GIVEN"), os.getenv("PYTHONSAFEPATH"))) == ("yes", None)
    assert child.call(lambda: multiprocessing.get_start_method(allow_none=True)) is None


def test_an_error_comes_back_with_its_traceback_and_the_child_goes_on(child):
    def raises_what_cannot_be_sent():
        raise ValueError(threading.Lock())

    with pytest.raises(ZeroDivisionError) as caught:
        child.call(lambda: 1 // 0)
    assert "<lambda>" in str(caught.value.__cause__)
    with pytest.raises(RuntimeError, match=r"ValueError.*lock"):
        child.call(raises_what_cannot_be_sent)
    assert child.call(os.getpid) == child.pid


@pytest.mark.slow
def test_a_childs_end_is_seen_though_its_fork_holds_the_pipe_and_the_fork_goes_too():
    child = Child()
    fork = psutil.Process(child.call(lambda: os.fork() or time.sleep(600)))
    with pytest.raises(ChildEndedError):
        child.call(os._exit, 1)
    assert not psutil.wait_procs([fork], 5)[1] or fork.status() == psutil.STATUS_ZOMBIE


@pytest.mark.slow
def test_a_script_that_stops_no_child_still_ends():
    program = "from duwang_training.jobs.child import Child; print((kept := Child()).call(int))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"0\n", b"")


@pytest.mark.slow
def test_ctrl_z_suspends_a_job_worker_for_as_long_as_its_command():
    program = (
        "import os; from duwang_training.jobs.workers import Processes\n"
        "print((kept := Processes(2)).submit(os.getpid).result(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", program], process_group=0, **pipes) as command:
        try:
            worker = psutil.Process(int(command.stdout.readline()))
            for sent in (signal.SIGTSTP, signal.SIGCONT, signal.SIGTSTP):
                os.killpg(command.pid, sent)
                time.sleep(1)
                assert (worker.status() == psutil.STATUS_STOPPED) == (sent == signal.SIGTSTP)
        finally:
            os.killpg(command.pid, signal.SIGKILL)
    assert not psutil.wait_procs([worker], 5)[1] or worker.status() == psutil.STATUS_ZOMBIE
