"""Stored results side by side. The first is the control of each of the others."""

import contextlib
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
from duwang_env.core.texts import Phrase
from duwang_env.registry import game_of_format
from duwang_training.lab import cautions, stored
from duwang_training.lab.balance_report import BalanceResult, StudyResult
from duwang_training.lab.changes import change_findings, changes_between, differences
from duwang_training.lab.figures import Metric, stalls
from duwang_training.lab.game import lab_of
from duwang_training.lab.matches import figures_of_play
from duwang_training.lab.plan import FEWEST_GAMES
from duwang_training.lab.players import UNTRAINED
from duwang_training.lab.sweep_report import SweepResult
from duwang_training.lab.tune_report import TuneResult
from duwang_training.reports.page import Cell, FigureTable, findings_text
from duwang_training.reports.results import Printable
from duwang_training.reports.tables import text_table
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate
from duwang_training.stats.seed_estimates import SeedEstimate

MOST_SOURCES, MOST_RECORDS = 32, 10_000
_RESULT_FILES = ("report.json", "exploit.json", "seeds.json", "result.json", "tournament.json")
_NEWEST_FORMATS = {
    each.FORMAT.partition("/")[0]: each.FORMAT
    for each in (BalanceResult, StudyResult, SweepResult, TuneResult)
}
_USUAL_LEADING = ["win_rate", "first_player_win_rate", "decisions"]
# A sweep's point, and a metric of any game that is not named after its figure or has dots in it.
_AT_A_POINT = re.compile(
    r"(.*=.*?)\.((?:adapted_)?cost_of_.+|(?:matchup|seat)\..+|[^.]+\.(?:per_game|games_with))"
)
# By the last part of a figure's name. The other figures are written to three places.
_UNITS = {
    **dict.fromkeys(("lead", "edge", "worth", "before", "after"), "points"),
    **dict.fromkeys(("baseline", "no_winner", "score", "share", "games_with"), "share"),
    **dict.fromkeys(("turns", "decisions", "per_game"), "number"),
    **dict.fromkeys(("rating", "rating_span"), "rating"),
}


@dataclass(frozen=True)
class Source:
    name: str
    kind: str  # the format of a result, or the number of recorded games
    environment: str
    rules: dict[str, Any]  # the changes from the defaults
    figures: dict[str, Estimate]
    cautions: list[str]
    stalling: list[str]  # the costs whose games often reached the turn limit
    unreliable: bool = False  # if so, no difference from it is claimed


@dataclass(frozen=True)
class CompareResult(Printable):
    """The result of `compare`.

    Attributes:
        sources: For each, its `name`, `kind`, `environment`, changes of `rules`, and `figures`.
            Those are the figures that every source has, each an `Estimate` by name. Its
            `cautions` are all the reasons to doubt it that it gives, its mismatches among them,
            and `stalling` names the costs whose games often reached the turn limit.
        differences: For each source after the first, its figures less those of the first. As
            for a control, the `headline` ones are corrected for their number, and so are the rest.
        findings: For each source after the first, what differs, as in `balance`.
        headline: The names of the figures that are printed.
    """

    FORMAT = "duwang-compare/1"

    sources: list[Source]
    differences: list[dict[str, Estimate]]
    findings: list[list[Finding]]
    headline: list[str]
    summary: str

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return {"format": self.FORMAT, "version": __version__, **dataclasses.asdict(self)}

    def to_json(self) -> str:
        """The result as JSON text."""
        return json.dumps(self.to_dict(), indent=2, default=str) + "\n"

    def __str__(self) -> str:
        return self.summary


