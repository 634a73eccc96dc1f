"""A model's kernels, as ptxas assembles them and nvdisasm lists them."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.environment import (
    BUILD,
    ROOT,
    CommandError,
    run,
    run_aloud,
    scratch_folder,
)

FUNCTION = re.compile(r"^\.text\.(\w+):$(.*?)(?=^//-|\Z)", re.MULTILINE | re.DOTALL)
LINE = re.compile(r"^(\.L\w+):$|^\s+/\*[0-9a-f]+\*/\s+(?:@\S+ )?(\w.*?) ?;", re.MULTILINE)
USAGE = re.compile(r"properties for (\w+)\n.* (\d+) bytes spill stores.*\n.*Used (\d+) registers")


@dataclass(frozen=True)
class Kernel:
    registers: int
    spilled_bytes: int
    # The bodies of its outermost loops, and all else.
    loops: list[list[str]]
    straight: list[str]


def find_ptxas() -> str:
    """Where the compiler finds it."""
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    return (not home and shutil.which("ptxas")) or f"{home or '/usr/local/cuda'}/bin/ptxas"


def find_nvdisasm() -> Path:
    program = BUILD / "nvdisasm/bin/nvdisasm"
    if not program.exists():
        run_aloud([ROOT / "tools/setup", "sass"])
    return program


def split_loops(listing: str) -> tuple[list[list[str]], list[str]]:
    """A loop is a branch back. Padding is left out, and so are the subroutines after the kernel's
    end, which only unusual numbers reach."""
    code: list[str] = []
    labels: dict[str, int] = {}
    spans: list[range] = []
    for label, instruction in LINE.findall(listing.split("\n$")[0]):
        if label:
            labels[label] = len(code)
        elif not instruction.startswith("NOP"):
            code.append(instruction)
            branch = re.match(r"BRA\b.*\((\.L\w+)\)", instruction)
            if branch and branch[1] in labels:
                start = labels[branch[1]]
                spans = [span for span in spans if span.start < start] + [range(start, len(code))]
    looped = {place for span in spans for place in span}
    straight = [text for place, text in enumerate(code) if place not in looped]
    return [code[span.start : span.stop] for span in spans], straight


def assemble(text: str, chip: str) -> dict[str, Kernel]:
    with scratch_folder() as folder:
        ptx, cubin = folder / "kernels.ptx", folder / "kernels.cubin"
        ptx.write_text(text)
        command = [find_ptxas(), "-v", "--gpu-name", chip, str(ptx), "-o", str(cubin)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise CommandError(done.stderr)
        listings = dict(FUNCTION.findall(run([find_nvdisasm(), "--print-code", cubin])))
    return {
        name: Kernel(int(registers), int(spilled), *split_loops(listings[name]))
        for name, spilled, registers in USAGE.findall(done.stderr)
    }
