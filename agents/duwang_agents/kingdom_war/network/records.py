"""The records that the compiled code reads and writes. The order of a feature is in the weights."""

import numpy as np

from duwang_agents.kingdom_war.network.names import HELD
from duwang_env.kingdom_war.engine.asking import QUESTIONS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.engine.table import PHASES


def _fields(names: str, kind: type) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


def _features(names: str, **blocks: int) -> np.dtype:
    arrays = [(name, np.float32, (size,)) for name, size in blocks.items()]
    return np.dtype([*_fields(names, np.float32), *arrays])


def width_of(features: np.dtype) -> int:
    return features.itemsize // 4


# A *thing* is a word, a kind of card, a skill, or a general as a main or as a deputy.
NOTHING, WORD, KIND, SKILL, GENERAL = range(5)
# `group` is a kind's place in `HELD`, `cell` its place in a seat's cards, `makes` the kind that a
# skill converts `cards` cards to in Play, and `kingdoms` has a bit for each. `general` is a
# general's index, or whether a skill is a general's.
THING = np.dtype(
    _fields("sort flags group cell intent picks reach makes cards kingdoms hp general", np.int64)
    + _fields("value", np.float64)
)
ACTION = np.dtype(_fields("thing seat card", np.int64))
CARD = np.dtype(_fields("thing suit rank gift", np.int64))

FLAGS = (
    *("weapon", "armour", "plus_mount", "minus_mount", "treasure", "delayed", "travels", "fire"),
    *("thunder", "trick", "plain", "reacts", "dodges", "wary", "unlimited", "passive", "careerist"),
    *("vine", "shield", "blue_steel", "fan", "kongcheng", "qianxun", "weimu"),
)
BITS = {name: 1 << place for place, name in enumerate(FLAGS)}
# What is worked out about a seat, beside its features.
FACTS = np.dtype(_fields("flags kingdoms main deputy hp held weapon", np.int64))

# `trust` runs from 1 for a sure ally to -1 for a sure enemy. `threat` is the strength of its
# faction over that of the strongest enemy, and `stake` how good it is that it be harmed.
SEAT = _features(
    """alive me trust ally enemy stranger evidence threat stake hp dying weak wounds held no_hand
    surplus in_range adjacent reaches_me chained face_down exiled weapon armour mounts delayed vine
    reacts dodges wary skills known_dodge known_peach earns_draw wait faction_size big male
    aimed_at owns_turn harmed_me trust_hp trust_held trust_chained trust_wounds"""
)
SITUATION = _features(
    """seats living turn early last_stand count odd_count bonus chosen slashed may_slash drunk
    had_wine silenced gifts hidden vanguard yin_yang pair marks friends enemies strangers
    near_enemies armed_enemies attackers friend_low friend_wounded enemy_low strength rival
    risk popularity no_kingdom first unsure factions passives odd_hp companions elemental
    chained_stake gift_draw gain obey_cost lucky spare_cards""",
    question=len(QUESTIONS),
    phase=len(PHASES),
    command=len(EFFECTS),
    hand=len(HELD),
    me=width_of(SEAT),
    source=width_of(SEAT),
    target=width_of(SEAT),
)
# A move's `seat` is the one that it names, or else the best that its card could be aimed at.
MOVE = _features(
    """legal is_seat aim no_target blocked frees spreads enemies_hit allies_hit kills risks heals
    value copies in_hand mine red spade heart rank gift as_slash as_dodge as_other lucky order_cost
    replaces reach targets cost suits reveals hp odd_hp companions allies no_kingdom skills""",
    seat=width_of(SEAT),
)
TOPICS = 4  # of a situation: what it is about, my main, my deputy and an earlier pick
LINKS = ROW, ACTION_OF, SUBJECT, SECOND = range(4)  # of a move

# Where fields begin in an observation, and the width of a seat's row of some.
PLACES = np.dtype(
    _fields(
        """hand placed_with held_by offer phase question about chosen command table options
        harm help seat_numbers seat_flags seat_cards seat_main seat_deputy seat_marks seat_kingdom
        kingdom_places lasting marks kingdoms kinds skills generals first_kind first_general
        first_card slash""",
        np.int64,
    )
)
