"""The commands that train an agent from nothing."""

from typing import Any

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_app.options import is_war, rules_from, settings_from, war_setup
from duwang_training import kingdom_war
from duwang_training.games.duwang.study import DEFAULT_GAMES


@command("duwang study --set potion_heal=1 --out runs/weak-potions")
def study(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    games: options.Games = DEFAULT_GAMES,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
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
        rules=rules_from(rules, changes),
        settings=settings_from(tuning),
        device=device,
        threads=threads,
        resume=resume,
        progress=True,
    )


@command("duwang train --minutes 3 --out runs/mine")
def train(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    game: options.GameName = "duwang",
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent by self-play, for 3 minutes by default, or 20 for kingdom-war."""
    run: dict[str, Any] = {"minutes": minutes, "steps": steps, "seed": seed, "resume": resume}
    run |= {"device": device, "threads": threads, "progress": True}
    if is_war(game, seats, content):
        run |= war_setup(rules, changes, seats, content)
        report(
            as_json,
            kingdom_war.train,
            out,
            settings=settings_from(tuning, kingdom_war.Settings),
            **run,
        )
    else:
        run |= {"rules": rules_from(rules, changes), "settings": settings_from(tuning)}
        report(as_json, duwang_training.train, out, **run)
