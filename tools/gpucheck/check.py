"""Checks Ingot's results and speed on this machine's GPU, and writes a report."""

import argparse
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from benchmarks.environment import ROOT
from gpucheck import correctness, layout, machine, settings, speed, topology
from gpucheck.report import Report

PARTS = ["conformance", "compare", "settings", "topology", "speed"]
NEED_PYTORCH = {"compare", "speed"}

# Comparisons that would keep the simulator busy for many minutes.
NEED_HARDWARE = ["dropout", "gpt"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 gpu-check.pyz", description=__doc__)
    parser.add_argument(
        "--part", action="append", choices=PARTS, help="run this part; repeatable (default: all)"
    )
    parser.add_argument(
        "--only",
        action="append",
        metavar="GLOB",
        help="run only the cases and workloads that match; repeatable",
    )
    parser.add_argument("--report", type=Path, default="gpu-report.md", help="default: %(default)s")
    return parser.parse_args()


def list_work(part: str, simulated: bool) -> list[str]:
    if part == "speed":
        return list(speed.choose_workloads(simulated))
    if part == "settings":
        return list(settings.VARIANTS)
    if part == "topology":
        return topology.CASES
    folder = ROOT / (layout.RECORDINGS if part == "conformance" else layout.COMPARISONS)
    names = sorted(path.name for path in folder.iterdir())
    return [name for name in names if not (simulated and name in NEED_HARDWARE)]


def choose_work(parts: list[str], globs: list[str], simulated: bool) -> dict[str, list[str]]:
    offered = {part: list_work(part, simulated) for part in parts}
    every = [name for names in offered.values() for name in names]
    for glob in globs:
        if not any(fnmatchcase(name, glob) for name in every):
            sys.exit(f"error: nothing matches '{glob}'; there are {', '.join(every)}")
    chosen = {
        part: [name for name in names if any(fnmatchcase(name, glob) for glob in globs)]
        for part, names in offered.items()
    }
    return {part: names for part, names in chosen.items() if names}


def introduce(report: Report, card: machine.Card, pytorch: str, only: list[str] | None) -> None:
    if card.simulated:
        report.add("# Rehearsal under the simulator", "")
        report.add("No GPU took part. This shows that the bundle works, and no more.", "")
    else:
        report.add(f"# Ingot on {card.name}", "")
    report.add(
        f"- Device: {card.name}, {card.chip}, with a driver for CUDA {card.driver}",
        f"- Visible devices: {card.count}",
        f"- Ingot: {(ROOT / layout.ORIGIN).read_text()}",
        f"- PyTorch: {pytorch}",
        f"- Date: {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )
    if only:
        report.add(f"- Only what matches: `{' '.join(only)}`")
    if card.simulated:
        report.add(f"- Comparisons left out for their size: {', '.join(NEED_HARDWARE)}")


def main() -> None:
    arguments = parse_arguments()
    card = machine.find_card()
    work = choose_work(arguments.part or PARTS, arguments.only or ["*"], card.simulated)
    machine.use_pytorchs_libraries()
    pytorch = machine.find_pytorch_version() if work.keys() & NEED_PYTORCH else "not used"
    try:
        report = Report(arguments.report)
    except OSError as error:
        sys.exit(f"error: cannot write {arguments.report}: {error.strerror}")
    introduce(report, card, pytorch, arguments.only)

    runners: dict[str, Callable[[list[str], Report], bool]] = {
        "conformance": correctness.check_conformance,
        "compare": correctness.compare_with_pytorch,
        "settings": partial(settings.check_settings, card=card),
        "topology": partial(topology.check_topology, card=card),
        "speed": partial(speed.time_workloads, simulated=card.simulated),
    }
    passed = {part: runners[part](names, report) for part, names in work.items()}
    report.add_heading("Outcome under the simulator" if card.simulated else "Outcome")
    for part in PARTS:
        verdict = {True: "passed", False: "FAILED", None: "not run"}[passed.get(part)]
        report.add(f"- {part}: {verdict}")
    sys.exit(0 if all(passed.values()) else 1)
