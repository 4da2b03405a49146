"""What a balance report's figures support.

A report shows each figure with its own 95% interval. Among many figures some would clear zero by
luck, so a claim needs more: that the interval would still do so if it were corrected for them all.
"""

import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from duwang_env.core.texts import Phrase
from duwang_training.arena.deals import deal_findings, opening_length
from duwang_training.arena.scoring import TRUNCATION_LIMIT, games_per_deal
from duwang_training.lab import cautions
from duwang_training.lab.changes import Change, change_findings, changes_from
from duwang_training.lab.figures import stalls
from duwang_training.lab.matchups import unlike_sides
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import FEWEST_GAMES, Plan
from duwang_training.reports.words import Finding, amount
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

NARROW = 0.03  # of win rate: an effect that is surely smaller has "no measurable worth"
RARE = 0.1  # of games
_NARROW_AMONG_GROUPS = 0.05
_TOO_WIDE = 0.35  # the interval of a win rate from about 30 games
_CLEAR = ("above", "below")
_FACTORS = (2, 3, 4, 6, 8, 12, 16, 24, 40, 100)
_SURE = 0.7  # an effect is found four times in five by an interval that reaches this share of it


def verdict(effect: SeedEstimate, comparisons: int, narrow: float = NARROW) -> str:
    """How it stands to zero: "above", "below", either with "probably_", "none" or "unsettled"."""
    for prefix, found in (("", effect.interval(comparisons)), ("probably_", effect.interval())):
        if found.low > 0 or found.high < 0:
            return prefix + ("above" if effect.value > 0 else "below")
    return "none" if -narrow <= found.low and found.high <= narrow else "unsettled"


def remedy(plan: Plan, effect: SeedEstimate, comparisons: int, narrow: float = NARROW) -> Phrase:
    """What would show an effect of the size that was found, or else that it is within `narrow`."""
    if plan.instant:
        return Phrase("remedy.preset")
    luck = dataclasses.replace(effect, may_fall=0, may_rise=0, allowance=0).interval()
    drift = max(effect.may_fall, effect.may_rise) if plan.steps else 0
    more_steps = Phrase("remedy.steps", {"steps": 2 * plan.steps})
    if drift > (luck.high - luck.low) / 4:
        return more_steps
    size = abs(effect.value)
    for factor in _FACTORS:
        shrunk = {n: getattr(effect, n) / math.sqrt(factor) for n in ("error", "below", "above")}
        larger = dataclasses.replace(effect, **shrunk, freedom=effect.freedom * factor)
        clear, alone = (larger.interval(each) for each in (comparisons, 1))
        if clear.high - clear.low > 2 * _SURE * size and max(-alone.low, alone.high) > narrow:
            continue
        if plan.adapt == "retrained" and plan.games >= FEWEST_GAMES:
            return Phrase("remedy.seeds", {"seeds": factor * plan.seeds})
        return Phrase("remedy.games", {"games": max(factor * plan.games, plan.enough_games)})
    if drift:
        return more_steps
    if plan.adapt == "from_nothing":
        return Phrase("remedy.balance")
    return Phrase("remedy.method" if effect.allowance else "remedy.far_more")


def change_remedy(plan: Plan, change: Change) -> Phrase:
    return remedy(plan, change.gap, change.comparisons, change.large)


def is_telling(rate: Estimate | None) -> bool:
    """Whether a win rate has enough games behind it to be compared with others."""
    return rate is not None and rate.high - rate.low < _TOO_WIDE


def groups_in(arm: Measured) -> dict[str, list[str]]:
    """The members of each group that has figures named GROUP.MEMBER.win_rate."""
    groups = defaultdict(list)
    if "win_rate" in arm.units and not (arm.named or arm.generals):
        for group, *rest in (name.split(".") for name in arm.units):
            if rest[1:] == ["win_rate"]:
                groups[group].append(rest[0])
    return dict(groups)


def stem(group: str) -> str:
    """What a member's name needs before it, to be a label. A seat is only a number."""
    return "seat." if group == "seat" else ""


