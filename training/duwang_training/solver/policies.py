"""Between agents and trees: an agent's policy at each information set, and the reverse."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from duwang_agents.players import players_of
from duwang_agents.strategy import (
    Strategy,
    after_playing,
    after_seeing,
    memory_keys,
    observation_keys,
)
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import describe
from duwang_training.jobs.progress import ProgressBar
from duwang_training.solver.cfr import measure, normalised, plan_of
from duwang_training.solver.tree import InformationSets, Tree

_MEMORY = ("game_ids", "events")
_BATCH, _FIRST_BATCH = 2048, 32  # a small first one soon shows that a slow agent is random
_REPEATED_ANSWERS, _MOST_REPEATS = 2048, 256  # a small batch is asked more often than twice
_SPOT_CHECKS, _MOST_ERRORS = 1024, 6  # moves, and the standard errors by which they may be odd
_SLACK = 1e-3  # on probabilities that should sum to 1


class _RandomAgentError(InputError):
    pass


def _memories(own: InformationSets, game: GameSpec) -> np.ndarray:
    """What a `RememberingAgent` remembers at each of a seat's information sets."""
    seen, (sets, actions) = game.checked_observations(own.observations), own.sequences()
    above = np.append(-1, sets)[own.parents]  # each set's previous one
    memories, level = np.zeros(len(above), np.uint64), np.flatnonzero(above < 0)
    while len(level):
        memories[level] = after_seeing(memories[level], seen[own.views[level]])
        level = np.flatnonzero(np.isin(above, level))
        memories[level] = after_playing(memories[above[level]], actions[own.parents[level] - 1])
    return memories


def keys_of(own: InformationSets, game: GameSpec, by_memory: bool) -> list[np.ndarray]:
    """The keys that a strategy made for `game` has for each of a seat's information sets. Any but
    the first serve when a restriction has changed the legal moves."""
    if by_memory:
        memories = _memories(own, game)
        return [memory_keys(memories, own.masks[own.views]), memories]
    if players_of(game).strategy_agent():
        return [own.keys]
    return [observation_keys(game.checked_observations(own.observations), own.masks)[own.views]]


def strategy_of(tree: Tree, policies: list[np.ndarray], by_memory: bool = False) -> Strategy:
    """Information sets that look alike to an agent all get the policy of one of them."""
    keys, tables = [], []
    for seat, policy in zip(tree.seats, policies, strict=True):
        shape, choice = (len(seat.keys), len(tree.game.action_names)), seat.sizes > 1
        table = sparse.csr_array((policy[1:], seat.sequences()), shape)[choice]
        for each in keys_of(seat, tree.game, by_memory):
            keys.append(each[choice])
            tables.append(table)
    distinct, order = np.unique(np.concatenate(keys), return_index=True)
    return Strategy(tree.game.changes(), distinct, sparse.vstack(tables, "csr")[order], by_memory)


def as_played(tree: Tree, strategy: Strategy) -> tuple[float, tuple[float, float]]:
    """The value and the best responses of a strategy, as its agent plays it."""
    played = [looked_up(tree, seat, strategy, tree.game) for seat in (0, 1)]
    return measure(tree, list(map(plan_of, tree.seats, played)))


def strategy_in(driver: AgentDriver) -> Strategy | None:
    """The table of an agent that plays a solved strategy."""
    found = getattr(driver.agent, "strategy", None)
    return found if isinstance(found, Strategy) and driver.traits.trusted else None


def policies_of(
    tree: Tree, driver: AgentDriver, seed: int, bar: ProgressBar | None = None
) -> list[np.ndarray]:
    """An agent's policy in each seat. One with memory is asked only where its own play can lead,
    and is taken to play uniformly elsewhere."""
    agent = driver.agent
    if strategy := strategy_in(driver):
        driver.reset(seed)
        return [looked_up(tree, seat, strategy, agent.game) for seat in (0, 1)]

    def ask(method: str) -> list[np.ndarray]:
        return list(map(_Interview(tree, driver, method, seed, bar).policy, (0, 1)))

    states_odds = callable(getattr(agent, "probabilities", None))
    # A trusted agent samples the odds that it states. Another's `act` may know more.
    if states_odds and (
        driver.traits.trusted or _memory(agent.probabilities) >= _memory(agent.act)
    ):
        return ask("probabilities")
    try:
        return ask("act")
    except _RandomAgentError:
        if not states_odds or driver.wants_events:
            raise
        return ask("probabilities")


def _memory(method: Callable[..., object]) -> set[str]:
    return set(_MEMORY) & set(inspect.signature(method).parameters)


def looked_up(tree: Tree, seat: int, strategy: Strategy, game: GameSpec) -> np.ndarray:
    """The policy of a strategy that was made for `game`."""
    own, policy = tree.seats[seat], [np.ones(1)]
    keys = keys_of(own, game, strategy.by_memory)[0]
    for first in range(0, len(keys), _BATCH):
        masks = own.masks[own.views[first : first + _BATCH]]
        policy.append(strategy.probabilities(keys[first : first + _BATCH], masks)[masks])
    return np.concatenate(policy)


def _batches(items: np.ndarray) -> list[np.ndarray]:
    return np.split(items, range(_FIRST_BATCH, len(items), _BATCH)) if len(items) else []


