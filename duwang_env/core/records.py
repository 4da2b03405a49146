"""What any game's record may say of its players, and the record of a game that has no other."""

from typing import Annotated, Any, Literal

import msgspec

SEEDED_FORMAT = "seeded-record/1"
PERSON = "Human"  # the name of a player who is not an agent


class Stop(msgspec.Struct, forbid_unknown_fields=True, frozen=True, omit_defaults=True):
    """How a player lost a game that was not played out."""

    player: Annotated[int, msgspec.Meta(ge=0)]
    reason: Literal["resigned", "forfeit"]
    cause: str = ""  # of a forfeit


class SeededRecord(msgspec.Struct, forbid_unknown_fields=True):
    """A game that its seed and its actions make again."""

    format: str
    game: str
    environment: str
    rules: dict[str, Any]
    seed: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{16}$")]  # JavaScript would round a number
    moves: list[int]
    rewards: list[float] | None = None  # None if it stops before the end
    title: str = ""
