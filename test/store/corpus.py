"""A set of shards in a bucket, and a model that trains on them."""

import json
import random
import struct
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from store.harness import StoreTest, environment

MODEL = Path(__file__).parent / "Inputs/shards.ingot"
WINDOW = 32


def make_shards(put: Callable[[str, bytes], object], count: int, windows: int) -> int:
    """Makes `count` shards of raw 16-bit ids with `windows` samples each. Returns their size."""
    ids = windows * WINDOW

    def make(index: int) -> None:
        put(f"{index:03}.bin", struct.pack(f"<{ids}H", *random.Random(index).randbytes(ids)))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(make, range(count)))
    return count * ids * 2


def compile_model(build: Path, executable: Path, *definitions: str, model: Path = MODEL) -> Path:
    flags = [word for definition in definitions for word in ("-D", definition)]
    command = [str(build / "bin/ingot"), "build", str(model), "-o", str(executable), *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return executable


def steps_of(run: Path) -> list[dict[str, Any]]:
    lines = (run / "metrics.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


class RunTest(StoreTest):
    """Runs an executable in the test's folder."""

    model: Path

    def call(self, *command: object, status: int = 0, **variables: str) -> str:
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.folder,
            env=environment(self.proxy.url, self.folder) | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def train(self, out: str, data: str, *flags: object, **keywords: object) -> str:
        command = [self.model, "train", "--threads", 1, "--out", out, "--set", f"data={data}"]
        return self.call(*command, "--save-every", 0, *flags, **keywords)

    def weights(self, run: str) -> bytes:
        return (self.folder / run / "weights.safetensors").read_bytes()

    def tensors(self, run: str) -> bytes:
        """The weights less their notes, which say where the data lay."""
        return self.weights(run)[8 + struct.unpack_from("<Q", self.weights(run))[0] :]

    def downloaded(self) -> int:
        """The bytes that the proxy has sent since the last call, listings and heads too."""
        sent = self.proxy.sent()
        self.proxy.log.clear()
        return sent

    def overhead(self) -> int:
        """Listings and heads, which are large only beside shards as small as a test's."""
        return sum(e.sent for e in self.proxy.log if e.sent <= 512 or "range" not in e.asked)
