"""An exam's result, and its report."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from duwang_agents import plain_text
from duwang_agents.text.wording import Option, Wording, position_in, wording_of
from duwang_env import InputError
from duwang_env.core.errors import one_line
from duwang_env.core.spec import GameBatch
from duwang_env.core.texts import catalogue
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.exams.extensions import Syllabus
from duwang_training.exams.marking import Answers, Marker
from duwang_training.exams.positions import Method
from duwang_training.reports.page import findings_text
from duwang_training.reports.results import Result
from duwang_training.reports.tables import text_table
from duwang_training.reports.words import Finding, Role, Words
from duwang_training.stats.intervals import Estimate

_MISTAKES_SHOWN = 5
_LEAST_MISTAKE = 0.001  # a solved strategy's losses are smaller
_PEERS_BY_KIND = 2  # the first so many, and the last, fit a terminal


@dataclass(frozen=True)
class Kind:
    positions: int
    share: float  # of all decisions
    loss: Estimate


@dataclass(frozen=True)
class Peer:
    loss: Estimate
    gap: Estimate  # the agent's loss less the peer's, position by position
    kinds: dict[str, Estimate]


@dataclass(frozen=True)
class Mistake:
    position: int  # its place in the set
    kind: str
    situation: list[str]
    played: str
    probability: float  # of that move, for an agent that states its odds
    better: str
    loss: float
    values: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class ExamResult(Result):
    """The result of `exam`. Losses and values are shares of the range of rewards: in a game that is
    won or lost, 0.01 is one point of win chance.

    Attributes:
        loss: What the agent's move gives up against the best, on average over all decisions.
        kinds: For each kind of decision, its `positions`, its `share` of decisions, and the `loss`.
        peers: For each of our agents, its `loss` and `kinds` on the same positions, and the `gap`:
            how much more the agent loses.
        mistakes: The worst, each with its `situation`, the move `played`, a `better` one, the
            `loss`, and the `values` of all moves.
        exact: Whether the values come from solving the game.
        method: A standard set's `name`, and for playouts the `examiner`, `playouts` and `horizon`.
        digest: Of the positions and their values. Losses with the same one compare directly.
        conduct: The agent's `forfeits`, their `first_cause`, its `moves` and `seconds`.
            For a text agent, `usage` has its calls and tokens.
    """

    FORMAT = "duwang-exam/1"

    agent: str
    positions: int
    loss: Estimate
    kinds: dict[str, Kind]
    peers: dict[str, Peer]
    mistakes: list[Mistake]
    exact: bool
    method: Method
    digest: str
    reward_range: tuple[float, float]
    conduct: FaultCounts
    lang: str = "en"
    findings: Sequence[Finding] = field(default=(), compare=False)
    summary: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.summary


def exam_result(
    marker: Marker,
    syllabus: Syllabus,
    agent: GuardedAgent,
    answers: Answers,
    peers: Mapping[str, Answers],
    mismatches: Sequence[str],
    lang: str,
) -> ExamResult:
    shares = {kind: marker.weights[marker.kinds == kind].sum() for kind in marker.kinds.tolist()}
    kinds = sorted(shares, key=lambda kind: -shares[kind])
    result = ExamResult(
        game=marker.game,
        seed=marker.paper.seed,
        mismatches=mismatches,
        agent=agent.name,
        positions=len(marker.rows),
        loss=marker.loss(answers.losses),
        kinds={
            kind: Kind(
                int((marker.kinds == kind).sum()),
                float(shares[kind] / len(marker.rows)),
                marker.loss(answers.losses, kind),
            )
            for kind in kinds
        },
        peers={
            name: Peer(
                marker.loss(each.losses),
                marker.gap(answers.losses, each.losses),
                {kind: marker.loss(each.losses, kind) for kind in kinds},
            )
            for name, each in peers.items()
        },
        mistakes=_mistakes(marker, answers, lang),
        exact=marker.paper.method.examiner is None,
        method=marker.paper.method,
        digest=marker.paper.digest(),
        reward_range=marker.game.reward_range,
        conduct=agent.take_faults(),
        lang=lang,
    )
    words = Words(lang, catalogue(syllabus.locales, lang) if syllabus.locales else None)
    findings = words.findings(_findings(result))
    summary = _summary(result, findings, words)
    return dataclasses.replace(result, game=marker.game, findings=findings, summary=summary)


def _mistakes(marker: Marker, answers: Answers, lang: str) -> list[Mistake]:
    """A small game may have one situation many times, and it is shown once."""
    costs, found = np.nan_to_num(answers.odds * marker.losses), list[Mistake]()
    wording, shown = wording_of(marker.game, lang), list[list[str]]()
    for row in np.argsort(-costs.max(axis=1), kind="stable").tolist():
        played, better = int(costs[row].argmax()), int(np.nanargmax(marker.values[row]))
        if costs[row, played] < _LEAST_MISTAKE or len(found) == _MISTAKES_SHOWN:
            break
        situation, options = _in_words(wording, marker.batch, row)
        if situation in shown:
            continue
        shown.append(situation)
        by_action = {action: each for each in options for action in each.actions}
        both = by_action[played], by_action[better]
        mistake = Mistake(
            position=row,
            kind=str(marker.kinds[row]),
            situation=[*situation, *(f"{each.name}: {each.does}" for each in both if each.does)],
            played=both[0].name,
            probability=float(answers.odds[row, list(both[0].actions)].sum()),
            better=both[1].name,
            loss=float(marker.losses[row, played]),
            values={each.name: float(marker.values[row, each.actions[0]]) for each in options},
        )
        found.append(mistake)
    return found


def _in_words(wording: Wording, batch: GameBatch, row: int) -> tuple[list[str], list[Option]]:
    position = position_in(batch, row)
    try:
        situation = wording.situation(position)
    except InputError:  # too bare for a language model, but better than nothing
        situation = plain_text.view_lines(position.observation)
    return situation, wording.options(position)


def _points(share: Estimate) -> Estimate:
    return Estimate(100 * share.value, 100 * share.low, 100 * share.high)


def _findings(result: ExamResult) -> list[Finding]:
    def finding(key: str, role: Role = "detail", /, **values: object) -> Finding:
        return Finding(f"exam.{key}", {"agent": result.agent} | values, role)

    (low, high), faults = result.reward_range, result.conduct
    by_wins = (low, high) == (-1, 1)
    loss = {"loss": _points(result.loss), "low": low, "high": high}
    found = [finding("loss" if by_wins else "reward_loss", "answer", **loss)]
    if faults.forfeits:
        cause = str(faults.first_cause)
        found.append(finding("forfeits", "caution", count=faults.forfeits, cause=cause))
    if faults.usage and faults.usage.random_moves:
        found.append(finding("random_moves", "caution", count=faults.usage.random_moves))
    gaps = {name: each.gap for name, each in result.peers.items()}
    if ahead := [name for name, gap in gaps.items() if gap.high < 0]:
        found.append(finding("ahead", "answer", peers=ahead))
    if behind := [name for name, gap in gaps.items() if gap.low > 0]:
        found.append(finding("behind", "answer", peers=behind))
    method = "exact" if result.exact else "horizon" if result.method.horizon else "playouts"
    return [*found, finding(method, **vars(result.method)), finding("meaning")]


def _tables(result: ExamResult, words: Words) -> str:
    def written(share: Estimate, *, change: bool = False, brief: bool = False) -> str:
        return words.figure(_points(share), "number", change=change, brief=brief)

    peers = {name: each for name, each in result.peers.items() if name != result.agent}
    rows = [(name, each.loss, written(each.gap, change=True)) for name, each in peers.items()]
    rows.append((result.agent, result.loss, ""))
    by_agent = text_table(
        [words("columns.agent"), words("exam.loss"), words("exam.gap", agent=result.agent)],
        ([name, written(loss), gap] for name, loss, gap in sorted(rows, key=lambda r: r[1].value)),
    )
    names = list(peers)
    names = [*names[:_PEERS_BY_KIND], *names[_PEERS_BY_KIND:][-1:]]
    by_kind = text_table(
        [words("exam.kind"), words("exam.share"), result.agent, *names],
        (
            [
                words.name(name),
                f"{kind.share:.0%}",
                written(kind.loss),
                *(written(peers[each].kinds[name], brief=True) for each in names),
            ]
            for name, kind in result.kinds.items()
        ),
    )
    return by_agent + by_kind


def _summary(result: ExamResult, findings: Sequence[Finding], words: Words) -> str:
    about = {"count": result.positions, "game": result.game.name, "digest": result.digest}
    source = "exam.standard" if result.method.name else "exam.fresh"
    setting = one_line(words(source, name=result.method.name, seed=result.seed, **about))
    blocks = [setting, findings_text(words, findings, _tables(result, words))]
    if usage := result.conduct.usage:
        blocks.append(usage.summary(result.agent, result.lang))
    for place, each in enumerate(result.mistakes, 1):
        key = "exam.mistake" if each.probability > 0.995 else "exam.mistake_at_times"
        heading = words(key, place=place, points=100 * each.loss, **vars(each))
        lines = (line for text in each.situation for line in text.splitlines())
        told = "\n".join([one_line(heading), *(f"   {line}" for line in lines)])
        blocks.append(f"{words('exam.mistakes')}\n{told}" if place == 1 else told)
    return "\n\n".join(blocks)
