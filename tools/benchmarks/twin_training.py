"""Trains a twin by the recipe of its model file."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, optim

from benchmarks import twin_data, twins
from benchmarks.experiment import Batch
from benchmarks.torch_models import Weights
from benchmarks.twins import Result
from benchmarks.workloads import cosine


def _adamw(weights: Weights, rate: float, decay: float = 0.01) -> optim.Optimizer:
    return optim.AdamW(weights.values(), rate, weight_decay=decay, fused=True)


def _two_adams(weights: Weights, rate: float) -> optim.Optimizer:
    groups = [
        {"params": [w for name, w in weights.items() if name.startswith(part)], "lr": own}
        for part, own in (("critic.", 4 * rate), ("generator.", rate))
    ]
    return optim.Adam(groups, betas=(0.5, 0.9), fused=True)


def _adagrad(weights: Weights, rate: float, fused: bool = True) -> optim.Optimizer:
    return optim.Adagrad(weights.values(), rate, fused=fused)


def _distance(outputs: Batch) -> Tensor:
    fake, real = (torch.cat(torch.std_mean(outputs[n], 0, correction=0)) for n in ("fake", "real"))
    return (fake - real).square().sum()


def _root_of_squares(outputs: Batch) -> Tensor:
    return outputs["squares"].mean().sqrt()


@dataclass(frozen=True)
class Twin:
    forward: Callable[[Weights, Batch], Result]
    read: Callable[[Path], twin_data.Splits]
    batch: int
    rate: float
    score: Callable[[Batch], Tensor] = field(default=lambda outputs: outputs["loss"].mean())
    """Of the loss and the outputs for each validation sample."""
    optimizer: Callable[[Weights, float], optim.Optimizer] = field(default=_adamw)
    warmup: int | None = 0
    """Of its cosine schedule, if it has one."""
    clip: float | None = None
    noise: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """The shape of a sample's `normal` and `uniform`."""

    def draw_noise(self, rows: int) -> Batch:
        draw = {"normal": torch.randn, "uniform": torch.rand}
        return {name: draw[name]((rows, *shape)) for name, shape in self.noise.items()}


TWINS = {
    "moe": Twin(
        twins.moe,
        partial(twin_data.read_text, 128),
        8,
        5e-3,
        lambda outputs: outputs["surprise"].mean(),
        warmup=100,
        clip=1,
    ),
    "ssm": Twin(twins.ssm, partial(twin_data.read_text, 64), 16, 1e-2, warmup=100, clip=1),
    "diffusion": Twin(
        twins.diffusion,
        twin_data.read_pictures,
        64,
        3e-3,
        warmup=50,
        noise={"normal": (28, 28), "uniform": ()},
    ),
    "gan": Twin(
        twins.gan,
        twin_data.read_pictures,
        64,
        5e-4,
        _distance,
        _two_adams,
        noise={"normal": (64,), "uniform": (1, 1, 1)},
    ),
    "distill": Twin(
        twins.distill,
        twin_data.read_pictures,
        128,
        3e-3,
        lambda outputs: outputs["right"].float().mean(),
    ),
    "recommender": Twin(
        twins.recommender,
        twin_data.read_ratings,
        256,
        0.05,
        _root_of_squares,
        _adagrad,
        warmup=None,
    ),
    "forecaster": Twin(
        twins.forecaster,
        twin_data.read_demand,
        64,
        2e-3,
        _root_of_squares,
        partial(_adamw, decay=0.1),
        warmup=50,
    ),
}


def is_frozen(name: str) -> bool:
    return name.startswith("teacher.")


class Training:
    def __init__(
        self, twin: Twin, tensors: Weights, data: Path, steps: int, compiled: bool
    ) -> None:
        self._twin, self._steps = twin, steps
        self._training, self._validation = twin.read(data)
        self._batches = self._shuffle()
        self._weights = {n: w.requires_grad_() for n, w in tensors.items() if not is_frozen(n)}
        self._tensors = tensors
        self._forward = torch.compile(twin.forward, dynamic=False) if compiled else twin.forward
        self._optimizer = twin.optimizer(self._weights, twin.rate)
        self._rates = [group["lr"] for group in self._optimizer.param_groups]

    def _shuffle(self) -> Iterator[Tensor]:
        count = len(next(iter(self._training.values())))
        while True:
            yield from torch.randperm(count)[count % self._twin.batch :].split(self._twin.batch)

    def step(self, number: int) -> float:
        twin, rows = self._twin, next(self._batches)
        batch = {name: values[rows] for name, values in self._training.items()}
        loss = self._forward(self._tensors, batch | twin.draw_noise(twin.batch)).loss
        loss.backward()
        if twin.clip:
            torch.nn.utils.clip_grad_norm_(self._weights.values(), twin.clip, foreach=True)
        if twin.warmup is not None:
            for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
                group["lr"] = cosine(rate, number, self._steps, twin.warmup)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return float(loss.detach())

    def score(self) -> float:
        count = len(next(iter(self._validation.values())))
        parts = []
        for rows in torch.arange(count).tensor_split(math.ceil(count / self._twin.batch)):
            batch = {name: values[rows] for name, values in self._validation.items()}
            result = self._twin.forward(self._tensors, batch | self._twin.draw_noise(len(rows)))
            outputs = {"loss": result.loss, **result.outputs}
            parts.append(
                {n: x.detach().expand(len(rows), *x.shape[1:]) for n, x in outputs.items()}
            )
        return float(self._twin.score({n: torch.cat([p[n] for p in parts]) for n in parts[0]}))


def choose_twin(name: str, sparse: bool) -> Twin:
    """Only the recommender has a sparse form, which no fused optimizer takes."""
    if not sparse:
        return TWINS[name]
    return replace(
        TWINS[name],
        forward=partial(twins.recommender, sparse=True),
        optimizer=partial(_adagrad, fused=False),
    )
