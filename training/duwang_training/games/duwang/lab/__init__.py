"""Duwang's side of the lab."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from duwang_agents import Agent
from duwang_agents.duwang.restrictions import MAIN_MECHANICS, RESTRICTIONS
from duwang_agents.duwang.rule_range import RuleRange
from duwang_env.core.errors import InputError, unknown
from duwang_env.core.texts import catalogue
from duwang_env.duwang.roster import fighter_names, read_field
from duwang_env.duwang.rules import checked_value
from duwang_env.duwang.spec import DuwangSpec
from duwang_training.games.duwang.lab import decks, playtest, positions, report, retraining, skill
from duwang_training.games.duwang.lab.choices import choice_figures
from duwang_training.games.duwang.lab.example_games import ExampleTally
from duwang_training.games.duwang.lab.figures import play_figures
from duwang_training.games.duwang.lab.samples import agent_of
from duwang_training.games.duwang.lab.tally import PlayTally
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm
from duwang_training.lab.counts import Counts, Tally
from duwang_training.lab.figures import NUMBER, Figure, Metric, Section
from duwang_training.lab.game import Lab, Value
from duwang_training.lab.measured import Measured
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import MOST_GAMES_A_SEED, RETRAINING_PRESETS
from duwang_training.reports.words import Finding

_METRICS = {
    "first_player_win_rate": Metric("first_player_win_rate"),
    "turns": Metric("turns", NUMBER),
    "games_with_finisher": Metric("mechanics.finisher.games_with_use"),
    "damage_by_finishers": Metric("damage.finishers.share"),
    "games_with_clash": Metric("mechanics.clash.games_with_use"),
    "games_with_stance": Metric("mechanics.stance.games_with_use"),
    "mulligans_per_game": Metric("mechanics.mulligan.used_per_game", NUMBER),
    "potions_per_game": Metric("potions_per_game", NUMBER),
    "damage_healed": Metric("damage_healed"),
    "lead_changes": Metric("lead_changes", NUMBER),
    "comebacks": Metric("comebacks.5_or_more_HP_behind.share_of_wins"),
    "one_turn_kills": Metric("one_turn_kills.from_half"),
    "truncation_rate": Metric("truncation_rate"),
}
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
INSTANT_ERRORS = Path(__file__).with_name("instant_errors.json")  # by benchmarks/instant_error.py


class DuwangLab(Lab[DuwangSpec]):
    title = "Duwang"
    mechanics = RESTRICTIONS
    main_mechanics = MAIN_MECHANICS
    headline = ("first_player_win_rate", "turns", "games_with_finisher", "potions_per_game")
    default_search = _DEFAULT_SEARCH
    presets = RETRAINING_PRESETS
    job_games = MOST_GAMES_A_SEED
    cached = True
    by_reward, all_counters = False, ()

    start = "master"
    usual_decisions = retraining.USUAL_DECISIONS
    steps_a_second = 55_000
    instant_errors = json.loads(INSTANT_ERRORS.read_bytes())["reach"]
    # A study's agent also learns both sides of each restricted match, in this share of its games.
    training_range = RuleRange(restricted_share=0.45, mechanics=MAIN_MECHANICS).to_dict()

    def tally(self, games: int, draft: str | None, examples: bool) -> Tally:
        return ExampleTally(games, self.game) if examples else PlayTally(games)

    def figures(self, counts: Counts) -> dict[str, Figure]:
        return play_figures(counts, self.game.rules) | choice_figures(counts, self.game.rules)

    def metrics(self) -> dict[str, Metric]:
        return _METRICS | {name: m for name, m in super().metrics().items() if "cost_of" in name}

    def measurements(self, arm: Arm) -> list[Job]:
        if arm.exact:  # these ask a network for its values
            return []
        games, few = arm.plan.games, arm.side_deals
        return [
            *arm.for_each_player(skill.ladder, ("skill",), 4 * few, deals=few),
            *arm.for_each_player(
                positions.card_worths, ("cards",), 1.5 * games, positions=3 * arm.deals
            ),
            *arm.for_each_player(positions.stakes, ("stakes",), games / 3, positions=arm.deals),
        ]

    def recorded(self, files: Sequence[Path]) -> tuple[DuwangSpec, Counts]:
        return playtest.recorded(files)

    def agent(self, network: Network, own: str | None = None, other: str | None = None) -> Agent:
        return agent_of(network, self.game, own, other)

    def retrain(self, request: Retraining) -> Network:
        return retraining.retrain(self.game, request)

    def range_of(self, matchups: Sequence[Value]) -> Mapping[str, object]:
        return RuleRange(matchups=matchups).to_dict()

    def checked_value(self, field: str, value: object) -> Value:
        match field.split("."):
            case ["roster", name, own]:
                if name not in self.game.rules.roster:
                    raise unknown("character", name, self.game.rules.roster)
                return read_field(name, own, value, checked_value)
            case ["characters", "0" | "1"]:
                return str(value)
            case ["roster", *_]:
                raise InputError("give one field of one character, as in roster.medic.potion_heal")
        return checked_value(field, value)

    def usual_matchups(self) -> Mapping[str, Sequence[Value]] | None:
        """A roster stands for all its pairs, until one is chosen."""
        names = list(self.game.rules.roster)
        return {"characters": names} if len(names) > 1 and not self.game.rules.characters else None

    def seated(self, rule: str, seating: tuple[Value, ...]) -> DuwangSpec:
        """Without the rest of the roster, so that a change to one character leaves the others'
        matches in the cache."""
        game = super().seated(rule, seating)
        roster = {name: game.rules.roster[name] for name in game.rules.characters}
        return game.with_changes({"roster": roster})

    def value_of(self, field: str) -> Value | None:
        """A field that a character leaves out has the game's value."""
        value = super().value_of(field)
        return super().value_of(field.rpartition(".")[2]) if value is None else value

    def grid_values(self, field: str, values: list[object]) -> list[object]:
        return decks.rejoined(values) if field == "deck" else values

    def check_search(self, allowed: Mapping[str, list[Value]]) -> None:
        decks.check_sizes(self.game, allowed)

    def written_rule(self, value: Value) -> str:
        if isinstance(value, str) and value not in self.game.rules.roster:
            return decks.written(value)
        return super().written_rule(value)

    def texts(self, language: str) -> Mapping[str, str]:
        return catalogue(Path(__file__).with_name("locales"), language) | fighter_names(language)

    def findings(self, studied: Measured) -> list[Finding]:
        return report.findings(studied)

    def sections(self, studied: Measured) -> list[Section]:
        return report.sections(studied)
