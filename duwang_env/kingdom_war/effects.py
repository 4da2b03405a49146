"""What a card or a skill can do. Those that may ask a seat something need `yield from`.

Wherever there is an `about`, it is the skill or kind of card that a seat is told the question
concerns. By default it is the one at work.
"""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ParamSpec

from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.kingdom_war.definitions import ELEMENTS, Card, Flow, Skill, T, Use
from duwang_env.kingdom_war.engine import (
    asking,
    commands,
    generals,
    harm,
    judging,
    piles,
    slashes,
    states,
    supply,
    using,
    zones,
)
from duwang_env.kingdom_war.engine.generals import swap_partners
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import Table

P = ParamSpec("P")
MOST_EFFECTS = 2000  # in one action of the Play phase, or in any other phase


def _endless(table: Table) -> InputError:
    """The loop may be in any of the skills and cards at work, and not only the innermost."""
    doers = (each.kind if isinstance(each, Use) else each for each in table.at_work)
    names = ", ".join(dict.fromkeys(each.name for each in doers))
    return InputError(f"a loop never ends, after {MOST_EFFECTS:,} effects; at work: {names}")


def _counted(name: str, given: tuple[object, ...], named: dict[str, object]) -> Table:
    """The table that an effect is called on. Every question and change that a skill makes comes
    through here, so this is where an endless loop is cut off."""
    for each in given + tuple(named.values()) if named else given:
        if isinstance(each, Seat):
            table = each.table
            table.effects_run += 1
            if table.effects_run > MOST_EFFECTS:
                raise _endless(table)
            return table
    raise InputError(f"effects.{name} needs a seat, and was given {given or named}")


def _plain(effect: Callable[P, T]) -> Callable[P, T]:
    @functools.wraps(effect)
    def call(*given: P.args, **named: P.kwargs) -> T:
        _counted(effect.__name__, given, named)
        return effect(*given, **named)

    call.__module__ = __name__  # so that pickle finds this one
    return call


def _must_run(effect: Callable[P, Flow[T]]) -> Callable[P, Flow[T]]:
    """Without `yield from` it would do nothing, in silence. The game reports any left unstarted.
    This also fills in `about`."""
    names = list(inspect.signature(effect).parameters)
    place = names.index("about") if "about" in names else -1

    def flow(table: Any, call: object, given: Any, named: Any) -> Flow[T]:
        table.unstarted.remove(call)
        if len(given) <= place and table.at_work and "about" not in named:
            doer = table.at_work[-1]
            named["about"] = doer.kind if isinstance(doer, Use) else doer
        return (yield from effect(*given, **named))

    @functools.wraps(effect)
    def begin(*given: P.args, **named: P.kwargs) -> Flow[T]:
        table, caller = _counted(effect.__name__, given, named), sys._getframe(1)
        table.unstarted.append(call := (effect.__name__, caller.f_code, caller.f_lineno))
        return flow(table, call, given, named)

    begin.__module__ = __name__  # so that pickle finds this one
    return begin


@_must_run
def damage(
    source: Seat | None, target: Seat, amount: int = 1, element: str = "normal"
) -> Flow[None]:
    """Deal `amount` of damage to `target` from `source`, which may be None. `element` is normal,
    fire or thunder."""
    if element not in ELEMENTS:
        one_of("damage's element", element, ELEMENTS)
    if type(amount) is not int or amount < 0:
        amount = whole_number("damage's amount", amount, 0)
    return harm.damage(source, target, amount, element)


@_must_run
def ask(
    seat: Seat,
    kind: str,
    options: Iterable[Any],
    about: asking.About = None,
    source: Seat | None = None,
    target: Seat | None = None,
    *,
    shown: Iterable[object] = (),
) -> Flow[Any]:
    """Ask `seat` in private for one of `options`, and return it, or None if there are none. They
    are cards, seats, "pass" or your skill's `choices`. `kind` names the question, and the seat is
    shown any `source` and `target`, and the cards and skills in `shown`."""
    listed = list(dict.fromkeys(options))
    for word in (each for each in listed if not isinstance(each, Card | Seat)):
        if word not in asking.WORDS and word not in seat.table.content._choices:
            raise InputError(f"no skill has the choice {word!r}; add it to the choices of yours")
    things = tuple(each for each in shown if isinstance(each, Card | Skill))
    return asking.ask(seat, kind, listed, about, source, target, 0, things)


@_must_run
def choose(
    seat: Seat, choices: Sequence[str], about: asking.About = None, target: Seat | None = None
) -> Flow[str]:
    """Ask `seat` for one of `choices`, which your skill must list, and return it. The answer is
    public. `target` is any seat that it concerns."""
    if not choices:
        raise InputError("effects.choose needs at least one choice")
    word = yield from ask(seat, "choose", choices, about, None, target)
    seat.table.note("choose", seat, name=word)
    return word


