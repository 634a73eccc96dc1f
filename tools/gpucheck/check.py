"""Checks Ingot's results and speed on this machine's GPU, and writes a report."""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import ROOT
from gpucheck import layout, machine
from gpucheck.parts import FAILED, NOT_RUN, PARTS, PASSED
from gpucheck.supervise import supervise

OUTCOMES = {PASSED: "passed", FAILED: "FAILED", NOT_RUN: "not run", None: "TIMED OUT"}


class Report:
    """Saves and prints each line at once, so that a run that is cut short leaves what it found."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.write_text("")

    def add(self, *lines: str) -> None:
        text = "".join(f"{line}\n" for line in lines)
        with self._path.open("a") as file:
            file.write(text)
        print(text, end="", flush=True)


def parse_arguments(offered: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gpu-check.pyz",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="parts, with their deadlines:\n"
        + "\n".join(f"  {n:12}{PARTS[n].seconds:4} s  {PARTS[n].summary}" for n in offered),
    )
    parser.add_argument(
        "--part",
        action="append",
        choices=offered,
        metavar="NAME",
        help="run this part; repeatable (default: all)",
    )
    parser.add_argument(
        "--only",
        action="append",
        metavar="GLOB",
        help="run only the cases and workloads that match; repeatable",
    )
    parser.add_argument("--deadline", type=float, metavar="SECONDS", help="for each part")
    parser.add_argument("--report", type=Path, default="gpu-report.md", help="default: %(default)s")
    return parser.parse_args()


def run_module(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-B", "-u", "-m", module, *arguments]


def find_card(variables: dict[str, str]) -> str:
    """In a process of its own, since a broken driver may hang, and a context takes memory."""
    lines: list[str] = []
    status = supervise(run_module("gpucheck.machine"), variables, 60, lines.append)
    if status != 0:
        sys.exit("error: " + ("\n".join(lines) or "the NVIDIA driver does not answer"))
    return lines[-1]


def introduce(report: Report, card: machine.Card, only: list[str] | None) -> None:
    if card.simulated:
        report.add("# Rehearsal under the simulator", "")
        report.add("No GPU took part, the workloads are tiny, and nothing was timed.", "")
    else:
        report.add(f"# Ingot on {card.name}", "")
    report.add(
        f"- Device: {card.name}, {card.chip}, with a driver for CUDA {card.driver}",
        f"- Visible devices: {card.count}; the first has {card.free_bytes / 2**30:.1f} GiB free",
        f"- Ingot: {(ROOT / layout.ORIGIN).read_text()}",
        f"- Date: {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )
    if only:
        report.add(f"- Only what matches: `{' '.join(only)}`")


def describe_outcome(status: int | None) -> str:
    if status is not None and status < 0:
        return f"CRASHED ({signal.strsignal(-status)})"
    return OUTCOMES.get(status, f"CRASHED (status {status})")


def main(bundle: Path) -> None:
    folders = set((ROOT / layout.FOLDERS).read_text().split())
    offered = [name for name, part in PARTS.items() if folders.issuperset(part.folders)]
    arguments = parse_arguments(offered)
    libraries = environment.library_folders() + machine.find_wheel_libraries()
    variables = {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT / "tools"), os.getenv("PYTHONPATH")])),
        "LD_LIBRARY_PATH": os.pathsep.join(libraries),
    }
    card = find_card(variables)
    try:
        report = Report(arguments.report)
    except OSError as error:
        sys.exit(f"error: cannot write {arguments.report}: {error.strerror}")
    introduce(report, machine.Card(**json.loads(card)), arguments.only)

    statuses = {}
    for name in dict.fromkeys(arguments.part or offered):
        report.add("", f"## {name}: {PARTS[name].summary}", "")
        start = time.monotonic()
        with tempfile.TemporaryDirectory(dir=ROOT, ignore_cleanup_errors=True) as scratch:
            words = [name, str(bundle), card, scratch, *(arguments.only or ["*"])]
            seconds = arguments.deadline or PARTS[name].seconds
            status = supervise(run_module("gpucheck.parts", *words), variables, seconds, report.add)
        statuses[name] = status
        report.add("", f"{name}: {describe_outcome(status)}, in {time.monotonic() - start:.0f} s")
    report.add("", "## Outcome", "")
    report.add(*(f"- {name}: {describe_outcome(status)}" for name, status in statuses.items()))
    sys.exit(0 if set(statuses.values()) - {NOT_RUN} == {PASSED} else 1)
