"""How to play, told for the rules in force. Each sentence is used only where it is true."""

from duwang_app.presenter import Topic
from duwang_env.core.texts import card_text
from duwang_env.duwang.frames import role_of
from duwang_env.duwang_v0 import Rules
from duwang_training.reports.words import Words


def _roles(rules: Rules) -> set[str]:
    return {role_of(card) for card in rules.deck.split()}


def has_potions(rules: Rules) -> bool:
    return rules.potions_per_turn > 0 and {"combo", "heavy"} <= _roles(rules)


def has_finishers(rules: Rules) -> bool:
    return {"combo", "finisher"} <= _roles(rules)


def _sentences(rules: Rules) -> dict[str, dict[str, object]]:
    """For each topic, the keys of its sentences in order, and whether each one applies."""
    roles, potions, finishers = _roles(rules), has_potions(rules), has_finishers(rules)
    combos, kings = "combo" in roles, "finisher" in roles
    heavies = "heavy" in roles or (kings and rules.king_as_heavy)
    stance = combos or "heavy" in roles or not rules.stance_costs_card
    return {
        "aim": {"win": True, "turn_limit": True, "prompts": True},
        "cards": {role: role in roles for role in ("strike", "heavy", "combo", "break")}
        | {"finisher": kings},
        "turn": {
            "deal": True,
            "refill": True,
            "act": stance,
            "act_no_stance": not stance,
            "mulligan": rules.mulligan_needs_no_strike,
            "mulligan_free": not rules.mulligan_needs_no_strike,
        },
        "potions": {
            "none": not potions,
            "heal": potions and rules.potion_heal,
            "heal_nothing": potions and not rules.potion_heal,
            "limit": potions and rules.potions_per_turn < Rules().potions_per_turn,
            "then_attack": potions and rules.attack_after_potion,
            "no_attack": potions and not rules.attack_after_potion,
        },
        "guess": {"opening": True, "king": kings and rules.king_blocks, "clash": True},
        "stance": {
            "paid": stance and rules.stance_costs_card,
            "free": not rules.stance_costs_card,
            "effect": stance,
        },
        "chain": {
            "hit": True,
            "heavy": heavies,
            "links": True,
            "mixed": rules.mixed_chains,
            "unmixed": not rules.mixed_chains,
            "combo": combos,
            "finisher": finishers and rules.finisher_min_hits > 1,
            "finisher_at_once": finishers and rules.finisher_min_hits <= 1,
            "combos_count": finishers and rules.combos_count_as_hits,
            "growing": finishers and rules.finisher_per_hit,
            "break": "break" in roles,
        },
        "comeback": {
            "draw": True,
            "rage": rules.rage_threshold,
            "no_rage": not rules.rage_threshold,
        },
    }


def help_topics(rules: Rules, words: Words) -> list[Topic]:
    """The house rules in force come first."""
    values = vars(rules) | {"deck": " ".join(map(card_text, rules.deck.split()))}
    keys = (f"house_rule.{name}" for name in rules.changes())
    house = [words(key, **values) for key in keys if key in words]
    topics = [Topic(words("page.house_rules"), house)] if house else []
    for topic, applies in _sentences(rules).items():
        if chosen := [words(f"help.{topic}.{key}", **values) for key in applies if applies[key]]:
            paragraph = words("game.between_sentences").join(chosen)
            topics.append(Topic(words(f"help.{topic}.title"), [paragraph]))
    return topics
