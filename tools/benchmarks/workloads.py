"""The benchmark's models: their sizes, their work, and made-up data for them."""

import math
import random
import re
from array import array
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar

from benchmarks.data_files import npy_header, write_idx, write_npy, write_png
from benchmarks.environment import ROOT


def cosine(rate: float, step: int, steps: int, warmup: int = 0, floor: float = 0) -> float:
    if step < warmup:
        return rate * (step + 1) / warmup
    return floor + (rate - floor) * (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


@dataclass(frozen=True)
class Recipe:
    """What a model file's `train` block says of AdamW, its cosine schedule and clipping."""

    rate: float
    warmup: int = 0
    floor: float = 0
    betas: tuple[float, float] = (0.9, 0.999)
    decay: float = 0.01
    decay_vectors: bool = True
    clip: float | None = None

    def rate_at(self, step: int, steps: int) -> float:
        return cosine(self.rate, step, steps, self.warmup, self.floor)

    def decay_of(self, axes: int) -> float:
        return self.decay if axes > 1 or self.decay_vectors else 0.0


def is_state(name: str) -> bool:
    """Whether a tensor of these models is batch_norm's, and no parameter."""
    return ".running_" in name


@dataclass(frozen=True)
class Classifier:
    """A model of Fashion-MNIST. The fields are constants and settings of its file."""

    batch: int = 128

    samples: ClassVar[int] = 60000
    classes: ClassVar[int] = 10
    image: ClassVar[tuple[int, ...]] = (28, 28)
    recipe: ClassVar[Recipe] = Recipe(1e-3)

    def write_data(self, folder: Path) -> str:
        """Gives the argument of `--set` that names the data."""
        source = random.Random(0)
        for name, count in (("train", self.samples), ("t10k", self.batch)):
            images = source.randbytes(count * 28 * 28)
            labels = bytes(source.choices(range(10), k=count))
            write_idx(folder / f"{name}-images-idx3-ubyte.gz", (count, 28, 28), images)
            write_idx(folder / f"{name}-labels-idx1-ubyte.gz", (count,), labels)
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


class LanguageModel:
    vocab: int
    batch: int
    context: int

    @property
    def corpus_length(self) -> int:
        """Short, so that validating on a tenth of it takes little time."""
        return 20 * self.batch * self.context

    def write_tokens(self, folder: Path) -> str:
        """As in real text, the token of rank r is 1 / r times as frequent as the commonest.

        Gives the argument of `--set` that names the file.
        """
        weights = [1 / rank for rank in range(1, self.vocab + 1)]
        tokens = random.Random(0).choices(range(self.vocab), weights, k=self.corpus_length)
        path = folder / "tokens.npy"
        path.write_bytes(npy_header("<i4", (len(tokens),)) + array("i", tokens).tobytes())
        return f"corpus={path}"

    def write_text(self, folder: Path) -> str:
        """The same for a text of evenly drawn characters."""
        codes = random.Random(0).choices(range(0x100, 0x100 + self.vocab), k=self.corpus_length)
        path = folder / "corpus.txt"
        path.write_text("".join(map(chr, codes)), encoding="utf-8")
        return f"corpus={path}"


@dataclass(frozen=True)
class Lstm(LanguageModel):
    """The fields are constants and settings of the model file."""

    vocab: int = 65
    context: int = 100
    width: int = 128
    batch: int = 32

    file: ClassVar[Path] = ROOT / "models/lstm.ingot"
    recipe: ClassVar[Recipe] = Recipe(1e-2, clip=1.0)

    def flops(self) -> int:
        """Three products for each forward one."""
        return 3 * 2 * self.batch * self.context * (8 * self.width + self.vocab) * self.width

    def write_data(self, folder: Path) -> str:
        return self.write_text(folder)


@dataclass(frozen=True)
class Gpt(LanguageModel):
    """The fields are constants and settings of the model file."""

    vocab: int = 65
    context: int = 64
    width: int = 128
    heads: int = 4
    depth: int = 4
    batch: int = 12

    file: ClassVar[Path] = ROOT / "models/gpt.ingot"
    recipe: ClassVar[Recipe] = Recipe(1e-3, 100, 1e-4, (0.9, 0.99), 0.1, False, clip=1.0)

    def flops(self) -> int:
        """Three products for each forward one. Causal attention counts half."""
        weights = 12 * self.width**2 * self.depth + self.vocab * self.width
        attention = self.context * self.width * self.depth
        return 3 * 2 * self.batch * self.context * (weights + attention)

    def write_data(self, folder: Path) -> str:
        return self.write_text(folder)


@dataclass(frozen=True)
class Gpt2(Gpt):
    """The same network as the published model has it, on tokens."""

    file: ClassVar[Path] = ROOT / "models/gpt2.ingot"
    recipe: ClassVar[Recipe] = Recipe(5e-5, 20, decay_vectors=False, clip=1.0)

    def write_data(self, folder: Path) -> str:
        return self.write_tokens(folder)


@dataclass(frozen=True)
class Llama(LanguageModel):
    """SmolLM2-135M. The fields are constants and settings of the model file."""

    vocab: int = 49152
    context: int = 256
    width: int = 576
    hidden: int = 1536
    heads: int = 9
    kv_heads: int = 3
    depth: int = 30
    batch: int = 2

    file: ClassVar[Path] = ROOT / "models/llama.ingot"
    recipe: ClassVar[Recipe] = Recipe(1e-4, 20, betas=(0.9, 0.95), decay_vectors=False, clip=1.0)
    rope_base: ClassVar[int] = 100000
    norm_eps: ClassVar[float] = 1e-5

    def projections(self) -> dict[str, tuple[int, int]]:
        """The shape of each matrix of a layer."""
        shared = self.width // self.heads * self.kv_heads
        return {
            "self_attn.q_proj": (self.width, self.width),
            "self_attn.k_proj": (shared, self.width),
            "self_attn.v_proj": (shared, self.width),
            "self_attn.o_proj": (self.width, self.width),
            "mlp.gate_proj": (self.hidden, self.width),
            "mlp.up_proj": (self.hidden, self.width),
            "mlp.down_proj": (self.width, self.hidden),
        }

    def flops(self) -> int:
        """As for `Gpt`."""
        layer = sum(map(math.prod, self.projections().values())) + self.context * self.width
        return 3 * 2 * self.batch * self.context * (layer * self.depth + self.vocab * self.width)

    def write_data(self, folder: Path) -> str:
        """Gives the argument of `--set` that names the data."""
        path = folder / "tokens.npy"
        write_npy(path, "i", (self.corpus_length,), self.vocab, random.Random(0))
        return f"corpus={path}"


@dataclass(frozen=True)
class Block:
    """A residual block of `ResNet`."""

    name: str
    inputs: int
    outputs: int
    stride: int


@dataclass(frozen=True)
class ResNet:
    """ResNet-18. The fields are constants and settings of the model file."""

    classes: int = 1000
    size: int = 224
    width: int = 64
    augment: bool = False
    batch: int = 16

    file: ClassVar[Path] = ROOT / "models/resnet.ingot"
    recipe: ClassVar[Recipe] = Recipe(3e-4, decay_vectors=False)
    mean: ClassVar[tuple[float, ...]] = (0.485, 0.456, 0.406)
    deviation: ClassVar[tuple[float, ...]] = (0.229, 0.224, 0.225)

    @property
    def image(self) -> tuple[int, ...]:
        return (self.size, self.size, 3)

    @property
    def samples(self) -> int:
        return 4 * self.batch

    def blocks(self) -> list[Block]:
        found, inputs = [], self.width
        for stage in range(4):
            for i in range(2):
                outputs = self.width << stage
                found.append(Block(f"layer{stage + 1}.{i}", inputs, outputs, outputs // inputs))
                inputs = outputs
        return found

    def flops(self) -> int:
        """As for `Mlp`."""
        side = math.ceil(self.size / 2)
        first, rest = side**2 * 7 * 7 * 3 * self.width, 8 * self.width * self.classes
        side = math.ceil(side / 2)
        for block in self.blocks():
            side = math.ceil(side / block.stride)
            taps = 9 * (block.inputs + block.outputs) + (block.inputs if block.stride > 1 else 0)
            rest += side**2 * taps * block.outputs
        return 2 * self.batch * (2 * first + 3 * rest)

    def write_data(self, folder: Path) -> str:
        """Gives the argument of `--set` that names the data."""
        source = random.Random(0)
        for split, count in (("train", self.samples), ("val", self.batch)):
            for i in range(count):
                write_png(folder / f"images/{split}/{i % 2}/{i}.png", self.size, source)
        return f"dir={folder}/images"


Model = Mlp | Cnn | ResNet | Gpt | Llama | Lstm


def without_data(file: Path) -> str:
    """The text of a model file, less its `data` blocks."""
    return re.sub(r"^data \w+ \{$.*?^\}$", "", file.read_text(), flags=re.M | re.S)


@dataclass(frozen=True)
class Workload:
    model: Model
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

# These do not count in the geometric mean.
FURTHER_WORKLOADS = {
    "resnet18": Workload(ResNet(), 1, 4),
    "smollm2": Workload(Llama(), 1, 3),
    "gpt-awkward": Workload(Gpt(context=100, width=200, heads=5, batch=7), 5, 40),
    "lstm-100": Workload(Lstm(), 5, 40),
    "lstm-1000": Workload(Lstm(context=1000), 2, 8),
}

CPU_WORKLOADS = WORKLOADS | FURTHER_WORKLOADS

# Weights and optimizer state take most of the memory of these.
SHARDED_WORKLOADS = {
    "gpt-wide": Workload(Gpt(width=768, heads=12, depth=12, batch=4), 2, 5),
    "gpt2": WORKLOADS["gpt2"],
}
REPLICA_WORKLOADS = WORKLOADS | SHARDED_WORKLOADS

TINY_MLP = Mlp(hidden=16, batch=8)
TINY_GPT = Gpt(context=8, width=16, heads=2, depth=2, batch=3)

# One of each kind, on which to check that the peers compute what Ingot does.
SPECIMENS: dict[str, Model] = {
    "mlp": TINY_MLP,
    "cnn": Cnn(batch=4),
    # With AVX2, PyTorch hangs in the gradient of a 1x1 convolution of four channels.
    "resnet": ResNet(classes=5, size=64, width=8, batch=4),
    "gpt": TINY_GPT,
    "llama": Llama(vocab=50, context=8, width=24, hidden=40, heads=6, kv_heads=2, depth=2),
    "lstm": Lstm(context=8, width=16, batch=3),
}

# These run in bf16. A GPU's clocks take a while to rise.
GPU_WORKLOADS = {
    "gpt2": Workload(Gpt2(50257, context=1024, width=768, heads=12, depth=12, batch=16), 15, 40),
    "llama": Workload(
        Llama(128256, 2048, width=2048, hidden=8192, heads=32, kv_heads=8, depth=16, batch=8), 5, 15
    ),
    "resnet18": Workload(ResNet(batch=128), 15, 40),
}

# The same for the simulator. They exercise the scripts, and their times mean nothing.
TINY_WORKLOADS = {
    "gpt2": Workload(Gpt2(50, context=8, width=16, heads=2, depth=1, batch=2), 1, 2),
    "llama": Workload(Llama(50, 8, width=32, hidden=48, heads=2, kv_heads=1, depth=1), 1, 2),
    "resnet18": Workload(ResNet(classes=5, size=8, width=2, batch=2), 1, 2),
}
