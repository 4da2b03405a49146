"""Training an agent: in self-play, across a range of rules, or against given opponents."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from duwang_agents.origins import game_for
from duwang_agents.program_agent import is_program
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import naming, whole_number
from duwang_env.core.files import PathLike, read_mapping
from duwang_env.core.user_code import is_import
from duwang_env.registry import GameLike
from duwang_training.arena.guarded import StrictAgent
from duwang_training.ppo.learner import RangeData
from duwang_training.ppo.run import Run, TrainResult, has_checkpoint
from duwang_training.ppo.run_state import company_of, main_figure, worded
from duwang_training.ppo.settings import SettingsLike, changed
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.keeping import write_keeping
from duwang_training.reports.results import Result
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

if TYPE_CHECKING:
    from stable_baselines3.common.callbacks import BaseCallback

    from duwang_training.ppo.own_network import NetworkLike

MOST_SEEDS, MOST_OPPONENTS = 100, 64


@dataclass(frozen=True, kw_only=True)
class SeedsResult(Result):
    """The result of `train` with `seeds`.

    Attributes:
        runs: A `TrainResult` for each seed, from `seed` upwards.
        score: The mean of their last evaluations. Its interval covers the luck of training.
        mean_reward: Likewise.
        win_rate: Likewise, or None in a cooperative game.
    """

    FORMAT = "duwang-training-seeds/1"

    runs: list[TrainResult]
    score: Estimate
    mean_reward: Estimate | None
    win_rate: Estimate | None

    @classmethod
    def _of(cls, runs: list[TrainResult]) -> Self:
        ends = [run.curve[-1] for run in runs]

        def over_seeds(name: str, *bounds: float) -> Estimate:
            return SeedEstimate.over([getattr(end, name) for end in ends], *bounds).interval()

        return cls(
            game=runs[0].game,
            seed=runs[0].seed,
            mismatches=runs[0].mismatches,
            runs=runs,
            score=over_seeds("score", 0, 1),
            mean_reward=over_seeds("mean_reward") if all(end.mean_reward for end in ends) else None,
            win_rate=over_seeds("win_rate", 0, 1) if all(end.win_rate for end in ends) else None,
        )

    def __str__(self) -> str:
        name = main_figure([point for run in self.runs for point in run.curve])
        company = company_of(self.game, self.runs[0].evaluated_against)
        lines = [f"{name} {company}: {worded(self.win_rate, self.mean_reward)[name]}"]
        for run in self.runs:
            figure = worded(run.curve[-1].win_rate, run.curve[-1].mean_reward)[name]
            lines.append(f"  seed {run.seed}: {figure}  {run.agent}")
        return "\n".join(lines)


def train(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    game: GameLike | None = None,
    rules: object = None,
    settings: SettingsLike = None,
    start: PathLike | None = None,
    opponent: AgentLike | Sequence[AgentLike] | None = None,
    vary: RangeData | PathLike | None = None,
    network: "NetworkLike | None" = None,
    callbacks: "BaseCallback | Sequence[BaseCallback] | None" = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    exact: bool = False,
    progress: bool = False,
) -> TrainResult | SeedsResult:
    """Train an agent by PPO: by default from nothing, in self-play.

    Args:
        out: A new or empty folder for the run. By default, one under `runs/`.
        minutes: How long to train: by default 3 minutes, or 20 for Kingdom War.
        steps: Train for this many decisions instead. A seed then repeats the run.
        seed: Of the whole run; 0 by default.
        seeds: Make this many runs, from 2 to 100, one after another. Each has the whole budget,
            and a folder of its own in `out`.
        game: Anything that `duwang_env.load_game` takes. By default, the game and rules of the
            resumed run, or of `start` and `opponent`, or else Duwang.
        rules: The game's rules, or a dict of changes from its defaults.
        settings: A `Settings`, or a dict of changes to the game's usual ones.
        start: A checkpoint or shipped agent to go on from, with gentler settings. A dict of
            `settings` may make Duwang's network larger. Kingdom War starts from `master`, unless
            `settings` give another width.
        opponent: An agent to train against in place of itself, or a list of them. The learning
            curve is against the first. A move that fails stops the run.
        vary: A file with a range of rules, or its content. Each game of ours is drawn from it.
        network: Your own `torch.nn.Module`, or a function that makes one from the sizes of an
            observation and of a mask. From a batch of observations it gives logits and values.
        callbacks: A Stable-Baselines3 callback, or a list of them.
        device: The torch device, such as "cpu", "cuda" or "auto".
        threads: The cores to use: by default all with the setting `overlap`, and otherwise one.
        resume: Go on with the run in `out`. It keeps its seed, rules, settings, range and those
            opponents that run no code. A budget given now replaces its own, and includes what is
            already spent.
        exact: Put exact exploitability on the curve. The game must be one that `solve` takes.
            The time that it takes is not counted against the budget.
        progress: Show a progress bar and each evaluation.

    Returns:
        A `TrainResult`, with the agent's file and the learning curve; or with `seeds`, a
        `SeedsResult`.

    Example:
        >>> train(steps=1, settings={"games": 64, "evaluation_deals": 10}).steps
        2048
    """
    folder = run_folder(out, "train", resume=resume)
    spec = game_for(game_sources(folder, resume, start, opponent), game, rules)
    if start is not None and network is not None:
        raise InputError("start does not go with network; load the weights into your module")

    def planned(own: Path, seed: int | None, resume: bool) -> Run:
        stack.enter_context((run := Run(own, spec, resume)).held())
        run.own_network = network is not None
        usual = run.learner.module_settings if run.own_network else None
        is_free = start is None and not (resume or run.own_network)
        origin = _usual_start(run, settings) if is_free else start
        run.plan(minutes, steps, seed, rules, settings, origin, usual)
        if not resume:
            run.state.must_lead = bool(run.start and run.learner.steps_a_trial)
        if run.state.opponent:
            raise InputError(f"{own} trains against {run.state.opponent}; resume it with exploit")
        run.state.exact |= exact
        run.keep("own_network", network is not None, "network")
        if vary is not None:
            run.keep("vary", _read_range(vary, run), "range of rules")
        run.opponents = [stack.enter_context(each) for each in _opponents(opponent, run)]
        if not run.state.vary:  # which may draw from a roster
            run.game.notice_unused_rules()
        if run.state.vary and (run.opponents or network is not None):
            raise InputError("vary needs self-play by our own network, which is told the rules")
        return run

    options = device, threads, progress, network, _listed(callbacks)
    with contextlib.ExitStack() as stack:
        if seeds is None:
            if resume and _seed_folders(folder):
                raise InputError(f"{folder} holds several runs; resume it with the same seeds")
            return planned(folder, seed, resume).train(*options)
        count, made = whole_number("seeds", seeds, 2, MOST_SEEDS), _seed_folders(folder)
        # A run that stopped before its first checkpoint is begun again, if this says how.
        again = _stopped_at_once(folder) and (not resume or (minutes, steps) != (None, None))
        resume = resume and not again
        first = whole_number("seed", min(made, default=0) if seed is None else seed, 0)
        if resume or again:
            stack.enter_context(claimed(folder, resume=True))
        runs: list[Run] = []
        for number in range(first, first + count):
            own = folder / f"seed-{number}"
            if resume and runs and not has_checkpoint(own):
                stack.enter_context((run := Run(own, spec, False)).held())
                run.follow(runs[0], number)
            else:
                run = planned(own, number, resume)
            run.out = folder
            runs.append(run)
            # A stop may have kept a new budget from reaching the later seeds.
            run.state.set_budget(runs[0].state.budget_minutes, runs[0].state.budget_steps)
        stack.enter_context(claimed(folder, resume=resume or again))
        result = SeedsResult._of([run.train(*options) for run in runs])
        write_keeping(folder / "seeds.json", result.to_json(), _steps_in_all)
    return result


def _usual_start(run: Run, settings: SettingsLike) -> str | None:
    """A network of another width has to start from nothing."""
    learner = run.learner
    width = settings.get("width") if isinstance(settings, Mapping) else None
    resized = width is not None and changed(learner.settings, {"width": width}) != learner.settings
    return None if resized else learner.usual_start


def _listed(given: object) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    return [] if given is None else [given]


def game_sources(out: PathLike | None, resume: bool, start: object, opponent: object) -> list[Any]:
    """The files and agents that say which game a run plays, where its caller does not."""
    if resume and out is not None:
        folders = [Path(out), *_seed_folders(Path(out)).values()]
        if begun := next(filter(has_checkpoint, folders), None):
            return [begun]
    return [start, *_listed(opponent)]


def _seed_folders(folder: Path) -> dict[int, Path]:
    numbers = {each.name.removeprefix("seed-"): each for each in folder.glob("seed-*/")}
    return {int(number): each for number, each in sorted(numbers.items()) if number.isdecimal()}


def _stopped_at_once(folder: Path) -> bool:
    """Whether it holds nothing but the folders of seeds that have no checkpoint, and its lock."""
    seeds = _seed_folders(folder).values()
    if not seeds or any(map(has_checkpoint, seeds)):
        return False
    return all(each in seeds or each.name.startswith(".") for each in folder.iterdir())


def _steps_in_all(result: dict[str, Any]) -> int:
    return sum(run["steps"] for run in result["runs"])


def _read_range(vary: RangeData | PathLike, run: Run) -> dict[str, Any]:
    learner = run.learner
    if isinstance(vary, Mapping):
        return learner.checked_range(vary)
    data = read_mapping(vary)
    with naming(vary):
        return learner.checked_range(data)


def _opponents(given: object, run: Run) -> list[StrictAgent]:
    agents = [name for name, _ in run.state.pool] if given is None else _listed(given)
    if given is None:
        for name in agents:  # a run's folder may be somebody else's
            if is_program(name) or is_import(name) or name.lower().endswith(".zip"):
                raise InputError(
                    "a stored command is never run, nor any other code, so give the opponents "
                    f"again: {name}"
                )
    elif not 0 < len(agents) <= MOST_OPPONENTS:
        raise InputError(f"a pool holds 1 to {MOST_OPPONENTS} opponents, not {len(agents)}")
    opponents = [StrictAgent(each, run.game) for each in agents]
    run.keep("pool", [(each.name, each.fingerprint()) for each in opponents], "opponents")
    return opponents
