"""Using a card: its targets, Nullifies, and the judge zone (K8, K22)."""

from collections.abc import Sequence

from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Flow, Moment, Use
from duwang_env.kingdom_war.engine.asking import PASS, About, agrees, ask
from duwang_env.kingdom_war.engine.judging import judgement
from duwang_env.kingdom_war.engine.moments import begin, finish, run, settle, trigger
from duwang_env.kingdom_war.engine.seat import Delayed, Seat
from duwang_env.kingdom_war.engine.supply import may_supply, question_for, spend, supply
from duwang_env.kingdom_war.engine.zones import equip, place_delayed, release, to_discards

_ANNOUNCING = frozenset({"used", "targeting", "named"})


def aim(use: Use, among: Sequence[Seat]) -> Flow[None]:
    kind = use.kind
    if kind.picks and len(among) == 1:  # most cards, which then need no question
        use.targets = list(among)
        return
    chosen: list[Seat] = []
    for remaining in range(min(kind.picks, len(among)), 0, -1):
        options = [PASS, *(each for each in among if each not in chosen)] if chosen else [*among]
        earlier = (*use.cards, *chosen)
        pick = yield from ask(use.user, "target", options, kind, None, None, remaining, earlier)
        if pick == PASS:
            break
        chosen.append(pick)
    named = chosen if kind.picks else among
    use.targets = [each for each in use.user.table.in_order if each in named]


def use_card(use: Use, among: Sequence[Seat]) -> Flow[None]:
    """Name its targets from `among`, and resolve it."""
    user, kind, table = use.user, use.kind, use.user.table
    yield from aim(use, among)
    table.note("use", user, use.targets, kind.name, use.cards)
    release(user, use.cards)
    for target in use.targets if kind.picks else ():
        table.note_deed(user, target, kind.intent)
    table.resolving.append(use)
    earlier = begin(table, use)
    if table.pending or not _ANNOUNCING.isdisjoint(table.moments):
        yield from _announce(use)
    in_play = all(map(table.in_play.__contains__, use.cards))  # or a skill has taken it
    if kind.category in SLOTS and use.cards and use.cards[0].kind is kind:
        if in_play and use.targets:
            equip(use.targets[0], use.cards[0])
    elif kind.category == "delayed":
        if in_play and use.targets and use.targets[0]._has_room(kind):
            place_delayed(use.targets[0], Delayed(kind, use.cards))
    elif kind.effect and use.targets:
        yield from _resolve(use, kind)
    finish(table, earlier)
    table.resolving.pop()
    if "resolved" in table.moments:
        yield from trigger(user, "resolved", Moment(user, use=use))
    to_discards(table, use.cards)
    if table.pending:
        yield from settle(table)


def _announce(use: Use) -> Flow[None]:
    """The moments between the naming of a card's targets and its effect on the first."""
    user, named = use.user, list[Seat]()
    yield from settle(user.table)
    yield from trigger(user, "used", Moment(user, use=use))
    yield from retargeting(user, "targeting", Moment(user, use=use))
    while target := next((each for each in use.targets if each not in named), None):
        named.append(target)
        yield from retargeting(target, "named", Moment(user, target, use=use))


def retargeting(seat: Seat, moment: str, event: Moment) -> Flow[bool]:
    """A moment at which a skill may change `use.targets`, or cancel or replace `event.target`.
    It says whether the card is still aimed at that seat."""
    table, use, target = seat.table, event.use, event.target
    if moment not in table.moments or use is None:
        return True
    before = list(use.targets)
    yield from trigger(seat, moment, event)
    done, waiting = before[: use.place], list(use.targets)
    for each in (each for each in done if each in waiting):
        waiting.remove(each)
    stays = target in waiting and not event.cancelled and event.target is target
    if target in waiting:
        waiting.remove(target)
        waiting += [event.target] if event.target and not (stays or event.cancelled) else []
    waiting = [each for each in table.in_order for other in waiting if other is each]
    if event.cancelled and target is None:
        waiting = []
    # A Slash's present target keeps its place until the Slash is done with it.
    kept = [target] if target and (stays or moment != "named") else []
    if moment == "named":
        waiting, kept = [s for s in table.in_order for t in (*kept, *waiting) if t is s], []
    use.targets = [*done, *kept, *waiting]
    now = [*done, *kept * stays, *waiting]
    if [each for each in now if each.alive] != [each for each in before if each.alive]:
        table.note("retarget", use.user, now, use.kind.name)
    return stays


