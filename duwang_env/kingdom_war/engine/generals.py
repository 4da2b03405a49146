"""Drafting, revealing, removing, changing and swapping generals."""

from collections.abc import Sequence

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import GRANTED, SOLDIER, Flow, General, printed_hp
from duwang_env.kingdom_war.engine.asking import PASS, About, agrees, ask
from duwang_env.kingdom_war.engine.seat import Post, Seat
from duwang_env.kingdom_war.engine.states import gain_marker, mark, set_mark
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.factions import CAREERIST, can_pair, faction_of, sits_on


def set_generals(seat: Seat, main: General, deputy: General) -> None:
    """K2."""
    seat.drafted = main, deputy
    seat.posts = Post("main", main, main.female), Post("deputy", deputy, deputy.female)
    seat.hp = seat.max_hp = printed_hp(main, deputy) // 2
    seat.refresh()


def _has_pair(offer: Sequence[General]) -> bool:
    return any(_fit(main, each) for main in offer for each in offer if each is not main)


def _offers(roster: list[General], count: int, size: int) -> list[list[General]]:
    """An offer with no pair, such as one of careerists alone, trades a general with the pool or
    with an offer that can spare one."""
    offers = [roster[at * size :][:size] for at in range(count)]
    pool = roster[count * size :]
    for offer in (each for each in offers if not _has_pair(each)):
        trades = (
            (donor, at)
            for donor in (pool, *offers)
            for at, general in enumerate(donor)
            if donor is not offer
            and _has_pair([general, *offer[1:]])
            and (donor is pool or _has_pair([*donor[:at], offer[0], *donor[at + 1 :]]))
        )
        if not (trade := next(trades, None)):
            raise InputError(
                "a draft needs a pair for each seat: two generals of one kingdom, or a careerist "
                "and any other; add generals that are not careerists"
            )
        donor, at = trade
        offer[0], donor[at] = donor[at], offer[0]
    return offers


def draft(table: Table) -> Flow[None]:
    """K1. Nobody's HP shows until all have picked. A seat that is given its generals keeps them."""
    roster, given, picks = table.shuffled(table.content.generals), table.given, []
    free = [each for each in roster if not any(each in pair for pair in given.values())]
    drafters = [seat for seat in table.seats if seat.index not in given]
    offers = _offers(free, len(drafters), table.options.draft_size)
    for seat, offer in zip(drafters, offers, strict=True):
        seat.offer = offer
    for seat in table.seats:
        if seat.index in given:
            picks.append(given[seat.index])
            continue
        pairs = {
            main: [each for each in seat.offer if each is not main and _fit(main, each)]
            for main in seat.offer
        }
        main = yield from ask(seat, "draft_main", [each for each in pairs if pairs[each]])
        deputy = yield from ask(seat, "draft_deputy", pairs[main], chosen=(main,))
        picks.append((main, deputy))
    for seat, pair in zip(table.seats, picks, strict=True):
        set_generals(seat, *pair)
        _close_offer(seat, *pair)
    table.pool = [each for each in roster if not any(each in pair for pair in picks)]


def _close_offer(seat: Seat, *taken: General) -> None:
    """K53. The seat goes on knowing that the rest are nobody's hidden generals."""
    left = {each.name for each in seat.offer if each not in taken}
    seat.passed_over, seat.offer = tuple(sorted(left.union(seat.passed_over))), []


def _fit(main: General, deputy: General) -> bool:
    return can_pair(main.factions, deputy.factions)


def would_announce(seat: Seat, admitted: list[str]) -> str:
    """The seat's faction, fixed or to come. A place that it would take is added to `admitted`."""
    if seat.faction:
        return seat.faction
    (main, deputy), seats, kingdoms = (
        seat.drafted,
        len(seat.table.seats),
        seat.table.content.kingdoms,
    )
    faction = faction_of(
        main.factions, deputy.factions, seat.index, admitted, seats, kingdoms=kingdoms
    )
    if faction in kingdoms:
        admitted.append(faction)
    return faction


