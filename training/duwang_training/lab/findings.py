"""A balance report's findings. The intervals behind them are widened, so that all hold together."""

import math
from itertools import combinations

from duwang_agents.players import players_of
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.lab.control import differences
from duwang_training.lab.convergence import GAIN, still_gains
from duwang_training.lab.figures import COST, stalls, written
from duwang_training.lab.game import Lab
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import FEWEST_STEPS, Plan
from duwang_training.reports.findings import (
    STALLING,
    Finding,
    listed,
    seat_claim,
    strength_claim,
    too_few_games,
    verdict,
    words,
)
from duwang_training.stats.seed_estimates import SeedEstimate

_LARGE = 0.25  # of win rate: a study that would miss an effect this big has too little data
_WELL_ADAPTED = 0.04  # of win rate, gained by doubling the training
_FEWEST_SEEDS = 4  # with fewer, a corrected interval is dozens of standard errors wide


def label(lab: Lab, figure: str) -> str:
    if figure.startswith("cost."):
        _, name, when = figure.split(".")
        return f"Cost of losing {words(name)}{', unadapted' if when == 'before' else ''}"
    return lab.texts("en").get(f"figures.{figure}", words(figure).replace(".", " ").capitalize())


def too_little_data(plan: Plan) -> list[Finding]:
    found = too_few_games(plan.seeds * plan.games)
    if plan.adapt == "retrained" and plan.seeds < _FEWEST_SEEDS:
        evidence = (
            f"With {plan.seeds}, luck in training can hide even a large effect. "
            f"Use at least {_FEWEST_SEEDS}, with --seeds."
        )
        found.insert(0, Finding("Too few seeds to tell.", evidence))
    return found


def too_little_training(plan: Plan) -> list[Finding]:
    if plan.instant:
        evidence = (
            "The intervals allow for how far such estimates have fallen from the figures of "
            "retrained agents. To confirm a change, use --preset quick."
        )
        return [Finding("This is an estimate, with no retraining.", evidence)]
    if plan.adapt != "retrained" or plan.steps >= FEWEST_STEPS:
        return []
    claim = f"The agents were {'barely' if plan.steps else 'not'} retrained."
    evidence = "These figures are not those of players who know the rules; raise --steps."
    return [Finding(claim, evidence)]


def caveats(plan: Plan) -> list[Finding]:
    """What a report must say before anything else."""
    return too_little_data(plan) + too_little_training(plan)


