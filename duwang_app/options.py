"""The options that several commands share, and what is done with them."""

import unicodedata
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from duwang_agents.loading import GAMES
from duwang_env import InputError
from duwang_env.core.errors import one_of
from duwang_env.core.errors import printable as printable
from duwang_env.core.validation import parse_fields
from duwang_env.duwang_v0 import Rules
from duwang_env.kingdom_war_v0 import Content, Options
from duwang_training import Settings

AGENT = (
    "random, heuristic, novice, adept, champion, search, champion+search, a checkpoint or its "
    "folder, an SB3 .zip or module:callable. Loading either of the last two runs its code. "
    "For kingdom-war the names are random and heuristic."
)

RulesFile = Annotated[
    Path | None, Option("--rules", metavar="FILE", help="A TOML or JSON file of rules or options.")
]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="FIELD=VALUE", help="Change one rule, after --rules. Repeatable."),
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(help="The seed of the deals and of the agents' choices.")]
Games = Annotated[int, Option(help="Games in a match. Each deal is played from both seats.")]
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
Threads = Annotated[int | None, Option(help="Threads for torch. By default, one a core.")]
Tuning = Annotated[
    list[str] | None,
    Option("--setting", metavar="FIELD=VALUE", help="Change one training setting. Repeatable."),
]
Resume = Annotated[bool, Option("--resume", help="Go on with the run in --out.")]

GameName = Annotated[str, Option("--game", help="duwang or kingdom-war.")]
Seats = Annotated[int | None, Option(help="For kingdom-war: 3 to 8, and 6 by default.")]
ContentFile = Annotated[
    Path | None, Option("--content", metavar="FILE", help="For kingdom-war: generals and cards.")
]

Workers = Annotated[int | None, Option(help="Local processes. By default, one a core.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Run the jobs on this Ray cluster.")]


def rules_from(file: Path | None, changes: list[str] | None) -> Rules | None:
    if file is None and not changes:
        return None
    fields: dict[str, object] = {} if file is None else dict(Rules.load(file).changes())
    return Rules.from_dict(fields | assignments("--set", changes))


def is_war(game: str, seats: int | None, content: Path | None) -> bool:
    one_of("--game", game, GAMES)
    if game == "duwang":
        refuse_with("Duwang; add --game kingdom-war", seats=seats, content=content)
    return game != "duwang"


def war_setup(
    file: Path | None, changes: list[str] | None, seats: int | None, content: Path | None
) -> dict[str, Any]:
    """Kingdom War's `options` and `content`. The first is None if nothing sets one."""
    fields = Options.load(file).changes() if file else {}
    given = assignments("--set", changes)
    if seats is not None and given.get("seats", str(seats)) != str(seats):
        raise InputError(f"--seats {seats} and --set seats={given['seats']} disagree")
    fields |= given | ({} if seats is None else {"seats": seats})
    return {
        "options": Options.from_dict(fields) if fields or file else None,
        "content": Content.standard().extended(content) if content else None,
    }


def settings_from(changes: list[str] | None, shape: type[Any] = Settings) -> Any:
    if not changes:
        return None
    return parse_fields(shape, assignments("--setting", changes), "setting")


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
