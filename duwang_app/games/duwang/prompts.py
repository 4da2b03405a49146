"""What a player is being asked, and what each answer would do."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from duwang_app.games.duwang.frames import role_of
from duwang_app.games.duwang.help import has_finishers, has_potions
from duwang_app.locales import card_text
from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.engine.layout import NUMBERS, SLICES
from duwang_env.duwang.engine.legal import can_finish
from duwang_env.duwang_v0 import Game

_LOWEST_STRIKE = 3
_DIVISORS = {field.name: field.divisor for field in NUMBERS}


@dataclass(frozen=True)
class Option:
    move: str
    name: str
    does: str


@dataclass(frozen=True)
class Prompt:
    decision: str
    title: str
    text: str
    situation: str  # in the past tense, for a review
    options: list[Option]


def move_name(move: str, messages: Mapping[str, Any]) -> str:
    return messages["move"].get(move) or card_text(move)


class _Situation:
    """Picks the messages that fit a decision, from only what the player can see."""

    def __init__(self, game: Game, seat: int) -> None:
        self.view, self.rules = view, rules = game.view(seat), game.rules
        observation = game.observe(seat)["observation"]
        self.drank, self.combos, mulliganed = (
            round(observation[SLICES[name].start] * _DIVISORS[name])
            for name in ("drank", "combos", "mulliganed")
        )
        self.in_stance, self.attacking = view.stance == seat, view.attacker == seat
        damage = rules.rage_damage if view.rage[seat] else rules.strike_damage
        self.numbers = vars(rules) | {
            "damage": damage,
            "with_heavy": damage + rules.heavy_bonus,
            "finisher": finisher_damage(rules, view.hits),
            "heal": min(rules.potion_heal, rules.start_hp - view.hp[seat]),
            "mulliganed": mulliganed,
            "strike": card_text(view.strike or "?"),
        }

    def text_key(self) -> str:
        view = self.view
        if view.decision == "main" and self.drank:
            return "text_drank"
        if view.decision == "main" and not any(move[1:] in "3456789" for move in view.legal):
            return "text_no_strike"
        if view.decision == "break":
            return "text_own" if self.attacking else f"text_{view.pending}"
        if view.decision == "heavy" and self.rules.king_as_heavy:
            return "text_king"
        if view.decision == "heavy" and has_potions(self.rules) and self.rules.potion_heal:
            return "text_potion"
        if view.decision == "after_combo" and has_finishers(self.rules):
            long_enough = can_finish(self.rules, view.hits, self.combos)
            return "text_finisher" if long_enough else "text_too_short"
        return "text_stance" if view.decision == "defend" and self.in_stance else "text"

    def option_key(self, move: str) -> str:
        view, rules = self.view, self.rules
        if move == "pass":
            own = "own_" * self.attacking
            return f"pass_{own}{view.pending}" if view.decision == "break" else "pass"
        if move in ("stance", "mulligan"):
            costly = rules.stance_costs_card if move == "stance" else rules.mulligan_needs_no_strike
            return move if costly else f"{move}_free"
        if view.decision == "main" and role_of(move) == "combo" and not rules.attack_after_potion:
            return "combo_no_attack"
        if view.decision in ("main", "after_combo"):
            return role_of(move)
        if view.decision == "defend" and role_of(move) == "finisher":
            return "card_king"
        if view.decision == "defend":
            lowest = int(move[1:]) == _LOWEST_STRIKE
            return "card_lowest" if lowest else "card_stance" if self.in_stance else "card"
        if view.decision == "chain" and role_of(move) == "combo":
            finishes = has_finishers(rules) and can_finish(rules, view.hits, self.combos + 1)
            return "combo_finisher" if finishes else "combo"
        if view.decision == "chain":
            return ("same", "up", "down")[int(move[1:]) - int(str(view.strike)[1:])]
        return "card"


def _lower_strikes(card: str) -> str:
    if not card[1:].isdecimal():
        return ""
    top = int(card[1:]) - 1
    return card_text(f"{card[0]}{_LOWEST_STRIKE}") + f"–{top}" * (top > _LOWEST_STRIKE)


def prompt_for(game: Game, seat: int, messages: Mapping[str, Any]) -> Prompt:
    situation = _Situation(game, seat)
    decision = str(situation.view.decision)
    phrases = messages["prompt"][decision]
    options = [
        Option(
            move,
            move_name(move, messages),
            phrases[situation.option_key(move)].format(
                rank=move[1:], lower=_lower_strikes(move), **situation.numbers
            ),
        )
        for move in situation.view.legal
    ]
    key = situation.text_key()
    text = phrases[key].format(**situation.numbers)
    past = phrases.get(key.replace("text", "past"), phrases["past"]).format(**situation.numbers)
    return Prompt(decision, phrases["title"], text, past, options)
