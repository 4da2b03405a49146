"""Training, matches and the balance report for Kingdom War."""

from duwang_training.games.kingdom_war.balance import BalanceResult, balance
from duwang_training.games.kingdom_war.match import MatchResult, match
from duwang_training.games.kingdom_war.train import Settings, TrainResult, train

__all__ = ["BalanceResult", "MatchResult", "Settings", "TrainResult", "balance", "match", "train"]
