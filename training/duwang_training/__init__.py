"""Training, matches and studies. Importing this needs no extra; whatever trains does."""

from duwang_training.arena.exploit import ExploitResult, exploit
from duwang_training.arena.match import MatchResult, match
from duwang_training.arena.tournament import TournamentResult, tournament
from duwang_training.intervals import Estimate
from duwang_training.lab.balance import BalanceResult, balance
from duwang_training.lab.sweep import SweepResult, sweep
from duwang_training.lab.tune import TuneResult, tune
from duwang_training.sb3 import sb3_env
from duwang_training.selfplay.run import TrainResult, train
from duwang_training.selfplay.settings import Settings
from duwang_training.studies.study import StudyResult, study

__all__ = [
    "BalanceResult",
    "Estimate",
    "ExploitResult",
    "MatchResult",
    "Settings",
    "StudyResult",
    "SweepResult",
    "TournamentResult",
    "TrainResult",
    "TuneResult",
    "balance",
    "exploit",
    "match",
    "sb3_env",
    "study",
    "sweep",
    "tournament",
    "train",
    "tune",
]
