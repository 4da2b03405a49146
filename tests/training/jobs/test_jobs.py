import contextlib
import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import job_work
from duwang_agents.loading import file_of
from duwang_env import InputError
from duwang_env.duwang_v0 import Rules
from duwang_training import tournament
from duwang_training.jobs import job
from duwang_training.jobs.cache import Cache
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from duwang_training.jobs.workers import Processes
from helpers import FIXTURES

SHORT = Rules(start_hp=3)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path_factory.mktemp("cache")))
    return Path(os.environ["DUWANG_CACHE"])


def run(*jobs, workers=1):
    with pool("", workers, None, progress=False) as jobs_pool:
        results = jobs_pool.results(jobs)
    return [results[each] for each in jobs]


def noted(folder, name, value, **options):
    return Job(job_work.noted, {"folder": str(folder), "name": name, "value": value}, 1, **options)


def runs(folder):
    return {path.name: len(path.read_text()) for path in folder.iterdir()}


def test_a_job_gets_the_results_that_it_needs_and_none_is_done_twice(tmp_path):
    for _ in range(2):
        first = noted(tmp_path, "first", np.arange(4))
        results = run(noted(tmp_path, "a", first), noted(tmp_path, "b", first))
        assert [each["sum"].tolist() for each in results] == [[15, 15]] * 2
    assert runs(tmp_path) == {"first": 1, "a": 1, "b": 1}


def test_a_job_that_may_run_a_users_code_is_done_each_time(tmp_path, cache):
    for _ in range(2):
        run(noted(tmp_path, "a", 1, cached=False))
    assert runs(tmp_path) == {"a": 2} and not list(cache.iterdir())


def test_a_pool_says_which_results_came_from_the_cache(tmp_path):
    run(noted(tmp_path, "old", 1))
    old, new = noted(tmp_path, "old", 1), noted(tmp_path, "new", 1)
    with pool("", 1, None, progress=False) as jobs:
        jobs.results([old, new])
        assert jobs.recalled(old) and not jobs.recalled(new)


@pytest.mark.parametrize("name", ["master.safetensors", "errors.json", "weights.toml", "rules.py"])
def test_any_shipped_file_is_part_of_the_key(name, tmp_path, monkeypatch):
    monkeypatch.setattr(job.duwang_agents, "__path__", [str(tmp_path)])
    digests = set()
    for content in (b"before", b"after"):
        (tmp_path / name).write_bytes(content)
        digests.add(job.source_digest.__wrapped__())
    assert len(digests) == 2


def test_an_idle_worker_is_used_again_and_results_keep_their_order():
    with contextlib.closing(Processes(2)) as workers:
        assert len({workers.submit(os.getpid).result() for _ in range(3)}) == 1
        assert workers.map(abs, range(0, -5, -1)) == [0, 1, 2, 3, 4]


def test_other_weights_or_code_or_a_damaged_entry_make_a_job_run_again(
    tmp_path, cache, monkeypatch
):
    run(noted(tmp_path, "a", np.zeros(3)), noted(tmp_path, "a", np.array([0, 0, 1e-9])))
    for entry in cache.iterdir():
        entry.write_bytes(entry.read_bytes()[:-2] + b"no")
    assert run(noted(tmp_path, "a", np.zeros(3)))[0]["sum"].tolist() == [1, 1]
    before = job.key(job_work.noted, {})
    monkeypatch.setattr(job, "source_digest", lambda: "edited")
    assert runs(tmp_path) == {"a": 3} and job.key(job_work.noted, {}) != before
    with pytest.raises(InputError, match="different code"):
        run(noted(tmp_path, "a", 5))


def test_a_cache_that_cannot_be_written_loses_no_result(tmp_path, monkeypatch, capsys):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / "file/cache"))
    for _ in range(3):  # a study opens many pools
        assert len(run(noted(tmp_path, "a", 1), noted(tmp_path, "b", 1))) == 2
    assert capsys.readouterr().err.count("DUWANG_CACHE") == 1


