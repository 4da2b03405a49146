"""A report holds its folder, survives a stop, and does not grow with its games."""

import shutil

import filelock
import pytest

from duwang_env import InputError, load_game
from duwang_env.core.files import write_atomically
from duwang_training import balance, study, sweep, tune
from duwang_training.games.duwang.lab.samples import played
from duwang_training.lab import results
from duwang_training.lab import study as study_module
from duwang_training.lab.game_lab import network_of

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
        stop_before(file, results, patch)
        run(tmp_path)
    with pytest.raises(InputError, match="not empty"):
        run(tmp_path, seed=1)
    result = run(tmp_path)
    assert result.report.exists() and str(result).startswith("- Too few") and str(result).isascii()
    with pytest.raises(InputError, match="finished"):
        run(tmp_path)


def test_a_study_stopped_as_it_writes_finishes_on_resuming(small_study, tmp_path):
    shutil.copy(small_study.training.checkpoint, tmp_path)
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_before("report.html", study_module, patch)
        study(tmp_path, games=4, resume=True)
    assert study(tmp_path, games=4, resume=True).report.exists()


def test_long_games_give_an_even_sample_of_a_fixed_size():
    rules = {"strike_damage": 0, "heavy_bonus": 0, "finisher_damage": 0, "max_turns": 300}
    game = load_game(rules=rules)
    states = played(network_of("novice", game), game, 0, 16).states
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
