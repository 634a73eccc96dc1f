"""Checks `--profile` on three jobs that are slow on purpose, and times what it costs.

It exits with 1 if a figure misses its bound. The slow link needs root, iproute2 and Open MPI.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.environment import PACKAGE, Command, find_ingot, run
from benchmarks.network import make_network
from benchmarks.slow_store import serve_shards
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.workloads import WORKLOADS, Gpt

SHARD_MODEL = PACKAGE / "shards.ingot"
QUIET: Command = ["--overwrite", "--validate-every", 0, "--save-every", 0]
MOST_ERROR = 0.10
MOST_OVERHEAD = 0.05

Profile = dict[str, Any]


class Bench:
    def __init__(self, compiler: Compiler, folder: Path) -> None:
        self._compiler = compiler
        self._folder = folder
        self._model = folder / "model"
        self._out = folder / "run"
        self._table = Table([f"{'Check':58}", "     Expected", "        Found", "Holds"])
        self.verdicts: list[str] = []
        self.failed = False

    def _report(self, check: str, expected: str, found: str, holds: bool) -> None:
        self._table.print_row([check, expected, found, "yes" if holds else "NO"])
        self.failed |= not holds

    def _check_verdict(self, job: str, profile: Profile, kind: str) -> None:
        found = profile["verdict"]["kind"]
        self._report(f"{job}: verdict", kind, found, found == kind)
        self.verdicts.append(f"{job}: {profile['verdict']['text']}")

    def _check_delay(self, job: str, injected: float, found: float) -> None:
        error = found / injected - 1
        check = f"{job}: the delay, ms a step (off by {error:+.1%})"
        self._report(check, f"{injected:.1f}", f"{found:.1f}", abs(error) <= MOST_ERROR)

    def _command(self, data: str, steps: int, *flags: str | int) -> Command:
        settings: Command = ["--out", self._out, "--set", data, "--stop-after", steps]
        return [self._model, "train", *settings, *QUIET, *flags]

    def _profile(self) -> Profile:
        profile: Profile = json.loads((self._out / "profile.json").read_text())
        return profile

    def storage(self) -> None:
        """A step reads one shard, so the server's pace less the step's own time is the delay."""
        steps, rows, pace_ms = 150, 128, 120
        self._compiler.build(SHARD_MODEL, {"batch": rows}, self._model)
        profiles = []
        with serve_shards(rows * 32 + 1) as server:
            command = self._command(f"data={server.url}/[000-399].bin", steps, "--profile")
            # The second run finds the cache full, and the third an empty one.
            for cache, pace in ("full", 0), ("full", 0), ("empty", pace_ms):
                server.seconds_per_shard = pace / 1000
                run(command, {"INGOT_CACHE": str(self._folder / cache), "no_proxy": "*"})
                profiles.append(self._profile())
        _, fast, slow = profiles
        self._check_verdict("Slow storage", slow, "data")
        self._check_delay(
            "Slow storage", pace_ms - fast["step_ms"], slow["data_ms"] - fast["data_ms"]
        )

    def compute(self) -> None:
        workload = WORKLOADS["gpt-medium"]
        self._compiler.build(Gpt.file, workload.defines(), self._model)
        run(self._command(workload.model.write_data(self._folder), 8, "--profile"))
        self._check_verdict("Heavy compute", self._profile(), "compute")

    def link(self) -> None:
        """Each of two hosts sends the whole gradient once a step."""
        steps, wire_ms = 14, 1000
        self._compiler.build(Gpt.file, {"replicas": 2}, self._model)
        gradient_bytes = 4 * self._compiler.explain(Gpt.file, {})["parameters"]
        flags: Command = ["--profile", "--threads", 1]
        command = [*map(str, [*self._command(Gpt().write_data(self._folder), steps), *flags])]
        with make_network(2, self._folder) as network:
            network.mpirun(command)
            fast = self._profile()
            with network.slowed(gradient_bytes / wire_ms * 1000):
                network.mpirun(command)
        slow = self._profile()
        self._check_verdict("Slow link", slow, "communication")
        self._check_delay("Slow link", wire_ms, slow["communication_ms"] - fast["communication_ms"])

    def overhead(self) -> None:
        """Whole runs, so measuring the ceiling and writing the trace count too."""
        steps, rounds = 1000, 3
        self._compiler.build(Gpt.file, WORKLOADS["gpt-small"].defines(), self._model)
        command = self._command(Gpt().write_data(self._folder), steps)

        def seconds(*flags: str) -> float:
            start = time.monotonic()
            run([*command, *flags])
            return time.monotonic() - start

        times = [(seconds(), seconds("--profile")) for _ in range(rounds)]
        plain, profiled = map(min, zip(*times, strict=True))
        cost = profiled / plain - 1
        check = f"gpt-small: cost over {steps} steps ({plain:.2f} s, {profiled:.2f} s)"
        self._report(check, f"under {MOST_OVERHEAD:.0%}", f"{cost:+.1%}", cost < MOST_OVERHEAD)


PARTS: dict[str, Callable[[Bench], None]] = {
    "storage": Bench.storage,
    "compute": Bench.compute,
    "link": Bench.link,
    "overhead": Bench.overhead,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", type=Path, help="the compiler (default: build it)")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()

    compiler = Compiler(find_ingot(arguments.ingot))
    with tempfile.TemporaryDirectory(prefix="ingot-profile-") as name:
        bench = Bench(compiler, Path(name))
        for part in arguments.only:
            PARTS[part](bench)
    print("", *bench.verdicts, sep="\n")
    raise SystemExit(bench.failed)
