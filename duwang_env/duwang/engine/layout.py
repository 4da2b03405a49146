"""The fields of a player's view, and where each one lies in the observation."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from duwang_env.duwang.engine.cards import CARDS, STRIKE_CARDS
from duwang_env.duwang.engine.state import Decision

View = Any


class Field(NamedTuple):
    name: str
    meaning: str
    width: int = 1
    divisor: int = 1
    most: int = 1


SETS = (
    Field("hand", "my hand", CARDS),
    Field("discards", "the discards that both players know", CARDS),
    Field("my_buried", "my face-down discards since the last reshuffle", CARDS),
    Field("opp_traced", "unseen cards that I have traced to the opponent", CARDS),
    Field("my_traced", "cards that the opponent has traced to me", CARDS),
    Field("strike", "the attack's latest revealed strike", STRIKE_CARDS),
    Field("my_face_down", "my strike that lies face down", STRIKE_CARDS),
    Field("decision", "what I am asked; all zeros when I am not", len(Decision)),
)
CARD_SETS = 5

NUMBERS = (
    Field("my_hp", "my HP", divisor=20, most=99),
    Field("opp_hp", "the opponent's HP", divisor=20, most=99),
    Field("my_rage", "I am in rage"),
    Field("opp_rage", "the opponent is in rage"),
    Field("my_stance", "I am in the stance"),
    Field("opp_stance", "the opponent is in the stance"),
    Field("my_hand_size", "cards in my hand", divisor=10, most=26),
    Field("opp_hand_size", "cards in the opponent's hand", divisor=10, most=26),
    Field("pile_size", "cards in the draw pile", divisor=52, most=52),
    Field("opp_buried_size", "the opponent's face-down discards", divisor=10, most=52),
    Field("opp_face_down", "a strike of the opponent's lies face down"),
    Field("seat", "I am `player_1`"),
    Field("turns_played", "finished turns", divisor=200, most=10_000),
    Field("my_turn", "I own this turn"),
    Field("my_attack", "I am the attacker (the owner is, until a counterattack)"),
    Field("drank", "potions that the owner has drunk this turn", most=8),
    Field("mulliganed", "cards discarded so far in this mulligan", divisor=10, most=26),
    Field("hits", "strikes landed in this attack", divisor=4, most=26),
    Field("combos", "unbroken combos in this attack", divisor=4, most=8),
    Field("linked_same", "this attack has used a same-rank link"),
    Field("linked_up", "this attack has stepped up"),
    Field("linked_down", "this attack has stepped down"),
    Field("heavy_pending", "a heavy awaits a break"),
    Field("combo_pending", "a combo awaits a break"),
    Field("breaks", "breaks played on it so far", divisor=4, most=4),
    Field("opp_traced_held", "`opp_traced` cards surely still held", divisor=10, most=26),
    Field("opp_traced_buried", "others surely discarded face down", divisor=10, most=26),
    Field("opp_traced_either", "others surely one or the other", divisor=10, most=26),
    Field("my_traced_held", "`my_traced` cards surely still held", divisor=10, most=26),
    Field("my_traced_buried", "others surely discarded face down", divisor=10, most=26),
    Field("my_traced_either", "others surely one or the other", divisor=10, most=26),
)

FIELDS = SETS + NUMBERS
_ENDS = list(accumulate(field.width for field in FIELDS))
SLICES = {f.name: slice(end - f.width, end) for f, end in zip(FIELDS, _ENDS, strict=True)}
OBSERVATION_SIZE = _ENDS[-1]
HIGH = np.array([f.most / f.divisor for f in FIELDS for _ in range(f.width)], np.float32)


def _view_dtype() -> np.dtype:
    """Every field by name, overlaid with `sets` and `numbers` for code that loops over them."""
    named = np.dtype(
        [(field.name, np.int64) for field in SETS] + [(f.name, np.int32) for f in NUMBERS],
        align=True,
    )
    fields: dict[str, Any] = dict(named.fields or {})
    fields["sets"] = (np.dtype((np.int64, len(SETS))), 0)
    fields["numbers"] = (np.dtype((np.int32, len(NUMBERS))), 8 * len(SETS))
    formats, offsets = zip(*fields.values(), strict=True)
    return np.dtype({"names": list(fields), "formats": formats, "offsets": offsets}, align=True)


VIEW = _view_dtype()
