"""How an arm differs from its control."""

from dataclasses import dataclass

from duwang_training.lab.measured import Measured
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate


@dataclass(frozen=True)
class Differences:
    """The studied arm less the control, by figure. The two have deals and seeds of their own."""

    main: dict[str, SeedEstimate]
    other: dict[str, SeedEstimate]

    def intervals(self) -> dict[str, Estimate]:
        """The main ones hold together 95% of the time, and so do the others."""
        return {
            name: each.interval(len(family))
            for family in (self.main, self.other)
            for name, each in family.items()
        }


def differences(studied: Measured, control: Measured) -> Differences:
    """In the figures that arose in both."""
    both = {
        name: ours - theirs
        for name, ours in studied.estimates.items()
        if ours and (theirs := control.estimates.get(name))
    }
    main = {name: both.pop(name) for name in studied.main_figures() if name in both}
    return Differences(main, both)
