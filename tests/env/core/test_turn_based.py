import functools
import json
import random
import re
from collections import Counter

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from duwang_env import IllegalMoveError, InputError, TurnBasedGame, check_game, load_game
from duwang_env.core.spec import play_at_random
from duwang_env.core.turn_based import resampling
from examples.pearl_divers import PearlDivers
from examples.smugglers import Smugglers
from helpers import ROOT

RECORD = ROOT / "tests" / "fixtures" / "turn-based-record-1.json"


class Urn(TurnBasedGame):
    """Seat 1 has a secret number, and drops a secret coin each turn. Seat 0 sees their sum."""

    moves = ("wait", "0", "1", "2")

    def start(self):
        self.secret, self.total, self.turns = self.chance([0, 1, 2], [3, 2, 1]), 0, 0

    def legal(self):
        return self.moves[1 : self.secret + 2] if self.mover else ["wait"]

    def play(self, move):
        if self.mover:
            self.total += int(move) + self.chance([0, 0, 1])
            self.turns += 1
        self.mover = 1 - self.mover
        if self.turns == 4:
            self.finish([1, -1] if self.total % 2 else [-1, 1])

    def view(self, seat):
        return {"total": self.total, "secret": self.secret if seat else -1}


def urn(moves, draws):
    return load_game(Urn).make().follow(moves, draws, random.Random(0))


def played(game, rules=None, size=20):
    batch, rows = load_game(game, rules=rules).batch(size), np.arange(size)
    batch.deal(rows, 1)
    play_at_random(batch, rows, np.random.default_rng(0))
    return batch


@pytest.mark.parametrize(
    ("game", "rules"), [(PearlDivers, {"seats": 3, "target": 6}), (Smugglers, {}), (Urn, {})]
)
@pytest.mark.filterwarnings("ignore::UserWarning")  # PettingZoo's advice on spaces
def test_a_class_is_a_game_and_a_pettingzoo_environment(game, rules):
    check_game(game, rules=rules, deals=4)
    api_test(game.env(**rules), num_cycles=30)
    seed_test(functools.partial(game.env, **rules), num_cycles=30)
    assert load_game(game, rules=rules).fingerprint() is None


def test_an_observation_is_the_view_in_order_and_then_the_seat():
    game = load_game(Smugglers).make().follow(["ship gold"], [7, 0, 3, 3])  # gold fish, silk silk
    observation, mask = game.observe()
    character, rival, hand = [0, 0, 0, 0, 1, 0], [0, 0, 0, 1, 0, 0], [0, 2, 0, 0, 0, 0]
    assert observation.tolist() == [*character, *rival, *hand, *[0] * 6, 0, 0, 0, 1]
    assert mask.tolist() == [0, 0, 0, 1, 1]


class Mixed(Urn):
    names = ("odd", "even")

    def view(self, seat):
        word = self.names[self.total % 2] if self.total else None
        words = [word, "odd", None][: self.total] if self.secret else word
        return {"word": word, "words": words, "pair": (self.total / 3, True), "none": set()}


@pytest.mark.parametrize("game", [Smugglers, PearlDivers, Mixed])
def test_many_views_are_encoded_as_each_is_alone(game):
    spec, rows, chooser = load_game(game), np.arange(40), np.random.default_rng(0)
    batch = spec.batch(40)
    batch.deal(rows, 0)
    for _ in range(7):
        games = batch.objects
        seen, masks = batch._observed_together(games, batch.movers(rows))
        assert seen.tobytes() == b"".join(each.seen(each.mover) for each in games)
        assert masks.tobytes() == b"".join(each.mask() for each in games)
        batch.play(rows, ((1 + chooser.random(masks.shape)) * masks).argmax(axis=1))


def test_a_readable_view_is_a_copy_that_hides_the_order_of_words():
    game = load_game(Smugglers).make().follow([], [7, 0, 3, 3])
    assert game.view()["hand"] == ["fish", "gold"]
    game.view()["hand"].clear()
    assert game.game.hands[0] == ["gold", "fish"]


def test_the_rules_are_the_arguments_of_the_class():
    game = load_game("examples.pearl_divers:PearlDivers", rules={"target": 20, "seats": 4})
    assert (game.seats, game.changes()) == (4, {"seats": 4})
    assert game.all_rules() == {"target": 20, "head_start": 0, "seats": 4}
    assert load_game(functools.partial(PearlDivers, seats=4), rules={"target": 20}) == game
    assert load_game(Smugglers, rules={"characters": ("sailor", "noble")}).changes() == {}


