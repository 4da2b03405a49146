"""One arm of an instant report, a job at a time, so that rough figures come at once."""

from duwang_env.core.spec import GameSpec
from duwang_training.lab import allowance, instant, matches
from duwang_training.lab.balance import everything, report_arms
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import StartingPoint

_PREVIEW_GAMES = 400


class RunningEstimate:
    """Run the first of the `waiting` jobs and `add` its result, until none is left.

    `measured` then holds the figures that `balance` gives. Until the long match of self-play is
    done, a pilot and then a preview stand in for it.
    """

    def __init__(self, game: GameSpec, start: StartingPoint, plan: Plan) -> None:
        control = game.with_rules({}) if game.changes() else None
        self._arm = report_arms(game, control, start, plan, seed=0)[0]
        self._costs, self._self_play = list[object](), list[object]()
        self.waiting, self.played = instant.pilot(self._arm), 0
        self.games = 0  # of self-play, behind `measured`
        self.measured = Measured.of(self._arm, [])

    def add(self, result: object) -> None:
        arm, job = self._arm, self.waiting.pop(0)
        if "mechanic" in job.inputs:
            self._costs.append(result)
        else:
            self._self_play, self.games = [result], len(range(*job.inputs["games"]))
        found = Measured.of(arm, self._self_play + self._costs)
        if not self.played:
            arm.fit_length(found)
            if arm.plan.games >= 2 * _PREVIEW_GAMES:
                self.waiting += matches.self_play(arm, _PREVIEW_GAMES, "preview", examples=True)
            self.waiting += everything(arm)
        self.measured, self.played = allowance.with_error(found, arm), self.played + 1
