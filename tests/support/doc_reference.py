"""The manual's reference, made from the code. `doc_tables.py` writes it into the pages."""

import dataclasses
import inspect
import re
from collections import Counter
from pathlib import Path
from typing import get_args

import typer

import duwang_agents
import duwang_env
import duwang_training
from duwang_agents.players import players_of
from duwang_app.cli import app
from duwang_app.presenter import Presenter
from duwang_env import InputError, duwang_v0, kingdom_war_v0, load_game
from duwang_env.core import adapted, validation
from duwang_env.core.plugin import plugin_of
from duwang_training.arena.tournament import MAX_AGENTS, MAX_GAMES
from duwang_training.guides.explain import MOST_GAMES as MOST_EXPLAIN_GAMES
from duwang_training.lab import plan
from duwang_training.lab.compare import MOST_RECORDS, MOST_SOURCES
from duwang_training.lab.goals import MOST_VALUES
from duwang_training.lab.sweep import MOST_AGENTS, MOST_POINTS
from duwang_training.lab.tune import MOST_TRIALS
from duwang_training.ppo import run_state
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.run import MOST_PYTHON_GAMES, unused_sizes
from duwang_training.ppo.settings import MAX_ROLLOUT
from duwang_training.ppo.train import MOST_OPPONENTS, MOST_SEEDS
from duwang_training.solver.size import MOST_NODES
from helpers import ROOT

MODULES = (
    duwang_training,
    duwang_agents,
    duwang_env,
    duwang_v0,
    kingdom_war_v0,
    kingdom_war_v0.effects,
)
COMMANDS = dict(sorted(typer.main.get_command(app).commands.items()))  # not by order of import
GAMES = {
    "Duwang": "duwang",
    "Kingdom War": "kingdom-war",
    "plain Python": "examples.smugglers:Smugglers",
    "PettingZoo": "pettingzoo.classic.tictactoe_v3:env",
    "OpenSpiel": "openspiel:kuhn_poker",
}


def public_names():
    """Each public function and class, once, under the first module that exports it."""
    found = {}
    for module in MODULES:
        for name in module.__all__:
            if callable(thing := getattr(module, name)):
                found.setdefault(thing, f"{module.__name__}.{name}")
    found[Presenter] = (
        "duwang_app.presenter.Presenter"  # its package exports nothing, to start fast
    )
    return {name: thing for thing, name in found.items()}


def python_names():
    yield "name", "what it is"
    for name, thing in public_names().items():
        if not name.startswith(kingdom_war_v0.effects.__name__):  # they have a page of their own
            source = Path(inspect.getfile(inspect.unwrap(thing))).relative_to(ROOT).as_posix()
            summary = " ".join(thing.__doc__.split("\n\n")[0].split())
            yield f"[`{name}`](../{source})", re.split(r"(?<=\.) (?=[A-Z`]|docs/)", summary)[0]


_HEADINGS = "| takes | meaning |\n|---|---|\n"


def _option(each):
    if each.param_type_name == "argument":
        return f"| `{each.metavar}` | {each.help} |\n"
    value = "" if each.is_flag else f" {each.metavar or 'VALUE'}"
    default = "" if each.is_flag or each.default is None else f" Default: `{each.default}`."
    return f"| `{each.opts[0]}{value}` | {each.help}{default} |\n"


def every_command():
    """The options that many commands share are stated once, and only named under each."""
    options = {
        name: {_option(each): each for each in command.params} for name, command in COMMANDS.items()
    }
    uses = Counter(row for rows in options.values() for row in rows)
    shared = [row for row, count in uses.items() if count >= 3 and row.startswith("| `--")]
    text = (
        "\nThis part is made from the code, and `duwang COMMAND --help` says the same. "
        f"Several commands share these options:\n\n{_HEADINGS}{''.join(sorted(shared))}"
    )
    for name, command in COMMANDS.items():
        text += f"\n### {name}\n\n{inspect.cleandoc(command.help)}\n\n"
        text += f"```sh\n{command.epilog.removeprefix('Example: ')}\n```\n\n"
        text += _HEADINGS + "".join(row for row in options[name] if row not in shared)
        if flags := [f"`{each.opts[0]}`" for row, each in options[name].items() if row in shared]:
            text += f"\nShared: {', '.join(flags)}.\n"
    return text


def _has(part):
    return lambda game: getattr(plugin_of(game), part)()


def _has_tree(game):
    try:
        return plugin_of(game).tree() or game.root()
    except InputError:
        return None


# For each row: what it needs of a game, and a command that asks for it.
NEEDS = {
    "`match`, `tournament`, `train`, `exploit`, `export`": (bool, None),
    "`exam`": (lambda game: game.can_resample or _has_tree(game), "exam random"),
    "`match --cut-luck`": (_has("luck_meter"), "match random random --cut-luck"),
    "`tournament --ladder`": (_has("ladder"), "tournament random --ladder"),
    "`tournament --records`": (lambda game: game.has_records, "tournament random --records"),
    "`solve`, `exploit --exact`, `train --exact`": (_has_tree, "solve"),
    "`balance`, `study`, `sweep`, `tune`": (bool, None),
    "`explain`": (lambda game: players_of(game).vocabulary(), "explain random"),
    "`compare`": (bool, None),
    "`play`": (bool, None),
    "`replay`": (lambda game: game.has_records, None),
    "`advise`": (lambda game: game.name == "duwang", "advise --hand S3 --opponent-cards 5"),
}


