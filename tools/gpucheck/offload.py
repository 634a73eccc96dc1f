"""The part of the check that keeps a model's state in the host's memory."""

from benchmarks.environment import CommandError
from gpucheck import layout, speed
from gpucheck.large import Job, Record
from gpucheck.session import ObstacleError, Session, print_header, print_row

WORKLOAD = "llama"
SETTINGS = ["optimizer", "parameters"]
GIB = 1 << 30


def measure(job: Job) -> list[Record]:
    try:
        steps = job.train(steps=job.workload.steps)
    except CommandError as error:
        if "out of host memory" not in str(error):
            raise
        needed = job.plan["host_bytes"] / GIB
        raise ObstacleError(f"it needs {needed:.1f} GiB on the host") from None
    job.clear()
    return steps[: job.workload.steps]


def check_offload(session: Session) -> bool:
    def show(name: str, job: Job, steps: list[Record], verdict: str) -> None:
        links = job.plan["links"].values()
        waits = sum(each["estimated_ms"] * (1 - each["estimated_hidden"]) for each in links)
        sizes = [job.plan["peak_bytes"], job.plan["host_bytes"], sum(n["bytes"] for n in links)]
        timed = speed.average(steps[job.workload.warm_up_steps :])
        print_row(
            name,
            *(f"{size / GIB:.1f}" for size in sizes),
            f"{job.plan['estimated_step_ms'] + waits:.0f}",
            "-" if session.card.simulated else f"{timed:.0f}",
            verdict,
        )

    def list_bits(steps: list[Record]) -> list[tuple[float, float]]:
        return [(step["loss"], step["grad_norm"]) for step in steps]

    def check(name: str) -> bool:
        job = Job(session, WORKLOAD, layout.OFFLOAD, name)
        steps = measure(job)
        passed = job.plan["host_bytes"] > 0 and list_bits(steps) == list_bits(expected)
        show(name, job, steps, "ok" if passed else "FAIL")
        return passed

    session.choose(SETTINGS)
    whole = Job(session, WORKLOAD)
    expected = measure(whole)
    print("Each step's loss and norm must have the bits of the run that offloads nothing.")
    print("Sizes are plans, in GiB. The estimate assumes PCIe 4.")
    print_header("offload", "Card", "Host", "Copied", "Estimate, ms", "Measured, ms", "Verdict")
    show("none", whole, expected, "-")
    return session.check_each(SETTINGS, check)
