"""A one-page strategy guide, drawn from an agent's play, and what it is worth."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from duwang_agents import Agent, load
from duwang_agents.guides import files
from duwang_agents.guides.guide import Guide, GuideAgent
from duwang_agents.guides.vocabulary import vocabulary_of
from duwang_agents.origins import game_for, mismatches
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import LANGUAGES
from duwang_env.registry import GameLike
from duwang_training.arena.guarded import StrictAgent
from duwang_training.arena.rewards import own_seat
from duwang_training.arena.schedule import Advance, Schedule, blocks, each_seat
from duwang_training.arena.scoring import deals_for, seat_scores
from duwang_training.guides import pages
from duwang_training.guides.drivers import Handover
from duwang_training.guides.fitting import fit
from duwang_training.guides.samples import Samples, sample
from duwang_training.jobs.progress import bar
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.results import Result
from duwang_training.reports.words import Words
from duwang_training.stats.intervals import Estimate, contrast, rate

DEFAULT_GAMES, MOST_GAMES, DEFAULT_RULES = 2000, 100_000, 40
_ROUNDS = 3  # the agent plays the first round's games, and the guide so far plays the later ones
_MOST_SAMPLED = 2000  # games in a round
_RESULT, _DRAWN = "result.json", ".drawn"  # the last file to be written, and the first


@dataclass(frozen=True, kw_only=True)
class ExplainResult(Result):
    """The result of `explain`.

    Attributes:
        guide: The guide's file, which any tool takes as an agent.
        pages: The guide as a page, by language. Beside each is the same in Markdown.
        rule_count: How many rules it has.
        win_rate: The guide's, against `baseline`, which for Duwang is the heuristic.
        win_rate_against_agent: The guide's, against the agent that it was drawn from.
        agent_win_rate: That agent's, against `baseline`.
        costs: For each kind of decision, the win rate that the agent loses if `baseline` makes
            those decisions for it. The costliest comes first.
        games: The games in each match.
    """

    FORMAT = "duwang-explanation/1"

    agent: str
    agent_sha256: str | None
    baseline: str
    games: int
    rule_count: int
    win_rate: Estimate
    win_rate_against_agent: Estimate
    agent_win_rate: Estimate
    costs: dict[str, Estimate]
    guide: Path
    pages: dict[str, Path]

    def __str__(self) -> str:
        rates = {
            f"the guide against {self.baseline}": self.win_rate,
            "the guide against the agent": self.win_rate_against_agent,
            f"the agent against {self.baseline}": self.agent_win_rate,
        }
        return "\n".join(
            [
                f"A guide of {self.rule_count} rules to the play of {self.agent}",
                *(f"  {name:<29} {each.percent()}" for name, each in rates.items()),
                f"The win rate that the agent loses if {self.baseline} makes one kind of decision:",
                *(
                    f"  {name:<10} {Words().figure(each, 'points')}"
                    for name, each in self.costs.items()
                ),
                f"Each figure is from {self.games:,} games, with a 95% interval over deals.",
                f"Pages: {', '.join(map(str, self.pages.values()))}",
                f"Guide, as an agent: {self.guide}",
            ]
        )


def explain(
    agent: Agent | PathLike,
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: object = None,
    games: int = DEFAULT_GAMES,
    max_rules: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> ExplainResult:
    """Write a short strategy guide from an agent's play, and measure the guide as a player.

    If it is stopped, the same call finishes it.

    Args:
        agent: An agent, or a name for `duwang_agents.load`. A guide's file is taken as it is, and
            gets new pages and figures.
        out: A new or empty folder; by default, one under `runs/`.
        game: A game that names its facts and choices for guides, as Duwang does.
        rules: The game's rules, or a dict of changes from its defaults. By default, those that
            the agent was made for.
        games: The games in each match. A quarter as many are played in each round of learning.
        max_rules: The most rules that the guide may have; 40 by default.
        seed: Of the deals and the agents' choices.
        progress: Show a progress bar.

    Returns:
        The guide's files, its win rates, and what each kind of decision is worth.

    Example:
        >>> explain("heuristic", "guide", games=20, max_rules=12, rules={"start_hp": 4}).guide.name
        'guide.toml'
    """
    spec = game_for([agent], game, rules)
    spec.notice_unused_rules()
    vocabulary = vocabulary_of(spec, "explain")
    deals, seed = deals_for(games, spec.seats, MOST_GAMES), whole_number("seed", seed, 0)
    size = DEFAULT_RULES if max_rules is None else max_rules
    size = whole_number("max_rules", size, len(vocabulary.kinds), files.MOST_RULES)
    baseline, sampled = players_of(spec).baseline, min(max(games // 4, 8), _MOST_SAMPLED)
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(StrictAgent(agent, spec))
        given = source.agent.guide if isinstance(source.agent, GuideAgent) else None
        if given and max_rules is not None:
            raise InputError(f"max_rules does not go with {source.name}, which is a guide already")
        folder = run_folder(out, "explain")
        stack.enter_context(claimed(folder, resume=_is_stopped(folder)))
        work = (3 + len(vocabulary.kinds)) * deals + (0 if given else _ROUNDS * sampled)
        advance = stack.enter_context(bar("explaining", work, shown=progress)).advance
        guide = given or _drawn(agent, spec, sampled, size, seed, advance)
        _save(guide, spec, file := folder / files.FILE_NAME, (source.name, games, size, seed))

        def wins(first: AgentLike, second: AgentLike) -> np.ndarray:
            """For each deal of a match, the first agent's wins from all the seats."""
            schedule, agents = Schedule(spec, seed, each_seat(spec.seats)), [first, second]
            parts = blocks(deals, spec.block_deals)
            played = (schedule.play_block(agents, each, advance=advance) for each in parts)
            return np.concatenate([own_seat(seat_scores(spec, e)).sum(axis=1) for e in played])

        # It is read back, so that the figures are those of the file.
        player, whole = files.agent_from(file, spec), wins(source, baseline)
        stand_in, costs = load(baseline, game=spec), {}
        for kind in vocabulary.kinds:
            with Handover(agent, spec, kind, stand_in) as helped:
                costs[kind] = contrast(whole, wins(helped, baseline), spec.seats)[0]
        result = ExplainResult(
            game=spec,
            seed=seed,
            mismatches=mismatches([agent], spec),
            agent=source.name,
            agent_sha256=source.fingerprint(),
            baseline=baseline,
            games=games,
            rule_count=sum(map(len, guide.lists.values())),
            win_rate=rate(wins(player, baseline), spec.seats),
            win_rate_against_agent=rate(wins(player, source), spec.seats),
            agent_win_rate=rate(whole, spec.seats),
            costs=dict(sorted(costs.items(), key=lambda item: -item[1].value)),
            guide=file,
            pages={language: folder / f"guide.{language}.html" for language in LANGUAGES},
        )
        for language, path in result.pages.items():
            text = pages.markdown(guide, result, language)
            write_atomically(path.with_suffix(".md"), text)
            write_atomically(path, pages.html(text, language))
        write_atomically(folder / _RESULT, result.to_json())
        (folder / _DRAWN).unlink(missing_ok=True)
    return result


