"""The search for the smallest change of rules that meets a set of goals."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from duwang_training.lab.figures import stalls
from duwang_training.lab.game import Setting, Value
from duwang_training.lab.goals import Goals
from duwang_training.lab.rule_model import RuleModel, numeric_fields
from duwang_training.stats.intervals import Estimate

AT_ONCE = 4  # trials; fixed, so that the search does not depend on the number of workers
SCREEN_NARROWING = 0.2  # the confirming interval's width beside a screening trial's, roughly
_LEAST_CHANCE = 0.05
_EXACT_WIDTH = 1e-3  # of an interval that is only a solver's remaining gap
_MODEL_NARROWING = 0.5  # a model aims further inside a goal, since it is only roughly right
_MODEL_STEPS, _MODEL_VALUES = 40, 16  # the most in one descent, and of one field at each step
_MISS_WEIGHT = 10  # missing by a goal's whole width counts as much as changing ten fields


@dataclass(frozen=True)
class RuleTrial:
    changes: Setting
    size: float
    shortfall: float
    chance: float  # roughly, of being confirmed
    metrics: dict[str, Estimate | None]
    stalling: bool

    def loss(self) -> float:
        return _MISS_WEIGHT * self.shortfall + self.size

    def nearness(self) -> tuple[float, float]:
        return self.shortfall, self.size


def _distance(new: Value, old: Value | None) -> float:
    """From 0 to 1. For text, such as two decks, it is the share of words that only one has."""
    if isinstance(new, int | float) and isinstance(old, int | float):
        scale = max(abs(new), abs(old)) if old else 1 + abs(new)  # from 0, further is still more
        return min(abs(new - old) / scale, 1)
    ours, theirs = set(str(new).split()), set(str(old).split())
    return len(ours ^ theirs) / len(ours | theirs)


def _size(changes: Setting, goals: Goals) -> float:
    """Each changed field counts 1, and up to ½ more by how far it moved."""
    return sum(1 + _distance(new, goals.present[name]) / 2 for name, new in changes.items())


def _surely_meets(trial: RuleTrial, goals: Goals) -> bool:
    """As in a solved game, where no later stage can find other figures."""
    exact = all(each and each.high - each.low < _EXACT_WIDTH for each in trial.metrics.values())
    return exact and not goals.shortfall(trial.metrics)


def judged(
    changes: Setting,
    goals: Goals,
    figures: Mapping[str, Estimate | None],
    narrowing: float = SCREEN_NARROWING,
) -> RuleTrial:
    """A trial is too small for its interval to fit a narrow goal, so its value is judged instead,
    against a goal narrowed by the room that the confirming interval will need, which is
    `narrowing` times as wide.
    """
    metrics, shortfall, chance = {name: figures.get(name) for name in goals.by_metric}, 0.0, 1.0
    for name, goal in goals.by_metric.items():
        if (found := metrics[name]) is None:
            shortfall, chance = shortfall + goal.shortfall(None), 0
            continue
        value, reach = found.value, (found.high - found.low) / 2
        room = reach * narrowing
        shortfall += goal.shortfall(Estimate(value, value - room, value + room))
        chance *= goal.chance(value, reach / 1.96, room)
    return RuleTrial(changes, _size(changes, goals), shortfall, chance, metrics, stalls(figures))


def ranked(finalists: Iterable[RuleTrial]) -> list[RuleTrial]:
    """First the smallest of those about as likely to be confirmed as any, then the nearest.

    Taking the nearest outright would let luck choose among several that meet the goals.
    """
    by_nearness = sorted(finalists, key=RuleTrial.nearness)
    enough = max(_LEAST_CHANCE, *(each.chance / 2 for each in by_nearness))
    likely = sorted((each for each in by_nearness if each.chance >= enough), key=lambda t: t.size)
    return likely + [each for each in by_nearness if each.chance < enough]


def worth_confirming(finalists: Sequence[RuleTrial]) -> list[RuleTrial]:
    """The first, and the likeliest other in case it misses.

    A whole interval fits by luck at most 2.5% of the time, so two tries keep that within 5%.
    """
    first, *others = finalists
    likely = [each for each in others if each.chance >= _LEAST_CHANCE]
    return [first, *sorted(likely, key=lambda each: -each.chance)[:1]]


def _neighbours(trial: RuleTrial, goals: Goals) -> Iterator[Setting]:
    """Each change undone, then each moved a step; and if a goal is missed, each new change."""
    changes, stepped, added = trial.changes, [], []
    for name, values in goals.search.items():
        if name in changes:
            yield {other: value for other, value in changes.items() if other != name}
            at = values.index(changes[name])
            stepped += [{name: value} for value in values[max(at - 1, 0) : at + 2]]
        elif trial.shortfall:
            added += [{name: values[0]}, {name: values[-1]}]
    yield from (changes | each for each in stepped + added)


def _predicted(leaders: Sequence[RuleTrial], goals: Goals) -> Iterator[Setting]:
    """From each leader, the best variant that a model of the trials leads to."""
    trials = [
        (each.changes, found, 1 / (1 + each.shortfall))  # far from the goals, it may be untrue
        for each in leaders
        if len(found := {n: v for n, v in each.metrics.items() if v}) == len(goals.by_metric)
    ]
    if not 0 < len(numeric_fields(goals)) < len(trials):
        return
    model = RuleModel(goals, trials)

    def loss(changes: Setting) -> float:
        return judged(changes, goals, model.metrics(changes), _MODEL_NARROWING).loss()

    def moves(changes: Setting) -> Iterator[Setting]:
        for name in model.fields:
            values = goals.search[name]
            yield {other: value for other, value in changes.items() if other != name}
            yield from (changes | {name: v} for v in values[:: len(values) // _MODEL_VALUES + 1])

    for leader in leaders[: 2 * AT_ONCE]:
        best = leader.changes
        for _ in range(_MODEL_STEPS):
            before, best = best, min([best, *moves(best)], key=loss)
            if best is before:
                break
        yield best


def _every_variant(goals: Goals) -> Iterator[Setting]:
    choices = ([{}, *({name: each} for each in values)] for name, values in goals.search.items())
    for chosen in itertools.product(*choices):
        yield {name: value for change in chosen for name, value in change.items()}


def _key(changes: Setting) -> frozenset[tuple[str, Value]]:
    return frozenset(changes.items())


def search(
    goals: Goals,
    measure: Callable[[Sequence[Setting]], list[RuleTrial]],
    allowed: Callable[[Setting], bool],
    trials: int,
    seed: int,
) -> list[RuleTrial]:
    """Up to `trials` distinct variants that are `allowed`, the best first.

    If there are more, Optuna explores with half of them. The rest go where a model of the trials
    points, or take small steps from the best so far. Once a variant surely meets the goals, only
    smaller ones are tried.
    """
    tried: dict[object, RuleTrial] = {}
    size_to_beat = math.inf

    def attempt(variants: Iterable[Setting], most: int) -> bool:
        nonlocal size_to_beat
        distinct = {_key(each): each for each in variants}
        untried = (each for key, each in distinct.items() if key not in tried)
        useful = (each for each in untried if _size(each, goals) < size_to_beat and allowed(each))
        new = list(itertools.islice(useful, min(most - len(tried), AT_ONCE)))
        for trial in measure(new):
            tried[_key(trial.changes)] = trial
            if _surely_meets(trial, goals):
                size_to_beat = min(size_to_beat, trial.size)
        return bool(new)

    if goals.variants() <= trials:
        every = sorted(_every_variant(goals), key=lambda each: _size(each, goals))
        for at in range(0, len(every), AT_ONCE):
            attempt(every[at : at + AT_ONCE], trials)
        return sorted(tried.values(), key=RuleTrial.loss)
    import optuna  # of the train extra

    def suggested(trial: optuna.Trial) -> Setting:
        """Whether a field changes is a choice of its own, which favours changing few."""
        return {
            name: values[trial.suggest_int(name, 0, len(values) - 1)]
            for name, values in goals.search.items()
            if trial.suggest_categorical(f"change {name}", [False, True])
        }

    explored, verbosity = max(trials // 2, 1), optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        sampler = optuna.samplers.TPESampler(
            seed=seed % 2**32, n_startup_trials=explored // 2, constant_liar=True
        )
        study = optuna.create_study(sampler=sampler)
        study.enqueue_trial({f"change {name}": False for name in goals.search})
        while len(tried) < explored and len(study.trials) < 10 * explored:
            asked = [study.ask() for _ in range(AT_ONCE)]
            attempt(variants := list(map(suggested, asked)), explored)
            for trial, changes in zip(asked, variants, strict=True):
                if _key(changes) in tried:
                    study.tell(trial, tried[_key(changes)].loss())
                else:
                    study.tell(trial, state=optuna.trial.TrialState.PRUNED)
    finally:
        optuna.logging.set_verbosity(verbosity)
    while len(tried) < trials:
        leaders = sorted(tried.values(), key=RuleTrial.loss)
        missed = leaders and leaders[0].shortfall
        steps = (each for one in leaders for each in _neighbours(one, goals))
        predicted = _predicted(leaders, goals) if missed else ()
        if not attempt(itertools.chain(predicted, steps), trials):
            break
    return sorted(tried.values(), key=RuleTrial.loss)
