"""The part of the check that times training steps."""

import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.environment import ROOT, CommandError
from benchmarks.peers import time_torch_steps
from benchmarks.trainer import Trainer
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS, Workload
from gpucheck import layout
from gpucheck.report import Report

PYTORCH_COLUMNS = {
    "PyTorch eager": [],
    "torch.compile": ["--compile=default"],
    "torch.compile, CUDA graphs": ["--compile=reduce-overhead"],
}

ON_HARDWARE = (
    "Mean milliseconds for a step after warming up, in f32 without TF32. Ingot reads each batch "
    "from the host, while PyTorch's data is already on the GPU. torch.compile covers the forward "
    "and backward passes, and PyTorch's optimizer is its fused AdamW."
)
REHEARSED = (
    "Nothing was timed. Tiny workloads ran under the simulator, and in PyTorch on the CPU, where "
    "torch.compile only traces."
)


def choose_workloads(simulated: bool) -> dict[str, Workload]:
    return TINY_WORKLOADS if simulated else GPU_WORKLOADS


def time_ingot(name: str, workload: Workload) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        data = workload.model.write_data(Path(folder))
        trainer = Trainer(ROOT / layout.WORKLOADS / name, Path(folder))
        return [step["step_ms"] for step in trainer.train(workload.steps, ["--set", data]).steps]


def time_pytorch(name: str, flags: list[str]) -> list[float]:
    return time_torch_steps(Path(sys.executable), name, flags, {})


def time_workloads(names: list[str], report: Report, simulated: bool) -> bool:
    """Tells whether every run finished."""
    report.add_heading("Speed")
    report.add(REHEARSED if simulated else ON_HARDWARE, "")
    report.add_row("Workload", "Ingot", *PYTORCH_COLUMNS)
    report.add_row(*["---"] * (2 + len(PYTORCH_COLUMNS)))
    device = "--device=cpu" if simulated else "--device=cuda"
    errors = []

    def make_cell(workload: Workload, measure: Callable[[], list[float]]) -> str:
        try:
            mean = statistics.mean(measure()[workload.warm_up_steps :])
        except CommandError as error:
            errors.append(str(error))
            return "FAIL"
        return "ran" if simulated else f"{mean:.3f}"

    for name in names:
        workload = choose_workloads(simulated)[name]
        sides = [partial(time_ingot, name, workload)]
        sides += [partial(time_pytorch, name, [device, *f]) for f in PYTORCH_COLUMNS.values()]
        report.add_row(name, *(make_cell(workload, side) for side in sides))
    for error in errors:
        report.add_verbatim(f"\n{error}")
    return not errors
