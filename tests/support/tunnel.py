"""An HTTP proxy on loopback, through which a made-up host name leads to a local port."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.asked.append((self.path, self.headers.get("Proxy-Authorization")))
        if not (port := self.server.ports.get(self.path)):
            self.send_error(502)
            return
        with socket.create_connection(("127.0.0.1", port)) as far, suppress(ConnectionError):
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while True:
                ready = select.select(list(other), [], [])[0][0]
                if not (piece := ready.recv(1 << 16)):
                    return
                other[ready].sendall(piece)

    def log_message(self, *arguments):
        pass


@contextmanager
def tunnelling(ports):
    """`ports` gives each `host:port` a port on loopback. Any other is refused."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.ports, server.asked = ports, []
        server.place = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
