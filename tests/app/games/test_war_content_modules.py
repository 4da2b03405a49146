"""--content as a roster's name and as a Python module."""

import io
import json
import pickle
import subprocess
import sys

import pytest

from duwang_env import load_game
from duwang_env.kingdom_war_v0 import Content, Options, Position
from helpers import duwang
from war_games import arm_of, finished

WAR = ("--game", "kingdom-war", "--seats", 3, "--set", "max_turns=6")
SKILLS = """
from duwang_env.kingdom_war_v0 import effects, skill

AMOUNT = {amount}

@skill("end", passive=True, when=lambda me, event: me.others())
def smite(me, event):
    yield from effects.damage(me, me.others()[0], {damage})
"""
MODULE = """
from duwang_env.kingdom_war_v0 import Content
from {sibling} import smite

rows = Content.classic().to_dict()["generals"]
generals = {{name: row | {{"skills": ["smite", "mashu"]}} for name, row in rows.items()}}
content = Content.classic().extended({{"generals": generals}}, skills=[smite])
"""


@pytest.fixture
def write(tmp_path):
    """It makes a module that imports its skill from the file beside it."""

    def module(amount=1, damage="AMOUNT"):
        (folder := tmp_path / f"{len(list(tmp_path.iterdir()))}").mkdir()
        (folder / "war_skills.py").write_text(SKILLS.format(amount=amount, damage=damage), "utf-8")
        (path := folder / "mine.py").write_text(MODULE.format(sibling="war_skills"), "utf-8")
        return path

    return module


def test_a_record_of_a_module_replays_only_once_the_module_is_named(write, tmp_path):
    path, record = write(), tmp_path / "game.json"
    record.write_text(json.dumps(finished(0, Options(seats=3), Content.load(path)).record()))
    code, _, err = duwang("replay", record)
    assert code == 2 and "skill_smite" in err and "--content" in err
    code, out, err = duwang("replay", record, "--content", path, "--lang", "en")
    assert code == 0 and "skill of Smite" in out, err


def test_a_record_of_the_classic_roster_needs_nothing_named(tmp_path):
    game = finished(0, Options(seats=3), Content.classic())
    (record := tmp_path / "game.json").write_text(json.dumps(game.record()))
    assert duwang("replay", record)[0] == 0
    assert load_game("kingdom-war", content="classic").fingerprint()


def test_a_file_can_build_on_the_classic_roster(tmp_path):
    (path := tmp_path / "mine.toml").write_text('base = "classic"\n[generals]\ndian_wei = false\n')
    assert len(Content.load(path).generals) == 59


def test_a_module_can_be_named_within_its_package(write, monkeypatch):
    path = write()
    path.write_text(MODULE.format(sibling=".war_skills"), "utf-8")
    monkeypatch.syspath_prepend(path.parent.rename(path.parent.with_name("war_pack")).parent)
    assert "skill_smite" in load_game("kingdom-war", content="war_pack.mine").action_names


def test_a_modules_skill_may_refer_to_its_content_however_the_file_was_saved(tmp_path):
    source = (
        "from duwang_env.kingdom_war_v0 import Content, Skill, effects  # 技能\r\n"
        "count = Skill('zhou_yu', 'end', lambda me, _: effects.draw(me, len(content.kingdoms)))\r\n"
        "content = Content.standard().extended(skills=[count])\r\n"
    )
    (path := tmp_path / "我的 武将.py").write_bytes(source.encode("utf-8-sig"))
    assert Position("zhou_yu wei shu", Content.load(path)).phase("end", "yes").sizes[0] == 4


@pytest.mark.slow
def test_a_process_that_has_none_of_the_files_plays_the_same_game(write):
    path = write()
    game = finished(0, Options(seats=3), Content.load(path))
    data = pickle.dumps(game)
    for each in path.parent.glob("*.py"):
        each.unlink()
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).record()['checksum'])"
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, check=True)
    assert done.stdout.decode().strip() == game.record()["checksum"]


@pytest.mark.slow
def test_workers_play_a_module_and_no_cached_result_outlives_an_edit(write, tmp_path, monkeypatch):
    def turns(amount, workers, cache):
        monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / cache))
        run = ("--games", 70, "--agent", "random", "--workers", workers, "--json")
        path = write(amount)
        code, out, err = duwang(
            "balance", *WAR, *run, "--content", path, "--out", path.parent / "out"
        )
        assert code == 0 and "played in this process" not in err, err
        return json.loads(out)["figures"]["turns"]

    assert turns(1, 1, "one") == turns(1, 2, "other") != turns(9, 1, "other")


def test_a_control_a_sweep_and_a_repeat_each_play_their_own_helper(write, tmp_path):
    def report(out, *command):
        run = "--games", 4, "--agent", "heuristic", "--workers", 1, "--out", tmp_path / out
        code, text, err = duwang(*command, *WAR, *run, "--json")
        assert code == 0, err
        return json.loads(text)

    gentle, deadly = write(0), write(20)  # the second ends every game within the 6 turns
    both = report("control", "balance", "--content", deadly, "--control-content", gentle)
    assert both["figures"]["turns"]["value"] < 4 < both["control"]["figures"]["turns"]["value"]
    points = report("sweep", "sweep", f"content={deadly},{gentle}")["points"]
    assert points[0]["metrics"]["turns"]["value"] < 4 < points[1]["metrics"]["turns"]["value"]
    deadly.with_name("war_skills.py").write_text(gentle.with_name("war_skills.py").read_text())
    assert report("again", "balance", "--content", deadly)["figures"]["turns"]["value"] > 4


def test_a_generals_worth_goes_to_workers_and_is_not_cached(write):
    for content, cached in (write(), False), ("standard", True):
        arm = arm_of(load_game("kingdom-war", content=content), "cao_cao")
        job = arm.components.play("cao_cao", range(2), plain=True)
        assert job.pure and job.cached == cached


def test_a_person_plays_a_module_against_master(write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("2\n1\n0\n" * 500))
    table = "--terminal", "--lang", "en", "--seed", 1, "--content", write()
    code, out, err = duwang("play", "master", *WAR, *table)
    assert code == 0 and "skill of Smite" in out, err


@pytest.mark.slow
def test_exploit_trains_and_plays_on_a_module(write, tmp_path):
    small = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8, "evaluation_deals": 2}
    run = [f"--setting={name}={value}" for name, value in small.items()]
    run += ["--steps", 32, "--games", 6, "--out", tmp_path / "run", "--content", write(), "--json"]
    code, out, err = duwang("exploit", "master", *WAR, *run)
    assert code == 0 and "smite" in out, err


def test_an_error_in_a_skill_stops_a_command_and_blames_no_agent(write):
    path = write(damage="1 / 0")
    code, _, err = duwang("match", "random", "random", *WAR, "--games", 6, "--content", path)
    assert code == 2 and "skill smite (war_skills.py, line 8) raised ZeroDivisionError" in err
    assert "forfeit" not in err


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ny = 1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("def (", "SyntaxError"),
        ("x = 1", "must set content"),
        (None, "cannot read"),
    ],
)
def test_a_bad_module_is_named(source, cause, tmp_path):
    if source:
        (tmp_path / "mine.py").write_text(source)
    code, _, err = duwang("match", "random", "random", *WAR, "--content", tmp_path / "mine.py")
    assert code == 2 and cause in err


def test_a_misspelt_roster_names_the_real_ones():
    code, _, err = duwang("match", "random", "random", *WAR, "--content", "clasic")
    assert code == 2 and "standard or classic" in err
