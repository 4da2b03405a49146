"""The options that several commands share, and what is done with them."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from duwang_agents.origins import game_for, game_name_for
from duwang_env import InputError
from duwang_env.core.errors import printable as printable
from duwang_env.core.files import read_mapping
from duwang_env.core.installed import installed_games
from duwang_env.core.validation import typed_value

AGENT = (
    "random, a checkpoint or its folder, a solved strategy, an .onnx file, "
    "an SB3 .zip, module:callable or program:COMMAND; the "
    "last three run code. Both of our games also have heuristic, and Duwang has novice, adept, "
    "champion, master, search and master+search."
)

RulesFile = Annotated[
    Path | None, Option("--rules", metavar="FILE", help="A TOML or JSON file of rules or options.")
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Change one rule, after --rules. Repeatable."),
]
ReportLanguage = Annotated[str, Option("--lang", help="The report's language: en or zh.")]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(help="The seed of the deals and of the agents' choices.")]
Games = Annotated[int, Option(help="Games in a match. Each deal is played from every seat.")]
MoveTimeout = Annotated[
    float | None,
    Option(metavar="SECONDS", help="A slower move forfeits its game. Agents then run apart."),
]
ResultFile = Annotated[
    Path | None, Option("--out", metavar="FILE", help="Also write the JSON to this new file.")
]

RunFolder = Annotated[
    Path | None,
    Option("--out", metavar="FOLDER", help="A new or empty folder. By default, one under runs/."),
]
RunSeed = Annotated[int | None, Option(help="The seed of the whole run; 0 by default.")]
Minutes = Annotated[float | None, Option(help="Train for this long.")]
Steps = Annotated[
    int | None, Option(help="Train for this many decisions instead; a seed then repeats the run.")
]
Device = Annotated[str, Option(help="The torch device: cpu, cuda, cuda:1, auto, ...")]
Threads = Annotated[
    int | None,
    Option(help="The cores to use. By default, all for a compiled game, and otherwise one."),
]
Tuning = Annotated[
    list[str] | None,
    Option("--setting", metavar="FIELD=VALUE", help="Change one training setting. Repeatable."),
]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]

GameName = Annotated[
    str | None, Option("--game", help="duwang or kingdom-war. By default, the agents' or duwang.")
]
AnyGame = Annotated[
    str | None,
    Option(
        "--game",
        help="duwang, kingdom-war, openspiel:NAME, or module:callable for a function that makes a "
        "PettingZoo AEC environment. By default, the game and rules that the agents' files were "
        "made for, or duwang.",
    ),
]
Trust = Annotated[
    bool,
    Option("--trust", help="Batch your own agents' games fully. Faster, but they could peek."),
]
Seats = Annotated[int | None, Option(help="Short for --set seats=N. Kingdom War takes 3 to 8.")]
ContentFile = Annotated[
    Path | None,
    Option(
        "--content",
        metavar="FILE",
        help="For kingdom-war: generals and cards. classic, a content file or a Python module.",
    ),
]

MaxNodes = Annotated[
    int | None,
    Option(help="Refuse a larger game tree; by default 100 million, or 2 million for OpenSpiel."),
]

Workers = Annotated[int | None, Option(help="Local processes. By default, one a core.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")]


def game_from(
    game: str | None,
    file: Path | None,
    changes: list[str] | None,
    seats: int | None,
    content: Path | None,
    agents: Sequence[object] = (),
) -> dict[str, Any]:
    """A tool's `game` and `rules` arguments. The second is None if nothing sets a rule.

    What is not given comes from the files of `agents`, among which None is skipped.
    """
    given: dict[str, Any] = assignments("--set", changes)
    if seats is not None and given.setdefault("seats", str(seats)) != str(seats):
        raise InputError(f"--seats {seats} and --set seats={given['seats']} disagree")
    if not (file or given):
        return {"game": game_for(agents, game, content=content), "rules": None}
    if (name := game_name_for(agents) if game is None else game) in installed_games():
        spec = game_for(agents, game, {}, content)
        if seats is not None and "seats" not in spec.all_rules():
            raise InputError(f"--seats does not go with {name}; add --game kingdom-war")
        if isinstance(spec.rules, dict):  # it declares no types to read the text by
            given = {name: typed_value(text) for name, text in given.items()}
        rules = (spec.read_rules(file) if file else {}) | given
    else:  # its rules have no declared types, and it may need them to be made at all
        rules = (read_mapping(file) if file else {}) | {n: typed_value(v) for n, v in given.items()}
        spec = game_for(agents, game, rules, content)
    return {"game": spec, "rules": rules}


def assignments(option: str, changes: list[str] | None) -> dict[str, str]:
    fields = {}
    for change in changes or ():
        # NFKC reads the full-width letters, digits and signs of a Chinese keyboard as plain ones.
        name, equals, value = unicodedata.normalize("NFKC", change).partition("=")
        if not equals:
            raise InputError(f"{option} takes FIELD=VALUE, not {change!r}")
        if name.strip() in fields:
            raise InputError(f"{option} gives {name.strip()} twice")
        fields[name.strip()] = value.strip()
    return fields


def refuse_with(what: str, **given: object) -> None:
    """An option that would be ignored is refused."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise InputError(f"--{name.replace('_', '-')} does not go with {what}")
