"""The features of aiming a card or a skill at a seat."""

from duwang_agents.kingdom_war import classic
from duwang_agents.kingdom_war.linear.scorer import Features, Scorer
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_env.kingdom_war.definitions import CardKind, Skill

_STRIPS = ("dismantle", "snatch")


def blocked(view: Situation, seat: int, kind: CardKind, black: bool = False) -> bool:
    """Whether the seat's armour or a revealed skill would stop a card of this kind."""
    worn = [each.name for each in view.on_table(seat)]
    immune = ("vine" in worn and kind.name in ("slash", "barbarians", "volley")) or (
        "shield" in worn and black and kind.counts_as == "slash"
    )
    if immune and kind.counts_as == "slash":
        mine = [each.name for each in view.on_table(0)]
        immune = "blue_steel" not in mine and not ("fan" in mine and "vine" in worn)
    return immune or classic.cancels(view, seat, kind, black)


def _damage(view: Situation, seat: int, kind: CardKind) -> Features:
    name, hp, held, theirs = kind.counts_as, view.hp[seat], view.held[seat], view.traits(seat)
    element = "fire" if name == "fire_attack" else kind.element
    spreads = element != "normal" and view.flag(seat, "chained")
    chained = (each for each in view.living if each != seat and view.flag(each, "chained"))
    return {
        "damage": 1,
        "damage: threat": view.threat[seat],
        "damage: hp": hp - 3,
        "damage: lethal": hp <= 1 + (name == "slash" and view.flag(0, "drunk")),
        "damage: reacts": hp > 1 and not theirs.isdisjoint(("hurt", "before_hurt")),
        "damage: reaches me": view.seats["range"][seat] >= view.seats["distance"][seat],
        "damage: burns": element == "fire" and any(k.name == "vine" for k in view.on_table(seat)),
        "damage: spreads": sum(map(view.stake, chained)) * (view.trust[seat] < 0) if spreads else 0,
        f"{name} at: hand": min(held, 5) - 2,
        f"{name} at: no hand": not held,
        f"{name} at: dodges": "need_dodge" in theirs or "as dodge" in theirs,
        f"{name} at: reacts": "targeted" in theirs,
    }


def _hindrance(view: Situation, seat: int, name: str) -> Features:
    hp, held = view.hp[seat], view.held[seat]
    worn = [each.category for each in view.on_table(seat) if each.category != "delayed"]
    return {
        "hinder": 1,
        "hinder: threat": view.threat[seat],
        f"{name} at: hp": hp - 3,
        f"{name} at: hand": min(held, 5) - 2,
        f"{name} at: equipment": len(worn),
        f"{name} at: armour": "armour" in worn,
        f"{name} at: in range": view.seats["in_my_range"][seat],
        f"{name} at: face down": view.flag(seat, "face_down"),
    }


def harm(view: Situation, seat: int, about: CardKind | Skill | None, black: bool) -> Features:
    """Most features change sign for an ally, and shrink for a seat whose side is in doubt."""
    enmity = -view.trust[seat]
    if not isinstance(about, CardKind):
        found = _hindrance(view, seat, "skill") | {"skill at: lethal": view.hp[seat] <= 1}
    elif blocked(view, seat, about, black):
        return {"blocked": 1}
    elif (name := about.counts_as) in _STRIPS:
        kinds = view.on_table(seat)
        if enmity < 0 and any(each.category == "delayed" and not each.travels for each in kinds):
            return {"frees an ally": -enmity}
        if not view.held[seat] and all(each.category == "delayed" for each in kinds):
            return {"blocked": 1}
        found = _hindrance(view, seat, "strip")
    elif about.category == "delayed" or name == "borrowed_blade":
        found = _hindrance(view, seat, name)
    else:
        found = _damage(view, seat, about)
    if enmity < 0:  # no detail may make an ally look like a target
        return {"harms an ally": -enmity, "harms an ally: lethal": -enmity * (view.hp[seat] <= 1)}
    found["harms a stranger"] = not view.announced(seat)
    return {name: enmity * value for name, value in found.items() if value}


def other_aim(view: Situation, seat: int, about: CardKind | Skill) -> Features:
    """For what helps its target, or does not say."""
    name = about.counts_as if isinstance(about, CardKind) else f"intent {about.intent}"
    trust = view.trust[seat]
    return {
        f"{name} to: side": trust,
        f"{name} to: me": not seat,
        f"{name} to: hp": trust * (view.hp[seat] - 3),
        f"{name} to: hand": trust * (min(view.held[seat], 5) - 2),
        f"{name} to: threat": view.threat[seat] * (trust < 0),
    }


def _reachable(view: Situation, kind: CardKind) -> list[int]:
    """A guess at the card's legal targets, which the mask shows only once it is picked."""
    name, seats = kind.counts_as, [s for s in view.living[1:] if not view.flag(s, "exiled")]
    if name == "slash" and not view.mark("tianyi_won"):
        return [seat for seat in seats if view.seats["in_my_range"][seat]]
    if name in ("snatch", "shortage"):
        seats = [seat for seat in seats if view.seats["distance"][seat] == 1]
    if name in _STRIPS:
        return [seat for seat in seats if view.held[seat] or view.on_table(seat)]
    if name == "fire_attack":
        return [seat for seat in seats if view.held[seat]]
    if name == "borrowed_blade":
        return [s for s in seats if any(each.category == "weapon" for each in view.on_table(s))]
    return [seat for seat in seats if kind not in view.on_table(seat)]


def best_aim(view: Situation, kind: CardKind, black: bool, scorer: Scorer) -> float | None:
    """The score of a harmful card's best target, or None if it seems to have none."""
    if (kind, black) not in view.best_aims:
        aims = (harm(view, seat, kind, black) for seat in _reachable(view, kind))
        view.best_aims[kind, black] = max(map(scorer.score, aims), default=None)
    return view.best_aims[kind, black]