def compare(*sources: PathLike, lang: str = "en") -> CompareResult:
    """Set results side by side, and say how each differs from the first.

    A difference's interval is made from those of its two figures, taken as independent.

    Args:
        sources: From 1 to 32 of these: a report's folder, a result's JSON file, or a folder of up
            to 10,000 records of Duwang under one set of rules.
        lang: The language of the findings, "en" or "zh".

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
    Words(lang)  # refuses a wrong language before any file is blamed for it
    first, *others = found = _with_shared_figures([_source(each, lang) for each in sources])
    names = _Names(first.environment, lang)
    headline = names.headline(list(first.figures))
    changes = [
        changes_between(_seeded(first), _seeded(each), names.described, headline, names.leading)
        for each in others
    ]
    findings = [
        names.words.findings(
            [Finding("change.unreliable", {}, "answer")]
            if each.unreliable or first.unreliable
            else change_findings(its_changes, lambda _: Phrase("remedy.more"))
        )
        for each, its_changes in zip(others, changes, strict=True)
    ]
    result = CompareResult(found, list(map(differences, changes)), findings, headline, "")
    return dataclasses.replace(result, summary=_text(result, names))


class _Names:
    """What the figures of a game's results are called, and their units."""

    def __init__(self, environment: str, lang: str) -> None:
        game = load_game(game_of_format(environment.replace("_", "-")))
        # A user's own game cannot be made from its name.
        self.game = game if game.environment == environment else None
        lab = plugin_of(game).lab() if self.game else None
        self.words = lab.words(lang) if lab else Words(lang)
        self.metrics: Mapping[str, Metric] = lab.metrics() if lab else {}
        self.leading = [self.metrics[n].figure for n in lab.headline] if lab else _USUAL_LEADING
        self._units = {each.figure: each.unit.name for each in self.metrics.values()}

    def _split(self, name: str) -> tuple[str, str]:
        """A sweep's point, or a tournament's agent or pair, goes before the figure's own name."""
        if not self.game and (found := _AT_A_POINT.fullmatch(name)):
            place, metric = found.groups()
            stem, _, mechanic = metric.partition("cost_of_")
            when = "after" if stem else "before"
            return place, f"cost.{mechanic}.{when}" if mechanic else metric
        if "=" in name:
            for metric in sorted(self.metrics, key=len, reverse=True):
                if name.endswith(f".{metric}"):
                    return name.removesuffix(f".{metric}"), self.metrics[metric].figure
        place, _, last = name.rpartition(".")
        return (
            (place, last)
            if "=" in place or " against " in place or last == "rating"
            else ("", name)
        )

    def described(self, name: str) -> tuple[Phrase, str]:
        place, figure = self._split(name)
        label = Phrase("label_at" if place else "label", {"place": place, "figure": figure})
        last = figure.rpartition(".")[2]
        usual = "points" if figure.startswith("costs.") else "precise"
        is_share = "_rate" in last or figure.startswith(("strength.", "matchup."))
        unit = "share" if is_share else usual
        if figure.startswith("reward_cost.") or last == "reward":
            return label, "precise"
        return label, self._units.get(figure, _UNITS.get(last, unit))

    def headline(self, shared: list[str]) -> list[str]:
        """Hundreds of figures come down to the game's metrics, and a result's own main ones."""
        metrics = [name for name in self._units if name in shared]
        return list(dict.fromkeys([*metrics, *filter(self._is_main, shared)])) or shared

    def _is_main(self, name: str) -> bool:
        place, figure = self._split(name)
        match figure.split("."):
            case ["costs", _] | ["general" | "card", _, "worth"] | ["matchup", _, _]:
                return True
            case ["cost", _, "after"] | ["seat", _, _] | [_, "per_game"] if not self.game:
                return True
            case [_] if not place or ("=" in place and not self.game):
                return True
        return bool(place) and figure in ("win_rate", "rating", "worth", *self._units)


def _source(given: PathLike, lang: str) -> Source:
    path = Path(given)
    file = next((path / name for name in _RESULT_FILES if (path / name).is_file()), path)
    if file.is_dir():
        return _recorded(str(given), path, Words(lang))
    data = read_mapping(file)
    try:
        return _stored(str(given), data, lang)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _stored(name: str, data: stored.Data, lang: str) -> Source:
    kind, environment = str(data.get("format")), data.get("environment")
    if not isinstance(environment, str):
        raise InputError("this is not a stored result; records go in a folder, as JSON files")
    stem = kind.rpartition("/")[0]
    if kind != f"{stem}/1":
        check_format(kind, _NEWEST_FORMATS.get(stem, f"{stem}/1"))
    names, rules = _Names(environment, lang), data.get("options", data.get("rules")) or {}
    if names.game:
        rules = names.game.with_rules(rules).changes()
    player = (start if isinstance(start := data.get("start"), dict) else data).get("agent", "")
    about = [kind, *stored.method_of(data), "" if player == UNTRAINED else str(player)]
    if "conduct" in data and isinstance(data.get("agents"), list):
        about[-1] = names.words("compare.against").join(map(str, data["agents"]))
    # A search names its figures as goals do.
    as_figure = {metric: each.figure for metric, each in names.metrics.items()}
    figures = {as_figure.get(key, key): each for key, each in stored.figures_of(data).items()}
    every = stored.never_arose(data) | figures
    return Source(
        name=name,
        kind=", ".join(filter(None, about)),
        environment=environment,
        rules=convert(rules, dict[str, Any], "rules"),
        figures=figures,
        cautions=_sentences(stored.cautions_of(data), names.words),
        stalling=[each for each in figures if each.startswith("cost.") and stalls(every, each)],
        unreliable=stored.is_unreliable(data),
    )