def test_a_full_disk_loses_no_result_and_leaves_no_file(tmp_path, cache, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "replace", full)
    assert [len(run(noted(tmp_path, "a", 1))) for _ in range(2)] == [1, 1]
    assert capsys.readouterr().err.count("disk is full") == 1 and not list(cache.iterdir())


def test_a_full_cache_drops_its_least_recently_used_entries_and_nothing_else(cache, monkeypatch):
    monkeypatch.setenv("DUWANG_CACHE_MB", "1")
    others = {"notes.txt": b"duwang-job/1\n", "f" * 64: bytes(2 * 10**6)}
    for name, content in others.items():
        (cache / name).write_bytes(content)
        os.utime(cache / name, (0, 0))
    keys, result = [f"{number:064x}" for number in range(20)], bytes(100_000)
    store = Cache()
    for age, key in enumerate(keys, 1):
        store.keep(key, result)
        os.utime(cache / key, (age, age))
        assert store.recall(keys[0]) == result
        assert sum(each.stat().st_size for each in cache.glob("0*")) <= 10**6
    assert {each.name for each in cache.iterdir()} == {*others, keys[0], *keys[-7:]}


def test_a_bad_cache_limit_is_refused(monkeypatch):
    monkeypatch.setenv("DUWANG_CACHE_MB", "2 GB")
    with pytest.raises(InputError, match="DUWANG_CACHE_MB must be a whole number from 1"):
        Cache()


def test_a_killed_worker_costs_only_its_own_job(tmp_path):
    victim = Job(job_work.dies, {"folder": str(tmp_path), "times": 1}, 1)
    bystander = Job(job_work.outlasts_a_death, {"folder": str(tmp_path)}, 2)
    assert run(victim, bystander, workers=2) == ["survived", None]
    assert runs(tmp_path) == {"deaths": 1, "bystander": 1}


def test_a_job_that_keeps_killing_its_worker_or_refuses_stops_the_run(tmp_path):
    with pytest.raises(InputError, match="died 3 times"):
        run(Job(job_work.dies, {"folder": str(tmp_path), "times": 9}, 1), workers=2)
    with pytest.raises(InputError, match="no good"):
        run(Job(job_work.refuses, {}, 1), workers=2)


def test_a_tournament_is_the_same_for_any_number_of_workers(tmp_path, monkeypatch):
    results = []
    for workers in (1, 3):
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / f"cache-{workers}"))
        agents, out = (
            ("novice+greedy", FIXTURES / "checkpoint-1.safetensors"),
            tmp_path / str(workers),
        )
        results.append(tournament(*agents, out=out, games=600, rules=SHORT, workers=workers))
    assert results[0].pairings == results[1].pairings
    assert len(list((tmp_path / "cache-3").iterdir())) == 6


def test_agents_are_cached_by_their_weights_and_imported_ones_never(tmp_path, cache):
    def entries_after(agent, out):
        tournament(agent, out=tmp_path / out, games=4, rules=SHORT)
        return len(list(cache.iterdir()))

    mine = tmp_path / "mine.safetensors"
    assert entries_after("helpers:FirstLegal", "imported") == 0
    shutil.copy(FIXTURES / "checkpoint-1.safetensors", mine)
    assert (
        entries_after(mine, "a") == entries_after(FIXTURES / "checkpoint-1.safetensors", "b") == 1
    )
    shutil.copy(file_of("novice"), mine)
    assert entries_after(mine, "c") == 2


@pytest.mark.parametrize(
    ("workers", "ray", "cause"), [(0, None, "workers must be"), (2, "auto", "not both")]
)
def test_a_bad_place_to_work_is_refused(workers, ray, cause):
    with pytest.raises(InputError, match=cause), pool("", workers, ray, progress=False):
        pass
