"""The search for the smallest change of rules that meets a set of goals."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import optuna

from duwang_env import InputError
from duwang_training.lab.figures import stalls
from duwang_training.lab.game_lab import Value, changed
from duwang_training.lab.goals import Goals
from duwang_training.stats.intervals import Estimate

AT_ONCE = 4  # trials; fixed, so that the search does not depend on the number of workers
_SCREEN_NARROWING = 0.2  # the confirming interval's width beside a screening trial's, roughly
_LEAST_CHANCE = 0.05
_MISS_WEIGHT = 10  # missing by a goal's whole width counts as much as changing ten fields

Rules = Any  # a game's `GameConfig`
Metrics = dict[str, Estimate | None]
Attempt = Callable[[Sequence[Rules], int], None]
Measure = Callable[[Sequence[Rules]], list[Metrics]]


@dataclass(frozen=True)
class Trial:
    changes: dict[str, Value]
    size: float
    shortfall: float
    chance: float  # roughly, of being confirmed
    metrics: Metrics
    stalling: bool

    def loss(self) -> float:
        return _MISS_WEIGHT * self.shortfall + self.size

    def nearness(self) -> tuple[float, float]:
        return self.shortfall, self.size

    def rules(self, base: Rules) -> Rules:
        return changed(base, self.changes)


def changes_from(base: Rules, rules: Rules) -> dict[str, Value]:
    return {name: value for name, value in vars(rules).items() if value != getattr(base, name)}


def _distance(new: Any, old: Any) -> float:
    """From 0 to 1. For text, such as two decks, it is the share of words that only one has."""
    if isinstance(new, str):
        ours, theirs = set(new.split()), set(old.split())
        return len(ours ^ theirs) / len(ours | theirs)
    return abs(new - old) / max(new, old)


def judged(
    base: Rules, rules: Rules, goals: Goals, metrics: Metrics, narrowing: float = _SCREEN_NARROWING
) -> Trial:
    """Each changed field counts 1, and up to ½ more by how far it moved.

    A trial is too small for its interval to fit a narrow goal, so its value is judged instead,
    against a goal narrowed by the room that the confirming interval will need, which is
    `narrowing` times as wide.
    """
    changes, shortfall, chance = changes_from(base, rules), 0.0, 1.0
    size = sum(1 + _distance(new, getattr(base, name)) / 2 for name, new in changes.items())
    for name, goal in goals.by_metric.items():
        if (found := metrics[name]) is None:
            shortfall, chance = shortfall + goal.shortfall(None), 0
            continue
        value, reach = found.value, (found.high - found.low) / 2
        room = reach * narrowing
        shortfall += goal.shortfall(Estimate(value, value - room, value + room))
        chance *= goal.chance(value, reach / 1.96, room)
    wanted = {name: metrics[name] for name in goals.by_metric}
    return Trial(changes, size, shortfall, chance, wanted, stalls(metrics))


def ranked(finalists: Iterable[Trial]) -> list[Trial]:
    """First the smallest of those about as likely to be confirmed as any, then the nearest.

    Taking the nearest outright would let luck choose among several that meet the goals.
    """
    by_nearness = sorted(finalists, key=Trial.nearness)
    enough = max(_LEAST_CHANCE, *(each.chance / 2 for each in by_nearness))
    likely = sorted((each for each in by_nearness if each.chance >= enough), key=lambda t: t.size)
    return likely + [each for each in by_nearness if each.chance < enough]


def worth_confirming(finalists: Sequence[Trial]) -> list[Trial]:
    """The first, and the likeliest other in case it misses.

    A whole interval fits by luck at most 2.5% of the time, so two tries keep that within 5%.
    """
    first, *others = finalists
    likely = [each for each in others if each.chance >= _LEAST_CHANCE]
    return [first, *sorted(likely, key=lambda each: -each.chance)[:1]]


def _suggest(trial: optuna.Trial, base: Rules, goals: Goals) -> Rules | None:
    """Whether a field changes is a choice of its own, which favours changing few."""
    changes = {
        name: values[trial.suggest_int(name, 0, len(values) - 1)]
        for name, values in goals.search.items()
        if trial.suggest_categorical(f"change {name}", [False, True])
    }
    try:
        return changed(base, changes)
    except InputError:  # such as a hand above the hand limit
        return None


def _neighbours(base: Rules, goals: Goals, trial: Trial) -> Iterator[Rules]:
    """Each change undone, then each moved a step; and if a goal is missed, each new change."""
    undone = [(name, getattr(base, name)) for name in trial.changes]
    stepped, added = [], []
    for name, values in goals.search.items():
        if name in trial.changes:
            at = values.index(trial.changes[name])
            stepped += [(name, value) for value in values[max(at - 1, 0) : at + 2]]
        elif trial.shortfall:
            added += [(name, values[0]), (name, values[-1])]
    for name, value in undone + stepped + added:
        with contextlib.suppress(InputError):
            yield changed(base, trial.changes | {name: value})


def _explore(
    base: Rules, goals: Goals, attempt: Attempt, tried: dict[Rules, Trial], most: int, seed: int
) -> None:
    sampler = optuna.samplers.TPESampler(
        seed=seed % 2**32, n_startup_trials=most // 2, constant_liar=True
    )
    study = optuna.create_study(sampler=sampler)
    study.enqueue_trial({f"change {name}": False for name in goals.search})
    while len(tried) < most and len(study.trials) < 10 * most:
        asked = [study.ask() for _ in range(AT_ONCE)]
        variants = [_suggest(trial, base, goals) for trial in asked]
        attempt([each for each in variants if each], most)
        for trial, rules in zip(asked, variants, strict=True):
            if rules in tried:
                study.tell(trial, tried[rules].loss())
            else:
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def search(
    base: Rules,
    goals: Goals,
    measure: Measure,
    trials: int,
    seed: int,
    allowed: Callable[[Rules], bool] = lambda rules: True,
) -> list[Trial]:
    """Up to `trials` distinct variants that are `allowed`, the best first.

    Optuna explores with half of them, and the rest take small steps from the best so far.
    """
    tried: dict[Rules, Trial] = {}

    def untried(variants: Iterable[Rules]) -> Iterator[Rules]:
        return (each for each in dict.fromkeys(variants) if each not in tried and allowed(each))

    def attempt(variants: Sequence[Rules], most: int) -> None:
        new = list(untried(variants))[: most - len(tried)]
        for rules, metrics in zip(new, measure(new), strict=True):
            tried[rules] = judged(base, rules, goals, metrics)

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        _explore(base, goals, attempt, tried, max(trials // 2, 1), seed)
    finally:
        optuna.logging.set_verbosity(verbosity)
    while len(tried) < trials:
        leaders = sorted(tried.values(), key=Trial.loss)
        near = (each for leader in leaders for each in _neighbours(base, goals, leader))
        if not (steps := list(itertools.islice(untried(near), AT_ONCE))):
            break
        attempt(steps, trials)
    return sorted(tried.values(), key=Trial.loss)
