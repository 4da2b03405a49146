"""How much work a stage may do: so much time, or where a seed must repeat it, so many moves."""

import time

from duwang_training.jobs.progress import ProgressBar

# A step of training costs about two moves of plain play, and the network has a fifth of the whole.
MOVES_A_STEP = 10


class Budget:
    """Its clock starts when it is made."""

    def __init__(self, amount: float, is_seconds: bool, bar: ProgressBar | None = None) -> None:
        self.amount, self.is_seconds = amount, is_seconds
        self._bar, self._start = bar, time.monotonic()

    def part(self, share: float, bar: ProgressBar | None = None) -> "Budget":
        return Budget(share * self.amount, self.is_seconds, bar)

    def spent(self, moves: float) -> float:
        """The share that has gone, given the moves that were made for it."""
        used = time.monotonic() - self._start if self.is_seconds else moves
        share = max(used, 1e-9) / self.amount
        if self._bar:
            self._bar.move_to(min(share, 1), "")
        return share
