"""Figures in plain words. A claim is made only when its whole interval supports it."""

from collections.abc import Iterable
from dataclasses import dataclass

from duwang_training.stats.intervals import Estimate

RARE = 0.1  # of games
FEWEST_GAMES = 400  # which place a win rate to within about 5 points
STALLING = "Many games reach the turn limit, which pulls win rates towards 50%."
UNADAPTED = "The agent never trained under the restrictions, so the costs may be too high."


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str


def bullets(findings: Iterable[Finding]) -> list[str]:
    return [f"- {each.claim} {each.evidence}".rstrip() for each in findings]


def verdict(found: Estimate, above: str, below: str, unclear: str, even: float = 0.5) -> str:
    return above if found.low > even else below if found.high < even else unclear


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def words(name: str) -> str:
    return name.replace("_", " ")


def too_few_games(games: int, enough: int = FEWEST_GAMES) -> list[Finding]:
    """The finding that must lead a report on so few games, if they are too few."""
    evidence = (
        f"With {games:,} behind a figure, only a very large effect can show. "
        f"Play at least {enough}, with --games."
    )
    return [Finding("Too few games to tell much.", evidence)] * (games < FEWEST_GAMES)


def seat_claim(first_player: Estimate, enough_data: bool) -> str:
    return verdict(
        first_player,
        "Moving first is an advantage.",
        "Moving second is an advantage.",
        "Neither seat has a measurable advantage."
        if enough_data
        else "There is too little data to compare the seats.",
    )


def strength_claim(win_rate: Estimate, opponent: str) -> str:
    play, other = "The play behind these figures", f"the {opponent} player's"
    return verdict(
        win_rate,
        f"{play} is stronger than {other}.",
        f"{play} is weaker than {other}, so do not rely on them.",
        f"{play} is not clearly stronger than {other}, so take them with care.",
    )
