"""Muon for the hidden matrices and Adam for the rest, as the one optimiser that SB3 expects.

torch's own Muon always works in bfloat16, which many processors can only emulate, and slowly.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from duwang_training.ppo.settings import Settings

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
    """`matrices` are among `parameters`, and keep their own learning rate's ratio to the rest's."""

    def __init__(
        self,
        parameters: list[Tensor],
        matrices: Sequence[Tensor],
        settings: Settings,
        dtype: torch.dtype,
    ) -> None:
        others = [each for each in parameters if not any(each is matrix for matrix in matrices)]
        super().__init__(others, settings.learning_rate, eps=1e-5, fused=True)
        self._matrices, self._dtype = matrices, dtype
        self._boost = settings.matrix_learning_rate / settings.learning_rate

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        super().step()
        rate = self.param_groups[0]["lr"] * self._boost
        for matrix in self._matrices:
            if matrix.grad is None:
                continue
            if not self.state[matrix]:
                self.state[matrix]["momentum"] = torch.zeros_like(matrix)
            momentum = self.state[matrix]["momentum"]
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM).to(self._dtype))
            matrix.mul_(1 - rate * _DECAY)
            # The scale gives the step the typical size of one of Adam's.
            matrix.add_(update, alpha=-rate * 0.2 * max(matrix.shape) ** 0.5)
