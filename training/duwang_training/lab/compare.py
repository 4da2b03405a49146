"""Stored results side by side, with intervals on their differences."""

import dataclasses
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_env import InputError, __version__, load_game
from duwang_env.core.errors import one_line
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.core.plugin import plugin_of
from duwang_env.registry import game_of_format
from duwang_training.lab.figures import POINTS, SHARE, Metric, Unit, stalls, written
from duwang_training.lab.findings import label
from duwang_training.lab.game import lab_of
from duwang_training.lab.matches import figures_of_play
from duwang_training.lab.stored import UNRELIABLE, cautions_of, figures_of
from duwang_training.reports.findings import STALLING, too_few_games
from duwang_training.reports.printing import Printable
from duwang_training.reports.tables import text_table
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

MOST_SOURCES, MOST_RECORDS = 32, 10_000
_SECOND_FORMATS = ("duwang-balance", "duwang-study", "duwang-sweep", "duwang-tune")
_RESULT_FILES = ("report.json", "exploit.json", "seeds.json", "result.json", "tournament.json")
# The figures that are printed beside the game's metrics: a result's own, and its parts' main ones.
_MAIN = re.compile(r"[^.]+|costs\..+|.+\.(win_rate|rating)")


@dataclass(frozen=True)
class Source:
    name: str
    kind: str  # the format of a result, or the number of recorded games
    environment: str
    rules: dict[str, Any]  # the changes from the defaults
    figures: dict[str, Estimate]
    cautions: list[str]
    stalling: list[str]  # the costs whose games often reached the turn limit


@dataclass(frozen=True)
class CompareResult(Printable):
    """The result of `compare`.

    Attributes:
        sources: For each, its `name`, `kind`, `environment`, changes of `rules`, and `figures`.
            Those are the figures that every source has, each an `Estimate` by name. Its
            `cautions` are all the reasons to doubt it that it gives, its mismatches among them,
            and `stalling` names the costs whose games often reached the turn limit.
        differences: For each source after the first, its figures less those of the first.
        headline: The names of the figures that are printed.
    """

    FORMAT = "duwang-compare/1"

    sources: list[Source]
    differences: list[dict[str, Estimate]]
    headline: list[str]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return {"format": self.FORMAT, "version": __version__, **dataclasses.asdict(self)}

    def to_json(self) -> str:
        """The result as JSON text."""
        return json.dumps(self.to_dict(), indent=2, default=str) + "\n"

    def __str__(self) -> str:
        metrics = _metrics(self.sources[0].environment)
        numbers = [f"#{number + 1}" for number in range(len(self.sources))]
        numbered = list(zip(numbers, self.sources, strict=True))
        legend = [[n, each.name, each.kind, _changes_text(each.rules)] for n, each in numbered]
        cautions = [f"{n}: {one_line(line)}" for n, each in numbered for line in each.cautions]
        rows = [self._row(name, metrics) for name in self.headline]
        headings = ["figure", *numbers, *(f"{each} less #1" for each in numbers[1:])]
        lines = [text_table(["", "source", "kind", "rules"], legend), *cautions]
        lines.append(text_table(headings, rows))
        if self.differences:
            lines.append("* Its 95% interval excludes 0. By luck alone, 1 in 20 would.")
        return "\n".join(lines)

    def _row(self, name: str, metrics: Mapping[str, Metric]) -> list[str]:
        unit, first = _unit(name, metrics), self.sources[0]
        game = load_game(game_of_format(first.environment.replace("_", "-")))
        known = any(each.figure == name for each in metrics.values())
        cells = [label(lab_of(game), name) if known else name]
        for each in self.sources:
            text = written(each.figures[name], unit) if unit else each.figures[name].number(3)
            cells.append(f"{text} [stalling]" if name in each.stalling else text)
        for source, changes in zip(self.sources[1:], self.differences, strict=True):
            change = changes[name]
            text = written(change, unit, change=True) if unit else change.number(3)
            if _unreliable(first) or _unreliable(source):
                text += " [unreliable]"
            elif not change.low <= 0 <= change.high:
                text += " *"
            cells.append(text)
        return cells


def _unreliable(source: Source) -> bool:
    return any(UNRELIABLE in each for each in source.cautions)


