"""Stand-ins for a language model: functions of a prompt, and a server on loopback."""

import contextlib
import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def moves_in(prompt):
    listed = prompt.rsplit("\n\n", 2)[1].splitlines()[1:]
    return [re.split(": |\uff1a", line.removeprefix("- "))[0] for line in listed]


def first(prompt):
    return f"Move: {moves_in(prompt)[0]}"


def silent(prompt):
    return ""


def any_move(prompt):
    moves = moves_in(prompt)
    return f"I could try {moves[0]}.\nMove: {moves[zlib.crc32(prompt.encode()) % len(moves)]}"


def calls_in(path):
    lines = map(json.loads, Path(path).read_text("utf-8").splitlines())
    return [each for each in lines if "prompt" in each]


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 3}}


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request | {"path": self.path, "headers": self.headers})
            number = len(server.requests)
        status, body = server.answer(request["messages"][0]["content"], number)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        pass  # a client that is killed resets its connections


@contextlib.contextmanager
def model_server():
    """Its `answer(prompt, number)` gives a status and a body. It keeps its `requests`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.lock = [], threading.Lock()
        server.answer = lambda prompt, _: completion(any_move(prompt))
        server.address = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
