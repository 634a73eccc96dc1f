"""Prints what the machine code of CUDA kernels takes: instructions, registers and spills.

It needs no GPU, and fails if a count is over its limit or a kernel spills.
"""

import argparse
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.environment import ROOT, CommandError, find_ingot
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.workloads import GPU_WORKLOADS
from machinecode.kernels import Kernel, assemble

# The 16-bit numbers in one 16-byte load.
VECTOR = 8

ACTIVATION = ROOT / "tools/machinecode/activation.ingot"
# Further layers would only share these kernels.
MODELS: dict[str, tuple[Path, Mapping[str, object]]] = {
    "GPT-2": (ROOT / "models/gpt2.ingot", GPU_WORKLOADS["gpt2"].defines() | {"depth": 3}),
    "Llama": (ROOT / "models/llama.ingot", GPU_WORKLOADS["llama"].defines() | {"depth": 3}),
    "ResNet": (ROOT / "models/resnet.ingot", {"batch": 256}),
    "tanh GELU": (ACTIVATION, {"activation": "tanh_gelu"}),
    "erf GELU": (ACTIVATION, {"activation": "erf_gelu"}),
}


@dataclass(frozen=True)
class Probe:
    """The shortest routine of `model` that holds `pattern`. It reads `inputs` 16-bit tensors."""

    title: str
    model: str
    pattern: str
    inputs: int = 1
    limit: float = math.inf


PROBES = [
    Probe("Loss and its gradient, GPT-2", "GPT-2", "expsum", limit=30),
    Probe("Loss and its gradient, Llama", "Llama", "expsum", limit=30),
    Probe("GELU, tanh form", "tanh GELU", "nn.sigmoid", limit=15),
    Probe("GELU, erf form", "erf GELU", "nn.erf"),
    Probe("SwiGLU", "Llama", "nn.sigmoid", inputs=2),
]


def count_loaded(code: list[str], inputs: int) -> float:
    """The elements of each input that one run of `code` loads."""
    return sum(bool(re.match(r"LDG\S*\.128", text)) for text in code) * VECTOR / inputs


def count_per_element(kernel: Kernel, inputs: int, elements_per_thread: float) -> float:
    """An upper bound. Code outside loops counts as if all of it ran. A kernel has at most two
    walks, one that stores and one that does not, and each counts as its worst loop, since ptxas
    leaves an unrolled loop and one for the rest."""
    walks: dict[bool, float] = {}
    for loop in kernel.loops:
        if loaded := count_loaded(loop, inputs):
            stores = any(text.startswith("STG") for text in loop)
            walks[stores] = max(walks.get(stores, 0), len(loop) / loaded)
        elif len(loop) > 1:
            raise CommandError("a loop has no 16-byte load, so its elements cannot be counted")
    if not walks and count_loaded(kernel.straight, inputs) < elements_per_thread:
        raise CommandError("a kernel has too few loads for its elements, and no loop was found")
    return sum(walks.values()) + len(kernel.straight) / elements_per_thread


def find_routine(routines: str, pattern: str) -> tuple[str, int]:
    """Its name, and the elements of its largest result."""
    every = re.findall(r"nn\.routine \w+ @(\w+)(.*?)nn\.yield ([^\n]*)", routines, re.DOTALL)
    for name, body, results in sorted(every, key=lambda routine: len(routine[1])):
        shapes = re.findall(r"tensor<([\dx]+)xbf16>", results)
        if pattern in body and shapes:
            return name, max(math.prod(map(int, shape.split("x"))) for shape in shapes)
    raise CommandError(f"no routine has {pattern}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chip", default="sm_90", help="(default: %(default)s)")
    parser.add_argument("--ingot", type=Path, help="the compiler (default: build it)")
    options = parser.parse_args()
    compiler = Compiler(find_ingot(options.ingot), f"cuda:{options.chip}")

    @cache
    def stage(model: str, after: str) -> str:
        file, defines = MODELS[model]
        return compiler.print_ir(file, {"precision": "bf16", **defines}, after)

    @cache
    def kernels(model: str) -> dict[str, Kernel]:
        return assemble(stage(model, "assembly"), options.chip)

    faults = []
    table = Table(["Kernel".ljust(28), "Instructions an element", "Limit", "Registers"])
    for probe in PROBES:
        name, elements = find_routine(stage(probe.model, "merge-launches"), probe.pattern)
        grid = re.search(rf"@{name} groups (\d+) lanes (\d+)", stage(probe.model, "emit-kernels"))
        if not grid:
            raise CommandError(f"{probe.title} has no kernel of its own")
        kernel = kernels(probe.model)[name]
        count = count_per_element(kernel, probe.inputs, elements / int(grid[1]) / int(grid[2]))
        limit = f"{probe.limit:g}" if math.isfinite(probe.limit) else "-"
        table.print_row([probe.title, f"{count:.1f}", limit, str(kernel.registers)])
        if count > probe.limit:
            faults.append(f"{probe.title} is over its limit")

    print()
    table = Table(["Model".ljust(9), "Kernels", "Most registers", "Spilled bytes"])
    for model in MODELS:
        every = kernels(model)
        registers = max(kernel.registers for kernel in every.values())
        spilled = sum(kernel.spilled_bytes for kernel in every.values())
        table.print_row([model, str(len(every)), str(registers), str(spilled)])
        faults += [f"{name} of {model} spills" for name in every if every[name].spilled_bytes]
    sys.exit("\n".join(faults) or None)
