"""Fails unless two files have the same words, and numbers that differ only by rounding.

The second may have further fields in its lines of JSON. A third argument leaves out the lines
that have a field of that name.
"""

import json
import math
import sys
from pathlib import Path


def read(path):
    lines = Path(path).read_text().splitlines()
    if path.endswith(".csv"):
        return [[float(c) if c[-1].isdigit() else c for c in line.split(",")] for line in lines]
    return [line for line in map(json.loads, lines) if not line.keys() & sys.argv[3:]]


def compare(old, new):
    if isinstance(old, dict):
        for key in old:
            assert key in new, f"{key} is gone"
            if not key.endswith("_ms"):
                compare(old[key], new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            compare(*pair)
    elif isinstance(old, float):
        assert math.isclose(old, new, rel_tol=1e-4, abs_tol=1e-5), (old, new)
    else:
        assert old == new, (old, new)


compare(read(sys.argv[1]), read(sys.argv[2]))
