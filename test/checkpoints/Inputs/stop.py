"""Disturbs a run at a known point, and checks how it ends. Usage: stop.py CASE COMMAND..."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

CASE, *COMMAND = sys.argv[1:]
LOG = Path("run/metrics.jsonl")
ENDLESS = ["--steps=1000000000"]
# Only a run that hangs meets this.
PATIENCE = 120


def wait_for(job, holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert job.poll() is None and time.monotonic() < deadline
        time.sleep(0.005)


def start(*flags, before=(), **streams):
    command = [*before, *COMMAND, "--out=run", *flags]
    job = subprocess.Popen(command, **{"stdout": subprocess.DEVNULL, **streams})
    jobs.append(job)
    wait_for(job, lambda: LOG.exists() and LOG.stat().st_size > 0)
    return job


def goes_on(job):
    size = LOG.stat().st_size
    wait_for(job, lambda: LOG.stat().st_size > size + 100_000)


def saved():
    path = Path("run/checkpoint.ckpt")
    content = path.read_bytes() if path.exists() else b""
    header = content[24:][: int.from_bytes(content[16:24], "little")]
    return int(json.loads(header)["__metadata__"]["batches"]) if header else None


def ends(job, status):
    """It has saved the last step of its log."""
    assert job.wait(PATIENCE) == status, job.returncode
    assert saved() == json.loads(LOG.read_text().splitlines()[-1])["step"]


def nohup():
    job = start(*ENDLESS, before=["nohup"])
    job.send_signal(signal.SIGHUP)
    goes_on(job)
    job.terminate()
    ends(job, -signal.SIGTERM)


def closed():
    """The terminal goes, with all that the run writes to, and then sends its signal."""
    job = start(*ENDLESS, "--validate-every=20", stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    job.stdout.close()
    goes_on(job)
    job.send_signal(signal.SIGHUP)
    ends(job, -signal.SIGHUP)


def clock():
    job = start(*ENDLESS, "--save-minutes=0.002")
    wait_for(job, saved)
    first = saved()
    wait_for(job, lambda: saved() > first)
    assert not list(Path("run").glob("checkpoint-*"))
    job.terminate()
    ends(job, -signal.SIGTERM)


def validating():
    """Its validation would outlast PATIENCE."""
    job = start("--steps=1")
    job.terminate()
    ends(job, -signal.SIGTERM)
    assert "validation" not in LOG.read_text()


def truncated():
    job = start(*ENDLESS)
    os.truncate("x.npy", 0)
    ends(job, 1)


jobs = []
try:
    globals()[CASE]()
finally:
    for each in jobs:
        each.kill()
