"""Every matrix product of the workloads, in Ingot, oneDNN and OpenBLAS."""

import math
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import CommandError, run, run_aloud, scratch_folder
from benchmarks.machine import Machine
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.worker import Worker
from benchmarks.workloads import CPU_WORKLOADS

TIMER = "product-timer"
# Debian 12's are from 2022, and know no later processor.
CONDA_PACKAGES = ["onednn=3.13.4=omp*", "libopenblas=0.3.34=pthreads*"]
SIDES = ("Ingot", "oneDNN", "OpenBLAS")
TURN_SECONDS = 0.025
CLOSE = 0.95

Seconds = dict[str, float]


@dataclass(frozen=True)
class Product:
    """[m, k] times [k, n], `batches` times. A transposed operand is stored by columns."""

    batches: int
    m: int
    n: int
    k: int
    transposed_lhs: int
    transposed_rhs: int

    def __str__(self) -> str:
        sizes = f"{self.m}x{self.n}x{self.k}"
        layouts = "NT"[self.transposed_lhs] + "NT"[self.transposed_rhs]
        return f"{sizes}:{layouts}" if self.batches == 1 else f"{self.batches}x{sizes}:{layouts}"

    @property
    def gflop(self) -> float:
        return 2 * self.batches * self.m * self.n * self.k / 1e9


def parse_product(text: str) -> Product | None:
    size = r"([1-9]\d*)"
    found = re.fullmatch(rf"(?:{size}x)?{size}x{size}x{size}:([NT])([NT])", text)
    if not found:
        return None
    *sizes, lhs, rhs = found.groups("1")
    return Product(*[*map(int, sizes), "NT".index(lhs), "NT".index(rhs)])


def list_products(compiler: Compiler, name: str) -> Counter[Product]:
    """Those of one step. Attention has a kernel of its own, and is not among them."""
    workload = CPU_WORKLOADS[name]
    with scratch_folder() as folder:
        module = folder / "step.mlir"
        module.write_text(compiler.print_ir(workload.model.file, workload.defines(), "simplify"))
        lines = run([compiler.ingot.with_name(TIMER), "list", module]).splitlines()
    return Counter(Product(*map(int, line.split())) for line in lines)


def find_libraries() -> tuple[dict[str, str], dict[str, str]]:
    """Gives each library's name for `dlopen`, and the variables under which that finds it."""
    prefix = environment.BUILD / "blas"
    installed, wanted = prefix / "packages.txt", " ".join(CONDA_PACKAGES)
    if not installed.exists() or installed.read_text() != wanted:
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if not installer:
            run_aloud([environment.ROOT / "tools/setup", "blas"])
            return {"oneDNN": "libdnnl.so.2", "OpenBLAS": "libopenblas.so.0"}, {}
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "-c", "conda-forge"]
        run_aloud([installer, "create", "-qy", "-p", prefix, *channel, *CONDA_PACKAGES])
        installed.write_text(wanted)
    names = {"oneDNN": "libdnnl.so.3", "OpenBLAS": "libopenblas.so.0"}
    return names, {"LD_LIBRARY_PATH": str(prefix / "lib")}


def _choose_kernels(machine: Machine, timer: Path, variables: dict[str, str]) -> dict[str, str]:
    """On a processor that it does not know, OpenBLAS may fall back to kernels for SSE."""
    if not machine.has("avx2"):
        return {}
    wide = machine.has("avx512f")
    fitting = ["SkylakeX", "Cooperlake", "SapphireRapids"] if wide else ["Haswell", "Zen"]
    with Worker([timer, "library", "libopenblas.so.0", 1], variables) as worker:
        return (
            {} if set(fitting) & set(worker.greeting.split()) else {"OPENBLAS_CORETYPE": fitting[0]}
        )


