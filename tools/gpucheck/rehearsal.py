"""Runs a bundle under the simulator, where it cannot lean on the checkout."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.environment import ROOT
from gpucheck.supervise import list_session

# The first two are sabotaged, and the third must not suffer.
PLANTED = {"repeat": "CRASHED", "resume": "TIMED OUT", "topology": "passed"}
HANG_SECONDS = 8


def list_children(parent: int) -> list[int]:
    listings = Path(f"/proc/{parent}/task").glob("*/children")
    return [int(child) for listing in listings for child in listing.read_text().split()]


def await_child(parent: int, word: str) -> int:
    """The first whose command line has the word."""
    end = time.monotonic() + 60
    while time.monotonic() < end:
        for child in list_children(parent):
            if word in Path(f"/proc/{child}/cmdline").read_text().split("\0"):
                return child
        time.sleep(0.005)
    sys.exit(f"error: no process with '{word}' was started")


def run(
    bundle: Path, python: Path, flags: list[str], meddle: Callable[[int], None] = lambda _: None
) -> int:
    simulator = ROOT / "test/simulator"
    variables = {
        "INGOT_SIM_MACHINE": str(simulator / "machines/nvswitch.txt"),
        **os.environ,
        "PATH": f"{simulator / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    with tempfile.TemporaryDirectory() as folder:
        words = [str(ROOT / "test/cuda-sim"), str(python), "-I", str(shutil.copy(bundle, folder))]
        with subprocess.Popen([*words, *flags], cwd=folder, env=variables) as process:
            meddle(process.pid)
    return process.returncode


def survives_faults(bundle: Path, python: Path) -> bool:
    """Crashes one part, and freezes the trainer of the next, from outside."""
    sessions = []

    def meddle(check: int) -> None:
        for part in ("repeat", "resume"):
            sessions.append(await_child(check, part))
            trainer = await_child(sessions[-1], "train")
            os.kill(trainer, signal.SIGSTOP)
            if part == "repeat":
                os.kill(sessions[-1], signal.SIGSEGV)

    report = bundle.with_name("gpu-rehearsal-planted.md")
    flags = [f"--part={part}" for part in PLANTED]
    status = run(
        bundle, python, [*flags, f"--deadline={HANG_SECONDS}", f"--report={report}"], meddle
    )
    text = report.read_text()
    return (
        status == 1
        and all(f"- {part}: {outcome}" in text for part, outcome in PLANTED.items())
        and not any(is_alive(each) for leader in sessions for each in list_session(leader))
    )


def is_alive(process: int) -> bool:
    """An orphan that nobody has reaped is not."""
    return Path(f"/proc/{process}/exe").exists()


def rehearse(bundle: Path, python: Path, flags: list[str], plants: bool) -> int:
    report = bundle.with_name("gpu-rehearsal.md")
    status = run(bundle, python, [f"--report={report}", *flags])
    if plants and not survives_faults(bundle, python):
        sys.exit("error: the bundle did not survive a planted crash and a planted hang")
    return status
