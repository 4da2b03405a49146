"""The agents that every game has. A game's plugin adds its own in a subclass."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.checkpoints import Checkpoint, Tensors
from duwang_agents.network import Architecture, NetworkAgent
from duwang_agents.sampling import RandomAgent
from duwang_agents.search import search_for
from duwang_agents.search.agent import Search
from duwang_agents.search.cost import cost_of
from duwang_agents.search.guide import Guide
from duwang_env import InputError
from duwang_env.core.driver import Agent
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.installed import other_game
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import SCRIPT, GameSpec

if TYPE_CHECKING:  # these modules ask for a game's players
    from duwang_agents.guides.vocabulary import Vocabulary
    from duwang_agents.onnx_export import Exporter
    from duwang_agents.strategy import Strategy

GREEDY = "+greedy"
GUIDE_FILE = "guide.toml"
SEARCH = re.compile(r"(?:(?P<guide>.*)\+)?search(?:@(?P<budget>[^/\\]*))?")
_BASELINE_BUDGETS = (100, 50, 25, 10)
# CPU seconds for a game against the baseline: the most that is wished, and that is borne.
_QUICK_GAME, _SLOWEST_GAME = 0.04, 0.2


class Players:
    """A game's agents by name, and the network that plays it. Every member has a default.

    Attributes:
        game: The game under the rules in play.
        shipped: The files of trained networks, by name.
        architecture_class: Makes the `Architecture` of its checkpoints, from the game.
    """

    shipped: Mapping[str, Path] = {}
    more_names: tuple[str, ...] = ()  # to suggest, beyond the built-in and shipped ones
    architecture_class: Callable[[Any], Architecture] = Architecture

    def __init__(self, game: GameSpec) -> None:
        self.game, self.architecture = game, self.architecture_class(game)

    @property
    def baseline(self) -> str:
        """The agent that learning curves and reports measure against. A subclass may name one.

        It is the largest search that plays this game quickly, or "random" if none can."""
        for budget in _BASELINE_BUDGETS:
            most = _QUICK_GAME if budget > min(_BASELINE_BUDGETS) else _SLOWEST_GAME
            if self.seconds_a_game(name := f"search@{budget}") <= most:
                return name
        return "random"

    def seconds_a_game(self, name: str) -> float:
        """Roughly what `search@N` spends on one game, in every seat but one. It is not timed, and
        so is the same in every process. For any other agent it is 0."""
        search = SEARCH.fullmatch(name)
        if not (search and search["budget"]):
            return 0.0
        return cost_of(self.game).seconds(int(search["budget"])) * (1 - 1 / self.game.seats)

    @property
    def anchor(self) -> str:
        """The agent that anchors ratings: a subclass's baseline, or else "random"."""
        return "random" if type(self).baseline is Players.baseline else self.baseline

    def built_in(self) -> dict[str, Callable[[], Agent]]:
        """By name, what makes each agent that needs no file."""
        return {"random": lambda: RandomAgent(self.game)}

    def split(self, name: str) -> tuple[str | None, str]:
        """The network that a name begins with, if it needs one, and the rest of the name."""
        if name in self.built_in():
            return None, name
        if search := SEARCH.fullmatch(name):
            if search["guide"] is None:
                return None, name
            network, rest = self.split(search["guide"])
            return network, rest + name[search.end("guide") :]
        return (name.removesuffix(GREEDY), GREEDY) if name.endswith(GREEDY) else (name, "")

    def narrowest_network(self, name: str) -> str | None:
        """Of the networks that play for a name, the one that has met the fewest rules."""
        return self.split(name)[0]

    def file_of(self, name: PathLike) -> Path:
        """Where a network's weights, or a guide, would be."""
        if isinstance(name, str) and name in self.shipped:
            return self.shipped[name]
        checkpoint, guide = Path(name, checkpoints.FILE_NAME), Path(name, GUIDE_FILE)
        if os.path.isfile(guide) and not os.path.exists(checkpoint):
            return guide
        return checkpoint if os.path.isdir(name) else Path(name)

    def own_file(self, path: Path) -> Agent | None:
        """The agent in a file, if that is of a format which only this game has."""
        return None

    def make(self, weights: Tensors | None, rest: str) -> Any:
        """The agent for the two parts that `split` gave."""
        if weights is None:
            return self.built_in()[rest]()
        return NetworkAgent(self.architecture, weights, greedy=rest == GREEDY)

    def trainee(self, weights: Tensors, greedy: bool = False) -> Any:
        """The network as training plays and measures it, with nothing that `make` may add."""
        return self.make(weights, GREEDY if greedy else "")

    def search(self, guide: Guide | None, budget: int | None) -> Search:
        """The agent for `search`, or for `AGENT+search`. A budget of None is the usual one."""
        return search_for(self.game, guide, budget)

    def outside(self, checkpoint: Checkpoint, without: Collection[str] = ()) -> list[str]:
        """The ways in which the rules, and doing `without` mechanics, are new to a network."""
        reasons = rule_differences(checkpoint.rules, self.game)
        setup = self.game.setup()
        if checkpoint.training.get("content") != setup.get("content"):
            reasons.append("it met other content")
        makers = [str(each.get("made_by")) for each in (checkpoint.training, setup)]
        met, played = (each.split(" ")[0] for each in makers)  # a digest may follow the name
        if "made_by" in checkpoint.training and met != played and SCRIPT not in makers:
            reasons.append(f"it met the game that {met} makes")
        return reasons

    def is_slow(self, rest: str) -> bool:
        """Whether that agent searches, and so is hundreds of times slower than a network."""
        return bool(SEARCH.fullmatch(rest))

    def vocabulary(self) -> Vocabulary | None:
        """The terms in which `explain` describes its play."""
        return None

    def exporter(self) -> Exporter | None:
        """What writes its agents as ONNX, if they are not plain networks."""
        return None

    def strategy_agent(self) -> Callable[[GameSpec, Strategy], Agent] | None:
        """What plays a solved strategy, if it must remember more than its observation holds."""
        return None

    def seats(self, observations: np.ndarray) -> list[int] | None:
        """The movers' seats, if their observations say."""
        return None

    def views(self, observations: np.ndarray, masks: np.ndarray) -> Sequence[object] | None:
        """The movers' readable views, if their observations hold all of them."""
        return None


