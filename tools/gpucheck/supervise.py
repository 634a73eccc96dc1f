"""Runs a command that may crash or hang, and shows its lines as they come."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path


def list_session(leader: int) -> list[int]:
    """mpirun leaves the process group of the trainer that starts it, but not its session."""
    members = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(entry.name)) == leader:
                members.append(int(entry.name))
    return members


def supervise(
    command: Sequence[str],
    variables: Mapping[str, str],
    seconds: float,
    show: Callable[[str], None],
) -> int | None:
    """Gives the exit status, or None once the time is up. It kills all that the command started."""
    end = time.monotonic() + seconds
    process = subprocess.Popen(
        command,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    pipe, pending = process.stdout.fileno(), b""
    try:
        while time.monotonic() < end:
            # Asked first, so that all that it wrote is read. A child may hold the pipe open.
            status = process.poll()
            if select.select([pipe], [], [], 0.1)[0] and (chunk := os.read(pipe, 1 << 16)):
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    show(line.decode(errors="replace"))
            elif status is not None:
                return status
            else:
                time.sleep(0.01)
        return None
    finally:
        if pending:
            show(pending.decode(errors="replace"))
        for member in list_session(process.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(member, signal.SIGKILL)
        # A process that is stuck in the driver may never die.
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.stdout.close()
