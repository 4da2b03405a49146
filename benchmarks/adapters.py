"""What a match costs beyond the game itself. Rates are games a second of CPU time."""

import itertools
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

GAMES = {
    "OpenSpiel's Connect Four": "openspiel:connect_four",
    "OpenSpiel's Leduc": "openspiel:leduc_poker",
    "OpenSpiel's hearts": "openspiel:hearts",
    "PettingZoo's Connect Four": "pettingzoo.classic.connect_four_v3:env",
    "PettingZoo's tic-tac-toe": "pettingzoo.classic.tictactoe_v3:env",
    "PettingZoo's Leduc": "pettingzoo.classic.leduc_holdem_v4:env",
    "Smugglers": "smugglers:Smugglers",
    "Pearl Divers": "pearl_divers:PearlDivers",
    "Duwang in plain Python": "plain_duwang:Duwang",
}
_SECONDS = 1.0
Play = Callable[[], None]  # one whole game


def _open_spiel(spec: Any) -> Play:
    import pyspiel
    from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

    observer = make_observation(spec.game, INFO_STATE_OBS_TYPE if spec.recalls else None)

    def play() -> None:
        state = spec.game.new_initial_state()
        while not state.is_terminal():
            if state.is_chance_node():
                action = pyspiel.sample_action(state.chance_outcomes(), random.random())[0]
            else:
                observer.set_from(state, state.current_player())
                action = random.choice(state.legal_actions())
            state.apply_action(action)
        state.returns()

    return play


def _pettingzoo(spec: Any) -> Play:
    env = spec._make()

    def play() -> None:
        env.reset(seed=random.getrandbits(31))
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else random.choice(seen["action_mask"].nonzero()[0]))

    return play


def _turn_based(spec: Any) -> Play:
    """The class with no referee: its chance and its end are the plainest that would do."""

    class Bare(spec.game_class):
        is_over = False

        def chance(self, options: Any, weights: Any = None) -> Any:
            return random.choices(options, weights)[0] if weights else random.choice(options)

        def count(self, name: str, amount: float = 1) -> None:
            pass

        def finish(self, rewards: Any) -> None:
            self.is_over = True

    def play() -> None:
        game = Bare()
        game.start()
        while not game.is_over:
            spec.encoder.encode(game.view(game.mover), game.mover)
            game.play(random.choice(list(game.legal())))

    return play


def _rate(play: Callable[[], int], seconds: float = _SECONDS) -> float:
    done, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < seconds:
        done += play()
    return done / elapsed


def _match_rate(*agents: Any, games: int, **options: Any) -> float:
    from duwang_training import match

    seeds = itertools.count()
    with tempfile.TemporaryDirectory() as os.environ["DUWANG_CACHE"]:
        match(*agents, games=20, seed=next(seeds), workers=1, **options)
        return _rate(
            lambda: match(*agents, games=games, seed=next(seeds), workers=1, **options).games
        )


def match_and_bare_loop(number: int) -> tuple[float, float]:
    from duwang_env import load_game

    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    spec = load_game(list(GAMES.values())[number])
    loops = {"openspiel": _open_spiel, "pettingzoo": _pettingzoo, "python": _turn_based}
    play = loops[spec.environment.partition(":")[0]](spec)
    bare = _rate(lambda: play() or 1)
    games = (
        max(round(bare * _SECONDS / 20), 10) * 20
    )  # a whole number of deals, at two or four seats
    return _match_rate("random", "random", games=games, game=spec), bare


class FirstLegal:
    def act(self, observations: Any, action_masks: Any) -> Any:
        return action_masks.argmax(axis=1)


class Listener:
    def act(self, observations: Any, action_masks: Any, events: Any) -> Any:
        return action_masks.argmax(axis=1)


def users_agents() -> list[float]:
    """In Duwang: without and with `events`, and two of them with and without `trust`."""
    return [
        _match_rate(FirstLegal(), "random", games=4000),
        _match_rate(Listener(), "random", games=4000),
        _match_rate(FirstLegal(), FirstLegal(), games=4000, trust=True),
        _match_rate(FirstLegal(), FirstLegal(), games=4000),
    ]
