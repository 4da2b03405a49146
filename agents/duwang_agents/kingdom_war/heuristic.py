"""A rule-of-thumb player. It scores each legal option and takes the best.

It works from the observation alone, and uses no random numbers.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from duwang_agents.kingdom_war import classic
from duwang_agents.kingdom_war.card_values import (
    card_value,
    command_gain,
    general_value,
    order_cost,
    pair_value,
)
from duwang_agents.kingdom_war.observation import DecodedView, objects_by_name
from duwang_agents.kingdom_war.play_phase import gift_score, kind_score, play_score
from duwang_agents.sampling import checked
from duwang_env.core.driver import Traits
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.factions import can_pair
from duwang_env.kingdom_war.fields import SEAT_NAMES
from duwang_env.kingdom_war.options import RANKS
from duwang_env.kingdom_war.spec import KingdomWarSpec

_ROLES = ("is_source", "is_target")
# What these questions' scorers can judge. A skill may offer others, such as a pass.
_JUDGED = {"target": int, "victim": int, "take": Card, "harvest": Card, "show": Card}
_OTHER_OPTION = -5


def _draft_main(main: General, view: DecodedView) -> float:
    deputies = (d for d in view.offer if d is not main and can_pair(main.factions, d.factions))
    return max(pair_value(main, deputy) for deputy in deputies)


def _attack(seat: int, view: DecodedView) -> float:
    """The surest enemy, and among those the nearest to death."""
    return -4 * view.trust[seat] - view.seats["hp"][seat] - 0.2 * view.seats["hand_size"][seat]


def _target(seat: int, view: DecodedView) -> float:
    black = any(isinstance(each, Card) and each.black for each in view.chosen)
    if isinstance(view.about, CardKind) and classic.cancels(view, seat, view.about, black):
        return _OTHER_OPTION
    intent, name = (view.about.intent, view.about.name) if view.about else (1, "gift")
    if intent > 0:
        return 10 * view.trust[seat] - view.seats["hp"][seat] - 0.1 * bool(seat)
    if name in ("dismantle", "snatch", "indulgence", "shortage"):
        return -4 * view.trust[seat] + 0.3 * view.seats["hand_size"][seat]
    return _attack(seat, view) if intent < 0 else -view.seats["hp"][seat] - 9 * (not seat)


def _cheapest(option: Any, view: DecodedView) -> float:
    """Prefer the least valuable card, then a skill or a marker, and a pass last."""
    return (
        -99 if option == "pass" else -card_value(option, view) if isinstance(option, Card) else -20
    )


def _answer_if(wanted: bool, option: Any, view: DecodedView) -> float:
    """The cheapest answer if one is wanted, and otherwise a pass."""
    return _cheapest(option, view) if wanted else float(option == "pass")


def _slash(option: Any, view: DecodedView) -> float:
    borrowed = view.about is not None and view.about.name == "borrowed_blade"
    return _answer_if(not (borrowed and view.trust_in("is_target") > 0), option, view)


def _nullify(option: Any, view: DecodedView) -> float:
    assert view.about is not None
    good_for_us = view.about.intent * view.trust_in("is_target") * (-1) ** view.table["count"]
    minor = view.about.name in ("harvest", "rest", "borrowed_blade")
    return _answer_if(good_for_us < -0.5 and not minor, option, view)


def _wants_skill(view: DecodedView) -> bool:
    name = view.about.name if view.about else ""
    if name in classic.WANTED:
        return bool(classic.WANTED[name](view))
    friendly_fire = view.seat_marked("is_source") != 0 and view.trust_in("is_source") > 0
    worthwhile = {
        "xiahou_dun": not friendly_fire,
        "fa_zheng": not friendly_fire,
        "zhang_jiao": not friendly_fire,
        "cao_ren": False,  # three cards do not pay for a turn
        "zuo_ci": False,  # an exiled enemy cannot be hurt
        "ice_sword": view.trust_in("is_target") > 0,
        "axe": len(view.hand) > 2 and view.trust_in("is_target") < 0,
        "dong_zhuo": view.seats["max_hp"][0] - view.seats["hp"][0] > 1,
        "lu_meng": len(view.hand) < 2,
        "trident": all(view.trust[seat] < 0 for seat in view.living[1:]),
    }
    return worthwhile.get(name, True)


def _pay(option: Any, view: DecodedView) -> float:
    attacking = view.about is not None and view.about.name == "fire_attack"
    spare = isinstance(option, Card) and card_value(option, view) < 8
    return _answer_if(
        attacking and view.trust_in("is_target") < 0 and (spare or option == "pass"), option, view
    )


def _take(option: Any, view: DecodedView) -> float:
    """Take an enemy's best card, or an ally's worst, such as one in its judge zone."""
    value = 5 if option == "hand" else card_value(option, view)
    return -value if view.trust_in("is_target") > 0 else value


def _obey(option: Any, view: DecodedView) -> float:
    refusing = 2 if view.about and view.about.name == "fa_zheng" else 1.2
    obeying = sum(order_cost(name, view) for name in view.names("command"))
    return -(obeying if option == "obey" else refusing)


def _show(option: Any, view: DecodedView) -> float:
    """Only a point fight names two seats, and there the highest card is best."""
    fight = isinstance(view.about, Skill) and None not in map(view.seat_marked, _ROLES)
    return RANKS.index(option.rank) if fight else _cheapest(option, view)


def _how(option: Any, view: DecodedView) -> float:
    assert isinstance(view.about, CardKind)
    if option == "gift":
        return gift_score(view.chosen[0], view)
    return 3 if option == "recast" else kind_score(view.about, view)


def _command(option: Any, view: DecodedView) -> float:
    """Command an enemy with the pile's top card, which costs nothing."""
    if option == "top":
        return 0
    return command_gain(option, view) if view.trust_in("is_target") > 0 else -1


