"""Commands (K31 to K35). Each clause is done in full or skipped."""

from collections.abc import Callable

from duwang_env.kingdom_war.definitions import Effect, Flow, Use
from duwang_env.kingdom_war.engine.asking import About, ask, pick_cards
from duwang_env.kingdom_war.engine.generals import change_deputy
from duwang_env.kingdom_war.engine.harm import damage, lose_hp
from duwang_env.kingdom_war.engine.moments import run
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.states import flip, heal
from duwang_env.kingdom_war.engine.using import use_card
from duwang_env.kingdom_war.engine.zones import (
    discard,
    discard_some,
    draw,
    from_pile,
    hand_over,
    to_discards,
)

_REGROUPED_HAND = 5


def _tribute(issuer: Seat, target: Seat) -> Flow[None]:
    if len(target.cards) >= 2 and issuer.present:
        hand_over(
            target, issuer, (yield from pick_cards(target, "give", target.cards, 2, None, issuer))
        )
    yield from lose_hp(target)


def _regroup(issuer: Seat, target: Seat) -> Flow[None]:
    flip(target)
    draw(target, _REGROUPED_HAND - len(target.hand))
    yield from discard_some(target, len(target.hand) - _REGROUPED_HAND, among=target.hand)


def _silence(issuer: Seat, target: Seat) -> None:
    target.silenced = True


def _disable(issuer: Seat, target: Seat) -> Flow[None]:
    shown = [
        skill
        for abilities in target.abilities.values()
        for skill, post, *_ in abilities
        if post and post.revealed and skill not in target.disabled
    ]
    # Sorted, since their order could tell what the hidden general has.
    options = sorted(set(shown), key=str)
    if issuer.alive and (
        skill := (yield from ask(issuer, "disable", options, None, issuer, target))
    ):
        target.disabled.append(skill)
        target.table.note("disable", target, name=skill.name)


def _attack(issuer: Seat, target: Seat) -> Flow[None]:
    """K32."""
    slashes = [card for card in target.hand if card.kind.counts_as == "slash"]
    least = min(map(target.distance, target.others()), default=0)
    reached = target.targets("slash", target.within(target.range(), "slash"))
    nearest = [each for each in reached if target.distance(each) == least]
    if slashes and nearest and not target.silenced:
        card = yield from ask(target, "slash", slashes, None, issuer, None)
        yield from use_card(Use(card.kind, target, [card]), nearest)


def _discard_two(issuer: Seat, target: Seat) -> Effect:
    return discard_some(target, 2) if len(target.cards) >= 2 else None


EFFECTS: dict[str, Callable[[Seat, Seat], Effect]] = {
    "tribute": _tribute,
    "regroup": _regroup,
    "silence": _silence,
    "disable": _disable,
    "attack": _attack,
    "flip": lambda issuer, target: flip(target),
    "heal": lambda issuer, target: heal(target),
    "draw": lambda issuer, target: draw(target, 2),
    "discard": _discard_two,
    "lightning": lambda issuer, target: damage(None, target, 2, "thunder"),
    "jade_seal": lambda issuer, target: change_deputy(target),
}


def command(
    issuer: Seat, target: Seat, about: About = None, refusal: Callable[[], Effect] | None = None
) -> Flow[None]:
    """Have `issuer` command `target`. Given `refusal`, the target may refuse, and that effect then
    runs. If either is exiled, nothing happens (K39)."""
    table = issuer.table
    if issuer.exiled or not target.present:
        return
    card = yield from ask(issuer, "command", ["top", *issuer.hand], about, issuer, target)
    egg = None
    if card == "top":
        to_discards(table, [card := from_pile(table)])
        egg = card.kind.name if table.options.command_eggs else None
    else:
        discard(issuer, [card])
        card = issuer.read(card)
    usual = [table.commands[card.rank], table.commands[card.suit]]
    effects = ["lightning"] if egg == "lightning" else usual
    anyway = ["jade_seal"] if egg == "jade_seal" else []
    outer, table.command = table.command, (*effects, *anyway)
    table.note("command", issuer, [target], about.name if about else None, [card])
    for name in table.command:
        table.note("order", target, name=name)
    options = ["obey", "refuse"] if refusal else ["obey"]
    answer = yield from ask(target, "obey", options, about, issuer, target)
    table.note(answer, target)
    if refusal and answer == "refuse":
        effects = []
        yield from run(refusal())
    for name in (*effects, *anyway):
        if target.present:
            own = table.content._commands.get(name)
            yield from run((own.effect if own else EFFECTS[name])(issuer, target))
    table.command = outer
