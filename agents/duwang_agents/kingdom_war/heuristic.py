"""A rule-of-thumb player. It works from the observation alone, and uses no random numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from duwang_agents.kingdom_war.card_values import (
    ORDER_COSTS,
    card_worth,
    favour,
    general_worth,
    pair_worth,
)
from duwang_agents.kingdom_war.observation import Reading, things
from duwang_agents.kingdom_war.play_phase import gift_score, kind_score, play_score
from duwang_agents.sampling import checked
from duwang_env.kingdom_war.definitions import Card, CardKind, General
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.factions import can_pair
from duwang_env.kingdom_war.fields import SEAT_NAMES
from duwang_env.kingdom_war.spec import KingdomWarSpec


def _liking(now: Reading, role: str) -> float:
    seat = now.marked(role)
    return 0 if seat is None else now.liking[seat]


def _draft_main(main: General, now: Reading) -> float:
    deputies = (d for d in now.offer if d is not main and can_pair(main.factions, d.factions))
    return max(pair_worth(main, deputy) for deputy in deputies)


def _attack(seat: int, now: Reading) -> float:
    """The surest enemy, and among those the nearest to death."""
    return -4 * now.liking[seat] - now.of["hp"][seat] - 0.2 * now.of["hand_size"][seat]


def _target(seat: Any, now: Reading) -> float:
    if seat == "pass":
        return -5
    intent, name = (now.about.intent, now.about.name) if now.about else (1, "gift")
    if intent > 0:
        return 10 * now.liking[seat] - now.of["hp"][seat] - 0.1 * bool(seat)
    if name in ("dismantle", "snatch", "indulgence", "shortage"):
        return -4 * now.liking[seat] + 0.3 * now.of["hand_size"][seat]
    return _attack(seat, now) if intent < 0 else -now.of["hp"][seat] - 9 * (not seat)


def _cheapest(option: Any, now: Reading) -> float:
    """Any real answer before a pass, and a card before a skill or a marker."""
    return (
        -99 if option == "pass" else -card_worth(option, now) if isinstance(option, Card) else -20
    )


def _if(wish: bool, option: Any, now: Reading) -> float:
    return _cheapest(option, now) if wish else float(option == "pass")


def _slash(option: Any, now: Reading) -> float:
    borrowed = now.about is not None and now.about.name == "borrowed_blade"
    return _if(not (borrowed and _liking(now, "is_target") > 0), option, now)


def _nullify(option: Any, now: Reading) -> float:
    assert now.about is not None
    good_for_us = now.about.intent * _liking(now, "is_target") * (-1) ** now.table["count"]
    minor = now.about.name in ("harvest", "rest", "borrowed_blade")
    return _if(good_for_us < -0.5 and not minor, option, now)


def _wants_skill(now: Reading) -> bool:
    name = now.about.name if now.about else ""
    friendly_fire = now.marked("is_source") != 0 and _liking(now, "is_source") > 0
    wise = {
        "xiahou_dun": not friendly_fire,
        "fa_zheng": not friendly_fire,
        "zhang_jiao": not friendly_fire,
        "cao_ren": False,  # three cards do not pay for a turn
        "zuo_ci": False,  # an exiled enemy cannot be hurt
        "ice_sword": _liking(now, "is_target") > 0,
        "axe": len(now.hand) > 2 and _liking(now, "is_target") < 0,
        "dong_zhuo": now.of["max_hp"][0] - now.of["hp"][0] > 1,
        "lu_meng": len(now.hand) < 2,
        "trident": all(now.liking[seat] < 0 for seat in now.living[1:]),
    }
    return wise.get(name, True)


def _pay(option: Any, now: Reading) -> float:
    attacking = now.about is not None and now.about.name == "fire_attack"
    spare = isinstance(option, Card) and card_worth(option, now) < 8
    return _if(
        attacking and _liking(now, "is_target") < 0 and (spare or option == "pass"), option, now
    )


def _take(option: Any, now: Reading) -> float:
    """An ally is best rid of what is in its judge zone."""
    worth = 5 if option == "hand" else card_worth(option, now)
    return -worth if _liking(now, "is_target") > 0 else worth


def _obey(option: Any, now: Reading) -> float:
    refusing = 2 if now.about and now.about.name == "fa_zheng" else 1.2
    obeying = sum(ORDER_COSTS.get(name, 0) for name in now.names("command"))
    return -(obeying if option == "obey" else refusing)


def _how(option: Any, now: Reading) -> float:
    assert isinstance(now.about, CardKind)
    if option == "gift":
        return gift_score(now.chosen[0], now)
    return 3 if option == "recast" else kind_score(now.about, now)


def _command(option: Any, now: Reading) -> float:
    """An enemy gets the top card, which costs nothing."""
    if option == "top":
        return 0
    return favour(option, now) if _liking(now, "is_target") > 0 else -1


_HARVEST = {"peach": 9, "windfall": 8, "snatch": 7, "dodge": 6, "lightning": 0, "scout": 2}
_SCORERS: dict[str, Callable[[Any, Reading], float]] = {
    "draft_main": _draft_main,
    "draft_deputy": lambda deputy, now: pair_worth(now.chosen[0], deputy),
    "reveal": lambda option, now: ("pass", "deputy", "main", "both").index(option),
    "how": _how,
    "target": _target,
    "victim": _attack,
    "slash": _slash,
    "nullify": _nullify,
    "rescue": lambda option, now: _if(_liking(now, "is_target") > 0.3, option, now),
    "skill": lambda option, now: _if(_wants_skill(now), option, now),
    "pay": _pay,
    "take": _take,
    "harvest": lambda card, now: _HARVEST.get(card.kind.name, 4),
    "command": _command,
    "obey": _obey,
    "change_deputy": lambda option, now: _if(len(now.generals(0)) < 2, option, now),
    "new_deputy": lambda general, now: general_worth(general, "deputy") - general.hp,
    "look": lambda option, now: option != "hand",
}


class HeuristicAgent:
    def __init__(self, game: KingdomWarSpec) -> None:
        self._game, content = game, game.content
        self._content, self._layout = content, layout_of(content)
        named = things(content) | {name: step for step, name in enumerate(SEAT_NAMES)}
        self._options = [named.get(name, name) for name in self._layout.actions]

    def __reduce__(self) -> tuple[Any, ...]:
        """Cards are compared by identity, so a copy must look them up in its own content."""
        return type(self), (self._game,)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        rows = zip(*checked(self._game, observations, action_masks), strict=True)
        return np.array([self._choose(*row) for row in rows], np.int64)

    def _choose(self, observation: np.ndarray, mask: np.ndarray) -> int:
        now = Reading(self._content, observation)
        question = next(iter(now.names("question")), "")

        def score(action: int) -> float:
            if question == "play":
                return play_score(self._options[action], now, self._content.kinds)
            return _SCORERS.get(question, _cheapest)(self._options[action], now)

        return max(np.flatnonzero(mask).tolist(), key=score)
