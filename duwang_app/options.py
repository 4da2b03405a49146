"""The options that several commands share, and what is done with them."""

import unicodedata
from collections.abc import Mapping, Sequence
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from duwang_agents.origins import game_for, game_name_for
from duwang_env import InputError, load_game
from duwang_env.core.files import read_mapping
from duwang_env.core.installed import installed_games
from duwang_env.core.validation import typed_value
from duwang_training.lab.rule_fields import with_fields

AGENT = (
    "random, search, AGENT+search, a checkpoint or its folder, a solved strategy, an .onnx file, "
    "an SB3 .zip, module:callable or program:COMMAND; the last three run code. Both of our games "
    "also have heuristic and master, and Duwang has novice, adept and champion."
)


def _parameter(kind: Any, details: object, default: object = None) -> Parameter:
    """`command` names it after its keyword."""
    annotation = Annotated[kind | None, details]
    return Parameter("unnamed", Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def argument(kind: object, metavar: str, help: str) -> Parameter:
    """It may be left out if its `metavar` is in brackets."""
    default = None if metavar.startswith("[") else Parameter.empty
    return _parameter(kind, Argument(metavar=metavar, help=help), default)


def option(kind: object, help: str, metavar: str | None = None, *names: str) -> Parameter:
    return _parameter(kind, Option(*names, help=help, metavar=metavar))


def switch(name: str, help: str) -> Parameter:
    return option(bool, help, None, name)


AS_JSON = switch("--json", "Print the result as JSON.")
RESULT_FILE = option(Path, "Also write the JSON to this new file.", "FILE", "--out")
RUN_FOLDER = option(Path, "A new or empty folder. By default, one under runs/.", "FOLDER")
SEED = option(int, "The seed of the whole run; 0 by default.")
LANGUAGE = option(str, "The report's language: en, the default, or zh.")
RESUME = switch("--resume", "Go on with the run in --out.")
MOVE_TIMEOUT = option(float, "A slower move forfeits its game. Agents then run apart.", "SECONDS")
MAX_NODES = option(
    int,
    "Refuse a larger game tree; by default 100 million for Duwang, 2 million for OpenSpiel, and 1 "
    "million for a TurnBasedGame.",
)

RULES = {
    "game": option(
        str,
        "duwang, kingdom-war, another installed game, openspiel:NAME, or module:callable for a "
        "TurnBasedGame class or a function that makes a PettingZoo AEC environment. By default, "
        "the game and rules that the agents' files were made for, or duwang.",
    ),
    "rules": option(
        Path, "A TOML or JSON file of rules or options, or for Duwang, fighters.", "FILE"
    ),
    "changes": option(
        list[str], "Change one rule, after --rules. Repeatable.", "FIELD=VALUE", "--set"
    ),
}
GAME = RULES | {
    "seats": option(int, "Short for --set seats=N. Kingdom War takes 3 to 8."),
    "content": option(
        list[Path],
        "For kingdom-war: generals and cards. classic, a spreadsheet, a content file or a Python "
        "module. Repeatable.",
        "FILE",
    ),
}
JOBS = {
    "workers": option(int, "Local processes. By default, one a core."),
    "ray": option(str, "Run the jobs on this Ray cluster.", "ADDRESS"),
}
TRAINING = {
    "out": RUN_FOLDER,
    "minutes": option(float, "Train for this long."),
    "steps": option(int, "Train for this many decisions instead; a seed then repeats the run."),
    "seed": SEED,
    "settings": option(
        list[str], "Change one training setting. Repeatable.", "FIELD=VALUE", "--setting"
    ),
    "device": option(str, "The torch device: cpu, the default, cuda, cuda:1, auto, ..."),
    "threads": option(
        int, "The cores to use. By default, all for a compiled game, and otherwise one."
    ),
    "resume": RESUME,
}


def arguments(given: Mapping[str, Any], agents: Sequence[object] = ()) -> dict[str, Any]:
    """A tool's keyword arguments, for the options given. Its `rules` are None if none is set.

    What `GAME`'s options leave open comes from the files of `agents`, among which None is skipped.
    """
    found = {name: each for name, each in given.items() if name not in GAME}
    if "settings" in found:
        found["settings"] = assignments("--setting", found["settings"])
    game, file, seats, content = map(given.get, ("game", "rules", "seats", "content"))
    changes = assignments("--set", given.get("changes", ()))
    if seats is not None and changes.setdefault("seats", str(seats)) != str(seats):
        raise InputError(f"--seats {seats} and --set seats={changes['seats']} disagree")
    if not (file or changes):
        return found | {"game": game_for(agents, game, content=content), "rules": None}
    typed = {field: typed_value(text) for field, text in changes.items()}
    if (name := game_name_for(agents) if game is None else game) in installed_games():
        spec = game_for(agents, game, {}, content)
        if seats is not None and "seats" not in spec.all_rules():
            able = (each for each in installed_games() if "seats" in load_game(each).all_rules())
            raise InputError(f"--seats does not go with {name}; add --game {' or '.join(able)}")
        declares_types = not isinstance(spec.rules, dict)
        rules = (spec.read_rules(file) if file else {}) | (changes if declares_types else typed)
    else:  # it may need its rules to be made at all
        paths = {field: value for field, value in typed.items() if "." in field}
        rules = (read_mapping(file) if file else {}) | {
            f: typed[f] for f in typed if f not in paths
        }
        spec = game_for(agents, game, rules, content)
        if paths:
            rules |= with_fields(spec, paths)
            spec = spec.with_rules(rules)
    return found | {"game": spec, "rules": rules}


def assignments(option: str, changes: Sequence[str]) -> dict[str, str]:
    fields = {}
    for change in changes:
        # NFKC reads the full-width letters, digits and signs of a Chinese keyboard as plain ones.
        name, equals, value = unicodedata.normalize("NFKC", change).partition("=")
        if not equals:
            raise InputError(f"{option} takes FIELD=VALUE, not {change!r}")
        if name.strip() in fields:
            raise InputError(f"{option} gives {name.strip()} twice")
        fields[name.strip()] = value.strip()
    return fields


def refuse_with(what: str, given: Mapping[str, object], *names: str) -> None:
    """An option that would be ignored is refused."""
    for name in names:
        if name in given:
            raise InputError(f"--{name.replace('_', '-')} does not go with {what}")
