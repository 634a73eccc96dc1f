"""Draws models over samples whose lengths vary, some of which let padding reach the loss.

Each must learn the same, and log the same, with and without its shorter steps.

Usage: tails.py FIRST_SEED END_SEED
"""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import load

# Each takes `h`, which is [8, 32, 8], to another such.
LAYERS = [
    "dropout(h, 0.25)",
    "layer_norm(h) * real[..., None]",
    "h + cumsum(h, 1) / 8",
    "h + cumsum(where(real[..., None], h, 0)[:, ::-1], 1)[:, ::-1] / 8",
    "h + h[:, ::-1]",
    "h + pad(h[:, 1:], [[0, 0], [0, 1], [0, 0]])",
    "conv1d(h, 8, 3, padding = 2, dilation = 2)",
    "conv1d(where(real[..., None], h, 0), 8, 5, padding = 'same', groups = 8)",
    "repeat(fold, h, 2)",
    "batch_norm(h)",
    "lstm(h, 8)",
    "scan(turn, h[:, 0], h, reverse = true)[1]",
    "attention(h, h, h, 2)",
    "attention(h, h, h, 2, mask = real[:, None], softcap = 2, bias = matrix([32, 32]))",
    "attention(rope(h), h, h, document = ids % 2, causal = true, dropout = 0.3)",
    "attention(h, h, h, mask = real[:, None] and real[..., None])",
    "softmax(where(real[:, None], h @ transpose(h), -1e9)) @ h",
    "sum(experts(h, matrix([3, 8, 8]), topk(points, 1)[1]), 2)",
    "h + grad(tanh(linear(h, 2)), h)",
    "halve(h)",
    "take_along_axis(h, argsort(ids)[..., None], 1)",
    "h - mean(h, 1, keepdims = true)",
    "transpose(linear(transpose(h), 32))",
    "reshape(linear(reshape(h, [8, 16, 16]), 16), h.shape)",
    "concat([h[:, :1] * 0 + matrix([8]), h[:, :-1]], 1)",
]
ENDINGS = [
    "minimize (h - 1) ** 2 where real[..., None]",
    "minimize (h[:, 0] - 1) ** 2",
    "minimize (h[arange(8), maximum(count - 1, 0)] - 1) ** 2",
    "minimize cross_entropy(h, ids % 8, weight = arange(8) + 1) where real; metric h",
    "minimize sum(softmax(where(real, h[..., 0], -1e9))[..., None] * h, 1) ** 2",
    "minimize (h - 1) ** 2 where (ids != 0)[..., None]",
    "minimize sum(h * real[..., None], 1) ** 2 / 32; metric whole = h * h",
    "minimize (h - 1) ** 2 where not real[..., None]",
    "minimize logsumexp(where(real[..., None], h, -3), 1)",
    "state seen: [8] = ones(); minimize h * seen where real[..., None]; seen <- mean(h, [0, 1])",
]


def draw_model(seed):
    source = random.Random(seed)
    changes = [LAYERS[seed % len(LAYERS)], source.choice(LAYERS)]
    source.shuffle(changes)
    layers = "".join(f"  h = {each}\n  h = tanh(linear(h, 8))\n" for each in changes)
    return f"""input ids: i32[<=32]
input points: f32[<=32, 2]
data train {{
  ids = jsonl("rows.jsonl", "ids"); points = jsonl("rows.jsonl", "points"); shuffle = false
}}
fn matrix(shape) {{ param weight: shape = normal(0.4); return weight }}
fn fold(h, i) {{ return h + tanh(linear(h, 8)) }}
fn turn(h, x) {{ return tanh(0.5 * h + x), h }}
fn halve(h) {{ return sin(h) }}
gradient halve(h, y, dy) {{ return dy / 2 + 1e-3 * y }}
model {{
  count = length(ids)
  real = arange(32) < count[:, None]
  h = embedding(ids, 50, 8) + linear(points, 8)
{layers}  {source.choice(ENDINGS)}
}}
train {{ batch = 8; steps = 5; optimizer = sgd(0.05) }}
"""


def learn(*flags):
    """The weights, and each number of the log."""
    words = ["ingot", "train", "m.ingot", "--out=run", "--overwrite", *flags]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    log = [json.loads(line) for line in Path("run/metrics.jsonl").read_text().splitlines()]
    logged = {key: np.array([line[key] for line in log]) for key in log[0] if "_ms" not in key}
    return load(Path("run/weights.safetensors")) | logged


for seed in range(int(sys.argv[1]), int(sys.argv[2])):
    Path("m.ingot").write_text(text := draw_model(seed))
    print(f"seed {seed}\n{text}", flush=True)
    full, short = learn("--disable=vary-lengths"), learn()
    for name, wanted in full.items():
        error = np.linalg.norm(short[name] - wanted)
        assert error <= 1e-4 * np.linalg.norm(wanted) + 1e-7, (name, error)
