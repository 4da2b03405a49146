"""The features of drafting generals, and of keeping them hidden."""

import math

from duwang_agents.kingdom_war.linear.scorer import Features
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_agents.kingdom_war.properties import popularity, skill_value, skills_as, traits
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General
from duwang_env.kingdom_war.factions import CAREERIST


def _share(content: Content, kingdom: str, seen: list[General]) -> float:
    """The chance that another seat is of this kingdom, given that it has none of `seen`."""
    (shares, without), at = popularity(content), content.kingdoms.index(kingdom)
    return max(float(shares[at] + sum(without[each.index, at] for each in seen)), 0)


def pair_features(view: Situation, main: General, deputy: General) -> Features:
    """Allies matter more than any skill, and a popular kingdom brings more of them."""
    shared, others = list(set(main.factions) & set(deputy.factions)), view.table["seats"] - 1
    share = _share(view.content, shared[0], view.offer) if len(shared) == 1 else 0
    careerist, skills = CAREERIST in main.factions, skills_as(main, "main")
    skills += skills_as(deputy, "deputy")
    found: Features = {
        "pair: hp": (main.hp + deputy.hp) // 2,
        "pair: odd": (main.hp + deputy.hp) % 2,
        "pair: companions": deputy.name in main.companions,
        "pair: allies": share * others * (view.table["seats"] > 3),  # 3 seats have no allies
        "pair: careerist": careerist,
        "pair: careerist, seats": careerist * (others if others > 2 else 0),
        "pair: skill value": skill_value(main, "main") + skill_value(deputy, "deputy"),
        "pair: skills": len(skills),
    }
    for word in (word for skill in skills for word in traits(skill)):
        found[f"pair with {word}"] = found.get(f"pair with {word}", 0) + 1
    return found


def _risk(view: Situation, kingdom: str, unknown: int) -> float:
    """The chance that the hidden seats take the kingdom's last places (K5)."""
    left, share = int(view.places_left[kingdom]), _share(view.content, kingdom, view.generals(0))
    return sum(
        math.comb(unknown, count) * share**count * (1 - share) ** (unknown - count)
        for count in range(left, unknown + 1)
    )


def hiding_features(view: Situation) -> Features:
    """Of staying hidden for now, as a turn starts."""
    mine, others, generals = view.kingdoms(0), view.living[1:], view.generals(0)
    unknown = sum(not view.announced(seat) for seat in others)
    enemies = [seat for seat in others if view.announced(seat) and view.trust[seat] < 0]
    # A seat whose kingdom is full knows that no hidden seat is its ally.
    unsure = sum(any(view.places_left[each] > 0 for each in view.kingdoms(s)) for s in enemies)
    pair = len(generals) == 2 and not view.flag(0, "pair_settled")
    return {
        "hide": 1,
        "hide: risk": _risk(view, min(mine), unknown) if len(mine) == 1 else 0,
        "hide: no kingdom": len(mine) != 1,
        "hide: first": unknown == len(others),
        "hide: unknown": unknown / len(others),
        "hide: unsure": unsure / len(others),
        "hide: one enemy": len({view.factions[seat] for seat in enemies}) + unknown < 2,
        "hide: friends": len(view.friends),
        "hide: low": view.low and bool(view.friends),
        "hide: passives": sum("passive" in traits(each) for each in view.own_skills),
        "hide: odd": pair and (generals[0].hp + generals[1].hp) % 2,
        "hide: companions": pair and generals[1].name in generals[0].companions,
    }
