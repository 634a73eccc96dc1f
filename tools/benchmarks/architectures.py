"""The shipped models that have a twin in `twins.py`, and made-up data for them."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.environment import ROOT, Command
from benchmarks.workloads import Classifier, Lstm

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")


def _write_table(path: Path, header: str, rows: int, draw: Callable[[], tuple[float, ...]]) -> str:
    lines = (",".join(map(str, draw())) for _ in range(rows))
    path.write_text("\n".join([header, *lines, ""]))
    return f"table={path}"


def _write_ratings(users: int, films: int, rows: int, folder: Path) -> str:
    pick = random.Random(0).randrange
    return _write_table(
        folder / "ratings.csv",
        "userId,movieId,rating",
        rows,
        lambda: (pick(users), pick(films), 1 + pick(5)),
    )


def _write_demand(folder: Path) -> str:
    pick = random.Random(0).randrange
    return _write_table(
        folder / "demand.csv",
        "Demand,Temperature,WorkDay",
        10_000,
        lambda: (pick(100), pick(40), pick(2)),
    )


@dataclass(frozen=True)
class Architecture:
    twin: str
    """Also the name of its model file."""
    write_data: Callable[[Path], str]
    """Makes data up, and gives the argument of `--set` that names it."""
    real_data: str
    """That argument for the public data, of which `{}` is the folder."""
    score: str
    timed_steps: int = 60
    defines: dict[str, object] = field(default_factory=dict)
    teacher: str | None = None
    """The model whose trained weights it needs."""

    @property
    def file(self) -> Path:
        return ROOT / f"models/{self.twin}.ingot"

    def teacher_flags(self, weights: Path) -> Command:
        return ["--weights", f"teacher={weights}", "--fresh", "student.*"] if self.teacher else []


_text, _pictures = Lstm().write_text, Classifier().write_data
_TEXT, _PICTURES = "corpus={}/tinyshakespeare.txt", f"dir={FASHION_MNIST}"
_MILLION = 1_000_000

ARCHITECTURES = {
    "moe": Architecture("moe", _text, _TEXT, "surprise"),
    "ssm": Architecture("ssm", _text, _TEXT, "loss"),
    "diffusion": Architecture("diffusion", _pictures, _PICTURES, "loss"),
    "gan": Architecture("gan", _pictures, _PICTURES, "distance"),
    "distill": Architecture("distill", _pictures, _PICTURES, "accuracy", teacher="cnn"),
    "recommender": Architecture(
        "recommender",
        partial(_write_ratings, 670, 9000, 100_000),
        "table={}/movielens.csv",
        "error",
        timed_steps=2000,
    ),
    "recommender-1m": Architecture(
        "recommender",
        partial(_write_ratings, _MILLION, _MILLION, _MILLION),
        "",
        "error",
        timed_steps=2000,
        defines={"users": _MILLION, "films": _MILLION},
    ),
    "forecaster": Architecture(
        "forecaster", _write_demand, "table={}/elecdemand.csv", "error", timed_steps=400
    ),
}
