"""Fails unless each Python expression holds of the files in the working directory.

The expressions can call `log(run)`, `score(run)` and `weights(run)`, and use NumPy as `np`.
"""

import json
import sys
from pathlib import Path

import numpy as np


def log(run):
    """The lines of a run's metrics, less their timings."""
    lines = [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]
    return [{key: line[key] for key in line if key != "step_ms"} for line in lines]


def score(run):
    return log(run)[-1]["validation"]


def weights(run):
    content = Path(run, "weights.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    header.pop("__metadata__", None)
    return {
        name: np.frombuffer(content[start:][slice(*at["data_offsets"])], "<f4").reshape(at["shape"])
        for name, at in header.items()
    }


for expression in sys.argv[1:]:
    if not eval(expression):
        sys.exit(f"this does not hold: {expression}")
