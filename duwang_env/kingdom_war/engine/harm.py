"""Damage, dying, death and victory (K11 to K16)."""

from duwang_env.kingdom_war.definitions import Flow, Moment, Use
from duwang_env.kingdom_war.engine.generals import reveal_both, would_announce
from duwang_env.kingdom_war.engine.moments import settle, trigger
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.states import heal, toggle_chain
from duwang_env.kingdom_war.engine.supply import spend, supply
from duwang_env.kingdom_war.engine.table import GameOverError, Table
from duwang_env.kingdom_war.engine.zones import all_cards, discard, draw
from duwang_env.kingdom_war.formations import lone_soldier


def damage(
    source: Seat | None,
    target: Seat,
    amount: int = 1,
    element: str = "normal",
    slash: Use | None = None,
) -> Flow[None]:
    if not target.present:
        return
    table, event = target.table, Moment(source, target, amount, element, slash)
    event.cause = table.at_work[-1] if table.at_work else None
    if slash:
        event.amount = slash.user.modified("slash_damage", amount + slash.bonus, event)
        yield from trigger(slash.user, "dealing", event)
    if source and not event.cancelled:
        yield from trigger(source, "before_dealing", event)
    if not event.cancelled:
        yield from _take_and_spread(target, event)


def pass_damage(event: Moment, other: Seat) -> Flow[None]:
    """At the moment `before_hurt`, have `other` take the damage of `event` in its target's place.
    It keeps its source and cause, but is no longer a Slash's."""
    event.cancelled = True
    yield from _take_and_spread(other, _passed_on(event, other))


def _passed_on(event: Moment, target: Seat) -> Moment:
    return Moment(event.source, target, event.amount, event.element, cause=event.cause, spread=True)


def _take_and_spread(target: Seat, event: Moment) -> Flow[None]:
    spreads = event.element != "normal" and target.chained
    if (yield from _take(target, event)) and spreads:
        if target.chained:  # K12
            toggle_chain(target)
        for other in target.table.in_order:
            if other.chained and other.present and other is not target:
                toggle_chain(other)
                yield from _take(other, _passed_on(event, other))


def _take(target: Seat, event: Moment) -> Flow[bool]:
    if target.present:
        yield from trigger(target, "before_hurt", event)
    if event.cancelled or event.amount < 1:
        return False
    slash, source = event.use, event.source
    armour = not (slash and slash.pierces)
    event.amount = target.modified("damage_taken", event.amount, event, armour)
    if event.amount < 1 or not target.present:
        return False
    if source and "dealt" in target.table.moments:
        event.distance = source.distance(target)
    target.hp -= event.amount
    target.table.note("damage", target, [source] if source else [], event.element, (), event.amount)
    if target.hp < 1:
        yield from _dying(target, source)
    if slash:
        yield from trigger(slash.user, "hit", event)
    if source:
        yield from trigger(source, "dealt", event)
    yield from trigger(target, "hurt", event)
    return True


def lose_hp(seat: Seat, amount: int = 1) -> Flow[None]:
    """Take `amount` of HP from `seat`. It is not damage, but the seat may die of it."""
    if seat.present and amount > 0:
        seat.hp -= amount
        seat.table.note("lose_hp", seat, amount=amount)
        if seat.hp < 1:
            yield from _dying(seat, None)
        yield from trigger(seat, "lost_hp", Moment(None, seat, amount))


def _is_dying(seat: Seat) -> bool:
    """A skill may have saved, killed or exiled it meanwhile."""
    return seat.hp < 1 and seat.present and not seat.modified("survives", False)


def _dying(seat: Seat, source: Seat | None) -> Flow[None]:
    """K13."""
    table = seat.table
    yield from trigger(seat, "before_dying", Moment(source, seat))
    if not _is_dying(seat):
        return
    table.note("dying", seat)
    yield from trigger(seat, "dying", Moment(source, seat))
    for helper in table.in_order:
        if not _is_dying(seat):
            return
        if "rescue" in table.moments:
            yield from trigger(helper, "rescue", Moment(source, seat))
        names = ("peach", "wine") if helper is seat else ("peach",)
        while _is_dying(seat) and (
            use := (yield from supply(helper, "rescue", names, None, source, seat, 1 - seat.hp))
        ):
            table.note_deed(helper, seat, 1)
            use.targets = [seat]
            yield from spend(use, "use", use.targets)
            heal(seat)
            yield from settle(table)
    if _is_dying(seat):
        yield from _die(seat, source)


def _die(seat: Seat, killer: Seat | None) -> Flow[None]:
    """K14."""
    table = seat.table
    was_lone = lone_soldier(table.seats)
    seat.alive, seat.hp, seat.chained, seat.face_down, seat.markers = False, 0, False, False, []
    table.note("death", seat)
    table.reseat()
    reveal_both(seat, markers=False)
    check_victory(table)
    yield from trigger(seat, "dies", Moment(killer, seat))
    discard(seat, all_cards(seat))
    if killer and killer.alive and killer.faction:
        _settle_kill(killer, seat)
    for survivor in table.in_order:
        event = Moment(killer, seat, was_lone=was_lone == survivor.index)
        yield from trigger(survivor, "death", event)


def _settle_kill(killer: Seat, victim: Seat) -> None:
    """K15."""
    living = killer.table.in_order
    if killer.is_ally(victim):
        discard(killer, killer.cards)
    elif killer.careerist and sum(map(killer.is_ally, living)) == 1:
        draw(killer, 3)
    else:
        draw(killer, 1 + sum(map(victim.is_ally, living)))


def check_victory(table: Table) -> None:
    """K16."""
    admitted = list(table.admitted)
    factions = {would_announce(seat, admitted) for seat in table.in_order}
    if len(factions) == 1:
        for seat in table.in_order:
            reveal_both(seat, markers=False)
        raise GameOverError("victory", factions.pop())
