"""Compiles each cell of the page on PyTorch's idioms, in a model that has the names it uses."""

import re
import subprocess
import sys
from pathlib import Path

MODEL = """
input features: f32[8]
input seq: f32[4, 8]
input image: f32[8, 8, 3]
input ids: i32[4]
input label: i32[]
data train {
  features = npy("a"); seq = npy("b"); image = npy("c"); ids = npy("d"); label = npy("e")
}
model {
  x = linear(features, 8, name = "body")
  minimize cross_entropy(linear(x, 2, name = "head.out"), label)
  CELL
}
train { batch = 4; steps = 2000; optimizer = sgd(0.1) }
"""


def cells(heading):
    section = Path(sys.argv[1]).read_text().split(f"## {heading}\n")[1].split("\n## ")[0]
    found = re.findall(r" \| `([^`]*)` \|$", section, re.M)
    assert len(found) == section.count("\n| ") - 1 > 0
    return [cell.replace("\\|", "|") for cell in found]


def check(statements, *flags):
    Path("idiom.ingot").write_text(MODEL.replace("CELL", statements))
    subprocess.run(["ingot", "check", "idiom.ingot", *flags], check=True)


for cell in cells("In the model"):
    check(cell)
for cell in cells("In `train`"):
    check("", "-D", cell.replace(" = ", "=", 1))