def reveal(seat: Seat, post: Post, *, markers: bool = True) -> None:
    """K3, K4, K18, K48."""
    if post.revealed or not post.general:
        return
    table = seat.table
    if post is seat.deputy and CAREERIST in seat.drafted[0].factions:
        reveal(seat, seat.main, markers=markers)
    post.revealed = True
    table.note("reveal", seat, name=post.general.name)
    table.notify(seat, "revealed")
    if first := seat.faction is None:
        seat.faction = would_announce(seat, table.admitted)
        seat.careerist = seat.faction.startswith(CAREERIST)
        table.note("faction", seat, name=seat.faction)
    if not markers:
        return
    if not table.vanguard_taken:
        table.vanguard_taken = True
        gain_marker(seat, "vanguard")
    if first and seat.careerist:
        gain_marker(seat, "careerist")
    if seat.main.revealed and seat.deputy.revealed and not seat.pair_settled:
        seat.pair_settled, (main, deputy) = True, seat.drafted
        if printed_hp(main, deputy) % 2:
            gain_marker(seat, "yin_yang")
        if deputy.name in main.companions:
            gain_marker(seat, "pair")


def reveal_both(seat: Seat, *, markers: bool = True) -> None:
    for post in seat.posts:
        reveal(seat, post, markers=markers)


def may_reveal(seat: Seat) -> bool:
    """Whether it may by its own choice, which using a hidden skill is."""
    table = seat.table
    return "forbids_reveal" not in table.moments or not any(
        each.modified("forbids_reveal", False, table.pairs[each.index][seat.index])
        for each in table.in_order
    )


def can_reveal_alone(seat: Seat, post: Post) -> bool:
    """K48."""
    behind_main = post is seat.deputy and not seat.main.revealed
    return not (post.revealed or (behind_main and CAREERIST in seat.drafted[0].factions))


def offer_reveal(seat: Seat) -> Flow[None]:
    """K3, as a turn starts."""
    if not may_reveal(seat):
        return
    options = [post.name for post in seat.posts if can_reveal_alone(seat, post)]
    both = [] if seat.main.revealed or seat.deputy.revealed else ["both"]
    choice = yield from ask(seat, "reveal", [PASS, *options, *both])
    for post in seat.posts:
        if choice in (post.name, "both"):
            reveal(seat, post)


def _install(seat: Seat, post: Post, general: General | None) -> None:
    post.general, post.female = general, general.female if general else post.female
    seat.pair_settled = True
    seat.marks.pop(f"lost_{post.name}", None)
    seat.refresh()


def _can_lose(seat: Seat, post: Post) -> bool:
    if post not in seat.posts:
        raise InputError(f"the post must be the main or the deputy of {seat}")
    return seat.present and post.general is not None


def hide_general(seat: Seat, post: Post) -> None:
    """Hide the general at `post` of `seat` again. Everyone remembers it, and the faction stays."""
    if _can_lose(seat, post) and post.general and post.revealed:
        post.revealed = False
        seat.table.note("hide", seat, name=post.general.name)
        for each in seat.table.seats:
            each.viewed.add(post)


def lose_skills(seat: Seat, post: Post) -> None:
    """Take away the skills of the general at `post` of `seat`, for as long as it is there. The
    marks "lost_main" and "lost_deputy" show this, so your skill must list both."""
    if _can_lose(seat, post):
        mark(seat, f"lost_{post.name}", lasting=True)
        seat.refresh()


def _grant_mark(seat: Seat, name: str) -> str:
    if (key := f"{GRANTED}{name}") not in seat.table.content._granted:
        raise InputError(f"no skill grants {name!r}; add its name to the grants of yours")
    return key


