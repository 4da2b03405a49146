"""Starting or resuming a training run."""

import contextlib
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.loading import checkpoint_of
from duwang_agents.origins import OWN_NETWORK, mismatches
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.errors import notice, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, convert
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.block_jobs import can_reuse
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.curve import ITSELF, CurvePoint, company_of, goes_by_wins
from duwang_training.ppo.evaluation import Evaluator
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.opponents import OpponentPool, StrictOpponent
from duwang_training.ppo.run_state import RunState
from duwang_training.ppo.settings import Settings
from duwang_training.reports.folders import claimed
from duwang_training.reports.results import Result
from duwang_training.solver.tree import build

if TYPE_CHECKING:
    from duwang_training.ppo.algorithm import BudgetedPPO

_NO_MEMORY = "allocate memory|not enough memory|out of memory|bad_alloc"
# The first release had other defaults for these, and no field for the last.
_NEW_DEFAULTS = ("matrix_learning_rate", "clip_range", "entropy_start", "value_weight")
_FIRST_VALUE_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    """The result of `train`.

    Attributes:
        agent: The file that any tool takes as an agent. It is `checkpoint`, unless the network
            is your own.
        checkpoint: The run's file.
        steps: The decisions that it has learned from.
        curve: Its evaluations, each with `steps`, `seconds`, `mean_reward`, `score` (that reward
            on a scale from 0 to 1), `win_rate` (None in a cooperative game), and with `exact` its
            `exploitability`.
        earlier_curve: Those from before it resumed, if your own code may have changed since.
        evaluated_against: The agent that those were played against.
    """

    FORMAT = "duwang-training/1"

    agent: Path
    checkpoint: Path
    settings: Settings
    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]
    earlier_curve: list[CurvePoint]
    evaluated_against: str

    def __str__(self: Any) -> str:
        first, last = self.curve[0], self.curve[-1]
        company = company_of(self.game, self.evaluated_against)
        when = f"step {first.steps:,}" if first.steps else "the start"
        if goes_by_wins(self.curve):
            figure = f"Win rate {company}: {last.win_rate.percent()}"
            before = f"{first.win_rate.value:.1%}"
            other = last.mean_reward and f"Mean reward: {last.mean_reward.number(3)}"
        else:
            figure = f"Mean reward {company}: {last.mean_reward.number(3)}"
            before = f"{first.mean_reward.value:.3f}"
            other = last.win_rate and f"Win rate: {last.win_rate.percent()}"
        lines = [
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s",
            figure if first is last else f"{figure}, from {before} at {when}",
        ]
        if other:
            lines.append(other)
        if self.earlier_curve:
            lines.append("Earlier evaluations are left out, since they may be out of date")
        if last.exploitability is not None:
            lines.append(f"Exact exploitability: {last.exploitability:.4f}")
        return "\n".join(
            [*lines, f"{'Checkpoint' if self.agent == self.checkpoint else 'Agent'}: {self.agent}"]
        )


@contextlib.contextmanager
def _memory_explained() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch has no class of error for this.
        if isinstance(error, RuntimeError) and not re.search(_NO_MEMORY, str(error)):
            raise
        raise InputError(
            "there is not enough memory to train with these settings; start a new run with "
            "smaller games, rollout_steps, minibatch or width"
        ) from None


def _starting_point(start: PathLike, game: GameSpec) -> checkpoints.Checkpoint:
    """A network that was made without the seat in its observation gains it, with no weight."""
    checkpoint = checkpoint_of(start, game).without_optimiser()
    weights = dict(checkpoint.weights)
    for layer, (_, inputs) in players_of(game).architecture.sizes_of(weights).items():
        matrix = weights[f"{layer}.weight"]
        weights[f"{layer}.weight"] = np.pad(matrix, [(0, 0), (0, inputs - matrix.shape[1])])
    return dataclasses.replace(checkpoint, weights=weights)


def has_checkpoint(folder: Path) -> bool:
    return (folder / checkpoints.FILE_NAME).exists()


