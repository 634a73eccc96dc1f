"""Writes weights for distil.ingot's two networks, and the teacher's mean output."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
import tensor_files

random = np.random.default_rng(0)


def network(width):
    shapes = {"out.weight": (1, width), "out.bias": (1,)}
    for layer, inputs in enumerate([5, width]):
        shapes |= {f"fc.{layer}.weight": (width, inputs), f"fc.{layer}.bias": (width,)}
        for name in "weight", "bias", "running_mean", "running_var":
            shapes[f"bn.{layer}.{name}"] = (width,)
    return {name: random.uniform(0.5, 1.5, shape) for name, shape in shapes.items()}


big = network(4)
tensor_files.save("big.safetensors", big)
tensor_files.save("small.safetensors", network(2))
buffers = {
    "bn.0.num_batches_tracked": np.array(7.0),
    "attn.bias": np.tri(4)[None],
    # Larger than the pieces in which a tensor is read.
    "long.bias": np.tri(1100)[None],
    "attn.masked_bias": np.array(-1e4),
}
tensor_files.save("buffers.safetensors", big | buffers | {"tied.weight": big["out.weight"]})
tensor_files.save("untied.safetensors", big | {"untied.weight": -big["out.weight"]})

x = np.load("x.npy")
for i in range(2):
    x = x @ big[f"fc.{i}.weight"].T + big[f"fc.{i}.bias"]
    x = (x - big[f"bn.{i}.running_mean"]) / np.sqrt(big[f"bn.{i}.running_var"] + 1e-5)
    x = x * big[f"bn.{i}.weight"] + big[f"bn.{i}.bias"]
np.save("taught.npy", np.mean(x @ big["out.weight"].T + big["out.bias"]))
