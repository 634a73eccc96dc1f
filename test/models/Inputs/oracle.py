"""Judges small instances of the shipped models by networks.py, in the working directory.

oracle.py write NETWORK                      weights, as start.safetensors, and data
oracle.py outputs NETWORK FILE PRECISION     what `predict` gave for rows.npy
oracle.py gradients NETWORK RUN PRECISION    a run of one step under keep_gradient
oracle.py muon RUN1 RUN2 GRADS1 GRADS2       muon.ingot after each of two steps
"""

import json
import sys
from pathlib import Path

import networks
import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import load_doubles, save

# Relative L2 errors. Fewer than 16 roundings lie in a row between a weight and its gradient
# in 16 bits; in f32 every operation rounds.
TOLERANCES = {"f32": 1e-4, "tf32": 16 * 2**-11, "f16": 16 * 2**-11, "bf16": 16 * 2**-8}
random = np.random.default_rng(0)


def samples(network):
    """The first batch, of three."""
    if network == "resnet":
        return random.integers(256, size=(3, 21, 21, 3), dtype=np.uint8), np.arange(3)
    if network == "masked":  # Longer than the integers that bf16 can count.
        return random.integers(23, size=(3, 330)), random.integers(23, size=(3, 5))
    tokens = random.integers(23, size=(3, 7))
    targets = np.roll(tokens, -1)
    if network == "lora":  # Answers of 5, 2 and 4 tokens.
        targets[0, :2] = targets[1, :5] = targets[2, [0, 5, 6]] = -100
    return tokens, targets


def write(network):
    rows, targets = samples(network)
    weights = {}

    def draw(name, *shape):
        """Multiples of 1/256, which a frozen parameter holds exactly in any precision."""
        if name not in weights:
            scales = len(shape) == 1 and name.endswith(("weight", "var"))
            low, high = (128, 256) if scales else (-96, 96) if network != "masked" else (-256, 256)
            weights[name] = random.integers(low, high, shape) / 256
        return weights[name]

    getattr(networks, network)(draw, rows)
    save("start.safetensors", weights)
    np.save("rows.npy", rows)
    np.save("stream.npy", np.tile(rows.ravel(), 5))
    np.save("tokens.npy", np.concatenate([rows] * 4))
    np.save("targets.npy", np.concatenate([targets] * 4))
    if network == "resnet":
        for split in "train", "val":
            for image, label in zip(rows, targets, strict=True):
                Path(f"images/{split}/{label}").mkdir(parents=True)
                Image.fromarray(image).save(f"images/{split}/{label}/image.png")


def require(what, error, tolerance):
    print(f"{what}: {error:.1e}")
    if not error < tolerance:
        sys.exit(f"{what} is off by {error:.1e}, and may be by {tolerance:.1e}")


def distance(ours, exact):
    assert ours.shape == exact.shape
    return np.linalg.norm(ours - exact) / np.linalg.norm(exact)


def outputs(network, path, precision):
    weights = load_doubles("start.safetensors")
    mode = {"training": False} if network == "resnet" else {}
    exact = getattr(networks, network)(lambda name, *_: weights[name], samples(network)[0], **mode)
    require("the output", distance(np.load(path), exact), TOLERANCES[precision])


def is_trained(network, name):
    if network == "lora":
        return ".lora_" in name
    return name != "embed.weight" and "running" not in name


def gradients(network, run, precision):
    rows, targets = samples(network)
    weights, tolerance = load_doubles("start.safetensors"), TOLERANCES[precision]

    def loss(changed):
        logits = getattr(networks, network)(lambda name, *_: changed.get(name, weights[name]), rows)
        kept = networks.softmax(logits)[targets >= 0]
        return -np.log(kept[np.arange(len(kept)), targets[targets >= 0]]).mean()

    step = json.loads(Path(run, "metrics.jsonl").read_text().splitlines()[0])
    require("the loss", abs(step["loss"] / loss({}) - 1), tolerance)
    file = "trained" if network in ("lora", "masked") else "weights"
    found = load_doubles(Path(run, f"{file}.safetensors"))
    names = {name for name in weights if is_trained(network, name)}
    assert {name for name in found if "running" not in name} == names
    for name in sorted(names):
        gradient = found[name] / (2 if name in ("k.weight", "v.weight") else 1)
        size = np.linalg.norm(gradient)
        # Along standard normal directions, a slope errs by about the gradient's L2 error.
        errors = []
        for direction in gradient / size, *random.normal(size=(3, *gradient.shape)):
            ahead, behind = (loss({name: weights[name] + h * direction}) for h in (1e-7, -1e-7))
            errors.append((ahead - behind) / 2e-7 - np.vdot(gradient, direction))
        require(name, max(abs(errors[0]), np.linalg.norm(errors[1:]) / 3**0.5) / size, tolerance)


def orthogonalized(matrix):
    """Newton-Schulz steps are a polynomial in the singular values."""
    left, values, right = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(5):
        values = 3.4445 * values - 4.7750 * values**3 + 2.0315 * values**5
    return left * values @ right


def muon(*runs):
    """The second of two steps, whose cosine is at its half."""
    before, after, firsts, seconds = (load_doubles(f"{run}/weights.safetensors") for run in runs)
    for name, weight in before.items():
        first, second = firsts[name], seconds[name]
        if name.endswith("_proj.weight"):
            direction = orthogonalized(0.95 * (0.95 * first + second) + second)
            scale = max(1, weight.shape[0] / weight.shape[1]) ** 0.5
            change = 0.02 / 2 * (0.1 * weight + scale * direction)
        else:
            mean, square = (0.9 * first + second) / 1.9, (0.95 * first**2 + second**2) / 1.95
            change = 3e-3 / 2 * mean / (np.sqrt(square) + 1e-8)
        require(name, distance(weight - after[name], change), TOLERANCES["f32"])


globals()[sys.argv[1]](*sys.argv[2:])
