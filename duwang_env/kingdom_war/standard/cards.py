"""Basic cards and tricks (K21)."""

from duwang_env.kingdom_war import effects as do
from duwang_env.kingdom_war.definitions import CardKind, Flow, Use
from duwang_env.kingdom_war.engine.asking import PASS, ask
from duwang_env.kingdom_war.engine.play_phase import hidden_posts, look
from duwang_env.kingdom_war.engine.slashes import dodges, slash, slash_targets
from duwang_env.kingdom_war.engine.supply import plays, supply
from duwang_env.kingdom_war.engine.table import Seat
from duwang_env.kingdom_war.engine.using import use_card
from duwang_env.kingdom_war.engine.zones import from_pile, mark_seen, receive


def _everyone(user: Seat) -> list[Seat]:
    return user.table.in_order


def _adjacent(user: Seat) -> list[Seat]:
    return [each for each in user.others() if user.distance(each) == 1]


def _holding(seats: list[Seat]) -> list[Seat]:
    return [each for each in seats if each.hand or each.equipment or each.judge_zone]


def _thirsty(user: Seat) -> list[Seat]:
    return [] if user.had_wine else [user]


def _drink(use: Use, me: Seat) -> None:
    me.drunk = me.had_wine = True


def _duel(use: Use, target: Seat) -> Flow[None]:
    mover, other = target, use.user
    while (yield from plays(mover, "slash", use.kind, other)):
        mover, other = other, mover
    yield from do.damage(other, mover)


def _armed(user: Seat) -> list[Seat]:
    return [each for each in user.others() if "weapon" in each.equipment and each.in_range()]


def _name_victim(use: Use) -> Flow[None]:
    victim = yield from ask(use.user, "victim", use.targets[0].in_range(), use.kind)
    use.second = victim
    use.user.table.note("name", use.user, [victim], use.kind.name)
    use.user.table.note_deed(use.user, victim, -1)


def _borrow_blade(use: Use, holder: Seat) -> Flow[None]:
    victims = [each for each in holder.in_range() if each is use.second]
    asked = supply(holder, "slash", ["slash"], use.kind, use.user, use.second)
    if victims and (answer := (yield from asked)):
        yield from use_card(answer, victims)
    elif weapon := holder.equipment.get("weapon"):
        do.hand_over(holder, use.user, [weapon])


def _barbarians(use: Use, target: Seat) -> Flow[None]:
    if not (yield from plays(target, "slash", use.kind, use.user)):
        yield from do.damage(use.user, target)


def _volley(use: Use, target: Seat) -> Flow[None]:
    if not (yield from dodges(target, use)):
        yield from do.damage(use.user, target)


def _spare_the_unwounded(use: Use) -> None:
    use.spared += [each for each in use.targets if each.hp == each.max_hp]


def _lay_out_harvest(use: Use) -> None:
    table = use.user.table
    table.on_offer = [from_pile(table) for _ in use.targets]
    table.note("show", use.user, cards=table.on_offer)


def _harvest(use: Use, target: Seat) -> Flow[None]:
    table = target.table
    card = yield from ask(target, "harvest", table.on_offer, use.kind, use.user)
    table.on_offer = [each for each in table.on_offer if each is not card]
    table.note("harvest", target, cards=[card])
    receive(target, [card], table.seats)


def _burnable(user: Seat) -> list[Seat]:
    """The user's own hand must hold something besides this card."""
    return [each for each in user.table.in_order if len(each.hand) > (each is user)]


def _fire_attack(use: Use, target: Seat) -> Flow[None]:
    user = use.user
    if not (shown := (yield from ask(target, "show", list(target.hand), use.kind, user))):
        return
    user.table.note("show", target, cards=[shown])
    mark_seen(target, [shown], user.table.seats)
    matching = [card for card in user.hand if card.suit == shown.suit]
    if (paid := (yield from ask(user, "pay", [PASS, *matching], use.kind, user, target))) != PASS:
        do.discard(user, [paid])
        yield from do.damage(user, target, 1, "fire")


def _secrets(seat: Seat) -> list[str]:
    return ["hand"] * bool(seat.hand) + hidden_posts(seat)


