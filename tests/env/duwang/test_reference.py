"""The engine and examples/plain_duwang.py, which share no code, agree, move for move."""

import random
from collections import Counter

import pytest

from duwang_env.duwang_v0 import Game, Rules
from examples.plain_duwang import BREAKS, DECK, FINISHERS, PASS, RANK, STRIKES, SUIT, Duwang, link
from plain_table import PlainTable

GAMES = 3000
SWITCHES = ["stance_costs_card", "mulligan_needs_no_strike", "mixed_chains", "combos_count_as_hits"]
SWITCHES += ["attack_after_potion", "king_as_heavy", "king_blocks"]
AMOUNTS = [
    "strike_damage",
    "rage_damage",
    "rage_threshold",
    "heavy_bonus",
    "finisher_damage",
    "finisher_min_hits",
    "potion_heal",
    "potions_per_turn",
    "finisher_per_hit",
]
DECISIONS = [
    *("trim", "main", "potion", "stance_cost", "mulligan", "defend", "clash", "clash_reply"),
    *("counter", "heavy", "break", "chain", "after_combo"),
]
EVENTS = [
    *("suit block", "stance block", "clash won", "clash lost"),
    *("stance counter", "clash counter", "deep counter"),
    *("same", "up", "down", "finisher", "rage", "full hand"),
    *("1 breaks", "2 breaks", "3 breaks", "4 breaks"),
    *("reshuffle", "knockout", "turn_limit"),
    *("grown finisher", "king heavy", "king block", "fatigue", "fatal fatigue"),
]


class Reference(PlainTable):
    """Counts the rarer turns of a game too, so that a test can tell what it has covered."""

    def begin_turn(self):
        self.counters = 0
        if 0 < self.fatigue_from <= self.turn:
            self.count("fatigue" if self.hp[self.owner] > 1 else "fatal fatigue")
        super().begin_turn()

    def play(self, move):
        match self.decision:
            case "defend":
                self.guard, self.from_stance = move, self.in_stance[self.mover]
            case "counter" if move != PASS:
                self.count("stance counter" if self.from_stance else "clash counter")
                self.events["deep counter"] += self.counters > 0
                self.counters += 1
            case "heavy" if move in FINISHERS:
                self.count("king heavy")
            case "chain" if move in STRIKES:
                self.count(link(self.strike, move))
            case "break" if move == PASS:
                self.count(f"{self.breaks} breaks")
            case "after_combo" if move in FINISHERS and self.own[self.mover].finisher_per_hit:
                self.count("grown finisher")
        super().play(move)

    def block(self):
        if self.guard in FINISHERS:
            self.count("king block")
        elif self.decision == "defend":
            self.count("suit block" if SUIT[self.guard] == SUIT[self.strike] else "stance block")
        super().block()

    def hit(self, bonus):
        self.events["rage"] += self.in_rage(self.attacker)
        super().hit(bonus)

    def hurt(self, damage):
        self.events["full hand"] += len(self.hands[self.defender]) + damage > self.hand_limit
        super().hurt(damage)

    def reshuffle(self):
        self.events["reshuffle"] += bool(self.discards or any(self.buried))
        super().reshuffle()


def random_rules(rng):
    """Valid rules, each number either its default, a small value or an end of its range."""
    fields = {switch: rng.random() < 0.5 for switch in SWITCHES}
    for name in AMOUNTS:
        if rng.random() < 0.4:
            fields[name] = rng.choice([0, 0, 1, 2, 3, 4, 7, 99])
    if rng.random() < 0.6:
        sizes = sorted(rng.choice([1, 26, *range(1, 27)]) for _ in range(3))
        fields.update(zip(["refill_to", "trim_to", "hand_limit"], sizes, strict=True))
        for name in ["first_hand", "second_hand"]:
            fields[name] = rng.choice([0, sizes[2], rng.randint(0, sizes[2])])
    fields["start_hp"] = rng.choice([1, 3, 6, 10, 20, 20, 99])
    fields["max_turns"] = rng.choice([1, 2, 3, 5, 8, 12])
    if fields["start_hp"] <= 10 and 0 not in map(fields.get, AMOUNTS) and rng.random() < 0.2:
        fields["max_turns"] = 10_000  # only where a knockout comes soon
    if rng.random() < 0.3:
        fields["fatigue_from"] = rng.randint(1 if fields["start_hp"] > 1 else 2, 6)
    if rng.random() < 0.3:
        fewest = 2 * fields.get("hand_limit", 10)
        fields["deck"] = rng.sample(DECK, rng.choice([fewest, rng.randint(fewest, 52)]))
        fields["max_turns"] = min(fields["max_turns"], 12)  # it may hold no strike
    if rng.random() < 0.4:
        fields["roster"] = {name: random_character(rng, fields) for name in "abc"}
        fields["characters"] = rng.choices("abc", k=2)
        fields["max_turns"] = min(fields["max_turns"], 12)  # they may do no damage
    return Rules(**fields)


def random_character(rng, fields):
    changes = {name: rng.choice([0, 1, 2, 3, 7, 99]) for name in AMOUNTS}
    changes |= {name: rng.random() < 0.5 for name in ("king_as_heavy", "king_blocks")}
    changes["start_hp"] = rng.choice([2, 4, 9, 99])
    changes["refill_to"] = rng.randint(1, fields.get("trim_to", 6))
    del changes["potions_per_turn"]
    return {name: value for name, value in changes.items() if rng.random() < 0.6}


