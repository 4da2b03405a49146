"""What a card or a skill of your own can do. Those that may ask a seat need `yield from`."""

from duwang_env.kingdom_war.engine.asking import agrees, ask, choose_seat, pick_cards
from duwang_env.kingdom_war.engine.commands import command
from duwang_env.kingdom_war.engine.generals import (
    change_deputy,
    remove_general,
    swap_deputies,
    swap_partners,
)
from duwang_env.kingdom_war.engine.harm import damage, lose_hp
from duwang_env.kingdom_war.engine.states import exile, flip, gain_marker, heal, toggle_chain
from duwang_env.kingdom_war.engine.using import use_virtual
from duwang_env.kingdom_war.engine.zones import (
    discard,
    discard_some,
    draw,
    hand_over,
    judge,
    steal,
    strip,
)

__all__ = [
    "agrees",
    "ask",
    "change_deputy",
    "choose_seat",
    "command",
    "damage",
    "discard",
    "discard_some",
    "draw",
    "exile",
    "flip",
    "gain_marker",
    "hand_over",
    "heal",
    "judge",
    "lose_hp",
    "pick_cards",
    "remove_general",
    "steal",
    "strip",
    "swap_deputies",
    "swap_partners",
    "toggle_chain",
    "use_virtual",
]
