"""The part of the check that holds the memory that a run takes against its plan."""

import json
import os
import signal
from collections.abc import Callable

from benchmarks.workloads import GPU_WORKLOADS
from gpucheck.large import Job
from gpucheck.machine import Driver
from gpucheck.session import Session, print_header, print_row

MIB = 1 << 20
# For a context, the kernels that the libraries load, and graphs. The plan leaves them out.
MOST_UNPLANNED = 1024 * MIB


def watch_peak(job: Job, count_free: Callable[[], int]) -> int:
    """The driver counts every process, so the GPU must be otherwise idle."""
    free = [count_free()]
    job.train(steps=6, watch=lambda: free.append(count_free()))
    return free[0] - min(free)


def read_simulated_peak(job: Job) -> int:
    """The simulator shows a process only its own memory, and tells of it at the exit."""
    counts = job.out.with_suffix(".json")
    os.environ["INGOT_SIM_STATS"] = str(counts)
    job.train(steps=2, stop=signal.SIGTERM)
    return int(json.loads(counts.read_text())["peak_bytes"])


def measure(session: Session) -> bool:
    driver = Driver()

    def check(name: str) -> bool:
        job = Job(session, name)
        planned, taken = job.plan["peak_bytes"], watch_peak(job, driver.count_free_bytes)
        job.clear()
        if session.card.simulated:
            taken = read_simulated_peak(job)
        passed: bool = 0.99 * planned <= taken <= planned + MOST_UNPLANNED
        sizes = (f"{size / MIB:,.1f}" for size in (planned, taken, taken - planned))
        print_row(name, *sizes, "ok" if passed else "FAIL")
        return passed

    print("In MiB. The plan leaves out the context and the libraries' own memory, for which")
    print(f"{MOST_UNPLANNED // MIB} are allowed.")
    print_header("Workload", "Planned", "Measured", "Beyond the plan", "Verdict")
    return session.check_each(GPU_WORKLOADS, check)
