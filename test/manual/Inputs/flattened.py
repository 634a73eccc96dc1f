"""Runs the manual's translation of a convolutional network, on weights in PyTorch's layout.

Usage: flattened.py PAGE TARGET, in an empty folder.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2] / "Inputs"))
from tensor_files import save

MODEL = """
input image: f32[6, 4, 3]
data train { image = npy("images.npy") }
model {
LINES
minimize logits
output logits
}
train { batch = 2; steps = 1; optimizer = sgd(0.1) }
"""
SHAPES = {"0.weight": (4, 3, 3, 3), "0.bias": (4,), "4.weight": (5, 24), "4.bias": (5,)}
# What PyTorch 2.16 gives for the page's `nn.Sequential`, with these weights and images.
LOGITS = [
    [-12.78805, -0.39743, 1.39256, 9.6009, -12.42186],
    [-6.12805, -1.47006, -3.49071, 20.04832, -1.80452],
]


def waves(*shape):
    return np.sin(np.arange(np.prod(shape)) ** 2.0).reshape(shape).astype(np.float32)


section = Path(sys.argv[1]).read_text().split("## Weights around a flattened image")[1]
lines = re.findall(r"```\w*\n(.*?)```", section, re.S)[1]
Path("net.ingot").write_text(MODEL.replace("LINES", lines))
save("net.safetensors", {name: waves(*shape) for name, shape in SHAPES.items()})
np.save("images.npy", np.ascontiguousarray(waves(2, 3, 6, 4).transpose(0, 2, 3, 1)))
files = "--weights", "net.safetensors", "--input", "images.npy", "-o", "logits.npy"
subprocess.run(["ingot", "predict", "net.ingot", "--target", sys.argv[2], *files], check=True)
np.testing.assert_allclose(np.load("logits.npy"), LOGITS, atol=1e-4)
