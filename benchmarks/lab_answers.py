"""The exact answers that lab_accuracy.py holds the lab to. It writes them to lab_answers.json.

OpenSpiel's games are walked through OpenSpiel and solved as a linear program by HiGHS. Games that
can go round in circles are solved by value iteration, on rules that are written out again here.
The rest are too large for a linear program, and use our own solver.
"""

import functools
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from duwang_agents.duwang.restrictions import MAIN_MECHANICS, RESTRICTIONS
from duwang_env import GameSpec, TurnBasedGame, load_game
from duwang_env.core.files import read_mapping
from duwang_env.core.user_code import imported
from duwang_training import Mechanic
from duwang_training.solver.cfr import Solver
from duwang_training.solver.solve import allowed_by, converge
from duwang_training.solver.tree import build

ROOT = Path(__file__).parents[1]
ANSWERS = Path(__file__).with_suffix(".json")
sys.path.insert(0, str(ROOT))  # for the examples

Ban = tuple[int, str] | None  # a seat, and the mechanic that it must do without
Value = Callable[[Ban], float]  # the first seat's reward under perfect play
# For a state, which begins with the mover: by action, each next state with its probability. A state
# that is a number is the end, and the first seat's reward.
Moves = Callable[[Any], dict[int, list[tuple[float, Hashable]]]]


@dataclass(frozen=True)
class Case:
    game: str | GameSpec
    method: Callable[["Case"], Value]
    rules: dict[str, Any] = field(default_factory=dict)
    mechanics: dict[str, list[int] | None] = field(default_factory=dict)  # None: the game's own
    by_reward: bool = False  # whether rewards vary, so that a win rate has no exact answer

    def load(self) -> GameSpec:
        return load_game(self.game, rules=self.rules)

    def left(self, legal: Collection[int], mover: int, ban: Ban) -> list[int]:
        banned = self.mechanics[ban[1]] or [] if ban and ban[0] == mover else []
        return [each for each in legal if each not in banned] or list(legal)


def by_linear_program(case: Case) -> Value:
    def value(ban: Ban) -> float:
        # For each seat, by information state: the sequence before it, and its own sequences.
        sets: list[dict[str, tuple[int, range]]] = [{}, {}]
        sizes, payoffs = [1, 1], defaultdict[tuple[int, ...], float](float)

        def walk(state: Any, chance: float, last: tuple[int, ...]) -> None:
            if state.is_terminal():
                payoffs[last] += chance * state.returns()[0]
            elif state.is_chance_node():
                for action, odds in state.chance_outcomes():
                    walk(state.child(action), chance * odds, last)
            else:
                seat = state.current_player()
                # Goofspiel's string forgets the order of the bids, and the program needs recall.
                seen = f"{last[seat]} {state.information_state_string()}"
                actions = case.left(state.legal_actions(), seat, ban)
                if seen not in sets[seat]:
                    sets[seat][seen] = last[seat], range(sizes[seat], sizes[seat] + len(actions))
                    sizes[seat] += len(actions)
                for action, own in zip(actions, sets[seat][seen][1], strict=True):
                    walk(state.child(action), chance, (last[0], own) if seat else (own, last[1]))

        def flow(seat: int) -> sparse.csr_array:
            rows = sparse.dok_array((len(sets[seat]) + 1, sizes[seat]))
            rows[0, 0] = 1
            for row, (parent, children) in enumerate(sets[seat].values(), 1):
                for column in (parent, *children):
                    rows[row, column] = -1 if column == parent else 1
            return rows.tocsr()

        loaded: Any = case.load()
        walk(loaded.game.new_initial_state(), 1.0, (0, 0))
        first, second = flow(0), flow(1)
        table = sparse.csr_array((list(payoffs.values()), np.transpose(list(payoffs))), sizes)
        duals = second.shape[0]
        found = linprog(
            -np.eye(1, sizes[0] + duals, sizes[0])[0],
            A_ub=sparse.hstack([-table.T, second.T]),
            b_ub=np.zeros(sizes[1]),
            A_eq=sparse.hstack([first, sparse.csr_array((first.shape[0], duals))]),
            b_eq=np.eye(1, first.shape[0])[0],
            bounds=[(0, None)] * sizes[0] + [(None, None)] * duals,
        )
        return -found.fun

    return value


def by_iteration(start: Any, moves: Moves) -> Callable[[Case], Value]:
    def value(case: Case, ban: Ban) -> float:
        places, states = {1: 0, -1: 1, start: 2}, [start]  # the first two are the ends
        odds, after, options, firsts = [], [], [0], []
        for state in states:
            firsts.append(len(options) - 1)
            for action in case.left(found := moves(state), state[0], ban):
                for chance, reached in found[action]:
                    if reached not in places:
                        places[reached] = len(places)
                        states.append(reached)
                    odds.append(chance)
                    after.append(places[reached])
                options.append(len(odds))
        leads = sparse.csr_array((odds, after, options), (len(options) - 1, len(places)))
        signs = np.array([1 - 2 * state[0] for state in states])
        own = signs.repeat(np.diff([*firsts, len(options) - 1]))
        values, change = np.array([1.0, -1.0, *np.zeros(len(states))]), 1.0
        while change > 1e-8:
            best = signs * np.maximum.reduceat(own * (leads @ values), firsts)
            values[2:], change = best, np.abs(best - values[2:]).max()
        return float(values[2])

    return lambda case: lambda ban: value(case, ban)


