"""Weights for named features, and the choices that they make."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from duwang_env.core.files import check_format, convert, read_mapping

FORMAT = "kingdom-war-master/1"
Features = dict[str, float]
Weights = Mapping[str, float]  # in HP; a feature that has none counts for nothing


class Scorer:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights

    def score(self, features: Features) -> float:
        weight = self.weights.get
        return sum([weight(name, 0.0) * value for name, value in features.items() if value])

    def best(self, options: Sequence[Features]) -> int:
        scores = list(map(self.score, options))
        return scores.index(max(scores))

    def accepts(self, features: Features) -> bool:
        """Whether a move beats not making it."""
        return self.score(features) > 0


def read_weights(path: Path) -> dict[str, float]:
    data = read_mapping(path)
    check_format(data.get("format"), FORMAT)
    return convert(data.get("weights"), dict[str, float], "weights")
