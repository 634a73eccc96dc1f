"""Runs the image layers in one compiled model, and again in NumPy in f64.

It compares shapes, names, initial weights and results, and each gradient with a central
difference. Usage: layers.py TARGET, in an empty folder.
"""

import itertools
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import load_doubles

Array = np.ndarray
Pair = tuple[int, int]
Tensors = dict[str, Array]


def taps(x: Array, kernel: Pair, stride: Pair, dilation: Pair) -> Iterator[tuple[int, int, Array]]:
    """For each place in the window, a view of the pixels that it meets."""
    for i, j in itertools.product(range(kernel[0]), range(kernel[1])):
        down, across = (
            slice(n * d, size - (k - 1 - n) * d, s)
            for n, d, size, k, s in zip((i, j), dilation, x.shape[1:], kernel, stride, strict=False)
        )
        yield i, j, x[:, down, across]


def padded(x: Array, margins: tuple[Pair, Pair], fill: float = 0) -> Array:
    return np.pad(x, [(0, 0), *margins, (0, 0)], constant_values=fill)


def conv(x: Array, weight: Array, stride: Pair = (1, 1), dilation: Pair = (1, 1)) -> Array:
    groups = x.shape[3] // weight.shape[1]
    w = weight.reshape(groups, -1, *weight.shape[1:])
    y = np.sum(
        [
            np.einsum("nhwgi,goi->nhwgo", met.reshape(*met.shape[:3], groups, -1), w[..., i, j])
            for i, j, met in taps(x, weight.shape[2:], stride, dilation)
        ],
        0,
    )
    return y.reshape(*y.shape[:3], -1)


def spread(x: Array, weight: Array, stride: Pair, dilation: Pair, groups: int = 1) -> Array:
    """A transposed convolution before it is cropped."""
    kernel = weight.shape[2:]
    size = (np.array(x.shape[1:3]) - 1) * stride + (np.array(kernel) - 1) * dilation + 1
    y = np.zeros((len(x), *size, weight.shape[1] * groups))
    w = weight.reshape(groups, -1, *weight.shape[1:])
    for i, j, met in taps(y, kernel, stride, dilation):
        part = np.einsum("nhwgi,gio->nhwgo", x.reshape(*x.shape[:3], groups, -1), w[..., i, j])
        met += part.reshape(met.shape)
    return y


def windows(x: Array, kernel: Pair, stride: Pair, dilation: Pair = (1, 1)) -> Array:
    return np.stack([met for _, _, met in taps(x, kernel, stride, dilation)])


def interpolate(x: Array, down: Array, across: Array) -> Array:
    for axis, places in (1, down), (2, across):
        rows = np.eye(x.shape[axis])
        shares = np.stack([np.interp(places, range(len(rows)), row) for row in rows])
        x = np.moveaxis(np.moveaxis(x, axis, -1) @ shares, -1, axis)
    return x


