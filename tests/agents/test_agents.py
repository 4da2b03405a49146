import hashlib
import sys

import gymnasium
import numpy as np
import pytest
from hypothesis import given

from duwang_agents import load
from duwang_env import InputError
from duwang_env.duwang_v0 import ACTION_NAMES, Game, Rules, batch
from duwang_training import match
from duwang_training.arena.schedule import blocks
from hands import position
from helpers import FirstLegal, as_batch, field, play_block, rule_sets, seeds


def heuristic_move(game):
    agent = load("heuristic")
    agent.reset(game.rules, 0)
    return ACTION_NAMES[agent.act(*as_batch(game))[0]]


def test_the_heuristic_beats_random_at_least_97_times_in_100():
    assert match("heuristic", "random", games=4000).win_rate.low > 0.97


def test_the_heuristic_is_frozen():
    """It anchors every published figure. A better player needs a new name."""
    digest = hashlib.sha256()

    agent, games = load("heuristic"), batch(200, seed=0)
    step = games.reset()
    for _ in range(300):
        actions = agent.act(step.observation, step.action_mask)
        digest.update(actions.astype(np.uint8).tobytes())
        step = games.step(actions)
    assert digest.hexdigest()[:16] == "8aff624f0db04cec"


def most_damage(game):
    """By trying every line in the engine itself."""
    if game.view("spectator").turn > 1 or game.outcome:
        return 99 - game.view("spectator").hp[1]
    lines = []
    for move in ["pass"] if game.player else set(game.legal) - {"stance", "mulligan"}:
        lines.append(game.copy())
        lines[-1].play(move)
    return max(map(most_damage, lines))


@pytest.mark.parametrize(
    "hand",
    ["S7 H6 D5 DA S3", "S3 H4 D4 CA SK", "S9 H9 SJ C3 D8", "S5 S6 H6 H2 C9", "S3 H3 SA D9 HK"],
)
@pytest.mark.parametrize("mixed_chains", [True, False])
def test_the_heuristic_finds_its_most_damaging_chain(hand, mixed_chains):
    game = position(hand, "", start_hp=99, hp=(99, 99), mixed_chains=mixed_chains)
    best = most_damage(game)
    while game.view("spectator").turn == 1:
        game.play("pass" if game.player else heuristic_move(game))
    assert 99 - game.view("spectator").hp[1] == best


def test_the_heuristic_takes_a_kill_before_a_potion():
    assert heuristic_move(position("S5 SA SJ", "", hp=(10, 2))) == "S5"
    assert heuristic_move(position("S5 SA SJ", "", hp=(10, 9))) == "SA"


def test_the_heuristic_breaks_and_defends_with_a_spare_card():
    game = position("S5 SJ", "S10 H8 D9 C4")
    game.play("S5")
    assert heuristic_move(game) == "C4"
    game.play("pass SJ")
    assert heuristic_move(game) == "S10"


@given(rule_sets, seeds)
def test_the_heuristic_plays_legally_under_any_rules(rules, seed):
    assert match("heuristic", "random", games=4, rules=rules, seed=seed).games == 4


def test_random_is_uniform_over_the_legal_actions():
    observation, mask = as_batch(Game(seed=1))
    for ids in (None, np.arange(9000)):
        actions = load("random", seed=0).act(observation.repeat(9000, 0), mask.repeat(9000, 0), ids)
        shares = np.bincount(actions, minlength=55) / 9000
        np.testing.assert_allclose(shares, mask[0] / mask.sum(), atol=0.02)
        assert mask[0, actions].all()


def test_a_match_does_not_depend_on_how_it_is_batched():
    def played(block):
        agents = [load("random"), load("random")]
        return np.concatenate(
            [play_block(agents, Rules(), 3, deals) for deals in blocks(40, block)]
        )

    np.testing.assert_array_equal(played(7), played(40))
    assert 0.2 < played(40).mean() < 0.8


def test_an_agent_never_sees_both_sides_of_a_deal_between_resets():
    class Spy(FirstLegal):
        def __init__(self):
            self.seats = []

        def reset(self, rules, seed):
            self.seats.append(set())

        def act(self, observations, action_masks):
            self.seats[-1].update(field(observations, "seat").flat)
            return super().act(observations, action_masks)

    match(spy := Spy(), "random", games=20)
    assert spy.seats == [{0}, {1}]


