"""The main benchmark: each workload's step time, memory and start-up, beside the peers."""

import statistics
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.environment import Command, scratch_folder
from benchmarks.machine import Machine, PeakProbe
from benchmarks.peers import PEERS, Peer
from benchmarks.specimens import check_peer, train_specimen
from benchmarks.table import Table
from benchmarks.trainer import Compiler, Trainer
from benchmarks.workloads import CPU_WORKLOADS, SPECIMENS, WORKLOADS

MIB = 1 << 20
# A weight, its gradient and two moments, in f32.
ADAMW_BYTES = 16
# A peer's turn ends after so long, or after as many steps as Ingot's.
TURN_SECONDS = 4


@dataclass
class Side:
    times: list[float] = field(default_factory=list)
    resident_bytes: int = 0

    @property
    def step_ms(self) -> float:
        return statistics.median(self.times)


@dataclass
class Result:
    parameters: int
    peers: dict[str, Side]
    ingot: Side = field(default_factory=Side)
    peak: float = 0
    from_model: list[float] = field(default_factory=list)
    from_executable: list[float] = field(default_factory=list)

    @property
    def fastest_ms(self) -> float:
        return min(side.step_ms for side in self.peers.values())

    @property
    def speed_up(self) -> float:
        return self.fastest_ms / self.ingot.step_ms


@dataclass(frozen=True)
class Bench:
    compiler: Compiler
    machine: Machine
    python: Path
    peers: Sequence[str]
    rounds: int

    def check_peers(self, names: Sequence[str]) -> list[str]:
        """Gives their versions. `torch.compile` gets the same function that eager runs."""
        kinds = {type(CPU_WORKLOADS[name].model) for name in names}
        wanted = [name for name, model in SPECIMENS.items() if type(model) in kinds]
        versions = []
        with scratch_folder() as folder:
            specimens = [train_specimen(self.compiler, name, folder) for name in wanted]
            for name in sorted({"eager" if peer == "compile" else peer for peer in self.peers}):
                with Peer(name, self.python, self.machine) as peer:
                    check_peer(peer, specimens)
                    versions.append(peer.greeting)
        return versions

    def measure(self, name: str, probe: PeakProbe) -> Result:
        """The sides take turns, so that a slow spell of the machine falls on all."""
        workload = CPU_WORKLOADS[name]
        model, defines = workload.model.file, workload.defines()
        parameters = self.compiler.explain(model, defines)["parameters"]
        result = Result(parameters, {peer: Side() for peer in self.peers})
        with scratch_folder() as folder, ExitStack() as stack:
            data = workload.model.write_data(folder)
            flags: Command = ["--threads", self.machine.threads, "--set", data]
            self.compiler.build(model, defines, folder / "trainer")
            trainer = Trainer(folder / "trainer", folder)
            weights = trainer.train(workload.steps, [*flags, "--stop-after", 0]).weights
            peers = {p: stack.enter_context(Peer(p, self.python, self.machine)) for p in self.peers}
            for peer in peers.values():
                peer.call("start", name, weights)

            for _ in range(self.rounds):
                result.peak = max(result.peak, probe.measure())
                result.from_model += [self.compiler.time_first_step(model, defines, flags, folder)]
                result.from_executable += [trainer.time_first_step(flags)]
                run, resident = trainer.train_measured(workload.steps, flags)
                result.ingot.times += [s["step_ms"] for s in run.steps[workload.warm_up_steps :]]
                result.ingot.resident_bytes = max(result.ingot.resident_bytes, resident)
                for key, peer in peers.items():
                    side = result.peers[key]
                    side.times += peer.call("time_steps", workload.timed_steps, TURN_SECONDS)
                    side.resident_bytes = peer.call("peak_resident_bytes")
        return result


def _format_times(name: str, result: Result) -> list[str]:
    gflop = CPU_WORKLOADS[name].model.flops() / 1e9
    ms_at_peak = 1000 * gflop / result.peak
    cells = [name, f"{gflop:.3g}", f"{result.peak:.0f}", f"{result.ingot.step_ms:.2f}"]
    cells += [f"{ms_at_peak / result.ingot.step_ms:.0%}"]
    cells += [f"{side.step_ms:.2f}" for side in result.peers.values()]
    if result.peers:
        cells += [f"{ms_at_peak / result.fastest_ms:.0%}", f"{result.speed_up:.2f}"]
    return cells


def _print_memory(results: Mapping[str, Result], peers: Sequence[str]) -> None:
    print(f"\nPeak resident MiB, less AdamW's {ADAMW_BYTES} bytes for each parameter:\n")
    titles = ["Workload   ", "AdamW", "Ingot", *(PEERS[peer].rjust(5) for peer in peers)]
    table = Table([*titles, "Ingot over the leanest"] if peers else titles)
    for name, result in results.items():
        needed = ADAMW_BYTES * result.parameters
        ours, *theirs = (s.resident_bytes - needed for s in (result.ingot, *result.peers.values()))
        cells = [name, *(f"{size / MIB:.0f}" for size in (needed, ours, *theirs))]
        table.print_row([*cells, f"{ours / min(theirs):.2f}"] if peers else cells)


def _print_starts(results: Mapping[str, Result]) -> None:
    print("\nSeconds to the end of Ingot's first step:\n")
    table = Table(["Workload   ", "From the model file", "From the executable"])
    for name, result in results.items():
        model, executable = map(statistics.median, (result.from_model, result.from_executable))
        table.print_row([name, f"{model:.2f}", f"{executable:.3f}"])


def measure_steps(bench: Bench, names: Sequence[str]) -> None:
    versions = bench.check_peers(names) if bench.peers else []
    print(f"{'. '.join([str(bench.machine), *versions])}. Steps are in ms.\n")
    titles = ["Workload   ", "GFLOP", "Peak, GFLOP/s", "  Ingot", "Of peak"]
    if bench.peers:
        titles += [*(PEERS[p].rjust(7) for p in bench.peers), "Fastest, of peak", "Speed-up"]
    table, results = Table(titles), {}
    with scratch_folder() as folder:
        probe = PeakProbe(bench.machine, folder)
        for name in names:
            results[name] = bench.measure(name, probe)
            table.print_row(_format_times(name, results[name]))
    counted = [name for name in WORKLOADS if name in results]
    if bench.peers and len(counted) > 1:
        mean = statistics.geometric_mean(results[name].speed_up for name in counted)
        print(f"\nThe geometric mean of the speed-ups on {', '.join(counted)} is {mean:.2f}.")
    _print_memory(results, bench.peers)
    _print_starts(results)
