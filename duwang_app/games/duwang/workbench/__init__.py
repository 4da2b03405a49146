"""Duwang's workbench, whose page is in static/workbench."""

from pathlib import Path

from duwang_agents.duwang.rule_range import TrainedOn
from duwang_app.workbench.bench import Workbench
from duwang_env.core.spec import GameSpec
from duwang_training.reports.words import Words


class DuwangWorkbench(Workbench):
    locales = Path(__file__).with_name("locales")

    def outside(self, game: GameSpec, words: Words) -> list[str]:
        assert self.start.checkpoint
        reasons = []
        for gap in TrainedOn.of(self.start.checkpoint.training).gaps(game.rules):
            values = dict(gap.values)
            label = words(f"rule.{values['rule']}") if "rule" in values else ""
            if "rules" in values:
                labels = (words(f"rule.{name}") for name in str(values["rules"]).split(", "))
                values["rules"] = words("page.between_cards").join(labels)
            reasons.append(words(gap.key, label=label, **values))
        return reasons
