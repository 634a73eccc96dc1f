"""What the store's tests share: one S3 server, and a proxy, a cache and clients for each test."""

import os
import random
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from store.proxy import Proxy
from store.seaweed import LOOPBACK, Seaweed
from store.signature import KEY_ID, SECRET

BUILD = Path(os.environ.get("INGOT_BUILD", Path(__file__).parents[2] / "build"))


class Refusal(Exception):
    """The store's error message."""


def noise(size: int, seed: int = 0) -> bytes:
    return random.Random(seed).randbytes(size)


def environment(endpoint: str, cache: Path) -> dict[str, str]:
    """Holds none of the caller's keys or proxies, and leads any request to `endpoint`."""
    kept = {name: os.environ[name] for name in ("PATH", "ASAN_OPTIONS") if name in os.environ}
    return kept | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": endpoint,
        "HOME": str(cache),
        "INGOT_CACHE": str(cache),
        "all_proxy": endpoint,
        "no_proxy": LOOPBACK,
    }


class Client:
    """A process of Client.cpp."""

    def __init__(self, variables: dict[str, str]) -> None:
        pipe = subprocess.PIPE
        command = [BUILD / "bin/ingot-store-client"]
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=variables, text=True, bufsize=1
        )

    def send(self, *words: object) -> None:
        assert self.process.stdin
        print(*words, sep="\t", file=self.process.stdin)

    def receive(self) -> list[str]:
        assert self.process.stdout
        verdict, _, rest = self.process.stdout.readline().removesuffix("\n").partition(" ")
        if verdict == "error":
            raise Refusal(rest)
        assert verdict == "ok", self.process.communicate()
        return rest.split("\t")

    def ask(self, *words: object) -> list[str]:
        self.send(*words)
        return self.receive()

    def names(self, pattern: object) -> list[str]:
        return [entry.rpartition(" ")[0] for entry in self.ask("find", pattern)]

    def pin(self, index: int = 0, verb: str = "pin") -> bytes:
        return bytes.fromhex(self.ask(verb, index)[0])

    def read(self, pattern: object) -> bytes:
        self.ask("find", pattern)
        return self.pin()

    def convert(self, pattern: object, recipe: str) -> tuple[str, bytes]:
        """Whether the result was "made" or "kept", and the result."""
        self.ask("find", pattern)
        origin, content = self.ask("convert", 0, recipe)
        return origin, bytes.fromhex(content)

    def finish(self) -> str:
        """Returns what it wrote to standard error."""
        _, errors = self.process.communicate(timeout=20)
        assert self.process.returncode == 0, errors
        return errors

    def kill(self) -> None:
        with self.process:
            self.process.kill()


class StoreTest(unittest.TestCase):
    server: Seaweed | None = None
    needs_server = True

    def setUp(self) -> None:
        if self.needs_server and not self.server:
            self.skipTest("SeaweedFS is not installed")
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.proxy = Proxy(self.server.port if self.server else 0)
        self.addCleanup(self.proxy.close)
        # Each test has its own keys, which anyone may read under `web`.
        self.prefix = self._testMethodName
        self.s3 = f"s3://data/{self.prefix}"
        self.web = f"{self.proxy.url}/data/public/{self.prefix}"

    def put(self, name: str, content: bytes) -> bytes:
        assert self.server
        self.server.put(f"{self.prefix}/{name}", content)
        return content

    def publish(self, name: str, content: bytes) -> bytes:
        assert self.server
        self.server.put(f"public/{self.prefix}/{name}", content)
        return content

    def client(self, **variables: str) -> Client:
        client = Client(environment(self.proxy.url, self.folder) | variables)
        self.addCleanup(client.kill)
        return client

    def secure_proxy(self, address: str = LOOPBACK) -> tuple[Proxy, str]:
        """A proxy that speaks https, and the file of its certificate, which is for `address`."""
        certificate = self.folder / f"{address}.pem"
        command = [
            *("openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", "/CN=test"),
            *("-addext", f"subjectAltName=IP:{address}", "-out", str(certificate)),
            *("-keyout", str(certificate.with_suffix(".key"))),
        ]
        subprocess.run(command, check=True, capture_output=True)
        proxy = Proxy(self.proxy.upstream, certificate)
        self.addCleanup(proxy.close)
        return proxy, str(certificate)

    def refusal(self, client: Client, *words: object) -> str:
        with self.assertRaises(Refusal) as caught:
            client.ask(*words)
        return str(caught.exception)

    def entries(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("data/*") if path.name != "ledger")

    def until(self, holds: Callable[[], object]) -> None:
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline, "it never came to hold")
            time.sleep(0.005)