def _rest(use: Use, target: Seat) -> Flow[None]:
    do.draw(target, 2)
    yield from do.discard_some(target, 2, use.kind)


def _foreigners(user: Seat) -> list[Seat]:
    return [s for s in user.others() if user.faction and s.faction not in (None, user.faction)]


def _befriend(use: Use, target: Seat) -> None:
    do.draw(target, 1)
    do.draw(use.user, 3)


def _slash(name: str, element: str, chinese: str) -> CardKind:
    shape = {"counts_as": "slash", "element": element, "chinese": chinese}
    return CardKind(name, "basic", slash, slash_targets, intent=-1, **shape)  # type: ignore[arg-type]


# fmt: off
KINDS = (
    _slash("slash", "normal", "杀"),
    _slash("fire_slash", "fire", "火杀"),
    _slash("thunder_slash", "thunder", "雷杀"),
    CardKind("dodge", "basic", chinese="闪"),
    CardKind("peach", "basic", lambda use, me: do.heal(me),
             lambda me: [me] * (me.hp < me.max_hp), intent=1, chinese="桃"),
    CardKind("wine", "basic", _drink, _thirsty, chinese="酒"),
    CardKind("dismantle", "trick",
             lambda use, target: do.strip(use.user, target, use.kind, any_zone=True),
             lambda me: _holding(me.others()), intent=-1, chinese="过河拆桥"),
    CardKind("snatch", "trick",
             lambda use, target: do.steal(use.user, target, use.kind, any_zone=True),
             lambda me: _holding(_adjacent(me)), intent=-1, chinese="顺手牵羊"),
    CardKind("duel", "trick", _duel, Seat.others, intent=-1, chinese="决斗"),
    CardKind("borrowed_blade", "trick", _borrow_blade, _armed, prepare=_name_victim,
             intent=-1, chinese="借刀杀人"),
    CardKind("windfall", "trick", lambda use, me: do.draw(me, 2), lambda me: [me],
             intent=1, chinese="无中生有"),
    CardKind("barbarians", "trick", _barbarians, Seat.others, picks=0,
             intent=-1, chinese="南蛮入侵"),
    CardKind("volley", "trick", _volley, Seat.others, picks=0, intent=-1, chinese="万箭齐发"),
    CardKind("peach_garden", "trick", lambda use, target: do.heal(target), _everyone, picks=0,
             prepare=_spare_the_unwounded, intent=1, chinese="桃园结义"),
    CardKind("harvest", "trick", _harvest, _everyone, picks=0, prepare=_lay_out_harvest,
             intent=1, chinese="五谷丰登"),
    CardKind("fire_attack", "trick", _fire_attack, _burnable, intent=-1, chinese="火攻"),
    CardKind("iron_chain", "trick", lambda use, target: do.toggle_chain(target), _everyone,
             picks=2, recast=True, chinese="铁索连环"),
    CardKind("scout", "trick",
             lambda use, target: look(use.user, target, _secrets(target), use.kind),
             lambda me: list(filter(_secrets, me.others())), recast=True, chinese="知己知彼"),
    CardKind("rest", "trick", _rest, Seat.all_allies, picks=0, intent=1, chinese="以逸待劳"),
    CardKind("distant_friend", "trick", _befriend, _foreigners, chinese="远交近攻"),
    CardKind("nullify", "trick", chinese="无懈可击"),
    CardKind("faction_nullify", "trick", counts_as="nullify", chinese="无懈可击·国"),
    CardKind("indulgence", "delayed", lambda use, me: me.skips.append("play"), Seat.others,
             strikes=lambda card: card.suit != "H", intent=-1, chinese="乐不思蜀"),
    CardKind("shortage", "delayed", lambda use, me: me.skips.append("draw"), _adjacent,
             strikes=lambda card: card.suit != "C", intent=-1, chinese="兵粮寸断"),
    CardKind("lightning", "delayed", lambda use, me: do.damage(None, me, 3, "thunder"),
             lambda me: [me], strikes=lambda card: card.suit == "S" and card.rank in "23456789",
             travels=True, intent=-1, chinese="闪电"),
)
# fmt: on
