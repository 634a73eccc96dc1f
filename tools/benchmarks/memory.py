"""What 16-bit activations, recomputation and a budget save in memory and cost in time."""

from benchmarks.environment import scratch_folder
from benchmarks.table import Table
from benchmarks.trainer import Compiler
from benchmarks.variants import Variant, take_turns
from benchmarks.workloads import WORKLOADS, Gpt, Workload

MIB = 1 << 20
SIXTEEN_BITS = {
    "gpt-small": Workload(Gpt(), 5, 25),
    "gpt-medium": Workload(WORKLOADS["gpt-medium"].model, 1, 3),
}
DEEP = Workload(Gpt(context=128, width=192, heads=3, depth=12, batch=16), 1, 3)
SWEPT = Workload(Gpt(context=256, depth=8, batch=8), 1, 7)
BUDGETS = 6


def _mib(size: float) -> str:
    return f"{size / MIB:.1f}"


def _print_ratios(setting: str, variants: list[Variant]) -> None:
    titles = ["Step, ms", "Time ratio", "Activations, MiB", "Activation ratio", "Resident, MiB"]
    table = Table([setting, *titles])
    first = variants[0]
    for each in variants:
        activations = each.plan["memory"]["activations"]
        table.print_row(
            [
                each.plan[setting],
                f"{each.step_ms:.1f}",
                f"{each.step_ms / first.step_ms:.2f}",
                _mib(activations),
                f"{activations / first.plan['memory']['activations']:.3f}",
                _mib(each.resident_bytes),
            ]
        )


def _describe(workload: Workload) -> str:
    return " ".join(f"-D {name}={value}" for name, value in workload.defines().items())


def compare_precisions(compiler: Compiler, threads: int, rounds: int) -> None:
    for name, workload in SIXTEEN_BITS.items():
        print(f"\n{name}\n")
        with scratch_folder() as folder:
            variants = [
                Variant(compiler, workload, {"precision": precision}, folder)
                for precision in ("f32", "bf16", "f16")
            ]
            take_turns(variants, threads, rounds)
            _print_ratios("precision", variants)


def compare_recomputation(compiler: Compiler, threads: int, rounds: int) -> None:
    print(f"\ngpt.ingot {_describe(DEEP)} -D micro_batch=8\n")
    with scratch_folder() as folder:
        variants = [
            Variant(compiler, DEEP, {"micro_batch": 8, "recompute": tier}, folder)
            for tier in ("none", "cheap", "full")
        ]
        take_turns(variants, threads, rounds)
        _print_ratios("recompute", variants)


def _name(variant: Variant) -> str:
    share = variant.plan["recomputed"]
    name = f"{variant.plan['micro_batch']}, {variant.plan['recompute']}"
    return f"{name} {share:.0%}" if 0 < share < 1 else name


def _print_sweep(chosen: list[Variant], manual: list[Variant]) -> None:
    titles = ["Budget, MiB", "Plan        ", "Peak, MiB", "Resident, MiB", "Distance", "Step, ms"]
    table = Table([*titles, "Fastest manual", "Its step, ms", "Ratio"])
    for each in chosen:
        budget = each.plan["budget_bytes"]
        fitting = [other for other in manual if other.plan["peak_bytes"] <= budget]
        rival = min(fitting, key=lambda other: other.step_ms)
        table.print_row(
            [
                _mib(budget),
                _name(each),
                _mib(each.plan["peak_bytes"]),
                _mib(each.resident_bytes),
                f"{each.distance(manual[0]):.1e}",
                f"{each.step_ms:.1f}",
                _name(rival),
                f"{rival.step_ms:.1f}",
                f"{each.step_ms / rival.step_ms:.2f}",
            ]
        )
    print()
    table = Table(["Manual setting", "Peak, MiB", "Step, ms", "Estimate, ms"])
    for each in manual:
        estimate = each.plan["estimated_step_ms"]
        table.print_row(
            [_name(each), _mib(each.plan["peak_bytes"]), f"{each.step_ms:.1f}", f"{estimate:.1f}"]
        )


def sweep_budgets(compiler: Compiler, threads: int, rounds: int) -> None:
    """From the largest manual setting's peak to the smallest's, in equal ratios."""
    # Adam would magnify rounding, and hide whether the runs agree.
    common: dict[str, object] = {"drop": 0.1, "optimizer": "sgd(0.1)"}
    print(f"\ngpt.ingot {_describe(SWEPT)}, with dropout and SGD\n")
    with scratch_folder() as folder:
        manual = [
            Variant(compiler, SWEPT, common | {"micro_batch": rows, "recompute": tier}, folder)
            for rows in (8, 4, 2, 1)
            for tier in ("none", "cheap", "full")
        ]
        peaks = [each.plan["peak_bytes"] for each in manual]
        ratio = (max(peaks) / min(peaks)) ** (1 / BUDGETS)
        chosen = [
            Variant(compiler, SWEPT, common | {"memory": int(min(peaks) * ratio**step)}, folder)
            for step in reversed(range(BUDGETS))
        ]
        turns = sorted(manual + chosen, key=lambda each: each.plan["peak_bytes"])
        take_turns(turns, threads, rounds)
        _print_sweep(chosen, manual)


def measure_memory(compiler: Compiler, threads: int, rounds: int) -> None:
    print(f"{threads} threads")
    for part in compare_precisions, compare_recomputation, sweep_budgets:
        part(compiler, threads, rounds)
