"""A web server on loopback that hands out one shard of token ids at a time, slowly."""

import contextlib
import http.server
import random
import struct
import threading
import time
from collections.abc import Iterator


class Server(http.server.ThreadingHTTPServer):
    """Every path names the same shard. Requests for its first bytes alone are not delayed."""

    request_queue_size = 64

    def __init__(self, shard: bytes) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.shard = shard
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seconds_per_shard = 0.0
        self._lock = threading.Lock()
        self._busy_until = 0.0

    def wait_turn(self) -> None:
        with self._lock:
            start = max(self._busy_until, time.monotonic())
            done = self._busy_until = start + self.seconds_per_shard
        time.sleep(max(done - time.monotonic(), 0))


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def do_GET(self) -> None:
        size = len(self.server.shard)
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        start, end = int(first), min(int(last) + 1, size) if last else size
        if end == size:
            self.server.wait_turn()
        self.send_response_only(206 if "Range" in self.headers else 200)
        self.send_header("ETag", '"same"')
        self.send_header("Content-Length", str(end - start))
        if "Range" in self.headers:
            self.send_header("Content-Range", f"bytes {start}-{end - 1}/{size}")
        self.end_headers()
        self.wfile.write(self.server.shard[start:end])

    def handle(self) -> None:
        # A run that ends hangs up on the shards that it has asked for ahead.
        with contextlib.suppress(ConnectionError):
            super().handle()


@contextlib.contextmanager
def serve_shards(ids: int) -> Iterator[Server]:
    """Each shard has that many ids below 256, as raw 16-bit numbers."""
    with Server(struct.pack(f"<{ids}H", *random.Random(0).randbytes(ids))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
