"""Reasons to doubt a report, which it gives before its answer."""

import math
from collections.abc import Mapping

from duwang_env.core.texts import Phrase
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.lab.convergence import GAIN, still_gains
from duwang_training.lab.figures import ends_by_the_clock
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import FEWEST_STEPS, Plan, all_steps
from duwang_training.lab.players import UNTRAINED
from duwang_training.reports.words import Finding
from duwang_training.stats.intervals import Estimate

_FEWEST_SEEDS = 4  # with fewer, a corrected interval is dozens of standard errors wide
_WELL_ADAPTED = 0.04  # of win rate, gained by doubling the training


def caution(key: str, /, **values: object) -> Finding:
    return Finding(key, values, "caution")


def of_plan(plan: Plan, from_nothing: bool = False) -> list[Finding]:
    found, games = [], plan.seeds * plan.games
    if plan.adapt == "retrained" and plan.seeds < _FEWEST_SEEDS:
        found.append(caution("few_seeds", seeds=plan.seeds, enough=_FEWEST_SEEDS))
    if games < plan.enough_games:
        found.append(caution("few_games", games=games, enough=plan.enough_games))
    if plan.adapt == "retrained" and all_steps(plan.steps, len(plan.retrained)) < FEWEST_STEPS:
        training = "trained" if from_nothing else "retrained"
        enough = 1000 * math.ceil(FEWEST_STEPS / all_steps(1000, len(plan.retrained)))
        key = f"barely_{training}" if plan.steps else f"not_{training}"
        found.append(caution(key, steps=plan.steps, enough=enough))
    if plan.adapt == "retrained" and plan.slowness > 1:
        found.append(caution("slow_game", times=plan.slowness, steps=plan.slowness * plan.steps))
    if plan.adapt in ("told", "from_nothing"):
        found.append(caution("instant" if plan.instant else "one_run"))
    return found


def _stalled_matches(figures: Mapping[str, Estimate | None]) -> list[Phrase]:
    if ends_by_the_clock(figures):
        return []
    rates = {n: each for n, each in figures.items() if each and each.value > TRUNCATION_LIMIT}
    if "truncation_rate" in rates:  # then the restricted matches stall too
        return [Phrase("stalled.play", {"rate": rates["truncation_rate"]})]
    by_mechanic = {n.split(".")[1]: each for n, each in rates.items() if n.startswith("truncated.")}
    return [
        Phrase("stalled.without", {"rate": rate, "mechanic": mechanic})
        for mechanic, rate in by_mechanic.items()
    ]


def of_arm(arm: Measured, control: Measured | None = None) -> list[Finding]:
    """Its plan, games that stall, and figures that more retraining would change."""

    def moving(arm: Measured) -> list[Phrase]:
        return [Phrase("label", {"figure": n}) for n, path in arm.paths.items() if path.moving]

    plan, found = arm.plan, [caution("unlearned")] if arm.unadapted else []
    if arm.standing == "weak" and not arm.unadapted:
        found.append(caution("too_weak", lead=100 * arm.lead, steps=2 * plan.steps))
    elif arm.standing == "large" and not arm.unadapted:
        found.append(caution("too_large"))
    if control and control.standing == "weak" and arm.standing != "weak":
        found.append(caution("control_too_weak", lead=100 * control.lead))
    found += of_plan(plan, from_nothing=arm.start.agent == UNTRAINED)
    if plan.adapt == "from_nothing" and arm.lab.main_mechanics and not plan.retrained:
        found.append(caution("unadapted"))
    if arm.start.agent == "random":
        found.append(caution("random_play"))
    stalled, unsettled = _stalled_matches(arm.figures), moving(arm)
    if control:
        stalled += [Phrase("in_control", {"it": p}) for p in _stalled_matches(control.figures)]
        unsettled += [Phrase("in_control", {"it": each}) for each in moving(control)]
    doubts = {"stalling": stalled, "moving": unsettled}
    return found + [caution(key, which=which) for key, which in doubts.items() if which]


def every_caution(arm: Measured) -> list[Finding]:
    """Those that a balance report on it would give."""
    found = [*of_arm(arm), *of_players(arm), *arm.lab.findings(arm)]
    return [each for each in found if each.role == "caution"]


def of_players(arm: Measured) -> list[Finding]:
    """How strong they are, and whether they had finished learning. Good news is a detail."""
    if arm.standing == "solved":
        return [Finding("solved", role="answer")]
    found, baseline = [], arm.baseline
    if lead := arm.estimates.get(f"strength.{baseline}.edge"):
        edge = lead.interval()
        values = {"opponent": baseline, "rate": arm.strength()}
        if edge.low > 0:
            found.append(Finding("stronger", values))
        elif edge.high < 0 or arm.standing != "strong":  # nobody beats a perfect baseline
            found.append(caution("weaker" if edge.high < 0 else "not_stronger", **values))
    if gain := arm.estimates.get(GAIN):
        new = Phrase("new_rules" if arm.outside else "nothing")
        progress = {"steps": arm.plan.steps, "rate": gain.interval(), "new": new}
        if still_gains(gain):
            found.append(caution("improving", **progress))
        elif gain.interval().high > 0.5 + _WELL_ADAPTED:
            found.append(Finding("perhaps_improving", progress))
        else:
            found.append(Finding("not_improving", progress))
    return found
