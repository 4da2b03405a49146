"""The workbench's routes and worker processes, through a real server."""

import contextlib
import os
import subprocess
import sys
import time

import psutil
import pytest

import worker_tasks
from duwang_agents.duwang.rule_range import TrainedOn
from duwang_app.games.duwang.workbench import DuwangWorkbench
from duwang_app.web.site import TableOptions
from duwang_app.workbench import bench, estimating
from duwang_app.workbench.comparison import comparison, shown_metrics
from duwang_app.workbench.worker import Task, Worker
from duwang_env import MissingExtraError, load_game
from duwang_env.core.texts import catalogue
from duwang_env.duwang.rules import FULL_DECK
from duwang_env.duwang_v0 import Rules, replay
from duwang_training import balance
from duwang_training.games.duwang.lab.example_games import _TITLES
from duwang_training.lab.game import lab_of
from duwang_training.lab.plan import planned
from duwang_training.reports.words import Words
from presenting import DUWANG, section
from workbench_serving import SHORT, small_workbench, until

ENDLESS = {"start_hp": 30, "potion_heal": 6, "max_turns": 400}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with small_workbench(tmp_path_factory.mktemp("workbench")) as client:
        yield client


def ask(server, route, rules, **more):
    status, answer = server.ask(f"api/workbench/{route}", {"rules": rules, **more})
    assert status == 200, answer
    return answer


def ended(server, rules):
    def state():
        return (found := ask(server, "state", rules))["estimate"]["status"] != "working" and found

    return until(state)


def lab():
    return lab_of(load_game())


def test_a_change_cancels_the_old_work_and_is_found_beside_the_authors_rules(server):
    assert ask(server, "estimate", ENDLESS)["estimate"]["status"] == "working"
    before = list(server.workers)
    ask(server, "estimate", SHORT)
    assert ask(server, "state", ENDLESS)["estimate"]["status"] == "stopped"
    found = ended(server, SHORT)["estimate"]
    assert (found["status"], found["progress"], found["rough"]) == ("done", 1, False)
    assert server.workers == before
    assert list(found["figures"]) == list(found["control"]) == list(shown_metrics(lab()))
    ours, theirs, change = (found[side]["turns"] for side in ("figures", "control", "changes"))
    assert ours["value"] <= SHORT["max_turns"] < theirs["low"] and change["high"] < 0
    assert change["value"] == pytest.approx(ours["value"] - theirs["value"])
    assert found["games"] == found["control_games"] == bench.ESTIMATE_GAMES
    ask(server, "estimate", {})
    usual = ended(server, {})["estimate"]
    assert usual["figures"] == found["control"] and not usual["changes"]


def test_rules_outside_the_agents_range_get_no_figures(server):
    found = ask(server, "estimate", {"start_hp": 2})["estimate"]
    assert found == {"status": "outside", "outside": ["Starting HP: 2, where it met 5 to 30."]}


def test_an_example_is_a_game_under_those_rules_and_the_file_holds_them(server, tmp_path):
    ask(server, "estimate", SHORT)
    assert "typical" in ended(server, SHORT)["estimate"]["examples"]
    game = ask(server, "example?lang=zh", SHORT, kind="typical")["game"]
    record = server.ask(f"api/games/{game}/record")[1]
    assert replay(record).game.rules == Rules(**SHORT) and record["title"] == "长度最典型的一局"
    rules = {"deck": FULL_DECK.split()[4:], "king_blocks": True, "potion_heal": "3"}
    (file := tmp_path / "rules.toml").write_text(ask(server, "state", rules)["file"], "utf-8")
    assert Rules.load(file) == Rules.from_dict(rules)


class Collecting:
    """Stands in for a worker's channel, and keeps everything that is sent."""

    def __init__(self):
        self.sent = []
        self.send = self.sent.append

    def interruptible(self):
        return contextlib.nullcontext()


