"""All that Kingdom War adds to the tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from duwang_env import Plugin
from duwang_env.kingdom_war.spec import KingdomWarSpec

if TYPE_CHECKING:
    from duwang_agents.players import Players
    from duwang_app.games.kingdom_war.presenter import KingdomWarPresenter
    from duwang_app.games.kingdom_war.wording import KingdomWarWording
    from duwang_training.exams.extensions import Syllabus
    from duwang_training.games.kingdom_war.lab import KingdomWarLab
    from duwang_training.ppo.learner import Learner


class KingdomWarPlugin(Plugin[KingdomWarSpec]):
    spec = KingdomWarSpec

    def players(self) -> Players:
        from duwang_agents.kingdom_war.players import KingdomWarPlayers

        return KingdomWarPlayers(self.game)

    def learner(self) -> Learner:
        from duwang_training.games.kingdom_war.learner import KingdomWarLearner

        return KingdomWarLearner(self.game)

    def wording(self, language: str) -> KingdomWarWording:
        from duwang_app.games.kingdom_war.wording import KingdomWarWording

        return KingdomWarWording(self.game, language)

    def syllabus(self) -> Syllabus:
        from duwang_training.exams.extensions import Syllabus

        return Syllabus(examiner="master", peers=("master",))

    def presenter(self) -> KingdomWarPresenter:
        from duwang_app.games.kingdom_war.presenter import KingdomWarPresenter

        return KingdomWarPresenter(self.game)

    def lab(self) -> KingdomWarLab:
        from duwang_training.games.kingdom_war.lab import KingdomWarLab

        return KingdomWarLab(self.game)