@pytest.mark.parametrize(
    ("game", "rules", "message"),
    [
        (PearlDivers, {"targte": 5}, "nearest known one is 'target'"),
        (PearlDivers, {"target": "ten"}, "target must be like 20"),
        (PearlDivers, {"seats": 0}, "seats must be a whole number from 1"),
        (PearlDivers, {"target": object()}, "plain data"),
        (Smugglers, {"cards": 9}, r"from 1 to 4 \(smugglers.py, line \d+\)"),
        (Smugglers(), None, "give the class Smugglers"),
        (TurnBasedGame, None, "lacks the method legal and play"),
    ],
)
def test_bad_rules_are_refused(game, rules, message):
    with pytest.raises(InputError, match=message):
        load_game(game, rules=rules)


def test_the_lab_can_read_counters_and_mechanics():
    batch = played(PearlDivers)
    bites = [each.get("bite", 0) for each in batch.counts(np.arange(20))]
    assert bites == [batch.record(row)["draws"].count(0) for row in range(20)]
    assert sum(bites) > 20
    assert load_game(Smugglers).mechanics.items() >= {"smuggling": (1, 2), "wave": (3,)}.items()


def then(extra):
    def play(self, move):
        extra(self)
        Urn.play(self, move)

    return {"play": play}


def later(first, afterwards):
    return {"view": lambda self, seat: afterwards if self.turns else first}


OWN_GENERATOR = random.Random(0)


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (then(lambda game: 1 / 0), "raised ZeroDivisionError"),
        (then(lambda game: game.chance([])), "chance needs a list"),
        (then(lambda game: game.chance({1, 2})), "chance needs a list"),
        (then(lambda game: game.chance([1, 2], [1])), "a weight of 0 or more for each"),
        (then(lambda game: game.chance([1, 2], [2, -1])), "a weight of 0 or more for each"),
        (then(lambda game: game.finish([1])), "list of 2 finite rewards"),
        (then(lambda game: game.finish([1, np.nan])), "list of 2 finite rewards"),
        (then(lambda game: [game.finish([0, 0]) for _ in "12"]), "finish was called twice"),
        ({"play": lambda self, move: setattr(self, "mover", 2)}, "play left mover as 2"),
        ({"play": lambda self, move: None}, "did not call finish"),
        ({"legal": lambda self: []}, "legal gave no move"),
        ({"legal": lambda self: ["wiat"]}, "legal gave 'wiat', which is not in moves"),
        ({"legal": lambda self: [self.chance(["wait"])]}, "chance works only inside"),
        ({"moves": (*Urn.moves, "3")}, "legal never gave '3' in"),
        ({"view": lambda self, seat: [1]}, "view must return a dict"),
        ({"view": lambda self, seat: {"a": [[1]]}}, "a flat list of numbers"),
        (later({"a": 1}, {"a": 1, "b": 2}), "changes shape: it has 'b' only at times"),
        (later({"a": [1]}, {"a": [1, 2]}), "changes shape: 'a' was a list of 1 numbers"),
        (later({"a": []}, {"a": [1]}), "changes shape: 'a' was words or None"),
        (later({"a": 1}, {"a": None}), "changes shape: 'a' was a number"),
        (later({"a": 1}, {"a": "1"}), "changes shape: 'a' was a number"),
        (later({"a": None}, {"a": "ace"}), "'ace' in 'a', which is not in the class's names"),
        (later({"a": 1}, {"a": np.inf}), "view has NaN or infinity"),
        ({"resample": lambda self, seat: setattr(self, "total", -5)}, "resample changed"),
    ],
)
def test_a_mistake_is_named_with_its_line(members, message, monkeypatch):
    monkeypatch.setattr("duwang_env.core.turn_based.checks._MOST_GAMES", 50)
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        check_game(type("Faulty", (Urn,), members), deals=2)
    assert re.search(r"\(test_turn_based.py, line \d+\)$", str(raised.value))
    if members.keys() == {"view"}:  # among many games too
        with pytest.raises(InputError, match=re.escape(message)):
            batch, rows = load_game(type("Faulty", (Urn,), members)).batch(40), np.arange(40)
            batch.deal(rows, 0)
            play_at_random(batch, rows, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("members", "message"),
    [
        (then(lambda game: random.random()), "takes chance from random"),
        (then(lambda game: np.random.rand()), "takes chance from random"),  # noqa: NPY002
        (then(lambda game: setattr(game, "total", OWN_GENERATOR.random())), "made another game"),
        ({"moves": {"wait", "0"}}, "moves must be a tuple or a list"),
        ({"moves": ("wait", "wait")}, "moves has 'wait' twice"),
        ({"mechanics": {"rest": ("wiat",)}}, "nearest known one is 'wait'"),
        ({"reward_range": (1, 1)}, "reward_range must be"),
        ({"reward_range": (0, 1)}, "outside its stated range"),
    ],
)
def test_check_game_finds_a_fault_that_has_no_line(members, message):
    with pytest.raises(InputError, match=message):
        check_game(type("Faulty", (Urn,), members), deals=2)


def test_a_record_replays_exactly():
    batch = played(PearlDivers, {"seats": 3})
    for row, real in enumerate(batch.objects):
        assert vars(PearlDivers.replay(json.loads(json.dumps(batch.record(row))))) == vars(
            real.game
        )