class _Interview:
    """Puts questions to one method of an agent: `probabilities` or `act`."""

    def __init__(
        self, tree: Tree, driver: AgentDriver, method: str, seed: int, bar: ProgressBar | None
    ) -> None:
        self._tree, self._driver, self._method, self._seed = tree, driver, method, seed
        self._memory = _memory(getattr(driver.agent, method))
        self._bar, self._resets, self._games, self._asked = bar, 0, 0, 0

    def policy(self, seat: int) -> np.ndarray:
        own = self._tree.seats[seat]
        if self._memory:
            return self._with_memory(seat)
        odds = np.zeros(own.masks.shape)
        for views in _batches(np.arange(len(odds))):
            odds[views] = self._checked(seat, views[None], np.empty((1, len(views)), object))
        if self._method == "probabilities" and not self._driver.traits.trusted and len(odds):
            self._check_played(seat, odds)
        return own.spread(odds)

    def _check_played(self, seat: int, odds: np.ndarray) -> None:
        """The moves of `act` must be as likely as moves drawn from `odds` are, and no likelier."""
        views = np.random.default_rng(0).integers(len(odds), size=(1, _SPOT_CHECKS))
        asked = _Interview(self._tree, self._driver, "act", self._seed, None)
        moves, stated = asked._play(seat, views, np.empty(views.shape, object)), odds[views[0]]
        means = (stated**2).sum(axis=1)
        variance = max(((stated**3).sum(axis=1) - means**2).sum(), 1)
        if abs(stated[moves].sum() - means.sum()) > _MOST_ERRORS * variance**0.5:
            raise InputError(f"{self._driver.name}.act does not play by its probabilities")

    def _with_memory(self, seat: int) -> np.ndarray:
        """Memory cannot be copied, so each question is the end of a game told from its start."""
        own = self._tree.seats[seat]
        above = np.append(-1, own.sequences()[0])[own.parents]  # each set's previous one
        weights, news = np.zeros(own.starts[-1]), np.empty(len(above), object)
        level = np.flatnonzero(own.parents == 0)
        while len(level):
            reached = np.zeros(len(weights), np.bool_)
            for sets in _batches(level):
                if "events" in self._memory:
                    news[sets] = np.fromiter(self._news(seat, sets), object)
                story = [sets]
                while above[story[0][0]] >= 0:
                    story.insert(0, above[story[0]])
                odds = self._checked(seat, own.views[story], news[story])
                rows, actions = np.nonzero(own.masks[own.views[sets]])
                offsets = np.arange(len(rows)) - np.searchsorted(rows, rows)
                sequences = own.starts[sets[rows]] + offsets
                weights[sequences] = odds[rows, actions]
                reached[sequences] = odds[rows, actions] > 0
            level = np.flatnonzero(reached[own.parents])
        return normalised(own, weights)

    def _news(self, seat: int, sets: np.ndarray) -> list[list[Any]]:
        """What the seat has seen at each information set since its previous one."""
        steps = list(self._tree.replay(self._tree.seats[seat].examples[sets]))
        news: list[list[Any]] = [[] for _ in sets]
        told = np.zeros(len(sets), np.bool_)
        for nodes, rows, places, arrived in reversed(steps):
            told[places[(nodes.movers[rows] == seat) & ~arrived]] = True
            new = ~told[places]
            for row, place in zip(rows[new].tolist(), places[new].tolist(), strict=True):
                news[place][:0] = nodes.events(row, seat)
        return news

    def _checked(self, seat: int, views: np.ndarray, news: np.ndarray) -> np.ndarray:
        """The odds at the end of some games. Moves must not change with the seed, id or order."""
        odds, games = self._play(seat, views, news), views.shape[1]
        repeats = min(max(_REPEATED_ANSWERS // games, 1), _MOST_REPEATS)
        for repeat in range(repeats if self._method == "act" else 0):
            order = np.random.default_rng(repeat).permutation(games)
            again = self._play(seat, views[:, order], news[:, order])
            if not np.array_equal(again, odds[order]):
                wanted = ", ".join(["observations", "action_masks", *sorted(self._memory)[::-1]])
                raise _RandomAgentError(
                    f"{self._driver.name} plays at random: it made different moves in the same "
                    f"situation. To be measured exactly it needs probabilities({wanted})"
                )
        self._asked += games
        if self._bar:
            self._bar.move_to(seat / 2, f"{self._asked:,} situations")
        return odds

    def _play(self, seat: int, views: np.ndarray, news: np.ndarray) -> np.ndarray:
        """Show the agent new games, with a row of `views` for each decision in turn."""
        own, driver = self._tree.seats[seat], self._driver
        ids = self._games + np.arange(views.shape[1])
        self._games, self._resets = self._games + len(ids), self._resets + 1
        try:
            driver.reset(derive(self._seed, "exact", self._resets))
            for step, shown in enumerate(views):
                extras: dict[str, Any] = (
                    {"game_ids": ids.copy()} if "game_ids" in self._memory else {}
                )
                if "events" in self._memory:
                    extras["events"] = list(map(list, news[step]))
                if driver.traits.reads_views:
                    extras |= {"seats": [seat] * len(ids), "views": [None] * len(ids)}
                odds = self._answer(own.observations[shown], own.masks[shown], extras)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{driver.name} {describe(error)}") from error
        return odds

    def _answer(self, seen: np.ndarray, legal: np.ndarray, extras: dict[str, Any]) -> np.ndarray:
        driver, masks = self._driver, legal.astype(np.int8)
        if self._method == "act":
            return driver._ask(seen, masks, extras)[:, None] == np.arange(masks.shape[1])
        odds = np.asarray(driver.agent.probabilities(seen, masks, **extras), np.float64)
        if odds.shape != legal.shape:
            raise InputError(
                f"{driver.name}.probabilities must give shape {legal.shape}, not {odds.shape}"
            )
        totals = (odds * legal).sum(axis=1, keepdims=True)
        if not ((odds >= 0).all() and (abs(totals - 1) < _SLACK).all()):
            raise InputError(
                f"{driver.name}.probabilities must give numbers that are not negative, and that "
                "sum to 1 over the legal actions"
            )
        return odds * legal / totals
