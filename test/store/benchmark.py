"""Trains from an S3 server on loopback that answers 50 ms late, and counts bytes and waits.

It exits with 1 if a figure misses its bound. tools/bench-store runs it.
"""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from store.corpus import compile_model, make_shards, steps_of
from store.harness import BUILD, environment
from store.proxy import Exchange, Proxy
from store.seaweed import WEED, running

SHARDS, WINDOWS, BATCH = 256, 512, 128


@dataclass
class Run:
    before_first_step: int
    # For each epoch.
    downloaded: list[int]
    waited: list[float]


def train(model: Path, port: int, folder: Path, cap: int) -> Run:
    """A request counts for the step that was under way when it was made."""
    proxy = Proxy(port)
    proxy.delay = 0.05
    log = folder / "run/metrics.jsonl"
    logged: list[tuple[Exchange, int]] = []
    proxy.arrival = lambda each: logged.append((each, log.stat().st_size if log.exists() else 0))
    command = [str(model), "train", "--out", str(log.parent), "--set", "data=s3://data/*.bin"]
    variables = environment(proxy.url, folder) | {"INGOT_CACHE_SIZE": str(cap)}
    subprocess.run(command, env=variables, check=True, stdout=subprocess.DEVNULL)
    proxy.close()

    steps = steps_of(log.parent)
    epoch = len(steps) // 2
    first_epoch = sum(map(len, log.read_bytes().splitlines(keepends=True)[:epoch]))
    early = sum(each.sent for each, size in logged if size < first_epoch)
    epochs = steps[:epoch], steps[epoch:]
    return Run(
        sum(each.sent for each, size in logged if size == 0),
        [early, proxy.sent() - early],
        [sum(s["wait_ms"] for s in part) / sum(s["step_ms"] for s in part) for part in epochs],
    )


def main() -> int:
    if not WEED.exists():
        sys.exit("tools/bench-store: SeaweedFS is missing")
    with tempfile.TemporaryDirectory() as name, running(Path(name) / "server") as server:
        folder = Path(name)
        size = make_shards(server.put, SHARDS, WINDOWS)
        model = compile_model(BUILD, folder / "model", f"rows={BATCH}", "width=64")
        roomy = train(model, server.port, folder / "roomy", 2 * size)
        tight = train(model, server.port, folder / "tight", size // 4)

    figures: list[tuple[str, float, float | None]] = [
        ("all fits: share of epoch 1 spent waiting", roomy.waited[0], None),
        ("all fits: share of epoch 2 spent waiting", roomy.waited[1], 0.02),
        ("all fits: sets downloaded in epoch 1", roomy.downloaded[0] / size, None),
        ("all fits: sets downloaded in epoch 2", roomy.downloaded[1] / size, 0),
        ("a quarter fits: sets downloaded until step 1 ends", tight.before_first_step / size, 0.1),
        ("a quarter fits: sets downloaded in epoch 1", tight.downloaded[0] / size, 1.2),
        ("a quarter fits: sets downloaded in epoch 2", tight.downloaded[1] / size, 1.2),
        ("a quarter fits: share of epoch 2 spent waiting", tight.waited[1], None),
    ]
    print(f"{SHARDS} shards, {size / 2**20:.0f} MiB, in batches of {BATCH}")
    for what, value, bound in figures:
        verdict = "" if bound is None else f"{'within' if value <= bound else 'MISSES'} {bound}"
        print(f"{what:52}{value:8.4f}  {verdict}")
    return any(bound is not None and value > bound for _, value, bound in figures)


if __name__ == "__main__":
    sys.exit(main())
