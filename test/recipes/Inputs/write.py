"""Writes rows.jsonl, whose lists grow longer down the file, and the same rows padded with zeros."""

import json
from pathlib import Path

import numpy as np

LONGEST = 32
source = np.random.default_rng(0)
rows = []
for most in np.repeat([3, 8, 14, 23, LONGEST, 20], 8):
    ids = source.integers(50, size=source.integers(most + 1)).tolist()
    points = source.normal(size=(len(ids), 2)).round(3).tolist()
    rows.append(
        {
            "ids": ids,
            "points": points,
            "count": len(ids),
            "padded_ids": ids + [0] * (LONGEST - len(ids)),
            "padded_points": points + [[0, 0]] * (LONGEST - len(ids)),
            "x": source.normal(size=(6, 4)).round(3).tolist(),
            "keys": (37 * source.integers(10, size=3)).tolist(),
            "label": int(source.integers(3)),
        }
    )
Path("rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
