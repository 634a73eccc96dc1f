"""One replica against two, with a thread each, in Ingot and in PyTorch's DDP on Gloo."""

import statistics
from pathlib import Path

from benchmarks import environment
from benchmarks.machine import Machine
from benchmarks.peers import find_torch_version, time_torch_steps
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.variants import Variant
from benchmarks.workloads import REPLICA_WORKLOADS

COUNTS = (1, 2)


def time_torch(python: Path, name: str, replicas: int, cpu: str, *others: str) -> float:
    flags: environment.Command = ["--threads", 1, "--replicas", replicas, *others]
    times = time_torch_steps(python, name, flags, Machine(1, cpu).peer_variables())
    return statistics.median(times[REPLICA_WORKLOADS[name].warm_up_steps :])


def measure_replicas(compiler: Compiler, python: Path, names: list[str], rounds: int) -> None:
    """The batch stays the same, so a step's time stands for throughput."""
    print(f"1 thread for each replica, PyTorch {find_torch_version(python)}\n")
    titles = ["Ingot, ms", "Its scaling", "PyTorch, ms", "Its scaling", "Speed-up"]
    table = Table(["Workload  ", "Replicas", *titles])
    for name in names:
        with environment.scratch_folder() as folder:
            workload = REPLICA_WORKLOADS[name]
            ours = {n: Variant(compiler, workload, {"replicas": n}, folder) for n in COUNTS}
            times: dict[int, list[float]] = {n: [] for n in COUNTS}
            for _ in range(rounds):
                for count in COUNTS:
                    ours[count].run(threads=1)
                    times[count].append(time_torch(python, name, count, compiler.cpu))
        theirs = {count: min(each) for count, each in times.items()}
        for count in COUNTS:
            table.print_row(
                [
                    name,
                    str(count),
                    f"{ours[count].step_ms:.1f}",
                    f"{ours[1].step_ms / ours[count].step_ms:.2f}",
                    f"{theirs[count]:.1f}",
                    f"{theirs[1] / theirs[count]:.2f}",
                    f"{theirs[count] / ours[count].step_ms:.2f}",
                ]
            )
