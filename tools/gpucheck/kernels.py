"""The part of the check that gives each kernel's time beside its bytes and FLOPs."""

import json
from collections import defaultdict
from pathlib import Path

from benchmarks.workloads import GPU_WORKLOADS
from gpucheck.large import Job
from gpucheck.session import Session, print_header, print_row

# The profiler times each command in step 5, and in every 64th from there.
FIRST_TIMED, PERIOD = 5, 64


def time_kernels(session: Session) -> bool:
    simulated = session.card.simulated
    timed_steps = 1 if simulated else 2

    def show(name: str) -> bool:
        job = Job(session, name)
        job.require_disk()
        job.train(["--profile", "--stop-after", FIRST_TIMED + PERIOD * (timed_steps - 1)])
        ceiling = json.loads((job.out / "profile.json").read_text())["ceiling"]
        events = json.loads((job.out / "trace.json").read_text())["traceEvents"]
        job.clear()

        # Equal layers run the same kernel, from one line and with the same work.
        times: dict[tuple[str, str, float, float], list[float]] = defaultdict(list)
        for event in events:
            if "flops" in (work := event["args"] or {}):
                place, phase = Path(work["location"]).name, event["name"].split()[-1]
                times[place, phase, work["flops"], work["bytes"]].append(event["dur"])
        print(f"\n### {name}")
        if not simulated:
            print(f"\nThe card's ceilings: {ceiling['gflops'] / 1e3:.0f} TFLOP/s, ", end="")
            print(f"{ceiling['gb_per_s']:.0f} GB/s. Each time includes an event's.")
        titles = ["ms a step", "us each", "TFLOP/s", "GB/s"]
        print_header("Line", "Phase", "Launches", "MFLOP each", "MB each", *titles)
        for (place, phase, flops, size), each in sorted(times.items(), key=lambda i: -sum(i[1])):
            us = sum(each) / len(each)
            rates = [sum(each) / timed_steps / 1e3, us, flops / us / 1e6, size / us / 1e3]
            cells = ["-" if simulated else f"{rate:.4g}" for rate in rates]
            launches = f"{len(each) / timed_steps:g}"
            print_row(place, phase, launches, f"{flops / 1e6:,.1f}", f"{size / 1e6:,.2f}", *cells)
        return bool(times)

    # The Llama is last, since it saves for longest.
    return session.check_each(sorted(GPU_WORKLOADS, key="llama".__eq__), show)
