"""An attack in progress, read from the cards that lie on the table."""

from collections.abc import Sequence

from duwang_env.core.errors import InputError
from duwang_env.duwang.engine.cards import BREAKS, COMBOS, STRIKES, bit, has
from duwang_env.duwang.engine.legal import follow_ups, heavies, link_kind
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.rules import Rules

_BEFORE_A_STRIKE = ("trim", "main", "potion", "stance_cost", "mulligan", "defend", "counter")


class WrittenAttack:
    """`cards` are its strikes, heavies and combos and both players' breaks, in order."""

    def __init__(self, cards: Sequence[int], rules: Rules) -> None:
        self._rules, self._cards = rules, len(cards)
        self.strike = 0  # the latest, as a set of cards
        self.strikes = self.links = 0
        self.combos = 0  # without one that may yet be broken
        self.last = "nothing"  # or "strike", "heavy" or "combo"; breaks are counted apart
        self.breaks = 0  # played on the last card
        for place, card in enumerate(cards):
            if reason := self._add(card):
                after = f"follow {ACTION_NAMES[cards[place - 1]]}" if place else "come first"
                raise InputError(f"in the attack, {ACTION_NAMES[card]} cannot {after}: {reason}")

    def _add(self, card: int) -> str | None:
        """Add a card, or say why it cannot be played."""
        if self.last == "nothing" and not has(STRIKES, card):
            return "an attack opens with a strike (3 to 9)"
        if has(BREAKS, card):
            self.breaks += 1
            return "only a heavy or a combo can be broken" if self.last == "strike" else None
        if self.last == "combo":
            if self.breaks % 2:
                return "a broken combo ends the attack"
            if not has(STRIKES, card):
                return "a combo leads to a strike, or to a finisher, which ends the attack"
            self.combos += 1
        elif has(heavies(self._rules), card):
            if self.last == "heavy":
                return "a strike takes one heavy at most"
            self.last = "heavy"
            return None
        elif self.last != "nothing":
            before = self.strike.bit_length() - 1
            if not has(follow_ups(self._rules, before, self.links, self.combos), card):
                return f"it is not a link that this chain allows after {ACTION_NAMES[before]}"
            if has(STRIKES, card):
                self.links |= link_kind(before, card)
        self.last, self.breaks = "combo" if has(COMBOS, card) else "strike", 0
        if self.last == "strike":
            self.strike, self.strikes = bit(card), self.strikes + 1
        return None

    def decisions(self) -> tuple[str, ...]:
        """What a player can be deciding while these cards lie on the table."""
        if self.last == "nothing":
            return _BEFORE_A_STRIKE
        if self.last == "strike":
            clashes = ("clash", "clash_reply") if self._cards == 1 else ()
            return (*clashes, "heavy", "chain")
        if self.last == "heavy":
            return ("break", "chain")
        return ("break",) if self.breaks % 2 else ("break", "after_combo")

    def hits(self, decision: str) -> int:
        """The latest strike does no damage until its clash and its heavy are settled."""
        unsettled = decision in ("clash", "clash_reply", "heavy") or (
            decision == "break" and self.last == "heavy"
        )
        return self.strikes - unsettled
