"""The commands that show games to a person."""

import contextlib
import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from duwang_app import options
from duwang_app.commands import command
from duwang_app.console import Console, QuitError, chosen_language, plain
from duwang_app.human_game import AgentMenu, HumanGame, Viewer
from duwang_app.options import game_from, refuse_with
from duwang_app.terminal import Terminal, choose_opponent
from duwang_app.web.site import Site, TableOptions
from duwang_env import InputError, load_game
from duwang_env.core.errors import printable, shown, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import read_mapping
from duwang_env.core.plugin import needed
from duwang_env.registry import game_of_format

_LOOPBACK = "127.0.0.1"

Host = Annotated[str | None, Option(help=f"The address to listen on; {_LOOPBACK} by default.")]
Port = Annotated[int | None, Option(help="8520 by default, or any free one if that is taken.")]
NoBrowser = Annotated[bool, Option("--no-browser", help="Only print the table's address.")]
Language = Annotated[
    str | None, Option("--lang", help="en or zh. By default, the browser's or the terminal's.")
]


def _serve(site: Site[Any, Any], host: str | None, port: int | None, no_browser: bool) -> None:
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
    shown_in, agents = chosen_language(language), agents or []
    spec = load_game(**game_from(game, rules, changes, seats, content, [*agents, coach]))
    presenter = needed(spec, "play", lambda plugin: plugin.presenter())
    whole_number("seed", seed or 0, 0)
    whole_number("seat", seat or 0, 0, spec.seats - 1)
    if not terminal:
        refuse_with("the browser, whose page has a button to save", out=out)
        if not (site := presenter.site(TableOptions(agents, coach, seat, seed, language))):
            raise InputError(f"{spec.name} cannot be played in the browser; add --terminal")
        return _serve(site, host, port, no_browser)
    refuse_with("--terminal", host=host, port=port, no_browser=no_browser)
    if len(agents) > 1:
        raise InputError("--terminal takes one opponent")
    adviser, console = presenter.coach(coach), Console(presenter.words(shown_in))
    with contextlib.suppress(QuitError), presenter.reporting():
        opponent = agents or [choose_opponent(presenter, console)]
        played = HumanGame.deal(presenter, AgentMenu(spec, opponent), opponent, seed, seat)
        Terminal(presenter, played, console, adviser, out).run()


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
    as_json: options.AsJson = False,
    content: Annotated[
        Path | None,
        Option(metavar="FILE", help="For kingdom-war: the Python module that it was played with."),
    ] = None,
) -> None:
    """Narrate a record turn by turn, and check its checkpoints."""
    spec = load_game(game_of_format(read_mapping(file).get("format")), content=content)
    presenter = needed(spec, "replay", lambda plugin: plugin.presenter())
    words = presenter.words(chosen_language(language))
    if web:
        refuse_with("--web, whose page has its own choice of view", viewer=viewer, json=as_json)
        if not (site := presenter.site(TableOptions(language=language))):
            raise InputError(f"{spec.name} cannot be shown in the browser; leave out --web")
        site.record = site.read_record(file)
        return _serve(site, host, port, no_browser)
    refuse_with("a replay without --web", host=host, port=port, no_browser=no_browser)
    title, text, data = presenter.narration(file, _viewer(viewer or "referee"), words)
    told = f"{title}\n\n{text}" if title else text
    print(json.dumps(data, indent=2) if as_json else printable(told), flush=True)


def _viewer(typed: str) -> Viewer:
    """The record says how many seats there are, so the game checks a seat's number."""
    name = plain(typed)
    if name == "spectator" or name == "referee":
        return name
    if not (name.isdecimal() and len(name) < 10):
        raise InputError(f"--viewer must be a seat, spectator or referee, not {shown(typed)}")
    return int(name)
