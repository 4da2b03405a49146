"""The commands for a person who plays or watches."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duwang_training
from duwang_app import options
from duwang_app.commands import command, tool
from duwang_app.console import Console, QuitError, chosen_language
from duwang_app.human_game import AgentMenu, HumanGame, Viewer
from duwang_app.options import argument, arguments, option, refuse_with, switch
from duwang_app.plain_presenter import presenter_of
from duwang_app.terminal import Terminal, choose_opponent
from duwang_app.web.site import Site, TableOptions
from duwang_env import InputError, load_game
from duwang_env.core.errors import printable, shown, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import read_mapping
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import folded
from duwang_env.registry import DEFAULT, game_of_record
from duwang_training.reports.results import Result

_LOOPBACK = "127.0.0.1"
_ONLOOKERS: dict[str, Viewer] = {"spectator": "spectator", "referee": "referee"}

_SERVER = {
    "host": option(str, f"The address to listen on; {_LOOPBACK} by default."),
    "port": option(int, "8520 by default, or any free one if that is taken."),
    "no_browser": switch("--no-browser", "Only print the table's address."),
}
_LANGUAGE = option(str, "en or zh. By default, the browser's or the terminal's.")


def _serve(site: Site[Any, Any], given: Mapping[str, Any]) -> None:
    require("web")
    from duwang_app.web.server import serve

    serve(site, given.get("host", _LOOPBACK), given.get("port"), browser="no_browser" not in given)


@command(
    "duwang play runs/mine --no-browser",
    agents=argument(list[str], "[AGENT...]", f"Opponents, beside the game's own. {options.AGENT}"),
    terminal=switch("--terminal", "Play here, not in a browser."),
    seat=option(int, "Yours; 0 moves first. By default, random."),
    seed=option(int, "The seed of the game. By default, random."),
    coach=option(str, "The shipped agent or checkpoint that advises; master."),
    out=option(Path, "With --terminal, save the record to this file.", "FILE"),
    lang=_LANGUAGE,
    **_SERVER,
    **options.GAME,
)
def play(agents: Sequence[str] = (), **given: Any) -> None:
    """Play any game against an agent, in a browser or here."""
    coach, seat, seed, lang = map(given.get, ("coach", "seat", "seed", "lang"))
    language = chosen_language(lang)
    chosen = arguments(given, [*agents, coach])
    spec = load_game(chosen["game"], rules=chosen["rules"])
    presenter = presenter_of(spec)
    whole_number("seed", seed or 0, 0)
    whole_number("seat", seat or 0, 0, spec.seats - 1)
    if "terminal" not in given:
        refuse_with("the browser, whose page has a button to save", given, "out")
        return _serve(presenter.site(TableOptions(agents, coach, seat, seed, lang)), given)
    refuse_with("--terminal", given, *_SERVER)
    if len(agents) > 1:
        raise InputError("--terminal takes one opponent")
    spec.notice_unused_rules()
    adviser, console = presenter.coach(coach), Console(presenter.words(language))
    with contextlib.suppress(QuitError), presenter.reporting():
        named = agents[0] if agents else choose_opponent(presenter, console)
        opponent = presenter.usual_opponent if named is None else named
        played = HumanGame.deal(presenter, AgentMenu(spec, [opponent]), [opponent], seed, seat)
        if "out" in given:
            presenter.record(played)  # to refuse a game that has none before it is played
        opening = "" if named else console.words("terminal.usual_opponent", who=opponent)
        Terminal(presenter, played, console, adviser, given.get("out")).run(opening)


@command(
    "duwang replay tests/fixtures/example-turns-01-10.json --web",
    file=argument(Path, "FILE", "A game record."),
    viewer=option(
        str, "Whose cards are shown: a seat, spectator (none) or referee (all, the default)."
    ),
    web=switch("--web", "Step through it in a browser."),
    lang=_LANGUAGE,
    **_SERVER,
    game=option(str, "The game that it is of, as module:name, if that is your own code."),
    content=option(list[Path], "The content that it was played with, if that has code.", "FILE"),
    json=options.AS_JSON,
)
def replay(file: Path, **given: Any) -> None:
    """Narrate a record turn by turn, and check its checkpoints."""
    presenter = presenter_of(_game_of(file, given.get("game"), given.get("content")))
    words = presenter.words(chosen_language(given.get("lang")))
    if "web" in given:
        refuse_with("--web, whose page has its own choice of view", given, "viewer", "json")
        site = presenter.site(TableOptions(language=given.get("lang")))
        with presenter.reporting():
            site.record = site.read_record(file)
        return _serve(site, given)
    refuse_with("a replay without --web", given, *_SERVER)
    title, text, data = presenter.narration(file, _viewer(given.get("viewer", "referee")), words)
    told = f"{title}\n\n{text}" if title else text
    print(json.dumps(data, indent=2) if "json" in given else printable(told), flush=True)


def _game_of(file: Path, name: str | None, content: list[Path] | None) -> GameSpec:
    record = read_mapping(file)
    if not (name := name or game_of_record(record)) and "game" in record:
        raise InputError(
            f"{file} is a record of {shown(record['game'])}, and opening it runs no code; "
            "name that game, as --game module:name"
        )
    try:
        return load_game(name or DEFAULT, content=content)
    except InputError:  # it may need its rules to be made at all
        return load_game(name or DEFAULT, rules=record.get("rules"), content=content)


def _viewer(typed: str) -> Viewer:
    """The record says how many seats there are, so the game checks a seat's number."""
    if (name := folded(typed)).isdecimal() and len(name) < 10:
        return int(name)
    if name not in _ONLOOKERS:
        raise InputError(f"--viewer must be a seat, spectator or referee, not {shown(typed)}")
    return _ONLOOKERS[name]


_POSITION = {
    "hand": option(str, "The cards you hold now.", "CARDS"),
    "opponent_cards": option(int, "How many your opponent holds now."),
    "hp": option(int, "Your HP now; full by default."),
    "opponent_hp": option(int, "Their HP now; full by default."),
    "decision": option(
        str,
        "What you must decide: main (the default), defend, heavy, chain, break, "
        "after_combo, clash, clash_reply, counter, trim, potion, stance_cost or mulligan.",
    ),
    "attack": option(str, "The attack's face-up cards in order, with any breaks.", "CARDS"),
    "discards": option(str, "The other face-up discards.", "CARDS"),
    "stance": switch("--stance", "The player whose turn it is not is in the stance."),
    "potions": option(int, "Potions drunk so far in this turn."),
    "character": option(str, "The one that you play, if the rules have characters.", "NAME"),
}


@tool(
    'duwang advise --hand "S4 H5 D5 SJ C10" --hp 12 --opponent-hp 9 --opponent-cards 6',
    file=argument(Path, "[FILE]", "A position in TOML or JSON. The options override it."),
    **_POSITION,
    coach=option(str, "The shipped agent or checkpoint that advises; master by default."),
    **options.RULES,
)
def advise(file: Path | None = None, **given: Any) -> Result:
    """Advise on a position at a real table of Duwang, where the opponent's cards are unknown."""
    if file is None and not ("hand" in given and "opponent_cards" in given):
        raise InputError("give a position's file, or at least --hand and --opponent-cards")
    position = read_mapping(file) if file else {}
    position |= {name: given.pop(name) for name in _POSITION if name in given}
    return duwang_training.advise(position, **arguments(given, [given.get("coach")]))
