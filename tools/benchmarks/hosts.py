"""Trains a GPT across network namespaces, over TCP, and reports its traffic and its overlap.

It needs root, iproute2 and Open MPI.
"""

import argparse
import json
import random
import statistics
import string
import tempfile
from pathlib import Path

from benchmarks.environment import BUILD
from benchmarks.network import Network, make_network
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.workloads import Gpt

SHAPE = {"context": 256, "width": 256, "heads": 4, "depth": 6, "batch": 12}
WARM_UP_STEPS = 2
# The backward pass has two of a step's three sets of products.
BACKWARD_SHARE = 2 / 3


class Job:
    def __init__(self, compiler: Compiler, network: Network, folder: Path, shard: bool) -> None:
        self._network = network
        self._folder = folder
        settings = SHAPE | {"replicas": len(network.hosts), "shard": shard}
        compiler.build(Gpt.file, settings, folder / "gpt")
        self.gradient_bytes: int = 4 * compiler.explain(Gpt.file, settings)["parameters"]

    def train(self, steps: int) -> tuple[float, list[int]]:
        """The median step's seconds, and what each host sent in the whole run."""
        out = self._folder / "run"
        flags = f"--overwrite --threads 1 --save-every 0 --stop-after {WARM_UP_STEPS + steps}"
        paths = ["--out", str(out), "--set", f"corpus={self._folder / 'text.txt'}"]
        before = self._network.sent_bytes()
        self._network.mpirun([str(self._folder / "gpt"), "train", *flags.split(), *paths])
        sent = [now - then for now, then in zip(self._network.sent_bytes(), before, strict=True)]
        lines = map(json.loads, (out / "metrics.jsonl").read_text().splitlines())
        times = [line["step_ms"] / 1000 for line in lines if "step_ms" in line]
        return statistics.median(times[WARM_UP_STEPS:]), sent


def measure(job: Job, network: Network, steps: int) -> list[str]:
    count = len(network.hosts)
    # The difference of two runs leaves out starting and saving.
    _, short = job.train(1)
    fast, long = job.train(1 + steps)
    sent = [(more - less) / steps for more, less in zip(long, short, strict=True)]
    ideal = 2 * (count - 1) / count * job.gradient_bytes

    wire = BACKWARD_SHARE * fast
    rate = max(sent) / wire
    with network.slowed(rate):
        slow, _ = job.train(1 + steps)
    return [
        f"{ideal / 1e6:.2f}",
        f"{min(sent) / ideal:.3f} to {max(sent) / ideal:.3f}",
        f"{fast * 1000:.0f}",
        f"{rate * 8 / 1e6:.0f}",
        f"{wire * 1000:.0f}",
        f"{slow * 1000:.0f}",
        f"{1 - (slow - fast) / wire:.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ingot", type=Path, default=BUILD / "bin/ingot")
    parser.add_argument("--hosts", type=int, nargs="+", default=[3, 4], choices=[2, 3, 4, 6])
    parser.add_argument("--steps", type=int, default=10, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()

    traffic = ["Ideal, MB", "Sent over ideal"]
    overlap = ["Step, ms", "Slow link, Mbit/s", "On its wire, ms", "Its step, ms", "Hidden"]
    table = Table(["Hosts", "Shard", *traffic, *overlap])
    with tempfile.TemporaryDirectory(prefix="ingot-hosts-") as name:
        folder = Path(name)
        text = random.Random(0).choices(string.ascii_letters, k=100_000)
        (folder / "text.txt").write_text("".join(text))
        for count in arguments.hosts:
            with make_network(count, folder) as network:
                for shard in (False, True):
                    job = Job(Compiler(arguments.ingot), network, folder, shard)
                    figures = measure(job, network, arguments.steps)
                    table.print_row([str(count), "yes" if shard else "no", *figures])
