"""Runs a job that writes to "run", disturbs it once it trains, and prints how it ended.

Usage: disturb.py WHOM SIGNAL [--hold SECONDS] COMMAND...

WHOM is `launcher`, `mpirun`, `all` or a replica's number. With --hold, the disk takes that long
to accept the weights. Only processes that descend from COMMAND are signalled.
"""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

# Only a job that hangs meets this.
PATIENCE = 120


def descendants(pid: int) -> list[int]:
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, listing.read_text().split()):
            found += [child, *descendants(child)]
    return found


def role(pid: int) -> str:
    for entry in Path(f"/proc/{pid}/environ").read_bytes().split(b"\0"):
        if entry.startswith(b"OMPI_COMM_WORLD_RANK="):
            return entry.partition(b"=")[2].decode()
    return "mpirun"


def send(handle: int, number: signal.Signals) -> None:
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(handle, number)


def has_ended(handle: int, patience: float) -> bool:
    return bool(select.select([handle], [], [], patience)[0])


def await_training(job: subprocess.Popen[bytes]) -> None:
    log = Path("run/metrics.jsonl")
    deadline = time.monotonic() + PATIENCE
    while not log.exists() or log.stat().st_size == 0:
        assert job.poll() is None and time.monotonic() < deadline, "the job never trained"
        time.sleep(0.01)


def main() -> None:
    whom, name, *command = sys.argv[1:]
    hold = 0.0
    if command[0] == "--hold":
        hold, command = float(command[1]), command[2:]
    job = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    handles = {"launcher": os.pidfd_open(job.pid)}
    try:
        await_training(job)
        handles |= {role(pid): os.pidfd_open(pid) for pid in descendants(job.pid)}
        draft = Path("run/weights.safetensors.partial")
        if hold:
            os.mkfifo(draft)
        for target in handles if whom == "all" else [whom]:
            send(handles[target], signal.Signals[name])
        if hold:
            time.sleep(hold)
            assert job.poll() is None, "the job did not wait for its weights"
            weights = draft.read_bytes()
        status = job.wait(PATIENCE)
        if hold:
            draft.with_suffix("").unlink()
            draft.with_suffix("").write_bytes(weights)
        # A launcher that was killed has had no chance to wait for the rest.
        left = [
            each
            for each, handle in handles.items()
            if not has_ended(handle, PATIENCE if status < 0 else 0)
        ]
        print(f"status {status}, {len(left)} of {len(handles)} processes left")
    finally:
        for handle in handles.values():
            send(handle, signal.SIGKILL)


if __name__ == "__main__":
    main()
