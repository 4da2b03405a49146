"""What the heuristic thinks cards and generals are worth. Unknown ones get a middling worth."""

from duwang_agents.kingdom_war.observation import Reading
from duwang_env.kingdom_war.definitions import SLOTS, Card, General

_CARDS = {
    "peach": 9,
    "windfall": 8,
    "dodge": 6.5,
    "snatch": 6,
    "nullify": 5.5,
    "wine": 5,
    "indulgence": 5,
    "slash": 4.5,
    "scout": 2,
    "iron_chain": 2,
    "borrowed_blade": 2,
    "lightning": 0,
}
# In HP: a card every turn is about one, and a skill that needs a formation is little.
_GENERALS = {
    1.6: "guo_jia zhou_yu diao_chan hua_tuo yuan_shao zhong_hui",
    1.1: "zhen_ji sima_yi gan_ning huang_yueying su_fei sun_ce da_qiao zhao_yun liu_qi lu_xun",
    0.7: "guan_yu zhang_fei xiahou_dun fa_zheng xu_chu meng_da zhang_jiao huang_gai dong_zhuo",
}
ORDER_COSTS = {"tribute": 4, "regroup": 2, "silence": 0.5, "disable": 0.2, "attack": 1}
ORDER_COSTS |= {"flip": 3, "heal": -2, "draw": -2, "discard": 2, "lightning": 4}
_SKILL_WORTH = {name: worth for worth, names in _GENERALS.items() for name in names.split()}


def card_worth(card: Card, now: Reading) -> float:
    """Each further copy of a kind in hand is worth less."""
    name = card.kind.counts_as
    if card not in now.hand:
        return 7 if card.kind.category == "armour" else 5.5 if card.kind.category in SLOTS else 0
    copies = sum(each.kind.counts_as == name and each not in now.chosen for each in now.hand)
    return _CARDS.get(name, 4) - (copies - 1) * (name != "peach")


def favour(card: Card, now: Reading) -> float:
    """What commanding an ally with this card gains, less the card."""
    return -sum(ORDER_COSTS[name] for name in now.orders(card)) - card_worth(card, now) / 5


def general_worth(general: General, place: str) -> float:
    skills = (each for each in general.skills if each.only_as in (None, place))
    return general.hp + max((_SKILL_WORTH.get(each.name, 0.3) for each in skills), default=0)


def pair_worth(main: General, deputy: General) -> float:
    """An odd HP is lost to rounding, and a player with no kingdom has no allies."""
    alone = len(set(main.factions) & set(deputy.factions)) != 1
    worth = general_worth(main, "main") + general_worth(deputy, "deputy")
    return worth - 0.7 * ((main.hp + deputy.hp) % 2) + (deputy.name in main.companions) - 2 * alone
