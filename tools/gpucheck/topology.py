"""The part of the check that holds `topo` against nvidia-smi, and times all-reduce."""

import re
import shutil

from benchmarks.environment import CommandError, run
from gpucheck import settings
from gpucheck.machine import Card, find_obstacle
from gpucheck.report import Report

CASES = ["links", "bandwidth"]


def read_matrix(text: str) -> list[list[str]]:
    """The labels between GPUs, which come first in each row that starts with one's name."""
    rows = [line.split()[1:] for line in text.splitlines() if re.match(r"GPU\d+\s", line)]
    return [row[: len(rows)] for row in rows]


def check_links(report: Report, card: Card) -> bool:
    ours = run([settings.find_executable(settings.PLAIN), "topo"])
    report.add_verbatim(ours)
    if len(read_matrix(ours)) < card.count:
        report.add("", f"FAIL: CUDA sees {card.count} GPUs.")
        return False
    if card.simulated or not shutil.which("nvidia-smi"):
        report.add("", "Not compared with nvidia-smi, which is not here.")
        return True
    theirs = run(["nvidia-smi", "topo", "-m"])
    if read_matrix(ours) == read_matrix(theirs):
        report.add("", "`nvidia-smi topo -m` gives the same matrix.")
        return True
    report.add("", "FAIL: `nvidia-smi topo -m` gives another matrix.", "")
    report.add_verbatim(theirs)
    return False


def measure_bandwidth(report: Report, card: Card) -> bool:
    name = "replicas-4-shard" if card.count >= 4 else "replicas-2"
    if obstacle := find_obstacle(card, settings.VARIANTS[name].replicas):
        report.add("", f"All-reduce was not timed: {obstacle}.")
        return True
    text = run([settings.find_executable(name), "topo", "--measure"])
    report.add("")
    if card.simulated:
        report.add("`topo --measure` ran. Its times are the simulator's, and are left out.")
    else:
        report.add_verbatim(text[text.index("All-reduce") :])
    return True


def check_topology(cases: list[str], report: Report, card: Card) -> bool:
    report.add_heading("Topology")
    passed = True
    for case in cases:
        try:
            passed &= (check_links if case == "links" else measure_bandwidth)(report, card)
        except CommandError as error:
            report.add_verbatim(f"\nFAIL {error}")
            passed = False
    return passed
