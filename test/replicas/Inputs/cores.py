"""Runs a job of two replicas, and prints how they use the cores.

Usage: cores.py COMMAND...
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

from disturb import PATIENCE, await_training, descendants, role


def count_reached(pid):
    threads = [int(task.name) for task in Path(f"/proc/{pid}/task").iterdir()]
    return len(set().union(*map(os.sched_getaffinity, threads)))


with subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL) as job:
    try:
        await_training(job)
        found = {role(pid): pid for pid in descendants(job.pid)}
        first, second = found["0"], found["1"]
        print("shared cores:", len(os.sched_getaffinity(first) & os.sched_getaffinity(second)))
        print("cores within reach:", count_reached(first), count_reached(second))
    finally:
        job.send_signal(signal.SIGUSR1)
        job.wait(PATIENCE)
