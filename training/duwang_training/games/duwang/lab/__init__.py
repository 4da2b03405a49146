"""Duwang's mechanics and figures, for the lab."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from duwang_agents.duwang.network.features import is_told, under_restrictions
from duwang_agents.duwang.restrictions import (
    MAIN_MECHANICS,
    RESTRICTIONS,
    RestrictedAgent,
)
from duwang_agents.players import players_of
from duwang_env.duwang.rules import checked_value
from duwang_training.games.duwang.event_counts import CHANCES
from duwang_training.games.duwang.lab import decks, matches, playtest, positions, retraining
from duwang_training.lab.experiment import Experiment
from duwang_training.lab.figures import COST, NUMBER, Figure, Metric
from duwang_training.lab.game_lab import GameLab, Network, Value, network_of
from duwang_training.reports.findings import Finding

METRICS = {
    "first_player_win_rate": Metric("first_player_win_rate", "First player's win rate"),
    "turns": Metric("turns", "Turns a game", NUMBER),
    "games_with_finisher": Metric("mechanics.finisher.games_with_use", "Games with a finisher"),
    "damage_by_finishers": Metric("damage.finishers.share", "Share of damage from finishers"),
    "games_with_clash": Metric("mechanics.clash.games_with_use", "Games with a clash"),
    "games_with_stance": Metric("mechanics.stance.games_with_use", "Games with a stance"),
    "mulligans_per_game": Metric("mechanics.mulligan.used_per_game", "Mulligans a game", NUMBER),
    "potions_per_game": Metric("potions_per_game", "Potions a game", NUMBER),
    "damage_healed": Metric("damage_healed", "Share of damage healed"),
    "lead_changes": Metric("lead_changes", "Lead changes a game", NUMBER),
    "comebacks": Metric("comebacks.5_or_more_HP_behind.share_of_wins", "Wins from 5 HP behind"),
    "one_turn_kills": Metric("one_turn_kills.from_half", "One-turn kills from half HP"),
    "truncation_rate": Metric("truncation_rate", "Games that reach the turn limit"),
    **{
        f"cost_of_{name}": Metric(f"cost.{name}.before", f"Cost of losing {name}, unadapted", COST)
        for name in MAIN_MECHANICS
    },
    **{
        f"adapted_cost_of_{name}": Metric(f"cost.{name}.after", f"Cost of losing {name}", COST)
        for name in MAIN_MECHANICS
    },
}
INSTANT_ERRORS = Path(__file__).with_name("instant_errors.json")  # by benchmarks/instant_error.py
_MOST_SAMPLED_DEALS = 8000  # bounds memory, since a job holds all its positions at once
_DEFAULT_SEARCH = {
    "start_hp": range(10, 25),
    "second_hand": range(4, 8),
    "strike_damage": range(1, 3),
    "heavy_bonus": range(1, 4),
    "finisher_damage": range(2, 7),
    "finisher_min_hits": range(1, 5),
    "potion_heal": range(1, 4),
    "potions_per_turn": (1, 2),
    "attack_after_potion": (False, True),
    "combos_count_as_hits": (False, True),
}


class Lab(GameLab):
    title, templates, start = "Duwang", "duwang_training.games.duwang", "master"
    restrictions, main_mechanics = RESTRICTIONS, MAIN_MECHANICS
    metrics, default_search = METRICS, _DEFAULT_SEARCH
    printed_metrics = ("first_player_win_rate", "turns", "games_with_finisher", "potions_per_game")
    steps_a_second, deals_a_second = 55_000, 300
    usual_decisions = retraining.USUAL_DECISIONS

    retrain = staticmethod(retraining.retrain)
    self_play = staticmethod(matches.self_play)

    def agent(self, network: Network, own: str | None = None, other: str | None = None) -> Any:
        weights = under_restrictions(network["weights"], own, other)
        if network.get("without_torch") or not is_told(weights):
            return players_of(self.game).make(weights, "")
        from duwang_training.games.duwang.lab.fast_agent import FastAgent  # needs the train extra

        return FastAgent(weights, self.game.rules)

    def restricted(self, agent: Any, mechanic: str) -> RestrictedAgent:
        return RestrictedAgent(agent, RESTRICTIONS[mechanic])

    def add_measurements(self, experiment: Experiment) -> None:
        deals, few = min(experiment.plan.deals, _MOST_SAMPLED_DEALS), experiment.plan.side_deals
        rungs = {name: network_of(name, self.game) for name in ("novice", "adept")}
        experiment.measure("skill", matches.skill, 2 * few, deals=few, **rungs)
        experiment.measure("card_worths", positions.card_worths, 1.5 * deals, positions=3 * deals)
        experiment.measure("stakes", positions.stakes, deals / 3, positions=deals)

    def instant_errors(self) -> Mapping[str, float]:
        return json.loads(INSTANT_ERRORS.read_bytes())["reach"]

    def describe_records(self, files: Sequence[Path]) -> tuple[Any, int, dict[str, Figure]]:
        return playtest.describe_records(files)

    def describe(self, metrics: Mapping[str, str]) -> Finding:
        return Finding(
            f"A game lasts {metrics['turns']} turns.",
            f"Potions drunk: {metrics['potions_per_game']}. Games with a finisher: "
            f"{metrics['games_with_finisher']}; with a clash: {metrics['games_with_clash']}. "
            f"Wins by one attack from half HP or more: {metrics['one_turn_kills']}.",
        )

    def sections(self, figures: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        from duwang_training.games.duwang.charts import lab_charts  # needs the train extra

        values = {"chances": CHANCES, "rungs": matches.RUNGS, "positions": positions}
        return lab_charts(figures), values

    def checked_value(self, field: str, value: Any) -> Value:
        return checked_value(field, value)

    def grid_values(self, field: str, values: list[Any]) -> list[Any]:
        return decks.rejoined(values) if field == "deck" else values

    def check_search_values(self, field: str, given: Any) -> None:
        if field == "deck":
            decks.check_list(given)

    def check_search(self, allowed: Mapping[str, list[Value]]) -> None:
        decks.check_sizes(self.game.rules, allowed)

    def written_rule(self, value: Value) -> str:
        return decks.written(value) if isinstance(value, str) else super().written_rule(value)
