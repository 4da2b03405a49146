"""Using a card: its targets, Nullifies, and the judge zone (K8, K22)."""

from collections.abc import Sequence

from duwang_env.core.errors import unknown
from duwang_env.kingdom_war.definitions import SLOTS, CardKind, Flow, Moment, Use
from duwang_env.kingdom_war.engine.asking import PASS, agrees, ask
from duwang_env.kingdom_war.engine.moments import run
from duwang_env.kingdom_war.engine.supply import spend, supply
from duwang_env.kingdom_war.engine.table import Delayed, Seat
from duwang_env.kingdom_war.engine.zones import equip, judge, release, to_discards


def _has_room(seat: Seat, kind: CardKind) -> bool:
    return seat.present and all(each.kind is not kind for each in seat.judge_zone)


def targets_for(user: Seat, kind: CardKind) -> Sequence[Seat]:
    if kind.category in SLOTS:
        return [user]
    found = kind.targets(user) if kind.targets else ()
    if kind.category == "delayed":
        return [each for each in found if _has_room(each, kind)]
    return [each for each in found if each.present]


def aim(use: Use, among: Sequence[Seat]) -> Flow[None]:
    kind, chosen = use.kind, list[Seat]()
    for remaining in range(min(kind.picks, len(among)), 0, -1):
        options = [*[PASS] * bool(chosen), *(each for each in among if each not in chosen)]
        earlier = (*use.cards, *chosen)
        pick = yield from ask(use.user, "target", options, kind, None, None, remaining, earlier)
        if pick == PASS:
            break
        chosen.append(pick)
    named = chosen if kind.picks else among
    use.targets = [each for each in use.user.table.in_order if each in named]


def use_card(use: Use, among: Sequence[Seat] | None = None) -> Flow[None]:
    """Name its targets, from `among` if that is given, and resolve it."""
    user, kind, table = use.user, use.kind, use.user.table
    yield from aim(use, targets_for(user, kind) if among is None else among)
    table.note("use", user, use.targets, kind.name, use.cards)
    release(user, use.cards)
    for target in use.targets if kind.picks else ():
        table.note_deed(user, target, kind.intent)
    if kind.category in SLOTS and use.cards and use.cards[0].kind is kind:
        equip(user, use.cards[0])
    elif kind.category == "delayed" and use.targets:
        _place(use.targets[0], Delayed(kind, use.cards))
    elif kind.effect:
        table.resolving.append(use)
        yield from _resolve(use)
        table.resolving.pop()
    to_discards(table, use.cards)


def use_virtual(user: Seat, name: str, among: Sequence[Seat] | None = None) -> Flow[None]:
    """Have `user` use a card of the kind `name` without spending one (K24), on a seat from `among`
    if that is given. With no legal target nothing happens."""
    kinds = user.table.content.kinds
    if name not in kinds:
        raise unknown("kind of card", name, kinds)
    if user.present and (seats := targets_for(user, kinds[name]) if among is None else among):
        yield from use_card(Use(kinds[name], user), seats)


def _resolve(use: Use) -> Flow[None]:
    kind, table = use.kind, use.user.table
    assert kind.effect is not None
    if kind.prepare:
        yield from run(kind.prepare(use))
    for place, target in enumerate(use.targets):
        use.place = place
        if not target.present or target in use.spared:
            continue
        if kind.category == "trick":
            if immune(target, use):
                continue
            if (yield from nullified(kind, use.user, target, use, use.targets[place + 1 :])):
                continue
        yield from run(kind.effect(use, target))
    to_discards(table, table.on_offer)
    table.on_offer = []


def immune(target: Seat, use: Use) -> bool:
    if found := target.modified(
        "immune", False, Moment(use.user, target, use=use), not use.pierces
    ):
        target.table.note("immune", target, name=use.kind.name)
    return found


def nullified(
    kind: CardKind,
    user: Seat | None,
    target: Seat,
    use: Use | None = None,
    later: Sequence[Seat] = (),
    depth: int = 0,
) -> Flow[bool]:
    """Whether the trick is cancelled, or at a `depth` above 0 the Nullify before."""
    table = target.table
    for seat in table.in_order:
        if answer := (yield from supply(seat, "nullify", ["nullify"], kind, user, target, depth)):
            break
    else:
        return False
    wider = answer.kind.name == "faction_nullify" and not depth
    allies = [each for each in target.all_allies() if each in later and wider]
    if allies and not (yield from agrees(seat, "extend", kind, user, target)):
        allies = []
    spend(answer, "use", [target, *allies])
    table.note_deed(seat, target, kind.intent * (1 if depth % 2 else -1))
    if not depth:
        table.shielded = [target, *allies]
    countered = yield from nullified(kind, user, target, depth=depth + 1)
    table.shielded = ()
    if countered:
        return False
    if use:
        use.spared += allies
    return True


def _place(seat: Seat, delayed: Delayed) -> None:
    for card in delayed.cards:
        seat.table.in_play.remove(card)
    seat.judge_zone.append(delayed)


def resolve_delayed(seat: Seat, delayed: Delayed) -> Flow[None]:
    table, (kind, cards) = seat.table, delayed
    table.note("resolve", seat, name=kind.name)
    strikes = not (yield from nullified(kind, None, seat)) and kind.strikes(judge(seat))
    travels = kind.travels and not strikes
    after = [
        table.seats[(seat.index + step) % len(table.seats)] for step in range(1, len(table.seats))
    ]
    heir = next((each for each in after if _has_room(each, kind)), None)
    if travels and heir is None:
        return
    seat.judge_zone.remove(delayed)
    table.in_play += cards
    if travels and heir:
        table.note("travel", seat, [heir], kind.name)
        return _place(heir, delayed)
    to_discards(table, cards)
    if strikes and kind.effect:
        yield from run(kind.effect(Use(kind, seat, cards, [seat]), seat))
