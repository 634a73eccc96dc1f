"""The parts of the check that judge results. Each tells whether it passed."""

import os
import subprocess
import sys

from benchmarks import environment
from benchmarks.environment import ROOT
from gpucheck import layout
from gpucheck.report import Report


def check_conformance(cases: list[str], report: Report) -> bool:
    report.add_heading("Conformance")
    left, failures = cases, 0
    notes: set[str] = set()
    while left:
        # It stops at a failure, after which the cases that are left get a new process.
        done = subprocess.run(
            [ROOT / layout.REPLAY, *left],
            cwd=ROOT / layout.RECORDINGS,
            capture_output=True,
            text=True,
        )
        passed = sum(line.startswith("ok ") for line in done.stdout.splitlines())
        # Such as that the driver refused a cubin, which a pass would otherwise hide.
        lines = done.stderr.splitlines()
        notes.update(line for line in lines if line.startswith("note:"))
        error = "\n".join(line for line in lines if line not in notes)
        if done.returncode != 0 or passed < len(left):
            failures += 1
            culprit = left[min(passed, len(left) - 1)]
            report.add_verbatim(f"FAIL {culprit}, with status {done.returncode}\n{error}\n\n")
        left = left[passed + 1 :]
    report.add(f"{len(cases) - failures} of {len(cases)} compiled graphs conform.")
    report.add(*(f"\n{note}" for note in sorted(notes)))
    return failures == 0


def compare_with_pytorch(cases: list[str], report: Report) -> bool:
    report.add_heading("Losses, gradients and weights")
    report.add("The reference is PyTorch on the CPU, in f32.", "")
    prebuilt = f"--prebuilt={ROOT / layout.COMPARISONS}"
    with subprocess.Popen(
        [sys.executable, "-m", "benchmarks.torch_compare", prebuilt, *cases],
        env={**os.environ, **environment.module_variables()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        for line in process.stdout or []:
            report.add_verbatim(line)
    return process.returncode == 0
