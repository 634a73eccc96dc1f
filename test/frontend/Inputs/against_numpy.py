"""Evaluates expressions in a compiled model and in NumPy, and compares shapes and values.

Usage: against_numpy.py functions|indexing, in an empty folder.
"""

import random
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import load

SETUP = "x = reshape(arange(120) * 7 % 31 - 15, [2, 3, 4, 5]); m = x[0, 0]"
X = (np.arange(120) * 7 % 31 - 15).reshape(2, 3, 4, 5)

# One spelling if it is the same in both, else the language's and then NumPy's.
FUNCTIONS = [
    "sum(x)",
    "sum(x, (0, -1))",
    "sum(x > 0, 1)",
    "mean(x, axis=(1, 2))",
    "max(x, -2)",
    "min(x > 0, 0)",
    "argmax(x, 1)",
    ("argmax(m)", "argmax(m, -1)"),
    ("max(x, [0, 2], true)", "max(x, (0, 2), keepdims=True)"),
    ("argmax(m, 0, true)", "argmax(m, 0, keepdims=True)"),
    "m // -4",
    "m % -4",
    "m / 4 // 0.75",
    "m ** 3",
    "2.0 ** m",
    "abs(m) * sign(m - 1)",
    "clip(m, -3, 4)",
    "clip(m / 2, None, 1.5)",
    "clip(m / 2, 3, 1)",
    "where(m > 0, m, 0.5)",
    "minimum(m, m[0]) + maximum(m, 2)",
    "m - [1, 2, 3, 4, 5]",
    "x @ m[0]",
    "m[:, 0] @ x",
    "x[:, :1] @ transpose(x[0], [0, 2, 1])",
    "transpose(x, [2, 0, -1, 1])",
    ("transpose(x)", "swapaxes(x, -1, -2)"),
    ("flatten(x)", "x.reshape(2, -1)"),
    "stack([m, 2 * m], -1)",
    "stack([m, 2 * m])",
    ("concat([m, m[:, :2]])", "concatenate([m, m[:, :2]], -1)"),
    "split(x, 2, 2)[1]",
    ("split(m, [1, -1])[1]", "split(m, [1, -1], -1)[1]"),
    "pad(m, 1)",
    "pad(m, [0, 2], constant_values=7)",
    "pad(m, [[1, 0], [2, 3]])",
    "broadcast_to(m[0], [2, 5])",
    "arange(7, -2, -3)",
    "arange(0.5, 2, 0.25)",
    "m[arange(4), argmax(m, 1)]",
    ("gather(m, tensor([[3, 0]]))", "m[[[3, 0]]]"),
    ("tensor([m[0], m[2]])", "array([m[0], m[2]])"),
    ("cast(m / 4, i32)", "trunc(m / 4)"),
    ("layer_norm(m)", "(m - m.mean(1)[:, None]) / sqrt(m.var(1) + 1e-5)[:, None]"),
    ("batch_norm(m)", "(m - m.mean(0)) / sqrt(m.var(0) + 1e-5)"),
    ("rms_norm(m)", "m / sqrt(mean(m * m, 1))[:, None]"),
    (
        "rope(x[0, :, :, :2])[..., 1]",
        "x[0, :, :, 1] * cos(arange(4)) + x[0, :, :, 0] * sin(arange(4))",
    ),
    # A query of zeros takes the mean of the values that it may see.
    (
        "attention(zeros([3, 4, 4]), x[0, ..., :2], x[1, ..., :2], 4, true, kv_heads = 2)",
        "repeat(cumsum(x[1, ..., :2], 1) / arange(1, 5)[:, None], 2, -1)",
    ),
    ("softmax(m / 8, 0)", "exp(m / 8) / sum(exp(m / 8), 0)"),
]


def make_subscript(rng, size):
    kind = rng.choice(["slice", "slice", "integer", "list", "column", "tensor"])
    if kind == "slice":
        start, stop = (rng.choice(["", rng.randint(-size - 1, size + 1)]) for _ in range(2))
        return f"{start}:{stop}:{rng.choice(['', 1, 2, -1, -2, 9])}"
    first, second = rng.randrange(-size, size), rng.randrange(-size, size)
    return {
        "integer": f"{first}",
        "list": f"[{first}, {second}]",
        "column": f"[[{first}], [{second}], [0]]",
        "tensor": f"arange(2) * {first % size}",
    }[kind]


def make_indexing(rng):
    items = [make_subscript(rng, size) for size in X.shape]
    start = rng.randint(0, len(items))
    if rng.random() < 0.5:
        items[start : rng.randint(start, len(items))] = ["..."]
    else:
        del items[max(start, 1) :]
    if rng.random() < 0.4:
        items.insert(rng.randint(0, len(items)), "None")
    return f"x[{', '.join(items)},]"


def evaluate(expression):
    return np.asarray(
        eval(expression, {**vars(np), "max": np.max, "min": np.min, "x": X, "m": X[0, 0]})
    )


def main():
    rng = random.Random(0)
    cases = FUNCTIONS if sys.argv[1] == "functions" else [make_indexing(rng) for _ in range(80)]
    pairs = [(case, case) if isinstance(case, str) else case for case in cases]
    wanted = [(ours, evaluate(theirs)) for ours, theirs in pairs if evaluate(theirs).size]
    lines = "\n".join(
        f'y = {ours}; assert(y.shape == {list(value.shape)}, "{ours} has the shape {{y.shape}}")\n'
        f"state result{i}: y.shape = y"
        for i, (ours, value) in enumerate(wanted)
    )
    np.save("unused.npy", np.zeros(1, np.float32))
    Path("model.ingot").write_text(f"""
        input unused: f32[]
        data train {{ unused = npy("unused.npy") }}
        train {{ batch = 1; steps = 1; optimizer = sgd(0) }}
        model {{
          param w: [] = 0; minimize w
          {SETUP}
          {lines}
        }}""")
    subprocess.run(["ingot", "train", "model.ingot", "--out", "run"], check=True)

    found = load("run/weights.safetensors")
    for i, (ours, value) in enumerate(wanted):
        np.testing.assert_allclose(found[f"result{i}"], value, rtol=1e-5, atol=1e-6, err_msg=ours)


main()
