"""What differs between two arms: a variant and its control, two points, or two stored results."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from duwang_env.core.texts import Phrase
from duwang_training.reports.words import Finding, Role, amount
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

# A change that a designer would care about: of a rate, of a rating, and as a share of a count.
_LARGE_POINTS, _LARGE_RATING, _LARGE_SHARE = 0.05, 35, 0.1
_MOST_IN_ANSWER, _MOST_STATED = 3, 5


@dataclass(frozen=True)
class Change:
    name: str
    label: Phrase
    unit: str
    before: Estimate
    after: Estimate
    gap: SeedEstimate
    comparisons: int  # the changes that were looked at together
    headline: bool = False  # whether it is one of the few figures that sum a game up

    @property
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
        return {
            "figure": self.label,
            "old": amount(self.before, self.unit, brief=True),
            "new": amount(self.after, self.unit, brief=True),
            "before": amount(self.before, self.unit),
            "after": amount(self.after, self.unit),
        }


def notable(changes: Sequence[Change]) -> list[Change]:
    """The clear ones and then the uncertain ones, each by headline and then by size."""
    by_size = sorted(
        changes, key=lambda each: (not each.headline, -abs(each.gap.value) / each.large)
    )
    return [each for kind in ("clear", "uncertain") for each in by_size if each.verdict == kind]


def changes_of(
    gaps: Mapping[str, SeedEstimate],
    before: Mapping[str, Estimate | None],
    after: Mapping[str, Estimate | None],
    described: Callable[[str], tuple[Phrase, str]],
    headline: Collection[str] = (),
) -> list[Change]:
    """One family of `Differences`. `described` gives a figure's label and unit."""
    return [
        Change(name, *described(name), old, new, gap, len(gaps), name in headline)
        for name, gap in gaps.items()
        if (old := before[name]) and (new := after[name])
    ]


def change_findings(
    changes: Sequence[Change],
    remedy: Callable[[Change], Phrase],
    kind: str = "change",
    own: Callable[[Change], Mapping[str, object]] | None = None,
) -> list[Finding]:
    """The answer to "what does it do?". A `kind` with texts of its own may add its `own` values."""
    found, shown = [], notable(changes)
    if changes and not any(each.verdict == "clear" for each in shown):
        if open_ones := [each for each in changes if each.verdict != "none"]:
            values = {"figures": [each.label for each in open_ones]}
            advice = {"remedy": remedy((shown or open_ones)[0])}
            found.append(Finding("change.unsettled", values | advice, "answer"))
        else:
            found.append(Finding("change.none", {"count": len(changes)}, "answer"))
    for place, each in enumerate(shown[:_MOST_STATED]):
        details = each.values() | {"way": Phrase("way.up" if each.gap.value > 0 else "way.down")}
        details |= own(each) if own else {"change": amount(each.interval, each.unit, change=True)}
        if each.verdict == "uncertain":
            details["remedy"] = remedy(each)
        # Among many figures, luck makes a few minor ones look as if they may have changed.
        leads = each.verdict == "clear" or each.headline or abs(each.gap.value) > 2 * each.large
        role: Role = "answer" if leads and place < _MOST_IN_ANSWER else "detail"
        found.append(Finding(f"{kind}.{each.verdict}", details, role))
    return found + further_changes(shown[_MOST_STATED:])


def further_changes(changes: Sequence[Change]) -> list[Finding]:
    """The clear ones, in one finding."""
    clear = [
        Phrase("from_to", each.values()) for each in notable(changes) if each.verdict == "clear"
    ]
    return [Finding("change.further", {"changes": clear})] if clear else []
