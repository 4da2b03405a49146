"""The matches that a study plays with its agent, and its page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_agents import checkpoints, load
from duwang_agents.duwang.network.agent import NetworkAgent
from duwang_agents.duwang.network.features import under_restrictions
from duwang_agents.duwang.restrictions import (
    MAIN_MECHANICS,
    RESTRICTIONS,
    RestrictedAgent,
)
from duwang_agents.duwang.rule_range import RuleRange
from duwang_env.core.files import check_format, convert, read_mapping
from duwang_env.core.seeds import derive
from duwang_training.arena.schedule import Advance
from duwang_training.arena.scoring import Score, played_score
from duwang_training.games.duwang.event_counts import CHANCES, PlayCounts
from duwang_training.games.duwang.figures import Play, describe_play
from duwang_training.games.duwang.findings import findings
from duwang_training.ppo.run import TrainResult
from duwang_training.reports import render
from duwang_training.reports.findings import UNADAPTED, Finding, bullets
from duwang_training.reports.results import Result

OPPONENTS = ("random", "heuristic")
MATCHES = len(OPPONENTS) + 1 + len(MAIN_MECHANICS)
# The agent also learns both sides of each restricted match, in this share of its games.
RANGE = RuleRange(restricted_share=0.45, mechanics=MAIN_MECHANICS).to_dict()


@dataclass(frozen=True, kw_only=True)
class Restricted(Score):
    """The restricted agent's results against its free self. The counts are of decisions."""

    bar: str  # the restriction, in words
    applied: int
    lifted: int


@dataclass(frozen=True, kw_only=True)
class StudyResult(Result):
    """The result of `study`. A match has the rates of a `MatchResult`.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`. If there are too
            few games to go by, the first says so.
        strength: The agent's matches against "random" and "heuristic".
        self_play: Its match against itself.
        play: From that match: length, damage, healing, chains, mechanics and comebacks.
        barred: Its matches against itself while kept from "links", "finishers" or "potions".
        adapted: Whether it had learned both sides of those matches. It has, unless the study
            reports on a run of `train`.
        training: The `TrainResult`, with the agent's checkpoint.
        report: The page. The JSON is beside it.
    """

    FORMAT = "duwang-study/1"

    strength: dict[str, Score]
    self_play: Score
    play: Play
    barred: dict[str, Restricted]
    adapted: bool
    findings: list[Finding]
    training: TrainResult
    report: Path

    def __str__(self) -> str:
        files = [f"Report:  {self.report}", f"Figures: {self.report.with_suffix('.json')}"]
        return "\n".join(
            [*bullets(self.findings), "", *files, f"Agent:   {self.training.checkpoint}"]
        )


def measured(
    trained: TrainResult, deals: int, advance: Advance, vary: Any = None, name: str = "report.html"
) -> StudyResult:
    """`vary` is the range that the agent was trained across, and `name` is the page's."""
    adapted = bool(vary and vary["restricted_share"]) and set(MAIN_MECHANICS) <= set(
        vary.get("mechanics") or MAIN_MECHANICS
    )
    weights = checkpoints.read(trained.checkpoint).weights
    checkpoint, counts = trained.checkpoint, PlayCounts()

    def against(agent: Any, other: Any, purpose: str, watcher: Any = None) -> Score:
        seed = derive(trained.seed, "study", purpose)
        return played_score(trained.game, [agent, other], seed, deals, watcher, advance)

    def without(mechanic: str) -> Restricted:
        told = mechanic if adapted else None
        own, free = (
            NetworkAgent(under_restrictions(weights, *each))
            for each in ((told, None), (None, told))
        )
        agent = RestrictedAgent(own, restriction := RESTRICTIONS[mechanic])
        score = vars(against(agent, free, mechanic))
        return Restricted(
            bar=restriction.description, applied=agent.applied, lifted=agent.lifted, **score
        )

    figures: dict[str, Any] = {
        "strength": {name: against(load(checkpoint), load(name), name) for name in OPPONENTS},
        "self_play": against(load(checkpoint), load(checkpoint), "self-play", counts),
        "play": describe_play(counts, trained.rules),
        "barred": {name: without(name) for name in MAIN_MECHANICS},
    }
    return StudyResult(
        game=trained.game,
        seed=trained.seed,
        mismatches=() if adapted else [UNADAPTED],
        adapted=adapted,
        findings=findings(*figures.values()),
        training=trained,
        report=checkpoint.with_name(name),
        **figures,
    )


@dataclass(frozen=True)
class _Training:
    steps: int


@dataclass(frozen=True)
class _Stored:
    strength: dict[str, Score]
    self_play: Score
    play: Play
    barred: dict[str, Restricted]
    findings: list[Finding]
    training: _Training
    adapted: bool = False
    mismatches: tuple[str, ...] = ()


def _with_edges(data: Any) -> Any:
    """A match of release 0.1.0 has no `edge`, which for Duwang follows from its win rate."""
    if not isinstance(data, dict):
        return data
    if "stalling" in data and "edge" not in data:
        rate = convert(data.get("win_rate"), dict[str, float], "win_rate")
        return data | {
            "edge": {end: each - 0.5 for end, each in rate.items()},
            "reward_range": [-1, 1],
        }
    return {name: _with_edges(each) for name, each in data.items()}


def stored(file: Path, trained: TrainResult) -> StudyResult | None:
    """The study in a report's JSON, or None if its agent has trained on since."""
    data = read_mapping(file)
    check_format(data.get("format"), StudyResult.FORMAT)
    found = convert(_with_edges(data), _Stored, str(file))
    if found.training.steps != trained.steps:
        return None
    fields: dict[str, Any] = vars(found) | {
        "training": trained,
        "report": file.with_suffix(".html"),
    }
    return StudyResult(game=trained.game, seed=trained.seed, **fields)


def page(study: StudyResult) -> str:
    from duwang_training.games.duwang.charts import study_charts  # needs the train extra

    values = {"study": study, "play": study.play, "plots": study_charts(study), "chances": CHANCES}
    return render("study.html", __package__, **values)
