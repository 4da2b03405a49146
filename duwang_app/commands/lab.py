"""The balance lab's commands."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_app.options import assignments, game_from
from duwang_env import load_game
from duwang_training.lab.game import lab_of

Preset = Annotated[
    str,
    Option(
        help="quick; full, with more seeds, steps and games; or for duwang instant, an estimate "
        "with no retraining."
    ),
]
Seeds = Annotated[int | None, Option(help="Training seeds, 2 to 1,000, in place of the preset's.")]
Steps = Annotated[int | None, Option(help="The most decisions of retraining for each seed.")]
Games = Annotated[
    int | None,
    Option(
        help="Games in each of a seed's main matches, up to 1,000,000. "
        "For kingdom-war, in all or at each point, up to 10,000,000."
    ),
]
Start = Annotated[
    str | None,
    Option(help="The agent that is retrained; master. A checkpoint brings its own rules."),
]
Player = Annotated[
    str | None, Option(help="For kingdom-war: who plays every seat; heuristic by default.")
]
Generals = Annotated[
    list[str] | None,
    Option(
        "--general",
        metavar="NAME",
        help="For kingdom-war: measure this general against a plain one. Repeatable. "
        "In balance, all ranks the roster alone.",
    ),
]
_MECHANICS = ", ".join(lab_of(load_game()).mechanics)


@command("duwang study --set potion_heal=1 --out runs/weak-potions")
def study(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    games: Annotated[int | None, Option(help="Games in each match; 10,000 by default.")] = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    lang: options.ReportLanguage = "en",
    game: options.GameName = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent and write a balance report.

    Training takes 4 minutes by default, and the matches about one more.
    """
    report(
        as_json,
        duwang_training.study,
        out,
        minutes=minutes,
        steps=steps,
        games=games,
        seed=seed,
        **game_from(game, rules, changes, seats, content),
        settings=assignments("--setting", tuning) or None,
        lang=lang,
        device=device,
        threads=threads,
        resume=resume,
        progress=True,
    )


@command("duwang balance --set potion_heal=1 --out runs/weak-potions")
def balance(
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    control: Annotated[
        Path | None,
        Option(metavar="FILE", help="Rules to compare with; for duwang, the author's by default."),
    ] = None,
    preset: Preset = "quick",
    mechanics: Annotated[
        list[str] | None,
        Option("--mechanic", help=f"Retrain without this. Repeatable: {_MECHANICS}."),
    ] = None,
    seeds: Seeds = None,
    steps: Steps = None,
    games: Games = None,
    start: Start = None,
    seed: options.Seed = 0,
    lang: options.ReportLanguage = "en",
    out: options.RunFolder = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    game: options.GameName = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    agent: Player = None,
    general: Generals = None,
    control_content: Annotated[
        Path | None, Option(metavar="FILE", help="For kingdom-war: content to compare with.")
    ] = None,
    draft: Annotated[
        str | None, Option(help="For kingdom-war: who picks generals, random (default) or agent.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure what each mechanic and card is worth once players adapt.

    The instant preset takes seconds, the quick one minutes, and the full one an hour or more. To
    resume, run the same command again. For kingdom-war it reports who wins, or with --general
    what a general is worth.
    """
    setup = game_from(game, rules, changes, seats, content, [start, agent])
    report(
        as_json,
        duwang_training.balance,
        out,
        **setup,
        control=control and setup["game"].read_rules(control),
        preset=preset,
        mechanics=mechanics or None,
        seeds=seeds,
        steps=steps,
        games=games,
        start=start,
        agent=agent,
        draft=draft,
        general=general or None,
        control_content=control_content,
        seed=seed,
        lang=lang,
        workers=workers,
        ray=ray,
        progress=True,
    )


def _grid(axes: list[str]) -> dict[str, list[str]] | Path:
    if len(axes) == 1 and ("=" not in axes[0] or Path(axes[0]).is_file()):
        return Path(axes[0])
    return {
        name: [value for value in re.split(r"[,\uff0c\s]+", values) if value]
        for name, values in assignments("a grid", axes).items()
    }


@command("duwang sweep potion_heal=1,2,3 finisher_min_hits=2,3")
def sweep(
    grid: Annotated[
        list[str],
        Argument(
            metavar="FIELD=V1,V2...", help="Fields and values, or one file; 256 points at most."
        ),
    ],
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    preset: Preset = "quick",
    seeds: Seeds = None,
    steps: Steps = None,
    games: Games = None,
    start: Start = None,
    seed: options.Seed = 0,
    lang: options.ReportLanguage = "en",
    out: options.RunFolder = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    game: options.GameName = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    agent: Player = None,
    general: Generals = None,
    as_json: options.AsJson = False,
) -> None:
    """Retrain at every point of a grid of rules, and plot the main metrics.

    For kingdom-war nobody is retrained, and a field may also be content, or hp.NAME for a general.
    """
    report(
        as_json,
        duwang_training.sweep,
        _grid(grid),
        out,
        **game_from(game, rules, changes, seats, content, [start, agent]),
        agent=agent,
        general=general or None,
        preset=preset,
        seeds=seeds,
        steps=steps,
        games=games,
        start=start,
        seed=seed,
        lang=lang,
        workers=workers,
        ray=ray,
        progress=True,
    )


@command("duwang tune examples/goals.toml")
def tune(
    goals: Annotated[Path, Argument(metavar="GOALS", help="A TOML or JSON goals file.")],
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    preset: Preset = "quick",
    trials: Annotated[
        int | None, Option(help="Variants to try, up to 10,000; 300, or 800 if full.")
    ] = None,
    seeds: Seeds = None,
    steps: Steps = None,
    games: Games = None,
    start: Start = None,
    seed: options.Seed = 0,
    lang: options.ReportLanguage = "en",
    out: options.RunFolder = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    game: options.GameName = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    agent: Player = None,
    as_json: options.AsJson = False,
) -> None:
    """Find the smallest rule change that meets the goals, and write it as a rules file."""
    report(
        as_json,
        duwang_training.tune,
        goals,
        out,
        **game_from(game, rules, changes, seats, content, [start, agent]),
        agent=agent,
        preset=preset,
        trials=trials,
        seeds=seeds,
        steps=steps,
        games=games,
        start=start,
        seed=seed,
        lang=lang,
        workers=workers,
        ray=ray,
        progress=True,
    )


@command("duwang compare runs/weak-potions runs/playtest")
def compare(
    sources: Annotated[
        list[Path],
        Argument(
            metavar="RESULT...",
            help="A report's folder, a result's JSON file, or a folder of records; up to 32.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also save the result as JSON.")
    ] = None,
    lang: options.ReportLanguage = "en",
    as_json: options.AsJson = False,
) -> None:
    """Set results side by side, and say how each differs from the first."""
    report(as_json, duwang_training.compare, *sources, lang=lang, file=out)
