"""The checks that rules, options and settings share."""

import dataclasses
import math

import gymnasium
import numpy as np
import pytest

import duwang_training
from duwang_app.options import assignments
from duwang_env import InputError, duwang_v0
from duwang_env.core.errors import unknown
from duwang_env.duwang_v0 import Rules
from duwang_env.kingdom_war_v0 import Content, Options
from duwang_training import Settings

SHAPES = [Rules, Options, Settings]
NUMBERS = [
    pytest.param(shape, field.name, id=f"{shape.__name__}.{field.name}")
    for shape in SHAPES
    for field in dataclasses.fields(shape)
    if isinstance(field.default, int | float)
]
# A long one costs nothing.
INTERVALS = ("evaluations", "checkpoint_seconds", "rollouts_a_copy", "quick_steps")


@pytest.mark.parametrize(("shape", "name"), NUMBERS)
def test_every_field_takes_numpy_scalars_and_refuses_nonsense_by_name(shape, name):
    default = getattr(shape(), name)
    stored = getattr(shape(**{name: np.array(default)[()]}), name)
    assert stored == default and type(stored) is type(default)
    wrong = [-1, None, "1", [1], math.nan, math.inf, 10**5000]
    wrong += [1] if isinstance(default, bool) else [True]
    wrong += [] if name in INTERVALS else [10**8]
    for value in wrong:
        with pytest.raises(InputError, match=f"^{name} must be"):
            shape(**{name: value})


@pytest.mark.parametrize(
    ("shape", "fields", "cause"),
    [
        (Settings, {"width": 10**7}, "width must be a whole number from 1 to 4096, not 10000000"),
        (Settings, {"learning_rate": 0}, "must be a number above 0 and up to 1, not 0"),
        (Settings, {"checkpoint_seconds": -1}, "must be a number of at least 0"),
        (Settings, {"games": 2**15, "rollout_steps": 2**15}, "must be at most 16777216"),
        (Options, {"seats": 4.0}, "seats must be a whole number from 3 to 8, not 4.0"),
        (Rules, {"mixed_chains": "no"}, "mixed_chains must be true or false, not 'no'"),
    ],
)
def test_an_error_gives_the_range(shape, fields, cause):
    with pytest.raises(InputError, match=cause):
        shape(**fields)


@pytest.mark.parametrize(
    "changed",
    [Rules(start_hp=3, mixed_chains=False), Options(seats=4, command_table={"K": "regroup"})],
)
def test_changes_make_the_same_rules_again(changed):
    assert len(changed.changes()) == 2 and type(changed).from_dict(changed.changes()) == changed
    with pytest.raises(InputError, match="must be a mapping"):
        type(changed).from_dict(["seats"])


def test_a_name_is_suggested_only_if_it_is_near():
    with pytest.raises(InputError, match="'kings'; the known ones are start_hp, first_hand"):
        Rules.from_dict({"kings": 2})
    with pytest.raises(InputError, match="nearest known one is 'seats'"):
        Options.from_dict({"Seat": 4})
    assert str(unknown("card", "x" * 10**6, map(str, range(100)))).endswith("39 and 60 more")
    assert str(unknown("skill", "x", [])).endswith("the known ones are none")


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("咆孝", "is '咆哮'"),
        ("诸葛量", "is '诸葛亮'"),
        ("马木", "is '马术' or '马超'"),
        ("屯田", "are 咆哮, 诸葛亮, 马术, 马超, 魏"),
        ("晋", "are 咆哮, 诸葛亮, 马术, 马超, 魏"),
    ],
)
def test_a_chinese_name_is_near_if_one_character_is_wrong(typed, hint):
    assert str(unknown("name", typed, ["咆哮", "诸葛亮", "马术", "马超", "魏"])).endswith(hint)


def test_full_width_text_is_read_as_plain():
    def wide(text):
        return "".join(chr(ord(each) + 0xFEE0) for each in text)

    assert Rules.from_dict(assignments("--set", [wide("start_hp=15")])) == Rules(start_hp=15)
    assert Options(command_table={wide("k"): wide("regroup")}).command_table == {"K": "regroup"}


@pytest.mark.parametrize(
    "start",
    [
        duwang_v0.batch,
        lambda size: gymnasium.make_vec("Duwang-v0", size),
        lambda size: duwang_training.match("random", "random", games=size),
        lambda size: duwang_training.tournament("random", games=size),
        lambda size: duwang_training.balance(games=size),
        lambda size: duwang_training.sweep({"start_hp": range(size)}),
        lambda size: duwang_training.match("random", "random", game="kingdom-war", games=size),
        lambda size: duwang_training.balance(game="kingdom-war", games=size),
    ],
)
def test_a_size_past_all_reason_is_refused_with_its_limit(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(
        InputError, match=r"(to|at most) (16777216|1000000000|100000000|10000000|1000000|256)\b"
    ):
        start(12 * 10**12)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "data",
    [
        {"generals": {f"g{n}": {"factions": ["wei"], "hp": 3, "skills": []} for n in range(10**5)}},
        {"deck": {"slash": "S4 " * 10**6}},
    ],
    ids=["generals", "cards"],
)
def test_too_much_content_is_refused_before_it_is_built(data):
    with pytest.raises(InputError, match="at most 1000"):
        Content.standard().extended(data)
