"""The most damaging chain in a hand, supposing that nothing is blocked or broken."""

from typing import Any

import numpy as np

from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import (
    COMBOS,
    FINISHERS,
    NO_CARD,
    PASS,
    STRIKES,
    Cards,
    bit,
    has,
)
from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import View
from duwang_env.duwang.engine.legal import can_finish, follow_ups, heavies, link_kind
from duwang_env.duwang.engine.state import SeatRules
from duwang_env.duwang.engine.view import links_of

Stack = Any

MAX_DEPTH = 54
PLAN_STEP = np.dtype(
    [
        (name, np.int64)
        for name in ("options", "first", "used", "strike", "links", "combos", "hits", "damage")
    ]
)
# Ample for ten cards. It keeps a variant's hand of 26 from taking hours.
_BUDGET = 30_000


@compiled
def one_of_each_role(cards: Cards) -> Cards:
    """Combos are all alike, and so are finishers, so a search need try only one of each."""
    combos, finishers = cards & COMBOS, cards & FINISHERS
    return cards & STRIKES | combos & -combos | finishers & -finishers


@compiled
def strike_damage(view: View, rules: SeatRules) -> int:
    return rules.rage_damage if view.my_rage else rules.strike_damage


@compiled
def plan(
    view: View, rules: SeatRules, stack: Stack, hand: Cards, options: Cards, goes_on: bool
) -> tuple[int, int]:
    """The best chain that starts with one of `options`: its damage and its first card.

    With `goes_on` it continues the attack in the view. Ties go to the chain of fewer cards,
    then to the higher first card, which is harder to block. Each strike takes a heavy if it can.
    """
    root = stack[0]
    root.options, root.used, root.damage, root.first = one_of_each_role(options), 0, 0, NO_CARD
    root.strike = lowest(view.strike) if goes_on and view.strike else NO_CARD
    root.links = links_of(view) if goes_on else 0
    root.combos = view.combos if goes_on else 0
    root.hits = view.hits if goes_on else 0
    best_score, best_damage, best_first = -(10**9), 0, PASS
    depth, heavies_held = 0, count(hand & heavies(rules))
    for _ in range(_BUDGET):
        while depth >= 0 and stack[depth].options == 0:
            depth -= 1
        if depth < 0:
            break
        now, after = stack[depth], stack[depth + 1]
        card = lowest(now.options)
        now.options &= ~bit(card)
        after.first = card if depth == 0 else now.first
        after.used, after.strike, after.links = now.used | bit(card), now.strike, now.links
        after.combos, after.hits, after.damage = now.combos, now.hits, now.damage
        if has(FINISHERS, card):
            after.damage += finisher_damage(rules, after.hits)
            if rules.king_as_heavy and count(after.used & STRIKES) >= heavies_held:
                after.damage -= rules.heavy_bonus  # this king was already counted as a heavy
            follow = 0
        elif has(COMBOS, card):
            after.combos += 1
            follow = STRIKES | (FINISHERS if can_finish(rules, after.hits, after.combos) else 0)
        else:
            if now.strike != NO_CARD and not now.combos:
                after.links |= link_kind(now.strike, card)
            after.strike, after.hits = card, now.hits + 1
            after.damage += strike_damage(view, rules)
            if count(after.used & STRIKES) <= heavies_held:
                after.damage += rules.heavy_bonus
            follow = follow_ups(rules, card, after.links, after.combos)
        after.options = one_of_each_role(follow & hand & ~after.used)
        score = (after.damage * 64 - count(after.used)) * 64 + after.first
        if score > best_score:
            best_score, best_damage, best_first = score, after.damage, after.first
        depth += 1
    return best_damage, best_first
