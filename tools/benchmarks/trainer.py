"""Builds and runs Ingot's executables, as a user does."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.environment import Command, run, trainer_variables


@dataclass(frozen=True)
class Run:
    """What a training run left in its folder."""

    steps: list[dict[str, Any]]
    validations: list[dict[str, Any]]
    weights: Path


@dataclass(frozen=True)
class Compiler:
    ingot: Path
    target: str = "cpu"

    def _flags(self, defines: Mapping[str, object]) -> list[str]:
        words = [word for name, value in defines.items() for word in ("-D", f"{name}={value}")]
        return ["--target", self.target, *words]

    def explain(self, model: Path, defines: Mapping[str, object]) -> dict[str, Any]:
        facts: dict[str, Any] = json.loads(
            run([self.ingot, "explain", model, "--json", *self._flags(defines)])
        )
        return facts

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

    def train_measured(self, steps: int, flags: Command) -> tuple[Run, int]:
        """Also gives the peak resident bytes. A child of Python's would inherit Python's."""
        report = self._out.with_name("resident")
        done = self.train(steps, flags, ["time", "--format=%M", "--output", report])
        return done, 1024 * int(report.read_text())

    def train(self, steps: int, flags: Command, wrapper: Command = ()) -> Run:
        """Replaces the run before it. Validates and saves only at the end."""
        length: Command = ["--steps", steps, "--validate-every", steps, "--save-every", steps]
        command: Command = [self._executable, "train", "--out", self._out, "--overwrite"]
        run([*wrapper, *command, *length, *flags], trainer_variables())
        lines = (self._out / "metrics.jsonl").read_text().splitlines()
        records = [json.loads(line) for line in lines]
        return Run(
            steps=[record for record in records if "validation" not in record],
            validations=[record["validation"] for record in records if "validation" in record],
            weights=self._out / "weights.safetensors",
        )
