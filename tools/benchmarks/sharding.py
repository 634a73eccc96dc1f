"""What `shard = full` saves in memory and costs in time, beside PyTorch's FSDP on Gloo."""

from pathlib import Path

from benchmarks.environment import scratch_folder
from benchmarks.peers import find_torch_version
from benchmarks.replicas import time_torch
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.variants import Variant
from benchmarks.workloads import SHARDED_WORKLOADS


def _measure_peaks(compiler: Compiler, name: str, folder: Path) -> list[str]:
    """Of the largest process, over a run that saves and one that resumes it."""
    peaks = []
    for settings in {"replicas": 1}, {"replicas": 4, "shard": "full"}:
        variant = Variant(compiler, SHARDED_WORKLOADS[name], settings, folder)
        variant.run(threads=1)
        variant.resume(threads=1)
        peaks.append(variant.resident_bytes)
    return [*(f"{peak / 2**20:.0f}" for peak in peaks), f"{peaks[1] / peaks[0]:.3f}"]


def _measure_times(
    compiler: Compiler, python: Path, name: str, folder: Path, rounds: int
) -> list[str]:
    whole, sharded = (
        Variant(compiler, SHARDED_WORKLOADS[name], {"replicas": 2, "shard": shard}, folder)
        for shard in (False, "full")
    )
    theirs = []
    for _ in range(rounds):
        whole.run(threads=1)
        sharded.run(threads=1)
        theirs.append(time_torch(python, name, 2, compiler.cpu, "--fsdp"))
    ours, fsdp = sharded.step_ms, min(theirs)
    return [
        f"{whole.step_ms:.0f}",
        f"{ours:.0f}",
        f"{ours / whole.step_ms:.2f}",
        f"{fsdp:.0f}",
        f"{fsdp / ours:.2f}",
    ]


def measure_sharding(compiler: Compiler, python: Path, names: list[str], rounds: int) -> None:
    print(f"1 thread for each replica, PyTorch {find_torch_version(python)}\n")
    peaks = ["One process, MiB", "Each of 4, MiB", "Ratio"]
    times = ["2 unsharded, ms", "2 sharded, ms", "Ratio", "FSDP, ms", "Speed-up"]
    table = Table(["Workload", *peaks, *times])
    for name in names:
        with scratch_folder() as folder:
            cells = _measure_peaks(compiler, name, folder)
        with scratch_folder() as folder:
            cells += _measure_times(compiler, python, name, folder, rounds)
        table.print_row([name, *cells])
