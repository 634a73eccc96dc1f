"""Edits data at random between commands, for the seeds from one argument up to the other."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

IDS, CLASSES = 4000, 8
MODEL = """
input x: {shape}
input y: i32[]
data train {{ {readers}; holdout = {holdout} }}
model {{
  param table: [{ids}, {classes}] = zeros()
  logits = table[{index}]
  minimize cross_entropy(logits, y)
  metric accuracy = argmax(logits) == y
  metric seen = max(abs(logits), 1) > 0
}}
train {{ batch = 50; epochs = 2; optimizer = sgd(50.0) }}
"""
TABLE = 'x = csv("data/*", "id"); y = csv("data/*", "label")'
ARRAYS = 'x = npy("data/x-*"); y = npy("data/y-*")'
KINDS = [
    (TABLE, "0.25"),
    (ARRAYS, "0.25"),
    (TABLE, 'by(0.25, "family")'),
    ('x, y = images("data")', "0.25"),
    (TABLE, "last(0.25)"),
    (ARRAYS, "last(0.25)"),
]


def write(readers, ids, labels, draw):
    shutil.rmtree("data", ignore_errors=True)
    Path("data").mkdir()
    if "images" in readers:
        for each in set(ids):
            path = Path(f"data/{labels[each]}/{each}.png")
            path.parent.mkdir(exist_ok=True)
            Image.fromarray(np.uint8([divmod(each, 256)])).save(path)
        return
    # The end of an array is known by its files, and a table's by its rows.
    for number, part in enumerate(np.array_split(ids, draw.choice([1, 1, 3, 12]))):
        if readers == ARRAYS:
            np.save(f"data/x-{number}.npy", part.astype(draw.choice(["i2", "f8"])))
            np.save(f"data/y-{number}.npy", labels[part])
            continue
        rows = [{"id": int(n), "label": int(labels[n]), "family": int(n) // 3} for n in part]
        lines = [f"{draw.random()};{r['family']};{r['label']};{r['id']}.0" for r in rows]
        text = "\n".join(["note;family;label;id", *lines])
        Path(f"data/{number}").write_text(draw.choice([text, json.dumps(rows)]))


def edit(ids, unused, draw):
    place, count = draw.randrange(len(ids)), draw.choice([1, 5, 60])
    match draw.choice(["append", "append", "insert", "remove", "cut", "shuffle", "repeat"]):
        case "append":
            return ids + [unused.pop() for _ in range(count)]
        case "insert":
            return ids[:place] + [unused.pop() for _ in range(count)] + ids[place:]
        case "remove":
            return ids[:place] + ids[place + count :]
        case "cut":
            return ids[:-count]
        case "shuffle":
            return draw.sample(ids, len(ids))
    return ids[:place] + ids[place : place + count] + ids[place:]


def run(*flags):
    """The scores, or nothing if the command refuses for the holdout's sake."""
    done = subprocess.run(["./model", *map(str, flags)], capture_output=True, text=True)
    if done.returncode != 0:
        assert "that these weights were trained on" in done.stderr, done.stderr
        return None
    scores = json.loads(done.stdout)
    return scores.get("validation", scores)


for readers, holdout in KINDS:
    pictures = "images" in readers
    Path("model.ingot").write_text(
        MODEL.format(
            shape="u8[1, 2]" if pictures else "i32[]",
            index="cast(x[:, 0, 0], i32) * 256 + x[:, 0, 1]" if pictures else "x",
            readers=readers,
            holdout=holdout,
            ids=IDS,
            classes=CLASSES,
        )
    )
    subprocess.run(["ingot", "build", "model.ingot", "-o", "model"], check=True)
    right = scored = refused = 0
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        draw = random.Random(seed)
        labels = np.random.default_rng(seed).integers(CLASSES, size=IDS)
        unused = draw.sample(range(IDS), IDS)
        ids = [unused.pop() for _ in range(500)]
        write(readers, ids, labels, draw)
        run("train", "--out", "run", "--overwrite")
        assert '"seen": 1' in Path("run/metrics.jsonl").read_text()
        for turn in range(1, 7):
            edited = edit(ids, unused, draw)
            write(readers, edited, labels, draw)
            shutil.copy("run/weights.safetensors", "alone.safetensors")
            weights = ["--weights", draw.choice(["run", "alone.safetensors"])]
            flags = draw.choice(
                [
                    ["eval", *weights],
                    ["train", "--out", "run", "--overwrite", *weights],
                    ["train", "--out", "run", "--resume", "--data-changed", "--steps", 40 * turn],
                ]
            )
            if (scores := run(*flags)) is None:
                assert "last" in holdout, f"seed {seed}: {holdout} refused {flags}"
                refused += 1
                continue
            # A row that is repeated across the end's start is the data's own doing.
            repeats = len(edited) - len(set(edited)) if "last" in holdout else 0
            assert round(scores["seen"] * scores["samples"]) <= repeats, (seed, holdout, flags)
            ids = edited
            right += scores["accuracy"] * scores["samples"]
            scored += scores["samples"]
    print(f"{readers}, {holdout}: accuracy {right / scored:.3f}, {refused} refused")
    assert right / scored < 1 / CLASSES + 0.08
