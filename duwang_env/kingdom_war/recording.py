"""Writing a game's record, which `records.py` reads."""

import hashlib
from operator import attrgetter
from typing import Any

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.options import ENVIRONMENT
from duwang_env.kingdom_war.playthrough import Playthrough
from duwang_env.kingdom_war.views import events_for

RECORD_FORMAT = "kingdom-war-record/1"
# Stored checksums cover just these, whatever else an event may come to hold.
_CHECKED = attrgetter("kind", "seat", "targets", "name", "cards", "amount")


def checksum(game: Playthrough) -> str:
    events = list(map(_CHECKED, events_for(game._table, "referee")))
    return hashlib.sha256(repr(events).encode()).hexdigest()[:16]


def record_of(game: Playthrough) -> dict[str, Any]:
    if game._resampled:
        raise InputError("a resampled game was never dealt, so it has no record")
    record: dict[str, Any] = {
        "format": RECORD_FORMAT,
        "environment": ENVIRONMENT,
        "options": game.options.changes(),
        "seed": str(game._first_seed),
    }
    if game.content is not Content.standard():
        record["content"] = game.content.to_dict()
    if given := sorted(game._generals.items()):
        record["generals"] = {str(seat): list(map(str, pair)) for seat, pair in given}
    if own := game.content._own_code():
        record["own_code"] = own
    return record | {"moves": list(game._moves), "checksum": checksum(game)}