def _sentences(findings: list[Finding], words: Words) -> list[str]:
    sentences = []
    for each in findings:
        # One that this release cannot word, such as a user's game's, stays as it was stored.
        with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError):
            (each,) = words.findings([each])
        sentences.append(words("finding", claim=each.claim, evidence=each.evidence).strip())
    return list(dict.fromkeys(sentences))


def _recorded(name: str, folder: Path, words: Words) -> Source:
    files = sorted(each for each in folder.glob("[!.]*") if each.suffix.lower() == ".json")
    if not files:
        raise InputError(f"{folder} holds no report.json, and no records as JSON files")
    if len(files) > MOST_RECORDS:
        raise InputError(f"{folder} holds {len(files):,} records; the most is {MOST_RECORDS:,}")
    game = load_game(game_of_format(read_mapping(files[0]).get("format")))
    game, counts = lab_of(game).recorded(files)
    found = figures_of_play(game, counts)
    figures = {name: each.estimate for name, each in found.items() if each.estimate}
    doubts = [cautions.caution("stored.stalling", at="")] if stalls(figures) else []
    if len(counts) < FEWEST_GAMES:
        doubts.insert(0, cautions.caution("stored.few_records"))
    kind = words("compare.recorded", games=len(counts))
    return Source(
        name, kind, game.environment, game.changes(), figures, _sentences(doubts, words), []
    )


def _with_shared_figures(sources: list[Source]) -> list[Source]:
    first, shared = sources[0], list(sources[0].figures)
    for each in sources:
        if each.environment != first.environment:
            raise InputError(
                f"{each.name} is of {each.environment}, but {first.name} is of {first.environment}"
            )
        if not each.figures:
            raise InputError(f"{each.name} ({each.kind}) has no figures")
        if not (shared := [name for name in shared if name in each.figures]):
            raise InputError(f"{each.name} ({each.kind}) shares no figure with those before it")
    return [dataclasses.replace(s, figures={n: s.figures[n] for n in shared}) for s in sources]


def _seeded(source: Source) -> dict[str, SeedEstimate]:
    return {name: SeedEstimate.over([each]) for name, each in source.figures.items()}


def _text(result: CompareResult, names: _Names) -> str:
    words, numbers = names.words, [f"#{n + 1}" for n in range(len(result.sources))]
    numbered = dict(zip(numbers, result.sources, strict=True))
    legend = []
    for number, each in numbered.items():
        rules = ", ".join(f"{name}={value}" for name, value in each.rules.items())
        legend.append([number, each.name, each.kind, rules or words("rules.default")])
    lines = [text_table(["", *words.columns("source", "kind", "rules")], legend)]
    lines += [f"! {n}: {one_line(line)}" for n, each in numbered.items() for line in each.cautions]
    for number, findings in zip(numbers[1:], result.findings, strict=True):
        lines += ["", words("compare.heading", number=number), findings_text(words, findings, "")]
    changes = [words("compare.less", number=each) for each in numbers[1:]]
    rows = [_row(name, result, names) for name in result.headline]
    return "\n".join([*lines, str(FigureTable(["", *numbers, *changes], rows))])


def _row(name: str, result: CompareResult, names: _Names) -> list[Cell]:
    (label, unit), words = names.described(name), names.words
    cells = [Cell(words(label.key, **label.values))]
    for each in result.sources:
        flag = words("flag.stalling") if name in each.stalling else ""
        cells.append(Cell.of(words, each.figures[name], unit, flag))
    for each, changes in zip(result.sources[1:], result.differences, strict=True):
        flag = words("verdict.clear") if changes[name].low > 0 or changes[name].high < 0 else ""
        if each.unreliable or result.sources[0].unreliable:
            flag = words("flag.unreliable")
        cells.append(Cell.of(words, changes[name], unit, flag, change=True))
    return cells
