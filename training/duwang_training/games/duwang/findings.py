"""The figures in plain words. A claim is made only when its whole interval supports it."""

from dataclasses import dataclass
from itertools import pairwise

from duwang_training.games.duwang.measure import Measurements
from duwang_training.stats.intervals import Estimate

RARE = 0.1


@dataclass(frozen=True)
class Finding:
    claim: str
    evidence: str


def verdict(found: Estimate, above: str, below: str, unclear: str, even: float = 0.5) -> str:
    return above if found.low > even else below if found.high < even else unclear


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _strength(figures: Measurements) -> Finding:
    anchor, floor = (figures.strength[name].win_rate for name in ("heuristic", "random"))
    claim = verdict(
        anchor,
        "The agent behind these figures beats the heuristic player.",
        "The agent is weaker than the heuristic player, so do not rely on these findings.",
        "The agent is not clearly stronger than the heuristic player, so take these with care.",
    )
    return Finding(
        claim, f"It wins {anchor.percent()} against it and {floor.percent()} against random."
    )


def _balance(figures: Measurements) -> Finding:
    ranked = sorted(figures.barred, key=lambda name: figures.barred[name].win_rate.value)
    rates = [figures.barred[name].win_rate for name in ranked]
    first_apart, last_apart = (more.high < less.low for more, less in pairwise(rates))
    if first_apart and last_apart:
        claim = f"{ranked[0]} matter most to it, then {ranked[1]}, then {ranked[2]}"
    elif first_apart:
        claim = f"{ranked[0]} matter more to it than {ranked[1]} or {ranked[2]}"
    elif last_apart:
        claim = f"{ranked[0]} and {ranked[1]} matter more to it than {ranked[2]}"
    elif rates[0].high < rates[2].low:
        claim = f"{ranked[0]} matter more to it than {ranked[2]}"
    else:
        claim = f"these games cannot tell {listed(ranked)} apart"
    wins = [f"{rate.percent()} without {name}" for name, rate in zip(ranked, rates, strict=True)]
    return Finding(
        f"{claim.capitalize()}.",
        f"Against its unrestricted self, where 50% is no loss, it wins {listed(wins)}.",
    )


def _finishers(figures: Measurements) -> Finding:
    claim = verdict(
        figures.barred["finishers"].win_rate,
        "It does better without finishers.",
        "Giving up finishers costs it games.",
        "Giving up finishers makes no measurable difference.",
    )
    evidence = (
        f"One is played in {figures.play.mechanics['finisher'].games_with_use.percent()} of games"
    )
    if share := figures.play.damage["finishers"].share:
        evidence += f", and they deal {share.percent()} of all damage"
    if taken := figures.play.mechanics["finisher"].used_when_available:
        evidence += f". When one is legal, it is played {taken.percent()} of the time"
    return Finding(claim, f"{evidence}.")


def _potions(figures: Measurements) -> Finding:
    claim = verdict(
        figures.barred["potions"].win_rate,
        "It does better without potions.",
        "Giving up potions costs it games.",
        "Giving up potions makes no measurable difference.",
    )
    evidence = f"The two players drink {figures.play.potions_per_game.number()} a game"
    if share := figures.play.damage_healed:
        evidence += f", which undoes {share.percent()} of all damage"
    return Finding(claim, f"{evidence}.")


def _seats(figures: Measurements) -> Finding:
    first = figures.self_play.first_player_win_rate
    claim = verdict(
        first,
        "Moving first is an advantage.",
        "Moving second is an advantage.",
        "Neither seat has a measurable advantage.",
    )
    turns = figures.play.turns.number()
    return Finding(
        claim, f"The first player wins {first.percent()} of games, which last {turns} turns."
    )


def _comebacks(figures: Measurements) -> list[Finding]:
    setback, comeback = next(iter(figures.play.comebacks.items()))
    if not (comeback.share_of_wins and comeback.win_rate_from_there):
        return []
    return [
        Finding(
            f"{comeback.share_of_wins.value:.0%} of wins are comebacks from {setback}.",
            f"A player who falls that far still wins {comeback.win_rate_from_there.percent()} "
            "of decided games.",
        )
    ]


def _rarities(figures: Measurements) -> list[Finding]:
    rare = {
        name: usage.games_with_use
        for name, usage in figures.play.mechanics.items()
        if usage.games_with_use.high < RARE
    }
    if not rare:
        return []
    shares = [f"{name} {share.percent()}" for name, share in rare.items()]
    claim = f"Used in under {RARE:.0%} of games: {listed(list(rare))}."
    return [Finding(claim, f"Games with at least one: {listed(shares)}.")]


def _stalling(figures: Measurements) -> list[Finding]:
    matches = {"self-play": figures.self_play}
    matches |= {f"the match against {name}": each for name, each in figures.strength.items()}
    matches |= {f"the match without {name}": each for name, each in figures.barred.items()}
    flagged = [
        f"{each.truncation_rate.percent()} in {name}"
        for name, each in matches.items()
        if each.stalling
    ]
    claim = "Many games reach the turn limit, which pulls win rates towards 50%."
    return [Finding(claim, f"Truncated: {listed(flagged)}.")] if flagged else []


def findings(figures: Measurements) -> list[Finding]:
    always = (_strength, _balance, _finishers, _potions, _seats)
    return [
        *(finding(figures) for finding in always),
        *_stalling(figures),
        *_comebacks(figures),
        *_rarities(figures),
    ]
