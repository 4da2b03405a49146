"""How to play, told for the rules in force. Each sentence is used only where it is true."""

from duwang_app.presenter import Topic
from duwang_env.core.texts import card_text
from duwang_env.duwang.frames import role_of
from duwang_env.duwang.roster import Character, character_name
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


def changes_text(character: Character, words: Words) -> str:
    def setting(field: str, value: int) -> str:
        shown = words("page.on" if value else "page.off") if isinstance(value, bool) else value
        return words("page.setting", label=words(f"rule.{field}"), value=shown)

    settings = (setting(*each) for each in character.items())
    return words("page.between_settings").join(settings) or words("character.plain")


def _characters(rules: Rules, words: Words, seat: int | None) -> Topic:
    """Those at the table, or else those that may be chosen."""
    if not rules.characters:
        roles, closing = [("choice", name) for name in rules.roster], "unchosen"
    elif seat is None:
        roles, closing = [*zip(("first", "second"), rules.characters, strict=True)], "general"
    else:
        roles = [("own", rules.characters[seat]), ("other", rules.characters[1 - seat])]
        closing = "yours"
    lines = [
        words(
            f"character.{role}",
            name=character_name(name, words.language),
            changes=changes_text(rules.roster[name], words),
        )
        for role, name in roles
    ]
    return Topic(words("rule.characters"), [*lines, words(f"character.{closing}")])


def help_topics(rules: Rules, words: Words, seat: int | None = None) -> list[Topic]:
    """The characters and house rules come first. The numbers are those of the reader's `seat`."""
    topics = [_characters(rules, words, seat)] if rules.roster else []
    own, other = (rules, rules) if seat is None else map(rules.for_seat, (seat, 1 - seat))
    deck = " ".join(map(card_text, rules.deck.split()))
    values = vars(own) | {"deck": deck}
    keys = (f"house_rule.{name}" for name in own.changes())
    if house := [words(key, **values) for key in keys if key in words]:
        topics.append(Topic(words("page.house_rules"), house))
    return topics + rule_topics(own, other, words)


def rule_topics(own: Rules, other: Rules, words: Words, leave_out: str = "") -> list[Topic]:
    """A paragraph for each, with the reader's `own` numbers. `leave_out` is a sentence's key."""
    topics, values = [], vars(own) | {"opponent_hp": other.start_hp}
    for topic, applies in _sentences(own).items():
        keys = (key for key in applies if applies[key] and key != leave_out)
        if chosen := [words(f"help.{topic}.{key}", **values) for key in keys]:
            paragraph = words("game.between_sentences").join(chosen)
            topics.append(Topic(words(f"help.{topic}.title"), [paragraph]))
    return topics
