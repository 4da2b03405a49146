"""How Kingdom War is learned."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import msgspec

from duwang_agents.checkpoints import Tensors
from duwang_agents.kingdom_war.agent import scores_moves
from duwang_agents.kingdom_war.network import critic, layers
from duwang_agents.kingdom_war.network.records import ACTION_OF, ROW
from duwang_agents.network import Backend
from duwang_env import InputError
from duwang_env.core.errors import one_of
from duwang_env.core.files import check_format, convert
from duwang_env.kingdom_war.content import ROSTERS, Content
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.games.kingdom_war.encoding import SLOTS, MoveEncoding, unpacked
from duwang_training.games.kingdom_war.flat_learner import FlatLearner
from duwang_training.ppo.learner import Learner, Prediction, RangeData, Weights

if TYPE_CHECKING:
    from torch import Tensor

_RANGE_FORMAT, _PLAIN = "kingdom-war-range/1", "plain"


class _Range(msgspec.Struct, forbid_unknown_fields=True):
    """Each game has one of the `seats` and one of the `rosters`, or else the run's own."""

    format: str = _RANGE_FORMAT
    seats: list[int] = []
    rosters: list[str] = []


def _content(roster: str) -> Content | str:
    if roster != _PLAIN:
        return roster
    standard = Content.standard()
    return standard.with_plain([each.name for each in standard.generals])


class KingdomWarLearner(Learner):
    game: KingdomWarSpec

    settings = replace(
        Learner.settings,
        games=64,
        rollout_steps=128,
        minibatch=1024,
        epochs=2,
        learning_rate=1e-3,
        muon=True,
        gae_lambda=0.85,
        clip_range=0.2,
        value_weight=4,
        entropy_start=0.04,
        entropy_end=0.012,
        width=96,
        evaluations=6,
        evaluation_deals=240,
    )
    # `master` was trained with these.
    start_settings = replace(
        settings, learning_rate=7e-4, matrix_learning_rate=0.002, entropy_start=0.025
    )
    response_settings = replace(settings, entropy_end=0.001)
    warm_settings = replace(start_settings, entropy_end=0.001)
    usual_start = responder_start = "master"
    steps_a_trial = 2000
    whitens_all = True
    minutes = 20.0
    baseline = "heuristic"

    def for_weights(self, weights: Tensors) -> Learner:
        return self if scores_moves(weights) else FlatLearner(self.game)

    def _variants(self, vary: RangeData) -> list[KingdomWarSpec]:
        game, asked = self.game, convert(vary, _Range, "range")
        check_format(asked.format, _RANGE_FORMAT)
        if max(asked.seats, default=0) > game.seats:
            raise InputError(f"the run needs the most seats of its range: seats={max(asked.seats)}")
        for roster in asked.rosters:
            one_of("a range's roster", roster, (*ROSTERS, _PLAIN))
        # A roster that is listed twice has one content, and so one catalogue.
        contents = {roster: game.with_content(_content(roster)) for roster in asked.rosters}
        return [
            each.with_rules(game.changes() | {"seats": seats})
            for each in [contents[roster] for roster in asked.rosters] or [game]
            for seats in asked.seats or [game.seats]
        ]

    def checked_range(self, vary: RangeData) -> dict[str, Any]:
        self._variants(vary)
        return cast(dict[str, Any], msgspec.to_builtins(convert(vary, _Range, "range")))

    def encoding(self, games: int, seed: int, vary: RangeData | None) -> MoveEncoding:
        variants = self._variants(vary) if vary else [self.game]
        self._encoding = MoveEncoding(self.game, variants, games, seed)
        self._tensors: list[Tensor] = []
        return self._encoding

    def forward(self, weights: Weights, _: Weights, inputs: Tensor, on: Backend) -> Prediction:
        if not self._tensors:
            arrays = self._encoding.names, self._encoding.properties, range(self.game.seats)
            self._tensors = [inputs.new_tensor(each) for each in arrays]
        called, properties, order = self._tensors
        given, positions, movers = unpacked(inputs)
        things, critic_things = layers.embed(weights, called, properties, on)
        things = on.join([things[:, :-1], things[:, -1:].detach()], 1)  # worths are the critic's
        shared = layers.situations(weights, things, given, on)
        logits = inputs.new_zeros(len(inputs), SLOTS)
        places = given.links[:, ROW], given.links[:, ACTION_OF]
        logits[places] = layers.scores(weights, things, given, shared, on)
        values = 2 * critic.chances(weights, critic_things, positions, order, on) - 1
        own = on.layers(weights)("value", shared)[:, 0]
        return Prediction(logits, values.gather(1, movers[:, None])[:, 0], own, values)
