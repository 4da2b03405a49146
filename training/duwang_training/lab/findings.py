"""The lab's headlines. The intervals that decide them are widened, so that all hold together."""

from dataclasses import dataclass
from itertools import combinations

from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.games.duwang.findings import Finding, listed, verdict
from duwang_training.games.duwang.restrictions import HEADLINE
from duwang_training.lab.arms import Pooled, unit_of
from duwang_training.lab.metrics import METRICS, written
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate


@dataclass(frozen=True)
class Headlines:
    findings: list[Finding]
    comparisons: int
    detectable: dict[str, float]  # by figure, or by "change.FIGURE" against the control
    changes: dict[str, Estimate]  # from the control, by figure


def words(name: str) -> str:
    return name.replace("_", " ")


def compared(retrained: tuple[str, ...]) -> dict[str, str]:
    """The figures on which a variant is tested against its control, and their labels."""
    after = {f"cost.{bar}.after": f"Cost of losing {words(bar)}" for bar in retrained}
    covered = {name.replace(".after", ".before") for name in after}
    return {figure: label for figure, label in METRICS.values() if figure not in covered} | after


class _Writer:
    def __init__(self, arm: Pooled, control: Pooled | None, retrained: tuple[str, ...]) -> None:
        self._arm, self._control, self._retrained = arm, control, retrained
        self._labels = compared(retrained)
        self.changes = {
            name: ours - theirs
            for name in (self._labels if control else ())
            if control and (ours := arm.spreads[name]) and (theirs := control.spreads[name])
        }
        self._ranked = all(bar in retrained for bar in HEADLINE)
        # Strength and the seats, each bar, the three pairs, and each change.
        self.comparisons = 2 + len(retrained) + 3 * self._ranked + len(self.changes)

    def spread(self, name: str) -> SeedEstimate:
        spread = self._arm.spreads[name]
        assert spread is not None  # a match always has a win rate
        return spread

    def _said(self, name: str, arm: Pooled | None = None) -> str:
        return written((arm or self._arm).figure(name), unit_of(name))

    def variant(self) -> list[Finding]:
        if not self._control:
            return []
        findings = []
        for name, change in self.changes.items():
            interval, unit = change.interval(self.comparisons), unit_of(name)
            if not interval.low <= 0 <= interval.high:
                ours, theirs = self._said(name), self._said(name, arm=self._control)
                findings.append(
                    Finding(
                        f"{self._labels[name]}: {'up' if change.value > 0 else 'down'} "
                        "under this variant.",
                        f"It is {ours} against the control's {theirs}, a change of "
                        f"{written(interval, unit, change=True)}.",
                    )
                )
        nothing = Finding(
            "The variant makes no measurable difference.",
            f"None of the {len(self.changes)} figures compared differs clearly from the control.",
        )
        return findings or [nothing]

    def balance(self) -> list[Finding]:
        if not self._ranked:
            return []
        costs = {bar: self.spread(f"cost.{bar}.after") for bar in HEADLINE}
        clear = [
            f"{more} are worth more than {less}"
            for more, less in combinations(sorted(costs, key=lambda bar: -costs[bar].value), 2)
            if (costs[more] - costs[less]).interval(self.comparisons).low > 0
        ]
        claim = "Strikes' links, finishers and potions"
        if clear:
            return [Finding(f"{claim} are not worth the same.", f"{listed(clear).capitalize()}.")]
        return [Finding(f"{claim} cannot be told apart.", "No pair differs clearly in cost.")]

    def worth(self, bar: str) -> Finding:
        name, counts = words(bar), self._arm.counts
        if not counts[f"{bar}.before.narrowed"] + counts[f"{bar}.after.narrowed"]:
            games = counts[f"{bar}.before.games"] + counts[f"{bar}.after.games"]
            return Finding(
                f"{name.capitalize()}: worth nothing to these agents.",
                f"The bar never took a choice away in {games:,} games: either the rules do not "
                "allow it, or the agents never set it up.",
            )
        cost = self.spread(f"cost.{bar}.after").interval(self.comparisons)
        claim = verdict(cost, "worth having", "better avoided", "no measurable worth", even=0)
        return Finding(
            f"{name.capitalize()}: {claim}.",
            f"A barred side loses {written(cost, 'points')} of win rate once both sides have "
            f"retrained, and {self._said(f'cost.{bar}.before')} before.",
        )

    def seats(self) -> Finding:
        first = self.spread("first_player_win_rate").interval(self.comparisons)
        claim = verdict(
            first,
            "Moving first is an advantage.",
            "Moving second is an advantage.",
            "Neither seat has a measurable advantage.",
        )
        return Finding(claim, f"The first player wins {first.percent()} of games.")

    def shape(self) -> Finding:
        said = {name: self._said(METRICS[name].figure) for name in METRICS}
        return Finding(
            f"A game lasts {said['turns']} turns.",
            f"Potions drunk: {said['potions_per_game']}. Games with a finisher: "
            f"{said['games_with_finisher']}; with a clash: {said['games_with_clash']}. "
            f"Wins by one attack from half HP or more: {said['one_turn_kills']}.",
        )

    def stalling(self) -> list[Finding]:
        flagged = [
            "self-play" if name == "truncation_rate" else f"without {words(name.split('.')[1])}"
            for name, spread in self._arm.spreads.items()
            if name.startswith("truncat") and spread and spread.value > TRUNCATION_LIMIT
        ]
        claim = "Many games reach the turn limit, which pulls win rates towards 50%."
        places = list(dict.fromkeys(flagged))
        return [Finding(claim, f"Over 2% do: {listed(places)}.")] if places else []

    def strength(self) -> Finding:
        anchor = self.spread("strength.heuristic").interval(self.comparisons)
        claim = verdict(
            anchor,
            "The agents behind these figures beat the heuristic player.",
            "The agents are weaker than the heuristic player, so do not rely on these findings.",
            "The agents are not clearly stronger than the heuristic player; take these with care.",
        )
        return Finding(
            claim,
            f"They win {anchor.percent()} against it, and {self._said('strength.start')} "
            "against the agent that they started from.",
        )

    def detectable(self) -> dict[str, float]:
        tested = ["first_player_win_rate", *(f"cost.{bar}.after" for bar in self._retrained)]
        spreads = {name: self.spread(name) for name in tested}
        spreads |= {f"change.{name}": change for name, change in self.changes.items()}
        return {name: spread.detectable(self.comparisons) for name, spread in spreads.items()}

    def power(self) -> Finding:
        sizes = self.detectable()
        costs = sorted(100 * sizes[f"cost.{bar}.after"] for bar in self._retrained)
        worths = f", and a cost of {costs[0]:.1f} to {costs[-1]:.1f} by mechanic" if costs else ""
        if max(sizes[name] for name in sizes if not name.startswith("change.")) >= 0.5:
            return Finding(
                "Even a very large effect may have been missed.", "Use more seeds or games."
            )
        return Finding(
            "Smaller effects may have been missed.",
            f"Four times in five, a study of this size would detect a seat's advantage of "
            f"{100 * sizes['first_player_win_rate']:.1f} points{worths}.",
        )


def headlines(arm: Pooled, control: Pooled | None, retrained: tuple[str, ...]) -> Headlines:
    writer = _Writer(arm, control, retrained)
    by_cost = sorted(retrained, key=lambda bar: -writer.spread(f"cost.{bar}.after").value)
    findings = [*writer.variant(), *writer.balance(), *map(writer.worth, by_cost), writer.seats()]
    findings += [writer.shape(), *writer.stalling(), writer.strength(), writer.power()]
    changes = {name: each.interval(writer.comparisons) for name, each in writer.changes.items()}
    return Headlines(findings, writer.comparisons, writer.detectable(), changes)
