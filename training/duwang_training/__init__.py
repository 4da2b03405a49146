"""Training, matches and studies. Importing this needs no extra; whatever trains does."""

from duwang_training.arena.match import MatchResult, TableMatchResult, TeamMatchResult, match
from duwang_training.arena.tournament import TournamentResult, tournament
from duwang_training.exams.exam import exam
from duwang_training.exams.results import ExamResult
from duwang_training.games.duwang.advice import AdviceResult, advise
from duwang_training.guides.explain import ExplainResult, explain
from duwang_training.lab.balance import balance
from duwang_training.lab.balance_report import BalanceResult, StudyResult
from duwang_training.lab.compare import CompareResult, compare
from duwang_training.lab.game import Lab
from duwang_training.lab.mechanics import Mechanic
from duwang_training.lab.study import study
from duwang_training.lab.sweep import sweep
from duwang_training.lab.sweep_report import SweepResult
from duwang_training.lab.tune import tune
from duwang_training.lab.tune_report import TuneResult
from duwang_training.onnx_export import ExportResult, export
from duwang_training.ppo.learner import Learner
from duwang_training.ppo.run import TrainResult
from duwang_training.ppo.settings import Settings
from duwang_training.ppo.train import SeedsResult, train
from duwang_training.responders.exploit import exploit
from duwang_training.responders.results import ExactExploitResult, ExploitResult, TableExploitResult
from duwang_training.sb3 import sb3_env
from duwang_training.solver.solve import SolveResult, solve
from duwang_training.stats.intervals import Estimate

__all__ = [
    "AdviceResult",
    "BalanceResult",
    "CompareResult",
    "Estimate",
    "ExactExploitResult",
    "ExamResult",
    "ExplainResult",
    "ExploitResult",
    "ExportResult",
    "Lab",
    "Learner",
    "MatchResult",
    "Mechanic",
    "SeedsResult",
    "Settings",
    "SolveResult",
    "StudyResult",
    "SweepResult",
    "TableExploitResult",
    "TableMatchResult",
    "TeamMatchResult",
    "TournamentResult",
    "TrainResult",
    "TuneResult",
    "advise",
    "balance",
    "compare",
    "exam",
    "explain",
    "exploit",
    "export",
    "match",
    "sb3_env",
    "solve",
    "study",
    "sweep",
    "tournament",
    "train",
    "tune",
]