def pig(target: int, sides: int) -> Callable[[Case], Value]:
    def moves(state: Any) -> Any:
        mover, own, other, pot = state
        if own + pot >= target:
            return {1: [(1, 1 - 2 * mover)]}
        rolls = [(mover, own, other, pot + die) for die in range(2, sides + 1)]
        rolled = [(1 / sides, after) for after in [(1 - mover, other, own, 0), *rolls]]
        return {0: rolled, 1: [(1, (1 - mover, other, own + pot, 0))]}

    return by_iteration((0, 0, 0, 0), moves)


def pearls(target: int, head_start: int) -> Callable[[Case], Value]:
    def moves(state: Any) -> Any:
        mover, own, other, lantern, others_lantern, depth = state
        bag = depth * (depth + 1) // 2
        if own + bag >= target:
            return {2: [(1, 1 - 2 * mover)]}
        eel = (depth + 1) / (depth + 6)
        bitten = 1 - mover, other, own, others_lantern, lantern, 0
        options = {0: [(eel, bitten), (1 - eel, (*state[:5], depth + 1))]}
        if lantern:
            options[1] = [(1, (mover, own, other, False, others_lantern, depth + 1))]
        if bag:
            options[2] = [(1, (1 - mover, other, own + bag, others_lantern, lantern, 0))]
        return options

    return by_iteration((0, 0, head_start, True, True, 0), moves)


def race(length: int) -> Callable[[Case], Value]:
    def moves(state: Any) -> Any:
        mover, own, other = state
        squares = range(own, own + 7)
        reach = [1 - 2 * mover if to >= length else (1 - mover, other, to) for to in squares]
        leaps = [(1 - mover, other, 0), *reach[2:]]
        return {0: [(1, reach[2])], 1: [(1 / 6, after) for after in leaps]}

    return by_iteration((0, 0, 0), moves)


class DiceDuel(TurnBasedGame):
    """examples/dice_duel.py again, since a PettingZoo game has no tree."""

    moves = ("roll", "stand")

    def __init__(self, limit: int = 13) -> None:
        self.limit = limit

    def start(self) -> None:
        self.secret = [self.chance(range(1, 7)) for _ in range(2)]
        self.shown, self.stood = [0, 0], [False, False]

    def legal(self) -> list[str]:
        return ["roll", "stand"] if self.shown[self.mover] else ["roll"]

    def play(self, move: str) -> None:
        me, other = self.mover, 1 - self.mover
        if move == "roll":
            self.shown[me] += self.chance(range(1, 7))
        else:
            self.stood[me] = True
        totals = [self.secret[seat] + self.shown[seat] for seat in (0, 1)]
        if totals[me] > self.limit:
            self.finish([2 * me - 1, 1 - 2 * me])
        elif all(self.stood):
            self.finish(np.sign([totals[0] - totals[1], totals[1] - totals[0]]).tolist())
        elif not self.stood[other]:
            self.mover = other

    def view(self, seat: int) -> dict[str, Any]:
        return {"secret": self.secret[seat], "shown": self.shown, "stood": self.stood[1 - seat]}


def by_our_solver(case: Case, twin: type[TurnBasedGame] | None = None) -> Value:
    tree = build(load_game(twin, rules=case.rules) if twin else case.load(), 10**8)

    def value(ban: Ban) -> float:
        allowed = None
        if ban:
            moves = case.mechanics[ban[1]]
            allowed = allowed_by(tree, Mechanic(moves) if moves else RESTRICTIONS[ban[1]], ban[0])
        return converge(Solver(tree, allowed), 2e-4, 10_000)[0]

    return value


def _duwang(file: str, **changes: Any) -> Case:
    rules = read_mapping(ROOT / "examples" / f"{file}.toml") | changes
    del rules["format"]
    return Case("duwang", by_our_solver, rules, dict.fromkeys(MAIN_MECHANICS))


def _openspiel(name: str, rules: dict[str, Any], by_reward: bool = False, **moves: Any) -> Case:
    return Case(f"openspiel:{name}", by_linear_program, rules, moves, by_reward)


def _pig(target: int) -> Case:
    return Case("openspiel:pig", pig(target, 6), {"winscore": target}, {"stopping": [1]})


