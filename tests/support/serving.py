"""A real table server on a free loopback port, in a thread of the test's own process."""

import contextlib
import http.client
import json
import threading

from duwang_app.games.duwang.coach import Coach
from duwang_app.games.duwang.human_game import Roster
from duwang_app.web.game_store import GameStore
from duwang_app.web.server import listen, server_for
from duwang_env.duwang_v0 import Rules


class Client:
    def __init__(self, port, hall):
        self.port, self.hall, self.address = port, hall, f"http://127.0.0.1:{port}/"

    def ask(self, path, body=None, headers=()):
        """The status and the content. Bytes are sent as they are."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET" if body is None else "POST", f"/{path}", data, dict(headers))
            response = connection.getresponse()
            content = response.read()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(content) if is_json else content

    def begin(self, *agents, **wish):
        status, answer = self.ask("api/games", {"agents": agents or ["novice"], **wish})
        assert status == 200, answer
        return f"api/games/{answer['game']}"


@contextlib.contextmanager
def serving(*agents, bound_to="127.0.0.1", **options):
    hall = GameStore(Roster(agents), Coach("champion"), Rules(), **options)
    with listen("127.0.0.1", 0) as listener:
        server = server_for(hall, bound_to)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield Client(listener.getsockname()[1], hall)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