class Contest:
    """A library may share each matrix of a batch among its threads, or be called by several."""

    def __init__(self, stack: ExitStack, timer: Path, machine: Machine, rounds: int) -> None:
        names, variables = find_libraries()
        variables |= machine.peer_variables()
        variables |= _choose_kernels(machine, timer, variables)
        alone = variables | Machine(1, machine.cpu).peer_variables()

        def start(words: environment.Command, variables: dict[str, str]) -> Worker:
            return stack.enter_context(Worker([timer, *words], variables))

        self._workers = [("Ingot", start(["ingot", machine.cpu, machine.threads], {}))]
        self._batch_workers = []
        for side, name in names.items():
            self._workers.append((side, start(["library", name, 1], variables)))
            self._batch_workers.append((side, start(["library", name, machine.threads], alone)))
        self._rounds = rounds
        self._results: dict[Product, Seconds] = {}

    def __str__(self) -> str:
        return ", ".join(worker.greeting for _, worker in self._workers[1:])

    def measure(self, product: Product) -> Seconds:
        """The fastest run of each side."""
        if product in self._results:
            return self._results[product]
        workers = self._workers + (self._batch_workers if product.batches > 1 else [])
        request = " ".join(map(str, ["prepare", *astuple(product)]))
        checksums = [(side, worker.ask(request)) for side, worker in workers]
        if len({checksum for _, checksum in checksums}) > 1:
            raise CommandError(f"the results of {product} differ; their checksums: {checksums}")
        best = dict.fromkeys(SIDES, math.inf)
        for _ in range(self._rounds):
            for side, worker in workers:
                best[side] = min(best[side], float(worker.ask(f"time {TURN_SECONDS}")))
        self._results[product] = best
        return best

    def summarize(self) -> str:
        ratios = {product: _ratio(seconds) for product, seconds in self._results.items()}
        worst = min(ratios, key=lambda product: ratios[product])
        close = sum(ratio >= CLOSE for ratio in ratios.values())
        return (
            f"Ingot reaches {CLOSE:.0%} of the faster library on {close} of {len(ratios)} shapes. "
            f"Its lowest ratio is {ratios[worst]:.2f}, on {worst}."
        )


def _rival(seconds: Seconds) -> float:
    return min(seconds[side] for side in SIDES[1:])


def _ratio(seconds: Seconds) -> float:
    return _rival(seconds) / seconds["Ingot"]


def _print_group(table: Table, contest: Contest, name: str, uses: Counter[Product]) -> None:
    ours = theirs = 0.0
    for product, count in uses.items():
        seconds = contest.measure(product)
        ours += count * seconds["Ingot"]
        theirs += count * _rival(seconds)
        speeds = [f"{product.gflop / seconds[side]:.0f}" for side in SIDES]
        step_ms = f"{1000 * count * seconds['Ingot']:.3f}"
        table.print_row(
            [name, str(product), str(count), step_ms, *speeds, f"{_ratio(seconds):.2f}"]
        )
    if len(uses) > 1:
        totals = [str(uses.total()), f"{1000 * ours:.3f}", *[""] * len(SIDES)]
        table.print_row([name, "all", *totals, f"{theirs / ours:.2f}"])


def _select(
    compiler: Compiler, names: Sequence[str], patterns: Sequence[str]
) -> dict[str, Counter[Product]]:
    """A pattern that spells out a product needs no workload to use it."""
    groups = {"given": Counter(filter(None, map(parse_product, patterns)))}
    globs = [pattern for pattern in patterns if not parse_product(pattern)] if patterns else ["*"]
    for name in names if globs else []:
        uses = list_products(compiler, name).items()
        groups[name] = Counter(
            {p: n for p, n in uses if any(fnmatchcase(str(p), g) for g in globs)}
        )
    if not any(groups.values()):
        raise CommandError(f"no product matches {' or '.join(patterns)}; one is 768x384x128:NT")
    return groups


def measure_products(
    compiler: Compiler, machine: Machine, names: Sequence[str], patterns: Sequence[str], rounds: int
) -> None:
    groups = _select(compiler, names, patterns)
    with ExitStack() as stack:
        contest = Contest(stack, compiler.ingot.with_name(TIMER), machine, rounds)
        print(f"{machine}. {contest}. Speeds are in GFLOP/s.\n")
        titles = ["Workload   ", "[Batches x] M x N x K", "Uses", "Ingot, ms a step"]
        table = Table([*titles, *SIDES, "Ratio"])
        for name, uses in groups.items():
            _print_group(table, contest, name, uses)
        print(f"\n{contest.summarize()}")
