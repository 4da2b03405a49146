"""Muon for the hidden matrices and Adam for the rest, as the one optimiser that SB3 expects.

torch's own Muon always works in bfloat16, which many processors can only emulate, and slowly.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from duwang_training.ppo.settings import Settings
from duwang_training.ppo.whitening import Whitening

_MOMENTUM = 0.9
_DECAY = 0.07  # Muon's steps never shrink, so without it the weights of a long run would drift up
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Jordan et al.'s coefficients


def _orthogonalised(update: Tensor) -> Tensor:
    """The update with every singular value brought near 1."""
    if update.shape[0] > update.shape[1]:
        return _orthogonalised(update.T).T
    a, b, c = _NEWTON_SCHULZ
    update = update / (update.norm() + 1e-9)
    for _ in range(4):
        gram = update @ update.T
        update = torch.addmm(update, torch.addmm(gram, gram, gram, beta=b, alpha=c), update, beta=a)
    return update


class MuonAndAdam(torch.optim.Adam):
    """`matrices` are among `parameters`, and keep their own learning rate's ratio to the rest's.

    Those that `whitened` gives a bias and a map step as if their inputs were whitened by it.
    """

    def __init__(
        self,
        parameters: Sequence[Tensor],
        matrices: Sequence[Tensor],
        settings: Settings,
        dtype: torch.dtype,
        whitened: Mapping[Tensor, tuple[Tensor, Whitening]],
    ) -> None:
        others = [each for each in parameters if not any(each is matrix for matrix in matrices)]
        super().__init__(others, settings.learning_rate, eps=1e-5, fused=True)
        self._matrices, self._dtype = matrices, dtype
        self._boost = settings.matrix_learning_rate / settings.learning_rate
        self._whitened = whitened

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        super().step()
        rate = self.param_groups[0]["lr"] * self._boost
        for matrix in self._matrices:
            if matrix.grad is None:
                continue
            bias, white = self._whitened.get(matrix, (None, None))
            if white is None or bias is None or bias.grad is None:
                update, size = self._update(matrix, matrix.grad, rate)
                matrix.mul_(1 - rate * _DECAY).add_(update, alpha=-size)
                continue
            gradient = (matrix.grad - bias.grad.outer(white.mean)) @ white.matrix
            update, size = self._update(matrix, gradient, rate)
            fall = size * update.float() @ white.matrix + rate * _DECAY * matrix
            matrix.sub_(fall)
            bias.add_(fall @ white.mean)  # so that the output for the mean input stays

    def _update(self, matrix: Tensor, gradient: Tensor, rate: float) -> tuple[Tensor, float]:
        """Muon's direction, and the factor that gives it the typical size of a step of Adam's."""
        if not self.state[matrix]:
            self.state[matrix]["momentum"] = torch.zeros_like(matrix)
        momentum = self.state[matrix]["momentum"]
        momentum.lerp_(gradient, 1 - _MOMENTUM)
        update = _orthogonalised(gradient.lerp(momentum, _MOMENTUM).to(self._dtype))
        return update, rate * 0.2 * max(matrix.shape) ** 0.5
