"""A report holds its folder, survives a stop, and does not grow with its games."""

import json
import shutil

import filelock
import pytest

from duwang_agents import checkpoints, load
from duwang_env import InputError, load_game
from duwang_env.core.files import write_atomically
from duwang_env.duwang_v0 import replay
from duwang_training import balance, study, sweep, tune
from duwang_training.arena.schedule import Schedule
from duwang_training.games.duwang.lab import example_games
from duwang_training.games.duwang.lab.samples import played
from duwang_training.lab import folder
from duwang_training.reports import keeping
from helpers import duwang, shipped

TINY = {
    "rules": {"start_hp": 2},
    "start": "novice",
    "seeds": 2,
    "steps": 0,
    "games": 4,
    "workers": 1,
}
WAR = {"game": "kingdom-war", "rules": {"seats": 3, "max_turns": 4}, "games": 2, "workers": 1}
GOALS = {"goals": {"turns": {"max": 9}}, "search": {"start_hp": [1]}}


def stop_before(name, module, monkeypatch):
    def write(path, content):
        if path.name == name:
            with pytest.raises(filelock.Timeout):
                filelock.FileLock(path.with_name(".lock"), timeout=0).acquire()
            raise KeyboardInterrupt
        write_atomically(path, content)

    monkeypatch.setattr(module, "write_atomically", write)


@pytest.mark.parametrize(
    ("run", "file"),
    [
        (lambda out, **more: sweep({"start_hp": [1]}, out, **TINY, **more), "report.html"),
        (lambda out, **more: tune(GOALS, out, trials=2, **TINY, **more), "report.csv"),
        (lambda out, **more: balance(out, **TINY, **more), "report.csv"),
        (lambda out, **more: balance(out, **WAR, **more), "report.json"),
    ],
)
def test_a_report_stopped_between_its_files_is_finished_by_the_same_request(run, file, tmp_path):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_before(file, folder, patch)
        run(tmp_path)
    with pytest.raises(InputError, match=r"not empty.*other options"):
        run(tmp_path, seed=1)
    result = run(tmp_path)
    assert result.report.exists() and "! Too few" in str(result) and str(result).isascii()
    with pytest.raises(InputError, match="finished"):
        run(tmp_path)


def test_a_study_stopped_as_it_writes_finishes_on_resuming(small_study, tmp_path):
    shutil.copy(small_study.training.checkpoint, tmp_path)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_before("report.html", keeping, patch)
        study(tmp_path, games=4, resume=True)
    assert study(tmp_path, games=4, resume=True).report.exists()


def test_resuming_a_finished_study_loses_no_report(tmp_path):
    sizes = {"games": 4, "rollout_steps": 8, "minibatch": 32, "width": 8, "evaluation_deals": 2}
    first = study(tmp_path, steps=1, games=8, rules={"start_hp": 2}, settings=sizes)

    def contents(stem):
        return [(tmp_path / f"{stem}.{kind}").read_bytes() for kind in ("json", "html")]

    kept = contents("report")
    assert study(tmp_path, resume=True).to_dict() == first.to_dict()
    fewer = study(tmp_path, games=4, resume=True)
    assert fewer.report.name == "report-2.html" and contents("report") == kept
    longer = study(tmp_path, steps=64, games=4, resume=True)
    assert longer.report == first.report and longer.training.steps > first.training.steps
    assert contents("report-3") == kept != contents("report")


@pytest.mark.parametrize("by_command", [False, True])
def test_a_start_brings_its_own_rules_and_any_others_are_in_the_result(by_command, tmp_path):
    game = load_game(rules={"start_hp": 2})
    file, weights = tmp_path / "mine.safetensors", shipped("novice")["weights"]
    file.write_bytes(
        checkpoints.encoded(checkpoints.Checkpoint(game.layout, weights, game.setup()))
    )
    if by_command:
        sizes = ["--seeds", "2", "--steps", "0", "--games", "4", "--workers", "1", "--json"]
        _, text, _ = duwang(
            "sweep", "potion_heal=1", "--start", file, "--out", tmp_path / "a", *sizes
        )
        found = json.loads(text)
    else:
        result = tune(GOALS, tmp_path / "a", trials=1, **TINY | {"start": file, "rules": None})
        assert result.mismatches == ()
        result = balance(tmp_path / "b", control={}, **TINY | {"start": file, "rules": None})
        assert (
            result.mismatches[0] in str(result)
            and result.mismatches[0] in result.report.read_text()
        )
        found = result.to_dict()
    (mismatch,) = found["mismatches"]
    assert found["rules"]["start_hp"] == 2 and "mine.safetensors was not made for" in mismatch


def test_example_games_come_from_fewer_games_if_those_are_long(monkeypatch):
    monkeypatch.setattr(example_games, "_MOST_MOVES", 500)
    game = load_game(rules={"start_hp": 5})
    tally = example_games.ExampleTally(100, game)
    Schedule(game, 0, ((0, 0),)).play_block([load("novice")], range(100), tally)
    longest = tally.examples(0)["longest"]
    assert sum(each.shape[1] for each in tally._moves) <= 500 < tally.counts["decisions"].sum()
    assert replay(longest.record).game.outcome.reason == "knockout"


def test_long_games_give_an_even_sample_of_a_fixed_size():
    rules = {"strike_damage": 0, "heavy_bonus": 0, "finisher_damage": 0, "max_turns": 300}
    game = load_game(rules=rules)
    states = played(shipped("novice"), game, 0, 16).states
    assert len(states) == 512 * 16 and states["turns_played"].mean() == pytest.approx(150, abs=10)


@pytest.mark.parametrize("fault", [SystemExit(0), RuntimeError("broken")])
def test_an_agent_that_fails_at_a_table_stops_the_report(fault, tmp_path):
    class Failing:
        def act(self, observations, action_masks):
            raise fault

    with pytest.raises(InputError, match="Failing must play every game out"):
        balance(tmp_path, agent=Failing(), **WAR)
    assert not (tmp_path / "report.json").exists()


def test_each_seat_of_a_table_gets_its_own_copy_of_an_agent(tmp_path):
    seats = {}

    class Noting:
        def act(self, observations, action_masks, game_ids):
            seats.setdefault(id(self), set()).update((game_ids % 3).tolist())
            return action_masks.argmax(axis=1)

    balance(tmp_path, agent=Noting(), **WAR)
    assert sorted(map(sorted, seats.values())) == [[0], [1], [2]]