class Analysis:
    """The comparisons that a report makes."""

    def __init__(self, studied: Measured, control: Measured | None = None) -> None:
        self.studied, self.control, self.figures = studied, control, studied.figures
        self.changes = changes_from(control, studied) if control else []
        self._estimates = {name: each for name, each in studied.estimates.items() if each}
        names = {each: f"cost.{each}.after" for each in studied.plan.retrained}
        names = names or {each: f"cost.{each}.before" for each in studied.lab.main_mechanics}
        costs = {each: found.value for each in names if (found := self._estimates.get(names[each]))}
        # The figure of each mechanic that the answer is about, the most costly first.
        self.costs = {each: names[each] for each in sorted(costs, key=lambda each: -costs[each])}
        self._ranked = [name for name in self.costs if name in studied.lab.main_mechanics]
        # The seats, each cost, and each pair of the main costs.
        self.comparisons = 1 + len(self.costs) + math.comb(len(self._ranked), 2)

    def detectable(self) -> dict[str, float]:
        main = {each.name: each.gap for each in self.changes if each.main}
        names = [n for n in ("first_player_win_rate", *self.costs.values()) if n in self._estimates]
        sizes = {name: self._estimates[name].detectable(self.comparisons) for name in names}
        return sizes | {f"change.{n}": each.detectable(len(main)) for n, each in main.items()}

    def findings(self) -> list[Finding]:
        studied = self.studied
        game = [] if studied.unadapted else [*self._costs(), *self._seats(), *self._standouts()]
        game += self._length()
        if self.control:  # whose changes are the answer
            game = [dataclasses.replace(each, role="detail") for each in game]
        return [
            *cautions.of_arm(studied, self.control),
            *change_findings(self.changes, functools.partial(change_remedy, studied.plan)),
            *game,
            *studied.lab.findings(studied),
            *rarities(studied, {name: f"{name}.games_with" for name in studied.lab.all_counters}),
            *cautions.of_players(studied),
            *self._deals(),
        ]

    def _deals(self) -> list[Finding]:
        game = self.studied.lab.game
        if self.studied.plan.adapt == "given":
            return deal_findings(game, opening_length(game))
        return [] if game.follows_seed else deal_findings(game, 0)

    def _remedy(self, effect: SeedEstimate, comparisons: int, narrow: float = NARROW) -> Phrase:
        plan, deal = self.studied.plan, games_per_deal(self.studied.lab.game)
        whole_deals = dataclasses.replace(plan, games=deal * math.ceil(plan.games / deal))
        return remedy(whole_deals, effect, comparisons, narrow)

    def _judged(self, kind: str, effect: SeedEstimate, narrow: float, **values: object) -> Finding:
        found = verdict(effect, self.comparisons, narrow)
        if found not in ("above", "below", "none"):
            values["remedy"] = self._remedy(effect, self.comparisons, narrow)
        if found != "unsettled" and self.studied.standing in ("unproven", "large"):
            values["unproven"] = True
        return Finding(f"{kind}.{found}", values, "answer")

    def _described(self, kind: str, name: str) -> Finding:
        """For players so weak that a figure says nothing of the game itself."""
        figure, unit = self.figures[name], self.studied.units[name].name
        values = {"brief": amount(figure, unit, brief=True), "full": amount(figure, unit)}
        return Finding(f"{kind}.weak", values | {"figure": name}, "answer")

    def _costs(self) -> list[Finding]:
        found = [self._cost(mechanic, name) for mechanic, name in self.costs.items()]
        # The answer has room for the two that matter most, and the one that matters least.
        found[2:-1] = [dataclasses.replace(each, role="detail") for each in found[2:-1]]
        if self.studied.standing == "weak":
            return found
        costs = {each: self._estimates[self.costs[each]] for each in self._ranked}
        clear = [
            Phrase("more_than", {"more": more, "less": less})
            for more, less in combinations(costs, 2)
            if (costs[more] - costs[less]).interval(self.comparisons).low > 0
        ]
        return [*found, Finding("ranking", {"pairs": clear})] if clear else found

    def _cost(self, mechanic: str, name: str) -> Finding:
        plan, counts = self.studied.plan, self.studied.counts
        narrowed, games = (
            sum(counts.get(f"{mechanic}.{when}.{what}", 0) for when in ("before", "after"))
            for what in ("narrowed", "games")
        )
        solved = plan.adapt == "solved"
        if not (narrowed or solved):
            key = "cost.unseen" if games < FEWEST_GAMES else "cost.unused"
            return Finding(key, {"mechanic": mechanic, "games": games}, "answer")
        in_reward = f"reward_{name}" if f"reward_{name}" in self._estimates else None
        if self.studied.standing == "weak":
            return self._described("cost", in_reward or name)
        when = "trained" if plan.steps and mechanic in plan.retrained else "given"
        when = plan.adapt if plan.adapt in ("told", "solved") else when
        values: dict[str, object] = {"mechanic": mechanic, "cost": self.figures[name]}
        values["when"] = Phrase(f"when.{when}")
        kind, narrow = "cost", NARROW * self.studied.stake
        if in_reward:
            kind, values["cost"] = "reward_cost", self.figures[in_reward]
        found = self._judged(kind, self._estimates[name], narrow, **values)
        # Stalled games count as draws, and so shrink a cost.
        if stalls(self.figures, name) and not (solved or in_reward):
            values = {**found.values, "when": Phrase("when.stalling", {"when": values["when"]})}
            sure = found.key in ("cost.above", "cost.below")
            return Finding(found.key if sure else "cost.stalled", values, "answer")
        return found

    def _seats(self) -> list[Finding]:
        lab, narrow = self.studied.lab, NARROW
        kind, name, fair = "seats", "first_player_win_rate", 0.5
        if name not in self._estimates or lab.game.seats != 2 or lab.game.cooperative:
            return []
        if lab.by_reward and not lab.game.general_sum:  # one may win less often, but more
            kind, name, fair = "reward_seats", "first_player_mean_reward", lab.survey.mean_reward
            narrow *= self.studied.stake * (lab.game.reward_range[1] - lab.game.reward_range[0])
        if self.studied.standing == "weak":
            return [self._described("seats", name)]
        if not self.studied.plan.matchups and (sides := unlike_sides(lab.game)):
            figure, unit = self.figures[name], self.studied.units[name].name
            values = {"brief": amount(figure, unit, brief=True), "full": amount(figure, unit)}
            return [Finding("seats.mixed", sides | values | {"figure": name}, "answer")]
        first = self._estimates[name]
        bounds = {"least": first.least - fair, "most": first.most - fair}
        lead = dataclasses.replace(first, value=first.value - fair, **bounds)
        return [self._judged(kind, lead, narrow, rate=first.interval(), fair=fair)]

    def _standouts(self) -> list[Finding]:
        groups = groups_in(self.studied)
        comparisons = sum(map(len, groups.values()))
        return [self._standout(group, members, comparisons) for group, members in groups.items()]

    def _standout(self, group: str, members: list[str], comparisons: int) -> Finding:
        rates = {
            member: rate
            for member in members
            if (rate := self.figures[f"{group}.{member}.win_rate"]) and is_telling(rate)
        }
        average = self._estimates["win_rate"]
        gaps = {each: self._estimates[f"{group}.{each}.win_rate"] - average for each in rates}
        verdicts = {n: verdict(gap, comparisons, _NARROW_AMONG_GROUPS) for n, gap in gaps.items()}
        left_out = {"count": len(members) - len(rates), "of": len(members)}
        values: dict[str, object] = {
            "group": group,
            "average": self.figures["win_rate"],
            "left_out": Phrase("left_out", left_out) if left_out["count"] else "",
        }
        by_gap = sorted(rates, key=lambda each: -abs(gaps[each].value))

        def named(chosen: Iterable[str]) -> list[Phrase]:
            return [Phrase("member", {"name": stem(group) + n, "rate": rates[n]}) for n in chosen]

        sides = {side: named(n for n in by_gap if verdicts[n] == side) for side in _CLEAR}
        if sides := {side: found for side, found in sides.items() if found}:
            key = "both" if len(sides) == 2 else next(iter(sides))
            return Finding(f"standouts.{key}", values | sides, "answer")
        # Corrected for its own group alone. With no correction, luck would name a few generals.
        if likely := [each for each in by_gap if verdict(gaps[each], len(members)) in _CLEAR]:
            values["remedy"] = self._remedy(gaps[likely[0]], comparisons, _NARROW_AMONG_GROUPS)
            return Finding("standouts.probably", values | {"members": named(likely)}, "answer")
        if len(rates) < len(members) / 2:
            return Finding("standouts.too_few", values, "answer" if group == "seat" else "detail")
        if open_ones := [gaps[each] for each in gaps if verdicts[each] != "none"]:
            largest = max(open_ones, key=lambda gap: abs(gap.value))
            values["remedy"] = self._remedy(largest, comparisons, _NARROW_AMONG_GROUPS)
            return Finding("standouts.unsettled", values, "answer")
        return Finding("standouts.none", values, "answer")

    def _length(self) -> list[Finding]:
        name = "turns" if "turns" in self.figures else "decisions"
        if name not in self.figures:
            return []
        found = [Finding(f"length.{name}", {"length": self.figures[name]}, "answer")]
        if (drawn := self.figures.get("no_winner")) and drawn.value > TRUNCATION_LIMIT:
            found.append(Finding("no_winner", {"rate": drawn}))
        return found


def rarities(arm: Measured, shares: dict[str, str]) -> list[Finding]:
    """`shares` gives, for each thing, the figure of the games in which it comes up."""
    rare = [
        Phrase("member", {"name": name, "rate": share})
        for name, figure in shares.items()
        if (share := arm.figures.get(figure)) and share.high < RARE
    ]
    return [Finding("rare", {"things": rare, "limit": RARE})] if rare else []
