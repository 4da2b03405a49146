"""A package outside the project adds a game, and every tool takes it."""

import functools
import json
import subprocess
import sys
import tomllib

import pytest

from duwang_agents import checkpoints
from duwang_env import InputError, check_game, load_game
from duwang_env.core import installed, plugin
from duwang_training import balance, match, train
from helpers import ROOT, duwang

PACKAGE = ROOT / "examples" / "race"
LENGTH = 8


def forget_plugins():
    installed.installed_games.cache_clear()
    plugin._plugin_class.cache_clear()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Leaves the metadata that pip would."""

    def add(games, package="other"):
        (info := tmp_path / "site" / f"{package}-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {package}\nVersion: 1.0\n")
        lines = [f"{name} = {value}\n" for name, value in games.items()]
        (info / "entry_points.txt").write_text("".join(["[duwang.games]\n", *lines]))
        monkeypatch.syspath_prepend(info.parent)
        forget_plugins()

    monkeypatch.syspath_prepend(PACKAGE)
    monkeypatch.chdir(tmp_path)
    yield add
    forget_plugins()


@pytest.fixture
def race(install):
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text("utf-8"))["project"]
    install(project["entry-points"]["duwang.games"], "race")


def exact_careful_self_play(length):
    """The first player's chance and the falls in a game, by iterating over every position."""
    places = [(mine, yours) for mine in range(length) for yours in range(length)]
    wins, falls = dict.fromkeys(places, 0.5), dict.fromkeys(places, 0.0)
    for _ in range(200):
        for mine, yours in places:
            ends = [0, *range(mine + 2, mine + 7)] if mine < yours else [mine + 2]
            wins[mine, yours] = sum(1 - wins.get((yours, end), 0) for end in ends) / len(ends)
            later = sum((end == 0) + falls.get((yours, end), 0) for end in ends)
            falls[mine, yours] = later / len(ends)
    return wins[0, 0], falls[0, 0]


def test_its_agent_and_counters_give_the_exact_figures(race):
    check_game("race")
    figures = balance(
        game="race", rules={"length": LENGTH}, agent="careful", games=1200, workers=1
    ).figures
    exact = exact_careful_self_play(LENGTH)
    for name, value in zip(("first_player_win_rate", "fall.per_game"), exact, strict=True):
        assert figures[name].low < value < figures[name].high < figures[name].low + 0.12


def test_the_lab_trains_players_on_its_features_and_under_its_restriction(race):
    result = balance(game="race", seeds=2, steps=2, games=8, workers=1)
    assert {"cost.leaps.after", "strength.careful"} <= result.figures.keys()
    assert match(result.agents[0], "random", games=4).games == 4


def test_its_own_network_is_trained_and_its_checkpoint_brings_the_game(race):
    run = train(game="race", rules={"length": LENGTH}, steps=20_000, settings={"evaluations": 1})
    assert checkpoints.read(run.checkpoint).weights["policy_0.weight"].shape[1] == 3
    played = match(run.checkpoint, "random", games=1000)
    assert (played.game.name, played.rules) == ("race", {"length": LENGTH})
    assert played.win_rate.low > 0.5


def test_the_command_line_takes_its_rules_and_names_what_it_lacks(race):
    words = "match careful random --game race --set length=5 --games 4 --json"
    code, output, errors = duwang(*words.split())
    assert code == 0, errors
    assert json.loads(output)["rules"] == {"length": 5}
    code, _, errors = duwang("tournament", "careful", "--game", "race", "--ladder")
    assert code == 2 and "works for duwang, but not for race" in errors


@pytest.mark.parametrize(
    ("games", "name", "cause"),
    [
        ({"lost": "no_such_module:Plugin"}, "lost", "ModuleNotFoundError"),
        ({"race": "race:RaceSpec"}, "race", "must be a Plugin"),
        ({"dash": "race:RacePlugin"}, "dash", "race is registered as dash"),
        ({"duwang": "race:RacePlugin"}, "duwang", "both add the game duwang"),
    ],
)
def test_a_bad_plugin_is_named(install, games, name, cause):
    install(games)
    with pytest.raises(InputError, match=cause):
        load_game(name)


def test_a_bad_plugin_stops_no_other_game(install):
    install({"absent": "no_such_module:Plugin"})
    small = {"games": 8, "evaluation_deals": 2}
    run = train(steps=1, game="kingdom-war", rules={"seats": 3}, settings=small)
    assert match(run.checkpoint, "random", games=6).game.name == "kingdom-war"
    with pytest.raises(InputError, match="works for duwang, but not for kingdom-war"):
        match("random", "random", game="kingdom-war", cut_luck=True)


@pytest.mark.slow
def test_installed_by_pip_it_is_swept_on_workers_and_never_cached(tmp_path, monkeypatch):
    run = functools.partial(subprocess.run, cwd=tmp_path, check=True, capture_output=True)
    run([sys.executable, "-m", "pip", "install", "--target", "site", PACKAGE])
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=":")
    monkeypatch.setenv("DUWANG_CACHE", str(tmp_path / "cache"))
    words = "sweep length=4,20 --game race --agent careful --games 600 --workers 2 --json"
    done = run([sys.executable, "-m", "duwang_app", *words.split()])
    short, long = (each["metrics"]["fall.per_game"] for each in json.loads(done.stdout)["points"])
    assert short["high"] < long["low"] and not (tmp_path / "cache").exists()
