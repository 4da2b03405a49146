"""The event system: offering a seat the skills that fit a moment."""

import dataclasses
from collections.abc import Iterable
from numbers import Integral
from operator import attrgetter
from types import GeneratorType
from typing import Any

from duwang_env.core.errors import unknown
from duwang_env.kingdom_war.definitions import ELEMENTS, Effect, Flow, Moment, Skill, Use, always
from duwang_env.kingdom_war.engine.asking import PASS, YES, ask
from duwang_env.kingdom_war.engine.generals import may_reveal, reveal
from duwang_env.kingdom_war.engine.seat import Ability, Seat, SkillError
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.engine.zones import to_discards

# Any other moment that is cancelled is offered to no further skill.
_HEARD_THOUGH_CANCELLED = ("need_dodge", "dodged", "dealing")
_FIELDS = tuple(each.name for each in dataclasses.fields(Moment))
_SLASH_FIELDS = ("dodgeable", "bonus", "pierces")
_fields, _slash_fields = attrgetter(*_FIELDS), attrgetter(*_SLASH_FIELDS)
_HEEDED = {  # the fields of its event that a skill may set
    **dict.fromkeys(("before_phase", "targeting", "need_dodge", "dodged"), ("cancelled",)),
    **dict.fromkeys(("draw", "before_hurt"), ("cancelled", "amount")),
    **dict.fromkeys(("named", "slash", "aim", "targeted"), ("cancelled", "target")),
    **dict.fromkeys(("dealing", "before_dealing"), ("cancelled", "amount", "element", "source")),
    "judging": ("cards",),  # by `retry`
}
_SETTLED = {  # the fields of a Slash that the rules are done with by then
    **dict.fromkeys(("need_dodge", "dodged"), _SLASH_FIELDS[:1]),
    **dict.fromkeys(("dealing", "before_dealing", "before_hurt"), _SLASH_FIELDS[:2]),
    **dict.fromkeys(("hit", "dealt", "hurt", "resolved"), _SLASH_FIELDS),
}


def run(effect: Effect) -> Iterable[Any]:
    """What to `yield from`, given an effect's result. A plain function may return anything."""
    return effect if isinstance(effect, GeneratorType) else ()


def usable(seat: Seat, ability: Ability, event: Moment) -> bool:
    """Its conditions are tested before any reveal (K3)."""
    skill, post, _, part = ability
    if post and not post.revealed and (part.passive or not may_reveal(seat)):
        return False
    if not (seat.present or (part.moment == "dies" and event.seat is seat)):
        return False
    if skill in seat.disabled or (part is skill and (skill in seat.spent or skill in seat.used)):
        return False
    return part.when is always or bool(part.when(seat, event))


def announce(seat: Seat, ability: Ability, actor: Seat | None = None) -> None:
    """`actor` is the seat that takes the action, which `seat`'s skill may have given it."""
    skill, post, _, part = ability
    if post:
        reveal(seat, post)
    if part.once_a_game:
        seat.spent.append(skill)
    if part.per_turn:
        seat._uses += (skill,)
        if seat._uses.count(skill) >= part.per_turn:
            seat.used.append(skill)
    if seat.table.usage:
        seat.table.usage.used(seat, skill)
    if actor in (None, seat):
        seat.table.note("skill", seat, name=skill.name)
    else:
        seat.table.note("skill", actor, [seat], skill.name)


def begin(table: Table, doer: Use | Skill) -> int:
    """Put a card or a skill to work. `finish` needs the result."""
    table.at_work.append(doer)
    return len(table.on_offer)


def finish(table: Table, earlier: int) -> None:
    """Discard whatever it turned up and nobody took."""
    table.at_work.pop()
    if len(table.on_offer) > earlier:
        to_discards(table, table.on_offer[earlier:])
        del table.on_offer[earlier:]


def _settable(event: Moment) -> tuple[Any, ...]:
    return _fields(event) + (_slash_fields(event.use) if event.use else ())


def _check_changes(ability: Ability, event: Moment, before: tuple[Any, ...]) -> None:
    skill, moment = ability.skill, ability.part.moment
    if event.element not in ELEMENTS:
        raise SkillError(skill, str(unknown("event.element", event.element, ELEMENTS)))
    if not isinstance(event.amount, Integral):
        raise SkillError(skill, f"event.amount must be a whole number, not {event.amount!r}")
    ignored = {*_FIELDS, *_SETTLED.get(moment, ())}.difference(_HEEDED.get(moment, ()))
    for name, old, new in zip(_FIELDS + _SLASH_FIELDS, before, _settable(event), strict=False):
        if new != old and name in ignored:
            field = f"event.{name}" if name in _FIELDS else f"event.use.{name}"
            raise SkillError(skill, f"it set {field} at {moment}, where the rules do not heed it")


def perform(seat: Seat, ability: Ability, event: Moment) -> Flow[None]:
    table = seat.table
    assert ability.part.effect is not None
    # Moments that were waiting already keep their turn, after this skill's own.
    waiting, table.pending = table.pending, []
    announce(seat, ability, event.seat if ability.part.moment == "play" else None)
    earlier, before = begin(table, ability.skill), _settable(event)
    yield from run(ability.part.effect(seat, event))
    if _settable(event) != before:
        _check_changes(ability, event, before)
    finish(table, earlier)
    if table.pending:
        yield from settle(table)
    table.pending = waiting


def trigger(subject: Seat, moment: str, event: Moment, *, armour: bool = True) -> Iterable[Any]:
    """Offer `subject`'s moment to its own skills and to those that watch it, in the order of K50.
    Most moments have no listener, and then no generator is made."""
    table = subject.table
    if moment in table.watched:
        listeners = table.in_order if subject.alive else [subject, *table.in_order]
        return _offer(subject, moment, event, armour, listeners)
    return _offer(subject, moment, event, armour, [subject]) if moment in subject.abilities else ()


def _offer(
    subject: Seat, moment: str, event: Moment, armour: bool, listeners: list[Seat]
) -> Flow[None]:
    """A skill gained meanwhile is not offered, and neither is one lost."""
    event.seat = subject
    heard = [(each, each.abilities.get(moment, ())) for each in listeners]
    for seat, abilities in heard:
        for ability in abilities:
            if ability.part.whose == ("others" if seat is subject else "mine"):
                continue
            if event.cancelled and moment not in _HEARD_THOUGH_CANCELLED:
                return
            held = ability in seat.abilities.get(moment, ()) and (armour or not ability.armour)
            if held and usable(seat, ability, event) and (yield from _wanted(seat, ability, event)):
                yield from perform(seat, ability, event)


def _wanted(seat: Seat, ability: Ability, event: Moment) -> Flow[bool]:
    skill, _, _, part = ability
    if seat.table.usage:
        seat.table.usage.offered(seat, skill)
    if part.passive:
        return True
    shown: tuple[object, ...] = ()
    if part.moment == "judging":  # the card, and the skill that it is judged for
        card = seat.table.content.cards[event.cards[0].index]
        shown = (card, event.cause) if isinstance(event.cause, Skill) else (card,)
    target = event.target or (None if event.seat is seat else event.seat)
    return (
        yield from ask(seat, "skill", (PASS, YES), skill, event.source, target, 0, shown)
    ) == YES


def settle(table: Table) -> Flow[None]:
    """Offer the moments that plain calls have queued."""
    while table.pending:
        yield from trigger(*table.pending.pop(0))