def grant_skill(seat: Seat, name: str, *, lasting: bool = False) -> None:
    """Give `seat` the skill `name`, which yours must list in `grants`, until the turn ends or else
    `lasting`. It needs no reveal, and stands in for a general's skill of that name."""
    key = _grant_mark(seat, name)
    if seat.present and (lasting or not seat.marks[key]):
        set_mark(seat, key, 1, lasting)
        seat.refresh()
        seat.table.note("grant", seat, name=name)


def revoke_skill(seat: Seat, name: str) -> None:
    """Take back the skill `name`, if `seat` was granted it."""
    if seat.marks[key := _grant_mark(seat, name)] and seat.present:
        set_mark(seat, key, 0, True)
        seat.refresh()
        seat.table.note("revoke", seat, name=name)


def _to_pool(table: Table, general: General | None) -> None:
    if general and general.name != SOLDIER:  # as a `Position`'s plain ones are named
        table.pool.append(general)


def remove_general(seat: Seat, post: Post) -> None:
    """Reveal and take away the general at `post`, the main or deputy of `seat` (K20)."""
    if not (_can_lose(seat, post) and post.general):
        return
    seat.pair_settled = True
    reveal(seat, post)
    seat.table.note("remove_general", seat, name=post.general.name)
    _to_pool(seat.table, post.general)
    _install(seat, post, None)


def change_deputy(seat: Seat) -> Flow[None]:
    """Have `seat` reveal its generals, and replace its deputy with one of three (K37)."""
    if not seat.present:
        return
    reveal_both(seat)
    table, (main, deputy) = seat.table, seat.drafted
    shared = [each for each in main.factions if each in (*deputy.factions, CAREERIST)]
    eligible = [each for each in table.pool if can_pair(shared, each.factions)]
    seat.offer = table.shuffled(eligible)[:3]
    chosen = yield from ask(seat, "new_deputy", seat.offer)
    _close_offer(seat, chosen)
    if chosen:
        table.pool.remove(chosen)
        _to_pool(table, seat.deputy.general)
        table.note("change_deputy", seat, name=chosen.name)
        _install(seat, seat.deputy, chosen)


def invite(me: Seat, other: Seat, about: About = None) -> Flow[bool]:
    """Ask `other` to join the faction of `me` (K49), and return whether it did. Both must have
    announced one."""
    if not (other.present and me.faction and other.faction):
        return False
    joins = yield from agrees(other, "join", about, me, other)
    me.table.note("join" if joins else "decline", other, [me])
    if joins:
        other.faction = me.faction
    return joins


def offer_defection(seat: Seat) -> Flow[bool]:
    """Let a fence-sitter take a free place in one of its kingdoms (K46), and say if it did. It is
    asked about each that has a living member, the larger first."""
    table = seat.table
    sides = [[s for s in table.in_order if s.faction == each] for each in sits_on(seat.faction)]
    for member, *_ in sorted(filter(None, sides), key=len, reverse=True):
        kingdom = str(member.faction)
        has_room = table.admitted.count(kingdom) < len(table.seats) // 2
        if has_room and (yield from agrees(seat, "join", None, member, seat)):
            reveal_both(seat)
            seat.faction = kingdom
            table.admitted.append(kingdom)
            table.note("defect", seat)
            table.note("faction", seat, name=kingdom)
            return True
    return False


def swap_partners(seat: Seat) -> list[Seat]:
    """The allies with whom `seat` may swap deputies (K38)."""

    def able(each: Seat) -> bool:
        shown = each.deputy.revealed and each.deputy.general is not None
        return shown and each.present and not each.swapped

    return [each for each in seat.allies() if each is not seat and able(each) and able(seat)]


def swap_deputies(one: Seat, other: Seat) -> None:
    """Exchange the deputies of `one` and `other`, which must be among its `swap_partners`."""
    first, second = one.deputy.general, other.deputy.general
    one.swapped = other.swapped = True
    one.table.note("swap", one, [other])
    _install(one, one.deputy, second)
    _install(other, other.deputy, first)
