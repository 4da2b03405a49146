"""What a player is being asked, and what each answer would do."""

import numpy as np

from duwang_app.games.duwang.help import has_finishers, has_potions
from duwang_app.presenter import Option, Prompt
from duwang_env.core.texts import card_text
from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.engine.layout import NUMBERS, SLICES
from duwang_env.duwang.engine.legal import can_finish
from duwang_env.duwang.frames import role_of
from duwang_env.duwang_v0 import Game, Rules, View
from duwang_training.reports.words import Words

_LOWEST_STRIKE = 3
_DIVISORS = {field.name: field.divisor for field in NUMBERS}


def move_name(move: str, words: Words) -> str:
    return words(f"move.{move}") if f"move.{move}" in words else card_text(move)


def card_style(card: str) -> str:
    return f"bold {'red' if card[0] in 'HD' else 'black'} on white"


class _Situation:
    """Picks the messages that fit a decision, from only what the player can see."""

    def __init__(self, both: Rules, view: View, observation: np.ndarray) -> None:
        seat = int(view.viewer)
        self.view, self.rules = view, rules = view, both.for_seat(seat)
        self.drank, self.combos, mulliganed = (
            round(observation[SLICES[name].start] * _DIVISORS[name])
            for name in ("drank", "combos", "mulliganed")
        )
        self.in_stance, self.attacking = view.stance == seat, view.attacker == seat
        damage = rules.rage_damage if view.rage[seat] else rules.strike_damage
        self.numbers = vars(rules) | {
            "heavy_bonus": both.for_seat(view.attacker).heavy_bonus,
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
            own = "own_" if self.attacking else ""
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
    lowest, top = card_text(f"{card[0]}{_LOWEST_STRIKE}"), int(card[1:]) - 1
    return f"{lowest}–{top}" if top > _LOWEST_STRIKE else lowest


def prompt_for(game: Game, seat: int, words: Words) -> Prompt:
    return prompt_from(game.rules, game.view(seat), game.observe(seat)["observation"], words)


def prompt_from(rules: Rules, view: View, observation: np.ndarray, words: Words) -> Prompt:
    situation = _Situation(rules, view, observation)

    def say(key: str, **values: str) -> str:
        return words(f"prompt.{situation.view.decision}.{key}", **situation.numbers, **values)

    options = [
        Option(
            move,
            move_name(move, words),
            say(situation.option_key(move), rank=move[1:], lower=_lower_strikes(move)),
            style="" if move.islower() else card_style(move),
        )
        for move in situation.view.legal
    ]
    return Prompt(say("title"), say(situation.text_key()), options)


def past_situation(game: Game, seat: int, words: Words) -> str:
    """What the player was asked, in the past tense, for a review."""
    situation = _Situation(game.rules, game.view(seat), game.observe(seat)["observation"])
    section = f"prompt.{situation.view.decision}"
    exact = f"{section}.{situation.text_key().replace('text', 'past')}"
    return words(exact if exact in words else f"{section}.past", **situation.numbers)
