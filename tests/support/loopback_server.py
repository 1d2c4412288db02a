"""An HTTP server on loopback whose every answer comes from a function."""

import ssl
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Asked:
    method: str
    path: str
    headers: object
    body: bytes


@dataclass(frozen=True)
class Answer:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    #: Hang up after so many bytes of the body.
    cut: int | None = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body)
        self.server.asked.append(asked)
        if (answer := self.server.answer(asked)) is None:
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer.body[: answer.cut])

    do_POST = do_CONNECT = do_GET

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            # A server of Go's or nginx's answers a TLS greeting at once, and in plain text.
            if self.rfile.peek(1).startswith(b"\x16"):
                self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            else:
                super().handle()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(answer, tls=None):
    """`answer` takes an Asked, and gives an Answer, or None to hang up. It may be replaced."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.asked = answer, []
        server.place = f"127.0.0.1:{server.server_port}"
        server.url = f"{'https' if tls else 'http'}://{server.place}"
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
