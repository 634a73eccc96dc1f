"""Runs a workload at its full size or, under the simulator, at a tiny one."""

import json
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.environment import Command, CommandError
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS, Llama
from gpucheck.session import ObstacleError, Session, print_verbatim
from gpucheck.small import find_refusals

# A line of metrics.jsonl.
Record = dict[str, Any]


def name_executable(workload: str, tiny: bool, variant: object = 1) -> str:
    """The variant is a number of replicas, or what is offloaded."""
    return f"{workload}-{'tiny' if tiny else 'full'}-{variant}"


def read_steps(folder: Path) -> list[Record]:
    log = folder / "metrics.jsonl"
    whole_lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [record for record in map(json.loads, whole_lines) if "validation" not in record]


def run_until(
    command: Command, out: Path, steps: int | None, stop: signal.Signals, watch: Callable[[], None]
) -> list[Record]:
    """Sends `stop` once so many steps are logged. With no number, the run must end well."""
    output = out.with_suffix(".log")
    with (
        output.open("w") as file,
        subprocess.Popen(
            [str(word) for word in [*command, "--out", out]], stdout=file, stderr=file
        ) as process,
    ):
        while (status := process.poll()) is None:
            watch()
            if steps is not None and len(read_steps(out)) >= steps:
                process.send_signal(stop)
                break
            time.sleep(0.02)
    printed = output.read_text(errors="replace")
    if status or (status == 0 and steps is not None):
        raise CommandError(f"it ended early, with status {status}\n{printed}")
    if refusals := find_refusals(printed):
        print_verbatim(refusals)
    return read_steps(out)


class Job:
    def __init__(self, session: Session, name: str, folder: str = "", variant: object = 1) -> None:
        """`folder` holds the executable, if the workload's own does not."""
        tiny = session.card.simulated
        self.workload = (TINY_WORKLOADS if tiny else GPU_WORKLOADS)[name]
        self.executable = session.unpack(folder or name) / name_executable(name, tiny, variant)
        self.plan: dict[str, Any] = json.loads(self.executable.with_suffix(".json").read_text())
        if self.plan["peak_bytes"] > session.card.free_bytes:
            raise ObstacleError(f"it needs {self.plan['peak_bytes'] / 2**30:.1f} GiB on the GPU")
        model, self._scratch = self.workload.model, session.scratch
        write = model.write_tokens if isinstance(model, Llama) else model.write_data
        self._data = write(session.scratch)
        self.out = session.scratch / name

    def require_disk(self) -> None:
        """For a run that saves: two checkpoints under AdamW, and two files of weights."""
        needed = 4 * (2 * 3 + 2) * self.plan["parameters"]
        if shutil.disk_usage(self._scratch).free < needed:
            raise ObstacleError(f"it needs {needed / 2**30:.1f} GiB of disk in TMPDIR")

    def train(
        self,
        flags: Command = (),
        steps: int | None = None,
        stop: signal.Signals = signal.SIGKILL,
        watch: Callable[[], None] = lambda: None,
    ) -> list[Record]:
        """The flags must stop it, unless `steps` is given. A run that is killed saves nothing."""
        command: Command = [self.executable, "train", "--set", self._data, "--keep", 1]
        saving: Command = [] if "--save-every" in flags else ["--save-every", 0]
        length: Command = ["--steps", 1000, "--validate-every", 0, *saving]
        return run_until([*command, *length, *flags], self.out, steps, stop, watch)

    def clear(self) -> None:
        shutil.rmtree(self.out)
