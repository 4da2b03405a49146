"""How a Slash resolves (K21)."""

from duwang_env.kingdom_war.definitions import Flow, Moment, Use
from duwang_env.kingdom_war.engine.harm import damage
from duwang_env.kingdom_war.engine.moments import trigger
from duwang_env.kingdom_war.engine.supply import plays
from duwang_env.kingdom_war.engine.table import Seat
from duwang_env.kingdom_war.engine.using import immune

_NO_LIMIT = 999


def lift_limit(seat: Seat, limit: int) -> int:
    return _NO_LIMIT


def slash_targets(user: Seat) -> list[Seat]:
    """For the Play phase, where there is a limit (K7)."""
    within = user.slashes < 1 or user.slashes < user.modified("slash_limit", 1)
    return user.in_range() if within else []


def dodges(seat: Seat, use: Use) -> Flow[bool]:
    need = Moment(use.user, seat, use=use)
    yield from trigger(seat, "need_dodge", need, armour=not use.pierces)
    return need.cancelled or (yield from plays(seat, "dodge", use.kind, use.user))


def slash(use: Use, target: Seat) -> Flow[None]:
    user, event = use.user, Moment(use.user, target, use=use)
    use.bonus, user.drunk = use.bonus + user.drunk, False
    yield from trigger(user, "slash", event)
    yield from trigger(user, "aim", event)
    yield from trigger(target, "targeted", event)
    if not target.present or immune(target, use):
        return
    if use.dodgeable and (yield from dodges(target, use)):
        dodge = Moment(user, target, use=use)
        yield from trigger(user, "dodged", dodge)
        if not dodge.cancelled:
            return
    yield from damage(user, target, 1, use.kind.element, use)
