"""Fills the folders of a bundle. Each function gives jobs that can run side by side."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import environment
from benchmarks.environment import run
from benchmarks.trainer import Compiler
from benchmarks.workloads import GPU_WORKLOADS, TINY_WORKLOADS
from gpucheck import carried, layout, offload, replicas, small
from gpucheck.large import name_executable

Job = Callable[[], object]


@dataclass(frozen=True)
class Builder:
    ingot: Path
    chips: list[str]
    find_python: Callable[[], Path]
    """Gives an interpreter that has PyTorch."""

    @property
    def compiler(self) -> Compiler:
        return Compiler(self.ingot, "cuda:" + ",".join(f"sm_{chip}" for chip in self.chips))

    @property
    def first_chip(self) -> Compiler:
        """For what only a rehearsal runs, and for the suites, whose hundreds of programs would
        outgrow the bundle. On another chip the driver compiles their PTX."""
        return Compiler(self.ingot, f"cuda:sm_{self.chips[0]}")

    def list_jobs(self, folder: Path) -> list[Job]:
        folder.mkdir()
        name = folder.name
        if name == layout.RECORDINGS:
            return self._record(folder)
        if name == layout.COMPARISONS:
            flags = [f"--ingot={self.ingot}", f"--target={self.first_chip.target}"]
            command = [str(self.find_python()), "-m", "benchmarks.torch_compare", *flags]
            variables = environment.module_variables()
            return [partial(run, [*command, f"--build-into={folder}"], variables)]
        if name == layout.MPI:
            return [partial(carried.copy_open_mpi, folder)]
        if name in GPU_WORKLOADS:
            return [partial(self._build_workload, folder, name)]
        if name == layout.OFFLOAD:
            return [
                partial(self._build_workload, folder, offload.WORKLOAD, offloads=each)
                for each in offload.SETTINGS
            ]
        small.write_data(folder)
        jobs: list[Job] = [
            partial(self._build_case, folder / each, case)
            for each, case in small.CASES[name].items()
        ]
        if name == layout.REPLICAS:
            jobs += [
                partial(self._build_workload, folder, "gpt2", n) for n in replicas.TIMED_COUNTS
            ]
        return jobs

    def _record(self, folder: Path) -> list[Job]:
        """The tests that are left out compile nothing, or miss on purpose."""
        shutil.copy(self.ingot.with_name(layout.REPLAY), folder)
        command = [str(self.ingot.with_name("conformance-cuda"))]
        command.append("--gtest_filter=-Tolerance.*:Rules/*")
        shards = 8
        variables = {
            "INGOT_TEST_RECORD": str(folder),
            "INGOT_TEST_CHIPS": self.chips[0],
            "GTEST_TOTAL_SHARDS": str(shards),
        }
        return [
            partial(run, command, variables | {"GTEST_SHARD_INDEX": str(i)}) for i in range(shards)
        ]

    def _build_case(self, executable: Path, case: small.Case) -> None:
        """Leaves beside it what one replica on the CPU makes of the same settings."""
        Compiler(self.ingot).build(case.file, {**case.defines, "replicas": 1}, executable)
        reference = executable.with_suffix(".cpu")
        small.train(executable, case, executable.parent, reference)
        for file in reference.iterdir():
            if file.name not in ("metrics.jsonl", "weights.safetensors"):
                file.unlink()
        self.compiler.build(case.file, case.defines, executable)

    def _build_workload(self, folder: Path, name: str, count: int = 1, offloads: str = "") -> None:
        """Each replica gets the workload's batch."""
        for tiny, compiler in ((False, self.compiler), (True, self.first_chip)):
            workload = (TINY_WORKLOADS if tiny else GPU_WORKLOADS)[name]
            defines = {**workload.defines(), "precision": "bf16", "replicas": count}
            defines["batch"] = count * workload.model.batch
            defines["offload"] = offloads or "none"
            executable = folder / name_executable(name, tiny, offloads or count)
            compiler.build(workload.model.file, defines, executable)
            plan = compiler.explain(workload.model.file, defines)
            executable.with_suffix(".json").write_text(json.dumps(plan))