_HARVEST = {"peach": 9, "windfall": 8, "snatch": 7, "dodge": 6, "lightning": 0, "scout": 2}
_SCORERS: dict[str, Callable[[Any, DecodedView], float]] = {
    "draft_main": _draft_main,
    "draft_deputy": lambda deputy, view: pair_value(view.chosen[0], deputy),
    "reveal": lambda option, view: ("pass", "deputy", "main", "both").index(option),
    "how": _how,
    "target": _target,
    "victim": _attack,
    "slash": _slash,
    "nullify": _nullify,
    "rescue": lambda option, view: _answer_if(view.trust_in("is_target") > 0.3, option, view),
    "skill": lambda option, view: _answer_if(_wants_skill(view), option, view),
    "pay": _pay,
    "take": _take,
    "show": _show,
    "harvest": lambda card, view: _HARVEST.get(card.kind.name, 4),
    "command": _command,
    "obey": _obey,
    "change_deputy": lambda option, view: _answer_if(len(view.generals(0)) < 2, option, view),
    "new_deputy": lambda general, view: general_value(general, "deputy") - general.hp,
    "look": lambda option, view: option != "hand",
}


def scores(view: DecodedView, options: list[Any]) -> list[float]:
    """Each option's score. Only their order has a meaning."""
    question = next(iter(view.names("question")), "")
    if question == "play":
        return [play_score(option, view, view.content.kinds) for option in options]
    skill = view.about.name if isinstance(view.about, Skill) else ""
    if own := classic.SCORERS.get((skill, question)):
        return [own(option, view) for option in options]
    if any(isinstance(option, CardKind) for option in options):  # choices that name cards
        return [kind_score(each, view) if isinstance(each, CardKind) else 0 for each in options]
    judged, score = _JUDGED.get(question, object), _SCORERS.get(question, _cheapest)
    return [
        score(option, view)
        if isinstance(option, judged) or (option, question) == ("hand", "take")
        else _OTHER_OPTION
        for option in options
    ]


def options_of(content: Content) -> list[Any]:
    """What each action picks: a word, a card, a general, a skill, or a seat as a number."""
    named = objects_by_name(content) | {name: step for step, name in enumerate(SEAT_NAMES)}
    return [named.get(name, name) for name in layout_of(content).actions]


class WarHeuristicAgent:
    traits = Traits(trusted=True)

    def __init__(self, game: KingdomWarSpec) -> None:
        self.game, self._content, self._options = game, game.content, options_of(game.content)

    def __reduce__(self) -> tuple[Any, ...]:
        """Cards are compared by identity, so a copy must look them up in its own content."""
        return type(self), (self.game,)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        rows = zip(*checked(self.game, observations, action_masks), strict=True)
        return np.array([self.act_one(*row) for row in rows], np.int64)

    def act_one(self, observation: np.ndarray, mask: np.ndarray) -> int:
        legal = mask.nonzero()[0].tolist()
        view = DecodedView(self._content, observation, self.game.rules.gift_limit)
        found = scores(view, [self._options[a] for a in legal])
        return legal[found.index(max(found))]
