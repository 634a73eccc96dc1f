"""The benchmark's models: their sizes, their work, and made-up data for them."""

import gzip
import math
import random
import struct
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks.environment import ROOT


def _write_idx(path: Path, shape: tuple[int, ...], data: bytes) -> None:
    header = struct.pack(f">HBB{len(shape)}I", 0, 8, len(shape), *shape)
    path.write_bytes(gzip.compress(header + data, compresslevel=0))


@dataclass(frozen=True)
class Classifier:
    """A model of Fashion-MNIST. The fields are constants and settings of its file."""

    batch: int = 128

    samples: ClassVar[int] = 60000

    def write_data(self, folder: Path) -> str:
        """Gives the argument of `--set` that names the data."""
        source = random.Random(0)
        for name, count in (("train", self.samples), ("t10k", self.batch)):
            images = source.randbytes(count * 28 * 28)
            labels = bytes(source.choices(range(10), k=count))
            _write_idx(folder / f"{name}-images-idx3-ubyte.gz", (count, 28, 28), images)
            _write_idx(folder / f"{name}-labels-idx1-ubyte.gz", (count,), labels)
        return f"dir={folder}"


@dataclass(frozen=True)
class Mlp(Classifier):
    hidden: int = 512

    file: ClassVar[Path] = ROOT / "models/mlp.ingot"

    def layers(self) -> dict[str, tuple[int, int]]:
        """The shape of each weight."""
        half = self.hidden // 2
        return {"fc1": (self.hidden, 28 * 28), "fc2": (half, self.hidden), "head": (10, half)}

    def flops(self) -> int:
        """Three products for each layer, but the first needs no gradient of its input."""
        sizes = [math.prod(shape) for shape in self.layers().values()]
        return 2 * self.batch * (3 * sum(sizes) - sizes[0])


@dataclass(frozen=True)
class Cnn(Classifier):
    file: ClassVar[Path] = ROOT / "models/cnn.ingot"

    def flops(self) -> int:
        """As for `Mlp`."""
        first, rest = 28 * 28 * 9 * 32, 14 * 14 * 9 * 32 * 64 + 7 * 7 * 64 * 128 + 128 * 10
        return 2 * self.batch * (2 * first + 3 * rest)


@dataclass(frozen=True)
class Gpt:
    """The fields are constants and settings of the model file."""

    vocab: int = 65
    context: int = 64
    width: int = 128
    heads: int = 4
    depth: int = 4
    batch: int = 12

    file: ClassVar[Path] = ROOT / "models/gpt.ingot"

    @property
    def corpus_length(self) -> int:
        """Short, so that validating on a tenth of it takes little time."""
        return 20 * self.batch * self.context

    def flops(self) -> int:
        """Three products for each forward one. Causal attention counts half."""
        weights = 12 * self.width**2 * self.depth + self.vocab * self.width
        attention = self.context * self.width * self.depth
        return 3 * 2 * self.batch * self.context * (weights + attention)

    def write_data(self, folder: Path) -> str:
        """Gives the argument of `--set` that names the data."""
        codes = random.Random(0).choices(range(0x100, 0x100 + self.vocab), k=self.corpus_length)
        path = folder / "corpus.txt"
        path.write_text("".join(map(chr, codes)), encoding="utf-8")
        return f"corpus={path}"


@dataclass(frozen=True)
class Workload:
    model: Mlp | Cnn | Gpt
    warm_up_steps: int
    timed_steps: int

    @property
    def steps(self) -> int:
        return self.warm_up_steps + self.timed_steps

    def defines(self) -> dict[str, int]:
        return asdict(self.model)


WORKLOADS = {
    "mlp": Workload(Mlp(), 100, 700),
    "cnn": Workload(Cnn(), 10, 80),
    "gpt-small": Workload(Gpt(), 10, 60),
    "gpt-medium": Workload(Gpt(context=256, width=384, heads=6, depth=6, batch=8), 2, 5),
    "gpt2": Workload(Gpt(vocab=50257, width=768, heads=12, depth=12, batch=4), 2, 5),
}

TINY_MLP = Mlp(hidden=16, batch=8)
TINY_GPT = Gpt(context=8, width=16, heads=2, depth=2, batch=3)

# A GPU's steps are short, and its clocks take a while to rise.
GPU_WORKLOADS = {
    name: Workload(each.model, max(each.warm_up_steps, 20), max(each.timed_steps, 100))
    for name, each in WORKLOADS.items()
}

# Small enough for the simulator. They exercise the scripts, and their times mean nothing.
TINY_WORKLOADS = {"mlp-tiny": Workload(TINY_MLP, 1, 2), "gpt-tiny": Workload(TINY_GPT, 1, 2)}