@_must_run
def pick_cards(
    seat: Seat,
    kind: str,
    cards: Iterable[Card],
    count: int,
    about: asking.About = None,
    target: Seat | None = None,
    *,
    least: int | None = None,
) -> Flow[list[Card]]:
    """Ask `seat` for `count` of `cards`, or for `least` to `count`, and return them. `kind` names
    the question, and `target` is any seat that it concerns."""
    return asking.pick_cards(seat, kind, cards, count, about, target, least=least)


@_must_run
def look(me: Seat, other: Seat, about: asking.About = None, *, at: Sequence[str]) -> Flow[None]:
    """Let `me` view one thing of `other` (K53). It picks from those of "hand", "main" and "deputy"
    that are in `at` and hold a secret."""
    for each in [at] if isinstance(at, str) else at:
        one_of("what to look at", each, ("hand", "main", "deputy"))
    return zones.look(me, other, about, at=at)


def _held(seat: Seat, cards: Iterable[Card]) -> list[Card]:
    """A copy, since the list given may be the very hand that is about to change."""
    listed, held = list(dict.fromkeys(cards)), zones.all_cards(seat)
    for stray in (card for card in listed if card not in held):
        raise InputError(f"a skill or card tried to move {stray}, which {seat} does not have")
    return listed


@_must_run
def use_as(
    user: Seat, name: str, cards: Iterable[Card], among: Sequence[Seat] | None = None
) -> Flow[bool]:
    """Like `use_virtual` for `user`, `name` and `among`, but made of `cards` that it has, which
    give it their colour (K24). Return whether it was used; if not, the cards stay."""
    return using.use_as(user, name, _held(user, cards), among)


@_plain
def discard(seat: Seat, cards: Iterable[Card], by: Seat | None = None) -> None:
    """Discard `cards` from the zones or piles of `seat`. `by` is any other seat that chose them."""
    zones.discard(seat, _held(seat, cards), by)


@_plain
def hand_over(giver: Seat, taker: Seat, cards: Iterable[Card]) -> None:
    """Move `cards` from `giver` to the hand of `taker`."""
    zones.hand_over(giver, taker, _held(giver, cards))


@_plain
def put_on_top(seat: Seat, cards: Iterable[Card]) -> None:
    """Put `cards` that `seat` has on top of the pile, the first one highest."""
    piles.put_on_top(seat, _held(seat, cards))


@_plain
def swap_deputies(one: Seat, other: Seat) -> None:
    """Exchange the deputies of `one` and `other`, which must be among its `swap_partners`."""
    if other not in swap_partners(one):
        raise InputError(
            f"{one} and {other} cannot swap deputies: they must be allies with revealed deputies, "
            "neither a soldier, not exiled, and yet to swap this turn (K38); see swap_partners"
        )
    generals.swap_deputies(one, other)


agrees = _must_run(asking.agrees)
arrange = _must_run(piles.arrange)
ask_to_play = _must_run(supply.ask_to_play)
ask_to_use = _must_run(using.ask_to_use)
change_deputy = _must_run(generals.change_deputy)
choose_seat = _must_run(asking.choose_seat)
choose_seats = _must_run(asking.choose_seats)
command = _must_run(commands.command)
discard_some = _must_run(zones.discard_some)
invite = _must_run(generals.invite)
judgement = _must_run(judging.judgement)
lose_hp = _must_run(harm.lose_hp)
pass_damage = _must_run(harm.pass_damage)
point_fight = _must_run(judging.point_fight)
slash = _must_run(slashes.slash)
steal = _must_run(zones.steal)
strip = _must_run(zones.strip)
use_virtual = _must_run(using.use_virtual)

change_max_hp = _plain(states.change_max_hp)
draw = _plain(zones.draw)
drink = _plain(states.drink)
exile = _plain(states.exile)
extra_phase = _plain(states.extra_phase)
extra_turn = _plain(states.extra_turn)
flip = _plain(states.flip)
gain = _plain(piles.gain)
gain_marker = _plain(states.gain_marker)
grant_skill = _plain(generals.grant_skill)
heal = _plain(states.heal)
hide_general = _plain(generals.hide_general)
judge = _plain(judging.judge)
lose_skills = _plain(generals.lose_skills)
mark = _plain(states.mark)
move_card = _plain(zones.move_card)
peek = _plain(piles.peek)
put_aside = _plain(piles.put_aside)
remove_general = _plain(generals.remove_general)
retry = _plain(judging.retry)
revoke_skill = _plain(generals.revoke_skill)
show = _plain(zones.show)
skip = _plain(states.skip)
swap_hands = _plain(zones.swap_hands)
toggle_chain = _plain(states.toggle_chain)
turn_up = _plain(piles.turn_up)

_EFFECTS = [name for name, each in globals().items() if hasattr(each, "__wrapped__")]
__all__ = sorted([*_EFFECTS, "swap_partners"])
