"""The form of rules in static/rule_form.js: its fields, and its errors in a player's words."""

import dataclasses
import difflib
from collections.abc import Mapping
from typing import Any

from duwang_env import InputError
from duwang_env.core.errors import RulesError, unknown
from duwang_env.duwang.engine.state import CHARACTER_FIELDS
from duwang_env.duwang.roster import FIGHTERS_FILE
from duwang_env.duwang.rules import FORMAT, checked_value
from duwang_env.duwang_v0 import Rules
from duwang_training.reports.words import Words

MOST_TURNS = 500  # a page holds every frame of its game

_GROUPS = {
    "game": "start_hp max_turns",
    "hands": "first_hand second_hand refill_to trim_to hand_limit",
    "attacks": "strike_damage heavy_bonus rage_threshold rage_damage finisher_damage "
    "finisher_min_hits combos_count_as_hits mixed_chains",
    "turn": "potion_heal potions_per_turn attack_after_potion stance_costs_card "
    "mulligan_needs_no_strike",
    "house": "deck finisher_per_hit king_as_heavy king_blocks fatigue_from",
    "characters": "roster characters",
}
_DEFAULTS = vars(Rules())
_RANGES = {
    field.name: (limits.ge, limits.le)
    for field in dataclasses.fields(Rules)
    for limits in getattr(field.type, "__metadata__", ())
} | {"max_turns": (1, MOST_TURNS)}


def form_layout() -> dict[str, object]:
    groups = {group: names.split() for group, names in _GROUPS.items()}
    fighters = Rules.load(FIGHTERS_FILE).roster
    return {"groups": groups, "defaults": _DEFAULTS, "ranges": _RANGES, "fighters": fighters}


def _worded(error: RulesError, words: Words) -> str:
    if error.key == "character":
        field, cause = error.values["field"], error.values["cause"]
        if isinstance(cause, RulesError):
            told = _worded(cause, words)
        elif field in CHARACTER_FIELDS:
            told = _bad_value(str(field), words)
        else:
            key = "rule_error.not_own" if field else "rule_error.no_table"
            told = words(key, field=field, fields=", ".join(CHARACTER_FIELDS))
        return words("rule_error.character", name=error.values["name"], cause=told)
    labels = dict(zip(("label", "other"), error.fields, strict=False))
    named = {role: words(f"rule.{field}") for role, field in labels.items()}
    return words(f"rule_error.{error.key}", **named, **error.values)


def _bad_value(name: str, words: Words) -> str:
    label = words(f"rule.{name}")
    if name in _RANGES:
        return words("rule_error.number", label=label, low=_RANGES[name][0], high=_RANGES[name][1])
    kind = {"deck": "not_cards", "roster": "not_a_roster"}.get(name, "switch")
    return words(f"rule_error.{kind}", label=label)


def check_form(typed: Mapping[str, object], words: Words) -> dict[str, Any]:
    """The `errors` by field; or if there are none, the `changes` from the author's rules."""
    values, errors = dict(_DEFAULTS), {}
    for name, value in typed.items():
        if name not in _DEFAULTS:
            raise unknown("rules field", name, _DEFAULTS)
        try:
            values[name] = checked_value(name, value)
        except InputError as error:
            known = isinstance(error, RulesError) and _worded(error, words)
            errors[name] = known or _bad_value(name, words)
    if values["max_turns"] > MOST_TURNS:
        errors["max_turns"] = _bad_value("max_turns", words)
    try:
        return {"errors": errors, "changes": None if errors else Rules(**values).changes()}
    except RulesError as error:  # of two fields in conflict, it goes to one that was changed
        changed = next(name for name in error.fields if values[name] != _DEFAULTS[name])
        return {"errors": {changed: _worded(error, words)}, "changes": None}


def check_file(fields: Mapping[str, object], words: Words) -> dict[str, object]:
    """The changes in a rules file's content."""
    typed = dict(fields)
    if (found := typed.pop("format", FORMAT)) != FORMAT:
        raise InputError(words("rule_error.format", found=str(found), expected=FORMAT))
    for name in typed:
        if near := name not in _DEFAULTS and difflib.get_close_matches(name, _DEFAULTS, 1, 0.7):
            raise InputError(words("rule_error.misspelt", name=name, near=near[0]))
        if name not in _DEFAULTS:
            raise InputError(words("rule_error.unknown", name=name))
    checked = check_form(typed, words)
    if checked["errors"]:
        raise InputError(words("game.between_sentences").join(checked["errors"].values()))
    return checked["changes"]
