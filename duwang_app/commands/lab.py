"""The balance lab's commands."""

import re
from pathlib import Path
from typing import Any

import duwang_training
from duwang_app import options
from duwang_app.commands import tool
from duwang_app.options import argument, arguments, assignments, option
from duwang_env import load_game
from duwang_training.lab.compare import CompareResult
from duwang_training.lab.game import lab_of
from duwang_training.reports.results import Result

_MECHANICS = ", ".join(lab_of(load_game()).mechanics)
_GENERAL = option(
    list[str],
    "Measure this general against a plain one. Repeatable. In balance, all ranks the roster alone.",
    "NAME",
)
_CARD = option(
    list[str],
    "Measure this kind of card against a blank. Repeatable. In balance, all prices the deck.",
    "KIND",
)
_EXPERIMENT = {
    "preset": option(
        str,
        "quick, the default; full, with more seeds, steps and games; or instant, an estimate "
        "with no retraining, if the game has that. In balance, instant is the default for "
        "matchups that master has met.",
    ),
    "mechanics": option(
        list[str],
        "Measure this mechanic, with players that adapt to doing without. Repeatable. "
        f"NAME=MOVE,MOVE makes one of moves, by name or number. Duwang's are {_MECHANICS}.",
        "NAME",
        "--mechanic",
    ),
    "matchups": option(
        str,
        "Who beats whom, among these values of a rule that lists one for each seat.",
        "RULE=A,B,C",
    ),
    "no_exact": options.switch("--no-exact", "Train players, though the game could be solved."),
    "seeds": option(int, "Training seeds, 2 to 1,000, in place of the preset's."),
    "steps": option(int, "The most decisions of retraining for each seed."),
    "games": option(
        int,
        "Games in each of a seed's main matches, up to 1,000,000. "
        "If nobody is retrained, in all or at each point, up to 10,000,000.",
    ),
    "start": option(str, "The network to retrain; Duwang's is master. It brings its own rules."),
    "agent": option(str, "An agent to play every seat as it is, with no training. Not for Duwang."),
    "seed": options.SEED,
    "lang": options.LANGUAGE,
    "out": options.RUN_FOLDER,
    **options.JOBS,
    **options.GAME,
}


def _arguments(given: dict[str, Any]) -> dict[str, Any]:
    if given.pop("no_exact", False):
        given["exact"] = False
    if "matchups" in given:
        ((rule, names),) = assignments("--matchups", [given["matchups"]]).items()
        given["matchups"] = {rule: [each.strip() for each in names.split(",") if each.strip()]}
    return arguments(given, [given.get("start"), given.get("agent")]) | {"progress": True}


@tool(
    "duwang study --set potion_heal=1 --out runs/weak-potions",
    games=option(int, "Games in each match; 10,000 by default."),
    lang=options.LANGUAGE,
    **options.TRAINING,
    **options.GAME,
)
def study(**given: Any) -> Result:
    """Train an agent and write a balance report.

    Training takes 4 minutes by default, and the matches about one more.
    """
    return duwang_training.study(**_arguments(given))


@tool(
    "duwang balance --set potion_heal=1 --out runs/weak-potions",
    control=option(Path, "Rules to compare with; the usual ones by default.", "FILE"),
    control_content=option(list[Path], "Content to compare with. Repeatable.", "FILE"),
    general=_GENERAL,
    card=_CARD,
    draft=option(str, "In a game with a draft, who picks: random (default) or agent."),
    **_EXPERIMENT,
)
def balance(**given: Any) -> Result:
    """Measure what each mechanic and card is worth once players adapt.

    The instant preset takes seconds, the quick one minutes, and the full one an hour or more. To
    resume, run the same command again. With --matchups, it gives the table of who
    beats whom, and with --general or --card, what one is worth.
    """
    chosen = _arguments(given)
    if "control" in chosen:
        chosen["control"] = chosen["game"].read_rules(chosen["control"])
    return duwang_training.balance(**chosen)


def _grid(axes: list[str]) -> dict[str, list[str]] | Path:
    if len(axes) == 1 and ("=" not in axes[0] or Path(axes[0]).is_file()):
        return Path(axes[0])
    return {  # cut at commas and spaces, but not within brackets
        name: re.findall(r"(?:\[[^\]]*\]|[^,\s])+", values)
        for name, values in assignments("a grid", axes).items()
    }


@tool(
    "duwang sweep potion_heal=1,2,3 finisher_min_hits=2,3",
    grid=argument(
        list[str], "FIELD=V1,V2...", "Fields and values, or one file; 256 points at most."
    ),
    general=_GENERAL,
    card=_CARD,
    **_EXPERIMENT,
)
def sweep(grid: list[str], **given: Any) -> Result:
    """Measure every point of a grid of rules, and plot the main metrics.

    A field with dots is a path into a rule. In a game with content, a field may
    also be content, hp.NAME for a general, or copies.KIND for a card.
    """
    return duwang_training.sweep(_grid(grid), **_arguments(given))


@tool(
    "duwang tune examples/goals.toml",
    goals=argument(Path, "GOALS", "A TOML or JSON goals file."),
    trials=option(int, "Variants to try, up to 10,000; for Duwang 300, and for your own game 24."),
    **_EXPERIMENT,
)
def tune(goals: Path, **given: Any) -> Result:
    """Find the smallest rule change that meets the goals, and write it as a rules file."""
    return duwang_training.tune(goals, **_arguments(given))


@tool(
    "duwang compare runs/weak-potions runs/playtest",
    sources=argument(
        list[Path],
        "RESULT...",
        "A report's folder, a result's JSON file, or a folder of records; up to 32.",
    ),
    lang=options.LANGUAGE,
    result_file=options.RESULT_FILE,
)
def compare(sources: list[Path], **given: Any) -> CompareResult:
    """Set results side by side, and say how each differs from the first."""
    return duwang_training.compare(*sources, **given)
