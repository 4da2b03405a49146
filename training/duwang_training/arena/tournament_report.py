"""What a tournament shows, and its report."""

import itertools
from collections.abc import Mapping

from duwang_env.core.texts import Phrase
from duwang_training.arena.deals import deal_findings
from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.standings import (
    AnyPairing,
    Pairing,
    Standing,
    TablePairing,
    TournamentResult,
)
from duwang_training.reports.charts import Bar, Bars, Chart
from duwang_training.reports.page import Cell, FigureTable, Part, Report
from duwang_training.reports.words import Finding, Role, Words
from duwang_training.stats.intervals import Estimate

_LEVEL = 0.03  # two agents whose score is surely this near a half are about equally strong


def _finding(key: str, role: Role = "detail", /, **values: object) -> Finding:
    return Finding(f"tournament.{key}", values, role)


def _winner(result: TournamentResult) -> list[Finding]:
    """The leader is the strongest only if it clearly beats each of the others."""
    first, *others = names = [each.agent for each in result.standings]
    scores = {each: score for each in others if (score := result.score(first, each))}
    rival = min(scores, key=lambda each: scores[each].low)
    score, key = scores[rival], "close"
    if score.low > 0.5 or score.high < 0.5:
        key = "best" if score.low > 0.5 else "beaten"
    elif score.low >= 0.5 - _LEVEL and score.high <= 0.5 + _LEVEL:
        key = "level"
    found = [_finding(key, "answer", agent=first, rival=rival, score=score)]
    return [*found, _finding("order", "answer", agents=names)] if len(names) > 2 else found


def _climbers(result: TournamentResult) -> list[Finding]:
    found, rungs = [], [each.agent for each in result.standings if each.fixed]
    for climber in (each for each in result.standings if not each.fixed):
        scores = [score for rung in rungs if (score := result.score(climber.agent, rung))]
        beaten, lost = sum(s.low > 0.5 for s in scores), sum(s.high < 0.5 for s in scores)
        tally = {"rungs": len(scores), "beaten": beaten, "lost": lost}
        found.append(
            _finding("climbed", "answer", agent=climber.agent, rating=climber.rating, **tally)
        )
    return found


def _pair(key: str, first: str, second: str, reward: Estimate | None = None) -> Phrase:
    return Phrase(key, {"first": first, "second": second, "reward": reward})


def _rewards(pairing: AnyPairing) -> list[Phrase]:
    one, other = pairing.agents
    if isinstance(pairing, Pairing):
        return [_pair("tournament.against", one, other, pairing.mean_reward)]
    if isinstance(pairing, TablePairing):
        key, (own, theirs) = "tournament.among", pairing.mean_rewards_alone
    else:
        key, own, theirs = "tournament.team", pairing.mean_reward, pairing.baseline_mean_reward
    return [_pair(key, one, other, own), _pair(key, other, one, theirs)]


def forfeit_findings(conduct: Mapping[str, FaultCounts]) -> list[Finding]:
    found = []
    for agent, faults in conduct.items():
        if faults.forfeits:
            values = {"agent": agent, "count": faults.forfeits, "cause": str(faults.first_cause)}
            found.append(Finding("forfeits", values, "caution"))
    return found


def _findings(result: TournamentResult) -> list[Finding]:
    found = forfeit_findings({each.agent: each.conduct for each in result.standings})
    for standing in result.standings:
        if usage := standing.conduct.usage:
            summary = usage.summary(standing.agent, result.lang)
            found.append(Finding(role="caution" if usage.random_moves else "answer", claim=summary))
    for each in result.pairings:
        if isinstance(each, Pairing | TablePairing) and each.stalling:
            pair = _pair("columns.pair", *each.agents)
            found.append(_finding("stalling", "caution", pair=pair, rate=each.truncation_rate))
    found += _climbers(result) if result.ladder else _winner(result)
    for cycle in result.cycles:
        ring = [_pair("tournament.beats", *each) for each in itertools.pairwise([*cycle, cycle[0]])]
        found.append(_finding("cycle", "answer", ring=ring))
    for higher, lower in itertools.combinations((each.agent for each in result.standings), 2):
        if (upset := result.score(lower, higher)) and upset.low > 0.5:
            found.append(_finding("upset", lower=lower, higher=higher, score=upset))
    found += deal_findings(result.game, result.opening_moves)
    if result.game.cooperative or result.game.seats > 2:
        found.append(_finding("teams" if result.game.cooperative else "alone"))
    if result.game.cooperative or result.reward_range != (-1, 1):
        means = [mean for each in result.pairings for mean in _rewards(each)]
        if result.game.cooperative:  # a team plays the same games for each pair
            means = list({each.values["first"]: each for each in means}.values())
        low, high = result.reward_range
        found.append(_finding("rewards", low=low, high=high, means=means))
    return found


