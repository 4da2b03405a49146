"""From counts to figures with intervals."""

import math
from dataclasses import dataclass

import numpy as np

from duwang_env.duwang.rules import Rules
from duwang_training.intervals import Estimate, mean, rate
from duwang_training.studies.tally import DEFICITS, LONGEST_CHAIN, MECHANICS, RAGE_CHANCE, Tally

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


def _share(successes: np.ndarray, trials: np.ndarray) -> Share:
    return rate(successes, trials) if trials.any() else None


def _per_game(counts: np.ndarray, each: float = 1) -> Estimate:
    if not counts.any():  # never seen is not impossible: Poisson's bound for a count of zero
        return Estimate(0.0, 0.0, each * -math.log(0.025) / (2 * len(counts)))
    estimate = mean(counts * each, 2)
    return Estimate(estimate.value, max(estimate.low, 0.0), estimate.high)


def _average(totals: np.ndarray, counts: np.ndarray) -> Estimate | None:
    return mean(totals, counts) if counts.any() else None


def _usage(tally: Tally, name: str, chance: str) -> Usage:
    offered, used = tally[f"{name} offered"], tally[f"{name} used"]
    games = rate(tally[f"{name} games"], 2)
    return Usage(chance, _per_game(offered), _per_game(used), _share(used, offered), games)


def describe_play(tally: Tally, rules: Rules) -> Play:
    sources = {
        "strikes": (tally["hit"], rules.strike_damage),
        "strikes in rage": (tally["rage_hit"], rules.rage_damage),
        "heavies": (tally["heavy_lands"], rules.heavy_bonus),
        "finishers": (tally["finisher"], rules.finisher_damage),
    }
    damage = np.sum([counts * each for counts, each in sources.values()], axis=0)
    chains = {str(n): tally[f"chain of {n}"] for n in range(1, LONGEST_CHAIN + 1)}
    chains[f"{LONGEST_CHAIN}+"] = chains.pop(str(LONGEST_CHAIN))
    all_chains = np.sum(list(chains.values()), axis=0)
    chances = {name: mechanic.chance for name, mechanic in MECHANICS.items()}
    defences, blocks, counters = tally["block used"], tally["block"], tally["counterattack"]
    full_potions = tally["healed"] / max(rules.potion_heal, 1)
    setbacks = {f"{gap} or more HP behind": f"behind {gap}" for gap in DEFICITS}
    return Play(
        turns=_per_game(tally["turns"]),
        decisions=_per_game(tally["decisions"]),
        damage={
            name: Damage(_per_game(counts, each), _share(counts * each, damage))
            for name, (counts, each) in sources.items()
        },
        potions_per_game=_per_game(tally["heal"]),
        healing_per_game={"potions": _per_game(full_potions, rules.potion_heal)},
        damage_healed=_share(tally["healed"], damage),
        strikes_per_chain=_average(tally["hit"] + tally["rage_hit"], all_chains),
        chain_lengths={name: _share(counts, all_chains) for name, counts in chains.items()},
        mechanics={
            name: _usage(tally, name, chance)
            for name, chance in (chances | {"rage": RAGE_CHANCE}).items()
        },
        defence_results={
            "blocked": _share(blocks, defences),
            "won a counterattack": _share(counters, defences),
            "failed": _share(defences - blocks - counters, defences),
        },
        comebacks={
            label: Comeback(
                _share(tally[f"{name} won"], tally["decided"]),
                _share(tally[f"{name} won"], tally[name]),
            )
            for label, name in (setbacks | {"in rage": "in rage"}).items()
        },
    )
