"""Basic cards and tricks (K21)."""

from typing import Any

from duwang_env.kingdom_war_v0 import CardKind, Seat, Use
from duwang_env.kingdom_war_v0 import effects as do


def _holding(seats: list[Seat]) -> list[Seat]:
    return [each for each in seats if each.hand or each.equipment or each.judge_zone]


def _thirsty(user: Seat) -> list[Seat]:
    return [] if user.had_wine else [user]


def _duel(use: Use, target: Seat) -> Any:
    mover, other = target, use.user
    while (yield from do.ask_to_play(mover, "slash", source=other)):
        mover, other = other, mover
    yield from do.damage(other, mover)


def _armed(user: Seat) -> list[Seat]:
    return [each for each in user.others() if "weapon" in each.equipment and each.in_range()]


def _name_victim(use: Use) -> Any:
    if victims := use.targets[0].in_range():
        use.second = yield from do.choose_seat(use.user, victims, kind="victim")


def _borrow_blade(use: Use, holder: Seat) -> Any:
    victims = [each for each in holder.in_range() if each is use.second]
    if (yield from do.ask_to_use(holder, "slash", victims, source=use.user)):
        return
    if weapon := holder.equipment.get("weapon"):
        do.hand_over(holder, use.user, [weapon])


def _barbarians(use: Use, target: Seat) -> Any:
    if not (yield from do.ask_to_play(target, "slash", source=use.user)):
        yield from do.damage(use.user, target)


def _volley(use: Use, target: Seat) -> Any:
    if not (yield from do.ask_to_play(target, "dodge", source=use.user)):
        yield from do.damage(use.user, target)


def _spare_the_unwounded(use: Use) -> None:
    use.spared += [each for each in use.targets if each.hp == each.max_hp]


def _lay_out_harvest(use: Use) -> None:
    use.shown = do.turn_up(use.user, len(use.targets))


def _harvest(use: Use, target: Seat) -> Any:
    if card := (yield from do.ask(target, "harvest", use.shown, source=use.user)):
        use.shown = [each for each in use.shown if each is not card]
        do.gain(target, [card])


def _burnable(user: Seat) -> list[Seat]:
    """The user's own hand must hold something besides this card."""
    return [each for each in user.everyone() if len(each.hand) > (each is user)]


def _fire_attack(use: Use, target: Seat) -> Any:
    user = use.user
    if not (shown := (yield from do.ask(target, "show", target.hand, source=user))):
        return
    do.show(target, [shown])
    matching = [card for card in user.hand if user.read(card).suit == target.read(shown).suit]
    paid = yield from do.ask(user, "pay", ["pass", *matching], source=user, target=target)
    if paid != "pass":
        do.discard(user, [paid])
        yield from do.damage(user, target, 1, "fire")


def _with_secrets(user: Seat) -> list[Seat]:
    return [s for s in user.others() if s.hand or not (s.main.revealed and s.deputy.revealed)]


def _scout(use: Use, target: Seat) -> Any:
    return do.look(use.user, target, at=("hand", "main", "deputy"))


def _rest(use: Use, target: Seat) -> Any:
    do.draw(target, 2)
    yield from do.discard_some(target, 2)


def _foreigners(user: Seat) -> list[Seat]:
    return [s for s in user.others() if user.faction and s.faction not in (None, user.faction)]


def _befriend(use: Use, target: Seat) -> None:
    do.draw(target, 1)
    do.draw(use.user, 3)


def _slash(name: str, element: str, chinese: str) -> CardKind:
    shape = {"counts_as": "slash", "element": element, "chinese": chinese}
    return CardKind(name, "basic", do.slash, Seat.slash_targets, intent=-1, **shape)  # type: ignore[arg-type]


# fmt: off
KINDS = (
    _slash("slash", "normal", "杀"),
    _slash("fire_slash", "fire", "火杀"),
    _slash("thunder_slash", "thunder", "雷杀"),
    CardKind("dodge", "basic", chinese="闪"),
    CardKind("peach", "basic", lambda use, me: do.heal(me),
             lambda me: [me] if me.hp < me.max_hp else [], intent=1, chinese="桃"),
    CardKind("wine", "basic", lambda use, me: do.drink(me), _thirsty, chinese="酒"),
    CardKind("dismantle", "trick",
             lambda use, target: do.strip(use.user, target, any_zone=True),
             lambda me: _holding(me.others()), intent=-1, chinese="过河拆桥"),
    CardKind("snatch", "trick",
             lambda use, target: do.steal(use.user, target, any_zone=True),
             lambda me: _holding(me.within(1, "snatch")), intent=-1, chinese="顺手牵羊"),
    CardKind("duel", "trick", _duel, Seat.others, intent=-1, chinese="决斗"),
    CardKind("borrowed_blade", "trick", _borrow_blade, _armed, prepare=_name_victim,
             intent=-1, chinese="借刀杀人"),
    CardKind("windfall", "trick", lambda use, me: do.draw(me, 2), lambda me: [me],
             intent=1, chinese="无中生有"),
    CardKind("barbarians", "trick", _barbarians, Seat.others, picks=0,
             intent=-1, chinese="南蛮入侵"),
    CardKind("volley", "trick", _volley, Seat.others, picks=0, intent=-1, chinese="万箭齐发"),
    CardKind("peach_garden", "trick", lambda use, target: do.heal(target), Seat.everyone,
             picks=0, prepare=_spare_the_unwounded, intent=1, chinese="桃园结义"),
    CardKind("harvest", "trick", _harvest, Seat.everyone, picks=0, prepare=_lay_out_harvest,
             intent=1, chinese="五谷丰登"),
    CardKind("fire_attack", "trick", _fire_attack, _burnable, intent=-1, chinese="火攻"),
    CardKind("iron_chain", "trick", lambda use, target: do.toggle_chain(target), Seat.everyone,
             picks=2, recast=True, chinese="铁索连环"),
    CardKind("scout", "trick", _scout, _with_secrets, recast=True, chinese="知己知彼"),
    CardKind("rest", "trick", _rest, Seat.all_allies, picks=0, intent=1, chinese="以逸待劳"),
    CardKind("distant_friend", "trick", _befriend, _foreigners, chinese="远交近攻"),
    CardKind("nullify", "trick", chinese="无懈可击"),
    CardKind("faction_nullify", "trick", counts_as="nullify", chinese="无懈可击·国"),
    CardKind("indulgence", "delayed", lambda use, me: do.skip(me, "play"), Seat.others,
             strikes=lambda card: card.suit != "H", intent=-1, chinese="乐不思蜀"),
    CardKind("shortage", "delayed", lambda use, me: do.skip(me, "draw"),
             lambda me: me.within(1, "shortage"),
             strikes=lambda card: card.suit != "C", intent=-1, chinese="兵粮寸断"),
    CardKind("lightning", "delayed", lambda use, me: do.damage(None, me, 3, "thunder"),
             lambda me: [me], strikes=lambda card: card.suit == "S" and card.rank in "23456789",
             travels=True, intent=-1, chinese="闪电"),
)
# fmt: on
