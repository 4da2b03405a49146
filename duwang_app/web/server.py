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
from typing import Any

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from threadpoolctl import threadpool_limits

from duwang_app.human_game import HumanGame
from duwang_app.web.game_store import GameStore, GoneError
from duwang_app.web.guards import SameSiteOnly, is_everywhere, is_loopback
from duwang_app.web.site import ApiRequest, Site, StaleError
from duwang_env import IllegalMoveError, InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import convert, read_mapping, read_text, write_atomically
from duwang_env.core.texts import LANGUAGES
from duwang_training.reports.words import Words

MOST_BYTES, MOST_FILE_BYTES = 4096, 2**19
_USUAL_PORT = 8520
# A report holds its own styles and charts, and no script.
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)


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
    step: int | None = None


async def _body(request: Request, words: Words, *, is_file: bool) -> bytes:
    data, most = b"", MOST_FILE_BYTES if is_file else MOST_BYTES
    async for chunk in request.stream():
        if len(data := data + chunk) > most:
            refusal = words("file.too_large", most=most // 1024)
            raise _TooLargeError(refusal if is_file else f"a request may hold at most {most} bytes")
    return data


def _fields(sent: ApiRequest) -> dict[str, Any]:
    """The command line's own reader takes the file, so that the page opens whatever that does."""
    with tempfile.TemporaryDirectory() as folder:
        write_atomically(file := Path(folder, "sent"), sent.body, durable=False)
        refusal = "file.not_text"
        try:
            refusal = "file.unreadable" if read_text(file).strip() else "file.empty"
            return read_mapping(file)
        except InputError as error:
            cause = str(error).replace(str(file), "the file")
            raise InputError(sent.words(refusal, cause=cause)) from None


def _parsed(data: bytes) -> object:
    try:
        parsed = json.loads(data or b"{}")
        json.dumps(parsed, ensure_ascii=False).encode()  # half a surrogate pair is not text
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request is not valid JSON: {error}") from None
    return parsed


def _route(
    site: Site[Any, Any], method: str, path: str, answer: Callable[[str, ApiRequest], object]
) -> Route:
    is_file = path.startswith("files/")

    async def endpoint(request: Request) -> Response:
        try:
            query = convert(dict(request.query_params), _Query, "query")
            words = site.presenter.words(query.lang)
            whole_number("since", query.since, 0)
            game_id = request.path_params.get("game", "")
            data = await _body(request, words, is_file=is_file)
            body = data if is_file else _parsed(data)
            asked = ApiRequest(words, query.viewer, query.since, body, query.at, query.step)
            # In a thread, so that a slow agent holds up only its own game.
            with site.presenter.reporting():
                content, status = await run_in_threadpool(answer, game_id, asked), 200
        except (InputError, ClientDisconnect) as error:
            content, status = {"error": str(error)}, _STATUS.get(type(error), 400)
        return Response(_encoded(content), status, media_type="application/json")

    return Route(f"/api/{path}", endpoint, methods=[method])


def _encoded(content: object) -> bytes:
    try:
        return msgspec.json.encode(content)
    except UnicodeEncodeError:  # a file's name or a record's title may not be valid text
        return json.dumps(msgspec.to_builtins(content)).encode()


def application(site: Site[Any, Any], bound_to: str) -> SameSiteOnly:
    store = GameStore(site)

    def game_route(
        method: str, path: str, handle: Callable[[HumanGame[Any], ApiRequest], object]
    ) -> Route:
        def answer(game_id: str, request: ApiRequest) -> object:
            with store.open(game_id, saving=method == "POST") as game:
                return handle(game, request)

        return _route(site, method, f"games/{{game}}{path}", answer)

    def page_route(method: str, path: str, handle: Callable[[ApiRequest], object]) -> Route:
        def answer(_: str, request: ApiRequest) -> object:
            found = handle(request)
            return {"game": store.add(found)} if isinstance(found, HumanGame) else found

        return _route(site, method, path, answer)

    def unfinished(request: ApiRequest) -> object:
        # On a network a game may be somebody else's, and its id would show their hand.
        own = convert(request.body, list[str], "list of games")
        return store.unfinished(None if is_loopback(bound_to) else own, request.words)

    def record(sent: ApiRequest) -> HumanGame[Any]:
        fields = _fields(sent)
        try:
            return site.read_record(fields)
        except InputError as error:
            raise InputError(sent.words("file.bad_record", cause=str(error))) from None

    def report(request: Request) -> Response:
        if page := site.workbench and site.workbench.report_page(request.path_params["id"]):
            return FileResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})
        refusals = (site.presenter.words(language)("file.no_report") for language in LANGUAGES)
        return Response("\n".join(refusals), 404, media_type="text/plain")

    # Windows may have been told that .js is plain text, and browsers refuse such modules.
    mimetypes.add_type("text/javascript", ".js")
    routes: list[BaseRoute] = [
        page_route("GET", "setup", lambda _: site.setup()),
        page_route("POST", "games", lambda asked: site.new_game(asked.body)),
        page_route("POST", "unfinished", unfinished),
        page_route("POST", "files/record", record),
        page_route("POST", "files/rules", lambda sent: site.read_rules(_fields(sent), sent.words)),
        *(page_route(*where, handle) for where, handle in site.page_routes.items()),
        *(game_route(*where, handle) for where, handle in site.routes.items()),
        Route("/reports/{id}", report),
        # A page's own files come before those that all pages share.
        Mount(
            "/",
            StaticFiles(directory=site.static, packages=[("duwang_app.web", "static")], html=True),
        ),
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


def server_for(site: Site[Any, Any], host: str) -> uvicorn.Server:
    app = application(site, host)
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", proxy_headers=False
    )
    return uvicorn.Server(config)


def serve(site: Site[Any, Any], host: str, port: int | None, *, browser: bool) -> None:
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
