"""What a card or a skill of your own can do. Those that may ask a seat need `yield from`."""

import functools
from collections.abc import Callable, Iterable
from typing import ParamSpec

from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.kingdom_war.definitions import ELEMENTS, Card, Flow, T
from duwang_env.kingdom_war.engine import asking, commands, generals, harm, using, zones
from duwang_env.kingdom_war.engine.generals import remove_general, swap_deputies, swap_partners
from duwang_env.kingdom_war.engine.states import exile, flip, gain_marker, heal, toggle_chain
from duwang_env.kingdom_war.engine.table import Seat
from duwang_env.kingdom_war.engine.zones import draw, judge

P = ParamSpec("P")


def _must_run(effect: Callable[P, Flow[T]]) -> Callable[P, Flow[T]]:
    """Without `yield from` it would do nothing, in silence. The game reports any left unstarted."""

    @functools.wraps(effect)
    def begin(*given: P.args, **named: P.kwargs) -> Flow[T]:
        table = next(each for each in (*given, *named.values()) if isinstance(each, Seat)).table
        table.unstarted.append(effect.__name__)

        def flow() -> Flow[T]:
            table.unstarted.remove(effect.__name__)
            return (yield from effect(*given, **named))

        return flow()

    begin.__module__ = __name__  # so that pickle finds this one
    return begin


@_must_run
def damage(
    source: Seat | None, target: Seat, amount: int = 1, element: str = "normal"
) -> Flow[None]:
    """Deal `amount` of damage to `target` from `source`, which may be None. `element` is normal,
    fire or thunder."""
    one_of("damage's element", element, ELEMENTS)
    return harm.damage(source, target, whole_number("damage's amount", amount, 0), element)


@_must_run
def pick_cards(
    seat: Seat,
    kind: str,
    cards: Iterable[Card],
    count: int,
    about: asking.About = None,
    target: Seat | None = None,
) -> Flow[list[Card]]:
    """Ask `seat` for `count` of `cards`, and return them. `kind` names the question, `about` is the
    skill or card at work, and `target` is any seat that it concerns."""
    return asking.pick_cards(seat, kind, cards, count, about, target)


def _held(seat: Seat, cards: Iterable[Card]) -> list[Card]:
    """A copy, since the list given may be the very hand that is about to change."""
    listed = list(dict.fromkeys(cards))
    held = seat.cards + [card for each in seat.judge_zone for card in each.cards]
    for stray in (card for card in listed if card not in held):
        raise InputError(f"a skill or card tried to move {stray}, which {seat} does not have")
    return listed


def discard(seat: Seat, cards: Iterable[Card], by: Seat | None = None) -> None:
    """Discard `cards` that `seat` has. `by` is another seat that chose them, if any did."""
    zones.discard(seat, _held(seat, cards), by)


def hand_over(giver: Seat, taker: Seat, cards: Iterable[Card]) -> None:
    """Move `cards` from `giver` to the hand of `taker`."""
    zones.hand_over(giver, taker, _held(giver, cards))


agrees = _must_run(asking.agrees)
change_deputy = _must_run(generals.change_deputy)
choose_seat = _must_run(asking.choose_seat)
command = _must_run(commands.command)
discard_some = _must_run(zones.discard_some)
lose_hp = _must_run(harm.lose_hp)
steal = _must_run(zones.steal)
strip = _must_run(zones.strip)
use_virtual = _must_run(using.use_virtual)

__all__ = [
    "agrees",
    "change_deputy",
    "choose_seat",
    "command",
    "damage",
    "discard",
    "discard_some",
    "draw",
    "exile",
    "flip",
    "gain_marker",
    "hand_over",
    "heal",
    "judge",
    "lose_hp",
    "pick_cards",
    "remove_general",
    "steal",
    "strip",
    "swap_deputies",
    "swap_partners",
    "toggle_chain",
    "use_virtual",
]
