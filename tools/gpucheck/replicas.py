"""The parts of the check that concern several GPUs."""

import re
import shutil

from benchmarks.environment import run
from gpucheck import layout, small, speed
from gpucheck.large import Job
from gpucheck.session import Session, print_header, print_row, print_verbatim

# The numbers of replicas for which GPT-2 is built.
TIMED_COUNTS = (1, 2, 4, 8)


def time_scaling(session: Session) -> None:
    print("\nGPT-2, with the same work on each GPU.")
    print_header("GPUs", "ms a step", "Efficiency")
    times = []
    for count in (1, max(count for count in TIMED_COUNTS if count <= session.card.count)):
        times.append(speed.average(speed.measure(Job(session, "gpt2", layout.REPLICAS, count))))
        cells = [f"{times[-1]:.2f}", f"{times[0] / times[-1]:.0%}"]
        print_row(count, *(["-", "-"] if session.card.simulated else cells))


def check_nccl(session: Session) -> bool:
    session.prepare_replicas()
    name = f"replicas-{min(session.card.count, max(TIMED_COUNTS))}"
    passed = small.compare(layout.REPLICAS, session, name)
    text = run([session.unpack(layout.REPLICAS) / name, "topo", "--measure"])
    table = text[text.index("All-reduce") :]
    print_verbatim(table.splitlines()[0] if session.card.simulated else table)
    time_scaling(session)
    return passed


def read_matrix(text: str) -> list[list[str]]:
    """The labels between GPUs, which come first in each row that starts with one's name."""
    rows = [line.split()[1:] for line in text.splitlines() if re.match(r"GPU\d+\s", line)]
    return [row[: len(rows)] for row in rows]


def check_links(session: Session) -> bool:
    session.choose(["links"])
    ours = run([session.unpack(layout.SMALL) / "mlp-f32", "topo"])
    print_verbatim(ours)
    if len(read_matrix(ours)) < session.card.count:
        print(f"FAIL: CUDA sees {session.card.count} GPUs.")
        return False
    if session.card.simulated or not shutil.which("nvidia-smi"):
        print("Not compared with nvidia-smi, which is not here.")
        return True
    theirs = run(["nvidia-smi", "topo", "-m"])
    if read_matrix(ours) == read_matrix(theirs):
        print("`nvidia-smi topo -m` gives the same matrix.")
        return True
    print("FAIL: `nvidia-smi topo -m` gives another matrix.")
    print_verbatim(theirs)
    return False
