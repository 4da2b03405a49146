"""What adapted games offer the tools: names, counters, resampling, views, logs and records."""

import json
import pickle
import random
import threading
from collections import Counter

import cloudpickle
import numpy as np
import pyspiel
import pytest
from gymnasium import spaces

from duwang_env import InputError, TurnBasedGame, check_game, duwang_v0, load_game
from duwang_env.core import openspiel_leaks
from duwang_env.core.spec import NO_MOVER, play_at_random
from duwang_env.registry import game_of_record
from helpers import FIXTURES
from toy_games import Heap

pytestmark = pytest.mark.filterwarnings("ignore:The old environment creation API")
ROW = np.array([0])
CROSSES, RPS = "pettingzoo.classic.tictactoe_v3:env", "pettingzoo.classic.rps_v2:env"


class Dice(TurnBasedGame):
    """Roll four times."""

    moves, mechanics = ("low", "high"), {"any": ("low", "high")}
    perfect_information = True

    def start(self):
        self.rolls = []

    def legal(self):
        return self.moves

    def play(self, move):
        self.rolls.append(self.chance(range(6)))
        self.count("rolls")
        self.mover = 1 - self.mover
        if len(self.rolls) == 4:
            self.finish([sum(self.rolls), -sum(self.rolls)])

    def view(self, seat):
        return {"total": sum(self.rolls), "rolls": len(self.rolls)}


def after(game, *moves, seed=0):
    batch = load_game(game).batch(1, history=True)
    batch.deal(ROW, seed)
    for move in moves:
        batch.play(ROW, np.array([move]))
    return batch


def test_a_plain_game_gives_the_same_through_its_environment():
    game, batch = load_game(Dice.env), after(Dice.env, 0, 1, 0, 1)
    assert game.action_names == Dice.moves
    assert game.mechanics == load_game(Dice).mechanics == {"low": (0,), "high": (1,), "any": (0, 1)}
    assert batch.counts(ROW) == [{"rolls": 4}]
    assert load_game(Dice).description == "Roll four times."


@pytest.mark.parametrize(
    ("metadata", "fault"),
    [({"action_names": ["one"]}, "1 action_names"), ({"mechanics": {"far": [99]}}, "unknown move")],
)
def test_wrong_names_in_metadata_are_refused(metadata, fault):
    class Named(Heap):
        def __init__(self):
            super().__init__()
            self.metadata = self.metadata | metadata

    with pytest.raises(InputError, match=fault):
        load_game(Named)


@pytest.mark.parametrize(
    ("game", "is_open", "resamples"),
    [
        (CROSSES, True, True),
        (RPS, False, False),  # the first hand is secret
        (Dice.env, False, False),  # a copy would hold the dice to come
        ("openspiel:pig", True, True),
        ("openspiel:yacht", True, True),  # only its text has the order of the dice
        ("openspiel:leduc_poker", False, True),
        ("openspiel:oshi_zumo", False, False),  # its players bid at the same time
        ("openspiel:liars_dice", False, False),
        ("openspiel:oh_hell", False, False),  # its own resampling keeps the cards not dealt
    ],
)
def test_a_game_is_resampled_only_where_that_is_safe(game, is_open, resamples, capfd):
    spec = load_game(game)
    assert (spec.perfect_information, spec.can_resample) == (is_open, resamples)
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("game", "moves"),
    [
        (CROSSES, [4, 0]),
        ("openspiel:connect_four", [3]),
        ("openspiel:leduc_poker", [1]),
        (Dice, [0]),
    ],
)
def test_worlds_look_like_the_game_and_play_apart_from_it(game, moves):
    batch, rows = after(game, *moves), np.arange(12)
    seen = batch.observe(ROW)
    worlds = pickle.loads(pickle.dumps(batch.resample(ROW, 0))).resample(ROW.repeat(12), 1)
    assert all((own == real).all() for own, real in zip(worlds.observe(rows), seen, strict=True))
    worlds.play_out(rows, 2)
    assert (worlds.movers(rows) == NO_MOVER).all() and len(set(worlds.returns(rows)[:, 0])) > 1
    assert np.array_equal(batch.observe(ROW)[0], seen[0])


def test_a_face_down_deal_is_not_perfect_information():
    class Decked(Dice):
        def start(self):
            self.rolls, self.deck = [], [self.chance(range(6))]

    check_game(Dice, deals=2)
    with pytest.raises(InputError, match="start draws what seat 0 does not see"):
        check_game(Decked, deals=2)
    with pytest.raises(InputError, match="start draws what seat 0 does not see"):
        after(Decked).resample(ROW, 0)


