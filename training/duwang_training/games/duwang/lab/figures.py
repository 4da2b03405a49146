"""How games go. Figures "per game" are for both players together, and damage is HP lost."""

import numpy as np

from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.rules import Rules, by_seat
from duwang_training.games.duwang.lab.tally import DEFICITS, LONGEST_CHAIN, mechanics_of
from duwang_training.lab.counts import Counts, average, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure, figures_in


def _damage_sources(rules: Rules) -> dict[str, tuple[str, int]]:
    """For each source of damage: the name of its count, and about what one use takes."""
    seats = by_seat(rules)
    amounts = {
        "strikes": max(own.strike_damage for own in seats),
        "strikes in rage": max(own.rage_damage for own in seats),
        "heavies": max(own.heavy_bonus for own in seats),
        "finishers": max(finisher_damage(own, hits=1) for own in seats),
    }
    most = max(own.start_hp for own in seats)
    sources = {name: (f"lost to {name}", min(each, most)) for name, each in amounts.items()}
    return sources | ({"fatigue": ("fatigue", 1)} if rules.fatigue_from else {})


def play_figures(counts: Counts, rules: Rules) -> dict[str, Figure]:
    sources = _damage_sources(rules)
    damage = np.sum([counts[count] for count, _ in sources.values()], axis=0)
    chains = {str(length): counts[f"chain of {length}"] for length in range(1, LONGEST_CHAIN + 1)}
    chains[f"{LONGEST_CHAIN}+"] = chains.pop(str(LONGEST_CHAIN))
    all_chains = np.sum(list(chains.values()), axis=0)
    defences = counts["block used"] + counts["king_blocks used"]
    blocks, counters = counts["block"], counts["counterattack"]
    heal = max(own.potion_heal for own in by_seat(rules))
    numbers = {
        "turns": counts.per_game("turns"),
        "potions_per_game": counts.per_game("heal"),
        "healing_per_game.potions": counts.per_game("healed", heal),
        "strikes_per_chain": average(counts["hit"] + counts["rage_hit"], all_chains, least=1),
    }
    shares = {
        "damage_healed": share(counts["healed"], damage),
        **{f"chain_lengths.{name}": share(each, all_chains) for name, each in chains.items()},
        "defence_results.blocked": share(blocks, defences),
        "defence_results.won a counterattack": share(counters, defences),
        "defence_results.failed": share(defences - blocks - counters, defences),
    }
    for name, (count, each) in sources.items():
        numbers[f"damage.{name}.per_game"] = counts.per_game(count, each)
        shares[f"damage.{name}.share"] = share(counts[count], damage)
    for name in (*mechanics_of(rules), "rage"):
        offered, used, stem = f"{name} offered", f"{name} used", f"mechanics.{name}"
        numbers[f"{stem}.available_per_game"] = counts.per_game(offered)
        numbers[f"{stem}.used_per_game"] = counts.per_game(used)
        shares[f"{stem}.used_when_available"] = share(counts[used], counts[offered])
        shares[f"{stem}.games_with_use"] = share(counts[used] > 0, counts["games"])
    setbacks = {f"{gap} or more HP behind": f"behind {gap}" for gap in DEFICITS}
    for label, name in (setbacks | {"in rage": "in rage"}).items():
        won = counts[f"{name} won"]
        shares[f"comebacks.{label}.share_of_wins"] = share(won, counts["decided"])
        shares[f"comebacks.{label}.win_rate_from_there"] = share(won, counts[name])
    return figures_in(NUMBER, numbers) | figures_in(SHARE, shares)
