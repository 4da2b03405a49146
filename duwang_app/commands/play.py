"""The commands that show games to a person."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from duwang_app import options
from duwang_app.commands import command
from duwang_app.games.duwang.coach import Coach
from duwang_app.games.duwang.human_game import HumanGame, Roster
from duwang_app.games.duwang.terminal import Terminal
from duwang_app.games.kingdom_war import replay as war_replay
from duwang_app.games.kingdom_war import terminal as war_terminal
from duwang_app.locales import chosen_language
from duwang_app.options import is_war, printable, refuse_with, rules_from, war_setup
from duwang_env import InputError, duwang_v0
from duwang_env.core.errors import one_of, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import read_mapping
from duwang_env.duwang.rules import checked_rules
from duwang_env.duwang.views import VIEWERS

_VIEWERS: dict[str, Any] = {str(viewer): viewer for viewer in VIEWERS}
_LOOPBACK = "127.0.0.1"

Host = Annotated[str | None, Option(help=f"The address to listen on; {_LOOPBACK} by default.")]
Port = Annotated[int | None, Option(help="8520 by default, or any free one if that is taken.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the table's address.")]
Language = Annotated[
    str | None, Option("--lang", help="en or zh. By default, the browser's or the terminal's.")
]


def _serve(host: str | None, port: int | None, no_browser: bool, **hall: Any) -> None:
    require("web")
    from duwang_app.web.game_store import GameStore, check_length
    from duwang_app.web.server import serve

    check_length(hall["rules"])
    serve(GameStore(**hall), _LOOPBACK if host is None else host, port, browser=not no_browser)


@command("duwang play runs/mine --no-browser")
def play(
    agents: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT...]",
            help=f"Opponents; novice, or for kingdom-war heuristic, by default. {options.AGENT}",
        ),
    ] = None,
    terminal: Annotated[bool, Option("--terminal", help="Play here, not in a browser.")] = False,
    seat: Annotated[int | None, Option(help="Yours; 0 moves first. By default, random.")] = None,
    seed: Annotated[int | None, Option(help="The seed of the game. By default, random.")] = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    coach: Annotated[
        str | None, Option(help="The shipped agent or checkpoint that advises; champion.")
    ] = None,
    language: Language = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="With --terminal, save the record to this file.")
    ] = None,
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    game: options.GameName = "duwang",
    seats: options.Seats = None,
    content: options.ContentFile = None,
) -> None:
    """Play against an agent, in a browser or here. Kingdom War is played only here."""
    spoken = chosen_language(language)
    if seed is not None:
        whole_number("seed", seed, 0)
    if terminal:
        refuse_with("--terminal", host=host, port=port, no_browser=no_browser)
        if len(agents or ()) > 1:
            raise InputError("--terminal takes one opponent")
    else:
        refuse_with("the browser, whose page has a button to save", out=out)
    if is_war(game, seats, content):
        if not terminal:
            raise InputError("Kingdom War has no table in the browser; add --terminal")
        refuse_with("--game kingdom-war", coach=coach)
        setup = war_setup(rules, changes, seats, content)
        return war_terminal.play((agents or ["heuristic"])[0], seat, seed, spoken, out, **setup)
    if seat is not None:
        whole_number("seat", seat, 0, 1)
    chosen = checked_rules(rules_from(rules, changes))
    roster, adviser = Roster(agents or ()), Coach(coach or "champion")
    if not terminal:
        suggested = {"rules": chosen, "seat": seat, "seed": seed, "language": language}
        return _serve(host, port, no_browser, roster=roster, coach=adviser, **suggested)
    sitting = HumanGame.against(roster.seat(roster.names[0]), seat, chosen, seed)
    Terminal(sitting, adviser, spoken, out).run()


@command("duwang replay tests/fixtures/example-turns-01-10.json --web")
def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A game record.")],
    viewer: Annotated[
        str | None,
        Option(
            help="Whose cards are shown: a seat, spectator (none) or referee (all, the default)."
        ),
    ] = None,
    web: Annotated[bool, Option("--web", help="Step through it in a browser.")] = False,
    language: Language = None,
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    game: Annotated[str | None, Option(help="duwang or kingdom-war; the record says.")] = None,
    seats: Annotated[int | None, Option(help="For kingdom-war; the record says.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Narrate a record turn by turn, and check its checkpoints."""
    stated = "kingdom-war" if "kingdom-war" in str(read_mapping(file).get("format")) else "duwang"
    if is_war(stated if game is None else game, seats, None):
        refuse_with("a Kingdom War record", web=web, host=host, port=port, no_browser=no_browser)
        return war_replay.tell(file, viewer or "referee", chosen_language(language), seats, as_json)
    if web:
        refuse_with("--web, whose page has its own choice of view", viewer=viewer, json=as_json)
        chosen_language(language)
        record = HumanGame.of_record(duwang_v0.replay(file))
        table = {"roster": Roster(), "coach": Coach("champion"), "rules": duwang_v0.Rules()}
        return _serve(host, port, no_browser, **table, language=language, record=record)
    refuse_with(
        "a replay without --web", lang=language, host=host, port=port, no_browser=no_browser
    )
    one_of("--viewer", viewer := viewer or "referee", list(_VIEWERS))
    replayed = duwang_v0.replay(file)
    if as_json:
        print(json.dumps(replayed.to_dict(_VIEWERS[viewer]), indent=2))
        return
    title = f"{replayed.title}\n\n" if replayed.title else ""
    print(printable(title + replayed.narration(_VIEWERS[viewer])))
    print(f"The record replays exactly. Checkpoints that hold: {replayed.checkpoints}.")
