"""Kills the command with SIGKILL at seeded moments, and resumes it each time.

    kill.py [--job] COMMAND...

Each run must end with the files of one that was never killed, and no kill may lose more than one
interval between checkpoints. With --job it kills all replicas, whose saves go on in the background
and so may lose two.
"""

import contextlib
import json
import os
import random
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

IS_JOB = sys.argv[1] == "--job"
KILLS, STEPS, INTERVAL = (20, 200, 5) if IS_JOB else (50, 600, 5)
COMMAND = [*sys.argv[1 + IS_JOB :], "--resume", f"--steps={STEPS}", f"--save-every={INTERVAL}"]
# Killed replicas leave their shared memory behind.
for name in "OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory", "TMPDIR":
    os.environ[name] = os.getcwd()
# For each kill, whether it came during a save.
INSIDE: list[bool] = []


def start(folder: Path) -> "subprocess.Popen[bytes]":
    with open("errors.txt", "ab") as errors:
        return subprocess.Popen([*COMMAND, "--out", folder], stdout=errors, stderr=errors)


def family(pid: int) -> list[int]:
    found = [pid]
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                found += family(int(child))
    return found


def kill_all(pid: int) -> None:
    """All are stopped first, so that none sees another die, or starts a child."""
    handles = {}
    while new := [each for each in family(pid) if each not in handles]:
        for each in new:
            handles[each] = None
            with contextlib.suppress(ProcessLookupError):
                handles[each] = os.pidfd_open(each)
                signal.pidfd_send_signal(handles[each], signal.SIGSTOP)
    for handle in filter(None, handles.values()):
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
        select.select([handle], [], [])
        os.close(handle)


def logged_step(folder: Path) -> int:
    log = folder / "metrics.jsonl"
    try:
        return int(re.findall(rb'"step": (\d+),', log.read_bytes()[-1000:])[-1])
    except (FileNotFoundError, IndexError):
        return 0


def saved_step(folder: Path) -> int:
    if not (folder / "checkpoint.ckpt").exists():
        return 0
    content = (folder / "checkpoint.ckpt").read_bytes()
    header = json.loads(content[24:][: int.from_bytes(content[16:24], "little")])
    return int(header["__metadata__"]["batches"])


def contents(folder: Path) -> dict[str, bytes]:
    files = {
        path.name: path.read_bytes() for path in folder.iterdir() if "tfevents" not in path.name
    }
    files["metrics.jsonl"] = re.sub(rb'"\w+_ms": [^,}]*', b"", files["metrics.jsonl"])
    return files


def train_under_fire(folder: Path, kills: int, moments: random.Random) -> int:
    """Finishes a run, and gives the kills that are left."""
    while True:
        # Some kills come while the process starts, and the rest at any point of a later step.
        target = saved_step(folder) + moments.randrange(-4, 16)
        delay = moments.uniform(0, 0.008)
        process = start(folder)
        if kills:
            while process.poll() is None and logged_step(folder) < target:
                time.sleep(0.0005)
            time.sleep(delay)
            if process.returncode is None:
                kill_all(process.pid)
        if process.wait() != -signal.SIGKILL:
            assert process.returncode == 0, Path("errors.txt").read_text()[-2000:]
            return kills
        kills -= 1
        lost = logged_step(folder) - saved_step(folder)
        assert 0 <= lost <= (1 + IS_JOB) * INTERVAL, f"a kill lost {lost} steps"
        INSIDE.append((folder / "ingot.saving").exists())


def main() -> None:
    assert start(Path("whole")).wait() == 0
    expected = contents(Path("whole"))
    moments, kills, runs = random.Random(0), KILLS, 0
    # On a fast disk a run may end first, and another takes the remaining kills.
    while kills:
        runs += 1
        assert runs <= 2 * KILLS, "the runs end before they can be killed"
        folder = Path(f"killed-{runs}")
        kills = train_under_fire(folder, kills, moments)
        found = contents(folder)
        differing = [name for name in found | expected if found.get(name) != expected.get(name)]
        assert not differing, f"{folder} differs in {differing}"
    assert "damaged" not in Path("errors.txt").read_text()
    assert any(INSIDE), "no kill came during a save"
    print(f"{KILLS} kills in {runs} runs, {sum(INSIDE)} of them during a save")


main()
