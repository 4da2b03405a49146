"""A guide's file: TOML that a person may edit. Opening one runs no code."""

import re
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from duwang_agents.guides.guide import NO_LIMIT, Condition, Guide, GuideAgent, Rule, merged
from duwang_agents.guides.vocabulary import Kind, Vocabulary, vocabulary_of
from duwang_agents.players import GUIDE_FILE
from duwang_env import InputError
from duwang_env.core.errors import naming, shown, unknown, whole_number
from duwang_env.core.files import check_format, convert, read_mapping
from duwang_env.core.spec import GameSpec
from duwang_env.core.toml_text import as_toml

FORMAT, FILE_NAME = "duwang-guide/1", GUIDE_FILE
MOST_RULES, _LONGEST_CONDITIONS = 200, 400
_COMPARISON = re.compile(r"(\w+) ?(<=|>=|==|<|>|=) ?([0-9]{1,5})")
_SIGNS = str.maketrans({"≤": "<=", "≥": ">="})


class _WrittenRule(msgspec.Struct, forbid_unknown_fields=True):
    do: str
    conditions: str = msgspec.field(default="", name="if")
    percent: int = 100


class _WrittenGuide(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    environment: str
    decisions: dict[str, list[_WrittenRule]]
    rules: dict[str, Any] = {}


def _condition(text: str, vocabulary: Vocabulary, kind: Kind) -> Condition:
    compared, flag = _COMPARISON.fullmatch(text), re.fullmatch(r"(?:not )?(\w+)", text)
    if not (found := compared or flag):
        raise InputError(f"{shown(text)} is not a condition such as 'FACT >= 2' or 'not FACT'")
    if (fact := found[1]) not in kind.facts:
        raise unknown("fact", fact, kind.facts)
    if compared and fact in vocabulary.flags:
        raise InputError(f"{fact} is true or false, so write '{fact}' or 'not {fact}'")
    if compared:
        sign, number = compared[2], int(compared[3])
        low = 0 if "<" in sign else number + (sign == ">")
        return Condition(fact, low, NO_LIMIT if ">" in sign else number - (sign == "<"))
    if fact not in vocabulary.flags:
        raise InputError(f"{fact} is a number, so compare it, as in '{fact} >= 1'")
    return Condition(fact, low=1) if text == fact else Condition(fact, high=0)


def _rule(written: _WrittenRule, vocabulary: Vocabulary, kind: Kind) -> Rule:
    if written.do not in kind.choices:
        raise unknown("choice", written.do, kind.choices)
    if len(written.conditions) > _LONGEST_CONDITIONS:
        raise InputError(f"its conditions may have at most {_LONGEST_CONDITIONS} characters")
    # NFKC reads the full-width signs of a Chinese keyboard as plain ones.
    text = " ".join(unicodedata.normalize("NFKC", written.conditions).translate(_SIGNS).split())
    parts = text.lower().split(" and ") if text else []
    conditions = merged([_condition(part, vocabulary, kind) for part in parts])
    if any(each.low > each.high for each in conditions):
        raise InputError(f"{shown(text)} is never true")
    return Rule(written.do, conditions, whole_number("percent", written.percent, 1, 100))


def _guide(data: dict[str, Any], game: GameSpec, vocabulary: Vocabulary) -> Guide:
    check_format(data.get("format"), FORMAT)
    written = convert(data, _WrittenGuide, "guide")
    if written.environment != game.environment:
        raise InputError(f"it is a guide to {shown(written.environment)}, not {game.environment}")
    if sum(map(len, written.decisions.values())) > MOST_RULES:
        raise InputError(f"a guide may have at most {MOST_RULES} rules")
    lists: dict[str, list[Rule]] = {}
    for name, rules in written.decisions.items():
        if name not in vocabulary.kinds:
            raise unknown("kind of decision", name, vocabulary.kinds)
        for number, rule in enumerate(rules, 1):
            with naming(f"rule {number} of {name}"):
                lists.setdefault(name, []).append(_rule(rule, vocabulary, vocabulary.kinds[name]))
    return Guide(lists, game.with_rules(written.rules).changes())


def agent_from(path: Path, game: GameSpec) -> GuideAgent:
    vocabulary, data = vocabulary_of(game), read_mapping(path)
    with naming(path):
        return GuideAgent(game, _guide(data, game, vocabulary))


def _condition_text(condition: Condition, flags: frozenset[str]) -> str:
    fact, low, high = condition
    if fact in flags:
        return fact if low else f"not {fact}"
    if low == high:
        return f"{fact} = {low}"
    if high == NO_LIMIT:
        return f"{fact} >= {low}"
    return f"{fact} >= {low} and {fact} <= {high}" if low > 0 else f"{fact} <= {high}"


def text_of(guide: Guide, game: GameSpec) -> str:
    flags = vocabulary_of(game).flags
    lines = [
        "# A strategy guide, which any duwang command takes as an agent. You may edit it.",
        "# For each decision, the first rule that applies and can be carried out is followed.",
        f'format = "{FORMAT}"',
        f'environment = "{game.environment}"',
    ]
    if guide.game_rules:
        lines += ["", "[rules]", as_toml(guide.game_rules).rstrip()]
    lines += ["", "[decisions]"]
    for name, rules in guide.lists.items():
        lines.append(f"{name} = [")
        for choice, conditions, percent in rules:
            tests = " and ".join(_condition_text(each, flags) for each in conditions)
            fields = [f'if = "{tests}"'] if tests else []
            fields.append(f'do = "{choice}"')
            if percent < 100:
                fields.append(f"percent = {percent}")
            lines.append(f"    {{ {', '.join(fields)} }},")
        lines.append("]")
    return "\n".join(lines) + "\n"
