"""An agent's file brings its game and rules, and other rules are never played in silence."""

import errno
import functools
import json
import os
import shutil
import sys
import tempfile
import zipfile

import numpy as np
import pytest

from duwang_agents import checkpoints, load
from duwang_agents.loading import packed_agent
from duwang_agents.origins import game_for, mismatches
from duwang_agents.players import players_of
from duwang_env import InputError, load_game
from duwang_env.core.errors import notice
from duwang_env.duwang_v0 import Rules
from duwang_env.kingdom_war_v0 import Content
from helpers import FIXTURES, ROOT, duwang

NORMAL_NIM = load_game("openspiel:nim", rules={"is_misere": False})
WAR = FIXTURES / "kingdom-war" / "checkpoint-1.safetensors"  # for 3 seats and 12 turns


def run_of(game, folder, **more):
    """A run's folder, whose network is all zeros."""
    weights = {}
    if game.name == "duwang":
        weights = checkpoints.read(FIXTURES / "checkpoint-1.safetensors").weights
    else:
        for name, size in players_of(game).architecture.sizes({"width": 4, "depth": 0}).items():
            weights[f"{name}.weight"] = np.zeros(size, np.float32)
            weights[f"{name}.bias"] = np.zeros(size[0], np.float32)
    folder.mkdir()
    stored = checkpoints.Checkpoint(game.layout, weights, game.setup() | more)
    checkpoints.save(stored, folder / checkpoints.FILE_NAME)
    return folder


@pytest.mark.parametrize(
    ("name", "game", "some_rules"),
    [
        (WAR, "kingdom-war", {"seats": 3, "max_turns": 12}),
        (f"{WAR}+greedy", "kingdom-war", {"seats": 3}),
        (FIXTURES / "strategy-1.safetensors", "duwang", {"start_hp": 3, "deck": "S3 H3 S4 SJ"}),
        (FIXTURES / "guide-1.toml", "duwang", {"start_hp": 10}),
    ],
)
def test_a_stored_agent_brings_its_game_and_rules(name, game, some_rules):
    for agent in (name, load(name)):
        for given in (None, game):
            spec = game_for(["random", agent, "heuristic", None], given)
            assert spec.name == game and spec.changes().items() >= some_rules.items()
        assert not mismatches([agent], spec) and mismatches([agent], spec.with_rules({}))


def test_what_is_given_wins_and_the_difference_is_said(tmp_path):
    run = run_of(NORMAL_NIM, tmp_path / "run")
    assert game_for([run]) == game_for([run], "openspiel:nim") == NORMAL_NIM
    for given in (
        {"rules": {}},
        {"rules": {"is_misere": True}},
        {"game": load_game("openspiel:nim")},
        {"game": "openspiel:nim(is_misere=True)"},
    ):
        (said,) = mismatches([run, run, "random"], game_for([run], **given))
        assert said == f"{run} was not made for these rules: is_misere is true, and it met false"
    usual = run_of(load_game("openspiel:nim"), tmp_path / "usual")
    assert not mismatches([usual], load_game("openspiel:nim(is_misere=True)"))
    assert mismatches([usual], load_game("openspiel:nim(is_misere=False)"))


def test_agents_that_disagree_are_refused_unless_one_knows_the_others_rules(tmp_path):
    short = run_of(load_game(rules={"start_hp": 10}), tmp_path / "short")
    usual, varied = (FIXTURES / f"checkpoint-1{each}.safetensors" for each in ("", "-varied"))
    for other in (usual, WAR):
        with pytest.raises(InputError, match="made for different games or rules"):
            game_for([short, other])
    assert game_for([short, usual], rules={"start_hp": 7}).changes() == {"start_hp": 7}
    assert game_for([varied, f"{short}+search", "champion"]).changes() == {"start_hp": 10}


@pytest.mark.parametrize(
    ("start_hp", "strangers"),
    [
        (20, []),
        (10, ["champion+search", "level1", "level8"]),
        (50, ["champion+search", "level1", "level8", "level9", "level10", "master"]),
    ],
)
def test_shipped_networks_outside_their_rules_are_mismatches(start_hp, strangers):
    names = "champion+search level1 level8 level9 level10 master heuristic search".split()  # noqa: SIM905
    found = mismatches(names, load_game(rules={"start_hp": start_hp}))
    assert [each.split()[0] for each in found] == strangers


