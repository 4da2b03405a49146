"""Jobs on a real cluster of two Ray nodes, both on loopback."""

import os
import socket
import subprocess
import sys
from unittest import mock

import pytest

import job_work
from duwang_env import InputError, load_game
from duwang_env.duwang_v0 import Rules
from duwang_training import balance, match, tournament
from duwang_training.jobs import workers
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from helpers import FIXTURES, ROOT

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(quiet_ray):
    quiet_ray.setenv("PYTHONPATH", str(ROOT / "tests" / "support"), prepend=os.pathsep)
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    cluster.add_node(**node)
    yield cluster.address
    cluster.shutdown()


def test_both_nodes_work_and_a_killed_worker_costs_only_its_job(address, tmp_path):
    meeting = [Job(job_work.meets_another, {"folder": str(tmp_path), "name": n}, 1) for n in "ab"]
    victim = Job(job_work.dies, {"folder": str(tmp_path), "times": 1}, 1)
    with pool("", None, address, progress=False) as jobs:
        assert len(set(jobs.results(meeting).values())) == 2
        assert jobs.results([victim]) == {victim: "survived"}
        with pytest.raises(InputError, match="no good"):
            jobs.results([Job(job_work.refuses, {}, 1)])


def test_a_cluster_gives_the_same_results_as_one_process(address, tmp_path, monkeypatch):
    found = []
    for name, place in {"local": {"workers": 1}, "cluster": {"ray": address}}.items():
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / name / "cache"))
        monkeypatch.chdir(FIXTURES)  # the workers cannot see the checkpoint by this name
        small = {"seeds": 2, "steps": 1, "games": 8, "mechanics": ["links"], "start": "novice"}
        study = balance(tmp_path / name / "study", rules=Rules(start_hp=3), **small, **place)
        played = tournament("checkpoint-1.safetensors", out=tmp_path / name / "t", games=8, **place)
        found.append((study.figures, study.control, played.pairings))
    assert found[0] == found[1]


def test_a_cluster_plays_a_content_module_that_its_nodes_do_not_have(
    address, tmp_path, monkeypatch
):
    (path := tmp_path / "mine.py").write_text(
        "from duwang_env.kingdom_war_v0 import Content, Skill, effects\n"
        "doom = Skill('doom', 'end', lambda me, _: effects.lose_hp(me, 9), passive=True)\n"
        "rows = Content.standard().to_dict()['generals']\n"
        "rows = {name: row | {'skills': ['doom']} for name, row in rows.items()}\n"
        "content = Content.standard().extended({'generals': rows}, skills=[doom])\n"
    )
    game, found = load_game("kingdom-war", content=path), []
    path.unlink()
    submit = mock.create_autospec(workers.Cluster.submit, side_effect=workers.Cluster.submit)
    monkeypatch.setattr(workers.Cluster, "submit", submit)
    for name, place in {"local": {"workers": 1}, "cluster": {"ray": address}}.items():
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / name / "cache"))
        found.append(balance(tmp_path / name / "out", game=game, games=4, **place).figures["turns"])
        assert not any((tmp_path / name / "cache").rglob("*"))  # the module may be edited
    assert submit.called and found[0] == found[1] and found[0].value < 7


def test_a_cluster_plays_a_users_game_that_its_nodes_do_not_have(address, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    game = {"game": "smugglers:Smugglers", "games": 40}
    submit = mock.create_autospec(workers.Cluster.submit, side_effect=workers.Cluster.submit)
    monkeypatch.setattr(workers.Cluster, "submit", submit)
    assert match("random", "random", ray=address, **game) == match("random", "random", **game)
    assert submit.called


def test_an_address_with_no_cluster_is_refused_at_once(tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{unused.getsockname()[1]}"
        command = [sys.executable, "-m", "duwang_app", "balance", "--ray", nowhere]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "no Ray cluster answers" in done.stderr
    assert not os.listdir(tmp_path)


def test_a_cluster_refuses_a_command_that_lacks_its_token(address, tmp_path):
    command = [sys.executable, "-m", "duwang_app", "match", "random", "random", "--ray", address]
    stranger = os.environ | {"HOME": str(tmp_path)}
    done = subprocess.run(command, env=stranger, capture_output=True, text=True, timeout=120)
    assert done.returncode == 2 and "token" in done.stderr and "Traceback" not in done.stderr


def test_kingdom_war_plays_the_same_on_a_cluster(address, tmp_path, monkeypatch):
    found, war = [], {"game": "kingdom-war", "rules": {"seats": 3}, "games": 12}
    for name, place in {"local": {"workers": 1}, "cluster": {"ray": address}}.items():
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / name / "cache"))
        played = tournament("random", out=tmp_path / name / "t", **war, **place)
        found.append((match("heuristic", "random", **war, **place), played.pairings))
    assert found[0] == found[1]
