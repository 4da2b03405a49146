"""The chain: heavies, links, combos, breaks and finishers (D17 to D23)."""

from duwang_env.duwang.engine.bits import count
from duwang_env.duwang.engine.cards import COMBOS, FINISHERS, NO_CARD, PASS, has
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.legal import link_kind
from duwang_env.duwang.engine.log import Consequence, Log, note
from duwang_env.duwang.engine.state import Decision, RulesRecord, SeatRules, State
from duwang_env.duwang.engine.turn import ask, end_game, end_turn
from duwang_env.duwang.engine.zones import draw, reveal


@compiled
def in_rage(rules: SeatRules, hp: int) -> bool:
    """D4."""
    return 0 < hp <= rules.rage_threshold


@compiled
def finisher_damage(rules: SeatRules, hits: int) -> int:
    """What a finisher deals after so many strikes (D22, D27)."""
    return rules.finisher_damage + rules.finisher_per_hit * hits


@compiled
def hurt(game: State, rules: RulesRecord, log: Log, damage: int) -> None:
    """The victim draws for the full damage (D18), and only then may lose (D2)."""
    victim = 1 - game.attacker
    game.hp[victim] = max(0, game.hp[victim] - damage)
    note(log, Consequence.HP.value, victim, NO_CARD, game.hp[victim])
    draw(game, log, victim, min(damage, rules.hand_limit - count(game.hand[victim])))
    if game.hp[victim] == 0:
        end_game(game, game.attacker)


@compiled
def land_strike(game: State, rules: RulesRecord, log: Log, heavy: bool) -> None:
    """D17."""
    attacker = game.attacker
    own = rules.seats[attacker]
    raging = in_rage(own, game.hp[attacker])
    damage = own.rage_damage if raging else own.strike_damage
    if heavy:
        damage += own.heavy_bonus
        note(log, Consequence.HEAVY_LANDS.value, attacker, NO_CARD, own.heavy_bonus)
    note(
        log,
        Consequence.RAGE_HIT.value if raging else Consequence.HIT.value,
        attacker,
        game.strike,
        damage,
    )
    game.hits += 1
    ask(game, attacker, Decision.CHAIN.value)
    hurt(game, rules, log, damage)


@compiled
def play_heavy(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    if action == PASS:
        land_strike(game, rules, log, game.heavy_pending)
    else:
        reveal(game, game.attacker, action)
        game.heavy_pending = True
        ask(game, 1 - game.attacker, Decision.BREAK.value)


@compiled
def play_break(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    """Breaks answer each other in turn, and an odd number wins for the victim (D23)."""
    if action != PASS:
        reveal(game, game.mover, action)
        game.breaks += 1
        game.mover = 1 - game.mover
        return
    stands, on_heavy = game.breaks % 2 == 0, game.heavy_pending
    game.breaks = 0
    game.heavy_pending = game.combo_pending = False
    if not stands:
        note(log, Consequence.BROKEN.value, game.attacker, NO_CARD, 0)
    if on_heavy:
        land_strike(game, rules, log, stands)
    elif stands:
        game.combos += 1
        ask(game, game.attacker, Decision.AFTER_COMBO.value)
    else:
        end_turn(game)


@compiled
def play_chain(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    """Go on after a strike (D19) or after a combo (D21, D22)."""
    if action == PASS:
        end_turn(game)
        return
    reveal(game, game.attacker, action)
    if has(COMBOS, action):
        game.combo_pending = True
        ask(game, 1 - game.attacker, Decision.BREAK.value)
    elif has(FINISHERS, action):
        damage = finisher_damage(rules.seats[game.attacker], game.hits)
        note(log, Consequence.FINISHER.value, game.attacker, action, damage)
        end_turn(game)
        hurt(game, rules, log, damage)
    else:
        if game.decision == Decision.CHAIN.value:
            game.links |= link_kind(game.strike, action)
        game.strike = action
        game.decision = Decision.HEAVY.value
