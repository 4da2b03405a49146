"""What agents work out from a content's skills and generals, before any game."""

import functools

import numpy as np

from duwang_agents.kingdom_war.card_values import general_value
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General, Skill

_OFFERS, _OFFER_SIZE = 8000, 6


@functools.lru_cache(maxsize=16)
def popularity(content: Content) -> tuple[np.ndarray, np.ndarray]:
    """How often a seat that drafts by HP and skill ends up in each kingdom, and by general, how
    that changes when the general cannot be offered to it. It is estimated from random offers."""
    generals = content.generals
    values = np.array([general_value(each, "main") for each in generals])
    hp = np.array([each.hp for each in generals])
    member = np.array([[k in each.factions for k in content.kingdoms] for each in generals])
    chance = np.random.default_rng(0).random((_OFFERS, len(generals)), np.float32)
    offers = chance.argsort(axis=1, kind="stable")[:, :_OFFER_SIZE]
    one, other = (offers[:, places] for places in np.triu_indices(offers.shape[1], 1))
    shared = member[one] & member[other]
    worth = values[one] + values[other] - 0.7 * ((hp[one] + hp[other]) % 2)
    best = np.where(shared.sum(axis=2) == 1, worth, -np.inf).argmax(axis=1)
    picked = shared[np.arange(_OFFERS), best].astype(float)
    shares, excess = picked.mean(axis=0), np.zeros(member.shape)
    np.add.at(excess, offers, (picked - shares)[:, None])
    absent = _OFFERS - np.bincount(offers.ravel(), minlength=len(generals))
    return shares, -excess / np.maximum(absent, 1)[:, None]


@functools.lru_cache(maxsize=4096)
def traits(skill: Skill) -> tuple[str, ...]:
    """A skill's properties, as words."""
    described = skill.properties()
    words = [*described["moments"], *described["modifiers"]]
    words += [f"as {kind}" for kind in described["converts"]]
    words += [name for name in ("passive", "watches", "once_a_game") if described[name]]
    if intent := described["intent"]:
        words.append(f"intent {intent}")
    return tuple(words)


def skills_as(general: General, place: str) -> list[Skill]:
    return [each for each in general.skills if each.only_as in (None, place)]


def skill_value(general: General, place: str) -> float:
    return general_value(general, place) - general.hp