def _dice_duel(limit: int) -> Case:
    method = functools.partial(by_our_solver, twin=DiceDuel)
    return Case("examples.dice_duel:DiceDuel", method, {"limit": limit}, {"rolling": [0]})


def _race(length: int) -> Case:
    game = imported("examples.race.race:RaceSpec")()
    return Case(game, race(length), {"length": length}, {"walking": [0], "leaping": [1]})


SMUGGLERS, PEARLS = "examples.smugglers:Smugglers", "examples.pearl_divers:PearlDivers"
_SMUGGLING: dict[str, Any] = {"smuggling": [1, 2], "fish": [0], "waving": [3], "inspecting": [4]}
_DIVING: dict[str, Any] = {"lanterns": [1]}

# The method and its allowance for error were chosen on these.
CALIBRATION = {
    "another small Duwang": _duwang("miniature-small", deck="S5 H5 H6 S2 SQ SK", start_hp=4),
    "a longer small Duwang": _duwang("miniature", deck="S6 S7 H7 H2 HQ HK", start_hp=4),
    "Oshi-Zumo": _openspiel(
        "oshi_zumo",
        {"coins": 6, "size": 1, "horizon": 6, "min_bid": 1},
        ones=[1],
        twos=[2],
        large=[3, 4, 5, 6],
    ),
    "Dark Hex": _openspiel(
        "dark_hex", {"num_rows": 3, "num_cols": 2}, middle=[2, 3], corner=[0], far=[4]
    ),
    "Liar's Dice, 4 sides": _openspiel(
        "liars_dice", {"dice_sides": 4}, singles=[0, 1, 2, 3], doubles=[4, 5, 6, 7], liar=[8]
    ),
    "Smugglers, 3 cards": Case(
        SMUGGLERS, by_our_solver, {"characters": ["sleuth", "sailor"], "cards": 3}, _SMUGGLING
    ),
    "Pearl Divers to 14": Case(PEARLS, pearls(14, 3), {"target": 14, "head_start": 3}, _DIVING),
    "Pearl Divers": Case(PEARLS, pearls(20, 0), {}, _DIVING),
    "Pig to 50": _pig(50),
    "Dice duel to 9": _dice_duel(9),
    "Race": _race(20),
}
# Held out, though several are the same games under other rules.
REPORTED = {
    **{name: _duwang(name) for name in ("miniature-small", "miniature", "miniature-large")},
    "Kuhn poker": _openspiel("kuhn_poker", {}, True, passing=[0], betting=[1]),
    "Leduc poker": _openspiel("leduc_poker", {}, True, folding=[0], calling=[1], raising=[2]),
    "Liar's Dice": _openspiel(
        "liars_dice", {}, singles=[*range(6)], doubles=[*range(6, 12)], sixes=[5, 11], liar=[12]
    ),
    "Goofspiel, 4 cards": _openspiel("goofspiel", {"num_cards": 4}, lowest=[0], highest=[3]),
    "Pig to 60": _pig(60),
    "Smugglers": Case(SMUGGLERS, by_our_solver, {}, _SMUGGLING),
    "Pearl Divers to 25": Case(
        PEARLS, pearls(25, 2), {"target": 25, "head_start": 2}, _DIVING | {"diving": [0]}
    ),
    "Dice duel to 8": _dice_duel(8),
    "Race to 26": _race(26),
}


def _known(value: float) -> Callable[[Case], Value]:
    return lambda case: lambda ban: value


# One seat wins for sure: by the piles' nim-sum, by strategy stealing, and by swapping a winner.
DIRECTIONS = {
    "Nim, 1 3 5": Case("openspiel:nim", _known(1), {"pile_sizes": "1;3;5"}),
    "Nim, 1 4 5": Case("openspiel:nim", _known(-1), {"pile_sizes": "1;4;5"}),
    "Hex, 3 by 3": Case("openspiel:hex", _known(1), {"board_size": 3}),
    "Hex with swap": Case("openspiel:hex", _known(-1), {"board_size": 3, "swap": True}),
}
CASES = CALIBRATION | REPORTED | DIRECTIONS


def answers(case: Case) -> dict[str, float]:
    """A cost is the mean of the two seats' losses, as a share of the range of rewards."""
    value, (low, high) = case.method(case), case.load().reward_range
    found = {"first_player_mean_reward": value(None)}
    if not case.by_reward:
        found = {"first_player_win_rate": (1 + found["first_player_mean_reward"]) / 2}
    for name in case.mechanics:
        found[f"cost.{name}.after"] = (value((1, name)) - value((0, name))) / 2 / (high - low)
    return {name: round(each, 5) + 0.0 for name, each in found.items()}


if __name__ == "__main__":
    known = json.loads(ANSWERS.read_bytes()) if ANSWERS.exists() else {}
    for title in sys.argv[1:] or CASES:
        known[title] = answers(CASES[title])
        print(title, known[title], flush=True)
        ANSWERS.write_text(json.dumps(known, indent=2) + "\n")
