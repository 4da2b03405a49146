"""Train an agent from nothing, measure the game with it, and write the report."""

from dataclasses import dataclass
from pathlib import Path

from duwang_env.core.files import PathLike, write_atomically
from duwang_env.duwang.rules import Rules
from duwang_training.arena.scoring import deals_for
from duwang_training.games.duwang.findings import Finding, findings
from duwang_training.games.duwang.measure import MATCHES, Measurements, measure
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.run import TrainResult, train
from duwang_training.ppo.settings import Settings
from duwang_training.reports.folders import run_folder
from duwang_training.reports.results import Result

DEFAULT_MINUTES = 4.0
DEFAULT_GAMES = 10_000


@dataclass(frozen=True, kw_only=True)
class StudyResult(Measurements, Result):
    FORMAT = "duwang-study/1"

    findings: list[Finding]
    training: TrainResult
    report: Path

    def __str__(self) -> str:
        lines = [f"- {finding.claim} {finding.evidence}" for finding in self.findings]
        files = [f"Report:  {self.report}", f"Figures: {self.report.with_suffix('.json')}"]
        return "\n".join([*lines, "", *files, f"Agent:   {self.training.checkpoint}"])


def study(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    games: int = DEFAULT_GAMES,
    seed: int | None = None,
    rules: Rules | None = None,
    settings: Settings | None = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> StudyResult:
    """Train as `train` does (4 minutes by default), then play `games` games for each figure.

    The folder `out` gets report.html, report.json and the agent's checkpoint.
    """
    deals = deals_for(games)
    if minutes is None and steps is None and not resume:
        minutes = DEFAULT_MINUTES
    trained = train(
        run_folder(out, "study", resume=resume),
        minutes=minutes,
        steps=steps,
        seed=seed,
        rules=rules,
        settings=settings,
        device=device,
        threads=threads,
        resume=resume,
        progress=progress,
    )
    with progress_bar.bar("measuring", MATCHES * deals, shown=progress) as bar:
        figures = measure(trained.checkpoint, trained.rules, trained.seed, deals, bar.advance)
    result = StudyResult(
        game=trained.game,
        seed=trained.seed,
        findings=findings(figures),
        training=trained,
        report=trained.checkpoint.with_name("report.html"),
        **vars(figures),
    )
    write_atomically(result.report.with_suffix(".json"), result.to_json())

    from duwang_training.games.duwang.page import page  # needs the extra that `train` asked for

    write_atomically(result.report, page(result))
    return result
