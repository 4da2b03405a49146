"""What a report says of the moves that were never taken."""

from collections.abc import Mapping

from duwang_env.core.texts import Phrase
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.names import display_name
from duwang_training.games.kingdom_war.lab.offers import moves_of
from duwang_training.games.kingdom_war.lab.untaken import GAINS, TRIED, untaken
from duwang_training.lab.figures import Section
from duwang_training.lab.findings import verdict
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding, Role
from duwang_training.stats.intervals import Estimate

_LEAST_GAIN = 0.01  # in the chance of winning, which is less than a card adds


def move_names(content: Content, language: str, texts: Mapping[str, str]) -> dict[str, str]:
    def named(name: str) -> str:
        return texts.get(f"names.{name}") or display_name(name, language)

    return {
        f"names.{move}": texts[f"moves.{move.verb}"].format(
            subject=named(move.subject), word=named(move.word)
        )
        for move in moves_of(content)
    }


def _verdicts(studied: Measured) -> dict[str, tuple[str, str]]:
    """By move, the verdict and the one of the `GAINS` that it rests on."""
    moves, found = untaken(studied), {}
    for move in moves:
        gains = {n: each for n in GAINS if (each := studied.estimates.get(f"move.{move}.{n}"))}
        judged = {n: verdict(each, len(GAINS) * len(moves)) for n, each in gains.items()}
        if clear := [name for name in gains if judged[name] == "above"]:
            found[move] = "misplayed", clear[0]
        elif gains and "probably_above" not in judged.values():
            is_small = gains["gain"].interval().high < _LEAST_GAIN
            found[move] = "worthless" if is_small else "unsettled", "gain"
        else:
            found[move] = "unsettled", "gain"
    return found


def _tries(studied: Measured, move: str, gain: str) -> int:
    return studied.counts.get(f"{TRIED} move.{move}.{gain}", 0)


def findings(studied: Measured) -> list[Finding]:
    uses, verdicts, found = untaken(studied), _verdicts(studied), []

    def test(move: str, gain: str) -> Phrase:
        figure = studied.figures.get(f"move.{move}.{gain}")
        key = "untried" if not figure else "tried" if gain == "gain" else "tried_where_favoured"
        values = {"move": move, "chosen": uses[move].chosen, "offered": uses[move].offered}
        return Phrase(
            f"moves.{key}", values | {"tries": _tries(studied, move, gain), "gain": figure}
        )

    for kind in ("misplayed", "worthless", "unsettled"):
        if moves := {move: gain for move, (each, gain) in verdicts.items() if each == kind}:
            values = {"moves": list(moves), "tests": [test(*each) for each in moves.items()]}
            least = {"least": Estimate(_LEAST_GAIN, _LEAST_GAIN, _LEAST_GAIN)}
            # Beside a worth, only a fault of the players bears on the answer.
            is_answer = kind == "misplayed" or (kind == "worthless" and not studied.generals)
            role: Role = "answer" if is_answer else "detail"
            found.append(Finding(f"untaken.{kind}", values | least, role))
    return found


def section(studied: Measured) -> Section:
    uses = untaken(studied)
    columns: dict[str, str | Mapping[str, object]] = {
        "offered": {move: use.offered for move, use in uses.items()},
        "chosen": {move: use.chosen for move, use in uses.items()},
        "tries": {move: _tries(studied, move, "gain") for move in uses},
        **{gain: f"move.{{row}}.{gain}" for gain in GAINS},
        "verdict": {
            move: Phrase(f"verdicts.{kind}") for move, (kind, _) in _verdicts(studied).items()
        },
    }
    return Section("untaken", list(uses), columns)
