"""The twins' data, read into memory from the files that Ingot reads."""

import csv
import gzip
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.experiment import Batch

# The training set and the validation set.
Splits = tuple[Batch, Batch]


def read_text(context: int, path: Path) -> Splits:
    codes = torch.tensor(list(map(ord, path.read_text(encoding="utf-8"))))
    ids = codes.unique(return_inverse=True)[1]
    cut = len(ids) - len(ids) // 10
    training, held = ids[:cut].unfold(0, context + 1, 1), ids[cut:].unfold(0, context + 1, context)
    return (
        {"tokens": training[:, :-1], "targets": training[:, 1:]},
        {"tokens": held[:, :-1], "targets": held[:, 1:]},
    )


def read_pictures(folder: Path) -> Splits:
    def read(name: str, header: int) -> Tensor:
        content = gzip.decompress((folder / f"{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(content[header:]), dtype=torch.uint8)

    def split(name: str) -> Batch:
        images = read(f"{name}-images-idx3", 16).view(-1, 28, 28)
        return {"image": images, "label": read(f"{name}-labels-idx1", 8).long()}

    return split("train"), split("t10k")


def _read_columns(path: Path, *names: str) -> Tensor:
    with path.open(newline="", encoding="utf-8") as file:
        return torch.tensor([[float(row[name]) for name in names] for row in csv.DictReader(file)])


def read_ratings(path: Path) -> Splits:
    """It holds out a tenth too, but not the same one."""
    rows = _read_columns(path, "userId", "movieId", "rating")
    rows = rows[torch.randperm(len(rows))]
    user, film = (rows[:, i].unique(return_inverse=True)[1] for i in (0, 1))
    columns, held = {"user": user, "film": film, "rating": rows[:, 2]}, len(rows) // 10
    return {n: c[held:] for n, c in columns.items()}, {n: c[:held] for n, c in columns.items()}


def read_demand(path: Path, past: int = 336, ahead: int = 48) -> Splits:
    rows = _read_columns(path, "Demand", "Temperature", "WorkDay")
    cut = len(rows) - len(rows) // 10
    rows = (rows - rows[:cut].mean(0)) / rows[:cut].std(0, correction=0)

    def split(part: Tensor) -> Batch:
        windows = part.unfold(0, past + ahead, 1).mT
        return {"history": windows[:, :past], "future": windows[:, past:, 0]}

    return split(rows[:cut]), split(rows[cut:])
