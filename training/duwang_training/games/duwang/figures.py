"""From counts to figures with intervals."""

import math
from dataclasses import dataclass

import numpy as np

from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.rules import Rules
from duwang_training.games.duwang.event_counts import (
    CHANCES,
    DEFICITS,
    LONGEST_CHAIN,
    Tally,
    mechanics_of,
)
from duwang_training.stats.intervals import Estimate, mean, rate

# A share is None where the thing it is a share of never happened.
Share = Estimate | None


@dataclass(frozen=True)
class Damage:
    per_game: Estimate
    share: Share


@dataclass(frozen=True)
class Usage:
    chance: str
    available_per_game: Estimate
    used_per_game: Estimate
    used_when_available: Share
    games_with_use: Estimate


@dataclass(frozen=True)
class Comeback:
    share_of_wins: Share
    win_rate_from_there: Share


@dataclass(frozen=True, kw_only=True)
class Play:
    """How games go. Figures "per game" are for both players together."""

    turns: Estimate
    decisions: Estimate
    damage: dict[str, Damage]
    potions_per_game: Estimate
    healing_per_game: dict[str, Estimate]
    damage_healed: Estimate | None
    strikes_per_chain: Estimate | None
    chain_lengths: dict[str, Share]
    mechanics: dict[str, Usage]
    defence_results: dict[str, Share]
    comebacks: dict[str, Comeback]


def share(successes: np.ndarray, trials: np.ndarray) -> Share:
    return rate(successes, trials) if trials.any() else None


def per_game(counts: np.ndarray, each: float = 1) -> Estimate:
    if not counts.any():  # never seen is not impossible: Poisson's bound for a count of zero
        return Estimate(0.0, 0.0, each * -math.log(0.025) / (2 * len(counts)))
    estimate = mean(counts * each, 2)
    return Estimate(estimate.value, max(estimate.low, 0.0), estimate.high)


def average(totals: np.ndarray, counts: np.ndarray) -> Estimate | None:
    return mean(totals, counts) if counts.any() else None


def _usage(tally: Tally, name: str) -> Usage:
    offered, used = tally[f"{name} offered"], tally[f"{name} used"]
    games = rate(tally[f"{name} games"], 2)
    return Usage(CHANCES[name], per_game(offered), per_game(used), share(used, offered), games)


def _damage_sources(tally: Tally, rules: Rules) -> dict[str, tuple[np.ndarray, int]]:
    """For each source of damage: its total in each deal, and the least that one use deals."""
    fixed = {
        "strikes": ("hit", rules.strike_damage),
        "strikes in rage": ("rage_hit", rules.rage_damage),
        "heavies": ("heavy_lands", rules.heavy_bonus),
    }
    sources = {name: (tally[event] * each, each) for name, (event, each) in fixed.items()}
    sources["finishers"] = tally["finisher damage"], finisher_damage(rules, hits=1)
    if rules.fatigue_from:
        sources["fatigue"] = tally["fatigue"], 1
    return sources


def describe_play(tally: Tally, rules: Rules) -> Play:
    sources = _damage_sources(tally, rules)
    damage = np.sum([total for total, _ in sources.values()], axis=0)
    chains = {str(n): tally[f"chain of {n}"] for n in range(1, LONGEST_CHAIN + 1)}
    chains[f"{LONGEST_CHAIN}+"] = chains.pop(str(LONGEST_CHAIN))
    all_chains = np.sum(list(chains.values()), axis=0)
    defences = tally["block used"] + tally["king_blocks used"]
    blocks, counters = tally["block"], tally["counterattack"]
    full_potions = tally["healed"] / max(rules.potion_heal, 1)
    setbacks = {f"{gap} or more HP behind": f"behind {gap}" for gap in DEFICITS}
    return Play(
        turns=per_game(tally["turns"]),
        decisions=per_game(tally["decisions"]),
        damage={
            name: Damage(per_game(total / max(least, 1), least), share(total, damage))
            for name, (total, least) in sources.items()
        },
        potions_per_game=per_game(tally["heal"]),
        healing_per_game={"potions": per_game(full_potions, rules.potion_heal)},
        damage_healed=share(tally["healed"], damage),
        strikes_per_chain=average(tally["hit"] + tally["rage_hit"], all_chains),
        chain_lengths={name: share(counts, all_chains) for name, counts in chains.items()},
        mechanics={name: _usage(tally, name) for name in (*mechanics_of(rules), "rage")},
        defence_results={
            "blocked": share(blocks, defences),
            "won a counterattack": share(counters, defences),
            "failed": share(defences - blocks - counters, defences),
        },
        comebacks={
            label: Comeback(
                share(tally[f"{name} won"], tally["decided"]),
                share(tally[f"{name} won"], tally[name]),
            )
            for label, name in (setbacks | {"in rage": "in rage"}).items()
        },
    )
