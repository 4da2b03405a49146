"""A game's side of the lab. Its plugin's `lab` method gives a subclass of `Lab`."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from duwang_agents import Agent
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.errors import unknown
from duwang_env.core.plugin import needed
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_env.core.validation import GameConfig, parse_field, typed_value
from duwang_training.lab.counts import Counts, Tally
from duwang_training.lab.figures import COST, NUMBER, SHARE, Figure, Metric, Section
from duwang_training.lab.plan import GIVEN_PRESETS, Plan
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import rate

if TYPE_CHECKING:
    from duwang_training.jobs.job import Job
    from duwang_training.lab.arms import Arm
    from duwang_training.lab.measured import Measured
    from duwang_training.lab.players import Network
    from duwang_training.lab.worth import Components

G = TypeVar("G", bound=GameSpec)
Value = bool | int | float | str  # of one field of the rules
Setting = dict[str, Value]


class MaskFilter(Protocol):
    """What keeps a seat from a mechanic. `Mechanic` is the simplest."""

    def applies_under(self, rules: Any) -> bool: ...

    def removed(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """For each row and action, whether it is a use of the mechanic."""


@dataclass(frozen=True)
class Mechanic:
    """A kind of move. Its cost is the win rate that a seat loses when it must do without.

    Attributes:
        moves: Its actions, by number.

    Example:
        >>> Mechanic([1]).removed(np.zeros((1, 4)), np.ones((1, 3))).tolist()
        [[False, True, False]]
    """

    moves: Collection[int]

    def applies_under(self, rules: Any) -> bool:
        """Whether the game has it under these rules."""
        return True

    def removed(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """For each row and action, whether it is a use of the mechanic."""
        return (action_masks != 0) & np.isin(np.arange(action_masks.shape[1]), list(self.moves))


class Lab(Generic[G]):
    """What a game adds to `balance`, `sweep` and `tune`. Every member has a default.

    With none changed, a report gives the seats' win rates, the game's length and its endings.

    Attributes:
        game: The game under the rules in play.
        counters: The things that `count` counts. Each gives the figures `NAME.per_game` and
            `NAME.games_with`, which sweeps and goals can use.
        mechanics: A `Mechanic` by name. Each gives the figure `cost.NAME.before`.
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
    mechanics: Mapping[str, MaskFilter] = {}
    default_search: Mapping[str, Sequence[Value]] = {}
    presets: Sequence[Plan] = GIVEN_PRESETS
    drafts: Sequence[str] = ()  # the ways to pick what each seat starts with; the first is usual
    implied_control = True  # whether changed rules are compared with the defaults, unasked
    job_games = 256  # of self-play, to hand to a worker at once
    cached = False  # a job's key covers no code but this project's

    # For a game whose presets retrain.
    start: str | None = None  # the shipped network that is retrained
    usual_decisions: float | None = None  # in a game, at which the presets' sizes hold
    steps_a_second = 10_000.0  # roughly, on one core
    instant_errors: Mapping[str, float] = {}  # by figure: how far off, when `scaled`, it may be
    training_range: Mapping[str, Any] | None = None  # across which a study's agent is trained

    def __init__(self, game: G) -> None:
        self.game = game

    # Counters and figures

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
        return _CountingTally(games, self)

    def figures(self, counts: Counts) -> dict[str, Figure]:
        """The game's own figures, from the counts of its self-play."""
        figures = {}
        for name in self.counters:
            figures[f"{name}.per_game"] = Figure(NUMBER, counts.per_game(name))
            figures[f"{name}.games_with"] = Figure(SHARE, rate(counts[name] > 0))
        return figures

    def metrics(self) -> dict[str, Metric]:
        """The figures that sum a game up, under the names that sweeps and goals use."""
        units = {"first_player_win_rate": SHARE}
        if self.game.seats > 2:
            units = {f"seat.{seat}.win_rate": SHARE for seat in range(self.game.seats)}
            units["win_rate"] = SHARE
        units |= {"decisions": NUMBER, "no_winner": SHARE, "truncation_rate": SHARE}
        for name in self.counters:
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

    @property
    def headline(self) -> Sequence[str]:
        """The few metrics that the terminal shows, and that retraining must settle."""
        first = "seat.0.win_rate" if self.game.seats > 2 else "first_player_win_rate"
        return [first, "decisions", *(f"{name}.per_game" for name in self.counters[:2])]

    def measurements(self, arm: Arm) -> list[Job]:
        """Any further jobs of a balance report, from `arm.for_each_player`."""
        return []

    def recorded(self, files: Sequence[Path]) -> tuple[G, Counts]:
        """The game of some records, and the counts of those that were played out."""
        raise InputError(f"the lab cannot measure recorded games of {self.game.name}")

    # Mechanics and components

    @property
    def main_mechanics(self) -> Sequence[str]:
        """Those that every report measures in full, and that sweeps and goals can use."""
        return list(self.mechanics)

    def components(self, arm: Arm, kind: str, given: object) -> Components:
        """The parts of that kind, such as "general", whose worth a user has asked for."""
        raise InputError(f"{kind} does not go with {self.game.name}, which has none")

    # Players

    def agent(self, network: Network, own: str | None = None, other: str | None = None) -> Agent:
        """A network as a player, told which mechanic it and its opponent must do without."""
        return players_of(self.game).make(network["weights"], "")

    def retrain(
        self,
        network: Network,
        seed: int,
        steps: int,
        mechanics: Sequence[str] = (),
        unfamiliar: bool = True,
        first: bool = True,
    ) -> Network:
        """Train on for `steps` of free play, and meanwhile on both sides of each restriction.

        The rules are `unfamiliar` if the start never met them. This may not be the `first` round.
        """
        raise InputError(f"the lab cannot retrain a network for {self.game.name}")

    # Changing the rules

    def changed(self, setting: Mapping[str, Value]) -> G:
        """The game with these fields changed."""
        return self.game.with_changes(setting)

    def value_of(self, field: str) -> Value | None:
        """A field's present value, if it is known."""
        rules = self.game.rules
        return rules.get(field) if isinstance(rules, Mapping) else getattr(rules, field, None)

    def checked_value(self, field: str, value: object) -> Value:
        """One field's value from a file or a flag, apart from the other fields."""
        rules = self.game.rules
        if isinstance(rules, GameConfig):
            return parse_field(type(rules), field, value, rules._FIELD)
        return typed_value(value) if isinstance(value, str) else value  # type: ignore[return-value]

    def grid_values(self, field: str, values: list[object]) -> list[object]:
        """A grid's values for one field, which the command line has cut at commas and spaces."""
        return values

    def check_search(self, allowed: Mapping[str, list[Value]]) -> None:
        """Refuse a search in which some field has no value that fits the other rules."""

    def rules_files(self) -> dict[str, str]:
        """By name, the files that give this game again. `--rules` takes rules.toml."""
        rules, fields = self.game.rules, self.game.changes()
        if isinstance(rules, GameConfig):
            fields = {"format": rules._FORMAT} | fields
        lines = (f"{name} = {json.dumps(value)}\n" for name, value in fields.items())
        return {"rules.toml": "".join(lines)}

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
        return value if isinstance(value, str) else json.dumps(value)

    def findings(self, studied: Measured) -> list[Finding]:
        """Those of its own, beyond what any game's report finds."""
        return []

    def sections(self, studied: Measured) -> list[Section]:
        """Its own tables and charts."""
        return []


class _CountingTally(Tally):
    def __init__(self, games: int, lab: Lab[Any]) -> None:
        super().__init__(games)
        self._lab = lab

    def moved(self, batch: GameBatch, rows: np.ndarray, before: Any, actions: np.ndarray) -> None:
        super().moved(batch, rows, before, actions)
        for name, amounts in self._lab.count(batch, rows, before, actions).items():
            if name not in self._lab.counters:
                raise unknown("counter", name, self._lab.counters)
            self.counts[name][rows] += amounts


def lab_of(game: GameSpec, tool: str = "the lab") -> Lab[Any]:
    return needed(game, tool, lambda plugin: plugin.lab())
