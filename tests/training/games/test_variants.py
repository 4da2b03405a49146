"""Self-play across rules and restrictions, and a network that is told of both."""

from collections import Counter

import numpy as np
import pytest

from duwang_agents import load
from duwang_agents.duwang.network import features as inputs
from duwang_agents.duwang.network.critic import secrets
from duwang_agents.duwang.network.layers import forward
from duwang_agents.duwang.network.moves import ways_to_move
from duwang_agents.duwang.restrictions import FREE, RESTRICTIONS
from duwang_agents.duwang.rule_range import RuleRange, TrainedOn, Variant
from duwang_agents.loading import checkpoint_of
from duwang_agents.network import NUMPY
from duwang_env import InputError, load_game
from duwang_env.core.errors import notice
from duwang_env.core.files import read_mapping
from duwang_env.duwang.game_batch import observe
from duwang_env.duwang_v0 import Rules
from duwang_training import match
from duwang_training.games.duwang.encoding import VariedEncoding
from helpers import FIGHTERS, FIXTURES, ROOT, random_actions
from training_games import training_games

MASTER = checkpoint_of("master")
HOUSE = Rules(start_hp=6, king_blocks=True, king_as_heavy=True, finisher_min_hits=1, fatigue_from=4)


def test_training_sees_what_an_agent_sees_under_each_games_own_rules_and_restriction():
    variants = [
        Variant(Rules(start_hp=3)),
        Variant(FIGHTERS),
        *(Variant(HOUSE, name) for name in RESTRICTIONS),
    ]
    encoding = VariedEncoding(variants, 192, 0)
    games, random = training_games(load_game(), 192, encoding=encoding), np.random.default_rng(0)
    games.reset()
    names, narrowed = [*RESTRICTIONS, None], Counter()
    for _ in range(40):
        seen = games.step(random_actions(games.action_masks(), random))[0]
        states, restricted = games._batch.states, encoding.restricted
        for number, (rules, name) in enumerate(variants):
            rows = np.flatnonzero(encoding._variant == number)
            observations, masks = observe(states, rules, rows)
            assert states["hp"][rows].max() <= rules.for_seat(1).start_hp
            assert {names[each] for each in restricted[rows].max(axis=1)} == {name}
            own = restricted[rows, states["mover"][rows]] != FREE
            if name:
                left = RESTRICTIONS[name].narrow(observations, masks)
                masks = np.where(own[:, None], left.masks, masks != 0)
                narrowed[name] += (left.applied & own).sum()
            np.testing.assert_equal(games.action_masks()[rows], ways_to_move(masks) > 0)
            np.testing.assert_equal(seen[rows, inputs.FEATURES :], secrets(states[rows], rules))
            plain = inputs.features(observations, rules)
            theirs = slice(inputs.OPPONENT, inputs.FEATURES)
            np.testing.assert_equal(seen[rows, theirs], plain[:, theirs])
            for side, sides in ((own, (name, None)), (~own, (None, name))):
                told = inputs.under_restrictions(MASTER.weights, *sides)
                np.testing.assert_allclose(
                    forward(told, plain[side], NUMPY).logits,
                    forward(MASTER.weights, seen[rows[side], : inputs.FEATURES], NUMPY).logits,
                    atol=1e-3,
                )
    assert all(narrowed[name] for name in ("links", "ascending_runs", "potions", "king_blocks"))


def test_masters_range_is_the_example_and_holds_whatever_is_drawn_from_it():
    rules = RuleRange.from_dict(read_mapping(ROOT / "examples/master-range.toml"))
    assert RuleRange.from_dict(MASTER.training["vary"]) == rules
    met, random = TrainedOn.of(MASTER.training), np.random.default_rng(0)
    drawn = [rules.draw(Rules(), random) for _ in range(1500)]
    assert not any(met.outside(each.rules) for each in drawn)
    assert {name for each in drawn for name in each.rules.changes()} == set(vars(Rules()))
    assert {each.without for each in drawn} >= {None, "links", "stance"}


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ({"start_hp": 31}, "start_hp is 31, and it met 5 to 30"),
        ({"deck": " ".join(Rules().deck.split()[14:])}, "no deck like this one of 38 cards"),
        ({"start_hp": 5, "potions_per_turn": 7, "king_blocks": True}, None),
    ],
)
def test_master_says_when_the_rules_are_outside_its_range(rules, said, capsys):
    notice.cache_clear()
    load("master").reset(Rules(**rules), 0)
    error = capsys.readouterr().err
    assert said in error if said else not error


def test_master_beats_champion_where_the_rules_have_changed():
    rules = {"potions_per_turn": 0, "king_as_heavy": True, "finisher_min_hits": 1}
    assert match("master", "champion", rules=rules, games=300).win_rate.low > 0.55


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({}, "varies nothing"),
        ({"start_hp": [1]}, r"belongs under \[rules\]"),
        ({"rules": [1]}, "must be a table"),
        ({"rules": {"start_ph": [1]}}, "'start_hp'"),
        ({"rules": {"start_hp": 3}}, "rules.start_hp: give a list"),
        ({"rules": {"start_hp": {"min": 9, "max": 3}}}, "min first"),
        ({"rules": {"start_hp": {"min": 1}}}, "from 1 to 99"),
        ({"rules": {"start_hp": [100]}}, "from 1 to 99"),
        ({"restricted_share": 2}, "from 0 to 1"),
        ({"restricted_share": 1, "mechanics": ["potion"]}, "'potions'"),
        ({"format": "duwang-range/2"}, "newer release"),
    ],
)
def test_a_bad_range_names_its_fault(data, cause):
    with pytest.raises(InputError, match=cause):
        RuleRange.from_dict(data)


def test_the_stored_range_format_still_opens():
    stored = RuleRange.from_dict(read_mapping(FIXTURES / "range-1.toml"))
    assert stored.rules["first_hand"] == [3, 4, 5, 6, 7, 8] and stored.most_changes == 8
