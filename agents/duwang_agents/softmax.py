"""From a network's logits to the probabilities of the legal actions.

A *move* is what one logit stands for. `move_of` gives each action's, and several actions may
make the same move.
"""

import numpy as np

from duwang_env.core.jit import kernel


@kernel
def _list_choices(masks: np.ndarray, move_of: np.ndarray, out: np.ndarray) -> int:
    found = 0
    for row in range(len(masks)):
        lowest, highest = len(move_of), 0
        for action in range(len(move_of)):
            lowest = min(lowest, move_of[action] if masks[row, action] else len(move_of))
            highest = max(highest, move_of[action] if masks[row, action] else 0)
        out[found] = row
        found += lowest < highest
    return found


def rows_with_a_choice(masks: np.ndarray, move_of: np.ndarray) -> np.ndarray:
    """Those whose legal actions do not all make the same move."""
    rows = np.empty(len(masks), np.int64)
    return rows[: _list_choices(masks, move_of, rows)]


@kernel
def _softmax(
    logits: np.ndarray,
    masks: np.ndarray,
    move_of: np.ndarray,
    greedy: bool,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    legal, ways = scratch[0], scratch[1]
    for row in range(len(out)):
        count = 0
        for action in range(len(move_of)):  # with no branch, which would be mispredicted
            legal[count] = action
            count += masks[row, action]
        best, total = np.float32(-np.inf), np.float32(0)
        for action in legal[:count]:
            best = max(best, logits[row, move_of[action]])
            ways[move_of[action]] += 1
        for action in legal[:count]:
            lead = logits[row, move_of[action]] - best
            odds = np.float32(lead == 0) if greedy else np.exp(lead)
            out[row, action] = odds / np.float32(ways[move_of[action]])
            total += out[row, action]
        for action in legal[:count]:
            out[row, action] /= total
            ways[move_of[action]] = 0


def softmax(logits: np.ndarray, masks: np.ndarray, move_of: np.ndarray, greedy: bool) -> np.ndarray:
    """Actions that make the same move share its probability."""
    out, scratch = np.zeros(masks.shape, np.float32), np.zeros((2, len(move_of)), np.uint32)
    _softmax(np.ascontiguousarray(logits, np.float32), masks, move_of, greedy, scratch, out)
    return out
