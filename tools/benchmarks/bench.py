"""Times a training step in Ingot, PyTorch eager, torch.compile and JAX, on the same cores."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

from benchmarks import environment
from benchmarks.architectures import ARCHITECTURES
from benchmarks.context import measure_contexts
from benchmarks.machine import CPUS, Machine
from benchmarks.memory import measure_memory
from benchmarks.peers import PEERS
from benchmarks.products import TIMER, measure_products
from benchmarks.replicas import measure_replicas
from benchmarks.sharding import measure_sharding
from benchmarks.skipping import measure_skipping
from benchmarks.steps import Bench, measure_steps
from benchmarks.trainer import Compiler
from benchmarks.twin_runs import score_twins, time_twins
from benchmarks.workloads import CPU_WORKLOADS, REPLICA_WORKLOADS, SHARDED_WORKLOADS

MODES = {
    "products": "time each matrix product of the workloads beside oneDNN and OpenBLAS",
    "context": "measure a GPT's memory at contexts from 512 to 8192",
    "memory": "measure 16-bit precision, recomputation and budgets",
    "replicas": "time one one-thread replica against two, beside DDP (default: gpt-medium)",
    "sharding": f"measure shard = full beside FSDP, on {', '.join(SHARDED_WORKLOADS)}",
    "twins": f"time these workloads beside PyTorch: {', '.join(ARCHITECTURES)}",
    "skipping": "time a window of attention, experts and short lists beside their full forms",
}


def _parse_peers(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    for name in names:
        if name not in PEERS:
            raise argparse.ArgumentTypeError(f"no peer is '{name}'; there are {', '.join(PEERS)}")
    return [name for name in PEERS if name in names]


def _make_parser(cores: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tools/bench", description=__doc__)
    parser.add_argument(
        "workloads",
        nargs="*",
        metavar="WORKLOAD",
        help=f"{', '.join(CPU_WORKLOADS)} (default: all)",
    )
    parser.add_argument("--threads", type=int, default=cores, help="default: all cores")
    parser.add_argument(
        "--rounds", type=int, help="turns of each side (default: 3, or 6 for --products)"
    )
    parser.add_argument(
        "--peers",
        type=_parse_peers,
        default=list(PEERS),
        metavar="PEER,...",
        help=f"some of {','.join(PEERS)}, or none (default: all)",
    )
    parser.add_argument(
        "--cpu", choices=CPUS, default="native", help="the instructions that all sides may use"
    )
    modes = parser.add_argument_group("other measurements").add_mutually_exclusive_group()
    for mode, summary in MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=summary)
    parser.add_argument(
        "--shape",
        action="append",
        default=[],
        help="for --products: one product, such as 768x384x128:NT, or a glob of the workloads'",
    )
    parser.add_argument(
        "--score",
        type=Path,
        metavar="FOLDER",
        help="for --twins: instead train both sides in full, once a round, on the data there",
    )
    environment.add_arguments(parser)
    return parser


def parse_arguments(cores: int) -> argparse.Namespace:
    parser = _make_parser(cores)
    arguments = parser.parse_args()
    if arguments.mode in ("context", "memory", "skipping") and arguments.workloads:
        parser.error(f"--{arguments.mode} has workloads of its own")
    own: dict[str, Iterable[str]] = {
        "replicas": REPLICA_WORKLOADS,
        "sharding": SHARDED_WORKLOADS,
        "twins": ARCHITECTURES,
    }
    known = list(own.get(arguments.mode, CPU_WORKLOADS))
    for name in arguments.workloads:
        if name not in known:
            parser.error(f"no workload is named '{name}'; there are {', '.join(known)}")
    if arguments.shape and arguments.mode != "products":
        parser.error("--shape needs --products")
    if arguments.score and arguments.mode != "twins":
        parser.error("--score needs --twins")
    if arguments.rounds is None:
        arguments.rounds = 6 if arguments.mode == "products" else 3
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not 1 <= arguments.threads <= cores:
        parser.error(f"--threads must be from 1 to {cores}, the number of cores")
    return arguments


def _find_python(given: Path | None, peers: list[str]) -> Path:
    modules = {"jax" if peer == "jax" else "torch" for peer in peers}
    return environment.find_torch_python(given, sorted(modules)) if peers else Path()


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))
    arguments = parse_arguments(len(cores))
    mode, threads, rounds = arguments.mode, arguments.threads, arguments.rounds
    programs = [TIMER] if mode == "products" else []
    compiler = Compiler(environment.find_ingot(arguments.ingot, *programs), cpu=arguments.cpu)
    machine = Machine(threads, arguments.cpu)
    names = arguments.workloads or list(ARCHITECTURES if mode == "twins" else CPU_WORKLOADS)
    if mode == "replicas":
        python = _find_python(arguments.python, ["eager"])
        measure_replicas(compiler, python, arguments.workloads or ["gpt-medium"], rounds)
        return
    if mode == "sharding":
        python = _find_python(arguments.python, ["eager"])
        measure_sharding(compiler, python, arguments.workloads or list(SHARDED_WORKLOADS), rounds)
        return

    # Every side inherits the mask, which is also how JAX chooses its number of threads.
    os.sched_setaffinity(0, cores[:threads])
    if mode == "products":
        measure_products(compiler, machine, names, arguments.shape, rounds)
    elif mode == "context":
        measure_contexts(compiler, threads)
    elif mode == "memory":
        measure_memory(compiler, threads, rounds)
    elif mode == "skipping":
        measure_skipping(compiler, threads, rounds)
    else:
        python = _find_python(arguments.python, arguments.peers)
        bench = Bench(compiler, machine, python, arguments.peers, rounds)
        if arguments.score:
            score_twins(bench, names, arguments.score)
        else:
            (time_twins if mode == "twins" else measure_steps)(bench, names)
