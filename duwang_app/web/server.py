"""The routes, and the server that runs them."""

import contextlib
import json
import mimetypes
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from duwang_app.locales import chosen_language
from duwang_app.web.game_store import GameStore, GoneError
from duwang_app.web.guards import SameSiteOnly, is_everywhere, is_loopback
from duwang_app.web.site import ApiRequest, Site, StaleError
from duwang_env import IllegalMoveError, InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import convert, write_atomically

T = TypeVar("T")

MOST_BYTES, MOST_FILE_BYTES = 4096, 2**19
_USUAL_PORT = 8520


class _TooLargeError(InputError):
    pass


_STATUS: dict[type, int] = {
    GoneError: 404,
    StaleError: 409,
    IllegalMoveError: 409,
    _TooLargeError: 413,
}


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    lang: str = "en"
    viewer: str | None = None
    since: int = 0
    at: int | None = None


async def _body(request: Request, most: int) -> bytes:
    data = b""
    async for chunk in request.stream():
        if len(data := data + chunk) > most:
            raise _TooLargeError(f"a request may hold at most {most} bytes")
    return data


def _read_as_file(data: bytes, read: Callable[[Path], T]) -> T:
    """The command line's own readers take it, so that the page opens whatever they do."""
    with tempfile.TemporaryDirectory() as folder:
        write_atomically(file := Path(folder, "sent"), data, durable=False)
        try:
            return read(file)
        except InputError as error:
            raise InputError(str(error).replace(str(file), "the file")) from None


def _parsed(data: bytes) -> Any:
    try:
        parsed = json.loads(data or b"{}")
        json.dumps(parsed, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not valid JSON: {error}") from None
    return parsed


def _route(
    path: str, method: str, answer: Callable[[str, ApiRequest], Any], *, is_file: bool = False
) -> Route:
    async def endpoint(request: Request) -> Response:
        try:
            query = convert(dict(request.query_params), _Query, "query")
            chosen_language(query.lang)
            whole_number("since", query.since, 0)
            game_id = request.path_params.get("game", "")
            data = await _body(request, MOST_FILE_BYTES if is_file else MOST_BYTES)
            body = data if is_file else _parsed(data)
            asked = ApiRequest(query.lang, query.viewer, query.since, body, query.at)
            # In a thread, so that a slow agent holds up only its own game.
            content, status = await run_in_threadpool(answer, game_id, asked), 200
        except (InputError, ClientDisconnect) as error:
            content, status = {"error": str(error)}, _STATUS.get(type(error), 400)
        return Response(_encoded(content), status, media_type="application/json")

    return Route(f"/api/{path}", endpoint, methods=[method])


def _encoded(content: Any) -> bytes:
    try:
        return msgspec.json.encode(content)
    except UnicodeEncodeError:  # a file's name or a record's title may not be valid text
        return json.dumps(msgspec.to_builtins(content)).encode()


def application(site: Site, bound_to: str) -> SameSiteOnly:
    store = GameStore(site)

    def game_route(method: str, path: str, handle: Callable[[Any, ApiRequest], Any]) -> Route:
        def answer(game_id: str, request: ApiRequest) -> Any:
            with store.open(game_id, saving=method == "POST") as game:
                return handle(game, request)

        return _route(f"games/{{game}}{path}", method, answer)

    def page_route(method: str, path: str, handle: Callable[[ApiRequest], Any]) -> Route:
        return _route(path, method, lambda _, request: handle(request))

    def file_route(path: str, read: Callable[[Path], Any]) -> Route:
        return _route(path, "POST", lambda _, sent: _read_as_file(sent.body, read), is_file=True)

    def unfinished(request: ApiRequest) -> list[dict[str, Any]]:
        # On a network a game may be somebody else's, and its id would show their hand.
        own = convert(request.body, list[str], "list of games")
        return store.unfinished(None if is_loopback(bound_to) else own, request.language)

    # Windows may have been told that .js is plain text, and browsers refuse such modules.
    mimetypes.add_type("text/javascript", ".js")
    routes: list[BaseRoute] = [
        _route("setup", "GET", lambda *_: site.setup()),
        _route("games", "POST", lambda _, asked: {"game": store.add(site.new_game(asked.body))}),
        page_route("POST", "unfinished", unfinished),
        file_route("files/record", lambda file: {"game": store.add(site.read_record(file))}),
        file_route("files/rules", site.read_rules),
        *(page_route(*where, handle) for where, handle in site.page_routes.items()),
        *(game_route(*where, handle) for where, handle in site.routes.items()),
    ]
    if bench := site.workbench:
        routes += [
            page_route(method, path, handle)
            for (method, path), handle in bench.routes(store.add).items()
        ]
        routes.append(Route("/reports/{id}", bench.report))
    routes.append(Mount("/", StaticFiles(directory=site.static, html=True)))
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


def server_for(site: Site, host: str) -> uvicorn.Server:
    app = application(site, host)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False
    )
    return uvicorn.Server(config)


def serve(site: Site, host: str, port: int | None, *, browser: bool) -> None:
    with listen(host, port) as listener:
        site.warm_up()
        shown = "localhost" if is_everywhere(host) else f"[{host}]" if ":" in host else host
        address = f"http://{shown}:{listener.getsockname()[1]}/"
        print(f"The table is at {address} (Ctrl-C stops it)", flush=True)
        if not is_loopback(host):
            print("duwang: anyone who can reach this machine can use it", file=sys.stderr)
        if browser:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with threadpool_limits(1), contextlib.suppress(KeyboardInterrupt):
            server_for(site, host).run([listener])