class Run:
    """Within `held`, call `plan` and then `train`. A bad request writes nothing."""

    state: RunState

    def __init__(self, folder: Path, game: GameSpec, resume: bool) -> None:
        self.folder, self.game, self._resume = folder, game, resume
        self.start: checkpoints.Checkpoint | None = None  # the weights that it goes on from
        self._claims, self.is_planned = contextlib.ExitStack(), False

    def held(self) -> contextlib.ExitStack:
        """A context that keeps other runs out of the folder, once this one has begun to use it."""
        if self._resume:
            self._claims.enter_context(claimed(self.folder, resume=True))
        return self._claims

    def plan(
        self,
        minutes: float | None,
        steps: int | None,
        seed: int | None,
        rules: Any,
        settings: Any,
        start: PathLike | None = None,
        usual: Any = None,
    ) -> None:
        """A dict of `settings` changes `usual`, or else those that suit a run with this start."""
        learner = learner_of(self.game)
        if self._resume:
            self._recall(seed, rules, settings)
            if start is not None and str(start) != self.state.started_from:
                origin = self.state.started_from or "nothing"
                raise InputError(f"that run started from {origin}, not {start}")
        else:
            usual = usual or (learner.settings if start is None else learner.start_settings)
            sizes = {}
            if start is not None:
                self.start = _starting_point(start, self.game)
                sizes = players_of(self.game).architecture.dimensions(self.start.weights)
            usual = dataclasses.replace(usual, **sizes)
            checked = learner.checked_settings({} if settings is None else settings, usual)
            # Only a dict shows that a larger network was asked for, and is not just a default.
            if learner.grows and isinstance(settings, Mapping):
                sizes = {name: max(size, getattr(checked, name)) for name, size in sizes.items()}
            for name, size in sizes.items() if isinstance(settings, Mapping) else ():
                if getattr(checked, name) != size:
                    raise InputError(
                        f"a run that starts from {start} cannot have {name} = "
                        f"{getattr(checked, name)}, since that network's is {size}"
                    )
            self.state = RunState(
                seed=whole_number("seed", 0 if seed is None else seed, 0),
                settings=dataclasses.replace(checked, **sizes),
                started_from=None if start is None else str(start),
                start_mismatches=mismatches([start], self.game),
                budget_minutes=learner.minutes,
            )
        self.state.set_budget(minutes, steps)
        self.is_planned = True

    def follow(self, other: "Run", seed: int) -> None:
        """Take another run's plan, with a seed of its own."""
        self.game, self.state = other.game, other.state.unstarted(seed)
        if self.state.started_from:
            self.start = _starting_point(self.state.started_from, self.game)
        self.is_planned = True

    def keep(self, field: str, value: Any, what: str) -> None:
        """Set a part of the plan, which a resumed run may not change."""
        if self._resume and getattr(self.state, field) != value:
            raise InputError(f"a resumed run keeps its {what}, and this is not what it began with")
        setattr(self.state, field, value)

    def _recall(self, seed: int | None, rules: Any, settings: Any) -> None:
        asked, learner = self.game, learner_of(self.game)
        if not has_checkpoint(self.folder):
            raise InputError(
                f"there is no checkpoint in {self.folder}; if a run stopped there before it "
                "saved one, repeat it without --resume"
            )
        stored = checkpoints.read(self.folder)
        if stored.environment.partition(" with content ")[0] == asked.environment:
            self.game = asked.restored(stored.training).for_stored(stored.training)
        own = stored.training.get("own_network") and stored.environment == self.game.layout
        self.start = stored if own else checkpoint_of(self.folder, self.game)
        self.state = state = convert(stored.training, RunState, "checkpoint")
        state.curve = [point.with_score(self.game) for point in state.curve]
        is_old = "value_weight" not in convert(state.settings, dict[str, Any], "checkpoint")
        state.settings = convert(state.settings, type(learner.settings), "checkpoint")
        if is_old and isinstance(state.settings, Settings):
            state.settings = dataclasses.replace(state.settings, value_weight=_FIRST_VALUE_WEIGHT)
            if isinstance(settings, Settings):  # a field that was left alone asks for nothing
                left = (n for n in _NEW_DEFAULTS if getattr(settings, n) == getattr(Settings, n))
                own = {name: getattr(state.settings, name) for name in left}
                settings = dataclasses.replace(settings, **own)
        given = settings and learner.checked_settings(settings, state.settings)
        for name, wanted, kept in (
            ("seed", seed, state.seed),
            (
                "rules",
                None if rules is None and not asked.changes() else asked.changes(),
                self.game.changes(),
            ),
            ("settings", given or None, state.settings),
        ):
            if wanted is not None and wanted != kept:
                raise InputError(f"a resumed run keeps its {name}, which is {kept}")

    def train(
        self,
        device: str,
        threads: int | None,
        progress: bool,
        opponents: Sequence[GuardedAgent] = (),
        network: Any = None,
        callbacks: Any = None,
    ) -> TrainResult:
        """Self-play, or games against `opponents`, until the budget is spent."""
        state, game = self.state, self.game
        if threads is not None:
            whole_number("threads", threads, 1, 1024)
        require("train")
        from duwang_training.ppo.algorithm import usable_device
        from duwang_training.ppo.monitor import TrainingMonitor, checked_callbacks

        torch_device, callbacks = usable_device(device), checked_callbacks(callbacks)
        finished, stale = state.finished(), self._may_have_changed(opponents)
        if finished:
            notice(
                f"the run in {self.folder} has spent its budget, with {state.steps:,} steps in "
                f"{state.seconds / 60:.1f} minutes; to train on, give a larger total as --steps "
                "or --minutes"
            )
        with self._yardstick(opponents) as yardstick:
            if stale or not finished:
                tree = build(game, progress=progress) if state.exact else None
                evaluator = Evaluator(game, state, yardstick, tree)
                with _memory_explained():
                    model = self._model(torch_device, opponents, network)
            if not finished:
                if stale:
                    state.set_figures_aside()
                self._claims.enter_context(claimed(self.folder, resume=self._resume))
                with progress_bar.bar("training", 1, shown=progress) as bar, _memory_explained():
                    monitor = TrainingMonitor(state, self.folder, evaluator, bar, opponents)
                    monitor.run(model, threads, callbacks)
            elif stale and (point := evaluator.point(model)) != state.curve[-1]:
                state.set_figures_aside()
                state.curve.append(point)
        players = [each.source or each.agent for each in opponents]
        adapted = [f"Before this training, {each}" for each in state.start_mismatches]
        return TrainResult(
            game=game,
            seed=state.seed,
            mismatches=[*adapted, *mismatches(players, game)],
            agent=self.folder / (OWN_NETWORK if state.own_network else checkpoints.FILE_NAME),
            checkpoint=self.folder / checkpoints.FILE_NAME,
            settings=state.settings,
            steps=state.steps,
            seconds=state.seconds,
            cpu_seconds=state.cpu_seconds,
            curve=state.curve,
            earlier_curve=state.earlier_curve,
            evaluated_against=yardstick.name if yardstick else ITSELF,
        )

    def _may_have_changed(self, opponents: Sequence[GuardedAgent]) -> bool:
        """Whether the stored figures may not hold, since nothing records a user's code."""
        if not self.state.curve:
            return False
        if not self.state.curve[-1].score:
            return True
        return self.state.own_network or not (self.game.fingerprint() and can_reuse(opponents))

    def _yardstick(
        self, opponents: Sequence[GuardedAgent]
    ) -> contextlib.AbstractContextManager[GuardedAgent | None]:
        """Who has the other seats in an evaluation. A team is measured with copies of itself."""
        if opponents:
            first = opponents[0]  # one that follows its games must not be reset in the middle
            remembers = first.wants_ids or first.wants_events
            return contextlib.nullcontext(first.copy(1) if remembers else first)
        if self.game.cooperative:
            return contextlib.nullcontext()
        return StrictOpponent(learner_of(self.game).yardstick, self.game)

    def _model(self, device: Any, opponents: Sequence[GuardedAgent], network: Any) -> "BudgetedPPO":
        state, learner = self.state, learner_of(self.game)
        # A resumed run deals new games, not the ones that it began with.
        given = state.settings, derive(state.seed, "from step", state.steps), device, state.progress
        opponent = OpponentPool(opponents) if opponents else None
        if network is not None:
            model = learner.own_model(*given, opponent, network)
        elif state.vary:
            model = learner.varied_model(*given, state.vary)
        else:
            model = learner.model(*given, opponent)
        if self.start:
            model.restore(self.start)
        return model
