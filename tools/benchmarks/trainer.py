"""Builds and runs Ingot's executables, as a user does."""

import json
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.environment import Command, CommandError, run, trainer_variables


@dataclass(frozen=True)
class Run:
    """What a training run left in its folder."""

    steps: list[dict[str, Any]]
    validations: list[dict[str, Any]]
    weights: Path


def _time_first_step(command: Command, parent: Path) -> float:
    """The seconds until a `train` command has logged a step, with an empty cache."""
    with tempfile.TemporaryDirectory(dir=parent) as folder, tempfile.TemporaryFile("w+") as output:
        log = Path(folder, "run/metrics.jsonl")
        words = [str(word) for word in [*command, "--out", log.parent]]
        variables = {**os.environ, "INGOT_CACHE": folder}
        start = time.perf_counter()
        with subprocess.Popen(words, env=variables, stdout=output, stderr=output) as process:
            try:
                while process.poll() is None:
                    if log.exists() and log.stat().st_size > 0:
                        return time.perf_counter() - start
                    time.sleep(0.002)
            finally:
                process.kill()
        output.seek(0)
        raise CommandError(f"{shlex.join(words)} ended early:\n{output.read()}")


@dataclass(frozen=True)
class Compiler:
    ingot: Path
    target: str = "cpu"
    cpu: str = "native"

    def _flags(self, defines: Mapping[str, object]) -> list[str]:
        words = ["--target", self.target]
        if self.cpu != "native":
            words += ["--cpu", self.cpu]
        for name, value in defines.items():
            words += ["-D", f"{name}={json.dumps(value) if isinstance(value, bool) else value}"]
        return words

    def print_ir(self, model: Path, defines: Mapping[str, object], after: str) -> str:
        return run([self.ingot, "ir", model, "--after", after, *self._flags(defines)])

    def explain(self, model: Path, defines: Mapping[str, object]) -> dict[str, Any]:
        facts: dict[str, Any] = json.loads(
            run([self.ingot, "explain", model, "--json", *self._flags(defines)])
        )
        return facts

    def time_first_step(
        self, model: Path, defines: Mapping[str, object], flags: Command, folder: Path
    ) -> float:
        return _time_first_step([self.ingot, "train", model, *self._flags(defines), *flags], folder)

    def build(self, model: Path, defines: Mapping[str, object], executable: Path) -> None:
        # An empty cache, so that it takes as long as a first build.
        with tempfile.TemporaryDirectory() as cache:
            run(
                [self.ingot, "build", model, "-o", executable, *self._flags(defines)],
                {"INGOT_CACHE": cache},
            )


class Trainer:
    """An executable that keeps its runs in `folder`."""

    def __init__(self, executable: Path, folder: Path) -> None:
        self._executable = executable
        self._out = folder / "run"

    def time_first_step(self, flags: Command) -> float:
        return _time_first_step([self._executable, "train", *flags], self._out.parent)

    def train_measured(self, steps: int, flags: Command) -> tuple[Run, int]:
        """Also gives the peak resident bytes. A child of Python's would inherit Python's."""
        report = self._out.with_name("resident")
        done = self.train(steps, flags, ["time", "--format=%M", "--output", report])
        return done, 1024 * int(report.read_text())

    def train(self, steps: int, flags: Command, wrapper: Command = ()) -> Run:
        """Resumes or replaces the run before it. Validates and saves only at the end."""
        length: Command = ["--steps", steps, "--validate-every", steps, "--save-every", steps]
        command: Command = [self._executable, "train", "--out", self._out]
        start = [] if "--resume" in flags else ["--overwrite"]
        run([*wrapper, *command, *start, *length, *flags], trainer_variables())
        lines = (self._out / "metrics.jsonl").read_text().splitlines()
        records = [json.loads(line) for line in lines]
        return Run(
            steps=[record for record in records if "validation" not in record],
            validations=[record["validation"] for record in records if "validation" in record],
            weights=self._out / "weights.safetensors",
        )