def test_a_word_that_openspiel_calls_no_secret_stays_one():
    batch = after("openspiel:python_hangman", 25)
    state = batch.objects[0].state
    assert not (batch.game.perfect_information or batch.game.can_resample)
    assert batch.log(0, 0) == [(0, "Guess letter z")]
    assert batch.view(0, 0) == batch.views(ROW)[0] == state.observation_string(0)
    assert state.word in str(state) and state.word not in batch.view(0, 0)


def test_a_resampling_that_keeps_the_hands_is_found_where_every_card_is_dealt(monkeypatch):
    state = after("openspiel:bridge(use_double_dummy_result=False)").objects[0].state
    assert not openspiel_leaks._leaks(state, random.Random(0))
    monkeypatch.setattr(pyspiel.State, "resample_from_infostate", lambda self, *_: self.clone())
    assert openspiel_leaks._leaks(state, random.Random(0))


def test_a_batchs_events_are_those_of_the_game_that_its_record_replays():
    batch = load_game("duwang", rules={"start_hp": 40}).batch(1, history=True)
    batch.deal(ROW, 0)
    chooser, told = np.random.default_rng(0), ([], [])
    while (seat := batch.movers(ROW)[0]) != NO_MOVER:
        told[seat].extend(batch.events(ROW)[0])
        batch.play(ROW, chooser.choice(np.flatnonzero(batch.observe(ROW)[1]), 1))
    game = duwang_v0.replay(batch.record(0)).game
    for seat, events in enumerate(told):
        assert len(events) > 1000 and events == game.events(seat)[: len(events)]


class LateSecret(Heap):
    """Forty stones. The move that begins at 25 shows only later."""

    def __init__(self):
        super().__init__(mask=None)

    def reset(self, seed=None, options=None):
        super().reset(seed)
        self.left = self.seen = 40

    def step(self, action):
        is_secret = self.left == 25
        super().step(action)
        self.seen = self.seen if is_secret else self.left

    def observation_space(self, agent):
        return spaces.Box(0, 40, (1,))

    def observe(self, agent):
        return np.array([self.seen], np.float32)


def test_a_secret_move_that_random_games_missed_stops_a_search():
    batch = after(LateSecret, *[0] * 15)
    assert batch.game.can_resample and batch.log(0, 1) == [(1, "0")] * 7
    batch.resample(ROW, 0)
    batch.play(ROW, np.array([0]))
    with pytest.raises(InputError, match="has a secret move"):
        batch.resample(ROW, 0)


def test_one_seats_search_does_not_vouch_for_its_own_moves_to_the_other():
    batch = after(LateSecret, *[0] * 17)
    with pytest.raises(InputError, match="has a secret move"):
        batch.resample(ROW, 0)  # by the seat that made the move
    batch.play(ROW, np.array([0]))
    with pytest.raises(InputError, match="has a secret move"):
        batch.resample(ROW, 0)


def test_the_other_card_is_redrawn_evenly():
    worlds = after("openspiel:leduc_poker").resample(ROW.repeat(1000), 0)
    cards = Counter(each.state.history()[1] for each in worlds.objects)
    assert len(cards) == 5 and all(150 < times < 250 for times in cards.values())


@pytest.mark.parametrize("game", ["openspiel:pig", Dice])
def test_the_dice_to_come_follow_the_worlds_number_and_not_the_deal(game):
    def rolled(deal, numbers):
        worlds, rows = after(game, seed=deal).resample(ROW.repeat(20), 5, numbers), np.arange(20)
        worlds.play(rows, np.zeros(20, int))
        return [each.tobytes() for each in worlds.observe(rows)[0]]

    first = rolled(1, np.arange(20))
    assert first == rolled(2, np.arange(20)[::-1])[::-1] and len(set(first)) > 3


def test_playouts_are_uniform():
    """The first player's mean reward in random noughts and crosses is 737/1260 - 121/420."""
    worlds, rows = after("openspiel:tic_tac_toe").resample(ROW.repeat(4000), 0), np.arange(4000)
    worlds.play_out(rows, 0)
    assert worlds.returns(rows)[:, 0].mean() == pytest.approx(737 / 1260 - 121 / 420, abs=0.05)


