"""Reasons to doubt a report, which it gives before its answer."""

from collections.abc import Mapping

from duwang_agents.players import players_of
from duwang_env.core.texts import Phrase
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.lab.convergence import GAIN, still_gains
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import FEWEST_STEPS
from duwang_training.reports.words import Finding
from duwang_training.stats.intervals import Estimate

FEWEST_GAMES = 400  # which place a win rate to within about 5 points
_FEWEST_SEEDS = 4  # with fewer, a corrected interval is dozens of standard errors wide
_WELL_ADAPTED = 0.04  # of win rate, gained by doubling the training


def caution(key: str, /, **values: object) -> Finding:
    return Finding(key, values, "caution")


def too_few_games(games: int, enough: int = FEWEST_GAMES) -> list[Finding]:
    return [caution("few_games", games=games, enough=enough)] if games < enough else []


def too_few_seeds(seeds: int) -> list[Finding]:
    few = seeds < _FEWEST_SEEDS
    return [caution("few_seeds", seeds=seeds, enough=_FEWEST_SEEDS)] if few else []


def too_little_training(steps: int) -> list[Finding]:
    if steps >= FEWEST_STEPS:
        return []
    return [caution("barely_retrained" if steps else "not_retrained")]


def of_plan(arm: Measured) -> list[Finding]:
    plan = arm.plan
    games = too_few_games(plan.seeds * plan.games, plan.enough_games)
    if plan.adapt == "retrained":
        unlearned = [caution("unlearned")] if arm.unadapted else []
        return unlearned + too_few_seeds(plan.seeds) + games + too_little_training(plan.steps)
    if plan.adapt == "told":
        return [*games, caution("instant")]
    if plan.adapt == "from_nothing":
        unadapted = arm.lab.main_mechanics and not plan.retrained
        return [*games, caution("one_run"), *([caution("unadapted")] if unadapted else [])]
    return [*games, caution("random_play")] if arm.start.agent == "random" else games


def _stalled_matches(figures: Mapping[str, Estimate | None]) -> list[Phrase]:
    rates = {n: each for n, each in figures.items() if each and each.value > TRUNCATION_LIMIT}
    if "truncation_rate" in rates:  # then the restricted matches stall too
        return [Phrase("stalled.play", {"rate": rates["truncation_rate"]})]
    by_mechanic = {n.split(".")[1]: each for n, each in rates.items() if n.startswith("truncated.")}
    return [
        Phrase("stalled.without", {"rate": rate, "mechanic": mechanic})
        for mechanic, rate in by_mechanic.items()
    ]


def of_figures(studied: Measured, control: Measured | None) -> list[Finding]:
    """Games that stall, and figures that more retraining would change."""

    def moving(arm: Measured) -> list[Phrase]:
        return [Phrase("label", {"figure": n}) for n, path in arm.paths.items() if path.moving]

    stalled, unsettled = _stalled_matches(studied.figures()), moving(studied)
    if control:
        stalled += [Phrase("in_control", {"it": p}) for p in _stalled_matches(control.figures())]
        unsettled += [Phrase("in_control", {"it": each}) for each in moving(control)]
    found = {"stalling": stalled, "moving": unsettled}
    return [caution(key, which=which) for key, which in found.items() if which]


def of_players(arm: Measured) -> list[Finding]:
    """How strong they are, and whether they had finished learning. Good news is a detail."""
    found, baseline = [], players_of(arm.lab.game).baseline
    if lead := arm.estimates.get(f"strength.{baseline}.edge"):
        edge = lead.interval()
        values = {"opponent": baseline, "rate": arm.strength()}
        if edge.low > 0:
            found.append(Finding("stronger", values))
        else:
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
