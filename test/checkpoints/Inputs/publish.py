"""Writes one set of weights in the forms in which models are published."""

import json
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
import tensor_files

Tensors = dict[str, np.ndarray]


def save(
    path: str, tensors: Tensors, kind: str = "F32", notes: dict[str, str] | None = None
) -> None:
    Path(path).parent.mkdir(exist_ok=True)
    tensor_files.save(path, tensors, kind, {"format": "pt"} | (notes or {}))


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    return {prefix + name: values for name, values in tensors.items()}


# Eighths, which all three types hold exactly.
random = np.random.default_rng(0)
shapes = {"body.weight": (4, 5), "body.bias": (4,), "head.weight": (3, 4), "head.bias": (3,)}
own = {name: random.integers(-8, 9, shape) / 8 for name, shape in shapes.items()}
own = prefixed("net.", own)
bare = {name.removeprefix("net."): values for name, values in own.items()}
np.savez("expected.npz", **own)

extras = {"lm_head.weight": own["net.body.weight"], "h.0.mask": np.ones(2), "h.1.mask": np.ones(2)}
save("longer.safetensors", prefixed("transformer.", own) | extras, "F16")
save("bare/model.safetensors", bare, "BF16")
save("twice.safetensors", prefixed("student.", own) | prefixed("teacher.", own))
tied = {name.replace("net.body.weight", "a.weight"): values for name, values in own.items()}
save("tied.safetensors", tied, notes={"net.body.weight": "a.weight"})
save("other-head.safetensors", bare | {"head.weight": np.ones((9, 4)), "head.bias": np.ones(9)})

files = {name: f"model-0000{1 + place % 2}-of-00002.safetensors" for place, name in enumerate(bare)}
for file in set(files.values()):
    save(f"sharded/{file}", {name: bare[name] for name in bare if files[name] == file})
Path("sharded/model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
stale = dict.fromkeys(files, "model-00001-of-00002.safetensors")
Path("sharded/stale.json").write_text(json.dumps({"weight_map": stale}))
Path("sharded/config.json").write_text(json.dumps({"model_type": "gpt2"}))
Path("pointer.safetensors").write_text("version https://git-lfs.github.com/spec/v1\nsize 5\n")