class Analysis:
    """The comparisons that a report makes, and what they support."""

    def __init__(self, studied: Measured, control: Measured | None) -> None:
        self.studied, self.control, self._lab = studied, control, studied.lab
        self._plan = plan = studied.plan
        self._outside = studied.outside
        self._figures = studied.figures()
        self._control_figures = control.figures() if control else {}
        costs = [f"cost.{name}.after" for name in plan.retrained]
        # The figures on which a variant is tested against its control.
        self.labels = {name: label(self._lab, name) for name in studied.main_figures()}
        printed = (self._lab.metrics()[name].figure for name in self._lab.headline)
        self.charted = [*printed, *(f"cost.{name}.after" for name in self._lab.main_mechanics)]
        found = differences(studied, control) if control else None
        changes = found.main if found else {}
        self.differences = found.intervals() if found else {}
        self.changes = {name: self.differences[name] for name in changes}
        main = self._lab.main_mechanics
        self._ranked = main if set(main) <= set(plan.retrained) else ()
        # Strength and the seats, each cost, and each pair of the main costs.
        self.comparisons = 2 + len(costs) + math.comb(len(self._ranked), 2)
        rates = {name: self._estimate(name) for name in ("first_player_win_rate", *costs)}
        tested = rates | {f"change.{name}": each for name, each in changes.items()}
        self.detectable = {name: each.detectable(self.comparisons) for name, each in tested.items()}
        self._shortages = too_little_data(plan)
        if not self._shortages and max(self.detectable[name] for name in rates) >= _LARGE:
            evidence = f"An effect of {100 * _LARGE:g} points of win rate could be missed."
            self._shortages = [Finding("Too few seeds or games to tell.", evidence)]

    def findings(self) -> list[Finding]:
        by_cost = sorted(self._plan.retrained, key=lambda name: -self._cost(name).value)
        own = self._lab.words("en").findings(self._lab.findings(self.studied))
        return [
            *self._shortages,
            *too_little_training(self._plan),
            *self._moving(),
            *self._stalling(),
            *self._variant(),
            *self._ranking([name for name in by_cost if name in self._ranked]),
            *map(self._worth, by_cost),
            self._seats(),
            *(Finding(each.claim, each.evidence) for each in own),
            *self._strength(),
            *self._adaptation(),
            *self._power(),
        ]

    def _estimate(self, name: str) -> SeedEstimate:
        estimate = self.studied.estimates[name]
        assert estimate is not None  # a match always has a win rate
        return estimate

    def _cost(self, mechanic: str) -> SeedEstimate:
        return self._estimate(f"cost.{mechanic}.after")

    def _text(self, name: str, summary: Measured | None = None) -> str:
        summary = summary or self.studied
        text = written(summary.figure(name), self.studied.units[name])
        if name in summary.paths and summary.paths[name].moving:
            text += " [still moving]"
        if name.startswith("cost.") and stalls(summary.figures(), name):
            text += " [stalling]"
        return text

    def _moving(self) -> list[Finding]:
        names = [
            self.labels[name].lower() + suffix
            for summary, suffix in ((self.studied, ""), (self.control, " in the control"))
            for name, path in (summary.paths.items() if summary else ())
            if path.moving and name in self.labels
        ]
        evidence = (
            f"The last round of retraining changed: {listed(names or [''])}. Each of those "
            "intervals allows for as much change again; to settle them, raise --steps."
        )
        return [Finding("Some figures are still moving.", evidence)] * bool(names)

    def _adaptation(self) -> list[Finding]:
        if not (win_rate := self.studied.estimates.get(GAIN)):
            return []
        claim = "Further training gained them little."
        if still_gains(win_rate):
            claim = "The agents were still improving."
        elif win_rate.interval().high > 0.5 + _WELL_ADAPTED:
            claim = "These games cannot tell whether the agents were still improving."
        evidence = (
            f"After {self._plan.steps:,} steps they win {self._text(GAIN)} against themselves "
            "after half as many, where 50% is no gain."
        )
        if self._outside:
            evidence += f" The rules were new to their start: {'; '.join(self._outside)}."
        return [Finding(claim, evidence)]

    def _variant(self) -> list[Finding]:
        findings = [
            Finding(
                f"{self.labels[name]}: {'up' if change.value > 0 else 'down'} under this variant.",
                f"It is {self._text(name)} against the control's {self._text(name, self.control)},"
                f" a change of {written(change, self.studied.units[name], change=True)}.",
            )
            for name, change in self.changes.items()
            if not change.low <= 0 <= change.high
        ]
        if findings or not self.control:
            return findings
        claim = (
            "There is too little data to compare the variant with its control."
            if self._shortages
            else "The variant makes no measurable difference."
        )
        return [
            Finding(claim, f"None of the {len(self.changes)} figures compared differs clearly.")
        ]

    def _ranking(self, by_cost: list[str]) -> list[Finding]:
        if len(by_cost) < 2:
            return []
        clear = [
            f"{words(more)} are worth more than {words(less)}"
            for more, less in combinations(by_cost, 2)
            if (self._cost(more) - self._cost(less)).interval(self.comparisons).low > 0
        ]
        names = listed(list(map(words, self._ranked)))
        if clear:
            claim = f"{names.capitalize()} are not worth the same."
            return [Finding(claim, f"{listed(clear).capitalize()}.")]
        return [Finding(f"These games cannot tell {names} apart.", "No two costs differ clearly.")]

    def _worth(self, mechanic: str) -> Finding:
        name, counts = words(mechanic).capitalize(), self.studied.counts
        narrowed, games = (
            counts.get(f"{mechanic}.before.{count}", 0) + counts[f"{mechanic}.after.{count}"]
            for count in ("narrowed", "games")
        )
        if not narrowed:
            claim = "never came up" if self._shortages else "worth nothing to these agents"
            return Finding(
                f"{name}: {claim}.",
                f"The restriction never took a choice away in {games:,} games: either the rules "
                "do not allow it, or the agents never set it up.",
            )
        cost = self._cost(mechanic).interval(self.comparisons)
        unclear = "too little data to tell" if self._shortages else "no measurable worth"
        evidence = ""
        if self.stalls(f"cost.{mechanic}.after"):
            unclear = "too many games stall to tell"
            evidence = " Many games stall, and count as draws."
        when = (
            f"once both sides have retrained, and {self._text(f'cost.{mechanic}.before')} before"
            if self._plan.restricted_steps and self._plan.adapt == "retrained"
            else "when both sides know of it"
            if self._plan.adapt != "retrained"
            else "with no retraining"
        )
        return Finding(
            f"{name}: {verdict(cost, 'worth having', 'better avoided', unclear, even=0)}.",
            f"A side that must do without loses {written(cost, COST)} of win rate {when}."
            + evidence,
        )

    def _seats(self) -> Finding:
        first = self._estimate("first_player_win_rate").interval(self.comparisons)
        claim = seat_claim(first, enough_data=not self._shortages)
        return Finding(claim, f"The first player wins {first.percent()} of games.")

    def stalls(self, cost: str) -> bool:
        return stalls(self._figures, cost)

    def control_stalls(self, cost: str) -> bool:
        return stalls(self._control_figures, cost)

    def _stalling(self) -> list[Finding]:
        matches = {"truncation_rate": "in self-play"} | {
            f"truncated.{name}.{when}": f"without {words(name)}"
            for name in self._lab.mechanics
            for when in ("before", "after")
        }
        shares = []
        for side, figures in ("", self._figures), (" in the control", self._control_figures):
            for name, label in matches.items():
                if (rate := figures.get(name)) and rate.value > TRUNCATION_LIMIT:
                    shares.append(f"{rate.value:.0%} {label}{side}")
                    if name == "truncation_rate":  # then every cost of that side is flagged
                        break
        if not shares:
            return []
        return [Finding(STALLING, f"Those that did: {listed(shares)}.")]

    def _strength(self) -> list[Finding]:
        if not self.studied.strength():
            return []
        baseline = players_of(self._lab.game).baseline
        win_rate = self._estimate(f"strength.{baseline}").interval(self.comparisons)
        evidence = f"The agents win {win_rate.percent()} against it."
        return [Finding(strength_claim(win_rate, baseline), evidence)]

    def _power(self) -> list[Finding]:
        if self._shortages:
            return []
        costs = sorted(100 * self.detectable[f"cost.{name}.after"] for name in self._plan.retrained)
        worths = f", and a cost of {costs[0]:.1f} to {costs[-1]:.1f} by mechanic" if costs else ""
        evidence = (
            "Four times in five, a study of this size would detect a seat's advantage of "
            f"{100 * self.detectable['first_player_win_rate']:.1f} points{worths}."
        )
        return [Finding("Smaller effects may have been missed.", evidence)]
