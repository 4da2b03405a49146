"""The words on the table."""

from duwang_env.duwang.game_batch import PLAYERS
from duwang_env.duwang.views import HIDDEN, View


def heading(view: View) -> str:
    return (
        f"Turn {view.turn} ({PLAYERS[view.turn_owner]})   "
        f"pile {view.pile}   discards {view.discard_size}"
    )


def standing(view: View, player: int) -> str:
    marks = ["rage"] if view.rage[player] else []
    if view.stance == player:
        marks.append("stance")
    return "  ".join([PLAYERS[player], f"{view.hp[player]:2} HP", *marks])


def attack(view: View) -> str:
    if view.strike is None:
        return ""
    line = f"{PLAYERS[view.attacker]} attacks: {view.strike}, {view.hits} landed"
    if view.pending:
        line += f", {view.pending} played"
        if view.breaks:
            line += f", {view.breaks} to break"
    return line


def prompt(view: View) -> str:
    if view.over:
        return "No winner: turn limit" if view.winner is None else f"{PLAYERS[view.winner]} wins"
    return f"{view.decision.replace('_', ' ')}: {' '.join(view.legal)}" if view.decision else ""


def hand(view: View, player: int) -> tuple[str, ...]:
    return view.hands[player] or (HIDDEN,) * view.hand_sizes[player]


def text(view: View) -> str:
    lines = [heading(view)]
    for player, laid in enumerate(view.face_down):
        cards = " ".join(hand(view, player))
        face_down = f"  face down: {laid}" if laid else ""
        lines.append(f"{standing(view, player)}  [{cards}]{face_down}")
    return "\n".join(filter(None, [*lines, attack(view), prompt(view)]))
