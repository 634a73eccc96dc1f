"""Wraps one expression in a small model, for Ingot and for PyTorch.

A case is an expression of `x`, a trained [4, 5, 8], and of these inputs: `target`, floats like
`x`; `label`, a [4, 5] of classes below 8; and `mask`, a [4, 5, 5] of booleans. The loss is the
squared distance from the expression to random numbers, so it checks the values, and a step of
SGD checks the gradients.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor, optim

from benchmarks.experiment import Batch, Experiment, MakeOptimizer
from benchmarks.torch_models import Weights

BATCH, TIME, WIDTH = 4, 5, 8
TYPE_NAMES = {torch.float32: "f32", torch.int32: "i32", torch.int64: "i64", torch.bool: "bool"}


@dataclass(frozen=True)
class Scope:
    """What a case's PyTorch side sees."""

    x: Tensor
    target: Tensor
    label: Tensor
    mask: Tensor
    training: bool
    tensors: Weights

    def __getitem__(self, name: str) -> Tensor:
        """A tensor of the layer named `l`."""
        return self.tensors[f"l.{name}"]


@dataclass(frozen=True)
class Case:
    expression: str
    forward: Callable[[Scope], Tensor]
    weights: dict[str, tuple[int, ...]] = field(default_factory=dict)
    state: tuple[str, ...] = ()
    recipe: str = "optimizer = sgd(1.0)"
    optimizer: MakeOptimizer = field(default=partial(optim.SGD, lr=1.0))
    steps: int = 1
    clip: float | None = None
    schedule: Callable[[int], float] | None = None
    limit: float = 1e-4
    declarations: str = ""
    statements: str = ""
    """They precede the expression."""
    objective: str | None = None
    """A line that makes a loss of `y`, if `forward` gives the loss itself."""

    def _evaluate(self, tensors: Weights, batch: Batch, training: bool) -> Tensor:
        x = batch["noise"] + tensors["shift"]
        return self.forward(
            Scope(x, batch["target"], batch["label"], batch["mask"], training, tensors)
        )

    def _loss(self, tensors: Weights, batch: Batch, training: bool) -> Tensor:
        y = self._evaluate(tensors, batch, training)
        return y if self.objective else (y - batch["goal"]).square().mean()

    def _source(self, batch: Batch) -> str:
        inputs = [f"input {n}: {TYPE_NAMES[t.dtype]}{list(t.shape[1:])}" for n, t in batch.items()]
        lines = [
            *inputs,
            self.declarations,
            "model {",
            f"  param shift: [{TIME}, {WIDTH}] = zeros()",
            "  x = noise + shift",
            self.statements,
            f"  y = {self.expression}",
            self.objective or "  minimize (y - goal) * (y - goal)",
            "}",
            "train {",
            f"  batch = {BATCH}",
            f"  steps = {self.steps}",
            f"  {self.recipe}",
            "}\n",
        ]
        return "\n".join(lines)

    def experiment(self) -> Experiment:
        weights = {f"l.{name}": 0.5 * torch.randn(shape) for name, shape in self.weights.items()}
        weights["shift"] = 0.5 * torch.randn(TIME, WIDTH)
        state = {f"l.{name}": 0.5 + torch.rand(WIDTH) for name in self.state}
        batches = [_draw_batch() for _ in range(self.steps)]
        for batch in [] if self.objective else batches:
            batch["goal"] = torch.randn(self._evaluate(weights | state, batch, False).shape)
        return Experiment(
            source=self._source(batches[0]),
            weights=weights,
            state=state,
            batches=batches,
            loss=self._loss,
            optimizer=self.optimizer,
            clip=self.clip,
            schedule=self.schedule,
            limit=self.limit,
        )


def _draw_batch() -> Batch:
    return {
        "noise": torch.randn(BATCH, TIME, WIDTH),
        "target": torch.rand(BATCH, TIME, WIDTH),
        "label": torch.randint(WIDTH, (BATCH, TIME)),
        "mask": torch.rand(BATCH, TIME, TIME) < 0.5,
    }