def use_virtual(user: Seat, name: str, among: Sequence[Seat] | None = None) -> Flow[None]:
    """Have `user` use a card of the kind `name` without spending one (K24), on a seat from `among`
    if that is given. With no legal target nothing happens."""
    yield from use_as(user, name, (), among)


def use_as(
    user: Seat, name: str, cards: Sequence[Card], among: Sequence[Seat] | None = None
) -> Flow[bool]:
    kind, from_hand = user.kind(name), [card for card in cards if card in user.hand]
    barred = from_hand and (user.silenced or any(map(user._barred, from_hand)))
    if barred or not (user.present and user.table.can_make(kind)):
        return False
    with user._without(cards):
        seats = user.targets(kind, among)
    if seats:
        yield from use_card(Use(kind, user, cards), seats)
    return bool(seats)


def ask_to_use(
    seat: Seat, name: str, among: Sequence[Seat], about: About = None, source: Seat | None = None
) -> Flow[bool]:
    """Ask `seat`, for `source`, to use a card that counts as `name` on one of `among`, and return
    whether it did."""
    question = question_for(seat, name, ("slash",))
    if not (targets := seat.targets(name, among)):
        return False
    only = targets[0] if len(targets) == 1 else None
    if use := (yield from supply(seat, question, [name], about, source, only)):
        yield from use_card(use, targets)
    return use is not None


def _resolve(use: Use, kind: CardKind) -> Flow[None]:
    table = use.user.table
    assert kind.effect is not None
    if kind.prepare:
        yield from run(kind.prepare(use))
    while use.place < len(use.targets):
        target, later = use.targets[use.place], use.targets[use.place + 1 :]
        stopped = not target.present or target in use.spared
        if kind.category == "trick" and not stopped:
            stopped = immune(target, use) or (
                yield from nullified(kind, use.user, target, use, later)
            )
        if not stopped and target.present:
            yield from run(kind.effect(use, target))
        if table.pending:
            yield from settle(table)
        use.place += 1


def immune(target: Seat, use: Use) -> bool:
    if "immune" not in target.abilities:
        return False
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
        if may_supply(seat, "nullify") and (
            answer := (yield from supply(seat, "nullify", ["nullify"], kind, user, target, depth))
        ):
            break
    else:
        return False
    wider = answer.kind.name == "faction_nullify" and not depth
    allies = [each for each in target.all_allies() if each in later and wider]
    if allies and not (yield from agrees(seat, "extend", kind, user, target)):
        allies = []
    yield from spend(answer, "use", [target, *allies])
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


def _heir(seat: Seat, delayed: Delayed) -> Seat | None:
    """The next seat that can take a trick which moves on."""
    table, use = seat.table, Use(delayed.kind, seat, delayed.cards)
    after = table.seats[seat.index + 1 :] + table.seats[: seat.index]
    return next((s for s in after if s._has_room(use.kind) and not table.forbidden(use, s)), None)


def resolve_delayed(seat: Seat, delayed: Delayed) -> Flow[None]:
    table, (kind, cards) = seat.table, delayed
    table.note("resolve", seat, name=kind.name)
    earlier = begin(table, use := Use(kind, seat, cards, [seat]))
    cancelled = yield from nullified(kind, None, seat)
    strikes = not cancelled and kind.strikes((yield from judgement(seat)))
    travels = kind.travels and not strikes
    heir = _heir(seat, delayed) if travels else None
    if delayed in seat.judge_zone and seat.present and (heir or not travels):
        seat.judge_zone.remove(delayed)
        table.in_play += cards
        if heir:
            table.note("travel", seat, [heir], kind.name)
            place_delayed(heir, delayed)
        to_discards(table, cards)
        if strikes and kind.effect:
            yield from run(kind.effect(use, seat))
    finish(table, earlier)
    yield from settle(table)
