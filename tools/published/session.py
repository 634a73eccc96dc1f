"""Ingot's side of a case, and the record of what the case found."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file

from benchmarks.environment import ROOT, Command, run, trainer_variables
from benchmarks.trainer import Compiler, Run, Trainer

TOLERANCE = 1e-3
# English that every Debian machine has, and that never changes.
TEXT = Path("/usr/share/common-licenses/GPL-3")


def download(name: str) -> Path:
    files = ["model.safetensors", "config.json", "tokenizer.json", "tokenizer_config.json"]
    return Path(snapshot_download(name, allow_patterns=files))


@dataclass(frozen=True)
class Executable:
    path: Path
    flags: Command

    def train(self, steps: int, flags: Command = ()) -> Run:
        return Trainer(self.path, self.path.parent).train(steps, [*self.flags, *flags])

    def predict(self, rows: torch.Tensor, flags: Command = ()) -> torch.Tensor:
        given, result = self.path.with_name("rows.npy"), self.path.with_name("result.npy")
        np.save(given, rows.numpy())
        command: Command = [self.path, "predict", "--input", given, "-o", result]
        run([*command, *self.flags, *flags], trainer_variables())
        return torch.from_numpy(np.load(result))


@dataclass
class Session:
    case: str
    compiler: Compiler
    threads: int
    folder: Path
    failed: bool = False

    def build(self, model: str | Path, defines: Mapping[str, object], flags: Command) -> Executable:
        """`flags` go to each command of the executable."""
        path = self.folder / Path(model).stem
        self.compiler.build(ROOT / "models" / model, defines, path)
        return Executable(path, ["--threads", self.threads, *flags])

    def gradients(
        self, model: str, defines: Mapping[str, object], flags: Command
    ) -> dict[str, torch.Tensor]:
        """Those of the first batch, exactly: the optimizer stores them as the next weights."""
        probe = self.folder / "probe.ingot"
        probe.write_text(
            f'import "{ROOT / "models" / model}"\n'
            "optimizer keep_gradient(weight, grad) { return grad }\n"
        )
        settings = {**defines, "optimizer": "keep_gradient()", "clip": "none"}
        tensors: dict[str, torch.Tensor] = load_file(
            self.build(probe, settings, flags).train(1).weights
        )
        return tensors

    def report(self, holds: bool, what: str, figures: str) -> None:
        print(f"{'ok' if holds else 'FAILED':7}{self.case:12}{what:22}{figures}", flush=True)
        self.failed |= not holds

    def report_difference(self, what: str, ours: torch.Tensor, theirs: torch.Tensor) -> None:
        if ours.shape != theirs.shape:
            self.report(False, what, f"the shapes are {ours.shape} and {theirs.shape}")
            return
        most, size = float((ours - theirs).abs().max()), float(theirs.abs().max())
        self.report(most <= TOLERANCE, what, f"differ by {most:.1e}, in values up to {size:.3g}")

    def report_reloaded(
        self, ours: torch.Tensor, theirs: torch.Tensor, untrained: torch.Tensor
    ) -> None:
        """Agreement shows that the saved weights were read only if training changed the outputs."""
        moved = float((theirs - untrained).abs().max())
        self.report(moved > 100 * TOLERANCE, "training", f"moved the outputs by {moved:.2g}")
        self.report_difference("outputs, loaded back", ours, theirs)
