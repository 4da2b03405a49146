"""A study's figures in plain words."""

from collections.abc import Mapping
from itertools import pairwise

from duwang_training.arena.scoring import Score
from duwang_training.games.duwang.figures import Play
from duwang_training.reports.findings import (
    RARE,
    STALLING,
    Finding,
    listed,
    seat_claim,
    strength_claim,
    too_few_games,
    verdict,
)

Matches = Mapping[str, Score]


def _strength(strength: Matches) -> Finding:
    anchor, floor = (strength[name].win_rate for name in ("heuristic", "random"))
    evidence = f"The agent wins {anchor.percent()} against it and {floor.percent()} against random."
    return Finding(strength_claim(anchor, "heuristic"), evidence)


def _ranking(restricted: Matches) -> Finding:
    ranked = sorted(restricted, key=lambda name: restricted[name].win_rate.value)
    rates = [restricted[name].win_rate for name in ranked]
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


def _worths(restricted: Matches, play: Play, enough_data: bool) -> list[Finding]:
    finishers = f"One is played in {play.mechanics['finisher'].games_with_use.percent()} of games"
    if share := play.damage["finishers"].share:
        finishers += f", and they deal {share.percent()} of all damage"
    if taken := play.mechanics["finisher"].used_when_available:
        finishers += f". When one is legal, it is played {taken.percent()} of the time"
    potions = f"The two players drink {play.potions_per_game.number()} a game"
    if share := play.damage_healed:
        potions += f", which undoes {share.percent()} of all damage"

    def unclear(name: str) -> str:
        if not enough_data:
            return f"There is too little data to tell what {name} are worth."
        if restricted[name].stalling:
            return f"Too many games stall to tell what {name} are worth."
        return f"Giving up {name} makes no measurable difference."

    return [
        Finding(
            verdict(
                restricted[name].win_rate,
                f"It does better without {name}.",
                f"Giving up {name} costs it games.",
                unclear(name),
            ),
            f"{evidence}.",
        )
        for name, evidence in {"finishers": finishers, "potions": potions}.items()
    ]


def _comebacks(play: Play) -> list[Finding]:
    setback, comeback = next(iter(play.comebacks.items()))
    if not (comeback.share_of_wins and comeback.win_rate_from_there):
        return []
    return [
        Finding(
            f"{comeback.share_of_wins.percent()} of wins are comebacks from {setback}.",
            f"A player who falls that far still wins {comeback.win_rate_from_there.percent()} "
            "of decided games.",
        )
    ]


def _rarities(play: Play) -> list[Finding]:
    shares = {name: usage.games_with_use for name, usage in play.mechanics.items()}
    rare = {
        name: f"{name} {share.percent()}" for name, share in shares.items() if share.high < RARE
    }
    if not rare:
        return []
    claim = f"Used in under {RARE:.0%} of games: {listed(list(rare))}."
    return [Finding(claim, f"Games with at least one: {listed(list(rare.values()))}.")]


def _stalling(strength: Matches, self_play: Score, restricted: Matches) -> list[Finding]:
    matches = {"self-play": self_play}
    matches |= {f"the match against {name}": each for name, each in strength.items()}
    matches |= {f"the match without {name}": each for name, each in restricted.items()}
    flagged = [
        f"{each.truncation_rate.percent()} in {name}"
        for name, each in matches.items()
        if each.stalling
    ]
    return [Finding(STALLING, f"Truncated: {listed(flagged)}.")] if flagged else []


def findings(strength: Matches, self_play: Score, play: Play, restricted: Matches) -> list[Finding]:
    shortages, first = too_few_games(self_play.games), self_play.first_player_win_rate
    seats = (
        f"The first player wins {first.percent()} of games, which last {play.turns.number()} turns."
    )
    return [
        *shortages,
        _strength(strength),
        _ranking(restricted),
        *_worths(restricted, play, not shortages),
        Finding(seat_claim(first, not shortages), seats),
        *_stalling(strength, self_play, restricted),
        *_comebacks(play),
        *_rarities(play),
    ]
