"""The critic. In training it also sees the opponent's hand, which takes much luck out of its
advantages. The policy and the checkpoint's own value never do."""

from typing import Any

import numpy as np
import torch

from duwang_agents.network.features import MOVE_OF, RANKS, SUITS
from duwang_agents.network.layers import Outputs
from duwang_env.duwang.engine.cards import CARDS, STRIKE_CARDS

_PER_SUIT, _ROLES = 2 * RANKS, 4  # held, then face down
_BY_SUIT = SUITS * _PER_SUIT
SECRETS = _BY_SUIT + _PER_SUIT + _ROLES
_SUIT_WIDTH, _WIDTH = 24, 64
_VALUE_LOSS_WEIGHT = 0.1


def _card_table(plane: int) -> np.ndarray:
    """What each card adds to the secrets. The last row, for no card, adds nothing."""
    table = np.zeros((CARDS + 1, SECRETS), np.float32)
    for card, move in enumerate(MOVE_OF[:CARDS]):
        if move < STRIKE_CARDS:
            column = plane * RANKS + move % RANKS
            table[card, [move // RANKS * _PER_SUIT + column, _BY_SUIT + column]] = 1
        else:
            table[card, _BY_SUIT + _PER_SUIT + move - STRIKE_CARDS] = 1
    return table


_HELD, _FACE_DOWN = torch.from_numpy(_card_table(0)[:CARDS]), _card_table(1)


def secrets(states: np.ndarray) -> np.ndarray:
    """The waiting player's cards: strikes by suit and by rank, and the others by role."""
    hands = states["hand"][np.arange(len(states)), 1 - states["mover"]].astype("<i8")
    held = np.unpackbits(hands[:, None].view(np.uint8), axis=1, count=CARDS, bitorder="little")
    # In torch, since NumPy's own threads would compete with torch's.
    return (torch.from_numpy(held).float() @ _HELD).numpy() + _FACE_DOWN[states["face_down"]]


def critic_sizes(width: int, suit_width: int) -> dict[str, tuple[int, int]]:
    return {
        "both_suits": (_SUIT_WIDTH, suit_width + _PER_SUIT),
        "both_hands": (_WIDTH, width + _SUIT_WIDTH + SECRETS - _BY_SUIT),
        "correction": (1, _WIDTH),
    }


class _AlsoMinimise(torch.autograd.Function):
    """Passes `values` on, and makes any backward pass through them minimise `loss` too.
    It adds a term to MaskablePPO's loss without a copy of its training loop."""

    @staticmethod
    def forward(context: Any, values: torch.Tensor, loss: torch.Tensor) -> torch.Tensor:
        return values.clone()

    @staticmethod
    def backward(context: Any, *gradients: Any) -> tuple[torch.Tensor, torch.Tensor]:
        return gradients[0], gradients[0].new_ones(())


def critic_value(layers: Any, outputs: Outputs, hidden: torch.Tensor) -> torch.Tensor:
    """The player's own value, corrected for the secrets. The own value learns to predict it."""
    by_suit = hidden[:, :_BY_SUIT].reshape(-1, SUITS, _PER_SUIT)
    suits = layers["both_suits"](torch.cat([outputs.suits, by_suit], 2)).relu().sum(1)
    hands = layers["both_hands"](torch.cat([outputs.trunk, suits, hidden[:, _BY_SUIT:]], 1)).relu()
    own = outputs.value[:, None]
    values = own + layers["correction"](hands)
    if not values.requires_grad:
        return values
    return _AlsoMinimise.apply(values, _VALUE_LOSS_WEIGHT * (own - values.detach()).square().mean())