def random_position(rng, rules):
    deck = rules.deck.split()
    rng.shuffle(deck)
    hands = [[deck.pop() for _ in range(rng.randint(0, rules.hand_limit))] for _ in range(2)]
    pile = rng.choice([0, 3, rng.randint(0, len(deck))])
    return {
        "turn_owner": rng.randrange(2),
        "hp": [
            rng.randint(1 + (rules.fatigue_from == 1), rules.for_seat(seat).start_hp)
            for seat in (0, 1)
        ],
        "hands": hands,
        "discards": deck[pile:],
    }


def choose(rng, game, view, eager):
    """A legal move. Eager players peek, and lean to long chains, clashes and break wars."""
    if not eager:
        return rng.choice(game.legal)
    opener = view.face_down[1 - game.player] if game.decision == "defend" else None

    def weight(move):
        if opener and RANK.get(move) == RANK[opener]:
            return 8
        if move in STRIKES:
            return 1 if opener else 4
        return 8 if move in BREAKS else 3 if move in RANK else 1

    return rng.choices(game.legal, [weight(move) for move in game.legal])[0]


def engine_state(game, view):
    outcome = game.outcome
    return {
        "asked": (game.player, game.decision),
        "legal": set(game.legal),
        "hp": list(view.hp),
        "hands": [set(hand) for hand in view.hands],
        "pile": view.pile,
        "discards": set(view.discards),
        "face_down": list(view.face_down),
        "stance": [view.stance == 0, view.stance == 1],
        "rage": [rage and hp > 0 for rage, hp in zip(view.rage, view.hp, strict=True)],
        "turn": (view.turn, view.turn_owner),
        "outcome": outcome and (outcome.winner, outcome.reason),
    }


def reference_state(game):
    over, laid = game.rewards is not None, game.face_down
    outcomes = {(1, -1): (0, "knockout"), (-1, 1): (1, "knockout"), (0, 0): (None, "turn_limit")}
    return {
        "asked": (None, None) if over else (game.mover, game.decision),
        "legal": set() if over else set(game.legal()),
        "hp": game.hp,
        "hands": [set(hand) for hand in game.hands],
        "pile": len(game.pile),
        "discards": {*game.discards, *game.buried[0], *game.buried[1]},
        "face_down": [laid.card if laid and laid.seat == seat else None for seat in (0, 1)],
        "stance": game.in_stance,
        "rage": [game.in_rage(0), game.in_rage(1)],
        "turn": (game.turn, game.owner),
        "outcome": outcomes[tuple(game.rewards)] if over else None,
    }


def assert_knows_alike(reference, view):
    """One seat's view from the example says what its view from the engine does."""
    me, other = view.viewer, 1 - view.viewer
    plain = reference.view(me)
    expected = {
        "decision": view.decision,
        "hand": sorted(view.hands[me]),
        "hp": [view.hp[me], view.hp[other]],
        "stance": [view.stance == me, view.stance == other],
        "hand_sizes": [view.hand_sizes[me], view.hand_sizes[other]],
        "turn": view.turn,
        "owner": [view.turn_owner == me, view.turn_owner == other],
        "attacker": [view.attacker == me, view.attacker == other],
        "face_down": [view.face_down[me] is not None, view.face_down[other] is not None],
        "my_face_down": view.face_down[me],
        "strike": view.strike,
        "heavy_pending": view.pending == "heavy",
        "combo_pending": view.pending == "combo",
        "breaks": view.breaks,
        "pile": view.pile,
    }
    assert {name: plain[name] for name in expected} == expected
    assert len(plain["discards"]) + sum(plain["buried_sizes"]) == view.discard_size
    known = {*plain["discards"], *plain["my_buried"]}
    if reference.events["mulligan"]:  # from a shown hand, the engine works out more of them
        assert known <= set(view.discards)
    else:
        assert known == set(view.discards)


def compare(seed, rules=None):
    """Play one game on the engine and replay it on the reference. Returns what happened in it."""
    rng = random.Random(seed)
    start = None
    if rules is None:
        rules = random_rules(rng)
        start = random_position(rng, rules) if rng.random() < 0.3 else None
    eager = rng.random() < 0.7

    game, states, views, moves = Game(rules, seed=seed, position=start), [], [], []
    while True:
        view = game.view("referee")
        states.append(engine_state(game, view))
        if game.player is None:
            break
        views.append(game.view(rng.randrange(2)) if rng.random() < 0.1 else None)
        moves.append(choose(rng, game, view, eager))
        game.play(moves[-1])

    reference = Reference(start, draws=game.record()["draws"], **vars(rules))
    for count, state in enumerate(states):
        assert state == reference_state(reference), f"seed {seed}, {rules}, after {moves[:count]}"
        if count < len(moves):
            reference.count(reference.decision)
            if views[count]:
                assert_knows_alike(reference, views[count])
            reference.play(moves[count])
    assert next(reference.draws, None) is None, f"seed {seed}: the engine drew more cards"
    reference.count(game.outcome.reason)
    return reference.events


def test_the_reference_has_every_rule_with_the_same_default():
    assert vars(Duwang()).items() >= Rules().to_dict().items()


def test_the_engine_matches_the_reference_under_random_rules():
    events = Counter()
    for seed in range(GAMES):
        events.update(compare(seed))
    assert [name for name in DECISIONS + EVENTS if events[name] < 10] == []


def test_the_engine_matches_the_reference_over_whole_standard_games():
    events = Counter()
    for seed in range(100):
        events.update(compare(seed, Rules()))
    assert events["knockout"] == 100
    assert events["reshuffle"] >= 100


@pytest.mark.parametrize("draws", [["S4", "S4"], ["S4"]], ids=["repeated", "missing"])
def test_the_reference_refuses_a_draw_that_is_not_in_its_pile(draws):
    with pytest.raises(AssertionError, match="not in the pile"):
        Reference(draws=draws)
