"""Times a training step in Ingot and in PyTorch eager, on the same threads."""

import argparse
import json
import os
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import run
from benchmarks.trainer import Compiler, Trainer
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
    # A large model's checkpoints would not fit a /tmp that is held in memory.
    environment.BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=environment.BUILD) as folder:
        data = workload.model.write_data(Path(folder))
        executable = Path(folder) / "trainer"
        start = time.perf_counter()
        Compiler(ingot).build(workload.model.file, workload.defines(), executable)
        build_seconds = time.perf_counter() - start
        trainer = Trainer(executable, Path(folder))
        probe = build_probe(Path(folder))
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


def print_row(cells: list[str]) -> None:
    padded = [cell.rjust(len(title)) for cell, title in zip(cells, COLUMNS, strict=True)]
    padded[0] = cells[0].ljust(len(COLUMNS[0]))
    print(f"| {' | '.join(padded)} |", flush=True)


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
    environment.add_arguments(parser)
    arguments = parser.parse_args()
    for name in arguments.workloads:
        if name not in WORKLOADS:
            parser.error(f"no workload is named '{name}'; there are {', '.join(WORKLOADS)}")
    if min(arguments.threads, arguments.rounds) < 1:
        parser.error("--threads and --rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    ingot = environment.find_ingot(arguments.ingot)
    python = environment.find_torch_python(arguments.python)
    version = run([python, "-c", "import torch; print(torch.__version__)"]).strip()
    print(f"{arguments.threads} threads, PyTorch {version}\n")
    print_row(COLUMNS)
    print_row(["-" * len(title) for title in COLUMNS])
    for name in arguments.workloads or WORKLOADS:
        timing = measure(name, ingot, python, arguments.threads, arguments.rounds)
        print_row(format_timing(name, timing))