def test_a_stored_record_opens():
    assert Smugglers.replay(RECORD, moves=0).hands == [["gold", "fish"], ["silk", "silk"]]
    assert Smugglers.replay(RECORD).scores == [5, 4]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"format": "turn-based-record/2"}, InputError, "newer release"),
        ({"game": "os:system"}, InputError, "is of 'os:system', not Smugglers"),
        ({"moves": ["ship silk"]}, IllegalMoveError, "move 1 .* were ship fish, ship gold"),
        ({"draws": [7, 0, 3]}, InputError, "fewer draws"),
        ({"draws": [7, 0, 3, 3, 0]}, InputError, "more draws"),
        ({"draws": [8, 0, 3, 3]}, InputError, "a draw does not fit"),
        ({"draws": [-1, 0, 3, 3]}, InputError, "bad record"),
        ({"rewards": [-1, 1]}, InputError, "but the game gives"),
    ],
)
def test_a_bad_record_is_refused(change, error, message):
    with pytest.raises(error, match=message):
        Smugglers.replay(json.loads(RECORD.read_text(encoding="utf-8")) | change)


def assert_follows(counts, weights):
    size, total = counts.total(), sum(weights.values())
    assert counts.keys() == weights.keys()
    for key, weight in weights.items():
        share = weight / total
        assert counts[key] == pytest.approx(
            size * share, abs=4 * (size * share * (1 - share)) ** 0.5
        )


@pytest.mark.parametrize("listed", [0, 2, 3])
def test_resampling_follows_the_exact_posterior(listed, monkeypatch):
    """The decisions after the first `listed` are too many to list, and so are tried at random."""
    list_next = resampling.Belief._list_next
    monkeypatch.setattr(
        resampling.Belief, "_list_next", lambda self: self.decisions < listed and list_next(self)
    )
    real = urn(["wait", "1", "wait", "0"], [1, 0, 0])  # the total rose by 1, and then by 0
    # By Bayes: the prior, times the chance of a rise of 1, times that of a rise of 0.
    exact = {0: 3 * (1 / 3) * (2 / 3), 1: 2 * (1 / 2) * (1 / 3), 2: 1 * (1 / 3) * (2 / 9)}
    assert_follows(Counter(real.resample(seed).game.secret for seed in range(1500)), exact)


def test_resampling_deals_the_rivals_hand_from_the_unseen_cards():
    real = load_game(Smugglers).make().follow([], [7, 0, 3, 3])  # unseen: 3 fish, 2 silk, 1 gold
    hands = Counter(" ".join(sorted(real.resample(seed).game.hands[1])) for seed in range(1500))
    ways = {"fish fish": 3, "fish silk": 6, "fish gold": 3, "silk silk": 1, "gold silk": 2}
    assert_follows(hands, ways)


def test_resampling_depends_only_on_what_the_seat_knows():
    def futures(moves, draws, seed):
        batch = load_game(Urn).batch(1)
        batch.deal(np.arange(1), 0)
        batch.objects[0].follow(moves, draws, random.Random(seed))
        worlds = batch.resample(np.zeros(30, int), seed=5)
        play_at_random(worlds, np.arange(30), np.random.default_rng(0))
        assert batch.record(0)["draws"] == draws
        return [worlds.record(row) for row in range(30)]

    # Another secret, another hidden move and other dice to come, with the same total of 1.
    first = futures(["wait", "1"], [2, 0], seed=1)
    assert first == futures(["wait", "0"], [0, 2], seed=2)
    assert len({json.dumps(each) for each in first}) > 20


def test_resampling_at_each_move_gives_what_it_gives_once():
    often = urn([], [2, 0, 2, 0])
    for move in ["wait", "2", "wait", "1"]:
        assert often.resample(0).decision() == often.decision()
        often.take(move)
    assert often.resample(3).record() == urn(often.steps, often.draws).resample(3).record()


class Lottery(Urn):
    def start(self):
        super().start()
        self.total = sum(self.chance(range(100)) * 100**digit for digit in range(3))


def test_slow_resampling_is_refused_and_an_author_may_supply_it(monkeypatch):
    class Supplied(Lottery):
        def resample(self, seat):
            self.secret = self.chance([0, 1, 2])

    monkeypatch.setattr(resampling, "_BUDGET", 2000)
    slow, quick = (load_game(game).make() for game in (Lottery, Supplied))
    slow.reset(0)
    quick.reset(0)
    with pytest.raises(InputError, match=r"too slow .* a method resample\(self, seat\)"):
        slow.resample(1)
    before = dict(vars(quick.game))
    worlds = [quick.resample(seed).resample(seed).game for seed in range(30)]
    assert {(each.secret, each.total) for each in worlds} == {
        (n, before["total"]) for n in range(3)
    }
    assert vars(quick.game) == before
