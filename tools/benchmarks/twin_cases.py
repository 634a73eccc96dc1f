"""The models of `architectures.py` beside their twins, with noise as an input."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import torch

from benchmarks.architectures import ARCHITECTURES
from benchmarks.experiment import Batch, Experiment
from benchmarks.twin_training import TWINS, is_frozen
from benchmarks.workloads import without_data

BATCH = 4
DRAWS = {"normal": "randn_like", "uniform": "rand_like"}
SETTINGS: dict[str, dict[str, object]] = {
    "": {},
    "-replicas": {"replicas": 2},
    "-recompute": {"recompute": "full"},
    "-micro": {"micro_batch": 1},
}


def _draw_text(context: int) -> Batch:
    windows = torch.randint(65, (BATCH, context + 1))
    return {"tokens": windows[:, :-1], "targets": windows[:, 1:]}


def _draw_pictures() -> Batch:
    return {"image": torch.randint(256, (BATCH, 28, 28), dtype=torch.uint8)}


def _draw_ratings() -> Batch:
    """Rows repeat, within a batch and between batches."""
    user, film = (11 * torch.randint(6, (BATCH,)) for _ in range(2))
    return {"user": user, "film": film, "rating": 5 * torch.rand(BATCH)}


@dataclass(frozen=True)
class Specimen:
    draw: Callable[[], Batch]
    rate: float
    steps: int = 1
    """Only a smooth model takes several."""
    defines: dict[str, object] = field(default_factory=dict)


SPECIMENS = {
    "moe": Specimen(
        partial(_draw_text, 48), 64, defines={"context": 48, "width": 32, "hidden": 24}
    ),
    "ssm": Specimen(partial(_draw_text, 12), 1024, defines={"context": 12, "width": 16}),
    "diffusion": Specimen(_draw_pictures, 0.01, 10, {"width": 8}),
    "gan": Specimen(_draw_pictures, 64, defines={"width": 4}),
    "distill": Specimen(
        lambda: _draw_pictures() | {"label": torch.randint(10, (BATCH,))}, 0.01, 10
    ),
    "recommender": Specimen(_draw_ratings, 0.1, 10),
    "forecaster": Specimen(
        lambda: {"history": torch.randn(BATCH, 336, 3), "future": torch.randn(BATCH, 48)}, 0.1, 10
    ),
}


def _experiment(name: str, settings: dict[str, object]) -> Experiment:
    twin, specimen = TWINS[name], SPECIMENS[name]
    source = without_data(ARCHITECTURES[name].file)
    for kind, shape in twin.noise.items():
        source += f"input {kind}: f32{list(shape)}\nfn {DRAWS[kind]}(x) {{ return {kind} }}\n"
    recipe = {"batch": BATCH, "optimizer": f"sgd({specimen.rate})", "clip": "none"}
    return Experiment(
        source=source,
        defines=specimen.defines | recipe | settings,
        weights={},
        is_frozen=is_frozen,
        batches=[specimen.draw() | twin.draw_noise(BATCH) for _ in range(specimen.steps)],
        loss=lambda weights, batch, _: twin.forward(weights, batch).loss,
        optimizer=lambda weights: torch.optim.SGD(weights, specimen.rate),
    )


TWIN_EXPERIMENTS = {
    name + suffix: partial(_experiment, name, settings)
    for name in SPECIMENS
    for suffix, settings in SETTINGS.items()
}
