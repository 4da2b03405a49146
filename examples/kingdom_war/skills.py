"""The skill and the card that generals.csv and cards.csv name, and the game does not have."""

from typing import Any

from duwang_env.kingdom_war_v0 import CardKind, Seat, Use, effects, skill


@skill("end", when=lambda me, event: len(me.hand) < 2, text="结束阶段若手牌少于两张则摸两张牌。")
def 积粮(me: Seat, event: Any) -> None:
    effects.draw(me, 2)


def _ambush(use: Use, target: Seat) -> Any:
    yield from effects.damage(use.user, target, 1 if target.hand else 2)


伏兵 = CardKind("伏兵", "trick", _ambush, Seat.others, intent=-1)
