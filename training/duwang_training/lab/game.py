"""A game's side of the lab. Any game has a `Lab`, and a plugin may give a subclass."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from duwang_agents import Agent
from duwang_agents.players import players_of
from duwang_agents.sampling import RandomAgent
from duwang_env import InputError
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_env.core.toml_text import as_toml
from duwang_env.core.validation import GameConfig, parse_field, typed_value
from duwang_training.lab import rule_fields, told
from duwang_training.lab.counts import Counts, Tally
from duwang_training.lab.figures import COST, NUMBER, RATING, SHARE, Figure, Metric, Section, Unit
from duwang_training.lab.mechanics import Asked, MaskFilter, Mechanic, mechanics_in, usual_mechanics
from duwang_training.lab.networks import Network, Retraining
from duwang_training.lab.plan import GIVEN_PRESETS, LEARNING_PRESETS, Plan
from duwang_training.lab.rule_fields import Setting as Setting
from duwang_training.lab.rule_fields import Value as Value
from duwang_training.lab.survey import Survey, survey
from duwang_training.lab.tally import OWN_COUNT, CountingTally, counter_figures
from duwang_training.reports.words import Finding, Words

if TYPE_CHECKING:
    from duwang_training.jobs.job import Job
    from duwang_training.lab.arms import Arm
    from duwang_training.lab.measured import Measured, Reading
    from duwang_training.lab.work import Work
    from duwang_training.lab.worth import Components

G = TypeVar("G", bound=GameSpec)


class Lab(Generic[G]):
    """What a game adds to `balance`, `sweep` and `tune`. Every member has a default.

    With none changed, players are trained from nothing, and the mechanics and counters are those
    that the game itself states.

    Attributes:
        game: The game under the rules in play.
        counters: The things that `count` counts. Each gives the figures `NAME.per_game` and
            `NAME.games_with`, which sweeps and goals can use.
        mechanics: A `Mechanic` by name. Each gives the figures `cost.NAME.before` and `.after`.
        default_search: By field, the values that `tune` tries if the goals name none.

    Example:
        >>> class Passes(Lab):
        ...     counters = ("pass",)
        ...
        ...     def count(self, batch, rows, before, actions):
        ...         return {"pass": actions == self.game.action_names.index("pass")}
        >>> from duwang_env import load_game
        >>> "pass.per_game" in Passes(load_game()).metrics()
        True
    """

    counters: Sequence[str] = ()
    default_search: Mapping[str, Sequence[Value]] = {}
    drafts: Sequence[str] = ()  # the ways to pick what each seat starts with; the first is usual
    implied_control = True  # whether changed rules are compared with the defaults, unasked
    job_games = 256  # of a given agent's self-play, to hand to a worker at once
    cached = False  # a job's key covers no code but this project's
    player: str | None = None  # if nobody is retrained and no agent is given; or else the anchor
    # The names of what its `tally` counts as moves, if not the actions. It words their findings.
    own_moves: Sequence[str] = ()

    # For a game that ships a network to retrain. Any other's sizes come from its `survey`.
    start: str | None = None
    usual_decisions: float | None = None  # in a game, at which the presets' sizes hold
    steps_a_second = 25_000.0  # roughly, on one core
    instant_errors: Mapping[str, float] = {}  # by figure: how far off, when `scaled`, it may be
    training_range: Mapping[str, Any] | None = None  # across which a study's agent is trained

    def __init__(self, game: G) -> None:
        self.game = game

    @functools.cached_property
    def presets(self) -> Sequence[Plan]:
        """The plans that `--preset` names."""
        return LEARNING_PRESETS if told.can_be_told(self.game) else GIVEN_PRESETS

    @functools.cached_property
    def survey(self) -> Survey:
        """What random play shows of the game."""
        return survey(self.game)

    @functools.cached_property
    def by_reward(self) -> bool:
        """Whether the seats are compared by reward, since that says more than who won."""
        return self.survey.by_reward

    # Counters and figures

    @functools.cached_property
    def all_counters(self) -> Sequence[str]:
        """The lab's `counters`, or else the game's own that have been seen."""
        return self.counters or self.survey.counters

    def count(
        self, batch: GameBatch, rows: np.ndarray, before: Any, actions: np.ndarray
    ) -> Mapping[str, ArrayLike]:
        """What one move in each of some games adds to the `counters`.

        Args:
            batch: The game's `GameBatch`, after the moves.
            rows: The games that moved.
            before: The batch's `snapshot` of those rows before the moves.
            actions: The moves.

        Returns:
            By counter, an amount for each row.
        """
        return {}

    def tally(self, games: int, draft: str | None, examples: bool) -> Tally:
        """A watcher of so many games. Give your own where `count` cannot see enough."""
        return CountingTally(games, self)

    def figures(self, counts: Counts) -> dict[str, Figure]:
        """The game's own figures, from the counts of its self-play."""
        keys = {key.removeprefix(OWN_COUNT): key for key in counts.names(OWN_COUNT)}
        figures: dict[str, Figure] = {}
        for name, key in (keys | {name: name for name in self.counters}).items():
            figures |= counter_figures(name, counts, key)
        return figures

    def metrics(self) -> dict[str, Metric]:
        """The figures that sum a game up, under the names that sweeps and goals use."""
        units = self._seat_metrics() | {"decisions": NUMBER}
        if not self.game.cooperative:
            units["no_winner"] = SHARE
        units["truncation_rate"] = SHARE
        for name in self.all_counters:
            units |= {f"{name}.per_game": NUMBER, f"{name}.games_with": SHARE}
        metrics = {name: Metric(name, unit) for name, unit in units.items()}
        stems = {"cost_of": "before"}
        if any(each.adapt != "given" for each in self.presets):
            stems["adapted_cost_of"] = "after"
        return metrics | {
            f"{stem}_{name}": Metric(f"cost.{name}.{when}", COST)
            for stem, when in stems.items()
            for name in self.main_mechanics
        }

    def _seat_metrics(self) -> dict[str, Unit]:
        seats = range(self.game.seats)
        if self.game.cooperative:
            return {"first_player_mean_reward": RATING}
        if len(seats) == 2:
            rewards, wins = ["first_player_mean_reward"], ["first_player_win_rate"]
        else:
            rewards = [f"seat.{seat}.mean_reward" for seat in seats]
            wins = [*(f"seat.{seat}.win_rate" for seat in seats), "win_rate"]
        return dict.fromkeys(rewards if self.by_reward else (), RATING) | dict.fromkeys(wins, SHARE)

    @property
    def headline(self) -> Sequence[str]:
        """The few metrics that the terminal shows, and that retraining must settle."""
        counted = (f"{name}.per_game" for name in self.all_counters[:2])
        return [next(iter(self._seat_metrics())), "decisions", *counted]

    def measurements(self, arm: Arm) -> list[Job]:
        """Any further jobs of a balance report, from `arm.for_each_player`."""
        return []

    def follow_up(self, arm: Arm, found: Measured) -> Work[list[Reading]]:
        """Any matches of a balance report that depend on what the others found."""
        yield from ()
        return []

    def recorded(self, files: Sequence[Path]) -> tuple[G, Counts]:
        """The game of some records, and the counts of those that were played out."""
        raise InputError(f"the lab cannot measure recorded games of {self.game.name}")

    # Mechanics and components

    @functools.cached_property
    def mechanics(self) -> Mapping[str, MaskFilter]:
        """By name, what keeps a seat from each."""
        return usual_mechanics(self.game)

    def choose_mechanics(self, asked: Asked) -> None:
        """Measure these and no others, as far as the game has their moves under its rules."""
        self.mechanics = mechanics_in(self.game, asked, self.mechanics)

    def moves_of(self, mechanic: str) -> list[int] | None:
        """What a worker needs, beside the name, to have the same `restriction`."""
        found = self.mechanics[mechanic]
        return [int(each) for each in found.moves] if type(found) is Mechanic else None

    @property
    def main_mechanics(self) -> Sequence[str]:
        """Those that every report measures in full, and that sweeps and goals can use."""
        return list(self.mechanics)

    def components(self, arm: Arm, kind: str, given: object) -> Components:
        """The parts of that kind, such as "general", whose worth a user has asked for."""
        raise InputError(f"{kind} does not go with {self.game.name}, which has none to measure")

    # Players

    def agent(self, network: Network, own: str | None = None, other: str | None = None) -> Agent:
        """A network as a player, told which mechanic it and its opponent must do without."""
        if not network["weights"]:
            return RandomAgent(self.game)
        return players_of(self.game).make(told.weights_for(network, own, other), "")

    def retrain(self, request: Retraining) -> Network:
        """The network after more training."""
        moves = request.mechanics.items()
        mechanics = {name: restriction(self.game, name, each) for name, each in moves}
        return told.retrain(self.game, request, mechanics)

    def range_of(self, matchups: Sequence[Value]) -> Mapping[str, Any] | None:
        """For the checkpoint of a `start` that was retrained on every seating of these values."""
        return None

    # Changing the rules

    def changed(self, setting: Mapping[str, Value]) -> G:
        """The game with these fields changed."""
        return self.game.with_changes(rule_fields.with_fields(self.game, setting))

    def usual_matchups(self) -> Mapping[str, Sequence[Value]] | None:
        """If the rules call for a table of who beats whom, as `balance` takes its request."""
        return None

    def seated(self, rule: str, seating: tuple[Value, ...]) -> G:
        """The game of one seating, in a table of matchups."""
        return self.changed({rule: seating})

    def value_of(self, field: str) -> Value | None:
        """A field's present value, if it is known."""
        return cast("Value | None", rule_fields.value_at(self.game, field))

    def checked_value(self, field: str, value: object) -> Value:
        """One field's value from a file or a flag, apart from the other fields."""
        rules = self.game.rules
        if isinstance(rules, GameConfig) and not rule_fields.is_nested(self.game, field):
            return parse_field(type(rules), field, value, rules._FIELD)
        return cast(
            Value, rule_fields.frozen(typed_value(value) if isinstance(value, str) else value)
        )

    def grid_values(self, field: str, values: list[object]) -> list[object]:
        """A grid's values for one field, which the command line has cut at commas and spaces."""
        return values

    def check_search(self, allowed: Mapping[str, list[Value]]) -> None:
        """Refuse a search in which some field has no value that fits the other rules."""
        for field, values in allowed.items():
            self._check_values(field, [each for each in values if each != self.value_of(field)])

    def _check_values(self, field: str, values: Sequence[Value]) -> None:
        faults = []
        for value in values:
            try:
                self.changed({field: value})
                return
            except InputError as error:
                faults.append(error)
        if faults:
            raise InputError(f"search.{field}: {faults[0]}")

    def rules_files(self) -> dict[str, str]:
        """By name, the files that give this game again. `--rules` takes rules.toml."""
        rules, fields = self.game.rules, self.game.changes()
        if isinstance(rules, GameConfig):
            fields = {"format": rules._FORMAT} | fields
        return {"rules.toml": as_toml(fields)}

    # Wording

    @property
    def title(self) -> str:
        """The game's name on a page."""
        return self.game.name

    def texts(self, language: str) -> Mapping[str, str]:
        """Its own texts by dotted key, such as a figure's label under `figures.NAME`."""
        return {}

    def words(self, language: str) -> Words:
        """What words its reports."""
        return Words(language, self.texts(language))

    def written_rule(self, value: Value) -> str:
        """A field's value, for a table or a chart."""
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    def findings(self, studied: Measured) -> list[Finding]:
        """Those of its own, beyond what any game's report finds."""
        return []

    def sections(self, studied: Measured) -> list[Section]:
        """Its own tables and charts."""
        return []

    def tables(self, studied: Measured, words: Words) -> Mapping[str, bytes]:
        """By name, any spreadsheets of its own to go beside a balance report."""
        return {}


def lab_of(game: GameSpec) -> Lab[Any]:
    return plugin_of(game).lab() or Lab(game)


def restriction(game: GameSpec, mechanic: str, moves: list[int] | None) -> MaskFilter:
    """In a worker, from what `Lab.moves_of` gave. Its own lab lacks those that a user defined."""
    return lab_of(game).mechanics[mechanic] if moves is None else Mechanic(moves)