def commands_by_game():
    yield "command", *GAMES
    for row, (works_for, _) in NEEDS.items():
        yield row, *("yes" if works_for(load_game(game)) else "no" for game in GAMES.values())


_SETTINGS = {
    "games": "games played at once",
    "rollout_steps": "decisions from each game in a rollout",
    "minibatch": "decisions in one gradient step; it must divide the rollout",
    "epochs": "passes over each rollout",
    "kept_share": "the share of a rollout that is trained on",
    "learning_rate": "Adam's, at the start",
    "muon": "Muon updates the hidden matrices, with weight decay, and Adam only the rest",
    "matrix_learning_rate": "Muon's, at the start",
    "quick_steps": "after so many steps, the learning rates and `magnet_rate` also fall as one "
    "over the steps, to a tenth; 0 for never",
    "gae_lambda": "as in PPO",
    "clip_range": "as in PPO",
    "value_weight": "of the critic's error in the loss",
    "entropy_start": "the entropy weight at the start",
    "entropy_end": "and at the end; it moves linearly",
    "magnet_weight": "of the KL divergence from the [magnet](#method) in the loss",
    "magnet_rate": "the share of the way to the network that the magnet moves after an update",
    "exploration": "the share of a rollout's moves that are drawn evenly from the legal ones",
    "lookahead": "in Duwang, learn from [trying each likely move](#method) for so many turns",
    "central_critic": "the critic also sees the other seats' observations",
    "width": "of the hidden layers",
    "suit_width": "of each suit's layers",
    "depth": "hidden layers after the first",
    "filters": "of the convolution, if the observation is a board; 0 for none",
    "bfloat16": "the layers work in it where the processor has AVX-512 BF16; weights stay float32",
    "overlap": "given two threads and no callbacks, the next rollout is played during an update",
    "frozen_seats": "seats of each game that a frozen copy plays; the learner keeps at least one",
    "frozen_copies": "earlier selves that are kept as opponents",
    "rollouts_a_copy": "rollouts between two such copies",
    "evaluations": "points on the learning curve, after the first",
    "evaluation_deals": "deals in each; at a table, games",
    "checkpoint_seconds": "time between checkpoints",
}


def _range(field):
    if field.type is bool:
        return ""
    limits = get_args(field.type)[1]
    low = f"above {limits.gt}, up" if limits.ge is None else limits.ge
    return f"{low} or more" if limits.le is None else f"{low} to {limits.le:,}"


def _default(learner, name):
    value = getattr(learner.settings, name)
    if name in unused_sizes(learner):
        return ""
    return str(value).lower() if isinstance(value, bool) else f"{value:g}"


def settings():
    yield "setting", "Duwang", "Kingdom War", "other games", "range", "meaning"
    learners = [learner_of(load_game(game)) for game in list(GAMES.values())[:3]]
    for field in dataclasses.fields(duwang_training.Settings):
        defaults = (_default(learner, field.name) for learner in learners)
        yield f"`{field.name}`", *defaults, _range(field), _SETTINGS[field.name]


def limits():
    yield "what", "at most"
    for what, most in {
        "games in a batch, or `num_envs`": validation.MAX_BATCH,
        "games in a match": validation.MAX_GAMES,
        "games in a tournament, over all pairs": MAX_GAMES,
        "agents in a tournament": MAX_AGENTS,
        "decisions in a rollout: `games` × `rollout_steps`": MAX_ROLLOUT,
        "`games` in training, for any game but Duwang": MOST_PYTHON_GAMES,
        "`--steps` of training": run_state.MAX_STEPS,
        "`--minutes` of training": run_state.MAX_MINUTES,
        "`--seeds` of training": MOST_SEEDS,
        "opponents in a pool": MOST_OPPONENTS,
        "`--games` of `explain`": MOST_EXPLAIN_GAMES,
        "`--seeds` in the lab": plan.MOST_SEEDS,
        "`--steps` in the lab": plan.MOST_STEPS,
        "`--games` in the lab": plan.MOST_GAMES_A_SEED,
        "the same in a study, or where nobody is retrained": plan.MOST_GAMES,
        "combinations in a sweep": MOST_POINTS,
        "combinations × seeds in a sweep": MOST_AGENTS,
        "`--trials` of `tune`": MOST_TRIALS,
        "values of one field that `tune` may try": MOST_VALUES,
        "sources of `compare`": MOST_SOURCES,
        "records in one of its folders": MOST_RECORDS,
        "actions of a PettingZoo or OpenSpiel game": adapted.MAX_ACTIONS,
        "numbers in its observation": adapted.MAX_OBSERVATION,
        "`--max-nodes` of a game's tree": MOST_NODES,
    }.items():
        yield what, f"{most:,}"
