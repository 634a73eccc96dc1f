"""Draws models that mix samples or use the batch's size, and splits their batches.

Each split must learn the weights of the run that is not split, or be refused. Only micro-batches
may be refused, and only for a layer that follows the mixing.

Usage: splits.py FIRST_SEED END_SEED FLAG...
"""

import json
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import load

BATCH = 12
# Each takes `h`, which is [n, 8], to another such.
APART = [
    "dropout(h, 0.25)",
    "h * minimum((step + 1) * n / 20, 1)",
    "h + arange(n)[:, None] / n",
    "h + randn_like(h) / sqrt(n)",
    "h * softmax(h)[arange(n), label][:, None]",
    "gru(reshape(h, [n, 4, 2]), 8)[:, -1]",
    "transpose(softmax(transpose(h), 0))",
    "reshape(layer_norm(reshape(h, [-1, 4])), [n, 8])",
    "cumsum(take_along_axis(h, argsort(x[:, [0, 1, 2, 3, 4, 0, 1, 2]]))) / 2",
    "sum(experts(h, reshape(embedding(arange(40), 40, 8), [5, 8, 8]), topk(x, 2)[1]), 1) / 3",
    "flatten(attention(h[..., None], h[..., None], h[..., None], window = 3, dropout = 0.3))",
    "h + grad(tanh(linear(h, 2)), h)",
]
MIXERS = [
    "batch_norm(h)",
    "reshape(batch_norm(reshape(h, [n, 2, 4])), [n, 8])",
    "h - 0.5 * mean(h, 0)",
    "h / (1 + max(abs(h)))",
    "h + 0.5 * h[::-1]",
    "0.7 * h + 0.3 * concat([h[1:], h[:1]], 0)",
    "softmax(h @ transpose(h)) @ h + h",
    "n * softmax(h, 0)",
    "h + h[label % n]",
    "attention(h[None], h[None], h[None])[0] + h",
    "h + cumsum(h, 0) / n",
    "h + h[argsort(x[:, 0])]",
    "h + scatter_add(zeros([3, 8]), label[:, None], h, 0)[label] / n",
    "h + grad(sin(h * var(h, 0, correction = 0)), h)",
]
ENDINGS = [
    "minimize sum(h * h) / n",
    "minimize cross_entropy(h @ transpose(tanh(linear(x, 8))), arange(n))",
    "param heat: [] = ones(); minimize cross_entropy(heat * h @ transpose(h), arange(n))",
    "minimize sqrt(mean((h - 1) ** 2))",
    "minimize (transpose(h) @ h / n) ** 2",
    "minimize mean(softmax(h), 0) ** 2; minimize log(sum(exp(h[:, 0])))",
    "minimize max(h, 0) - min(h, 0)",
    "minimize (h - mean(h, 0)) ** 2 where (label != 1)[:, None]",
    "state seen: [8] = ones(); minimize h * seen; seen <- 0.5 * seen + sqrt(mean(h * h, 0))",
    "state last: [12, 8] = ones()\n  if training { minimize h * last; last <- h }",
    "param pull: [8] = ones(); minimize sum(pull * pull) / n; minimize pull * h",
]


def draw_model(source, seed):
    """Gives its text, and whether a layer follows the mixing."""
    changes = source.sample(APART, 2)
    mixes = seed % 2 == 1
    if mixes:
        changes.insert(source.randrange(3), MIXERS[seed // 2 % len(MIXERS)])
    layers = "".join(f"  h = tanh(linear(h, 8, bias = false))\n  h = {each}\n" for each in changes)
    text = f"""input x: f32[5]
input label: i32[]
data train {{ x = npy("x.npy"); label = npy("y.npy"); holdout = 0.3 }}
model {{
  n = x.shape[0]
  h = mean(tanh(linear(x[:, None] * ones([64, 1]), 256)), 1)
{layers}  minimize cross_entropy(linear(h, 3), label)
  {ENDINGS[seed % len(ENDINGS)]}
}}
train {{ batch = {BATCH}; steps = 3; optimizer = sgd(0.1, momentum = 0.5) }}
"""
    return text, mixes


def ingot(command, settings, *flags):
    words = ["ingot", command, "m.ingot", *(f"-D{each}" for each in settings), *flags]
    done = subprocess.run([*words, *sys.argv[3:]], capture_output=True, text=True)
    assert "warning" not in done.stderr, done.stderr
    return done


def learn(settings):
    """The weights and the validation loss, or the error."""
    done = ingot("train", settings, "--out=run", "--overwrite")
    if done.returncode != 0:
        return done.stderr
    last = json.loads(Path("run/metrics.jsonl").read_text().splitlines()[-1])
    return load(Path("run/weights.safetensors")) | {"loss": np.array(last["validation"]["loss"])}


def check(seed):
    source = random.Random(seed)
    text, mixes = draw_model(source, seed)
    Path("m.ingot").write_text(text)
    print(f"seed {seed}\n{text}", flush=True)
    whole = learn([])
    assert isinstance(whole, dict), whole
    shards = ["true", "false", "full"]
    replicas = [f"replicas={source.choice([2, 3, 4])}", f"shard={source.choice(shards)}"]
    parts = [f"micro_batch={source.randint(1, 5)}", f"replicas={source.choice([1, 2])}"]
    plan = json.loads(ingot("explain", [], "--json").stdout)
    budget = [f"memory={plan['peak_bytes'] - plan['memory']['activations'] // 2}"]
    for settings in replicas, parts, budget:
        print(settings, flush=True)
        split = learn(settings)
        if isinstance(split, str):
            assert mixes and settings is not replicas, split
            assert ("samples at once" if settings is parts else "does not fit") in split, split
            continue
        for name, wanted in whole.items():
            error = np.linalg.norm(split[name] - wanted) / np.linalg.norm(wanted)
            assert error < 1e-4, (name, error)


for each_seed in range(int(sys.argv[1]), int(sys.argv[2])):
    check(each_seed)