def _is_stopped(folder: Path) -> bool:
    """Whether the folder holds just some of the files that come before the result."""
    names = {each.name for each in folder.glob("[!.]*")}
    if _RESULT in names:
        raise InputError(f"{folder} is not empty: it holds a finished result; choose another")
    ours = {f"guide.{each}.{kind}" for each in LANGUAGES for kind in ("md", "html")}
    begun = files.FILE_NAME in names or os.path.exists(folder / _DRAWN)
    return begun and names <= {files.FILE_NAME, *ours}


def _save(guide: Guide, game: GameSpec, file: Path, request: object) -> None:
    """A file is replaced only if the same request drew it, and nobody has edited it since.

    That may be needed, since an agent with luck of its own gives another guide each time.
    """

    def digest(content: bytes) -> bytes:
        return hashlib.sha256(repr((game, request)).encode() + content).hexdigest().encode()

    text, mark = files.text_of(guide, game), file.with_name(_DRAWN)
    if file.exists():
        if files.text_of(files.agent_from(file, game).guide, game) == text:
            return
        if not (mark.exists() and mark.read_bytes() == digest(file.read_bytes())):
            raise InputError(
                f"{file} is another guide; choose another folder, or to finish that guide, give "
                "it as the agent"
            )
        file.unlink()  # so that the mark and the file never disagree
    write_atomically(mark, digest(text.encode()))
    write_atomically(file, text.encode())


def _drawn(
    agent: AgentLike, game: GameSpec, games: int, size: int, seed: int, advance: Advance
) -> Guide:
    """By DAgger: the agent also says what it would do where the guide's own play leads."""
    parts, player = list[Samples](), None
    for number in range(_ROUNDS):
        parts.append(sample(agent, game, games, derive(seed, "samples", number), player, advance))
        guide = Guide(fit(vocabulary_of(game), Samples.joined(parts), size), game.changes())
        player = GuideAgent(game, guide)
    return guide
