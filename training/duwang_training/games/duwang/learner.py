"""How Duwang is learned."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_agents.duwang.network.critic import critic_sizes, critic_value
from duwang_agents.duwang.network.features import FEATURES
from duwang_agents.duwang.network.layers import forward
from duwang_agents.duwang.rule_range import RuleRange
from duwang_agents.network import Backend, Sizes
from duwang_env.core.errors import unknown
from duwang_env.core.seeds import derive
from duwang_training.games.duwang import growing
from duwang_training.games.duwang.encoding import DuwangEncoding, VariedEncoding
from duwang_training.ppo.learner import Learner, Prediction, RangeData, Weights
from duwang_training.ppo.settings import Settings

if TYPE_CHECKING:
    from torch import Tensor

_VARIANTS = 8  # drawn from a range, for each game played at once
_GENTLE = Settings(games=2048, minibatch=4096, learning_rate=5e-4, matrix_learning_rate=1.5e-3)


class DuwangLearner(Learner):
    settings = Settings()
    start_settings = replace(_GENTLE, entropy_start=0.02, entropy_end=0.003)
    response_settings = Settings(entropy_start=0.03, entropy_end=0.001)
    warm_settings = replace(
        _GENTLE, learning_rate=1e-4, matrix_learning_rate=6e-4, entropy_start=0.005, entropy_end=0
    )
    responder_start = "master"
    baseline = "heuristic"
    averages = False
    zero_sum = whitens_all = True
    grown = staticmethod(growing.grown)

    def encoding(self, games: int, seed: int, vary: RangeData | None) -> DuwangEncoding:
        if not vary:
            return DuwangEncoding(self.game.rules, games)
        rules, random = RuleRange.from_dict(vary), np.random.default_rng(derive(seed, "range"))
        variants = [rules.draw(self.game.rules, random) for _ in range(_VARIANTS * games)]
        return VariedEncoding(variants, games, seed)

    def checked_range(self, vary: RangeData) -> dict[str, Any]:
        rules = RuleRange.from_dict(vary)
        random = np.random.default_rng(0)
        rules.changed(self.game.rules, random)  # its values must fit together
        rules.with_characters(self.game.rules, random)
        for name in set(rules.matchups or ()) - self.game.rules.roster.keys():
            raise unknown("character", name, self.game.rules.roster)
        return rules.to_dict()

    def critic_sizes(self, settings: Settings) -> Sizes:
        return critic_sizes(settings.width, settings.suit_width)

    def forward(self, layers: Weights, critic: Weights, inputs: Tensor, on: Backend) -> Prediction:
        own = forward(layers, inputs[:, :FEATURES], on)
        values = critic_value(critic, own, inputs[:, FEATURES:], on)
        return Prediction(own.logits, values, own.value)
