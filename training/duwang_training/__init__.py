"""Training, matches and studies. Importing this needs no extra; `train` and `study` do."""

from duwang_training.arena.match import MatchResult, match
from duwang_training.extras import MissingExtraError
from duwang_training.intervals import Estimate
from duwang_training.sb3 import sb3_env
from duwang_training.selfplay.run import TrainResult, train
from duwang_training.selfplay.settings import Settings
from duwang_training.studies.study import StudyResult, study

__all__ = [
    "Estimate",
    "MatchResult",
    "MissingExtraError",
    "Settings",
    "StudyResult",
    "TrainResult",
    "match",
    "sb3_env",
    "study",
    "train",
]
