"""A set of shards in a bucket, and a model that trains on them."""

import json
import random
import struct
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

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


def compile_model(build: Path, executable: Path, *definitions: str) -> Path:
    flags = [word for definition in definitions for word in ("-D", definition)]
    command = [str(build / "bin/ingot"), "build", str(MODEL), "-o", str(executable), *flags]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return executable


def steps_of(run: Path) -> list[dict[str, Any]]:
    lines = (run / "metrics.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]
