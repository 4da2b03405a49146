"""The coordinates in which a layer's inputs are centred and uncorrelated.

Raw inputs are mostly the same from one position to the next, so what decides a move is a small part
of every gradient. Only the optimiser's steps are whitened. The weights still read raw inputs.
"""

import torch
from torch import Tensor


class Whitening:
    """For a layer that reads the observation, the map that keeps nearest to it (ZCA)."""

    FLOOR = 0.01  # added to each variance, so that what hardly varies is not blown up
    MOST_VARIANCE = 16  # of all the inputs together
    LEAST_SHARE = 0.0  # of the latest sample in the moments

    mean: Tensor
    matrix: Tensor  # symmetric

    def __init__(self, size: int) -> None:
        self._means = torch.zeros(size, dtype=torch.float64)
        self._products = torch.zeros(size, size, dtype=torch.float64)
        self._samples = 0

    def add(self, sample: Tensor) -> None:
        inputs = sample.flatten(0, -2).cpu().double()
        self._samples += 1
        share = max(1 / self._samples, self.LEAST_SHARE)
        self._means.lerp_(inputs.mean(0), share)
        self._products.lerp_(inputs.T @ inputs / len(inputs), share)
        if self._is_due():
            variances, axes = torch.linalg.eigh(self._products - self._means.outer(self._means))
            self.mean = self._means.float().to(sample.device)
            self.matrix = (axes * self._scales(variances) @ axes.T).float().to(sample.device)

    def _is_due(self) -> bool:
        """The map is fitted again each time that the number of samples has doubled."""
        return self._samples.bit_count() == 1

    def _scales(self, variances: Tensor) -> Tensor:
        scales = (variances + self.FLOOR).rsqrt()
        return scales / ((variances * scales**2).sum() / self.MOST_VARIANCE).clamp(min=1).sqrt()


class DriftingWhitening(Whitening):
    """For any layer. What a hidden one reads changes as the network learns, and has no fixed
    scale, so the map follows the latest samples and keeps their total variance."""

    FLOOR = 0.05  # of the mean variance
    LEAST_SHARE = 0.15

    def _is_due(self) -> bool:
        return self._samples < 4 or self._samples % 4 == 0

    def _scales(self, variances: Tensor) -> Tensor:
        variances = variances.clamp(min=1e-12)
        scales = (variances + self.FLOOR * variances.mean()).rsqrt()
        return scales * (variances.sum() / (variances * scales**2).sum()).sqrt()
