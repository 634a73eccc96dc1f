"""Builds and runs Ingot's executables, as a user does."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.environment import Command, run


@dataclass(frozen=True)
class Run:
    """What a training run left in its folder."""

    steps: list[dict[str, Any]]
    validations: list[dict[str, Any]]
    weights: Path


class Trainer:
    """A model file, compiled into `folder`."""

    def __init__(
        self, ingot: Path, model: Path, defines: Mapping[str, object], folder: Path
    ) -> None:
        self._executable = folder / "trainer"
        self._out = folder / "run"
        flags = [word for name, value in defines.items() for word in ("-D", f"{name}={value}")]
        start = time.perf_counter()
        # An empty cache, so that the time is that of a first build.
        run(
            [ingot, "build", model, "-o", self._executable, *flags],
            {"INGOT_CACHE": str(folder / "cache")},
        )
        self.build_seconds = time.perf_counter() - start

    def train(self, steps: int, flags: Command) -> Run:
        """Replaces the run before it. Validates and saves only at the end."""
        length: Command = ["--steps", steps, "--validate-every", steps, "--save-every", steps]
        run([self._executable, "train", "--out", self._out, "--overwrite", *length, *flags])
        lines = (self._out / "metrics.jsonl").read_text().splitlines()
        records = [json.loads(line) for line in lines]
        return Run(
            steps=[record for record in records if "validation" not in record],
            validations=[record["validation"] for record in records if "validation" in record],
            weights=self._out / "weights.safetensors",
        )
