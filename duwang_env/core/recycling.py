"""Large output arrays without the cost of fresh memory."""

import sys
from typing import Any

import numpy as np


class Recycler:
    """Hands out an array again only once nothing else refers to it, or to any view of it.

    Fresh pages must be mapped and zeroed, which in a large batch costs as much as the games.
    """

    _KEPT = 2  # a caller usually holds one step while asking for the next

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._layout = shape, dtype
        self._arrays = [np.empty(0)]  # never handed out: it shows what an unused count is

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._layout

    def take(self) -> np.ndarray:
        unused, *counts = map(sys.getrefcount, self._arrays)
        if unused in counts:
            return self._arrays[1 + counts.index(unused)].view()
        del self._arrays[1 : len(self._arrays) + 1 - self._KEPT]
        self._arrays.append(np.empty(*self._layout))
        return self._arrays[-1].view()
