"""A real table server on a free loopback port, in a thread of the test's own process."""

import contextlib
import http.client
import json
import os
import tempfile
import threading
from unittest import mock

from duwang_app.plain_presenter import presenter_of
from duwang_app.web.server import listen, server_for
from duwang_app.web.site import TableOptions
from presenting import DUWANG


class Client:
    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}/"

    def ask(self, path, body=None, headers=()):
        """The status and the content. Bytes are sent as they are."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", f"/{path}", data, dict(headers))
            response = connection.getresponse()
            content = response.read()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(content) if is_json else content

    def unfinished(self, *own):
        """The paths of the games that the form would offer."""
        return [f"api/games/{each['game']}" for each in self.ask("api/unfinished", own)[1]]

    def begin(self, *agents, **fields):
        status, answer = self.ask("api/games", {"agents": agents or ["novice"], **fields})
        assert status == 200, answer
        return f"api/games/{answer['game']}"


@contextlib.contextmanager
def serving(*agents, game=None, bound_to="127.0.0.1", games=None, port=0, replay=None, **options):
    """A server starts with no saved games, unless `games` is the folder of an earlier one."""
    site = (presenter_of(game) if game else DUWANG).site(TableOptions(agents, **options))
    site.record = replay and site.read_record(replay)
    with listen("127.0.0.1", port) as listener, tempfile.TemporaryDirectory() as empty:
        with mock.patch.dict(os.environ, DUWANG_GAMES=str(games or empty)):
            server = server_for(site, bound_to)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield Client(listener.getsockname()[1])
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
