"""What a guide knows of the chains in a hand. The heuristic's planner finds them."""

from pathlib import Path

import numpy as np

from duwang_agents.duwang import heuristic
from duwang_agents.duwang.heuristic.planning import MAX_DEPTH, PLAN_STEP, Stack, plan, strike_damage
from duwang_env.core import jit
from duwang_env.duwang import engine
from duwang_env.duwang.engine.bits import lowest
from duwang_env.duwang.engine.cards import ACTIONS, FINISHERS, STRIKES, Cards, bit
from duwang_env.duwang.engine.layout import VIEW, View
from duwang_env.duwang.engine.legal import can_finish, follow_ups, heavies
from duwang_env.duwang.engine.observation import decode, gather
from duwang_env.duwang.engine.state import Decision, SeatRules
from duwang_env.duwang.engine.view import links_of
from duwang_env.duwang.rules import Rules, packed

# The damage and next card of the best chain, the same for the best one of strikes alone, and the
# strikes that the best chain can do without. Cards and legal actions are sets.
CHAINS = np.dtype(
    [(name, np.int64) for name in ("legal", "damage", "first", "run", "run_first", "spare")]
)


@jit.compiled
def _from_here(view: View, rules: SeatRules) -> tuple[int, Cards, Cards]:
    """For an attacker: the damage of a strike that is about to land, the hand after that, and the
    cards that may come next. It moves the view on to that point."""
    decision, hand, damage = lowest(view.decision), view.hand, 0
    if decision == Decision.HEAVY.value or view.heavy_pending:
        held = 0 if view.heavy_pending else hand & heavies(rules)
        damage = strike_damage(view, rules)
        damage += rules.heavy_bonus if held or view.heavy_pending else 0
        hand &= ~(held & -held)
        view.hits += 1
    elif decision == Decision.AFTER_COMBO.value or view.combo_pending:
        view.combos += view.combo_pending
        return 0, hand, STRIKES | (FINISHERS if can_finish(rules, view.hits, view.combos) else 0)
    return damage, hand, follow_ups(rules, lowest(view.strike), links_of(view), view.combos)


def _find_all(
    observations: np.ndarray,
    masks: np.ndarray,
    rules: np.ndarray,
    views: np.ndarray,
    stack: Stack,
    out: np.ndarray,
) -> None:
    for row in range(len(out)):
        view, found = views[row], out[row]
        decode(observations, row, view)
        own = rules[0].seats[view.seat & 1]
        found.legal, found.spare = gather(masks, row, 0, ACTIONS), 0
        hits, combos, landing, hand, options = view.hits, view.combos, 0, view.hand, STRIKES
        goes_on = view.my_attack != 0 and view.strike != 0
        goes_on &= lowest(view.decision) >= Decision.HEAVY.value
        if goes_on:
            landing, hand, options = _from_here(view, own)
        damage, first = plan(view, own, stack, hand, hand & options, goes_on)
        found.damage, found.first = landing + damage, bit(first) if damage else 0
        plain = hand & STRIKES
        run, first = plan(view, own, stack, plain, plain & options, goes_on)
        found.run, found.run_first = run, bit(first) if run else 0
        view.hits, view.combos = hits, combos
        strikes = 0 if goes_on else hand & STRIKES
        while strikes:
            card = strikes & -strikes
            strikes, rest = strikes & ~card, hand & ~card
            if plan(view, own, stack, rest, rest & STRIKES, goes_on)[0] == damage:
                found.spare |= card


_kernel = jit.kernel(_find_all, folders=[Path(each.__path__[0]) for each in (engine, heuristic)])


def views_and_chains(
    rules: Rules, observations: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From checked arrays: a `VIEW` and a `CHAINS` for each row."""
    views, chains = np.empty(len(masks), VIEW), np.empty(len(masks), CHAINS)
    _kernel(observations, masks, packed(rules), views, np.empty(MAX_DEPTH, PLAN_STEP), chains)
    return views, chains
