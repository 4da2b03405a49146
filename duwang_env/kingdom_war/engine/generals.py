"""Drafting, revealing, removing, changing and swapping generals."""

from duwang_env.kingdom_war.definitions import Flow, General
from duwang_env.kingdom_war.engine.asking import PASS, About, agrees, ask
from duwang_env.kingdom_war.engine.states import gain_marker
from duwang_env.kingdom_war.engine.table import Post, Seat, Table
from duwang_env.kingdom_war.factions import CAREERIST, KINGDOMS, can_pair, faction_of


def set_generals(seat: Seat, main: General, deputy: General) -> None:
    """K2."""
    seat.drafted = main, deputy
    seat.posts = Post("main", main, main.female), Post("deputy", deputy, deputy.female)
    seat.hp = seat.max_hp = (main.hp + deputy.hp) // 2
    seat.refresh()


def draft(table: Table) -> Flow[None]:
    """K1. Nobody's HP shows until all have picked."""
    roster, size, picks = table.shuffled(table.content.generals), table.options.draft_size, []
    for seat in table.seats:
        seat.offer = roster[seat.index * size :][:size]
    for seat in table.seats:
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
    main, deputy = seat.drafted
    faction = faction_of(
        main.factions, deputy.factions, seat.index, admitted, len(seat.table.seats)
    )
    if faction in KINGDOMS:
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
        if (main.hp + deputy.hp) % 2:
            gain_marker(seat, "yin_yang")
        if deputy.name in main.companions:
            gain_marker(seat, "pair")


def reveal_both(seat: Seat, *, markers: bool = True) -> None:
    for post in seat.posts:
        reveal(seat, post, markers=markers)


def can_reveal_alone(seat: Seat, post: Post) -> bool:
    """K48."""
    behind_main = post is seat.deputy and not seat.main.revealed
    return not (post.revealed or (behind_main and CAREERIST in seat.drafted[0].factions))


def offer_reveal(seat: Seat) -> Flow[None]:
    """K3, as a turn starts."""
    options = [post.name for post in seat.posts if can_reveal_alone(seat, post)]
    both = ["both"] * (not (seat.main.revealed or seat.deputy.revealed))
    choice = yield from ask(seat, "reveal", [PASS, *options, *both])
    for post in seat.posts:
        if choice in (post.name, "both"):
            reveal(seat, post)


def _install(seat: Seat, post: Post, general: General | None) -> None:
    post.general, post.female = general, general.female if general else post.female
    seat.pair_settled = True
    seat.refresh()


def remove_general(seat: Seat, post: Post) -> None:
    """Reveal and take away the general at `post`, the main or deputy of `seat` (K20)."""
    if not (post.general and seat.present):
        return
    seat.pair_settled = True
    reveal(seat, post)
    seat.table.note("remove_general", seat, name=post.general.name)
    seat.table.pool.append(post.general)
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
        table.pool += filter(None, [seat.deputy.general])
        table.note("change_deputy", seat, name=chosen.name)
        _install(seat, seat.deputy, chosen)


def may_change_deputy(seat: Seat, about: About) -> Flow[None]:
    if seat.present and (yield from agrees(seat, "change_deputy", about)):
        yield from change_deputy(seat)


def swap_partners(seat: Seat) -> list[Seat]:
    """The allies with whom `seat` may swap deputies (K38)."""

    def able(each: Seat) -> bool:
        return each.deputy.revealed and each.deputy.general is not None and not each.swapped

    return [each for each in seat.allies() if each is not seat and able(each) and able(seat)]


def swap_deputies(one: Seat, other: Seat) -> None:
    """Exchange the deputies of `one` and `other`, which must be among its `swap_partners`."""
    first, second = one.deputy.general, other.deputy.general
    one.swapped = other.swapped = True
    one.table.note("swap", one, [other])
    _install(one, one.deputy, second)
    _install(other, other.deputy, first)
