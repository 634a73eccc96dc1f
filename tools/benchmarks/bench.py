"""Times a training step in Ingot and in PyTorch eager, on the same threads."""

import argparse
import json
import os
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import run
from benchmarks.memory import measure_memory
from benchmarks.replicas import measure_replicas
from benchmarks.table import Table
from benchmarks.trainer import Compiler, Trainer
from benchmarks.variants import scratch_folder
from benchmarks.workloads import WORKLOADS

COLUMNS = [
    "Workload  ",
    "GFLOP",
    "Ingot, ms",
    "PyTorch, ms",
    "Speed-up",
    "Peak, GFLOP/s",
    "Ingot, of peak",
    "PyTorch, of peak",
    "Build, s",
]


@dataclass(frozen=True)
class Timing:
    ingot_ms: float
    torch_ms: float
    build_seconds: float
    peak: float


def build_probe(folder: Path) -> Path:
    """A program that prints the FMA peak, in GFLOP/s, of a given number of threads."""
    probe = folder / "fma-peak"
    flags = ["-std=c++20", "-O2", "-march=native", "-mprefer-vector-width=512", "-pthread"]
    run(["clang++-22", *flags, environment.PACKAGE / "FmaPeak.cpp", "-o", probe])
    return probe


def measure(name: str, ingot: Path, python: Path, threads: int, rounds: int) -> Timing:
    """The two take turns, so that a slow spell of the machine falls on both."""
    workload = WORKLOADS[name]
    ours: list[float] = []
    theirs: list[float] = []
    peaks: list[float] = []
    with scratch_folder() as folder:
        data = workload.model.write_data(folder)
        executable = folder / "trainer"
        start = time.perf_counter()
        Compiler(ingot).build(workload.model.file, workload.defines(), executable)
        build_seconds = time.perf_counter() - start
        trainer = Trainer(executable, folder)
        probe = build_probe(folder)
        for _ in range(rounds):
            peaks.append(float(run([probe, threads])))
            steps = trainer.train(workload.steps, ["--threads", threads, "--set", data]).steps
            ours += [step["step_ms"] for step in steps[workload.warm_up_steps :]]
            times = run(
                [python, "-m", "benchmarks.torch_steps", name, "--threads", threads],
                environment.module_variables(),
            )
            theirs += json.loads(times)[workload.warm_up_steps :]
    return Timing(statistics.median(ours), statistics.median(theirs), build_seconds, max(peaks))


def format_timing(name: str, timing: Timing) -> list[str]:
    gflop = WORKLOADS[name].model.flops() / 1e9
    ms_at_peak = 1000 * gflop / timing.peak
    return [
        name,
        f"{gflop:.3g}",
        f"{timing.ingot_ms:.2f}",
        f"{timing.torch_ms:.2f}",
        f"{timing.torch_ms / timing.ingot_ms:.2f}",
        f"{timing.peak:.0f}",
        f"{ms_at_peak / timing.ingot_ms:.0%}",
        f"{ms_at_peak / timing.torch_ms:.0%}",
        f"{timing.build_seconds:.1f}",
    ]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "workloads", nargs="*", metavar="WORKLOAD", help=f"{', '.join(WORKLOADS)} (default: all)"
    )
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all cores"
    )
    parser.add_argument("--rounds", type=int, default=3, help="runs of each side (default: 3)")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--memory",
        action="store_true",
        help="measure 16-bit precision, recomputation and budgets instead; needs no PyTorch",
    )
    mode.add_argument(
        "--replicas",
        action="store_true",
        help="time one one-thread replica against two, beside DDP (default workload: gpt-medium)",
    )
    environment.add_arguments(parser)
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"no workload is named '{name}'; there are {', '.join(WORKLOADS)}")
    if arguments.memory and arguments.workloads:
        parser.error("--memory has workloads of its own")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    ingot = environment.find_ingot(arguments.ingot)
    if arguments.memory:
        measure_memory(Compiler(ingot), arguments.threads, arguments.rounds)
        return
    python = environment.find_torch_python(arguments.python)
    version = run([python, "-c", "import torch; print(torch.__version__)"]).strip()
    if arguments.replicas:
        print(f"1 thread for each replica, PyTorch {version}\n")
        names = arguments.workloads or ["gpt-medium"]
        measure_replicas(Compiler(ingot), python, names, arguments.rounds)
        return
    print(f"{arguments.threads} threads, PyTorch {version}\n")
    table = Table(COLUMNS)
    for name in arguments.workloads or WORKLOADS:
        timing = measure(name, ingot, python, arguments.threads, arguments.rounds)
        table.print_row(format_timing(name, timing))
