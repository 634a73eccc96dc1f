"""Fails unless each Python expression holds of the files in the working directory.

The expressions can call `log(run)`, `score(run)`, `weights(run)` and `distance(run, run)`, and
use NumPy as `np`.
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


def distance(run, other):
    """The largest relative L2 error among two runs' losses and tensors."""
    ours, theirs = (
        {"losses": np.array([line.get("validation", line)["loss"] for line in log(each)])}
        | weights(each)
        for each in (run, other)
    )
    assert ours.keys() == theirs.keys()
    errors = [np.linalg.norm(ours[n] - theirs[n]) / np.linalg.norm(theirs[n]) for n in ours]
    print(f"{run} is {np.max(errors):.1e} from {other}")
    return np.max(errors)


for expression in sys.argv[1:]:
    if not eval(expression):
        sys.exit(f"this does not hold: {expression}")
