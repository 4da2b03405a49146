"""What any game's record may say of its players."""

from typing import Annotated, Literal

import msgspec

PERSON = "Human"  # the name of a player who is not an agent


class Stop(msgspec.Struct, forbid_unknown_fields=True, frozen=True, omit_defaults=True):
    """How a player lost a game that was not played out."""

    player: Annotated[int, msgspec.Meta(ge=0)]
    reason: Literal["resigned", "forfeit"]
    cause: str = ""  # of a forfeit
