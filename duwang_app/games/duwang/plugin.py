"""All that Duwang adds to the tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from duwang_env import Plugin
from duwang_env.core.nodes import Nodes
from duwang_env.duwang.spec import DuwangSpec

if TYPE_CHECKING:
    from duwang_agents.players import Players
    from duwang_app.games.duwang.presenter import DuwangPresenter
    from duwang_app.games.duwang.wording import DuwangWording
    from duwang_training.arena.extensions import Ladder, LuckMeterFactory
    from duwang_training.exams.extensions import Syllabus
    from duwang_training.lab.game import Lab
    from duwang_training.ppo.learner import Learner


class DuwangPlugin(Plugin[DuwangSpec]):
    spec = DuwangSpec

    def players(self) -> Players:
        from duwang_agents.duwang.players import DuwangPlayers

        return DuwangPlayers(self.game)

    def learner(self) -> Learner:
        from duwang_training.games.duwang.learner import DuwangLearner

        return DuwangLearner(self.game)

    def lab(self) -> Lab[DuwangSpec]:
        from duwang_training.games.duwang.lab import DuwangLab

        return DuwangLab(self.game)

    def ladder(self) -> Ladder:
        from duwang_training.games.duwang.ladder import LADDER

        return LADDER

    def syllabus(self) -> Syllabus:
        from duwang_training.games.duwang.exam import SYLLABUS

        return SYLLABUS

    def luck_meter(self) -> LuckMeterFactory:
        from duwang_training.games.duwang.variance_reduction import ControlVariate

        return ControlVariate

    def tree(self) -> Nodes:
        from duwang_training.games.duwang.tree import root

        return root(self.game)

    def wording(self, language: str) -> DuwangWording:
        from duwang_app.games.duwang.wording import DuwangWording

        return DuwangWording(self.game, language)

    def presenter(self) -> DuwangPresenter:
        from duwang_app.games.duwang.presenter import DuwangPresenter

        return DuwangPresenter(self.game)