def test_rough_figures_come_first_and_the_last_are_those_of_the_command(monkeypatch, tmp_path):
    monkeypatch.setattr("duwang_training.lab.preview._PREVIEW_GAMES", 28)
    estimating._matches_for.cache_clear()
    plan = planned(lab(), "instant", games=56)
    estimating.estimate(channel := Collecting(), load_game(rules=SHORT), plan)
    assert list(dict.fromkeys(each["games"] for each in channel.sent)) == [0, 24, 28, 56]
    report = balance(tmp_path, rules=SHORT, preset="instant", games=56, workers=1)
    theirs = comparison(lab(), report.figures, report.control.figures, report.control.differences)
    assert len(theirs["figures"]) == len(shown_metrics(lab()))
    assert {name: channel.sent[-1][name] for name in theirs} == theirs


@pytest.mark.parametrize("route", ["estimate", "state", "confirm", "stop"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"rules": {"max_turns": 501}}, "max_turns must be at most 500"),
        ({"rules": {"start_hp": 0}}, "start_hp must be"),
        ({"rules": "examples/miniature.toml"}, "rules"),
        ({"rules": {}, "games": 10**9}, "games"),
        ({"rules": {}, "start": "faulty:raises"}, "start"),
        ({"rules": {}, "out": "elsewhere"}, "out"),
    ],
)
def test_a_request_gives_rules_within_the_limits_and_nothing_else(server, route, body, cause):
    before = list(server.workers)
    status, answer = server.ask(f"api/workbench/{route}", body)
    assert status == 400 and cause in answer["error"] and server.workers == before


def test_the_servers_guards_hold_and_no_request_names_a_file(server):
    body, foreign = {"rules": {}}, {"Origin": "http://evil.example"}
    assert server.ask("api/workbench/confirm", body, foreign)[0] == 403
    assert server.ask("api/workbench/estimate", b" " * 5000)[0] == 413
    for kind in ("../report", "typical"):
        asked = {"rules": {"start_hp": 77}, "kind": kind}
        assert server.ask("api/workbench/example", asked)[0] == 400
    (stray := server.folder / "runs" / "workbench-mine").mkdir(parents=True)
    (stray / "report.html").touch()
    assert [server.ask(f"reports/{name}")[0] for name in ("mine", "0" * 12)] == [404, 404]


def test_confirming_says_what_it_lacks(server, monkeypatch):
    def refusal():
        status, answer = server.ask("api/workbench/confirm", {"rules": {"start_hp": 9}})
        assert status == 400
        return answer["error"]

    def missing(extra):
        raise MissingExtraError(extra)

    monkeypatch.setattr(bench, "MOST_REPORTS", 0)
    assert "which is the limit" in refusal()
    monkeypatch.setattr(bench, "require", missing)
    assert 'pip install ".[train]"' in refusal()
    assert server.ask("api/workbench")[1]["can_confirm"] is False


@pytest.mark.slow
def test_stopping_a_confirmation_ends_all_its_processes_quietly(server, monkeypatch, capfd):
    long = {"steps": 10**8, "workers": 2}
    monkeypatch.setattr(bench, "CONFIRM_OPTIONS", bench.CONFIRM_OPTIONS | long)
    ask(server, "confirm", SHORT)
    worker = psutil.Process(server.workers[-1].pid)
    assert ask(server, "confirm", SHORT)["confirmation"]["status"] == "working"
    assert "running already" in server.ask("api/workbench/confirm", {"rules": {}})[1]["error"]
    assert until(lambda: ask(server, "state", SHORT)["confirmation"]["progress"]) < 0.5
    processes = [worker, *worker.children(recursive=True)]
    assert ask(server, "stop", SHORT)["confirmation"]["status"] == "stopped"
    until(lambda: not any(map(is_running, processes)))
    assert len(processes) > 2 and ask(server, "state", SHORT)["confirmed"] is None
    assert "Traceback" not in capfd.readouterr().err


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_worker_drops_endless_work_for_a_newer_task_and_its_death_is_a_failure():
    worker = Worker(0)
    endless = worker.start(Task(), worker_tasks.endless)
    until(lambda: endless.latest)
    newer = worker.start(Task(), worker_tasks.echo, "newer")
    until(lambda: newer.status == "done")
    assert (endless.status, newer.latest) == ("stopped", "newer")
    doomed = worker.start(Task(), worker_tasks.endless)
    psutil.Process(worker.pid).kill()
    until(lambda: doomed.status == "failed")
    assert worker.start(Task(), worker_tasks.endless).status == "failed"
    worker.close()


