"""Comparing a report's figures with those under other options or content."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duwang_agents import Agent
from duwang_agents.origins import mismatches
from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.lab.figures import POINTS, Figure, Unit, written
from duwang_training.reports.findings import Finding, listed, words
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

_MOST_LISTED = 12


@dataclass(frozen=True)
class Control:
    options: Any
    content: dict[str, Any] | None  # None for the standard generals and cards
    figures: dict[str, Estimate | None]
    differences: dict[str, Estimate]  # the variant less the control, corrected like the findings


def players(
    game: KingdomWarSpec, agent: Agent | PathLike, options: Any, content: Any
) -> list[GuardedAgent]:
    """The agent for the game, and for any control. Its options or content may be the game's."""
    games = [game]
    if options is not None or content is not None:
        other = game if content is None else game.with_content(content)
        if isinstance(options, Mapping):  # another size of table would change every figure
            options = {"seats": game.seats, **options}
        games.append(other.with_rules(game.rules if options is None else options))
        if games[1].seats != game.seats:
            notice(f"the control has {games[1].seats} seats, and the game has {game.seats}")
    return [GuardedAgent(agent, each) for each in games]


def mismatches_of(players: Sequence[GuardedAgent]) -> list[str]:
    """Those of each player with its own game."""
    found = (mismatches([each.source or each.agent], each.game) for each in players)
    return list(dict.fromkeys(sentence for some in found for sentence in some))


def difference(one: Estimate, other: Estimate, comparisons: int, unit: Unit = POINTS) -> Estimate:
    """Of two independent figures, as one of so many that hold together 95% of the time."""
    ours, theirs = (SeedEstimate.over([each], unit.least, unit.most) for each in (one, other))
    return (ours - theirs).interval(comparisons)


def compare(
    ours: Mapping[str, Figure],
    theirs: Mapping[str, Figure],
    control: KingdomWarSpec,
    main: Collection[str],
) -> tuple[Control, list[Finding]]:
    """The `main` figures are corrected for their own number, and the rest for theirs."""
    both = {
        name: (one, other)
        for name in ours
        if name in theirs and (one := ours[name].estimate) and (other := theirs[name].estimate)
    }
    differences, findings = dict[str, Estimate](), []
    for title, is_main in (("main", True), ("other", False)):
        names = [name for name in both if (name in main) == is_main]
        differences |= {n: difference(*both[n], len(names), ours[n].unit) for n in names}
        clear = [
            f"{words(name).replace('.', ' ')} by {written(gap, ours[name].unit, change=True)}"
            for name in names
            if not (gap := differences[name]).low <= 0 <= gap.high
        ]
        if len(clear) > _MOST_LISTED:
            clear[_MOST_LISTED:] = [f"{len(clear) - _MOST_LISTED} more"]
        claim = f"{'Some' if clear else 'No'} {title} figures differ clearly from the control's"
        evidence = f"{listed(clear)}. " if clear else ""
        evidence += f"That is corrected for the {len(names)} compared."
        findings += [Finding(claim + (":" if clear else "."), evidence)] * bool(names)
    figures = {name: each.estimate for name, each in theirs.items()}
    return Control(control.rules, control.setup()["content"], figures, differences), findings
