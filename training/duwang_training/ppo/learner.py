"""How any game is learned. A game may do better, with a `learner.py` in its folder."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.plugin import plugin_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import parse_fields
from duwang_training.ppo.settings import Settings


class Learner:
    """Only `model` needs torch, so that a bad request is refused without waiting for it."""

    minutes = 3.0  # of training, by default
    yardstick = "random"  # whom self-play is measured against
    # Much entropy keeps self-play from circling the equilibrium of a game with hidden cards.
    settings: Any = Settings(
        games=128,
        minibatch=512,
        learning_rate=1.5e-3,
        kept_share=1,
        gae_lambda=0.95,
        clip_range=0.1,
        entropy_start=0.3,
        entropy_end=0.1,
        width=128,
        epochs=2,
        value_weight=0.5,
    )
    # A best response has no need to mix its play, and a warm start must not be shaken loose.
    response_settings: Any = dataclasses.replace(
        settings, clip_range=0.2, entropy_start=0.05, entropy_end=0.001
    )
    warm_settings: Any = dataclasses.replace(response_settings, learning_rate=3e-4)
    start_settings: Any = dataclasses.replace(settings, learning_rate=3e-4, entropy_start=0.1)
    responder_start: str | None = None  # a shipped agent, where it knows the rules
    grows = False  # whether a trained network can go on as a larger one
    one_base = False  # whether a user's changes to a responder's settings start from `settings`
    unused_settings: tuple[str, ...] = ("suit_width", "matrix_learning_rate")

    def __init__(self, game: GameSpec) -> None:
        self.game = game

    def checked_settings(self, given: Any, usual: Any) -> Any:
        """`given` is an object of the game's settings, or a mapping of changes to `usual`."""
        kind = type(self.settings)
        if isinstance(given, Mapping):
            given = parse_fields(kind, vars(usual) | dict(given), "setting")
        if not isinstance(given, kind):
            name = f"{kind.__name__} object for {self.game.name}"
            raise InputError(f"settings must be a {name}, or a dict of changes, not {given!r}")
        for name in self.unused_settings:
            if getattr(given, name) != getattr(self.settings, name):
                raise InputError(f"the network for {self.game.name} has no use for {name}")
        return given

    def model(
        self, settings: Any, seed: int, device: Any, progress: Callable[[], float], opponent: Any
    ) -> Any:
        """A `BudgetedPPO` that plays itself, or given an `opponent` learns to beat that."""
        from duwang_training.ppo.vec_envs import Encoding

        return self._model(settings, seed, device, progress, opponent, Encoding(self.game))

    def own_model(
        self, settings: Any, seed: int, device: Any, progress: Any, opponent: Any, network: Any
    ) -> Any:
        """As `model`, for a user's network, which sees what any agent sees."""
        from duwang_training.ppo.algorithm import BudgetedPPO
        from duwang_training.ppo.own_network import ModulePolicy, RawEncoding, made

        encoding = RawEncoding(self.game)
        games, module = (
            self._games(settings, seed, opponent, encoding),
            made(network, encoding, seed),
        )
        return BudgetedPPO(ModulePolicy, games, settings, seed, device, progress, module=module)

    def checked_range(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A range of rules as a run stores it, from the contents of its file."""
        raise InputError(
            f"the network for {self.game.name} is not told the rules, so they cannot vary"
        )

    def varied_model(
        self, settings: Any, seed: int, device: Any, progress: Callable[[], float], vary: Any
    ) -> Any:
        """As `model`, for self-play across a range that `checked_range` gave."""
        raise NotImplementedError

    def _model(
        self, settings: Any, seed: int, device: Any, progress: Any, opponent: Any, encoding: Any
    ) -> Any:
        from duwang_training.ppo.algorithm import AveragedPPO, BudgetedPPO
        from duwang_training.ppo.policy import NetworkPolicy

        games = self._games(settings, seed, opponent, encoding)
        network = players_of(self.game).architecture
        return (BudgetedPPO if opponent else AveragedPPO)(
            NetworkPolicy, games, settings, seed, device, progress, architecture=network
        )

    def _games(self, settings: Any, seed: int, opponent: Any, encoding: Any) -> Any:
        from duwang_training.ppo.vec_envs import OneSeatVecEnv, SelfPlayVecEnv

        shared = self.game, settings.games, derive(seed, "games"), encoding
        return OneSeatVecEnv(*shared, opponent) if opponent else SelfPlayVecEnv(*shared)


def learner_of(game: GameSpec) -> Learner:
    return plugin_of(game).learner() or Learner(game)