def test_duwang_plays_out_only_the_rows_that_are_asked_for():
    worlds = after("duwang").resample(ROW.repeat(4), 0)
    worlds.play_out(np.array([1, 3]), 0)
    assert (worlds.movers(np.arange(4)) == NO_MOVER).tolist() == [False, True, False, True]


@pytest.mark.parametrize("name", ["leduc_poker", "connect_four", "goofspiel", "python_kuhn_poker"])
def test_an_observation_is_openspiels_own(name):
    spec = load_game(f"openspiel:{name}").without_seat()
    batch, rows = spec.batch(3), np.arange(3)
    batch.deal(rows, 0)
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        observations, masks = batch.observe(rows)
        for row, seen, mask in zip(rows, observations, masks, strict=True):
            state = batch.objects[row].state
            own = state.information_state_tensor() if spec.recalls else state.observation_tensor()
            assert seen.ravel().tolist() == own and mask.tolist() == state.legal_actions_mask()
        batch.play(rows, masks.argmax(axis=1))


def test_two_games_of_one_deal_have_the_same_chance_and_play_apart():
    def histories(deals):
        batch, rows = load_game("openspiel:leduc_poker").batch(len(deals)), np.arange(len(deals))
        batch.deal(rows, 0, np.array(deals))
        for row in rows.repeat(2):  # two calls, after which a card is turned up
            batch.play(np.array([row]), np.array([1]))
        return [each.state.history() for each in batch.objects]

    alone = histories(list(range(20)))
    assert histories(np.arange(20).repeat(2)) == [each for each in alone for _ in "ab"]


def test_every_move_of_duwang_advances_its_clock():
    """Or the order of two users' agents' calls would tell where the other had a choice."""
    rules = load_game("duwang").read_rules(FIXTURES / "rules-1-characters.toml")
    batch, rows = load_game("duwang", rules=rules).batch(50, history=True), np.arange(50)
    batch.deal(rows, 0)
    chooser, told = np.random.default_rng(0), np.zeros((50, 2), int)
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        before, masks, movers = batch.clocks(rows), batch.observe(rows)[1], batch.movers(rows)
        told[rows, movers] += list(map(len, batch.events(rows)))
        assert (told[rows, movers] == before).all()
        batch.play(rows, ((1 + chooser.random(masks.shape)) * masks).argmax(axis=1))
        assert (batch.clocks(rows) > before).all()


def test_a_seat_is_told_only_of_what_it_may_know():
    poker, four = after("openspiel:leduc_poker", 2), after("openspiel:connect_four", 3, 4)
    assert (poker.log(0, 0), poker.log(0, 1)) == ([(0, "Raise")], [])
    assert poker.move_names(0) == {0: "Fold", 1: "Call", 2: "Raise"}
    assert poker.view(0, 0) == poker.objects[0].state.information_state_string(0)
    assert four.log(0, 0, since=1) == [(1, "o4")] and "...xo.." in four.view(0, 1)
    assert after(RPS, 1).log(0, 1) == [] and after(Dice, 1).log(0, 1) == [(0, "high")]


@pytest.mark.parametrize("game", ["openspiel:kuhn_poker(players=3)", RPS, Dice])
def test_a_record_makes_the_same_game(game):
    played = after(game, seed=3)
    play_at_random(played, ROW, np.random.default_rng(0))
    record = json.loads(json.dumps(played.record(0)))
    opener = load_game(game_of_record(record) or game)
    _, batch, moves = opener.replay(record)
    for move in moves:
        batch.play(ROW, np.array([move]))
    assert batch.record(0) | {"game": record["game"]} == record
    with pytest.raises(InputError, match="the game was over"):
        opener.replay(record | {"moves": record["moves"] * 2})
    with pytest.raises(InputError, match="rewards are"):
        opener.replay(record | {"rewards": [9.0]})


def test_a_stored_seed_deals_the_same_cards():
    record = json.loads((FIXTURES / "seeded-record-1.json").read_text())
    _, batch, _ = load_game(game_of_record(record)).replay(record)
    assert isinstance(state := batch.objects[0].state, pyspiel.State)
    assert state.history() == [4, 2]


def test_a_users_game_travels_unless_it_cannot_be_pickled():
    class Local(Dice):
        pass

    class Locked(Dice):
        lock = threading.Lock()

    for game in map(load_game, (Dice, Local, Heap)):
        assert game.portable and game.fingerprint() is None
        assert pickle.loads(cloudpickle.dumps(game)) == game
    assert not load_game(Locked).portable
