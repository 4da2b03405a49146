"""The routes, and the server that runs them."""

import contextlib
import json
import mimetypes
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from duwang_app.games.duwang.human_game import HumanGame
from duwang_app.locales import chosen_language
from duwang_app.web import game_store as games
from duwang_app.web.game_store import GameStore
from duwang_app.web.guards import SameSiteOnly, is_everywhere, is_loopback
from duwang_env import IllegalMoveError, InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import convert

MOST_BYTES = 4096
_USUAL_PORT = 8520


class _TooLargeError(InputError):
    pass


_STATUS: dict[type, int] = {
    games.GoneError: 404,
    games.StaleError: 409,
    IllegalMoveError: 409,
    _TooLargeError: 413,
}


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    lang: str = "en"
    viewer: str | None = None
    since: int = 0


class _Asked(NamedTuple):
    game: str
    query: _Query
    body: Any


async def _body(request: Request) -> Any:
    data = b""
    async for chunk in request.stream():
        if len(data := data + chunk) > MOST_BYTES:
            raise _TooLargeError(f"a request may hold at most {MOST_BYTES} bytes")
    try:
        parsed = json.loads(data or b"{}")
        json.dumps(parsed, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not valid JSON: {error}") from None
    return parsed


def _route(path: str, method: str, answer: Callable[[_Asked], Any]) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            query = convert(dict(request.query_params), _Query, "query")
            chosen_language(query.lang)
            whole_number("since", query.since, 0)
            asked = _Asked(request.path_params.get("game", ""), query, await _body(request))
            # In a thread, so that a slow agent holds up only its own game.
            content, status = await run_in_threadpool(answer, asked), 200
        except (InputError, ClientDisconnect) as error:
            content, status = {"error": str(error)}, _STATUS.get(type(error), 400)
        return Response(_encoded(content), status, media_type="application/json")

    return Route(f"/api/{path}", endpoint, methods=[method])


def _encoded(content: Any) -> bytes:
    try:
        return msgspec.json.encode(content)
    except UnicodeEncodeError:  # a file's name or a record's title may not be valid text
        return json.dumps(msgspec.to_builtins(content)).encode()


def application(hall: GameStore, bound_to: str) -> SameSiteOnly:
    def in_game(path: str, method: str, act: Callable[[HumanGame, _Asked], Any]) -> Route:
        def answer(asked: _Asked) -> Any:
            with hall.open(asked.game) as sitting:
                return act(sitting, asked)

        return _route(f"games/{{game}}{path}", method, answer)

    def state(sitting: HumanGame, asked: _Asked) -> Any:
        viewers: dict[str | None, Any] = {None: None, "0": 0, "1": 1, "referee": "referee"}
        if asked.query.viewer not in viewers:
            raise InputError("viewer must be 0, 1 or referee")
        return games.state(
            sitting, asked.query.lang, viewers[asked.query.viewer], asked.query.since
        )

    def changing(change: Callable[[HumanGame, _Asked], None]) -> Callable[[HumanGame, _Asked], Any]:
        def act(sitting: HumanGame, asked: _Asked) -> Any:
            change(sitting, asked)
            return games.state(sitting, asked.query.lang, None, asked.query.since)

        return act

    def begin(asked: _Asked) -> Any:
        return {"game": hall.begin(convert(asked.body, games.NewGame, "game"))}

    def move(sitting: HumanGame, asked: _Asked) -> None:
        games.play(sitting, convert(asked.body, games.Move, "move"))

    def advice(sitting: HumanGame, asked: _Asked) -> Any:
        return hall.coach.advise(sitting.game.rules, **sitting.observe())

    def record(sitting: HumanGame, asked: _Asked) -> Any:
        sitting.check_over("the record")
        return sitting.record()

    # Windows may have been told that .js is plain text, and browsers refuse such modules.
    mimetypes.add_type("text/javascript", ".js")
    routes = [
        _route("setup", "GET", lambda _: hall.setup()),
        _route("games", "POST", begin),
        in_game("", "GET", state),
        in_game("/moves", "POST", changing(move)),
        in_game("/resign", "POST", changing(lambda sitting, _: sitting.resign())),
        in_game("/coach", "GET", advice),
        in_game("/review", "GET", lambda sitting, _: games.review(sitting, hall.coach)),
        in_game("/record", "GET", record),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return SameSiteOnly(Starlette(routes=routes), bound_to)


def listen(host: str, port: int | None) -> socket.socket:
    """With no port given, the usual one, or any free one if that is taken."""
    if port is None:
        with contextlib.suppress(InputError):
            return listen(host, _USUAL_PORT)
    number = whole_number("port", port or 0, 0, 2**16 - 1)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host or "?", number), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(f"cannot listen on {host!r}, port {number}: {error}") from None
    # Connections inherit this; without it each small reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_for(hall: GameStore, host: str) -> uvicorn.Server:
    app = application(hall, host)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False
    )
    return uvicorn.Server(config)


def serve(hall: GameStore, host: str, port: int | None, *, browser: bool) -> None:
    with listen(host, port) as listener:
        # Compile and load now, so that no first move waits for it.
        HumanGame.dealt([hall.roster.seat("champion"), None], hall.rules, 0)
        shown = "localhost" if is_everywhere(host) else f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{listener.getsockname()[1]}/"
        print(f"The table is at {address} (Ctrl-C stops it)", flush=True)
        if not is_loopback(host):
            print("duwang: anyone who can reach this machine can use it", file=sys.stderr)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with threadpool_limits(1), contextlib.suppress(KeyboardInterrupt):
            server_for(hall, host).run([listener])
