"""A proxy on loopback that counts, delays and spoils what a server answers."""

import contextlib
import http.client
import http.server
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from store.seaweed import LOOPBACK


@dataclass
class Exchange:
    """A request and its answer. Header names are in lower case."""

    upstream: int
    target: str
    asked: dict[str, str]
    method: str = "GET"
    content: bytes = b""
    time: float = field(default_factory=time.monotonic)
    status: int = 0
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    # After this many bytes of the body, `meanwhile` runs and the connection is dropped.
    cut: int | None = None
    meanwhile: Callable[[], object] = lambda: None
    sent: int = 0

    def forward(self) -> None:
        """Gets the server's answer, unless there is one."""
        if self.status:
            return
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.upstream, 60)) as server:
            server.request("GET", self.target, headers=self.asked)
            response = server.getresponse()
            self.answer(response.status, response.read())
            headers = {name.lower(): value for name, value in response.getheaders()}
            headers.pop("transfer-encoding", None)
            self.headers |= headers

    def answer(self, status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> None:
        self.status, self.body = status, body
        self.headers = {"content-length": str(len(body))} | (headers or {})


Meddler = Callable[[Exchange], None]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Proxy"

    def do_GET(self) -> None:
        asked = {name.lower(): value for name, value in self.headers.items()}
        content = self.rfile.read(int(asked.get("content-length", 0)))
        exchange = Exchange(self.server.upstream, self.path, asked, self.command, content)
        self.server.prepare(exchange)
        body = exchange.body[: exchange.cut]
        exchange.sent = len(body)
        self.send_response_only(exchange.status)
        for name, value in exchange.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        exchange.meanwhile()
        self.close_connection = exchange.cut is not None or "content-length" not in exchange.headers

    def do_POST(self) -> None:
        self.do_GET()

    def do_PUT(self) -> None:
        self.do_GET()

    def handle(self) -> None:
        # A client may hang up, or refuse the certificate.
        with contextlib.suppress(ConnectionError, ssl.SSLError):
            super().handle()


class Proxy(http.server.ThreadingHTTPServer):
    """Each request meets `arrival`, the delay, the next meddler of `script`, and `always`."""

    request_queue_size = 64

    def __init__(self, upstream: int, certificate: Path | None = None) -> None:
        super().__init__((LOOPBACK, 0), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = context.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.upstream = upstream
        self.url = f"{'https' if certificate else 'http'}://{LOOPBACK}:{self.server_port}"
        self.delay = 0.0
        self.arrival: Meddler = lambda _: None
        self.script: list[Meddler] = []
        self.always: Meddler = lambda _: None
        self.log: list[Exchange] = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def prepare(self, exchange: Exchange) -> None:
        with self.lock:
            self.log.append(exchange)
            meddlers = [self.script.pop(0)] if self.script else []
        self.arrival(exchange)
        time.sleep(self.delay)
        for meddle in [*meddlers, self.always]:
            meddle(exchange)
        exchange.forward()

    def sent(self) -> int:
        """The bytes of all bodies so far, listings too."""
        return sum(exchange.sent for exchange in self.log)

    def close(self) -> None:
        self.shutdown()
        self.server_close()


def untouched(_: Exchange) -> None:
    pass


def cut_after(count: int, meanwhile: Callable[[], object] = lambda: None) -> Meddler:
    def meddle(exchange: Exchange) -> None:
        exchange.cut, exchange.meanwhile = count, meanwhile

    return meddle


def answer(status: int, body: bytes = b"", headers: dict[str, str] | None = None) -> Meddler:
    return lambda exchange: exchange.answer(status, body, headers)


def without(*names: str) -> Meddler:
    """Hides these headers from the server and from the client."""

    def meddle(exchange: Exchange) -> None:
        exchange.asked = {n: v for n, v in exchange.asked.items() if n not in names}
        exchange.forward()
        exchange.headers = {n: v for n, v in exchange.headers.items() if n not in names}

    return meddle
