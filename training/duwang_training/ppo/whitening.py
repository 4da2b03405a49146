"""The coordinates in which a layer's inputs are centred and uncorrelated.

Raw inputs are mostly the same from one position to the next, so what decides a move is a small part
of every gradient. Only the optimiser's steps are whitened. The weights still read raw inputs.
"""

import torch
from torch import Tensor

_FLOOR = 0.01  # added to each variance, so that what hardly varies is not blown up
_MOST_VARIANCE = 16  # of all the inputs together


class Whitening:
    """For the first `size` inputs, the map that keeps nearest to them (ZCA)."""

    mean: Tensor
    matrix: Tensor  # symmetric

    def __init__(self, size: int) -> None:
        self._sums = torch.zeros(size, dtype=torch.float64)
        self._products = torch.zeros(size, size, dtype=torch.float64)
        self._samples = 0

    def add(self, sample: Tensor) -> None:
        """The map is fitted again each time that the number of samples has doubled."""
        inputs = sample[:, : len(self._sums)].cpu().double()
        self._sums += inputs.mean(0)
        self._products += inputs.T @ inputs / len(inputs)
        self._samples += 1
        if self._samples.bit_count() > 1:
            return
        mean = self._sums / self._samples
        variances, axes = torch.linalg.eigh(self._products / self._samples - mean.outer(mean))
        scales = (variances + _FLOOR).rsqrt()
        scales /= ((variances * scales**2).sum() / _MOST_VARIANCE).clamp(min=1).sqrt()
        self.mean = mean.float().to(sample.device)
        self.matrix = (axes * scales @ axes.T).float().to(sample.device)