def _changes_text(changes: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={each}" for name, each in changes.items()) or "the defaults"


def _metric(name: str, metrics: Mapping[str, Metric]) -> Metric | None:
    """In a sweep, a figure's name is its point's setting and then the metric's."""
    if "=" in name:
        return metrics.get(name.rpartition(".")[2])
    return next((each for each in metrics.values() if each.figure == name), None)


def _unit(name: str, metrics: Mapping[str, Metric]) -> Unit | None:
    if metric := _metric(name, metrics):
        return metric.unit
    if name in ("lead", "edge") or name.startswith("costs."):
        return POINTS
    return SHARE if re.search("_rate|^baseline$|^no_winner$", name.rpartition(".")[2]) else None


def _metrics(environment: str) -> dict[str, Metric]:
    """A game has them if the lab works for it."""
    game = load_game(game_of_format(environment.replace("_", "-")))
    if game.environment != environment or not plugin_of(game).lab():
        return {}
    return lab_of(game).metrics()


def _players(data: Mapping[str, Any]) -> str:
    if "conduct" in data and isinstance(data.get("agents"), list):
        return " against ".join(map(str, data["agents"]))
    return str(data.get("agent", ""))


def _stored(name: str, file: Path) -> Source:
    data = read_mapping(file)
    kind, environment = str(data.get("format")), data.get("environment")
    try:
        if not isinstance(environment, str):
            raise InputError("this is not a stored result; records go in a folder, as JSON files")
        stem = kind.rpartition("/")[0]
        if kind != f"{stem}/1":
            check_format(kind, f"{stem}/{2 if stem in _SECOND_FORMATS else 1}")
        game, rules = load_game(game_of_format(environment.replace("_", "-"))), data.get("rules")
        if game.environment == environment:
            rules = game.with_rules(data.get("options", rules) or {}).changes()
        plan = convert(data.get("plan") or {}, dict[str, Any], "plan")
        if plan.get("instant") or plan.get("adapt") == "told":
            kind += ", instant"
        changes = convert(rules or {}, dict[str, Any], "rules")
        if players := _players(data):
            kind += f", {players}"
        # A search and a study have their own names for a report's figures.
        as_figure = {metric: each.figure for metric, each in _metrics(environment).items()}
        as_figure |= {f"self_play.{metric}": figure for metric, figure in as_figure.items()}
        figures = {as_figure.get(key, key): each for key, each in figures_of(data).items()}
        stalling = [each for each in figures if each.startswith("cost.") and stalls(figures, each)]
        return Source(name, kind, environment, changes, figures, cautions_of(data), stalling)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _recorded(name: str, folder: Path) -> Source:
    files = sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() == ".json")
    if not files:
        raise InputError(f"{folder} holds no report.json, and no records as JSON files")
    if len(files) > MOST_RECORDS:
        raise InputError(f"{folder} holds {len(files):,} records; the most is {MOST_RECORDS:,}")
    game = load_game(game_of_format(read_mapping(files[0]).get("format")))
    game, counts = lab_of(game, "a folder of records").recorded(files)
    games, found = len(counts), figures_of_play(game, counts)
    figures = {name: each.estimate for name, each in found.items() if each.estimate}
    cautions = [each.claim for each in too_few_games(games)]
    if stalls(figures):
        cautions.append(STALLING)
    kind = f"{games:,} recorded games"
    return Source(name, kind, game.environment, game.changes(), figures, cautions, [])


def _source(given: PathLike) -> Source:
    path = Path(given)
    file = next((path / name for name in _RESULT_FILES if (path / name).is_file()), path)
    return _recorded(str(given), path) if file.is_dir() else _stored(str(given), file)


def _less(ours: Estimate, theirs: Estimate) -> Estimate:
    return (SeedEstimate.over([ours]) - SeedEstimate.over([theirs])).interval()


def _headline(shared: list[str], metrics: Mapping[str, Metric]) -> list[str]:
    """A report's hundreds of figures come down to the main ones, if its game has metrics."""
    if not metrics:
        return shared
    main = [name for name in shared if _MAIN.fullmatch(name) or _metric(name, metrics)]
    first = [each.figure for each in metrics.values() if each.figure in shared]
    return list(dict.fromkeys([*first, *main])) or shared


def compare(*sources: PathLike) -> CompareResult:
    """Set results side by side, with the difference of each from the first.

    A difference's interval is made from those of its two figures, taken as independent.

    Args:
        sources: From 1 to 32 of these: a report's folder, a result's JSON file, or a folder of up
            to 10,000 records of Duwang under one set of rules.

    Returns:
        A `CompareResult`.

    Example:
        >>> from duwang_training import balance
        >>> short, long = (
        ...     balance(rules={"start_hp": hp}, preset="instant", games=8, workers=1).report.parent
        ...     for hp in (5, 30)
        ... )
        >>> compare(short, long).differences[0]["turns"].value > 0
        True
    """
    if not 0 < len(sources) <= MOST_SOURCES:
        raise InputError(f"compare takes 1 to {MOST_SOURCES} results, not {len(sources)}")
    first, *others = found = list(map(_source, sources))
    shared = list(first.figures)
    for each in found:
        if each.environment != first.environment:
            raise InputError(
                f"{each.name} is of {each.environment}, but {first.name} is of {first.environment}"
            )
        if not each.figures:
            raise InputError(f"{each.name} ({each.kind}) has no figures")
        if not (shared := [name for name in shared if name in each.figures]):
            raise InputError(f"{each.name} ({each.kind}) shares no figure with those before it")
    return CompareResult(
        [dataclasses.replace(s, figures={n: s.figures[n] for n in shared}) for s in found],
        [{n: _less(each.figures[n], first.figures[n]) for n in shared} for each in others],
        _headline(shared, _metrics(first.environment)),
    )
