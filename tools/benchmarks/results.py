"""Reads and compares what training runs leave, with no package but Python's own."""

import json
import math
from array import array
from collections.abc import Sequence
from pathlib import Path

# The losses and each tensor, by name.
Results = dict[str, Sequence[float]]


def read_results(losses: Sequence[float], weights: Path) -> Results:
    """`weights` is a safetensors file of f32."""
    content = weights.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    found: Results = {"losses": losses}
    for name, entry in json.loads(content[8:start]).items():
        if name != "__metadata__":
            begin, end = entry["data_offsets"]
            found[name] = array("f", content[start + begin : start + end])
    return found


def find_distance(ours: Results, theirs: Results) -> float:
    """The largest relative L2 error. A NaN is infinitely wrong."""
    errors = [math.dist(ours[name], theirs[name]) / math.hypot(*theirs[name]) for name in theirs]
    return math.inf if any(map(math.isnan, errors)) else max(errors)
