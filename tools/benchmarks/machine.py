"""The threads and instructions that every side of a comparison gets."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import run

# The values of `--cpu`: those to which the peers can be held too.
CPUS = ("native", "avx2")


def _read_cpuinfo(key: str) -> str:
    found = re.search(rf"^{key}\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else ""


@dataclass(frozen=True)
class Machine:
    threads: int
    cpu: str

    def __str__(self) -> str:
        held = "" if self.cpu == "native" else f", held to {self.cpu.upper()}"
        return f"{self.threads} threads of {_read_cpuinfo('model name') or 'this processor'}{held}"

    def has(self, feature: str) -> bool:
        if self.cpu == "avx2" and feature.startswith("avx512"):
            return False
        return feature in _read_cpuinfo("flags").split()

    def peer_variables(self) -> dict[str, str]:
        counts = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
        variables = dict.fromkeys(counts, str(self.threads))
        if self.cpu == "avx2":
            variables |= {
                "ATEN_CPU_CAPABILITY": "avx2",
                "MKL_ENABLE_INSTRUCTIONS": "AVX2",
                "ONEDNN_MAX_CPU_ISA": "AVX2",
                "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
            }
        return variables


class PeakProbe:
    """Measures the FMA peak, in GFLOP/s."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        self._command: environment.Command = [folder / "fma-peak", machine.threads]
        flags = ["-std=c++20", "-O2", "-march=native", "-mprefer-vector-width=512", "-pthread"]
        flags += ["-mno-avx512f"] if machine.cpu == "avx2" else []
        run(["clang++-22", *flags, environment.PACKAGE / "FmaPeak.cpp", "-o", self._command[0]])

    def measure(self) -> float:
        return float(run(self._command))
