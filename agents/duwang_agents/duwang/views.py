"""The mover's readable view, from the observation alone, so that it can hold nothing more."""

from itertools import compress
from typing import Any

import numpy as np

from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.layout import SLICES, VIEW
from duwang_env.duwang.engine.observation import decode
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.views import View, readable_view


@kernel
def _decode_all(observations: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        decode(observations, row, out[row])


def views(observations: np.ndarray, masks: np.ndarray) -> list[View]:
    _decode_all(observations, decoded := np.empty(len(masks), VIEW))
    rows = zip(decoded[list(SLICES)].tolist(), masks.tolist(), strict=True)
    return [_view(dict(zip(SLICES, fields, strict=True)), mask) for fields, mask in rows]


def _view(mine: dict[str, int], mask: list[int]) -> View:
    # As much of the opponent's view as both players know.
    theirs = mine | {
        "my_hp": mine["opp_hp"],
        "my_rage": mine["opp_rage"],
        "my_stance": mine["opp_stance"],
        "my_hand_size": mine["opp_hand_size"],
        "my_face_down": mine["opp_face_down"],  # any card will do, as it is shown face down
        "my_turn": not mine["my_turn"],
        "my_attack": not mine["my_attack"],
        "opp_buried_size": mine["my_buried"].bit_count(),
    }
    both: Any = (theirs, mine) if mine["seat"] else (mine, theirs)
    return readable_view(mine["seat"], both, compress(ACTION_NAMES, mask), None, over=False)