def _rating(standing: Standing, words: Words) -> Cell:
    if standing.fixed:
        return Cell(words("tournament.fixed", rating=standing.rating))
    return Cell.of(words, standing.rating, "rating")


def _picture(result: TournamentResult, words: Words) -> Chart:
    """A rating's zero means nothing, so the bars begin at the lowest."""
    bars, least = [], result.standings[-1].rating.value
    for each in result.standings:
        lead = Estimate(*(end - least for end in vars(each.rating).values()))
        bars.append(Bar(each.agent, lead, str(_rating(each, words)), pale=each.fixed))
    return Chart("ratings", words("chart.ratings", anchor=result.standings[-1].agent), [Bars(bars)])


def _standings(result: TournamentResult, words: Words) -> FigureTable:
    """With each score's value alone, to fit a terminal."""
    rows, places = [], range(1, len(result.standings) + 1)
    for place, each in zip(places, result.standings, strict=True):
        scores = (result.score(each.agent, other.agent) for other in result.standings)
        cells = [Cell(words.figure(s, "share", brief=True) if s else "") for s in scores]
        rows.append([Cell(str(place)), *_conduct(each, words), *cells])
    headings = words.columns("agent", "rating", "time")
    return FigureTable(
        ["", *headings, *(words("columns.versus", place=each) for each in places)], rows
    )


def _conduct(standing: Standing, words: Words) -> list[Cell]:
    faults = standing.conduct
    timed = faults.moves > faults.cached_moves
    time = faults.time_per_move() if timed else words("columns.untimed")
    return [Cell(standing.agent), _rating(standing, words), Cell(time)]


def _figures(pairing: AnyPairing) -> dict[str, tuple[Estimate, str]]:
    """Each with its unit."""
    rates, rewards = {"win_rate": pairing.win_rate}, {}
    if isinstance(pairing, TablePairing):
        rates |= {f"win_rates_alone.{n}": each for n, each in enumerate(pairing.win_rates_alone)}
        rewards = {f"mean_rewards_alone.{n}": r for n, r in enumerate(pairing.mean_rewards_alone)}
    else:
        rewards["mean_reward"] = pairing.mean_reward
    if isinstance(pairing, Pairing):
        rates["win_rate_as_first"] = pairing.win_rate_as_first
        rates["win_rate_as_second"] = pairing.win_rate_as_second
    if isinstance(pairing, Pairing | TablePairing):
        rates["truncation_rate"] = pairing.truncation_rate
    else:
        rewards["baseline_mean_reward"] = pairing.baseline_mean_reward
    shares = {name: (each, "share") for name, each in rates.items()}
    return shares | {name: (each, "precise") for name, each in rewards.items()}


def _parts(result: TournamentResult, words: Words) -> list[Part]:
    def score(agent: str, opponent: str) -> Cell:
        found = result.score(agent, opponent)
        return Cell.of(words, found, "share") if found else Cell("")

    def pairing(each: AnyPairing) -> list[Cell]:
        name = words("columns.pair", first=each.agents[0], second=each.agents[1])
        return [Cell(name), *(Cell.of(words, *figure) for figure in _figures(each).values())]

    names = [each.agent for each in result.standings]
    tables = {
        "ratings": FigureTable(
            words.columns("agent", "rating", "time", "forfeits"),
            [[*_conduct(s, words), Cell(f"{s.conduct.forfeits:,}")] for s in result.standings],
        ),
        "scores": FigureTable(
            ["", *names], [[Cell(row), *(score(row, each) for each in names)] for row in names]
        ),
        "pairings": FigureTable(
            ["", *map(words.label, _figures(result.pairings[0]))],
            [pairing(each) for each in result.pairings],
        ),
    }
    return [Part.of(words, key, table) for key, table in tables.items()]


def tournament_report(result: TournamentResult) -> Report:
    words, changes = Words(result.lang), result.game.changes()
    rules = ", ".join(f"{name} = {each}" for name, each in changes.items())
    played = {"games": result.games, "ladder": result.ladder}
    played["rules"] = rules or words("rules.default")
    found = _findings(result)
    if result.cached_games:
        found.append(_finding("cached", games=result.cached_games))
    setting = "budget" if result.on_budget else "ladder" if result.ladder else "round_robin"
    return Report(
        words=words,
        title=words("titles.tournament", game=result.game.name),
        setting=words(f"setting.{setting}", **played),
        mismatches=[words("mismatch.plain", how=each) for each in result.mismatches],
        findings=words.findings(found),
        picture=_picture(result, words),
        table=_standings(result, words),
        parts=_parts(result, words),
        method=[words("method.ratings", seed=result.seed)],
    )
