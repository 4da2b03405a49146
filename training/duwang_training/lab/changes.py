"""What differs between two arms: a variant and its control, two points, or two stored results."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from duwang_env.core.texts import Phrase
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding, Role, amount
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

# A change that a designer would care about: of a rate, of a rating, and as a share of a count.
_LARGE_POINTS, _LARGE_RATING, _LARGE_SHARE = 0.05, 35, 0.1
_MOST_IN_ANSWER, _MOST_STATED = 3, 5


@dataclass(frozen=True)
class Change:
    """One figure in two arms, which have deals and seeds of their own."""

    name: str
    label: Phrase
    unit: str
    before: SeedEstimate
    after: SeedEstimate
    comparisons: int  # the changes that were looked at together
    headline: bool  # whether it is one of the few figures that sum a game up
    main: bool = True  # any other is stated only if it is clear
    ends: Mapping[str, str] = field(default_factory=dict)  # in a sweep, the two points

    @functools.cached_property
    def gap(self) -> SeedEstimate:
        return self.after - self.before

    @functools.cached_property
    def interval(self) -> Estimate:
        return self.gap.interval(self.comparisons)

    @property
    def large(self) -> float:
        if self.unit == "number":
            return _LARGE_SHARE * max(abs(self.before.value), abs(self.after.value), 0.5)
        return _LARGE_RATING if self.unit == "rating" else _LARGE_POINTS

    @property
    def verdict(self) -> str:
        """A change is "uncertain" if it is large, and more than a standard error, but not clear."""
        low, high, size = self.interval.low, self.interval.high, abs(self.gap.value)
        if low > 0 or high < 0:
            return "clear"
        if -self.large <= low and high <= self.large:
            return "none"
        alone = self.gap.interval()
        return "uncertain" if size >= max(self.large, (alone.high - alone.low) / 4) else "unsettled"

    def values(self) -> dict[str, object]:
        before, after = self.before.interval(), self.after.interval()
        return {
            "figure": self.label,
            "old": amount(before, self.unit, brief=True),
            "new": amount(after, self.unit, brief=True),
            "before": amount(before, self.unit),
            "after": amount(after, self.unit),
            "change": amount(self.interval, self.unit, change=True),
            "way": Phrase("way.up" if self.gap.value > 0 else "way.down"),
            **self.ends,
        }


def changes_between(
    before: Mapping[str, SeedEstimate | None],
    after: Mapping[str, SeedEstimate | None],
    described: Callable[[str], tuple[Phrase, str]],
    main: Sequence[str],
    headline: Collection[str],
) -> list[Change]:
    """In the figures that arose in both. `described` gives a figure's label and unit.

    The intervals of the `main` ones hold together 95% of the time, and so do those of the others.
    """
    both = {n: (old, new) for n, new in after.items() if new and (old := before.get(n))}
    mains = {name: both.pop(name) for name in main if name in both}
    return [
        Change(name, *described(name), old, new, len(family), name in headline, name in mains)
        for family in (mains, both)
        for name, (old, new) in family.items()
    ]


def changes_from(control: Measured, studied: Measured) -> list[Change]:
    def described(name: str) -> tuple[Phrase, str]:
        return Phrase("label", {"figure": name}), studied.units[name].name

    main, headline = studied.main_figures(), studied.headline()
    return changes_between(control.estimates, studied.estimates, described, main, headline)


def differences(changes: Sequence[Change]) -> dict[str, Estimate]:
    return {each.name: each.interval for each in changes}


def notable(changes: Sequence[Change]) -> list[Change]:
    """The clear ones and then the uncertain ones, each by headline and then by size."""
    by_size = sorted(
        changes, key=lambda each: (not each.headline, -abs(each.gap.value) / each.large)
    )
    return [each for kind in ("clear", "uncertain") for each in by_size if each.verdict == kind]


def change_findings(changes: Sequence[Change], remedy: Callable[[Change], Phrase]) -> list[Finding]:
    """The answer to "what does it do?"."""
    main = [each for each in changes if each.main]
    found, shown = [], notable(main)
    if main and not any(each.verdict == "clear" for each in shown):
        if open_ones := [each for each in main if each.verdict != "none"]:
            values = {"figures": [each.label for each in open_ones]}
            advice = {"remedy": remedy((shown or open_ones)[0])}
            found.append(Finding("change.unsettled", values | advice, "answer"))
        else:
            found.append(Finding("change.none", {"count": len(main)}, "answer"))
    for place, each in enumerate(shown[:_MOST_STATED]):
        kind, details = "spread" if each.ends else "change", each.values()
        if each.verdict == "uncertain":
            details["remedy"] = remedy(each)
        # Among many figures, luck makes a few minor ones look as if they may have changed.
        leads = each.verdict == "clear" or each.headline or abs(each.gap.value) > 2 * each.large
        role: Role = "answer" if leads and place < _MOST_IN_ANSWER else "detail"
        found.append(Finding(f"{kind}.{each.verdict}", details, role))
    rest = shown[_MOST_STATED:] + notable([each for each in changes if not each.main])
    further = [Phrase("from_to", each.values()) for each in rest if each.verdict == "clear"]
    return [*found, Finding("change.further", {"changes": further})] if further else found
