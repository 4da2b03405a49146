"""Which features decide each question. The heuristic answers those that have none."""

from typing import Any

import numpy as np

from duwang_agents.kingdom_war import classic, heuristic
from duwang_agents.kingdom_war.card_values import card_value
from duwang_agents.kingdom_war.linear import answering
from duwang_agents.kingdom_war.linear.aiming import harm, other_aim
from duwang_agents.kingdom_war.linear.generals import hiding_features, pair_features
from duwang_agents.kingdom_war.linear.playing import kind_now, play_features
from duwang_agents.kingdom_war.linear.scorer import Features, Scorer
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_agents.kingdom_war.play_phase import gift_score, kind_score, play_score
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Skill
from duwang_env.kingdom_war.factions import can_pair

# When to consider what the heuristic would not play, on the scale of its own scores.
_ORDER = {"pair_draw": 85, "peach": 80, "duel": 50, "wine": 41, "slash": 40, "lightning": 3}
_ORDER |= dict.fromkeys(SLOTS, 87) | {"trick": 55, "delayed": 55, "skill": 29}


def _rule_of_thumb(view: Situation, options: list[Any]) -> Any:
    scores = heuristic.scores(view, options)
    return options[scores.index(max(scores))]


def _with_reveal(view: Situation, skill: Any, features: Features) -> Features:
    """Using a hidden general's skill announces the seat's faction."""
    if not (view.hidden and skill in view.own_skills):
        return features
    return features | {"reveals": 1, "reveals: low": view.hp[0] <= 1}


def _draft(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    def paired(main: Any) -> Features:
        deputies = (d for d in view.offer if d is not main and can_pair(main.factions, d.factions))
        return max((pair_features(view, main, each) for each in deputies), key=scorer.score)

    if view.question == "draft_main":
        return options[scorer.best(list(map(paired, options)))]
    return options[scorer.best([pair_features(view, view.chosen[0], d) for d in options])]


def _reveal(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    hides = view.hidden and scorer.accepts(hiding_features(view))
    return "pass" if hides else _rule_of_thumb(view, options)


def _liking(view: Situation, option: Any) -> float:
    """The heuristic's score for using it."""
    if isinstance(option, Card):
        return kind_score(kind_now(view, option), view)
    return play_score(option, view, view.content.kinds)


def _order(option: Any) -> float:
    if isinstance(option, Card):
        return _ORDER.get(option.kind.counts_as) or _ORDER.get(option.kind.category, 5)
    return _ORDER.get("skill" if isinstance(option, Skill) else option, 4)


def _uses(view: Situation, option: Any, liking: float, scorer: Scorer) -> bool:
    if (features := play_features(view, option, liking > 0, scorer)) is None:
        return False
    return scorer.accepts(_with_reveal(view, option, features))


def _play(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    """The first thing, in the heuristic's order, that is better done than left."""
    likings = {}
    for option in options:
        if option in ("main", "deputy"):
            if not view.hidden:
                return option
        elif isinstance(option, Card) and option.kind.recast:
            return option
        elif option != "pass":
            likings[option] = _liking(view, option)
    for option in sorted(likings, key=lambda o: -(likings[o] if likings[o] > 0 else _order(o))):
        if _uses(view, option, likings[option], scorer):
            return option
    gifts = (each for each in options if isinstance(each, Card) and gift_score(each, view) > 0)
    return next(gifts, "pass")


def _how(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    if "recast" in options:
        return "recast"
    card = view.chosen[0]
    gives = gift_score(card, view) > 0 and not _uses(view, card, _liking(view, card), scorer)
    return "gift" if gives else "use"


def _target(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    about, usual = view.about, _rule_of_thumb(view, options)
    if about is None or not all(isinstance(each, int) or each == "pass" for each in options):
        return usual
    cards = [each for each in view.chosen if isinstance(each, Card)]
    black = bool(cards) and all(card.black for card in cards)
    if view.question == "victim" or about.intent < 0:
        aimed = None if view.question == "victim" else about
        found = [{} if seat == "pass" else harm(view, seat, aimed, black) for seat in options]
        name = "card" if isinstance(aimed, CardKind) else "skill"
    elif "pass" in options:
        return usual
    else:
        found, name = [other_aim(view, seat, about) for seat in options], "other"
    found[options.index(usual)][f"usual target of {name}"] = 1
    return options[scorer.best(found)]


def _answer(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    usual = _rule_of_thumb(view, options)
    if "pass" not in options or (view.question == "nullify" and view.about is None):
        return usual
    ways = [each for each in options if each != "pass"]
    way = min(ways, key=lambda each: card_value(each, view) if isinstance(each, Card) else 20)
    features = answering.answer_features(view, way, usual != "pass")
    features = _with_reveal(view, view.about if view.question == "skill" else way, features)
    return way if scorer.accepts(features) else "pass"


def _pick(view: Situation, options: list[Any], scorer: Scorer) -> Any:
    if view.question == "take":
        if view.trust_in("is_target") >= 0 or "pass" in options:
            return _rule_of_thumb(view, options)
        found = [answering.taking_features(view, each) for each in options]
    elif not all(isinstance(each, Card) for each in options):
        return _rule_of_thumb(view, options)
    elif view.question == "harvest":
        scores = zip(options, heuristic.scores(view, options), strict=True)
        found = [answering.harvest_features(view, *each) for each in scores]
    else:
        options = list({(each.kind, each in view.hand): each for each in options}.values())
        found = [answering.parting_features(view, each) for each in options]
    return options[scorer.best(found)]


_QUESTIONS = {
    "reveal": _reveal,
    "play": _play,
    "how": _how,
    **dict.fromkeys(("draft_main", "draft_deputy"), _draft),
    **dict.fromkeys(("target", "victim"), _target),
    **dict.fromkeys(("dodge", "slash", "nullify", "rescue", "skill", "pay"), _answer),
    **dict.fromkeys(("discard", "convert", "take", "harvest"), _pick),
}


class Policy:
    def __init__(self, content: Content) -> None:
        self._content, self._options = content, heuristic.options_of(content)

    def choose(self, observation: np.ndarray, mask: np.ndarray, scorer: Scorer) -> int:
        view = Situation(self._content, observation)
        actions = {self._options[action]: action for action in mask.nonzero()[0].tolist()}
        options, decide = list(actions), _QUESTIONS.get(view.question)
        if isinstance(view.about, Skill) and (view.about.name, view.question) in classic.SCORERS:
            decide = None
        choice = decide(view, options, scorer) if decide and len(options) > 1 else None
        # A skill may offer other options than its question's usual ones.
        return actions[choice if choice in actions else _rule_of_thumb(view, options)]
