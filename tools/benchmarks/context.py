"""How a GPT's memory grows with its context."""

from benchmarks.environment import scratch_folder
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.variants import Variant
from benchmarks.workloads import Gpt, Workload

CONTEXTS = (512, 1024, 2048, 4096, 8192)


def measure_contexts(compiler: Compiler, threads: int) -> None:
    """If growth is linear, each further token costs the same in every row."""
    print(f"gpt.ingot -D batch=1, {threads} threads\n")
    further = "KiB a further token"
    table = Table(["Context", "Planned, MiB", further, "Resident, MiB", further, "Step, ms"])
    last: tuple[int, list[int]] | None = None
    for context in CONTEXTS:
        with scratch_folder() as folder:
            variant = Variant(compiler, Workload(Gpt(context=context, batch=1), 1, 2), {}, folder)
            variant.run(threads)
        sizes = [variant.plan["peak_bytes"], variant.resident_bytes]
        cells = [str(context)]
        for i, size in enumerate(sizes):
            growth = f"{(size - last[1][i]) / (context - last[0]) / 1024:.1f}" if last else ""
            cells += [f"{size / 2**20:.1f}", growth]
        table.print_row([*cells, f"{variant.step_ms:.1f}"])
        last = context, sizes