def test_the_death_of_an_estimate_is_told_in_the_pages_language(server):
    ask(server, "estimate", ENDLESS)
    psutil.Process(server.workers[-1].pid).kill()
    assert "memory" in ended(server, ENDLESS)["estimate"]["error"]
    assert "内存不足" in ask(server, "state?lang=zh", ENDLESS)["estimate"]["error"]


def test_a_worker_for_one_task_ends_with_it():
    worker = Worker(0, once=True)
    process, task = psutil.Process(worker.pid), worker.start(Task(), worker_tasks.echo, "only")
    until(lambda: not process.is_running())
    assert (task.status, task.latest) == ("done", "only")


@pytest.mark.skipif(sys.platform == "win32", reason="it has priority classes instead")
def test_a_worker_has_a_low_priority():
    worker = Worker(10)
    process, ours = psutil.Process(worker.pid), psutil.Process().nice()
    assert process.nice() == min(ours + 10, 19)
    worker.close()
    assert not process.is_running()


@pytest.mark.parametrize("work", ["endless", "stubborn"])
def test_a_worker_does_not_outlive_a_server_that_is_killed(work):
    program = f"""
import time, worker_tasks
from duwang_app.workbench.worker import Task, Worker
task = (worker := Worker(0)).start(Task(), worker_tasks.{work})
while not task.latest:
    time.sleep(0.05)
print(worker.pid, flush=True)
time.sleep(1000)
"""
    path = os.pathsep.join(sys.path)
    command, env = [sys.executable, "-c", program], os.environ | {"PYTHONPATH": path}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as server:
        worker = psutil.Process(int(server.stdout.readline()))
        time.sleep(0.2)
        assert is_running(worker)
        server.kill()
    until(lambda: not is_running(worker))


def test_the_page_has_words_for_every_figure_game_and_reason(monkeypatch):
    english = catalogue(DuwangWorkbench.locales, "en")
    assert section(english, "metric_help") == set(shown_metrics(lab()))
    assert section(english, "example") == set(_TITLES)
    rules = Rules(start_hp=2, potion_heal=9, king_blocks=True, deck=FULL_DECK.split()[20:])
    met = TrainedOn(Rules(), {"start_hp": [10, 30]}, 0, 3)
    monkeypatch.setattr(TrainedOn, "of", lambda training: met)
    workbench, words = (
        DUWANG.site(TableOptions()).workbench,
        Words("en", DUWANG.texts("en") | english),
    )
    assert workbench.outside(load_game(rules=rules), words) == [
        "Starting HP: 2, where it met 10 to 30.",
        "HP from a potion: 9, where it met only 2.",
        "It has met no deck like this one of 32 cards.",
        "A king blocks any attack: it has not met this setting.",
        "4 rules differ, where it met at most 3 at once.",
    ]


def test_a_roster_gets_its_table_of_matchups_unless_the_agent_never_met_its_like(server):
    alike = SHORT | {"roster": {"a": {"start_hp": 6}, "<b>": {"start_hp": 6}}}
    ask(server, "estimate", alike)
    table = ended(server, alike)["estimate"]["matchups"]
    (same, rate), (rest, _) = table["rates"]
    assert table["names"] == ["a", "<b>"] and same is None
    assert rate["low"] < 0.5 < rate["high"] and rest["value"] == pytest.approx(1 - rate["value"])
    unlike = ask(server, "estimate", SHORT | {"roster": {"a": {"start_hp": 99}, "b": {}}})
    assert unlike["has_matchups"] and "Starting HP: 99" in unlike["estimate"]["outside"][0]
