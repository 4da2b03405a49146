"""The lab on a plugin's game, against answers that are worked out by listing every game."""

import itertools
import json
import random

import numpy as np
import pytest
from gymnasium.spaces import Box

from duwang_env import InputError, Plugin
from duwang_env.core import installed, plugin
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_training import Lab, Mechanic, balance, sweep, tune
from helpers import duwang

TAKE, ROLL = 0, 1
RANDOM = {"agent": "random", "workers": 1}


def rewards(points):
    """The highest wins, and the earliest seat takes a tie."""
    return [1 if seat == np.argmax(points) else -1 for seat in range(len(points))]


class Wager(GameObject):
    """Each seat takes `sure` points, or rolls a die for them."""

    def __init__(self, spec):
        self._spec = spec

    def reset(self, seed):
        self._dice, self._points, self.mover = random.Random(seed), [], 0
        self.returns = [0] * self._spec.seats

    def observe(self):
        return [self.mover], [1, 1]

    def play(self, action):
        self._points.append(self._dice.randint(1, 6) if action else self._spec.rules["sure"])
        self.mover += 1
        if self.mover == self._spec.seats:
            self.mover, self.returns = NO_MOVER, rewards(self._points)


class WagerSpec(GameSpec):
    name, environment, action_names = "wager", "wager_v0", ("take", "roll")
    observation_space = Box(0, 9, (1,), np.float32)

    def __init__(self, rules=None):
        self.rules = {"seats": 3, "sure": 2} | dict(rules or {})
        self.seats = self.rules["seats"]

    def batch(self, size, *, history=False, watched=False):
        return ObjectBatch(self, size, lambda: Wager(self))

    def with_rules(self, rules):
        return WagerSpec(rules)


class WagerLab(Lab):
    counters = ("roll",)

    def count(self, batch, rows, before, actions):
        return {"roll": actions == ROLL}


class WagerPlugin(Plugin):
    spec = WagerSpec

    def lab(self):
        return WagerLab(self.game)


@pytest.fixture(autouse=True)
def registered(tmp_path_factory, monkeypatch):
    (info := tmp_path_factory.mktemp("site") / "wager-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: wager\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[duwang.games]\nwager = {__name__}:WagerPlugin\n")
    monkeypatch.syspath_prepend(info.parent)
    installed.installed_games.cache_clear()
    yield
    installed.installed_games.cache_clear()
    plugin._plugin_class.cache_clear()


def win_rates(seats, sure, never_rolls=None):
    """Each seat's, when all choose at random."""
    faces = [[sure] if at == never_rolls else [*range(1, 7), *[sure] * 6] for at in range(seats)]
    return np.mean([np.equal(rewards(each), 1) for each in itertools.product(*faces)], axis=0)


def near(found, truth):
    """Within 1.6 times a 95% interval, which a right figure misses one time in 600."""
    return abs(found.value - truth) <= 0.8 * (found.high - found.low) < 0.15


@pytest.mark.parametrize("seats", [2, 4])
def test_counters_alone_give_a_report_with_the_exact_figures(seats, tmp_path):
    result = balance(tmp_path, game="wager", rules={"seats": seats}, games=1500, **RANDOM)
    figures, exact = result.figures, win_rates(seats, 2)
    assert near(figures["first_player_win_rate"], exact[0])
    for seat in range(seats) if seats > 2 else ():
        assert near(figures[f"seat.{seat}.win_rate"], exact[seat])
    assert near(figures["roll.per_game"], seats / 2)
    assert near(figures["roll.games_with"], 1 - 0.5**seats)
    assert figures["decisions"].value == seats
    assert figures["no_winner"].value == figures["truncation_rate"].value == 0
    assert result.start.agent == "random" and result.report.exists()


@pytest.mark.parametrize("seats", [2, 3])
def test_a_mechanic_costs_what_a_seat_loses_without_it(seats, tmp_path, monkeypatch):
    monkeypatch.setattr(WagerLab, "mechanics", {"roll": Mechanic([ROLL])})
    result = balance(tmp_path, game=WagerSpec({"seats": seats}), games=1200, **RANDOM)
    kept = np.mean([win_rates(seats, 2, never_rolls=seat)[seat] for seat in range(seats)])
    assert near(result.figures["cost.roll.before"], 1 / seats - kept)
    assert result.bar_counts["roll.before.narrowed"] == result.bar_counts["roll.before.games"]


def test_a_change_of_rules_is_compared_with_the_defaults(tmp_path):
    result = balance(tmp_path, game="wager", rules={"sure": 6}, games=1500, **RANDOM)
    change = result.control.differences["seat.0.win_rate"]
    assert 0 < change.low < win_rates(3, 6)[0] - win_rates(3, 2)[0] < change.high


def test_the_default_rules_are_not_compared_with_themselves(tmp_path):
    assert balance(tmp_path, game="wager", games=6, **RANDOM).control is None
    assert WagerSpec({"seats": 3, "sure": 5}).changes() == {"sure": 5}


def test_a_sweep_from_the_command_line_can_vary_the_seats(tmp_path):
    sizes = "--agent", "random", "--games", 300, "--workers", 1, "--out", tmp_path, "--json"
    code, out, error = duwang("sweep", "seats=2,3,3", "--game", "wager", *sizes)
    assert code == 0, error
    points = json.loads(out)["points"]
    assert [each["setting"] for each in points] == [{"seats": 2}, {"seats": 3}]
    assert [each["metrics"]["decisions"]["value"] for each in points] == [2, 3]


def test_tuning_finds_the_one_value_that_meets_a_goal(tmp_path):
    assert [win_rates(3, sure)[0] > 0.56 for sure in (2, 1, 3, 6)] == [False, False, False, True]
    goals = {"goals": {"seat.0.win_rate": {"min": "56%"}}, "search": {"sure": [1, 3, 6]}}
    result = tune(goals, tmp_path, game="wager", games=1000, trials=8, **RANDOM)
    assert result.met and result.changes == {"sure": 6}
    assert "sure = 6" in result.rules_file.read_text(encoding="utf-8")


def test_a_match_gives_the_same_figures_however_it_is_shared_out(tmp_path, monkeypatch):
    class Taking:
        def act(self, observations, action_masks):
            return np.where(observations[:, 0] == 1, TAKE, ROLL)

    def figures(job_games):
        monkeypatch.setattr(WagerLab, "job_games", job_games)
        return balance(tmp_path / str(job_games), game="wager", agent=Taking(), games=90).figures

    assert figures(7) == figures(100)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (lambda **run: balance(seeds=4, agent="random", **run), "seeds does not go with agent"),
        (lambda **run: balance(general="x", **run), "general does not go with wager"),
        (lambda **run: balance(preset="instant", **run), "preset must be"),
        (lambda **run: sweep({"sure": []}, **run), "no values"),
        (lambda **run: tune({"goals": {"decisions": {"max": 3}}}, **run), r"add a \[search\]"),
    ],
)
def test_what_the_game_does_not_offer_is_refused(run, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        run(out=tmp_path / "out", game="wager")
    assert not (tmp_path / "out").exists()


def test_a_count_under_an_undeclared_name_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(WagerLab, "counters", ("rolls",))
    with pytest.raises(InputError, match="counter 'roll'"):
        balance(tmp_path, game="wager", games=2, **RANDOM)
