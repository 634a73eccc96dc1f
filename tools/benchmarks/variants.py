"""Runs one model under several settings, in turns."""

import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks import environment
from benchmarks.results import Results, find_distance, read_results
from benchmarks.trainer import Compiler, Trainer
from benchmarks.workloads import Workload


class Variant:
    """A workload built with some settings, and what its runs have measured."""

    def __init__(
        self, compiler: Compiler, workload: Workload, settings: Mapping[str, object], parent: Path
    ) -> None:
        folder = Path(tempfile.mkdtemp(dir=parent))
        defines = {**workload.defines(), **settings}
        compiler.build(workload.model.file, defines, folder / "trainer")
        self.plan = compiler.explain(workload.model.file, defines)
        self.resident_bytes = 0
        self._workload = workload
        self._data = workload.model.write_data(folder)
        self._trainer = Trainer(folder / "trainer", folder)
        self._medians: list[float] = []

    def run(self, threads: int) -> None:
        flags: environment.Command = ["--threads", threads, "--set", self._data]
        self._last, resident = self._trainer.train_measured(self._workload.steps, flags)
        self.resident_bytes = max(self.resident_bytes, resident)
        timed = self._last.steps[self._workload.warm_up_steps :]
        self._medians.append(statistics.median(step["step_ms"] for step in timed))

    def resume(self, threads: int) -> None:
        """Loads the last run's checkpoint, and saves again one step later."""
        flags: environment.Command = ["--threads", threads, "--set", self._data, "--resume"]
        _, resident = self._trainer.train_measured(self._workload.steps + 1, flags)
        self.resident_bytes = max(self.resident_bytes, resident)

    @property
    def step_ms(self) -> float:
        """That of the best run: on a shared machine whole runs fall into slow spells."""
        return min(self._medians)

    def results(self) -> Results:
        """Those of the last run."""
        return read_results([step["loss"] for step in self._last.steps], self._last.weights)

    def distance(self, reference: "Variant") -> float:
        return find_distance(self.results(), reference.results())


def take_turns(variants: Sequence[Variant], threads: int, rounds: int) -> None:
    """So that a slow spell of the machine falls on all."""
    for _ in range(rounds):
        for variant in variants:
            variant.run(threads)
