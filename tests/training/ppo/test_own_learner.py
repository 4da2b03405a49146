"""A package outside the project gives its game a network, a critic, shaping and defaults."""

from dataclasses import replace

import numpy as np
import pytest

from duwang_agents import Architecture, Players, checkpoints, load
from duwang_env import NO_MOVER, Plugin
from duwang_env.core import installed, plugin
from duwang_training import Learner, match, train
from duwang_training.ppo.learner import Prediction
from helpers import ROOT


class OneLayer(Architecture):
    def dimensions(self, weights):
        return {"width": len(weights["trunk.bias"])}

    def sizes(self, dimensions):
        width = dimensions["width"]
        return {"trunk": (width, self.inputs), "logits": (self.actions, width), "value": (1, width)}

    def forward(self, weights, inputs, backend):
        layer = backend.layers(weights)
        trunk = backend.relu(layer("trunk", inputs))
        return layer("logits", trunk), layer("value", trunk)[:, 0]


class OneLayerPlayers(Players):
    architecture_class = OneLayer


class OwnLearner(Learner):
    settings = replace(Learner.settings, games=16, minibatch=128, width=12, learning_rate=0.01)
    averages = False

    def critic_sizes(self, settings):
        return {"second_opinion": (1, self.architecture.inputs)}

    def forward(self, layers, critic, inputs, on):
        logits, own = self.architecture.forward(layers, inputs, on)
        return Prediction(logits, own + on.layers(critic)("second_opinion", inputs)[:, 0], own)

    def potentials(self, batch, rows):
        return np.where(batch.movers(rows)[:, None] == NO_MOVER, 0, [3, 3])


class OwnPlugin(Plugin):
    @staticmethod
    def spec():
        from race import RaceSpec

        return RaceSpec()

    def players(self):
        return OneLayerPlayers(self.game)

    def learner(self):
        return OwnLearner(self.game)


@pytest.fixture
def race(tmp_path, monkeypatch):
    (info := tmp_path / "own-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: own\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[duwang.games]\nrace = {__name__}:OwnPlugin\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples" / "race")
    installed.installed_games.cache_clear()
    yield {"game": "race", "rules": {"length": 4}}
    installed.installed_games.cache_clear()
    plugin._plugin_class.cache_clear()


def test_its_network_is_trained_with_its_critic_and_shaping_and_is_played(race, tmp_path):
    settings = {"evaluations": 1, "evaluation_deals": 2}
    run = train(tmp_path / "run", steps=8000, settings=settings, **race)
    stored = checkpoints.read(run.checkpoint)
    assert stored.weights["trunk.weight"].shape == (12, 2)
    assert stored.critic().keys() == {"second_opinion.weight", "second_opinion.bias"}
    assert match(f"{run.agent}+greedy", "random", games=600).win_rate.low > 0.5
    # Whoever has 2 squares left wins, and the shaping takes 3 from every seat at the end.
    assert load(run.agent).value(np.float32([[2, 2]])) == pytest.approx(1 - 3, abs=0.5)