def budget_of(kind: str, written: str | None) -> int | None:
    """The number after the @ in a search's name."""
    if written is None:
        return None
    number = int(written) if written.isdecimal() and len(written) < 100 else written
    return whole_number(f"the budget of {kind}", number, 8, 1_000_000)


def rule_differences(own: Mapping[str, Any], game: GameSpec) -> list[str]:
    """How the game's rules differ from `own`, which may be changes from the defaults."""
    if own == game.changes():
        return []
    met, played = game.with_rules(own), game.all_rules()
    # A parameter in the game's name outlasts `with_rules`.
    in_name = met.changes().keys() - own.keys()
    own = {name: value for name, value in met.all_rules().items() if name not in in_name}

    def written(rules: Mapping[str, Any], name: str) -> str:
        return json.dumps(rules[name], ensure_ascii=False) if name in rules else "the default"

    return [
        f"{name} is {written(played, name)}, and it met {written(own, name)}"
        for name in {**own, **played}
        if own.get(name) != played.get(name)
    ]


def check_layout(layout: str, game: GameSpec, made: str) -> None:
    """Refuse a file of another game. `made` is a phrase such as "trained on"."""
    if layout != game.layout:
        same_game = layout.partition(" with content ")[0] == game.environment
        hint = f"; give the {'--content' if same_game else '--game'} that it had"
        hint = other_game(layout, game.layout) or hint
        raise InputError(f"it was {made} {layout}, not {game.layout}{hint}")


def check_rules(own: Mapping[str, Any], game: GameSpec, rules: object, made: str) -> None:
    """Refuse `rules` for a file that plays only under its `own`. `made` is "solved", say."""
    played = game if rules == game.rules else game.with_rules(rules)
    if reasons := "; ".join(rule_differences(own, played)):
        raise InputError(f"it was {made} under other rules ({reasons}); make a file for these")


def players_of(game: GameSpec) -> Players:
    return plugin_of(game).players() or Players(game)
