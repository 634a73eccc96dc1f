"""The parts of the check, in the order that they run. As a program, it runs one."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.environment import CommandError
from benchmarks.workloads import GPU_WORKLOADS
from gpucheck import correctness, kernels, layout, memory, offload, repeats, replicas, small, speed
from gpucheck.machine import Card
from gpucheck.session import ObstacleError, Session, print_verbatim

# The exit statuses of a part. Any other is a crash.
PASSED, FAILED, NOT_RUN = 0, 3, 77


@dataclass(frozen=True)
class Part:
    summary: str
    seconds: int
    """Its deadline."""
    folders: list[str]
    run: Callable[[Session], bool]
    """Tells whether it passed."""


def run_first(session: Session) -> bool:
    verdicts = []
    for half in (partial(small.compare, layout.SMALL), partial(speed.time_steps, "gpt2")):
        try:
            verdicts.append(half(session))
        except ObstacleError as obstacle:
            print(f"\nNot run: {obstacle}.")
    if not verdicts:
        raise ObstacleError("none of its cases can run here")
    return all(verdicts)


PARTS = {
    "first": Part(
        "each kind of kernel and library call, then GPT-2's step",
        170,
        [layout.SMALL, "gpt2"],
        run_first,
    ),
    "speed": Part("GPT-2's step under torch.compile", 420, ["gpt2"], speed.time_pytorch),
    "llama": Part("a Llama of 1.2B", 90, ["llama"], partial(speed.time_steps, "llama")),
    "resnet": Part("ResNet-18", 60, ["resnet18"], partial(speed.time_steps, "resnet18")),
    "kernels": Part(
        "each kernel's time, bytes and FLOPs", 240, [*GPU_WORKLOADS], kernels.time_kernels
    ),
    "memory": Part("measured against planned memory", 120, [*GPU_WORKLOADS], memory.measure),
    "repeat": Part("two runs for the same bits", 120, repeats.WORKLOADS, repeats.run_twice),
    "resume": Part("a kill and a resumption", 120, ["gpt2"], repeats.kill_and_resume),
    "offload": Part(
        "the Llama from the host's memory, for the same bits",
        240,
        [offload.WORKLOAD, layout.OFFLOAD],
        offload.check_offload,
    ),
    "sanitizer": Part("compute-sanitizer", 240, [layout.SMALL], small.sanitize),
    "nccl": Part("NCCL on all GPUs", 180, [layout.REPLICAS, layout.MPI], replicas.check_nccl),
    "topology": Part("`topo` against nvidia-smi", 30, [layout.SMALL], replicas.check_links),
    "settings": Part(
        "accumulation, recomputation, offloading and plain attention",
        60,
        [layout.SETTINGS],
        partial(small.compare, layout.SETTINGS),
    ),
    "conformance": Part(
        "the conformance suite", 420, [layout.RECORDINGS], correctness.check_conformance
    ),
    "compare": Part(
        "every case of tools/compare", 420, [layout.COMPARISONS], correctness.compare_with_pytorch
    ),
}


def main() -> None:
    name, bundle, card, scratch, *globs = sys.argv[1:]
    try:
        passed = PARTS[name].run(
            Session(Path(bundle), Card(**json.loads(card)), globs, Path(scratch))
        )
    except ObstacleError as obstacle:
        print(f"\nNot run: {obstacle}.")
        sys.exit(NOT_RUN)
    except CommandError as error:
        print_verbatim(f"FAIL {error}")
        passed = False
    sys.exit(PASSED if passed else FAILED)


if __name__ == "__main__":
    main()
