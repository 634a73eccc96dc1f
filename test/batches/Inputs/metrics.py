"""Holds the metrics of scored.ingot to scikit-learn's.

Usage: metrics.py BATCH,MICRO_BATCH,REPLICAS... -- FLAG...
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from sklearn import metrics

random = np.random.default_rng(0)
truth = random.normal(size=101).astype(np.float32)
# Many scores tie. One class is never predicted, and one does not occur.
guess = np.round(truth + random.normal(size=101), 1).astype(np.float32)
meant = random.integers(5, size=101)
said = np.where(random.random(101) < 0.6, meant, random.integers(5, size=101)) % 4
for name, values in {"guess": guess, "truth": truth, "said": said, "meant": meant}.items():
    np.save(f"{name}.npy", values)


def score(rows):
    y, t, s, m = guess[rows].astype(float), truth[rows].astype(float), said[rows], meant[rows]
    return {
        "rmse": metrics.mean_squared_error(t, y) ** 0.5,
        "own_rmse": metrics.mean_squared_error(t, y) ** 0.5,
        "worst": metrics.max_error(t, y),
        "r2": metrics.r2_score(t, y),
        "total": metrics.mean_absolute_error(t, y),
        "precision": metrics.precision_score(m == 1, s == 1),
        "f1": metrics.f1_score(m, s, average="macro"),
        "auc": metrics.roc_auc_score(t > 0, y),
    }


def check(found, rows):
    wanted = score(rows)
    kept = score(rows & (meant != 2))
    wanted |= {f"kept_{name}": kept[name] for name in ("rmse", "f1", "auc")}
    for name, value in wanted.items():
        assert abs(found[name] - value) < 1e-6, (name, found[name], value)
    assert found["no_error"] is None and found["no_auc"] is None, found


end = sys.argv.index("--")
for split in sys.argv[1:end]:
    batch, micro_batch, replicas = map(int, split.split(","))
    settings = [f"-Dbatch={batch}", f"-Dmicro_batch={micro_batch}", f"-Dreplicas={replicas}"]
    print(settings, flush=True)
    model = Path(__file__).with_name("scored.ingot")
    command = ["ingot", "train", model, *settings, *sys.argv[end + 1 :], "--out=run", "--overwrite"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    step, validation = map(json.loads, Path("run/metrics.jsonl").read_text().splitlines())
    check(validation["validation"], np.full(101, True))
    # A step's own metrics are those of its whole batch.
    if 16 <= batch <= 101:
        check(step, np.arange(101) < batch)
