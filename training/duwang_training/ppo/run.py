"""Starting or resuming a training run."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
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
from duwang_training.arena.guarded import FaultCounts, GuardedAgent, StrictAgent
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.learner import Learner, learner_of
from duwang_training.ppo.run_state import CurvePoint, RunState, company_of, main_figure, worded
from duwang_training.ppo.settings import Settings, SettingsLike, changed
from duwang_training.reports.folders import claimed
from duwang_training.reports.results import Result
from duwang_training.solver.tree import build
from duwang_training.stats.intervals import Estimate

if TYPE_CHECKING:
    from duwang_training.ppo.own_network import NetworkLike

_NO_MEMORY = "allocate memory|not enough memory|out of memory|bad_alloc"
MOST_PYTHON_GAMES = 2**16  # at once, since each is an object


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
        lead: In Kingdom War, the win rate of the new weights less that of the agent that they
            began as. Unless its interval is above 0, `agent` still plays as that did.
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
    lead: Estimate | None = None

    def __str__(self) -> str:
        first, last, name = self.curve[0], self.curve[-1], main_figure(self.curve)
        figures = worded(last.win_rate, last.mean_reward)
        main = f"{name} {company_of(self.game, self.evaluated_against)}: {figures.pop(name)}"
        if first is not last:
            before = worded(first.win_rate, first.mean_reward)[name].partition(" (")[0]
            when = f"step {first.steps:,}" if first.steps else "the start"
            main += f", from {before} at {when}"
        lines = [f"Trained for {self.steps:,} steps in {self.seconds:.0f} s", main]
        lines += [f"{other}: {figure}" for other, figure in figures.items()]
        if self.earlier_curve:
            lines.append("Earlier evaluations are left out, since they may be out of date")
        if last.exploitability is not None:
            lines.append(f"Exact exploitability: {last.exploitability:.4f}")
        if lead := self.lead:
            points = "{:+.1f} points ({:+.1f} to {:+.1f})".format(*100 * np.array(astuple(lead)))
            lines.append(f"Lead over the agent that it began as: {points}")
            if not self.game.fingerprint():  # it has the user's code
                lines.append(
                    "That lead is with simulation of your content; the win rate is without"
                )
            if lead.low > 0:
                lines.append("So the agent now has the new weights")
            else:
                lines.append("No lead was found, so the agent is unchanged; resume to train on")
        kind = "Checkpoint" if self.agent == self.checkpoint else "Agent"
        return "\n".join([*lines, f"{kind}: {self.agent}"])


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
    return replace(checkpoint, weights=weights)


def unused_sizes(learner: Learner) -> list[str]:
    """The settings for sizes that make no difference to the game's network."""
    sizes, usual = learner.architecture.sizes, vars(learner.settings)
    names = "width", "suit_width", "depth", "filters"
    return [name for name in names if sizes(usual | {name: usual[name] + 1}) == sizes(usual)]


def has_checkpoint(folder: Path) -> bool:
    return (folder / checkpoints.FILE_NAME).exists()


