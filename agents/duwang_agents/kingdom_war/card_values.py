"""The heuristic's values for cards and generals. One that is not listed gets a middling value."""

from duwang_agents.kingdom_war.observation import DecodedView
from duwang_env.kingdom_war.definitions import LASTING, SLOTS, Card, CardKind, General, printed_hp

_CARD_VALUES = {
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
# The value of a general's skill, in HP. One more card each turn is worth about 1.
_GENERALS_BY_VALUE = {
    1.6: "guo_jia zhou_yu diao_chan hua_tuo yuan_shao zhong_hui",
    1.1: "zhen_ji sima_yi gan_ning huang_yueying su_fei sun_ce da_qiao zhao_yun liu_qi lu_xun",
    0.7: "guan_yu zhang_fei xiahou_dun fa_zheng xu_chu meng_da zhang_jiao huang_gai dong_zhuo",
}
_CLASSIC_BY_VALUE = {
    1.6: "yiji luoshen yingzi biyue zhiheng jijiu luanji haoshi jieming fangzhu tuxi xiaoji",
    1.1: "jianxiong fankui qixi jizhi longdan guose buqu yinghun kuanggu guanxing niepan bazhen",
    0.7: "wusheng paoxiao ganglie liegong tieqi wushuang tianxiang leiji duanliang zaiqi xiongyi",
}
_SPARE_VALUE = 5  # a card worth no more than this may pay for a skill
ORDER_COSTS = {"tribute": 4, "regroup": 2, "silence": 0.5, "disable": 0.2, "attack": 1}
ORDER_COSTS |= {"flip": 3, "heal": -2, "draw": -2, "discard": 2, "lightning": 4}
_SKILL_VALUES = {
    name: value
    for by_value in (_GENERALS_BY_VALUE, _CLASSIC_BY_VALUE)
    for value, names in by_value.items()
    for name in names.split()
}


def kind_value(kind: CardKind) -> float:
    """A card that can do nothing, such as a blank, is the first to be discarded."""
    has_use = kind.effect or kind.recast or kind.category in LASTING or kind.counts_as != kind.name
    return _CARD_VALUES.get(kind.counts_as, 4 if has_use else 0)


def card_value(card: Card, view: DecodedView) -> float:
    """Each further copy of a kind in hand is worth less."""
    name = card.kind.counts_as
    if card not in view.hand:
        return 7 if card.kind.category == "armour" else 5.5 if card.kind.category in SLOTS else 0
    return kind_value(card.kind) - (view.unchosen[name] - 1) * (name != "peach")


def spare_cards(view: DecodedView) -> list[Card]:
    return [card for card in view.hand if card_value(card, view) <= _SPARE_VALUE]


def order_cost(name: str, view: DecodedView) -> float:
    own = view.content._commands.get(name)
    return own.cost if own else ORDER_COSTS.get(name, 0)


def command_gain(card: Card, view: DecodedView) -> float:
    """The gain from commanding an ally with this card, less the cost of spending it."""
    return -sum(order_cost(each, view) for each in view.orders(card)) - card_value(card, view) / 5


def general_value(general: General, place: str) -> float:
    skills = (each for each in general.skills if each.only_as in (None, place))
    return general.hp + max((_SKILL_VALUES.get(each.name, 0.3) for each in skills), default=0)


def pair_value(main: General, deputy: General) -> float:
    """An odd HP is lost to rounding, and a player with no kingdom has no allies."""
    alone = len(set(main.factions) & set(deputy.factions)) != 1
    value = general_value(main, "main") + general_value(deputy, "deputy")
    return (
        value - 0.7 * (printed_hp(main, deputy) % 2) + (deputy.name in main.companions) - 2 * alone
    )