def test_a_name_that_is_built_in_and_a_run_too_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("master", "search", "level3"):
        run_of(NORMAL_NIM, tmp_path / name)
    for name in ("master", "master+greedy", "master+search@9", "search", "level3"):
        with pytest.raises(InputError, match=rf"write \./{name.split('+')[0]} for the run"):
            game_for([name], load_game())
    assert game_for(["./master"]) == game_for(["master"], "openspiel:nim") == NORMAL_NIM
    assert game_for(["level9", "champion+search"]) == load_game()


def test_a_loop_of_ones_own_is_told_on_stderr(tmp_path, capsys):
    notice.cache_clear()
    run = run_of(NORMAL_NIM, tmp_path / "run")
    champion, agent = load("champion", seed=0), load(run, seed=0)
    assert not capsys.readouterr().err
    champion.reset(Rules(start_hp=5), 0)
    agent.reset({}, 0)
    load("adept", game=load_game(rules={"start_hp": 6}))
    said = capsys.readouterr().err
    assert all(each in said for each in ("start_hp is 5", "is_misere is", "start_hp is 6"))


def test_a_file_never_imports_its_game(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    name, rules = "dice_duel:DiceDuel", {"limit": 9}
    run = run_of(load_game(name, rules=rules), tmp_path / "run")
    make = sys.modules.pop("dice_duel").DiceDuel
    with pytest.raises(InputError, match="--game module:callable"):
        load(run)
    assert "dice_duel" not in sys.modules
    assert game_for([run], name).changes() == game_for([load(run, game=make)]).changes() == rules
    assert not game_for([run], functools.partial(make, limit=7)).changes()


def test_a_checkpoint_brings_content_that_is_only_data(tmp_path):
    content = Content.standard().extended({"generals": {"zuo_ci": False}})
    game = load_game("kingdom-war", rules={"seats": 4}, content=content)
    stored = checkpoints.Checkpoint(game.layout, {}, game.setup())
    checkpoints.save(stored, path := tmp_path / "a.safetensors")
    assert game_for([path]) == game and game_for([path], rules={}).layout == game.layout
    stored.training["made_by"] = "mine.py"
    checkpoints.save(stored, path)
    with pytest.raises(InputError, match=r"made with mine\.py; give that --content"):
        game_for([path])


def test_an_agent_zip_is_read_without_being_opened(tmp_path):
    run = run_of(NORMAL_NIM, tmp_path / "run", own_network=True)
    stored = {"duwang": {"environment": NORMAL_NIM.layout} | NORMAL_NIM.setup()}
    for path, data in ((run / "agent.zip", {}), (tmp_path / "moved.zip", stored)):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("data", json.dumps(data))
        assert game_for([path]) == NORMAL_NIM
    assert game_for([shutil.copy(run / "agent.zip", run / "anybodys.zip")]) == load_game()


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    packed = packed_agent("novice", load_game())
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("duwang_env.core.files.open", full, raising=False)
    with pytest.raises(InputError, match=f"{tmp_path.name}.*No space"):
        packed.open(load_game())


def test_export_and_advise_take_a_runs_rules_and_report_others(tmp_path):
    def result(*command):
        code, out, error = duwang(*command, "--json")
        assert code == 0, error
        return json.loads(out)

    nim = run_of(NORMAL_NIM, tmp_path / "nim")
    exported = result("export", nim, "--out", tmp_path / "a.onnx")
    assert exported["rules"] == {"is_misere": False} and not exported["mismatches"]
    assert result("export", nim, "--out", tmp_path / "b.onnx", "--set", "is_misere=true")[
        "mismatches"
    ]
    short = run_of(load_game(rules={"start_hp": 10}), tmp_path / "short")
    advise = "advise", "--hand", "S4 H5 D5 SJ C10", "--opponent-cards", 5
    assert result(*advise, "--coach", short)["rules"]["start_hp"] == 10
    assert duwang(*advise, "--set", "start_hp=50")[1].count("master was not made for") == 1