def test_deals_are_mirrored():
    result = match("heuristic", "heuristic", games=200)
    assert result.win_rate.value == 0.5
    assert result.win_rate_as_first.value == result.first_player_win_rate.value != 0.5


@pytest.mark.parametrize("name", ["random", "heuristic"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda o, m: (o[0], m[0]), r"add an axis"),
        (lambda o, m: (o[:, :9], m), "observations must have shape"),
        (lambda o, m: (o, m[:, :9]), "action_masks must have shape"),
        (lambda o, m: (o, m.repeat(2, 0)), "1 observations but 2"),
        (lambda o, m: (o, 0 * m), "allows nothing"),
        (lambda o, m: (o * np.nan, m), "finite"),
        (lambda o, m: ({"observation": o}, m), "not of dict"),
    ],
)
def test_agents_refuse_bad_arrays(name, spoil, cause):
    with pytest.raises(InputError, match=cause):
        load(name).act(*spoil(*as_batch(Game(seed=1))))


def test_the_heuristic_answers_nonsense_observations_within_the_mask():
    random = np.random.default_rng(0)
    masks = random.random((300, 55)) < 0.5
    width = as_batch(Game())[0].shape[1]
    observations = (random.random((300, width)) < 0.2) * random.normal(0, 1e6, (300, width))
    assert masks[np.arange(300), load("heuristic").act(observations, masks)].all()


class Rememberer(FirstLegal):
    """It follows its own HP from events alone, and checks that against its observation."""

    def __init__(self):
        self.hp, self.checked = {}, 0

    def act(self, observations, action_masks, game_ids, events):
        for observation, game, news in zip(observations, game_ids.tolist(), events, strict=True):
            me = field(observation, "seat")[0]
            for event in news:
                assert event.kind != "draw" or (event.card == "?") == (event.player != me)
                if (event.kind, event.player) == ("hp", me):
                    self.hp[game] = event.amount
            assert self.hp.get(game, 20) == round(20 * field(observation, "my_hp")[0])
            self.checked += 1
        return super().act(observations, action_masks)


def test_an_agent_with_memory_gets_game_ids_and_its_own_events_everywhere():
    agents = [Rememberer() for _ in range(3)]
    match(agents[0], "heuristic", games=10)
    single = gymnasium.make("duwang_env:Duwang-v0", opponent=agents[1])
    vector = gymnasium.make_vec("duwang_env:Duwang-v0", 3, opponent=agents[2])
    info, infos = single.reset(seed=0)[1], vector.reset(seed=0)[1]
    for _ in range(200):
        infos = vector.step(infos["action_mask"].argmax(axis=1))[-1]
        *_, terminated, truncated, info = single.step(info["action_mask"].argmax())
        if terminated or truncated:
            info = single.reset()[1]
    assert all(agent.checked > 100 and len(agent.hp) > 1 for agent in agents)


def first_legal(observation, action_mask):
    return action_mask.argmax()


def decorated(*arguments):
    return first_legal(*arguments)


@pytest.mark.parametrize(
    "name", ["helpers:FirstLegal", "test_agents:decorated", "test_agents:first_legal"]
)
def test_an_agent_can_be_imported(name):
    expected = match(FirstLegal(), "random", games=20).win_rate
    assert match(name, "random", games=20).win_rate == expected


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("heuristc", "nearest known one is 'heuristic'"),
        ("runs/absent", "no checkpoint at"),
        ("no_such_module:agent", "cannot import .*No module named"),
        ("helpers:Absent", "cannot import"),
        ("faulty:CannotBeMade", "cannot make .*OSError: no weights"),
        ("faulty:quits", "cannot make .*SystemExit"),
        ("helpers:ROOT", "must be an agent"),
        (sys.executable, "damaged, or is not a checkpoint"),
        (7, "text or a path"),
    ],
)
def test_an_agent_that_cannot_be_loaded_says_why(name, cause):
    with pytest.raises(InputError, match=cause):
        load(name)
