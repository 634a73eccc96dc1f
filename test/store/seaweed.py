"""A real S3 server on loopback, with authentication on."""

import contextlib
import ctypes
import hashlib
import http.client
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from store.signature import KEY_ID, SECRET, authorization

LOOPBACK = "127.0.0.1"
WEED = Path(__file__).parents[2] / "build/seaweedfs/bin/weed"
PARTS = ("master", "volume", "filer", "s3")
PR_SET_PDEATHSIG = 1


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Seaweed:
    """Its bucket `data` needs the tests' keys, except to read the objects under `public/`."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        owner = {
            "name": "owner",
            "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "List", "Write"],
        }
        anyone = {"name": "anonymous", "actions": ["Read:data/public/*"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [owner, anyone]}))
        flags = [f"{part}.port{kind}" for part in PARTS for kind in ("", ".grpc")]
        self.ports = dict(zip(flags, free_ports(len(flags)), strict=True))
        self.port = self.ports["s3.port"]
        self.log = folder / "log"
        command = [
            *(str(WEED), f"-logdir={folder}", "server", "-s3", f"-dir={folder}"),
            *(f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}", "-master.telemetry=false"),
            *("-master.peers=none", "-master.volumeSizeLimitMB=4096", "-volume.max=32"),
            *("-volume.minFreeSpace=0", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *(f"-{flag}={port}" for flag, port in self.ports.items()),
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env={"HOME": str(folder)},
                stdout=log,
                stderr=log,
                preexec_fn=die_with_parent,
            )

    def await_ready(self) -> None:
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                self.request("PUT", "/data", b"", also_fine=409)
                self.put("ready", b"ready")
                return
            time.sleep(0.1)
        raise RuntimeError(f"SeaweedFS did not start:\n{self.log.read_text()[-4000:]}")

    def request(self, method: str, target: str, body: bytes, also_fine: int = 200) -> None:
        headers = {
            "host": f"{LOOPBACK}:{self.port}",
            "x-amz-content-sha256": hashlib.sha256(body).hexdigest(),
            "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        }
        headers["authorization"] = authorization(method, target, headers, "us-east-1")
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port, 60)) as connection:
            connection.request(method, target, body, headers)
            response = connection.getresponse()
            if response.status not in (200, 204, also_fine):
                raise OSError(f"{method} {target}: {response.status} {response.read()!r}")

    def put(self, key: str, content: bytes) -> None:
        self.request("PUT", "/data/" + quote(key), content)

    def bound_addresses(self) -> set[str]:
        """The local address of each of the server's network sockets, as the kernel spells it."""
        links = set()
        for entry in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                links.add(os.readlink(entry))
        tables = Path("/proc/net").glob("[tu][cd]p*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
        return {row[1].partition(":")[0] for row in rows if f"socket:[{row[9]}]" in links}

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def running(folder: Path) -> Iterator[Seaweed]:
    server = Seaweed(folder)
    try:
        server.await_ready()
        yield server
    finally:
        server.stop()
