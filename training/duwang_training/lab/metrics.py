"""The few figures that sum a game up, under the names that sweeps and goals use."""

from typing import NamedTuple

from duwang_env.duwang.rules import FULL_DECK, Value
from duwang_training.games.duwang.restrictions import HEADLINE
from duwang_training.lab.arms import Pooled, Unit, unit_of
from duwang_training.stats.intervals import Estimate


class Metric(NamedTuple):
    figure: str
    label: str

    @property
    def unit(self) -> Unit:
        return unit_of(self.figure)


METRICS = {
    "first_player_win_rate": Metric("first_player_win_rate", "First player's win rate"),
    "turns": Metric("turns", "Turns a game"),
    "games_with_finisher": Metric("mechanics.finisher.games_with_use", "Games with a finisher"),
    "damage_by_finishers": Metric("damage.finishers.share", "Share of damage from finishers"),
    "games_with_clash": Metric("mechanics.clash.games_with_use", "Games with a clash"),
    "games_with_stance": Metric("mechanics.stance.games_with_use", "Games with a stance"),
    "mulligans_per_game": Metric("mechanics.mulligan.used_per_game", "Mulligans a game"),
    "potions_per_game": Metric("potions_per_game", "Potions a game"),
    "damage_healed": Metric("damage_healed", "Share of damage healed"),
    "lead_changes": Metric("lead_changes", "Lead changes a game"),
    "comebacks": Metric("comebacks.5_or_more_HP_behind.share_of_wins", "Wins from 5 HP behind"),
    "one_turn_kills": Metric("one_turn_kills.from_half", "One-turn kills from half HP"),
    "truncation_rate": Metric("truncation_rate", "Games that reach the turn limit"),
    **{
        f"cost_of_{bar}": Metric(f"cost.{bar}.before", f"Cost of losing {bar}, unadapted")
        for bar in HEADLINE
    },
}


def metrics_of(pooled: Pooled) -> dict[str, Estimate | None]:
    """Those that were measured."""
    return {
        name: pooled.figure(figure)
        for name, (figure, _) in METRICS.items()
        if figure in pooled.spreads
    }


def written_rule(value: Value) -> str:
    """A field's value for a table or a plot. A large deck is told by the cards that it lacks."""
    if not isinstance(value, str):
        return str(value).lower()
    cards = value.split()
    absent = [card for card in FULL_DECK.split() if card not in cards]
    if len(cards) <= len(absent):
        return value
    return f"without {' '.join(absent)}" if absent else "all cards"


def written(estimate: Estimate | None, unit: Unit, *, change: bool = False) -> str:
    if estimate is None:
        return "never arose"
    if unit == "share" and not change:
        return estimate.percent()
    scale, suffix = (1, "") if unit == "number" else (100, " points")
    sign, style = "+" * change, f".{2 if unit == 'number' and abs(estimate.value) < 10 else 1}f"
    value, low, high = (scale * each for each in (estimate.value, estimate.low, estimate.high))
    # An end that rounds to zero keeps its sign, which says whether zero is inside.
    return f"{value:{sign}z{style}}{suffix} ({low:{sign}{style}} to {high:{sign}{style}})"
