"""What `master+search` adds in one seat of Kingdom War, among seats that `master` plays.

A match would need thousands of searched games. But the lead is also the sum, over the moves at
which the search parts from `master`, of what that one move gains if `master` plays on. So each such
move is played out beside `master`'s own, several times and with the same luck.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from duwang_agents import load
from duwang_agents.kingdom_war.agent import MoveAgent
from duwang_agents.kingdom_war.search.lines import Line, play_on
from duwang_env import load_game
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.game import Game
from duwang_training.stats.intervals import mean
from war_master import points

Parting = tuple[Game, str, str]  # the position, `master`'s move and the search's


def partings(
    game: Game, seat: int, master: AgentDriver, search: AgentDriver, seconds: list[float]
) -> Iterator[Parting]:
    """Play the game, and add the CPU time of each searched move to `seconds`."""
    while not game.outcome:
        usual = action = master.choose(game, 0)
        if game.player == seat:
            began = time.process_time()
            action = search.choose(game, 0)
            seconds.append(time.process_time() - began)
        if action != usual:
            yield game.copy(), game._name(usual), game._name(action)
        game.play(action)


def gains(found: list[Parting], master: MoveAgent, pairs: int, turns: int) -> np.ndarray:
    """By parting and pair, what the search's move adds to its chance of winning. The critic judges
    any game that is not over after so many turns."""
    if not found:
        return np.zeros((0, pairs))
    lines = [
        Line(game, (move,), game._table.turn + turns, lambda _: False).with_luck(luck)
        for game, *moves in found
        for luck in (derive(game.seed, len(game._moves), turns, pair) for pair in range(pairs))
        for move in moves
    ]
    play_on(lines, master.act)
    chances = master.win_chances([each.game for each in lines])[:, found[0][0].player]
    return np.diff(chances.reshape(-1, pairs, 2))[..., 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100)
    parser.add_argument("--pairs", type=int, default=8, help="of playouts for each such move")
    parser.add_argument("--seats", type=int, default=4)
    parser.add_argument("--seed", type=int, default=2026)
    given = parser.parse_args()
    spec = load_game("kingdom-war", rules={"seats": given.seats})
    master = AgentDriver("master", spec)
    search = AgentDriver(load("master+search", game=spec, seed=given.seed), spec)
    horizons = {"a round later, by the critic": spec.seats + 1, "at the end": spec.rules.max_turns}
    leads, seconds = {name: list[float]() for name in horizons}, list[float]()
    for deal in range(given.games):
        game = Game(spec.rules, seed=derive(given.seed, "deal", deal))
        found = list(partings(game, deal % given.seats, master, search, seconds))
        for name, turns in horizons.items():
            leads[name].append(gains(found, master.agent, given.pairs, turns).sum() / given.pairs)
    for name, each in leads.items():
        print(f"lead {name}: {points(*astuple(mean(each)))}")
    usual, long = np.mean(seconds), np.quantile(seconds, 0.99)
    print(f"CPU seconds a move: {usual:.3f} on average, and 99% under {long:.2f}")


if __name__ == "__main__":
    main()
