"""Trains one model in Ingot and in PyTorch, and measures how far they end apart."""

import math
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.tensor_files import read_safetensors, write_npy, write_safetensors
from benchmarks.torch_models import Weights, trainable
from benchmarks.trainer import Compiler, Trainer

Batch = dict[str, Tensor]
MakeOptimizer = Callable[[Iterable[Tensor]], torch.optim.Optimizer]


@dataclass(frozen=True)
class Experiment:
    source: str
    """A model file with no `data` block."""
    weights: Weights
    """If there are none, both sides start from Ingot's initial values."""
    batches: list[Batch]
    """One for each step. The first is also the validation set."""
    loss: Callable[[Weights, Batch, bool], Tensor]
    """Of the weights and state, a batch, and whether it is for training."""
    optimizer: MakeOptimizer
    state: Weights = field(default_factory=dict)
    is_frozen: Callable[[str], bool] = field(default=lambda _: False)
    """Which of those initial values count as state."""
    defines: dict[str, object] = field(default_factory=dict)
    clip: float | None = None
    schedule: Callable[[int], float] | None = None
    """The rate of each step."""
    compare_changes: bool = True
    """Whether to compare how far tensors moved, since a short run leaves them near their start."""
    limit: float = 1e-4


@dataclass(frozen=True)
class Outcome:
    tensors: Weights
    losses: list[float]
    validation_loss: float


def _splits(experiment: Experiment) -> dict[str, list[Batch]]:
    return {"train": experiment.batches, "validation": experiment.batches[:1]}


def build(experiment: Experiment, compiler: Compiler, executable: Path) -> None:
    """The executable holds no path, so it may run on another machine."""
    lines = [experiment.source, 'option folder = "."']
    for split, batches in _splits(experiment).items():
        lines.append(f"data {split} {{")
        lines += ["shuffle = false"] if split == "train" else []
        lines += [f'{name} = npy("{{folder}}/{split}-{name}.npy")' for name in batches[0]]
        lines.append("}\n")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.ingot"
        model.write_text("\n".join(lines))
        compiler.build(model, experiment.defines, executable)


def _write_data(experiment: Experiment, folder: Path) -> None:
    for split, batches in _splits(experiment).items():
        for name in batches[0]:
            write_npy(folder / f"{split}-{name}.npy", torch.cat([batch[name] for batch in batches]))


def _initialize(experiment: Experiment, executable: Path, folder: Path) -> Experiment:
    run = Trainer(executable, folder).train(1, ["--stop-after", 0, "--set", f"folder={folder}"])
    tensors = read_safetensors(run.weights)
    state = {name: tensors.pop(name) for name in list(tensors) if experiment.is_frozen(name)}
    return replace(experiment, weights=tensors, state=state)


def _run_ingot(experiment: Experiment, executable: Path, folder: Path) -> Outcome:
    start = folder / "start.safetensors"
    write_safetensors(start, experiment.weights | experiment.state)
    run = Trainer(executable, folder).train(
        len(experiment.batches), ["--weights", start, "--set", f"folder={folder}"]
    )
    losses = [step["loss"] for step in run.steps]
    return Outcome(read_safetensors(run.weights), losses, run.validations[-1]["loss"])


def _run_torch(experiment: Experiment) -> Outcome:
    weights = trainable(experiment.weights)
    tensors = weights | {name: value.clone() for name, value in experiment.state.items()}
    optimizer = experiment.optimizer(weights.values())
    losses = []
    for step, batch in enumerate(experiment.batches):
        loss = experiment.loss(tensors, batch, True)
        loss.backward()
        if experiment.clip is not None:
            torch.nn.utils.clip_grad_norm_(weights.values(), experiment.clip)
        if experiment.schedule:
            for group in optimizer.param_groups:
                group["lr"] = experiment.schedule(step)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return Outcome(tensors, losses, experiment.loss(tensors, experiment.batches[0], False).item())


def _relative_error(got: object, want: object) -> float:
    """In the L2 norm. Anything that is not finite is infinitely wrong."""
    ours, theirs = (torch.as_tensor(x, dtype=torch.float64).detach() for x in (got, want))
    if ours.shape != theirs.shape or not (ours.isfinite().all() and theirs.isfinite().all()):
        return math.inf
    return 0.0 if ours.equal(theirs) else float((ours - theirs).norm() / theirs.norm())


def measure_errors(experiment: Experiment, executable: Path, folder: Path) -> dict[str, float]:
    """The relative error of the losses and of each tensor."""
    _write_data(experiment, folder)
    if not experiment.weights:
        experiment = _initialize(experiment, executable, folder)
    ours, theirs = _run_ingot(experiment, executable, folder), _run_torch(experiment)
    errors = {
        "training loss": _relative_error(ours.losses, theirs.losses),
        "validation loss": _relative_error(ours.validation_loss, theirs.validation_loss),
    }
    for name in sorted(ours.tensors.keys() ^ theirs.tensors.keys()):
        errors[f"{name}, which only one side has"] = math.inf
    for name, start in (experiment.weights | experiment.state).items():
        if name in ours.tensors:
            origin = start if experiment.compare_changes else 0
            got, want = ours.tensors[name] - origin, theirs.tensors[name] - origin
            errors[name] = _relative_error(got, want)
    return errors
