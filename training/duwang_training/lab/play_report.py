"""What self-play shows beyond the seats: skill against luck, and moves that go unused."""

from dataclasses import dataclass

from duwang_env.core.texts import Phrase
from duwang_training.lab.counts import MOVE_COUNTS
from duwang_training.lab.measured import Measured
from duwang_training.lab.mechanics import MOST_USUAL, move_names
from duwang_training.lab.plan import FEWEST_STEPS, all_steps
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Finding, Words

# A learner keeps trying everything a little, so a move is shunned if it is made under this share
# as often as random play would make it, and if that would have been often enough to tell.
_SHUNNED, _ENOUGH_CHANCES = 0.05, 60
_MOST_ROWS = 60  # of a longer table of moves, the page has the two ends


@dataclass(frozen=True)
class MoveUse:
    legal: int  # the decisions at which it was
    offered: int  # those at which it was one of several
    chosen: int  # of those
    by_luck: int  # as many as random play would have chosen it at

    @property
    def shunned(self) -> bool:
        return self.by_luck >= _ENOUGH_CHANCES and self.chosen < _SHUNNED * self.by_luck


def move_uses(arm: Measured) -> dict[str, MoveUse]:
    """Of each move in self-play, if the game's tally counts them."""
    if not any(name.startswith(MOVE_COUNTS) for name in arm.counts):
        return {}
    return {
        move: MoveUse(*(arm.counts.get(f"{name} {action}", 0) for name in MOVE_COUNTS))
        for action, move in enumerate(arm.lab.own_moves or move_names(arm.lab.game))
    }


def play_findings(arm: Measured) -> list[Finding]:
    lab, found = arm.lab, list[Finding]()
    uses = {} if lab.own_moves else move_uses(arm)
    if lab.game.cooperative and (reward := arm.figures.get("first_player_mean_reward")):
        found.append(Finding("shared_reward", {"reward": reward}, "answer"))
    steps = all_steps(arm.plan.steps, len(arm.plan.retrained))
    knowing = arm.plan.adapt == "solved" or steps >= FEWEST_STEPS
    if lab.start is None and knowing:
        found += _skill(arm)
    if shunned := [move for move, use in uses.items() if use.shunned]:
        shares = [
            Phrase("move_use", {"move": n, "chosen": uses[n].chosen, "offered": uses[n].offered})
            for n in shunned
        ]
        found.append(Finding("moves.shunned", {"moves": shunned, "uses": shares}, "answer"))
    if never := [move for move, use in uses.items() if not use.legal]:
        found.append(Finding("moves.never_legal", {"moves": never}))
    if uses and not lab.mechanics and arm.plan.mechanics is None and not arm.plan.matchups:
        found.append(Finding("no_mechanics", {"most": MOST_USUAL}, "answer"))
    return found


def _skill(arm: Measured) -> list[Finding]:
    """How far players who have learned the game get against one who moves at random."""
    if not (rate := arm.figures.get("strength.random")):
        return []
    if arm.lab.by_reward:
        values = {"reward": arm.figures["strength.random.reward"]}
        return [Finding("skill.by_reward", values, "answer")]
    return [Finding("skill.by_wins", {"rate": rate, "even": 1 / arm.lab.game.seats}, "answer")]


def moves_part(arm: Measured, words: Words) -> Part | None:
    uses = {move: use for move, use in move_uses(arm).items() if use.offered}
    shares = {move: use.chosen / use.offered for move, use in uses.items()}
    ranked = sorted(uses, key=lambda move: -shares[move])
    if len(ranked) > _MOST_ROWS:
        ranked[_MOST_ROWS // 2 : -_MOST_ROWS // 2] = []
    named = words.label if arm.lab.own_moves else str
    rows = [
        [Cell(named(move)), Cell(f"{uses[move].offered:,}"), Cell(f"{shares[move]:.1%}")]
        for move in ranked
    ]
    table = FigureTable(["", *words.columns("offered", "chosen")], rows)
    return Part.of(words, "moves", table) if rows else None
