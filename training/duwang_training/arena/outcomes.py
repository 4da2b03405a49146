"""How a set of deals went."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Each deal is played once for each lineup, which says who sits where."""

    returns: np.ndarray  # by deal, lineup and seat
    truncated: np.ndarray  # by deal and lineup
    counts: np.ndarray  # how many deals each row stands for

    @property
    def deals(self) -> int:
        return int(self.counts.sum())

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def merged(self) -> Self:
        """With one row for all the deals that went alike, so that a long match stays small."""
        rows = np.hstack([self.returns.reshape(len(self.counts), -1) + 0.0, self.truncated])
        as_bytes = rows.view(f"V{rows[0].nbytes}").ravel()
        _, first, alike = np.unique(as_bytes, return_index=True, return_inverse=True)
        counts = np.bincount(alike, self.counts).astype(np.int64)
        return type(self)(self.returns[first], self.truncated[first], counts)


class RunningOutcomes:
    """A total to which blocks are added, in time that grows no faster than their number."""

    def __init__(self) -> None:
        self._parts: list[Outcomes] = []
        self._new_rows = 0

    def add(self, block: Outcomes) -> None:
        self._parts.append(block.merged())
        self._new_rows += len(self._parts[-1].counts)
        if self._new_rows > 2 * len(self._parts[0].counts):
            self.total()

    def total(self) -> Outcomes:
        self._parts, self._new_rows = [Outcomes.joined(self._parts).merged()], 0
        return self._parts[0]
