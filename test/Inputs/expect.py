"""Fails unless each Python expression holds of the files in the working directory.

The expressions can call the functions below, and use NumPy as `np`.
"""

import json
import sys
from pathlib import Path

import numpy as np
from tensor_files import load, stored


def log(run):
    """The lines of a run's metrics, less their timings."""
    lines = [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]
    return [{key: line[key] for key in line if not key.endswith("_ms")} for line in lines]


def score(run):
    return log(run)[-1]["validation"]


def column(run, field):
    """One field of each step."""
    return [line[field] for line in log(run) if "validation" not in line]


def weights(run, file="weights"):
    return load(Path(run, f"{file}.safetensors"))


def same(run, *others):
    """Whether runs have the same log and the same bits in each tensor, whatever their notes say."""
    files = [stored(Path(each, "weights.safetensors")) for each in (run, *others)]
    return all(file == files[0] for file in files) and all(log(run) == log(o) for o in others)


def changed(run, other):
    """The names, less their roles, of the tensors that differ between two checkpoints."""
    ours, theirs = (stored(Path(each, "checkpoint.ckpt"), 16) for each in (run, other))
    return {name.split("/")[-1] for name in ours if ours[name] != theirs[name]}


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