def group_norm(x: Array, groups: int) -> Array:
    parts = x.reshape(len(x), -1, groups, x.shape[-1] // groups)
    centered = parts - parts.mean((1, 3), keepdims=True)
    return (centered / np.sqrt(parts.var((1, 3), keepdims=True) + 1e-5)).reshape(x.shape)


@dataclass
class Case:
    """An expression of x, a [2, 5, 7, 6], and the same of x, the weight and the bias."""

    ours: str
    theirs: Callable[..., Array]
    weight: tuple[int, ...] = ()
    bias: int = 0


ONE = ((1, 1), (1, 1))
CASES = [
    Case(
        "conv2d(x, 5, 3, stride = 2, padding = 1",
        lambda x, w, b: conv(padded(x, ONE), w, (2, 2)) + b,
        (5, 6, 3, 3),
        5,
    ),
    Case(
        'conv2d(x, 4, [2, 3], padding = "same", dilation = [3, 2], groups = 2, bias = false',
        lambda x, w: conv(padded(x, ((1, 2), (2, 2))), w, dilation=(3, 2)),
        (4, 3, 2, 3),
    ),
    Case(
        'conv2d(x, 12, 3, [1, 2], "valid", groups = 6',
        lambda x, w, b: conv(x, w, (1, 2)) + b,
        (12, 1, 3, 3),
        12,
    ),
    Case(
        "conv_transpose2d(x, 4, 3, stride = 2, padding = 1, output_padding = [1, 0], groups = 2",
        lambda x, w, b: spread(x, w, (2, 2), (1, 1), 2)[:, 1:, 1:-1] + b,
        (6, 2, 3, 3),
        4,
    ),
    Case(
        "conv_transpose2d(x, 3, 2, [1, 2], output_padding = 2, bias = false, dilation = 3",
        lambda x, w: padded(spread(x, w, (1, 2), (3, 3)), ((0, 2), (0, 2))),
        (6, 3, 2, 2),
    ),
    Case("max_pool(x, 2", lambda x: windows(x, (2, 2), (2, 2)).max(0)),
    Case("max_pool(x, 3, 2, 1", lambda x: windows(padded(x, ONE, -np.inf), (3, 3), (2, 2)).max(0)),
    Case(
        "max_pool(x, 2, dilation = [1, 3], ceil_mode = true",
        lambda x: windows(padded(x, ((0, 1), (0, 1)), -np.inf), (2, 2), (2, 2), (1, 3)).max(0),
    ),
    Case("max_pool(x, [5, 7]", lambda x: x.max((1, 2), keepdims=True)),
    Case("avg_pool(x, 3, [1, 2], 1", lambda x: windows(padded(x, ONE), (3, 3), (1, 2)).mean(0)),
    Case(
        "avg_pool(x, 2, padding = [1, 0], ceil_mode = true, count_include_pad = false",
        lambda x: np.nanmean(windows(padded(x, ((1, 0), (0, 1)), np.nan), (2, 2), (2, 2)), 0),
    ),
    Case("upsample(x, [2, 3]", lambda x: x.repeat(2, 1).repeat(3, 2)),
    Case(
        "upsample(x, size = [8, 3]",
        lambda x: x[:, np.arange(8) * 5 // 8][:, :, np.arange(3) * 7 // 3],
    ),
    Case(
        'upsample(x, [2, 1.5], "bilinear"',
        lambda x: interpolate(x, *((np.arange(10) + 0.5) / scale - 0.5 for scale in (2, 1.5))),
    ),
    Case(
        'upsample(x, size = 9, mode = "bilinear", align_corners = true',
        lambda x: interpolate(x, np.linspace(0, 4, 9), np.linspace(0, 6, 9)),
    ),
    Case("group_norm(x, 3", lambda x, w, b: group_norm(x, 3) * w + b, (6,), 6),
    Case("group_norm(x[:, 0, 0], 1, affine = false", lambda x: group_norm(x[:, 0, 0], 1)),
]


def train() -> list[Tensors]:
    """The tensors before and after one step of SGD at a rate of 1."""
    lines = "\n".join(
        f"""param x{i}: [2, 5, 7, 6] = normal(); x = x{i}
            y = {case.ours}, name = "layer{i}")
            state y{i}: y.shape = zeros(); y{i} <- y
            state slope{i}: y.shape = normal(); total = total + sum(y * slope{i})"""
        for i, case in enumerate(CASES)
    )
    np.save("unused.npy", np.zeros(1, np.float32))
    Path("model.ingot").write_text(f"""
        option rate = 1
        input unused: f32[]
        data train {{ unused = npy("unused.npy") }}
        train {{ batch = 1; steps = 1; optimizer = sgd(rate) }}
        model {{
          param ties: [1, 2, 4, 1] = 1; total = sum(max_pool(ties, 2, 1))
          {lines}
          minimize total
        }}""")
    build = ["ingot", "build", "model.ingot", "--target", sys.argv[1], "-o", "model"]
    subprocess.run(build, check=True)
    for rate in "01":
        subprocess.run(["./model", "train", "--set", f"rate={rate}", "--out", rate], check=True)

    return [load_doubles(f"{run}/weights.safetensors") for run in "01"]


def check(i: int, case: Case, before: Tensors, after: Tensors) -> None:
    shapes = {f"layer{i}.weight": case.weight, f"layer{i}.bias": (case.bias,) if case.bias else ()}
    shapes = {name: shape for name, shape in shapes.items() if shape}
    assert shapes == {n: t.shape for n, t in before.items() if n.startswith(f"layer{i}.")}
    if len(case.weight) == 4:
        largest = max(abs(before[name]).max() for name in shapes)
        assert 0.9 < largest * np.sqrt(np.prod(case.weight[1:])) <= 1

    def run(tensors: Tensors) -> Array:
        return case.theirs(*(tensors[name] for name in [f"x{i}", *shapes]))

    assert before[f"y{i}"].shape == run(before).shape
    np.testing.assert_allclose(before[f"y{i}"], run(before), rtol=1e-5, atol=1e-5)
    for name in [f"x{i}", *shapes]:
        way = np.random.default_rng(i).normal(size=before[name].shape)
        ahead, behind = (run(before | {name: before[name] + way * by}) for by in (1e-7, -1e-7))
        terms = (before[name] - after[name]) * way
        slope = np.sum((ahead - behind) * before[f"slope{i}"]) / 2e-7
        assert abs(terms.sum() - slope) < 1e-5 * np.linalg.norm(terms), name


def main() -> None:
    before, after = train()
    for i, case in enumerate(CASES):
        print(f"{case.ours})")
        check(i, case, before, after)
    # Among equal pixels, the first of each window takes its gradient.
    assert after["ties"].squeeze().tolist() == [[0, 0, 0, 1], [1, 1, 1, 1]]


main()