class Run:
    """Within `held`, call `plan` and then `train`. A bad request writes nothing."""

    state: RunState

    def __init__(self, folder: Path, game: GameSpec, resume: bool) -> None:
        self.folder, self.game, self._resume = folder, game, resume
        self.start: checkpoints.Checkpoint | None = None  # the weights that it goes on from
        self.own_network = False
        self.opponents: Sequence[GuardedAgent] = ()  # with none, it is self-play
        self.out = folder  # what --resume is given, which for several seeds is the folder above
        self._claims = contextlib.ExitStack()

    @property
    def learner(self) -> Learner:
        learner = learner_of(self.game)
        if self.start:
            return learner.for_weights(self.start.weights)
        return learner.for_weights({}) if self.own_network else learner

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
        rules: object,
        settings: SettingsLike,
        start: PathLike | None = None,
        usual: Settings | None = None,
    ) -> None:
        """A dict of `settings` changes `usual`, or else those that suit a run with this start."""
        if self._resume:
            self._recall(seed, rules, settings)
            if start is not None and str(start) != self.state.started_from:
                origin = self.state.started_from or "nothing"
                raise InputError(f"that run started from {origin}, not {start}")
        else:
            self.start = None if start is None else _starting_point(start, self.game)
            learner = self.learner
            usual = usual or (learner.start_settings if self.start else learner.settings)
            self.state = RunState(
                seed=whole_number("seed", 0 if seed is None else seed, 0),
                settings=self._new_settings(learner, usual, settings),
                started_from=None if start is None else str(start),
                start_mismatches=mismatches([start], self.game),
                budget_minutes=learner.minutes,
            )
        self.state.set_budget(minutes, steps)

    def _new_settings(self, learner: Learner, usual: Settings, given: SettingsLike) -> Settings:
        sizes: dict[str, Any] = {}
        if self.start:
            sizes = learner.architecture.dimensions(self.start.weights)
        settings = changed(replace(usual, **sizes), given)
        if not self.game.compiled:
            whole_number("games", settings.games, 1, MOST_PYTHON_GAMES)
        for name in unused_sizes(learner):
            if getattr(settings, name) not in (getattr(usual, name), getattr(Settings, name)):
                raise InputError(f"the network for {self.game.name} has no use for {name}")
        rates = usual.matrix_learning_rate, Settings.matrix_learning_rate
        if not settings.muon and settings.matrix_learning_rate not in rates:
            raise InputError("matrix_learning_rate is Muon's, so it needs the setting muon=true")
        if not isinstance(given, Mapping):  # whose sizes may be just its defaults
            return replace(settings, **sizes)
        for name, size in sizes.items():
            asked = getattr(settings, name)
            if asked < size or (asked > size and not learner.grown):
                raise InputError(f"a run cannot have {name} = {asked} if its start's is {size}")
        return settings

    def follow(self, other: "Run", seed: int) -> None:
        """Take another run's plan, with a seed of its own."""
        self.game, self.opponents, self.own_network = other.game, other.opponents, other.own_network
        self.state = replace(other.state, seed=seed, steps=0, seconds=0.0, cpu_seconds=0.0)
        self.state.curve, self.state.earlier_curve, self.state.faults = [], [], FaultCounts()
        self.state.lead = None
        if self.state.started_from:
            self.start = _starting_point(self.state.started_from, self.game)

    def keep(self, field: str, value: object, what: str) -> None:
        """Set a part of the plan, which a resumed run may not change."""
        if self._resume and getattr(self.state, field) != value:
            raise InputError(f"a resumed run keeps its {what}, and this is not what it began with")
        setattr(self.state, field, value)

    def _recall(self, seed: int | None, rules: object, settings: SettingsLike) -> None:
        asked = self.game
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
        # A run lacks the settings that came after it, and for some the default is not what it had.
        known = vars(self.learner.settings)
        known = known | {"value_weight": 0.5, "muon": bool(stored.critic())}
        known |= {"magnet_weight": 0, "exploration": 0, "central_critic": False, "filters": 0}
        known |= convert(stored.training.get("settings"), dict[str, object], "checkpoint")
        state = self.state = convert(stored.training | {"settings": known}, RunState, "checkpoint")
        state.baseline = state.baseline or self.learner.baseline  # if it stored none
        state.curve = [point.with_score(self.game) for point in state.curve]
        if seed is not None and seed != state.seed:
            raise InputError(f"a resumed run keeps its seed, which is {state.seed}")
        if (rules is not None or asked.changes()) and asked.changes() != self.game.changes():
            raise InputError(f"a resumed run keeps its rules, which are {self.game.changes()}")
        for name, wanted in vars(changed(state.settings, settings)).items():
            if wanted != (kept := getattr(state.settings, name)):
                raise InputError(f"a resumed run keeps its settings, and its {name} is {kept}")

    def train(
        self,
        device: str,
        threads: int | None,
        progress: bool,
        network: "NetworkLike | None" = None,
        callbacks: Sequence[Any] = (),
    ) -> TrainResult:
        """Until the budget is spent."""
        state, game, learner = self.state, self.game, self.learner
        if threads is not None:
            whole_number("threads", threads, 1, 1024)
        require("train")
        from duwang_training.ppo.algorithm import PPO
        from duwang_training.ppo.monitor import BaseCallback, TrainingMonitor

        for each in callbacks:
            if not isinstance(each, BaseCallback):
                raise InputError(f"a callback must be an SB3 BaseCallback, not {each!r}")
        finished, stale = state.finished(), self._may_have_changed()
        if finished:
            notice(
                f"the run in {self.folder} has spent its budget, with {state.steps:,} steps in "
                f"{state.seconds / 60:.1f} minutes; to train on, give a larger total as --steps "
                "or --minutes"
            )
        with self._baseline() as baseline, _memory_explained():
            self.evaluated_against = baseline.name if baseline else "itself"
            if stale or not finished:
                # A resumed run deals new games, not the ones that it began with.
                seed = derive(state.seed, "from step", state.steps)
                encoding = learner.encoding(state.settings.games, seed, state.vary)
                given = learner, state.settings, seed, state.progress, encoding, self.opponents
                model = PPO(*given, network, device)
                if self.start:
                    model.policy.restore(self.start)
                tree = build(game, progress=progress) if state.exact else None
                monitor = TrainingMonitor(self, model, baseline, tree)
            if not finished:
                if stale:
                    state.set_figures_aside()
                self._claims.enter_context(claimed(self.folder, resume=self._resume))
                with progress_bar.bar("training", 1, shown=progress) as bar:
                    monitor.run(threads, callbacks, bar)
            elif stale and (point := monitor.point()) != state.curve[-1]:
                state.set_figures_aside()
                state.curve.append(point)
        players = [each.source or each.agent for each in self.opponents]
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
            evaluated_against=self.evaluated_against,
            lead=state.lead,
        )

    def _may_have_changed(self) -> bool:
        """Whether the stored figures may not hold, since nothing records a user's code."""
        curve, ours = self.state.curve, self.game.fingerprint() and can_reuse(self.opponents)
        return bool(curve) and (self.state.own_network or not ours or not curve[-1].score)

    def _baseline(self) -> contextlib.AbstractContextManager[GuardedAgent | None]:
        """Who has the other seats in an evaluation. A team is measured with copies of itself."""
        if self.opponents:
            first = self.opponents[0]  # one that follows its games must not be reset in the middle
            remembers = first.wants_ids or first.wants_events
            return contextlib.nullcontext(first.copy(1) if remembers else first)
        if self.game.cooperative:
            return contextlib.nullcontext()
        if self.state.baseline is None:
            own = self.learner.baseline
            self.state.baseline = players_of(self.game).baseline if own == "random" else own
        return StrictAgent(self.state.baseline, self.game)
