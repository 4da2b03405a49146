"""The commands that show games to a person."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from duwang_app import options
from duwang_app.commands import command
from duwang_app.console import plain
from duwang_app.locales import chosen_language
from duwang_app.options import game_from, refuse_with
from duwang_app.web.site import Site
from duwang_env import InputError, load_game
from duwang_env.core.errors import one_of, printable, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import read_mapping
from duwang_env.registry import capability, game_of_format, needed_capability

_GAMES = "duwang_app.games"
_LOOPBACK = "127.0.0.1"

Host = Annotated[str | None, Option(help=f"The address to listen on; {_LOOPBACK} by default.")]
Port = Annotated[int | None, Option(help="8520 by default, or any free one if that is taken.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the table's address.")]
Language = Annotated[
    str | None, Option("--lang", help="en or zh. By default, the browser's or the terminal's.")
]


def _serve(site: Site, host: str | None, port: int | None, no_browser: bool) -> None:
    require("web")
    from duwang_app.web.server import serve

    serve(site, _LOOPBACK if host is None else host, port, browser=not no_browser)


@command("duwang play runs/mine --no-browser")
def play(
    agents: Annotated[
        list[str] | None,
        Argument(
            metavar="[AGENT...]",
            help="Opponents. With none, Duwang offers level1 to level10, and kingdom-war plays "
            f"heuristic. {options.AGENT}",
        ),
    ] = None,
    terminal: Annotated[bool, Option("--terminal", help="Play here, not in a browser.")] = False,
    seat: Annotated[int | None, Option(help="Yours; 0 moves first. By default, random.")] = None,
    seed: Annotated[int | None, Option(help="The seed of the game. By default, random.")] = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    coach: Annotated[
        str | None, Option(help="The shipped agent or checkpoint that advises; master.")
    ] = None,
    language: Language = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="With --terminal, save the record to this file.")
    ] = None,
    host: Host = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    game: options.GameName = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
) -> None:
    """Play against an agent, in a browser or here. Kingdom War is played only here."""
    terminal_language = chosen_language(language)
    spec = load_game(**game_from(game, rules, changes, seats, content, [*(agents or ()), coach]))
    in_terminal = needed_capability(spec, _GAMES, "terminal", "play")
    if seed is not None:
        whole_number("seed", seed, 0)
    if seat is not None:
        whole_number("seat", seat, 0, spec.seats - 1)
    if terminal:
        refuse_with("--terminal", host=host, port=port, no_browser=no_browser)
        if len(agents or ()) > 1:
            raise InputError("--terminal takes one opponent")
        opponent = agents[0] if agents else None
        return in_terminal.play(spec, opponent, seat, seed, terminal_language, out, coach)
    if not (browser := capability(spec, _GAMES, "browser")):
        raise InputError(f"{spec.name} cannot be played in the browser; add --terminal")
    refuse_with("the browser, whose page has a button to save", out=out)
    _serve(browser.Site(spec, agents or (), coach, seat, seed, language), host, port, no_browser)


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
    content: Annotated[
        Path | None,
        Option(metavar="FILE", help="For kingdom-war: the Python module that it was played with."),
    ] = None,
) -> None:
    """Narrate a record turn by turn, and check its checkpoints."""
    name = game_of_format(read_mapping(file).get("format")) if game is None else game
    spec = load_game(name, content=content)
    records = needed_capability(spec, _GAMES, "replay", "replay")
    chosen_language(language)
    replayed = records.load(file, spec)
    if seats not in (None, recorded_seats := records.seats(replayed)):
        raise InputError(f"{file} is a game of {recorded_seats} seats, not {seats}")
    if web:
        browser = needed_capability(spec, _GAMES, "browser", "replay --web")
        refuse_with("--web, whose page has its own choice of view", viewer=viewer, json=as_json)
        site = browser.Site(spec, language=language, replay=replayed)
        return _serve(site, host, port, no_browser)
    refuse_with("a replay without --web", host=host, port=port, no_browser=no_browser)
    viewers = {str(each): each for each in (*range(recorded_seats), "spectator", "referee")}
    one_of("--viewer", viewer := plain(viewer or "referee"), list(viewers))
    if as_json:
        print(json.dumps(replayed.to_dict(viewers[viewer]), indent=2), flush=True)
    else:
        title = f"{replayed.title}\n\n" if replayed.title else ""
        print(printable(title + records.narrate(replayed, viewers[viewer], language)), flush=True)
