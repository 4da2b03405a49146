"""What the observation holds, in order."""

from typing import NamedTuple

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import LASTING
from duwang_env.kingdom_war.engine.asking import QUESTIONS
from duwang_env.kingdom_war.engine.commands import EFFECTS
from duwang_env.kingdom_war.engine.seat import MARKERS
from duwang_env.kingdom_war.engine.table import PHASES
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS
from duwang_env.kingdom_war.views import SOLDIER, STATES

MOST = 10.0  # every number is clipped to this
SEAT_NAMES = tuple(f"seat_+{step}" for step in range(MOST_SEATS))
TABLE_NUMBERS = {
    "seats": 8,
    "turn": 100,
    "turns_left": 300,
    "pile": 100,
    "pool": 40,
    "reshuffles": 4,
    "last_stand": 1,
    "last_stand_due": 1,
    "count": 2,
    "damage_bonus": 1,
    **dict.fromkeys(KINGDOMS, 4),
}
SEAT_NUMBERS = {
    "alive": 1,
    "hp": 4,
    "max_hp": 4,
    "hand_size": 5,
    "ally": 1,
    "other_faction": 1,
    "big": 1,
    "main_revealed": 1,
    "deputy_revealed": 1,
    "distance": 4,
    "in_my_range": 1,
    "range": 4,
    "slashes": 2,
    "gifts": 3,
    "is_me": 1,
    "owns_turn": 1,
    "is_source": 1,
    "is_target": 1,
}
SKIPS = ("draw", "play")
GENDERS = {False: "male", True: "female"}
SEAT_FLAGS = (
    *KINGDOMS,
    "careerist_faction",
    "fence_sitter",
    *STATES,
    *GENDERS.values(),
    "pair_settled",
    *("aimed_at", "named", "shielded"),
    *(f"{marker}_marker" for marker in MARKERS),
    *(f"earned_{marker}" for marker in MARKERS),
    *(f"skips_{phase}" for phase in SKIPS),
    *(f"founded_by_{index}" for index in range(MOST_SEATS)),
)
DEED_DIVISOR = 5


class Span(NamedTuple):
    name: str
    labels: tuple[str, ...]
    meaning: str
    by_seat: bool = False

    @property
    def width(self) -> int:
        return len(self.labels) * (MOST_SEATS if self.by_seat else 1)


def fields_of(content: Content, actions: tuple[str, ...]) -> tuple[Span, ...]:
    cards, generals = (tuple(map(str, each)) for each in (content.cards, content.generals))
    skills, kinds = tuple(map(str, content.skills)), tuple(content.kinds)
    lasting = (name for name, each in content.kinds.items() if each.category in LASTING)
    limited = (each.name for each in content.skills if each._limited)
    options = ("draft_size", "markers_once", "command_eggs", *COMMANDS)
    kingdoms, kept = content.kingdoms[len(KINGDOMS) :], (*content._marks, *content._piles)
    added = (  # each is there only for content that needs it
        Span("kingdom_places", kingdoms, "the places taken in each added kingdom, over 4"),
        Span("seat_kingdom", kingdoms, "which added kingdom it is of", True),
        Span("seat_marks", kept, "each of its marks, and the size of each of its piles", True),
    )
    return (
        Span("hand", cards, "my hand"),
        Span("hand_kinds", kinds, "how many of each kind I hold, over 2"),
        Span("discards", cards, "the discards"),
        Span("in_play", cards, "cards being resolved or on offer"),
        Span(
            "held_by",
            cards,
            "1 + the seat that I last knew to hold each card, or 9 + its depth in the pile, over 8",
        ),
        Span(
            "placed_with", cards, "1 + the seat whose equipment, judge zone or pile has it, over 8"
        ),
        Span("offer", generals, "the generals on offer to me"),
        Span("passed_over", generals, "those that I was offered and left"),
        Span("phase", PHASES, "the phase"),
        Span("question", QUESTIONS, "what I am asked; all zeros when I am not"),
        Span("about", (*kinds, *skills), "the card or skill that the question concerns"),
        Span("chosen", actions, "my earlier picks in a choice of several steps"),
        Span(
            "command", (*EFFECTS, *content._commands), "the effects of the command being resolved"
        ),
        Span(
            "table",
            tuple(TABLE_NUMBERS),
            "counts, a Slash's bonus, and each kingdom's places taken",
        ),
        Span(
            "options", options, "the options; a command's effect is its place in `command`, over 10"
        ),
        Span("disabled_for", skills, "1 + the first seat for which each skill is disabled, over 8"),
        Span("harm", SEAT_NAMES, "harmful cards and skills aimed at each seat, over 5", True),
        Span("help", SEAT_NAMES, "helpful ones", True),
        Span("seat_numbers", tuple(SEAT_NUMBERS), "HP, hand size, distance and the like", True),
        Span(
            "seat_flags",
            SEAT_FLAGS,
            "faction, gender, states, markers, and its part in the card at work",
            True,
        ),
        Span(
            "seat_cards",
            tuple(lasting),
            "its equipment, and its delayed tricks from 1 for the oldest",
            True,
        ),
        Span("seat_spent", tuple(limited), "skills spent, for the game or this Play phase", True),
        Span("seat_main", (*generals, SOLDIER), "its main, if I know it", True),
        Span("seat_deputy", (*generals, SOLDIER), "its deputy, if I know it", True),
        *(field for field in added if field.labels),
    )
