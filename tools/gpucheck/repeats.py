"""The parts of the check that ask for the same bits again."""

import hashlib

from benchmarks.environment import Command
from gpucheck.large import Job, read_steps
from gpucheck.session import Session

WORKLOADS = ["gpt2", "resnet18"]


def finish(job: Job, last: int, flags: Command = ()) -> tuple[object, ...]:
    """Gives what two equal runs have in common."""
    steps = job.train(["--stop-after", last, *flags])
    with (job.out / "weights.safetensors").open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    job.clear()
    return digest, *((step["step"], step["loss"], step["grad_norm"]) for step in steps)


def judge(what: str, first: tuple[object, ...], second: tuple[object, ...]) -> bool:
    if first == second:
        print(f"- {what}: the weights, and {len(first) - 1} steps' losses and norms, are equal.")
        return True
    differing = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
    print(f"- FAIL {what}: {len(first) - 1} and {len(second) - 1} steps; {differing[:2]}")
    return False


def run_twice(session: Session) -> bool:
    def check(name: str) -> bool:
        job = Job(session, name)
        job.require_disk()
        last = 3 if session.card.simulated else 20
        return judge(name, finish(job, last), finish(job, last))

    return session.check_each(WORKLOADS, check)


def kill_and_resume(session: Session) -> bool:
    session.choose(["gpt2"])
    job = Job(session, "gpt2")
    job.require_disk()
    saved = 10
    job.train(["--save-every", saved], steps=saved + 2)
    killed = len(read_steps(job.out))
    if not (job.out / "checkpoint.ckpt").exists():
        print(f"- FAIL: there is no checkpoint after {killed} steps.")
        return False
    resumed = finish(job, killed + 5, ["--resume"])
    return judge(f"gpt2, killed after step {killed}", resumed, finish(job, killed + 5))
